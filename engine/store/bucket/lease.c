#include "engine/store/bucket/lease.h"

#include <signal.h>
#include <stdatomic.h>
#include <xxhash.h>

#include "engine/host/sysfs.h"
#include "engine/io/clock.h"
#include "engine/io/thread.h"
#include "engine/store/bucket/client.h"
#include "engine/store/bucket/diagnosis.h"
#include "engine/store/bucket/listing.h"
#include "engine/store/bucket/removal.h"

#define RENEW_EVERY_NS (10 * NS_PER_S)
/* By the server's clock. A server under full load may let several renewals wait. */
#define LAPSE_SECONDS 60

struct holder {
    uint32_t team, machine;
    int pid;
};

struct lease {
    const struct bucket *bucket;
    struct label key;
    struct client *client; /* its thread's */
    pthread_t thread;
    atomic_bool ends, is_lost;
    time_t renewed; /* when the last renewal that succeeded was sent */
};

static struct label key_of(struct holder holder)
{
    return label_of(LEASE_PREFIX "%u-%08x-%d", holder.team, holder.machine, holder.pid);
}

static bool read_holder(const char *key, struct holder *holder)
{
    return sscanf(key, LEASE_PREFIX "%u-%x-%d", &holder->team, &holder->machine, &holder->pid) ==
               3 &&
           holder->pid > 0 && text_equal(key, key_of(*holder).text);
}

bool lease_is_key(const char *key)
{
    struct holder holder;
    return read_holder(key, &holder);
}

/* The same for all processes that can see each other's numbers. */
static uint32_t this_machine(void)
{
    AUTO_FREE char *boot = sysfs_text("/proc/sys/kernel/random/boot_id");
    struct stat space = {0};
    if (!boot || stat("/proc/self/ns/pid", &space) < 0)
        return (uint32_t)payload_source_new().nonces;
    return XXH32(boot, strlen(boot), (uint32_t)space.st_ino);
}

static struct request renewal_of(const struct lease *lease)
{
    struct request request = request_of(lease->bucket, REQUEST_PUT, "%s", lease->key.text);
    request.text = xstrdup("aiload is using this prefix.\n");
    request.starts_object = request.is_uncounted = true;
    return request;
}

/* Whoever finds a lease lapsed removes it, so after a missed renewal its object tells. Returns
 * false if the lease is lost, or the server does not say. The wall clock counts a suspended host's
 * time too. */
static bool is_still_held(struct lease *lease)
{
    if (lease->is_lost || difftime(time(NULL), lease->renewed) < 1.5 * seconds_of(RENEW_EVERY_NS))
        return !lease->is_lost;
    AUTO(request) request = request_of(lease->bucket, REQUEST_HEAD, "%s", lease->key.text);
    request.is_uncounted = true;
    const bool is_there = client_perform(lease->client, &request);
    lease->is_lost = request.reply.status == 404;
    return is_there;
}

/* A renewal that fails is left to the next. One that is under way is waited for, or it could land
 * after the lease has been removed. */
static void *keep_renewing(void *argument)
{
    struct lease *lease = argument;
    pthread_setname_np(pthread_self(), "aiload-lease");
    for (uint64_t due_ns = clock_now_ns() + RENEW_EVERY_NS; !lease->ends;) {
        client_attend(lease->client, due_ns);
        if (clock_now_ns() < due_ns)
            continue;
        AUTO(request) renewal = renewal_of(lease);
        const time_t now = time(NULL);
        if (is_still_held(lease) && client_perform(lease->client, &renewal))
            lease->renewed = now;
        due_ns = clock_now_ns() + RENEW_EVERY_NS;
    }
    return NULL;
}

/* On this machine a process can be asked for, so a killed one need not be waited out, and one that
 * is alive keeps its lease. Another program may have got a killed one's number. */
static bool has_lapsed(struct holder other, struct holder own, double age_s)
{
    if (other.machine != own.machine)
        return age_s > LAPSE_SECONDS;
    AUTO_FREE char *status = sysfs_text("/proc/%d/status", other.pid);
    if (other.pid == own.pid || (kill(other.pid, 0) < 0 && errno == ESRCH) ||
        strstr(text_or(status, ""), "State:\tZ"))
        return true;
    return age_s > LAPSE_SECONDS && !strstr(text_or(status, ""), "State:\tT") &&
           !text_starts_with(status, "Name:\taiload");
}

static bool check_alone(const struct lease *lease, struct holder own, struct error *error)
{
    const struct bucket *bucket = lease->bucket;
    AUTO(listing) listing = listing_of(bucket, LIST_OBJECTS, LEASE_PREFIX);
    struct holder other;
    for (const struct listed *item; (item = listing_next(&listing, error));) {
        if (text_equal(item->key, lease->key.text) || !read_holder(item->key, &other) ||
            (own.team && other.team == own.team))
            continue;
        const double age_s = difftime(listing.server_time, item->modified);
        if (has_lapsed(other, own, age_s)) {
            removal_of_key(bucket, item->key, IGNORED);
            continue;
        }
        const struct label who =
            other.machine == own.machine
                ? label_of("process %d on this host", other.pid)
                : label_of("on another host; if it was killed, its claim ends in %.0f s",
                           LAPSE_SECONDS + 1 - age_s);
        return refuse(error, "in-use",
                      "%s is in use by another aiload (%s); wait for it, or use another prefix",
                      bucket->location, who.text);
    }
    return !listing.has_failed;
}

/* Endpoints of different servers could each have a bucket of that name. */
static bool check_one_store(const struct lease *lease, struct error *error)
{
    const struct bucket *bucket = lease->bucket;
    if (bucket->endpoints.count == 1)
        return true;
    EACH(endpoint, bucket->endpoints) {
        AUTO(request) request = request_of(bucket, REQUEST_HEAD, "%s", lease->key.text);
        request.keeps_to_endpoint = true;
        request.endpoint = endpoint;
        if (client_perform(bucket->client, &request))
            continue;
        if (request.reply.status != 404)
            return diagnose(&request, error);
        return refuse(error, "bad-endpoint",
                      "%s does not show an object that was just written through %s; give only "
                      "endpoints that serve the same bucket",
                      endpoint->url, bucket->endpoints.items[0].url);
    }
    return true;
}

/* It is the first write, and so also shows whether objects are encrypted and versioned. */
static bool write_first(struct bucket *bucket, const struct lease *lease, bool *is_written,
                        struct error *error)
{
    AUTO(request) request = renewal_of(lease);
    request.keeps_to_endpoint = true;
    request.endpoint = bucket->endpoints.items;
    const bool is_good = client_perform(bucket->client, &request);
    *is_written = request.reply.status / 100 == 2;
    if (!is_good)
        return diagnose(&request, error);
    if (!bucket->facts.versioning) /* The keys may not ask for it. */
        bucket->facts.versioning = xstrdup(request.reply.version ? "enabled" : "off");
    const char *unasked = request.reply.is_encrypted ? "bucket default" : "none";
    if (!bucket->facts.encryption)
        bucket->facts.encryption = xstrdup(bucket->encrypts ? "requested" : unasked);
    return true;
}

static bool start_renewing(struct lease *lease, struct error *error)
{
    lease->client = client_new();
    const int cause = lease->client ? thread_start(&lease->thread, keep_renewing, lease) : errno;
    if (!cause)
        return true;
    client_free(lease->client);
    return fail(error, "cannot start a thread to keep %s: %s; " THREAD_REMEDY,
                lease->bucket->location, strerror(cause));
}

struct lease *lease_take(struct bucket *bucket, uint32_t team, struct error *error)
{
    const struct holder own = {team, this_machine(), getpid()};
    struct lease *lease = xcalloc(1, sizeof *lease);
    *lease = (struct lease){.bucket = bucket, .key = key_of(own), .renewed = time(NULL)};
    bool is_written = false;
    if (write_first(bucket, lease, &is_written, error) && check_one_store(lease, error) &&
        check_alone(lease, own, error) && start_renewing(lease, error))
        return lease;
    /* Through the endpoint that took it, since the others may be other servers. */
    struct bucket first = *bucket;
    first.endpoints.count = 1;
    if (is_written)
        removal_of_key(&first, lease->key.text, IGNORED);
    free(lease);
    return NULL;
}

bool lease_is_lost(const struct lease *lease)
{
    return lease && lease->is_lost;
}

bool lease_give_up(struct lease *lease)
{
    if (!lease)
        return true;
    lease->ends = true;
    client_wake(lease->client);
    pthread_join(lease->thread, NULL);
    const bool was_kept = is_still_held(lease) || !lease->is_lost;
    client_free(lease->client);
    removal_of_key(lease->bucket, lease->key.text, IGNORED);
    free(lease);
    return was_kept;
}
