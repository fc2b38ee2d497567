#include "workloads/loader.h"

#include "config/base/embedded.h"
#include "config/limits.h"
#include "workloads/layout.h"
#include "workloads/training.h"

/* Far above real use, and low enough that a job's counts and bytes cannot overflow. */
#define MAX_INSTANCES 10000
#define MAX_JOB_FILES 100000000
#define HUNDREDTHS_IN_WHOLE 10000

static bool read_op(const struct element *at, struct op_spec *op)
{
    double percent = 0;
    uint64_t size = 0;
    if (!read_choice(at, "kind", CHOICES(op_kinds), &op->kind) ||
        !read_decimal(at, "percent", 0, 100, &percent) ||
        !read_size(at, "size", op_kinds[op->kind].is_scratch ? 1 : SECTOR_BYTES, MAX_TRANSFER_BYTES,
                   &size) ||
        !read_choice(at, "sync", CHOICES(sync_policy_names), &op->sync))
        return false;
    op->size_bytes = (uint32_t)size;
    op->cards = (uint16_t)lround(percent * 100);
    if (op->kind == OP_READ_FILE && !size)
        op->size_bytes = DEFAULT_TRANSFER_BYTES;
    else if (op_transfers(op->kind) != (size != 0) && op->kind != OP_CREATE)
        return reject(at, "", size ? "%s moves no data, so it takes no size" : "%s needs a size",
                      op_kinds[op->kind].name);
    if (op->sync != SYNC_NEVER && !op_writes(op->kind))
        return reject(at, "sync", "only writes are synced, and this is a %s",
                      op_kinds[op->kind].name);
    return true;
}

static uint32_t common_divisor(uint32_t a, uint32_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* The smallest deck that holds the mix keeps even a short run close to it. */
static bool build_deck(const struct element *at, struct component *component)
{
    uint32_t sum = 0;
    uint32_t divisor = HUNDREDTHS_IN_WHOLE;
    EACH_OP(op, component) {
        sum += op->cards;
        divisor = common_divisor(divisor, op->cards);
    }
    if (sum != HUNDREDTHS_IN_WHOLE)
        return reject(at, "", "the percents of %s add up to %g, not 100", component->name,
                      sum / 100.0);
    EACH_OP(each_op, component)
        each_op->cards = (uint16_t)(each_op->cards / divisor);
    component->deck_size = sum / divisor;
    return true;
}

static bool read_mix(const struct element *at, struct component *component)
{
    XML_EACH(child, at->node) {
        const struct element op_at = element_at(at, child);
        struct op_spec op = {0};
        if (!xml_is(child, "op"))
            continue;
        if (!read_op(&op_at, &op))
            return false;
        if (component->op_count == MAX_OPS_IN_MIX)
            return reject(&op_at, "", "a component has at most %d ops", MAX_OPS_IN_MIX);
        if (op.cards)
            component->ops[component->op_count++] = op;
    }
    return build_deck(at, component);
}

static bool read_file_sizes(const struct element *at, struct file_set *files,
                            uint32_t largest_transfer)
{
    const bool ranged = element_has(at, "min-size") || element_has(at, "max-size");
    if (element_has(at, "size") == ranged ||
        element_has(at, "min-size") != element_has(at, "max-size"))
        return reject(at, "", "give either size, or both min-size and max-size");
    if (!read_size(at, ranged ? "min-size" : "size", 1, MAX_FILE_BYTES, &files->min_bytes) ||
        !read_size(at, ranged ? "max-size" : "size", 1, MAX_FILE_BYTES, &files->max_bytes))
        return false;
    if (files->min_bytes > files->max_bytes)
        return reject(at, "", "min-size is above max-size");
    if (files->min_bytes < largest_transfer)
        return reject(at, "", "a file of %s cannot hold the component's transfer of %s",
                      format_size((double)files->min_bytes).text,
                      format_size(largest_transfer).text);
    /* Steps of one transfer leave no unread tail; they are halved until they end on max-size. */
    const uint64_t span = files->max_bytes - files->min_bytes;
    files->step_bytes = span % SECTOR_BYTES ? 1 : largest_transfer ? largest_transfer : BLOCK_BYTES;
    while (span % files->step_bytes)
        files->step_bytes = MAX(files->step_bytes / 2 / SECTOR_BYTES, 1) * SECTOR_BYTES;
    return true;
}

static bool read_files(const struct element *at, struct component *component)
{
    struct file_set *files = &component->files;
    if (element_has(at, "deviation") || element_has(at, "samples-per-file"))
        return reject(at, "",
                      "deviation and samples-per-file belong to <training>; a component takes "
                      "size, or min-size and max-size");
    if (!read_file_count(at, files) ||
        !read_choice(at, "shared-by", CHOICES(sharing_names), &files->sharing) ||
        !read_file_sizes(at, files, component_largest_transfer(component)))
        return false;
    EACH_OP(op, component)
        if (op->kind == OP_APPEND && op->size_bytes > files->max_bytes)
            return reject(
                at, "",
                "an append of %s does not fit in a log, which is as large as the largest file",
                format_size(op->size_bytes).text);
    return true;
}

static bool check_totals(const struct element *at, const struct workload *workload,
                         const struct component *added)
{
    const double added_bytes = (double)file_set_bytes(&added->files) * component_sets(added);
    if (added_bytes > (double)MAX_JOB_BYTES || layout_job_bytes(workload) > MAX_JOB_BYTES ||
        layout_job_files(workload) + layout_scratch_files(workload) > MAX_JOB_FILES ||
        layout_scratch_bytes(workload) > MAX_JOB_BYTES)
        return reject(at, "", "one job's files are above the limit of %s or %d files",
                      format_size((double)MAX_JOB_BYTES).text, MAX_JOB_FILES);
    for (const struct component *other = workload->components; other < added; other++)
        if (strcasecmp(other->name, added->name) == 0)
            return reject(at, "name", "%s is used twice", added->name);
    return true;
}

static bool read_paced(const struct element *at, struct component *component)
{
    const struct element files_at = element_at(at, xml_child(at->node, "files"));
    double rate = 0;
    if (!read_count(at, "instances", 1, MAX_INSTANCES, &component->instances) ||
        !read_decimal(at, "ops-per-second", 0.001, 1e6, &rate))
        return false;
    component->ops_per_ks = (uint64_t)llround(rate * 1000);
    return read_mix(at, component) && read_files(&files_at, component);
}

static bool read_component(const struct element *at, struct workload *workload)
{
    if (workload->component_count == MAX_COMPONENTS)
        return reject(at, "", "a workload has at most %d components", MAX_COMPONENTS);
    struct component *component = &workload->components[workload->component_count++];
    return read_name(at, "name", component->name) &&
           (xml_is(at->node, "training") ? training_read(at, &workload->training, component)
                                         : read_paced(at, component)) &&
           check_totals(at, workload, component);
}

static bool read_limits(const struct element *at, struct validity_limits *limits)
{
    return read_decimal(at, "overall-rate", 0, 100, &limits->overall_rate) &&
           read_decimal(at, "stream-rate", 0, 100, &limits->stream_rate) &&
           read_decimal(at, "balance", 0, 100, &limits->balance) &&
           read_decimal(at, "utilisation", 0, 100, &limits->utilisation);
}

static bool read_child(const struct element *at, struct workload *workload)
{
    const bool trains = xml_child(at->node->parent, "training") != NULL;
    if (!trains && (xml_is(at->node, "checkpoint") || element_has(at, "utilisation")))
        return reject(at, element_has(at, "utilisation") ? "utilisation" : "",
                      "it applies to accelerators, so the workload needs a <training>; add one, or "
                      "remove this");
    if (xml_is(at->node, "limits"))
        return read_limits(at, &workload->limits);
    return xml_is(at->node, "checkpoint") ? training_read_checkpoint(at, &workload->checkpoint)
                                          : read_component(at, workload);
}

static bool read_workload(const struct element *at, struct workload *workload)
{
    if (!read_name(at, "name", workload->name) || !read_name(at, "metric", workload->metric) ||
        !read_size(at, "min-dataset-per-job", 1, MAX_JOB_BYTES, &workload->least_bytes))
        return false;
    XML_EACH(child, at->node) {
        const struct element child_at = element_at(at, child);
        if (!read_child(&child_at, workload))
            return false;
    }
    workload->full_bytes = layout_job_bytes(workload);
    if (!*workload->metric)
        text_copy(workload->metric, NAME_SIZE, workload->training.batch ? "Accelerators" : "Jobs");
    return workload->component_count || reject(at, "", "it has no component");
}

bool workload_parse(struct workload *workload, const struct bytes *xml, const char *name,
                    struct error *error)
{
    *workload = (struct workload){0};
    workload->limits = DEFAULT_VALIDITY_LIMITS;
    AUTO_XML xmlDoc *document = xml_parse(xml, name, error);
    if (!document || !xml_validate(document, "workloads/workload.xsd", name, error))
        return false;
    const struct element root = {xmlDocGetRootElement(document), name, error};
    if (!read_workload(&root, workload))
        return false;
    workload->source = xml_format(document);
    return true;
}

bool workload_parse_text(struct workload *workload, const char *xml, const char *name,
                         struct error *error)
{
    AUTO_FREE char *copy = xstrdup(xml);
    return workload_parse(workload, &(struct bytes){copy, strlen(copy)}, name, error);
}

const char *workload_built_in(size_t index, struct workload *workload)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (!text_starts_with(file->path, "workloads/builtin/") || index-- > 0)
            continue;
        if (!workload_parse_text(workload, file->text, file->path, IGNORED))
            abort();
        workload->built_in = true;
        return file->text;
    }
    return NULL;
}

const char *workload_find_built_in(struct workload *workload, const char *name,
                                   struct strings *others)
{
    const char *text = NULL;
    for (size_t i = 0;
         (text = workload_built_in(i, workload)) && strcasecmp(workload->name, name) != 0; i++) {
        strings_add(others, workload->name);
        workload_free(workload);
    }
    return text;
}

bool workload_load(struct workload *workload, const char *name_or_path, struct error *error)
{
    AUTO(strings) built_in = {0};
    if (workload_find_built_in(workload, name_or_path, &built_in))
        return true;
    if (!strchr(name_or_path, '/') && access(name_or_path, F_OK) < 0) {
        AUTO_FREE char *names = strings_join(&built_in, ", ");
        return refuse(
            error,
            "the workload '%.200s' is neither a file nor built in; the built-in workloads are: %s",
            name_or_path, names);
    }
    AUTO(bytes) xml = {0};
    return file_read(name_or_path, MAX_INPUT_BYTES, &xml, error) &&
           workload_parse(workload, &xml, name_or_path, error);
}

bool workload_load_stored(struct workload *workload, const char *source, bool built_in,
                          struct error *error)
{
    if (!workload_parse_text(workload, text_or(source, ""), "the stored workload", error))
        return false;
    workload->built_in = built_in;
    return true;
}

bool workload_check_stored(const char *name_or_path, const char *source, bool built_in,
                           struct error *error)
{
    AUTO(workload) given = {0};
    AUTO(workload) stored = {0};
    if (!workload_load(&given, name_or_path, error))
        return false;
    if (text_stored_as(given.source, source))
        return true;
    /* A built-in workload may have changed since. Its name then means the stored one. */
    if (built_in && given.built_in && workload_load_stored(&stored, source, true, IGNORED) &&
        text_equal(given.name, stored.name))
        return true;
    return refuse(error,
                  "--resume keeps the stored workload, and %s differs from it; leave --workload "
                  "out, or start a new run",
                  name_or_path);
}
