#include "engine/cli/command.h"
#include "engine/cli/supervisor.h"
#include "engine/cluster/cluster.h"
#include "engine/host/receipt.h"
#include "engine/plan/plan.h"

static char *describe(const struct clean_outcome *outcome)
{
    AUTO(strings) lines = {0};
    EACH(set, outcome->removed)
        strings_addf(&lines, "Removed %s from %s: %" PRIu64 " file%s, %s", set->name, set->mount,
                     set->files, plural(set->files), format_size((double)set->bytes).text);
    if (lines.count == 0)
        strings_add(&lines, "There is no data set to remove.");
    EACH(path, outcome->left)
        strings_addf(&lines, "Not removed, because aiload did not make it: %s", *path);
    return strings_as_lines(&lines);
}

static bool clean_each_store(const struct settings *settings, const struct strings *folders,
                             struct clean_outcome *outcome, struct error *error)
{
    for (const struct store *const *store = stores; *store; store++) {
        AUTO(strings) own = {0};
        EACH(folder, *folders)
            if (store_for(*folder) == *store)
                strings_add(&own, *folder);
        const struct clean_order order = {own, settings->set, &settings->run.store,
                                          &supervised_observer};
        if (own.count && !(*store)->clean(&order, outcome, error))
            return false;
    }
    return true;
}

static bool clean(const struct settings *settings, struct error *error)
{
    AUTO(strings) folders = {0};
    if (!plan_local_folders(settings_run_options(settings), &folders, error))
        return false;
    struct error unmounted;
    EACH(folder, folders)
        if (!receipt_check_mounted(*folder, &unmounted))
            console_say("warning: %s", unmounted.message);
        else if (strstr(*folder, "/" DATA_ROOT_NAME))
            console_say("warning: DIR is the folder that holds " DATA_ROOT_NAME
                        ", and %s is within that",
                        *folder);
    /* The clients clean in turn, since they may share a mount. */
    AUTO(clean_outcome) outcome = {0};
    for (uint32_t turn = 0; turn < transport_size(); turn++) {
        bool good = true;
        if (turn == transport_rank() && folders.count)
            good = clean_each_store(settings, &folders, &outcome, error);
        if (!all_ranks_agree(good, error))
            return false;
    }
    AUTO(string_lists) left = {0};
    all_ranks_share_list(&outcome.left, &left);
    strings_free(&outcome.left);
    all_ranks_join(&clean_outcome_fields, &outcome);
    EACH(own, left)
        if (own == left.items || !fields_equal(&strings_fields, own, own - 1))
            strings_extend(&outcome.left, own);
    EACH(warning, outcome.warnings)
        console_say("warning: %s", *warning);
    strings_free(&outcome.warnings);
    if (settings->set && outcome.removed.count == 0)
        return refuse(error, "no-such-set",
                      "there is no data set named %s; aiload plan DIR lists them", settings->set);
    return console_emit(settings->json ? fields_format(&clean_outcome_fields, &outcome)
                                       : describe(&outcome),
                        error);
}

const struct command_spec clean_command = {
    .name = "clean",
    .id = COMMAND_CLEAN,
    .operands = "DIR...",
    .summary = "Remove aiload's test files (its data sets) from a folder or a bucket",
    .details = "Results, and files that aiload did not make, are left alone.",
    .examples = "  # Remove all data sets\n"
                "  aiload clean /mnt/test\n"
                "  # Remove one data set, by the name that aiload plan shows\n"
                "  aiload clean --set NAME /mnt/test",
    .main_options = "set",
    .run = clean,
};
