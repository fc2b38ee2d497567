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
    if (!words->count)
        return true;
    AUTO_FREE char *path = spawn_find(words->items[0]);
    if (!path)
        return refuse(
            error, "missing-program",
            "the program %s is not installed, so nothing was changed; install it, and try again",
            words->items[0]);
    return true;
}

bool script_check_programs(const struct script *script, struct error *error)
{
    EACH(step, *script)
        if (!check_program(&step->words, error) || !check_program(&step->undo[0], error) ||
            !check_program(&step->undo[1], error))
            return false;
    return true;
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

/* mount gives one message for a wrong option, a wrong type and a damaged file system. */
static bool point_at_mount_options(const struct strings *words, struct error *error)
{
    if (!text_equal(words->items[0], "mount"))
        return false;
    const struct error first = *error;
    const int length = (int)strlen(first.message) - text_ends_with(first.message, ".");
    for (size_t i = 1; i + 1 < words->count; i++)
        if (text_equal(words->items[i], "-o"))
            return fail(
                error,
                "%.*s. The mount options were '%s'. Check --mount-options for a typing mistake, or "
                "for an option that this file system does not have; dmesg usually names it",
                length, first.message, words->items[i + 1]);
    return false;
}

static bool run_command(const struct script *script, const struct strings *words, int attempts,
                        struct error *error)
{
    AUTO_FREE char *line = strings_as_command(words);
    for (int attempt = 1; check_devices(script, words, error); attempt++) {
        if (attempt == 1)
            script->observer->notice(line);
        if (spawn_run(words, NULL, error))
            return true;
        if (attempt == attempts)
            return point_at_mount_options(words, error);
        clock_sleep_until(clock_now_ns() + PAUSE_NS);
    }
    return false;
}

bool script_run_patiently(const struct script *script, const struct strings *words,
                          struct error *error)
{
    return run_command(script, words, ATTEMPTS, error);
}

bool script_undo(struct script *script, size_t first)
{
    struct error error;
    for (; script->done > first; script->done--) {
        EACH_IN_ARRAY(undo, script->items[script->done - 1].undo) {
            /* What lies beneath a step that cannot be undone is still in use. */
            if (undo->count && !script_run_patiently(script, undo, &error)) {
                script->observer->notice(error.message);
                script->observer->notice("that step could not be undone, so the steps before it "
                                         "are left in place; undo them by hand");
                return false;
            }
        }
    }
    return true;
}

bool script_run(struct script *script, size_t end, struct error *error)
{
    for (; script->done < end; script->done++) {
        const struct step *step = &script->items[script->done];
        if (script->observer->should_stop())
            return fail_interrupted(error);
        if (!check_devices(script, &step->words, error))
            return false;
        EACH(item, step->blank)
            if (!device_check_still_blank(*item, error))
                return false;
        if (!run_command(script, &step->words, 1, error)) {
            script->observer->notice("undoing the steps so far");
            /* There may be nothing to undo, so these commands may well fail. */
            EACH_IN_ARRAY(undo, step->undo)
                if (undo->count)
                    script_run_patiently(script, undo, IGNORED);
            return false;
        }
    }
    return true;
}

void script_lines(const struct script *script, struct strings *lines)
{
    EACH(step, *script)
        strings_take(lines, strings_as_command(&step->words));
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
}
