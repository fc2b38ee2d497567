#include "engine/host/cpu_model.h"

#include "engine/host/sysfs.h"

/* arm64 gives only the fields of its MIDR register. These are the cores that servers have. */
static const struct {
    unsigned long implementer, part;
    const char *name;
} arm_cores[] = {{0x41, 0xd07, "Arm Cortex-A57"},  {0x41, 0xd08, "Arm Cortex-A72"},
                 {0x41, 0xd0b, "Arm Cortex-A76"},  {0x41, 0xd0c, "Arm Neoverse-N1"},
                 {0x41, 0xd40, "Arm Neoverse-V1"}, {0x41, 0xd49, "Arm Neoverse-N2"},
                 {0x41, 0xd4f, "Arm Neoverse-V2"}, {0x41, 0xd84, "Arm Neoverse-V3"},
                 {0x41, 0xd8e, "Arm Neoverse-N3"}, {0x43, 0x0af, "Cavium ThunderX2"},
                 {0x46, 0x001, "Fujitsu A64FX"},   {0x48, 0xd01, "HiSilicon TaiShan v110"},
                 {0xc0, 0xac3, "Ampere-1"},        {0xc0, 0xac4, "Ampere-1a"}};

char *cpu_model(const char *cpuinfo)
{
    AUTO_FREE char *implementer = sysfs_value(cpuinfo, "CPU implementer");
    AUTO_FREE char *part = sysfs_value(cpuinfo, "CPU part");
    if (!implementer || !part)
        return sysfs_value(cpuinfo, "model name");
    EACH_IN_ARRAY(arm_core, arm_cores)
        if (arm_core->implementer == strtoul(implementer, NULL, 0) &&
            arm_core->part == strtoul(part, NULL, 0))
            return xstrdup(arm_core->name);
    return xasprintf("Arm architecture, implementer %s, part %s", implementer, part);
}
