#include "reports/compare/compare_sweep.h"

#include "reports/compare/compare.h"
#include "reports/compare/factors.h"

static bool builds_its_own(const struct stored_sweep *sweep)
{
    return sweep->settings.devices.count || sweep->settings.image_bytes;
}

static bool came_out_the_same(const struct comparison *comparison, size_t a, size_t b)
{
    EACH(difference, comparison->differences)
        if (!text_equal(text_or(difference->values.items[a], ""),
                        text_or(difference->values.items[b], "")))
            return false;
    return true;
}

/* Of a variant that aiload did not build, the folder may be all that differs. */
static void warn_of_twins(struct comparison *comparison)
{
    const struct compared_variant *variants = comparison->variants.items;
    for (size_t b = 1; b < comparison->variants.count; b++)
        for (size_t a = 0; a < b; a++)
            if (came_out_the_same(comparison, a, b))
                add_warning(
                    &comparison->warnings, "identical-variants",
                    "%s and %s came out the same: the same geometry and options took effect.",
                    variants[a].label, variants[b].label);
}

static void note_if_missing(struct comparison *comparison, const char *label, bool is_first)
{
    EACH(variant, comparison->variants)
        if (text_equal(variant->label, label))
            return;
    strings_add_once(&comparison->missing, or_unknown(label));
    if (!is_first)
        return;
    comparison->reference_is_missing = true;
    add_warning(&comparison->warnings, "reference-missing",
                "%s has no result, so %s is the reference.", or_unknown(label),
                comparison_reference(comparison)->label);
}

static void warn_of_gaps(struct comparison *comparison, const struct stored_sweep *sweep)
{
    EACH(variant, sweep->variants) {
        if (!variant->error)
            continue;
        note_if_missing(comparison, variant->label, variant == sweep->variants.items);
        add_warning(&comparison->warnings, "variant-failed", "%s failed, and was left out: %s",
                    or_unknown(variant->label), variant->error);
    }
    size_t pending = 0;
    size_t done = 0;
    EACH(cell, sweep->cells) {
        note_if_missing(comparison, cell->label, cell == sweep->cells.items);
        if (cell->error)
            add_warning(&comparison->warnings, "cell-failed", "Cell %td (%s) failed: %s",
                        cell - sweep->cells.items + 1, or_unknown(cell->label), cell->error);
        comparison->has_failed |= cell->status == CELL_FAILED;
        pending += cell->status == CELL_PENDING;
        done += cell->status == CELL_DONE;
    }
    if (text_equal(sweep->status, "failed")) {
        comparison->has_failed = true;
        add_warning(&comparison->warnings, "sweep-failed", "The sweep ended with a failure: %s",
                    text_or(sweep->error, "its cause was not recorded."));
    }
    if (pending)
        add_warning(&comparison->warnings, "cells-pending",
                    "%zu of the %zu cells are still to run.", pending, sweep->cells.count);
    comparison->all_done = done == sweep->cells.count && !comparison->missing.count;
}

/* A time limit chooses the I/O mode and the data set, and they matter to the answer. */
static char *describe_method(const struct stored_sweep *sweep, bool io_varies)
{
    const struct sweep_method *settings = &sweep->settings;
    const double bytes = settings->dataset_per_job_bytes;
    const bool is_held_back = (io_varies || text_equal(settings->io, "direct")) &&
                              text_is_one_of(text_or(sweep->path_limit, ""), "unshared buffered") &&
                              !text_equal(settings->engine, "posix");
    return xasprintf(
        "The workload ran with %s I/O, on %s.%s",
        io_varies ? "each variant's kind of" : or_unknown(settings->io),
        bytes > 0 ? label_of("%s a job", format_size(bytes).text).text : "its full data set",
        is_held_back ? " No variant batched its I/O through io_uring, since not all of them could."
                     : "");
}

static bool have_one_in_common(const struct strings *a, const struct strings *b)
{
    EACH(item, *a)
        if (strings_contain(b, *item))
            return true;
    return false;
}

/* `builds` has, for each variant, the names of the file systems that it ran on. */
static char *describe_builds(struct comparison *comparison, const struct stored_sweep *sweep,
                             struct string_lists builds)
{
    size_t fewest = SIZE_MAX;
    bool shared = true;
    for (size_t i = 0; i < builds.count; i++) {
        comparison->variants.items[i].builds = builds.items[i].count;
        fewest = MIN(fewest, builds.items[i].count);
        shared &= have_one_in_common(&builds.items[i], &builds.items[0]);
    }
    if (!builds_its_own(sweep))
        return xstrdup("The file systems existed already. One that is made anew may place its "
                       "files differently, which the intervals do not cover.");
    if (shared)
        return xasprintf("The variants shared their file system and data set. The intervals cover "
                         "%s build%s of that file system.",
                         fewest == 1 ? "one" : label_of("%zu", fewest).text, plural(fewest));
    if (fewest > 1)
        return xasprintf("Variants needed file systems of their own, and each interval covers %zu "
                         "builds of them.",
                         fewest);
    return xstrdup("Variants needed file systems of their own, and each interval covers one build "
                   "of them. Another build may place its files otherwise.");
}

/* The records and the rounds are those that were compared. A sweep of cells has no rounds. */
static void add_factors(struct comparison *comparison, const struct stored_sweep *sweep,
                        struct records records, struct rounds rounds)
{
    AUTO(groups) groups = {0};
    groups_make(&groups, records, IGNORED);
    if (rounds.count)
        groups_take_rounds(groups, rounds);
    AUTO_FREE struct design design = {0};
    EACH(variant, sweep->variants)
        *APPEND(design) = (struct variant_choices){variant->label, variant->choices};
    factors_find(comparison, groups, stored_sweep_question(sweep), design);
    const struct compared_variant *chosen = factors_choose_variant(comparison, design);
    EACH(variant, sweep->variants) {
        if (!chosen || comparison->to_use.variant || !text_equal(variant->label, chosen->label))
            continue;
        struct settings_to_use named = variant->to_use;
        named.variant = variant->label;
        fields_copy(&settings_to_use_fields, &comparison->to_use, &named);
    }
}

static struct strings builds_of_cells(const struct stored_sweep *sweep, const char *label)
{
    struct strings builds = {0};
    EACH(cell, sweep->cells) {
        if (cell->status != CELL_DONE || !text_equal(cell->label, label))
            continue;
        /* A cell without a number is from a sweep that built anew for each. */
        if (cell->build || !builds_its_own(sweep))
            strings_add_once(&builds, label_of("%" PRIu64, cell->build).text);
        else
            strings_addf(&builds, "cell %td", cell - sweep->cells.items);
    }
    return builds;
}

static bool compare_cells(struct comparison *comparison, struct stored_sweep *sweep,
                          const char *folder, struct question question, struct error *error)
{
    AUTO(records) records = {0};
    if (!stored_sweep_results(sweep, folder, &records, error) ||
        !compare_records(comparison, records, question, error))
        return false;
    add_factors(comparison, sweep, records, (struct rounds){0});
    AUTO(string_lists) builds = {0};
    EACH(variant, comparison->variants)
        *APPEND(builds) = builds_of_cells(sweep, variant->label);
    comparison->builds = describe_builds(comparison, sweep, builds);
    comparison->all_valid = true;
    EACH(record, records) {
        /* A search goes on until a load fails, so it is sound if it found any that holds. */
        const bool is_search = (*record)->kind == KIND_SEARCH;
        comparison->all_valid &= is_search ? (*record)->score.load > 0 : record_all_valid(*record);
    }
    return true;
}

static struct strings builds_of_slices(struct rounds rounds, uint64_t variant)
{
    struct strings builds = {0};
    EACH(round, rounds)
        EACH(slice, round->slices)
            if (slice->variant == variant)
                strings_add_once(&builds, label_of("%" PRIu64, slice->build).text);
    return builds;
}

static bool compare_slices(struct comparison *comparison, const struct stored_sweep *sweep,
                           const char *folder, struct question question, struct error *error)
{
    AUTO(counts) numbers = stored_sweep_sliced_variants(sweep);
    AUTO(rounds) rounds = {0};
    if (!rounds_load(folder, numbers, &rounds, &(uint64_t){0}, error))
        return false;
    if (!rounds.count)
        return refuse(error, "nothing-to-compare",
                      "%s stopped before every variant had been measured once, so there is nothing "
                      "to compare; continue it with aiload sweep --execute --resume",
                      folder);
    if (numbers.count < 2 || sweep->descriptions.count != numbers.count)
        return refuse(error, "damaged-sweep",
                      "%s is a damaged sweep: it does not describe its variants; start a new sweep",
                      folder);
    if (!compare_rounds(comparison, sweep->descriptions, rounds, question,
                        sweep->settings.fail_if_worse_percent, error))
        return false;
    add_factors(comparison, sweep, sweep->descriptions, rounds);
    fields_copy(&load_choice_fields, &comparison->load_choice, &sweep->load_choice);
    AUTO(string_lists) builds = {0};
    EACH(number, numbers)
        *APPEND(builds) = builds_of_slices(rounds_to_judge(rounds), *number);
    comparison->builds = describe_builds(comparison, sweep, builds);
    comparison->all_valid = true;
    EACH(variant, comparison->variants)
        comparison->all_valid &= !variant->keeps_missing;
    return true;
}

bool compare_sweep(struct comparison *comparison, const char *folder,
                   const enum compare_metric *metric, struct error *error)
{
    AUTO(stored_sweep) sweep = {0};
    if (!stored_sweep_load(&sweep, folder, error))
        return false;
    if (metric)
        sweep.settings.metric = *metric;
    const struct question question = stored_sweep_question(&sweep);
    const bool is_compared = stored_sweep_is_of_slices(&sweep)
                                 ? compare_slices(comparison, &sweep, folder, question, error)
                                 : compare_cells(comparison, &sweep, folder, question, error);
    if (!is_compared)
        return false;
    warning_list_extend(&comparison->warnings, &sweep.warnings);
    if (builds_its_own(&sweep))
        warn_of_twins(comparison);
    warn_of_gaps(comparison, &sweep);
    comparison->method = describe_method(&sweep, question.io_varies);
    comparison->cells = sweep.cells;
    sweep.cells = (struct sweep_cells){0};
    return true;
}
