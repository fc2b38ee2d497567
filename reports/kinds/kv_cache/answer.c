#include "reports/kinds/kv_cache/answer.h"

#include "reports/measure/blame.h"
#include "reports/sections/brief.h"
#include "workloads/models/models.h"

/* What the deadline of a long restore allows. */
#define TOKENS_PER_S_IN_TIME 10240

/* Of what the whole trace asks on average. */
#define QUIET_SHARE 0.75

bool kv_played_quiet_stretch(const struct point *point)
{
    const struct kv_cache_figures *figures = &point->parts.kv_cache;
    return point->valid && figures->played_to_s > 0 &&
           figures->asked_bytes_per_s < QUIET_SHARE * figures->usual_bytes_per_s;
}

double kv_mb_per_s(const struct point *point, uint64_t chunks)
{
    return (double)(chunks * point->parts.kv_cache.chunk_bytes) / point->seconds / 1e6;
}

struct label kv_model_text(const struct stored_kv_cache *cache)
{
    const char *name = model_with_kv_bytes(cache->bytes_per_token);
    return name ? label_of("%s", name)
                : label_of("%s a token", format_size((double)cache->bytes_per_token).text);
}

static struct label rate_text(const struct record *record, const struct point *point)
{
    const double per_minute = point->parts.kv_cache.requests_per_minute;
    if (!record->workload.parts.kv_cache.trace_requests || isnan(per_minute))
        return record_load_text(record, point->load);
    return label_of("%.*f requests a minute (a stretch of the trace, at %" PRIu64
                    "%% of its speed)",
                    per_minute < 10, per_minute, point->load);
}

static char *explain_failure(const struct record *record, const struct point *failed)
{
    const struct kv_cache_figures *figures = &failed->parts.kv_cache;
    if (point_met_errors(failed))
        return xstrdup("ops failed or read wrong data");
    if (rules_find(failed->failed_rules, "write-backlog"))
        return xasprintf("the storage took %.0f MB/s of writes, and fell behind",
                         fmax(0, figures->drain_bytes_per_s) / 1e6);
    if (rules_find(failed->failed_rules, "restore"))
        return xasprintf(
            "only %.1f%% of the restores ended in time, and a long restore needs reads of %s",
            figures->in_time_percent,
            format_throughput((double)record->workload.parts.kv_cache.bytes_per_token *
                              TOKENS_PER_S_IN_TIME)
                .text);
    if (rules_find(failed->failed_rules, "restore-count"))
        return xasprintf("%" PRIu64 " restore%s too few to judge", figures->restores,
                         figures->restores == 1 ? " is" : "s are");
    return xstrdup("the latency was above the tester's limit");
}

char *kv_conclude(const struct record *record)
{
    const struct stored_kv_cache *cache = &record->workload.parts.kv_cache;
    const struct point *scored = points_at_load(record->points, record->score.load);
    if (scored)
        return xasprintf("This storage serves %s%s from a KV cache of %s for %s.%s",
                         record->score.at_least ? "at least " : "", rate_text(record, scored).text,
                         format_size((double)cache->capacity_bytes).text, kv_model_text(cache).text,
                         kv_played_quiet_stretch(scored)
                             ? " That was a quiet stretch of the trace, so the rest may need more."
                             : "");
    const struct point *failed = record_failure_at_lowest_load(record);
    if (!failed)
        return xstrdup("There is no score, because the test ended before it had confirmed a load.");
    AUTO_FREE char *why = explain_failure(record, failed);
    return xasprintf(
        "There is no score. The lowest load that was tried, %s for %s, was not valid: %s.",
        rate_text(record, failed).text, kv_model_text(cache).text, why);
}

static struct label ms_text(double ms)
{
    return ms < 999.5 ? label_of("%.3g ms", ms) : format_seconds(ms / 1000);
}

void kv_add_headlines(xmlNode *section, const struct point *scored)
{
    document_headline(section, "Hit ratio", "%.1f%%", scored->parts.kv_cache.hit_percent);
    document_headline(section, "Mean restore", "%s",
                      ms_text(scored->parts.kv_cache.restore_ms.mean).text);
}

/* A mount that is smaller than the cache stands in for larger drives. */
static char *wear_text(const struct record *record, const struct kv_cache_figures *figures)
{
    const struct mount *mount = record->host.mounts.items;
    const struct label written = format_size(figures->written_bytes_per_day);
    if (!mount || !(mount->capacity_bytes > 0) || mount_is_in_memory(mount))
        return xasprintf("%s written a day at this rate.", written.text);
    const double cache_bytes = (double)record->workload.parts.kv_cache.capacity_bytes;
    const double writes = figures->written_bytes_per_day / fmax(cache_bytes, mount->capacity_bytes);
    const struct label size = format_size(mount->capacity_bytes);
    const struct label drives =
        cache_bytes > mount->capacity_bytes
            ? label_of("the %s that the cache needs. This mount has only %s",
                       format_size(cache_bytes).text, size.text)
            : label_of("this mount's %s", size.text);
    return xasprintf(
        "%s written a day at this rate, which is %.*f drive writes a day (DWPD) of %s.",
        written.text, writes < 10 ? 2 : 0, writes, drives.text);
}

void kv_add_findings(xmlNode *section, const struct record *record)
{
    const struct point *scored = points_at_load(record->points, record->score.load);
    if (!scored)
        return;
    const struct kv_cache_figures *figures = &scored->parts.kv_cache;
    const struct point *failed = record_first_failure(record);
    AUTO_FREE char *wear = wear_text(record, figures);
    AUTO_FREE char *why = failed ? explain_failure(record, failed) : NULL;
    if (failed)
        document_field(section, "Next load tried", "%s was not valid: %s.",
                       rate_text(record, failed).text, why);
    if (figures->played_to_s > 0)
        document_field(section, "Played",
                       "Seconds %.0f to %.0f of the trace's %.0f. Its busiest "
                       "stretch of that length starts at second %.0f.",
                       figures->played_from_s,
                       fmin(figures->played_to_s, record->workload.parts.kv_cache.trace_s),
                       record->workload.parts.kv_cache.trace_s, floor(figures->busiest_from_s));
    document_field(section, "Restores",
                   "Half of the %" PRIu64 " ended within %s, and the slowest took %s.",
                   figures->restores, ms_text(figures->restore_ms.p50).text,
                   ms_text(figures->restore_ms.max).text);
    document_field(section, "Traffic", "%.0f MB/s of reads and %.0f MB/s of writes.",
                   kv_mb_per_s(scored, figures->chunks_read),
                   kv_mb_per_s(scored, figures->chunks_written));
    document_field(section, "Wear", "%s", wear);
    document_field(section, "Break-even",
                   "%.0f tokens a second. A server that computes prompts faster than that gains "
                   "nothing from this storage.",
                   figures->break_even_tokens_per_s);
    document_caveat(section, "Not emulated",
                    "Tiers in GPU and host memory, which would take some of the hits.");
}

void kv_answer(struct strings *sentences, struct sizing *sizing, const struct record *record)
{
    const struct point *scored = points_at_load(record->points, record->score.load);
    strings_take(sentences, kv_conclude(record));
    strings_addf(sentences, "The search was stopped by %s.", sizing->cause);
    if (!scored)
        return;
    const struct kv_cache_figures *figures = &scored->parts.kv_cache;
    AUTO_FREE char *wear = wear_text(record, figures);
    strings_addf(sentences, "The hit ratio is %.1f%%, and a restore takes %s on average.",
                 figures->hit_percent, ms_text(figures->restore_ms.mean).text);
    strings_addf(sentences, "That means %s", wear);
    strings_addf(sentences, "The break-even speed is %.0f tokens a second.",
                 figures->break_even_tokens_per_s);
}

static double mean_restore_seconds(const struct point *point)
{
    return point->parts.kv_cache.restore_ms.mean / 1000;
}

void kv_abridge(struct brief *brief, const struct record *record,
                const struct brief_context *context)
{
    const struct point *scored = points_at_load(record->points, record->score.load);
    const struct point *failed = record_first_failure(record);
    if (!scored) {
        const double asked = failed ? failed->parts.kv_cache.asked_bytes_per_s : NAN;
        brief_add_speed(brief, "Asked by the lowest load tried", asked, false);
        brief_add_speed(brief, "Raw read limit", context->raw_read_bytes_per_s, true);
        brief_add_speed(brief, "Raw write limit", context->raw_write_bytes_per_s, true);
        return;
    }
    const struct kv_cache_figures *figures = &scored->parts.kv_cache;
    const struct label restore = ms_text(figures->restore_ms.mean);
    AUTO_FREE char *why = failed ? explain_failure(record, failed) : NULL;
    brief_append(&brief->answer, "A restore takes %s on average, and the cache writes %s a day.",
                 restore.text, format_size(figures->written_bytes_per_day).text);
    if (why)
        brief_append(&brief->limited_by, "At %s, %s.", rate_text(record, failed).text, why);
    struct brief_figure *figure =
        brief_add_figure(brief, "restore_ms", "KV restore time at that load",
                         figures->restore_ms.mean, restore.text);
    figure->lower_is_better = figure->is_at_load = true;
    brief_plot(brief, record, "Mean restore (s)", mean_restore_seconds);
}

void kv_advise(struct strings *advice, const struct record *record)
{
    EACH(point, record->points)
        if (rules_find(point->failed_rules, "restore-count"))
            strings_add_once(
                advice,
                "To bring more restores into a point, give a longer --runtime or a higher --load.");
    const struct point *scored = points_at_load(record->points, record->score.load);
    const struct kv_cache_figures *figures = scored ? &scored->parts.kv_cache : NULL;
    if (figures && fabs(figures->busiest_from_s - figures->played_from_s) >
                       (figures->played_to_s - figures->played_from_s) / 2)
        strings_addf(advice, "To play the busiest stretch of the trace, add --from %.0f.",
                     floor(figures->busiest_from_s));
    if (record->kind == KIND_SEARCH && record->score.load)
        strings_add(advice, "To see what another capacity would hit, give aiload plan the same "
                            "--workload, --model and --trace, and the score as --load.");
}
