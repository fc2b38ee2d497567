#include "engine/cli/compare.h"

#include "config/base/json.h"
#include "config/settings.h"
#include "engine/cli/command.h"
#include "engine/cli/console.h"
#include "reports/compare/compare.h"
#include "reports/compare/report.h"
#include "reports/record/load.h"

bool comparison_show(const struct settings *settings, json_object *comparison, struct error *error)
{
    if (settings->format == FORMAT_CSV) /* the table has no place for them */
        JS_EACH(warning, js_get(comparison, "warnings"))
            console_say("warning: %s", js_text(warning, ""));
    const bool brief = settings->command == COMMAND_SWEEP &&
                       settings->format == FORMAT_TEXT; /* the rest is in its folder */
    return console_emit(brief ? compare_render_summary(comparison)
                              : compare_render(comparison, settings->format),
                        error) &&
           !(settings_given(settings, SETTING(fail_if_worse_percent)) &&
             compare_finds_worse(comparison, settings->fail_if_worse_percent, error));
}

static bool compare(const struct settings *settings, struct error *error)
{
    AUTO(records) records = {0};
    EACH(path, settings->operands) {
        struct record *record = record_load(*path, NULL, error);
        if (!record)
            return false;
        *APPEND(records) = record;
    }
    AUTO_JSON json_object *comparison = compare_records(records, settings->metric, error);
    if (comparison && settings_given(settings, SETTING(fail_if_worse_percent)) &&
        js_length(js_get(comparison, "variants")) < 2)
        return refuse(error,
                      "--fail-if-worse needs two variants, but all the results have one label");
    return comparison && comparison_show(settings, comparison, error);
}

const struct command_spec compare_command = {
    "compare",
    COMMAND_COMPARE,
    "RESULT RESULT...",
    2,
    1000,
    "Lay results side by side, against the first; those with one --label are repeats",
    "  aiload compare results/noatime-* results/relatime-*\n"
    "  aiload compare target.json results/rehearsal --format html >against.html\n"
    "  aiload compare results/main-* results/patch-* --fail-if-worse 5",
    compare};
