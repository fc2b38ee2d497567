#include "engine/sizing/members.h"

#include "engine/io/buffer.h"
#include "engine/io/clock.h"

/* Large enough to reach a drive's full bandwidth with one read in flight. */
#define TRANSFER_BYTES (4 * MIB)

static int open_drive(const struct device *drive, struct error *error)
{
    AUTO_FREE char *path = xasprintf("/dev/%s", drive->name);
    const int fd = open(path, O_RDONLY | O_DIRECT | O_CLOEXEC);
    if (fd < 0)
        refuse(error, "unreadable", "--members cannot read %s: %m%s", path,
               errno == EACCES ? "; use sudo" : "");
    return fd;
}

bool members_check(const struct plan *plan, struct error *error)
{
    AUTO_FREE struct devices drives = {0};
    devices_list_drives(plan->sites[0].mount->devices, &drives);
    EACH(drive, drives) {
        AUTO_CLOSE const int fd = open_drive(drive, error);
        if (fd < 0)
            return false;
    }
    if (!drives.count)
        return refuse(error, "no-block-device",
                      "--members: %s is not on a local block device, so there are no drives to "
                      "read; leave --members out",
                      plan->sites[0].path);
    return true;
}

static bool read_drive(struct session *session, const struct device *drive, void *context,
                       void *buffer, struct error *error)
{
    const struct observer *observer = session->testbed.observer;
    const uint64_t length_ns = session->plan.options.runtime_ns;
    const char *name = drive->name;
    AUTO_CLOSE int fd = open_drive(drive, error);
    if (fd < 0)
        return fail(error, "%s", error->message);
    _Atomic enum io_call call;
    struct io_request request = {.action = IO_READ,
                                 .fd = &fd,
                                 .buffer = buffer,
                                 .size_bytes = TRANSFER_BYTES,
                                 .call = &call,
                                 .times = &(struct io_times){.now_ns = clock_now_ns}};
    const uint64_t started_ns = clock_now_ns();
    uint64_t elapsed_ns = 0;
    for (uint64_t shown_ns = 0;
         elapsed_ns < length_ns &&
         (double)(request.offset_bytes + TRANSFER_BYTES) <= drive->size_bytes;) {
        const int cause = session->plan.path_choice.backend->perform(context, &request);
        if (cause)
            return fail(error, "cannot read /dev/%s: %s", name, io_error_text(cause));
        if (observer->should_stop())
            return fail_interrupted(error);
        request.offset_bytes += TRANSFER_BYTES;
        elapsed_ns = clock_now_ns() - started_ns;
        if (elapsed_ns >= shown_ns) {
            observer->progress(&(struct progress){
                name, "reading", NAN, NAN, (double)request.offset_bytes / seconds_of(elapsed_ns),
                NAN, NAN, NULL});
            shown_ns += NS_PER_S;
        }
    }
    record_append(
        session->record, "members", &member_fields,
        &(struct member){.name = drive->name,
                         .model = drive->model,
                         .bytes = request.offset_bytes,
                         .seconds = seconds_of(elapsed_ns),
                         .bytes_per_s = (double)request.offset_bytes / seconds_of(elapsed_ns)});
    return true;
}

bool members_measure(struct session *session, struct error *error)
{
    const struct backend *backend = session->plan.path_choice.backend;
    AUTO_FREE struct devices drives = {0};
    devices_list_drives(session->plan.sites[0].mount->devices, &drives);
    struct buffer buffer;
    if (!buffer_create(&buffer, TRANSFER_BYTES, true))
        return fail(error, "cannot read the drives: %m");
    void *context = backend->attach ? backend->attach() : NULL;
    buffer_prepare(&buffer, TRANSFER_BYTES);

    bool good = true;
    for (size_t i = 0; good && i < drives.count; i++)
        good = read_drive(session, &drives.items[i], context, buffer.data, error);
    buffer_destroy(&buffer);
    if (backend->detach)
        backend->detach(context);
    return good;
}
