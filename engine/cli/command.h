/* What a command is. Each is a file of its own, and is listed in commands.c. */
#pragma once

#include "config/settings.h"
#include "engine/cli/console.h"

struct command_spec {
    const char *name;
    enum command id;
    const char *operands;
    size_t min_operands, max_operands; /* a maximum of 0 is none */
    const char *summary;               /* one line, for the list of commands */
    const char *details;      /* a paragraph that follows it in the command's help, or NULL */
    const char *examples;     /* lines of at most 100 columns, each command under a # comment */
    const char *main_options; /* names without dashes, in the order in which the help starts */
    /* To end with STATUS_INVALID and no message, it returns command_verdict(false, error). */
    bool (*run)(const struct settings *settings, struct error *error);
};

extern const struct command_spec run_command, plan_command, report_command, check_command,
    import_command, inventory_command, provision_command, teardown_command, search_command,
    baseline_command, compare_command, sweep_command, clean_command, workloads_command,
    record_command, fit_command, history_command, precondition_command, datasheet_command;
/* In the order of the help. NULL ends it. */
extern const struct command_spec *const command_table[];
#define EACH_COMMAND(command)                                                                      \
    for (const struct command_spec *const *each = command_table, *command; ((command) = *each);    \
         each++)

static inline bool command_verdict(bool passed, struct error *error)
{
    *error = (struct error){.status = STATUS_INVALID};
    return passed;
}
