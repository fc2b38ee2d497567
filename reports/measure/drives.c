#include "reports/measure/drives.h"

#include "reports/measure/statistics.h"
#include "reports/record/record.h"

#define LAG_RATIO 2
/* With fewer, the counters' whole milliseconds and the luck of the stripe say more than the drive.
 */
#define LEAST_OPS 500
#define LEAST_LAG_MS 0.05

/* NAN where either sample lacks the counter, or it went back, as when a path is added anew. */
static double growth(json_object *before, json_object *after, const char *key)
{
    if (js_text(before, "reason") || js_text(after, "reason"))
        return NAN;
    const uint64_t difference = js_count(after, key) - js_count(before, key);
    if (text_ends_with(key, "_ms")) /* the kernel's times are 32 bits wide, and wrap */
        return js_count(after, "ops") < js_count(before, "ops") ? NAN
                                                                : (double)(uint32_t)difference;
    return js_count(after, key) < js_count(before, key) ? NAN : (double)difference;
}

static json_object *figures_of(json_object *before, json_object *after, double seconds)
{
    json_object *drive = js_new_object();
    js_set_text(drive, "name", js_text(after, "name"));
    js_set_text(drive, "array", js_text(after, "array"));
    js_set_number(drive, "bytes_per_s",
                  (growth(before, after, "read_bytes") + growth(before, after, "write_bytes")) /
                      seconds);
    js_set_number(drive, "read_bytes_per_s", growth(before, after, "read_bytes") / seconds);
    js_set_number(drive, "write_bytes_per_s", growth(before, after, "write_bytes") / seconds);
    js_set_number(drive, "iops", growth(before, after, "ops") / seconds);
    const double busy = growth(before, after, "busy_ms") / 1000 / seconds;
    js_set_number(drive, "busy_share", busy > 1 ? 1 : busy);
    js_set_number(drive, "latency_ms",
                  growth(before, after, "op_ms") / growth(before, after, "ops"));
    const char *reason =
        js_text_or(after, "reason", js_text_or(before, "reason", "its counters started again"));
    js_set_text(drive, "reason", js_get(drive, "iops") ? NULL : reason);
    return drive;
}

static double median_of_others(json_object *drives, json_object *drive, const char *key)
{
    return statistics_median_of_others(drives, drive, key, "array");
}

/* A stripe gives each member the same work, so a slow one shows in its time for each op. */
static bool lags(json_object *drives, json_object *drive, double seconds)
{
    const double usual_ms = median_of_others(drives, drive, "latency_ms");
    if (!(median_of_others(drives, drive, "iops") * seconds >= LEAST_OPS))
        return false;
    return js_number(drive, "latency_ms") > fmax(LAG_RATIO * usual_ms, usual_ms + LEAST_LAG_MS) ||
           LAG_RATIO * js_number(drive, "bytes_per_s") <
               median_of_others(drives, drive, "bytes_per_s");
}

json_object *drive_figures(json_object *before, json_object *after, double seconds)
{
    json_object *drives = js_new_array();
    JS_EACH(sample, after)
        if (js_text_is(js_at(before, sample_index), "name", js_text(sample, "name")))
            js_append(drives, figures_of(js_at(before, sample_index), sample, seconds));
    JS_EACH(drive, drives)
        js_set_flag(drive, "lags", lags(drives, drive, seconds));
    return drives;
}

void drive_figures_warn(json_object *warnings, json_object *record)
{
    JS_EACH(point, record_measured(record)) {
        json_object *drives = js_get(point, "devices");
        JS_EACH(drive, drives)
            if (js_flag(drive, "lags"))
                js_append_textf(warnings,
                                "At %s%s, %s lagged the other members of %s: %s ms an op at %.1f "
                                "MB/s, against their %.3f ms at %.1f MB/s.",
                                record_point_name(point).text, record_point_unit(record).text,
                                js_text_or(drive, "name", "?"), js_text_or(drive, "array", "?"),
                                format_number(js_number(drive, "latency_ms"), 3).text,
                                js_number(drive, "bytes_per_s") / 1e6,
                                median_of_others(drives, drive, "latency_ms"),
                                median_of_others(drives, drive, "bytes_per_s") / 1e6);
    }
}

void drive_figures_describe(xmlNode *root, json_object *record)
{
    if (js_length(js_get(js_at(js_get(record, "points"), 0), "devices")) == 0)
        return;
    xmlNode *section = document_section(root, "drives", "Drives");
    AUTO_STRINGS struct strings reasons = {0};
    xmlNode *table =
        document_table(section, ">Load|Drive|>Read MB/s|>Write MB/s|>IOPS|>Busy|>Time an op (ms)");
    JS_EACH(point, js_get(record, "points")) {
        JS_EACH(drive, js_get(point, "devices")) {
            xmlNode *row = document_row(table, js_flag(drive, "lags") ? TONE_WARNING : TONE_PLAIN);
            document_number_cell(row, point, "load", 0);
            document_text_cell(row, drive, "name");
            document_cell(row, "%s",
                          format_number(js_number(drive, "read_bytes_per_s") / 1e6, 1).text);
            document_cell(row, "%s",
                          format_number(js_number(drive, "write_bytes_per_s") / 1e6, 1).text);
            document_number_cell(row, drive, "iops", 0);
            document_cell(row, "%s", format_percent(js_number(drive, "busy_share")).text);
            document_number_cell(row, drive, "latency_ms", 3);
            if (js_text(drive, "reason"))
                strings_add_once(&reasons,
                                 label_of("%s has no figures: %s.", js_text_or(drive, "name", "?"),
                                          js_text(drive, "reason"))
                                     .text);
        }
    }
    document_paragraph(
        section, TONE_NOTE,
        "From the kernel's counters, which include other programs' I/O. A MB is 10^6 bytes here.");
    for (size_t i = 0; i < reasons.count; i++)
        document_paragraph(section, TONE_NOTE, "%s", reasons.items[i]);
}
