/* What one job does: one or more kinds of load. Most of those have components, which are streams
 * with a mix of ops and a set of files. */
#pragma once

#include "config/base/text.h"
#include "config/base/units.h"
#include "config/limits.h"
#include "workloads/op_kind.h"

#define MAX_COMPONENTS 32
#define MAX_OPS_IN_MIX 16
#define MAX_ACCELERATORS 8
/* Far above real use, and low enough that a job's bytes cannot overflow. */
#define MAX_FILE_BYTES TIB
#define MAX_TRANSFER_BYTES (256 * MIB)
#define FITTED_METRIC "Copies" /* a job is then one copy of a recorded program */
/* For reading files whole: large enough that the calls cost little beside the copying. */
#define DEFAULT_TRANSFER_BYTES (1024u * 1024u)
#define BLOCK_BYTES 4096u /* the unit of data that is unique and can be verified alone */
#define SECTOR_BYTES 512u

/* Each has a row in the lists of workloads/kinds, reports/kinds and engine/kinds. */
enum load_kind_id {
    LOAD_PACED,
    LOAD_TRAINING,
    LOAD_CHECKPOINT,
    LOAD_MODEL_LOAD,
    LOAD_KV_CACHE,
    LOAD_KIND_COUNT
};

enum sync_policy { SYNC_NEVER, SYNC_CLOSE, SYNC_EACH };

extern const char *const sync_policy_names[]; /* ends in NULL */

struct op_spec {
    enum op_kind kind;
    enum sync_policy sync;
    uint32_t size_bytes;
    uint16_t cards; /* its share of the component's deck */
};

enum sharing { SHARED_BY_STREAM, SHARED_BY_COMPONENT, SHARED_BY_ALL };
extern const char *const sharing_names[]; /* ends in NULL */

/* The files of one stream or, if shared, those that one job brings. Their sizes run from min to max
 * in steps, or scatter around the one size by `deviation_bytes`. */
struct file_set {
    uint32_t count, per_directory, compress_percent;
    uint64_t min_bytes, max_bytes, step_bytes, deviation_bytes;
    enum sharing sharing;
    /* It stands for a set that outgrows memory. Its files keep their size, and only their number
     * changes with --dataset-per-job. */
    bool is_corpus;
};

struct component {
    char name[NAME_SIZE];
    enum load_kind_id kind;
    uint32_t instances;
    uint64_t ops_per_ks; /* of one stream, in 1000 s; 0 for as fast as it can */
    struct file_set files;
    struct op_spec ops[MAX_OPS_IN_MIX];
    uint32_t op_count, deck_size;
    /* Where fewer streams run than the layout has, each with one file: the layout's number. The
     * streams then deal all those files among them. Otherwise 0. */
    uint32_t dealt_files;
    /* These two are for the baseline of a bucket, and otherwise 0. A stream that has so many
     * scratch files writes over them in turn, and removes none to make room. */
    uint32_t overwrites_after;
    /* The warm-up creates so many scratch files, and the window lasts until they are unlinked. */
    uint32_t stock_files;
    bool reads_whole_files; /* as a data loader does: in order, after an fstat */
    bool drops_cache;
    bool is_always_cold; /* whatever --cache says */
    /* No stream issues its ops. They stand for the calls that its kind makes on threads of its own.
     */
    bool only_counts;
    uint32_t scratch_files; /* the most that it has at once, if not as many as its set has */
};

/* In percent, and percentage points for the balance. */
struct validity_limits {
    double overall_rate, stream_rate, balance;
    double utilisation;
    double max_latency_ms, max_p99_ms; /* a search's own bounds; 0 for none */
};
#define DEFAULT_VALIDITY_LIMITS ((struct validity_limits){95, 75, 5, 90, 0, 0})

struct step_time {
    char accelerator[NAME_SIZE]; /* "" in a model that gives just one time */
    uint64_t compute_ns;
    uint32_t batch;
};

/* How the number of batches that may be ready or begun follows from the number of readers. */
enum prefetch_rule { PREFETCH_TWICE_READERS, PREFETCH_READERS_PLUS_EXTRA, PREFETCH_FIXED };

/* One job is one accelerator. RUN_RULES.md describes the loop. */
struct training {
    uint32_t batch; /* that of the step */
    uint32_t prefetch, samples_per_file;
    enum prefetch_rule prefetch_rule;
    uint32_t extra_prefetch;
    struct step_time step; /* the one chosen */
    struct step_time steps[MAX_ACCELERATORS];
    uint32_t step_count;
};

/* Makes that one of its steps the chosen one. */
static inline void training_take_step(struct training *training, uint32_t number)
{
    training->step = training->steps[number];
    training->batch = training->step.batch;
}

struct checkpointing {
    char name[NAME_SIZE];
    uint64_t size_bytes; /* of all the shards together */
    uint64_t every_ns;
    uint32_t every_steps; /* if not 0, the interval is the compute time of so many steps */
    uint32_t transfer_bytes, keep;
    /* Without training, the ranks only save and restore. */
    bool is_alone;
    uint32_t repeats;        /* at most */
    uint64_t max_part_bytes; /* that the space allows */
};

/* How many read at once, and how much each reads at a time. */
struct read_pattern {
    uint32_t readers, transfer_bytes;
};

/* One job is one server, whose component has the shards. */
struct model_loading {
    uint64_t size_bytes, shard_bytes;
    bool maps;
    struct read_pattern of_files, of_objects;
    uint64_t within_ns; /* that a valid point's loads may take; 0 for any time */
};

/* The one job is one server. Its component has the files that exist before a point. */
struct kv_caching {
    uint64_t bytes_per_token, capacity_bytes;
    uint32_t chunk_tokens;
    uint32_t readers, writers, threads; /* that read at once; that write at once; in all */
    bool restores_in_turn, has_hashed_folders, looks_up, is_direct, renames;
    const struct request_trace *trace; /* NULL for made-up requests */
    uint64_t from_ns;
    bool starts_empty;
};

static inline uint64_t kv_chunk_bytes(const struct kv_caching *cache)
{
    return cache->bytes_per_token * cache->chunk_tokens;
}

static inline uint64_t kv_capacity_chunks(const struct kv_caching *cache)
{
    return cache->capacity_bytes / kv_chunk_bytes(cache);
}

struct workload {
    char name[NAME_SIZE];
    char metric[NAME_SIZE];
    bool built_in;
    bool thread_for_each_stream; /* for streams that may never be idle */
    bool has_temporary_set;      /* which no other run shares, so that it can be removed */
    char *source;                /* the XML */
    struct strings remarks;      /* on how a file in another format was read */
    struct validity_limits limits;
    uint64_t full_bytes; /* of one job, before any shrinking */
    uint64_t least_bytes;
    struct component components[MAX_COMPONENTS];
    uint32_t component_count;
    bool has[LOAD_KIND_COUNT];
    struct training training;
    struct checkpointing checkpoint;
    struct model_loading model_load;
    struct kv_caching kv_cache;
};

#define EACH_COMPONENT(item, of)                                                                   \
    for (__auto_type item = &(of)->components[0]; item < (of)->components + (of)->component_count; \
         item++)
#define EACH_OP(item, of)                                                                          \
    for (__auto_type item = &(of)->ops[0]; item < (of)->ops + (of)->op_count; item++)

bool component_uses(const struct component *component, enum op_kind kind);
/* On the files of the set. */
bool component_calls(const struct component *component, enum io_call call);
bool component_has_scratch(const struct component *component);
/* The number of file sets that one job has of it. */
uint32_t component_sets(const struct component *component);
/* The largest that each file must be able to hold. */
uint32_t component_largest_transfer(const struct component *component);
uint32_t component_largest_op(const struct component *component, enum op_kind kind);
double component_ops_per_s(const struct component *component); /* all instances of one job */

/* Its first component of that kind, or NULL. */
const struct component *workload_component_of(const struct workload *workload,
                                              enum load_kind_id kind);
bool workload_uses(const struct workload *workload, enum op_kind kind);
bool workload_has_corpus(const struct workload *workload);

/* Each of these is for one job. The ops are those of components that have a rate. */
uint32_t workload_streams(const struct workload *workload);
uint32_t workload_open_files(const struct workload *workload);
double workload_ops_per_s(const struct workload *workload);
double file_set_mean_bytes(const struct file_set *files);
uint32_t workload_largest_transfer(const struct workload *workload);
/* The largest power of two, up to a block, that divides every transfer's size and offset. */
uint32_t workload_alignment(const struct workload *workload);
/* Likewise, of those on the files of the set. */
uint32_t workload_set_alignment(const struct workload *workload);

void workload_free(struct workload *workload);
