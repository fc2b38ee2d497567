#include "tests/unit/unit.h"

#include "engine/host/placement.h"
#include "reports/measure/blame.h"
#include "reports/sections/reasons.h"

/* A point at half its rate. Keys are quoted with apostrophes, which json-c accepts. */
static struct point point_with(const char *generator, const char *more)
{
    AUTO_FREE char *text = xasprintf(
        "{'load': 2, 'valid': false, 'failed_rules': [{'rule': 'overall-rate', 'observed': 50, "
        "'limit': 95}], 'seconds': 10, "
        "'ops_per_s': 50, 'requested_ops_per_s': 100, 'bytes_per_s': 1e6, 'generator': {%s}%s}",
        generator, more);
    struct point point = {0};
    fields_unpack(&point_fields, text, &point);
    assert_int_equal(point.load, 2);
    point.limited_by = blame_weigh(&point);
    return point;
}

#define QUIET "'cpu_share': 0.1, 'host_cpu_share': 0.2, 'waiting_share': 0.01, 'on_cpu_share': 0.02"

static const struct {
    const char *generator, *more, *verdict, *values;
    bool at_least;
} cases[] = {
    {QUIET, "", "storage", "99.0%", false},
    {QUIET, ", 'other_io_bytes_per_s': 9e7", "storage", "99.0%", false},
    {QUIET, ", 'errors': 1", "errors", "", false},
    {QUIET, ", 'paused_seconds': 5", "paused", "5.0 s", true},
    {QUIET, ", 'paused_seconds': 3", "unclear", "3.0 s", false},
    {QUIET, ", 'paused_seconds': 0, 'paused_after_seconds': 9", "storage", "", false},
    /* One slow stream, which hardly shows in the overall rate. */
    {QUIET,
     ", 'paused_seconds': 0.3, 'ops_per_s': 99.6, 'failed_rules': [{'rule': 'stream-rate', "
     "'observed': 31, 'limit': 75}]",
     "storage", "", false},
    {QUIET,
     ", 'paused_seconds': 0.3, 'failed_rules': [{'rule': 'balance', 'observed': 60, 'limit': 5}]",
     "storage", "", false},
    {QUIET, ", 'io_limit_share': 0.8", "unclear", "80.0%", false},
    {QUIET, ", 'paused_seconds': 0.5", "storage", "", false},
    {QUIET, ", 'io_limit_share': 0.95", "io-limit", "95.0%", true},
    {QUIET, ", 'io_limit_share': 0.3", "storage", "", false},
    {"'waiting_share': 0.9, 'on_cpu_share': 0.1", "", "generator", "90.0%", true},
    {"'waiting_share': 0.9, 'on_cpu_share': 0.1", ", 'errors': 9", "errors", "", false},
    {"'waiting_share': 0.4, 'on_cpu_share': 0.1", "", "unclear", "40.0%", false},
    /* A shared CPU; and the same calls with CPUs to spare, where their cost is the file system's.
     */
    {"'cpu_share': 0.5, 'host_cpu_share': 1, 'waiting_share': 0, 'on_cpu_share': 1", "",
     "generator", "50.0%|100.0%", true},
    {"'cpu_share': 0.1, 'host_cpu_share': 0.1, 'waiting_share': 0, 'on_cpu_share': 1", "",
     "storage", "", false},
    {"'throttled_share': 0.9, 'waiting_share': 0.1, 'on_cpu_share': 0.9", "", "generator", "90.0%",
     true},
    /* The time on a CPU may all be that of the streams which kept up. */
    {"'host_cpu_share': 1, 'waiting_share': 0, 'on_cpu_share': 0.7, 'behind_share': 0.3", "",
     "unclear", "70.0%", false},
    /* Busy CPUs, while the streams slept in their calls. */
    {"'host_cpu_share': 1, 'waiting_share': 0, 'on_cpu_share': 0.05", "", "storage", "", false},
    {"'cpu_share': 0.95, 'waiting_share': 0, 'on_cpu_share': 0.05", "", "unclear", "95.0%", false},
    {"'cpu_share': 0.95, 'waiting_share': 0", "", "generator", "95.0%", true},
};

TEST(the_blame_follows_from_its_evidence)
{
    EACH_IN_ARRAY(row, cases) {
        AUTO(point) point = point_with(row->generator, row->more);
        struct point ladder[] = {{.load = 1, .valid = true}, point};
        AUTO_FREE char *sentence = reasons_of(&point);
        const struct score score = score_of_ladder((struct points){ladder, 2}, LIMIT_LADDER_END);
        assert_string_equal(limit_specs[point.limited_by].name, row->verdict);
        assert_mentions(sentence, row->values);
        assert_int_equal(score.at_least, row->at_least);
    }
}

TEST(whoever_had_the_cpus_is_the_cause)
{
    static const struct {
        const char *generator;
        enum generator_cause cause;
    } causes[] = {
        {"'cpu_share': 0.189, 'host_cpu_share': 1, 'waiting_share': 0.9", CAUSE_OTHER_PROGRAMS},
        {"'cpu_share': 0.3, 'host_cpu_share': 0.3, 'throttled_share': 0.9, 'waiting_share': 0.9",
         CAUSE_CPU_QUOTA},
        {"'cpu_share': 0.95, 'host_cpu_share': 1, 'waiting_share': 0.9", CAUSE_GENERATOR},
        {"'cpu_share': 0.1, 'host_cpu_share': 0.5, 'waiting_share': 0.9", CAUSE_GENERATOR}};
    EACH_IN_ARRAY(row, causes) {
        AUTO(point) point = point_with(row->generator, "");
        assert_int_equal(point.limited_by, LIMIT_GENERATOR);
        assert_int_equal(blame_generator_cause(&point), row->cause);
    }
}

TEST(a_pause_excuses_a_latency_only_if_it_could_have_caused_it)
{
    static const struct {
        const char *rule;
        double observed_ms, threads;
        const char *why;
    } bounds[] = {{"max-latency", 1.5, 4, "paused"},
                  {"max-latency", 10, 4, "max-latency"},
                  {"max-p99", 100, 20, "paused"},
                  {"max-p99", 100, 4, "max-p99"}};
    EACH_IN_ARRAY(bound, bounds) {
        AUTO_FREE char *more =
            xasprintf(", 'paused_seconds': 0.2, 'paused_after_seconds': 0, 'op_count': 1000, "
                      "'failed_rules': [{'rule': '%s', 'observed': %g, 'limit': 1}]",
                      bound->rule, bound->observed_ms);
        AUTO(point) point = point_with(label_of("'threads': %g", bound->threads).text, more);
        assert_string_equal(limit_specs[blame_why_invalid(&point)].name, bound->why);
    }
}

TEST(a_search_that_met_errors_never_says_at_least)
{
    AUTO_RECORD struct record *record = record_new(KIND_SEARCH);
    js_set(record->tree, "search", json_tokener_parse("{'out_of_time': true}"));
    js_append(js_get(record->tree, "points"), json_tokener_parse("{'load': 1, 'valid': true}"));
    record_update(record, RECORD_COMPLETE);
    assert_true(js_flag(record->tree, "score.at_least"));
    AUTO(point) probe = point_with(QUIET, ", 'errors': 1");
    record_append(record, "probes", &point_fields, &probe);
    record_update(record, RECORD_COMPLETE);
    assert_false(js_flag(record->tree, "score.at_least"));
    assert_string_equal(js_text(record->tree, "score.stopped_by"), "errors");
}

TEST(jobs_are_dealt_to_nodes_by_their_cpus)
{
    uint32_t shares[40];
    uint32_t jobs[3] = {0};
    placement_deal(&(struct placement){.node_cpus = (uint32_t[]){4, 24, 12}, .count = 3}, shares,
                   COUNT_OF(shares));
    for (size_t job = 0; job < COUNT_OF(shares); job++)
        jobs[shares[job]]++;
    assert_memory_equal(jobs, ((uint32_t[]){4, 24, 12}), sizeof jobs);
    placement_deal(&(struct placement){.node_cpus = (uint32_t[]){8, 8}, .count = 2}, shares, 4);
    assert_memory_equal(shares, ((uint32_t[]){0, 1, 0, 1}), 4 * sizeof *shares);
}

RUN_TESTS(T(the_blame_follows_from_its_evidence), T(whoever_had_the_cpus_is_the_cause),
          T(a_pause_excuses_a_latency_only_if_it_could_have_caused_it),
          T(a_search_that_met_errors_never_says_at_least), T(jobs_are_dealt_to_nodes_by_their_cpus))
