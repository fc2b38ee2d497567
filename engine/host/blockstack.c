#include "engine/host/blockstack.h"

#include <fnmatch.h>
#include <libgen.h>
#include <sys/sysmacros.h>

#include "engine/host/cgroup.h"
#include "engine/host/sysfs.h"

/* Real stacks have five layers at most; a captured tree could loop. */
#define DEEPEST_STACK 8

static char *resolved_name(const char *path, bool of_parent)
{
    AUTO_FREE char *real = realpath(path, NULL);
    return real ? xstrdup(strrchr(of_parent ? dirname(real) : real, '/') + 1) : NULL;
}

char *blockstack_name_of(const char *sysroot, dev_t device)
{
    AUTO_FREE char *path =
        xasprintf("%s/sys/dev/block/%u:%u", sysroot, major(device), minor(device));
    return resolved_name(path, false);
}

char *blockstack_parent_of(const char *sysroot, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/sys/class/block/%s", sysroot, name);
    return isnan(sysfs_number("%s/partition", path)) ? NULL : resolved_name(path, true);
}

void blockstack_partitions_of(const char *sysroot, const char *name, struct strings *names)
{
    AUTO(strings) entries = sysfs_entries("%s/sys/class/block/%s", sysroot, name);
    EACH(entry, entries)
        if (!isnan(sysfs_number("%s/sys/class/block/%s/%s/partition", sysroot, name, *entry)))
            strings_add(names, *entry);
}

struct strings blockstack_members_of(const char *sysroot, const char *name)
{
    AUTO_FREE char *parent = blockstack_parent_of(sysroot, name);
    struct strings names = sysfs_entries("%s/sys/class/block/%s/slaves", sysroot, name);
    if (parent)
        strings_add(&names, parent);
    return names;
}

char *blockstack_world_name(const char *sysroot, const char *name)
{
    /* NVMe, SCSI, virtio, device mapper, md and persistent memory, in that order. */
    static const char *const files[] = {"wwid",    "device/wwid", "serial",
                                        "dm/uuid", "md/uuid",     "device/uuid"};
    char *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(files); i++)
        found = sysfs_text("%s/sys/class/block/%s/%s", sysroot, name, files[i]);
    return found;
}

/* The paths of nvme0n1 are the hidden devices nvme0c0n1, nvme0c1n1 and so on. */
static void add_native_paths(const char *sysroot, const char *name, struct strings *names)
{
    AUTO_FREE char *pattern =
        xasprintf("%.*sc[0-9]*%s", (int)(strrchr(name, 'n') - name), name, strrchr(name, 'n'));
    AUTO(strings) all = sysfs_entries("%s/sys/class/block", sysroot);
    EACH(entry, all)
        if (fnmatch(pattern, *entry, 0) == 0)
            strings_add(names, *entry);
}

/* multipathd marks its maps. One made with dmsetup shows only by its members being one drive. */
static bool maps_paths(const char *sysroot, const char *name, const struct strings *members)
{
    AUTO_FREE char *uuid = sysfs_text("%s/sys/class/block/%s/dm/uuid", sysroot, name);
    AUTO_FREE char *first =
        members->count > 1 ? blockstack_world_name(sysroot, members->items[0]) : NULL;
    bool one_drive = first && !text_starts_with(text_or(uuid, ""), "LVM-");
    EACH(member, *members) {
        AUTO_FREE char *other = blockstack_world_name(sysroot, *member);
        one_drive = one_drive && text_equal(first, other);
    }
    return one_drive || text_starts_with(text_or(uuid, ""), "mpath-");
}

void blockstack_paths_of(const char *sysroot, const char *name, struct strings *names)
{
    AUTO(strings) members = blockstack_members_of(sysroot, name);
    if (text_starts_with(name, "nvme") && members.count == 0)
        add_native_paths(sysroot, name, names);
    else if (text_starts_with(name, "dm-") && maps_paths(sysroot, name, &members))
        strings_extend(names, &members);
}

bool blockstack_queues_on_paths(const struct device *drive)
{
    return drive->paths.count > 0 && text_starts_with(drive->name, "nvme");
}

/* Where the paths of a drive differ, this lists the scheduler of each. */
static char *scheduler_of(const struct device *node, const char *sysroot)
{
    if (!blockstack_queues_on_paths(node))
        return sysfs_choice("%s/sys/class/block/%s/queue/scheduler", sysroot, node->name);
    AUTO(strings) schedulers = {0};
    EACH(path, node->paths) {
        AUTO_FREE char *name =
            sysfs_choice("%s/sys/class/block/%s/queue/scheduler", sysroot, *path);
        if (name)
            strings_add_once(&schedulers, name);
    }
    return schedulers.count ? strings_join(&schedulers, ", ") : NULL;
}

/* The link of the nearest PCI device above an NVMe controller. */
static char *link_above(const char *path)
{
    AUTO_FREE char *folder = realpath(path, NULL);
    for (; folder && strstr(folder, "/devices/"); *strrchr(folder, '/') = 0) {
        AUTO_FREE char *speed = sysfs_text("%s/current_link_speed", folder);
        const double width = sysfs_number("%s/current_link_width", folder);
        if (speed)
            return width > 0 && !text_starts_with(speed, "Unknown")
                       ? xasprintf("%s x%.0f", speed, width)
                       : NULL;
    }
    return NULL;
}

/* With native multipath, `device` is a subsystem that links to its controllers. */
static char *pcie_link(const char *folder)
{
    AUTO_FREE char *device = xasprintf("%s/device", folder);
    char *link = link_above(device);
    AUTO(strings) entries = sysfs_entries("%s", device);
    for (size_t i = 0; !link && i < entries.count; i++) {
        AUTO_FREE char *controller = xasprintf("%s/%s", device, entries.items[i]);
        link = text_starts_with(entries.items[i], "nvme") ? link_above(controller) : NULL;
    }
    return link;
}

static void describe_drive(struct device *node, const char *folder, const char *name)
{
    const bool nvme = text_starts_with(name, "nvme");
    node->kind = DEVICE_DRIVE;
    node->model = sysfs_text("%s/device/model", folder);
    node->firmware = sysfs_text("%s/device/%s", folder, nvme ? "firmware_rev" : "rev");
    node->pcie_link = nvme ? pcie_link(folder) : NULL;
    node->write_cache = sysfs_text("%s/queue/write_cache", folder);
}

static void describe_mapped(struct device *node, const char *folder)
{
    AUTO_FREE char *uuid = sysfs_text("%s/dm/uuid", folder);
    node->kind = uuid && text_starts_with(uuid, "LVM-") ? DEVICE_LVM : DEVICE_DM;
    /* Multipath and some crypt devices are named after a drive's serial number. */
    if (node->kind == DEVICE_LVM)
        node->volume = sysfs_text("%s/dm/name", folder);
    const double least = sysfs_number("%s/queue/minimum_io_size", folder);
    const bool striped =
        node->members.count > 1 &&
        sysfs_number("%s/queue/optimal_io_size", folder) == least * (double)node->members.count;
    node->level = striped ? xstrdup("striped") : NULL;
    node->chunk_bytes = striped ? least : NAN;
}

/* A drive with several paths is one drive, which any of them describes. */
static void describe_whole(struct device *node, const char *sysroot, const char *name)
{
    const struct strings *paths = &node->paths;
    AUTO_FREE char *folder = xasprintf("%s/sys/class/block/%s", sysroot, name);
    node->level = sysfs_text("%s/md/level", folder);
    if (node->level) {
        node->kind = DEVICE_MD;
        node->chunk_bytes = sysfs_number("%s/md/chunk_size", folder);
    } else if (text_starts_with(name, "dm-") && paths->count) {
        AUTO_FREE char *path = xasprintf("%s/sys/class/block/%s", sysroot, paths->items[0]);
        describe_drive(node, path, paths->items[0]);
    } else if (text_starts_with(name, "dm-")) {
        describe_mapped(node, folder);
    } else if (text_starts_with(name, "loop")) {
        node->kind = DEVICE_LOOP;
        node->backing_file = sysfs_text("%s/loop/backing_file", folder);
        node->direct_io = sysfs_number("%s/loop/dio", folder) == 1;
    } else {
        describe_drive(node, folder, name);
    }

    node->scheduler = scheduler_of(node, sysroot);
    node->read_ahead_bytes = 1024 * sysfs_number("%s/queue/read_ahead_kb", folder);
    node->sector_bytes = sysfs_number("%s/queue/logical_block_size", folder);
    AUTO_FREE char *number = sysfs_text("%s/dev", folder);
    if (number)
        node->io_limits = cgroup_io_limits(sysroot, number);
}

static struct device describe(const char *sysroot, const char *name, int depth)
{
    AUTO_FREE char *parent = blockstack_parent_of(sysroot, name);

    struct device node = {.name = xstrdup(name),
                          .kind = DEVICE_PARTITION,
                          .size_bytes =
                              512 * sysfs_number("%s/sys/class/block/%s/size", sysroot, name)};
    if (!parent)
        blockstack_paths_of(sysroot, name, &node.paths);
    AUTO(strings) below = blockstack_members_of(sysroot, name);
    EACH(member, below)
        if (node.paths.count == 0 && depth < DEEPEST_STACK)
            *APPEND(node.members) = describe(sysroot, *member, depth + 1);
    if (!parent)
        describe_whole(&node, sysroot, name);
    return node;
}

struct device blockstack_describe(const char *sysroot, const char *name)
{
    return describe(sysroot, name, 0);
}
