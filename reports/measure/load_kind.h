/* A kind of load, as results have it. Nothing outside reports/kinds knows one kind from another. */
#pragma once

#include "config/choices.h"
#include "reports/kinds/list.h"
#include "workloads/workload.h"

typedef struct _xmlNode xmlNode;
struct brief;
struct brief_context;
struct measurement;
struct point;
struct record;
struct sizing;
struct stored_workload;
struct suggestions;
struct tags;
struct tally;
struct warning_list;

/* A row of `aiload workloads`. */
struct preset {
    const char *accelerator;
    double step_ms, limit_percent;
};

/* Any member may be NULL or 0, unless its comment says otherwise. */
struct kind_report {
    /* Whether the kind took part. Without these, its members of `point_parts` and `workload_parts`
     * are not stored. */
    bool (*is_in_point)(const struct point_parts *parts);
    bool (*is_in_workload)(const struct workload_parts *parts);

    /* Making a point. The common figures are there before fill_point, and the rules follow it. */
    void (*merge_tally)(struct tally_parts *into, const struct tally_parts *from);
    void (*fill_point)(struct point *point, const struct measurement *measurement);
    const struct rule_spec *rules;     /* up to a row without a name */
    const struct figure_spec *figures; /* up to a row without a key */

    /* These three get every point, even one without the kind. The first gives the share of its load
     * that the point kept up, or NAN. The second gives that as a share of what `limits` require. */
    double (*achieved)(const struct point *point);
    double (*sufficiency)(const struct point *point, const struct validity_limits *limits);
    double (*halted_seconds)(const struct point *point); /* by which it lengthened the window */

    /* Each kind in a result adds to its warnings, sections, sizing and method. */
    void (*warn)(struct warning_list *warnings, const struct record *record);
    void (*add_headlines)(xmlNode *section, const struct point *scored);
    void (*describe)(xmlNode *section, const struct stored_workload *workload);
    void (*forecast)(struct plan_parts *parts, const struct workload *workload, uint32_t load);
    void (*describe_plan)(xmlNode *section, const struct stored_workload *workload,
                          const struct plan_parts *parts, double load);
    void (*draw)(xmlNode *section, const struct record *record);
    void (*add_tables)(xmlNode *section, const struct record *record); /* it has points */
    void (*add_needs)(struct sizing *sizing, const struct record *record,
                      const struct point *point);
    void (*add_method)(struct tags *facts, const struct stored_workload *workload);
    bool evicts; /* what it is about to read, whatever --cache says */

    /* Only the kind that leads a result is asked for the rest. A kind can lead if it has `margins`,
     * the rules whose margins `aiload check` shows. Unless it is a task, it then needs its columns
     * in a table of probes too. */
    const char *margins, *probe_columns;
    void (*add_probe_cells)(xmlNode *row, const struct point *probe);
    struct label (*unit)(const struct stored_workload *workload); /* of load: "H100 accelerators" */
    enum compare_metric metric; /* by which its runs are compared, unless the user says otherwise */
    /* Takes its place between a mount and a bucket, where the kind's ops differ in size. */
    enum compare_metric metric_across_stores;
    bool is_a_task; /* as workloads/load_kind.h says; its reports then show no score */
    /* Its mix of ops changes from second to second, so their mean latency says nothing of it. */
    bool has_own_mix;
    bool is_rehearsed; /* a run is held to the rehearsal rules */
    /* The first sentence of a report, which the caller frees. It must have this one. */
    char *(*conclude)(const struct record *record);
    void (*add_findings)(xmlNode *section, const struct record *record); /* below the headlines */
    void (*advise)(struct strings *advice, const struct record *record);
    /* These two for a datasheet. The first adds figures and a chart to a brief that has the
     * conclusion; for a task, it also says what limited that, and what the times rest on. */
    void (*abridge)(struct brief *brief, const struct record *record,
                    const struct brief_context *context);
    void (*suggest)(struct suggestions *suggestions, const struct record *record,
                    const struct brief_context *context);
    /* Of what it reads apart from the workload file, which must be the same after --resume. */
    struct label (*input_text)(const struct stored_workload *workload);
    /* The `answer` of a complete search, once the rest of `sizing` and the score are known. */
    void (*answer)(struct strings *sentences, struct sizing *sizing, const struct record *record);
    struct label (*progress)(const struct point *point); /* starts a finished point's line; for a
                                                            task, is all its figures */
    /* Of one client, in percent. With this, a timeline keeps the shares of steps and halts. */
    double (*utilisation)(const struct tally *tally);
    /* With this, timelines are findings, and stand before the appendix. */
    void (*draw_timeline)(xmlNode *figure, const struct point *point);
    double (*step_seconds)(const struct stored_workload *workload); /* no window is shorter */
    /* Gives the workload its preset with that number, if it has so many. */
    bool (*choose_preset)(struct workload *workload, uint32_t number, struct preset *preset);
};

extern const struct kind_report *const kind_reports[LOAD_KIND_COUNT];

/* Over the kinds that an array such as a workload's `has` marks, or over all for NULL. */
#define EACH_KIND(kind, has)                                                                       \
    for (const struct kind_report *kind = kind_after(NULL, has); kind; kind = kind_after(kind, has))
const struct kind_report *kind_after(const struct kind_report *previous, const bool *has);

/* That of a result which names no other, as an import does. It leads where no other can. */
#define DEFAULT_KIND LOAD_PACED
/* The first other kind that is marked and can lead, or else that one. */
const struct kind_report *kind_leading(const bool *has);
