#include "engine/cli/command.h"
#include "engine/cli/outcome.h"
#include "engine/cli/supervisor.h"
#include "engine/datasheet/course.h"
#include "reports/datasheet/page.h"

static void say_what_next(const struct datasheet *sheet)
{
    console_say("the page is %s/datasheet.html", sheet->folder);
    if (datasheet_count_sections(sheet, SECTION_PENDING))
        outcome_say_how_to_continue("aiload datasheet --resume", sheet->folder);
    else if (datasheet_count_sections(sheet, SECTION_DID_NOT_FIT))
        outcome_say_command(
            "to measure what did not fit, add a longer --time-limit or a larger --max-space to",
            "aiload datasheet --resume", sheet->folder);
    else if (datasheet_count_sections(sheet, SECTION_FAILED))
        outcome_say_command("to try the failed parts again", "aiload datasheet --resume",
                            sheet->folder);
}

static bool datasheet(const struct settings *settings, struct error *error)
{
    supervisor_start(STOP_WHEN_TIDY); /* It has its files to remove. */
    AUTO(sitting) sitting = {0};
    if (!sitting_open(&sitting, settings, &supervised_observer, error))
        return false;
    const struct datasheet *sheet = &sitting.sheet;
    if (!datasheet_count_sections(sheet, SECTION_PENDING))
        console_say("nothing to resume: the datasheet is complete");
    const bool good = course_run(&sitting, error);
    const bool is_shown = console_emit(
        datasheet_render(sheet, settings->json ? FORMAT_JSON : FORMAT_TEXT, sheet->folder),
        good ? error : IGNORED);
    say_what_next(sheet);
    return good && is_shown;
}

const struct command_spec datasheet_command = {
    .name = "datasheet",
    .id = COMMAND_DATASHEET,
    .operands = "DIR",
    .max_operands = 1,
    .summary = "Get all the answers for one mount or bucket on one page, in 15 minutes",
    .details = "aiload measures the raw limits, AI_Jobs, training on large and on small files, "
               "checkpoints, model loading and a KV cache. The page says what limits each answer, "
               "how sure it is, and what is worth changing. The test files are removed after each "
               "part, and the data sets of other runs are left alone.",
    .examples =
        "  # Measure a new server's storage\n"
        "  aiload datasheet /mnt/test\n"
        "  # Take less time and space, and store the result in results/server-a\n"
        "  aiload datasheet --time-limit 5m --max-space 20G -s server-a /mnt/test\n"
        "  # Measure a bucket, with the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY\n"
        "  aiload datasheet --endpoint http://127.0.0.1:9000 s3://bench/try\n"
        "  # Finish one that was stopped\n"
        "  aiload datasheet --resume results/NAME",
    .main_options = "time-limit max-space suffix resume",
    .run = datasheet,
};
