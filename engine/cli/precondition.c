#include "engine/precondition/precondition.h"
#include "config/base/json.h"
#include "engine/cli/command.h"
#include "engine/cli/console.h"
#include "engine/cli/outcome.h"
#include "engine/cli/supervisor.h"
#include "engine/plan/preflight.h"
#include "engine/precondition/consent.h"
#include "reports/formats/document.h"
#include "reports/formats/text.h"
#include "reports/record/loader.h"
#include "reports/sections/sections.h"

/* What --execute would do. The rounds write as fast as the drives can, so their bytes rest on the
 * assumed speed. */
struct forecast {
    char *kind, *mount_point;
    bool executed, continues;
    double capacity_bytes;
    uint64_t filled_bytes;
    double write_bytes, drive_writes; /* before the rounds */
    double assumed_bytes_per_s, round_seconds;
    double min_total_bytes, max_total_bytes, min_drive_writes, max_drive_writes;
    double min_seconds, max_seconds;
    struct warning_list warnings;
};

static DEFINE_FIELDS(forecast, FIELDS(forecast, kind, mount_point, executed, continues),
                     WHOLE(forecast, capacity_bytes), FIELD(forecast, filled_bytes),
                     WHOLE(forecast, write_bytes),
                     FIELDS(forecast, drive_writes, assumed_bytes_per_s, round_seconds),
                     WHOLE(forecast, min_total_bytes), WHOLE(forecast, max_total_bytes),
                     FIELDS(forecast, min_drive_writes, max_drive_writes, min_seconds, max_seconds),
                     INLINE(forecast, warnings, warning_list));

static void find_cautions(const struct schedule *schedule, struct warning_list *cautions)
{
    const struct mount *mount = &schedule->mount;
    if (mount->devices.count && fstrim_timer_is_enabled())
        add_warning(cautions, "fstrim-timer",
                    "fstrim.timer is enabled on this host, and its next run will undo the "
                    "preconditioning.");
    if (preconditioning_is_partial(&schedule->note.done))
        add_warning(cautions, "part-of-drives",
                    "The file system takes up only %s of its drives. The rest is not written, and "
                    "if it is empty, it keeps the drives "
                    "faster than full ones would be.",
                    format_percent(schedule->note.done.drive_share).text);
    if (mounts_are_remote((struct mounts){(struct mount[]){*mount}, 1}))
        add_warning(cautions, "remote-drives",
                    "%s is on a server, so aiload cannot see whether the server trims its drives.",
                    mount->path);
}

static struct forecast forecast_of(const struct schedule *schedule, uint64_t round_ns)
{
    const double bytes = schedule_bytes_left(schedule);
    const double bytes_per_s = ASSUMED_BYTES_PER_S * (double)schedule->drives;
    const double round_s = seconds_of(round_ns);
    struct forecast forecast = {.kind = "precondition-plan",
                                .mount_point = schedule->mount.path,
                                .continues = schedule->continues,
                                .capacity_bytes = schedule->mount.capacity_bytes,
                                .filled_bytes = schedule_fill_bytes(schedule),
                                .write_bytes = bytes,
                                .drive_writes = bytes / schedule->drive_write_bytes,
                                .assumed_bytes_per_s = bytes_per_s,
                                .round_seconds = round_s,
                                .min_seconds = bytes / bytes_per_s + STEADY_ROUNDS * round_s,
                                .max_seconds = bytes / bytes_per_s + MAX_SETTLING_ROUNDS * round_s};
    forecast.min_total_bytes = forecast.min_seconds * bytes_per_s;
    forecast.max_total_bytes = forecast.max_seconds * bytes_per_s;
    forecast.min_drive_writes = forecast.min_total_bytes / schedule->drive_write_bytes;
    forecast.max_drive_writes = forecast.max_total_bytes / schedule->drive_write_bytes;
    return forecast;
}

static char *forecast_text(const struct forecast *forecast, const struct schedule *schedule)
{
    AUTO_TREE xmlNode *root = document_new("plan", "aiload precondition");
    xmlNode *section = document_section(root, "plan", NULL);
    document_paragraph(
        section, TONE_LEAD, "Nothing was written. With --execute, aiload would %s %s.",
        forecast->continues ? "go on with the unfinished preconditioning of" : "precondition",
        forecast->mount_point);
    AUTO_FREE char *so_far = preconditioning_text(&schedule->mount.preconditioned);
    document_field(section, "Preconditioned now", "%s", so_far);
    document_field(
        section, "Steps 1 and 2",
        "Fill %s of the %s with its own files, and overwrite them: %s%s to write, or %.1f "
        "drive writes.",
        format_size((double)forecast->filled_bytes).text,
        format_size(forecast->capacity_bytes).text, format_size(forecast->write_bytes).text,
        forecast->continues ? " still" : "", forecast->drive_writes);
    document_field(section, "Step 3",
                   "Write at full speed in %d to %d rounds of %s, until the speed is steady. Then "
                   "remove the files.",
                   STEADY_ROUNDS, MAX_SETTLING_ROUNDS,
                   format_duration(forecast->round_seconds).text);
    document_field(section, "Wear in all", "%s to %s, or %.1f to %.1f drive writes",
                   format_size(forecast->min_total_bytes).text,
                   format_size(forecast->max_total_bytes).text, forecast->min_drive_writes,
                   forecast->max_drive_writes);
    document_field(section, "Time in all", "%s to %s",
                   format_duration(ceil(forecast->min_seconds)).text,
                   format_duration(ceil(forecast->max_seconds)).text);
    document_paragraph(section, TONE_NOTE,
                       "The wear and the time assume that each drive writes 1 GB/s. "
                       "Slower drives take longer, and faster ones "
                       "write more in step 3. One drive write is the whole capacity of every "
                       "drive. Compare it with the drives' rated endurance.");
    if (schedule->mount.preconditioned.finished_utc)
        document_paragraph(section, TONE_PLAIN,
                           "Starting again replaces the record of the last preconditioning, even "
                           "if the new one is not finished.");
    document_paragraph(section, TONE_PLAIN, WHAT_UNDOES_PRECONDITIONING);
    EACH(sentence, forecast->warnings.sentences)
        document_paragraph(section, TONE_WARNING, "Warning: %s", *sentence);
    return document_to_text(root);
}

static bool show_forecast(const struct session *session, const struct schedule *schedule,
                          struct warning_list cautions, struct error *error)
{
    struct forecast forecast = forecast_of(schedule, session->plan.options.runtime_ns);
    forecast.warnings = cautions;
    return console_emit(session->settings->json ? fields_format(&forecast_fields, &forecast)
                                                : forecast_text(&forecast, schedule),
                        error);
}

/* The schedule has fitted the files to the space. Those that a stop left unfinished already hold
 * their space, which the usual check would ask for again. */
static uint32_t load_to_check(const struct schedule *schedule)
{
    return schedule->continues ? 0 : (uint32_t)schedule->note.streams;
}

static bool carry_out(struct session *session, struct schedule *schedule,
                      struct warning_list cautions, struct error *error)
{
    if (!session_begin(session, KIND_PRECONDITION, load_to_check(schedule), &supervised_observer,
                       error))
        return false;
    session_add_cautions(session, &cautions);
    console_flush_notices(&session->plan.notices);
    const struct forecast forecast = forecast_of(schedule, session->plan.options.runtime_ns);
    console_say("%s %s: %s to write (%.1f drive writes), and then %d to %d rounds of %s",
                schedule->continues ? "going on with" : "preconditioning", forecast.mount_point,
                format_size(forecast.write_bytes).text, forecast.drive_writes, STEADY_ROUNDS,
                MAX_SETTLING_ROUNDS, format_duration(forecast.round_seconds).text);

    const bool good = session_finish(session, precondition_run(session, schedule, error), error);
    const bool shown = outcome_show(session, good, OUTCOME_PRINTED, error);
    if (!good && !schedule->note.done.finished_utc)
        outcome_say_how_to_continue("aiload precondition --execute --resume", session->output.path);
    if (!good)
        outcome_say_command("the mount stays full until then; to give up and get the space back",
                            "aiload clean", schedule->mount.path);
    return shown && command_verdict(schedule->note.done.reached, error);
}

static bool check_mount_suits(const struct schedule *schedule, bool space_is_mine,
                              struct error *error)
{
    if (mount_discards(&schedule->mount))
        return refuse(error, "mount-discards",
                      "%s is mounted with discard, so removing the files at the end would trim the "
                      "drives and undo the work; "
                      "unmount it, and mount it with the option nodiscard",
                      schedule->mount.path);
    /* Work that has begun was confirmed then. */
    const char *why = consent_why_space_may_be_shared(&schedule->mount);
    if (!why || space_is_mine || schedule->continues)
        return true;
    return refuse(error, "shared-space",
                  "filling %s could leave others without space, because %s; if nothing else needs "
                  "its free space, give --space-is-mine",
                  schedule->mount.path, why);
}

/* The note on the mount says how far the work has come. The result only names the mount and the
 * length of a round. */
static bool take_up_result(struct settings *settings, const struct record *record,
                           struct error *error)
{
    if (record->kind != KIND_PRECONDITION || !record->settings.mounts.count ||
        !record->host.mounts.count)
        return refuse(error, "nothing-to-resume",
                      "%s is of the kind '%s', and not the result of aiload precondition",
                      record->path, record_kinds[record->kind].name);
    if (record->host.mounts.items[0].preconditioned.finished_utc)
        return refuse(error, "nothing-to-resume",
                      "%s is finished; if its files are still on the mount, aiload clean removes "
                      "them, and to precondition the mount again, leave out --resume",
                      record->path);
    if (!settings->run.mounts.count)
        settings->run.mounts = record->settings.mounts;
    if (settings->run.runtime_origin == FROM_DEFAULT && record->settings.runtime_s > 0)
        settings->run.runtime_ns = (uint64_t)llround(record->settings.runtime_s * 1e9);
    return true;
}

static bool precondition(const struct settings *given, struct error *error)
{
    struct settings settings = *given;
    settings.run = settings_run_options(given);
    settings.run.io = IO_DIRECT;
    settings.run.engine = ENGINE_POSIX;
    settings.run.numa = "off";
    settings.resume = NULL;
    if (settings.run.runtime_origin == FROM_DEFAULT)
        settings.run.runtime_ns = PRECONDITION_ROUND_NS;
    AUTO_RECORD struct record *resumed =
        given->resume ? record_load(given->resume, NULL, error) : NULL;
    if (given->resume && (!resumed || !take_up_result(&settings, resumed, error)))
        return false;
    if (settings.run.mounts.count != 1)
        return refuse(error, "bad-arguments",
                      "name the mount point to precondition, as in: aiload precondition /mnt/test");
    if (resumed) {
        settings.results_dir = resumed->path;
        settings.suffix = NULL;
    }

    supervisor_start(STOP_PROMPTLY);
    struct workload workload;
    AUTO(schedule) schedule;
    if (!schedule_make(&schedule, settings.run.mounts.items[0], settings.results_dir, &workload,
                       error))
        return false;
    AUTO(session) session;
    if (!session_plan(&session, &settings, &workload, error))
        return false;
    if (resumed && !schedule.continues)
        return refuse(error, "nothing-to-resume",
                      "%s no longer holds the files of that unfinished preconditioning; to start "
                      "again, leave out --resume",
                      schedule.mount.path);
    if (resumed && !session_take_up(&session, given->resume, error))
        return false;

    AUTO(warning_list) cautions = {0};
    find_cautions(&schedule, &cautions);
    if (!check_mount_suits(&schedule, settings.space_is_mine, error))
        return false;
    if (settings.execute)
        return carry_out(&session, &schedule, cautions, error);
    return all_ranks_preflight(&session.plan, load_to_check(&schedule), error) &&
           show_forecast(&session, &schedule, cautions, error);
}

const struct command_spec precondition_command = {
    .name = "precondition",
    .id = COMMAND_PRECONDITION,
    .operands = "DIR",
    .max_operands = 1,
    .summary = "Write to the SSDs under a mount until their speed is steady, before you measure",
    .details = "A new or trimmed SSD writes several times faster than one in use. aiload fills the "
               "mount with its own files, "
               "overwrites them, writes in rounds until SNIA's test of a steady state holds, and "
               "removes the files. "
               "Later results on the mount say that this was done. Without --execute, aiload only "
               "prints how much it would write. "
               "It exits with 3 if the speed has not settled after 25 rounds.",
    .examples = "  # See how much would be written, and how long that may take\n"
                "  aiload precondition /mnt/test\n"
                "  # Do it, and store the rounds in results/flash\n"
                "  aiload precondition --execute -s flash /mnt/test\n"
                "  # Go on after Ctrl-C or a reboot\n"
                "  aiload precondition --execute --resume results/flash",
    .main_options = "execute runtime resume",
    .run = precondition,
};
