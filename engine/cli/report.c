#include "reports/compare/report.h"
#include "config/base/json.h"
#include "engine/cli/command.h"
#include "engine/cli/console.h"
#include "reports/compare/compare_sweep.h"
#include "reports/output/render.h"
#include "reports/record/loader.h"
#include "reports/system/sut.h"

static bool report_sweep(const struct settings *settings, const char *folder, struct error *error)
{
    const char *option = settings->sut                           ? "--sut"
                         : settings->diagrams.count              ? "--diagram"
                         : settings->no_appendix                 ? "--no-appendix"
                         : settings->format == FORMAT_PROMETHEUS ? "--format prometheus"
                                                                 : NULL;
    if (option)
        return refuse(error, "no-effect",
                      "%s is for a disclosure, and %s is a sweep; name one of its cells", option,
                      folder);
    AUTO(comparison) comparison = {0};
    return compare_sweep(&comparison, folder, NULL, error) &&
           console_emit(compare_render(&comparison, settings->format), error);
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
    if (!check_format_suits(settings, error))
        return false;
    AUTO_RECORD struct record *record =
        record_load(settings->operands.items[0], settings->sut, error);
    if (!record ||
        !ALL(EACH(path, settings->diagrams), sut_add_diagram(record->tree, *path, error)))
        return false;
    const enum report_format format = settings->format;
    const bool is_document = format == FORMAT_TEXT || format == FORMAT_HTML || format == FORMAT_XML;
    return console_emit(is_document ? render_disclosure(record, format, !settings->no_appendix)
                                    : render_record(record, format),
                        error);
}

const struct command_spec report_command = {
    "report",
    COMMAND_REPORT,
    "RESULT",
    1,
    1,
    "Render a stored result or sweep to standard output",
    "  aiload report results/rehearsal\n"
    "  aiload report results/rehearsal --sut sut.xml --format html >disclosure.html\n"
    "  aiload report results/rehearsal --diagram rack.png --no-appendix --format html >short.html\n"
    "  aiload report results/rehearsal/result.json --format csv\n"
    "  aiload report results/rehearsal --format prometheus >aiload.prom",
    report};
