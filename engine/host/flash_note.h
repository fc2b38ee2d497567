/* The note that aiload precondition keeps at the top of a mount. It says how far the work has come,
 * and afterwards what was done. It lives in the file system, so a new mkfs takes it away. */
#pragma once

#include "reports/system/mount.h"

#define FLASH_NOTE_FILE ".aiload-precondition.json"
#define FLASH_NOTE_FORMAT 1

struct flash_note {
    uint64_t format;
    char *fingerprint; /* of the file system, so that a copy of the note counts nowhere else */
    uint64_t capacity_bytes; /* of the file system then */
    struct preconditioning done;

    /* What unfinished work goes on from. Each stream has files of its own. */
    uint64_t streams, files_per_stream, file_bytes;
    uint64_t overwritten_bytes; /* by each stream, from its first file on */
};
DECLARE_FIELDS(flash_note);

/* Fills a zeroed note. Without a sound one for this file system, it stays zeroed. */
bool flash_note_read(const struct mount *mount, struct flash_note *note);
bool flash_note_write(const struct mount *mount, const struct flash_note *note,
                      struct error *error);

/* Fills in the mount's `preconditioned`. */
void flash_note_describe(struct mount *mount);

/* For work that may remove files on the mount: keeps in the note what has undone the
 * preconditioning, since a later remount would hide that. Without leave to write there, it does
 * nothing. */
void flash_note_keep_undoing(const struct mount *mount);

/* Whether the mount hands the blocks of removed files back to the drives. */
bool mount_discards(const struct mount *mount);
/* Whether systemd does that for all mounts, once a week. */
bool fstrim_timer_is_enabled(void);
