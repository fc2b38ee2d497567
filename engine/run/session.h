/* A result in the making: the testbed that measures, the record, and the folder that keeps it. */
#pragma once

#include "config/settings_table.h"
#include "engine/run/testbed.h"
#include "reports/output/result_folder.h"

struct session {
    const struct settings *settings; /* the command's, or after --resume `resumed` */
    struct plan plan;
    struct testbed testbed;
    struct result_folder output;
    struct record *record;   /* NULL until a new result begins */
    struct settings resumed; /* what the plan goes by after --resume */
    struct counts spoiled;   /* the places in the ladder that --resume has still to measure again */
    json_object *sut;        /* from --sut, until the record takes it */
};

/* Plans from the settings, which must outlive the session, or from the result that they resume.
 * Writes nothing. `own_workload` is as for plan_make. */
bool session_plan(struct session *session, const struct settings *settings,
                  const struct workload *own_workload, struct error *error);
/* For work on one mount that keeps its progress there: goes on in this result, and not in a new
 * one. */
bool session_take_up(struct session *session, const char *result, struct error *error);

/* Adds the warnings to the result that has begun, and to the plan's notices. */
void session_add_cautions(struct session *session, const struct warning_list *cautions);

/* The settings that would ask for what was planned. All of it is borrowed. */
struct settings session_settings(const struct session *session);
/* Checks that `load` fits, locks the data sets, and starts or takes up the result. */
bool session_begin(struct session *session, enum record_kind kind, uint32_t load,
                   const struct observer *observer, struct error *error);
/* Instead of that, with the testbed open: a record without points, which is not stored. */
void session_describe(struct session *session);

/* Measures into a zeroed point, adds a copy to the record, and saves that. While any point is
 * `spoiled`, the copy replaces the first of those. */
bool session_measure(struct session *session, const struct point_order *order, struct point *point,
                     struct error *error);
/* The same, but it neither saves the record nor announces the point. */
bool session_measure_quietly(struct session *session, const struct point_order *order,
                             struct point *point, struct error *error);

/* Stores the tags and the SUT file with a result that has nothing left to measure. */
bool session_amend(struct session *session, struct error *error);
bool session_save(struct session *session, enum record_status status, struct error *error);

/* Saves the result as complete or, if `good` is false, as `error` says. Returns the final `good`.
 */
bool session_finish(struct session *session, bool good, struct error *error);
/* From another thread, when the session's own is stuck: marks the saved result as failed for
 * that cause or, if it is NULL, as interrupted. No session can save afterwards. */
void session_abandon(const char *cause);
void session_free(struct session *session);
