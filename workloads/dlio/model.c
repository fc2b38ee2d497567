#include "workloads/dlio/model.h"

#include "config/base/units.h"
#include "config/limits.h"
#include "workloads/models/models.h"

#include <math.h>

#define CANNOT "cannot-emulate"
#define LENGTH "dataset.record_length_bytes dataset.record_length"
#define STEP "train.computation_time train.computation_time.mean"
#define MODEL_SIZE "model.model_size_bytes model.model_size checkpoint.model_size"

/* MLPerf Storage's rule for the least data that an accelerator needs. */
#define STEPS_OF_FILES 500
#define MAX_FILES_PER_FOLDER 1000
#define MIN_FILES_PER_FOLDER 50
/* A sample this large is read alike whether or not it has a file to itself. */
#define LARGE_SAMPLE_BYTES MIB

/* The defaults are DLIO's. */
struct model {
    char *format, *loader;
    uint64_t files, samples_per_file, batch, threads;
    double sample_bytes;
};

static void model_free(struct model *model)
{
    free(model->format);
    free(model->loader);
}

static void refuse_what_differs(struct keys *keys, const struct model *model)
{
    AUTO_FREE char *compression = text_lower_case(keys_text(keys, "dataset.compression", "none"));
    if (!text_is_one_of(model->loader, "pytorch tensorflow"))
        keys_refuse(keys, CANNOT, "reader.data_loader framework",
                    "aiload emulates only the loaders pytorch and tensorflow");
    if (!text_is_one_of(model->format,
                        "tfrecord npz npy jpeg jpg png indexed_binary mmap_indexed_binary"))
        keys_refuse(keys, CANNOT, "dataset.format",
                    "aiload reads files whole and in order, which suits tfrecord, npz, npy, jpeg "
                    "and png; `aiload record` can trace your real loader instead");
    if (strstr(model->format, "indexed_binary") && model->sample_bytes < LARGE_SAMPLE_BYTES)
        keys_refuse(
            keys, CANNOT, "dataset.format",
            "its loader reads small samples from random places in large files, and aiload's "
            "training reads files in order; `aiload record` can trace your real loader instead");
    if (!text_equal(compression, "none"))
        keys_refuse(keys, CANNOT, "dataset.compression",
                    "the size of compressed files is not known; give that size as the record "
                    "length, and remove this key");
    if (keys_find(keys, "dataset.record_dims"))
        keys_refuse(keys, CANNOT, "dataset.record_dims",
                    "give the size of a sample as dataset.record_length_bytes instead");
    EACH(key, *keys)
        if (text_starts_with(key->name, "reader.preprocess_time") && key->value &&
            strtod(key->value, NULL) > 0)
            keys_refuse(keys, CANNOT, key->name,
                        "aiload's readers spend no time on preprocessing; remove this key to size "
                        "the storage alone");
    if (keys_find(keys, "reader.data_loader_classname reader.reader_classname"))
        keys_refuse(
            keys, CANNOT, "reader.data_loader_classname reader.reader_classname",
            "aiload cannot know what that class reads; `aiload record` can trace it instead");
    if (keys_flag(keys, "reader.odirect", false))
        keys_refuse(
            keys, CANNOT, "reader.odirect",
            "the I/O mode is no part of a workload here; remove this key, and give --io direct");
}

static void name_defaults(const struct keys *keys, const struct model *model,
                          struct strings *remarks)
{
    AUTO(strings) taken = {0};
    if (!keys_find(keys, "dataset.format"))
        strings_addf(&taken, "dataset.format is %s", model->format);
    if (!keys_find(keys, "dataset.num_files_train"))
        strings_addf(&taken, "dataset.num_files_train is %" PRIu64, model->files);
    if (!keys_find(keys, "reader.batch_size"))
        strings_addf(&taken, "reader.batch_size is %" PRIu64, model->batch);
    if (!keys_find(keys, "reader.read_threads"))
        strings_addf(&taken, "reader.read_threads is %" PRIu64, model->threads);
    AUTO_FREE char *list = strings_join(&taken, ", ");
    if (taken.count)
        strings_addf(remarks, "some keys have no value, so DLIO's defaults hold: %s", list);
}

static struct model read_model(struct keys *keys, struct strings *remarks)
{
    if (keys_number(keys, "reader.read_threads", 1) == 0)
        keys_refuse(keys, CANNOT, "reader.read_threads",
                    "reads would then take turns with the steps, but aiload's readers always run "
                    "beside them; give 1 or more");
    const char *framework = keys_text(keys, "framework", "tensorflow");
    struct model model = {.format = text_lower_case(keys_text(keys, "dataset.format", "tfrecord")),
                          .loader =
                              text_lower_case(keys_text(keys, "reader.data_loader", framework)),
                          .files = keys_count(keys, "dataset.num_files_train", 8),
                          .samples_per_file = keys_count(keys, "dataset.num_samples_per_file", 1),
                          .batch = keys_count(keys, "reader.batch_size", 1),
                          .threads = keys_count(keys, "reader.read_threads", 1),
                          .sample_bytes = round(keys_number(keys, LENGTH, 0))};
    if (model.sample_bytes < 1)
        keys_refuse(keys, "bad-workload", LENGTH, "aiload needs the size of a sample, in bytes");
    refuse_what_differs(keys, &model);
    name_defaults(keys, &model, remarks);
    if (model.samples_per_file > 1 && strstr(model.format, "indexed_binary")) {
        strings_add(remarks, "each large sample of the indexed files gets a file of its own");
        model.files =
            (uint64_t)fmin((double)model.files * (double)model.samples_per_file, UINT32_MAX);
        model.samples_per_file = 1;
    } else if (model.samples_per_file > 1 && !text_equal(model.format, "tfrecord")) {
        strings_add(remarks, "each file is read once for all its samples, where DLIO reads it "
                             "again for each sample");
    }
    return model;
}

/* RUN_RULES.md says how each real loader was seen to behave. */
static void set_loader(xmlNode *training, struct keys *keys, const struct model *model)
{
    const uint64_t ahead = (uint64_t)fmin(keys_number(keys, "reader.prefetch_size", 2), UINT32_MAX);
    const bool is_image = text_is_one_of(model->format, "jpeg jpg png");
    if (text_equal(model->loader, "tensorflow")) {
        const bool opens_early =
            model->samples_per_file == 1 && text_equal(model->format, "tfrecord");
        xml_setf(training, "readers", "%" PRIu64,
                 opens_early ? 3 * model->threads : model->threads);
        xml_setf(training, "extra-prefetch", "%" PRIu64, ahead + opens_early);
    } else {
        const uint64_t each = ahead ? divide_up(ahead, model->threads) : 2;
        xml_setf(training, "readers", "%" PRIu64, model->threads);
        xml_setf(training, each == 1 ? "extra-prefetch" : "prefetch", "%" PRIu64,
                 each == 1 ? 0 : each * model->threads);
    }
    xml_setf(training, "transfer", "%" PRIu64,
             keys_count(keys, "reader.transfer_size", is_image ? 64 * KIB : 256 * KIB));
}

static void set_folders(xmlNode *files, uint64_t count)
{
    uint64_t per_folder = MIN(count, MAX_FILES_PER_FOLDER);
    while (count % per_folder && per_folder > MIN_FILES_PER_FOLDER)
        per_folder--;
    xml_setf(files, "directories", "%" PRIu64, divide_up(count, per_folder));
    xml_setf(files, "per-directory", "%" PRIu64, per_folder);
}

static void add_files(xmlNode *training, struct keys *keys, const struct model *model)
{
    xmlNode *files = xml_add(training, "files", NULL);
    const uint64_t enough =
        MAX(divide_up(STEPS_OF_FILES * model->batch, model->samples_per_file), model->threads);
    set_folders(files, MIN(model->files, enough));
    xml_setf(files, "size", "%.0f", model->sample_bytes);
    /* DLIO draws a sample's width and height apart, so that its size varies less than the key says.
     */
    const double asked =
        keys_number(keys, "dataset.record_length_bytes_stdev dataset.record_length_stdev", 0);
    const double grain = pow(10, fmax(0, floor(log10(model->sample_bytes)) - 3));
    const double deviation = round(asked / M_SQRT2 / grain) * grain;
    if (deviation > 0)
        xml_setf(files, "deviation", "%.0f", deviation);
    if (model->samples_per_file > 1)
        xml_setf(files, "samples-per-file", "%" PRIu64, model->samples_per_file);
}

static double read_step_seconds(struct keys *keys)
{
    double seconds = keys_number(keys, STEP, NAN);
    if (isnan(seconds))
        seconds = (keys_number(keys, "train.computation_time.min", NAN) +
                   keys_number(keys, "train.computation_time.max", NAN)) /
                  2;
    if (!(seconds >= seconds_of(MIN_STEP_NS) && seconds <= seconds_of(MAX_STEP_NS)))
        keys_refuse(keys, CANNOT, STEP,
                    "aiload needs the seconds for which a step computes, from %g to %g; for reads "
                    "without a pause, use aiload baseline",
                    seconds_of(MIN_STEP_NS), seconds_of(MAX_STEP_NS));
    return seconds;
}

void model_add_training(xmlNode *root, struct keys *keys, const char *accelerator,
                        struct strings *remarks)
{
    AUTO(model) model = read_model(keys, remarks);
    const double step_s = read_step_seconds(keys);
    const double utilisation = keys_number(keys, "metric.au", 0.9);
    if (utilisation > 1)
        keys_refuse(keys, "bad-workload", "metric.au",
                    "it must be a share from 0 to 1, such as 0.9");
    xml_setf(xml_add(root, "limits", NULL), "utilisation", "%g", 100 * utilisation);
    xmlNode *training = xml_add(root, "training", NULL);
    xml_set(training, "name", "SAMPLES");
    xml_setf(training, "batch", "%" PRIu64, model.batch);
    set_loader(training, keys, &model);
    xmlNode *step = *accelerator ? xml_add(training, "step", NULL) : training;
    if (*accelerator)
        xml_set(step, "accelerator", accelerator);
    xml_setf(step, "compute", "%.10gms", round(1e6 * step_s) / 1000);
    add_files(training, keys, &model);
}

static double bytes_of_type(struct keys *keys, const char *name, const char *otherwise)
{
    AUTO_FREE char *type = text_lower_case(keys_text(keys, name, otherwise));
    if (!text_is_one_of(type, "int8 uint8 fp8 fp16 bf16 fp32 fp64"))
        keys_refuse(keys, "bad-workload", name,
                    "aiload knows the types int8, uint8, fp8, fp16, bf16, fp32 and fp64");
    return strtod(type + strcspn(type, "123456789"), NULL) / 8;
}

/* The weights of a Llama-like transformer, and the optimiser's three values for each. */
static double transformer_bytes(struct keys *keys)
{
    const double hidden = (double)keys_count(keys, "model.transformer.hidden_size", 0);
    const double heads = (double)keys_count(keys, "model.transformer.num_attention_heads", 0);
    const double kv_heads =
        (double)keys_count(keys, "model.transformer.num_kv_heads", (uint64_t)heads);
    const double feed_forward = (double)keys_count(keys, "model.transformer.ffn_hidden_size", 0);
    const double attention = hidden * hidden * (2 + 2 * kv_heads / heads);
    const double layer = attention + 3 * hidden * feed_forward + 2 * hidden;
    const double parameters =
        (double)keys_count(keys, "model.num_layers", 0) * layer +
        2 * hidden * (double)keys_count(keys, "model.transformer.vocab_size", 0) + hidden;
    return parameters * (bytes_of_type(keys, "model.model_datatype", "fp16") +
                         3 * bytes_of_type(keys, "model.optimizer_datatype", "fp32"));
}

static void set_checkpoint_size(xmlNode *checkpoint, struct keys *keys)
{
    static const char by_groups[] = "model.optimization_groups model.layer_parameters "
                                    "checkpoint.optimization_groups checkpoint.layer_parameters";
    if (keys_find(keys, by_groups))
        keys_refuse(keys, CANNOT, by_groups,
                    "give the whole checkpoint's size as model.model_size_bytes instead");
    const bool is_transformer = keys_find(keys, "model.transformer.hidden_size") != NULL;
    const double bytes =
        is_transformer ? transformer_bytes(keys) : keys_number(keys, MODEL_SIZE, 0);
    if (bytes < 1)
        keys_refuse(keys, "bad-workload", MODEL_SIZE,
                    "aiload needs the size of a checkpoint, or the keys of model.transformer");
    const char *model = is_transformer ? model_of_size(MODEL_CHECKPOINT, bytes) : NULL;
    xml_set(checkpoint, "size", text_or(model, label_of("%.0f", bytes).text));
}

void model_add_checkpoint(xmlNode *root, struct keys *keys, bool trains, struct strings *remarks)
{
    const struct key *steps = keys_find(keys, "checkpoint.steps_between_checkpoints");
    if (trains && (!steps || text_starts_with(steps->value, "-"))) {
        strings_add(remarks, "it checkpoints after whole epochs, which aiload does not count, so "
                             "no checkpoints are written; to add them, give --checkpoint SIZE");
        return;
    }
    xmlNode *checkpoint = xml_add(root, "checkpoint", NULL);
    set_checkpoint_size(checkpoint, keys);
    if (trains) {
        xml_setf(checkpoint, "every-steps", "%" PRIu64,
                 keys_count(keys, "checkpoint.steps_between_checkpoints", 1));
    } else if (keys_find(keys, "checkpoint.num_checkpoints_write") &&
               keys_number(keys, "checkpoint.num_checkpoints_write", 0) > 0) {
        xml_setf(checkpoint, "repeats", "%" PRIu64,
                 keys_count(keys, "checkpoint.num_checkpoints_write", 1));
    }
    if (!keys_flag(keys, "checkpoint.fsync", true))
        strings_add(remarks, "checkpoint.fsync is False, but aiload always syncs, since a save "
                             "that is still in memory measures no storage");
}
