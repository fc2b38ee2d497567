/* <training>: an accelerator, and the readers that feed it. */
#include "workloads/kinds/training.h"
#include "config/base/json.h"
#include "config/limits.h"
#include "workloads/load_kind.h"

/* PyTorch's default. */
#define BATCHES_PER_READER 2
/* DLIO keeps two batches ahead even with a single reader. */
#define MIN_DERIVED_PREFETCH 2
/* Far above real use. */
#define MAX_SAMPLES 10000000

static bool read_step(const struct element *at, struct training *training)
{
    if (training->step_count == MAX_ACCELERATORS)
        return reject(at, "", "a model has at most %d step times", MAX_ACCELERATORS);
    struct step_time *step = &training->steps[training->step_count++];
    step->batch = training->batch;
    if (!read_name(at, "accelerator", step->accelerator) ||
        !read_count(at, "batch", 1, MAX_SAMPLES, &step->batch) ||
        !read_time(at, "compute", MIN_STEP_NS, MAX_STEP_NS, &step->compute_ns))
        return false;
    AUTO_FREE char *compute = xml_attribute(at->node, "compute");
    if (!strpbrk(compute, "smhSMH"))
        return reject(at, "compute", "%.80s needs its unit: us, ms or s", compute);
    for (const struct step_time *other = training->steps; other < step; other++)
        if (strcasecmp(other->accelerator, step->accelerator) == 0)
            return reject(at, "accelerator", "%s is given twice", step->accelerator);
    return true;
}

static bool read_steps(const struct element *at, struct training *training)
{
    if (element_has(at, "compute") == (xml_child(at->node, "step") != NULL))
        return reject(at, "", "give either compute, or a <step> for each accelerator");
    if (element_has(at, "compute") && !read_step(at, training))
        return false;
    XML_EACH(child, at->node) {
        const struct element step_at = element_at(at, child);
        if (xml_is(child, "step") && !read_step(&step_at, training))
            return false;
    }
    training_take_step(training, 0);
    return true;
}

static bool read_samples(const struct element *at, struct training *training,
                         struct file_set *files)
{
    uint64_t sample_bytes = 0;
    AUTO_FREE char *deviation = xml_attribute(at->node, "deviation");
    if (!element_has(at, "size") || element_has(at, "min-size") || element_has(at, "max-size"))
        return reject(at, "",
                      "a training set takes the size of a sample, and perhaps a deviation; not "
                      "min-size or max-size");
    if (element_has(at, "shared-by"))
        return reject(at, "shared-by",
                      "all accelerators always share a training set; remove this attribute");
    if (!read_file_count(at, files) || !read_size(at, "size", 1, MAX_FILE_BYTES, &sample_bytes) ||
        !read_count(at, "samples-per-file", 1, MAX_SAMPLES, &training->samples_per_file) ||
        (!text_equal(deviation, "0") &&
         !read_size(at, "deviation", 1, MAX_FILE_BYTES, &files->deviation_bytes)))
        return false;
    if (files->deviation_bytes > sample_bytes)
        return reject(at, "deviation",
                      "%s is above the size, so the samples could not have that mean size; lower "
                      "the deviation",
                      deviation);
    if (sample_bytes > MAX_FILE_BYTES / training->samples_per_file)
        return reject(at, "", "a file of %u such samples is above the limit of %s",
                      training->samples_per_file, format_size(MAX_FILE_BYTES).text);
    files->min_bytes = files->max_bytes = sample_bytes * training->samples_per_file;
    files->deviation_bytes =
        (uint64_t)((double)files->deviation_bytes * sqrt(training->samples_per_file));
    files->step_bytes = BLOCK_BYTES;
    files->sharing = SHARED_BY_ALL;
    return true;
}

static bool read_prefetch(const struct element *at, struct training *training)
{
    if (element_has(at, "prefetch") && element_has(at, "extra-prefetch"))
        return reject(at, "", "give either prefetch or extra-prefetch, not both");
    if (element_has(at, "prefetch")) {
        training->prefetch_rule = PREFETCH_FIXED;
        return read_count(at, "prefetch", 1, MAX_PREFETCH, &training->prefetch);
    }
    if (element_has(at, "extra-prefetch")) {
        training->prefetch_rule = PREFETCH_READERS_PLUS_EXTRA;
        return read_count(at, "extra-prefetch", 0, MAX_PREFETCH - MAX_READERS,
                          &training->extra_prefetch);
    }
    training->prefetch_rule = PREFETCH_TWICE_READERS;
    return true;
}

static uint32_t prefetch_for(const struct training *training, uint32_t readers)
{
    if (training->prefetch_rule == PREFETCH_FIXED)
        return training->prefetch;
    if (training->prefetch_rule == PREFETCH_READERS_PLUS_EXTRA)
        return MAX(readers + training->extra_prefetch, MIN_DERIVED_PREFETCH);
    return BATCHES_PER_READER * readers;
}

static bool read_training(const struct element *at, struct workload *workload,
                          struct component *readers)
{
    struct training *training = &workload->training;
    const struct element files_at = element_at(at, xml_child(at->node, "files"));
    uint64_t transfer_bytes = DEFAULT_TRANSFER_BYTES;
    if (workload->has[LOAD_TRAINING])
        return reject(at, "",
                      "a workload has at most one <training>, since a job is one accelerator");
    training->samples_per_file = 1;
    if (!read_count(at, "batch", 1, MAX_SAMPLES, &training->batch) ||
        !read_count(at, "readers", 1, MAX_READERS, &readers->instances) ||
        !read_prefetch(at, training) ||
        !read_size(at, "transfer", SECTOR_BYTES, MAX_TRANSFER_BYTES, &transfer_bytes) ||
        !read_count(at, "samples-per-file", 1, MAX_SAMPLES, &training->samples_per_file) ||
        !read_steps(at, training) || !read_samples(&files_at, training, &readers->files))
        return false;
    if (element_has(at, "samples-per-file") && element_has(&files_at, "samples-per-file"))
        return reject(&files_at, "samples-per-file", "<training> has it too; give it once");
    training->prefetch = prefetch_for(training, readers->instances);
    if (!*workload->metric)
        text_copy(workload->metric, NAME_SIZE, "Accelerators");
    readers->reads_whole_files = readers->files.is_corpus = readers->drops_cache = true;
    readers->op_count = readers->deck_size = 1;
    readers->ops[0] = (struct op_spec){OP_READ, SYNC_NEVER, (uint32_t)transfer_bytes, 1};
    return true;
}

static bool choose_accelerator(struct workload *workload, const char *name, struct error *error)
{
    struct training *training = &workload->training;
    AUTO(strings) known = {0};
    for (const struct step_time *step = training->steps;
         step < training->steps + training->step_count; step++) {
        training_take_step(training, (uint32_t)(step - training->steps));
        if (strcasecmp(step->accelerator, name) == 0)
            return true;
        strings_add(&known, step->accelerator);
    }
    AUTO_FREE char *list = strings_join(&known, ", ");
    return *list ? refuse(error, "unknown-accelerator",
                          "--accelerator: %s has no step time for '%.80s'; it has %s%s",
                          workload->name, name, list,
                          isdigit((unsigned char)*name)
                              ? ". To set the number of accelerators, use --load"
                              : ". For another, add its --step-time")
                 : refuse(error, "no-effect",
                          "--accelerator: %s has one compute time and names no accelerator; leave "
                          "the option out, or add the accelerator's --step-time",
                          workload->name);
}

/* A listed accelerator brings its batch. Any other has that of the first. */
static bool set_step_time(struct workload *workload, const struct load_options *options,
                          struct error *error)
{
    struct training *training = &workload->training;
    const char *name = text_or(options->accelerator, "");
    if (!name_is_plain(name) && *name)
        return refuse(error, "bad-value",
                      "--accelerator: '%.80s' must be 1 to %d unaccented letters, digits, _ or -",
                      name, NAME_SIZE - 1);
    if (!choose_accelerator(workload, name, IGNORED))
        training_take_step(training, 0);
    text_copy(training->step.accelerator, NAME_SIZE, name);
    training->step.compute_ns = options->step_ns;
    return true;
}

static bool read_limits(const struct element *at, struct workload *workload)
{
    if (element_has(at, "utilisation") && !xml_child(at->node->parent, "training"))
        return reject(at, "utilisation", NEEDS_TRAINING_ELEMENT);
    return read_decimal(at, "utilisation", 0, 100, &workload->limits.utilisation);
}

static bool apply_options(struct workload *workload, const struct load_options *options,
                          struct error *error)
{
    struct training *training = &workload->training;
    if (!workload->has[LOAD_TRAINING]) {
        const char *given = NULL;
        if (options->accelerator)
            given = "--accelerator (ACCELERATOR)";
        else if (options->step_ns)
            given = "--step-time (STEP_TIME)";
        else if (options->readers && !workload->has[LOAD_MODEL_LOAD])
            given = "--readers (READERS)";
        else if (options->prefetch)
            given = "--prefetch (PREFETCH)";
        if (!given)
            return true;
        return refuse(error, "no-effect", NEEDS_TRAINING_WORKLOAD, given, workload->name);
    }
    if (options->step_ns && !set_step_time(workload, options, error))
        return false;
    if (!options->step_ns && options->accelerator &&
        !choose_accelerator(workload, options->accelerator, error))
        return false;
    EACH_COMPONENT(component, workload) {
        if (component->kind == LOAD_TRAINING && options->readers) {
            component->instances = (uint32_t)options->readers;
            training->prefetch = prefetch_for(training, component->instances);
        }
    }
    if (options->prefetch)
        training->prefetch = (uint32_t)options->prefetch;
    return true;
}

/* What keeps one accelerator busy. */
static double demand_bytes_per_s(const struct workload *workload)
{
    const struct training *training = &workload->training;
    return training->batch *
           file_set_mean_bytes(&workload_component_of(workload, LOAD_TRAINING)->files) /
           training->samples_per_file / seconds_of(training->step.compute_ns);
}

static void add_demands(const struct workload *workload, struct demands *demands)
{
    const struct training *training = &workload->training;
    const uint32_t readers = workload_component_of(workload, LOAD_TRAINING)->instances;
    demands->dedicated_streams += readers;
    demands->unpaced_bytes_per_s += demand_bytes_per_s(workload);
    demands->read_bytes_per_s += demand_bytes_per_s(workload);
    demands->prefers_buffered = demands->stretches_window = true;
    demands->step_ns = training->step.compute_ns;

    /* Enough steps at the lowest utilisation that passes, and one more for the window's edges. */
    const uint32_t steps = MAX(MIN_STEPS, MIN_BURSTS * MIN(readers, training->prefetch)) + 1;
    const double seconds = steps * seconds_of(training->step.compute_ns) * 100 /
                           fmax(50, workload->limits.utilisation);
    demands->min_window_ns = (uint64_t)fmin(ceil(seconds), MAX_PHASE_SECONDS) * NS_PER_S;
}

static void add_to_result(const struct workload *workload, json_object *stored)
{
    const struct training *training = &workload->training;
    const struct component *readers = workload_component_of(workload, LOAD_TRAINING);
    json_object *loop = js_set(stored, "training", js_new_object());
    js_set_text(loop, "accelerator",
                *training->step.accelerator ? training->step.accelerator : NULL);
    js_set_number(loop, "compute_s", seconds_of(training->step.compute_ns));
    js_set_count(loop, "batch", training->batch);
    js_set_count(loop, "readers", readers->instances);
    js_set_count(loop, "prefetch", training->prefetch);
    js_set_count(loop, "files_per_job", readers->files.count);
    js_set_count(loop, "samples_per_file", training->samples_per_file);
    js_set_count(loop, "sample_bytes", readers->files.max_bytes / training->samples_per_file);
    js_set_count(loop, "transfer_bytes", readers->ops[0].size_bytes);
    js_set_number(loop, "demand_bytes_per_s", demand_bytes_per_s(workload));
    js_set_number(js_get(stored, "limits"), "utilisation", workload->limits.utilisation);
}

const struct kind_spec training_spec = {.element = "training",
                                        .is_component = true,
                                        .read = read_training,
                                        .read_limits = read_limits,
                                        .apply_options = apply_options,
                                        .add_demands = add_demands,
                                        .add_to_result = add_to_result};
