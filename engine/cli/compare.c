#include "engine/cli/compare.h"

#include <libgen.h>

#include "engine/cli/command.h"
#include "reports/compare/baselines.h"
#include "reports/compare/compare.h"
#include "reports/compare/compare_sweep.h"
#include "reports/compare/gate.h"
#include "reports/compare/report.h"
#include "reports/datasheet/side_by_side.h"
#include "reports/record/loader.h"

bool comparison_show(const struct settings *settings, const struct comparison *comparison,
                     struct error *error)
{
    if (settings->format == FORMAT_CSV) /* the table has no place for them */
        EACH(warning, comparison->warnings.sentences)
            console_say("warning: %s", *warning);
    /* A sweep's folder has the rest. */
    if (settings->command == COMMAND_SWEEP && settings->format == FORMAT_TEXT)
        return console_emit(compare_render_summary(comparison), error);
    return console_emit(compare_render(comparison, settings->format), error);
}

bool comparison_gate(const struct settings *settings, const struct comparison *comparison,
                     struct error *error)
{
    if (!settings_given(settings, SETTING(fail_if_worse_percent)))
        return true;
    if (!gate_passes(comparison, settings->fail_if_worse_percent, error))
        return false;
    console_say(
        "--fail-if-worse: passed; every variant is shown to be no more than %g%% worse than %s",
        settings->fail_if_worse_percent, comparison_reference(comparison)->label);
    return true;
}

static char *sweep_file_beside(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    return xasprintf("%s/" SWEEP_FILE, dirname(copy));
}

/* The shell makes a star after a sweep's folder into its cells, its reports and its sweep.json,
 * which stands for them all. After a folder of results, it also gives their sfssum files. */
static struct strings without_parts_of_sweeps(const struct strings *operands)
{
    struct strings paths = {0};
    EACH(operand, *operands) {
        AUTO_FREE char *copy = xstrdup(*operand);
        AUTO_FREE char *beside = sweep_file_beside(*operand);
        const bool is_listed = strings_contain(operands, beside) ||
                               (!strchr(*operand, '/') && strings_contain(operands, SWEEP_FILE));
        if (text_starts_with(basename(copy), "sfssum_"))
            continue;
        if (!is_listed || text_equal(*operand, beside) || text_equal(*operand, SWEEP_FILE))
            strings_add(&paths, *operand);
    }
    return paths;
}

static bool load(const char *path, struct records *records, struct error *error)
{
    AUTO_FREE char *folder = stored_sweep_folder(path);
    if (folder) {
        AUTO(stored_sweep) sweep = {0};
        if (!stored_sweep_load(&sweep, folder, error))
            return false;
        return stored_sweep_results(&sweep, folder, records, error);
    }
    struct record *record = record_load(path, NULL, error);
    if (record)
        *APPEND(*records) = record;
    return record != NULL;
}

static enum figure_kind usual_metric(struct records records)
{
    enum figure_kind metric = FIGURE_RESPONSE_TIME;
    EACH(record, records) {
        if (record != records.items && figure_usual_metric(*record) != metric)
            return FIGURE_RESPONSE_TIME;
        metric = figure_usual_metric(*record);
    }
    EACH(record, records)
        if (figure_needs_like_ops(metric) && records_have_unlike_ops(records.items[0], *record))
            return figure_of_metric(records.items[0]->lead->metric_across_stores);
    return metric;
}

static bool label_by_tag(struct records records, const char *key, struct error *error)
{
    EACH(record, records) {
        const char *value = tags_value((*record)->tags, key);
        AUTO_FREE char *tags = tags_text((*record)->tags);
        if (!value)
            return refuse(
                error, "missing-tag",
                "--by %s: %s has no tag of that name (its tags: %s); give the name before the =, "
                "or leave that result out, or add the tag with aiload run --resume and --tag",
                key, or_unknown((*record)->path), *tags ? tags : "none");
        record_relabel(*record, value);
    }
    return true;
}

/* A star puts "new" before "old", and a gate then looks for a regression the wrong way round. */
static void warn_if_reference_is_newer(struct records records)
{
    if (!records.items)
        return;
    const struct record *reference = records.items[0];
    const struct record *oldest = reference;
    EACH(record, records)
        if ((*record)->started_utc && oldest->started_utc &&
            strcmp((*record)->started_utc, oldest->started_utc) < 0)
            oldest = *record;
    if (oldest->label && reference->label && !text_equal(oldest->label, reference->label))
        console_say("warning: %s is the reference because it is named first, although %s was "
                    "measured first. If that is not what you meant, name the older results first "
                    "[reference-is-newer]",
                    reference->label, oldest->label);
}

static bool conclude(const struct settings *settings, const struct comparison *comparison,
                     struct error *error)
{
    return comparison_show(settings, comparison, error) &&
           comparison_gate(settings, comparison, error);
}

static bool compare_one_sweep(const struct settings *settings, const char *folder,
                              struct error *error)
{
    if (settings->by)
        return refuse(error, "conflicting-options",
                      "--by groups separate results by a tag, but a sweep has its own variants; "
                      "leave --by out");
    AUTO(comparison) comparison = {0};
    const bool has_metric = settings_given(settings, SETTING(metric));
    return compare_sweep(&comparison, folder, has_metric ? &settings->metric : NULL, error) &&
           conclude(settings, &comparison, error);
}

static bool check_wants_no_verdict(const struct settings *settings, const char *what,
                                   struct error *error)
{
    if (!settings_given(settings, SETTING(fail_if_worse_percent)) &&
        !settings_given(settings, SETTING(metric)))
        return true;
    return refuse(error, "no-effect",
                  "%s are laid side by side without a verdict, so --fail-if-worse and "
                  "--metric do not apply; leave them out, or compare results of run or search",
                  what);
}

static bool names_a_datasheet(const struct strings *paths)
{
    EACH(path, *paths) {
        AUTO_FREE char *folder = datasheet_folder(*path);
        if (folder)
            return true;
    }
    return false;
}

static bool compare_datasheets(const struct settings *settings, const struct strings *paths,
                               struct error *error)
{
    if (!check_wants_no_verdict(settings, "datasheets", error))
        return false;
    if (settings->by)
        return refuse(
            error, "no-effect",
            "each datasheet gets a column of its own, so --by does not apply; leave it out");
    AUTO(datasheets) sheets = {0};
    EACH(path, *paths) {
        AUTO_FREE char *folder = datasheet_folder(*path);
        if (!folder && access(*path, F_OK) < 0)
            return refuse(error, "unreadable", "cannot read %s: %m", *path);
        if (!folder)
            return refuse(
                error, "nothing-to-compare",
                "%s is not a datasheet, and a datasheet can be compared only with others; "
                "to compare one of its parts, name that result in its "
                "folder " DATASHEET_PARTS_FOLDER,
                *path);
        if (!datasheet_load(APPEND(sheets), folder, error))
            return false;
    }
    return console_emit(side_by_side_render(sheets, settings->format), error);
}

static bool compare_baselines(const struct settings *settings, struct records records,
                              struct error *error)
{
    if (!check_wants_no_verdict(settings, "baselines", error))
        return false;
    char *text = baselines_compare(records, settings->format, error);
    return text && console_emit(text, error);
}

static bool compare_results(const struct settings *settings, struct records records,
                            struct error *error)
{
    if (settings_given(settings, SETTING(fail_if_worse_percent)))
        warn_if_reference_is_newer(records);
    struct question question = {.metric = figure_of_metric(settings->metric)};
    if (!settings_given(settings, SETTING(metric)))
        question.metric = usual_metric(records);
    AUTO(comparison) comparison = {0};
    return compare_records(&comparison, records, question, error) &&
           conclude(settings, &comparison, error);
}

static bool compare(const struct settings *settings, struct error *error)
{
    AUTO(strings) paths = without_parts_of_sweeps(&settings->operands);
    AUTO_FREE char *sweep = paths.count == 1 ? stored_sweep_folder(paths.items[0]) : NULL;
    if (sweep)
        return compare_one_sweep(settings, sweep, error);
    if (paths.count < 2)
        return refuse(error, "bad-arguments",
                      "too few arguments; give a sweep's folder, or two results or more (for all "
                      "in a folder, FOLDER/*/)");
    if (names_a_datasheet(&paths))
        return compare_datasheets(settings, &paths, error);
    AUTO(records) records = {0};
    EACH(path, paths)
        if (!load(*path, &records, error))
            return false;
    if (settings->by && !label_by_tag(records, settings->by, error))
        return false;
    if (records_are_baselines(records))
        return compare_baselines(settings, records, error);
    return compare_results(settings, records, error);
}

const struct command_spec compare_command = {
    .name = "compare",
    .id = COMMAND_COMPARE,
    .operands = "RESULT RESULT... | SWEEP",
    .min_operands = 1,
    .max_operands = 1000,
    .summary = "Compare stored results with the first, and say how sure each difference is",
    .details =
        "Results that were run with the same --label count as repeats of one variant. Measure each "
        "variant at least three times, so that aiload can tell a difference from noise. Baselines "
        "and datasheets "
        "are laid side by side, without a verdict.",
    .examples = "  # Compare two mount options, each measured several times\n"
                "  aiload compare results/noatime-* results/relatime-*\n"
                "  # Compare the nights on old firmware with those on new firmware\n"
                "  aiload compare results/nightly-* --by firmware\n"
                "  # Lay the datasheets of two servers side by side\n"
                "  aiload compare results/server-a results/server-b\n"
                "  # Judge a finished sweep by its 99th-percentile latency\n"
                "  aiload compare results/sweep --metric p99\n"
                "  # Write a page that sets your result against an imported one\n"
                "  aiload compare target.json results/rehearsal --format html >against.html\n"
                "  # In CI: pass only if the patch is at most 5% worse than main\n"
                "  aiload compare results/main-* results/patch-* --fail-if-worse 5",
    .main_options = "metric by fail-if-worse format",
    .run = compare,
};
