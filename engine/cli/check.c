#include "reports/sections/check.h"
#include "engine/cli/command.h"
#include "reports/record/loader.h"

static bool check(const struct settings *settings, struct error *error)
{
    AUTO_RECORD struct record *record =
        record_load(settings->operands.items[0], settings->sut, error);
    if (!record)
        return false;
    if (record->kind == KIND_PRECONDITION)
        return refuse(error, "bad-arguments",
                      "%s is a preconditioning, to which the rules of a run do not apply; read it "
                      "with aiload report, and check a later run on that mount",
                      settings->operands.items[0]);
    bool conforming = false;
    if (!console_emit(check_render(record, settings->json, &conforming), error))
        return false;
    return command_verdict(conforming, error);
}

const struct command_spec check_command = {
    .name = "check",
    .id = COMMAND_CHECK,
    .operands = "RESULT",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Check that a result conforms to the run rules, and that its report is complete",
    .details = "check lists the rules that the run broke, and what the description of the system "
               "lacks or has wrong. It exits with 3 if the result does not conform.",
    .examples = "  # Check a result, with your description of the system, before you hand it on\n"
                "  aiload check results/rehearsal --sut sut.xml",
    .main_options = "sut",
    .run = check,
};
