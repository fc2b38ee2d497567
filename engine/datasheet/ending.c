#include "engine/datasheet/ending.h"

#include "engine/datasheet/sitting.h"
#include "engine/store/store.h"
#include "reports/measure/blame.h"

#define LOW_RATE_SHARE 0.5

static bool met_errors(const struct record *record)
{
    return score_any_failed(record->probes) || score_any_failed(record->measured);
}

/* 0 if there is none. A load that passed its probe may have failed to confirm. */
static uint64_t highest_passed_probe(const struct record *record)
{
    const struct point *failed = record_first_failure(record);
    uint64_t passed = 0;
    EACH(probe, record->probes)
        if (probe->valid && (!failed || probe->load < failed->load))
            passed = MAX(passed, probe->load);
    return passed;
}

/* A search starts at a guess, so a failure is an answer only at a load of 1. A rate has no such
 * floor, so it must be well within what the raw throughput allows. */
bool ending_has_answer(const struct record *record, const struct part_order *order)
{
    const bool is_complete = record->status == RECORD_COMPLETE;
    if (met_errors(record))
        return false;
    if (record->kind != KIND_SEARCH || record->score.load)
        return is_complete;
    const struct point *failed = record_failure_at_lowest_load(record);
    if (!failed)
        return false;
    bool has_passed = false;
    EACH(probe, record->probes)
        has_passed |= probe->valid;
    const bool is_low_rate = record->lead->has_own_mix &&
                             (double)failed->load <= LOW_RATE_SHARE * order->raw_load &&
                             !limit_specs[blame_why_invalid(failed)].at_least;
    return (failed->load == 1 || is_low_rate) && (is_complete || !has_passed);
}

static void skip_for_time(struct datasheet_section *section, const struct part_order *order,
                          const struct record *record)
{
    const bool is_search = record && record->kind == KIND_SEARCH;
    const uint64_t passed = is_search ? highest_passed_probe(record) : 0;
    const struct point *failed = is_search ? record_first_failure(record) : NULL;
    section_skip(section, SECTION_DID_NOT_FIT, "This part's share of the time, %s, was too short.",
                 format_duration(round(order->time.seconds)).text);
    if (passed)
        brief_append(&section->skipped, "A short probe passed at %s, but was not confirmed.",
                     record_load_text(record, passed).text);
    if (failed)
        brief_append(&section->skipped, "The test at %s was not valid.",
                     record_load_text(record, failed->load).text);
}

void ending_explain(struct datasheet_section *section, const struct part_order *order,
                    const struct record *record, const struct error *error)
{
    if (record && met_errors(record))
        section_skip(section, SECTION_FAILED,
                     "Some operations failed. " DATASHEET_PARTS_FOLDER "/%s has the errors.",
                     or_unknown(record->suffix));
    else if (!error || error->status == STATUS_SIGNAL ||
             text_equal(error->code, "time-limit-too-short"))
        skip_for_time(section, order, record);
    else if (text_equal(error->code, "no-direct-io"))
        section_skip(section, SECTION_NOT_APPLICABLE,
                     "This part needs direct I/O, which this file system does not have.");
    else if (text_is_one_of(error->code, "does-not-fit " STORE_FULL_CODE))
        section_skip(section, SECTION_DID_NOT_FIT, "This part did not fit: %s.", error->message);
    else
        section_skip(section, SECTION_FAILED, "This part failed: %s.", error->message);
}
