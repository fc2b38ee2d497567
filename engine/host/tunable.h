/* The kernel's settings that a sweep may change: those of block queues, and vm.* and fs.* sysctls.
 */
#pragma once

#include "reports/system/mount.h"

#define QUEUE_PREFIX "queue/"
#define READ_AHEAD QUEUE_PREFIX "read_ahead_kb"
#define SCHEDULER QUEUE_PREFIX "scheduler"

struct tuning {
    char *name; /* "vm.dirty_ratio" or "queue/scheduler" */
    char *value;
};
DECLARE_LIST(tunings, struct tuning);
DECLARE_FIELDS(tunings); /* as an object */

/* NULL if there is none of that name. */
struct tuning *tunings_find(struct tunings tunings, const char *name);
/* Reads KEY=VALUE into a list, in place of any value that the key has there. */
bool tunings_parse(struct tunings *tunings, const char *text, bool of_queue, struct error *error);
/* Refuses two that would undo each other. */
bool tunings_check_together(struct tunings tunings, struct error *error);

/* One tunable's file, and a value for it. */
struct knob {
    char *name, *value;
    char *device, *fingerprint; /* NULL for a sysctl */
};
DECLARE_LIST(knobs, struct knob);
DECLARE_FIELDS(knob);
DECLARE_FIELDS(knobs);

/* Appends a knob for each file that the tuning means. Only the read-ahead of the device that holds
 * the file system counts, and only the drives beneath it have the other settings. Under
 * native NVMe multipath, those are on each path to a drive. */
void knobs_add(struct knobs *knobs, const struct tuning *tuning, struct devices stack);
/* Appends the present value of the knob, and of each that writing it may change. */
void knobs_add_present(struct knobs *knobs, const struct knob *knob);

/* NULL unless the names are those of a tunable, so that a stored knob can lead nowhere else. */
char *knob_path(const struct knob *knob);
/* "vm.dirty_ratio", or "queue/scheduler of sda" */
struct label knob_title(const struct knob *knob);
/* NULL if it cannot be read. */
char *knob_read(const struct knob *knob);
bool knob_is_set(const struct knob *knob);
/* Refuses one that could not be read back, or that plainly could not take its value. */
bool knob_check(const struct knob *knob, struct error *error);
bool knob_write(const struct knob *knob, struct error *error);
