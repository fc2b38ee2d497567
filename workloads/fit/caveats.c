#include "workloads/fit/caveats.h"

/* strace takes some 20 to 50 us for a call, one at a time, so this many cost a tenth of a task's
 * time or more. */
#define HURRIED_CALLS_PER_S 4000
#define BURST_FACTOR 3
#define SHORT_SPAN_S 5

static void warn_of_log(const struct trace *trace, struct warning_list *warnings)
{
    if (trace->was_cut)
        add_warning(
            warnings, "log-cut-short",
            "A compressed log is damaged or breaks off, so only the part before that was read.");
    if (trace->spool_error.status)
        add_warning(warnings, "trace-too-long", "Only the first part was fitted: %s.",
                    trace->spool_error.message);
    if (trace->pathless_calls)
        add_warning(warnings, "unnamed-descriptors",
                    "%" PRIu64
                    " transfers are left out, because the log does not name their files. They may "
                    "be on pipes or sockets. Trace with strace -y to find out.",
                    trace->pathless_calls);
    if (trace->relative_calls)
        add_warning(warnings, "unknown-folder",
                    "%" PRIu64 " calls had a path relative to an unknown folder, and are left "
                    "out. Give strace -y, or use --cwd.",
                    trace->relative_calls);
    if (trace->starts_tasks && !trace->shows_other_tasks && !trace->is_live)
        add_warning(warnings, "untraced-tasks",
                    "The program started threads or processes, and the log shows none of "
                    "them, so their I/O is missing. Give strace -f.");
    if (trace->uses_io_uring)
        add_warning(warnings, "untraced-io-uring",
                    "The program sets up io_uring. strace cannot see what goes through "
                    "that, so any such I/O is missing.");
}

static void remark_on_whole(const struct span *span, const struct groups *groups,
                            struct strings *notes, struct warning_list *warnings)
{
    const double seconds = span_seconds(span);
    const struct trace *trace = span->trace;
    const struct group *all = &groups->all;
    const double left_out = 1 - all->written_bytes / trace->written_bytes;
    if (trace->mapped_bytes > 0)
        add_warning(
            warnings, "untraced-mmap",
            "The program mapped %s of files with mmap. strace cannot see what is read or written "
            "that way, so that I/O is missing. Add an op of the kind mmap-read to stand for it.",
            format_size(trace->mapped_bytes).text);
    if (trace->is_from_strace && groups->traced_calls / seconds > HURRIED_CALLS_PER_S)
        add_warning(
            warnings, "slowed-by-tracing",
            "%.0f calls a second were traced, which will have slowed the program. Measure the "
            "program's speed with and without tracing, and raise ops-per-second by the same ratio.",
            groups->traced_calls / seconds);
    if (seconds < SHORT_SPAN_S)
        add_warning(warnings, "short-span",
                    "Only %.3g s of the trace were used, which is too short for reliable rates. "
                    "Trace for longer.",
                    seconds);
    if (2 * all->direct_bytes > all->reads.bytes + all->written_bytes)
        strings_add(notes,
                    "The program mostly used direct I/O, so run the workload with --io direct.");
    if (left_out > 0.1 + 1 - seconds / span->length_s)
        add_warning(
            warnings, "writes-outside-span",
            "%s of the bytes written lie outside the part of the trace that was used. If the "
            "program writes like that regularly, include those writes with --from and --to.",
            format_percent(left_out).text);
    if (trace->linked_opens)
        strings_add(
            notes,
            "Some names under the root are links that lead out of it. Their files are counted.");
    if (all->events[EVENT_OTHER] > 0)
        strings_addf(notes,
                     "The workload leaves out calls such as mkdir, ftruncate and fallocate. The "
                     "trace has %.0f of them.",
                     all->events[EVENT_OTHER]);
    if (trace->given_depth && !trace->queues)
        strings_add(notes, "The program did not use Linux AIO, so --iodepth changed nothing.");
    if (!trace->has_durations)
        strings_addf(notes,
                     "The log does not say how long calls took%s, so aiload cannot tell whether "
                     "the storage limited the program's rate.",
                     trace->is_from_strace ? " (strace -T)" : "");
}

static void remark_on_group(const struct span *span, size_t parts, const struct draft *draft,
                            struct strings *notes)
{
    const struct group *group = draft->group;
    if (group->made_files > 0 && group->made_files < 4 && group->written_bytes > 0)
        strings_addf(notes,
                     "%s made only %.0f file%s, which is too few to show how often it writes one. "
                     "Check its ops-per-second.",
                     draft->name.text, group->made_files, plural((uint64_t)group->made_files));
    const double bytes = group->reads.bytes + group->written_bytes;
    const double mean_bytes = bytes / (double)parts;
    double max_bytes = 0;
    EACH_IN_ARRAY(part_bytes, group->bytes_of_part)
        max_bytes = fmax(max_bytes, *part_bytes);
    if (span->trace->timing && max_bytes > BURST_FACTOR * mean_bytes &&
        (max_bytes >= 4 * bytes / group->transfers || max_bytes >= MIB))
        strings_addf(notes,
                     "%s came in bursts, of %.0f times its mean rate over %.2g s. The workload "
                     "spreads them evenly.",
                     draft->name.text, max_bytes / mean_bytes, span_seconds(span) / (double)parts);
    if (group->reads.count > 0 && group->used_files >= 20 &&
        (double)group->used_files > 0.5 * group->events[EVENT_OPEN] &&
        group->used_files > group->files / 2)
        strings_addf(notes,
                     "%s seldom used a file twice, so it may have more files than the %" PRIu64
                     " in the trace. Put the true number in <files>.",
                     draft->name.text, group->files);
}

void caveats_list(const struct span *span, const struct groups *groups, struct drafts drafts,
                  struct strings *notes, struct warning_list *warnings)
{
    warn_of_log(span->trace, warnings);
    remark_on_whole(span, groups, notes, warnings);
    size_t slight = groups->count;
    EACH(draft, drafts) {
        if (draft->is_rare)
            continue;
        remark_on_group(span, groups->parts, draft, notes);
        slight--;
    }
    if (slight)
        strings_addf(
            notes,
            "The workload leaves out %zu group%s of files with a very small share of the I/O.",
            slight, plural(slight));
}
