#include "reports/history/series.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "config/base/files.h"
#include "reports/record/loader.h"

/* Of a series, no more than this many are loaded to find those that are like the newest. */
#define MAX_LOOKED_AT (3 * MAX_EARLIER_RESULTS)

static bool share_label(const struct history_entry *a, const struct history_entry *b)
{
    return a->is_in_series && b->is_in_series &&
           text_equal(text_or(a->label, ""), text_or(b->label, ""));
}

static bool share_series(const struct history_entry *a, const struct history_entry *b)
{
    return share_label(a, b) && text_equal(a->kind, b->kind) &&
           text_equal(a->workload, b->workload);
}

static bool share_method(const struct history_entry *a, const struct history_entry *b)
{
    return share_series(a, b) && text_equal(a->method, b->method);
}

/* Whether, since this newest of its kind, some other test has run over twice as often as it ever
 * did between two of them. */
static bool is_overdue(struct history_entries entries, const struct history_entry *newest)
{
    for (const struct history_entry *other = entries.items + entries.count - 1; other > newest;
         other--) {
        size_t since = 0;
        size_t most_between = 1;
        bool has_begun = false;
        EACH(entry, entries) {
            if (share_method(entry, newest)) {
                most_between = has_begun ? MAX(most_between, since) : most_between;
                has_begun = true;
                since = 0;
            }
            since += share_method(entry, other);
        }
        if (since > 2 * most_between)
            return true;
    }
    return false;
}

static bool is_newest(struct history_entries entries, const struct history_entry *entry,
                      bool (*share)(const struct history_entry *, const struct history_entry *))
{
    for (const struct history_entry *later = entry + 1; later < entries.items + entries.count;
         later++)
        if (share(later, entry))
            return false;
    return entry->is_in_series;
}

static bool load_series(struct history_entries entries, const struct history_entry *newest,
                        struct records *series, struct error *error)
{
    size_t left = 0;
    EACH(entry, entries)
        left += share_series(entry, newest) && entry <= newest;
    EACH(entry, entries) {
        if (entry > newest || !share_series(entry, newest) || left-- > MAX_LOOKED_AT)
            continue;
        struct record *record = record_load(entry->path, NULL, error);
        if (!record)
            return false;
        *APPEND(*series) = record;
    }
    return true;
}

static bool is_left_out(const struct trend *trend, const char *path)
{
    EACH(left_out, trend->left_out)
        if (text_equal(left_out->path, path))
            return true;
    return false;
}

/* A change of two nights ago still sets the newest apart from most of those before it. */
static void find_last_change(struct trend *trend, struct history_entries entries,
                             const struct history_entry *newest, struct records series)
{
    uint64_t seen = 0;
    for (size_t i = series.count - 1; i-- > 0 && seen < trend->earlier && !trend->changes.count;) {
        const char *path = series.items[i]->path;
        if (is_left_out(trend, path))
            continue;
        seen++;
        free(trend->last_path);
        trend->last_path = text_clone(path);
        EACH(entry, entries)
            if (text_equal(entry->path, path))
                history_find_changes(&trend->changes, newest, entry);
    }
}

/* A job may run several tests under one label, and each is judged until the job has dropped it. A
 * label's newest is always judged, unless it was a trial that can have no verdict. */
static bool add_verdict(struct history *history, const struct history_entry *newest,
                        const enum compare_metric *metric, struct error *error)
{
    const bool has_ended = is_overdue(history->results, newest);
    AUTO(records) series = {0};
    if (has_ended && !is_newest(history->results, newest, share_label))
        return true;
    if (!load_series(history->results, newest, &series, error))
        return false;
    if (!series.count)
        return true;
    const struct record *record = series.items[series.count - 1];
    struct question question = {.metric = figure_usual_metric(record)};
    if (metric && figure_applies(figure_of_metric(*metric), record->workload.has))
        question.metric = figure_of_metric(*metric);
    struct trend trend = trend_of(series, question);
    trend.has_ended = has_ended;
    if (!trend_is_judged(&trend) &&
        (has_ended || !is_newest(history->results, newest, share_series) ||
         (!newest->label && history->verdicts.count && history->verdicts.items[0].label))) {
        trend_free(&trend);
        return true;
    }
    find_last_change(&trend, history->results, newest, series);
    *APPEND(history->verdicts) = trend;
    return true;
}

bool history_judge(struct history *history, const enum compare_metric *metric, struct error *error)
{
    for (size_t i = history->results.count; i-- > 0;) {
        const struct history_entry *entry = &history->results.items[i];
        if (is_newest(history->results, entry, share_method) &&
            !add_verdict(history, entry, metric, error))
            return false;
    }
    EACH(trend, history->verdicts)
        if (!metric || trend->metric == figure_of_metric(*metric))
            return true;
    return !metric || !history->verdicts.count ||
           refuse(error, "wrong-metric",
                  "--metric %s applies to none of these workloads; choose another --metric",
                  compare_metric_names[*metric]);
}

/* That of its oldest file, since damage makes a file look new. */
static double written_at(const char *path)
{
    AUTO(strings) names = {0};
    if (!folder_list_at(AT_FDCWD, path, &names))
        strings_add(&names, "");
    double oldest_s = INFINITY;
    EACH(name, names) {
        AUTO_FREE char *file = xasprintf("%s%s%s", path, **name ? "/" : "", *name);
        struct stat status;
        if (stat(file, &status) == 0)
            oldest_s = fmin(oldest_s,
                            (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec);
    }
    return oldest_s;
}

const char *history_unread_newest(const struct history *history)
{
    EACH(skipped, history->skipped)
        EACH(trend, history->verdicts)
            if (!trend->has_ended && written_at(skipped->path) > written_at(trend->path))
                return skipped->path;
    return NULL;
}
