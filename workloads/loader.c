#include "workloads/loader.h"

#include "config/base/embedded.h"
#include "config/base/file_kind.h"
#include "config/base/xml_schema.h"
#include "config/limits.h"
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
    return reject(at, "", "the workload has nothing to run; add a <component> or a <training>");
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
            error, "unknown-workload",
            "the workload '%.200s' is neither a file nor built in; the built-in workloads are: %s",
            name_or_path, names);
    }
    AUTO(bytes) xml = {0};
    if (file_read(name_or_path, MAX_INPUT_BYTES, &xml, error) &&
        workload_parse(workload, &xml, name_or_path, error))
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
