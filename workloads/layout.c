#include "workloads/layout.h"

#include <xxhash.h>

#include "workloads/random.h"

static uint64_t size_count(const struct file_set *files)
{
    return (files->max_bytes - files->min_bytes) / files->step_bytes + 1;
}

/* Sizes are dealt in pairs from both ends of the range, so any number of files keeps the mean. */
static uint64_t size_step(const struct file_set *files, uint32_t index)
{
    const uint64_t sizes = size_count(files);
    const uint64_t pairs = files->count / 2;
    if (index / 2 == pairs)
        return (sizes - 1) / 2;
    const uint64_t low = pairs >= sizes ? index / 2 % sizes : index / 2 * sizes / files->count;
    return index % 2 ? sizes - 1 - low : low;
}

uint64_t file_set_size(const struct file_set *files, uint32_t index)
{
    return files->min_bytes + files->step_bytes * size_step(files, index);
}

uint64_t file_set_bytes(const struct file_set *files)
{
    const uint64_t unpaired = files->count % 2 ? file_set_size(files, files->count - 1) : 0;
    return files->count / 2 * (files->min_bytes + files->max_bytes) + unpaired;
}

static uint32_t file_set_directories(const struct file_set *files)
{
    return (uint32_t)divide_up(files->count, files->per_directory);
}

uint64_t layout_job_bytes(const struct workload *workload)
{
    return SUM(uint64_t, EACH_COMPONENT(component, workload),
               MAX(component->instances, component->dealt_files) *
                   file_set_bytes(&component->files));
}

uint64_t layout_job_files(const struct workload *workload)
{
    return SUM(uint64_t, EACH_COMPONENT(component, workload),
               (uint64_t)component->instances * component->files.count);
}

uint64_t layout_job_folders(const struct workload *workload)
{
    return 1 + SUM(uint64_t, EACH_COMPONENT(component, workload),
                   (uint64_t)component->instances * (1 + file_set_directories(&component->files)));
}

static void scale_component(struct component *component, double scale)
{
    struct file_set *files = &component->files;
    const double count = files->count * scale;
    const double budget_bytes = (double)file_set_bytes(files) * scale;
    files->count = count < 1 ? 1 : (uint32_t)count;
    if (count >= 1)
        return;
    const uint64_t unit = MAX(component_largest_transfer(component), BLOCK_BYTES);
    const uint64_t shorter = MAX((uint64_t)budget_bytes / unit, 1) * unit;
    files->min_bytes = files->max_bytes = MIN(shorter, file_set_size(files, 0));
}

static struct workload scaled(const struct workload *full, const double *scales)
{
    struct workload workload = *full;
    for (uint32_t c = 0; c < workload.component_count; c++)
        scale_component(&workload.components[c], scales[c]);
    return workload;
}

/* Raises the scales of components `first` to `end` together, as far as the job fits in `bytes`. */
static void grow_to_fit(const struct workload *full, double *scales, uint32_t first, uint32_t end,
                        uint64_t bytes)
{
    double fits = scales[first];
    double too_large = 1;
    for (int round = 0; round < 50; round++) {
        const double middle = (fits + too_large) / 2;
        for (uint32_t c = first; c < end; c++)
            scales[c] = middle;
        const struct workload trial = scaled(full, scales);
        *(layout_job_bytes(&trial) <= bytes ? &fits : &too_large) = middle;
    }
    for (uint32_t c = first; c < end; c++)
        scales[c] = fits;
}

uint64_t layout_least_bytes(const struct workload *workload)
{
    const struct workload smallest = scaled(workload, (double[MAX_COMPONENTS]){0});
    return MIN(MAX(workload->least_bytes, layout_job_bytes(&smallest)), workload->full_bytes);
}

bool layout_shrink(struct workload *workload, uint64_t bytes, struct error *error)
{
    if (bytes >= workload->full_bytes)
        return true;
    if (bytes < layout_least_bytes(workload))
        return refuse(error, "--dataset-per-job: %s shrinks to %s a job at the least, not %s",
                      workload->name, format_size((double)layout_least_bytes(workload)).text,
                      format_size((double)bytes).text);
    double scales[MAX_COMPONENTS] = {0};
    grow_to_fit(workload, scales, 0, workload->component_count, bytes);
    /* Large files grow in coarse steps, which leaves room for the others. */
    for (uint32_t c = 0; c < workload->component_count; c++)
        grow_to_fit(workload, scales, c, c + 1, bytes);
    *workload = scaled(workload, scales);
    return true;
}

struct label layout_job_folder(uint32_t job)
{
    return label_of("job-%u", job);
}

struct label layout_stream_folder(const struct workload *workload, struct stream_id stream)
{
    return label_of("job-%u/%s-%u", stream.job, workload->components[stream.component].name,
                    stream.instance);
}

static char *put_number(char *at, uint32_t number)
{
    if (number >= 10)
        at = put_number(at, number / 10);
    *at = (char)('0' + number % 10);
    return at + 1;
}

/* Built by hand, since printf would cost a tenth of a cached stat. */
void layout_file_path(const struct workload *workload, struct stream_id stream, uint32_t file,
                      char path[LAYOUT_PATH_SIZE])
{
    const struct component *component = &workload->components[stream.component];
    char *at = put_number(stpcpy(path, "job-"), stream.job);
    at = put_number(stpcpy(stpcpy(stpcpy(at, "/"), component->name), "-"), stream.instance);
    at = put_number(stpcpy(at, "/dir-"), file / component->files.per_directory);
    at = put_number(stpcpy(at, "/file-"), file);
    memcpy(at, ".dat", sizeof ".dat");
}

uint64_t layout_file_identity(struct stream_id stream, uint32_t file)
{
    const uint64_t owner =
        (uint64_t)stream.job << 32 | (uint64_t)stream.component << 16 | stream.instance;
    return random_mix(owner) + file;
}
