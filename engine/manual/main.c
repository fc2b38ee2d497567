/* Writes the man page, the reference page or the bash completion from the tables of commands and
 * settings, so that none of them can drift from the program. Used by the build only. */

#include "config/base/embedded.h"
#include "config/base/units.h"
#include "config/options.h"
#include "config/version.h"
#include "engine/cli/command.h"

static char *commands_taking(const struct setting *setting)
{
    AUTO(strings) names = {0};
    EACH_COMMAND(command)
        if (setting->commands & command->id)
            strings_add(&names, command->name);
    return setting->commands == UINT32_MAX ? xstrdup("all") : strings_join(&names, ", ");
}

/* Prints `text`, with a backslash before each of the `special` characters. */
static void print_escaped(const char *text, const char *special)
{
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_roff(const char *request, const char *text)
{
    printf("%s\\&", request);
    print_escaped(text, "-\\");
    putchar('\n');
}

static void write_man(void)
{
    puts(".TH AILOAD 1 \"\" \"aiload " AILOAD_VERSION "\"");
    fputs(embedded_text("config/package/manual-opening.roff"), stdout);
    puts(".SH COMMANDS");
    EACH_COMMAND(command) {
        print_roff(".TP\n.B ",
                   label_of("aiload %s [options] %s", command->name, command->operands).text);
        print_roff("", command->summary);
        print_roff(".IP\n.nf\n", command->examples);
        puts(".fi");
    }
    puts(".SH OPTIONS");
    EACH_PUBLIC_SETTING(setting) {
        AUTO_FREE char *synopsis = option_synopsis(setting);
        AUTO_FREE char *explanation = option_explanation(setting);
        AUTO_FREE char *takers = commands_taking(setting);
        print_roff(".TP\n.B ", *synopsis ? synopsis : setting->rc_key);
        printf("\\&");
        print_escaped(explanation, "-\\");
        printf(".\nCommands: %s.\n", takers);
        if (setting->rc_key)
            printf("rc key: %s.\n", setting->rc_key);
    }
    fputs(embedded_text("config/package/manual-closing.roff"), stdout);
}

static void print_cell(const char *text, bool code)
{
    printf("| %s", code && *text ? "`" : "");
    print_escaped(text, "|");
    printf("%s ", code && *text ? "`" : "");
}

static void write_markdown(void)
{
    puts("<!-- Written by `make docs`; edit the tables in the source, or "
         "config/package/reference.md. -->\n"
         "# Reference\n\n## Commands\n\n| Command | Job |\n|---|---|");
    EACH_COMMAND(command) {
        print_cell(label_of("aiload %s %s", command->name, command->operands).text, true);
        print_cell(command->summary, false);
        puts("|");
    }
    puts("\n## Options and rc keys\n\n| Option | rc key | Commands | Meaning |\n|---|---|---|---|");
    EACH_PUBLIC_SETTING(setting) {
        AUTO_FREE char *synopsis = option_synopsis(setting);
        AUTO_FREE char *explanation = option_explanation(setting);
        AUTO_FREE char *takers = commands_taking(setting);
        print_cell(synopsis, true);
        print_cell(text_or(setting->rc_key, ""), true);
        print_cell(takers, false);
        print_cell(explanation, false);
        puts("|");
    }
    printf("\n%s", embedded_text("config/package/reference.md"));
}

static void write_completion(void)
{
    printf("_aiload() {\n  local words=\n  case $COMP_CWORD:${COMP_WORDS[1]}:$3 in\n  1:*) "
           "words='--help --version");
    EACH_COMMAND(command)
        printf(" %s", command->name);
    puts("' ;;");
    EACH_SETTING(setting) {
        if (!setting->choices)
            continue;
        printf("  *:--%s) words='", setting->option);
        for (const char *const *choice = setting->choices; *choice; choice++)
            printf(" %s", *choice);
        puts("' ;;");
    }
    EACH_COMMAND(command) {
        printf("  *:%s:*) [[ $2 != -* ]] || words='", command->name);
        EACH_SETTING(setting)
            if (setting->option && (setting->commands & command->id))
                printf(" --%s", setting->option);
        puts("' ;;");
    }
    puts("  esac\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\ncomplete -o "
         "default -F _aiload aiload aiload-mpi");
}

int main(int argc, char **argv)
{
    const char *kind = argc == 2 ? argv[1] : "";
    if (text_equal(kind, "man"))
        write_man();
    else if (text_equal(kind, "markdown"))
        write_markdown();
    else if (text_equal(kind, "bash"))
        write_completion();
    else
        return STATUS_REFUSED;
    return fflush(stdout) == 0 ? STATUS_OK : STATUS_FAILED;
}
