#include "engine/sweep/sweep.h"
#include "engine/cli/command.h"
#include "engine/cli/compare.h"
#include "engine/cli/outcome.h"
#include "engine/cli/supervisor.h"
#include "engine/sweep/busy_load.h"
#include "reports/compare/gate.h"
#include "reports/formats/document.h"
#include "reports/formats/text.h"

#define RESUME_COMMAND "aiload sweep --execute --resume"

static void add_method(xmlNode *section, const struct sweep *sweep)
{
    const struct run_options *run = &sweep->run;
    const struct sweep_state *state = &sweep->state;
    bool io_varies = false;
    EACH(variant, state->variants) {
        io_varies |= variant->io != NULL;
        if (sweep->takes_slices)
            document_field(section, variant == state->variants.items ? "Reference" : "Variant",
                           "%s", variant->label);
    }
    AUTO_FREE char *loads = ladder_text(run->loads);
    if (busy_load_is_pending(sweep))
        document_field(
            section, "Load",
            "about two thirds of what the reference carries. Short probes will find that, with a "
            "load of at most %" PRIu64 " and %s of files; --max-space lowers this",
            state->load_choice.cap, format_size((double)state->load_choice.cap_bytes).text);
    else
        document_field(section, "Load", "%s",
                       sweep->settings->search ? "each run searches for its highest valid load"
                                               : loads);
    document_field(section, sweep->takes_slices ? "Each slice" : "Each point",
                   "%g s of warm-up, %g s measured", seconds_of(run->warmup_ns),
                   seconds_of(run->runtime_ns));
    document_field(section, "Data set", "%s per job%s",
                   run->dataset_per_job_bytes ? format_size((double)run->dataset_per_job_bytes).text
                                              : "the full size",
                   io_varies ? "" : label_of(", with %s I/O", io_mode_names[run->io]).text);
    if (sweep->takes_slices)
        return;
    xmlNode *table = document_table(section, ">Cell|Variant|>Repeat|State");
    EACH(cell, state->cells) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_number_cell(row, cell - state->cells.items + 1, 0);
        document_text_cell(row, cell->label);
        document_number_cell(row, cell->repeat, 0);
        document_text_cell(row, cell_status_names[cell->status]);
    }
}

/* Of a variant that shares a file system, only the mounting is its own. */
static void add_commands(xmlNode *section, const struct sweep_state *state, size_t number)
{
    const struct build_commands *commands = &state->dry_run.commands.items[number];
    const char *sharer =
        number < state->variants.count ? state->variants.items[number].shares_with : NULL;
    if (sharer)
        document_paragraph(section, TONE_PLAIN,
                           "'%s' shares the file system and data set of '%s':", commands->label,
                           sharer);
    else
        document_paragraph(section, TONE_PLAIN, "'%s' is built with:", commands->label);
    EACH(line, commands->lines)
        if (!sharer || text_starts_with(*line, "mount "))
            document_code(section, *line);
}

static void add_changes(xmlNode *section, struct tunable_changes changes)
{
    document_paragraph(
        section, TONE_PLAIN,
        "These tunables are set while a variant is measured, and restored afterwards:");
    xmlNode *table = document_table(section, "Variant|Tunable|Applies to|Now|Set to");
    EACH(change, changes) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        const bool of_queue = text_starts_with(change->name, QUEUE_PREFIX);
        document_text_cell(row, change->variant);
        document_text_cell(row, change->name);
        document_text_cell(
            row, text_or(change->device, of_queue ? "the new device" : "the whole machine"));
        document_text_cell(row, text_or(change->from, "-"));
        document_text_cell(row, change->to);
    }
}

static struct label describe_duration(const struct sweep *sweep)
{
    const uint64_t limit_ns = sweep->settings->bounds.time_limit_ns;
    struct label limit = {0};
    if (limit_ns)
        limit = label_of(", %s %s", sweep->takes_slices ? "or for" : "within",
                         format_duration(seconds_of(limit_ns)).text);
    if (sweep->takes_slices)
        return label_of("go on until every difference is known to \u00b1%g%%%s",
                        sweep->options.until_percent, limit.text);
    return label_of("take %s, plus the time to write the data set%s",
                    format_duration(sweep->state.dry_run.expected_seconds).text, limit.text);
}

static char *describe_dry_run(const struct sweep *sweep)
{
    const struct dry_run *dry_run = &sweep->state.dry_run;
    AUTO_TREE xmlNode *root = document_new("plan", "aiload sweep");
    xmlNode *section = document_section(root, "plan", NULL);
    add_method(section, sweep);
    for (size_t i = 0; i < dry_run->commands.count; i++)
        add_commands(section, &sweep->state, i);
    if (dry_run->teardown_commands.count)
        document_paragraph(section, TONE_PLAIN, "Each file system is removed with:");
    EACH(line, dry_run->teardown_commands)
        document_code(section, *line);
    if (dry_run->changes.count)
        add_changes(section, dry_run->changes);
    EACH(warning, sweep->state.warnings.sentences)
        document_paragraph(section, TONE_WARNING, "Warning: %s", *warning);
    document_paragraph(section, TONE_PLAIN,
                       "The sweep would %s. Nothing was changed; add --execute to run it.",
                       describe_duration(sweep).text);
    return document_to_text(root);
}

static bool check_none_failed(const struct comparison *comparison, struct error *error)
{
    EACH(cell, comparison->cells)
        if (cell->status == CELL_FAILED)
            return fail(error, "some runs (cells) of the sweep failed; fix the cause, and use "
                               "--resume to try them again");
    if (comparison_is_of_slices(comparison) && comparison->missing.count)
        return fail(
            error, "%s failed and was left out; fix the cause, and start a new sweep to measure it",
            comparison->missing.items[0]);
    return true;
}

/* The exit status tells first of a regression that is shown, then of a failure, then of a doubt. */
static bool conclude(const struct sweep *sweep, const struct comparison *comparison,
                     struct error *error)
{
    struct error failure;
    if (check_none_failed(comparison, &failure)) {
        if (sweep->options.is_gated)
            return comparison_gate(sweep->settings, comparison, error);
        return command_verdict(comparison->all_valid, error);
    }
    const bool is_regression =
        sweep->options.is_gated &&
        !gate_passes(comparison, sweep->settings->fail_if_worse_percent, error) &&
        error->status == STATUS_INVALID;
    if (!is_regression)
        *error = failure;
    return false;
}

/* Slices are of use however few there are. */
static void show_unfinished(const struct sweep *sweep, bool was_interrupted)
{
    if (sweep->takes_slices) {
        AUTO(comparison) comparison = {0};
        if (sweep_compare(sweep, &comparison, IGNORED))
            comparison_show(sweep->settings, &comparison, IGNORED);
        else if (!was_interrupted)
            return; /* What fails in the very first round is a mistake that would fail again. */
    }
    outcome_say_how_to_continue(RESUME_COMMAND, sweep->output.path);
}

static bool execute(struct sweep *sweep, struct error *error)
{
    EACH(warning, sweep->state.warnings.sentences)
        console_say("warning: %s", *warning);
    if (!sweep_execute(sweep, error)) {
        if (sweep->output.path)
            show_unfinished(sweep, error->status == STATUS_SIGNAL);
        return false;
    }
    AUTO(comparison) comparison = {0};
    const bool is_compared = sweep_compare(sweep, &comparison, error);
    console_say("the sweep is in %s", sweep->output.path);
    if (sweep->state.status != SWEEP_COMPLETE)
        outcome_say_how_to_continue(RESUME_COMMAND, sweep->output.path);
    if (!is_compared || !comparison_show(sweep->settings, &comparison, error))
        return false;
    return conclude(sweep, &comparison, error);
}

static bool run_sweep(const struct settings *settings, struct error *error)
{
    AUTO(sweep) sweep;
    supervisor_start(STOP_WHEN_TIDY);
    if (!sweep_plan(&sweep, settings, &supervised_observer, error))
        return false;
    console_flush_notices(&sweep.settings->notices);
    console_flush_notices(&sweep.notices);
    if (settings->execute)
        return execute(&sweep, error);
    return console_emit(settings->json ? sweep_state_format(&sweep) : describe_dry_run(&sweep),
                        error);
}

const struct command_spec sweep_command = {
    .name = "sweep",
    .id = COMMAND_SWEEP,
    .operands = "[DEVICE...]",
    .summary = "Measure several file systems, mount options or tunables, and say which is best",
    .details = "Each combination of the values that you repeat is a variant, and the first variant "
               "is the reference. Give blank devices to format, --image, or existing mounts with "
               "--dir. Without --execute, aiload only prints its plan.",
    .examples =
        "  # Compare XFS with ext4 in a loop image, until the difference is known to within 3%\n"
        "  sudo aiload sweep --until 3 --time-limit 10m --image 8G --fs xfs --fs ext4 --execute\n"
        "  # Print the plan for comparing two mount options on nine blank drives\n"
        "  sudo aiload sweep --mount-options noatime --mount-options strictatime --load 5 "
        "/dev/nvme[1-9]n1\n"
        "  # Print the plan for comparing two I/O schedulers under an existing mount\n"
        "  sudo aiload sweep --until 3 --dir a=/mnt/a --queue scheduler=none --queue "
        "scheduler=kyber\n"
        "  # Print the plan for finding which of two builds carries the higher load\n"
        "  sudo aiload sweep --search --variant 'old: fs=ext4' --variant 'new: chunk=1M' "
        "/dev/sd[bc]\n"
        "  # In CI: pass only if the new mount is at most 5% worse than the old one\n"
        "  aiload sweep --until 3 --time-limit 10m --dir old=/mnt/a --dir new=/mnt/b \\\n"
        "      --fail-if-worse 5 --execute",
    .main_options = "execute until time-limit dir image fs mount-options queue fail-if-worse",
    .run = run_sweep,
};
