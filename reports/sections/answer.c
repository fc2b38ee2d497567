/* The opening of a result's report: the answer, and how far to trust it. */
#include "reports/sections/sections.h"

#include "config/base/json.h"
#include "reports/measure/blame.h"
#include "reports/record/warnings.h"

static void add_score(xmlNode *section, const struct record *record, const struct point *scored)
{
    document_headline(section, "Score", "%s%s", record->score.at_least ? "at least " : "",
                      record_load_text(record, scored->load).text);
    const double response_ms = record->score.overall_response_time_ms;
    if (record->lead->is_rehearsed && !isnan(response_ms))
        document_headline(section, "Overall Response Time", "%.*f msec", response_ms < 0.1 ? 3 : 2,
                          response_ms);
    document_headline(section, "Throughput", "%s", format_throughput(scored->bytes_per_s).text);
}

static void add_headlines(xmlNode *section, const struct record *record, const struct point *scored)
{
    if (!record_is_of_task(record))
        add_score(section, record, scored);
    EACH_KIND(kind, record->workload.has)
        if (kind->add_headlines)
            kind->add_headlines(section, scored);
}

static void add_conformance(xmlNode *section, const struct record *record)
{
    const size_t count = record->deviations.count;
    if (!record->lead->is_rehearsed || !record->workload.built_in)
        document_field(
            section, "Conforms",
            "Not applicable: this is a measurement for sizing. Only AI_IMAGE has formal results.");
    else if (record->kind == KIND_SEARCH)
        document_caveat(section, "Conforms",
                        "No: a search is a guide for sizing, and not a formal result.");
    else if (count)
        document_caveat(section, "Conforms",
                        "No: it breaks %zu of aiload's rules for a formal result, listed below. "
                        "Share it only as an informal test.",
                        count);
    else
        document_field(section, "Conforms",
                       "Yes: it meets all of aiload's rules for a formal result.");
}

static void add_stop(xmlNode *section, const struct record *record)
{
    const struct point *failure = record_first_failure(record);
    const char *cause = record->sizing.cause;
    if (!cause && failure && record->kind == KIND_RUN)
        cause = blame_in_words(blame_why_invalid(failure), failure);
    if (!cause)
        cause = limit_specs[record_statuses[record->status].ending].meaning;
    if (!record->score.load && cause == limit_specs[LIMIT_STORAGE].meaning)
        cause = "the storage, which could not sustain even the lowest load";
    const char *sequel = "";
    if (record->score.load && record->score.at_least)
        sequel = " The storage may carry more.";
    else if (record->score.load && !failure)
        sequel = " No higher load was measured.";
    document_field(section, "Stopped by", "%c%s.%s", toupper(*cause), cause + 1, sequel);
}

/* Only where speed set the score does a cache make that score too high for certain. */
static bool met_its_limit(const struct record *record)
{
    const struct point *failure = record_first_failure(record);
    return record->score.load && !record->score.at_least && failure && !point_met_errors(failure);
}

static void add_page_cache(xmlNode *section, const struct record *record, const struct point *point)
{
    const char *label = "Page cache";
    const struct label share = format_percent(point->cache_share);
    if (point_mostly_cached(point))
        document_caveat(section, label,
                        "It served %s of the reads, so this largely measures memory.", share.text);
    else if (has_warning(&record->warnings, "cached-reads"))
        document_caveat(
            section, label,
            "It served most reads in a part of the test, which largely measures memory.");
    else if (has_warning(&record->warnings, "cached-writes"))
        document_caveat(section, label,
                        "It kept most of the writes, so their figures largely measure memory.");
    else if (point->cache_share > SLIGHT_CACHE_SHARE)
        document_caveat(section, label, "It served %s of the reads, and the storage only the rest.",
                        share.text);
    else if (!isnan(point->cache_share))
        document_field(section, label, "Only %s of the reads came from this host's memory.",
                       share.text);
    else if (has_warning(&record->warnings, MEMORY_MAY_HAVE_SERVED_CODES))
        document_caveat(section, label,
                        "Its share is not known, so this may measure memory and not the storage.");
    else if (point->read_bytes)
        document_field(section, label, "Its share of the reads is not known.");
}

static bool all_are_preconditioned(struct mounts mounts, bool *some_in_part)
{
    EACH(mount, mounts) {
        if (!preconditioning_holds(&mount->preconditioned))
            return false;
        *some_in_part |= preconditioning_is_partial(&mount->preconditioned);
    }
    return mounts.count > 0;
}

static void add_flash(xmlNode *section, const struct record *record)
{
    if (has_warning(&record->warnings, "not-preconditioned")) {
        document_caveat(
            section, "Flash",
            "Not known to be in a steady state, so writes may be faster than on drives in use.");
        return;
    }
    bool is_partial = false;
    bool is_prepared = all_are_preconditioned(record->host.mounts, &is_partial);
    EACH(client, record->clients)
        is_prepared &= all_are_preconditioned(client->host.mounts, &is_partial);
    if (is_prepared && is_partial)
        document_caveat(
            section, "Flash",
            "Preconditioned, but only on a part of the drives. Full drives may write more slowly.");
    else if (is_prepared)
        document_field(section, "Flash", "Preconditioned to a steady state on %.10s.",
                       record->host.mounts.items[0].preconditioned.finished_utc);
}

static void add_bucket(xmlNode *section, const struct record *record)
{
    const struct mount *mount = record->host.mounts.items;
    const struct bucket_facts *bucket = &mount->bucket;
    const size_t endpoints = bucket->endpoints.count;
    document_field(section, "Bucket", "%s at %s%s (%s).", or_unknown(mount->path),
                   endpoints ? bucket->endpoints.items[0] : "an unknown address",
                   endpoints > 1 ? label_of(" and %zu more", endpoints - 1).text : "",
                   bucket_setup_name(bucket));
    if (bucket->proxy)
        document_caveat(section, "Proxy", "Requests went through %s, so the figures include it.",
                        bucket->proxy);
    else if (bucket->is_local)
        document_caveat(section, "Server",
                        "It shared this host's CPUs with aiload, and no network was measured.");
    if (has_warning(&record->warnings, "throttled"))
        document_caveat(section, "Throttled",
                        "The server asked aiload to slow down, so this may measure a limit that "
                        "was set on it.");
}

void answer_add_trust(xmlNode *section, const struct record *record, const struct point *point)
{
    const struct stored_workload *workload = &record->workload;
    if (record_is_of_bucket(record))
        add_bucket(section, record);
    if (has_warning(&record->warnings, "memory-file-system")) {
        document_caveat(section, "Caches",
                        "The file system is in memory, so this measures no drive.");
    } else if (point) {
        if (!record_is_of_bucket(record))
            add_page_cache(section, record, point);
        if (has_warning(&record->warnings, "cached-loop-device"))
            document_caveat(section, "Other caches",
                            "An upper estimate: the loop device's file is cached in memory.");
        else if (workload->dataset_bytes_per_job < workload->full_dataset_bytes_per_job ||
                 point->dataset_is_small)
            document_caveat(
                section, record_is_of_bucket(record) ? "Caches" : "Other caches",
                "The data set was small (%s), so a cache in a drive or server may have helped. %s",
                format_size((double)point->dataset_bytes).text,
                met_its_limit(record) ? "This is an upper estimate."
                                      : "A full data set may be slower.");
    }
    add_flash(section, record);
    if (has_warning(&record->warnings, "other-io paused"))
        document_caveat(
            section, "Disturbed",
            "Other work used the drives, or aiload was paused. An idle system may do better.");
    if (record->status != RECORD_COMPLETE)
        document_caveat(section, "Status", "The test is not complete (%s).",
                        record_statuses[record->status].name);
    const size_t count = advice_count_warnings(record);
    if (count)
        document_caveat(section, "Warnings", "%zu, listed below.", count);
}

static void add_job(xmlNode *section, const struct record *record)
{
    const struct stored_workload *workload = &record->workload;
    const double bytes_per_s =
        workload->read_bytes_per_s_per_job + workload->write_bytes_per_s_per_job;
    if (!record->lead->is_rehearsed)
        return;
    if (text_equal(workload->name, "AI_IMAGE") &&
        (workload->built_in || record->kind == KIND_IMPORT))
        document_paragraph(section, TONE_PLAIN, AI_JOB_MEANING);
    else if (workload->ops_per_s_per_job > 0)
        document_paragraph(
            section, TONE_PLAIN,
            "A load of %s runs the workload %s once: %g file operations and %.3g MB each second.",
            record_load_text(record, 1).text, or_unknown(workload->name),
            workload->ops_per_s_per_job, bytes_per_s / 1e6);
}

void answer_describe(xmlNode *root, const struct record *record)
{
    xmlNode *section = document_section(root, "answer", NULL);
    const struct point *scored = points_at_load(record->points, record->score.load);
    const bool has_measured = record->points.count + record->probes.count > 0;
    AUTO_FREE char *conclusion = has_measured ? record->lead->conclude(record) : NULL;
    document_paragraph(section, TONE_LEAD, "%s",
                       text_or(conclusion, "There is no score, because no load was measured."));
    if (scored)
        add_headlines(section, record, scored);
    if (record->lead->add_findings)
        record->lead->add_findings(section, record);
    if (record->kind != KIND_IMPORT) {
        add_conformance(section, record);
        if (!record_is_of_task(record))
            add_stop(section, record);
        answer_add_trust(section, record, scored ? scored : record_first_failure(record));
    } else if (!record->published.score) {
        document_caveat(section, "Conforms",
                        "Not known: an imported table does not say how it was measured.");
    }
    add_job(section, record);
    document_paragraph(section, TONE_NOTE, "%s",
                       js_text_or(record->tree, "notice", EMULATION_NOTICE));
}
