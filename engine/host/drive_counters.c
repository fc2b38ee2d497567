#include "engine/host/drive_counters.h"

#include "engine/host/cgroup.h"
#include "engine/host/sysfs.h"

/* The columns of /sys/block/NAME/stat. */
enum { READS, READ_SECTORS = 2, READ_MS, WRITES, WRITE_SECTORS = 6, WRITE_MS, BUSY_MS = 9 };
#define COLUMNS (BUSY_MS + 1)

/* Returns why there is nothing to add, or NULL. */
static const char *add_counters(uint64_t columns[COLUMNS], const char *name)
{
    AUTO_FREE char *line = block_text(name, "stat");
    char *rest = line;
    if (!line)
        return "the kernel's counters could not be read";
    for (int i = 0; i < COLUMNS; i++)
        columns[i] += strtoull(rest, &rest, 10);
    /* md and device mapper count whatever this switch says, in many kernels. */
    if (text_starts_with(name, "md") || text_starts_with(name, "dm-"))
        return NULL;
    return block_number(name, "queue/iostats") == 0 ? "its queue/iostats is off" : NULL;
}

/* A multipath drive's I/O is counted on its paths, and not always on the drive. */
static struct drive_sample sample_of(const struct mount *mount, struct device *drive)
{
    uint64_t columns[COLUMNS] = {0};
    const char *reason = mount->dax ? "a DAX mount makes no block I/O" : NULL;
    const struct strings counted =
        drive->paths.count ? drive->paths : (struct strings){&drive->name, 1};
    EACH(name, counted)
        if (!reason)
            reason = add_counters(columns, *name);
    return (struct drive_sample){.name = drive->name,
                                 .array = mount_device_name(mount),
                                 .reason = reason,
                                 .reads = columns[READS],
                                 .writes = columns[WRITES],
                                 .read_bytes = 512 * columns[READ_SECTORS],
                                 .write_bytes = 512 * columns[WRITE_SECTORS],
                                 .op_ms = columns[READ_MS] + columns[WRITE_MS],
                                 .busy_ms = columns[BUSY_MS]};
}

struct drive_samples drives_sample(struct mounts mounts)
{
    struct drive_samples samples = {0};
    AUTO_FREE struct devices drives = {0};
    EACH(mount, mounts) {
        devices_list_drives(mount->devices, &drives);
        for (size_t i = samples.count; i < drives.count; i++)
            *APPEND(samples) = sample_of(mount, &drives.items[i]);
    }
    return samples;
}

double drives_written_bytes(struct mounts mounts)
{
    EACH(mount, mounts)
        if (mount->devices.count == 0)
            return NAN;
    AUTO_FREE struct drive_samples samples = drives_sample(mounts);
    double bytes = 0;
    EACH(sample, samples)
        bytes += sample->reason ? NAN : (double)sample->write_bytes;
    return bytes;
}

void drives_sample_limits(struct devices stack, struct numbers *seconds)
{
    EACH(device, stack) {
        const struct io_limits *limits = &device->io_limits;
        if (limits->read_iops > 0 || limits->write_iops > 0 || limits->read_bytes_per_s > 0 ||
            limits->write_bytes_per_s > 0)
            cgroup_add_io_use(device->name, seconds);
        drives_sample_limits(device->members, seconds);
    }
}
