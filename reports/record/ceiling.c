#include "reports/record/ceiling.h"

#include "config/base/json.h"

/* Drives of one model read within a tenth of each other, unless one is worn or on a narrow link. */
#define SLOW_MEMBER_SHARE 0.75

static double best_bandwidth(const struct record *record, uint64_t read_percent)
{
    double best = NAN;
    EACH(test, record->tests)
        if (test->valid && test->test.read_percent == read_percent)
            best = fmax(best, test->bytes_per_s);
    return best;
}

const struct point *ceiling_best_test(struct points tests, uint64_t read_percent, bool random)
{
    const struct point *best = NULL;
    EACH(test, tests)
        if (test->valid && test->test.read_percent == read_percent && test->test.random == random &&
            (!best || test->bytes_per_s > best->bytes_per_s))
            best = test;
    return best;
}

static double bandwidth_at(const struct record *record, const struct job_transfer *transfer)
{
    EACH(test, record->tests)
        if (test->test.group == GROUP_CEILING && test->valid &&
            test->test.read_percent == transfer->read_percent &&
            test->test.block_bytes == transfer->block_bytes)
            return test->bytes_per_s;
    return NAN;
}

/* At a job's own mix of sizes; or, for a baseline that did not measure those, the best of any. */
static double job_bandwidth(const struct record *record, uint64_t read_percent)
{
    double bytes = 0;
    double seconds = 0;
    EACH(transfer, record->job.transfers) {
        if (transfer->read_percent != read_percent)
            continue;
        bytes += transfer->bytes_per_s;
        seconds += transfer->bytes_per_s / bandwidth_at(record, transfer);
    }
    return record->job.transfers.count ? bytes / seconds : best_bandwidth(record, read_percent);
}

static void mark_slow_members(struct record *record)
{
    EACH(member, record->members) {
        const double usual = MEDIAN_OF(other, record->members, other != member, other->bytes_per_s);
        member->slow = member->bytes_per_s < SLOW_MEMBER_SHARE * usual;
        js_set_flag(
            js_at(js_get(record->tree, "members"), (size_t)(member - record->members.items)),
            "slow", member->slow);
        if (member->slow)
            add_warning(&record->warnings, "slow-drive",
                        "%s read %.0f MB/s, against %.0f MB/s for the other drives.",
                        text_or(member->name, "?"), member->bytes_per_s / 1e6, usual / 1e6);
    }
}

void ceiling_derive(struct record *record)
{
    struct ceiling *ceiling = &record->ceiling;
    ceiling->read_bytes_per_s = job_bandwidth(record, 100);
    ceiling->write_bytes_per_s = job_bandwidth(record, 0);
    /* A job's reads and writes each take their share of the storage's time. */
    ceiling->ai_jobs = floor(1 / (record->job.read_bytes_per_s / ceiling->read_bytes_per_s +
                                  record->job.write_bytes_per_s / ceiling->write_bytes_per_s));
    js_set(record->tree, "ceiling", fields_store(&ceiling_fields, ceiling));
    mark_slow_members(record);
}
