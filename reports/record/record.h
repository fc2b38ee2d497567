/* A result. `tree` is what is stored, with any keys that a later version added; docs/formats.md
 * lists them. The other members are loaded from it, and are what the program computes with. Any
 * call that changes the record loads them anew, and so ends the life of pointers into them. */
#pragma once

#include "config/tags.h"
#include "config/warning_list.h"
#include "reports/measure/load_kind.h"
#include "reports/measure/op_path.h"
#include "reports/measure/score.h"
#include "reports/system/mount.h"

#define RECORD_FORMAT 1
#define RECORD_FILE "result.json"
#define EMULATION_NOTICE                                                                           \
    "This is an emulation by aiload, an independent tool. It is not a SPEC result."
#define AUTO_RECORD __attribute__((cleanup(record_release)))

enum record_kind { KIND_RUN, KIND_SEARCH, KIND_BASELINE, KIND_IMPORT, KIND_PRECONDITION };

struct record_kind_spec {
    const char *name;
    const char *noun; /* in a report's title */
    const char *list; /* the key of its points */
    bool has_score;   /* and a ladder of rising loads; the points of other kinds are named tests */
};
extern const struct record_kind_spec record_kinds[];

enum record_status { RECORD_RUNNING, RECORD_INTERRUPTED, RECORD_FAILED, RECORD_COMPLETE };

struct record_status_spec {
    const char *name;
    enum limit ending;
};

extern const struct record_status_spec record_statuses[];

struct stored_op {
    char *kind, *sync; /* only a write has the second */
    double percent, size_bytes;
};

struct stored_component {
    char *name, *shared_by, *cache;
    double instances, ops_per_s;
    struct stored_files {
        double count, min_bytes, max_bytes, deviation_bytes, compress_percent;
    } files;
    DECLARE_LIST(stored_ops, struct stored_op) ops;
};

struct stored_workload {
    char *name, *metric, *source;
    bool built_in;
    double dataset_bytes_per_job, full_dataset_bytes_per_job, streams_per_job, mean_file_bytes;
    double ops_per_s_per_job, read_bytes_per_s_per_job, write_bytes_per_s_per_job;
    struct validity_limits limits;
    DECLARE_LIST(stored_components, struct stored_component) components;
    struct workload_parts parts;
    /* The kinds of load that have a part there. If none has, it is paced. */
    bool has[LOAD_KIND_COUNT];
};
DECLARE_FIELDS(stored_workload);
/* Fills a zeroed one, from what workload_to_json made. */
void stored_workload_load(struct stored_workload *workload, json_object *stored);
/* As a result would keep it. */
struct stored_workload stored_workload_of(const struct workload *workload);

struct stored_ladder {
    struct counts loads;
    double warmup_s, runtime_s;
    char *warmup_word; /* "auto" in place of warmup_s, or NULL */
    double max_latency_ms, max_p99_ms;
    struct strings mounts;
    bool stop_on_invalid, cold_metadata;
};

struct stored_host {
    char *name, *kernel;
    struct mounts mounts;
};

struct stored_client {
    struct stored_host host;
};

/* How a search went. The last three are stored only once they are known. */
struct search_facts {
    double probe_warmup_s, probe_runtime_s;
    uint64_t cap;
    enum limit capped_by;
    bool out_of_time;
    double seconds;
    char *ladder_command;
};

DECLARE_FIELDS(search_facts);

#define SECONDS_PER_DAY 86400

/* What a complete search means for someone sizing a server. */
struct sizing {
    const char *cause; /* words that follow "stopped by"; NULL in any other result */
    double load;       /* NAN without a score, and then the needs are not stored */
    enum limit stopped_by;
    bool at_least;
    struct slowed_op {
        char *op; /* NULL if none slowed */
        uint64_t load;
        double ratio;
    } slowed_first;
    double capacity_bytes, bytes_written_per_day;
    char *ladder_command;
    struct tags subject; /* more keys, that say what the answer is about */
    char *answer;
};
DECLARE_FIELDS(sizing);

/* What a baseline's bandwidth allows. */
struct ceiling {
    double ai_jobs, read_bytes_per_s, write_bytes_per_s;
};
DECLARE_FIELDS(ceiling);

/* What one AI_IMAGE job moves, against which a baseline is held. */
struct job_transfer {
    uint64_t read_percent, block_bytes;
    double bytes_per_s;
};

struct job_demand {
    double read_bytes_per_s, write_bytes_per_s;
    DECLARE_LIST(job_transfers, struct job_transfer) transfers;
};

DECLARE_FIELDS(job_demand);

/* A baseline's pass over one drive. */
struct member {
    char *name, *model;
    uint64_t bytes;
    double seconds, bytes_per_s;
    bool slow;
};

DECLARE_FIELDS(member);

/* What an import's source states beside its table. */
struct publication {
    uint64_t score; /* 0 unless the source is a published table */
    double overall_response_time_ms;
    char *vendor, *product;
};

DECLARE_FIELDS(publication);

struct record {
    json_object *tree;
    enum record_kind kind;
    enum record_status status;
    char *path; /* as the user named it, if it was read from a file; not part of the tree */
    char *engine, *io, *suffix, *label, *error, *started_utc, *finished_utc;
    char *version, *imported_from;
    struct strings deviations, unshared;
    struct warning_list cautions, warnings;
    struct tags tags, tuned;
    struct publication published;
    struct kind_paths paths; /* empty in a result that does not say */
    struct score score;
    struct stored_ladder settings;
    struct stored_workload workload;
    const struct kind_report *lead; /* of its kinds of load */
    struct stored_host host;
    DECLARE_LIST(stored_clients, struct stored_client) clients; /* none in a run on one */
    struct points points, probes, tests, rounds;
    struct points measured; /* the list that its kind names: the points, tests or rounds */
    struct search_facts search;
    struct sizing sizing; /* derived, and never loaded */
    struct ceiling ceiling;
    struct job_demand job;
    DECLARE_LIST(members, struct member) members;
};

DECLARE_LIST(records, struct record *);

struct record *record_new(enum record_kind kind);
/* Takes over a tree that is known to be a sound record. */
struct record *record_adopt(json_object *tree);
void record_release(struct record *const *record);
void records_free(struct records *records);
/* After a change to the tree itself. */
void record_reload(struct record *record);
void record_relabel(struct record *record, const char *label);
void record_put(struct record *record, const char *key, const struct field_table *table,
                const void *value);
/* Adds an item to the list at `key`, and starts that list if need be. */
void record_append(struct record *record, const char *key, const struct field_table *table,
                   const void *item);
/* For the result of preconditioning, whose one mount changes as it goes. */
void record_set_preconditioned(struct record *record, const struct preconditioning *done);

/* Its answer is the time that its work takes, and not a load. */
static inline bool record_is_of_task(const struct record *record)
{
    return record->lead->is_a_task && record->kind != KIND_SEARCH;
}

static inline bool record_has_score(const struct record *record)
{
    return record_kinds[record->kind].has_score;
}

/* Adds a warning that the points cannot show, unless it is there already. */
PRINTF_LIKE(3)
void record_caution(struct record *record, const char *code, const char *format, ...);

/* They are borrowed: only the list's array is new. */
struct points record_probes_by_load(const struct record *record);
/* Likewise, with the points too, each in place of the probes at its load. */
struct points record_attempts_by_load(const struct record *record);

/* The point or probe that failed at the lowest load above the score; of several, the last. */
const struct point *record_first_failure(const struct record *record);
/* Of a result without a score: that failure, unless a lower load had passed a probe. */
const struct point *record_failure_at_lowest_load(const struct record *record);
bool records_are_baselines(struct records records);
bool record_all_valid(const struct record *record);
/* Whether it is a run that the rehearsal rules apply to, and departs from them. */
bool record_breaks_rules(const struct record *record);
/* Whether a run's points are the first loads of its ladder, so that the rest can follow them. */
bool record_follows_ladder(const struct record *record);
/* Whether a run that ended by itself has fewer points than it must have measured. */
bool record_lacks_points(const struct record *record);
static inline bool record_is_of_bucket(const struct record *record)
{
    return mounts_are_buckets(record->host.mounts);
}

/* Whether the same work took ops of other sizes in the two, as a loader's does on a bucket. */
static inline bool records_have_unlike_ops(const struct record *a, const struct record *b)
{
    return a->lead->metric_across_stores && a->host.mounts.count && b->host.mounts.count &&
           record_is_of_bucket(a) != record_is_of_bucket(b);
}

/* Whether any component evicts what it has read. */
bool record_drops_cache(const struct record *record);

/* The vendor and product, by the SUT file's or inventory's `sut` or else as published; or "". */
char *record_product(const struct record *record, json_object *sut);

char *counts_text(struct counts counts, const char *separator);
/* "AI_Jobs" */
const char *record_metric(const struct record *record);
/* "1 AI_Job", "8 H100 accelerators" */
struct label record_load_text(const struct record *record, uint64_t load);
/* "3 AI_Jobs", or the name of a baseline's test; likewise for a list of such names. */
struct label record_place(const struct record *record, const struct point *point);
char *record_places(const struct record *record, const char *names);

/* Notes a fact of a result's system or method, in place of any with that name. NULL adds nothing.
 */
void facts_add(struct tags *facts, const char *name, const char *text);
PRINTF_LIKE(3) void facts_addf(struct tags *facts, const char *name, const char *format, ...);
