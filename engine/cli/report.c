#include "reports/compare/report.h"
#include "engine/cli/command.h"
#include "reports/compare/compare_sweep.h"
#include "reports/datasheet/page.h"
#include "reports/output/render.h"
#include "reports/record/loader.h"
#include "reports/system/sut.h"

/* NULL if there is none. */
static const char *option_only_for_disclosure(const struct settings *settings)
{
    if (settings->sut)
        return "--sut";
    if (settings->diagrams.count)
        return "--diagram";
    if (settings->no_appendix)
        return "--no-appendix";
    return settings->format == FORMAT_PROMETHEUS ? "--format prometheus" : NULL;
}

static bool report_datasheet(const struct settings *settings, const char *folder,
                             struct error *error)
{
    const char *option = option_only_for_disclosure(settings);
    if (option)
        return refuse(error, "no-effect",
                      "%s is for a disclosure, and %s is a datasheet; name one of the results in "
                      "its folder " DATASHEET_PARTS_FOLDER,
                      option, folder);
    AUTO(datasheet) sheet = {0};
    return datasheet_load(&sheet, folder, error) &&
           console_emit(datasheet_render(&sheet, settings->format, folder), error);
}

static bool report_sweep(const struct settings *settings, const char *folder, struct error *error)
{
    const char *option = option_only_for_disclosure(settings);
    if (option)
        return refuse(error, "no-effect",
                      "%s is for a disclosure, and %s is a sweep; name one of its cells", option,
                      folder);
    AUTO(comparison) comparison = {0};
    if (!compare_sweep(&comparison, folder, NULL, error))
        return false;
    return console_emit(compare_render(&comparison, settings->format), error);
}

/* Tables of figures have no appendix, and no place for diagrams or a description of the system.
 * JSON holds the last two, and the metrics count the warnings that a SUT file can cause. */
static bool check_format_suits(const struct settings *settings, struct error *error)
{
    const enum report_format format = settings->format;
    const bool is_figures_only = format == FORMAT_CSV || format == FORMAT_PROMETHEUS;
    const char *option = NULL;
    if (settings->no_appendix && (is_figures_only || format == FORMAT_JSON))
        option = "--no-appendix";
    else if (settings->diagrams.count && is_figures_only)
        option = "--diagram";
    else if (settings->sut && format == FORMAT_CSV)
        option = "--sut";
    if (!option)
        return true;
    return refuse(
        error, "no-effect",
        "%s has no effect on the %s format; leave it out, or use --format text, html or xml",
        option, SETTING(format)->choices[format]);
}

static bool report(const struct settings *settings, struct error *error)
{
    AUTO_FREE char *sweep = stored_sweep_folder(settings->operands.items[0]);
    if (sweep)
        return report_sweep(settings, sweep, error);
    AUTO_FREE char *sheet = datasheet_folder(settings->operands.items[0]);
    if (sheet)
        return report_datasheet(settings, sheet, error);
    if (!check_format_suits(settings, error))
        return false;
    AUTO_RECORD struct record *record =
        record_load(settings->operands.items[0], settings->sut, error);
    if (!record)
        return false;
    EACH(path, settings->diagrams)
        if (!sut_add_diagram(record->tree, *path, error))
            return false;
    char *text = settings->no_appendix ? render_disclosure(record, settings->format, false)
                                       : render_record(record, settings->format);
    if (!console_emit(text, error))
        return false;
    /* The report may be redirected and sent on, so the advice goes only to a person who watches. */
    AUTO_FREE char *advice = render_advice(record);
    if (isatty(STDERR_FILENO))
        fputs(advice, stderr);
    return true;
}

const struct command_spec report_command = {
    .name = "report",
    .id = COMMAND_REPORT,
    .operands = "RESULT",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Show a stored result, sweep or datasheet as text, HTML, CSV or another format",
    .details = "RESULT is a result's folder or its result.json, or the folder of a sweep or a "
               "datasheet. The report "
               "goes to standard output.",
    .examples = "  # Read a result in the terminal\n"
                "  aiload report results/rehearsal\n"
                "  # Write the page for a customer, with your description of the system\n"
                "  aiload report results/rehearsal --sut sut.xml --format html >disclosure.html\n"
                "  # Write a shorter page, with a picture\n"
                "  aiload report results/rehearsal --diagram rack.png --no-appendix --format html "
                ">short.html\n"
                "  # Export the figures to a spreadsheet, or to Prometheus\n"
                "  aiload report results/rehearsal/result.json --format csv\n"
                "  aiload report results/rehearsal --format prometheus >aiload.prom",
    .main_options = "format sut diagram no-appendix",
    .run = report,
};
