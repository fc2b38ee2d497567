#include "engine/cluster/liveness.h"

#include "engine/cluster/cluster.h"
#include "engine/io/clock.h"
#include "engine/io/thread.h"
#include <stdio.h>
#include <sys/statvfs.h>

#define PULSE_EVERY_NS (250 * NS_PER_MS)
/* A longer gap between two turns means that this process was paused, perhaps with all the others.
 */
#define PAUSE_NS (2 * NS_PER_S)
/* The watchdogs look each second, so an op that has not been named for longer has returned. */
#define STUCK_NEWS_NS (2 * NS_PER_S)

static struct {
    uint64_t timeout_ns;
    void (*on_loss)(const char *message);
    struct strings host_names; /* by rank */
    uint64_t *heard_ns;        /* likewise */
} watch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    char what[360];
    uint64_t since_ns, named_ns;
} stuck;

void liveness_note_stuck(const char *what, uint64_t since_ns)
{
    HOLD(&lock);
    text_copy(stuck.what, sizeof stuck.what, what);
    stuck.since_ns = since_ns;
    stuck.named_ns = clock_now_ns();
}

static struct {
    struct strings folders;
    const char *asked; /* the one that has yet to answer; NULL between trials */
    uint64_t asked_ns;
} trial;

void liveness_add_folder(const char *path)
{
    HOLD(&lock);
    strings_add_once(&trial.folders, path);
}

static const char *begin_asking(size_t index)
{
    HOLD(&lock);
    trial.asked = index < trial.folders.count ? trial.folders.items[index] : NULL;
    trial.asked_ns = clock_now_ns();
    return trial.asked;
}

static void *ask_folders(void *unused)
{
    struct statvfs space;
    const char *folder;
    for (size_t i = 0; (folder = begin_asking(i)); i++)
        statvfs(folder, &space);
    return unused;
}

void liveness_try_storage(void)
{
    HOLD(&lock);
    pthread_t thread;
    if (!watch.on_loss || trial.asked || !trial.folders.count ||
        thread_start(&thread, ask_folders, NULL) != 0)
        return;
    pthread_detach(thread);
    trial.asked = trial.folders.items[0];
    trial.asked_ns = clock_now_ns();
}

static struct pulse own_pulse(uint64_t awake_since_ns, uint64_t now_ns)
{
    HOLD(&lock);
    struct pulse pulse = {""};
    if (*stuck.what && now_ns < stuck.named_ns + STUCK_NEWS_NS &&
        now_ns > MAX(stuck.since_ns, awake_since_ns) + watch.timeout_ns)
        snprintf(pulse.complaint, sizeof pulse.complaint, "hangs: %s has not returned for %s",
                 stuck.what, format_duration(seconds_of(watch.timeout_ns)).text);
    else if (trial.asked && now_ns > MAX(trial.asked_ns, awake_since_ns) + watch.timeout_ns)
        snprintf(pulse.complaint, sizeof pulse.complaint,
                 "hangs: its storage at %.300s has not answered for %s", trial.asked,
                 format_duration(seconds_of(watch.timeout_ns)).text);
    return pulse;
}

static void lose(uint32_t rank, const char *complaint)
{
    AUTO_FREE char *message =
        xasprintf("client %u (%s) %s", rank, watch.host_names.items[rank], complaint);
    watch.on_loss(message);
}

static void take_turn(uint64_t awake_since_ns, uint64_t now_ns)
{
    struct pulse pulse;
    for (uint32_t from = 0; transport_take_pulse(&from, &pulse);) {
        watch.heard_ns[from] = now_ns;
        if (*pulse.complaint)
            lose(from, pulse.complaint);
    }
    pulse = own_pulse(awake_since_ns, now_ns);
    if (cluster_leads() && *pulse.complaint)
        lose(0, pulse.complaint);
    for (uint32_t rank = 0; rank < transport_size(); rank++) {
        if (!transport_pulses_with(rank))
            continue;
        transport_send_pulse(rank, &pulse);
        /* The leader has the first word, since only it can store the cause. */
        const uint64_t patience_ns = cluster_leads() ? watch.timeout_ns : 2 * watch.timeout_ns;
        if (now_ns > MAX(watch.heard_ns[rank], awake_since_ns) + patience_ns)
            lose(
                rank,
                label_of("has not answered for %s: it has died, is stopped or has lost its network",
                         format_duration(seconds_of(patience_ns)).text)
                    .text);
    }
}

static void *keep_watch(void *unused)
{
    uint64_t awake_since_ns = clock_now_ns();
    for (uint64_t last_ns = awake_since_ns;;) {
        const uint64_t now_ns = clock_now_ns();
        if (now_ns > last_ns + PAUSE_NS)
            awake_since_ns = now_ns;
        last_ns = now_ns;
        take_turn(awake_since_ns, now_ns);
        clock_sleep_until(now_ns + PULSE_EVERY_NS);
    }
    return unused;
}

void liveness_start(uint64_t timeout_ns, void (*on_loss)(const char *message))
{
    if (!cluster_has_several() || watch.on_loss)
        return;
    watch.timeout_ns = timeout_ns;
    watch.on_loss = on_loss;
    watch.heard_ns = xcalloc(transport_size(), sizeof *watch.heard_ns);
    all_ranks_share(cluster_host_name().text, &watch.host_names);
    transport_outlast_loss(3 * timeout_ns);
    /* A client that cannot start even this thread falls silent, and so ends the run by name. */
    pthread_t thread;
    if (thread_start(&thread, keep_watch, NULL) == 0)
        pthread_detach(thread);
}
