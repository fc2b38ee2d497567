#include "engine/cli/outcome.h"

#include "engine/cli/console.h"
#include "reports/record.h"
#include "reports/render.h"

bool outcome_show(const struct session *session, bool good, enum outcome_voice voice,
                  struct error *error)
{
    const bool json = session->plan.settings->json;
    struct error later;
    bool shown = true;
    if (voice == OUTCOME_PRINTED && (json || good || js_length(record_measured(session->record)) ||
                                     js_length(js_get(session->record, "probes"))))
        shown = console_emit(json ? js_format(session->record) : render_summary(session->record),
                             good ? error : &later);
    console_say("the result is in %s", session->store.folder);
    if (!good && js_text_is(session->record, "kind", "run")) {
        AUTO_STRINGS struct strings words = {0};
        strings_split(&words, "aiload run --resume", " ");
        strings_add(&words, session->store.folder);
        AUTO_FREE char *command = strings_as_command(&words);
        console_say("to continue: %s", command);
    }
    return good && shown;
}
