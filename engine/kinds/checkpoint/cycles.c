/* Checkpoints without training: the ranks save, evict, restore and remove, cycle after cycle. Trial
 * cycles in the warm-up find how large a part of the checkpoint the time allows. */
#include "engine/cluster/cluster.h"
#include "engine/kinds/checkpoint/checkpointer.h"
#include "engine/load/load_kind.h"
#include "workloads/kinds/checkpoint.h"
#include "workloads/load_kind.h"

/* The part is chosen so that the time holds the trials and this many cycles, with one to spare. */
#define WANTED_CYCLES 3
/* Even where the time has run out, since one cycle has no spread. */
#define MIN_CYCLES 2
/* The first trial gives each rank about so much. Each later one is at most this many times as
 * large, and is expected to take at most this share of a cycle's time. */
#define FIRST_TRIAL_BYTES (256 * KIB)
#define MAX_TRIAL_DOUBLINGS 3
#define MAX_TRIAL_SHARE 0.4

struct cycles {
    struct checkpointer *checkpointer;
    uint64_t largest_bytes;          /* that the space allows */
    uint32_t halvings, max_halvings; /* of that, which give the part */
    bool is_settled, is_counting, has_failed;
    enum checkpoint_pass pass;
    uint64_t began_ns, cycle_began_ns;
    double save_s, restore_s, making_share; /* of the cycle under way */
    struct checkpoint_figures figures;      /* Its times are those of the part. */
};

static uint64_t part_bytes(const struct cycles *cycles)
{
    return cycles->largest_bytes >> cycles->halvings;
}

static bool start(struct load *load, struct error *error)
{
    const struct point_setup *setup = load->setup;
    struct cycles *cycles = load->state = xcalloc(1, sizeof *cycles);
    cycles->largest_bytes = checkpoint_largest_part(&setup->workload->checkpoint);
    cycles->figures.min_seconds = cycles->figures.min_restore_seconds = INFINITY;
    while (part_bytes(cycles) / 2 >= MAX(MIN_TASK_BYTES, FIRST_TRIAL_BYTES * setup->load))
        cycles->max_halvings = ++cycles->halvings;
    cycles->checkpointer = checkpointer_new(setup, load->jobs, error);
    if (!cycles->checkpointer)
        return false;
    checkpointer_resize(cycles->checkpointer, part_bytes(cycles));
    checkpointer_count_ops(cycles->checkpointer, NULL);
    cycles->began_ns = cycles->cycle_began_ns = setup->clock->now_ns();
    return true;
}

/* The clients agree on every time by which they decide. */
static double all_ranks_seconds_since(const struct load *load, uint64_t since_ns)
{
    return all_ranks_max(seconds_of(load->setup->clock->now_ns() - since_ns));
}

/* A small trial is slow for its size, since its fixed costs weigh more, so this errs on the safe
 * side. */
static void learn_from_trial(const struct load *load, double trial_s)
{
    struct cycles *cycles = load->state;
    const double allowed_s = seconds_of(load->setup->runtime_ns) / (WANTED_CYCLES + 1);
    const double to_fit = fmax(0, floor(log2(allowed_s / trial_s)));
    const double to_try =
        fmin(MAX_TRIAL_DOUBLINGS, floor(log2(MAX_TRIAL_SHARE * allowed_s / trial_s)));
    cycles->is_settled = to_try < 1 || cycles->halvings <= fmin(to_fit, MAX_TRIAL_DOUBLINGS);
    cycles->halvings -= (uint32_t)fmin(cycles->halvings, cycles->is_settled ? to_fit : to_try);
    checkpointer_resize(cycles->checkpointer, part_bytes(cycles));
}

/* One hiccup in a trial makes the part too small, and a burst of speed too large. So the first
 * cycle becomes one more trial if the time that is left calls for another size. Returns true if so.
 */
static bool resize_after_first(const struct load *load, double cycle_s)
{
    struct cycles *cycles = load->state;
    const double left_s =
        seconds_of(load->setup->runtime_ns) - all_ranks_seconds_since(load, cycles->began_ns);
    const uint32_t before = cycles->halvings;
    const double doublings = floor(log2(fmax(left_s, 1e-3) / WANTED_CYCLES / cycle_s));
    if (doublings >= 1)
        cycles->halvings -= (uint32_t)fmin(cycles->halvings, doublings);
    else if (left_s < cycle_s * (MIN_CYCLES - 1))
        cycles->halvings = (uint32_t)fmin(cycles->max_halvings, cycles->halvings - doublings);
    checkpointer_resize(cycles->checkpointer, part_bytes(cycles));
    return cycles->halvings != before;
}

/* Returns true if no further cycle is to be taken. */
static bool count_cycle(const struct load *load, double cycle_s)
{
    struct cycles *cycles = load->state;
    struct checkpoint_figures *figures = &cycles->figures;
    const double count = (double)++figures->count;
    figures->seconds += (cycles->save_s - figures->seconds) / count;
    figures->min_seconds = fmin(figures->min_seconds, cycles->save_s);
    figures->max_seconds = fmax(figures->max_seconds, cycles->save_s);
    figures->restore_seconds += (cycles->restore_s - figures->restore_seconds) / count;
    figures->min_restore_seconds = fmin(figures->min_restore_seconds, cycles->restore_s);
    figures->max_restore_seconds = fmax(figures->max_restore_seconds, cycles->restore_s);
    figures->making_share += (cycles->making_share - figures->making_share) / count;
    const bool has_time = all_ranks_seconds_since(load, cycles->began_ns) + cycle_s <=
                          seconds_of(load->setup->runtime_ns);
    return figures->count == load->setup->workload->checkpoint.repeats ||
           (figures->count >= MIN_CYCLES && !has_time);
}

/* Returns true as the cycle ends. */
static bool poll_cycle(const struct load *load)
{
    struct cycles *cycles = load->state;
    struct pass_outcome outcome;
    if (!all_ranks_poll_pass(cycles->checkpointer, cycles->pass, load->tally, &outcome))
        return false;
    cycles->has_failed = isnan(outcome.seconds);
    if (cycles->pass == PASS_SAVE) {
        cycles->save_s = outcome.seconds;
        cycles->making_share = outcome.making_share;
    } else if (cycles->pass == PASS_RESTORE) {
        cycles->restore_s = outcome.seconds;
        cycles->making_share = fmax(cycles->making_share, outcome.making_share);
    }
    /* Verifying reads the file again, which would count as a read from the cache. */
    checkpointer_count_ops(cycles->checkpointer, cycles->is_counting && cycles->pass != PASS_RESTORE
                                                     ? load->tally
                                                     : NULL);
    if (cycles->pass == PASS_RESTORE && !load->setup->verify)
        cycles->pass = PASS_REMOVE;
    else
        cycles->pass = cycles->pass == PASS_REMOVE ? PASS_SAVE : cycles->pass + 1;
    return cycles->pass == PASS_SAVE && !cycles->has_failed;
}

static bool work(struct load *load, bool is_measured)
{
    struct cycles *cycles = load->state;
    if (cycles->has_failed)
        return is_measured;
    if (cycles->is_settled && !is_measured)
        return false;
    if (is_measured && !cycles->is_counting) {
        cycles->is_counting = true;
        load->tally->requests = (struct requests){0}; /* those of the trials */
        cycles->cycle_began_ns = load->setup->clock->now_ns();
        checkpointer_count_ops(cycles->checkpointer, load->tally);
    }
    if (!poll_cycle(load))
        return false;
    const double cycle_s = all_ranks_seconds_since(load, cycles->cycle_began_ns);
    cycles->cycle_began_ns = load->setup->clock->now_ns();
    if (is_measured && cycles->figures.count == 0 && resize_after_first(load, cycle_s))
        return false;
    if (is_measured)
        return count_cycle(load, cycle_s);
    learn_from_trial(load, cycle_s);
    return false;
}

static bool is_warm(struct load *load, uint64_t now_ns)
{
    (void)now_ns;
    const struct cycles *cycles = load->state;
    return cycles->is_settled || cycles->has_failed;
}

static struct label describe_work(const struct load *load)
{
    const struct cycles *cycles = load->state;
    if (!cycles->is_counting)
        return label_of("finding how much fits in the time");
    return label_of("%s %s, cycle %" PRIu64, cycles->pass == PASS_SAVE ? "saving" : "restoring",
                    format_size((double)part_bytes(cycles)).text, cycles->figures.count + 1);
}

static void take_second(struct load *load, struct second_tally *components)
{
    checkpointer_take_second(((struct cycles *)load->state)->checkpointer, components);
}

static void find_oldest(const struct load *load, struct oldest_op *oldest)
{
    checkpointer_find_oldest(((struct cycles *)load->state)->checkpointer, oldest);
}

static void fill(struct load *load, const struct window *window, struct window_seconds seconds,
                 struct measurement *measurement)
{
    (void)window, (void)seconds;
    const struct cycles *cycles = load->state;
    measurement->parts.checkpoint = cycles->figures;
    measurement->parts.checkpoint.measured_bytes = part_bytes(cycles);
}

static void free_cycles(struct load *load)
{
    checkpointer_free(((struct cycles *)load->state)->checkpointer);
    free(load->state);
}

const struct load_kind cycles_kind = {.start = start,
                                      .is_warm = is_warm,
                                      .work = work,
                                      .describe_work = describe_work,
                                      .take_second = take_second,
                                      .find_oldest = find_oldest,
                                      .fill = fill,
                                      .free = free_cycles};
