/* What one job does: components of paced streams, each with a mix of ops and files of its own. */
#pragma once

#include "workloads/op_kind.h"

#define MAX_COMPONENTS 32
#define MAX_OPS_IN_MIX 16
#define NAME_SIZE 33
#define BLOCK_BYTES 4096u /* the unit of data that is unique and can be verified alone */
#define SECTOR_BYTES 512u

enum sync_policy { SYNC_NEVER, SYNC_CLOSE, SYNC_EACH };

extern const char *const sync_policy_names[]; /* ends in NULL */

struct op_spec {
    enum op_kind kind;
    enum sync_policy sync;
    uint32_t size_bytes;
    uint16_t cards; /* its share of the component's deck */
};

/* The files of one stream. Their sizes run from min to max in steps. */
struct file_set {
    uint32_t count, per_directory, compress_percent;
    uint64_t min_bytes, max_bytes, step_bytes;
};

struct component {
    char name[NAME_SIZE];
    uint32_t instances;
    uint64_t ops_per_ks; /* of one stream, in 1000 s; 0 for as fast as it can */
    struct file_set files;
    struct op_spec ops[MAX_OPS_IN_MIX];
    uint32_t op_count, deck_size;
    /* Where fewer streams run than the layout has, each with one file: the layout's number. The
     * streams then deal all those files among them. Otherwise 0. */
    uint32_t dealt_files;
};

/* In percent, and percentage points for the balance. */
struct validity_limits {
    double overall_rate, stream_rate, balance;
    double max_latency_ms, max_p99_ms; /* a search's own bounds; 0 for none */
};
#define DEFAULT_VALIDITY_LIMITS ((struct validity_limits){95, 75, 5, 0, 0})

struct workload {
    char name[NAME_SIZE];
    char metric[NAME_SIZE];
    bool built_in;
    bool thread_for_each_stream; /* for streams that may never be idle */
    char *source;                /* the XML */
    struct validity_limits limits;
    uint64_t full_bytes; /* of one job, before any shrinking */
    uint64_t least_bytes;
    struct component components[MAX_COMPONENTS];
    uint32_t component_count;
};

#define EACH_COMPONENT(item, of)                                                                   \
    for (__auto_type item = &(of)->components[0]; item < (of)->components + (of)->component_count; \
         item++)
#define EACH_OP(item, of)                                                                          \
    for (__auto_type item = &(of)->ops[0]; item < (of)->ops + (of)->op_count; item++)

bool component_uses(const struct component *component, enum op_kind kind);
bool component_calls(const struct component *component, enum io_call call);
uint32_t component_largest_transfer(const struct component *component);
double component_ops_per_s(const struct component *component); /* all instances of one job */

/* Each of these is for one job. */
uint32_t workload_streams(const struct workload *workload);
uint32_t workload_open_files(const struct workload *workload);
bool workload_writes(const struct workload *workload);
double workload_ops_per_s(const struct workload *workload);
double workload_bytes_per_s(const struct workload *workload, bool written);

uint32_t workload_largest_transfer(const struct workload *workload);
/* The largest power of two, up to a block, that divides every transfer's size and offset. */
uint32_t workload_alignment(const struct workload *workload);

void workload_free(struct workload *workload);
