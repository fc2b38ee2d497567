/* Writes the man page, the reference page or the bash completion from the tables of commands and
 * settings, so that none of them can drift from the program. Used by the build only. */

#include "config/base/embedded.h"
#include "config/base/units.h"
#include "config/options.h"
#include "config/version.h"
#include "engine/cli/command.h"

/* A setting has one entry for each meaning that it has. */
struct entry {
    const struct setting *setting;
    char *synopsis, *explanation, *takers;
};

static void print_entry(const struct setting *setting, const struct special_help *special,
                        void (*print)(const struct entry *))
{
    AUTO(strings) names = {0};
    EACH_COMMAND(command)
        if ((setting->commands & command->id) &&
            option_special_help(setting, command->id) == special)
            strings_add(&names, command->name);
    AUTO_FREE char *synopsis = option_synopsis(setting, special);
    AUTO_FREE char *explanation = option_explanation(setting, special);
    AUTO_FREE char *takers =
        setting->commands == UINT32_MAX ? xstrdup("all") : strings_join(&names, ", ");
    print(&(struct entry){
        .setting = setting, .synopsis = synopsis, .explanation = explanation, .takers = takers});
}

static void print_entries(void (*print)(const struct entry *))
{
    EACH_PUBLIC_SETTING(setting) {
        print_entry(setting, NULL, print);
        EACH_IN_ARRAY(special, setting->special)
            if (special->commands)
                print_entry(setting, special, print);
    }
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

static void print_man_entry(const struct entry *entry)
{
    print_roff(".TP\n.B ", *entry->synopsis ? entry->synopsis : entry->setting->rc_key);
    printf("\\&");
    print_escaped(entry->explanation, "-\\");
    printf(".\nCommands: %s.\n", entry->takers);
    if (entry->setting->rc_key)
        printf("rc key: %s.\n", entry->setting->rc_key);
}

static void write_man(void)
{
    puts(".TH AILOAD 1 \"\" \"aiload " AILOAD_VERSION "\"");
    fputs(embedded_text("config/package/manual-opening.roff"), stdout);
    puts(".SH COMMANDS");
    EACH_COMMAND(command) {
        print_roff(".TP\n.B ",
                   label_of("aiload %s [options] %s", command->name, command->operands).text);
        print_roff("", label_of("%s.", command->summary).text);
        if (command->details)
            print_roff("", command->details);
        print_roff(".IP\n.nf\n", command->examples);
        puts(".fi");
    }
    puts(".SH OPTIONS");
    print_entries(print_man_entry);
    fputs(embedded_text("config/package/manual-closing.roff"), stdout);
}

static void print_cell(const char *text, bool code)
{
    printf("| %s", code && *text ? "`" : "");
    print_escaped(text, "|");
    printf("%s ", code && *text ? "`" : "");
}

static void print_markdown_entry(const struct entry *entry)
{
    print_cell(entry->synopsis, true);
    print_cell(text_or(entry->setting->rc_key, ""), true);
    print_cell(entry->takers, false);
    print_cell(entry->explanation, false);
    puts("|");
}

static void write_markdown(void)
{
    puts("<!-- Written by `make docs`; edit the tables in the source, or "
         "config/package/reference.md. -->\n"
         "# Reference\n\nThis page lists every command, option, exit status and limit. For "
         "examples, run\n`aiload COMMAND --help`.\n\n## Commands\n\n| Command | What it does "
         "|\n|---|---|");
    EACH_COMMAND(command) {
        print_cell(label_of("aiload %s %s", command->name, command->operands).text, true);
        print_cell(command->summary, false);
        puts("|");
    }
    puts("\n## Options and rc keys\n\nAn option has several rows if its meaning or default depends "
         "on the command.\n\n| Option | rc key | Commands | Meaning |\n|---|---|---|---|");
    print_entries(print_markdown_entry);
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
