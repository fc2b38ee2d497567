#include "engine/datasheet/course.h"

#include "config/base/files.h"
#include "engine/datasheet/part_run.h"
#include "engine/datasheet/timekeeper.h"
#include "engine/io/clock.h"
#include "engine/store/store.h"
#include "reports/measure/blame.h"
#include "workloads/stored.h"

static double seconds_left(const struct sitting *sitting)
{
    return seconds_of(sitting->end_ns - MIN(sitting->end_ns, clock_now_ns()));
}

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

static bool met_errors(const struct record *record)
{
    const struct points lists[] = {record->probes, record->measured};
    EACH_IN_ARRAY(list, lists)
        EACH(point, *list)
            if (point_met_errors(point))
                return true;
    return false;
}

/* A search has its answer once the lowest load has failed, even if it was then stopped. */
static bool has_answer(const struct record *record)
{
    if (record->kind == KIND_SEARCH)
        return record->score.load || record_failure_at_lowest_load(record);
    return record->status == RECORD_COMPLETE;
}

static void skip_for_time(struct datasheet_section *section, const struct part_order *order,
                          const struct record *record)
{
    uint64_t passed = 0;
    for (size_t i = 0; record && i < record->probes.count; i++)
        passed = MAX(passed, record->probes.items[i].valid ? record->probes.items[i].load : 0);
    section_skip(section, SECTION_DID_NOT_FIT, "Its share of the time, %s, was too short.%s",
                 format_duration(round(order->time.seconds)).text,
                 passed ? label_of(" A short probe passed at %s, but was not confirmed.",
                                   record_load_text(record, passed).text)
                              .text
                        : "");
}

/* For a part that has no answer. `error` is NULL if it ended by itself. */
static void explain(struct datasheet_section *section, const struct part_order *order,
                    const struct record *record, const struct error *error)
{
    if (record && met_errors(record))
        section_skip(section, SECTION_FAILED,
                     "Operations failed, or read wrong data. " DATASHEET_PARTS_FOLDER
                     "/%s has the errors.",
                     or_unknown(record->suffix));
    else if (!error || error->status == STATUS_SIGNAL ||
             text_equal(error->code, "time-limit-too-short"))
        skip_for_time(section, order, record);
    else if (text_equal(error->code, "no-direct-io"))
        section_skip(section, SECTION_NOT_APPLICABLE,
                     "It needs direct I/O, which this file system does not have.");
    else if (text_is_one_of(error->code, "does-not-fit " STORE_FULL_CODE))
        section_skip(section, SECTION_DID_NOT_FIT, "It did not fit: %s.", error->message);
    else
        section_skip(section, SECTION_FAILED, "It failed: %s.", error->message);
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
    if ((good || was_cut) && record && has_answer(record) && !met_errors(record)) {
        free(section->skipped);
        section->skipped = NULL;
        section->result = xasprintf("%s/%s", folder, suffix.text);
        section->status = SECTION_MEASURED;
        sitting->records.items[order->id] = record;
        return;
    }
    if (good || !sitting->observer->should_stop())
        explain(section, order, record, good ? NULL : &error);
    record_release(&record);
}

static void attempt(struct sitting *sitting, enum part_id id, struct label name)
{
    struct datasheet_section *section = &sitting->sheet.sections.items[id];
    bool is_due[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++)
        is_due[i] = section_is_due(&sitting->sheet.sections.items[i]);
    struct part_order order = {.id = id,
                               .workload = section->workload,
                               .time = part_allowance(id, is_due, seconds_left(sitting))};
    struct error error = {0};
    if (!sitting_find_space(sitting, &order.space_bytes, &error)) {
        explain(section, &order, NULL, &error);
        return;
    }
    const bool fits =
        part_narrow(&order, speeds_of(sitting->records), &sitting->sheet.mount, &error);
    section->raw_load = order.raw_load;
    free(section->unit);
    section->unit = *order.unit.text ? xstrdup(order.unit.text) : NULL;
    if (!(order.time.seconds > 0)) {
        section_skip(section, SECTION_DID_NOT_FIT, "It needs at least %s, and only %s were left.",
                     format_duration(parts[id].least_s).text,
                     format_duration(floor(seconds_left(sitting))).text);
    } else if (!fits) {
        section_skip(section, SECTION_DID_NOT_FIT, "%s", error.message);
    } else {
        observer_say(sitting->observer, "%s: starting, with %s for this part; %s left in all",
                     name.text, format_duration(round(order.time.seconds)).text,
                     format_duration(ceil(seconds_left(sitting))).text);
        measure(sitting, &order, name);
    }
}

static bool fail_if_any_part_did(const struct datasheet *sheet, struct error *error)
{
    AUTO(strings) names = {0};
    bool has_any_answer = false;
    EACH(section, sheet->sections) {
        has_any_answer |= section->status == SECTION_MEASURED;
        if (section->status == SECTION_FAILED)
            strings_add(&names, section->name);
    }
    AUTO_FREE char *list = strings_join(&names, ", ");
    if (names.count)
        return fail(error, "%zu part%s failed (%s); the page says why", names.count,
                    plural(names.count), list);
    return has_any_answer ||
           fail(error, "no part fitted the time and the space; the page says why");
}

bool course_run(struct sitting *sitting, struct error *error)
{
    const struct observer *observer = sitting->observer;
    size_t due = 0;
    size_t number = 0;
    bool is_clean = true;
    struct error cleaning;
    EACH(section, sitting->sheet.sections)
        due += section_is_due(section);
    EACH_IN_ARRAY(turn, part_turns) {
        struct datasheet_section *section = &sitting->sheet.sections.items[*turn];
        if (!section_is_due(section) || observer->should_stop())
            continue;
        const struct label name = label_of("[%zu/%zu] %s", ++number, due, section->name);
        const uint64_t began_ns = clock_now_ns();
        attempt(sitting, *turn, name);
        section->seconds = seconds_of(clock_now_ns() - began_ns);
        /* The answer is stored first, since removing the files can take long. */
        const bool is_saved = sitting_save(sitting, RECORD_RUNNING, error);
        if (!section_is_due(section))
            observer_say(observer, "%s: %s%s%s", name.text, section->brief.answer,
                         section->skipped ? " " : "", text_or(section->skipped, ""));
        is_clean = sitting_remove_data(sitting, &cleaning);
        if (!is_saved)
            return false;
    }
    bool is_unfinished = false;
    EACH(section, sitting->sheet.sections)
        is_unfinished |= section_is_due(section);
    if (!sitting_save(sitting, is_unfinished ? RECORD_INTERRUPTED : RECORD_COMPLETE, error))
        return false;
    if (!is_clean)
        return fail(error,
                    "some test files stay behind: %s. To remove only those, give aiload clean "
                    "--set '" ALL_TEMPORARY_SETS "'",
                    cleaning.message);
    return is_unfinished ? fail_interrupted(error) : fail_if_any_part_did(&sitting->sheet, error);
}
