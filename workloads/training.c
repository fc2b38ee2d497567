#include "workloads/training.h"

#include "config/limits.h"
#include "config/settings.h"

/* PyTorch's default. */
#define BATCHES_PER_READER 2
/* DLIO keeps two batches ahead even with a single reader. */
#define MIN_DERIVED_PREFETCH 2
/* Far above real use. */
#define MAX_SAMPLES 10000000
#define MAX_KEPT 1000
#define MAX_CHECKPOINT_BYTES (1024 * TIB)
/* Each step wakes a thread, and a shorter one would measure that. */
#define LEAST_COMPUTE_NS (100 * NS_PER_US)
#define MAX_COMPUTE_NS (3600 * NS_PER_S)

static const struct checkpointing usual_checkpoint = {"STATE", 0, 1800 * NS_PER_S, 4 * MIB, 1};

/* 14 bytes a parameter, as MLPerf Storage counts them. */
static const struct {
    const char *name;
    double gibibytes;
} checkpoint_models[] = {{"llama3-8b", 104.70}, {"llama3-70b", 911.21}, {"llama3-405b", 5292}, {0}};

static bool read_step(const struct element *at, struct training *training)
{
    if (training->step_count == MAX_ACCELERATORS)
        return reject(at, "", "a model has at most %d step times", MAX_ACCELERATORS);
    struct step_time *step = &training->steps[training->step_count++];
    if (!read_name(at, "accelerator", step->accelerator) ||
        !read_time(at, "compute", LEAST_COMPUTE_NS, MAX_COMPUTE_NS, &step->compute_ns))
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
    training->step = training->steps[0];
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
                      "all accelerators share a training set, so there is no choice");
    if (!read_file_count(at, files) || !read_size(at, "size", 1, MAX_FILE_BYTES, &sample_bytes) ||
        !read_count(at, "samples-per-file", 1, MAX_SAMPLES, &training->samples_per_file) ||
        (!text_equal(deviation, "0") &&
         !read_size(at, "deviation", 1, MAX_FILE_BYTES, &files->deviation_bytes)))
        return false;
    if (files->deviation_bytes > sample_bytes)
        return reject(at, "deviation",
                      "%s is above the size, so the samples could not keep their mean", deviation);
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

bool training_read(const struct element *at, struct training *training, struct component *readers)
{
    const struct element files_at = element_at(at, xml_child(at->node, "files"));
    uint64_t transfer_bytes = DEFAULT_TRANSFER_BYTES;
    if (training->batch)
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
    readers->trains = readers->drops_cache = true;
    readers->op_count = readers->deck_size = 1;
    readers->ops[0] = (struct op_spec){OP_READ, SYNC_NEVER, (uint32_t)transfer_bytes, 1};
    return true;
}

static bool parse_checkpoint_size(const char *text, uint64_t *bytes, struct error *error)
{
    unsigned model = 0;
    if (parse_choice(text, CHOICES(checkpoint_models), &model, error))
        *bytes = (uint64_t)(checkpoint_models[model].gibibytes * GIB);
    else if (!isdigit((unsigned char)*text))
        return refuse(error, "%s, nor a size such as 2G", error->message);
    else if (!parse_size(text, bytes, error))
        return false;
    return (*bytes >= BLOCK_BYTES && *bytes <= MAX_CHECKPOINT_BYTES) ||
           refuse(
               error,
               "%.80s is outside 4 KiB to %s; give a size such as 2G, or a model such as llama3-8b",
               text, format_size(MAX_CHECKPOINT_BYTES).text);
}

bool training_read_checkpoint(const struct element *at, struct checkpointing *checkpoint)
{
    if (checkpoint->size_bytes)
        return reject(at, "", "a workload has at most one <checkpoint>");
    *checkpoint = usual_checkpoint;
    AUTO_FREE char *size = xml_attribute(at->node, "size");
    uint64_t transfer_bytes = checkpoint->transfer_bytes;
    const bool good = read_name(at, "name", checkpoint->name) &&
                      (parse_checkpoint_size(size, &checkpoint->size_bytes, at->error) ||
                       element_locate(at, "size")) &&
                      read_size(at, "transfer", BLOCK_BYTES, MAX_TRANSFER_BYTES, &transfer_bytes) &&
                      read_time(at, "every", LEAST_CHECKPOINT_EVERY_NS,
                                MAX_PHASE_SECONDS * NS_PER_S, &checkpoint->every_ns) &&
                      read_count(at, "keep", 1, MAX_KEPT, &checkpoint->keep);
    checkpoint->transfer_bytes = (uint32_t)transfer_bytes;
    return good;
}

static bool choose_accelerator(struct workload *workload, const char *name, struct error *error)
{
    struct training *training = &workload->training;
    AUTO(strings) known = {0};
    for (const struct step_time *step = training->steps;
         step < training->steps + training->step_count; step++) {
        training->step = *step;
        if (strcasecmp(step->accelerator, name) == 0)
            return true;
        strings_add(&known, step->accelerator);
    }
    AUTO_FREE char *list = strings_join(&known, ", ");
    return *list ? refuse(error, "--accelerator: %s has no step time for '%.80s'; it has %s%s",
                          workload->name, name, list,
                          isdigit((unsigned char)*name) ? ". Their number is --load" : "")
                 : refuse(error,
                          "--accelerator: %s has one compute time and names no accelerator; leave "
                          "the option out, or give the model a <step> for each",
                          workload->name);
}

static bool choose_checkpoint(struct checkpointing *checkpoint, const char *text,
                              struct error *error)
{
    if (!checkpoint->size_bytes)
        *checkpoint = usual_checkpoint;
    return parse_checkpoint_size(text, &checkpoint->size_bytes, error) ||
           fail_at(error, "--checkpoint");
}

static bool check_has_training(const struct workload *workload, const struct settings *settings,
                               struct error *error)
{
    const struct setting *const of_training[] = {SETTING(accelerator), SETTING(readers),
                                                 SETTING(prefetch), SETTING(checkpoint),
                                                 SETTING(checkpoint_every_ns)};
    EACH_IN_ARRAY(setting, of_training)
        if (!workload->training.batch && settings_given(settings, *setting))
            return refuse(error,
                          "--%s (%s) is for a training workload, and %s has no <training>; aiload "
                          "workloads lists those that do",
                          (*setting)->option, (*setting)->rc_key, workload->name);
    return true;
}

bool training_apply(struct workload *workload, const struct settings *settings, struct error *error)
{
    struct training *training = &workload->training;
    if (!check_has_training(workload, settings, error) ||
        (settings->accelerator && !choose_accelerator(workload, settings->accelerator, error)) ||
        (settings->checkpoint &&
         !choose_checkpoint(&workload->checkpoint, settings->checkpoint, error)))
        return false;
    if (settings->checkpoint_every_ns && !workload->checkpoint.size_bytes)
        return refuse(error,
                      "--checkpoint-every needs --checkpoint SIZE, since %s has no <checkpoint>",
                      workload->name);
    if (settings->checkpoint_every_ns)
        workload->checkpoint.every_ns = settings->checkpoint_every_ns;
    EACH_COMPONENT(component, workload) {
        if (component->trains && settings->readers) {
            component->instances = (uint32_t)settings->readers;
            training->prefetch = prefetch_for(training, component->instances);
        }
    }
    if (settings->prefetch)
        training->prefetch = (uint32_t)settings->prefetch;
    return true;
}
