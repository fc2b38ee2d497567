#include "engine/dataset/clean.h"

#include "engine/cli/commands.h"
#include "engine/cli/console.h"
#include "engine/cluster/cluster.h"
#include "engine/host/receipt.h"
#include "engine/plan/plan.h"

static char *describe(json_object *outcome)
{
    AUTO_STRINGS struct strings lines = {0};
    JS_EACH(set, js_get(outcome, "removed"))
        strings_addf(&lines, "Removed %s from %s: %.0f files, %s", js_text(set, "name"),
                     js_text(set, "mount"), js_number(set, "files"),
                     format_size(js_number(set, "bytes")).text);
    if (lines.count == 0)
        strings_add(&lines, "There is no data set to remove.");
    JS_EACH(path, js_get(outcome, "left"))
        strings_addf(&lines, "Left, as it is not aiload's: %s", js_text(path, ""));
    return strings_as_lines(&lines);
}

/* In turn, since clients may share a mount. */
static json_object *clean_everywhere(const struct strings *folders, const char *only_set,
                                     struct error *error)
{
    AUTO_JSON json_object *own = NULL;
    struct error unmounted;
    for (size_t i = 0; i < folders->count; i++)
        if (!receipt_check_mounted(folders->items[i], &unmounted))
            console_say("warning: %s", unmounted.message);
    for (uint32_t turn = 0; turn < transport_size(); turn++) {
        if (turn == transport_rank())
            own = clean_mounts(folders, only_set, error);
        if (!all_ranks_agree(turn != transport_rank() || own, error))
            return NULL;
    }
    AUTO_JSON json_object *all = all_ranks_share(json_object_get(own));
    AUTO_STRINGS struct strings left = {0};
    json_object *outcome = js_new_object();
    json_object *removed = js_set(outcome, "removed", js_new_array());
    JS_EACH(client, all) {
        JS_EACH(warning, js_get(client, "warnings"))
            console_say("warning: %s", js_text(warning, ""));
        JS_EACH(set, js_get(client, "removed"))
            js_append(removed, json_object_get(set));
        if (client_index == 0 || !json_object_equal(js_get(client, "left"),
                                                    js_get(js_at(all, client_index - 1), "left")))
            js_strings(js_get(client, "left"), &left);
    }
    js_set(outcome, "left", js_new_strings(&left));
    return outcome;
}

static bool clean(struct settings *settings, struct error *error)
{
    AUTO_STRINGS struct strings folders = {0};
    AUTO_JSON json_object *outcome = plan_local_folders(settings, &folders, error)
                                         ? clean_everywhere(&folders, settings->set, error)
                                         : NULL;
    if (outcome && settings->set && js_length(js_get(outcome, "removed")) == 0)
        return refuse(error, "there is no data set named %s; aiload plan DIR lists them",
                      settings->set);
    return outcome && console_emit(settings->json ? js_format(outcome) : describe(outcome), error);
}

const struct command_spec clean_command = {
    "clean",
    COMMAND_CLEAN,
    "DIR...",
    0,
    SIZE_MAX,
    "Remove the data sets, and nothing else",
    "  aiload clean /mnt/test\n"
    "  aiload clean --set NAME /mnt/test",
    clean,
};
