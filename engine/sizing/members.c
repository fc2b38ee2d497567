#include "engine/sizing/members.h"

#include <errno.h>

#include "engine/io/buffer.h"
#include "engine/io/clock.h"
#include "reports/system/hardware.h"

#define TRANSFER_BYTES (4 * MIB)

static json_object *drives_of(json_object *host)
{
    json_object *drives = js_new_array();
    hardware_drives(js_get(js_at(js_get(host, "mounts"), 0), "devices"), drives);
    return drives;
}

static int open_drive(json_object *drive, struct error *error)
{
    AUTO_FREE char *path = xasprintf("/dev/%s", js_text(drive, "name"));
    const int fd = open(path, O_RDONLY | O_DIRECT | O_CLOEXEC);
    if (fd < 0)
        refuse(error, "--members cannot read %s: %s%s", path, strerror(errno),
               errno == EACCES ? "; use sudo" : "");
    return fd;
}

bool members_check(const struct plan *plan, struct error *error)
{
    AUTO_JSON json_object *host = plan_take_inventory(plan);
    AUTO_JSON json_object *drives = drives_of(host);
    JS_EACH(drive, drives) {
        AUTO_CLOSE const int fd = open_drive(drive, error);
        if (fd < 0)
            return false;
    }
    return js_length(drives) ||
           refuse(error, "--members: no block device lies beneath %s", plan->sites[0].path);
}

static bool read_drive(struct session *session, json_object *drive, void *context, void *buffer,
                       struct error *error)
{
    const struct observer *observer = session->testbed.observer;
    const uint64_t length_ns = session->plan.settings->runtime_ns;
    const char *name = js_text(drive, "name");
    AUTO_CLOSE int fd = open_drive(drive, error);
    if (fd < 0)
        return fail(error, "%s", error->message);
    _Atomic enum io_call call;
    struct io_request request = {.action = IO_READ,
                                 .fd = &fd,
                                 .buffer = buffer,
                                 .size_bytes = TRANSFER_BYTES,
                                 .call = &call};
    const uint64_t started_ns = clock_now_ns();
    uint64_t elapsed_ns = 0;
    for (uint64_t shown_ns = 0; elapsed_ns < length_ns && request.offset_bytes + TRANSFER_BYTES <=
                                                              js_count(drive, "size_bytes");) {
        const int cause = session->plan.backend->perform(context, &request);
        if (cause || observer->should_stop())
            return cause ? fail(error, "cannot read /dev/%s: %s", name, io_error_text(cause))
                         : fail_interrupted(error);
        request.offset_bytes += TRANSFER_BYTES;
        elapsed_ns = clock_now_ns() - started_ns;
        if (elapsed_ns >= shown_ns) {
            observer->progress(&(struct progress){
                name, "reading", NAN, NAN, (double)request.offset_bytes / seconds_of(elapsed_ns),
                NAN, NAN});
            shown_ns += NS_PER_S;
        }
    }
    json_object *member = js_append(js_get(session->record, "members"), js_new_object());
    js_set_text(member, "name", name);
    js_set_text(member, "model", js_text(drive, "model"));
    js_set_count(member, "bytes", request.offset_bytes);
    js_set_number(member, "seconds", seconds_of(elapsed_ns));
    js_set_number(member, "bytes_per_s", (double)request.offset_bytes / seconds_of(elapsed_ns));
    return true;
}

bool members_measure(struct session *session, struct error *error)
{
    const struct backend *backend = session->plan.backend;
    AUTO_JSON json_object *drives = drives_of(session->testbed.host);
    struct buffer buffer;
    if (!buffer_create(&buffer, TRANSFER_BYTES))
        return fail(error, "cannot read the drives: %s", strerror(errno));
    void *context = backend->attach ? backend->attach() : NULL;
    buffer_prepare(&buffer, TRANSFER_BYTES);
    js_set(session->record, "members", js_new_array());
    bool good = true;
    JS_EACH(drive, drives)
        good = good && read_drive(session, drive, context, buffer.data, error);
    buffer_destroy(&buffer);
    if (backend->detach)
        backend->detach(context);
    return good;
}
