#include "workloads/layout.h"

#include <xxhash.h>

#include "config/limits.h"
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

/* The sum of twelve even draws is close to normal, and needs no arithmetic that differs between
 * machines. The two of a pair go opposite ways, which keeps the mean. */
static uint64_t scattered_size(const struct file_set *files, uint32_t index)
{
    enum { DRAWS = 12, SPAN = 1 << 16 };
    uint64_t random = index / 2;
    int64_t sum = 0;
    for (int i = 0; i < DRAWS; i++)
        sum += (int64_t)random_below(&random, SPAN);
    const uint64_t distance =
        MIN((uint64_t)llabs(sum - DRAWS * SPAN / 2) * files->deviation_bytes / SPAN,
            file_set_largest(files) - files->max_bytes);
    if (index / 2 == files->count / 2)
        return files->max_bytes;
    return index % 2 ? files->max_bytes - distance : files->max_bytes + distance;
}

uint64_t file_set_largest(const struct file_set *files)
{
    return files->max_bytes + MIN(6 * files->deviation_bytes, files->max_bytes * 9 / 10);
}

uint64_t file_set_size(const struct file_set *files, uint32_t index)
{
    if (files->deviation_bytes)
        return scattered_size(files, index);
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
    uint64_t bytes = 0;
    EACH_COMPONENT(component, workload)
        bytes += MAX(component_sets(component), component->dealt_files) *
                 file_set_bytes(&component->files);
    return bytes;
}

uint64_t layout_job_files(const struct workload *workload)
{
    uint64_t files = 0;
    EACH_COMPONENT(component, workload)
        files += (uint64_t)component_sets(component) * component->files.count;
    return files;
}

uint64_t layout_job_folders(const struct workload *workload)
{
    uint64_t folders = 1;
    EACH_COMPONENT(component, workload)
        folders +=
            (uint64_t)component_sets(component) * (1 + file_set_directories(&component->files));
    return folders;
}

static void scale_component(struct component *component, double scale)
{
    struct file_set *files = &component->files;
    const double count = files->count * scale;
    const double budget_bytes = (double)file_set_bytes(files) * scale;
    files->count = count < 1 ? 1 : (uint32_t)count;
    if (count >= 1 || component->files.is_corpus) /* a sample keeps its size */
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
        if (layout_job_bytes(&trial) <= bytes)
            fits = middle;
        else
            too_large = middle;
    }
    for (uint32_t c = first; c < end; c++)
        scales[c] = fits;
}

uint64_t layout_min_bytes(const struct workload *workload)
{
    const struct workload smallest = scaled(workload, (double[MAX_COMPONENTS]){0});
    return MIN(MAX(workload->least_bytes, layout_job_bytes(&smallest)), workload->full_bytes);
}

static bool grow_corpus(struct workload *workload, uint64_t bytes, struct error *error)
{
    EACH_COMPONENT(component, workload) {
        if (!component->files.is_corpus)
            continue;
        const uint64_t count =
            component->files.count +
            (bytes - MIN(bytes, layout_job_bytes(workload))) / component->files.max_bytes;
        if (count > MAX_FILES_OF_SET)
            return refuse(error, "too-large",
                          "--dataset-per-job: %s would be %" PRIu64
                          " files of %s per job, above the limit of %d; give a smaller size",
                          format_size((double)bytes).text, count, workload->name, MAX_FILES_OF_SET);
        component->files.count = (uint32_t)count;
    }
    return true;
}

static uint64_t scratch_count(const struct component *component)
{
    return component->scratch_files ? component->scratch_files : component->files.count;
}

uint64_t layout_scratch_bytes(const struct workload *workload)
{
    uint64_t bytes = 0;
    EACH_COMPONENT(component, workload) {
        const uint64_t created = component_largest_op(component, OP_CREATE);
        bytes += component->instances *
                 (created * scratch_count(component) +
                  (component_uses(component, OP_APPEND) ? component->files.max_bytes : 0));
    }
    return bytes;
}

uint64_t layout_scratch_files(const struct workload *workload)
{
    uint64_t files = 0;
    EACH_COMPONENT(component, workload)
        if (component_has_scratch(component))
            files += component->instances * (scratch_count(component) + 2);
    return files;
}

uint64_t layout_min_apt_bytes(const struct workload *workload)
{
    uint64_t bytes = layout_min_bytes(workload);
    EACH_COMPONENT(component, workload) {
        const uint32_t count = component->files.count;
        const uint128_t share = (uint128_t)workload->full_bytes * MIN(component->instances, count);
        if (component->files.is_corpus)
            bytes = MAX(bytes, (uint64_t)((share + count - 1) / count));
    }
    return bytes;
}

bool layout_resize(struct workload *workload, uint64_t bytes, struct error *error)
{
    if (bytes >= workload->full_bytes)
        return grow_corpus(workload, bytes, error);
    if (bytes < layout_min_bytes(workload))
        return refuse(
            error, "bad-value",
            "--dataset-per-job: %s needs at least %s per job, and %s is less; give a larger size",
            workload->name, format_size((double)layout_min_bytes(workload)).text,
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

struct label layout_scratch_folder(struct stream_id stream)
{
    return stream.component == SIDE_STREAM
               ? label_of("_checkpoints")
               : label_of("_scratch-%u-%u", stream.component, stream.instance);
}

void layout_scratch_path(struct stream_id stream, uint32_t number, bool is_final,
                         char path[LAYOUT_PATH_SIZE])
{
    snprintf(path, LAYOUT_PATH_SIZE, "job-%u/%.40s/%u.%s", stream.job,
             layout_scratch_folder(stream).text, number, is_final ? "ckpt" : "tmp");
}

/* Neighbouring slots get folders far apart, as hashes would. */
void layout_chunk_path(struct chunk_name name, bool is_final, char path[LAYOUT_PATH_SIZE])
{
    const uint32_t folders = random_shuffled(0, 1 << 20, name.slot % (1 << 20));
    const struct label within = name.is_hashed
                                    ? label_of("%03x/%02x_g0/", folders >> 8, folders & 0xff)
                                    : (struct label){""};
    snprintf(path, LAYOUT_PATH_SIZE, "job-0/_scratch-0-0/%.10s%05x%016" PRIx64 ".%s", within.text,
             folders, random_mix(name.serial), is_final ? "bin" : "tmp");
}

static bool is_hex_then(const char *name, size_t digits, const char *rest)
{
    return strspn(name, "0123456789abcdef") == digits && text_equal(name + digits, rest);
}

bool layout_is_chunk_folder(const char *name, uint32_t depth)
{
    return depth == 0 ? is_hex_then(name, 3, "") : depth == 1 && is_hex_then(name, 2, "_g0");
}

bool layout_is_numbered(const char *name, const char *prefix, const char *suffix, uint64_t bound,
                        uint64_t *number)
{
    if (!text_starts_with(name, prefix))
        return false;
    *number = strtoull(name + strlen(prefix), NULL, 10);
    AUTO_FREE char *spelt = xasprintf("%s%llu%s", prefix, (unsigned long long)*number, suffix);
    return *number < bound && text_equal(name, spelt);
}

bool layout_is_job_folder(const char *name, uint64_t *job)
{
    return layout_is_numbered(name, "job-", "", MAX_JOBS, job);
}

bool layout_is_scratch_folder(const char *name)
{
    uint64_t number = 0;
    const char *dash = strrchr(name, '-');
    return text_equal(name, "_checkpoints") ||
           (dash && layout_is_numbered(dash, "-", "", UINT16_MAX, &number) &&
            layout_is_numbered(name, "_scratch-", dash, MAX_COMPONENTS, &number));
}

bool layout_is_scratch_file(const char *name)
{
    uint64_t number = 0;
    return layout_is_numbered(name, "", ".tmp", UINT32_MAX, &number) ||
           layout_is_numbered(name, "", ".ckpt", UINT32_MAX, &number) ||
           is_hex_then(name, 21, ".bin") || is_hex_then(name, 21, ".tmp");
}

uint64_t layout_file_index(const struct workload *workload, struct stream_id stream, uint32_t file)
{
    const struct component *own = &workload->components[stream.component];
    uint64_t index = (uint64_t)stream.instance * own->files.count + file;
    for (const struct component *earlier = workload->components; earlier < own; earlier++)
        index += (uint64_t)component_sets(earlier) * earlier->files.count;
    return index;
}

uint64_t layout_file_identity(struct stream_id stream, uint32_t file)
{
    const uint64_t owner =
        (uint64_t)stream.job << 32 | (uint64_t)stream.component << 16 | stream.instance;
    return random_mix(owner) + file;
}
