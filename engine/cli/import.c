#include "reports/import/import.h"
#include "config/base/json.h"
#include "config/limits.h"
#include "engine/cli/command.h"

static bool import(const struct settings *settings, struct error *error)
{
    AUTO(bytes) content = {0};
    if (!file_read(settings->operands.items[0], 4 * MAX_INPUT_BYTES, &content, error))
        return false;
    AUTO_RECORD struct record *record = import_parse(&content, settings->operands.items[0], error);
    if (!record)
        return false;
    EACH(warning, record->warnings.sentences)
        console_say("warning: %s", *warning);
    return console_emit(js_format(record->tree), error);
}

const struct command_spec import_command = {
    .name = "import",
    .id = COMMAND_IMPORT,
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Turn a published table or an sfssum file into a result, on standard output",
    .examples = "  aiload import pasted-page.txt >target.json\n"
                "  aiload import sfssum_run1.xml >run1.json",
    .run = import,
};
