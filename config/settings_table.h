/* Every option and rc key: the member that holds its value, and the row that describes it. */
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
};

/* Those that aiload-mpi runs on several clients. */
#define CLUSTER_COMMANDS (COMMAND_RUN | COMMAND_SEARCH | COMMAND_PLAN | COMMAND_CLEAN)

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
    METRIC_UTILISATION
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

#define MOST_SETTINGS 96

/* Where a value came from. A later one overrides an earlier one. */
enum origin { FROM_DEFAULT, FROM_RC_FILE, FROM_QUICK, FROM_OPTION };

DECLARE_LIST(loads, uint32_t); /* rising */

/* Only parsing writes to these. What a command chooses for itself goes into a struct run_spec, or
 * for a sweep, which has many, into its own copy. */
struct settings {
    enum command command;
    enum origin origins[MOST_SETTINGS]; /* by row */
    struct strings arguments;           /* as typed, from the command's name on */
    struct strings operands;
    struct strings notices; /* remarks on the input, for the caller to show */

    struct strings mounts; /* "/path" or "host:/path" */
    struct loads loads;    /* the whole ladder, once settings_finish has run */
    uint64_t incr_load, num_runs, warmup_ns, runtime_ns, seed;
    uint64_t dataset_per_job_bytes; /* 0 for the full size */
    enum io_mode io;
    enum engine_choice engine;
    char *rc_file, *workload, *numa, *monitor_script, *monitor_args;
    bool verify, stop_on_invalid, quick;

    enum cache_policy cache;
    bool auto_keeps_shrunken; /* in work resumed from a version whose --cache auto did */
    bool cold_metadata;

    /* Training. Each is 0 or NULL when not given. */
    char *accelerator, *checkpoint;
    uint64_t readers, prefetch, checkpoint_every_ns;

    /* Results and reports. */
    char *results_dir, *suffix, *label, *resume, *sut, *sysroot, *set;
    enum report_format format;
    struct strings tags, diagrams;
    bool template, no_appendix, json, help;

    /* A search. Each bound is 0 when not given. */
    double max_latency_ms, max_p99_ms;
    uint64_t max_load, time_limit_ns, max_space_bytes;
    bool search, ladder;

    /* A baseline. */
    uint64_t streams, size_bytes;
    bool curve, grid, members;

    /* Recording and fitting. Each is 0 or NULL when not given. */
    char *root, *output, *cwd;
    uint64_t pid, iodepth, from_ns, to_ns, duration_ns;

    /* Provisioning, sweeps and comparisons. */
    char *mount, *image_dir;
    struct strings devices, dirs, fs, chunk, mkfs_options, mount_options;
    struct strings io_modes, queues, sysctls, variants;
    enum volume_kind volume;
    enum compare_metric metric;
    uint64_t image_bytes, repeat;
    double fail_if_worse_percent;
    double until_percent; /* 0 unless a sweep measures in slices */
    bool wipe, execute;
};

enum value_type {
    VALUE_FLAG,    /* bool */
    VALUE_COUNT,   /* uint64_t */
    VALUE_SIZE,    /* uint64_t, bytes */
    VALUE_TIME,    /* uint64_t, nanoseconds */
    VALUE_DECIMAL, /* double; above 0 if `least` is set */
    VALUE_CHOICE,  /* an enum, numbered as `choices` */
    VALUE_TEXT,    /* char * */
    VALUE_LIST,    /* struct strings; each use adds one */
    VALUE_LOADS,   /* struct loads */
};

struct setting {
    const char *option;   /* without the dashes; NULL if only an rc file can give it */
    const char *argument; /* its name in the help */
    const char *rc_key;
    const char *stored_as; /* its key in a result, if it shapes the measurement */
    const char *initial;   /* the default, as a user would type it */
    const char *help;
    const char *const *choices;
    size_t offset;
    uint64_t least, most; /* bounds of a count, size or time; `most` 0 for none */
    uint32_t commands;    /* a set of enum command */
    enum value_type type;
    char letter;
    bool may_change; /* on --resume, since it says when to stop and not what to measure */
};

extern const struct setting setting_table[]; /* in the order of the help */
#define EACH_SETTING(setting)                                                                      \
    for (const struct setting *setting = setting_table; setting->help; setting++)

/* Less those that only hold what the others imply. */
#define EACH_PUBLIC_SETTING(setting)                                                               \
    EACH_SETTING(setting)                                                                          \
        if (setting->option || setting->argument || setting->rc_key)

/* The row of a member of struct settings. */
#define SETTING(member) setting_at(offsetof(struct settings, member))
const struct setting *setting_at(size_t offset);
