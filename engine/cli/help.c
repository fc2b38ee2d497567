#include "engine/cli/help.h"

#include "config/options.h"

char *help_overview(void)
{
    AUTO(strings) lines = {0};
    strings_add(&lines, "aiload emulates the storage load of AI image pipelines. Its results are "
                        "not SPEC results.\n\n"
                        "Usage: aiload COMMAND [options] ...\n\nCommands:");
    EACH_COMMAND(command)
        strings_addf(&lines, "  %-10s %s", command->name, command->summary);
    strings_add(
        &lines,
        "\nExamples:\n"
        "  aiload run --quick /mnt/test                    a first look, in under a minute\n"
        "  aiload plan --load 5 --num-runs 15 /mnt/test    what a full ladder needs\n"
        "  aiload run --load 5 --num-runs 15 /mnt/test     that ladder\n\n"
        "aiload COMMAND --help lists a command's options; aiload --version prints the version.\n"
        "Exit status: 0 success, 1 failure, 2 refused before any work, 3 invalid, 4 undecided, "
        "128+N signal N.\n");
    return strings_join(&lines, "\n");
}

char *help_for(const struct command_spec *command)
{
    AUTO(strings) lines = {0};
    strings_addf(&lines, "Usage: aiload %s [options] %s\n\n%s.\n\nOptions, with their rc keys:",
                 command->name, command->operands, command->summary);
    EACH_PUBLIC_SETTING(setting) {
        if (!(setting->commands & command->id))
            continue;
        AUTO_FREE char *synopsis = option_synopsis(setting);
        AUTO_FREE char *explanation = option_explanation(setting);
        const bool has_key = setting->rc_key && (SETTING(rc_file)->commands & command->id);
        if (!*synopsis)
            strings_addf(&lines, "  %s= (rc file only)\n      %s", setting->rc_key, explanation);
        else if (has_key)
            strings_addf(&lines, "  %-36s %s\n      %s", synopsis, setting->rc_key, explanation);
        else
            strings_addf(&lines, "  %s\n      %s", synopsis, explanation);
    }
    strings_addf(
        &lines,
        "\nSizes take K, M, G or T, all powers of 1024. Times take s, m or h.\n\nExamples:\n%s\n",
        command->examples);
    return strings_join(&lines, "\n");
}
