#include "engine/store/mount/ownership.h"

#include <errno.h>
#include <fcntl.h>

#include "config/base/files.h"
#include "engine/host/flash_note.h"
#include "engine/host/receipt.h"
#include "engine/store/mount/clean.h"

/* Only root can look into the lost+found that mkfs makes. */
static bool is_empty_or_closed(const char *mount_point, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s", mount_point, name);
    AUTO(strings) recovered = {0};
    if (!folder_list_at(AT_FDCWD, path, &recovered))
        return errno == EACCES;
    return recovered.count == 0;
}

static bool is_ours(const char *mount_point, const char *name)
{
    if (text_equal(name, "lost+found"))
        return is_empty_or_closed(mount_point, name);
    return text_equal(name, DATA_ROOT_NAME) || text_equal(name, RECEIPT_FILE) ||
           text_equal(name, FLASH_NOTE_FILE) ||
           text_equal(name, FLASH_NOTE_FILE FILE_UNFINISHED_SUFFIX);
}

bool ownership_check_whole_mount(const char *mount_point, struct error *error)
{
    AUTO(strings) names = {0};
    AUTO(strings) foreign = {0};
    if (!folder_list_at(AT_FDCWD, mount_point, &names))
        return refuse(error, "unreadable", "cannot read %s: %m", mount_point);
    EACH(name, names)
        if (!is_ours(mount_point, *name))
            strings_addf(&foreign, "%s/%s", mount_point, *name);
    if (!clean_find_foreign(mount_point, &foreign, error))
        return false;
    if (foreign.count)
        return refuse(error, "foreign-files",
                      "%s holds files that are not aiload's (%s%s); move them away first",
                      mount_point, foreign.items[0],
                      foreign.count > 1 ? label_of(" and %zu more", foreign.count - 1).text : "");
    return true;
}
