#include "reports/system/contradictions.h"

#include "config/base/json.h"
#include "reports/system/autofill.h"
#include "reports/system/claims.h"
#include "reports/system/marks.h"
#include "reports/system/mount.h"
#include "reports/system/sut.h"
#include "reports/system/sut_rows.h"

/* Memory that a kernel may use is rounded to a tenth of a GiB in the template. */
#define MEMORY_SLACK_GIB 0.1

static DEFINE_FIELDS(contradiction, FIELD(contradiction, element), WHOLE(contradiction, item),
                     FIELDS(contradiction, stated, measured, sentence));
DEFINE_LIST_FIELDS(contradictions, contradiction);

struct inquiry {
    json_object *stated, *measured; /* each shaped like a record's "sut" */
    struct mounts mounts;
    struct contradictions found;
};

/* A note has a row too, whose number is NAN. */
static void contradict(struct inquiry *inquiry, const struct sut_row *row, const char *what,
                       const char *stated, const char *measured)
{
    AUTO_FREE char *truth = xasprintf(*measured ? "'%s'" : "no such thing", measured);
    *APPEND(inquiry->found) = (struct contradiction){
        .element = xstrdup(row->element),
        .item = row->number,
        .stated = xstrdup(stated),
        .measured = xstrdup(measured),
        .sentence = xasprintf(
            "The SUT file contradicts what was measured: in <%s>, %s is '%s', but the run "
            "had %s.",
            row->element, what, stated, truth)};
}

/* On a local mount "the server" is this machine. */
static bool is_about_another_machine(const struct inquiry *inquiry, const char *text)
{
    return claim_mentions(text, "controller switch hba") ||
           (mounts_are_remote(inquiry->mounts) && !claim_mentions(text, "client clients") &&
            claim_mentions(text, "server servers filer export exports appliance array node nodes"));
}

static bool is_named_in(const struct mount *mount, const char *text)
{
    AUTO(strings) words = strings_of(text, " ,;:()");
    return text_equal(text, mount->mount_point) || strings_contain(&words, mount->mount_point) ||
           strings_contain(&words, mount->path);
}

/* Words that name some of the mounts are about those. Otherwise any one may bear them out. */
static void check_options(struct inquiry *inquiry, const struct sut_row *row, const char *words)
{
    const char *context = row->text;
    bool names_a_path = *context == '/' || strstr(context, " / ") || strstr(context, " /mnt");
    EACH(mount, inquiry->mounts)
        names_a_path |= is_named_in(mount, context);
    AUTO_FREE char *wrong = NULL;
    const char *options = NULL;
    EACH(mount, inquiry->mounts) {
        if (!mount->options || (names_a_path && !is_named_in(mount, context)))
            continue;
        free(wrong);
        options = mount->options;
        wrong = claim_wrong_option(words, isnan(row->number), options);
        if (!wrong)
            return;
    }
    if (wrong)
        contradict(inquiry, row, "a mount option", wrong, options);
}

static void add_fact(struct sut_rows *facts, const char *name, const char *value)
{
    if (value)
        *APPEND(*facts) = (struct sut_row){.name = name, .value = value, .text = ""};
}

/* Each detected row of the list, also under the other names that people give it. */
static void add_detected_facts(struct sut_rows *facts, json_object *measured, const char *element)
{
    static const char *const synonyms[][2] = {
        {"SMT", "Hyper-Threading"},        {"CPU governor", "scaling_governor"},
        {"CPU governor", "Governor"},      {"Transparent huge pages", "transparent_hugepage"},
        {"Transparent huge pages", "THP"}, {"Read-ahead", "read_ahead_kb"},
        {"I/O scheduler", "Scheduler"}};
    AUTO_FREE struct sut_rows rows = sut_rows_of(measured, element);
    EACH(row, rows) {
        *APPEND(*facts) = *row;
        EACH_IN_ARRAY(names, synonyms)
            if (text_equal(row->name, (*names)[0]))
                add_fact(facts, (*names)[1], row->value);
    }
}

/* A row may also be one option, with its value or as a switch. */
static char *row_as_option(const char *name, const char *value)
{
    if (strpbrk(name, " .,/"))
        return xstrdup("");
    if (!*value || text_is_one_of(value, "on On yes Yes enabled Enabled true set"))
        return xstrdup(name);
    return xasprintf("%s=%s", name, value);
}

static void check_setting(struct inquiry *inquiry, const struct sut_row *row, struct sut_rows facts)
{
    bool names_a_mount = false;
    EACH(mount, inquiry->mounts)
        names_a_mount |= text_equal(row->text, mount->mount_point);
    if (!names_a_mount && !claim_names(row->name, "NUMA nodes") &&
        (is_about_another_machine(inquiry, row->name) ||
         is_about_another_machine(inquiry, row->text)))
        return;
    if (strcasestr(row->name, "mount") && !strcasestr(row->name, "point")) {
        check_options(inquiry, row, row->value);
        return;
    }
    const char *measured = NULL;
    EACH(fact, facts) {
        const bool is_of_another_mount =
            names_a_mount && *fact->text == '/' && !text_equal(fact->text, row->text);
        if (is_of_another_mount || !claim_names(row->name, fact->name))
            continue;
        measured = fact->value;
        if (claim_fits_value(row->value, measured))
            return;
    }
    AUTO_FREE char *option = row_as_option(row->name, row->value);
    if (measured)
        contradict(inquiry, row, row->name, row->value, measured);
    else
        check_options(inquiry, row, option);
}

/* `tuned` has the tunables that a sweep set. */
static void check_tuning(struct inquiry *inquiry, const char *element, json_object *tuned)
{
    AUTO_FREE struct sut_rows facts = {0};
    add_detected_facts(&facts, inquiry->measured, "hardware-tuning");
    add_detected_facts(&facts, inquiry->measured, "software-tuning");
    JS_EACH_KEY(name, value, tuned)
        add_fact(&facts, name, js_text(value, ""));
    AUTO(strings) connections = {0}; /* which the facts borrow */
    EACH(mount, inquiry->mounts) {
        if (!mount_is_nfs(mount)) {
            add_fact(&facts, "File system", mount->type);
            continue;
        }
        char *count = mount_option(mount->options, "nconnect");
        strings_take(&connections, count);
        add_fact(&facts, "nconnect", text_or(count, "1"));
    }
    AUTO_FREE struct sut_rows rows = sut_rows_of(inquiry->stated, element);
    EACH(row, rows)
        check_setting(inquiry, row, facts);
}

/* The type of a row of software or of processors, as a detected row would have it. */
static const char *type_of(const struct sut_row *row)
{
    if (claim_names(row->type, "OS") ||
        (claim_names(row->type, "Linux") && !strcasestr(row->name, "kernel")))
        return "Operating system";
    return *row->type ? row->type : "CPU";
}

/* A row that does not say where it belongs may be a server's, if there is one. */
static bool is_same_part(const struct inquiry *inquiry, const struct sut_row *row,
                         const struct sut_row *found)
{
    if (!claim_names(type_of(row), found->type))
        return false;
    return *row->machine ? claim_names(row->machine, found->machine)
                         : !mounts_are_remote(inquiry->mounts);
}

static const char *product_of(const struct sut_row *row)
{
    return text_equal(row->element, "software") ? row->name : row->text;
}

/* For software and processors. Beside a row that fits, the others are of something else. */
static void check_products(struct inquiry *inquiry, const char *element)
{
    AUTO_FREE struct sut_rows rows = sut_rows_of(inquiry->stated, element);
    AUTO_FREE struct sut_rows detected = sut_rows_of(inquiry->measured, element);
    EACH(found, detected) {
        const char *product = product_of(found);
        bool is_stated = false;
        EACH(row, rows) {
            if (!is_same_part(inquiry, row, found) || !claim_fits_product(product_of(row), product))
                continue;
            is_stated = true;
            if (!claim_fits_value(row->count, found->count))
                contradict(inquiry, row, "the number of CPUs", row->count, found->count);
        }
        if (is_stated)
            continue;
        EACH(row, rows)
            if (is_same_part(inquiry, row, found))
                contradict(inquiry, row, text_equal(found->type, "CPU") ? "the CPU" : found->type,
                           product_of(row), product);
    }
}

/* More than was measured may be in a controller or a server, but less cannot be. */
static void check_memory(struct inquiry *inquiry, double usable_gib)
{
    AUTO_FREE struct sut_rows rows = sut_rows_of(inquiry->stated, "memory");
    double stated_gib = 0;
    EACH(row, rows)
        stated_gib += sut_cell_number(row->size_gib) * sut_cell_number(row->count);
    if (rows.count && stated_gib + MEMORY_SLACK_GIB < usable_gib)
        contradict(inquiry, rows.items, "the total", label_of("%g GiB", stated_gib).text,
                   label_of("%.1f GiB", usable_gib).text);
}

static double drives_at_level(struct sut_rows rows, int level)
{
    double count = 0;
    EACH(row, rows)
        if (claim_raid_level(row->protection) == level)
            count += sut_cell_number(row->count);
    return count;
}

/* Only an array that the kernel runs can be seen. Other rows may be of drives that were not used.
 */
static void check_array(struct inquiry *inquiry)
{
    AUTO_FREE struct sut_rows rows = sut_rows_of(inquiry->stated, "storage");
    AUTO_FREE struct sut_rows detected = sut_rows_of(inquiry->measured, "storage");
    const char *protection = detected.count ? detected.items[0].protection : "";
    const int level = claim_raid_level(protection);
    if (level < 0)
        return;
    const double count = drives_at_level(rows, level);
    const double true_count = drives_at_level(detected, level);
    EACH(row, rows) {
        const int own = claim_raid_level(row->protection);
        if (own >= 0 && own != level && count == 0)
            contradict(inquiry, row, "the protection", row->protection, protection);
        if (own == level && islessgreater(count, true_count)) {
            contradict(inquiry, row, "the number of drives", label_of("%g", count).text,
                       label_of("%g", true_count).text);
            return;
        }
    }
}

static bool speaks_of_own_options(const struct inquiry *inquiry, const char *sentence)
{
    /* The "t" is that of "doesn't". */
    return strcasestr(sentence, "mount") && !is_about_another_machine(inquiry, sentence) &&
           !claim_mentions(sentence, "not t no never without instead rather than os boot root");
}

static void check_sentences(struct inquiry *inquiry, struct sut_row *note, char *paragraph)
{
    for (char *sentence = paragraph, *end; sentence; sentence = end) {
        end = strstr(sentence, ". ");
        if (end)
            *end++ = 0;
        note->text = sentence;
        if (speaks_of_own_options(inquiry, sentence))
            check_options(inquiry, note, sentence);
    }
}

static bool is_flagged(const struct inquiry *inquiry, const struct sut_row *row)
{
    EACH(found, inquiry->found)
        if (text_equal(found->element, row->element) && !islessgreater(found->item, row->number))
            return true;
    return false;
}

/* A template that is older than a change to the machine still has the lines of before. */
static void check_lines(struct inquiry *inquiry, const struct sut_field *field, const char *marks)
{
    AUTO(strings) lines = marks_lines(inquiry->stated, field->element);
    AUTO(strings) found = marks_lines(inquiry->measured, field->element);
    for (size_t i = 0; i < lines.count; i++) {
        char *line = lines.items[i];
        struct sut_row row = {.element = field->element,
                              .number = field->attributes ? (double)i + 1 : NAN};
        AUTO_FREE char *successor = marks_successor(marks, &found, field->element, line);
        if (successor && !is_flagged(inquiry, &row))
            contradict(inquiry, &row, "a line from the template", line, successor);
        else if (!successor && !field->attributes && !strings_contain(&found, line))
            check_sentences(inquiry, &row, line);
    }
}

struct contradictions contradictions_find(json_object *record)
{
    json_object *sut = js_get(record, "sut");
    json_object *host = js_get(record, "host");
    if (!sut || !host)
        return (struct contradictions){0};
    AUTO_JSON json_object *measured = autofill_from_host(host);
    AUTO(mounts) mounts = {0};
    fields_load(&mounts_fields, js_get(host, "mounts"), &mounts);
    struct inquiry inquiry = {.stated = sut, .measured = measured, .mounts = mounts};
    check_products(&inquiry, "software");
    check_tuning(&inquiry, "hardware-tuning", js_get(record, "tuned"));
    check_tuning(&inquiry, "software-tuning", js_get(record, "tuned"));
    check_array(&inquiry);
    check_products(&inquiry, "processors");
    check_memory(&inquiry, js_number(host, "memory.total_bytes") / GIB);
    for (const struct sut_field *field = sut_fields; field->element; field++)
        check_lines(&inquiry, field, js_text(sut, MARKS_ELEMENT));
    return inquiry.found;
}
