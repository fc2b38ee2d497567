/* A list of commands to show or to run, each with the commands that undo it. */
#pragma once

#include "config/base/error.h"
#include "engine/progress/observer.h"

struct step {
    struct strings words;
    struct strings undo[2];
    struct strings blank; /* devices that must be blank before it, since its undoing wipes them */
};

struct script {
    struct step *items;
    size_t count;
    /* The fingerprints of the devices that it is for. No command runs that names any other. */
    struct strings devices;
    const struct observer *observer; /* needed only to run it */
    size_t done;                     /* the steps that have run and are not undone */
};

/* Adds a step of the given words. More can be added to the step, until the next is added. */
#define SCRIPT_ADD(script, ...) script_add(script, (const char *const[]){__VA_ARGS__, NULL})
struct step *script_add(struct script *script, const char *const *words);

/* Refuses if any program is missing. */
bool script_check_programs(const struct script *script, struct error *error);
/* Runs the next steps, up to `end`. A step that fails may have done part of its work, so it is
 * undone at once; those before it are left for script_undo. */
bool script_run(struct script *script, size_t end, struct error *error);
/* Undoes the steps from `first` on, last first. Returns false if one had to be left in place. */
bool script_undo(struct script *script, size_t first);
/* For commands that take things apart: retries while udev still has a device open. */
bool script_run_patiently(const struct script *script, const struct strings *words,
                          struct error *error);

/* Appends each step as a shell would read it. */
void script_lines(const struct script *script, struct strings *lines);
/* Likewise for the commands that undo them, the last step's first. */
void script_undo_lines(const struct script *script, struct strings *lines);
void script_free(struct script *script);
