#include "engine/cli/compare.h"

#include <libgen.h>

#include "config/base/json.h"
#include "config/settings.h"
#include "engine/cli/command.h"
#include "engine/cli/console.h"
#include "reports/compare/compare.h"
#include "reports/compare/gate.h"
#include "reports/compare/report.h"
#include "reports/compare/stored_sweep.h"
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
           (!settings_given(settings, SETTING(fail_if_worse_percent)) ||
            gate_passes(comparison, settings->fail_if_worse_percent, settings->strict, error));
}

static char *sweep_file_beside(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    return xasprintf("%s/" SWEEP_FILE, dirname(copy));
}

/* The shell makes a star after a sweep's folder into its cells, its reports and its sweep.json,
 * which stands for them all. */
static struct strings without_parts_of_sweeps(const struct strings *operands)
{
    struct strings paths = {0};
    EACH(operand, *operands) {
        AUTO_FREE char *beside = sweep_file_beside(*operand);
        const bool is_listed = strings_contain(operands, beside) ||
                               (!strchr(*operand, '/') && strings_contain(operands, SWEEP_FILE));
        if (!is_listed || text_equal(*operand, beside) || text_equal(*operand, SWEEP_FILE))
            strings_add(&paths, *operand);
    }
    return paths;
}

static bool load(const char *path, struct records *records, struct error *error)
{
    AUTO_FREE char *sweep = stored_sweep_folder(path);
    if (sweep)
        return stored_sweep_results(sweep, records, error);
    struct record *record = record_load(path, NULL, error);
    if (record)
        *APPEND(*records) = record;
    return record != NULL;
}

static json_object *compare_operands(const struct settings *settings, struct error *error)
{
    AUTO(strings) paths = without_parts_of_sweeps(&settings->operands);
    AUTO_FREE char *sweep = paths.count == 1 ? stored_sweep_folder(paths.items[0]) : NULL;
    if (sweep)
        return stored_sweep_compare(
            sweep, settings_given(settings, SETTING(metric)) ? &settings->metric : NULL, error);
    AUTO(records) records = {0};
    if (paths.count < 2) {
        refuse(error, "too few arguments; give two results or more, or a sweep's folder");
        return NULL;
    }
    if (!ALL(EACH(path, paths), load(*path, &records, error)))
        return NULL;
    return compare_records(records, &(struct question){.metric = settings->metric}, error);
}

static bool compare(const struct settings *settings, struct error *error)
{
    AUTO_JSON json_object *comparison = compare_operands(settings, error);
    if (comparison && settings_given(settings, SETTING(fail_if_worse_percent)) &&
        js_length(js_get(comparison, "variants")) < 2)
        return refuse(error,
                      "--fail-if-worse needs two variants, but all the results have one label");
    return comparison && comparison_show(settings, comparison, error) &&
           (!settings_given(settings, SETTING(fail_if_worse_percent)) ||
            gate_has_every_variant(comparison, settings->strict, error));
}

const struct command_spec compare_command = {
    "compare",
    COMMAND_COMPARE,
    "RESULT RESULT... | SWEEP",
    1,
    1000,
    "Lay results side by side, against the first; those with one --label are repeats",
    "  aiload compare results/noatime-* results/relatime-*\n"
    "  aiload compare results/sweep --metric p99\n"
    "  aiload compare target.json results/rehearsal --format html >against.html\n"
    "  aiload compare results/main-* results/patch-* --fail-if-worse 5 --strict",
    compare};
