/* A datasheet: several results of one mount or bucket, each in brief. It holds all that its page
 * says, so reading it needs none of those results. docs/formats.md lists the keys. */
#pragma once

#include "reports/sections/brief.h"

#define DATASHEET_FORMAT 1
#define DATASHEET_FILE "datasheet.json"
#define DATASHEET_PARTS_FOLDER "parts"

enum section_status {
    SECTION_PENDING,
    SECTION_MEASURED,
    SECTION_NOT_APPLICABLE,
    SECTION_DID_NOT_FIT,
    SECTION_FAILED
};

struct datasheet_section {
    char *name, *title, *workload;
    char *unit; /* of a search's load, in the plural */
    enum section_status status;
    char *result;  /* the folder of one that was measured */
    char *skipped; /* why any other was not */
    char *command; /* that measures the same at full length */
    double seconds, dataset_bytes;
    double raw_load; /* the most that the raw throughput allows; NAN if that is not known */
    struct brief brief;
};

/* What limits the trust in all answers. Nearly every sheet has one with this label. */
#define SHORT_TESTS_LABEL "Short tests"
struct datasheet_caution {
    char *label, *text;
};

struct datasheet {
    uint64_t format;
    char *kind, *notice, *version;
    enum record_status status;
    char *suffix, *label, *started_utc, *finished_utc;
    struct tags tags;
    double seconds; /* of all sittings */
    char *error;    /* why test files stay behind, if they do */
    struct mount mount;
    char *kernel;
    struct tags system; /* in words, under their labels */
    DECLARE_LIST(datasheet_cautions, struct datasheet_caution) cautions;
    DECLARE_LIST(datasheet_sections, struct datasheet_section) sections;
    struct suggestions suggestions;
    /* These two are not in its field table. */
    json_object *settings;
    char *folder; /* as the user would name it */
};
DECLARE_LIST(datasheets, struct datasheet);

/* Starts one without sections, and takes over `settings`. */
struct datasheet datasheet_new(const char *folder, json_object *settings);
void datasheet_set_settings(struct datasheet *sheet, json_object *settings); /* likewise */
void datasheet_free(struct datasheet *sheet);
void datasheets_free(struct datasheets *sheets);
/* Forgets what was derived from the results for the sheet as a whole. */
void datasheet_clear_findings(struct datasheet *sheet);

/* The folder, if `path` is that of a datasheet or its datasheet.json; otherwise NULL. */
char *datasheet_folder(const char *path);
/* Fills a zeroed one. Its results are looked for in `folder`, wherever that was before. */
bool datasheet_load(struct datasheet *sheet, const char *folder, struct error *error);
char *datasheet_to_json(const struct datasheet *sheet);

/* The label, or else the folder's name. */
const char *datasheet_name(const struct datasheet *sheet);
size_t datasheet_count_sections(const struct datasheet *sheet, enum section_status status);
/* Of any of its parts; NAN if none was measured. */
double datasheet_largest_data_bytes(const struct datasheet *sheet);
/* These give NULL if there is none. */
struct datasheet_section *datasheet_section(const struct datasheet *sheet, const char *name);
const struct brief_figure *datasheet_figure(const struct datasheet *sheet, const char *section,
                                            const char *name);
/* "at least 12", "about 41 s"; "-" for NULL. */
struct label datasheet_figure_text(const struct brief_figure *figure);
