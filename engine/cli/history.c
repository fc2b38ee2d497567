#include "engine/cli/command.h"
#include "reports/history/report.h"

static bool history(const struct settings *settings, struct error *error)
{
    AUTO(history) found = {0};
    if (!history_gather(&found, &settings->operands, &settings->tags, error))
        return false;
    EACH(skipped, found.skipped)
        console_say("warning: skipped %s: %s", skipped->path, skipped->reason);
    return console_emit(history_render(&found, settings->format), error);
}

const struct command_spec history_command = {
    .name = "history",
    .id = COMMAND_HISTORY,
    .operands = "DIR...",
    .min_operands = 1,
    .summary = "List the results under DIR, oldest first, with what changed between them",
    .examples = "  aiload history results\n"
                "  aiload history results --tag rig=a --format html >trend.html",
    .run = history,
};
