/* The files of a job: their number, sizes and names. Seed, load and engine change none of it. */
#pragma once

#include "workloads/workload.h"

/* Holds the longest name with the largest numbers. */
#define DATA_ROOT_NAME "aiload-data" /* on a mount, above all its data sets */
#define LAYOUT_PATH_SIZE 96
#define MAX_FILES_OF_SET 10000000
/* In place of a component's number, for the thread that writes a job's side files. */
#define SIDE_STREAM MAX_COMPONENTS

struct stream_id {
    uint32_t job;
    uint16_t component, instance;
};

/* Of one file, and of all. */
uint64_t file_set_size(const struct file_set *files, uint32_t index);
uint64_t file_set_bytes(const struct file_set *files);
/* No file is larger. */
uint64_t file_set_largest(const struct file_set *files);

/* Each of these is for one job. */
uint64_t layout_job_bytes(const struct workload *workload);
uint64_t layout_job_files(const struct workload *workload);
uint64_t layout_job_folders(const struct workload *workload);

/* The most that its streams' scratch files come to. */
uint64_t layout_scratch_bytes(const struct workload *workload);
uint64_t layout_scratch_files(const struct workload *workload);

/* Cuts a job's files down to at most `bytes`: fewer of them first, then shorter ones. A corpus
 * only changes its number of files, and can also grow. */
bool layout_resize(struct workload *workload, uint64_t bytes, struct error *error);
/* The least size that layout_resize accepts. */
uint64_t layout_min_bytes(const struct workload *workload);
/* The least that aiload would choose by itself: of a corpus, a file for each stream. */
uint64_t layout_min_apt_bytes(const struct workload *workload);

/* Relative to the set: "job-7", "job-7/AI_SF-2", "job-7/AI_SF-2/dir-1/file-230.dat". */
struct label layout_job_folder(uint32_t job);
struct label layout_stream_folder(const struct workload *workload, struct stream_id stream);
void layout_file_path(const struct workload *workload, struct stream_id stream, uint32_t file,
                      char path[LAYOUT_PATH_SIZE]);

/* What a point makes and removes again: "job-7/_scratch-0-2/5.tmp", "job-7/_checkpoints/3.ckpt". No
 * component's name starts with _. */
struct label layout_scratch_folder(struct stream_id stream);
void layout_scratch_path(struct stream_id stream, uint32_t number, bool is_final,
                         char path[LAYOUT_PATH_SIZE]);

/* The file of a KV cache's chunk, in the scratch folder of the one job. The files that take a slot
 * in turn have the same folders, so those cannot grow in number. */
struct chunk_name {
    uint32_t slot;
    uint64_t serial;
    bool is_hashed; /* "3f2/a0_g0/3f2a0....bin", and otherwise without the folders */
};
void layout_chunk_path(struct chunk_name name, bool is_final, char path[LAYOUT_PATH_SIZE]);
/* Within a scratch folder, and so many folders below that. */
bool layout_is_chunk_folder(const char *name, uint32_t depth);

/* Whether `name` is prefix + number + suffix, exactly as the layout spells it, and below `bound`.
 */
bool layout_is_numbered(const char *name, const char *prefix, const char *suffix, uint64_t bound,
                        uint64_t *number);
bool layout_is_job_folder(const char *name, uint64_t *job);
bool layout_is_scratch_folder(const char *name);
bool layout_is_scratch_file(const char *name);

/* Its number among all the files of its job. */
uint64_t layout_file_index(const struct workload *workload, struct stream_id stream, uint32_t file);

/* What each block of that file carries to say whose it is. */
uint64_t layout_file_identity(struct stream_id stream, uint32_t file);
