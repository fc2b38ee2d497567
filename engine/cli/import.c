#include "reports/import/import.h"
#include "config/base/file_kind.h"
#include "config/base/json.h"
#include "config/limits.h"
#include "engine/cli/command.h"

static bool import(const struct settings *settings, struct error *error)
{
    AUTO(bytes) content = {0};
    const char *path = settings->operands.items[0];
    AUTO_RECORD struct record *record = file_read(path, 4 * MAX_INPUT_BYTES, &content, error)
                                            ? import_parse(&content, path, error)
                                            : NULL;
    if (!record) {
        file_kind_explain(path, AS_TABLE, error);
        return false;
    }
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
    .summary = "Turn a published table or an sfssum file into a result that you can compare with",
    .details = "The result goes to standard output, as JSON.",
    .examples = "  # Import the text of a published page, copied from a browser\n"
                "  aiload import pasted-page.txt >target.json\n"
                "  # Import the summary file of a run\n"
                "  aiload import sfssum_run1.xml >run1.json",
    .run = import,
};
