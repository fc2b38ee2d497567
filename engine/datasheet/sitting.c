#include "engine/datasheet/sitting.h"

#include "config/stored_settings.h"
#include "engine/datasheet/part_run.h"
#include "engine/datasheet/timekeeper.h"
#include "engine/host/mount_identity.h"
#include "engine/io/clock.h"
#include "engine/plan/preflight.h"
#include "engine/tuning/leftovers.h"
#include "reports/datasheet/page.h"
#include "reports/datasheet/summary.h"
#include "reports/record/loader.h"
#include "workloads/stored.h"

#define USUAL_TIME_LIMIT "15m"
#define MIN_TIME_LIMIT_S 30
#define MIN_SPACE_BYTES (16 * MIB)

bool section_is_due(const struct datasheet_section *section)
{
    return section->status == SECTION_PENDING;
}

void section_skip(struct datasheet_section *section, enum section_status status, const char *format,
                  ...)
{
    FORMATTED(reason, format);
    free(section->result);
    free(section->skipped);
    section->result = NULL;
    section->skipped = xstrdup(reason);
    section->status = status;
}

/* Looks at the location as the first part would, and writes nothing. */
static bool survey(struct plan *plan, const struct settings *settings, struct error *error)
{
    AUTO_FREE char *workload = xstrdup(parts[part_turns[0]].workload);
    plan->options = settings_run_options(settings);
    plan->options.workload = workload;
    if (!plan_make(plan, NULL, NULL, error))
        return false;
    plan->options.workload = NULL;
    plan->workload.has_temporary_set = true;
    workload_fit_to_space(&plan->workload, MIN_SPACE_BYTES);
    return true;
}

static double room_of(const struct plan *plan)
{
    const uint64_t max_bytes = plan->options.max_space_bytes;
    const double free_bytes = plan_free_bytes(plan, plan->sites);
    return max_bytes ? fmin((double)max_bytes, MAX_SPACE_SHARE * free_bytes)
                     : USUAL_SPACE_SHARE * free_bytes;
}

bool sitting_find_space(const struct sitting *sitting, uint64_t *bytes, struct error *error)
{
    AUTO(plan) plan = {0};
    if (!survey(&plan, &sitting->settings, error))
        return false;
    *bytes = isfinite(room_of(&plan)) ? MAX(MIB, (uint64_t)room_of(&plan) / MIB * MIB) : 0;
    return true;
}

bool sitting_remove_data(const struct sitting *sitting, struct error *error)
{
    AUTO(strings) locations = {0};
    AUTO(clean_outcome) outcome = {0};
    if (!plan_local_folders(settings_run_options(&sitting->settings), &locations, error))
        return false;
    const struct clean_order order = {locations, ALL_TEMPORARY_SETS, &sitting->settings.run.store,
                                      timekeeper_for_cleaning()};
    if (!store_for(locations.items[0])->clean(&order, &outcome, error))
        return false;
    if (outcome.keeps_versions)
        return fail(error, "%s", outcome.warnings.items[outcome.warnings.count - 1]);
    if (outcome.left.count)
        return fail(error,
                    "aiload cannot show that %s is its own, so it was not removed; look at it, and "
                    "remove it yourself",
                    outcome.left.items[0]);
    EACH(warning, outcome.warnings)
        observer_say(sitting->observer, "warning: %s", *warning);
    return true;
}

static bool check_location(const struct sitting *sitting, const struct plan *plan,
                           struct error *error)
{
    if (room_of(plan) < MIN_SPACE_BYTES)
        return refuse(error, "does-not-fit",
                      "a datasheet needs at least %s, but may use only %s of %s; free some space, "
                      "or raise --max-space",
                      format_size(MIN_SPACE_BYTES).text, format_size(room_of(plan)).text,
                      plan->sites->path);
    return all_ranks_preflight(plan, 1, error) &&
           leftovers_check_none(sitting->settings.results_dir, plan->mounts.items->devices, error);
}

static bool start_sheet(struct sitting *sitting, const struct mount *mount, struct error *error)
{
    const struct settings *settings = &sitting->settings;
    if (!result_folder_create(&sitting->output, settings->results_dir, settings->suffix, error))
        return false;
    struct datasheet *sheet = &sitting->sheet;
    *sheet = datasheet_new(sitting->output.path, settings_to_json(settings));
    sheet->suffix = xstrdup(sitting->output.suffix);
    sheet->label = text_clone(settings->label);
    fields_copy(&mount_fields, &sheet->mount, mount);
    EACH_IN_ARRAY(part, parts)
        *APPEND(sheet->sections) = (struct datasheet_section){
            .name = xstrdup(part->name),
            .title = xstrdup(part->title),
            .workload = text_clone(part_workload(part, mount->bucket.name)),
            .raw_load = NAN};
    return true;
}

static bool reopen(struct sitting *sitting, const struct settings *given, struct error *error)
{
    AUTO_FREE char *folder = datasheet_folder(given->resume);
    if (!folder)
        return result_folder_check_begun(given->resume, error) &&
               refuse(error, "nothing-to-resume",
                      "%s is not a datasheet; give the folder that holds " DATASHEET_FILE
                      ", such as results/NAME",
                      given->resume);
    if (!result_folder_reopen(&sitting->output, folder, error) ||
        !datasheet_load(&sitting->sheet, folder, error))
        return false;
    const struct datasheet_sections sections = sitting->sheet.sections;
    bool has_these_parts = sections.count == PART_COUNT;
    for (size_t i = 0; has_these_parts && i < PART_COUNT; i++)
        has_these_parts = text_equal(sections.items[i].name, parts[i].name);
    if (!has_these_parts)
        return refuse(error, "resume-differs",
                      "%s has other parts than this aiload measures; start a new datasheet",
                      folder);
    sitting->earlier_s = fmax(0, sitting->sheet.seconds);
    /* Each part is sized anew, so unlike a run, a datasheet can go on in another space. */
    struct settings asked = *given;
    settings_unpin(&asked, SETTING(bounds.max_space_bytes));
    if (!settings_resume(&sitting->settings, &asked, sitting->sheet.settings, false, error))
        return false;
    if (given->bounds.max_space_bytes)
        sitting->settings.bounds.max_space_bytes = given->bounds.max_space_bytes;
    datasheet_set_settings(&sitting->sheet, settings_to_json(&sitting->settings));
    return true;
}

/* Every part without a sound result is due again, since the time, the space or the fault may have
 * changed. */
static void take_stock(struct sitting *sitting)
{
    for (size_t i = 0; i < PART_COUNT; i++) {
        struct datasheet_section *section = &sitting->sheet.sections.items[i];
        struct error error;
        struct record *record = section->result ? record_load(section->result, NULL, &error) : NULL;
        const bool is_possible = !sitting->sheet.mount.bucket.name || !parts[i].why_not_on_bucket;
        *APPEND(sitting->records) = record;
        if (section->result && !record)
            observer_say(sitting->observer, "warning: %s is measured again: %s", section->name,
                         error.message);
        if (!is_possible)
            section_skip(section, SECTION_NOT_APPLICABLE, "%s", parts[i].why_not_on_bucket);
        else if (!record)
            section_skip(
                section, SECTION_PENDING,
                "The datasheet was stopped before this part had ended, or is still running.");
        free(section->command);
        section->command = is_possible
                               ? part_full_command(&parts[i], section->workload, &sitting->settings)
                               : NULL;
    }
}

/* A resumed sheet gives the parts that are left their share of the stored limit. */
static double seconds_allowed(const struct sitting *sitting, const struct settings *given)
{
    const double limit_s = seconds_of(sitting->settings.bounds.time_limit_ns);
    double all = 0;
    double due = 0;
    double least_s = 0;
    for (size_t i = 0; i < PART_COUNT; i++) {
        const struct datasheet_section *section = &sitting->sheet.sections.items[i];
        all += section->status == SECTION_NOT_APPLICABLE ? 0 : parts[i].weight;
        due += section_is_due(section) ? parts[i].weight : 0;
        least_s += section_is_due(section) ? parts[i].least_s + 1 : 0;
    }
    if (settings_given(given, SETTING(bounds.time_limit_ns)))
        return limit_s;
    return fmin(limit_s, fmax(least_s, limit_s * due / all));
}

static bool settle_settings(struct sitting *sitting, const struct settings *given,
                            struct error *error)
{
    struct settings *settings = &sitting->settings;
    if (!given->resume)
        settings_copy(settings, given);
    else if (!reopen(sitting, given, error))
        return false;
    if (settings->run.mounts.count != 1)
        return refuse(
            error, "bad-arguments",
            "datasheet takes one folder or bucket; usage: aiload datasheet [options] DIR");
    if (!settings->bounds.time_limit_ns)
        settings_assign(settings, SETTING(bounds.time_limit_ns), USUAL_TIME_LIMIT, FROM_DEFAULT,
                        error);
    if (!given->resume && settings->bounds.time_limit_ns < MIN_TIME_LIMIT_S * NS_PER_S)
        return refuse(error, "time-limit-too-short",
                      "--time-limit is %s, but a datasheet needs at least %d s, and about 5 min "
                      "for all of its parts; raise it",
                      format_duration(seconds_of(settings->bounds.time_limit_ns)).text,
                      MIN_TIME_LIMIT_S);
    return given->resume || result_folder_check(settings->results_dir, settings->suffix, error);
}

bool sitting_open(struct sitting *sitting, const struct settings *given,
                  const struct observer *observer, struct error *error)
{
    sitting->observer = observer;
    sitting->began_ns = clock_now_ns();
    if (!settle_settings(sitting, given, error))
        return false;
    timekeeper_start(observer, sitting->began_ns + sitting->settings.bounds.time_limit_ns);
    AUTO(plan) before = {0};
    AUTO(plan) plan = {0};
    /* What a killed datasheet left goes first, so that its space counts. */
    if (!survey(&before, &sitting->settings, error) ||
        !mount_check_same(given->resume ? &sitting->sheet.mount : NULL, before.mounts.items,
                          error) ||
        !sitting_remove_data(sitting, error) || !survey(&plan, &sitting->settings, error) ||
        !check_location(sitting, &plan, error))
        return false;
    if (!given->resume && !start_sheet(sitting, plan.mounts.items, error))
        return false;
    tags_update(&sitting->sheet.tags, &given->tags);
    free(sitting->sheet.error);
    sitting->sheet.error = NULL;
    take_stock(sitting);
    timekeeper_start(observer,
                     sitting->began_ns + (uint64_t)(seconds_allowed(sitting, given) * 1e9));
    return sitting_save(sitting, RECORD_RUNNING, error);
}

bool sitting_save(struct sitting *sitting, enum record_status status, struct error *error)
{
    struct datasheet *sheet = &sitting->sheet;
    sheet->status = status;
    sheet->seconds = sitting->earlier_s + seconds_of(clock_now_ns() - sitting->began_ns);
    free(sheet->finished_utc);
    sheet->finished_utc = status == RECORD_RUNNING ? NULL : xstrdup(format_utc(time(NULL)).text);
    summary_derive(sheet, sitting->records, sitting->settings.bounds);
    return datasheet_save(sheet, error);
}

void sitting_free(struct sitting *sitting)
{
    records_free(&sitting->records);
    datasheet_free(&sitting->sheet);
    result_folder_close(&sitting->output);
    settings_free(&sitting->settings);
}
