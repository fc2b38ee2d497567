#include "engine/cli/command.h"
#include "engine/cli/console.h"
#include "reports/output/render.h"
#include "reports/record/load.h"

static bool report(const struct settings *settings, struct error *error)
{
    AUTO_RECORD struct record *record =
        record_load(settings->operands.items[0], settings->sut, error);
    return record && console_emit(render_record(record, settings->format), error);
}

const struct command_spec report_command = {
    "report",
    COMMAND_REPORT,
    "RESULT",
    1,
    1,
    "Render a stored result to standard output",
    "  aiload report results/rehearsal\n"
    "  aiload report results/rehearsal --sut sut.xml --format html >disclosure.html\n"
    "  aiload report results/rehearsal/result.json --format csv",
    report};
