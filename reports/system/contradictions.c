#include "reports/system/contradictions.h"

#include "config/base/json.h"
#include "reports/system/autofill.h"
#include "reports/system/claims.h"
#include "reports/system/mount.h"

/* Memory that a kernel may use is rounded to a tenth of a GiB in the template. */
#define MEMORY_SLACK_GIB 0.1

static DEFINE_FIELDS(contradiction, FIELD(contradiction, element), WHOLE(contradiction, item),
                     FIELDS(contradiction, stated, measured, sentence));
DEFINE_LIST_FIELDS(contradictions, contradiction);

struct inquiry {
    json_object *record, *stated, *measured; /* the last two are shaped alike */
    struct mounts mounts;
    struct contradictions *found;
};

/* A row of a list, or with no `item`, a note. */
struct place {
    const char *element;
    json_object *item;
    size_t index;
};

static void object(const struct inquiry *inquiry, struct place place, const char *what,
                   const char *stated, const char *measured)
{
    *APPEND(*inquiry->found) = (struct contradiction){
        xstrdup(place.element), place.item ? (double)place.index + 1 : NAN, xstrdup(stated),
        xstrdup(measured),
        xasprintf("The SUT file contradicts what was measured: in <%s>, %s is '%s', but the run "
                  "had '%s'.",
                  place.element, what, stated, measured)};
}

static bool is_named_in(const struct mount *mount, const char *text)
{
    AUTO(strings) words = strings_of(text, " ,;:()");
    return text_equal(text, mount->mount_point) || strings_contain(&words, mount->mount_point) ||
           strings_contain(&words, mount->path);
}

/* Words that name some of the mounts are about those. Otherwise any one may bear them out. */
static void check_options(const struct inquiry *inquiry, struct place place, const char *words,
                          const char *context)
{
    const bool names_one = ANY(EACH(mount, inquiry->mounts), is_named_in(mount, context));
    const bool names_a_path = *context == '/' || strstr(context, " / ") || strstr(context, " /mnt");
    AUTO_FREE char *wrong = NULL;
    const char *options = NULL;
    EACH(mount, inquiry->mounts) {
        if (!mount->options || (names_one ? !is_named_in(mount, context) : names_a_path))
            continue;
        free(wrong);
        wrong = claim_wrong_option(words, !place.item, options = mount->options);
        if (!wrong)
            return;
    }
    if (wrong)
        object(inquiry, place, "a mount option", wrong, options);
}

static void add_fact(json_object *facts, const char *name, const char *value)
{
    json_object *fact = value ? js_append(facts, js_new_object()) : NULL;
    js_set_text(fact, "name", name);
    js_set_text(fact, "value", value);
}

/* The detected rows, and what else people put among theirs. */
static json_object *facts_of(const struct inquiry *inquiry)
{
    static const char *const synonyms[][2] = {
        {"SMT", "Hyper-Threading"},        {"CPU governor", "scaling_governor"},
        {"CPU governor", "Governor"},      {"Transparent huge pages", "transparent_hugepage"},
        {"Transparent huge pages", "THP"}, {"Read-ahead", "read_ahead_kb"},
        {"I/O scheduler", "Scheduler"}};
    static const char *const lists[] = {"hardware-tuning", "software-tuning"};
    json_object *facts = js_new_array();
    EACH_IN_ARRAY(list, lists) {
        JS_EACH(row, js_get(inquiry->measured, *list)) {
            js_append(facts, json_object_get(row));
            EACH_IN_ARRAY(names, synonyms)
                if (js_text_is(row, "name", (*names)[0]))
                    add_fact(facts, (*names)[1], js_text(row, "value"));
        }
    }
    JS_EACH_KEY(name, value, js_get(inquiry->record, "tuned"))
        add_fact(facts, name, js_text(value, ""));
    EACH(mount, inquiry->mounts) {
        AUTO_FREE char *connections = mount_option(mount->options, "nconnect");
        add_fact(facts, "nconnect", mount_is_nfs(mount) ? text_or(connections, "1") : NULL);
        add_fact(facts, "File system", mount_is_nfs(mount) ? NULL : mount->type);
    }
    return facts;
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

static void check_setting(const struct inquiry *inquiry, struct place place, json_object *facts)
{
    const char *name = js_text_or(place.item, "name", "");
    const char *value = js_text_or(place.item, "value", "");
    const char *context = js_text_or(place.item, "text", "");
    if (strcasestr(name, "mount") && !strcasestr(name, "point")) {
        check_options(inquiry, place, value, context);
        return;
    }
    const char *measured = NULL;
    JS_EACH(fact, facts) {
        if (!claim_names(name, js_text_or(fact, "name", "")))
            continue;
        measured = js_text_or(fact, "value", "unknown");
        if (claim_fits_value(value, measured))
            return;
    }
    AUTO_FREE char *option = row_as_option(name, value);
    if (measured)
        object(inquiry, place, name, value, measured);
    else
        check_options(inquiry, place, option, context);
}

static void check_tuning(const struct inquiry *inquiry, const char *element)
{
    AUTO_JSON json_object *facts = facts_of(inquiry);
    JS_EACH(item, js_get(inquiry->stated, element))
        check_setting(inquiry, (struct place){element, item, item_index}, facts);
}

/* A template that was made for another mount says nothing true of this one. */
static void check_mount_points(const struct inquiry *inquiry)
{
    struct place first = {.element = "software-tuning"};
    JS_EACH(item, js_get(inquiry->stated, first.element)) {
        const char *point = js_text_or(item, "text", "");
        if (!js_text_is(item, "name", MOUNT_OPTIONS_ROW))
            continue;
        if (*point != '/' || ANY(EACH(mount, inquiry->mounts), is_named_in(mount, point)))
            return;
        if (!first.item)
            first = (struct place){first.element, item, item_index};
    }
    if (first.item && inquiry->mounts.count && inquiry->mounts.items[0].mount_point)
        object(inquiry, first, "the mount", js_text(first.item, "text"),
               inquiry->mounts.items[0].mount_point);
}

static bool share(json_object *a, json_object *b, const char *key)
{
    return !js_text(a, key) || claim_names(js_text(a, key), js_text_or(b, key, ""));
}

static bool is_same_software(json_object *stated, json_object *measured)
{
    const char *type = js_text_or(stated, "type", "");
    const bool is_system =
        claim_names(type, "OS") ||
        (claim_names(type, "Linux") && !strcasestr(js_text_or(stated, "name", ""), "kernel"));
    return share(stated, measured, "component") &&
           claim_names(is_system ? "Operating system" : type, js_text_or(measured, "type", ""));
}

static void check_software(const struct inquiry *inquiry)
{
    JS_EACH(item, js_get(inquiry->stated, "software"))
        JS_EACH(found, js_get(inquiry->measured, "software"))
            if (is_same_software(item, found) &&
                !claim_fits_version(js_text_or(item, "name", ""), js_text_or(found, "name", "")))
                object(inquiry, (struct place){"software", item, item_index},
                       js_text_or(found, "type", ""), js_text(item, "name"),
                       js_text(found, "name"));
}

static void check_processors(const struct inquiry *inquiry)
{
    json_object *found = js_at(js_get(inquiry->measured, "processors"), 0);
    JS_EACH(item, found ? js_get(inquiry->stated, "processors") : NULL) {
        const struct place place = {"processors", item, item_index};
        if (!share(item, found, "type") || !share(item, found, "location"))
            continue;
        if (!claim_fits_value(js_text_or(item, "qty", ""), js_text(found, "qty")))
            object(inquiry, place, "the number of CPUs", js_text(item, "qty"),
                   js_text(found, "qty"));
        if (!claim_fits_version(js_text_or(item, "text", ""), js_text(found, "text")))
            object(inquiry, place, "the CPU", js_text(item, "text"), js_text(found, "text"));
    }
}

/* More than was measured may be in a controller or a server, but less cannot be. */
static void check_memory(const struct inquiry *inquiry)
{
    json_object *items = js_get(inquiry->stated, "memory");
    const double usable_gib = js_number(inquiry->record, "host.memory.total_bytes") / GIB;
    const double stated_gib = SUM(double, JS_EACH(item, items), autofill_memory_gib(item));
    if (js_length(items) && stated_gib + MEMORY_SLACK_GIB < usable_gib)
        object(inquiry, (struct place){"memory", js_at(items, 0), 0}, "the total",
               label_of("%g GiB", stated_gib).text, label_of("%.1f GiB", usable_gib).text);
}

static double drives_at_level(json_object *items, int level)
{
    return SUM(double, JS_EACH(item, items),
               claim_raid_level(js_text_or(item, "protection", "")) == level
                   ? autofill_number(item, "qty")
                   : 0);
}

/* Only an array that the kernel runs can be seen. Other rows may be of drives that were not used.
 */
static void check_array(const struct inquiry *inquiry)
{
    json_object *stated = js_get(inquiry->stated, "storage");
    json_object *found = js_get(inquiry->measured, "storage");
    const char *protection = js_text_or(js_at(found, 0), "protection", "");
    const int level = claim_raid_level(protection);
    const double count = drives_at_level(stated, level);
    JS_EACH(item, level < 0 ? NULL : stated) {
        const struct place place = {"storage", item, item_index};
        const int own = claim_raid_level(js_text_or(item, "protection", ""));
        if (own >= 0 && own != level && count == 0)
            object(inquiry, place, "the protection", js_text(item, "protection"), protection);
        if (own == level && fabs(count - drives_at_level(found, level)) > 0) {
            object(inquiry, place, "the number of drives", label_of("%g", count).text,
                   label_of("%g", drives_at_level(found, level)).text);
            return;
        }
    }
}

static bool speaks_of_own_options(const char *sentence)
{
    AUTO(strings) words = strings_of(sentence, " ,;()");
    return strcasestr(sentence, "mount") &&
           !ANY(EACH(word, words),
                text_is_one_of(*word, "not no No without instead rather than OS boot root"));
}

static void check_sentences(const struct inquiry *inquiry, const char *element, char *paragraph)
{
    for (char *sentence = paragraph, *end; sentence; sentence = end) {
        end = strstr(sentence, ". ");
        if (end)
            *end++ = 0;
        if (speaks_of_own_options(sentence))
            check_options(inquiry, (struct place){.element = element}, sentence, sentence);
    }
}

/* What opens a detected note and says what it is about, as "Kernel command line:" does. */
static size_t subject_length(const char *note)
{
    if (text_starts_with(note, PROVISIONED_NOTE))
        return strlen(PROVISIONED_NOTE);
    const char *colon = strstr(note, ": ");
    return colon && !text_starts_with(note, "$ ") ? (size_t)(colon - note) + 1 : 0;
}

/* A template that is older than a change to the machine still has the notes of before. */
static void check_notes(const struct inquiry *inquiry, const char *element)
{
    AUTO(strings) stated = strings_of(js_text_or(inquiry->stated, element, ""), "\n");
    AUTO(strings) found = strings_of(js_text_or(inquiry->measured, element, ""), "\n");
    EACH(note, stated) {
        if (strings_contain(&found, *note))
            continue;
        const size_t length = subject_length(*note);
        char **twin = FIND(other, found, length && strncmp(*other, *note, length) == 0);
        if (twin && !text_ends_with(*twin, " unknown"))
            object(inquiry, (struct place){.element = element}, "a note", *note, *twin);
        else
            check_sentences(inquiry, element, *note);
    }
}

struct contradictions contradictions_find(json_object *record)
{
    static const char *const notes[] = {"software-tuning-notes", "filesystem-creation-notes",
                                        "storage-notes",         "configuration-notes",
                                        "other-solution-notes",  "other-notes"};
    struct contradictions found = {0};
    if (!js_get(record, "sut") || !js_get(record, "host"))
        return found;
    AUTO_JSON json_object *measured = autofill_from_host(js_get(record, "host"));
    AUTO(mounts) mounts = {0};
    fields_load(&mounts_fields, js_get(record, "host.mounts"), &mounts);
    const struct inquiry inquiry = {record, js_get(record, "sut"), measured, mounts, &found};
    check_software(&inquiry);
    check_tuning(&inquiry, "hardware-tuning");
    check_tuning(&inquiry, "software-tuning");
    check_mount_points(&inquiry);
    check_array(&inquiry);
    check_processors(&inquiry);
    check_memory(&inquiry);
    EACH_IN_ARRAY(element, notes)
        check_notes(&inquiry, *element);
    return found;
}
