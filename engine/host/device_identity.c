#include "engine/host/device_identity.h"

#include <linux/loop.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <xxhash.h>

#include "config/base/files.h"
#include "config/base/words.h"
#include "engine/host/blockstack.h"
#include "engine/host/spawn.h"
#include "engine/host/sysfs.h"

/* sysfs counts in these, whatever the device's own sectors are. */
#define SYSFS_SECTOR_BYTES 512

static uint64_t hash_of(const char *text)
{
    return XXH64(text, strlen(text), 0);
}

static uint64_t attribute(const char *name, const char *file)
{
    return (uint64_t)fmax(0, block_number(name, file));
}

static struct device_identity whole_medium(const char *description, bool lasting)
{
    return (struct device_identity){.medium = hash_of(description),
                                    .fingerprint = label_of("%016" PRIx64, hash_of(description)),
                                    .lasting = lasting};
}

char *boot_id(void)
{
    char *id = sysfs_text("/proc/sys/kernel/random/boot_id");
    return id ? id : xstrdup("");
}

/* diskseq (Linux 5.15) is never given out twice in a boot, though the name is. */
static struct device_identity for_this_boot(const char *name)
{
    AUTO_FREE char *boot = boot_id();
    return whole_medium(label_of("%s %" PRIu64 " %s", boot, attribute(name, "diskseq"), name).text,
                        false);
}

/* The kernel's word holds even where the file was deleted, or lies in another mount namespace. */
static struct loop_info64 loop_backing(const char *name, const struct statx *by_path)
{
    struct loop_info64 info = {.lo_device = makedev(by_path->stx_dev_major, by_path->stx_dev_minor),
                               .lo_rdevice =
                                   makedev(by_path->stx_rdev_major, by_path->stx_rdev_minor),
                               .lo_inode = by_path->stx_ino};
    AUTO_CLOSE const int fd = open(label_of("/dev/%s", name).text, O_RDONLY | O_CLOEXEC);
    ioctl(fd, LOOP_GET_STATUS64, &info);
    return info;
}

static struct device_identity loop_medium(const char *name, const char *path)
{
    struct statx file = {0};
    statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &file);
    const struct loop_info64 backing = loop_backing(name, &file);
    AUTO_FREE char *beneath = blockstack_name_of(backing.lo_rdevice);
    if (beneath)
        return device_identify(beneath);
    /* Inode numbers are reused at once, so only the time of birth tells a new file from the old. */
    struct device_identity identity =
        (file.stx_mask & STATX_BTIME) && file.stx_ino == backing.lo_inode
            ? whole_medium(label_of("%llu %lld.%u", file.stx_ino, file.stx_btime.tv_sec,
                                    file.stx_btime.tv_nsec)
                               .text,
                           true)
            : for_this_boot(name);
    if (backing.lo_inode)
        identity.medium = hash_of(label_of("%llu %llu", backing.lo_device, backing.lo_inode).text);
    return identity;
}

/* What the device lies on, or is. */
static struct device_identity medium_of(const char *name)
{
    AUTO_FREE char *parent = blockstack_parent_of(name);
    AUTO_FREE char *file = block_text(name, "loop/backing_file");
    AUTO(strings) paths = blockstack_paths_of(name);
    if (parent)
        return device_identify(parent);
    if (file)
        return loop_medium(name, file);
    AUTO_FREE char *world_name = blockstack_world_name(paths.count ? paths.items[0] : name);
    return world_name ? whole_medium(world_name, true) : for_this_boot(name);
}

struct device_identity device_identify(const char *name)
{
    struct device_identity identity = medium_of(name);
    identity.first_byte +=
        SYSFS_SECTOR_BYTES * attribute(name, "start") + attribute(name, "loop/offset");
    identity.size_bytes = SYSFS_SECTOR_BYTES * attribute(name, "size");
    identity.fingerprint = label_of("%.16s+%" PRIu64 "+%" PRIu64, identity.fingerprint.text,
                                    identity.first_byte, identity.size_bytes);
    return identity;
}

static bool extents_overlap(struct device_identity a, struct device_identity b)
{
    return a.medium == b.medium && a.first_byte < b.first_byte + b.size_bytes &&
           b.first_byte < a.first_byte + a.size_bytes;
}

/* The lines of a device-mapper table. Nothing stops two of them naming the same sectors. */
static struct strings table_of(const char *name)
{
    AUTO_FREE char *title = block_text(name, "dm/name");
    AUTO(strings) words = {0};
    AUTO_FREE char *table = NULL;
    WORDS_ADD(&words, "dmsetup", "table", "--", title);
    return strings_of(title && spawn_run(&words, &table, IGNORED) ? table : "", "\n");
}

/* The sectors beneath a line "START LENGTH linear DEVICE OFFSET"; none for other targets. */
static struct device_identity extent_of(const char *line)
{
    AUTO(strings) words = strings_of(line, " ");
    if (words.count != 5 || !text_equal(words.items[2], "linear"))
        return (struct device_identity){0};
    return (struct device_identity){
        .medium = hash_of(words.items[3]),
        .first_byte = SYSFS_SECTOR_BYTES * strtoull(words.items[4], NULL, 10),
        .size_bytes = SYSFS_SECTOR_BYTES * strtoull(words.items[1], NULL, 10)};
}

static bool tables_overlap(const char *a, const char *b)
{
    AUTO(strings) a_lines = table_of(a);
    AUTO(strings) b_lines = table_of(b);
    EACH(one, a_lines)
        EACH(other, b_lines)
            if (extents_overlap(extent_of(*one), extent_of(*other)))
                return true;
    return false;
}

static bool share_a_member(const char *a, const char *b)
{
    AUTO(strings) a_members = blockstack_members_of(a);
    AUTO(strings) b_members = blockstack_members_of(b);
    EACH(member, a_members)
        if (strings_contain(&b_members, *member))
            return true;
    return false;
}

bool devices_overlap(const char *a, const char *b)
{
    return text_equal(a, b) || extents_overlap(device_identify(a), device_identify(b)) ||
           (share_a_member(a, b) && tables_overlap(a, b));
}

bool device_is_among(const char *name, const struct strings *fingerprints)
{
    const struct device_identity identity = device_identify(name);
    if (strings_contain(fingerprints, identity.fingerprint.text))
        return true;
    AUTO(strings) members = blockstack_members_of(name);
    EACH(member, members)
        if (!device_is_among(*member, fingerprints))
            return false;
    /* An array that is not yet made has a name, and nothing to harm. */
    return members.count > 0 || identity.size_bytes == 0;
}
