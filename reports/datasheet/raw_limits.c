#include "reports/datasheet/raw_limits.h"

#include "reports/datasheet/datasheet.h"
#include "reports/measure/blame.h"
#include "reports/record/ceiling.h"
#include "reports/record/object_tests.h"

/* In a shorter window, a burst or one late completion moves a figure by several percent. */
#define ROUGH_WINDOW_S 2

enum raw_id { LARGE_READS, LARGE_WRITES, SMALL_READS, SMALL_WRITES, RAW_COUNT };

static const struct raw_spec {
    const char *name, *headline, *of_mount, *of_bucket;
    bool reads, is_small;
} specs[RAW_COUNT] = {
    {"read_bytes_per_s", "Raw read", "Sequential read", "10 MiB GET", true, false},
    {"write_bytes_per_s", "Raw write", "Sequential write", "10 MiB PUT", false, false},
    {"small_reads_per_s", NULL, "4 KiB random read", "64 KiB GET", true, true},
    {"small_writes_per_s", NULL, "4 KiB random write", "64 KiB PUT", false, true}};

/* NULL unless such a test was valid. */
static const struct point *test_for(const struct record *baseline, enum raw_id id)
{
    const struct raw_spec *spec = &specs[id];
    if (record_is_of_bucket(baseline))
        return object_test_at_end(baseline, spec->reads ? "GET" : "PUT", !spec->is_small);
    return ceiling_best_test(baseline->tests, spec->reads ? 100 : 0, spec->is_small);
}

static double rate_of(const struct record *baseline, enum raw_id id)
{
    const struct point *test = test_for(baseline, id);
    if (!test)
        return NAN;
    return specs[id].is_small ? test->ops_per_s : test->bytes_per_s;
}

double raw_read_bytes_per_s(const struct record *baseline)
{
    return rate_of(baseline, LARGE_READS);
}

double raw_write_bytes_per_s(const struct record *baseline)
{
    return rate_of(baseline, LARGE_WRITES);
}

static bool met_io_limit(const struct point *test)
{
    return test && test->io_limit_share >= NEAR_IO_LIMIT_SHARE;
}

static bool used_up_cpus(const struct point *test)
{
    return test && point_used_up_cpus(test);
}

static bool had_busy_host(const struct point *test)
{
    return test && test->generator.host_cpu_share >= CPU_BOUND_SHARE;
}

static bool holds_for_any(const struct record *baseline, bool (*condition)(const struct point *))
{
    for (enum raw_id id = 0; id < RAW_COUNT; id++)
        if (condition(test_for(baseline, id)))
            return true;
    return false;
}

/* Returns the figure in words. */
static struct label add_rate(struct brief *brief, const struct record *baseline, enum raw_id id)
{
    const struct raw_spec *spec = &specs[id];
    const struct point *test = test_for(baseline, id);
    const bool is_bucket = record_is_of_bucket(baseline);
    const char *name = is_bucket ? spec->of_bucket : spec->of_mount;
    const double rate = rate_of(baseline, id);
    const struct label text = spec->is_small ? label_of("%s %s", format_number(rate, 0).text,
                                                        is_bucket ? "requests/s" : "IOPS")
                                             : format_throughput(rate);
    struct brief_figure *figure =
        brief_add_figure(brief, spec->name, text_or(spec->headline, name), rate, text.text);
    figure->is_headline = spec->headline != NULL;
    figure->at_least = met_io_limit(test) || used_up_cpus(test);
    *APPEND(brief->chart.gauges) =
        (struct gauge){xstrdup(name), xstrdup(text.text), test ? test->bytes_per_s : NAN, false};
    return datasheet_figure_text(figure);
}

static void say_limit(struct brief *brief, const struct record *baseline)
{
    if (holds_for_any(baseline, met_io_limit))
        brief_append(&brief->limited_by, "A cgroup's I/O limit, where a figure says \"at least\".");
    else if (holds_for_any(baseline, used_up_cpus))
        brief_append(&brief->limited_by, "The test host's CPUs, where a figure says \"at least\".");
    else if (holds_for_any(baseline, had_busy_host))
        brief_append(&brief->limited_by,
                     "The storage, or other work on the test host, whose CPUs were full.");
    else
        brief_append(&brief->limited_by,
                     "The storage, at a queue depth of %" PRIu64 ". A deeper queue may get more.",
                     baseline->tests.items[0].test.streams);
}

void raw_limits_abridge(struct brief *brief, const struct record *baseline)
{
    const bool is_bucket = record_is_of_bucket(baseline);
    struct label texts[RAW_COUNT];
    brief->chart.caption = xstrdup("Throughput");
    for (enum raw_id id = 0; id < RAW_COUNT; id++)
        texts[id] = add_rate(brief, baseline, id);
    brief_append(&brief->answer,
                 is_bucket ? "This bucket reads %s and writes %s in large objects. With 64 KiB "
                             "objects, reads reach %s and writes %s."
                           : "This storage reads %s and writes %s in large blocks. With random 4 "
                             "KiB blocks, reads reach %s and writes %s.",
                 texts[LARGE_READS].text, texts[LARGE_WRITES].text, texts[SMALL_READS].text,
                 texts[SMALL_WRITES].text);
    if (!baseline->tests.count)
        return;
    say_limit(brief, baseline);
    brief_append(&brief->trust, "Each test was measured once, for %s, on %s of %s.%s",
                 format_duration(baseline->settings.runtime_s).text,
                 format_size(baseline->workload.dataset_bytes_per_job).text,
                 is_bucket ? "objects" : "files with direct I/O",
                 baseline->settings.runtime_s < ROUGH_WINDOW_S
                     ? " So short a test is rough, and can be too high."
                     : "");
}
