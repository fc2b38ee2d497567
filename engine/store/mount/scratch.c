#include "engine/store/mount/scratch.h"

#include "engine/store/mount/data_root.h"
#include "workloads/load_kind.h"

/* Each of these returns the bytes that it found. */
static uint64_t visit_folder(int parent_fd, const char *name, uint32_t depth, bool removes)
{
    AUTO_CLOSE const int fd = data_root_open_folder(parent_fd, name, false);
    AUTO(strings) files = {0};
    uint64_t bytes = 0;
    if (fd < 0 || !folder_list_at(fd, ".", &files))
        return 0;
    EACH(file, files) {
        struct stat status;
        if (layout_is_chunk_folder(*file, depth))
            bytes += visit_folder(fd, *file, depth + 1, removes);
        if (!layout_is_scratch_file(*file) ||
            fstatat(fd, *file, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(status.st_mode))
            continue;
        bytes += (uint64_t)status.st_size;
        if (removes)
            unlinkat(fd, *file, 0);
    }
    if (removes)
        unlinkat(parent_fd, name, AT_REMOVEDIR);
    return bytes;
}

static uint64_t visit_job(const struct dataset *set, const char *name, bool removes)
{
    uint64_t job = 0;
    AUTO_CLOSE const int fd =
        layout_is_job_folder(name, &job) ? data_root_open_folder(dataset_fd(set), name, false) : -1;
    AUTO(strings) folders = {0};
    if (fd >= 0)
        folder_list_at(fd, ".", &folders);
    uint64_t bytes = 0;
    EACH(folder, folders)
        if (layout_is_scratch_folder(*folder))
            bytes += visit_folder(fd, *folder, 0, removes);
    return bytes;
}

static uint64_t visit_set(const struct dataset *set, bool removes)
{
    AUTO(strings) jobs = {0};
    if (set->exists && !set->read_only)
        folder_list_at(dataset_fd(set), ".", &jobs);
    uint64_t bytes = 0;
    EACH(job, jobs)
        bytes += visit_job(set, *job, removes);
    return bytes;
}

void scratch_clear_job(const struct dataset *set, uint32_t job)
{
    visit_job(set, layout_job_folder(job).text, true);
}

void scratch_clear(const struct dataset *set)
{
    visit_set(set, true);
}

uint64_t scratch_leftover_bytes(const struct dataset *set)
{
    return visit_set(set, false);
}

/* The ops would write to whatever had their names, so nothing that has may be left in it. */
static bool make_folder(const struct dataset *set, struct stream_id stream, struct error *error)
{
    const struct label job = layout_job_folder(stream.job);
    const struct label name = layout_scratch_folder(stream);
    AUTO_CLOSE const int job_fd = data_root_open_folder(dataset_fd(set), job.text, false);
    AUTO_CLOSE const int fd = job_fd < 0 ? -1 : data_root_open_folder(job_fd, name.text, true);
    AUTO(strings) files = {0};
    if (fd < 0 || !folder_list_at(fd, ".", &files))
        return fail(error, "cannot use %s/%s/%s: %s", set->path, job.text, name.text,
                    data_root_error_text(errno));
    EACH(file, files)
        if (layout_is_scratch_file(*file) || layout_is_chunk_folder(*file, 0))
            return fail(error,
                        "%s/%s/%s/%s is in the way, and aiload cannot remove it; move it away",
                        set->path, job.text, name.text, *file);
    return true;
}

bool scratch_prepare(const struct dataset *set, const struct workload *workload, uint32_t job,
                     struct error *error)
{
    for (uint16_t c = 0; c < workload->component_count; c++)
        for (uint16_t i = 0; component_has_scratch(&workload->components[c]) &&
                             i < workload->components[c].instances;
             i++)
            if (!make_folder(set, (struct stream_id){job, c, i}, error))
                return false;
    return !workload_demands(workload).side.bytes ||
           make_folder(set, (struct stream_id){job, SIDE_STREAM, 0}, error);
}
