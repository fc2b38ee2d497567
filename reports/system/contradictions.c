#include "reports/system/contradictions.h"

#include "config/base/json.h"
#include "reports/system/autofill.h"
#include "reports/system/claims.h"
#include "reports/system/marks.h"
#include "reports/system/mount.h"
#include "reports/system/sut.h"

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
                  "had %s%s%s.",
                  place.element, what, stated, *measured ? "'" : "no such thing", measured,
                  *measured ? "'" : "")};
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
    const bool names_a_mount =
        ANY(EACH(mount, inquiry->mounts), text_equal(context, mount->mount_point));
    if (!names_a_mount && !claim_names(name, "NUMA nodes") &&
        (is_about_another_machine(inquiry, name) || is_about_another_machine(inquiry, context)))
        return;
    if (strcasestr(name, "mount") && !strcasestr(name, "point")) {
        check_options(inquiry, place, value, context);
        return;
    }
    const char *measured = NULL;
    JS_EACH(fact, facts) {
        const bool is_of_another_mount = names_a_mount && *js_text_or(fact, "text", "") == '/' &&
                                         !js_text_is(fact, "text", context);
        if (is_of_another_mount || !claim_names(name, js_text_or(fact, "name", "")))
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

/* A row that does not say where it belongs may be a server's, if there is one. */
static bool are_in_one_place(const struct inquiry *inquiry, json_object *stated,
                             json_object *measured, const char *key)
{
    return js_text(stated, key) ? claim_names(js_text(stated, key), js_text_or(measured, key, ""))
                                : !mounts_are_remote(inquiry->mounts);
}

static bool is_same_software(const struct inquiry *inquiry, json_object *stated,
                             json_object *measured)
{
    const char *type = js_text_or(stated, "type", "");
    const bool is_system =
        claim_names(type, "OS") ||
        (claim_names(type, "Linux") && !strcasestr(js_text_or(stated, "name", ""), "kernel"));
    return are_in_one_place(inquiry, stated, measured, "component") &&
           claim_names(is_system ? "Operating system" : type, js_text_or(measured, "type", ""));
}

static bool fits_product(json_object *stated, json_object *measured, const char *key)
{
    return claim_fits_product(js_text_or(stated, key, ""), js_text_or(measured, key, ""));
}

/* Beside a row that fits, the others are of something else. */
static void check_software(const struct inquiry *inquiry)
{
    json_object *items = js_get(inquiry->stated, "software");
    JS_EACH(found, js_get(inquiry->measured, "software")) {
        const bool is_stated = ANY(JS_EACH(item, items), is_same_software(inquiry, item, found) &&
                                                             fits_product(item, found, "name"));
        JS_EACH(item, is_stated ? NULL : items)
            if (is_same_software(inquiry, item, found))
                object(inquiry, (struct place){"software", item, item_index},
                       js_text_or(found, "type", ""), js_text(item, "name"),
                       js_text(found, "name"));
    }
}

static bool is_same_processor(const struct inquiry *inquiry, json_object *stated,
                              json_object *measured)
{
    return claim_names(js_text_or(stated, "type", "CPU"), "CPU") &&
           are_in_one_place(inquiry, stated, measured, "location");
}

static void check_processors(const struct inquiry *inquiry)
{
    json_object *found = js_at(js_get(inquiry->measured, "processors"), 0);
    json_object *items = found ? js_get(inquiry->stated, "processors") : NULL;
    const bool is_stated = ANY(JS_EACH(item, items), is_same_processor(inquiry, item, found) &&
                                                         fits_product(item, found, "text"));
    JS_EACH(item, items) {
        const struct place place = {"processors", item, item_index};
        const bool fits = fits_product(item, found, "text");
        if (!is_same_processor(inquiry, item, found) || (is_stated && !fits))
            continue;
        if (!fits)
            object(inquiry, place, "the CPU", js_text(item, "text"), js_text(found, "text"));
        else if (!claim_fits_value(js_text_or(item, "qty", ""), js_text(found, "qty")))
            object(inquiry, place, "the number of CPUs", js_text(item, "qty"),
                   js_text(found, "qty"));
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

static bool speaks_of_own_options(const struct inquiry *inquiry, const char *sentence)
{
    /* The "t" is that of "doesn't". */
    return strcasestr(sentence, "mount") && !is_about_another_machine(inquiry, sentence) &&
           !claim_mentions(sentence, "not t no never without instead rather than os boot root");
}

static void check_sentences(const struct inquiry *inquiry, const char *element, char *paragraph)
{
    for (char *sentence = paragraph, *end; sentence; sentence = end) {
        end = strstr(sentence, ". ");
        if (end)
            *end++ = 0;
        if (speaks_of_own_options(inquiry, sentence))
            check_options(inquiry, (struct place){.element = element}, sentence, sentence);
    }
}

static bool is_flagged(const struct inquiry *inquiry, struct place place)
{
    return ANY(EACH(found, *inquiry->found),
               text_equal(found->element, place.element) &&
                   (!place.item || found->item == (double)place.index + 1));
}

/* A template that is older than a change to the machine still has the lines of before. */
static void check_lines(const struct inquiry *inquiry, const struct sut_field *field)
{
    AUTO(strings) lines = marks_lines(inquiry->stated, field->element);
    AUTO(strings) found = marks_lines(inquiry->measured, field->element);
    for (size_t i = 0; i < lines.count; i++) {
        char *line = lines.items[i];
        const struct place place = {field->element,
                                    js_at(js_get(inquiry->stated, field->element), i), i};
        AUTO_FREE char *successor = marks_successor(inquiry->stated, &found, field->element, line);
        if (successor && !is_flagged(inquiry, place))
            object(inquiry, place, "a line from the template", line, successor);
        else if (!successor && !field->attributes && !strings_contain(&found, line))
            check_sentences(inquiry, field->element, line);
    }
}

struct contradictions contradictions_find(json_object *record)
{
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
    check_array(&inquiry);
    check_processors(&inquiry);
    check_memory(&inquiry);
    for (const struct sut_field *field = sut_fields; field->element; field++)
        check_lines(&inquiry, field);
    return found;
}
