/* What the common code of the reports relies on in each kind of load's row. */
#include "tests/unit/unit.h"

#include "config/settings.h"
#include "reports/measure/figure_specs.h"
#include "reports/measure/load_kind.h"

TEST(each_metric_names_a_figure_that_a_verdict_can_word)
{
    for (enum compare_metric metric = 0; compare_metric_names[metric]; metric++) {
        const struct figure_spec *spec = &figure_specs[figure_of_metric(metric)];
        assert_string_equal(spec->name, compare_metric_names[metric]);
        assert_true(spec->heading && spec->noun);
    }
}

static void assert_new(struct strings *seen, const char *name)
{
    if (!name)
        return;
    assert_false(strings_contain(seen, name));
    strings_add(seen, name);
}

TEST(no_two_figures_or_rules_share_a_name)
{
    AUTO(strings) names = {0};
    AUTO(strings) columns = {0};
    AUTO(strings) gauges = {0};
    AUTO(strings) rules = {0};
    EACH_IN_ARRAY(spec, figure_specs) {
        assert_new(&names, spec->name);
        assert_new(&columns, spec->column);
        if (spec->gauge)
            assert_new(&gauges, label_of("%s %s", spec->gauge, text_or(spec->statistic, "")).text);
        assert_true(!spec->gauge || (spec->key && spec->help));
        assert_true(!(spec->is_judged || spec->caption) ||
                    (spec->name && spec->heading && spec->noun));
    }
    EACH_KIND(kind, NULL)
        for (const struct rule_spec *rule = kind->rules; rule && rule->name; rule++)
            assert_new(&rules, rule->name);
    assert_true(strings_contain(&columns, "goodput") && strings_contain(&rules, "supply"));
}

/* CSV and Prometheus go by the key and comparisons by the offset, so the two must agree. */
TEST(a_figure_is_stored_under_its_key)
{
    for (enum figure_kind kind = 0; kind < MAX_FIGURES; kind++) {
        const struct figure_spec *spec = &figure_specs[kind];
        if (!spec->offset)
            continue;
        struct point point = {0};
        if (kind >= FIRST_FIGURE_OF_KINDS)
            assert_true(isnan(figure_in_point(kind, &point)));
        memset(&point.parts, 1, sizeof point.parts); /* so that it has every kind */
        point.parts.model_load.round_seconds = (struct numbers){0};
        point.parts.kv_cache.curve = (struct kv_curve){0};
        *(double *)((char *)&point + spec->offset) = 12.5;
        AUTO_JSON json_object *stored = fields_store(&point_fields, &point);
        assert_near(js_number(stored, spec->key), 12.5, 0);
        assert_near(figure_in_point(kind, &point), 12.5, 0);
    }
}

TEST(paced_components_lead_only_where_no_other_kind_can)
{
    bool has[LOAD_KIND_COUNT] = {0};
    assert_ptr_equal(kind_leading(has), kind_reports[LOAD_PACED]);
    has[LOAD_CHECKPOINT] = true;
    assert_ptr_equal(kind_leading(has), kind_reports[LOAD_CHECKPOINT]);
    has[LOAD_PACED] = has[LOAD_TRAINING] = true;
    assert_ptr_equal(kind_leading(has), kind_reports[LOAD_TRAINING]);
}

RUN_TESTS(T(each_metric_names_a_figure_that_a_verdict_can_word),
          T(no_two_figures_or_rules_share_a_name), T(a_figure_is_stored_under_its_key),
          T(paced_components_lead_only_where_no_other_kind_can))
