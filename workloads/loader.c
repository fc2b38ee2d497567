#include "workloads/loader.h"

#include "config/base/embedded.h"
#include "config/base/xml.h"
#include "config/limits.h"
#include "workloads/layout.h"

/* Far above real use, and low enough that a job's counts and bytes cannot overflow. */
#define MAX_INSTANCES 10000
#define MAX_FILES_OF_STREAM 10000000
#define MAX_FILE_BYTES TIB
#define MAX_TRANSFER_BYTES (256 * MIB)
#define MAX_JOB_BYTES (100 * TIB)
#define MAX_JOB_FILES 100000000
#define HUNDREDTHS_IN_WHOLE 10000

/* An element being read. Readers leave their target alone when the attribute is absent. */
struct element {
    xmlNode *node;
    const char *file;
    struct error *error;
};

static struct element element_at(const struct element *parent, xmlNode *node)
{
    return (struct element){node, parent->file, parent->error};
}

static bool locate(const struct element *at, const char *attribute)
{
    return fail_at(at->error, "%s:%ld: <%s>%s%s", at->file, xmlGetLineNo(at->node), at->node->name,
                   *attribute ? " " : "", attribute);
}

#define reject(at, attribute, ...) (refuse((at)->error, __VA_ARGS__), locate(at, attribute))

static bool has(const struct element *at, const char *attribute)
{
    return xmlHasProp(at->node, BAD_CAST attribute) != NULL;
}

/* Names become folder names and words in tables. */
static bool read_name(const struct element *at, const char *attribute, char name[NAME_SIZE])
{
    AUTO_FREE char *text = xml_attribute(at->node, attribute);
    if (!text)
        return true;
    bool plain = isalnum((unsigned char)*text) && strlen(text) < NAME_SIZE;
    for (const char *c = text; *c; c++)
        plain = plain && (isalnum((unsigned char)*c) || *c == '_' || *c == '-');
    text_copy(name, NAME_SIZE, text);
    return plain || reject(at, attribute,
                           "'%.80s' must be 1 to %d unaccented letters, digits, _ or -, and start "
                           "with a letter or digit",
                           text, NAME_SIZE - 1);
}

static bool read_count(const struct element *at, const char *attribute, uint32_t least,
                       uint32_t most, uint32_t *count)
{
    AUTO_FREE char *text = xml_attribute(at->node, attribute);
    uint64_t value = 0;
    if (!text)
        return true;
    if (!parse_count(text, &value, at->error))
        return locate(at, attribute);
    *count = (uint32_t)value;
    return (value >= least && value <= most) ||
           reject(at, attribute, "%s is outside %u to %u", text, least, most);
}

static bool read_decimal(const struct element *at, const char *attribute, double least, double most,
                         double *value)
{
    AUTO_FREE char *text = xml_attribute(at->node, attribute);
    if (!text)
        return true;
    if (!parse_decimal(text, value, at->error))
        return locate(at, attribute);
    return (*value >= least && *value <= most) ||
           reject(at, attribute, "%.80s is outside %.7g to %.7g", text, least, most);
}

static bool read_size(const struct element *at, const char *attribute, uint64_t most,
                      uint64_t *bytes)
{
    AUTO_FREE char *text = xml_attribute(at->node, attribute);
    if (!text)
        return true;
    if (!parse_size(text, bytes, at->error))
        return locate(at, attribute);
    return (*bytes && *bytes <= most && *bytes % SECTOR_BYTES == 0) ||
           reject(at, attribute, "%.80s must be a multiple of %u bytes, from that to %s", text,
                  SECTOR_BYTES, format_size((double)most).text);
}

static bool read_choice(const struct element *at, const char *attribute, struct choices names,
                        unsigned *choice)
{
    AUTO_FREE char *text = xml_attribute(at->node, attribute);
    return !text || parse_choice(text, names, choice, at->error) || locate(at, attribute);
}

static bool read_op(const struct element *at, struct op_spec *op)
{
    double percent = 0;
    uint64_t size = 0;
    if (!read_choice(at, "kind", CHOICES(op_kinds), &op->kind) ||
        !read_decimal(at, "percent", 0, 100, &percent) ||
        !read_size(at, "size", MAX_TRANSFER_BYTES, &size) ||
        !read_choice(at, "sync", CHOICES(sync_policy_names), &op->sync))
        return false;
    op->size_bytes = (uint32_t)size;
    op->cards = (uint16_t)lround(percent * 100);
    if (op_transfers(op->kind) != (size != 0))
        return reject(at, "",
                      size ? "a %s moves no data, so it takes no size" : "a %s needs a size",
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
    const bool ranged = has(at, "min-size") || has(at, "max-size");
    if (has(at, "size") == ranged || has(at, "min-size") != has(at, "max-size"))
        return reject(at, "", "give either size, or both min-size and max-size");
    if (!read_size(at, ranged ? "min-size" : "size", MAX_FILE_BYTES, &files->min_bytes) ||
        !read_size(at, ranged ? "max-size" : "size", MAX_FILE_BYTES, &files->max_bytes))
        return false;
    if (files->min_bytes > files->max_bytes)
        return reject(at, "", "min-size is above max-size");
    if (files->min_bytes < largest_transfer)
        return reject(at, "", "a file of %s cannot hold the component's transfer of %s",
                      format_size((double)files->min_bytes).text,
                      format_size(largest_transfer).text);
    /* Steps of one transfer leave no unread tail; they are halved until they end on max-size. */
    const uint64_t span = files->max_bytes - files->min_bytes;
    files->step_bytes = largest_transfer ? largest_transfer : BLOCK_BYTES;
    while (span % files->step_bytes)
        files->step_bytes = MAX(files->step_bytes / 2 / SECTOR_BYTES, 1) * SECTOR_BYTES;
    return true;
}

static bool read_files(const struct element *at, struct component *component)
{
    struct file_set *files = &component->files;
    uint32_t directories = 0;
    if (!read_count(at, "directories", 1, MAX_FILES_OF_STREAM, &directories) ||
        !read_count(at, "per-directory", 1, MAX_FILES_OF_STREAM, &files->per_directory) ||
        !read_count(at, "compress-percent", 0, 100, &files->compress_percent))
        return false;
    const uint64_t count = (uint64_t)directories * files->per_directory;
    if (count > MAX_FILES_OF_STREAM)
        return reject(at, "", "%" PRIu64 " files an instance are above the limit of %d", count,
                      MAX_FILES_OF_STREAM);
    files->count = (uint32_t)count;
    return read_file_sizes(at, files, component_largest_transfer(component));
}

static bool check_totals(const struct element *at, const struct workload *workload,
                         const struct component *added)
{
    const double added_bytes = (double)file_set_bytes(&added->files) * added->instances;
    if (added_bytes > (double)MAX_JOB_BYTES || layout_job_bytes(workload) > MAX_JOB_BYTES ||
        layout_job_files(workload) > MAX_JOB_FILES)
        return reject(at, "", "one job's files are above the limit of %s or %d files",
                      format_size((double)MAX_JOB_BYTES).text, MAX_JOB_FILES);
    for (const struct component *other = workload->components; other < added; other++)
        if (strcasecmp(other->name, added->name) == 0)
            return reject(at, "name", "%s is used twice", added->name);
    return true;
}

static bool read_component(const struct element *at, struct workload *workload)
{
    if (workload->component_count == MAX_COMPONENTS)
        return reject(at, "", "a workload has at most %d components", MAX_COMPONENTS);
    struct component *component = &workload->components[workload->component_count++];
    const struct element files_at = element_at(at, xml_child(at->node, "files"));
    double rate = 0;
    if (!read_name(at, "name", component->name) ||
        !read_count(at, "instances", 1, MAX_INSTANCES, &component->instances) ||
        !read_decimal(at, "ops-per-second", 0.001, 1e6, &rate) || !read_mix(at, component) ||
        !read_files(&files_at, component))
        return false;
    component->ops_per_ks = (uint64_t)llround(rate * 1000);
    return check_totals(at, workload, component);
}

static bool read_limits(const struct element *at, struct validity_limits *limits)
{
    return read_decimal(at, "overall-rate", 0, 100, &limits->overall_rate) &&
           read_decimal(at, "stream-rate", 0, 100, &limits->stream_rate) &&
           read_decimal(at, "balance", 0, 100, &limits->balance);
}

static bool read_workload(const struct element *at, struct workload *workload)
{
    if (!read_name(at, "name", workload->name) || !read_name(at, "metric", workload->metric) ||
        !read_size(at, "min-dataset-per-job", MAX_JOB_BYTES, &workload->least_bytes))
        return false;
    XML_EACH(child, at->node) {
        const struct element child_at = element_at(at, child);
        if (!(xml_is(child, "limits") ? read_limits(&child_at, &workload->limits)
                                      : read_component(&child_at, workload)))
            return false;
    }
    workload->full_bytes = layout_job_bytes(workload);
    return workload->component_count || reject(at, "", "it has no component");
}

bool workload_parse(struct workload *workload, const struct bytes *xml, const char *name,
                    struct error *error)
{
    *workload = (struct workload){.metric = "Jobs", .limits = DEFAULT_VALIDITY_LIMITS};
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

/* Leaves the names of the other built-in workloads in `others` if it finds none. */
static bool find_built_in(struct workload *workload, const char *name, struct strings *others)
{

    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (!text_starts_with(file->path, "workloads/") || !text_ends_with(file->path, ".xml"))
            continue;
        if (!workload_parse_text(workload, file->text, file->path, IGNORED))
            abort();
        workload->built_in = true;
        if (strcasecmp(workload->name, name) == 0)
            return true;
        strings_add(others, workload->name);
        workload_free(workload);
    }
    return false;
}

bool workload_load(struct workload *workload, const char *name_or_path, struct error *error)
{
    AUTO(strings) built_in = {0};
    if (find_built_in(workload, name_or_path, &built_in))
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

bool workload_check_stored(const char *name_or_path, const char *source, struct error *error)
{
    AUTO(workload) given = {0};
    return workload_load(&given, name_or_path, error) &&
           (text_stored_as(given.source, source) ||
            refuse(error,
                   "--resume keeps the stored workload, and %s differs from it; leave --workload "
                   "out, or start a new run",
                   name_or_path));
}
