#include "reports/compare/baselines.h"

#include "config/base/json.h"
#include "reports/compare/remarks.h"
#include "reports/compare/tables.h"
#include "reports/formats/csv.h"
#include "reports/formats/document.h"
#include "reports/judge/differences.h"
#include "reports/record/object_tests.h"

/* One test of one variant: the means over its valid runs. */
struct test_figures {
    char *variant, *test;
    uint64_t runs;
    double ops_per_s, lowest_ops_per_s, highest_ops_per_s, bytes_per_s;
    double mean_ms, p99_ms, first_byte_ms;
    double percent; /* by which its rate is above the first variant's */
};

struct baseline_table {
    char *kind, *notice;
    struct strings variants, setups;                    /* The second is empty for mounts. */
    DECLARE_LIST(test_rows, struct test_figures) tests; /* for each test, a row for each variant */
    struct differences differences;
    struct warning_list warnings;
};

static DEFINE_FIELDS(test_figures,
                     FIELDS(test_figures, variant, test, runs, ops_per_s, lowest_ops_per_s,
                            highest_ops_per_s),
                     FIELDS(test_figures, bytes_per_s, mean_ms, p99_ms, first_byte_ms, percent));

static DEFINE_FIELDS(baseline_table, FIELDS(baseline_table, kind, notice, variants, setups),
                     LIST(baseline_table, tests, test_figures),
                     LIST(baseline_table, differences, difference),
                     INLINE(baseline_table, warnings, warning_list));

static void baseline_table_free(struct baseline_table *table)
{
    fields_free(&baseline_table_fields, table);
}

static const struct point *test_named(const struct record *run, const char *name)
{
    EACH(test, run->tests)
        if (test->valid && text_equal(test->test.name, name))
            return test;
    return NULL;
}

static struct test_figures figures_of(const struct group *group, const char *name)
{
    struct test_figures sum = {xstrdup(group->label), xstrdup(name), .lowest_ops_per_s = NAN,
                               .highest_ops_per_s = NAN};
    EACH(run, group->runs) {
        const struct point *test = test_named(*run, name);
        if (!test)
            continue;
        sum.runs++;
        sum.ops_per_s += test->ops_per_s;
        sum.lowest_ops_per_s = fmin(sum.lowest_ops_per_s, test->ops_per_s);
        sum.highest_ops_per_s = fmax(sum.highest_ops_per_s, test->ops_per_s);
        sum.bytes_per_s += test->bytes_per_s;
        sum.mean_ms += test->latency_ms.mean;
        sum.p99_ms += test->latency_ms.p99;
        sum.first_byte_ms += test->first_byte_ms.mean;
    }
    double *const means[] = {&sum.ops_per_s, &sum.bytes_per_s, &sum.mean_ms, &sum.p99_ms,
                             &sum.first_byte_ms};
    EACH_IN_ARRAY(mean, means)
        **mean = sum.runs ? **mean / (double)sum.runs : NAN;
    return sum;
}

/* The steps of a curve run at shares of each variant's own peak, and so compare nothing. */
static void add_tests(struct baseline_table *table, struct groups groups, struct records records)
{
    AUTO(strings) names = {0};
    EACH(record, records)
        EACH(test, (*record)->tests)
            if (test->test.name && test->test.group != GROUP_CURVE)
                strings_add_once(&names, test->test.name);
    EACH(name, names) {
        const size_t first = table->tests.count;
        EACH(group, groups) {
            struct test_figures *row = APPEND(table->tests);
            *row = figures_of(group, *name);
            const double ratio = row->ops_per_s / table->tests.items[first].ops_per_s;
            row->percent = group != groups.items && isfinite(ratio) ? 100 * (ratio - 1) : NAN;
        }
    }
}

static char *setup_of(const struct group *group)
{
    AUTO(strings) setups = {0};
    EACH(run, group->runs)
        strings_add_once(&setups, bucket_setup_name(&(*run)->host.mounts.items[0].bucket));
    return strings_join(&setups, ", or ");
}

static const struct test_figures *row_of(const struct baseline_table *table, const char *test,
                                         size_t variant)
{
    EACH(row, table->tests)
        if (text_equal(row->test, test))
            return row + variant;
    return NULL;
}

static struct label change_text(double percent)
{
    return isnan(percent) ? label_of("-") : label_of("%+.1f%%", percent);
}

/* Of a bucket, GET and PUT on the large objects; of a mount, the sequential corners. */
static void add_headline_tests(struct strings *names, const struct record *run)
{
    EACH(test, run->tests) {
        const bool of_objects = test == object_test_at_end(run, "GET", true) ||
                                test == object_test_at_end(run, "PUT", true);
        if (of_objects || (test->test.group == GROUP_CORNER && !test->test.random))
            strings_add_once(names, or_unknown(test->test.name));
    }
}

static void warn_of_failed_tests(struct warning_list *warnings, const struct group *group)
{
    AUTO(strings) failed = {0};
    EACH(run, group->runs)
        EACH(test, (*run)->tests)
            if (!test->valid)
                strings_add_once(&failed, or_unknown(test->test.name));
    AUTO_FREE char *list = strings_join(&failed, ", ");
    if (failed.count)
        add_warning(
            warnings, "failed-tests",
            "%s: These tests failed in at least one run, which their figures leave out: %s.",
            group->label, list);
}

static void add_headline_table(xmlNode *section, const struct baseline_table *table,
                               const struct strings *tests)
{
    xmlNode *grid = document_table(section, table->setups.count ? "Variant|Setup" : "Variant");
    EACH(test, *tests) {
        document_column(grid, true, "%s (GB/s)", *test);
        document_column(grid, true, "Change");
    }
    for (size_t v = 0; v < table->variants.count; v++) {
        xmlNode *row = document_named_row(grid, table->variants.items[v]);
        if (table->setups.count)
            document_text_cell(row, table->setups.items[v]);
        EACH(test, *tests) {
            const struct test_figures *figures = row_of(table, *test, v);
            document_number_cell(row, figures ? figures->bytes_per_s / 1e9 : NAN, 3);
            document_text_cell(row, change_text(figures ? figures->percent : NAN).text);
        }
    }
}

static void add_answer(xmlNode *section, const struct baseline_table *table, struct groups groups)
{
    AUTO(strings) chosen = {0};
    EACH(group, groups)
        EACH(run, group->runs)
            add_headline_tests(&chosen, *run);
    AUTO(strings) tests = {0}; /* in the table's order */
    size_t fewest_runs = chosen.count ? SIZE_MAX : 0;
    EACH(row, table->tests) {
        if (!strings_contain(&chosen, row->test))
            continue;
        strings_add_once(&tests, row->test);
        fewest_runs = MIN(fewest_runs, row->runs);
    }
    document_paragraph(
        section, TONE_LEAD,
        "The peak throughput of each variant, and its change from %s:", table->variants.items[0]);
    add_headline_table(section, table, &tests);
    if (has_warning(&table->warnings, NOT_ALIKE_CODE))
        document_caveat(section, "How sure",
                        "Not at all: the variants were not measured in the same way.");
    else if (fewest_runs < 2)
        document_caveat(section, "How sure",
                        "Not very: a variant has %s, so any change may be noise.",
                        has_warning(&table->warnings, "failed-tests") ? "fewer than two valid runs"
                                                                      : "only one run");
    else
        document_field(section, "How sure",
                       "These are means of %zu or more runs. Where two ranges below overlap, the "
                       "change may be noise.",
                       fewest_runs);
    if (table->warnings.sentences.count)
        document_caveat(section, "Warnings", "%zu, listed below.", table->warnings.sentences.count);
    document_paragraph(section, TONE_NOTE, EMULATION_NOTICE);
}

static void add_all_tests(xmlNode *section, const struct baseline_table *table)
{
    xmlNode *grid =
        document_table(section, "Test|Variant|>Ops/s|>Range|>Change|>MB/s|>Mean (ms)|>p99 (ms)");
    if (table->setups.count)
        document_column(grid, true, "First byte (ms)");
    EACH(figures, table->tests) {
        const bool starts_test = text_equal(figures->variant, table->variants.items[0]);
        xmlNode *row = document_named_row(grid, starts_test ? figures->test : "");
        document_text_cell(row, figures->variant);
        document_number_cell(row, figures->ops_per_s, 1);
        if (figures->runs > 1)
            document_cell(row, "%.0f to %.0f", figures->lowest_ops_per_s,
                          figures->highest_ops_per_s);
        else
            document_text_cell(row, "-");
        document_text_cell(row, change_text(figures->percent).text);
        document_number_cell(row, figures->bytes_per_s > 0 ? figures->bytes_per_s / 1e6 : NAN, 1);
        document_number_cell(row, figures->mean_ms, 3);
        document_number_cell(row, figures->p99_ms, 3);
        if (table->setups.count)
            document_number_cell(row, figures->first_byte_ms, 3);
    }
    document_paragraph(
        section, TONE_NOTE,
        "The range is that of the ops/s in a variant's runs. A test that failed or did "
        "not run has no figures. A MB is 10^6 bytes, and a GB 10^9.");
    EACH(warning, table->warnings.sentences)
        document_paragraph(section, TONE_WARNING, "Warning: %s", *warning);
}

static char *render(const struct baseline_table *table, struct groups groups,
                    enum report_format format)
{
    if (format == FORMAT_JSON)
        return fields_format(&baseline_table_fields, table);
    if (format == FORMAT_CSV) {
        AUTO_JSON json_object *stored = fields_store(&baseline_table_fields, table);
        JS_EACH(row, js_get(stored, "tests"))
            js_set_text(row, "notice", CSV_NOTICE);
        return csv_of_rows(js_get(stored, "tests"),
                           "test variant runs ops_per_s lowest_ops_per_s highest_ops_per_s percent "
                           "bytes_per_s mean_ms p99_ms first_byte_ms notice");
    }
    AUTO_TREE xmlNode *root = document_new("comparison", "aiload comparison of baselines");
    add_answer(document_section(root, "answer", NULL), table, groups);
    add_all_tests(document_section(root, "summary", "Measurements"), table);
    if (table->differences.count)
        tables_list_differences(
            document_section(root, "differences", "What Differs Between the Systems"),
            &table->variants, table->differences);
    return document_render(root, format);
}

char *baselines_compare(struct records records, enum report_format format, struct error *error)
{
    AUTO(groups) groups = {0};
    if (!groups_make(&groups, records, error))
        return NULL;
    EACH(record, records) {
        if (record_is_of_bucket(*record) != record_is_of_bucket(records.items[0])) {
            refuse(
                error, "nothing-to-compare",
                "the baselines of a mount and of a bucket have no test in common; to compare the "
                "two, give aiload sweep a workload and a --dir for each");
            return NULL;
        }
    }
    AUTO(baseline_table) table = {.kind = xstrdup("baseline-comparison"),
                                  .notice = xstrdup(EMULATION_NOTICE),
                                  .differences = differences_of_systems(groups, false)};
    EACH(group, groups) {
        strings_add(&table.variants, group->label);
        warn_of_failed_tests(&table.warnings, group);
        if (record_is_of_bucket(records.items[0]))
            strings_take(&table.setups, setup_of(group));
    }
    add_tests(&table, groups, records);
    differences_warn_of_methods(groups, false, &table.warnings);
    remarks_add_of_runs(&table.warnings, groups);
    return render(&table, groups, format);
}
