#include "reports/datasheet/raw_limits.h"

#include "reports/measure/blame.h"
#include "reports/record/ceiling.h"
#include "reports/record/object_tests.h"

static double rate_of(const struct record *baseline, bool reads, bool of_small_ops)
{
    if (!record_is_of_bucket(baseline))
        return ceiling_best_rate(baseline->tests, reads ? 100 : 0, of_small_ops);
    const struct point *test = object_test_at_end(baseline, reads ? "GET" : "PUT", !of_small_ops);
    if (!test)
        return NAN;
    return of_small_ops ? test->ops_per_s : test->bytes_per_s;
}

double raw_read_bytes_per_s(const struct record *baseline)
{
    return rate_of(baseline, true, false);
}

double raw_write_bytes_per_s(const struct record *baseline)
{
    return rate_of(baseline, false, false);
}

static void add_throughput(struct brief *brief, const char *name, const char *label,
                           double bytes_per_s)
{
    brief_add_figure(brief, name, label, bytes_per_s, format_throughput(bytes_per_s).text)
        ->is_headline = true;
}

static void add_small_ops(struct brief *brief, const struct record *baseline, bool reads)
{
    static const char *const labels[2][2] = {{"4 KiB random write", "4 KiB random read"},
                                             {"64 KiB PUT", "64 KiB GET"}};
    const bool is_bucket = record_is_of_bucket(baseline);
    const double ops_per_s = rate_of(baseline, reads, true);
    const struct label text =
        label_of("%s %s", format_number(ops_per_s, 0).text, is_bucket ? "requests/s" : "IOPS");
    const char *label = labels[is_bucket][reads];
    brief_add_figure(brief, reads ? "small_reads_per_s" : "small_writes_per_s", label, ops_per_s,
                     text.text);
    *APPEND(brief->chart.gauges) =
        (struct gauge){xstrdup(label), xstrdup(text.text),
                       ops_per_s * (double)((is_bucket ? 64 : 4) * KIB), false};
}

static void say_limit(struct brief *brief, const struct record *baseline)
{
    bool met_io_limit = false;
    EACH(test, baseline->tests)
        met_io_limit |= test->io_limit_share >= NEAR_IO_LIMIT_SHARE;
    const uint64_t depth = baseline->tests.items[0].test.streams;
    if (met_io_limit)
        brief_append(&brief->limited_by, "A cgroup's I/O limit, in some or all of the tests.");
    else if (has_warning(&baseline->warnings, "generator-cpu-bound"))
        brief_append(&brief->limited_by,
                     "In some tests, the test host's CPUs. The storage may do more.");
    else
        brief_append(&brief->limited_by,
                     "The storage, at a queue depth of %" PRIu64 ". A deeper queue may get more.",
                     depth);
}

void raw_limits_abridge(struct brief *brief, const struct record *baseline)
{
    const bool is_bucket = record_is_of_bucket(baseline);
    const double read = raw_read_bytes_per_s(baseline);
    const double write = raw_write_bytes_per_s(baseline);
    brief_append(&brief->answer,
                 is_bucket ? "This bucket reads %s and writes %s in large objects. With 64 KiB "
                             "objects, it serves %s GETs and %s PUTs a second."
                           : "This storage reads %s and writes %s in large blocks. With random 4 "
                             "KiB blocks, it does %s read IOPS and %s write IOPS.",
                 format_throughput(read).text, format_throughput(write).text,
                 format_number(rate_of(baseline, true, true), 0).text,
                 format_number(rate_of(baseline, false, true), 0).text);
    add_throughput(brief, "read_bytes_per_s", "Raw read", read);
    add_throughput(brief, "write_bytes_per_s", "Raw write", write);
    brief_add_speed(brief, is_bucket ? "10 MiB GET" : "Sequential read", read, false);
    brief_add_speed(brief, is_bucket ? "10 MiB PUT" : "Sequential write", write, false);
    add_small_ops(brief, baseline, true);
    add_small_ops(brief, baseline, false);
    if (!baseline->tests.count)
        return;
    say_limit(brief, baseline);
    brief_append(&brief->trust, "Each test was measured once, for %s, on %s of %s.",
                 format_duration(baseline->settings.runtime_s).text,
                 format_size(baseline->workload.dataset_bytes_per_job).text,
                 is_bucket ? "objects" : "files with direct I/O");
}
