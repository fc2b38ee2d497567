/* One sitting of a datasheet: from the command, or from --resume, until it ends or is stopped. This
 * opens it and keeps its state; course.h measures. */
#pragma once

#include "config/settings_table.h"
#include "engine/progress/observer.h"
#include "reports/datasheet/datasheet.h"
#include "reports/output/result_folder.h"

struct sitting {
    struct settings settings; /* after --resume, with the stored ones */
    struct result_folder output;
    struct datasheet sheet;
    struct records records; /* for each section; NULL unless it was measured */
    const struct observer *observer;
    uint64_t began_ns;
    double earlier_s; /* of the sittings before */
    double tail_s;    /* the longest that a part took to stop and to remove its files */
    bool is_crawling; /* A part had to be stopped. */
};

/* Fills a zeroed one. Refuses, before it writes a result, what would make every part fail. */
bool sitting_open(struct sitting *sitting, const struct settings *given,
                  const struct observer *observer, struct error *error);
bool sitting_save(struct sitting *sitting, enum record_status status, struct error *error);
void sitting_free(struct sitting *sitting);

/* Whether the part has yet to be tried to its end. */
bool section_is_due(const struct datasheet_section *section);
PRINTF_LIKE(3)
void section_skip(struct datasheet_section *section, enum section_status status, const char *format,
                  ...);

/* The room that the next part has, as of now; 0 for no limit. */
bool sitting_find_space(const struct sitting *sitting, uint64_t *bytes, struct error *error);
/* Removes the data sets of any datasheet from the location, and no others. Fails if any data stays.
 */
bool sitting_remove_data(const struct sitting *sitting, struct error *error);
