#include "config/settings.h"
#include "engine/cli/command.h"
#include "reports/history/report.h"
#include "reports/history/series.h"

static bool gate(const struct history *history, double limit_percent, struct error *error)
{
    if (!trends_pass_gate(history->verdicts, limit_percent, error))
        return false;
    const char *unread = history_unread_newest(history);
    if (unread) {
        error_set(error, STATUS_UNDECIDED,
                  "--fail-if-worse: undecided (exit status 4): %s could not be read, and may be "
                  "the newest result; mend it, or move it away",
                  unread);
        return false;
    }
    console_say("--fail-if-worse: passed; the newest result of each label is shown to be no more "
                "than %g%% worse than those before it",
                limit_percent);
    return true;
}

static bool history(const struct settings *settings, struct error *error)
{
    AUTO(history) found = {0};
    if (!history_gather(&found, &settings->operands, &settings->tags, error))
        return false;
    EACH(skipped, found.skipped)
        console_say("warning: skipped %s: %s", skipped->path, skipped->reason);
    const bool has_metric = settings_given(settings, SETTING(metric));
    if (!history_judge(&found, has_metric ? &settings->metric : NULL, error) ||
        !console_emit(history_render(&found, settings->format), error))
        return false;
    return !settings_given(settings, SETTING(fail_if_worse_percent)) ||
           gate(&found, settings->fail_if_worse_percent, error);
}

const struct command_spec history_command = {
    .name = "history",
    .id = COMMAND_HISTORY,
    .operands = "DIR...",
    .min_operands = 1,
    .summary = "List stored results by date, and judge the newest against those before it",
    .details =
        "DIR is a folder that holds results, such as the --results-dir of earlier runs. Results "
        "with one --label form a series, and a verdict needs three earlier results of it.",
    .examples =
        "  # List everything under results, oldest first\n"
        "  aiload history results\n"
        "  # Write a page with the trend of one test rig\n"
        "  aiload history results --tag rig=a --format html >trend.html\n"
        "  # In a nightly job: pass only if tonight's result is at most 10% worse than usual\n"
        "  aiload history results --fail-if-worse 10",
    .main_options = "tag fail-if-worse format",
    .run = history,
};
