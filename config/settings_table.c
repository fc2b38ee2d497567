/* The one table behind option parsing, rc files, --help and the settings stored in a result. */
#include "config/settings_table.h"
#include "config/compat/json-c.h"
#include "config/limits.h"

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
#define STORING (MEASURING | COMMAND_PRECONDITION | COMMAND_DATASHEET)
#define REACHING (MEASURING | COMMAND_CLEAN | COMMAND_INVENTORY | COMMAND_DATASHEET)
#define BUILDING (COMMAND_PROVISION | COMMAND_SWEEP)
#define FITTING (COMMAND_RECORD | COMMAND_FIT)
#define COMPARING (COMMAND_COMPARE | COMMAND_SWEEP)

const struct setting setting_table[] = {
    OPTION(
        "rc-file", "FILE", TEXT, rc_file, WORKLOADS | COMMAND_CLEAN,
        "Read settings from a file of KEY=value lines, such as an sfs_rc. Options override the "
        "file",
        .topic = TOPIC_OTHER,
        .special = {{.commands = COMMAND_CLEAN,
                     .text = "Take the folders to clean from CLIENT_MOUNTPOINTS in this rc file"}},
        .letter = 'r'),
    OPTION(
        NULL, "DIR...", LIST, run.mounts,
        (MEASURING & ~(uint32_t)COMMAND_SWEEP) | COMMAND_CLEAN | COMMAND_INVENTORY |
            COMMAND_PRECONDITION | COMMAND_DATASHEET,
        "Folders on the storage under test, or buckets as s3://BUCKET/PREFIX. With several, the "
        "jobs are spread over them in turn",
        .topic = TOPIC_OTHER,
        .special =
            {{.commands = COMMAND_BASELINE | COMMAND_DATASHEET,
              .text = "A folder on the storage under test, or a bucket as s3://BUCKET/PREFIX",
              .argument = "DIR"},
             {.commands = COMMAND_PRECONDITION,
              .text = "The mount point of a file system that holds nothing but aiload's files",
              .argument = "DIR"},
             {.commands = COMMAND_CLEAN, .text = "Folders or buckets that earlier runs were given"},
             {.commands = COMMAND_INVENTORY, .text = "Folders on the storage to describe"}},
        .rc_key = "CLIENT_MOUNTPOINTS", .stored_as = "mounts"),
    OPTION(
        NULL, "DEVICE...", LIST, sweep.devices, COMMAND_SWEEP,
        "Blank block devices. Each variant's file system is built on them, and removed afterwards",
        .topic = TOPIC_BUILDING, .stored_as = "devices"),
    OPTION("load", "N|LIST", LOADS, run.loads, LADDERS,
           "Number of jobs at the first load point, or a list with the jobs of every point, as in "
           "\"1 2 4\". In a training workload, a job is one accelerator. For a KV cache, the load "
           "is requests a minute, and 60 by default",
           .topic = TOPIC_LOAD,
           .special = {{.commands = COMMAND_SWEEP,
                        .text = "Number of jobs at the first load point, or a list with the jobs "
                                "of every point, as in \"1 2 4\" (default: 1; with --until, about "
                                "two thirds of what the reference carries)"}},
           .rc_key = "LOAD", .stored_as = "loads", .quick = "1", .initial = "1"),
    OPTION(
        "incr-load", "N", COUNT, incr_load, LADDERS,
        "Jobs to add at each further load point. Needs --num-runs (default: the value of --load)",
        .topic = TOPIC_LOAD, .rc_key = "INCR_LOAD", .quick = "1", .max = MAX_JOBS),
    OPTION("num-runs", "N", COUNT, num_runs, LADDERS, "Number of load points to measure",
           .topic = TOPIC_LOAD, .rc_key = "NUM_RUNS", .quick = "3", .initial = "1", .min = 1,
           .max = MAX_POINTS),
    OPTION(
        "warmup", "TIME|auto", TIME, run.warmup_ns, MEASURING,
        "How long each load point runs before measuring starts. auto goes on until the latency is "
        "steady, for 5 to 25 rounds of a fifth of --runtime, or of 1 s if that is longer",
        .topic = TOPIC_LOAD,
        .special = {{.commands = COMMAND_BASELINE,
                     .text = "How long each test runs before measuring starts (default: 1 s)",
                     .argument = "TIME"},
                    {.commands = COMMAND_SEARCH,
                     .text = "Warm-up of the load point that confirms the answer (default: 300 s, "
                             "or less to fit --time-limit)",
                     .argument = "TIME"},
                    {.commands = COMMAND_SWEEP,
                     .text = "How long each load point or slice runs before measuring starts "
                             "(default: 300 s, or less to fit --time-limit; 0.2 s with --until)",
                     .argument = "TIME"}},
        .takes_auto = true, .rc_key = "WARMUP_TIME", .stored_as = "warmup_s", .quick = "2",
        .initial = "300", .max = NS_PER_S * MAX_PHASE_SECONDS),
    OPTION(
        "runtime", "TIME", TIME, run.runtime_ns, MEASURING | COMMAND_PRECONDITION,
        "How long each load point is measured", .topic = TOPIC_LOAD,
        .special =
            {{.commands = COMMAND_BASELINE,
              .text = "How long each test is measured (default: 8 s)"},
             {.commands = COMMAND_PRECONDITION, .text = "The length of each round (default: 60 s)"},
             {.commands = COMMAND_SEARCH,
              .text = "Measuring time of the load point that confirms the answer (default: 300 s, "
                      "or less to fit --time-limit)"},
             {.commands = COMMAND_SWEEP,
              .text = "How long each load point or slice is measured (default: 300 s, or less to "
                      "fit --time-limit; with --until, 1 s or as long as the workload needs)"}},
        .rc_key = "RUNTIME", .stored_as = "runtime_s", .quick = "8", .initial = "300",
        .min = NS_PER_S / 10, .max = NS_PER_S * MAX_PHASE_SECONDS),
    OPTION("workload", "NAME|FILE", TEXT, run.workload, WORKLOADS,
           "What each job does: a name that aiload workloads lists, your own XML file, or a YAML "
           "file of DLIO or MLPerf Storage",
           .topic = TOPIC_LOAD, .rc_key = "BENCHMARK", .stored_as = "workload",
           .initial = "AI_IMAGE"),
    OPTION("dataset-per-job", "SIZE", SIZE, run.dataset_per_job_bytes, WORKLOADS,
           "Total size of each job's files. A smaller data set is written sooner, but caches may "
           "serve more of it. Only a training set can be made larger (default: the workload's full "
           "size, unless a limit on time or space shrinks it)",
           .topic = TOPIC_LOAD, .rc_key = "DATASET_PER_JOB", .stored_as = "dataset_per_job_bytes",
           .quick = "256M", .min = 1),
    OPTION(
        "io", NULL, CHOICE, run.io, WORKLOADS,
        "Use the page cache (buffered), or bypass it with O_DIRECT (direct)", .topic = TOPIC_IO,
        .special =
            {{.commands = COMMAND_SEARCH,
              .text =
                  "Use the page cache (buffered), or bypass it with O_DIRECT (default: buffered, "
                  "or direct if the data set is too small to outgrow the page cache)"},
             {.commands = COMMAND_SWEEP,
              .text = "Use the page cache (buffered), or bypass it with O_DIRECT. Give the option "
                      "twice to compare both (default: buffered, or direct if the data set is too "
                      "small to outgrow the page cache)"}},
        .rc_key = "IO_MODE", .stored_as = "io", .quick = "direct", .choices = io_mode_names,
        .initial = "buffered"),
    OPTION(NULL, NULL, LIST, sweep.io_modes, COMMAND_SWEEP, "Each --io, where there are several",
           .stored_as = "io_modes"),
    OPTION("cache", NULL, CHOICE, run.cache, WORKLOADS,
           "Keep a file in the page cache after it is read, or drop it. auto drops it for training "
           "workloads and for a data set that was made smaller",
           .topic = TOPIC_IO, .rc_key = "CACHE", .stored_as = "cache", .choices = cache_names,
           .initial = "auto"),
    OPTION(NULL, NULL, FLAG, run.keeps_runtime, WORKLOADS,
           "Whether a KV cache's points keep --runtime, where they need longer",
           .stored_as = "keeps_runtime"),
    OPTION(NULL, NULL, FLAG, run.auto_keeps_shrunken, WORKLOADS,
           "Whether --cache auto keeps a shrunken set's pages", .stored_as = "auto_keeps_shrunken"),
    OPTION(
        "cold-metadata", NULL, FLAG, run.cold_metadata, WORKLOADS,
        "Drop the dentry and inode caches of the whole machine before each load point. Needs root",
        .topic = TOPIC_IO, .rc_key = "COLD_METADATA", .stored_as = "cold_metadata"),
    OPTION("accelerator", "NAME", TEXT, run.load.accelerator, WORKLOADS,
           "The accelerator to emulate, such as a100, h100 or b200. It sets the compute time of a "
           "step (default: the workload's first)",
           .topic = TOPIC_TRAINING, .rc_key = "ACCELERATOR", .stored_as = "accelerator"),
    OPTION("step-time", "TIME", TIME, run.load.step_ns, WORKLOADS,
           "The compute time of one step, such as 120ms, for an accelerator that the workload does "
           "not list. --accelerator may then give it any name",
           .topic = TOPIC_TRAINING, .rc_key = "STEP_TIME", .stored_as = "step_time_s",
           .min = MIN_STEP_NS, .max = MAX_STEP_NS),
    OPTION("readers", "N", COUNT, run.load.readers, WORKLOADS,
           "Parallel readers that fetch samples for each accelerator, like a data loader's "
           "workers, or that load a model for each server "
           "(default: as in the workload)",
           .topic = TOPIC_TRAINING, .rc_key = "READERS", .stored_as = "readers", .min = 1,
           .max = MAX_READERS),
    OPTION(
        "prefetch", "N", COUNT, run.load.prefetch, WORKLOADS,
        "Batches that each accelerator may have ready or being read (default: as in the workload)",
        .topic = TOPIC_TRAINING, .rc_key = "PREFETCH", .stored_as = "prefetch", .min = 1,
        .max = MAX_PREFETCH),
    OPTION("checkpoint", "SIZE|MODEL", TEXT, run.load.checkpoint, WORKLOADS,
           "The size of a checkpoint, or one of the models llama3-8b, llama3-70b, llama3-405b and "
           "llama3-1t. A training workload then also writes checkpoints",
           .topic = TOPIC_TRAINING, .rc_key = "CHECKPOINT", .stored_as = "checkpoint"),
    OPTION("checkpoint-every", "TIME", TIME, run.load.checkpoint_every_ns, WORKLOADS,
           "Time between checkpoints (default: as in the workload, or 30m)",
           .topic = TOPIC_TRAINING, .rc_key = "CHECKPOINT_EVERY", .stored_as = "checkpoint_every_s",
           .min = MIN_CHECKPOINT_EVERY_NS, .max = NS_PER_S * MAX_PHASE_SECONDS),
    OPTION(
        "model", "NAME|SIZE", TEXT, run.load.model, WORKLOADS,
        "The model to load, to cache for or to checkpoint: llama3-8b, llama3-70b or llama3-405b. "
        "A KV cache also knows qwen3-32b, gpt-oss-120b and deepseek-v3. The others also take "
        "llama3-1t, or a size (default: as in the workload)",
        .topic = TOPIC_INFERENCE, .rc_key = "MODEL", .stored_as = "model"),
    OPTION("max-load-time", "TIME", TIME, run.load.max_load_time_ns, WORKLOADS,
           "The time within which all servers must have loaded the model on average, for a point "
           "to be valid "
           "(default: 60 s in a search, and otherwise none)",
           .topic = TOPIC_INFERENCE, .rc_key = "MAX_LOAD_TIME", .stored_as = "max_load_time_s",
           .min = NS_PER_MS, .max = NS_PER_S * MAX_PHASE_SECONDS),
    OPTION("kv-capacity", "SIZE", SIZE, run.load.kv_capacity_bytes, WORKLOADS,
           "The size of the KV cache to emulate, which decides what hits. The test's own files may "
           "be far smaller (default: as in the workload)",
           .topic = TOPIC_INFERENCE, .rc_key = "KV_CAPACITY", .stored_as = "kv_capacity_bytes",
           .min = 1),
    OPTION("trace", "FILE", TEXT, run.load.trace, WORKLOADS,
           "Replay these requests against the KV cache: a JSON object on each line, plain, gzip or "
           "zstd. The load is then the percent of the trace's own speed",
           .topic = TOPIC_INFERENCE, .rc_key = "TRACE", .stored_as = "trace"),
    OPTION("from", "TIME", TIME, run.load.from_ns, WORKLOADS,
           "Start this far into --trace, with the cache as the earlier requests left it",
           .topic = TOPIC_INFERENCE, .rc_key = "TRACE_FROM", .stored_as = "trace_from_s"),
    OPTION("trace-block-tokens", "N", COUNT, run.load.trace_block_tokens, WORKLOADS,
           "The tokens that each of the hash_ids in --trace stands for (default: 512)",
           .topic = TOPIC_INFERENCE, .rc_key = "TRACE_BLOCK_TOKENS",
           .stored_as = "trace_block_tokens", .min = 1, .max = 65536),
    OPTION(
        "trace-time-unit", "ms|s|us", TEXT, run.load.trace_time_unit, WORKLOADS,
        "The unit of the timestamps in --trace (default: ms, unless they look like another unit)",
        .topic = TOPIC_INFERENCE, .rc_key = "TRACE_TIME_UNIT", .stored_as = "trace_time_unit"),
    OPTION("engine", NULL, CHOICE, run.engine, MEASURING,
           "How I/O is submitted. posix uses only system calls such as pread. auto adds a shared "
           "io_uring for direct reads and small direct writes on a local drive. io_uring also "
           "gives each thread its own ring",
           .topic = TOPIC_IO, .rc_key = "ENGINE", .stored_as = "engine", .choices = engine_names,
           .initial = "auto"),
    OPTION("numa", "auto|off|NODES", TEXT, run.numa, WORKLOADS,
           "Spread the jobs over all allowed NUMA nodes (auto), over a list such as 0,2-3, or "
           "leave placement to the kernel (off)",
           .topic = TOPIC_IO, .rc_key = "NUMA", .stored_as = "numa", .initial = "auto"),
    OPTION("seed", "N", COUNT, run.seed, MEASURING,
           "Random seed for the order of operations and files", .topic = TOPIC_IO, .rc_key = "SEED",
           .stored_as = "seed", .initial = "2020", .max = JSON_LARGEST_COUNT),
    OPTION("verify", NULL, FLAG, run.verify, WORKLOADS,
           "Check the contents of every block that is read", .topic = TOPIC_IO, .rc_key = "VERIFY",
           .stored_as = "verify"),
    OPTION("endpoint", "URL", LIST, run.store.endpoints, REACHING,
           "The address of the bucket's server, such as https://s3.example.com:9000. Repeat it, or "
           "separate addresses by commas, to use several in turn (default: AWS_ENDPOINT_URL)",
           .topic = TOPIC_BUCKETS, .rc_key = "ENDPOINT", .stored_as = "endpoints"),
    OPTION("ca-file", "FILE", TEXT, run.store.ca_file, REACHING,
           "A PEM file of the authorities that may have signed the server's certificate (default: "
           "AWS_CA_BUNDLE, or else the system's)",
           .topic = TOPIC_BUCKETS, .rc_key = "CA_FILE", .stored_as = "ca_file", .may_change = true),
    OPTION("sse", NULL, FLAG, run.store.sse, MEASURING | COMMAND_CLEAN | COMMAND_DATASHEET,
           "Ask the server to encrypt each object (SSE-S3). Encrypted objects are a data set of "
           "their own",
           .topic = TOPIC_BUCKETS,
           .special = {{.commands = COMMAND_CLEAN,
                        .text = "For a bucket that refuses objects without encryption. clean needs "
                                "it because it writes one small object, to claim the prefix"}},
           .rc_key = "SSE", .stored_as = "sse"),
    OPTION("stop-on-invalid", NULL, FLAG, run.stop_on_invalid, LADDERS,
           "Stop at the first invalid load point, such as one where the storage does not keep up",
           .topic = TOPIC_LOAD, .rc_key = "STOP_ON_INVALID", .stored_as = "stop_on_invalid"),
    OPTION("quick", NULL, FLAG, quick, WORKLOADS,
           "Take a first look: loads 1, 2 and 3, each with 2 s of warm-up and 8 s measured, 256 "
           "MiB of files per job, and direct I/O",
           .topic = TOPIC_LOAD,
           .special = {{.commands = COMMAND_SEARCH,
                        .text = "Take a first look: the same as --time-limit 5m"},
                       {.commands = COMMAND_PLAN,
                        .text = "Plan what aiload run --quick does or, with --search, what aiload "
                                "search --quick does"},
                       {.commands = COMMAND_SWEEP,
                        .text = "Take a first look: 256 MiB of files per job, direct I/O, and "
                                "short points at loads 1, 2 and 3 (not with --until, which finds "
                                "its own load). With "
                                "--search, the same as --time-limit 5m"}}),
    OPTION(
        NULL, NULL, TEXT, run.monitor.script, WORKLOADS,
        "A program to run while each load point is measured, such as a script that starts iostat",
        .topic = TOPIC_OTHER, .rc_key = "PRIME_MON_SCRIPT", .stored_as = "monitor_script"),
    OPTION(NULL, NULL, TEXT, run.monitor.args, WORKLOADS,
           "Arguments for PRIME_MON_SCRIPT. Quotes keep spaces, and nothing is expanded",
           .topic = TOPIC_OTHER, .rc_key = "PRIME_MON_ARGS", .stored_as = "monitor_args"),
    OPTION("client-timeout", "TIME", TIME, client_timeout_ns,
           COMMAND_RUN | COMMAND_PLAN | COMMAND_SEARCH | COMMAND_BASELINE,
           "With aiload-mpi, end the work if a client does not answer, or one of its operations "
           "does not return, for this long",
           .topic = TOPIC_OTHER, .rc_key = "CLIENT_TIMEOUT", .initial = "30", .min = 5 * NS_PER_S,
           .max = NS_PER_S * MAX_PHASE_SECONDS),
    OPTION("sut", "FILE", TEXT, sut, WORKLOADS | COMMAND_REPORT | COMMAND_CHECK,
           "An XML file that describes the system under test (SUT) for the report. aiload "
           "inventory --template writes one to fill in",
           .topic = TOPIC_RESULTS),
    OPTION("diagram", "FILE", LIST, diagrams, COMMAND_REPORT,
           "Add a PNG, JPEG or SVG image to the HTML report, beside those that the SUT file names. "
           "Repeat it for each image",
           .topic = TOPIC_RESULTS),
    OPTION("no-appendix", NULL, FLAG, no_appendix, COMMAND_REPORT,
           "Leave out the timelines and the detailed tables", .topic = TOPIC_RESULTS),
    OPTION("search", NULL, FLAG, search, COMMAND_PLAN | COMMAND_SWEEP,
           "Plan a search for the highest valid load, instead of a run", .topic = TOPIC_SEARCH,
           .special = {{.commands = COMMAND_SWEEP,
                        .text = "Compare the variants by the highest valid load of each, instead "
                                "of at fixed loads"}},
           .stored_as = "search"),
    OPTION("max-latency", "MS", DECIMAL, bounds.max_latency_ms, SEARCHES,
           "Accept a load only if its mean latency is at most this many milliseconds",
           .topic = TOPIC_SEARCH, .stored_as = "max_latency_ms", .min = 1),
    OPTION("max-p99", "MS", DECIMAL, bounds.max_p99_ms, SEARCHES,
           "Accept a load only if its 99th-percentile latency is at most this many milliseconds",
           .topic = TOPIC_SEARCH, .stored_as = "max_p99_ms", .min = 1),
    OPTION("max-load", "N", COUNT, bounds.max_load, SEARCHES, "Try no more than this many jobs",
           .topic = TOPIC_SEARCH, .stored_as = "max_load", .min = 1, .max = MAX_JOBS),
    OPTION(
        "time-limit", "TIME", TIME, bounds.time_limit_ns,
        SEARCHES | COMMAND_RUN | COMMAND_DATASHEET,
        "Finish the search in about this time, by measuring for less time and on a smaller data "
        "set",
        .topic = TOPIC_SEARCH,
        .special =
            {{.commands = COMMAND_SWEEP,
              .text = "Finish the whole sweep in about this time, by measuring for less "
                      "time and on a smaller data set"},
             {.commands = COMMAND_RUN,
              .text = "For checkpoints, model loading and a KV cache: finish in about this time, "
                      "by measuring less data if need be (default: --runtime for each load)"},
             {.commands = COMMAND_DATASHEET,
              .text = "Finish all parts in this time, or at most a tenth later. More time measures "
                      "more data, for longer. With --resume, it is the time for the parts that are "
                      "left (default: 15m)"}},
        .rc_key = "TIME_LIMIT", .may_change = true, .stored_as = "time_limit_s",
        .min = 10 * NS_PER_S, .max = NS_PER_S * MAX_PHASE_SECONDS),
    OPTION(
        "max-space", "SIZE", SIZE, bounds.max_space_bytes,
        SEARCHES | COMMAND_RUN | COMMAND_DATASHEET,
        "Use no more than this much space for the test's files", .topic = TOPIC_SEARCH,
        .special = {{.commands = COMMAND_RUN,
                     .text = "For checkpoints, model loading and a KV cache: use no more than "
                             "this much space, by measuring less data if need be (default: half "
                             "of the free space; for a KV cache, at most 16 GiB)"},
                    {.commands = COMMAND_DATASHEET,
                     .text = "Use no more than this much space at any time (default: half of the "
                             "free space; on a bucket, what the time allows)"}},
        .stored_as = "max_space_bytes", .min = 1),
    OPTION("ladder", NULL, FLAG, ladder, COMMAND_SEARCH,
           "After the search, also run the series of load points (the ladder) that it suggests",
           .topic = TOPIC_SEARCH),
    OPTION("curve", NULL, FLAG, baseline.curve, COMMAND_BASELINE,
           "Also measure latency at 10% to 120% of each test's peak rate. Not on a bucket",
           .topic = TOPIC_LOAD, .stored_as = "curve"),
    OPTION("grid", NULL, FLAG, baseline.grid, COMMAND_BASELINE,
           "Also measure block sizes up to 4 MiB at queue depths 1, 10 and 40. Not on a bucket",
           .topic = TOPIC_LOAD, .stored_as = "grid"),
    OPTION("members", NULL, FLAG, baseline.members, COMMAND_BASELINE,
           "Also read each drive under the mount by itself, to find a slow one. Usually needs root",
           .topic = TOPIC_LOAD, .stored_as = "members"),
    OPTION("streams", "N", COUNT, baseline.streams, COMMAND_BASELINE,
           "Total queue depth (default: 4 per CPU, at least 16 and at most 256; on a bucket, 20 "
           "requests at once from each client)",
           .topic = TOPIC_LOAD, .stored_as = "streams", .min = 1, .max = 4096),
    OPTION("size", "SIZE", SIZE, baseline.size_bytes, COMMAND_BASELINE,
           "Total size of the test files (default: 64 MiB per stream, and at least 2.5 GiB). On a "
           "bucket, the size of each client's large objects, and the PUT tests take as much again",
           .topic = TOPIC_LOAD, .stored_as = "size_bytes", .min = 1),
    OPTION("label", "NAME", TEXT, label,
           COMMAND_RUN | COMMAND_PLAN | COMMAND_SEARCH | COMMAND_BASELINE | COMMAND_DATASHEET,
           "Name the configuration under test. aiload compare treats results with the same label "
           "as repeats",
           .topic = TOPIC_RESULTS,
           .special = {{.commands = COMMAND_DATASHEET,
                        .text = "Name the system, for the page's title and for aiload compare"}},
           .stored_as = "label"),
    OPTION(
        "tag", "KEY=VALUE", LIST, tags, STORING | COMMAND_HISTORY,
        "Store a note with the result, such as rig=a, for aiload history to filter by. Repeat it "
        "for each note",
        .topic = TOPIC_RESULTS,
        .special = {{.commands = COMMAND_HISTORY,
                     .text =
                         "List only the results that have this tag. Repeat it to require several"}},
        .stored_as = "tags", .may_change = true),
    OPTION("results-dir", "DIR", TEXT, results_dir, STORING,
           "The folder in which the result's own folder is made", .topic = TOPIC_RESULTS,
           .letter = 'd', .initial = "results"),
    OPTION("suffix", "NAME", TEXT, suffix, STORING,
           "Name of the result's folder (default: the date and time in UTC)",
           .topic = TOPIC_RESULTS, .letter = 's'),
    OPTION("resume", "RESULT", TEXT, resume, LADDERS | COMMAND_PRECONDITION | COMMAND_DATASHEET,
           "Continue this run with its stored settings. --load or --num-runs can add higher loads",
           .topic = TOPIC_RESULTS,
           .special = {{.commands = COMMAND_PLAN,
                        .text = "Plan the rest of this run, with its stored settings"},
                       {.commands = COMMAND_PRECONDITION,
                        .text = "Go on in this result, on its mount. Without --resume, unfinished "
                                "work on DIR goes on in a new result"},
                       {.commands = COMMAND_SWEEP,
                        .text = "Continue this sweep with its stored settings. --time-limit, "
                                "--until and --fail-if-worse may change",
                        .argument = "SWEEP"},
                       {.commands = COMMAND_DATASHEET,
                        .text = "Measure the parts that this datasheet lacks. --time-limit and "
                                "--max-space may change",
                        .argument = "DATASHEET"}}),
    OPTION("template", NULL, FLAG, template, COMMAND_INVENTORY,
           "Print a file for --sut, filled in with what aiload found, for you to complete",
           .topic = TOPIC_OTHER),
    OPTION("sysroot", "DIR", TEXT, sysroot, COMMAND_INVENTORY,
           "Describe another machine, from a copy of its /proc, /sys and /etc in this folder",
           .topic = TOPIC_OTHER),
    OPTION("mount", "DIR", TEXT, mount, COMMAND_PROVISION,
           "Where to mount the new file system. Required", .topic = TOPIC_BUILDING),
    OPTION(
        "fs", "xfs|ext4|btrfs", LIST, sweep.fs, BUILDING, "The file system to make (default: xfs)",
        .topic = TOPIC_BUILDING,
        .special = {{.commands = COMMAND_SWEEP,
                     .text =
                         "The file system to make. Repeat it to compare several (default: xfs)"}},
        .stored_as = "fs"),
    OPTION("chunk", "SIZE", LIST, sweep.chunk, BUILDING,
           "Chunk size of the stripe over several devices (default: 512K)", .topic = TOPIC_BUILDING,
           .special = {{.commands = COMMAND_SWEEP,
                        .text = "Chunk size of the stripe over several devices. Repeat it to "
                                "compare several (default: 512K)"}},
           .stored_as = "chunk"),
    OPTION(
        "mkfs-options", "WORDS", LIST, sweep.mkfs_options, BUILDING,
        "Extra arguments for mkfs, in quotes", .topic = TOPIC_BUILDING,
        .special = {{.commands = COMMAND_SWEEP,
                     .text =
                         "Extra arguments for mkfs, in quotes. Repeat it to compare several sets"}},
        .stored_as = "mkfs_options"),
    OPTION(
        "mount-options", "LIST", LIST, sweep.mount_options, BUILDING,
        "Options for mount -o, separated by commas (default: noatime)", .topic = TOPIC_BUILDING,
        .special =
            {{.commands = COMMAND_SWEEP,
              .text =
                  "Options for mount -o. Repeat it to compare several lists (default: noatime)"}},
        .stored_as = "mount_options"),
    OPTION("volume", NULL, CHOICE, sweep.volume, BUILDING,
           "Stripe several devices with mdadm RAID0 (md) or with LVM", .topic = TOPIC_BUILDING,
           .stored_as = "volume", .choices = volume_names, .initial = "md"),
    OPTION("image", "SIZE", SIZE, sweep.image_bytes, COMMAND_SWEEP,
           "Build the file systems in a loop image of this size, instead of on devices",
           .topic = TOPIC_BUILDING, .stored_as = "image_bytes", .min = 16 * MIB),
    OPTION("image-dir", "DIR", TEXT, sweep.image_dir, COMMAND_SWEEP,
           "The folder for the file of --image", .topic = TOPIC_BUILDING, .stored_as = "image_dir",
           .initial = "."),
    OPTION("dir", "LABEL=DIR", LIST, sweep.dirs, COMMAND_SWEEP,
           "Use an existing mount or bucket as one variant, and format nothing. Repeat it for each",
           .topic = TOPIC_COMPARING, .stored_as = "dirs"),
    OPTION("queue", "KEY=VALUE", LIST, sweep.queues, COMMAND_SWEEP,
           "A block queue setting to try, such as read_ahead_kb=1024 or scheduler=none. Repeat it "
           "for each value",
           .topic = TOPIC_COMPARING, .stored_as = "queues"),
    OPTION("sysctl", "KEY=VALUE", LIST, sweep.sysctls, COMMAND_SWEEP,
           "A vm.* or fs.* sysctl to try. It affects the whole machine while its variant runs. "
           "Repeat it for each value",
           .topic = TOPIC_COMPARING, .stored_as = "sysctls"),
    OPTION("variant", "\"LABEL: KEY=VALUE...\"", LIST, sweep.variants, COMMAND_SWEEP,
           "Define one variant, instead of trying every combination. KEY is fs, chunk, "
           "mkfs-options, mount-options, dir, io, queue or sysctl. Repeat it for each variant",
           .topic = TOPIC_COMPARING, .stored_as = "variants"),
    OPTION("until", "PERCENT", DECIMAL, sweep.until_percent, COMMAND_SWEEP,
           "Alternate short measurements (slices) of the variants at one load, until the 95% "
           "confidence interval of each difference is within plus or minus this percentage",
           .topic = TOPIC_COMPARING, .rc_key = "UNTIL", .stored_as = "until_percent", .min = 1,
           .may_change = true),
    OPTION("repeat", "N", COUNT, sweep.repeat, COMMAND_SWEEP,
           "How many times each variant is run. Not with --until", .topic = TOPIC_COMPARING,
           .stored_as = "repeat", .initial = "3", .min = 1, .max = 100),
    OPTION("wipe", NULL, FLAG, sweep.wipe, BUILDING,
           "Destroy any file systems, arrays or partition tables on the devices. Without it, a "
           "device that is not blank is refused",
           .topic = TOPIC_BUILDING),
    OPTION(
        "execute", NULL, FLAG, execute, BUILDING | COMMAND_TEARDOWN | COMMAND_PRECONDITION,
        "Run the commands. Without it, aiload only prints them and changes nothing",
        .topic = TOPIC_BUILDING,
        .special =
            {{.commands = COMMAND_SWEEP,
              .text = "Run the sweep. Without it, aiload only prints the plan and changes nothing"},
             {.commands = COMMAND_PRECONDITION,
              .text =
                  "Fill the mount. Without it, aiload only prints the plan and writes nothing"}}),
    OPTION("space-is-mine", NULL, FLAG, space_is_mine, COMMAND_PRECONDITION,
           "Confirm that nothing else needs the mount's free space, where aiload cannot see that: "
           "on a file server, FUSE, ZFS or a thin volume",
           .topic = TOPIC_BUILDING),
    OPTION(
        "metric", "FIGURE", CHOICE, metric, COMPARING | COMMAND_HISTORY,
        "The main figure to compare. Scores and checkpoint times are compared as well. "
        "from-schedule is latency counted from when an operation was due",
        .topic = TOPIC_COMPARING,
        .special = {{.commands = COMMAND_SWEEP,
                     .text = "The main figure to compare. Scores and checkpoint times are compared "
                             "as well. from-schedule is latency counted from when an operation was "
                             "due (default: response-time, or score with --search)"}},
        .stored_as = "metric", .choices = compare_metric_names, .initial = "response-time"),
    OPTION("fail-if-worse", "PERCENT", DECIMAL, fail_if_worse_percent, COMPARING | COMMAND_HISTORY,
           "Pass or fail, for CI. Exit with 0 if every variant is shown to be at most this much "
           "worse than the first, 3 if one is shown to be worse than that, 4 if the measurements "
           "cannot tell, and 2 if they were not made alike",
           .topic = TOPIC_COMPARING,
           .special = {{.commands = COMMAND_HISTORY,
                        .text = "Pass or fail, for a nightly job. Exit with 0 if the newest result "
                                "of each label is shown to be at most this much worse than those "
                                "before it, 3 if one is shown to be worse than that, 4 if the "
                                "results cannot tell, and 2 if they were not made alike"}},
           .stored_as = "fail_if_worse_percent", .may_change = true),
    OPTION("by", "TAG", TEXT, by, COMMAND_COMPARE,
           "Treat results with the same value of this tag as repeats of one variant, whatever "
           "their labels",
           .topic = TOPIC_COMPARING),
    OPTION(
        "root", "DIR", TEXT, root, FITTING,
        "Count only I/O on files under this folder. Give the path as the program saw it. Required",
        .topic = TOPIC_OTHER),
    OPTION("output", "FILE", TEXT, output, FITTING, "The workload file to write. Required",
           .topic = TOPIC_OTHER,
           .special = {{.commands = COMMAND_FIT,
                        .text = "The workload file to write (default: standard output)"}},
           .letter = 'o'),
    OPTION("pid", "N", COUNT, pid, COMMAND_RECORD,
           "Trace this running process, instead of starting a command", .topic = TOPIC_OTHER,
           .min = 1, .max = INT32_MAX),
    OPTION("from", "TIME", TIME, from_ns, FITTING,
           "Ignore the trace before this time, counted from its start (default: skip the program's "
           "start-up)",
           .topic = TOPIC_OTHER),
    OPTION("to", "TIME", TIME, to_ns, FITTING,
           "Ignore the trace after this time, counted from its start (default: skip the program's "
           "shutdown)",
           .topic = TOPIC_OTHER, .min = NS_PER_MS),
    OPTION("duration", "TIME", TIME, duration_ns, COMMAND_FIT,
           "How long the program ran, for a trace without timestamps", .topic = TOPIC_OTHER,
           .min = NS_PER_MS),
    OPTION("iodepth", "N", COUNT, iodepth, FITTING,
           "The queue depth of each fio job or Linux AIO queue (default: what the trace shows)",
           .topic = TOPIC_OTHER, .min = 1, .max = 10000),
    OPTION("cwd", "DIR", TEXT, cwd, COMMAND_FIT,
           "The folder in which the program started, for relative paths in the trace",
           .topic = TOPIC_OTHER),
    OPTION("set", "NAME", TEXT, set, COMMAND_CLEAN,
           "Remove only this data set. aiload plan DIR lists the names", .topic = TOPIC_OTHER),
    OPTION("format", NULL, CHOICE, format, COMMAND_REPORT | COMPARING | COMMAND_HISTORY,
           "The format to write to standard output", .topic = TOPIC_RESULTS,
           .special = {{.commands = COMPARING | COMMAND_HISTORY,
                        .text = "The format to write to standard output (default: text)",
                        .argument = "text|html|csv|xml|json"}},
           .choices = format_names, .initial = "text"),
    OPTION("json", NULL, FLAG, json, EVERY_COMMAND,
           "Write one JSON document to standard output, instead of text", .topic = TOPIC_OTHER),
    OPTION("help", NULL, FLAG, help, EVERY_COMMAND, "Show this help", .topic = TOPIC_OTHER,
           .letter = 'h'),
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
