#include "engine/provision/script.h"

#include "config/base/words.h"
#include "engine/host/device_identity.h"
#include "engine/host/spawn.h"
#include "engine/io/clock.h"
#include "engine/provision/vet.h"

/* udev lets go of a device within about a second. */
#define ATTEMPTS 4
#define PAUSE_NS (400 * NS_PER_MS)

struct step *script_add(struct script *script, const char *const *words)
{
    struct step *step = APPEND(*script);
    words_add(&step->words, words);
    return step;
}

static bool check_program(const struct strings *words, struct error *error)
{
    AUTO_FREE char *path = words->count ? spawn_find(words->items[0]) : NULL;
    return !words->count || path ||
           refuse(error, "missing-program", "the program %s is not installed; nothing was changed",
                  words->items[0]);
}

bool script_check_programs(const struct script *script, struct error *error)
{
    return ALL(EACH(step, *script), check_program(&step->words, error) &&
                                        check_program(&step->undo[0], error) &&
                                        check_program(&step->undo[1], error));
}

static void announce(const struct strings *words, const struct observer *observer)
{
    AUTO_FREE char *line = strings_as_command(words);
    observer->notice(line);
}

/* A name can pass to another device between any two commands. */
static bool check_devices(const struct script *script, const struct strings *words,
                          struct error *error)
{
    for (size_t i = 1; i < words->count; i++) {
        AUTO_FREE char *name = *words->items[i] == '/' ? device_name_at(words->items[i]) : NULL;
        if (name && !device_is_among(name, &script->devices))
            return fail(error,
                        "%s is no longer the device that was checked, so %s was not run on it "
                        "[device-changed]",
                        words->items[i], words->items[0]);
    }
    return true;
}

static bool run_command(const struct script *script, const struct strings *words, int attempts,
                        const struct observer *observer, struct error *error)
{
    for (int attempt = 1; check_devices(script, words, error); attempt++) {
        if (attempt == 1)
            announce(words, observer);
        if (spawn_run(words, NULL, error))
            return true;
        if (attempt == attempts)
            break;
        clock_sleep_until(clock_now_ns() + PAUSE_NS);
    }
    return false;
}

bool script_run_patiently(const struct script *script, const struct strings *words,
                          const struct observer *observer, struct error *error)
{
    return run_command(script, words, ATTEMPTS, observer, error);
}

bool script_undo(const struct script *script, size_t first, size_t end,
                 const struct observer *observer)
{
    struct error error;
    while (end-- > first) {
        const struct step *step = &script->items[end];
        EACH_IN_ARRAY(undo, step->undo) {
            /* What lies beneath a step that cannot be undone is still in use. */
            if (undo->count && !script_run_patiently(script, undo, observer, &error)) {
                observer->notice(error.message);
                observer->notice("the earlier steps are left in place");
                return false;
            }
        }
    }
    return true;
}

/* There may be nothing to undo, so these commands may well fail. */
static void undo_failed_step(const struct script *script, const struct step *step,
                             const struct observer *observer)
{
    EACH_IN_ARRAY(undo, step->undo)
        if (undo->count)
            run_command(script, undo, ATTEMPTS, observer, IGNORED);
}

bool script_run(const struct script *script, size_t *done, size_t end,
                const struct observer *observer, struct error *error)
{
    for (; *done < end; ++*done) {
        const struct step *step = &script->items[*done];
        if (observer->should_stop())
            return fail_interrupted(error);
        if (!check_devices(script, &step->words, error))
            return false;
        EACH(item, step->blank)
            if (!device_check_still_blank(*item, error))
                return false;
        if (!run_command(script, &step->words, 1, observer, error)) {
            observer->notice("undoing the steps so far");
            undo_failed_step(script, step, observer);
            return false;
        }
    }
    return true;
}

void script_lines(const struct script *script, struct strings *lines)
{
    for (size_t i = 0; i < script->count; i++) {
        AUTO_FREE char *line = strings_as_command(&script->items[i].words);
        strings_add(lines, line);
    }
}

void script_undo_lines(const struct script *script, struct strings *lines)
{
    for (size_t i = script->count; i > 0; i--)
        EACH_IN_ARRAY(undo, script->items[i - 1].undo)
            if (undo->count)
                strings_take(lines, strings_as_command(undo));
}

void script_free(struct script *script)
{
    EACH(step, *script) {
        strings_free(&step->words);
        strings_free(&step->blank);
        strings_free(&step->undo[0]);
        strings_free(&step->undo[1]);
    }
    free(script->items);
    strings_free(&script->devices);
    *script = (struct script){0};
}
