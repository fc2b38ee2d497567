#include "engine/store/mount/data_root.h"

#include "config/base/files.h"
#include "workloads/stored.h"

static int fail_with(int fd, int cause)
{
    close(fd);
    errno = cause;
    return -1;
}

int data_root_open_folder(int parent_fd, const char *name, bool create)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int fd = openat(parent_fd, name, flags);
    if (fd < 0 && errno == ENOENT && create &&
        (mkdirat(parent_fd, name, 0777) == 0 || errno == EEXIST))
        fd = openat(parent_fd, name, flags);
    struct stat parent;
    struct stat child;
    if (fd < 0 && errno == ENOTDIR)
        errno = ELOOP;
    if (fd >= 0 && fstat(parent_fd, &parent) == 0 && fstat(fd, &child) == 0 &&
        parent.st_dev != child.st_dev)
        return fail_with(fd, EXDEV);
    return fd;
}

int data_root_open_file(int dir_fd, const char *name, int flags)
{
    const int fd = openat(dir_fd, name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return fd;
    const bool would_write_shared = status.st_nlink > 1 && (flags & O_ACCMODE) != O_RDONLY;
    return !S_ISREG(status.st_mode) || would_write_shared ? fail_with(fd, ELOOP) : fd;
}

const char *data_root_error_text(int cause)
{
    if (cause == ELOOP)
        return "it is a link, or something else that aiload did not make; move it away";
    return cause == EXDEV ? "another file system is mounted on it" : strerror(cause);
}

static bool claim(int root_fd, const struct strings *names, const char *mount, bool create,
                  struct error *error)
{
    if (strings_contain(names, DATA_ROOT_MARKER))
        return true;
    /* A power cut can lose the marker and keep what was made after it. An empty folder is what a
     * crash just after mkdir leaves. Taking either harms nobody, since each set is checked by
     * itself. */
    EACH(name, *names)
        if (!layout_is_set_name(*name))
            return refuse(error, "foreign-files",
                          "%s/" DATA_ROOT_NAME " exists but was not made by aiload, so it is left "
                          "alone; rename it or use another DIR",
                          mount);
    if (!create)
        return true;
    AUTO_CLOSE const int marker =
        data_root_open_file(root_fd, DATA_ROOT_MARKER, O_WRONLY | O_CREAT);
    if (marker < 0)
        return refuse(error, "unwritable", "cannot write in %s/" DATA_ROOT_NAME ": %m", mount);
    fsync(marker);
    fsync(root_fd);
    return true;
}

bool data_root_open(const char *mount, bool create, int *fd, struct error *error)
{
    AUTO_CLOSE const int mount_fd = open(mount, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO(strings) names = {0};
    *fd = -1;
    if (mount_fd < 0)
        return refuse(error, "unusable-folder", "cannot use %s: %m", mount);
    AUTO_CLOSE const int root_fd = data_root_open_folder(mount_fd, DATA_ROOT_NAME, create);
    /* A network mount can still open a folder that was removed through another. */
    if (root_fd < 0 || !folder_list_at(root_fd, ".", &names))
        return ((errno == ENOENT || errno == ESTALE) && !create) ||
               refuse(error, "unusable-folder", "cannot use %s/" DATA_ROOT_NAME ": %s", mount,
                      data_root_error_text(errno));
    if (!claim(root_fd, &names, mount, create, error))
        return false;
    *fd = fcntl(root_fd, F_DUPFD_CLOEXEC, 0);
    if (*fd >= 0)
        return true;
    return refuse(error, "unusable-folder", "cannot use %s/" DATA_ROOT_NAME ": %m", mount);
}
