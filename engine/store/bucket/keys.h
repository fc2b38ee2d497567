/* The names of aiload's objects below a bucket's root, and which names are aiload's own.
 *
 *   .aiload                                    the marker
 *   .lease-TEAM-MACHINE-PID                    a process that is using the prefix
 *   SET/manifest.json
 *   SET/job-7/SAMPLES-0/dir-1/file-230.dat     as on a mount
 *   SET/scratch/job-7/_checkpoints/3.ckpt      what a point makes and removes again
 *   SET/scratch/job-7/.../NAME.upload          says that NAME may have an unfinished upload */
#pragma once

#include "engine/store/bucket/request.h"
#include "engine/store/bucket/versions.h"
#include "engine/store/manifest.h"

#define LEASE_PREFIX ".lease-"
#define SCRATCH_FOLDER "scratch/"
#define UPLOAD_NOTE_SUFFIX ".upload"

struct lease;

/* The handle of a set in a bucket. */
struct object_set {
    struct bucket *bucket;
    char *name;
    struct manifest manifest;
    struct lease *lease; /* NULL unless it is open */
    char *manifest_text; /* likewise */
    struct versions versions;
    bool is_untidy; /* Its scratch files could not be removed. */
};

/* Encrypted objects read at another speed, so they are a set of their own. */
struct label keys_set_name(const struct workload *workload, bool is_encrypted);
/* The name of the set that the key lies in, if a set could have that name; otherwise NULL. The
 * caller frees it. */
char *keys_set_of(const char *key);

/* A request for the object that has this path in the layout. */
struct request keys_request(const struct object_set *set, enum request_kind kind, const char *path);
/* Likewise, for the note of its upload. */
struct request keys_note_request(const struct object_set *set, enum request_kind kind,
                                 const char *path);

/* The rest take a key below the root. This one finds which of the set's files the key names. */
bool keys_locate(const struct object_set *set, const char *key, struct stream_id *stream,
                 uint32_t *file);
/* Whether it is a scratch file or a note of the set. */
bool keys_is_scratch(const struct object_set *set, const char *key);
/* The path in the layout whose upload the key notes, or NULL. The caller frees it. */
char *keys_noted_path(const struct object_set *set, const char *key);
