#include "engine/cli/help.h"

#include "config/options.h"

#define HELP_COLUMNS 100

static const struct {
    const char *question;
    uint32_t commands;
} questions[] = {
    {"How much load can this storage carry?",
     COMMAND_DATASHEET | COMMAND_SEARCH | COMMAND_RUN | COMMAND_PLAN | COMMAND_BASELINE},
    {"Which configuration is better, and did anything get worse?",
     COMMAND_SWEEP | COMMAND_COMPARE | COMMAND_HISTORY},
    {"What does a result say, and can I hand it to a customer?",
     COMMAND_REPORT | COMMAND_CHECK | COMMAND_INVENTORY | COMMAND_IMPORT},
    {"Which workloads are there, and how do I emulate my own program?",
     COMMAND_WORKLOADS | COMMAND_RECORD | COMMAND_FIT},
    {"How do I set up the storage, and clean up afterwards?",
     COMMAND_PROVISION | COMMAND_PRECONDITION | COMMAND_TEARDOWN | COMMAND_CLEAN},
};

static const char *const topic_headings[TOPIC_COUNT] = {
    [TOPIC_LOAD] = "Load and duration",
    [TOPIC_TRAINING] = "Training workloads",
    [TOPIC_INFERENCE] = "Inference workloads",
    [TOPIC_SEARCH] = "Searching for the highest load",
    [TOPIC_IO] = "How I/O is done",
    [TOPIC_BUCKETS] = "Buckets (s3://BUCKET/PREFIX in place of DIR)",
    [TOPIC_BUILDING] = "Building the file system",
    [TOPIC_COMPARING] = "What to compare, and how",
    [TOPIC_RESULTS] = "Results",
    [TOPIC_OTHER] = "Other options",
};

static const char exit_statuses[] =
    "Exit status:\n"
    "  0      Success.\n"
    "  1      Something failed during the work. The last message says what.\n"
    "  2      Refused before any work: a wrong option, a bad file, or too little space or memory.\n"
    "  3      Finished, and the answer is no: a load point was invalid, a search found no valid "
    "load,\n"
    "         a result does not conform to the run rules, flash did not reach a steady state, or\n"
    "         --fail-if-worse found a regression.\n"
    "  4      Finished, but undecided: --fail-if-worse could neither show a regression nor rule "
    "one\n"
    "         out. The last line says what would decide it, which is usually more runs or more "
    "time.\n"
    "  128+N  Stopped by signal N. Ctrl-C gives 130.\n";

static void add_wrapped(struct strings *lines, int indent, const char *text)
{
    const size_t width = (size_t)(HELP_COLUMNS - indent);
    while (*text) {
        const char *space = strlen(text) > width ? memrchr(text, ' ', width + 1) : NULL;
        const size_t length = space ? (size_t)(space - text) : strlen(text);
        strings_addf(lines, "%*s%.*s", indent, "", (int)length, text);
        text += length + (space != NULL);
    }
}

char *help_overview(void)
{
    AUTO(strings) lines = {0};
    strings_add(
        &lines,
        "aiload emulates the storage load of AI pipelines and training, to find how much a storage "
        "system\n"
        "can carry. Its results are not SPEC results.\n\n"
        "Usage: aiload COMMAND [options] ...\n\n"
        "Start here:\n"
        "  aiload datasheet /mnt/test         get all the answers on one page, in 15 minutes\n"
        "  aiload run --quick /mnt/test       take a first look, in under a minute\n"
        "  aiload search --quick /mnt/test    find the highest load, in about five minutes\n"
        "  aiload clean /mnt/test             remove the test files that run and search keep");
    EACH_IN_ARRAY(group, questions) {
        strings_addf(&lines, "\n%s", group->question);
        EACH_COMMAND(command)
            if (group->commands & command->id)
                strings_addf(&lines, "  %-12s %s", command->name, command->summary);
    }
    strings_addf(&lines, "\n%s", exit_statuses);
    strings_add(
        &lines,
        "aiload COMMAND --help gives examples and options. aiload --version prints the version.\n");
    return strings_join(&lines, "\n");
}

static void add_option(struct strings *lines, const struct setting *setting, enum command command)
{
    const struct special_help *special = option_special_help(setting, command);
    AUTO_FREE char *synopsis = option_synopsis(setting, special);
    AUTO_FREE char *explanation = option_explanation(setting, special);
    if (!*synopsis)
        strings_addf(lines, "  %s= (only in an rc file)", setting->rc_key);
    else if (setting->rc_key && (SETTING(rc_file)->commands & command))
        strings_addf(lines, "  %-40s rc key: %s", synopsis, setting->rc_key);
    else
        strings_addf(lines, "  %s", synopsis);
    add_wrapped(lines, 6, explanation);
}

static bool is_operand(const struct setting *setting)
{
    return !setting->option && setting->argument;
}

static void add_main_options(struct strings *lines, const struct command_spec *command)
{
    AUTO(strings) names = strings_of(text_or(command->main_options, ""), " ");
    AUTO(strings) section = {0};
    EACH_SETTING(setting)
        if (is_operand(setting) && (setting->commands & command->id))
            add_option(&section, setting, command->id);
    EACH(name, names)
        EACH_SETTING(setting)
            if (text_equal(setting->option, *name) && (setting->commands & command->id))
                add_option(&section, setting, command->id);
    if (section.count)
        strings_add(lines, "\nMain options:");
    strings_extend(lines, &section);
}

static void add_topic(struct strings *lines, const struct command_spec *command, enum topic topic)
{
    AUTO(strings) section = {0};
    EACH_PUBLIC_SETTING(setting) {
        const bool is_main =
            setting->option && text_is_one_of(setting->option, text_or(command->main_options, ""));
        if (setting->topic == topic && (setting->commands & command->id) && !is_main &&
            !is_operand(setting))
            add_option(&section, setting, command->id);
    }
    if (section.count)
        strings_addf(lines, "\n%s:", topic_headings[topic]);
    strings_extend(lines, &section);
}

static bool takes(const struct command_spec *command, enum value_type type)
{
    EACH_SETTING(setting)
        if (setting->type == type && (setting->commands & command->id))
            return true;
    return false;
}

char *help_for(const struct command_spec *command)
{
    AUTO(strings) lines = {0};
    strings_addf(&lines, "%s.", command->summary);
    add_wrapped(&lines, 0, text_or(command->details, ""));
    strings_addf(&lines, "\nUsage: aiload %s [options] %s\n\nExamples:\n%s", command->name,
                 command->operands, command->examples);
    add_main_options(&lines, command);
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        add_topic(&lines, command, topic);
    strings_add(&lines, "");
    if (takes(command, VALUE_SIZE))
        strings_add(&lines, "A SIZE takes K, M, G or T, which are powers of 1024.");
    if (takes(command, VALUE_TIME))
        strings_add(&lines, "A TIME takes s, m or h. A plain number is in seconds.");
    strings_add(&lines, "aiload --help explains the exit statuses.\n");
    return strings_join(&lines, "\n");
}
