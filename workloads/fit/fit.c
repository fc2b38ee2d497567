#include "workloads/fit/fit.h"

#include "workloads/fit/caveats.h"
#include "workloads/fit/refusals.h"
#include "workloads/fit/workload_text.h"
#include "workloads/loader.h"

/* A group with less weight than this is left out. */
#define MIN_WEIGHT 0.002

static DEFINE_FIELDS(fitted_group, FIELDS(fitted_group, name, files, streams, ops_per_s,
                                          bytes_per_s, in_calls_share));

DEFINE_FIELDS(fit, FIELDS(fit, workload, from_s, to_s, length_s),
              FIELDS(fit, lines, strange_lines, strange_examples),
              NESTED(fit, application, io_figures), NESTED(fit, fitted, io_figures),
              LIST(fit, groups, fitted_group), FIELD(fit, notes),
              INLINE(fit, warnings, warning_list));

/* Its largest share of the ops, the syncs, and the bytes each way. */
static double weight_of(const struct draft *draft, const struct group *all, double all_ops)
{
    const struct group *group = draft->group;
    return fmax(
        fmax(draft->seen_ops / all_ops, group->events[EVENT_SYNC] / all->events[EVENT_SYNC]),
        fmax(group->reads.bytes / all->reads.bytes, group->written_bytes / all->written_bytes));
}

static void name_apart(struct drafts drafts)
{
    for (size_t i = drafts.count; i-- > 0;) {
        struct label *name = &drafts.items[i].name;
        size_t number = 1;
        for (size_t j = 0; j < i; j++)
            number += text_equal(drafts.items[j].name.text, name->text);
        if (number > 1)
            *name = label_of("%s_%zu", name->text, number);
    }
}

/* The weightiest first, and those of equal weight in their own order. */
static struct drafts choose_drafts(struct drafts candidates, const struct group *all,
                                   double all_ops)
{
    struct drafts drafts = {0};
    EACH(draft, candidates) {
        const double weight = weight_of(draft, all, all_ops);
        if (!(weight >= MIN_WEIGHT))
            continue;
        struct draft *at = APPEND(drafts);
        for (; at > drafts.items && weight_of(at - 1, all, all_ops) < weight; at--)
            *at = at[-1];
        *at = *draft;
    }
    drafts.count = MIN(drafts.count, MAX_COMPONENTS);
    name_apart(drafts);
    return drafts;
}

static void list_groups(struct fit *fit, const struct span *span, struct drafts drafts)
{
    const double seconds = span_seconds(span);
    EACH(draft, drafts) {
        const struct group *group = draft->group;
        *APPEND(fit->groups) =
            (struct fitted_group){xstrdup(draft->name.text),
                                  group->files,
                                  draft->instances,
                                  draft->seen_ops / seconds,
                                  draft->seen_bytes / seconds,
                                  span->trace->has_durations && !draft->is_rare
                                      ? fmin(1, group->in_calls_s / fmax(group->task_s, seconds))
                                      : NAN};
    }
}

static void warn_of_fit(struct fit *fit)
{
    const struct io_figures *seen = &fit->application;
    EACH(group, fit->groups)
        if (group->in_calls_share > 0.5)
            add_warning(&fit->warnings, "paced-by-storage",
                        "%s spent %s of its time waiting for I/O, so the storage limited its rate. "
                        "On faster storage the program would ask for more than this workload does.",
                        group->name, format_percent(group->in_calls_share).text);
    if (fabs(fit->fitted.read_bytes_per_s / seen->read_bytes_per_s - 1) > 0.1 ||
        fabs(fit->fitted.write_bytes_per_s / seen->write_bytes_per_s - 1) > 0.1 ||
        fabs(fit->fitted.syncs_per_s / seen->syncs_per_s - 1) > 0.1)
        add_warning(&fit->warnings, "poor-fit",
                    "The workload's throughput or sync rate differs from the program's by over "
                    "10%%. That can happen when a group of files gets less than one op in 1000 s. "
                    "Correct the workload's ops-per-second by hand.");
    if (seen->mean_read_bytes < SECTOR_BYTES)
        strings_add(&fit->notes,
                    "Reads that are smaller than 512 bytes become fewer and larger ones.");
}

static bool refuse_empty(const struct trace *trace, struct error *error)
{
    const char *root = trace->tree.roots.items[0];
    if (trace->was_read_until)
        return refuse(error, "empty-trace",
                      "no file under %s was touched before the time of --to; give a later --to, or "
                      "check --root",
                      root);
    if (trace->is_live && trace->calls)
        return refuse(error, "empty-trace", "the program touched no file under %s; check --root",
                      root);
    if (trace->is_live)
        return fail(error, "strace saw no call; it may not be allowed to trace (see the sysctl "
                           "kernel.yama.ptrace_scope, and a container's CAP_SYS_PTRACE)");
    if (!trace->lines)
        return refuse(error, "empty-trace", "the log is empty; make it again with " STRACE_ADVICE);
    if (trace->strange_lines && trace->calls <= trace->strange_lines / 20)
        return refuse(
            error, "bad-trace",
            "%" PRIu64 " of the log's %" PRIu64
            " lines are not as strace or fio writes them, starting with '%.40s'. A fio log must "
            "start with a line such as 'fio version 3 iolog'. Make a strace log with " STRACE_ADVICE
            ". A log may be plain text or compressed with zstd",
            trace->strange_lines, trace->lines, trace->strange_examples.items[0]);
    if (trace->relative_calls)
        return refuse(error, "incomplete-trace",
                      "the log names nothing under %s, but has relative paths; give strace -y, or "
                      "say where the program began with --cwd",
                      root);
    if (trace->pathless_calls > trace->calls / 4)
        return refuse(
            error, "incomplete-trace",
            "the log does not say which files its descriptors are; make it with " STRACE_ADVICE);
    return refuse(error, "empty-trace",
                  "none of the %" PRIu64 " calls is on a file under %s; check --root%s",
                  trace->calls, root, trace->is_from_strace ? ", and that strace had -f" : "");
}

bool fit_make(struct fit *fit, const struct trace *trace, struct span_choice choice,
              struct error *error)
{
    struct span span;
    AUTO_FREE struct groups groups = {0};
    if (!refusals_check_trace(trace, error))
        return false;
    if (!trace->events)
        return refuse_empty(trace, error);
    if (!span_choose(&span, trace, choice, error) || !groups_find(&groups, &span, error))
        return false;
    if (!refusals_check_span(&span, &groups, error))
        return false;
    const double seconds = span_seconds(&span);
    AUTO_FREE struct drafts all = drafts_make(&groups, seconds);
    *fit = (struct fit){.from_s = span.from_s,
                        .to_s = span.to_s,
                        .length_s = span.length_s,
                        .lines = trace->lines,
                        .strange_lines = trace->strange_lines,
                        .application = figures_of_groups(&groups, all, seconds)};
    strings_extend(&fit->strange_examples, &trace->strange_examples);
    AUTO_FREE struct drafts drafts =
        choose_drafts(all, &groups.all, fit->application.ops_per_s * seconds);
    if (!drafts.count)
        return refuse(
            error, "empty-trace",
            "files under the root were opened, but no read, write or other op on them was seen%s",
            trace->uses_io_uring ? "; the program uses io_uring, which strace cannot see into"
                                 : "; strace must not leave those calls out with -e");
    fit->workload = workload_text_of(drafts, seconds);
    AUTO(workload) workload = {0};
    if (!workload_parse_text(&workload, fit->workload, "the fitted workload", error))
        return refuse(error, "too-large",
                      FIT_TOO_LARGE " (%s); fit a part of it, with a narrower --root or fewer logs",
                      error->message);
    fit->fitted = figures_of_workload(&workload);
    list_groups(fit, &span, drafts);
    caveats_list(&span, &groups, drafts, &fit->notes, &fit->warnings);
    warn_of_fit(fit);
    return true;
}
