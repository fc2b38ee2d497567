#include "config/base/files.h"
#include "config/base/units.h"
#include "engine/cli/fit.h"
#include "engine/host/spawn.h"
#include "engine/tracing/tracer.h"

/* This runs in a process of its own. */
static enum exit_status read_log(int log_fd, int stop_fd, const void *context)
{
    const struct settings *settings = context;
    AUTO_FREE char *folder =
        realpath(settings->pid ? label_of("/proc/%" PRIu64 "/cwd", settings->pid).text : ".", NULL);
    const struct reading reading = {{&(struct log_source){log_fd, "strace's log"}, 1},
                                    .first_folder = folder,
                                    .stop_fd = stop_fd,
                                    .is_live = true};
    struct error error = {0};
    if (fit_logs(settings, reading, &error))
        return STATUS_OK;
    console_say(*error.code ? "no workload was written: %s [%s]" : "no workload was written: %s",
                error.message, error.code);
    return error.status;
}

static bool check(const struct settings *settings, struct error *error)
{
    const struct strings *command = &settings->operands;
    if (!fit_check_settings(settings, error))
        return false;
    if (!settings->output)
        return refuse(error, "missing-option",
                      "name the workload file to write with --output, as in --output mine.xml");
    if (!is_folder(settings->root))
        return refuse(error, "not-a-folder", "--root: %s is not a folder", settings->root);
    if ((settings->pid > 0) == (command->count > 0))
        return refuse(
            error, "conflicting-options",
            "record needs exactly one thing to trace: give either a command after --, or --pid");
    AUTO_FREE char *strace = spawn_find("strace");
    AUTO_FREE char *program = command->count ? spawn_find(command->items[0]) : NULL;
    if (!strace)
        return refuse(error, "missing-program",
                      "record needs the program strace; install the strace package");
    if (settings->pid && kill((pid_t)settings->pid, 0) < 0)
        return refuse(error, "cannot-trace",
                      "cannot trace process %" PRIu64
                      ": %m; check --pid, and use sudo for another user's process",
                      settings->pid);
    if (command->count && !program)
        return refuse(error, "missing-program", "cannot find the program %s", command->items[0]);
    return true;
}

/* A shell script stops at Ctrl-C only if its command died of that. */
static void die_of_interrupt(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    raise(SIGINT);
}

static bool record(const struct settings *settings, struct error *error)
{
    const struct tracing tracing = {
        &settings->operands, (pid_t)settings->pid, seconds_of(settings->to_ns), read_log, settings,
        console_notice};
    struct tracing_outcome outcome = {0};
    if (!check(settings, error))
        return false;
    if (settings->pid && !settings->to_ns)
        console_say("tracing process %" PRIu64 " until it ends; Ctrl-C writes the workload from "
                    "the trace so far, and leaves the process running",
                    settings->pid);
    if (!tracer_run(&tracing, &outcome, error))
        return false;
    if (outcome.was_interrupted)
        die_of_interrupt();
    if (outcome.reader_status && outcome.program_status)
        console_say("the program ended with status %d", outcome.program_status);
    if (outcome.reader_status > STATUS_REFUSED)
        return fail(
            error,
            "no workload was written: the process that analyses the trace ended with status %d",
            outcome.reader_status);
    *error =
        (struct error){.status = (enum exit_status)(
                           outcome.reader_status ? outcome.reader_status : outcome.program_status)};
    return error->status == STATUS_OK;
}

const struct command_spec record_command = {
    .name = "record",
    .id = COMMAND_RECORD,
    .operands = "--root DIR --output FILE -- COMMAND...",
    .summary = "Trace a program with strace, and write a workload that behaves like it",
    .details = "One job of the new workload stands for one copy of the program. record exits with "
               "the program's own status, unless it could write no workload.",
    .examples = "  # Run a training script, and model its I/O under /data\n"
                "  aiload record --root /data --output mine.xml -- python train.py\n"
                "  # Model two minutes of a database that is running\n"
                "  aiload record --root /var/lib/mysql --output db.xml --pid 1234 --to 2m",
    .main_options = "root output pid from to iodepth",
    .run = record,
};
