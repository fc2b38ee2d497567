/* What a user can choose, grouped by the module that acts on it. Only the commands and the modules
 * that store settings see all of them, as a struct settings. */
#pragma once

#include "config/base/text.h"

enum command {
    COMMAND_RUN = 1 << 0,
    COMMAND_PLAN = 1 << 1,
    COMMAND_REPORT = 1 << 2,
    COMMAND_CLEAN = 1 << 3,
    COMMAND_CHECK = 1 << 4,
    COMMAND_IMPORT = 1 << 5,
    COMMAND_INVENTORY = 1 << 6,
    COMMAND_PROVISION = 1 << 7,
    COMMAND_TEARDOWN = 1 << 8,
    COMMAND_SEARCH = 1 << 9,
    COMMAND_BASELINE = 1 << 10,
    COMMAND_COMPARE = 1 << 11,
    COMMAND_SWEEP = 1 << 12,
    COMMAND_WORKLOADS = 1 << 13,
    COMMAND_RECORD = 1 << 14,
    COMMAND_FIT = 1 << 15,
    COMMAND_HISTORY = 1 << 16,
    COMMAND_PRECONDITION = 1 << 17,
    COMMAND_DATASHEET = 1 << 18,
};

/* Those that aiload-mpi runs on several clients. */
#define CLUSTER_COMMANDS                                                                           \
    (COMMAND_RUN | COMMAND_SEARCH | COMMAND_PLAN | COMMAND_BASELINE | COMMAND_CLEAN)

enum io_mode { IO_BUFFERED, IO_DIRECT };
enum engine_choice { ENGINE_AUTO, ENGINE_IO_URING, ENGINE_POSIX };
enum cache_policy { CACHE_AUTO, CACHE_KEEP, CACHE_DROP };
enum volume_kind { VOLUME_MD, VOLUME_LVM };
enum compare_metric {
    METRIC_RESPONSE_TIME,
    METRIC_P99,
    METRIC_P999,
    METRIC_FROM_SCHEDULE,
    METRIC_CPU,
    METRIC_SCORE,
    METRIC_UTILISATION,
    METRIC_SAMPLE_TIME,
    METRIC_CHECKPOINT_SAVE,
    METRIC_CHECKPOINT_RESTORE,
    METRIC_MODEL_LOAD,
    METRIC_KV_RESTORE
};
enum report_format {
    FORMAT_TEXT,
    FORMAT_HTML,
    FORMAT_CSV,
    FORMAT_XML,
    FORMAT_JSON,
    FORMAT_PROMETHEUS
};

extern const char *const io_mode_names[];
extern const char *const compare_metric_names[];

/* Where a value came from. A later one overrides an earlier one. */
enum origin { FROM_DEFAULT, FROM_RC_FILE, FROM_QUICK, FROM_OPTION };

DECLARE_LIST(loads, uint32_t); /* rising */

/* What holds a run to the paths of those that it is compared with. */
enum path_limit {
    ANY_PATHS,
    UNSHARED_PATHS,   /* no shared ring */
    BUFFERED_PATHS,   /* those that buffered I/O would take */
    PATHS_OF_FORMAT_1 /* as in a result or sweep that names none: a ring for each thread */
};
extern const char *const path_limit_names[];

/* Those that change a workload. Each is 0 or NULL when not given. */
struct load_options {
    char *accelerator, *checkpoint;
    uint64_t readers, prefetch, step_ns, checkpoint_every_ns;
    char *model, *trace;
    uint64_t max_load_time_ns, kv_capacity_bytes, from_ns, trace_block_tokens;
    char *trace_time_unit;
    bool is_for_search, is_for_slices; /* which are no options */
};

/* In place of a time: aiload chooses it as it goes. */
#define TIME_AUTO UINT64_MAX

struct monitor_options {
    char *script, *args;
};

/* How a bucket is reached. Its keys are never among the settings. */
struct store_options {
    struct strings endpoints;
    char *ca_file;
    bool sse;
};

/* What is measured, where and how. */
struct run_options {
    struct strings mounts; /* "/path", "s3://bucket/prefix", or either after "host:" */
    struct loads loads;    /* the whole ladder, once settings_finish has run */
    uint64_t warmup_ns;    /* may be TIME_AUTO in a run or its plan */
    uint64_t runtime_ns, seed;
    uint64_t dataset_per_job_bytes; /* 0 for the full size */
    enum io_mode io;
    enum engine_choice engine;
    enum cache_policy cache;
    char *workload, *numa;
    bool verify, stop_on_invalid, cold_metadata;
    bool keeps_runtime;       /* even where the load needs longer, since the user typed it */
    bool auto_keeps_shrunken; /* in work resumed from a version whose --cache auto did */
    struct load_options load;
    struct monitor_options monitor;
    struct store_options store;
    enum path_limit path_limit; /* a sweep's choice, which has no option */

    /* settings_run_options fills in the rest. */
    enum command command;
    struct strings arguments; /* for messages that suggest a command */
    /* What was typed is kept, where aiload would otherwise choose for itself. */
    enum origin warmup_origin, runtime_origin, io_origin, dataset_origin;
    bool has_no_load;                        /* Nobody gave one, so the workload may choose. */
    uint64_t time_limit_ns, max_space_bytes; /* 0 when not given */
    bool types_a_limit;                      /* of those two */
};

/* Each bound is 0 when not given. */
struct search_bounds {
    double max_latency_ms, max_p99_ms;
    uint64_t max_load, time_limit_ns, max_space_bytes;
    uint32_t first_load; /* where something else suggests the answer; it has no option */
};

/* Which variants a sweep compares, and on what. provision takes those for one file system. */
struct sweep_options {
    struct strings dirs, fs, chunk, mkfs_options, mount_options, io_modes, queues, sysctls;
    struct strings variants, devices;
    enum volume_kind volume;
    char *image_dir;
    uint64_t image_bytes, repeat;
    double until_percent; /* 0 unless the sweep measures in slices */
    bool wipe;

    /* settings_sweep_options fills in the rest. */
    const char *resume;
    bool execute, is_gated;
    bool names_devices; /* on this command line, and not only in the stored sweep */
};

struct baseline_options {
    uint64_t streams, size_bytes; /* 0 when not given */
    bool curve, grid, members;
};
