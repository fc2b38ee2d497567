#include "reports/sections/check.h"
#include "engine/cli/command.h"
#include "reports/record/loader.h"

static bool check(const struct settings *settings, struct error *error)
{
    AUTO_RECORD struct record *record =
        record_load(settings->operands.items[0], settings->sut, error);
    if (!record)
        return false;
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
    .summary = "Say whether a result conforms (status 3 if not) and what its disclosure lacks or "
               "has wrong",
    .examples = "  aiload check results/rehearsal --sut sut.xml",
    .run = check,
};
