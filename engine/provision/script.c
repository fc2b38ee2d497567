#include "engine/provision/script.h"

#include "config/units.h"
#include "engine/host/spawn.h"
#include "engine/io/clock.h"

#define ATTEMPTS 4
#define PAUSE_NS (400 * NS_PER_MS)

void words_add(struct strings *list, const char *const *words)
{
    for (; *words; words++)
        strings_add(list, *words);
}

struct step *script_add(struct script *script, const char *const *words)
{
    script->steps = xreallocarray(script->steps, script->count + 1, sizeof *script->steps);
    struct step *step = &script->steps[script->count++];
    *step = (struct step){0};
    words_add(&step->words, words);
    return step;
}

static bool check_program(const struct strings *words, struct error *error)
{
    AUTO_FREE char *path = words->count ? spawn_find(words->items[0]) : NULL;
    return !words->count || path ||
           refuse(error, "the program %s is not installed; nothing was changed", words->items[0]);
}

bool script_check_programs(const struct script *script, struct error *error)
{
    for (const struct step *step = script->steps; step < script->steps + script->count; step++)
        if (!check_program(&step->words, error) || !check_program(&step->undo[0], error) ||
            !check_program(&step->undo[1], error))
            return false;
    return true;
}

static void announce(const struct strings *words, const struct observer *observer)
{
    AUTO_FREE char *line = strings_as_command(words);
    observer->notice(line);
}

bool script_run_patiently(const struct strings *words, const struct observer *observer,
                          struct error *error)
{
    announce(words, observer);
    for (int attempt = 1; !spawn_run(words, NULL, error); attempt++) {
        if (attempt == ATTEMPTS)
            return false;
        clock_sleep_until(clock_now_ns() + PAUSE_NS);
    }
    return true;
}

void script_undo(const struct script *script, size_t end, const struct observer *observer)
{
    struct error error;
    observer->notice("undoing the steps so far");
    while (end-- > 0) {
        for (const struct strings *undo = script->steps[end].undo;
             undo < script->steps[end].undo + 2; undo++) {
            /* What lies beneath a step that cannot be undone is still in use. */
            if (undo->count && !script_run_patiently(undo, observer, &error)) {
                observer->notice(error.message);
                observer->notice("the earlier steps are left in place");
                return;
            }
        }
    }
}

bool script_run(const struct script *script, size_t first, size_t end,
                const struct observer *observer, struct error *error)
{
    for (size_t i = first; i < end; i++) {
        const bool stop = observer->should_stop();
        if (!stop)
            announce(&script->steps[i].words, observer);
        if (stop ? fail_interrupted(error) : spawn_run(&script->steps[i].words, NULL, error))
            continue;
        script_undo(script, i, observer);
        return false;
    }
    return true;
}

json_object *script_lines(const struct script *script)
{
    json_object *lines = js_new_array();
    for (size_t i = 0; i < script->count; i++) {
        AUTO_FREE char *line = strings_as_command(&script->steps[i].words);
        js_append(lines, js_new_text(line));
    }
    return lines;
}

void script_free(struct script *script)
{
    for (struct step *step = script->steps; step < script->steps + script->count; step++) {
        strings_free(&step->words);
        strings_free(&step->undo[0]);
        strings_free(&step->undo[1]);
    }
    free(script->steps);
    *script = (struct script){0};
}
