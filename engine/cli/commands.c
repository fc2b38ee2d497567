#include "engine/cli/command.h"

const struct command_spec *const command_table[] = {
    &datasheet_command,    &search_command,   &run_command,       &plan_command,
    &baseline_command,     &sweep_command,    &compare_command,   &history_command,
    &report_command,       &check_command,    &inventory_command, &import_command,
    &workloads_command,    &record_command,   &fit_command,       &provision_command,
    &precondition_command, &teardown_command, &clean_command,     NULL};
