/* Checkpoints, as a kind of load. All clients take them together. */
#include "engine/cluster/cluster.h"
#include "engine/kinds/checkpoint/checkpointer.h"
#include "engine/load/load_kind.h"

struct checkpoints {
    struct checkpointer *checkpointer;
    bool is_under_way;
    enum checkpoint_pass closing_pass; /* the next one after the window */
    struct checkpoint_figures figures;
};

static bool start(struct load *load, struct error *error)
{
    struct checkpoints *checkpoints = load->state = xcalloc(1, sizeof *checkpoints);
    checkpoints->closing_pass = PASS_EVICT;
    checkpoints->figures.bytes = load->setup->workload->checkpoint.size_bytes;
    checkpoints->figures.restore_seconds = NAN;
    checkpoints->checkpointer = checkpointer_new(load->setup, load->jobs, error);
    return checkpoints->checkpointer != NULL;
}

/* Starts the pass, unless it is under way. Returns true once it has ended on every client, and then
 * gives the slowest client's outcome. */
static bool all_ranks_poll_pass(struct load *load, enum checkpoint_pass pass,
                                struct pass_outcome *outcome)
{
    struct checkpoints *checkpoints = load->state;
    if (!checkpoints->is_under_way) {
        all_ranks_barrier(); /* so that the clients compete for the storage from the start */
        checkpointer_start(checkpoints->checkpointer, pass);
    }
    checkpoints->is_under_way = all_ranks_any(!checkpointer_is_done(checkpoints->checkpointer));
    if (checkpoints->is_under_way)
        return false;
    const struct pass_outcome own = checkpointer_finish(checkpoints->checkpointer, load->tally);
    outcome->seconds = all_ranks_any(isnan(own.seconds)) ? NAN : all_ranks_max(own.seconds);
    outcome->making_share = all_ranks_max(own.making_share);
    return true;
}

static bool save(struct load *load)
{
    struct checkpoint_figures *figures = &((struct checkpoints *)load->state)->figures;
    struct pass_outcome saved;
    if (!all_ranks_poll_pass(load, PASS_SAVE, &saved))
        return false;
    const double count = (double)++figures->count;
    figures->seconds += (saved.seconds - figures->seconds) / count;
    figures->making_share += (saved.making_share - figures->making_share) / count;
    figures->max_seconds =
        isnan(figures->seconds) ? NAN : fmax(figures->max_seconds, saved.seconds);
    return true;
}

/* Evicts the last checkpoint, reads it back, and with --verify reads it once more. */
static bool restore(struct load *load)
{
    struct checkpoints *checkpoints = load->state;
    struct pass_outcome outcome;
    if (isnan(checkpoints->figures.seconds)) /* a save failed */
        return true;
    if (!all_ranks_poll_pass(load, checkpoints->closing_pass, &outcome))
        return false;
    if (checkpoints->closing_pass == PASS_RESTORE)
        checkpoints->figures.restore_seconds = outcome.seconds;
    const enum checkpoint_pass ended = checkpoints->closing_pass++;
    return ended == (load->setup->verify ? PASS_VERIFY : PASS_RESTORE);
}

static void find_oldest(const struct load *load, struct oldest_op *oldest)
{
    checkpointer_find_oldest(((struct checkpoints *)load->state)->checkpointer, oldest);
}

static void fill(struct load *load, const struct window *window, struct window_seconds seconds,
                 struct measurement *measurement)
{
    (void)seconds;
    measurement->parts.checkpoint = ((struct checkpoints *)load->state)->figures;
    measurement->parts.checkpoint.halted_seconds = seconds_of(window->halts_ns);
}

static void free_checkpoints(struct load *load)
{
    checkpointer_free(((struct checkpoints *)load->state)->checkpointer);
    free(load->state);
}

const struct load_kind checkpoint_kind = {.skips_probes = true,
                                          .start = start,
                                          .work_in_halt = save,
                                          .halt_phase = "saving a checkpoint",
                                          .halt_name = "checkpoint",
                                          .work_after_window = restore,
                                          .after_phase = "restoring the checkpoint",
                                          .find_oldest = find_oldest,
                                          .fill = fill,
                                          .free = free_checkpoints};
