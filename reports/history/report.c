#include "reports/history/report.h"

#include "config/base/json.h"
#include "reports/formats/chart.h"
#include "reports/formats/csv.h"
#include "reports/formats/document.h"
#include "reports/record/warnings.h"
#include <ctype.h>

static size_t number_of(const struct history *history, const struct history_entry *entry)
{
    return (size_t)(entry - history->results.items) + 1;
}

/* Slices that ran out of time are less sure, but no worse for it. */
static bool is_complete(const struct history_entry *entry)
{
    return text_equal(entry->status, "complete") || text_equal(entry->status, "out of time");
}

static char *changed_names(const struct history_entry *entry)
{
    AUTO(strings) names = {0};
    EACH(change, entry->changes)
        strings_add(&names, change->what);
    return strings_join(&names, ", ");
}

static struct label score_text(const struct history_entry *entry)
{
    if (!(entry->score > 0))
        return label_of(isnan(entry->score) ? "-" : "none");
    return label_of("%.0f%s", entry->score, entry->at_least ? "+" : "");
}

static void add_row(xmlNode *table, size_t number, const struct history_entry *entry)
{
    AUTO_FREE char *tags = tags_text(entry->tags);
    xmlNode *row = document_row(table, is_complete(entry) ? TONE_PLAIN : TONE_WARNING);
    document_cell(row, "%s%zu", entry->changes.count ? "*" : "", number);
    document_cell(row, "%.10s %.5s", text_or(entry->started_utc, "-"),
                  text_or(strchr(text_or(entry->started_utc, ""), 'T'), "T") + 1);
    document_text_cell(row, entry->path);
    document_cell(row, "%s%s%s%s%s", entry->kind, entry->workload ? " of " : "",
                  text_or(entry->workload, ""), is_complete(entry) ? "" : ", ",
                  is_complete(entry) ? "" : entry->status);
    document_text_cell(row, text_or(entry->label, ""));
    document_text_cell(row, tags);
    document_text_cell(row, score_text(entry).text);
    document_number_cell(row, entry->overall_response_time_ms, 3);
    document_number_cell(row, entry->warnings, 0);
    document_text_cell(row, entry->kernel);
    if (text_equal(entry->file_system, "s3"))
        document_cell(row, "a bucket, %s", or_unknown(entry->mount_options));
    else if (text_equal(entry->kind, "datasheet"))
        document_cell(row, "%s, %s", or_unknown(entry->file_system),
                      or_unknown(entry->mount_options));
    else
        document_cell(row, "%s I/O on %s, %s", or_unknown(entry->io),
                      or_unknown(entry->file_system), or_unknown(entry->mount_options));
}

static void add_results(xmlNode *section, const struct history *history)
{
    xmlNode *table = document_table(section, ">No.|Started (UTC)|Result|Kind|Label|Tags|>Score|"
                                             ">Response time (ms)|>Warnings|Kernel|Options");
    EACH(entry, history->results)
        add_row(table, number_of(history, entry), entry);
    document_paragraph(section, TONE_NOTE,
                       "A score with + means at least that. A * marks a change from the result "
                       "before.");
}

static void add_datasheets(xmlNode *root, const struct history *history)
{
    AUTO(strings) labels = {0};
    EACH(entry, history->results)
        EACH(answer, entry->answers)
            strings_add_once(&labels, answer->key);
    if (!labels.count)
        return;
    xmlNode *table =
        document_table(document_section(root, "datasheets", "Datasheets"), ">No.|Name");
    EACH(label, labels)
        document_column(table, true, "%s", *label);
    EACH(entry, history->results) {
        if (!entry->answers.count)
            continue;
        xmlNode *row = document_row(table, is_complete(entry) ? TONE_PLAIN : TONE_WARNING);
        document_number_cell(row, number_of(history, entry), 0);
        document_text_cell(row, text_or(entry->label, entry->suffix));
        EACH(label, labels)
            document_text_cell(row, text_or(tags_value(entry->answers, *label), "-"));
    }
}

/* Of a long list of options, only those that the other lacks. */
static char *own_options(const char *options, const char *others)
{
    AUTO(strings) all = strings_of(options, ",");
    AUTO(strings) theirs = strings_of(others, ",");
    AUTO(strings) own = {0};
    EACH(option, all)
        if (!strings_contain(&theirs, *option))
            strings_add(&own, *option);
    return own.count ? strings_join(&own, ",") : NULL;
}

static char *side_text(const struct change *change, const char *own, const char *other)
{
    return text_equal(change->what, "mount options") ? own_options(own, other) : text_clone(own);
}

static void add_side(xmlNode *row, const struct change *change, const char *own, const char *other)
{
    AUTO_FREE char *text = side_text(change, own, other);
    document_text_cell(row, text_or(text, "-"));
}

static void add_changes(xmlNode *section, const struct history *history)
{
    size_t changes = 0;
    EACH(entry, history->results)
        changes += entry->changes.count;
    if (!changes) {
        document_paragraph(section, TONE_PLAIN, "Nothing that the results recorded.");
        return;
    }
    xmlNode *table = document_table(section, ">No.|What|From|To");
    EACH(entry, history->results) {
        EACH(change, entry->changes) {
            xmlNode *row = document_row(table, TONE_PLAIN);
            document_number_cell(row, number_of(history, entry), 0);
            document_text_cell(row, change->what);
            add_side(row, change, change->from, change->to);
            add_side(row, change, change->to, change->from);
        }
    }
}

static bool is_drawn(const struct history_entry *entry, const char *workload)
{
    return is_complete(entry) && text_equal(entry->workload, workload);
}

/* A ladder that ended early is no fall in the score, so it gets a line of its own. */
static char *series_of(const struct history_entry *entry, bool of_score)
{
    return xasprintf("%s%s%s%s", text_or(entry->label, ""), entry->label ? ": " : "", entry->kind,
                     of_score && entry->at_least ? ", at least" : "");
}

static double drawn_figure(const struct history_entry *entry, bool of_score)
{
    return of_score ? entry->score : entry->overall_response_time_ms;
}

/* A line for each label and kind, since only those are repeats of each other. */
static void draw_trend(xmlNode *section, const struct history *history,
                       const struct history_entry *first, bool of_score)
{
    struct chart chart = chart_new("Result No. (dashed: something changed)",
                                   of_score ? first->metric : "Overall response time (msec)");
    chart.cuts_peaks = true;
    AUTO(strings) lines = {0};
    EACH(entry, history->results) {
        AUTO_FREE char *line = series_of(entry, of_score);
        if (!is_drawn(entry, first->workload) || isnan(drawn_figure(entry, of_score)))
            continue;
        strings_add_once(&lines, line);
        if (entry->changes.count)
            *APPEND(chart.events) = (double)number_of(history, entry) - 0.5;
    }
    EACH(line, lines) {
        chart_series(&chart, *line);
        EACH(entry, history->results) {
            AUTO_FREE char *own = series_of(entry, of_score);
            if (is_drawn(entry, first->workload) && text_equal(own, *line))
                chart_mark(&chart, (double)number_of(history, entry), drawn_figure(entry, of_score),
                           false);
        }
    }
    AUTO_FREE char *caption =
        xasprintf("%s: %s", first->workload, of_score ? "score" : "response time");
    if (lines.count)
        chart_draw(&chart, document_figure(section, caption));
}

static void draw_trends(xmlNode *section, const struct history *history)
{
    AUTO(strings) workloads = {0};
    EACH(entry, history->results) {
        if (!entry->workload || strings_contain(&workloads, entry->workload))
            continue;
        strings_add(&workloads, entry->workload);
        size_t drawn = 0;
        EACH(other, history->results)
            drawn += is_drawn(other, entry->workload);
        if (drawn < 2)
            continue;
        draw_trend(section, history, entry, true);
        draw_trend(section, history, entry, false);
    }
}

/* "at least 3 AI_Jobs at 0.12 ms" */
static struct label outcome_of(const struct history_entry *entry)
{
    const struct label time = format_number(entry->overall_response_time_ms, 3);
    if (entry->is_a_task)
        return entry->scored;
    if (entry->score > 0)
        return label_of("%s%.40s at %s ms", entry->at_least ? "at least " : "", entry->scored.text,
                        time.text);
    if (isnan(entry->overall_response_time_ms))
        return label_of("no score");
    return label_of("a response time of %s ms", time.text);
}

static bool is_repeat_of(const struct history_entry *entry, const struct history_entry *other)
{
    return is_complete(entry) && text_equal(entry->kind, other->kind) &&
           text_equal(entry->workload, other->workload) &&
           text_equal(text_or(entry->label, ""), text_or(other->label, ""));
}

static void add_verdict(xmlNode *section, const struct trend *trend, bool names_result)
{
    AUTO(strings) changes = {0};
    EACH(change, trend->changes) {
        AUTO_FREE char *from = side_text(change, change->from, change->to);
        AUTO_FREE char *to = side_text(change, change->to, change->from);
        strings_addf(&changes, "%s, from %s to %s", change->what, text_or(from, "none"),
                     text_or(to, "none"));
    }
    AUTO_FREE char *list = strings_join(&changes, "; ");
    document_paragraph(section, trend_is_judged(trend) ? TONE_LEAD : TONE_PLAIN, "%s%s%c%s",
                       names_result ? or_unknown(trend->path) : "", names_result ? ": " : "",
                       toupper(*trend->sentence), trend->sentence + 1);
    if (trend_is_judged(trend) && changes.count)
        document_paragraph(section, TONE_PLAIN, "Changed since %s: %s.", trend->last_path, list);
    else if (verdict_differs(trend->newest.judgement.verdict))
        document_paragraph(section, TONE_PLAIN, "Nothing that aiload records has changed since %s.",
                           or_unknown(trend->last_path));
}

/* Those that have a verdict, or else those that have none. */
static void add_verdicts(xmlNode *section, struct trends trends, bool judged)
{
    bool labels_repeat = false;
    EACH(trend, trends)
        for (const struct trend *other = trends.items; other < trend; other++)
            labels_repeat |= text_equal(text_or(trend->label, ""), text_or(other->label, ""));
    EACH(trend, trends)
        if (trend_is_judged(trend) == judged)
            add_verdict(section, trend, labels_repeat);
}

static void add_left_out(xmlNode *section, struct trends trends)
{
    EACH(trend, trends)
        EACH(left_out, trend->left_out)
            document_paragraph(section, TONE_NOTE, "The verdict leaves out %s, because %s.",
                               or_unknown(left_out->path), left_out->reason);
}

static void add_answer(xmlNode *section, const struct history *history)
{
    const struct history_entry *newest = &history->results.items[history->results.count - 1];
    const struct history_entry *before = NULL;
    EACH(entry, history->results)
        if (entry != newest && is_repeat_of(entry, newest))
            before = entry;
    const struct trend *trend = history->verdicts.items;
    const bool has_verdict =
        trend && trend_is_judged(trend) && text_equal(trend->path, newest->path);
    add_verdicts(section, history->verdicts, true);
    document_paragraph(section, has_verdict ? TONE_PLAIN : TONE_LEAD,
                       "The newest result, No. %zu (%s%s%s), has %s.", history->results.count,
                       newest->kind, newest->workload ? " of " : "", text_or(newest->workload, ""),
                       outcome_of(newest).text);
    add_verdicts(section, history->verdicts, false);
    const struct warning_list warnings = {.codes = newest->warning_codes};
    if (newest->breaks_rules)
        document_caveat(section, "Conforms", "No, so do not quote it as a formal result.");
    if (has_warning(&warnings, MEMORY_SERVED_CODES))
        document_caveat(section, "Caches",
                        "Memory served most reads or writes, so it says little of the drives.");
    else if (has_warning(&warnings,
                         MEMORY_MAY_HAVE_SERVED_CODES " small-data-set shrunken-data-set"))
        document_caveat(section, "Caches",
                        "A cache may have served it, so real data may be slower.");
    if (has_warning(&warnings, ESTIMATED_CODES))
        document_caveat(section, "Estimated",
                        "The times are scaled up from a part of the data, and so are estimates.");
    if (!is_complete(newest))
        document_caveat(section, "Status", "It is not complete (%s).", newest->status);
    AUTO_FREE char *changed = changed_names(newest);
    if (*changed && !has_verdict)
        document_caveat(section, "Changed", "Since No. %zu: %s.", history->results.count - 1,
                        changed);
    if (has_verdict && !isnan(trend->scatter_percent)) {
        document_field(section, "How sure",
                       "%g%% confident. From one result to the next, the %s scatters by %s (one "
                       "standard deviation).",
                       100 * CONFIDENCE, figure_specs[trend->metric].noun,
                       percent_size(trend->scatter_percent).text);
    } else if (before && !has_verdict) {
        document_field(section, "Before", "No. %zu, the last of the same kind and label, had %s.",
                       number_of(history, before), outcome_of(before).text);
        document_field(section, "How sure",
                       "Two single results cannot show whether a difference is more than noise.");
    }
    if (newest->warnings)
        document_caveat(section, "Warnings", "%" PRIu64 ", listed in that result's own report.",
                        newest->warnings);
}

static char *history_csv(const struct history *history)
{
    AUTO_JSON json_object *stored = fields_store(&history_fields, history);
    JS_EACH(row, js_get(stored, "results")) {
        AUTO_FREE char *tags = tags_text(history->results.items[row_index].tags);
        AUTO_FREE char *changed = changed_names(&history->results.items[row_index]);
        js_set_text(row, "tags", tags);
        js_set_text(row, "changed", changed);
        js_set_text(row, "notice", CSV_NOTICE);
    }
    return csv_of_rows(js_get(stored, "results"),
                       "started_utc path suffix kind status label tags workload metric score "
                       "at_least overall_response_time_ms warnings kernel file_system "
                       "mount_options io changed notice");
}

char *history_render(const struct history *history, enum report_format format)
{
    if (format == FORMAT_JSON)
        return fields_format(&history_fields, history);
    if (format == FORMAT_CSV)
        return history_csv(history);
    AUTO_TREE xmlNode *root = document_new("history", "aiload history");
    xmlNode *section = document_section(root, "answer", NULL);
    if (history->results.count)
        add_answer(section, history);
    else
        document_paragraph(section, TONE_LEAD, "No result was found.");
    document_paragraph(section, TONE_NOTE, "%s", history->notice);
    if (history->results.count) {
        section = document_section(root, "history", "Results");
        draw_trends(section, history);
        add_results(section, history);
        add_left_out(section, history->verdicts);
    }
    for (size_t i = 0; format != FORMAT_TEXT && i < history->skipped.count; i++)
        document_paragraph(section, TONE_WARNING, "Skipped %s: %s", history->skipped.items[i].path,
                           history->skipped.items[i].reason);
    add_datasheets(root, history);
    if (history->results.count > 1)
        add_changes(document_section(root, "changes", "What Changed"), history);
    return document_render(root, format);
}
