#include "engine/run/session.h"

#include <pthread.h>

#include "config/base/json.h"
#include "config/stored_settings.h"
#include "engine/cluster/cluster.h"
#include "engine/host/inventory.h"
#include "engine/host/mount_identity.h"
#include "engine/plan/preflight.h"
#include "engine/plan/task.h"
#include "engine/run/cautions.h"
#include "engine/run/measure.h"
#include "engine/run/monitor.h"
#include "engine/tuning/leftovers.h"
#include "reports/measure/blame.h"
#include "reports/record/derive.h"
#include "reports/record/loader.h"
#include "reports/sections/reasons.h"
#include "reports/system/contradictions.h"
#include "reports/system/sut.h"
#include "workloads/loader.h"
#include "workloads/stored.h"

static pthread_mutex_t saving = PTHREAD_MUTEX_INITIALIZER;
static const struct result_folder *unfinished; /* guarded by `saving` */

static bool load_stored(struct session *session, const struct settings *settings,
                        struct error *error)
{
    if (!result_folder_check_begun(settings->resume, error) ||
        !result_folder_reopen(&session->output, settings->resume, error))
        return false;
    session->record = record_load(session->output.path, NULL, error);
    if (!session->record)
        return false;
    if (session->record->kind != KIND_RUN)
        return refuse(error, "nothing-to-resume",
                      "aiload run can resume only a run, and %s is of the kind '%s'; %s",
                      settings->resume, record_kinds[session->record->kind].name,
                      session->record->kind == KIND_PRECONDITION
                          ? "use aiload precondition --execute --resume"
                          : "start it again instead");
    if (!record_follows_ladder(session->record))
        return refuse(error, "damaged-result",
                      "%s is a damaged result: its load points do not match the loads in its "
                      "settings; start a new run",
                      settings->resume);
    const size_t clients = MAX(session->record->clients.count, 1);
    if (clients != transport_size())
        return refuse(error, "resume-differs",
                      "the run had %zu client%s, so it cannot continue with %u; use %s", clients,
                      plural(clients), transport_size(),
                      clients > 1 ? "mpiexec and aiload-mpi as before" : "plain aiload");
    const struct stored_workload *stored = &session->record->workload;
    if (!settings_given(settings, SETTING(run.workload)))
        return true;
    return workload_check_stored(settings->run.workload, stored->source, stored->built_in, error);
}

/* A window that --quick or an rc file made shorter than a step was lengthened, so giving the same
 * again is no change of settings. */
static bool resume_settings(struct session *session, const struct settings *given,
                            struct error *error)
{
    const struct record *record = session->record;
    struct settings asked = *given;
    if (!settings_typed(given, SETTING(run.runtime_ns)) && record->lead->step_seconds &&
        seconds_of(given->run.runtime_ns) < record->lead->step_seconds(&record->workload))
        asked.origins[SETTING(run.runtime_ns) - setting_table] = FROM_DEFAULT;
    return settings_resume(&session->resumed, &asked, js_get(record->tree, "settings"), true,
                           error);
}

/* A failed op is a finding about the storage, which no pause explains and no retry may hide. */
static void find_spoiled(struct session *session)
{
    const struct points points = session->record->points;
    for (size_t i = 0; i < points.count; i++)
        if (point_paused_seconds(&points.items[i]) > 0 && !point_met_errors(&points.items[i]))
            *APPEND(session->spoiled) = i;
}

/* Only the leader can read the result, so it tells the others. */
static bool resume(struct session *session, struct error *error)
{
    const struct settings *given = session->settings;
    if (!all_ranks_agree(!cluster_leads() || load_stored(session, given, error), error))
        return false;
    AUTO_FREE char *told = all_ranks_tell(cluster_leads() ? js_pack(session->record->tree) : "");
    if (!cluster_leads())
        session->record = record_adopt(json_tokener_parse(told));
    if (!all_ranks_agree(resume_settings(session, given, error), error))
        return false;
    find_spoiled(session);
    session->settings = &session->resumed;
    if (settings_given(given, SETTING(suffix)) || settings_given(given, SETTING(results_dir)))
        strings_add(&session->plan.notices, "--suffix and --results-dir are ignored, because "
                                            "--resume writes to the result that it continues");
    return true;
}

static bool check_leaders_part(struct session *session, struct error *error)
{
    const struct settings *settings = session->settings;
    if (settings->sut) {
        session->sut = sut_load(settings->sut, error);
        if (!session->sut)
            return false;
    }
    if (!monitor_check(&settings->run.monitor, error))
        return false;
    if (settings->resume)
        return true;
    return result_folder_check(settings->results_dir, settings->suffix, error);
}

struct settings session_settings(const struct session *session)
{
    struct settings settings = *session->settings;
    settings.run = session->plan.options;
    return settings;
}

/* Each client reads its own copy of the rc and workload files. */
static bool check_clients_alike(const struct session *session, struct error *error)
{
    const struct plan *plan = &session->plan;
    AUTO(strings) own = {0};
    AUTO(string_lists) all = {0};
    struct settings in_effect = session_settings(session);
    in_effect.run.mounts.count = 0; /* each host resolves its own */
    in_effect.run.workload = plan->workload.source;
    in_effect.run.engine = plan->path_choice.backend->attach ? ENGINE_IO_URING : ENGINE_POSIX;
    strings_addf(&own, "mounts=%zu", plan->options.mounts.count);
    settings_list(&in_effect, &own);
    all_ranks_share_list(&own, &all);
    for (size_t client = 1; client < all.count; client++)
        for (size_t i = 0; i < MIN(own.count, MIN(all.items[0].count, all.items[client].count));
             i++)
            if (!text_equal(all.items[client].items[i], all.items[0].items[i]))
                return refuse(error, "clients-differ",
                              "client %zu and client 0 differ in their %.*s; give every host the "
                              "same files, and name one --engine",
                              client, (int)strcspn(own.items[i], "="), own.items[i]);
    return true;
}

bool session_plan(struct session *session, const struct settings *settings,
                  const struct workload *own_workload, struct error *error)
{
    *session = (struct session){.settings = settings};
    if (settings->resume && !resume(session, error))
        return false;
    strings_extend(&session->plan.notices, &session->settings->notices);
    session->plan.options = settings_run_options(session->settings);
    if (!plan_make(&session->plan, own_workload, session->record, error) ||
        !all_ranks_fit_task(&session->plan, settings->resume != NULL, error) ||
        !check_clients_alike(session, error))
        return false;
    return all_ranks_agree(!cluster_leads() || check_leaders_part(session, error), error);
}

bool session_take_up(struct session *session, const char *result, struct error *error)
{
    if (!result_folder_reopen(&session->output, result, error))
        return false;
    session->record = record_load(session->output.path, NULL, error);
    if (!session->record)
        return false;
    const struct mount *mount = session->plan.mounts.items;
    if (!mount_check_same(session->record->host.mounts.items, mount, error))
        return false;
    /* A kill can leave the result one step behind the mount, which is no change of the system. */
    record_set_preconditioned(session->record, &mount->preconditioned);
    return true;
}

static json_object *take_inventory(const struct plan *plan)
{
    AUTO(strings) folders = {0};
    for (size_t i = 0; i < plan->site_count; i++)
        strings_add(&folders, plan->sites[i].path);
    AUTO(mounts) mounts = store_describe_all(&folders, &plan->options.store);
    return inventory_take(mounts);
}

static void describe_client(json_object *client, const struct plan *plan)
{
    js_set(client, "host", take_inventory(plan));
    json_object *numa = js_set(client, "numa", js_new_object());
    json_object *nodes = js_list(numa, "nodes");
    for (uint32_t i = 0; i < plan->placement.count; i++)
        js_append(nodes, js_new_whole(plan->placement.nodes[i]));
    js_set_text(numa, "why_not", plan->placement.why_not);
}

static void describe_all_clients(json_object *clients, const struct plan *plan)
{
    AUTO_JSON json_object *own = js_new_object();
    AUTO(strings) all = {0};
    describe_client(own, plan);
    all_ranks_share(js_pack(own), &all);
    EACH(text, all)
        js_append(clients, json_tokener_parse(*text));
}

static struct record *start_record(const struct session *session, enum record_kind kind)
{
    const struct plan *plan = &session->plan;
    struct record *record = record_new(kind);
    AUTO_FREE char *suffix = all_ranks_tell(text_or(session->output.suffix, ""));
    js_set_text(record->tree, "engine", plan->engine);
    js_set(record->tree, "paths", fields_store(&kind_paths_fields, &plan->paths));
    js_set(record->tree, "unshared", js_new_strings(&plan->unshared));
    js_set_text(record->tree, "io", plan_io_name(plan));
    js_set_text(record->tree, "suffix", suffix);
    js_set_text(record->tree, "label", session->settings->label);
    js_set_text(record->tree, "started_utc", format_utc(time(NULL)).text);
    js_set(record->tree, "workload", workload_to_json(&plan->workload));
    describe_client(record->tree, plan);
    if (cluster_has_several())
        describe_all_clients(js_list(record->tree, "clients"), plan);
    return record;
}

static void caution(struct session *session, const char *code, const char *sentence)
{
    record_caution(session->record, code, "%s", sentence);
    strings_addf(&session->plan.notices, "warning: %s [%s]", sentence, code);
}

static void note_change(struct strings *changes, json_object *was, json_object *is, const char *key,
                        const char *what)
{
    if (js_text(was, key) && !js_text_is(is, key, js_text(was, key)))
        strings_addf(changes, " %s went from %s to %s.", what, js_text(was, key),
                     js_text_or(is, key, "unknown"));
}

static void note_changes(struct session *session)
{
    json_object *was = js_get(session->record->tree, "host");
    AUTO_JSON json_object *is = take_inventory(&session->plan);
    AUTO(strings) changes = {0};
    note_change(&changes, was, is, "kernel.release", "The kernel");
    JS_EACH(mount, js_get(was, "mounts"))
        note_change(&changes, mount, js_at(js_get(is, "mounts"), mount_index), "options",
                    "Mount options");
    AUTO_FREE char *list = strings_join(&changes, "");
    AUTO_FREE char *sentence =
        xasprintf("The kernel or the mounts had changed when the run was resumed; the report "
                  "describes the system as it was when the run began.%s",
                  list);
    if (!js_covers(js_get(is, "mounts"), js_get(was, "mounts")) ||
        !js_covers(js_get(is, "kernel"), js_get(was, "kernel")))
        caution(session, "changed-on-resume", sentence);
}

static void note_resumption(struct session *session)
{
    json_object *tree = session->record->tree;
    note_changes(session);
    json_object *entry = js_append(js_list(tree, "resumed"), js_new_object());
    js_set_text(entry, "utc", format_utc(time(NULL)).text);
    js_set_count(entry, "after_points", session->record->points.count);
    js_set(tree, "error", NULL);
    js_set(tree, "finished_utc", NULL);
}

void session_add_cautions(struct session *session, const struct warning_list *cautions)
{
    for (size_t i = 0; i < cautions->sentences.count; i++)
        caution(session, warning_code(cautions, i), cautions->sentences.items[i]);
}

static void note_cautions(struct session *session)
{
    AUTO(warning_list) cautions = {0};
    all_ranks_gather_cautions(&session->plan, &session->testbed, &cautions);
    session_add_cautions(session, &cautions);
}

static void keep_settings(struct session *session)
{
    const struct settings settings = session_settings(session);
    js_set(session->record->tree, "settings", settings_to_json(&settings));
    if (session->sut)
        js_set(session->record->tree, "sut", js_copy(session->sut));
    tags_update(&session->record->tags, &settings.tags);
    if (settings.tags.count)
        record_put(session->record, "tags", &tags_fields, &session->record->tags);
}

bool session_amend(struct session *session, struct error *error)
{
    keep_settings(session);
    return session_save(session, session->record->status, error);
}

static void note_settings(struct session *session)
{
    keep_settings(session);
    AUTO(contradictions) contradictions = contradictions_find(session->record->tree);
    EACH(found, contradictions) /* while there is still time to correct the machine */
        strings_addf(&session->plan.notices, "warning: %s", found->sentence);
    note_cautions(session);
}

void session_describe(struct session *session)
{
    session->record = start_record(session, KIND_RUN);
    note_settings(session);
}

static bool check_untuned(const struct session *session, struct error *error)
{
    AUTO_FREE struct devices stack = {0};
    EACH(mount, session->plan.mounts)
        EACH(device, mount->devices)
            *APPEND(stack) = *device;
    return leftovers_check_none(session->settings->results_dir, stack, error);
}

bool session_begin(struct session *session, enum record_kind kind, uint32_t load,
                   const struct observer *observer, struct error *error)
{
    const struct settings *settings = session->settings;
    if (!all_ranks_agree(check_untuned(session, error), error) ||
        !all_ranks_preflight(&session->plan, load, error) ||
        !testbed_open(&session->testbed, &session->plan, observer, error))
        return false;
    if (session->record)
        note_resumption(session);
    else if (all_ranks_agree(!cluster_leads() ||
                                 result_folder_create(&session->output, settings->results_dir,
                                                      settings->suffix, error),
                             error))
        session->record = start_record(session, kind);
    else
        return false;
    session->testbed.result_folder = session->output.path;
    note_settings(session);
    /* The record comes first, so that a kill leaves either nothing or something to resume. */
    if (!session_save(session, RECORD_RUNNING, error))
        return false;
    return all_ranks_agree(
        !cluster_leads() || timeline_open(&session->testbed.timeline, session->output.path,
                                          js_count(session->record->tree, "timeline_bytes"), error),
        error);
}

bool session_save(struct session *session, enum record_status status, struct error *error)
{
    record_update(session->record, status);
    pthread_mutex_lock(&saving);
    const bool saved =
        !cluster_leads() || result_folder_save(&session->output, session->record, error);
    unfinished = cluster_leads() && status == RECORD_RUNNING ? &session->output : NULL;
    pthread_mutex_unlock(&saving);
    return all_ranks_agree(saved, error);
}

static void announce(const struct session *session, const char *title, const struct point *point)
{
    const struct kind_report *lead = kind_leading(session->plan.workload.has);
    AUTO_FREE char *why = reasons_of(point);
    const struct label ops = label_of("%.0f ops/s, %s ms", point->ops_per_s,
                                      format_number(point->latency_ms.mean, 3).text);
    AUTO_FREE char *line =
        xasprintf("%s: %s%s, %s%s%s", title, lead->progress ? lead->progress(point).text : "",
                  lead->is_a_task ? "" : ops.text,
                  point_mostly_cached(point) ? "mostly from the page cache, " : "",
                  point->valid ? "valid" : "INVALID. ", why);
    if (cluster_leads() && !session->testbed.observer->skips_points)
        session->testbed.observer->notice(line);
}

/* The spoiled point stays in the result, apart from those that count. */
static void replace_spoiled(struct session *session, const struct point *point)
{
    struct counts *spoiled = &session->spoiled;
    json_object *tree = session->record->tree;
    json_object *points = js_get(tree, "points");
    js_append(js_list(tree, "replaced_points"), json_object_get(js_at(points, spoiled->items[0])));
    json_object_array_put_idx(points, spoiled->items[0], fields_store(&point_fields, point));
    record_reload(session->record);
    spoiled->count--;
    memmove(spoiled->items, spoiled->items + 1, spoiled->count * sizeof *spoiled->items);
}

bool session_measure_quietly(struct session *session, const struct point_order *order,
                             struct point *point, struct error *error)
{
    struct record *record = session->record;
    if (!measure_point(&session->testbed, order, point, error))
        return false;
    if (session->spoiled.count)
        replace_spoiled(session, point);
    else
        record_append(record, order->is_probe ? "probes" : record_kinds[record->kind].list,
                      &point_fields, point);
    js_set_count(record->tree, "timeline_bytes", session->testbed.timeline.size_bytes);
    return all_ranks_agree(!cluster_leads() || timeline_sync(&session->testbed.timeline, error),
                           error);
}

bool session_measure(struct session *session, const struct point_order *order, struct point *point,
                     struct error *error)
{
    if (!session_measure_quietly(session, order, point, error) ||
        !session_save(session, RECORD_RUNNING, error))
        return false;
    announce(session, order->title, point);
    return true;
}

bool session_finish(struct session *session, bool good, struct error *error)
{
    js_set_text(session->record->tree, "finished_utc", format_utc(time(NULL)).text);
    if (good)
        return session_save(session, RECORD_COMPLETE, error);
    const bool interrupted = error->status == STATUS_SIGNAL;
    js_set_text(session->record->tree, "error", interrupted ? NULL : error->message);
    struct error second;
    if (!session_save(session, interrupted ? RECORD_INTERRUPTED : RECORD_FAILED, &second) &&
        interrupted)
        *error = second;
    return false;
}

void session_abandon(const char *cause)
{
    if (pthread_mutex_timedlock(&saving, &(struct timespec){time(NULL) + 3, 0}) != 0 || !unfinished)
        return;
    AUTO_RECORD struct record *record = record_load(unfinished->path, NULL, IGNORED);
    if (record) {
        js_set_text(record->tree, "error", cause);
        record_update(record, cause ? RECORD_FAILED : RECORD_INTERRUPTED);
        result_folder_save(unfinished, record, IGNORED);
    }
}

void session_free(struct session *session)
{
    pthread_mutex_lock(&saving);
    unfinished = NULL;
    pthread_mutex_unlock(&saving);
    testbed_close(&session->testbed);
    result_folder_close(&session->output);
    plan_free(&session->plan);
    record_release(&session->record);
    settings_free(&session->resumed);
    counts_free(&session->spoiled);
    json_object_put(session->sut);
}
