#include "reports/record/warnings.h"

#include "config/base/units.h"
#include "reports/measure/drives.h"
#include "reports/measure/score.h"
#include "reports/measure/verdict.h"
#include "reports/record/record.h"
#include "reports/sections/clients.h"
#include "reports/system/hardware.h"

#define CACHE_SHARE_LIMIT 0.5

bool warnings_mostly_cached(json_object *point)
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

static double paused_seconds(json_object *point)
{
    return fmax(0, js_number(point, "paused_seconds")) +
           fmax(0, js_number(point, "paused_after_seconds"));
}

static bool was_paused(json_object *point)
{
    return paused_seconds(point) > 0;
}

static bool started_ops_late(json_object *point)
{
    return js_number(point, "generator.idle_lateness_ms") > LATE_GENERATOR_MS && !was_paused(point);
}

static bool writes_stayed_cached(json_object *point)
{
    return js_number(point, "write_cache_share") > CACHE_SHARE_LIMIT;
}

static bool writes_are_untraced(json_object *point)
{
    return js_count(point, "write_bytes") &&
           json_object_object_get_ex(point, "write_cache_share", NULL) &&
           !js_get(point, "write_cache_share");
}

static bool reads_are_untraced(json_object *point)
{
    return js_count(point, "read_bytes") && js_text(point, "cache_share_reason");
}

/* The part of the bytes written that has this sync policy. */
static double written_share(json_object *record, const char *sync)
{
    double all = 0;
    double chosen = 0;
    JS_EACH(component, js_get(record, "workload.components")) {
        JS_EACH(op, js_get(component, "ops")) {
            const double bytes = js_number(component, "instances") *
                                 js_number(component, "ops_per_s") * js_number(op, "percent") *
                                 js_number(op, "size_bytes");
            all += js_text(op, "sync") ? bytes : 0;
            chosen += js_text_is(op, "sync", sync) ? bytes : 0;
        }
    }
    return chosen / all;
}

/* On these, no cache stands between the load and the medium. */
static bool all_mounts_are_memory_or_dax(json_object *record)
{
    JS_EACH(mount, js_get(record, "host.mounts"))
        if (!js_flag(mount, "dax") && !hardware_is_in_memory(mount))
            return false;
    return js_length(js_get(record, "host.mounts")) > 0;
}

bool warnings_direct_is_unconfirmed(json_object *record)
{
    if (!js_text_is(record, "io", "direct") || all_mounts_are_memory_or_dax(record))
        return false;
    JS_EACH(point, record_measured(record))
        if (reads_are_untraced(point) || warnings_mostly_cached(point))
            return true;
    return false;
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
    bool cached_loop = false;
    JS_EACH(drive, drives)
        cached_loop =
            cached_loop || (js_text_is(drive, "kind", "loop") && !js_flag(drive, "direct_io"));
    if (hardware_is_in_memory(mount))
        js_append_textf(
            warnings,
            "%s is on a memory-backed file system, so the figures measure memory, not storage.",
            path);
    AUTO_FREE char *limits = hardware_io_limits(mount);
    if (limits)
        js_append_textf(warnings,
                        "A cgroup limits aiload's I/O on %s to %s, so the figures may measure that "
                        "limit and not the storage.",
                        path, limits);
    if (cached_loop)
        js_append_textf(warnings,
                        "%s is on a loop device without direct I/O, so its backing file is cached "
                        "in memory and the cache share misses that.",
                        path);
}

static void warn_of_caches(json_object *warnings, json_object *record)
{
    warn_where(
        warnings, record, warnings_mostly_cached,
        "more than half of the bytes read came from the page cache and never reached the storage, "
        "so the figures largely measure memory. Use a larger data set or --io direct.");
    if (warnings_direct_is_unconfirmed(record))
        js_append_textf(warnings, "The file system accepted direct I/O, but nothing shows that it "
                                  "honoured it, so a cache "
                                  "may have served the reads. OpenZFS before 2.3 ignores the "
                                  "request, and FUSE leaves it to the daemon.");
    if (!js_text_is(record, "io", "buffered") || all_mounts_are_memory_or_dax(record))
        return;
    warn_where(warnings, record, may_be_cached,
               "most of the data set fits in memory and the cache share is unknown, so the "
               "figures may measure memory rather than storage.");
    if (written_share(record, "each") < 1)
        warn_where(
            warnings, record, writes_stayed_cached,
            "more than half of the bytes written stayed in the page cache and did not reach the "
            "drives, "
            "so the write figures largely measure memory. Sync the writes, or use --io direct.");
    if (written_share(record, "never") > CACHE_SHARE_LIMIT)
        warn_where(warnings, record, writes_are_untraced,
                   "most writes were not synced and no drive could be watched, so they may have "
                   "stayed in the page cache.");
}

static void warn_of_generator(json_object *warnings, json_object *record)
{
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
               "the kernel granted too few rings or workers for them (see ulimit -l, ulimit -u and "
               "pids.max), so some transfers were made as "
               "plain calls.");
    warn_where(warnings, record, monitor_failed,
               "the monitor failed; see its log in the result folder.");
}

/* Appends the names of the components or op kinds that completed nothing. */
static void list_idle(json_object *group, struct strings *idle)
{
    AUTO_STRINGS struct strings names = {0};
    js_keys(group, &names);
    for (size_t i = 0; i < names.count; i++)
        if (js_number(js_get(group, names.items[i]), "count") == 0)
            strings_add(idle, names.items[i]);
}

static void warn_of_absent_ops(json_object *warnings, json_object *point, const char *where)
{
    AUTO_STRINGS struct strings idle = {0};
    list_idle(js_get(point, "components"), &idle);
    if (idle.count == 0)
        list_idle(js_get(point, "ops"), &idle);
    AUTO_FREE char *list = strings_join(&idle, ", ");
    if (idle.count && js_flag(point, "valid"))
        js_append_textf(warnings,
                        "%s, no op of %s completed, so the figures leave that part of the workload "
                        "out. A longer --runtime would bring it in.",
                        where, list);
}

/* These hold for a search's probes as well, whose failure decides its answer. */
static void warn_of_disturbance(json_object *warnings, json_object *point, const char *where)
{
    if (was_paused(point))
        js_append_textf(warnings,
                        "%s, the process was paused for %.1f s (by a stop signal, a frozen cgroup "
                        "or a suspended "
                        "machine). Ops in flight took that as latency, so measure again.",
                        where, paused_seconds(point));
    if (verdict_drives_were_shared(point))
        js_append_textf(warnings,
                        "%s, the drives moved at least %.1f MB/s that was not aiload's, beside its "
                        "own %.1f MB/s. Another "
                        "program, or the stack's own work such as a rebuild, was using them.",
                        where, js_number(point, "other_io_bytes_per_s") / 1e6,
                        js_number(point, "bytes_per_s") / 1e6);
}

static void warn_of_points(json_object *warnings, json_object *record)
{
    JS_EACH(point, record_measured(record)) {
        AUTO_FREE char *where =
            xasprintf("At %s%s", record_point_name(point).text, record_point_unit(record).text);
        warn_of_disturbance(warnings, point, where);
        warn_of_absent_ops(warnings, point, where);
        if (js_count(point, "populating.rebuilt_files") && point_index > 0 &&
            js_flag(js_at(record_measured(record), point_index - 1), "valid"))
            js_append_textf(warnings,
                            "%s, %.0f missing or damaged files had to be rebuilt first. Something "
                            "else is changing the data set.",
                            where, js_number(point, "populating.rebuilt_files"));
        if (js_text(point, "drift") && !was_paused(point))
            js_append_textf(warnings,
                            "%s the figures drifted instead of holding steady: %s. A longer "
                            "warm-up may settle them.",
                            where, js_text(point, "drift"));
    }
    JS_EACH(probe, js_get(record, "probes")) {
        AUTO_FREE char *where = xasprintf("In the probe at %s%s", record_point_name(probe).text,
                                          record_point_unit(record).text);
        if (!js_flag(probe, "valid"))
            warn_of_disturbance(warnings, probe, where);
        JS_EACH(rule, js_get(probe, "failed_rules"))
            if (js_text_is(rule, "rule", "errors") || js_text_is(rule, "rule", "data-set"))
                js_append_textf(warnings, "%s, %.0f %s (%s).", where, js_number(rule, "observed"),
                                js_text_is(rule, "rule", "errors")
                                    ? "ops failed or read wrong data"
                                    : "files went missing or were damaged",
                                js_text_or(rule, "detail", ""));
    }
}

/* A run lists a shrunken set among its deviations; a search shows none. */
static void warn_of_method(json_object *warnings, json_object *record)
{
    const double used = js_number(record, "workload.dataset_bytes_per_job");
    const double full = js_number(record, "workload.full_dataset_bytes_per_job");
    if (js_text_is(record, "kind", "search") && used < full)
        js_append_textf(
            warnings,
            "The data set was shrunken to %s a job, from the full %s. Caches below the file system "
            "may have served it, so take the answer as an upper estimate.",
            format_size(used).text, format_size(full).text);
    if (score_lacks_points(record))
        js_append_textf(warnings, "The run was complete, but the last points of its ladder are "
                                  "missing from the result. The score is that of the points left.");
}

json_object *warnings_of(json_object *record)
{
    json_object *warnings = js_new_array();
    JS_EACH(caution, js_get(record, "cautions"))
        js_append(warnings, js_copy(caution));
    JS_EACH(mount, js_get(record, "host.mounts"))
        warn_of_mount(warnings, mount, "");
    warn_of_method(warnings, record);
    warn_of_caches(warnings, record);
    warn_of_generator(warnings, record);
    warn_of_points(warnings, record);
    JS_EACH(client, js_get(record, "clients"))
        JS_EACH(mount, client_index ? js_get(client, "host.mounts") : NULL)
            warn_of_mount(warnings, mount, label_of(" of client %zu", client_index).text);
    clients_warn(warnings, record);
    drive_figures_warn(warnings, record);
    return warnings;
}
