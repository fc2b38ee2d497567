#include "config/base/file_kind.h"

#include <regex.h>

#include "config/base/files.h"
#include "config/base/words.h"

#define HEAD_BYTES 16384
#define ROLE(role) (1U << (role))

struct file_kind {
    const char *name;
    const char *advice; /* what such a file is good for, or NULL */
    unsigned suits;     /* the roles whose reader's own message is the better one */
};

static const struct file_kind folder = {.name = "a folder"};
static const struct file_kind binary = {.name = "a binary file", .suits = ROLE(AS_DIAGRAM)};
static const struct file_kind image = {.name = "an image", .suits = ROLE(AS_DIAGRAM)};
static const struct file_kind pdf = {.name = "a PDF document"};
static const struct file_kind zip = {.name = "a ZIP archive or an office document"};
static const struct file_kind gzip = {
    .name = "a compressed file", .advice = "Unpack it first", .suits = ROLE(AS_REQUESTS)};
static const struct file_kind packed = {.name = "a compressed file", .advice = "Unpack it first"};
static const struct file_kind zstd = {.name = "a compressed file",
                                      .advice = "Unpack it with `zstd -d`",
                                      .suits = ROLE(AS_TRACE) | ROLE(AS_REQUESTS)};
static const struct file_kind html = {.name = "an HTML page", .suits = ROLE(AS_TABLE)};
static const struct file_kind json = {.name = "a JSON file",
                                      .suits = ROLE(AS_RESULT) | ROLE(AS_REQUESTS)};
static const struct file_kind yaml = {
    .name = "a YAML file",
    .advice = "aiload reads YAML only as a workload of DLIO, given to --workload"};
static const struct file_kind fio_job = {.name = "a fio job file"};
static const struct file_kind fio_output = {.name = "the output of fio"};
static const struct file_kind fio_log = {.name = "a fio I/O log",
                                         .advice = "`aiload fit` makes a workload from it",
                                         .suits = ROLE(AS_TRACE)};
static const struct file_kind strace_log = {.name = "a strace log",
                                            .advice = "`aiload fit` makes a workload from it",
                                            .suits = ROLE(AS_TRACE)};
static const struct file_kind rc_file = {
    .name = "an rc file", .advice = "Give it with -r", .suits = ROLE(AS_RC)};
static const struct file_kind workload = {.name = "a workload",
                                          .advice = "Give it to `aiload run --workload`",
                                          .suits = ROLE(AS_WORKLOAD)};
static const struct file_kind sut = {
    .name = "a SUT file", .advice = "Give it with --sut", .suits = ROLE(AS_SUT)};
static const struct file_kind sfssum = {.name = "an sfssum file",
                                        .advice = "`aiload import` makes a result from it",
                                        .suits = ROLE(AS_TABLE)};
static const struct file_kind result = {
    .name = "an aiload result", .advice = "`aiload report` shows it", .suits = ROLE(AS_RESULT)};
static const struct file_kind sweep = {.name = "an aiload sweep",
                                       .advice = "`aiload report` shows a sweep from its folder"};

static const struct file_kind datasheet = {
    .name = "an aiload datasheet",
    .advice = "`aiload report` shows it, `aiload datasheet --resume` finishes it, and its folder "
              "parts holds its results"};

static const struct {
    const char *name, *advice;
} roles[] = {
    [AS_WORKLOAD] =
        {"a workload",
         "--workload takes an XML file, a YAML file of DLIO or a built-in name; `aiload "
         "workloads` lists the names"},
    [AS_SUT] = {"a SUT file",
                "--sut takes the XML file that `aiload inventory --template DIR` writes"},
    [AS_RC] = {"an rc file", "-r takes a text file of KEY=value lines"},
    [AS_RESULT] = {"a result", "A result is a folder that holds result.json, such as "
                               "results/NAME, or that file itself"},
    [AS_TABLE] = {"a table of results",
                  "import takes an sfssum file, or the text of a published table"},
    [AS_TRACE] = {"a trace", "fit takes logs of strace or of fio's --write_iolog, as plain text "
                             "or compressed with zstd"},
    [AS_REQUESTS] =
        {"a trace of requests",
         "--trace takes a JSON object on each line, as plain text or compressed with gzip or zstd"},
    [AS_DIAGRAM] = {"a diagram", "A diagram is a PNG, JPEG or SVG image"},
};

#define LINE "[^\n]*\n"
#define SPACE "[[:space:]]*"
/* The start of a text, past blank lines and comments. */
#define FIRST_LINE "^([[:space:]]|[#;]" LINE ")*"
#define ROOT_ELEMENT "^([[:space:]]|<[?][^>]*>|<![A-Za-z][^>]*>|<!--([^-]|-[^-])*-->)*<"
#define YAML_KEY "[a-z_][A-Za-z0-9_.-]*:"

/* The first that matches counts. */
static const struct {
    const struct file_kind *kind;
    const char *pattern;
    int flags;
} signs[] = {
    {&gzip, "^\x1f\x8b", 0},
    {&packed,
     "^(\xfd"
     "7zXZ|BZh[1-9]1AY)",
     0},
    {&zstd, "^(\\(\xb5/\xfd|P\\*M\x18)", 0},
    {&zip, "^PK\x03\x04", 0},
    {&pdf, "^%PDF-", 0},
    {&image, "^(\x89PNG|\xff\xd8\xff)", 0},
    {&image, ROOT_ELEMENT "svg[[:space:]>]", 0},
    {&workload, ROOT_ELEMENT "workload[[:space:]/>]", REG_ICASE},
    {&sut, ROOT_ELEMENT "sut[[:space:]/>]", REG_ICASE},
    {&sfssum, ROOT_ELEMENT "[^>]*>.*<business_metric>", REG_ICASE},
    {&html, ROOT_ELEMENT "(html|!doctype html)[[:space:]>]", REG_ICASE},
    {&fio_output, "^" SPACE "[{]" SPACE "\"fio version\"", 0},
    {&sweep, "^" SPACE "[{][^{]*\"kind\": *\"sweep\"", 0},
    {&datasheet, "^" SPACE "[{][^{]*\"kind\": *\"datasheet\"", 0},
    {&result, "^" SPACE "[{][^{]*\"kind\": *\"(run|search|baseline|import)\"", 0},
    {&json, "^" SPACE "[{]" SPACE "[\"}]", 0},
    {&fio_log, FIRST_LINE "fio version [0-9]+ iolog", 0},
    {&fio_job,
     FIRST_LINE "\\[[^]\n]+]" SPACE "(" LINE ")*[ \t]*(rw|readwrite|bs|ioengine|iodepth|numjobs|"
                "size|filename|directory) *=",
     0},
    {&rc_file, FIRST_LINE "(export )?[A-Z][A-Z0-9_]+ *=", 0},
    {&strace_log, "^(\\[pid +[0-9]+] )?[0-9:. ]*[a-z][a-z0-9_]*\\(.*\\) += (-?[0-9]|[?])",
     REG_NEWLINE},
    {&yaml, FIRST_LINE "(%YAML|---[ \r]*\n)", 0},
    {&yaml, FIRST_LINE YAML_KEY "( " LINE "|\r?\n)([[:space:]]|#" LINE ")*(- |" YAML_KEY ")", 0},
};

static bool matches(const char *text, const char *pattern, int flags)
{
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB | flags) != 0)
        abort();
    const bool found = regexec(&regex, text, 0, NULL, 0) == 0;
    regfree(&regex);
    return found;
}

static const struct file_kind *kind_of_folder(int fd)
{
    if (faccessat(fd, "result.json", F_OK, 0) == 0)
        return &result;
    if (faccessat(fd, "sweep.json", F_OK, 0) == 0)
        return &sweep;
    if (faccessat(fd, "datasheet.json", F_OK, 0) == 0)
        return &datasheet;
    return errno == ENOENT ? &folder : NULL;
}

static const struct file_kind *kind_of(const char *path)
{
    struct stat status;
    /* A pipe cannot be read a second time. */
    if (stat(path, &status) < 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return NULL;
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    if (S_ISDIR(status.st_mode))
        return kind_of_folder(fd);
    char head[HEAD_BYTES + 1] = {0};
    const ssize_t size = file_read_at(fd, head, HEAD_BYTES, 0);
    if (size <= 0)
        return NULL;
    const char *text = head + (text_starts_with(head, "\uFEFF") ? 3 : 0);
    EACH_IN_ARRAY(sign, signs)
        if (matches(text, sign->pattern, sign->flags))
            return sign->kind;
    /* Text in UTF-16 has NUL bytes too, but seldom two in a row. */
    return memmem(head, (size_t)size, "\0\0", 2) ? &binary : NULL;
}

static char *advise_recording(const char *job)
{
    const char *name = basename(job);
    /* The workload must not take the job file's own name. */
    AUTO_FREE char *output = xasprintf("%.*s%s.xml", (int)strcspn(name, "."), name,
                                       text_ends_with(name, ".xml") ? "-workload" : "");
    AUTO(strings) words = {0};
    WORDS_ADD(&words, "aiload", "record", "--root", "DIR", "--output", output, "--", "fio", job);
    AUTO_FREE char *command = strings_as_command(&words);
    return xasprintf("To make a workload from it, run `%s`, where DIR holds the job's files",
                     command);
}

static char *advise(const char *path, const struct file_kind *kind, enum file_role role)
{
    if (kind == &fio_job)
        return advise_recording(path);
    if (kind->advice)
        return xasprintf("%s. %s", kind->advice, roles[role].advice);
    return xstrdup(roles[role].advice);
}

bool file_kind_explain(const char *path, enum file_role role, struct error *error)
{
    const struct file_kind *kind = error->status == STATUS_REFUSED ? kind_of(path) : NULL;
    if (!kind || (kind->suits & ROLE(role)))
        return false;
    const struct error first = *error;
    AUTO_FREE char *advice = advise(path, kind, role);
    error_set_refusal(error, first.code, "%s is %s, not %s. %s", path, kind->name, roles[role].name,
                      advice);
    return true;
}
