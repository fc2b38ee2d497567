/* <kv-cache>: one server restores the chunks of each prompt that it has kept, and writes the rest.
 */
#include "workloads/kinds/kv_cache.h"

#include "config/base/json.h"
#include "workloads/inference/request_trace.h"
#include "workloads/inference/traffic.h"
#include "workloads/layout.h"
#include "workloads/load_kind.h"
#include "workloads/models/models.h"

#define USUAL_THREADS 4
#define USUAL_REQUESTS_PER_MINUTE 60
/* At this load a probe needs only some ten seconds, and one that fails ends sooner still. */
#define FIRST_PROBE_REQUESTS_PER_MINUTE 200
#define USUAL_WARMUP_NS (10 * NS_PER_S)
#define USUAL_SPACE_BYTES (16 * GIB)
#define MAX_CAPACITY_BYTES (TIB * 1024 * 1024)
#define MAX_CHUNK_TOKENS 65536
#define MIN_FILES 4
/* In the data set, where the chunks' own folders are hashed. */
#define FILES_PER_HASHED_FOLDER 16
/* For the two hashed folders of a chunk's file. */
#define FOLDERS_BYTES (8 * KIB)

/* Half of the files are the data set, which stands for what the cache held before the point. A
 * trace that starts with an empty cache needs none of that. The rest are for the chunks that the
 * point writes. A few more than the capacity leave room for those that are being removed. */
static void lay_out_files(struct workload *workload, uint64_t files)
{
    const struct kv_caching *cache = &workload->kv_cache;
    struct component *chunks = &workload->components[0];
    const uint32_t bytes = kv_file_bytes(cache);
    const uint64_t capacity = MIN(kv_capacity_chunks(cache), (uint64_t)MAX_FILES_OF_SET);
    const uint32_t stock = cache->starts_empty ? 1 : (uint32_t)MIN(files / 2, capacity);
    chunks->scratch_files = (uint32_t)MIN(files - stock, capacity + 2 * (uint64_t)cache->threads);
    chunks->files = (struct file_set){
        .count = stock,
        .per_directory = cache->has_hashed_folders ? FILES_PER_HASHED_FOLDER : MAX_FILES_OF_SET,
        .min_bytes = bytes,
        .max_bytes = bytes,
        .step_bytes = BLOCK_BYTES};
    chunks->op_count = 0;
    chunks->ops[chunks->op_count++] = (struct op_spec){OP_READ, SYNC_NEVER, bytes, 1};
    chunks->ops[chunks->op_count++] = (struct op_spec){OP_CREATE, SYNC_NEVER, bytes, 1};
    chunks->ops[chunks->op_count++] = (struct op_spec){OP_UNLINK, .cards = 1};
    if (cache->looks_up)
        chunks->ops[chunks->op_count++] = (struct op_spec){OP_STAT, .cards = 1};
    if (cache->renames)
        chunks->ops[chunks->op_count++] = (struct op_spec){OP_RENAME, .cards = 1};
    chunks->deck_size = chunks->op_count;
    workload->full_bytes = layout_job_bytes(workload);
}

static bool resize(struct workload *workload, uint64_t bytes, struct error *error)
{
    const struct kv_caching *cache = &workload->kv_cache;
    const uint64_t each_bytes =
        kv_file_bytes(cache) + (cache->has_hashed_folders ? FOLDERS_BYTES : 0);
    if (bytes < MIN_FILES * each_bytes)
        return refuse(error, "does-not-fit",
                      "%s needs at least %s, for %d chunks of %s, but has room for only %s; free "
                      "some space, or raise --max-space or --dataset-per-job",
                      workload->name, format_size((double)(MIN_FILES * each_bytes)).text, MIN_FILES,
                      format_size(kv_file_bytes(cache)).text, format_size((double)bytes).text);
    lay_out_files(workload, bytes / each_bytes);
    return true;
}

static bool check_chunks(struct workload *workload, struct error *error)
{
    const struct kv_caching *cache = &workload->kv_cache;
    const struct label chunk = format_size((double)kv_chunk_bytes(cache));
    if (kv_chunk_bytes(cache) > MAX_TRANSFER_BYTES)
        return refuse(error, "too-large",
                      "a chunk of %u tokens would have %s, above the limit of %s; lower "
                      "chunk-tokens in the workload",
                      cache->chunk_tokens, chunk.text, format_size(MAX_TRANSFER_BYTES).text);
    if (!kv_capacity_chunks(cache) || cache->capacity_bytes > MAX_CAPACITY_BYTES)
        return refuse(
            error, "bad-value",
            "a capacity of %s is outside one chunk (%s) to %s; give one such as --kv-capacity 2T",
            format_size((double)cache->capacity_bytes).text, chunk.text,
            format_size(MAX_CAPACITY_BYTES).text);
    lay_out_files(workload, MAX(USUAL_SPACE_BYTES / kv_file_bytes(cache), (uint64_t)MIN_FILES));
    return true;
}

/* Of two choices, whether it is the second. */
static bool read_switch(const struct element *at, const char *attribute, const char *off,
                        const char *on, bool *is_on)
{
    const char *const names[] = {off, on, NULL};
    unsigned choice = 0;
    const bool is_read = read_choice(at, attribute, CHOICES(names), &choice);
    *is_on = choice == 1;
    return is_read;
}

static bool read_threads(const struct element *at, struct kv_caching *cache)
{
    cache->readers = cache->writers = USUAL_THREADS;
    if (!read_count(at, "readers", 1, MAX_READERS, &cache->readers) ||
        !read_count(at, "writers", 1, MAX_READERS, &cache->writers))
        return false;
    cache->threads = cache->readers + cache->writers;
    return read_count(at, "threads", MAX(cache->readers, cache->writers), cache->threads,
                      &cache->threads);
}

static bool read_kv_cache(const struct element *at, struct workload *workload,
                          struct component *chunks)
{
    struct kv_caching *cache = &workload->kv_cache;
    if (!element_stands_alone(at) ||
        !read_size(at, "bytes-per-token", 1, MAX_TRANSFER_BYTES, &cache->bytes_per_token) ||
        !read_count(at, "chunk-tokens", 1, MAX_CHUNK_TOKENS, &cache->chunk_tokens) ||
        !read_size(at, "capacity", 1, MAX_CAPACITY_BYTES, &cache->capacity_bytes) ||
        !read_threads(at, cache) ||
        !read_switch(at, "restore", "parallel", "in-turn", &cache->restores_in_turn) ||
        !read_switch(at, "folders", "flat", "hashed", &cache->has_hashed_folders) ||
        !read_switch(at, "lookup", "memory", "stat", &cache->looks_up) ||
        !read_switch(at, "io", "buffered", "direct", &cache->is_direct) ||
        !read_switch(at, "rename", "no", "yes", &cache->renames))
        return false;
    chunks->instances = 1;
    chunks->only_counts = chunks->is_always_cold = true;
    text_copy(workload->metric, NAME_SIZE, REQUESTS_METRIC);
    return check_chunks(workload, at->error) || element_locate(at, "");
}

static const char *given_about_trace(const struct load_options *options)
{
    if (options->from_ns)
        return "--from (TRACE_FROM)";
    if (options->trace_block_tokens)
        return "--trace-block-tokens (TRACE_BLOCK_TOKENS)";
    return options->trace_time_unit ? "--trace-time-unit (TRACE_TIME_UNIT)" : NULL;
}

static bool load_trace(struct workload *workload, const struct load_options *options,
                       struct error *error)
{
    static const char *const unit_names[] = {"ms", "s", "us", NULL};
    static const uint64_t units_ns[] = {NS_PER_MS, NS_PER_S, 1000};
    struct kv_caching *cache = &workload->kv_cache;
    unsigned unit = 0;
    if (options->trace_time_unit &&
        !parse_choice(options->trace_time_unit, CHOICES(unit_names), &unit, error))
        return fail_at(error, "--trace-time-unit");
    const struct request_trace_order order = {
        options->trace,
        options->trace_block_tokens ? (uint32_t)options->trace_block_tokens : USUAL_BLOCK_TOKENS,
        cache->chunk_tokens, options->trace_time_unit ? units_ns[unit] : 0};
    cache->trace = request_trace_load(&order, error);
    if (!cache->trace)
        return false;
    cache->from_ns = options->from_ns;
    cache->starts_empty = !options->from_ns && !options->is_for_slices;
    text_copy(workload->metric, NAME_SIZE, TRACE_METRIC);
    if (cache->from_ns <= request_trace_ns(cache->trace))
        return true;
    return refuse(error, "bad-value", "--from is %s, but the trace's last request comes after %s",
                  format_duration(seconds_of(cache->from_ns)).text,
                  format_duration(seconds_of(request_trace_ns(cache->trace))).text);
}

static bool check_searchable(const struct kv_caching *cache, struct error *error)
{
    const uint64_t restores = cache->trace ? traffic_count_restores(cache) : MIN_RESTORES;
    if (restores >= MIN_RESTORES)
        return true;
    return refuse(error, "too-few-restores",
                  "at this capacity, only %" PRIu64 " of the trace's requests restore anything, "
                  "and a valid point needs %d; give a longer trace, an earlier --from or a larger "
                  "--kv-capacity",
                  restores, MIN_RESTORES);
}

static bool apply_options(struct workload *workload, const struct load_options *options,
                          struct error *error)
{
    struct kv_caching *cache = &workload->kv_cache;
    if (!workload->has[LOAD_KV_CACHE] && (options->trace || options->kv_capacity_bytes))
        return refuse(
            error, "no-effect", "%s has no effect on %s; give --workload KV_LMCACHE or KV_VLLM",
            options->trace ? "--trace (TRACE)" : "--kv-capacity (KV_CAPACITY)", workload->name);
    if (!options->trace && given_about_trace(options))
        return refuse(error, "missing-option", "%s needs --trace FILE", given_about_trace(options));
    if (!workload->has[LOAD_KV_CACHE])
        return true;
    if (options->model && !model_parse_kv_bytes(options->model, &cache->bytes_per_token, error))
        return fail_at(error, "--model");
    if (options->kv_capacity_bytes)
        cache->capacity_bytes = options->kv_capacity_bytes;
    if (options->trace && !load_trace(workload, options, error))
        return false;
    return check_chunks(workload, error) &&
           (!(options->is_for_search || options->is_for_slices) || check_searchable(cache, error));
}

static void add_demands(const struct workload *workload, struct demands *demands)
{
    const struct kv_caching *cache = &workload->kv_cache;
    demands->dedicated_streams = cache->threads;
    demands->helper_threads = KV_FLUSHERS + 1;
    demands->writes = demands->shares_no_ring = demands->stretches_window = true;
    demands->load_is_a_rate = demands->sizes_its_set = true;
    demands->prefers_direct = cache->is_direct;
    demands->prefers_buffered = !cache->is_direct;
    demands->why_not_on_bucket = "emulates a server that keeps its cache in a file system";
    demands->can_run_out = cache->trace != NULL;
    demands->usual_load = cache->trace ? 100 : USUAL_REQUESTS_PER_MINUTE;
    demands->first_probe_load = cache->trace ? 100 : FIRST_PROBE_REQUESTS_PER_MINUTE;
    demands->usual_space_bytes = USUAL_SPACE_BYTES;
    demands->usual_warmup_ns = cache->trace ? 0 : USUAL_WARMUP_NS;
}

struct byte_rates kv_rates_of(const struct kv_caching *cache, uint32_t load,
                              const struct hit_forecast *hits)
{
    const double scale = traffic_requests_per_minute(cache, load) / 60 * kv_file_bytes(cache) /
                         (double)hits->requests;
    return (struct byte_rates){scale * (double)hits->chunks_read,
                               scale * (double)hits->chunks_written};
}

static struct byte_rates rates_at(const struct workload *workload, uint32_t load)
{
    const struct hit_forecast hits = traffic_forecast(&workload->kv_cache, load);
    const struct byte_rates rates = kv_rates_of(&workload->kv_cache, load, &hits);
    free(hits.curve.items);
    return rates;
}

/* A trace's window ends with the second in which its last request comes. */
static struct window_bounds window_at(const struct workload *workload, uint32_t load,
                                      uint64_t warmup_ns)
{
    const struct kv_caching *cache = &workload->kv_cache;
    struct window_bounds bounds = {traffic_min_window_ns(cache, load, warmup_ns), UINT64_MAX};
    if (!cache->trace)
        return bounds;
    const uint64_t last_ns =
        (uint64_t)((double)(request_trace_ns(cache->trace) - cache->from_ns) * 100 / load);
    bounds.max_ns = last_ns < warmup_ns ? 0 : ((last_ns - warmup_ns) / NS_PER_S + 1) * NS_PER_S;
    return bounds;
}

static void add_to_result(const struct workload *workload, json_object *stored)
{
    const struct kv_caching *cache = &workload->kv_cache;
    const struct component *chunks = &workload->components[0];
    json_object *object = js_set(stored, "kv_cache", js_new_object());
    js_set_count(object, "bytes_per_token", cache->bytes_per_token);
    js_set_count(object, "chunk_tokens", cache->chunk_tokens);
    js_set_count(object, "capacity_bytes", cache->capacity_bytes);
    js_set_count(object, "readers", cache->readers);
    js_set_count(object, "writers", cache->writers);
    js_set_count(object, "threads", cache->threads);
    js_set_count(object, "file_bytes", kv_file_bytes(cache));
    js_set_count(object, "files_before", chunks->files.count);
    js_set_count(object, "files_written", chunks->scratch_files);
    if (!cache->trace)
        return;
    js_set_count(object, "trace_requests", cache->trace->prompts.list.count);
    js_set_number(object, "trace_s", seconds_of(request_trace_ns(cache->trace)));
    js_set_number(object, "trace_from_s", seconds_of(cache->from_ns));
    js_set_text(object, "trace_digest", label_of("%016" PRIx64, cache->trace->digest).text);
}

const struct kind_spec kv_cache_spec = {.element = "kv-cache",
                                        .is_component = true,
                                        .read = read_kv_cache,
                                        .apply_options = apply_options,
                                        .add_demands = add_demands,
                                        .resize = resize,
                                        .rates_at = rates_at,
                                        .window_at = window_at,
                                        .add_to_result = add_to_result};
