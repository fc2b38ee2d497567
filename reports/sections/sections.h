/* The sections of a result's report. Each is in the file that its name starts with, and adds
 * nothing to a result that lacks its subject. */
#pragma once

#include "reports/formats/chart.h"
#include "reports/formats/document.h"
#include "reports/record/record.h"

/* Starts a row with the point's load. */
static inline xmlNode *point_row(xmlNode *table, const struct point *point)
{
    xmlNode *row = document_row(table, point->valid ? TONE_PLAIN : TONE_WARNING);
    document_number_cell(row, point->load, 0);
    return row;
}

#define AI_JOB_MEANING                                                                             \
    "One AI_Job emulates one pipeline that prepares images and trains on them: 435 file "          \
    "operations and 100 MB each second."

void answer_describe(xmlNode *root, const struct record *record);
/* The caches that served `point`, which may be NULL, and the number of warnings. */
void answer_add_trust(xmlNode *section, const struct record *record, const struct point *point);

/* For the terminal alone. */
void advice_describe(xmlNode *root, const struct record *record);
void advice_for_warnings(const struct warning_list *warnings, struct strings *advice);
/* Whether a warning says nothing of the figures, and so is left off the page. */
bool advice_is_whole_warning(const char *code);
size_t advice_count_warnings(const struct record *record); /* that the page has */

/* The table of points, why any is invalid, warnings and deviations. */
void performance_summary(xmlNode *root, const struct record *record);
/* Latencies by op kind and component, and what each point asked of cache and generator. */
void performance_details(xmlNode *root, const struct record *record);
/* The record's status, if it is not complete, and its warnings. */
void performance_cautions(xmlNode *section, const struct record *record);

void sizing_describe(xmlNode *section, const struct record *record);
void sizing_describe_probes(xmlNode *root, const struct record *record);
void baseline_describe(xmlNode *root, const struct record *record);
void bucket_describe_baseline(xmlNode *root, const struct record *record);
void bucket_describe_requests(xmlNode *root, const struct record *record);
#define WHAT_UNDOES_PRECONDITIONING                                                                \
    "Anything that trims the drives undoes preconditioning: fstrim, a weekly fstrim.timer, the "   \
    "mount option discard, blkdiscard, or a new mkfs."

/* The result of aiload precondition. */
void rounds_describe(xmlNode *root, const struct record *record);
void rounds_describe_mount(xmlNode *root, const struct record *record);

void clients_describe(xmlNode *root, const struct record *record);
void drives_describe(xmlNode *root, const struct record *record);
void nfs_describe(xmlNode *root, const struct record *record);
void nfs_describe_kinds(xmlNode *root, const struct record *record);

/* What a workload that is not built in asks for, since a reader could not look it up. */
void workload_describe(xmlNode *root, const struct record *record);

/* `sut` is autofill_merged of the record. */
void disclosure_describe_system(xmlNode *root, const struct record *record, json_object *sut);
/* Workload, engine, timing and the like. */
void disclosure_describe_test(xmlNode *root, const struct record *record);

#define TIMELINE_WIDTH 300
/* Latency against load, and the tail by op kind. There is at least one point. */
void curves_draw_load(xmlNode *section, const struct record *record, struct points points);
void curves_draw_timelines(xmlNode *root, const struct record *record);
/* A series with a sample for each step of the point's timeline. */
void curves_add_samples(struct chart *chart, const char *name, const struct point *point,
                        struct numbers samples);
