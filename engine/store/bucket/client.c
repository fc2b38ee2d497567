#include "engine/store/bucket/client.h"

#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "engine/io/clock.h"
#include "engine/io/thread.h"
#include "engine/store/bucket/wire.h"
#include "workloads/random.h"

/* The pauses double, and come to about 5 s in all. */
#define MAX_TRIES 10
#define MAX_IMPATIENT_TRIES 3
#define FIRST_PAUSE_NS (25 * NS_PER_MS)
#define LONGEST_PAUSE_NS (2 * NS_PER_S)
/* A try that timed out has already waited for long. */
#define MAX_TIMEOUTS 2
#define MAX_EVENTS 64

struct slot {
    struct wire wire;
    struct slot *next;  /* among the idle, or among those that pause */
    struct slot *older; /* among all */
    bool is_in_multi;
    uint32_t tries, timeouts;
    uint64_t retry_ns;
};

struct client {
    CURLM *multi;
    int epoll_fd, timer_fd, bell_fd;
    uint64_t curl_due_ns; /* when libcurl wants to be called, whatever its sockets do */
    uint64_t armed_ns;    /* when the timer goes off */
    struct slot *newest, *idle, *pausing;
    long slot_count;
    struct signer signer;
    uint64_t random;
};

static struct {
    pthread_mutex_t lock;
    struct bucket_traffic traffic;
    atomic_size_t turn; /* of the endpoints */
} all = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct bucket_traffic client_traffic(void)
{
    HOLD(&all.lock);
    return all.traffic;
}

static int on_socket(CURL *handle, curl_socket_t fd, int what, void *argument, void *is_watched)
{
    (void)handle;
    struct client *client = argument;
    struct epoll_event event = {.events = (what & CURL_POLL_IN ? EPOLLIN : 0U) |
                                          (what & CURL_POLL_OUT ? EPOLLOUT : 0U),
                                .data.fd = fd};
    if (what == CURL_POLL_REMOVE) {
        epoll_ctl(client->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
    } else if (is_watched) {
        epoll_ctl(client->epoll_fd, EPOLL_CTL_MOD, fd, &event);
    } else {
        epoll_ctl(client->epoll_fd, EPOLL_CTL_ADD, fd, &event);
        curl_multi_assign(client->multi, fd, client);
    }
    return 0;
}

static int on_timer(CURLM *multi, long timeout_ms, void *argument)
{
    (void)multi;
    struct client *client = argument;
    client->curl_due_ns =
        timeout_ms < 0 ? NEVER : clock_now_ns() + (uint64_t)timeout_ms * NS_PER_MS;
    return 0;
}

static bool watch(const struct client *client, int fd)
{
    struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
    return fd >= 0 && epoll_ctl(client->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

struct client *client_new(void)
{
    struct client *client = xcalloc(1, sizeof *client);
    *client =
        (struct client){.multi = must_have(curl_multi_init()),
                        .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
                        .timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                        .bell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                        .curl_due_ns = NEVER,
                        .armed_ns = NEVER,
                        .random = payload_source_new().nonces};
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, on_timer);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    if (watch(client, client->timer_fd) && watch(client, client->bell_fd))
        return client;
    client_free(client);
    errno = EMFILE;
    return NULL;
}

/* Adds what a try has moved, and the request itself if that was its last. */
static void count_try(const struct wire *wire, bool is_last)
{
    const struct request *request = wire->request;
    HOLD(&all.lock);
    if (is_last && !request->is_uncounted)
        requests_add(&all.traffic.requests, &request->report.counted);
    if (request->data_bytes && request->kind == REQUEST_GET)
        all.traffic.read_bytes += wire->moved_bytes;
    else if (request->data_bytes)
        all.traffic.write_bytes += wire->moved_bytes + wire->resent_bytes;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    for (struct slot *slot; (slot = client->newest); free(slot)) {
        client->newest = slot->older;
        if (slot->is_in_multi) {
            count_try(&slot->wire, true);
            curl_multi_remove_handle(client->multi, slot->wire.handle);
        }
        wire_free(&slot->wire);
    }
    curl_multi_cleanup(client->multi);
    close_indirect(&client->epoll_fd);
    close_indirect(&client->timer_fd);
    close_indirect(&client->bell_fd);
    free(client);
}

static struct slot *take_slot(struct client *client, const struct bucket *bucket)
{
    struct slot *slot = client->idle;
    if (slot) {
        client->idle = slot->next;
        return slot;
    }
    slot = xcalloc(1, sizeof *slot);
    wire_init(&slot->wire);
    curl_easy_setopt(slot->wire.handle, CURLOPT_PRIVATE, slot);
    slot->older = client->newest;
    client->newest = slot;
    /* libcurl would otherwise close connections whenever few requests are under way. */
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS,
                      2 * ++client->slot_count + (long)bucket->endpoints.count);
    return slot;
}

static void act(struct client *client, curl_socket_t fd, int events)
{
    int running = 0;
    if (fd == CURL_SOCKET_TIMEOUT)
        client->curl_due_ns = NEVER;
    curl_multi_socket_action(client->multi, fd, events, &running);
    /* libcurl names a time only when it changes, and may have been called just before it. */
    long timeout_ms = 0;
    if (client->curl_due_ns == NEVER && curl_multi_timeout(client->multi, &timeout_ms) == CURLM_OK)
        on_timer(client->multi, timeout_ms, client);
}

/* It sends at once, so that the start of other requests stays out of this one's latency. */
static void begin_try(struct client *client, struct slot *slot, struct request *request)
{
    const struct endpoints endpoints = request->bucket->endpoints;
    if (!request->keeps_to_endpoint) {
        const size_t turn =
            slot->tries ? (size_t)(request->endpoint - endpoints.items) + 1 : all.turn++;
        request->endpoint = &endpoints.items[turn % endpoints.count];
    }
    wire_prepare(&slot->wire, request, &client->signer);
    if (slot->tries++ == 0)
        request->report.issued_ns = clock_now_ns();
    slot->is_in_multi = true;
    curl_multi_add_handle(client->multi, slot->wire.handle);
    act(client, CURL_SOCKET_TIMEOUT, 0);
}

void client_start(struct client *client, struct request *request)
{
    struct slot *slot = take_slot(client, request->bucket);
    slot->tries = slot->timeouts = 0;
    request->report = (struct request_report){0};
    request->report.counted.of_kind[request->kind] = 1;
    begin_try(client, slot, request);
}

static bool is_throttled(const struct reply *reply)
{
    return reply->status == 503 || reply->status == 429 || text_equal(reply->code, "SlowDown");
}

static bool may_pass(const struct reply *reply)
{
    switch (reply->transport) {
    case CURLE_OK:
        return is_throttled(reply) || reply->status == 500 || reply->status == 502 ||
               reply->status == 504 ||
               text_is_one_of(reply->code, "InternalError ServiceUnavailable RequestTimeout");
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_OPERATION_TIMEDOUT:
        return true;
    default:
        return false;
    }
}

static bool should_retry(struct slot *slot, const struct request *request)
{
    slot->timeouts += request->reply.transport == CURLE_OPERATION_TIMEDOUT;
    if (!may_pass(&request->reply))
        return false;
    if (request->is_impatient && request->reply.transport)
        return !slot->timeouts && slot->tries < MAX_IMPATIENT_TRIES;
    return slot->timeouts < MAX_TIMEOUTS && slot->tries < MAX_TRIES;
}

/* Pauses differ, so that requests that failed together do not come back together. */
static void pause_slot(struct client *client, struct slot *slot)
{
    const uint64_t pause_ns = MIN(FIRST_PAUSE_NS << (slot->tries - 1), LONGEST_PAUSE_NS);
    slot->retry_ns = clock_now_ns() + pause_ns / 2 + random_below(&client->random, pause_ns / 2);
    slot->next = client->pausing;
    client->pausing = slot;
}

static void end_try(struct client *client, struct slot *slot, CURLcode result)
{
    struct wire *wire = &slot->wire;
    struct request *request = wire->request;
    struct request_report *report = &request->report;
    report->completed_ns = clock_now_ns();
    wire_finish(wire, result);
    curl_multi_remove_handle(client->multi, wire->handle);
    slot->is_in_multi = false;
    report->counted.retries += wire->sends > 1 ? wire->sends - 1 : 0;
    report->counted.throttled += is_throttled(&request->reply);
    if (should_retry(slot, request)) {
        count_try(wire, false);
        report->counted.retries++;
        pause_slot(client, slot);
        return;
    }
    count_try(wire, true);
    if (request_succeeded(request)) {
        report->data_bytes = request->data_bytes;
        if (request->kind == REQUEST_GET || request->kind == REQUEST_LIST)
            report->first_byte_ns = wire->first_byte_ns;
    }
    slot->next = client->idle;
    client->idle = slot;
    request->on_end(request);
}

/* Returns whether any try had ended. */
static bool collect(struct client *client)
{
    bool any = false;
    int left = 0;
    for (const CURLMsg *message; (message = curl_multi_info_read(client->multi, &left));
         any = true) {
        char *slot = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &slot);
        end_try(client, (struct slot *)slot, message->data.result);
    }
    return any;
}

/* Returns when the next pause ends. */
static uint64_t end_pauses(struct client *client)
{
    uint64_t next_ns = NEVER;
    for (struct slot **link = &client->pausing, *slot; (slot = *link);) {
        if (slot->retry_ns > clock_now_ns()) {
            next_ns = MIN(next_ns, slot->retry_ns);
            link = &slot->next;
            continue;
        }
        *link = slot->next;
        begin_try(client, slot, slot->wire.request);
    }
    return next_ns;
}

/* epoll's own timeout is in milliseconds, too coarse to pace ops by. A timer that goes off too soon
 * costs less than setting it for each request, so it is only ever brought forward. */
static void arm(struct client *client, uint64_t due_ns)
{
    if (due_ns >= client->armed_ns)
        return;
    const struct itimerspec when = {
        .it_value = {(time_t)(due_ns / NS_PER_S), (long)(due_ns % NS_PER_S) | 1}};
    timerfd_settime(client->timer_fd, TFD_TIMER_ABSTIME, &when, NULL);
    client->armed_ns = due_ns;
}

static void handle(struct client *client, const struct epoll_event *event)
{
    const int fd = event->data.fd;
    if (fd == client->timer_fd || fd == client->bell_fd) {
        eventfd_t count;
        eventfd_read(fd, &count);
        if (fd == client->timer_fd)
            client->armed_ns = NEVER;
        return;
    }
    act(client, fd,
        (event->events & (EPOLLIN | EPOLLHUP) ? CURL_CSELECT_IN : 0) |
            (event->events & EPOLLOUT ? CURL_CSELECT_OUT : 0) |
            (event->events & EPOLLERR ? CURL_CSELECT_ERR : 0));
    collect(client);
}

void client_attend(struct client *client, uint64_t deadline_ns)
{
    deadline_ns = MIN(deadline_ns, end_pauses(client));
    if (collect(client))
        return;
    deadline_ns = MIN(deadline_ns, client->curl_due_ns);
    const bool may_sleep = deadline_ns > clock_now_ns();
    if (may_sleep)
        arm(client, deadline_ns);
    struct epoll_event events[MAX_EVENTS];
    const int count = epoll_wait(client->epoll_fd, events, MAX_EVENTS, may_sleep ? -1 : 0);
    for (int i = 0; i < count; i++)
        handle(client, &events[i]);
    if (client->curl_due_ns <= clock_now_ns()) {
        act(client, CURL_SOCKET_TIMEOUT, 0);
        collect(client);
    }
}

void client_wake(struct client *client)
{
    eventfd_write(client->bell_fd, 1);
}

static void note_end(struct request *request)
{
    request->on_end = NULL;
}

bool client_perform(struct client *client, struct request *request)
{
    request->on_end = note_end;
    client_start(client, request);
    while (request->on_end)
        client_attend(client, NEVER);
    return request_succeeded(request);
}
