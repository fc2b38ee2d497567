/* Checkpoints, as a kind of load. All clients take them together. */
#include "engine/kinds/checkpoint/checkpointer.h"
#include "engine/load/load_kind.h"

extern const struct load_kind checkpoint_kind, cycles_kind;

struct checkpoints {
    struct checkpointer *checkpointer;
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

static bool save(struct load *load)
{
    struct checkpoints *checkpoints = load->state;
    struct checkpoint_figures *figures = &checkpoints->figures;
    struct pass_outcome saved;
    if (!all_ranks_poll_pass(checkpoints->checkpointer, PASS_SAVE, load->tally, &saved))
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
    if (!all_ranks_poll_pass(checkpoints->checkpointer, checkpoints->closing_pass, load->tally,
                             &outcome))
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

static const struct load_kind *row_for(const struct workload *workload)
{
    return workload->checkpoint.is_alone ? &cycles_kind : &checkpoint_kind;
}

const struct load_kind checkpoint_kind = {.row_for = row_for,
                                          .skips_probes = true,
                                          .start = start,
                                          .work_in_halt = save,
                                          .halt_phase = "saving a checkpoint",
                                          .halt_name = "checkpoint",
                                          .work_after_window = restore,
                                          .after_phase = "restoring the checkpoint",
                                          .find_oldest = find_oldest,
                                          .fill = fill,
                                          .free = free_checkpoints};
