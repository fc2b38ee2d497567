#include "engine/dataset/clean.h"

#include "engine/cli/commands.h"
#include "engine/cli/console.h"
#include "engine/run/plan.h"

static char *describe(json_object *outcome)
{
    AUTO_STRINGS struct strings lines = {0};
    JS_EACH(set, js_get(outcome, "removed"))
        strings_addf(&lines, "Removed %s from %s: %.0f files, %s\n", js_text(set, "name"),
                     js_text(set, "mount"), js_number(set, "files"),
                     format_size(js_number(set, "bytes")).text);
    if (lines.count == 0)
        strings_add(&lines, "There is no data set to remove.\n");
    JS_EACH(path, js_get(outcome, "left"))
        strings_addf(&lines, "Left, as it is not aiload's: %s\n", js_text(path, ""));
    return strings_join(&lines, "");
}

static bool clean(struct settings *settings, struct error *error)
{
    AUTO_STRINGS struct strings folders = {0};
    AUTO_JSON json_object *outcome = plan_local_folders(settings, &folders, error)
                                         ? clean_mounts(&folders, settings->set, error)
                                         : NULL;
    return outcome && console_emit(settings->json ? js_format(outcome) : describe(outcome), error);
}

const struct command_spec clean_command = {
    "clean",
    COMMAND_CLEAN,
    "DIR...",
    0,
    SIZE_MAX,
    "Remove the data sets, and nothing else",
    "  aiload clean /mnt/test\n"
    "  aiload clean --set NAME /mnt/test",
    clean,
};
