/* A result folder on disk. */
#pragma once

#include "reports/record/record.h"

struct store {
    char *results_dir, *suffix, *folder;
    int lock_fd; /* held while the result is being written */
};

/* Says whether store_create would work, and writes nothing. `suffix` may be NULL. */
bool store_check(const char *results_dir, const char *suffix, struct error *error);
/* Never takes over an existing result. Without a suffix, names it by the UTC time. */
bool store_create(struct store *store, const char *results_dir, const char *suffix,
                  struct error *error);
/* For --resume: refuses the folder of a run or sweep that was killed before it stored anything.
 * store_create takes such a folder over. */
bool store_check_begun(const char *folder, struct error *error);

/* Takes up a result folder, or its result.json, to write more of it. */
bool store_reopen(struct store *store, const char *result, struct error *error);

/* Replaces result.json and then each report, atomically. */
bool store_save(const struct store *store, const struct record *record, struct error *error);
void store_close(struct store *store);
