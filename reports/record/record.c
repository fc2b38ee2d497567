#include "reports/record/record.h"

#include "config/base/json.h"
#include "config/version.h"
#include "workloads/stored.h"

const struct record_kind_spec record_kinds[] = {
    [KIND_RUN] = {.name = "run", .noun = "result", .list = "points", .has_score = true},
    [KIND_SEARCH] = {.name = "search", .noun = "search", .list = "points", .has_score = true},
    [KIND_BASELINE] = {.name = "baseline", .noun = "baseline", .list = "tests"},
    [KIND_IMPORT] = {.name = "import",
                     .noun = "imported result",
                     .list = "points",
                     .has_score = true},
    [KIND_PRECONDITION] = {.name = "precondition", .noun = "preconditioning", .list = "rounds"},
    {0},
};

const struct record_status_spec record_statuses[] = {
    [RECORD_RUNNING] = {.name = "running", .ending = LIMIT_RUNNING},
    [RECORD_INTERRUPTED] = {.name = "interrupted", .ending = LIMIT_INTERRUPTED},
    [RECORD_FAILED] = {.name = "failed", .ending = LIMIT_FAILED},
    [RECORD_COMPLETE] = {.name = "complete", .ending = LIMIT_LADDER_END},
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

DEFINE_FIELDS(ceiling, WHOLE(ceiling, ai_jobs),
              FIELDS(ceiling, read_bytes_per_s, write_bytes_per_s));

enum { HAS_SCORE = 1, HAS_SLOWED = 2 };

static uint32_t sizing_traits(const void *value)
{
    const struct sizing *sizing = value;
    return (sizing->load > 0 ? HAS_SCORE : 0U) | (sizing->slowed_first.op ? HAS_SLOWED : 0U);
}

static DEFINE_FIELDS(slowed_op, FIELDS(slowed_op, op, load, ratio));
DEFINE_FIELDS_BY_TRAITS(sizing, sizing_traits, WHOLE(sizing, load),
                        CHOICE(sizing, stopped_by, limit_specs), FIELD(sizing, at_least),
                        NESTED(sizing, slowed_first, slowed_op, .only = HAS_SLOWED,
                               .or_null = true),
                        WHOLE(sizing, capacity_bytes, .only = HAS_SCORE),
                        WHOLE(sizing, bytes_written_per_day, .only = HAS_SCORE),
                        FIELD(sizing, ladder_command, .only = HAS_SCORE),
                        INLINE(sizing, subject, tags), FIELD(sizing, answer, .optional = true));

/* These are only ever loaded. */
static DEFINE_FIELDS(stored_op, FIELDS(stored_op, kind, sync, percent, size_bytes));
static DEFINE_FIELDS(stored_files, FIELDS(stored_files, count, min_bytes, max_bytes,
                                          deviation_bytes, compress_percent));
static DEFINE_FIELDS(stored_component,
                     FIELDS(stored_component, name, shared_by, cache, instances, ops_per_s),
                     NESTED(stored_component, files, stored_files),
                     LIST(stored_component, ops, stored_op));
static DEFINE_FIELDS(validity_limits, FIELDS(validity_limits, balance, utilisation),
                     {"overall-rate", offsetof(struct validity_limits, overall_rate),
                      .type = FIELD_NUMBER},
                     {"stream-rate", offsetof(struct validity_limits, stream_rate),
                      .type = FIELD_NUMBER});
DEFINE_FIELDS(stored_workload, INLINE(stored_workload, parts, workload_parts),
              FIELDS(stored_workload, name, metric, source, built_in, dataset_bytes_per_job,
                     full_dataset_bytes_per_job),
              FIELDS(stored_workload, streams_per_job, ops_per_s_per_job, read_bytes_per_s_per_job,
                     write_bytes_per_s_per_job, mean_file_bytes),
              NESTED(stored_workload, limits, validity_limits),
              LIST(stored_workload, components, stored_component));
static DEFINE_FIELDS(stored_ladder, LIST(stored_ladder, loads, count),
                     FIELDS(stored_ladder, warmup_s, runtime_s, stop_on_invalid, cold_metadata),
                     FIELDS(stored_ladder, max_latency_ms, max_p99_ms, mounts),
                     {"warmup_s", offsetof(struct stored_ladder, warmup_word), .type = FIELD_TEXT});

static DEFINE_FIELDS(stored_host, FIELD(stored_host, name), LIST(stored_host, mounts, mount),
                     {"kernel.release", offsetof(struct stored_host, kernel), .type = FIELD_TEXT});

static DEFINE_FIELDS(stored_client, NESTED(stored_client, host, stored_host));

static DEFINE_FIELDS(
    record, CHOICE(record, kind, record_kinds), CHOICE(record, status, record_statuses),
    FIELDS(record, engine, io, suffix, label, started_utc, finished_utc),
    FIELDS(record, error, version, imported_from, deviations, unshared),
    INLINE(record, warnings, warning_list),
    {"cautions", offsetof(struct record, cautions.sentences), .type = FIELD_TEXTS},
    {"caution_codes", offsetof(struct record, cautions.codes), .type = FIELD_TEXTS},
    NESTED(record, score, score), NESTED(record, settings, stored_ladder),
    NESTED(record, host, stored_host), LIST(record, clients, stored_client),
    LIST(record, points, point), LIST(record, probes, point), LIST(record, tests, point),
    LIST(record, rounds, point), NESTED(record, search, search_facts),
    NESTED(record, job, job_demand), LIST(record, members, member), MAP(record, paths, kind_path),
    MAP(record, tags, tag), MAP(record, tuned, tag), NESTED(record, ceiling, ceiling),
    NESTED(record, published, publication));

void stored_workload_load(struct stored_workload *workload, json_object *stored)
{
    fields_load(&stored_workload_fields, stored, workload);
    for (enum load_kind_id id = 0; id < LOAD_KIND_COUNT; id++)
        workload->has[id] =
            kind_reports[id]->is_in_workload && kind_reports[id]->is_in_workload(&workload->parts);
    if (!kind_after(NULL, workload->has))
        workload->has[DEFAULT_KIND] = true;
}

struct stored_workload stored_workload_of(const struct workload *workload)
{
    AUTO_JSON json_object *tree = workload_to_json(workload);
    struct stored_workload stored = {0};
    stored_workload_load(&stored, tree);
    return stored;
}

void record_reload(struct record *record)
{
    stored_workload_free(&record->workload);
    stored_workload_load(&record->workload, js_get(record->tree, "workload"));
    record->lead = kind_leading(record->workload.has);
    fields_free(&record_fields, record);
    fields_load(&record_fields, record->tree, record);
    record->measured = record->points;
    if (!record_has_score(record))
        record->measured = record->kind == KIND_BASELINE ? record->tests : record->rounds;
    /* Version 0.1.0 stored no `steady`, but did store the timeline that it follows from. */
    EACH(point, record->measured)
        if (!steadiness_is_known(point->steady) && !record->lead->is_a_task &&
            !record->lead->has_own_mix)
            point->steady = steadiness_of_window(&point->timeline, point->latency_ms.max);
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
    if (kind == KIND_SEARCH)
        js_set(tree, "probes", js_new_array());
    return record_adopt(tree);
}
void record_release(struct record *const *record)
{
    if (!*record)
        return;
    fields_free(&record_fields, *record);
    stored_workload_free(&(*record)->workload);
    sizing_free(&(*record)->sizing);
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

void record_set_preconditioned(struct record *record, const struct preconditioning *done)
{
    js_set(js_at(js_get(record->tree, "host.mounts"), 0), "preconditioned",
           fields_store(&preconditioning_fields, done));
    record_reload(record);
}

void record_caution(struct record *record, const char *code, const char *format, ...)
{
    FORMATTED(sentence, format);
    add_warning_once(&record->cautions, code, sentence);
    js_set(record->tree, "cautions", js_new_strings(&record->cautions.sentences));
    js_set(record->tree, "caution_codes", js_new_strings(&record->cautions.codes));
}

static int compare_loads(const void *a, const void *b)
{
    const struct point *first = a;
    const struct point *second = b;
    return (first->load > second->load) - (first->load < second->load);
}

struct points record_probes_by_load(const struct record *record)
{
    struct points probes = {0};
    EACH(probe, record->probes)
        *APPEND(probes) = *probe;
    if (probes.count)
        qsort(probes.items, probes.count, sizeof *probes.items, compare_loads);
    return probes;
}

bool records_are_baselines(struct records records)
{
    EACH(record, records)
        if ((*record)->kind != KIND_BASELINE)
            return false;
    return records.count > 0;
}

bool record_all_valid(const struct record *record)
{
    return score_valid_prefix(record->measured) == record->measured.count;
}

bool record_follows_ladder(const struct record *record)
{
    const struct counts loads = record->settings.loads;
    if (record->points.count > loads.count)
        return false;
    for (size_t i = 0; i < record->points.count; i++)
        if (record->points.items[i].load != loads.items[i])
            return false;
    return true;
}

bool record_lacks_points(const struct record *record)
{
    const bool stopped = record->settings.stop_on_invalid && !record_all_valid(record);
    return record->status == RECORD_COMPLETE && !stopped &&
           record->points.count < record->settings.loads.count;
}

bool record_drops_cache(const struct record *record)
{
    EACH(component, record->workload.components)
        if (text_equal(component->cache, "drop"))
            return text_equal(record->io, "buffered");
    return false;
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

struct label record_load_text(const struct record *record, uint64_t load)
{
    if (record->lead->unit)
        return load_text(load, record->lead->unit(&record->workload).text);
    return load_text(load, record_metric(record));
}

char *record_places(const struct record *record, const char *names)
{
    if (!record_has_score(record))
        return xstrdup(names);
    const struct label example = record_load_text(record, text_equal(names, "1") ? 1 : 2);
    return xasprintf("%s%s", names, strchr(example.text, ' '));
}

struct label record_place(const struct record *record, const struct point *point)
{
    AUTO_FREE char *place = record_places(record, point_name(point).text);
    return label_of("%s", place);
}

void facts_add(struct tags *facts, const char *name, const char *text)
{
    if (!text)
        return;
    EACH(fact, *facts) {
        if (text_equal(fact->key, name)) {
            free(fact->value);
            fact->value = xstrdup(text);
            return;
        }
    }
    *APPEND(*facts) = (struct tag){xstrdup(name), xstrdup(text)};
}

void facts_addf(struct tags *facts, const char *name, const char *format, ...)
{
    FORMATTED(text, format);
    facts_add(facts, name, text);
}

char *counts_text(struct counts counts, const char *separator)
{
    AUTO(strings) texts = {0};
    EACH(count, counts)
        strings_addf(&texts, "%" PRIu64, *count);
    return strings_join(&texts, separator);
}

struct points record_attempts_by_load(const struct record *record)
{
    struct record both = {0};
    EACH(probe, record->probes)
        if (!points_at_load(record->points, probe->load))
            *APPEND(both.probes) = *probe;
    EACH(point, record->points)
        *APPEND(both.probes) = *point;
    const struct points sorted = record_probes_by_load(&both);
    free(both.probes.items);
    return sorted;
}

const struct point *record_first_failure(const struct record *record)
{
    const struct point *first = NULL;
    const struct points lists[] = {record->probes, record->points};
    EACH_IN_ARRAY(list, lists)
        EACH(point, *list)
            if (!point->valid && point->load > record->score.load &&
                (!first || point->load <= first->load))
                first = point;
    return first;
}

const struct point *record_failure_at_lowest_load(const struct record *record)
{
    const struct point *failure = record_first_failure(record);
    EACH(probe, record->probes)
        if (failure && probe->load < failure->load)
            return NULL;
    return failure;
}

bool record_breaks_rules(const struct record *record)
{
    return record->kind == KIND_RUN && record->lead->is_rehearsed && record->workload.built_in &&
           record->deviations.count;
}

void record_relabel(struct record *record, const char *label)
{
    js_set_text(record->tree, "label", label);
    record_reload(record);
}
