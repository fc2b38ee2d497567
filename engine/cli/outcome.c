#include "engine/cli/outcome.h"

#include "config/base/json.h"
#include "config/base/words.h"
#include "engine/cli/console.h"
#include "engine/cluster/cluster.h"
#include "reports/output/render.h"

void outcome_say_command(const char *purpose, const char *command, const char *folder)
{
    AUTO(strings) words = {0};
    strings_add(&words, folder);
    AUTO_FREE char *quoted = strings_as_command(&words);
    console_say("%s: %s %s", purpose, command, quoted);
}

void outcome_say_how_to_continue(const char *command, const char *folder)
{
    outcome_say_command("to continue", command, folder);
}

bool outcome_show(const struct session *session, bool good, enum outcome_voice voice,
                  struct error *error)
{
    const bool json = session->settings->json;
    bool shown = true;
    if (voice == OUTCOME_PRINTED &&
        (json || good || session->record->measured.count || session->record->probes.count))
        shown =
            console_emit(json ? js_format(session->record->tree) : render_summary(session->record),
                         good ? error : IGNORED);
    if (cluster_leads())
        console_say("the result is in %s", session->output.path);
    if (cluster_leads() && !good && session->record->kind == KIND_RUN)
        outcome_say_how_to_continue(cluster_has_several()
                                        ? "the same mpiexec, with aiload-mpi run --resume"
                                        : "aiload run --resume",
                                    session->output.path);
    return good && shown;
}
