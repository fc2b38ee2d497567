#include "engine/host/blockstack.h"

#include <fnmatch.h>
#include <sys/sysmacros.h>

#include "engine/host/cgroup.h"
#include "engine/host/sysfs.h"

/* Real stacks have five layers at most; a captured tree could loop. */
#define MAX_LAYERS 8

char *blockstack_name_of(dev_t device)
{
    return sysfs_real_name("/sys/dev/block/%u:%u", major(device), minor(device));
}

char *blockstack_parent_of(const char *name)
{
    if (isnan(block_number(name, "partition")))
        return NULL;
    return sysfs_real_name("/sys/class/block/%s/..", name);
}

struct strings blockstack_members_of(const char *name)
{
    AUTO_FREE char *parent = blockstack_parent_of(name);
    struct strings names = sysfs_entries("/sys/class/block/%s/slaves", name);
    if (parent)
        strings_add(&names, parent);
    return names;
}

char *blockstack_world_name(const char *name)
{
    /* NVMe, SCSI, virtio, device mapper, md and persistent memory, in that order. */
    static const char *const files[] = {"wwid",    "device/wwid", "serial",
                                        "dm/uuid", "md/uuid",     "device/uuid"};
    char *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(files); i++)
        found = block_text(name, files[i]);
    return found;
}

/* The paths of nvme0n1 are the hidden devices nvme0c0n1, nvme0c1n1 and so on. */
static struct strings native_paths(const char *name)
{
    const char *namespace = strrchr(name, 'n');
    AUTO_FREE char *pattern = xasprintf("%.*sc[0-9]*%s", (int)(namespace - name), name, namespace);
    AUTO(strings) all = sysfs_entries("/sys/class/block");
    struct strings paths = {0};
    EACH(entry, all)
        if (fnmatch(pattern, *entry, 0) == 0)
            strings_add(&paths, *entry);
    return paths;
}

/* multipathd marks its maps. One made with dmsetup shows only by its members being one drive. */
static bool maps_paths(const char *name, struct strings members)
{
    AUTO_FREE char *uuid = block_text(name, "dm/uuid");
    if (text_starts_with(uuid, "mpath-"))
        return true;
    if (text_starts_with(uuid, "LVM-") || members.count < 2)
        return false;
    AUTO_FREE char *first = blockstack_world_name(members.items[0]);
    EACH(member, members) {
        AUTO_FREE char *other = blockstack_world_name(*member);
        if (!text_equal(first, other))
            return false;
    }
    return true;
}

struct strings blockstack_paths_of(const char *name)
{
    struct strings members = blockstack_members_of(name);
    if (text_starts_with(name, "nvme") && members.count == 0)
        return native_paths(name);
    if (!text_starts_with(name, "dm-") || !maps_paths(name, members))
        strings_free(&members);
    return members;
}

bool blockstack_queues_on_paths(const struct device *drive)
{
    return drive->paths.count > 0 && text_starts_with(drive->name, "nvme");
}

/* Where the paths of a drive differ, this lists the scheduler of each. */
static char *scheduler_of(struct device *node)
{
    const struct strings queues =
        blockstack_queues_on_paths(node) ? node->paths : (struct strings){&node->name, 1};
    AUTO(strings) schedulers = {0};
    EACH(queue, queues) {
        AUTO_FREE char *name = sysfs_choice("/sys/class/block/%s/queue/scheduler", *queue);
        if (name)
            strings_add_once(&schedulers, name);
    }
    return schedulers.count ? strings_join(&schedulers, ", ") : NULL;
}

/* The link of the nearest PCI device above the folder of an NVMe controller. */
static char *link_above(const char *folder)
{
    AUTO_FREE char *name = sysfs_real_name("%s", folder);
    if (!name || !*name || text_equal(name, "devices"))
        return NULL;
    AUTO_FREE char *speed = sysfs_text("%s/current_link_speed", folder);
    if (!speed) {
        AUTO_FREE char *parent = xasprintf("%s/..", folder);
        return link_above(parent);
    }
    const double width = sysfs_number("%s/current_link_width", folder);
    if (width > 0 && !text_starts_with(speed, "Unknown"))
        return xasprintf("%s x%.0f", speed, width);
    return NULL;
}

/* With native multipath, `device` is a subsystem that links to its controllers. */
static char *pcie_link(const char *name)
{
    AUTO_FREE char *device = xasprintf("/sys/class/block/%s/device", name);
    char *link = link_above(device);
    AUTO(strings) entries = sysfs_entries("%s", device);
    EACH(entry, entries) {
        AUTO_FREE char *controller = xasprintf("%s/%s", device, *entry);
        if (!link && text_starts_with(*entry, "nvme"))
            link = link_above(controller);
    }
    return link;
}

static void describe_drive(struct device *node, const char *name)
{
    const bool nvme = text_starts_with(name, "nvme");
    node->kind = DEVICE_DRIVE;
    node->model = block_text(name, "device/model");
    node->firmware = block_text(name, nvme ? "device/firmware_rev" : "device/rev");
    node->pcie_link = nvme ? pcie_link(name) : NULL;
    node->write_cache = block_text(name, "queue/write_cache");
    node->solid_state = block_number(name, "queue/rotational") == 0;
}

static void describe_mapped(struct device *node, const char *name)
{
    AUTO_FREE char *uuid = block_text(name, "dm/uuid");
    node->kind = text_starts_with(uuid, "LVM-") ? DEVICE_LVM : DEVICE_DM;
    /* Multipath and some crypt devices are named after a drive's serial number. */
    if (node->kind == DEVICE_LVM)
        node->volume = block_text(name, "dm/name");
    const double min_bytes = block_number(name, "queue/minimum_io_size");
    const bool striped = node->members.count > 1 && block_number(name, "queue/optimal_io_size") ==
                                                        min_bytes * (double)node->members.count;
    node->level = striped ? xstrdup("striped") : NULL;
    node->chunk_bytes = striped ? min_bytes : NAN;
}

/* A drive with several paths is one drive, which any of them describes. */
static void describe_whole(struct device *node, const char *name)
{
    node->level = block_text(name, "md/level");
    if (node->level) {
        node->kind = DEVICE_MD;
        node->chunk_bytes = block_number(name, "md/chunk_size");
    } else if (text_starts_with(name, "dm-") && node->paths.count) {
        describe_drive(node, node->paths.items[0]);
    } else if (text_starts_with(name, "dm-")) {
        describe_mapped(node, name);
    } else if (text_starts_with(name, "loop")) {
        node->kind = DEVICE_LOOP;
        node->backing_file = block_text(name, "loop/backing_file");
        node->direct_io = block_number(name, "loop/dio") == 1;
    } else {
        describe_drive(node, name);
    }
    node->scheduler = scheduler_of(node);
    node->read_ahead_bytes = 1024 * block_number(name, "queue/read_ahead_kb");
    node->sector_bytes = block_number(name, "queue/logical_block_size");
    node->io_limits = cgroup_io_limits(name);
}

static struct device describe(const char *name, int depth)
{
    struct device node = {.name = xstrdup(name),
                          .kind = DEVICE_PARTITION,
                          .size_bytes = 512 * block_number(name, "size"),
                          .paths = blockstack_paths_of(name)};
    AUTO(strings) below = blockstack_members_of(name);
    EACH(member, below)
        if (node.paths.count == 0 && depth < MAX_LAYERS)
            *APPEND(node.members) = describe(*member, depth + 1);
    if (isnan(block_number(name, "partition")))
        describe_whole(&node, name);
    return node;
}

struct device blockstack_describe(const char *name)
{
    return describe(name, 0);
}
