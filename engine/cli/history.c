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
    .summary = "List stored results by date, with what changed from one to the next",
    .details = "DIR is a folder that holds results, such as the --results-dir of earlier runs.",
    .examples = "  # List everything under results, oldest first\n"
                "  aiload history results\n"
                "  # Write a page with the trend of one test rig\n"
                "  aiload history results --tag rig=a --format html >trend.html",
    .main_options = "tag format",
    .run = history,
};
