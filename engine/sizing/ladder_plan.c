#include "engine/sizing/ladder_plan.h"

#include "config/base/units.h"
#include "config/base/words.h"
#include "config/options.h"

/* A conforming run needs this many points. */
#define MIN_LADDER_POINTS 10
/* With up to this many points, a ladder can reach every load below 20. */
#define MAX_LADDER_POINTS 19

struct ladder_steps ladder_plan_steps(uint32_t load)
{
    if (load < MIN_LADDER_POINTS)
        return (struct ladder_steps){.step = 1, .points = load};
    struct ladder_steps best = {0};
    for (uint32_t points = MIN_LADDER_POINTS; points <= MAX_LADDER_POINTS; points++) {
        const uint32_t step = load / points;
        if (step * points > best.step * best.points)
            best = (struct ladder_steps){.step = step, .points = points};
    }
    return best;
}

/* A rehearsal is at full length and size, so it drops what a time limit chose. It keeps a data set
 * that the user or --max-space shrank, with the I/O mode that went with that set. */
static void keep_shrunken_set(const struct run_options *searched, struct settings *ladder)
{
    const bool is_bound_by_space =
        ladder->bounds.max_space_bytes && searched->dataset_per_job_bytes;
    if (!is_bound_by_space && !settings_given(ladder, SETTING(run.dataset_per_job_bytes)))
        return;
    ladder->run.dataset_per_job_bytes = searched->dataset_per_job_bytes;
    ladder->run.io = searched->io;
    settings_pin(ladder, SETTING(run.dataset_per_job_bytes));
    settings_pin(ladder, SETTING(run.io));
}

bool ladder_plan_settings(const struct settings *given, const struct run_options *searched,
                          uint32_t load, struct settings *ladder, struct error *error)
{
    settings_copy(ladder, given);
    ladder->command = COMMAND_RUN;
    ladder->quick = false;
    strings_free(&ladder->notices); /* The search has shown them. */
    keep_shrunken_set(searched, ladder);
    ladder->bounds.time_limit_ns = ladder->bounds.max_space_bytes = 0;
    settings_unpin(ladder, SETTING(bounds.time_limit_ns));
    settings_unpin(ladder, SETTING(bounds.max_space_bytes));
    const struct ladder_steps steps = ladder_plan_steps(load);
    return loads_make_ladder(&ladder->run.loads, steps.step, steps.step, steps.points, error);
}

/* The command repeats all that the search was given, except what it spells out by itself and what
 * belongs to one invocation. */
static bool is_passed_on(const struct settings *ladder, const struct setting *setting)
{
    if (!setting->option || !(setting->commands & COMMAND_RUN) || !settings_given(ladder, setting))
        return false;
    /* Only an rc file can name a monitor. Its other keys all have options. */
    if (setting == SETTING(rc_file))
        return ladder->run.monitor.script != NULL;
    const struct setting *const left_out[] = {SETTING(run.loads), SETTING(incr_load),
                                              SETTING(num_runs),  SETTING(run.workload),
                                              SETTING(suffix),    SETTING(json)};
    EACH_IN_ARRAY(other, left_out)
        if (setting == *other)
            return false;
    return true;
}

void ladder_plan_words(const struct settings *ladder, struct strings *words)
{
    const struct label step = label_of("%u", ladder->run.loads.items[0]);
    const struct label points = label_of("%zu", ladder->run.loads.count);
    WORDS_ADD(words, "aiload", "run", "--load", step.text, "--incr-load", step.text, "--num-runs",
              points.text);
    if (settings_given(ladder, SETTING(run.workload)))
        option_spell(ladder, SETTING(run.workload), words);
    EACH_SETTING(setting)
        if (is_passed_on(ladder, setting))
            option_spell(ladder, setting, words);
    strings_extend(words, &ladder->run.mounts);
}
