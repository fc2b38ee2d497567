/* A result folder on disk. */
#pragma once

#include "reports/record/record.h"

struct result_folder {
    char *results_dir, *suffix, *path;
    int lock_fd; /* held while the result is being written */
};

/* Says whether result_folder_create would work, and writes nothing. `suffix` may be NULL. */
bool result_folder_check(const char *results_dir, const char *suffix, struct error *error);
/* Never takes over an existing result. Without a suffix, names it by the UTC time. */
bool result_folder_create(struct result_folder *folder, const char *results_dir, const char *suffix,
                          struct error *error);
/* For --resume: refuses the folder of a run or sweep that was killed before it stored anything.
 * result_folder_create takes such a folder over. */
bool result_folder_check_begun(const char *folder, struct error *error);

/* Takes up a result folder, or its result.json, to write more of it. */
bool result_folder_reopen(struct result_folder *folder, const char *result, struct error *error);

/* Replaces result.json and then each report, atomically. */
bool result_folder_save(const struct result_folder *folder, const struct record *record,
                        struct error *error);
void result_folder_close(struct result_folder *folder);
