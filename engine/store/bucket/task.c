#include "engine/store/bucket/task.h"

#include <sys/queue.h>

#include "engine/io/clock.h"
#include "engine/store/bucket/client.h"
#include "engine/store/bucket/diagnosis.h"
#include "engine/store/bucket/keys.h"
#include "engine/store/bucket/lease.h"
#include "engine/store/bucket/listing.h"
#include "engine/store/bucket/wire.h"
#include "engine/store/store.h"

#define PARTS_AT_ONCE 8
#define MAX_PARTS 10000 /* the protocol's limit */
/* For TLS, beside libcurl's two buffers. */
#define CONNECTION_BYTES (128 * KIB)
/* How long closing waits for the uploads that are being started. */
#define CLOSING_NS (3 * NS_PER_S)

struct task;
/* What follows a request that has succeeded. If it sends no other, the task is over. */
typedef void sequel_function(struct task *task, const struct request *ended);

struct step {
    struct request request;
    struct task *task;
    sequel_function *sequel;
    LIST_ENTRY(step) link;
};

struct task {
    struct exchange *exchange; /* NULL if nobody waits for it */
    struct object_set *set;
    struct context *context;
    LIST_ENTRY(task) link;
    LIST_HEAD(, step) steps; /* under way */
    struct error *failure;   /* the first, or NULL */

    uint64_t part_bytes, begun_bytes;
    uint32_t parts_under_way;
    uint64_t entries; /* that a listing has found */
    char *token;      /* of its last page */
    char *upload_id;
    struct strings etags; /* by part */
    bool may_have_twin;   /* The start of its upload was sent more than once. */
};

struct context {
    struct client *client;
    LIST_HEAD(, task) tasks;
};

uint64_t task_upload_part_bytes(uint64_t size_bytes)
{
    return MAX(PART_BYTES, divide_up(size_bytes, MAX_PARTS * MIB) * MIB);
}

/* Where a failure is to be described. Only the first is kept. */
static struct error *failure_of(struct task *task, struct error *spare)
{
    if (task->failure)
        return spare;
    return task->failure = xcalloc(1, sizeof *task->failure);
}

static void step_free(struct step *step)
{
    request_free(&step->request);
    free(step);
}

static void task_free(struct task *task)
{
    for (struct step *step = LIST_FIRST(&task->steps), *next; step; step = next) {
        next = LIST_NEXT(step, link);
        step_free(step);
    }
    free(task->failure);
    free(task->token);
    free(task->upload_id);
    strings_free(&task->etags);
    free(task);
}

/* A second try at completing an upload finds none if the first did its work, and only the reply was
 * lost. The object's size then tells. */
static bool may_be_completed(const struct request *request)
{
    return request->posts && request->report.counted.retries &&
           text_equal(request->reply.code, "NoSuchUpload");
}

static void send_request(struct task *task, struct request request, sequel_function *sequel);

/* That is no part of the op, and what fails here is removed when the point ends. */
static void remove_old_version(const struct task *task, const struct request *ended)
{
    const bool deletes = ended->kind == REQUEST_DELETE;
    if (!ended->reply.version || !(deletes || ended->kind == REQUEST_PUT) ||
        !keys_is_scratch(task->set, ended->key))
        return;
    AUTO_FREE char *version =
        versions_replace(&task->set->versions, ended->key, deletes ? NULL : ended->reply.version);
    if (!version)
        return;
    struct task *removal = xcalloc(1, sizeof *removal);
    *removal = (struct task){.set = task->set, .context = task->context};
    LIST_INSERT_HEAD(&task->context->tasks, removal, link);
    struct request request = request_of(task->set->bucket, REQUEST_DELETE, "%s", ended->key);
    request_add_parameter(&request, "versionId", version);
    send_request(removal, request, NULL);
}

static void follow_request(struct task *task, const struct step *step)
{
    const struct request *request = &step->request;
    task->exchange->on_request(task->exchange, &request->report);
    if (request_succeeded(request))
        remove_old_version(task, request);
    if (lease_is_lost(task->set->lease))
        fail(failure_of(task, IGNORED),
             "another aiload has taken over the prefix, since this one could not renew its claim "
             "for a minute; run this again once the other has ended");
    else if (!request_succeeded(request) && !may_be_completed(request))
        diagnose(request, failure_of(task, IGNORED));
    else if (step->sequel && !task->failure)
        step->sequel(task, request);
}

static void on_request_end(struct request *request)
{
    struct step *step = request->owner;
    struct task *task = step->task;
    struct exchange *exchange = task->exchange;
    LIST_REMOVE(step, link);
    if (exchange)
        follow_request(task, step);
    step_free(step);
    if (!LIST_EMPTY(&task->steps))
        return;
    LIST_REMOVE(task, link);
    if (exchange)
        exchange->on_end(exchange, task->failure);
    task_free(task);
}

/* Takes over the request. `sequel` may be NULL. */
static void send_request(struct task *task, struct request request, sequel_function *sequel)
{
    struct step *step = xcalloc(1, sizeof *step);
    step->request = request;
    step->request.on_end = on_request_end;
    step->request.owner = step;
    step->task = task;
    step->sequel = sequel;
    LIST_INSERT_HEAD(&task->steps, step, link);
    client_start(task->context->client, &step->request);
}

static struct request request_for(const struct task *task, enum request_kind kind)
{
    return keys_request(task->set, kind, task->exchange->path);
}

static struct request next_part(struct task *task, enum request_kind kind)
{
    const struct exchange *exchange = task->exchange;
    struct request request = request_for(task, kind);
    request.place = exchange->place;
    request.place.offset_bytes += task->begun_bytes;
    request.data_bytes = MIN(task->part_bytes, exchange->size_bytes - task->begun_bytes);
    request.object_bytes = exchange->file_bytes;
    request.verifies = exchange->verifies;
    task->begun_bytes += request.data_bytes;
    task->parts_under_way++;
    return request;
}

static bool may_begin_part(const struct task *task)
{
    return task->begun_bytes < task->exchange->size_bytes && task->parts_under_way < PARTS_AT_ONCE;
}

static void read_on(struct task *task, const struct request *ended)
{
    task->parts_under_way -= ended != NULL;
    while (may_begin_part(task))
        send_request(task, next_part(task, REQUEST_GET), read_on);
}

static void list_on(struct task *task, const struct request *ended)
{
    const struct exchange *exchange = task->exchange;
    const struct bucket *bucket = task->set->bucket;
    if (ended) {
        AUTO_FREE char *last_token = task->token;
        for (const char *at = text_or(ended->reply.body.data, ""); (at = strstr(at, "<Key>")); at++)
            task->entries++;
        if (!listing_read_token(&ended->reply, &task->token) ||
            (task->token && text_equal(task->token, last_token)))
            fail(failure_of(task, IGNORED), "the server's listing is malformed, or never ends");
        else if (!task->token && task->entries < exchange->entries)
            fail(failure_of(task, IGNORED),
                 "the server listed %" PRIu64 " of its %" PRIu64 " objects", task->entries,
                 exchange->entries);
        if (!task->token || task->failure)
            return;
    }
    AUTO_FREE char *prefix = xasprintf("%s%s/", bucket->root, request_for(task, REQUEST_LIST).key);
    send_request(task, listing_request(bucket, prefix, true, task->token), list_on);
}

/* An upload goes through the next six functions from the last to the first. */
static void remove_note(struct task *task, const struct request *ended)
{
    (void)ended;
    if (!task->may_have_twin)
        send_request(task, keys_note_request(task->set, REQUEST_DELETE, task->exchange->path),
                     NULL);
}

static void check_completed(struct task *task, const struct request *ended)
{
    if (request_succeeded(ended)) {
        if (!strstr(text_or(ended->reply.body.data, ""), "CompleteMultipartUploadResult"))
            fail(failure_of(task, IGNORED),
                 "the server did not confirm that the upload is complete");
        else
            remove_note(task, ended);
        return;
    }
    struct request request = request_for(task, REQUEST_GET);
    request.data_bytes = 1;
    request.object_bytes = task->exchange->size_bytes;
    send_request(task, request, remove_note);
}

static void complete_upload(struct task *task)
{
    AUTO_TREE xmlNode *root = xml_new("CompleteMultipartUpload");
    EACH(etag, task->etags) {
        xmlNode *part = xml_add(root, "Part", NULL);
        xml_addf(part, "PartNumber", "%td", etag - task->etags.items + 1);
        xml_add(part, "ETag", *etag);
    }
    struct request request = request_for(task, REQUEST_PUT);
    request.posts = request.may_take_minutes = true;
    request_set_document(&request, root);
    request_add_parameter(&request, "uploadId", task->upload_id);
    send_request(task, request, check_completed);
}

static void upload_on(struct task *task, const struct request *ended)
{
    if (ended) {
        char **etag = &task->etags.items[ended->place.offset_bytes / task->part_bytes];
        free(*etag);
        *etag = xstrdup(text_or(ended->reply.etag, ""));
        task->parts_under_way--;
    }
    while (may_begin_part(task)) {
        struct request request = next_part(task, REQUEST_PUT);
        strings_add(&task->etags, "");
        request_add_parameter(&request, "partNumber", label_of("%zu", task->etags.count).text);
        request_add_parameter(&request, "uploadId", task->upload_id);
        send_request(task, request, upload_on);
    }
    if (!task->parts_under_way)
        complete_upload(task);
}

static void take_upload_id(struct task *task, const struct request *ended)
{
    AUTO_XML xmlDoc *document = reply_parse(&ended->reply);
    task->upload_id = reply_value(xmlDocGetRootElement(document), "UploadId");
    task->may_have_twin = ended->report.counted.retries > 0;
    if (task->upload_id)
        upload_on(task, NULL);
    else
        fail(failure_of(task, IGNORED), "the server started an upload without giving it an ID");
}

static void start_upload(struct task *task, const struct request *ended)
{
    (void)ended;
    struct request request = request_for(task, REQUEST_PUT);
    request.posts = request.starts_object = true;
    request_add_parameter(&request, "uploads", "");
    send_request(task, request, take_upload_id);
}

/* The note of an upload comes first, so that whatever a kill leaves can be found and aborted. */
static void start_writing(struct task *task)
{
    const struct exchange *exchange = task->exchange;
    struct request request;
    if (exchange->in_parts) {
        task->part_bytes = task_upload_part_bytes(exchange->size_bytes);
        request = keys_note_request(task->set, REQUEST_PUT, exchange->path);
    } else {
        request = next_part(task, REQUEST_PUT);
    }
    request.starts_object = true;
    send_request(task, request, exchange->in_parts ? start_upload : NULL);
}

static void start(void *argument, struct exchange *exchange)
{
    struct context *context = argument;
    struct task *task = xcalloc(1, sizeof *task);
    *task = (struct task){exchange, exchange->set->handle, context,
                          .part_bytes = exchange->in_parts ? PART_BYTES : exchange->size_bytes};
    LIST_INSERT_HEAD(&context->tasks, task, link);
    if (exchange->action == IO_READ)
        read_on(task, NULL);
    else if (exchange->action == IO_WRITE)
        start_writing(task);
    else if (exchange->action == IO_LIST)
        list_on(task, NULL);
    else
        send_request(
            task, request_for(task, exchange->action == IO_UNLINK ? REQUEST_DELETE : REQUEST_HEAD),
            NULL);
}

static void *open_context(void)
{
    struct client *client = client_new();
    if (!client)
        return NULL;
    struct context *context = xcalloc(1, sizeof *context);
    context->client = client;
    return context;
}

static bool is_starting_upload(const struct context *context)
{
    for (const struct task *task = LIST_FIRST(&context->tasks); task;
         task = LIST_NEXT(task, link)) {
        const struct step *step = LIST_FIRST(&task->steps);
        if (step->request.posts && step->request.starts_object)
            return true;
    }
    return false;
}

/* An upload that the server started only after the tidying up would stay for ever. */
static void close_context(void *argument)
{
    struct context *context = argument;
    for (struct task *task = LIST_FIRST(&context->tasks); task; task = LIST_NEXT(task, link))
        task->exchange = NULL;
    const uint64_t deadline_ns = clock_now_ns() + CLOSING_NS;
    while (is_starting_upload(context) && clock_now_ns() < deadline_ns)
        client_attend(context->client, deadline_ns);
    client_free(context->client);
    for (struct task *task = LIST_FIRST(&context->tasks), *next; task; task = next) {
        next = LIST_NEXT(task, link);
        task_free(task);
    }
    free(context);
}

static void attend(void *context, uint64_t deadline_ns)
{
    client_attend(((struct context *)context)->client, deadline_ns);
}

static void wake(void *context)
{
    client_wake(((struct context *)context)->client);
}

const struct exchanger bucket_exchanger = {.range_bytes = PART_BYTES,
                                           .parts_at_once = PARTS_AT_ONCE,
                                           .request_memory_bytes =
                                               2 * WIRE_BUFFER_BYTES + CONNECTION_BYTES,
                                           .open = open_context,
                                           .close = close_context,
                                           .start = start,
                                           .attend = attend,
                                           .wake = wake};
