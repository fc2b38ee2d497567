#include "engine/tuning/leftovers.h"

#include <sys/file.h>

#include "config/base/files.h"
#include "config/base/words.h"
#include "engine/tuning/retune.h"

/* A sweep holds the lock on its folder for as long as it lives. */
static bool is_running(const char *sweep_folder)
{
    AUTO_CLOSE const int fd = open(sweep_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

static bool stack_has(struct devices stack, const char *name)
{
    EACH(device, stack)
        if (text_equal(device->name, name) || strings_contain(&device->paths, name) ||
            stack_has(device->members, name))
            return true;
    return false;
}

/* Appends the killed sweeps in `parent`. With a `stack`, only tunables that bear on it count. */
static void search(struct strings *found, const char *parent, const struct devices *stack)
{
    AUTO(strings) names = {0};
    folder_list_at(AT_FDCWD, parent, &names);
    EACH(name, names) {
        AUTO_FREE char *path = xasprintf("%s/%s", parent, *name);
        AUTO_FREE char *folder = realpath(path, NULL);
        if (!folder)
            continue;
        AUTO(knobs) changed = retune_changed(folder);
        EACH(knob, changed) {
            const bool bears_on_stack = !stack || !knob->device || stack_has(*stack, knob->device);
            if (bears_on_stack && !is_running(folder))
                strings_add_once(found, folder);
        }
    }
}

struct strings leftovers_find(const char *results_dir, struct devices stack)
{
    struct strings found = {0};
    search(&found, results_dir, NULL);
    search(&found, TUNING_SWEEPS_DIR, &stack);
    return found;
}

bool leftovers_check_none(const char *results_dir, struct devices stack, struct error *error)
{
    AUTO(strings) folders = {0};
    search(&folders, results_dir, &stack);
    search(&folders, TUNING_SWEEPS_DIR, &stack);
    if (folders.count == 0)
        return true;
    AUTO(knobs) changed = retune_changed(folders.items[0]);
    AUTO_FREE char *quoted = strings_as_command(&(struct strings){folders.items, 1});
    return refuse(error, "tunables-left-changed",
                  "a sweep that was killed has left %s changed, so the figures would not be those "
                  "of this machine's own settings; restore it first with: sudo aiload teardown "
                  "--execute %s",
                  changed.count ? knob_title(changed.items).text : "a tunable", quoted);
}
