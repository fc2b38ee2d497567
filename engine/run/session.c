#include "engine/run/session.h"

#include <pthread.h>

#include "config/stored_settings.h"
#include "engine/cluster/cluster.h"
#include "engine/plan/preflight.h"
#include "engine/run/cautions.h"
#include "engine/run/monitor.h"
#include "reports/record/record.h"
#include "reports/record/warnings.h"
#include "reports/sections/performance.h"
#include "reports/system/sut.h"
#include "workloads/loader.h"

static pthread_mutex_t saving = PTHREAD_MUTEX_INITIALIZER;
static const struct store *unfinished; /* guarded by `saving` */

static bool load_stored(struct session *session, const struct settings *settings,
                        struct error *error)
{
    if (!store_check_begun(settings->resume, error) ||
        !store_reopen(&session->store, settings->resume, error))
        return false;
    session->record = record_load(session->store.folder, error);
    if (!session->record)
        return false;
    if (!js_text_is(session->record, "kind", "run"))
        return refuse(error, "only a run can be resumed, and %s is of the kind '%s'",
                      settings->resume, js_text(session->record, "kind"));
    if (!record_follows_ladder(session->record))
        return refuse(error,
                      "%s is a damaged result: its points are not the first loads of its ladder",
                      settings->resume);
    const size_t clients = MAX(js_length(js_get(session->record, "clients")), 1);
    if (clients != transport_size())
        return refuse(error, "the run had %zu client%s, so it cannot continue with %u; use %s",
                      clients, plural(clients), transport_size(),
                      clients > 1 ? "mpiexec and aiload-mpi as before" : "plain aiload");
    return !settings_given(settings, SETTING_WORKLOAD) ||
           workload_check_stored(settings->workload, js_get(session->record, "workload"), error);
}

static bool take_up(struct session *session, struct settings *settings, struct error *error)
{
    if (settings_given(settings, SETTING_SUFFIX) || settings_given(settings, SETTING_RESULTS_DIR))
        strings_add(&settings->notices, "--resume writes to the result that it continues, whatever "
                                        "--suffix and --results-dir say");
    if (!all_ranks_agree(!cluster_leads() || load_stored(session, settings, error), error))
        return false;
    session->record = all_ranks_tell(session->record);
    settings->origins[SETTING_WORKLOAD] = FROM_DEFAULT; /* however it was spelt, it is the same */
    return all_ranks_agree(settings_resume(settings, js_get(session->record, "settings"), error),
                           error);
}

static bool check_leaders_part(struct session *session, const struct settings *settings,
                               struct error *error)
{
    if (settings->sut)
        session->sut = sut_load(settings->sut, error);
    return (!settings->sut || session->sut) && monitor_check(settings, error) &&
           (settings->resume || store_check(settings->results_dir, settings->suffix, error));
}

bool session_plan(struct session *session, struct settings *settings,
                  const struct workload *own_workload, struct error *error)
{
    *session = (struct session){0};
    return (!settings->resume || take_up(session, settings, error)) &&
           plan_make(&session->plan, settings, own_workload, session->record, error) &&
           all_ranks_agree(!cluster_leads() || check_leaders_part(session, settings, error), error);
}

static json_object *describe_clients(const struct session *session)
{
    json_object *own = js_new_object();
    js_set(own, "host", js_copy(session->testbed.host));
    js_set(own, "numa", placement_to_json(&session->plan.placement));
    return all_ranks_share(own);
}

static json_object *start_record(const struct session *session, const char *kind)
{
    const struct plan *plan = &session->plan;
    json_object *record = record_new(kind);
    js_set_text(record, "engine", plan->backend->name);
    js_set_text(record, "io", io_mode_names[plan->settings->io]);
    js_set(record, "suffix", all_ranks_tell(js_new_text(session->store.suffix)));
    js_set_text(record, "label", plan->settings->label);
    js_set_text(record, "started_utc", format_utc(time(NULL)).text);
    js_set(record, "workload", workload_to_json(&plan->workload));
    js_set(record, "host", js_copy(session->testbed.host));
    js_set(record, "numa", placement_to_json(&plan->placement));
    if (cluster_has_several())
        js_set(record, "clients", describe_clients(session));
    return record;
}

static void caution(struct session *session, const char *sentence)
{
    record_caution(session->record, "%s", sentence);
    strings_addf(&session->plan.settings->notices, "warning: %s", sentence);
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
    json_object *was = js_get(session->record, "host");
    json_object *is = session->testbed.host;
    AUTO_STRINGS struct strings changes = {0};
    note_change(&changes, was, is, "kernel.release", "The kernel");
    JS_EACH(mount, js_get(was, "mounts"))
        note_change(&changes, mount, js_at(js_get(is, "mounts"), mount_index), "options",
                    "Mount options");
    AUTO_FREE char *list = strings_join(&changes, "");
    AUTO_FREE char *sentence =
        xasprintf("The kernel or the mounts had changed when the run was resumed; the "
                  "inventory is that of its start.%s",
                  list);
    if (!js_covers(js_get(is, "mounts"), js_get(was, "mounts")) ||
        !js_covers(js_get(is, "kernel"), js_get(was, "kernel")))
        caution(session, sentence);
}

static void note_resumption(struct session *session)
{
    json_object *record = session->record;
    note_changes(session);
    json_object *list = js_length(js_get(record, "resumed"))
                            ? js_get(record, "resumed")
                            : js_set(record, "resumed", js_new_array());
    json_object *entry = js_append(list, js_new_object());
    js_set_text(entry, "utc", format_utc(time(NULL)).text);
    js_set_count(entry, "after_points", js_length(js_get(record, "points")));
    js_set(record, "error", NULL);
    js_set(record, "finished_utc", NULL);
}

static void note_cautions(struct session *session)
{
    AUTO_STRINGS struct strings sentences = {0};
    cautions_gather(&session->plan, &session->testbed, &sentences);
    for (size_t i = 0; i < sentences.count; i++)
        caution(session, sentences.items[i]);
}

bool session_begin(struct session *session, const char *kind, uint32_t load,
                   const struct observer *observer, struct error *error)
{
    struct settings *settings = session->plan.settings;
    AUTO_JSON json_object *needs = preflight_needs(&session->plan, load, error);
    if (!preflight_verdict(needs, error) ||
        !testbed_open(&session->testbed, &session->plan, observer, error))
        return false;
    if (session->record)
        note_resumption(session);
    else if (all_ranks_agree(
                 !cluster_leads() ||
                     store_create(&session->store, settings->results_dir, settings->suffix, error),
                 error))
        session->record = start_record(session, kind);
    else
        return false;
    js_set(session->record, "settings", settings_to_json(settings));
    if (session->sut)
        js_set(session->record, "sut", js_copy(session->sut));
    session->testbed.result_folder = session->store.folder;
    session->testbed.points_begun = js_length(record_measured(session->record));
    note_cautions(session);
    /* The record comes first, so that a kill leaves either nothing or something to resume. */
    return session_save(session, "running", error) &&
           all_ranks_agree(!cluster_leads() ||
                               timeline_open(&session->testbed.timeline, session->store.folder,
                                             js_count(session->record, "timeline_bytes"), error),
                           error);
}

bool session_save(struct session *session, const char *status, struct error *error)
{
    record_update(session->record, status);
    pthread_mutex_lock(&saving);
    const bool saved = !cluster_leads() || store_save(&session->store, session->record, error);
    unfinished = cluster_leads() && text_equal(status, "running") ? &session->store : NULL;
    pthread_mutex_unlock(&saving);
    return all_ranks_agree(saved, error);
}

static void announce(const struct session *session, const char *title, json_object *point)
{
    AUTO_FREE char *why = performance_why_invalid(point);
    AUTO_FREE char *line =
        xasprintf("%s: %.0f ops/s, %s ms, %s%s%s", title, js_number(point, "ops_per_s"),
                  format_number(js_number(point, "latency_ms.mean"), 3).text,
                  warnings_mostly_cached(point) ? "mostly from the page cache, " : "",
                  js_flag(point, "valid") ? "valid" : "INVALID. ", why);
    if (cluster_leads())
        session->testbed.observer->notice(line);
}

json_object *session_measure(struct session *session, const char *list,
                             const struct point_order *order, struct error *error)
{
    json_object *point = testbed_measure(&session->testbed, order, error);
    if (!point)
        return NULL;
    AUTO_STRINGS struct strings keys = {0};
    js_keys(order->facts, &keys);
    for (size_t i = 0; i < keys.count; i++)
        js_set(point, keys.items[i], js_copy(js_get(order->facts, keys.items[i])));

    js_append(js_get(session->record, list), point);
    js_set_count(session->record, "timeline_bytes", session->testbed.timeline.size_bytes);
    if (!all_ranks_agree(!cluster_leads() || timeline_sync(&session->testbed.timeline, error),
                         error) ||
        !session_save(session, "running", error))
        return NULL;
    announce(session, order->title, point);
    return point;
}

bool session_finish(struct session *session, bool good, struct error *error)
{
    js_set_text(session->record, "finished_utc", format_utc(time(NULL)).text);
    if (good)
        return session_save(session, "complete", error);
    const bool interrupted = error->status == STATUS_SIGNAL;
    js_set_text(session->record, "error", interrupted ? NULL : error->message);
    struct error second;
    if (!session_save(session, interrupted ? "interrupted" : "failed", &second) && interrupted)
        *error = second;
    return false;
}

void session_abandon(void)
{
    struct error ignored;
    if (pthread_mutex_timedlock(&saving, &(struct timespec){time(NULL) + 3, 0}) != 0 || !unfinished)
        return;
    AUTO_JSON json_object *record = record_load(unfinished->folder, &ignored);
    if (record) {
        record_update(record, "interrupted");
        store_save(unfinished, record, &ignored);
    }
}

void session_free(struct session *session)
{
    pthread_mutex_lock(&saving);
    unfinished = NULL;
    pthread_mutex_unlock(&saving);
    testbed_close(&session->testbed);
    store_close(&session->store);
    plan_free(&session->plan);
    json_object_put(session->record);
    json_object_put(session->sut);
}
