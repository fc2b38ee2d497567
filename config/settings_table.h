/* Every option and rc key: the member that holds its value, and the row that describes it. */
#pragma once

#include "config/choices.h"

#define MAX_SETTINGS 128

/* Only parsing writes to these. A command that makes choices of its own does so in a copy. */
struct settings {
    enum command command;
    enum origin origins[MAX_SETTINGS]; /* by row */
    struct strings arguments;          /* borrowed from argv, from the command's name on */
    struct strings operands;
    struct strings notices; /* remarks on the input, for the caller to show */

    struct run_options run;
    struct search_bounds bounds;
    struct baseline_options baseline;
    struct sweep_options sweep;
    uint64_t incr_load, num_runs, client_timeout_ns;
    char *rc_file;
    bool quick, search, ladder;

    /* Results and reports. */
    char *results_dir, *suffix, *label, *resume, *sut, *sysroot, *set;
    enum report_format format;
    struct strings tags, diagrams;
    bool template, no_appendix, json, help;

    /* Recording and fitting. Each is 0 or NULL when not given. */
    char *root, *output, *cwd;
    uint64_t pid, iodepth, from_ns, to_ns, duration_ns;

    /* Provisioning and comparing. */
    char *mount, *by;
    enum compare_metric metric;
    double fail_if_worse_percent;
    bool execute, space_is_mine;
};

enum value_type {
    VALUE_FLAG,    /* bool */
    VALUE_COUNT,   /* uint64_t */
    VALUE_SIZE,    /* uint64_t, bytes */
    VALUE_TIME,    /* uint64_t, nanoseconds */
    VALUE_DECIMAL, /* double; above 0 if `min` is set */
    VALUE_CHOICE,  /* an enum, numbered as `choices` */
    VALUE_TEXT,    /* char * */
    VALUE_LIST,    /* struct strings; each use adds one */
    VALUE_LOADS,   /* struct loads */
};

/* The headings of --help, in their order, after a command's main options. */
enum topic {
    TOPIC_LOAD,
    TOPIC_TRAINING,
    TOPIC_INFERENCE,
    TOPIC_SEARCH,
    TOPIC_IO,
    TOPIC_BUCKETS,
    TOPIC_BUILDING,
    TOPIC_COMPARING,
    TOPIC_RESULTS,
    TOPIC_OTHER,
    TOPIC_COUNT,
};

/* The help of a setting in commands where it means something else. It states its own default. */
struct special_help {
    uint32_t commands;
    const char *text;
    const char *argument; /* NULL unless that differs too */
};

struct setting {
    const char *option;   /* without the dashes; NULL if only an rc file can give it */
    const char *argument; /* its name in the help */
    const char *rc_key;
    const char *stored_as; /* its key in a result, if it shapes the measurement */
    const char *initial;   /* the default, as a user would type it */
    const char *quick;     /* what --quick gives it in a run or sweep */
    const char *help;
    struct special_help special[4];
    const char *const *choices;
    size_t offset;
    uint64_t min, max; /* of a count, size or time; a `max` of 0 is none */
    uint32_t commands; /* a set of enum command */
    enum value_type type;
    enum topic topic;
    char letter;
    bool takes_auto; /* the word, for TIME_AUTO */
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
