#include "engine/provision/recipe.h"

#include <xxhash.h>

#include "config/base/files.h"
#include "config/base/words.h"

#define LVM_DEFAULT_EXTENT_BYTES (4 * MIB)

static bool choose_chunk(struct recipe *recipe, const char *text, struct error *error)
{
    uint64_t bytes = 0;
    if (!parse_size(text, &bytes, error))
        return fail_at(error, "--chunk");
    recipe->chunk_bytes = bytes;
    /* mdadm takes a bare number as KiB, and our other sizes take it as bytes. */
    const bool bare = !text[strspn(text, "0123456789")];
    if (bare || bytes < 4 * KIB || bytes > GIB || __builtin_popcountll(bytes) != 1)
        return refuse(
            error, "bad-value",
            "--chunk: %.80s must be a power of two from 4K to 1G, with its unit, as in 512K", text);
    return true;
}

/* Such options would reach a device or file that was never checked. */
static bool check_confined(const char *option, const char *text, struct error *error)
{
    static const char reaching[] =
        "logdev rtdev device journal_dev journal_path name file bind rbind move remount loop --";
    AUTO(strings) words = {0};
    AUTO(strings) pieces = {0};
    if (!strings_split_words(&words, text, error))
        return fail_at(error, "%s", option);
    EACH(word, words)
        strings_split(&pieces, *word, ",=");
    EACH(each_piece, pieces) {
        const char *piece = *each_piece;
        if (strchr(piece, '/') || (access(piece, F_OK) == 0 && !is_folder(piece)) ||
            text_is_one_of(*piece == '-' && strlen(piece) > 2 ? piece + 2 : piece, reaching))
            return refuse(error, "unsafe-option",
                          "%s: '%s' could affect a device or file that aiload has not checked; "
                          "leave it out, or build this mount by hand",
                          option, piece);
    }
    return true;
}

bool recipe_choose(struct recipe *recipe, const char *fs, const char *chunk,
                   const char *mkfs_options, const char *mount_options, struct error *error)
{
    static const char *const systems[] = {"xfs", "ext4", "btrfs", NULL};
    unsigned system = 0;
    if (fs && !parse_choice(fs, CHOICES(systems), &system, error))
        return fail_at(error, "--fs");
    recipe->fs = systems[system];
    recipe->mkfs_options = text_or(mkfs_options, "");
    recipe->mount_options = text_or(mount_options, "noatime");
    if (!*recipe->mount_options)
        recipe->mount_options = "defaults";
    return choose_chunk(recipe, text_or(chunk, "512K"), error) &&
           check_confined("--mkfs-options", recipe->mkfs_options, error) &&
           check_confined("--mount-options", recipe->mount_options, error);
}

static struct label free_md_device(void)
{
    unsigned number = 0;
    while (access(label_of("/sys/block/md%u", number).text, F_OK) == 0)
        number++;
    return label_of("/dev/md%u", number);
}

static void plan_md(const struct recipe *recipe, const struct strings *members, struct build *build)
{
    build->volume = "md";
    text_copy(build->device, sizeof build->device, free_md_device().text);
    struct step *step =
        SCRIPT_ADD(&build->script, "mdadm", "--create", build->device, "--run", "--metadata=1.2",
                   "--level=0", label_of("--chunk=%" PRIu64, recipe->chunk_bytes / KIB).text,
                   label_of("--raid-devices=%zu", members->count).text);
    strings_extend(&step->words, members);
    WORDS_ADD(&step->undo[0], "mdadm", "--stop", build->device);
    WORDS_ADD(&step->undo[1], "mdadm", "--zero-superblock");
    strings_extend(&step->undo[1], members);
}

static void plan_lvm(const struct recipe *recipe, const struct strings *members,
                     struct build *build)
{
    /* Named after its devices, so that undoing it can never remove somebody else's group. */
    AUTO_FREE char *fingerprints = strings_join(&build->script.devices, " ");
    const struct label group =
        label_of("aiload_%08x", XXH32(fingerprints, strlen(fingerprints), 0));
    const struct label chunk = label_of("%" PRIu64 "k", recipe->chunk_bytes / KIB);
    build->volume = "lvm";
    text_copy(build->device, sizeof build->device,
              label_of("/dev/mapper/%s-data", group.text).text);
    struct step *step = SCRIPT_ADD(&build->script, "pvcreate");
    strings_extend(&step->words, members);
    strings_add(&step->undo[0], "pvremove");
    strings_extend(&step->undo[0], members);
    step = SCRIPT_ADD(&build->script, "vgcreate");
    /* lvcreate would cut a stripe that is larger than an extent down to one extent. */
    if (members->count > 1 && recipe->chunk_bytes > LVM_DEFAULT_EXTENT_BYTES)
        WORDS_ADD(&step->words, "--physicalextentsize", chunk.text);
    strings_add(&step->words, group.text);
    strings_extend(&step->words, members);
    WORDS_ADD(&step->undo[0], "vgremove", group.text);
    step =
        SCRIPT_ADD(&build->script, "lvcreate", "--yes", "--name", "data", "--extents", "100%FREE");
    if (members->count > 1)
        WORDS_ADD(&step->words, "--stripes", label_of("%zu", members->count).text, "--stripesize",
                  chunk.text);
    strings_add(&step->words, group.text);
    WORDS_ADD(&step->undo[0], "lvremove", "--yes", label_of("%s/data", group.text).text);
}

/* mke2fs heeds only its last -E, so the user's are joined to ours, after them, to override them. */
static void add_ext4_options(const struct recipe *recipe, const struct strings *given,
                             struct strings *words)
{
    AUTO(strings) extended = {0};
    AUTO(strings) others = {0};
    /* Lazy initialisation would go on writing during the first points. */
    WORDS_ADD(&extended, "lazy_itable_init=0", "lazy_journal_init=0");
    if (recipe->keeps_allocation)
        strings_add(&extended, "nodiscard");
    for (size_t i = 0; i < given->count; i++) {
        const char *word = given->items[i];
        const size_t flags = *word == '-' ? strspn(word + 1, "cjnqvDFKSV") : 0; /* as in -qE */
        const char *value = *word == '-' && word[1 + flags] == 'E' ? word + 2 + flags : NULL;
        if (!value || (!*value && i + 1 == given->count)) {
            strings_add(&others, word);
            continue;
        }
        if (flags)
            strings_addf(&others, "%.*s", (int)flags + 1, word);
        strings_add(&extended, *value ? value : given->items[++i]);
    }
    AUTO_FREE char *list = strings_join(&extended, ",");
    WORDS_ADD(words, "-E", list);
    strings_extend(words, &others);
}

static void plan_mkfs(const struct recipe *recipe, size_t stripes, struct build *build)
{
    const bool is_ext4 = text_equal(recipe->fs, "ext4");
    const uint64_t chunk_kib = recipe->chunk_bytes / KIB;
    const bool own_geometry = strstr(recipe->mkfs_options, "sw=") ||
                              strstr(recipe->mkfs_options, "swidth=") ||
                              strstr(recipe->mkfs_options, "noalign");
    struct step *step = SCRIPT_ADD(&build->script, label_of("mkfs.%s", recipe->fs).text);
    /* A new array can show an old file system from its members' past. A bare device keeps mkfs's
     * own guard. */
    if (!text_equal(build->volume, "none"))
        strings_add(&step->words, is_ext4 ? "-F" : "-f");
    if (text_equal(recipe->fs, "xfs") && stripes > 1 && !own_geometry)
        WORDS_ADD(&step->words, "-d", label_of("su=%" PRIu64 "k,sw=%zu", chunk_kib, stripes).text);
    AUTO(strings) given = {0};
    strings_split_words(&given, recipe->mkfs_options, IGNORED);
    if (!is_ext4 && recipe->keeps_allocation)
        strings_add(&step->words, "-K");
    if (is_ext4)
        add_ext4_options(recipe, &given, &step->words);
    else
        strings_extend(&step->words, &given);
    strings_add(&step->words, build->device);
    WORDS_ADD(&step->undo[0], "wipefs", "--all", build->device);
}

static void plan_mount(const struct recipe *recipe, struct build *build)
{
    build->makes_mount_point = !is_folder(recipe->mount_point);
    if (build->makes_mount_point)
        WORDS_ADD(&SCRIPT_ADD(&build->script, "mkdir", "-p", recipe->mount_point)->undo[0], "rmdir",
                  recipe->mount_point);
    build->mount_step = build->script.count;
    WORDS_ADD(&SCRIPT_ADD(&build->script, "mount", "-t", recipe->fs, "-o", recipe->mount_options,
                          build->device, recipe->mount_point)
                   ->undo[0],
              "umount", recipe->mount_point);
    uint64_t user = 0;
    uint64_t group = 0;
    const char *user_text = getenv("SUDO_UID");
    const char *group_text = getenv("SUDO_GID");
    if (user_text && group_text && parse_count(user_text, &user, IGNORED) &&
        parse_count(group_text, &group, IGNORED))
        SCRIPT_ADD(&build->script, "chown", label_of("%" PRIu64 ":%" PRIu64, user, group).text,
                   recipe->mount_point);
}

void recipe_plan(const struct recipe *recipe, struct vetted devices, struct build *build)
{
    AUTO(strings) members = {0};
    *build = (struct build){.volume = "none"};
    text_copy(build->device, sizeof build->device, devices.items[0].path);
    EACH(device, devices) {
        strings_add(&members, device->path);
        strings_add(&build->script.devices, text_or(device->fingerprint, ""));
        EACH(path, device->wipe)
            SCRIPT_ADD(&build->script, "wipefs", "--all", *path);
    }
    const size_t first_to_build = build->script.count;
    if (recipe->volume == VOLUME_LVM)
        plan_lvm(recipe, &members, build);
    else if (members.count > 1)
        plan_md(recipe, &members, build);
    plan_mkfs(recipe, members.count, build);
    strings_extend(&build->script.items[first_to_build].blank, &members);
    plan_mount(recipe, build);
}
