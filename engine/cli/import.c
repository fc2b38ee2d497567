#include "reports/import/import.h"

#include "config/limits.h"
#include "engine/cli/commands.h"
#include "engine/cli/console.h"

static bool import(struct settings *settings, struct error *error)
{
    struct bytes content;
    if (!file_read(settings->operands.items[0], 4 * MAX_INPUT_BYTES, &content, error))
        return false;
    AUTO_JSON json_object *record = import_parse(&content, settings->operands.items[0], error);
    free(content.data);
    JS_EACH(warning, js_get(record, "warnings"))
        console_say("warning: %s", js_text(warning, ""));
    return record && console_emit(js_format(record), error);
}

const struct command_spec import_command = {
    "import",
    COMMAND_IMPORT,
    "FILE",
    1,
    1,
    "Turn a published table or an sfssum file into a result, on standard output",
    "  aiload import pasted-page.txt >target.json\n"
    "  aiload import sfssum_run1.xml >run1.json",
    import,
};
