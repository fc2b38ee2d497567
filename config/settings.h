/* Every option and rc key, described once in settings_table.c, and the values in force. */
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
};

/* Those that aiload-mpi runs on several clients. */
#define CLUSTER_COMMANDS (COMMAND_RUN | COMMAND_SEARCH | COMMAND_PLAN | COMMAND_CLEAN)

enum io_mode { IO_BUFFERED, IO_DIRECT };
enum engine_choice { ENGINE_AUTO, ENGINE_IO_URING, ENGINE_POSIX };
enum volume_kind { VOLUME_MD, VOLUME_LVM };
enum compare_metric {
    METRIC_RESPONSE_TIME,
    METRIC_P99,
    METRIC_P999,
    METRIC_FROM_SCHEDULE,
    METRIC_CPU,
    METRIC_SCORE
};
enum report_format { FORMAT_TEXT, FORMAT_HTML, FORMAT_CSV, FORMAT_XML, FORMAT_JSON };

extern const char *const io_mode_names[];
extern const char *const compare_metric_names[];

enum setting_id {
    SETTING_RC_FILE,
    SETTING_MOUNTS,
    SETTING_DEVICES,
    SETTING_LOAD,
    SETTING_INCR_LOAD,
    SETTING_NUM_RUNS,
    SETTING_WARMUP,
    SETTING_RUNTIME,
    SETTING_WORKLOAD,
    SETTING_DATASET_PER_JOB,
    SETTING_IO,
    SETTING_ENGINE,
    SETTING_NUMA,
    SETTING_SEED,
    SETTING_VERIFY,
    SETTING_STOP_ON_INVALID,
    SETTING_QUICK,
    SETTING_MONITOR_SCRIPT,
    SETTING_MONITOR_ARGS,
    SETTING_SUT,
    SETTING_SEARCH,
    SETTING_MAX_LATENCY,
    SETTING_MAX_P99,
    SETTING_MAX_LOAD,
    SETTING_TIME_LIMIT,
    SETTING_MAX_SPACE,
    SETTING_LADDER,
    SETTING_CURVE,
    SETTING_GRID,
    SETTING_MEMBERS,
    SETTING_STREAMS,
    SETTING_SIZE,
    SETTING_LABEL,
    SETTING_RESULTS_DIR,
    SETTING_SUFFIX,
    SETTING_RESUME,
    SETTING_TEMPLATE,
    SETTING_SYSROOT,
    SETTING_MOUNT,
    SETTING_FS,
    SETTING_CHUNK,
    SETTING_MKFS_OPTIONS,
    SETTING_MOUNT_OPTIONS,
    SETTING_VOLUME,
    SETTING_IMAGE,
    SETTING_IMAGE_DIR,
    SETTING_DIRS,
    SETTING_REPEAT,
    SETTING_WIPE,
    SETTING_EXECUTE,
    SETTING_METRIC,
    SETTING_FAIL_IF_WORSE,
    SETTING_SET,
    SETTING_FORMAT,
    SETTING_JSON,
    SETTING_HELP,
    SETTING_COUNT,
};

/* Where a value came from. A later one overrides an earlier one. */
enum origin { FROM_DEFAULT, FROM_RC_FILE, FROM_QUICK, FROM_OPTION };

DECLARE_LIST(loads, uint32_t); /* rising */

/* Only parsing writes to these. What a command chooses for itself goes into a struct run_spec. */
struct settings {
    enum command command;
    enum origin origins[SETTING_COUNT];
    struct strings arguments; /* as typed, from the command's name on */
    struct strings operands;
    struct strings notices; /* remarks on the input, for the caller to show */

    char *rc_file;
    struct strings mounts; /* "/path" or "host:/path" */
    struct loads loads;    /* the whole ladder, once settings_finish has run */
    uint64_t incr_load;
    uint64_t num_runs;
    uint64_t warmup_ns;
    uint64_t runtime_ns;
    char *workload;
    uint64_t dataset_per_job_bytes; /* 0 for the full size */
    enum io_mode io;
    enum engine_choice engine;
    uint64_t seed;
    bool verify;
    bool stop_on_invalid;
    bool quick;
    char *results_dir;
    char *suffix;
    char *resume;
    char *set;
    enum report_format format;
    char *monitor_script;
    char *monitor_args;
    char *sut;
    bool template;
    char *sysroot;
    char *numa;
    char *mount;
    struct strings fs;
    struct strings chunk;
    struct strings mkfs_options;
    struct strings mount_options;
    enum volume_kind volume;
    bool wipe;
    bool execute;
    bool search;
    double max_latency_ms; /* these five are 0 when not given */
    double max_p99_ms;
    uint64_t max_load;
    uint64_t time_limit_ns;
    uint64_t max_space_bytes;
    bool ladder;
    bool curve;
    bool grid;
    bool members;
    uint64_t streams;
    uint64_t size_bytes;
    char *label;
    struct strings devices;
    uint64_t image_bytes;
    char *image_dir;
    struct strings dirs;
    uint64_t repeat;
    enum compare_metric metric;
    double fail_if_worse_percent;
    bool json;
    bool help;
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
};

extern const struct setting setting_table[SETTING_COUNT];

void settings_init(struct settings *settings, enum command command);
/* `copy` gets values of its own. */
void settings_copy(struct settings *copy, const struct settings *settings);
void settings_free(struct settings *settings);

/* Checks `text` and stores it, unless the value in force has a stronger origin. */
bool settings_assign(struct settings *settings, enum setting_id id, const char *text,
                     enum origin origin, struct error *error);
/* Applies --quick and works out the ladder. */
bool settings_finish(struct settings *settings, struct error *error);

static inline bool settings_given(const struct settings *settings, enum setting_id id)
{
    return settings->origins[id] != FROM_DEFAULT;
}

static inline const void *settings_value(const struct settings *settings, enum setting_id id)
{
    return (const char *)settings + setting_table[id].offset;
}

/* Replaces `loads` with `count` evenly spaced ones. */
bool loads_make_ladder(struct loads *loads, uint64_t first, uint64_t step, uint64_t count,
                       struct error *error);
