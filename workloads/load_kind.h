/* A kind of load, as a workload file has it and as planning sees it. */
#pragma once

#include "config/base/fields.h"
#include "config/base/units.h"
#include "config/choices.h"
#include "workloads/element.h"

/* A task does not shrink below this, where it would measure little but a sync. */
#define MIN_TASK_BYTES MIB

/* What a workload asks of the machine and the storage, apart from its data set. */
struct demands {
    /* Of each job. */
    uint32_t pooled_streams;    /* which share a few threads */
    uint32_t dedicated_streams; /* which need a thread each */
    uint32_t helper_threads;    /* which need no buffer */
    double read_bytes_per_s, write_bytes_per_s;
    double unpaced_bytes_per_s; /* the part of those that no schedule sets */
    bool writes;
    bool prefers_buffered; /* only the user may choose direct I/O for it, not --quick or a search */
    bool prefers_direct;   /* it is the default */
    bool shares_no_ring;   /* Its own threads wait for each call. */
    const char *why_not_on_bucket; /* words that follow "it", if its ops do not show that */

    /* Of a window. Each is 0 where the load sets no such bound. */
    uint64_t step_ns;            /* a shorter window can judge nothing */
    uint64_t min_window_ns;      /* the shortest that aiload would choose by itself */
    uint64_t min_slice_ns;       /* in which every stream has an op */
    uint64_t min_job_read_bytes; /* that each job reads in it, however long that takes */
    bool stretches_window;       /* so that the ops of a point cannot be foreseen */
    /* A point is a piece of work, which ends when it is done. It warms up by itself, and fits
     * itself to --runtime and to the space. */
    bool is_a_task;
    bool has_no_highest_load; /* so that there is nothing to search for */
    /* The load is a rate, such as requests a minute, and there is one job whatever it is. */
    bool load_is_a_rate;
    bool can_run_out; /* of requests, and the sooner the higher that rate is */
    /* Unless the user sizes its data set, that is as large as the time and the space allow. */
    bool sizes_its_set;

    /* Where the user gives none; each is 0 for the option's default, or for no bound. */
    uint32_t usual_load, first_probe_load;
    uint64_t usual_runtime_ns, usual_space_bytes;
    uint64_t usual_warmup_ns; /* where the load is a rate; 0 is none */

    /* Files that the load writes during a point, beside its data set. The jobs share the bytes.
     * Only one kind in a workload may have them. */
    struct side_files {
        const char *noun, *option; /* for messages: "checkpoints", and what sets their size */
        uint64_t bytes;            /* of one batch, which has a file for each job */
        uint32_t batches;          /* that exist at once */
        uint32_t transfer_bytes;   /* of the thread that each job has for them */
        uint64_t every_ns;         /* the window halts at this interval, while a batch is written */
        uint32_t rounds;           /* without halts: at most so many are written and read back */
    } side;
};

/* How long a point must be measured to be judged, and how long it can be. */
struct window_bounds {
    uint64_t min_ns, max_ns;
};

/* What a load reads and writes in the long run. */
struct byte_rates {
    double read_bytes_per_s, write_bytes_per_s;
};

/* All but `element` and `read` may be NULL. */
struct kind_spec {
    const char *element;
    bool is_component;
    /* `component` has its name and kind already, and is NULL unless the kind is a component. */
    bool (*read)(const struct element *at, struct workload *workload, struct component *component);
    /* These two are called even if the workload lacks this kind, so that they can refuse its limits
     * and options. */
    bool (*read_limits)(const struct element *at, struct workload *workload);
    bool (*apply_options)(struct workload *workload, const struct load_options *options,
                          struct error *error);
    void (*add_demands)(const struct workload *workload, struct demands *demands);
    /* For a task: keeps its side files within this much space. */
    void (*fit_to_space)(struct workload *workload, double bytes);
    /* Takes the place of layout_resize, and may be called again. */
    bool (*resize)(struct workload *workload, uint64_t bytes, struct error *error);
    /* These two for a load that is a rate. */
    struct byte_rates (*rates_at)(const struct workload *workload, uint32_t load);
    struct window_bounds (*window_at)(const struct workload *workload, uint32_t load,
                                      uint64_t warmup_ns);
    /* Adds its part to the workload as a result keeps it. */
    void (*add_to_result)(const struct workload *workload, json_object *stored);
};

extern const struct kind_spec *const kind_specs[LOAD_KIND_COUNT];

/* Applies the options that change a workload. */
bool workload_apply(struct workload *workload, const struct load_options *options,
                    struct error *error);
struct demands workload_demands(const struct workload *workload);
void workload_fit_to_space(struct workload *workload, double bytes);
/* For --dataset-per-job. */
bool workload_resize(struct workload *workload, uint64_t bytes, struct error *error);
uint32_t workload_jobs(const struct workload *workload, uint32_t load);
struct byte_rates workload_rates_at(const struct workload *workload, uint32_t load);
struct window_bounds workload_window_at(const struct workload *workload, uint32_t load,
                                        uint64_t warmup_ns);

/* The space that they take, for all jobs together. */
static inline double side_files_bytes(struct side_files side)
{
    return (double)side.bytes * side.batches;
}

/* How many batches a point writes. */
static inline uint64_t side_files_writes(struct side_files side, uint64_t runtime_ns)
{
    return side.every_ns ? MAX((runtime_ns - 1) / side.every_ns, 1u) : side.rounds;
}
