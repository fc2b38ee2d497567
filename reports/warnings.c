#include "reports/warnings.h"

#include "config/units.h"
#include "reports/clients.h"
#include "reports/drive_figures.h"
#include "reports/hardware.h"
#include "reports/point.h"
#include "reports/record.h"

#define CACHE_SHARE_LIMIT 0.5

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

static bool monitor_failed(json_object *point)
{
    return js_text(point, "monitor_error") != NULL;
}

static bool used_up_the_cpus(json_object *point)
{
    return js_number(point, "generator.cpu_share") >= CPU_BOUND_SHARE;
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

static void warn_of_mount(json_object *warnings, json_object *mount, const char *owner)
{
    AUTO_FREE char *path = xasprintf("%s%s", js_text_or(mount, "path", "A folder"), owner);
    AUTO_JSON json_object *drives = js_new_array();
    hardware_drives(js_get(mount, "devices"), drives);
    bool in_memory = js_text_is(mount, "type", "tmpfs") || js_text_is(mount, "type", "ramfs") ||
                     js_text_is(mount, "type", "rootfs") || js_text_is(mount, "type", "devtmpfs");
    bool cached_loop = false;
    JS_EACH(drive, drives) {
        const char *name = js_text_or(drive, "name", "");
        in_memory = in_memory || text_starts_with(name, "zram") || text_starts_with(name, "ram");
        cached_loop =
            cached_loop || (js_text_is(drive, "kind", "loop") && !js_flag(drive, "direct_io"));
    }
    if (in_memory)
        js_append_textf(
            warnings,
            "%s is on a memory-backed file system, so the figures measure memory, not storage.",
            path);
    if (cached_loop)
        js_append_textf(warnings,
                        "%s is on a loop device without direct I/O, so its backing file is cached "
                        "in memory and the cache share misses that.",
                        path);
}

json_object *warnings_of(json_object *record)
{
    json_object *warnings = js_new_array();
    JS_EACH(caution, js_get(record, "cautions"))
        js_append(warnings, js_copy(caution));
    JS_EACH(mount, js_get(record, "host.mounts"))
        warn_of_mount(warnings, mount, "");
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
    if (js_get(record, "tests"))
        warn_where(warnings, record, used_up_the_cpus,
                   "the generator used nearly all of its CPUs, so the storage may do more.");
    warn_where(warnings, record, ran_out_of_threads,
               "ops waited because the generator could start no more threads; aiload plan shows "
               "the limit.");
    warn_where(warnings, record, ran_out_of_rings,
               "the kernel granted too few rings (see ulimit -l), so some transfers were made as "
               "plain calls.");
    warn_where(warnings, record, monitor_failed,
               "the monitor failed; see its log in the result folder.");
    JS_EACH(point, record_measured(record))
        if (js_text(point, "drift"))
            js_append_textf(warnings,
                            "At %s%s the figures drifted instead of holding steady: %s. A longer "
                            "warm-up may settle them.",
                            record_point_name(point).text, record_point_unit(record).text,
                            js_text(point, "drift"));
    JS_EACH(probe, js_get(record, "probes"))
        JS_EACH(rule, js_get(probe, "failed_rules"))
            if (js_text_is(rule, "rule", "errors"))
                js_append_textf(warnings,
                                "In the probe at %s%s, %.0f ops failed or read wrong data (%s).",
                                record_point_name(probe).text, record_point_unit(record).text,
                                js_number(rule, "observed"), js_text_or(rule, "detail", ""));
    JS_EACH(client, js_get(record, "clients"))
        JS_EACH(mount, client_index ? js_get(client, "host.mounts") : NULL)
            warn_of_mount(warnings, mount, label_of(" of client %zu", client_index).text);
    clients_warn(warnings, record);
    drive_figures_warn(warnings, record);
    return warnings;
}
