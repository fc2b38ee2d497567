#include "engine/host/inventory.h"
#include "config/base/json.h"
#include "config/settings.h"
#include "engine/cli/command.h"
#include "engine/cli/console.h"
#include "engine/host/sysfs.h"
#include "engine/plan/plan.h"
#include "reports/system/autofill.h"
#include "reports/system/hardware.h"
#include "reports/system/sut.h"

static bool find_folders(const struct settings *settings, struct strings *folders,
                         struct error *error)
{
    if (settings->sysroot) {
        sysfs_use_captured_tree(settings->sysroot);
        strings_extend(folders, &settings->operands);
        return is_folder(settings->sysroot) ||
               refuse(error, "not-a-folder", "--sysroot: %s is not a folder", settings->sysroot);
    }
    return plan_local_folders(settings_run_options(settings), folders, error);
}

static bool inventory(const struct settings *settings, struct error *error)
{
    AUTO(strings) folders = {0};
    if (settings->template && settings->json)
        return refuse(error, "conflicting-options",
                      "--template writes XML, so it cannot go with --json");
    if (!find_folders(settings, &folders, error))
        return false;
    AUTO_JSON json_object *host = inventory_take(&folders);
    AUTO_JSON json_object *filled = autofill_from_host(host);
    if (settings->template)
        return console_emit(sut_template(filled), error);
    return console_emit(settings->json ? js_format(host) : hardware_report(host), error);
}

const struct command_spec inventory_command = {"inventory",
                                               COMMAND_INVENTORY,
                                               "DIR...",
                                               1,
                                               SIZE_MAX,
                                               "Describe the host and the storage under DIR",
                                               "  aiload inventory /mnt/test\n"
                                               "  aiload inventory --template /mnt/test >sut.xml",
                                               inventory};
