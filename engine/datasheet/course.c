#include "engine/datasheet/course.h"

#include "config/base/files.h"
#include "config/base/words.h"
#include "engine/datasheet/ending.h"
#include "engine/datasheet/part_run.h"
#include "engine/datasheet/timekeeper.h"
#include "engine/io/clock.h"
#include "workloads/stored.h"

/* A result is never overwritten, so a part that is measured again gets a number. */
static struct label free_suffix(const char *results_dir, const char *name)
{
    struct label suffix = label_of("%s", name);
    struct error error;
    for (unsigned attempt = 2; !result_folder_check(results_dir, suffix.text, &error) &&
                               text_equal(error.code, "would-overwrite");
         attempt++)
        suffix = label_of("%s-%u", name, attempt);
    return suffix;
}

static void measure(struct sitting *sitting, struct part_order *order, struct label name)
{
    struct datasheet_section *section = &sitting->sheet.sections.items[order->id];
    AUTO_FREE char *absolute = realpath(sitting->output.path, NULL);
    AUTO_FREE char *folder =
        xasprintf("%s/" DATASHEET_PARTS_FOLDER, text_or(absolute, sitting->output.path));
    const struct label suffix = free_suffix(folder, section->name);
    const struct part_place place = {folder, suffix.text};
    const struct observer *observer =
        timekeeper_for_part(name, clock_now_ns() + (uint64_t)(1e9 * order->time.max_seconds));
    struct record *record = NULL;
    struct error error = {0};
    bool good = part_run(order, &sitting->settings, place, observer, &record, &error);
    if (!good && !record && order->workload && text_equal(error.code, "no-direct-io")) {
        order->is_buffered = true;
        good = part_run(order, &sitting->settings, place, observer, &record, &error);
    }
    const bool was_cut =
        !good && error.status == STATUS_SIGNAL && !sitting->observer->should_stop();
    if ((good || was_cut) && record && ending_has_answer(record, order)) {
        free(section->skipped);
        section->skipped = NULL;
        section->result = xasprintf("%s/%s", folder, suffix.text);
        section->status = SECTION_MEASURED;
        sitting->records.items[order->id] = record;
        return;
    }
    sitting->is_crawling |= was_cut;
    if (good || !sitting->observer->should_stop())
        ending_explain(section, order, record, good ? NULL : &error);
    record_release(&record);
}

/* Returns the seconds after which the part was to be stopped; 0 if it was not started. */
static double attempt(struct sitting *sitting, enum part_id id, struct label name)
{
    struct datasheet_section *section = &sitting->sheet.sections.items[id];
    bool is_due[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++)
        is_due[i] = section_is_due(&sitting->sheet.sections.items[i]);
    const double left_s = fmax(0, timekeeper_seconds_left() - sitting->tail_s);
    struct part_order order = {
        .id = id, .workload = section->workload, .time = part_allowance(id, is_due, left_s)};
    struct error error = {0};
    if (order.time.seconds > 0 && !sitting_find_space(sitting, &order.space_bytes, &error)) {
        ending_explain(section, &order, NULL, &error);
        return 0;
    }
    const bool fits = part_narrow(&order, speeds_of(sitting->records, sitting->is_crawling),
                                  &sitting->sheet.mount, &error);
    section->raw_load = order.raw_load;
    free(section->unit);
    section->unit = *order.unit.text ? xstrdup(order.unit.text) : NULL;
    if (!(order.time.seconds > 0)) {
        section_skip(section, SECTION_DID_NOT_FIT, "This part needs at least %s, and had only %s.",
                     format_duration(parts[id].least_s).text, format_duration(floor(left_s)).text);
        return 0;
    }
    if (!fits) {
        section_skip(section, SECTION_DID_NOT_FIT, "%s", error.message);
        return 0;
    }
    observer_say(sitting->observer, "%s: starting, with %s for this part; %s left in all",
                 name.text, format_duration(round(order.time.seconds)).text,
                 format_duration(ceil(timekeeper_seconds_left())).text);
    measure(sitting, &order, name);
    return order.time.max_seconds;
}

static bool fail_if_any_part_did(const struct datasheet *sheet, struct error *error)
{
    AUTO(strings) names = {0};
    EACH(section, sheet->sections)
        if (section->status == SECTION_FAILED)
            strings_add(&names, section->name);
    AUTO_FREE char *list = strings_join(&names, ", ");
    if (names.count)
        return fail(error, "%zu part%s failed (%s); the page says why", names.count,
                    plural(names.count), list);
    return datasheet_count_sections(sheet, SECTION_MEASURED) ||
           fail(error, "no part fitted the time and the space; the page says why");
}

/* Where the files cannot be removed, more parts would pass the limit on space. */
static bool stop_for_data(struct sitting *sitting, struct error *error)
{
    AUTO(strings) words = {0};
    const char *sets = ALL_TEMPORARY_SETS;
    WORDS_ADD(&words, "aiload", "clean", "--set", sets, or_unknown(sitting->sheet.mount.path));
    AUTO_FREE char *command = strings_as_command(&words);
    sitting->sheet.error = xstrdup(error->message);
    sitting_save(sitting, RECORD_FAILED, IGNORED);
    return fail(error,
                "the datasheet ends here, since its test files stay behind: %s. Once that is "
                "mended, --resume removes them, and so does %s",
                sitting->sheet.error, command);
}

static bool take_turn(struct sitting *sitting, enum part_id id, struct label name,
                      struct error *error)
{
    struct datasheet_section *section = &sitting->sheet.sections.items[id];
    const uint64_t began_ns = clock_now_ns();
    const double allowed_s = attempt(sitting, id, name);
    section->seconds = seconds_of(clock_now_ns() - began_ns);
    /* The answer is stored first, since removing the files can take long. */
    const bool is_saved = sitting_save(sitting, RECORD_RUNNING, error);
    if (!section_is_due(section))
        observer_say(sitting->observer, "%s: %s%s%s", name.text, section->brief.answer,
                     section->skipped ? " " : "", text_or(section->skipped, ""));
    if (allowed_s > 0 && !sitting_remove_data(sitting, error))
        return stop_for_data(sitting, error);
    sitting->tail_s = fmax(sitting->tail_s, seconds_of(clock_now_ns() - began_ns) -
                                                fmin(section->seconds, allowed_s));
    return is_saved;
}

bool course_run(struct sitting *sitting, struct error *error)
{
    const size_t due = datasheet_count_sections(&sitting->sheet, SECTION_PENDING);
    size_t number = 0;
    EACH_IN_ARRAY(turn, part_turns) {
        const struct datasheet_section *section = &sitting->sheet.sections.items[*turn];
        if (section_is_due(section) && !sitting->observer->should_stop() &&
            !take_turn(sitting, *turn, label_of("[%zu/%zu] %s", ++number, due, section->name),
                       error))
            return false;
    }
    const bool is_unfinished = datasheet_count_sections(&sitting->sheet, SECTION_PENDING) > 0;
    if (!sitting_save(sitting, is_unfinished ? RECORD_INTERRUPTED : RECORD_COMPLETE, error))
        return false;
    return is_unfinished ? fail_interrupted(error) : fail_if_any_part_did(&sitting->sheet, error);
}
