#include "reports/datasheet/page.h"

#include "config/base/files.h"
#include "reports/datasheet/side_by_side.h"
#include "reports/sections/sections.h"

/* In pixels, to fit datasheet.css. */
#define SMALL_CHART_WIDTH 300
#define SMALL_PLOT_HEIGHT 62

/* Of the sections that have that status. */
static char *titles_with(const struct datasheet *sheet, enum section_status status)
{
    AUTO(strings) titles = {0};
    EACH(section, sheet->sections)
        if (section->status == status)
            strings_add(&titles, section->title);
    return titles.count ? strings_join(&titles, "; ") : NULL;
}

static void add_gaps(xmlNode *section, const struct datasheet *sheet)
{
    static const struct {
        enum section_status status;
        const char *label;
    } gaps[] = {{SECTION_FAILED, "Failed"},
                {SECTION_DID_NOT_FIT, "Did not fit"},
                {SECTION_PENDING, "Unfinished"}};
    EACH_IN_ARRAY(gap, gaps) {
        AUTO_FREE char *titles = titles_with(sheet, gap->status);
        if (titles)
            document_caveat(section, gap->label, "%s.", titles);
    }
}

static void add_opening(xmlNode *root, const struct datasheet *sheet)
{
    xmlNode *opening = document_section(root, "answer", NULL);
    AUTO_FREE char *tags = tags_text(sheet->tags);
    document_paragraph(opening, TONE_LEAD,
                       "A first estimate of what this storage can do for AI work:");
    EACH(section, sheet->sections)
        EACH(figure, section->brief.figures)
            if (figure->is_headline)
                document_headline(opening, figure->label, "%s", datasheet_figure_text(figure).text);
    if (sheet->error)
        document_caveat(opening, "Files left", "Test files stay on the storage: %s.", sheet->error);
    add_gaps(opening, sheet);
    EACH(caution, sheet->cautions)
        document_caveat(opening, or_unknown(caution->label), "%s", text_or(caution->text, ""));
    EACH(fact, sheet->system)
        document_field(opening, fact->key, "%s", or_unknown(fact->value));
    document_field(opening, "Measured", "On %.10s, in %s, by aiload %s%s%s",
                   or_unknown(sheet->started_utc), format_duration(round(sheet->seconds)).text,
                   or_unknown(sheet->version), *tags ? "; " : "", tags);
}

static void draw(xmlNode *section, const struct brief_chart *stored)
{
    if (stored->gauges.count) {
        gauges_draw(stored->gauges, or_unknown(stored->caption), SMALL_CHART_WIDTH,
                    document_figure(section, or_unknown(stored->caption)));
    } else if (stored->marks.count) {
        struct chart chart = chart_new(stored->load_label, or_unknown(stored->value_label));
        chart.width = SMALL_CHART_WIDTH;
        chart.plot_height = SMALL_PLOT_HEIGHT;
        chart.limit = stored->limit;
        chart.limit_name = "needed";
        chart.is_percent = stored->limit > 0;
        chart_series(&chart, "");
        EACH(mark, stored->marks)
            chart_mark(&chart, mark->load, mark->value, !mark->valid);
        chart_draw(&chart, document_figure(section, or_unknown(stored->caption)));
    }
}

static void add_part(xmlNode *root, const struct datasheet_section *part, const char *link_base)
{
    const struct brief *brief = &part->brief;
    xmlNode *section = document_section(root, "part", part->title);
    document_paragraph(section, TONE_LEAD, "%s", brief->answer);
    if (part->skipped)
        (part->status == SECTION_NOT_APPLICABLE ? document_field : document_caveat)(
            section, "Why not", "%s", part->skipped);
    if (brief->limited_by)
        document_field(section, "Limited by", "%s", brief->limited_by);
    if (brief->trust)
        (brief->is_doubtful ? document_caveat : document_field)(section, "How sure", "%s",
                                                                brief->trust);
    if (part->result) {
        AUTO_FREE char *folder = xasprintf("%s%s" DATASHEET_PARTS_FOLDER "/%s", link_base,
                                           *link_base ? "/" : "", basename(part->result));
        AUTO_FREE char *page = xasprintf("%s/disclosure.html", folder);
        document_link(section, "Result", folder, page);
    }
    if (part->command)
        document_field(section, "Full length", "%s", part->command);
    draw(section, &brief->chart);
}

static void add_suggestions(xmlNode *root, const struct datasheet *sheet)
{
    xmlNode *section = document_section(root, "suggestions", "Worth Changing");
    if (!sheet->suggestions.count)
        document_paragraph(section, TONE_PLAIN,
                           "Nothing in these measurements points to a change of the storage.");
    if (!datasheet_figure(sheet, "raw-limits", "read_bytes_per_s"))
        document_paragraph(
            section, TONE_PLAIN,
            "Without the raw limits, aiload could not look for all that it knows of.");
    EACH(suggestion, sheet->suggestions) {
        document_paragraph(section, TONE_LEAD, "%s", or_unknown(suggestion->change));
        document_field(section, "Evidence", "%s", or_unknown(suggestion->evidence));
        document_field(section, "Test", "%s", or_unknown(suggestion->test));
        EACH(command, suggestion->commands)
            document_code(section, *command);
    }
}

char *datasheet_render(const struct datasheet *sheet, enum report_format format,
                       const char *link_base)
{
    if (format == FORMAT_JSON)
        return datasheet_to_json(sheet);
    if (format == FORMAT_CSV)
        return side_by_side_csv(sheet, 1);
    AUTO_TREE xmlNode *root = document_new("datasheet", "aiload datasheet: %s",
                                           text_or(sheet->label, or_unknown(sheet->mount.path)));
    add_opening(root, sheet);
    EACH(section, sheet->sections)
        add_part(root, section, link_base);
    add_suggestions(root, sheet);
    document_paragraph(
        document_section(root, "notice", NULL), TONE_NOTE,
        "%sA command at full length can take half an hour and most of the free space, and leaves "
        "its files until aiload clean; --time-limit and --max-space bound it. A GB is 10^9 bytes. "
        "%s It is not an MLPerf result either.",
        sheet->mount.bucket.name ? "" : AI_JOB_MEANING " ", EMULATION_NOTICE);
    return document_render(root, format);
}

bool datasheet_save(const struct datasheet *sheet, struct error *error)
{
    static const struct {
        const char *name;
        enum report_format format;
    } files[] = {{DATASHEET_FILE, FORMAT_JSON},
                 {"datasheet.txt", FORMAT_TEXT},
                 {"datasheet.html", FORMAT_HTML}};
    EACH_IN_ARRAY(file, files) {
        AUTO_FREE char *text = datasheet_render(sheet, file->format, "");
        if (!file_replace(sheet->folder, file->name, text, error))
            return false;
    }
    return true;
}
