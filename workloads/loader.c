#include "workloads/loader.h"

#include "config/base/embedded.h"
#include "config/base/file_kind.h"
#include "config/base/xml_schema.h"
#include "config/limits.h"
#include "workloads/dlio/dlio.h"
#include "workloads/layout.h"
#include "workloads/load_kind.h"

/* Far above real use, and low enough that a job's counts and bytes cannot overflow. */
#define MAX_JOB_FILES 100000000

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
            return reject(at, "name", "%s is used twice; give each component its own name",
                          added->name);
    return true;
}

static bool read_limits(const struct element *at, struct workload *workload)
{
    EACH_IN_ARRAY(spec, kind_specs)
        if ((*spec)->read_limits && !(*spec)->read_limits(at, workload))
            return false;
    return true;
}

static bool read_kind(const struct element *at, struct workload *workload, enum load_kind_id kind)
{
    const struct kind_spec *spec = kind_specs[kind];
    if (!spec->is_component)
        return spec->read(at, workload, NULL);
    if (workload->component_count == MAX_COMPONENTS)
        return reject(at, "", "a workload has at most %d components", MAX_COMPONENTS);
    struct component *component = &workload->components[workload->component_count++];
    component->kind = kind;
    return read_name(at, "name", component->name) && spec->read(at, workload, component) &&
           check_totals(at, workload, component);
}

/* The schema allows no other elements. */
static bool read_child(const struct element *at, struct workload *workload)
{
    for (enum load_kind_id kind = 0; kind < LOAD_KIND_COUNT; kind++) {
        if (!xml_is(at->node, kind_specs[kind]->element))
            continue;
        const bool is_read = read_kind(at, workload, kind);
        workload->has[kind] = true;
        return is_read;
    }
    return read_limits(at, workload);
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
        text_copy(workload->metric, NAME_SIZE, "Jobs");
    if (workload->component_count)
        return true;
    return reject(at, "",
                  "the workload has nothing to run; add a <component>, a <training>, a "
                  "<checkpoint>, a <model-load> or a <kv-cache>");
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

/* In all but the number of files, which MLPerf Storage's own files leave to its rules. */
static bool trains_alike(const struct workload *a, const struct workload *b)
{
    const struct component *x = workload_component_of(a, LOAD_TRAINING);
    const struct component *y = workload_component_of(b, LOAD_TRAINING);
    return x && y && memcmp(a->has, b->has, sizeof a->has) == 0 &&
           a->limits.utilisation == b->limits.utilisation &&
           a->training.batch == b->training.batch && a->training.prefetch == b->training.prefetch &&
           a->training.step.compute_ns == b->training.step.compute_ns &&
           a->training.samples_per_file == b->training.samples_per_file &&
           x->instances == y->instances && x->ops[0].size_bytes == y->ops[0].size_bytes &&
           x->files.max_bytes == y->files.max_bytes &&
           x->files.deviation_bytes == y->files.deviation_bytes;
}

/* The XML of a built-in model, with that one of its steps first. */
static char *with_step_first(const char *source, uint32_t number)
{
    AUTO_FREE char *copy = xstrdup(source);
    AUTO_XML xmlDoc *document = xml_parse(&(struct bytes){copy, strlen(copy)}, "", IGNORED);
    xmlNode *first = xml_child(xml_child(xmlDocGetRootElement(document), "training"), "step");
    xmlNode *step = first;
    for (uint32_t i = 0; i < number; i++)
        step = xmlNextElementSibling(step);
    if (step != first)
        xmlAddPrevSibling(first, step);
    return xml_format(document);
}

/* Where the translation is a built-in model, that takes its place, so that the two share their data
 * set and compare as equals. */
static void prefer_built_in(struct workload *workload, struct strings *remarks)
{
    AUTO(workload) model = {0};
    AUTO(strings) others = {0};
    if (!workload_find_built_in(&model, workload->name, &others))
        return;
    for (uint32_t number = 0; number < model.training.step_count; number++) {
        training_take_step(&model.training, number);
        if (!trains_alike(workload, &model))
            continue;
        AUTO_FREE char *xml = with_step_first(model.source, number);
        workload_free(workload);
        workload_load_stored(workload, xml, true, IGNORED);
        strings_addf(remarks,
                     "it is the built-in %s on %s, whose files hold the samples of 500 steps for "
                     "each accelerator, whatever dataset.num_files_train says",
                     model.name, model.training.step.accelerator);
        return;
    }
}

static bool parse_dlio(struct workload *workload, const struct bytes *yaml, const char *path,
                       struct error *error)
{
    AUTO(strings) remarks = {0};
    AUTO_FREE char *xml = dlio_translate(path, yaml, &remarks, error);
    if (!xml)
        return false;
    if (!workload_parse_text(workload, xml, "as XML", error))
        return fail_at(error, "%s is beyond aiload's limits", path);
    prefer_built_in(workload, &remarks);
    EACH(remark, remarks)
        strings_addf(&workload->remarks, "%s: %s", path, *remark);
    return true;
}

bool workload_load(struct workload *workload, const char *name_or_path, struct error *error)
{
    AUTO(strings) built_in = {0};
    if (workload_find_built_in(workload, name_or_path, &built_in))
        return true;
    if (!strchr(name_or_path, '/') && access(name_or_path, F_OK) < 0) {
        AUTO_FREE char *names = strings_join(&built_in, ", ");
        return refuse(
            error, "unknown-workload",
            "the workload '%.200s' is neither a file nor built in; the built-in workloads are: %s",
            name_or_path, names);
    }
    AUTO(bytes) content = {0};
    const bool is_read = file_read(name_or_path, MAX_INPUT_BYTES, &content, error);
    if (is_read && dlio_is_such_a_file(name_or_path, &content))
        return parse_dlio(workload, &content, name_or_path, error);
    if (is_read && workload_parse(workload, &content, name_or_path, error))
        return true;
    file_kind_explain(name_or_path, AS_WORKLOAD, error);
    return false;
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
    return refuse(error, "resume-differs",
                  "--resume keeps the stored workload, and %s differs from it; leave --workload "
                  "out, or start a new run",
                  name_or_path);
}
