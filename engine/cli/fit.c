#include "engine/cli/fit.h"

#include <libgen.h>

#include "config/base/file_kind.h"
#include "config/base/files.h"
#include "engine/host/resources.h"
#include "reports/sections/fit.h"

bool fit_check_settings(const struct settings *settings, struct error *error)
{
    const char *output = settings->output;
    if (!settings->root)
        return refuse(error, "missing-option",
                      "--root is required: name the folder that holds the program's data, as in "
                      "--root /data");
    if (settings->to_ns && settings->from_ns >= settings->to_ns)
        return refuse(error, "bad-value",
                      "--to must come after --from; both count from the start of the trace");
    if (!output)
        return true;
    struct stat status;
    if (text_ends_with(output, "/") || (lstat(output, &status) == 0 && !S_ISREG(status.st_mode)))
        return refuse(error, "bad-value",
                      "--output: '%s' is not a regular file; name a file, as in --output mine.xml",
                      output);
    AUTO_FREE char *copy = xstrdup(output);
    const char *folder = dirname(copy);
    errno = ENOTDIR; /* This is the cause if no call fails. */
    if (access(folder, W_OK | X_OK) < 0 || !is_folder(folder))
        return refuse(error, "unwritable", "cannot write %s: %m", output);
    return true;
}

static bool show(const struct settings *settings, const struct fit *fit, struct error *error)
{
    if (settings->output) {
        AUTO_FREE char *folder = xstrdup(settings->output);
        if (!file_replace(dirname(folder), basename(settings->output), fit->workload, error))
            return false;
    }
    if (settings->json)
        return console_emit(fields_format(&fit_fields, fit), error);
    if (!settings->output && !console_emit(xstrdup(fit->workload), error))
        return false;
    AUTO_FREE char *summary = fit_report_text(fit);
    fputs(summary, stderr);
    if (settings->output)
        console_say("the workload is in %s", settings->output);
    return true;
}

bool fit_logs(const struct settings *settings, struct reading reading, struct error *error)
{
    const struct span_choice choice = {
        settings_given(settings, SETTING(from_ns)) ? seconds_of(settings->from_ns) : NAN,
        settings->to_ns ? seconds_of(settings->to_ns) : NAN,
        settings->duration_ns ? seconds_of(settings->duration_ns) : NAN};
    AUTO(trace) trace = {0};
    AUTO(fit) fit = {0};
    reading.root = settings->root;
    reading.pid = (uint32_t)settings->pid;
    reading.iodepth = (uint32_t)settings->iodepth;
    reading.until_s = settings->duration_ns ? 0 : seconds_of(settings->to_ns);
    if (!logs_read(&reading, &trace, error) || !fit_make(&fit, &trace, choice, error))
        return false;
    return show(settings, &fit, error);
}

static bool fit(const struct settings *settings, struct error *error)
{
    if (!fit_check_settings(settings, error))
        return false;
    resources_allow_descriptors(); /* strace -ff leaves a log for each task. */
    AUTO_FREE struct log_sources sources = {0};
    EACH(name, settings->operands) {
        const bool is_input = text_equal(*name, "-");
        const int fd = is_input ? dup(STDIN_FILENO) : open(*name, O_RDONLY | O_CLOEXEC);
        struct stat log;
        if (fd < 0 || fstat(fd, &log) < 0)
            return refuse(error, "unreadable", "cannot read %s: %m", *name);
        *APPEND(sources) = (struct log_source){fd, is_input ? "standard input" : *name};
        struct stat output;
        if (settings->output && stat(settings->output, &output) == 0 &&
            output.st_ino == log.st_ino && output.st_dev == log.st_dev)
            return refuse(error, "would-overwrite",
                          "--output would replace the trace %s; name another file", *name);
    }
    AUTO_FREE char *here = get_current_dir_name();
    AUTO_FREE char *folder = settings->cwd ? path_resolve(here, settings->cwd) : NULL;
    if (fit_logs(settings, (struct reading){sources, .first_folder = folder, .stop_fd = -1}, error))
        return true;
    if (!text_is_one_of(error->code, "bad-trace unreadable too-large"))
        return false;
    EACH(name, settings->operands)
        if (file_kind_explain(*name, AS_TRACE, error))
            break;
    return false;
}

const struct command_spec fit_command = {
    .name = "fit",
    .id = COMMAND_FIT,
    .operands = "--root DIR TRACE...",
    .min_operands = 1,
    .summary = "Write a workload from existing strace or fio logs",
    .details = "A TRACE is a log of strace or of fio's --write_iolog, as plain text or compressed "
               "with zstd. A TRACE of - reads standard input.",
    .examples = "  # Trace a program, then model its I/O under /data\n"
                "  strace -f -ttt -T -y -s 0 -o train.log python train.py\n"
                "  aiload fit --root /data train.log >mine.xml\n"
                "  # Use only minutes 1 to 5 of several compressed logs\n"
                "  aiload fit --root /data --from 1m --to 5m --output mine.xml trace.*.zst",
    .main_options = "root output from to iodepth duration cwd",
    .run = fit,
};
