#include "engine/host/inventory.h"

#include "config/base/json.h"
#include "engine/host/cpu_model.h"
#include "engine/host/dimms.h"
#include "engine/host/mountinfo.h"
#include "engine/host/sysfs.h"

/* Frees the text. */
static void keep(json_object *object, const char *key, char *text)
{
    js_set_text(object, key, text);
    free(text);
}

static bool is_numbered(const char *name, const char *prefix)
{
    return text_starts_with(name, prefix) && isdigit((unsigned char)name[strlen(prefix)]);
}

static double count_or_unknown(size_t count)
{
    return count ? (double)count : NAN;
}

static void add_distinct(struct strings *values, const char *sysroot, const char *cpu,
                         const char *file)
{
    AUTO_FREE char *value = sysfs_text("%s/sys/devices/system/cpu/%s/%s", sysroot, cpu, file);
    if (value)
        strings_add_once(values, value);
}

static json_object *describe_cpu(const char *sysroot)
{
    AUTO(strings) sockets = {0};
    AUTO(strings) cores = {0};
    AUTO(strings) governors = {0};
    size_t threads = 0;
    AUTO(strings) entries = sysfs_entries("%s/sys/devices/system/cpu", sysroot);
    EACH(entry, entries) {
        if (!is_numbered(*entry, "cpu") ||
            sysfs_number("%s/sys/devices/system/cpu/%s/online", sysroot, *entry) == 0)
            continue;
        threads++;
        add_distinct(&sockets, sysroot, *entry, "topology/physical_package_id");
        add_distinct(&cores, sysroot, *entry, "topology/thread_siblings_list");
        add_distinct(&governors, sysroot, *entry, "cpufreq/scaling_governor");
    }
    AUTO_FREE char *info = sysfs_text("%s/proc/cpuinfo", sysroot);
    AUTO_FREE char *model = cpu_model(info);
    AUTO_FREE char *governor = strings_join(&governors, ", ");
    json_object *cpu = js_new_object();
    js_set_text(cpu, "model", model);
    js_set_whole(cpu, "sockets", count_or_unknown(sockets.count));
    js_set_whole(cpu, "cores", count_or_unknown(cores.count));
    js_set_whole(cpu, "threads", count_or_unknown(threads));
    js_set(cpu, "smt", cores.count ? json_object_new_boolean(threads > cores.count) : NULL);
    js_set_text(cpu, "governor", governors.count ? governor : NULL);
    return cpu;
}

static json_object *describe_nodes(const char *sysroot)
{
    AUTO(strings) entries = sysfs_entries("%s/sys/devices/system/node", sysroot);
    json_object *nodes = entries.count ? js_new_array() : NULL;
    EACH(entry, entries) {
        if (!is_numbered(*entry, "node"))
            continue;
        const char *number = *entry + strlen("node");
        AUTO_FREE char *memory =
            sysfs_text("%s/sys/devices/system/node/node%s/meminfo", sysroot, number);
        AUTO_FREE char *key = xasprintf("Node %s MemTotal", number);
        json_object *node = js_append(nodes, js_new_object());
        js_set_count(node, "node", strtoull(number, NULL, 10));
        keep(node, "cpus",
             sysfs_text("%s/sys/devices/system/node/node%s/cpulist", sysroot, number));
        js_set_whole(node, "memory_bytes", 1024 * sysfs_value_number(memory, key));
    }
    return nodes;
}

/* A disclosure is handed to others, and these arguments can hold secrets or serial numbers. */
static bool is_private(const char *argument)
{
    static const char *const signs[] = {"passw", "secret", "token", "serial=", "/by-id/", "iscsi"};
    return ANY(EACH_IN_ARRAY(sign, signs), strcasestr(argument, *sign));
}

static json_object *describe_kernel(const char *sysroot)
{
    AUTO_FREE char *line = sysfs_text("%s/proc/cmdline", sysroot);
    AUTO(strings) shown = {0};
    AUTO(strings) arguments = strings_of(text_or(line, ""), " ");
    /* What follows "--" is for init, not the kernel. */
    for (size_t i = 0; i < arguments.count && !text_equal(arguments.items[i], "--"); i++) {
        const char *argument = arguments.items[i];
        if (is_private(argument) && strchr(argument, '='))
            strings_addf(&shown, "%.*s=(withheld)", (int)strcspn(argument, "="), argument);
        else
            strings_add(&shown, argument);
    }
    AUTO_FREE char *command_line = strings_join(&shown, " ");
    json_object *kernel = js_new_object();
    keep(kernel, "release", sysfs_text("%s/proc/sys/kernel/osrelease", sysroot));
    js_set_text(kernel, "command_line", line ? command_line : NULL);
    keep(kernel, "clock_source",
         sysfs_text("%s/sys/devices/system/clocksource/clocksource0/current_clocksource", sysroot));
    keep(kernel, "transparent_hugepage",
         sysfs_choice("%s/sys/kernel/mm/transparent_hugepage/enabled", sysroot));
    keep(kernel, "transparent_hugepage_defrag",
         sysfs_choice("%s/sys/kernel/mm/transparent_hugepage/defrag", sysroot));
    return kernel;
}

static json_object *describe_vm(const char *sysroot)
{
    AUTO(strings) names =
        strings_of("swappiness dirty_ratio dirty_bytes dirty_background_ratio "
                   "dirty_background_bytes dirty_expire_centisecs dirty_writeback_centisecs "
                   "vfs_cache_pressure zone_reclaim_mode nr_hugepages",
                   " ");
    json_object *vm = js_new_object();
    EACH(name, names)
        js_set_whole(vm, *name, sysfs_number("%s/proc/sys/vm/%s", sysroot, *name));
    return vm;
}

static json_object *describe_vulnerabilities(const char *sysroot)
{
    AUTO(strings) names = sysfs_entries("%s/sys/devices/system/cpu/vulnerabilities", sysroot);
    json_object *vulnerabilities = names.count ? js_new_object() : NULL;
    EACH(name, names)
        keep(vulnerabilities, *name,
             sysfs_text("%s/sys/devices/system/cpu/vulnerabilities/%s", sysroot, *name));
    return vulnerabilities;
}

json_object *inventory_take(const char *sysroot, const struct strings *folders)
{
    AUTO_FREE char *release = sysfs_text("%s/etc/os-release", sysroot);
    AUTO_FREE char *os = sysfs_value(release, "PRETTY_NAME");
    AUTO_FREE char *memory_info = sysfs_text("%s/proc/meminfo", sysroot);
    json_object *host = js_new_object();
    keep(host, "name", sysfs_text("%s/proc/sys/kernel/hostname", sysroot));
    json_object *system = js_set(host, "system", js_new_object());
    keep(system, "vendor", sysfs_text("%s/sys/class/dmi/id/sys_vendor", sysroot));
    keep(system, "model", sysfs_text("%s/sys/class/dmi/id/product_name", sysroot));
    keep(system, "bios", sysfs_text("%s/sys/class/dmi/id/bios_version", sysroot));
    js_set(host, "cpu", describe_cpu(sysroot));
    js_set(host, "numa_nodes", describe_nodes(sysroot));
    json_object *memory = js_set(host, "memory", js_new_object());
    js_set_whole(memory, "total_bytes", 1024 * sysfs_value_number(memory_info, "MemTotal"));
    js_set(memory, "dimms", dimms_describe(sysroot));
    js_set_text(host, "os", os);
    js_set(host, "kernel", describe_kernel(sysroot));
    js_set(host, "vm", describe_vm(sysroot));
    js_set(host, "vulnerabilities", describe_vulnerabilities(sysroot));
    json_object *mounts = js_set(host, "mounts", js_new_array());
    EACH(folder, *folders) {
        AUTO(mount) mount = mountinfo_describe(sysroot, *folder);
        js_append(mounts, fields_store(&mount_fields, &mount));
    }
    return host;
}
