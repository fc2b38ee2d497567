#include "engine/precondition/schedule.h"

#include <math.h>

#include "engine/host/filesystem.h"
#include "engine/host/mountinfo.h"
#include "engine/host/receipt.h"
#include "engine/precondition/consent.h"
#include "engine/store/store.h"
#include "workloads/loader.h"
#include "workloads/stored.h"

/* SNIA's queue depth, and more where an array needs that to keep each drive busy. */
#define MIN_STREAMS 32
#define STREAMS_PER_DRIVE 8
#define MAX_WRITE_STREAMS 256
/* An interrupted fill loses only the files that it was writing. */
#define LARGEST_FILE_BYTES GIB
#define MIN_FILLED_SHARE 0.1

/* The size that a device would have if it took in the whole of its drives, and not a partition or a
 * part of a volume group. Parity and mirrors do not count, since they are written along. */
static double whole_size_bytes(const struct device *device)
{
    if (!device->members.count)
        return device->size_bytes;
    double members_bytes = 0;
    double whole_bytes = 0;
    EACH(member, device->members) {
        members_bytes += member->size_bytes;
        whole_bytes += whole_size_bytes(member);
    }
    return device->kind == DEVICE_MD ? device->size_bytes * whole_bytes / members_bytes
                                     : whole_bytes;
}

static void count_drives(struct schedule *schedule)
{
    AUTO_FREE struct devices drives = {0};
    devices_list_drives(schedule->mount.devices, &drives);
    schedule->drives = MAX(drives.count, 1);
    double bytes = 0;
    EACH(device, schedule->mount.devices)
        bytes += whole_size_bytes(device);
    schedule->drive_write_bytes = bytes > 0 ? bytes : schedule->mount.capacity_bytes;
}

static double share_of_drives(const struct schedule *schedule)
{
    double bytes = 0;
    EACH(device, schedule->mount.devices)
        bytes += device->size_bytes;
    return bytes > 0 ? bytes / schedule->drive_write_bytes : NAN;
}

/* A file system that copies on write needs free space even to overwrite a file. */
static double spare_bytes(const struct mount *mount)
{
    if (text_is_one_of(mount->type, "btrfs zfs bcachefs f2fs"))
        return fmax(0.1 * mount->capacity_bytes, 128 * MIB);
    return fmax(0.01 * mount->capacity_bytes, 4 * MIB);
}

static bool lay_out_files(struct schedule *schedule, struct error *error)
{
    const struct mount *mount = &schedule->mount;
    struct filesystem filesystem;
    if (!filesystem_survey(mount->path, &filesystem, error))
        return false;
    const double room_bytes = fmax(0, filesystem.free_bytes - spare_bytes(mount));
    const uint64_t streams =
        MIN(MAX(MIN_STREAMS, STREAMS_PER_DRIVE * schedule->drives), MAX_WRITE_STREAMS);
    if (room_bytes / (double)streams > MAX_JOB_BYTES)
        return refuse(error, "too-large", "%s has %s free, and aiload can fill %s at most",
                      mount->path, format_size(filesystem.free_bytes).text,
                      format_size((double)(streams * MAX_JOB_BYTES)).text);
    const uint64_t stream_bytes = (uint64_t)room_bytes / streams;
    if (stream_bytes < PRECONDITION_WRITE_BYTES ||
        room_bytes < MIN_FILLED_SHARE * mount->capacity_bytes)
        return refuse(error, "does-not-fit",
                      "only %s of the %s on %s are free, which is too little to precondition the "
                      "drives; aiload clean removes old data sets",
                      format_size(filesystem.free_bytes).text,
                      format_size(mount->capacity_bytes).text, mount->path);
    const uint64_t files = divide_up(stream_bytes, LARGEST_FILE_BYTES);
    flash_note_free(&schedule->note);
    schedule->note = (struct flash_note){
        .format = FLASH_NOTE_FORMAT,
        .fingerprint = text_clone(mount->fingerprint),
        .done = {.started_utc = xstrdup(format_utc(time(NULL)).text),
                 .drive_share = share_of_drives(schedule),
                 .fill_bytes_per_s = NAN},
        .capacity_bytes = (uint64_t)mount->capacity_bytes,
        .streams = streams,
        .files_per_stream = files,
        .file_bytes = stream_bytes / files / PRECONDITION_WRITE_BYTES * PRECONDITION_WRITE_BYTES};
    return true;
}

/* A workload file must give a rate, which the rounds then take away. */
static bool make_workload(const struct flash_note *note, struct workload *workload,
                          struct error *error)
{
    AUTO_FREE char *xml = xasprintf(
        "<workload name='PRECONDITION'><limits overall-rate='0' stream-rate='0' balance='100'/>"
        "<component name='FILES' instances='1' ops-per-second='1'>"
        "<files directories='1' per-directory='%" PRIu64 "' size='%" PRIu64 "'/>"
        "<op kind='write' percent='100' size='%" PRIu64 "'/></component></workload>",
        note->files_per_stream, note->file_bytes, PRECONDITION_WRITE_BYTES);
    if (!workload_parse_text(workload, xml, "the files for preconditioning", error))
        return false;
    workload->thread_for_each_stream = true;
    return true;
}

/* The set that the note describes, if that work is unfinished and its files are still there. */
static const struct set_listing *find_unfinished_set(const struct flash_note *note,
                                                     struct set_listings sets)
{
    struct workload workload;
    if (note->done.finished_utc || note->streams < MIN_STREAMS ||
        note->streams > MAX_WRITE_STREAMS || note->file_bytes % PRECONDITION_WRITE_BYTES ||
        !make_workload(note, &workload, IGNORED))
        return NULL;
    const struct label name = layout_set_name(&workload);
    workload_free(&workload);
    EACH(set, sets)
        if (text_equal(set->name, name.text))
            return set;
    return NULL;
}

bool schedule_make(struct schedule *schedule, const char *folder, const char *results_dir,
                   struct workload *workload, struct error *error)
{
    *schedule = (struct schedule){0};
    AUTO_FREE char *path = realpath(folder, NULL);
    if (!path)
        return refuse(error, "unusable-folder", "cannot use %s: %m", folder);
    if (!is_folder(path))
        return refuse(error, "not-a-folder",
                      "%s is not a folder; aiload preconditions drives through files, so give the "
                      "mount point of a file system on them",
                      folder);
    if (!receipt_check_mounted(path, error))
        return false;
    schedule->mount = mountinfo_describe(path);
    count_drives(schedule);

    AUTO(set_listings) sets = {0};
    store_for(path)->list_sets(path, NULL, &sets, IGNORED);
    const struct set_listing *unfinished = NULL;
    if (schedule->mount.preconditioned.started_utc &&
        flash_note_read(&schedule->mount, &schedule->note))
        unfinished = find_unfinished_set(&schedule->note, sets);
    schedule->continues = unfinished != NULL;
    schedule->held_bytes = unfinished ? unfinished->holdings.bytes : 0;
    double own_bytes = 0;
    EACH(set, sets)
        own_bytes +=
            (double)(set == unfinished ? schedule_fill_bytes(schedule) : set->holdings.bytes);

    if (!consent_check_mount(&schedule->mount, own_bytes, results_dir, error))
        return false;
    if (!schedule->continues && !lay_out_files(schedule, error))
        return false;
    return make_workload(&schedule->note, workload, error);
}

void schedule_free(struct schedule *schedule)
{
    mount_free(&schedule->mount);
    flash_note_free(&schedule->note);
}

uint64_t schedule_fill_bytes(const struct schedule *schedule)
{
    const struct flash_note *note = &schedule->note;
    return note->streams * note->files_per_stream * note->file_bytes;
}

uint64_t schedule_overwrite_bytes(const struct schedule *schedule)
{
    const uint64_t total_bytes = PRECONDITION_PASSES * (uint64_t)schedule->mount.capacity_bytes;
    const uint64_t left_bytes = total_bytes - MIN(total_bytes, schedule_fill_bytes(schedule));
    return divide_up(left_bytes, schedule->note.streams * PRECONDITION_WRITE_BYTES) *
           PRECONDITION_WRITE_BYTES;
}

double schedule_bytes_left(const struct schedule *schedule)
{
    const struct flash_note *note = &schedule->note;
    const double to_fill = (double)schedule_fill_bytes(schedule) - (double)schedule->held_bytes;
    const double to_overwrite =
        (double)schedule_overwrite_bytes(schedule) - (double)note->overwritten_bytes;
    return fmax(0, to_fill) + fmax(0, to_overwrite) * (double)note->streams;
}
