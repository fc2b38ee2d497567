#include "reports/datasheet/datasheet.h"

#include <libgen.h>

#include "config/base/json.h"
#include "config/limits.h"
#include "config/version.h"

static const char *const section_status_names[] = {"pending",     "measured", "not-applicable",
                                                   "did-not-fit", "failed",   NULL};

static DEFINE_FIELDS(datasheet_section, FIELDS(datasheet_section, name, title, workload, unit),
                     CHOICE(datasheet_section, status, section_status_names),
                     FIELDS(datasheet_section, result, skipped, command, seconds),
                     WHOLE(datasheet_section, dataset_bytes), FIELD(datasheet_section, raw_load),
                     INLINE(datasheet_section, brief, brief));
static DEFINE_FIELDS(datasheet_caution, FIELDS(datasheet_caution, label, text));
static DEFINE_FIELDS(datasheet, FIELDS(datasheet, format, kind, notice, version, kernel),
                     CHOICE(datasheet, status, record_statuses),
                     FIELDS(datasheet, suffix, label, started_utc, finished_utc, seconds, error),
                     MAP(datasheet, tags, tag), MAP(datasheet, system, tag),
                     LIST(datasheet, cautions, datasheet_caution),
                     LIST(datasheet, sections, datasheet_section),
                     LIST(datasheet, suggestions, suggestion), NESTED(datasheet, mount, mount));

struct datasheet datasheet_new(const char *folder, json_object *settings)
{
    return (struct datasheet){.format = DATASHEET_FORMAT,
                              .kind = xstrdup("datasheet"),
                              .notice = xstrdup(EMULATION_NOTICE),
                              .version = xstrdup(AILOAD_VERSION),
                              .started_utc = xstrdup(format_utc(time(NULL)).text),
                              .settings = settings,
                              .folder = xstrdup(folder)};
}

void datasheet_set_settings(struct datasheet *sheet, json_object *settings)
{
    json_object_put(sheet->settings);
    sheet->settings = settings;
}

void datasheet_free(struct datasheet *sheet)
{
    fields_free(&datasheet_fields, sheet);
    json_object_put(sheet->settings);
    free(sheet->folder);
}

void datasheets_free(struct datasheets *sheets)
{
    EACH(sheet, *sheets)
        datasheet_free(sheet);
    free(sheets->items);
}

void datasheet_clear_findings(struct datasheet *sheet)
{
    datasheet_free(
        &(struct datasheet){.cautions = sheet->cautions, .suggestions = sheet->suggestions});
    sheet->cautions = (struct datasheet_cautions){0};
    sheet->suggestions = (struct suggestions){0};
}

char *datasheet_folder(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    AUTO_FREE char *inside = xasprintf("%s/" DATASHEET_FILE, path);
    if (text_equal(path, DATASHEET_FILE) || text_ends_with(path, "/" DATASHEET_FILE))
        return xstrdup(dirname(copy));
    /* dirname leaves out any slashes at the end. */
    return access(inside, F_OK) == 0 ? xstrdup(dirname(inside)) : NULL;
}

static bool check_sections(const struct datasheet *sheet, struct error *error)
{
    EACH(section, sheet->sections) {
        if (!section->name || !section->title || !section->brief.answer ||
            !(section->status == SECTION_MEASURED ? section->result : section->skipped))
            return refuse(error, "damaged-result",
                          "section %td lacks its name, title, answer or result",
                          section - sheet->sections.items + 1);
        EACH(figure, section->brief.figures)
            if (!figure->name || !figure->label || !figure->text)
                return refuse(error, "damaged-result", "a figure of %s lacks its name or text",
                              section->name);
    }
    return sheet->sections.count || refuse(error, "damaged-result", "it has no sections");
}

static void find_results_in(struct datasheet *sheet, const char *folder)
{
    AUTO_FREE char *absolute = realpath(folder, NULL);
    EACH(section, sheet->sections) {
        AUTO_FREE char *stored = section->result;
        section->result = stored ? xasprintf("%s/" DATASHEET_PARTS_FOLDER "/%s",
                                             text_or(absolute, folder), basename(stored))
                                 : NULL;
    }
}

bool datasheet_load(struct datasheet *sheet, const char *folder, struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/" DATASHEET_FILE, folder);
    AUTO_JSON json_object *tree = js_read(path, MAX_RESULT_BYTES, error);
    if (!tree)
        return false;
    if (!js_text_is(tree, "kind", "datasheet") || !js_count(tree, "format"))
        return refuse(error, "not-a-result",
                      "%s is not a datasheet: it lacks a datasheet's 'format' and 'kind'", path);
    if (js_count(tree, "format") > DATASHEET_FORMAT)
        return refuse(error, "newer-format",
                      "%s has datasheet format %" PRIu64
                      ", newer than this aiload reads (%d); use a newer aiload",
                      path, js_count(tree, "format"), DATASHEET_FORMAT);
    fields_load(&datasheet_fields, tree, sheet);
    sheet->settings = json_object_get(js_get(tree, "settings"));
    sheet->folder = xstrdup(folder);
    find_results_in(sheet, folder);
    return check_sections(sheet, error) || fail_at(error, "%s is a damaged datasheet", path);
}

char *datasheet_to_json(const struct datasheet *sheet)
{
    AUTO_JSON json_object *tree = fields_store(&datasheet_fields, sheet);
    js_set(tree, "settings", json_object_get(sheet->settings));
    return js_format(tree);
}

const char *datasheet_name(const struct datasheet *sheet)
{
    return text_or(sheet->label, or_unknown(sheet->suffix));
}

size_t datasheet_count_sections(const struct datasheet *sheet, enum section_status status)
{
    size_t count = 0;
    EACH(section, sheet->sections)
        count += section->status == status;
    return count;
}

double datasheet_largest_data_bytes(const struct datasheet *sheet)
{
    double bytes = NAN;
    EACH(section, sheet->sections)
        bytes = fmax(bytes, section->dataset_bytes);
    return bytes;
}

struct datasheet_section *datasheet_section(const struct datasheet *sheet, const char *name)
{
    EACH(section, sheet->sections)
        if (text_equal(section->name, name))
            return section;
    return NULL;
}

const struct brief_figure *datasheet_figure(const struct datasheet *sheet, const char *section,
                                            const char *name)
{
    const struct datasheet_section *found = datasheet_section(sheet, section);
    if (!found)
        return NULL;
    EACH(figure, found->brief.figures)
        if (text_equal(figure->name, name))
            return figure;
    return NULL;
}

struct label datasheet_figure_text(const struct brief_figure *figure)
{
    if (!figure)
        return label_of("-");
    return label_of("%s%s%s", figure->at_least ? "at least " : "",
                    figure->estimated ? "about " : "", figure->text);
}
