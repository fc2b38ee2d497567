#include "reports/datasheet/summary.h"

#include "reports/datasheet/raw_limits.h"
#include "reports/datasheet/system.h"
#include "reports/measure/blame.h"
#include "reports/record/warnings.h"

/* What holds for the whole system is said once, among the sheet's cautions. */
static const struct {
    const char *codes, *sentence;
    bool may_spoil; /* The others make an answer only less exact. */
} doubts[] = {
    {"cached-reads cached-writes",
     "The page cache served much of the I/O, so this largely measures memory.", true},
    {"other-io", "Other work used the drives, so an idle system may do better.", true},
    {"paused", "aiload was paused, so the storage may do better.", true},
    {"throttled", "The server asked aiload to slow down.", true},
    {"requests-retried nfs-retransmissions", "Some requests had to be sent again.", true},
    {"unsteady", "The latency was not steady, so a longer test may differ.", false},
    {"few-steps few-batches few-restores", "It rests on few samples, so a longer test may differ.",
     false},
    {"few-kv-files", "The space held few files, which were written again and again.", false},
};

static struct brief_context context_of(struct records records, struct search_bounds bounds)
{
    struct brief_context context = {NAN, NAN, bounds.time_limit_ns, bounds.max_space_bytes};
    EACH(record, records) {
        if (!*record || (*record)->kind != KIND_BASELINE)
            continue;
        context.raw_read_bytes_per_s = raw_read_bytes_per_s(*record);
        context.raw_write_bytes_per_s = raw_write_bytes_per_s(*record);
    }
    return context;
}

static struct label load_label(const struct record *record)
{
    if (record->lead->unit)
        return label_of("%s: %s", or_unknown(record->workload.name),
                        record->lead->unit(&record->workload).text);
    return label_of("%s", text_equal(record_metric(record), REQUESTS_METRIC)
                              ? "KV cache requests a minute"
                              : record_metric(record));
}

/* Without a score, it is 0 only if the lowest load that there is fell short. */
static void add_load(struct brief *brief, const struct record *record)
{
    const struct point *failed = record_failure_at_lowest_load(record);
    const bool is_zero = failed && failed->load == 1 && blame_why_invalid(failed) == LIMIT_STORAGE;
    const double load = record->score.load || is_zero ? (double)record->score.load : NAN;
    struct brief_figure *figure =
        brief_add_figure(brief, "load", load_label(record).text, load,
                         isnan(load) ? "no score" : format_number(load, 0).text);
    figure->at_least = record->score.load && record->score.at_least;
    figure->is_headline = true;
}

static void say_stop(struct brief *brief, const struct record *record,
                     const struct brief_context *context)
{
    const struct point *failed = record_first_failure(record);
    const enum limit limit =
        record->score.load || !failed ? record->score.stopped_by : blame_why_invalid(failed);
    const char *cause = limit == LIMIT_STORAGE ? "the storage" : blame_in_words(limit, failed);
    cause = *cause ? cause : "not known";
    brief_append(&brief->limited_by, "%c%s.", toupper(*cause), cause + 1);
    if (!failed)
        return;
    const struct label load = record_load_text(record, failed->load);
    const enum limit met = blame_why_invalid(failed);
    const double share = failed->read_bytes_per_s / context->raw_read_bytes_per_s;
    if (met != limit)
        brief_append(&brief->limited_by, "The test at %s was held back by %s.", load.text,
                     met == LIMIT_STORAGE ? "the storage" : blame_in_words(met, failed));
    if (!isnan(share) && !record->lead->has_own_mix)
        brief_append(&brief->limited_by, "At %s, the reads reached %.0f%% of the raw limit%s.",
                     load.text, 100 * share, met == limit ? ", and fell behind" : "");
}

static void abridge_search(struct brief *brief, const struct record *record,
                           const struct point *point, const struct brief_context *context)
{
    add_load(brief, record);
    say_stop(brief, record, context);
    if (point)
        brief_append(&brief->trust, "%s for %s, on %s of data.",
                     point->valid ? "Measured at that load" : "Tried",
                     format_duration(round(point->seconds)).text,
                     format_size((double)point->dataset_bytes).text);
}

static void add_doubts(struct brief *brief, const struct record *record, const struct point *point)
{
    EACH_IN_ARRAY(doubt, doubts) {
        if (!has_warning(&record->warnings, doubt->codes))
            continue;
        brief_append(&brief->trust, "%s", doubt->sentence);
        brief->is_doubtful |= doubt->may_spoil;
    }
    if (point && point->cache_share > SLIGHT_CACHE_SHARE &&
        !has_warning(&record->warnings, "cached-reads")) {
        brief_append(&brief->trust, "The page cache served %s of the reads.",
                     format_percent(point->cache_share).text);
        brief->is_doubtful = true;
    }
}

static void abridge(struct datasheet_section *section, const struct record *record,
                    const struct brief_context *context)
{
    struct brief *brief = &section->brief;
    const struct point *scored = points_at_load(record->points, record->score.load);
    const struct point *point = scored ? scored : record_first_failure(record);
    section->dataset_bytes =
        point ? (double)point->dataset_bytes : record->workload.dataset_bytes_per_job;
    if (record->kind == KIND_BASELINE) {
        raw_limits_abridge(brief, record);
    } else {
        brief->answer = record->lead->conclude(record);
        if (record->kind == KIND_SEARCH)
            abridge_search(brief, record, point, context);
        if (record->lead->abridge)
            record->lead->abridge(brief, record, context);
    }
    add_doubts(brief, record, point);
}

/* Where the search did not find the limit, the raw throughput suggests it. */
static void add_bound(struct datasheet_section *section)
{
    const struct brief_figure *load = section->brief.figures.items;
    if (isnan(section->raw_load) || (load && !isnan(load->value) && !load->at_least))
        return;
    if (load && load->value > section->raw_load)
        return; /* The baseline understated the storage. */
    if (section->raw_load < 1)
        brief_append(&section->brief.answer,
                     "The raw throughput is only %.0f%% of what is needed for %s.",
                     100 * section->raw_load, load_text(1, or_unknown(section->unit)).text);
    else
        brief_append(&section->brief.answer,
                     "The raw throughput is enough for about %s, in theory.",
                     load_text((uint64_t)section->raw_load, or_unknown(section->unit)).text);
}

void summary_derive(struct datasheet *sheet, struct records records, struct search_bounds bounds)
{
    const struct brief_context context = context_of(records, bounds);
    AUTO_FREE struct records measured = {0};
    datasheet_clear_findings(sheet);
    for (size_t i = 0; i < sheet->sections.count; i++) {
        struct datasheet_section *section = &sheet->sections.items[i];
        brief_free(&section->brief);
        section->brief = (struct brief){0};
        section->dataset_bytes = NAN;
        if (records.items[i]) {
            abridge(section, records.items[i], &context);
            *APPEND(measured) = records.items[i];
        } else {
            brief_append(&section->brief.answer, "Not measured.");
        }
        if (section->status == SECTION_MEASURED || section->status == SECTION_DID_NOT_FIT)
            add_bound(section);
    }
    if (!measured.count)
        return;
    system_describe(sheet, measured);
    system_add_cautions(sheet, measured);
    system_add_suggestions(sheet, measured, &context);
    EACH(record, measured)
        if ((*record)->kind != KIND_BASELINE && (*record)->lead->suggest)
            (*record)->lead->suggest(&sheet->suggestions, *record, &context);
}
