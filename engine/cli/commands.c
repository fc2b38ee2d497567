#include "engine/cli/command.h"

const struct command_spec *const command_table[] = {
    &run_command,       &plan_command,      &search_command,
    &workloads_command, &record_command,    &fit_command,
    &baseline_command,  &report_command,    &check_command,
    &import_command,    &compare_command,   &sweep_command,
    &history_command,   &inventory_command, &provision_command,
    &teardown_command,  &clean_command,     NULL};
