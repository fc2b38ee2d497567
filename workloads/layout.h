/* The files of a job: their number, sizes and names. Seed, load and engine change none of it. */
#pragma once

#include "config/base/units.h"
#include "workloads/workload.h"

/* Holds the longest name with the largest numbers. */
#define LAYOUT_PATH_SIZE 96

struct stream_id {
    uint32_t job;
    uint16_t component, instance;
};

/* Of one file, and of all. */
uint64_t file_set_size(const struct file_set *files, uint32_t index);
uint64_t file_set_bytes(const struct file_set *files);

/* Each of these is for one job. */
uint64_t layout_job_bytes(const struct workload *workload);
uint64_t layout_job_files(const struct workload *workload);
uint64_t layout_job_folders(const struct workload *workload);

/* Cuts a job's files down to at most `bytes`: fewer of them first, then shorter ones. */
bool layout_shrink(struct workload *workload, uint64_t bytes, struct error *error);
/* The least size that layout_shrink accepts. */
uint64_t layout_least_bytes(const struct workload *workload);

/* Relative to the set: "job-7", "job-7/AI_SF-2", "job-7/AI_SF-2/dir-1/file-230.dat". */
struct label layout_job_folder(uint32_t job);
struct label layout_stream_folder(const struct workload *workload, struct stream_id stream);
void layout_file_path(const struct workload *workload, struct stream_id stream, uint32_t file,
                      char path[LAYOUT_PATH_SIZE]);

/* What each block of that file carries to say whose it is. */
uint64_t layout_file_identity(struct stream_id stream, uint32_t file);
