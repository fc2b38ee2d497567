#include "engine/host/nfs_counters.h"

#include <libmount/libmount.h>

#include "config/base/files.h"

/* The columns of the line "bytes:", and of the line for a kind of RPC. */
enum { FROM_SERVER = 4, TO_SERVER };
enum { COUNT, TRANSMISSIONS, TIMEOUTS, QUEUE_MS = 5, ROUND_TRIP_MS, COLUMNS };

/* From the table of mounts, since asking the mount itself could hang. */
static dev_t superblock_at(struct libmnt_table *table, const char *mount_point)
{
    struct libmnt_fs *fs = mnt_table_find_target(table, mount_point, MNT_ITER_BACKWARD);
    return fs ? mnt_fs_get_devno(fs) : 0;
}

static bool is_counted(struct libmnt_table *table, struct nfs_samples counted,
                       const char *mount_point)
{
    EACH(sample, counted)
        if (superblock_at(table, sample->mount_point) == superblock_at(table, mount_point))
            return true;
    return false;
}

struct nfs_samples nfs_find_counted(struct mounts mounts)
{
    struct nfs_samples counted = {0};
    struct libmnt_table *table = mnt_new_table_from_file("/proc/self/mountinfo");
    EACH(mount, mounts)
        if (mount_is_nfs(mount) && !is_counted(table, counted, mount->mount_point))
            *APPEND(counted) =
                (struct nfs_sample){.mount_point = mount->mount_point, .source = mount->source};
    mnt_unref_table(table);
    return counted;
}

/* The text from the heading of the last mount there, which hides any others; or NULL. */
static const char *find_heading(const char *mountstats, const char *mount_point)
{
    AUTO_FREE char *escaped = must_have(mnt_mangle(mount_point));
    AUTO_FREE char *heading = xasprintf(" mounted on %s with fstype nfs", escaped);
    const char *last = NULL;
    for (const char *at = mountstats; (at = strstr(at, heading)); at++)
        last = at;
    return last;
}

static void parse_lines(struct nfs_sample *sample, char *rest)
{
    bool is_of_rpcs = false;
    for (char *line; (line = text_next_line(&rest)) && !text_starts_with(line, "device ");) {
        is_of_rpcs = is_of_rpcs || strstr(line, "per-op statistics");
        const char *name = text_trim(strsep(&line, ":"));
        double columns[COLUMNS] = {0};
        for (size_t i = 0; line && i < COLUMNS; i++)
            columns[i] = strtod(line, &line);
        if (text_equal(name, "bytes")) {
            sample->read_bytes = columns[FROM_SERVER];
            sample->write_bytes = columns[TO_SERVER];
        } else if (line && is_of_rpcs && sample->kind_count < MAX_RPC_KINDS) {
            struct rpc_counters *kind = &sample->kinds[sample->kind_count++];
            *kind = (struct rpc_counters){.count = columns[COUNT],
                                          columns[TRANSMISSIONS],
                                          columns[TIMEOUTS],
                                          columns[QUEUE_MS],
                                          columns[ROUND_TRIP_MS]};
            text_copy(kind->name, sizeof kind->name, name);
        }
    }
}

struct nfs_samples nfs_samples_parse(struct nfs_samples counted, const char *mountstats)
{
    struct nfs_samples samples = {0};
    EACH(mount, counted) {
        AUTO_FREE char *lines =
            text_clone(find_heading(text_or(mountstats, ""), mount->mount_point));
        struct nfs_sample *sample = APPEND(samples);
        *sample = (struct nfs_sample){.mount_point = mount->mount_point, mount->source, NAN, NAN};
        parse_lines(sample, lines);
    }
    return samples;
}

struct nfs_samples nfs_sample(struct nfs_samples counted)
{
    AUTO(bytes) mountstats = {0};
    if (counted.count)
        file_read("/proc/self/mountstats", 256 * MIB, &mountstats, IGNORED);
    return nfs_samples_parse(counted, mountstats.data);
}
