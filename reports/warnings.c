#include "reports/warnings.h"

#include "config/units.h"
#include "reports/record.h"

#define CACHE_SHARE_LIMIT 0.5
#define LATE_GENERATOR_MS 1.0

static bool mostly_cached(json_object *point)
{
    return js_number(point, "cache_share") > CACHE_SHARE_LIMIT;
}

/* Without a cache share, a buffered set that fits in memory is the next best sign. */
static bool may_be_cached(json_object *point)
{
    return isnan(js_number(point, "cache_share")) && js_count(point, "read_bytes") &&
           js_number(point, "dataset_to_memory") < 2;
}

static bool ran_out_of_threads(json_object *point)
{
    return js_flag(point, "generator.out_of_threads");
}

static bool ran_out_of_rings(json_object *point)
{
    return js_count(point, "generator.ringless_transfers") > 0;
}

static bool started_ops_late(json_object *point)
{
    return js_number(point, "generator.idle_lateness_ms") > LATE_GENERATOR_MS;
}

static void warn_where(json_object *warnings, json_object *record,
                       bool (*applies)(json_object *point), const char *sentence)
{
    AUTO_STRINGS struct strings names = {0};
    JS_EACH(point, record_measured(record))
        if (applies(point))
            strings_add(&names, record_point_name(point).text);
    AUTO_FREE char *list = strings_join(&names, ", ");
    if (names.count)
        js_append_textf(warnings, "At %s%s, %s", list, record_point_unit(record).text, sentence);
}

json_object *warnings_of(json_object *record)
{
    json_object *warnings = js_new_array();
    JS_EACH(caution, js_get(record, "cautions"))
        js_append(warnings, js_copy(caution));
    warn_where(
        warnings, record, mostly_cached,
        "more than half of the bytes read came from the page cache and never reached the storage, "
        "so the figures largely measure memory. Use a larger data set or --io direct.");
    if (js_text_is(record, "io", "buffered"))
        warn_where(warnings, record, may_be_cached,
                   "most of the data set fits in memory and the cache share is unknown, so the "
                   "figures may measure memory rather than storage.");
    warn_where(warnings, record, started_ops_late,
               "the generator started ops more than 1 ms late on average. Its CPUs were busy, "
               "which can also lengthen the latencies.");
    warn_where(warnings, record, ran_out_of_threads,
               "ops waited because the generator could start no more threads; aiload plan shows "
               "the limit.");
    warn_where(warnings, record, ran_out_of_rings,
               "the kernel granted too few rings (see ulimit -l), so some transfers were made as "
               "plain calls.");
    JS_EACH(point, record_measured(record))
        if (js_text(point, "drift"))
            js_append_textf(warnings,
                            "At %s%s the figures drifted instead of holding steady: %s. A longer "
                            "warm-up may settle them.",
                            record_point_name(point).text, record_point_unit(record).text,
                            js_text(point, "drift"));
    return warnings;
}
