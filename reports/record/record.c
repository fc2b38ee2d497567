#include "reports/record/record.h"

#include "config/base/json.h"
#include "config/version.h"

const struct record_kind_spec record_kinds[] = {
    [KIND_RUN] = {"run", "result", "points", .has_score = true},
    [KIND_SEARCH] = {"search", "search", "points", .has_score = true, .has_probes = true},
    [KIND_BASELINE] = {"baseline", "baseline", .list = "tests"},
    [KIND_IMPORT] = {"import", "imported result", "points", .has_score = true},
    {0},
};

const struct record_status_spec record_statuses[] = {
    [RECORD_RUNNING] = {"running", LIMIT_RUNNING},
    [RECORD_INTERRUPTED] = {"interrupted", LIMIT_INTERRUPTED},
    [RECORD_FAILED] = {"failed", LIMIT_FAILED},
    [RECORD_COMPLETE] = {"complete", LIMIT_LADDER_END},
    {0},
};

DEFINE_FIELDS(search_facts, FIELDS(search_facts, probe_warmup_s, probe_runtime_s, cap),
              CHOICE(search_facts, capped_by, limit_specs),
              FIELD(search_facts, out_of_time, .optional = true),
              FIELD(search_facts, seconds, .optional = true),
              FIELD(search_facts, ladder_command, .optional = true));

static DEFINE_FIELDS(job_transfer, FIELDS(job_transfer, read_percent, block_bytes, bytes_per_s));

DEFINE_FIELDS(job_demand, FIELDS(job_demand, read_bytes_per_s, write_bytes_per_s),
              LIST(job_demand, transfers, job_transfer));

DEFINE_FIELDS(member, FIELDS(member, name, model, bytes, seconds, bytes_per_s, slow));

DEFINE_FIELDS(publication, FIELDS(publication, vendor, product, score, overall_response_time_ms));

/* These are only ever loaded. */
static DEFINE_FIELDS(stored_training,
                     FIELDS(stored_training, accelerator, batch, readers, prefetch,
                            samples_per_file),
                     FIELDS(stored_training, sample_bytes, files_per_job, compute_s,
                            demand_bytes_per_s));

static DEFINE_FIELDS(stored_checkpoint, FIELDS(stored_checkpoint, size_bytes, keep, every_s));

static DEFINE_FIELDS(stored_workload, NESTED(stored_workload, training, stored_training),
                     NESTED(stored_workload, checkpoint, stored_checkpoint),
                     FIELDS(stored_workload, name, metric, source, built_in),
                     FIELDS(stored_workload, dataset_bytes_per_job, full_dataset_bytes_per_job,
                            write_bytes_per_s_per_job));

static DEFINE_FIELDS(stored_ladder, LIST(stored_ladder, loads, count),
                     FIELDS(stored_ladder, warmup_s, runtime_s, stop_on_invalid, cold_metadata));

static DEFINE_FIELDS(stored_host, FIELD(stored_host, name), LIST(stored_host, mounts, mount));

static DEFINE_FIELDS(stored_client, NESTED(stored_client, host, stored_host));

static DEFINE_FIELDS(
    record, CHOICE(record, kind, record_kinds), CHOICE(record, status, record_statuses),
    FIELDS(record, engine, io, suffix, label, started_utc), FIELD(record, error),
    INLINE(record, warnings, warning_list),
    {"cautions", offsetof(struct record, cautions.sentences), .type = FIELD_TEXTS},
    {"caution_codes", offsetof(struct record, cautions.codes), .type = FIELD_TEXTS},
    NESTED(record, score, score), NESTED(record, settings, stored_ladder),
    NESTED(record, workload, stored_workload), NESTED(record, host, stored_host),
    LIST(record, clients, stored_client), LIST(record, points, point), LIST(record, probes, point),
    LIST(record, tests, point), NESTED(record, search, search_facts),
    NESTED(record, job, job_demand), LIST(record, members, member), MAP(record, paths, kind_path),
    MAP(record, tags, tag), NESTED(record, published, publication));

void record_reload(struct record *record)
{
    fields_free(&record_fields, record);
    fields_load(&record_fields, record->tree, record);
    record->measured = record_kinds[record->kind].has_score ? record->points : record->tests;
}

struct record *record_adopt(json_object *tree)
{
    struct record *record = xcalloc(1, sizeof *record);
    record->tree = tree;
    record_reload(record);
    return record;
}

struct record *record_new(enum record_kind kind)
{
    /* Set early, so that the keys that people look for come first in the file. */
    AUTO(strings) leading_keys = strings_of(
        "status engine io score conforming deviations warnings warning_codes suffix label "
        "started_utc finished_utc error settings workload host",
        " ");
    const struct record_kind_spec *spec = &record_kinds[kind];
    json_object *tree = js_new_object();
    js_set_count(tree, "format", RECORD_FORMAT);
    js_set_text(tree, "kind", spec->name);
    js_set_text(tree, "program", "aiload");
    js_set_text(tree, "version", AILOAD_VERSION);
    js_set_text(tree, "notice", EMULATION_NOTICE);
    EACH(key, leading_keys)
        if (spec->has_score || !text_is_one_of(*key, "score conforming deviations"))
            js_set(tree, *key, NULL);
    js_set(tree, "cautions", js_new_array());
    js_set(tree, spec->list, js_new_array());
    if (spec->has_probes)
        js_set(tree, "probes", js_new_array());
    return record_adopt(tree);
}
void record_release(struct record *const *record)
{
    if (!*record)
        return;
    fields_free(&record_fields, *record);
    json_object_put((*record)->tree);
    free((*record)->path);
    free(*record);
}

void records_free(struct records *records)
{
    EACH(record, *records)
        record_release(record);
    free(records->items);
}

void record_put(struct record *record, const char *key, const struct field_table *table,
                const void *value)
{
    js_set(record->tree, key, fields_store(table, value));
    record_reload(record);
}

void record_append(struct record *record, const char *key, const struct field_table *table,
                   const void *item)
{
    js_append(js_list(record->tree, key), fields_store(table, item));
    record_reload(record);
}

void record_caution(struct record *record, const char *code, const char *format, ...)
{
    FORMATTED(sentence, format);
    add_warning_once(&record->cautions, code, sentence);
    js_set(record->tree, "cautions", js_new_strings(&record->cautions.sentences));
    js_set(record->tree, "caution_codes", js_new_strings(&record->cautions.codes));
}

bool record_all_valid(const struct record *record)
{
    return score_valid_prefix(record->measured) == record->measured.count;
}

bool record_follows_ladder(const struct record *record)
{
    const struct counts loads = record->settings.loads;
    return record->points.count <= loads.count &&
           ALL(EACH(point, record->points),
               point->load == loads.items[point - record->points.items]);
}

bool record_lacks_points(const struct record *record)
{
    const bool stopped = record->settings.stop_on_invalid && !record_all_valid(record);
    return record->status == RECORD_COMPLETE && !stopped &&
           record->points.count < record->settings.loads.count;
}

bool record_drops_cache(const struct record *record)
{
    return text_equal(record->io, "buffered") &&
           ANY(JS_EACH(component, js_get(record->tree, "workload.components")),
               js_text_is(component, "cache", "drop"));
}

char *record_product(const struct record *record, json_object *sut)
{
    const char *vendor = js_text_or(sut, "vendor", text_or(record->published.vendor, ""));
    const char *product = js_text_or(sut, "product", text_or(record->published.product, ""));
    return xasprintf("%s%s%s", vendor, *vendor && *product ? " " : "", product);
}

const char *record_metric(const struct record *record)
{
    return text_or(record->workload.metric, "Jobs");
}

char *record_places(const struct record *record, const char *names)
{
    static const char *const singulars[][2] = {
        {"Jobs", "Job"}, {"Accelerators", "Accelerator"}, {FITTED_METRIC, "Copy"}};
    if (!record_kinds[record->kind].has_score)
        return xstrdup(names);
    const char *metric = record_metric(record);
    EACH_IN_ARRAY(forms, singulars)
        if (text_equal(names, "1") && text_equal(metric, (*forms)[0]))
            metric = (*forms)[1];
    return xasprintf("%s %s", names, metric);
}

struct label record_place(const struct record *record, const struct point *point)
{
    AUTO_FREE char *place = record_places(record, point_name(point).text);
    return label_of("%s", place);
}
