/* The one table behind option parsing, rc files, --help and the settings stored in a result. */
#include "config/settings_table.h"
#include "config/compat/json-c.h"
#include "config/limits.h"

const char *const io_mode_names[] = {"buffered", "direct", NULL};
const char *const compare_metric_names[] = {
    "response-time", "p99", "p999", "from-schedule", "cpu", "score", "utilisation", NULL};
const char *const path_limit_names[] = {"none", "unshared", "buffered", "own-rings", NULL};
static const char *const engine_names[] = {"auto", "io_uring", "posix", NULL};
static const char *const cache_names[] = {"auto", "keep", "drop", NULL};
static const char *const volume_names[] = {"md", "lvm", NULL};
static const char *const format_names[] = {"text", "html",       "csv", "xml",
                                           "json", "prometheus", NULL};

/* What every setting has. The other members of struct setting may follow, by name. */
#define OPTION(name, argument_name, value_type, member, its_commands, its_help, ...)               \
    {                                                                                              \
        .option = (name), .argument = (argument_name), .type = VALUE_##value_type,                 \
        .offset = offsetof(struct settings, member), .commands = (its_commands),                   \
        .help = (its_help), __VA_ARGS__                                                            \
    }
#define EVERY_COMMAND UINT32_MAX
#define LADDERS (COMMAND_RUN | COMMAND_PLAN | COMMAND_SWEEP)
#define SEARCHES (COMMAND_SEARCH | COMMAND_PLAN | COMMAND_SWEEP)
#define WORKLOADS (LADDERS | COMMAND_SEARCH)
#define MEASURING (WORKLOADS | COMMAND_BASELINE)
#define BUILDING (COMMAND_PROVISION | COMMAND_SWEEP)
#define FITTING (COMMAND_RECORD | COMMAND_FIT)
#define COMPARING (COMMAND_COMPARE | COMMAND_SWEEP)

const struct setting setting_table[] = {
    OPTION("rc-file", "FILE", TEXT, rc_file, WORKLOADS | COMMAND_CLEAN,
           "Read settings from an sfs_rc-style file of KEY=value lines", .letter = 'r'),
    OPTION(NULL, "DIR...", LIST, run.mounts,
           (MEASURING & ~(uint32_t)COMMAND_SWEEP) | COMMAND_CLEAN | COMMAND_INVENTORY,
           "Folders on the storage under test; jobs go round-robin over several",
           .rc_key = "CLIENT_MOUNTPOINTS", .stored_as = "mounts"),
    OPTION(NULL, "DEVICE...", LIST, sweep.devices, COMMAND_SWEEP,
           "Blank devices to build each variant on", .stored_as = "devices"),
    OPTION("load", "N|LIST", LOADS, run.loads, LADDERS,
           "Jobs at the first point, or at every point as in \"1 2 4\"", .rc_key = "LOAD",
           .stored_as = "loads", .quick = "1", .initial = "1"),
    OPTION("incr-load", "N", COUNT, incr_load, LADDERS,
           "Jobs added at each point; the first load if not given", .rc_key = "INCR_LOAD",
           .quick = "1", .max = MAX_JOBS),
    OPTION("num-runs", "N", COUNT, num_runs, LADDERS, "Number of load points", .rc_key = "NUM_RUNS",
           .quick = "3", .initial = "1", .min = 1, .max = MAX_POINTS),
    OPTION("warmup", "TIME", TIME, run.warmup_ns, MEASURING,
           "Unmeasured running before each point; unless given, a baseline takes 1 s and a slice "
           "0.2 s",
           .rc_key = "WARMUP_TIME", .stored_as = "warmup_s", .quick = "2", .initial = "300",
           .max = NS_PER_S * MAX_PHASE_SECONDS),
    OPTION("runtime", "TIME", TIME, run.runtime_ns, MEASURING,
           "Length of each point's measuring window; unless given, a baseline takes 8 s and a "
           "slice 1 s",
           .rc_key = "RUNTIME", .stored_as = "runtime_s", .quick = "8", .initial = "300",
           .min = NS_PER_S / 10, .max = NS_PER_S * MAX_PHASE_SECONDS),
    OPTION("workload", "NAME|FILE", TEXT, run.workload, WORKLOADS,
           "A built-in workload, or an XML file of your own", .rc_key = "BENCHMARK",
           .stored_as = "workload", .initial = "AI_IMAGE"),
    OPTION("dataset-per-job", "SIZE", SIZE, run.dataset_per_job_bytes, WORKLOADS,
           "Shrink each job's files to this size, or grow a training set to it; the full size if "
           "not given",
           .rc_key = "DATASET_PER_JOB", .stored_as = "dataset_per_job_bytes", .quick = "256M",
           .min = 1),
    OPTION("io", NULL, CHOICE, run.io, WORKLOADS,
           "Go through the page cache, or around it; give a sweep both to compare them",
           .rc_key = "IO_MODE", .stored_as = "io", .quick = "direct", .choices = io_mode_names,
           .initial = "buffered"),
    OPTION(NULL, NULL, LIST, sweep.io_modes, COMMAND_SWEEP, "Each --io, where there are several",
           .stored_as = "io_modes"),
    OPTION("cache", NULL, CHOICE, run.cache, WORKLOADS,
           "Whether a file's pages are evicted once it has been read; auto drops them for training "
           "and for a shrunken data set",
           .rc_key = "CACHE", .stored_as = "cache", .choices = cache_names, .initial = "auto"),
    OPTION(NULL, NULL, FLAG, run.auto_keeps_shrunken, WORKLOADS,
           "Whether --cache auto keeps a shrunken set's pages", .stored_as = "auto_keeps_shrunken"),
    OPTION("cold-metadata", NULL, FLAG, run.cold_metadata, WORKLOADS,
           "Drop the whole machine's dentry and inode caches before each point; needs root",
           .rc_key = "COLD_METADATA", .stored_as = "cold_metadata"),
    OPTION("accelerator", "NAME", TEXT, run.load.accelerator, WORKLOADS,
           "Training: whose step time to take, such as a100, h100 or b200", .rc_key = "ACCELERATOR",
           .stored_as = "accelerator"),
    OPTION("readers", "N", COUNT, run.load.readers, WORKLOADS,
           "Training: streams that fetch samples for each accelerator, in place of the model's",
           .rc_key = "READERS", .stored_as = "readers", .min = 1, .max = MAX_READERS),
    OPTION("prefetch", "N", COUNT, run.load.prefetch, WORKLOADS,
           "Training: batches that each accelerator may have ready or in the making, in place of "
           "the model's",
           .rc_key = "PREFETCH", .stored_as = "prefetch", .min = 1, .max = MAX_PREFETCH),
    OPTION("checkpoint", "SIZE|MODEL", TEXT, run.load.checkpoint, WORKLOADS,
           "Training: save this much state, or that of llama3-8b, llama3-70b or llama3-405b",
           .rc_key = "CHECKPOINT", .stored_as = "checkpoint"),
    OPTION("checkpoint-every", "TIME", TIME, run.load.checkpoint_every_ns, WORKLOADS,
           "Training: the time between checkpoints; 30m unless the workload says",
           .rc_key = "CHECKPOINT_EVERY", .stored_as = "checkpoint_every_s",
           .min = MIN_CHECKPOINT_EVERY_NS, .max = NS_PER_S * MAX_PHASE_SECONDS),
    OPTION("engine", NULL, CHOICE, run.engine, MEASURING,
           "How transfers reach the kernel: auto shares a ring for direct reads and small direct "
           "writes on a local drive and otherwise makes plain calls, io_uring also gives each "
           "thread a ring, and posix uses none",
           .rc_key = "ENGINE", .stored_as = "engine", .choices = engine_names, .initial = "auto"),
    OPTION("numa", "auto|off|NODES", TEXT, run.numa, WORKLOADS,
           "Spread jobs over the allowed NUMA nodes, or over a list such as 0,2-3",
           .rc_key = "NUMA", .stored_as = "numa", .initial = "auto"),
    OPTION("seed", "N", COUNT, run.seed, MEASURING, "Chooses the order of ops and files",
           .rc_key = "SEED", .stored_as = "seed", .initial = "2020", .max = JSON_LARGEST_COUNT),
    OPTION("verify", NULL, FLAG, run.verify, WORKLOADS, "Check every block that is read",
           .rc_key = "VERIFY", .stored_as = "verify"),
    OPTION("stop-on-invalid", NULL, FLAG, run.stop_on_invalid, LADDERS,
           "End the ladder at the first invalid point", .rc_key = "STOP_ON_INVALID",
           .stored_as = "stop_on_invalid"),
    OPTION("quick", NULL, FLAG, quick, WORKLOADS,
           "For a run or sweep: loads 1, 2, 3; 2 s warm-up; 8 s measured; 256 MiB a job; direct "
           "I/O. For a search: --time-limit 5m"),
    OPTION(NULL, NULL, TEXT, run.monitor.script, WORKLOADS,
           "A program to run during each measuring window", .rc_key = "PRIME_MON_SCRIPT",
           .stored_as = "monitor_script"),
    OPTION(NULL, NULL, TEXT, run.monitor.args, WORKLOADS,
           "Its arguments; quotes keep spaces, and nothing is expanded", .rc_key = "PRIME_MON_ARGS",
           .stored_as = "monitor_args"),
    OPTION("sut", "FILE", TEXT, sut, WORKLOADS | COMMAND_REPORT | COMMAND_CHECK,
           "What only a person knows of the system; see aiload inventory --template"),
    OPTION("diagram", "FILE", LIST, diagrams, COMMAND_REPORT,
           "A PNG, JPEG or SVG image for the HTML disclosure, beside any that the SUT file names"),
    OPTION("no-appendix", NULL, FLAG, no_appendix, COMMAND_REPORT,
           "Leave out the timelines and the tables of detail"),
    OPTION("search", NULL, FLAG, search, COMMAND_PLAN | COMMAND_SWEEP,
           "Search for the highest valid load, instead of running a ladder", .stored_as = "search"),
    OPTION("max-latency", "MS", DECIMAL, bounds.max_latency_ms, SEARCHES,
           "Search: the highest mean latency that you accept", .stored_as = "max_latency_ms",
           .min = 1),
    OPTION("max-p99", "MS", DECIMAL, bounds.max_p99_ms, SEARCHES,
           "Search: the highest 99th-percentile latency that you accept", .stored_as = "max_p99_ms",
           .min = 1),
    OPTION("max-load", "N", COUNT, bounds.max_load, SEARCHES, "Search: try no load above this",
           .stored_as = "max_load", .min = 1, .max = MAX_JOBS),
    OPTION("time-limit", "TIME", TIME, bounds.time_limit_ns, SEARCHES,
           "Search or sweep: pick windows and a data set to finish in this time",
           .rc_key = "TIME_LIMIT", .may_change = true, .stored_as = "time_limit_s",
           .min = 10 * NS_PER_S, .max = NS_PER_S * MAX_PHASE_SECONDS),
    OPTION("max-space", "SIZE", SIZE, bounds.max_space_bytes, SEARCHES,
           "Search: keep the data set within this size", .stored_as = "max_space_bytes", .min = 1),
    OPTION("ladder", NULL, FLAG, ladder, COMMAND_SEARCH,
           "Go on to run the ladder that the search suggests"),
    OPTION("curve", NULL, FLAG, baseline.curve, COMMAND_BASELINE,
           "Also run each test from 10% to 120% of its peak rate", .stored_as = "curve"),
    OPTION("grid", NULL, FLAG, baseline.grid, COMMAND_BASELINE,
           "Also run block sizes up to 4 MiB against 1, 10 and 40 streams", .stored_as = "grid"),
    OPTION("members", NULL, FLAG, baseline.members, COMMAND_BASELINE,
           "Also read each drive beneath the mount by itself, to find a slow one",
           .stored_as = "members"),
    OPTION("streams", "N", COUNT, baseline.streams, COMMAND_BASELINE,
           "Ops in flight; four for each CPU, from 16 to 256, if not given", .stored_as = "streams",
           .min = 1, .max = 4096),
    OPTION("size", "SIZE", SIZE, baseline.size_bytes, COMMAND_BASELINE,
           "Of all the files together; 64 MiB a stream, and at least 2.5 GiB, if not given",
           .stored_as = "size_bytes", .min = 1),
    OPTION("label", "NAME", TEXT, label, COMMAND_RUN | COMMAND_PLAN | COMMAND_SEARCH,
           "Results with one label are repeats of one variant, for aiload compare",
           .stored_as = "label"),
    OPTION("tag", "KEY=VALUE", LIST, tags, MEASURING | COMMAND_HISTORY,
           "A note to store with the result, by which history filters; repeat it for each",
           .stored_as = "tags", .may_change = true),
    OPTION("results-dir", "DIR", TEXT, results_dir, MEASURING, "Where result folders go",
           .letter = 'd', .initial = "results"),
    OPTION("suffix", "NAME", TEXT, suffix, MEASURING,
           "Name of the result folder; the UTC time if not given", .letter = 's'),
    OPTION("resume", "RESULT", TEXT, resume, LADDERS,
           "Continue with the stored settings; ladder options may add higher loads"),
    OPTION("template", NULL, FLAG, template, COMMAND_INVENTORY,
           "Write a file for --sut, filled with what was found"),
    OPTION("sysroot", "DIR", TEXT, sysroot, COMMAND_INVENTORY,
           "Describe the machine whose /proc, /sys and /etc were captured there"),
    OPTION("mount", "DIR", TEXT, mount, COMMAND_PROVISION, "Where to mount the new file system"),
    OPTION("fs", "xfs|ext4|btrfs", LIST, sweep.fs, BUILDING, "The file system; xfs if not given",
           .stored_as = "fs"),
    OPTION("chunk", "SIZE", LIST, sweep.chunk, BUILDING,
           "The stripe's unit on each device; 512K if not given", .stored_as = "chunk"),
    OPTION("mkfs-options", "WORDS", LIST, sweep.mkfs_options, BUILDING, "More arguments for mkfs",
           .stored_as = "mkfs_options"),
    OPTION("mount-options", "LIST", LIST, sweep.mount_options, BUILDING,
           "Mount options, in place of noatime", .stored_as = "mount_options"),
    OPTION("volume", NULL, CHOICE, sweep.volume, BUILDING, "Stripe with mdadm RAID0 or with LVM",
           .stored_as = "volume", .choices = volume_names, .initial = "md"),
    OPTION("image", "SIZE", SIZE, sweep.image_bytes, COMMAND_SWEEP,
           "Build on a loop file of this size instead of devices", .stored_as = "image_bytes",
           .min = 16 * MIB),
    OPTION("image-dir", "DIR", TEXT, sweep.image_dir, COMMAND_SWEEP, "Where that file goes",
           .stored_as = "image_dir", .initial = "."),
    OPTION("dir", "LABEL=DIR", LIST, sweep.dirs, COMMAND_SWEEP,
           "A mount that exists already, as one variant; repeat it for each", .stored_as = "dirs"),
    OPTION("queue", "KEY=VALUE", LIST, sweep.queues, COMMAND_SWEEP,
           "A block queue setting, such as read_ahead_kb or scheduler; repeat it for each value",
           .stored_as = "queues"),
    OPTION("sysctl", "KEY=VALUE", LIST, sweep.sysctls, COMMAND_SWEEP,
           "A vm.* or fs.* setting of the whole machine; repeat it for each value",
           .stored_as = "sysctls"),
    OPTION("variant", "\"LABEL: KEY=VALUE...\"", LIST, sweep.variants, COMMAND_SWEEP,
           "One variant spelled out; KEY is fs, chunk, mkfs-options, mount-options, dir, io, queue "
           "or sysctl",
           .stored_as = "variants"),
    OPTION(
        "until", "PERCENT", DECIMAL, sweep.until_percent, COMMAND_SWEEP,
        "Take short slices of the variants in turn, until each difference is known to within this",
        .rc_key = "UNTIL", .stored_as = "until_percent", .min = 1, .may_change = true),
    OPTION("repeat", "N", COUNT, sweep.repeat, COMMAND_SWEEP, "Runs of each variant",
           .stored_as = "repeat", .initial = "3", .min = 1, .max = 100),
    OPTION("wipe", NULL, FLAG, sweep.wipe, BUILDING,
           "Destroy the file systems, arrays or partition tables found on the devices"),
    OPTION("execute", NULL, FLAG, execute, BUILDING | COMMAND_TEARDOWN,
           "Do it, instead of printing what would be done"),
    OPTION("metric", NULL, CHOICE, metric, COMPARING,
           "The main figure that variants are judged by, beside their scores and any checkpoints",
           .stored_as = "metric", .choices = compare_metric_names, .initial = "response-time"),
    OPTION("fail-if-worse", "PERCENT", DECIMAL, fail_if_worse_percent, COMPARING,
           "Exit with 0 only if every variant is shown to be no more than this much worse than the "
           "first; with 3 if one is shown to be past that, 4 if it is not known, and 2 if they are "
           "not like for like",
           .stored_as = "fail_if_worse_percent", .may_change = true),
    OPTION("root", "DIR", TEXT, root, FITTING,
           "The folder whose files count, as the program knew it"),
    OPTION("output", "FILE", TEXT, output, FITTING, "Where the workload goes", .letter = 'o'),
    OPTION("pid", "N", COUNT, pid, COMMAND_RECORD,
           "Watch a process that is running, in place of a command", .min = 1, .max = INT32_MAX),
    OPTION("from", "TIME", TIME, from_ns, FITTING,
           "Fit from this long after the trace began; after the start-up, if not given"),
    OPTION("to", "TIME", TIME, to_ns, FITTING,
           "Fit up to this long after the trace began; up to the winding down, if not given",
           .min = NS_PER_MS),
    OPTION("duration", "TIME", TIME, duration_ns, COMMAND_FIT,
           "How long a trace that has no times lasted", .min = NS_PER_MS),
    OPTION("iodepth", "N", COUNT, iodepth, FITTING,
           "The queue depth of each fio job or Linux AIO queue, in place of what the trace shows",
           .min = 1, .max = 10000),
    OPTION("cwd", "DIR", TEXT, cwd, COMMAND_FIT,
           "Where the program began, for relative paths that the trace does not resolve"),
    OPTION("set", "NAME", TEXT, set, COMMAND_CLEAN,
           "Remove only this data set; aiload plan lists the names"),
    OPTION("format", NULL, CHOICE, format, COMMAND_REPORT | COMPARING | COMMAND_HISTORY,
           "What to write to standard output; only report has prometheus", .choices = format_names,
           .initial = "text"),
    OPTION("json", NULL, FLAG, json, EVERY_COMMAND,
           "Write one JSON document to standard output, and nothing else"),
    OPTION("help", NULL, FLAG, help, EVERY_COMMAND, "Show this help", .letter = 'h'),
    {0},
};
_Static_assert(COUNT_OF(setting_table) <= MAX_SETTINGS, "raise MAX_SETTINGS");

const struct setting *setting_at(size_t offset)
{
    EACH_SETTING(setting)
        if (setting->offset == offset)
            return setting;
    abort();
}
