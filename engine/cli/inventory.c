#include "engine/host/inventory.h"
#include "config/base/json.h"
#include "engine/cli/command.h"
#include "engine/host/sysfs.h"
#include "engine/plan/plan.h"
#include "reports/system/autofill.h"
#include "reports/system/hardware.h"
#include "reports/system/sut.h"

static bool inventory(const struct settings *settings, struct error *error)
{
    AUTO(strings) folders = {0};
    if (settings->template && settings->json)
        return refuse(
            error, "conflicting-options",
            "--template writes XML, so it cannot be used with --json; give only one of them");
    if (settings->sysroot) {
        if (!is_folder(settings->sysroot))
            return refuse(error, "not-a-folder", "--sysroot: %s is not a folder",
                          settings->sysroot);
        sysfs_use_captured_tree(settings->sysroot);
        strings_extend(&folders, &settings->operands);
    } else if (!plan_local_folders(settings_run_options(settings), &folders, error)) {
        return false;
    }
    AUTO(mounts) mounts = store_describe_all(&folders, &settings->run.store);
    AUTO_JSON json_object *host = inventory_take(mounts);
    AUTO_JSON json_object *filled = autofill_from_host(host);
    if (settings->template)
        return console_emit(sut_template(filled), error);
    return console_emit(settings->json ? js_format(host) : hardware_report(host), error);
}

const struct command_spec inventory_command = {
    .name = "inventory",
    .id = COMMAND_INVENTORY,
    .operands = "DIR...",
    .min_operands = 1,
    .summary = "Describe this host and the storage under a folder",
    .details =
        "This is the hardware, software and mount information that aiload stores with each result.",
    .examples = "  # Show what aiload finds\n"
                "  aiload inventory /mnt/test\n"
                "  # Write a description of the system, to complete by hand and give to --sut\n"
                "  aiload inventory --template /mnt/test >sut.xml",
    .main_options = "template sysroot",
    .run = inventory,
};
