#include "reports/compare/remarks.h"

#include "reports/judge/differences.h"
#include "reports/judge/overlap.h"
#include "reports/measure/blame.h"

static void add_remarks_on_run(struct warning_list *remarks, const struct record *run)
{
    if (run->published.score)
        add_warning_once(remarks, "published",
                         "Its figures are the licensed benchmark's, whose ops aiload only "
                         "approximates, so equal storage need not give equal figures.");
    else if (run->kind == KIND_IMPORT)
        add_warning_once(remarks, "imported",
                         "It was imported, so its engine, data set and system are unknown, and "
                         "it may not come from aiload's emulation at all.");
    if (run->status != RECORD_COMPLETE)
        add_warning_once(remarks, "incomplete-run",
                         "A run is not complete, so its score may be too low.");
    const bool warns_by_itself = run->points.count && run->points.items[0].dataset_is_small;
    if (run->kind == KIND_RUN && !warns_by_itself &&
        run->workload.dataset_bytes_per_job < run->workload.full_dataset_bytes_per_job)
        add_warning_once(remarks, "shrunken-data-set",
                         "The data set was smaller than the full size, so a cache in a drive or "
                         "server may have held it.");
    for (size_t i = 0; i < run->warnings.sentences.count; i++)
        add_warning_once(remarks, warning_code(&run->warnings, i),
                         run->warnings.sentences.items[i]);
}

void remarks_add_of_runs(struct warning_list *warnings, struct groups groups)
{
    AUTO(string_lists) by_group = {0};
    AUTO(warning_list) all = {0};
    EACH(group, groups) {
        AUTO(warning_list) own = {0};
        EACH(run, group->runs) {
            add_remarks_on_run(&own, *run);
            add_remarks_on_run(&all, *run);
        }
        strings_extend(APPEND(by_group), &own.sentences);
    }
    for (size_t index = 0; index < all.sentences.count; index++) {
        const char *remark = all.sentences.items[index];
        AUTO(strings) labels = {0};
        for (size_t i = 0; i < by_group.count; i++)
            if (strings_contain(&by_group.items[i], remark))
                strings_add(&labels, groups.items[i].label);
        AUTO_FREE char *list = strings_join(&labels, ", ");
        add_warning(warnings, warning_code(&all, index), "%s: %s",
                    labels.count == groups.count ? "Every variant" : list, remark);
    }
}

static bool has_run(const struct group *group, const struct record *run)
{
    EACH(member, group->runs)
        if (*member == run)
            return true;
    return false;
}

/* Why the run has no figure at one of the loads. The caller frees it. */
static char *why_left_out(const struct record *run, struct counts loads)
{
    EACH(load, loads) {
        const struct point *point = points_at_load(run->points, *load);
        if (point && point->valid)
            continue;
        AUTO_FREE char *place = record_places(run, label_of("%" PRIu64, *load).text);
        if (!point)
            return xasprintf("it has no point at %s", place);
        return xasprintf("its point at %s is invalid (cause: %s)", place,
                         limit_specs[blame_why_invalid(point)].name);
    }
    return xstrdup("it did not record that figure");
}

static void name_runs_left_out(struct warning_list *warnings, const struct group *all,
                               const struct group *used, const struct overlap *overlap)
{
    EACH(run, all->runs) {
        if (has_run(used, *run))
            continue;
        const char *name = group_run_name(all, *run);
        AUTO_FREE char *reason = why_left_out(*run, overlap->loads);
        AUTO_FREE char *warning =
            xasprintf("The %s of %s leaves out the run %s, because %s.",
                      figure_specs[overlap->kind].noun, all->label, name, reason);
        add_warning_once(warnings, "run-left-out", warning);
    }
}

static const char *cause_of_misses(const struct point *typical)
{
    static const char *const causes[] = {
        [CAUSE_GENERATOR] = " aiload itself was the limit there, and not the storage.",
        [CAUSE_OTHER_PROGRAMS] =
            " Other programs had the CPUs there, so the storage was not the limit.",
        [CAUSE_CPU_QUOTA] =
            " A CPU quota held aiload back there, so the storage was not the limit."};
    if (typical->limited_by != LIMIT_GENERATOR)
        return "";
    return causes[blame_generator_cause(typical)];
}

static void warn_of_misses(struct warning_list *warnings, const struct group *group)
{
    if (group_missed_slices(group))
        add_warning(warnings, "missed-slices",
                    "%s fell short of the load in %zu of its %zu slices.%s", group->label,
                    group_missed_slices(group), group_slices(group),
                    cause_of_misses(&group_typical_slice(group)->point));
}

void remarks_add(struct warning_list *warnings, struct groups groups, struct question question)
{
    differences_warn_of_methods(groups, question.io_varies, warnings);
    remarks_add_of_runs(warnings, groups);
    for (size_t i = 1; i < groups.count; i++) {
        const struct matchup matchup = matchup_of(groups, i, question);
        AUTO(overlap) overlap = overlap_of(&matchup, question.metric);
        name_runs_left_out(warnings, matchup.reference, &overlap.reference, &overlap);
        name_runs_left_out(warnings, matchup.variant, &overlap.variant, &overlap);
    }
    EACH(group, groups)
        warn_of_misses(warnings, group);
}
