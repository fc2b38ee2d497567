/* What the tester could do next. It names options, so it goes to the terminal and never onto a page
 * that a customer may read. */
#include "reports/sections/sections.h"

static const struct {
    const char *codes, *advice;
} remedies[] = {
    {"cached-reads data-set-fits-memory",
     "To measure the storage and not memory, give a larger --dataset-per-job. Outside a rehearsal, "
     "--cache drop or --io direct also works."},
    {"cached-writes unsynced-writes",
     "To make the writes reach the storage, sync them in the workload, or use --io direct."},
    {"shrunken-data-set small-data-set",
     "To rule out caches in drives and servers, use a data set that is larger than all of them."},
    {"not-preconditioned", "To bring the flash to a steady state, use aiload precondition on the "
                           "mount, and then measure again."},
    {"fstrim-timer", "To keep the drives preconditioned, use systemctl disable --now fstrim.timer "
                     "until you have measured."},
    {"readers-busy",
     "To see whether the storage can feed more, measure again with more --readers."},
    {"readers-share-files",
     "To give each reader files of its own, give a larger --dataset-per-job."},
    {"few-steps few-batches absent-ops",
     "To bring more steps or ops into each point, give a longer --runtime."},
    {"checkpoint-estimated", "To measure more of the checkpoint, give a larger --max-space if "
                             "space decided the part, or a longer --time-limit if time did."},
    {"model-load-estimated", "To measure the whole model, give it enough free space, and leave out "
                             "--time-limit, --max-space and --dataset-per-job."},
    {"few-restores", "To judge more restores, give a longer --runtime or --time-limit."},
    {"few-kv-files", "To give the KV cache room for more files, raise --max-space."},
    {"unsteady", "To let the figures settle first, warm up for longer. If they still scatter after "
                 "that, as after --warmup auto, give a longer --runtime."},
    {"paused",
     "Measure again, since a pause spoils a point. In a run, --resume repeats only those points."},
    {"limited-cpus", "To give aiload all the CPUs, look for taskset, a cgroup, or a launcher that "
                     "binds it (Open MPI needs --bind-to none)."},
    {"huge-pages-refused",
     "To let the buffers have huge pages, see /sys/kernel/mm/transparent_hugepage."},
    {"out-of-threads",
     "To see which limit on threads was met, run aiload plan with the same options."},
    {"too-few-rings", "To allow more rings, raise ulimit -l, ulimit -u or the cgroup's pids.max."},
    {"shared-ring-delay", "To time each transfer on a thread of its own, use --engine posix."},
    {"proxy", "To measure the server without the proxy, add its host to no_proxy."},
    {"requests-retried", "To see why requests failed, read the server's log."},
    {"monitor-failed", "To see why the monitor failed, read its log in the result folder."},
    {"sut-contradiction",
     "Correct the SUT file, and apply it with aiload report RESULT --sut FILE."},
    {"page-cache-bypassed", "To measure the effect of a page cache setting, use --io buffered."},
    {"missed-slices",
     "If a variant missed many slices, compare at a lower --load, or on a quieter host."},
    {"cells-pending cell-failed",
     "To run the rest of the sweep, use aiload sweep --execute --resume FOLDER."},
};

void advice_for_warnings(const struct warning_list *warnings, struct strings *advice)
{
    for (size_t i = 0; i < warnings->sentences.count; i++) {
        const char *code = warning_code(warnings, i);
        if (advice_is_whole_warning(code))
            strings_add_once(advice, warnings->sentences.items[i]);
        EACH_IN_ARRAY(remedy, remedies)
            if (text_is_one_of(code, remedy->codes))
                strings_add_once(advice, remedy->advice);
    }
}

bool advice_is_whole_warning(const char *code)
{
    return text_equal(code, "ladder-does-not-fit");
}

size_t advice_count_warnings(const struct record *record)
{
    return record->warnings.sentences.count - has_warning(&record->warnings, "ladder-does-not-fit");
}

static void add_next_step(const struct record *record, struct strings *advice)
{
    const enum limit stop = record->score.stopped_by;
    if (record->kind == KIND_BASELINE)
        strings_add(advice,
                    record_is_of_bucket(record)
                        ? "To find how many accelerators the bucket feeds, run aiload search "
                          "--workload RETINANET --time-limit 5m on it."
                        : "To find the load that the mount really carries, run aiload search.");
    if (record->kind == KIND_PRECONDITION && record->status == RECORD_COMPLETE &&
        record->host.mounts.count && !record->host.mounts.items[0].preconditioned.reached)
        strings_add(
            advice,
            "You may measure now, and the results will say that the speed had not settled. Or stop "
            "other work on the drives, "
            "and precondition again with a longer --runtime, which evens out short swings.");
    if (stop == LIMIT_LADDER_END && record->kind == KIND_RUN && !record->lead->is_a_task)
        strings_add(advice,
                    "To find the highest load that the storage carries, run aiload search.");
    if (record_breaks_rules(record))
        strings_add(advice,
                    "For a result that conforms, run ten or more even loads with the default "
                    "times, data set and "
                    "I/O mode. aiload plan --load 1 --num-runs 10 DIR shows what that needs.");
    if (record->sizing.stopped_by == LIMIT_CAPACITY)
        strings_add(advice, "To leave room for a higher load, give a smaller --dataset-per-job or "
                            "a larger --max-space.");
    if (record->sizing.stopped_by == LIMIT_TIME)
        strings_add(advice, "To let the search finish, give a longer --time-limit.");
    if (record->sizing.stopped_by == LIMIT_GENERATOR)
        strings_add(advice, "To generate a higher load, stop other programs, use a larger host, or "
                            "run aiload-mpi on several.");
}

static const char *introduce_ladder(const struct record *record)
{
    if (!record->lead->is_rehearsed || !record->workload.built_in)
        return "To measure even steps of load up to the score, run:";
    if (strstr(record->sizing.ladder_command, "--dataset-per-job"))
        return "To measure even steps up to the score, on the same small data set (which does not "
               "conform), run:";
    if (record->score.load < 10)
        return "To rehearse each load up to the score (a conforming run needs ten loads), run:";
    return "To rehearse a submission, in ten or more even steps up to the score, run:";
}

void advice_describe(xmlNode *root, const struct record *record)
{
    AUTO(strings) advice = {0};
    if (record->lead->advise)
        record->lead->advise(&advice, record);
    add_next_step(record, &advice);
    advice_for_warnings(&record->warnings, &advice);
    if (record->sizing.ladder_command)
        strings_add(&advice, introduce_ladder(record));
    if (!advice.count)
        return;
    xmlNode *section = document_section(root, "advice", "What to Do Next");
    EACH(sentence, advice)
        document_item(section, "%s", *sentence);
    if (record->sizing.ladder_command)
        document_code(section, record->sizing.ladder_command);
}
