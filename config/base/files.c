#include "config/base/files.h"

#include <dirent.h>

#include "config/base/units.h"

bool file_read_fd(int fd, const char *name, uint64_t limit_bytes, struct bytes *content,
                  struct error *error)
{
    struct stat status;
    const off_t known_size =
        fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    AUTO_FREE char *data = NULL;
    size_t size = 0;
    size_t capacity = 0;
    for (ssize_t got = 1; got != 0; size += (size_t)got) {
        if (size > limit_bytes || (uint64_t)known_size > limit_bytes)
            return refuse(error, "too-large",
                          "%s is larger than the limit of %s for this kind of file; check that it "
                          "is the right file",
                          name, format_size((double)limit_bytes).text);
        if (size == capacity) {
            capacity = MIN(2 * capacity + 4096, limit_bytes + 1);
            data = xreallocarray(data, capacity + 1, 1);
        }
        got = TEMP_FAILURE_RETRY(read(fd, data + size, capacity - size));
        if (got < 0)
            return refuse(error, "unreadable", "cannot read %s: %m", name);
    }
    data[size] = 0;
    *content = (struct bytes){data, size};
    data = NULL;
    return true;
}

bool file_read(const char *path, uint64_t limit_bytes, struct bytes *content, struct error *error)
{
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return refuse(error, "unreadable", "cannot read %s: %m", path);
    return file_read_fd(fd, path, limit_bytes, content, error);
}

char *text_of_bytes(const struct bytes *content, const char *name, struct error *error)
{
    if (memchr(content->data, 0, content->size)) {
        refuse(error, "not-text",
               "%s is not UTF-8 text (it holds NUL bytes, as UTF-16 does); save it as UTF-8", name);
        return NULL;
    }
    return xstrdup(content->data + (text_starts_with(content->data, "\uFEFF") ? 3 : 0));
}

char *file_read_text(const char *path, uint64_t limit_bytes, struct error *error)
{
    AUTO(bytes) content = {0};
    if (!file_read(path, limit_bytes, &content, error))
        return NULL;
    return text_of_bytes(&content, path, error);
}

int file_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written =
            TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (written <= 0)
            return written < 0 ? errno : EIO;
        done += (size_t)written;
    }
    return 0;
}

int file_write_at(int fd, const void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = TEMP_FAILURE_RETRY(
            pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done)));
        if (written <= 0)
            return written < 0 ? errno : EIO;
        done += (size_t)written;
    }
    return 0;
}

ssize_t file_read_at(int fd, void *data, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        const ssize_t got =
            TEMP_FAILURE_RETRY(pread(fd, (char *)data + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        done += (size_t)got;
    }
    return (ssize_t)done;
}

int folder_sync(int dir_fd)
{
    if (fsync(dir_fd) == 0)
        return 0;
    /* Some network and FUSE file systems have no sync for a folder. */
    if (errno == EINVAL || errno == EOPNOTSUPP || errno == ENOSYS)
        return 0;
    return errno;
}

static int write_new(int dir_fd, const char *name, const char *text)
{
    /* A leftover is removed, not reopened: it could be a link to somebody's file. */
    unlinkat(dir_fd, name, 0);
    AUTO_CLOSE const int fd = openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno;
    const int cause = file_write_all(fd, text, strlen(text));
    if (cause)
        return cause;
    return fsync(fd) < 0 ? errno : 0;
}

bool file_replace_at(int dir_fd, const char *dir_path, const char *name, const char *text,
                     struct error *error)
{
    AUTO_FREE char *temporary = xasprintf("%s" FILE_UNFINISHED_SUFFIX, name);
    int cause = write_new(dir_fd, temporary, text);
    if (!cause && renameat(dir_fd, temporary, dir_fd, name) < 0)
        cause = errno;
    if (cause) {
        unlinkat(dir_fd, temporary, 0);
        return fail(error, "cannot write %s/%s: %s", dir_path, name, strerror(cause));
    }
    cause = folder_sync(dir_fd);
    if (cause)
        return fail(error, "cannot sync %s after writing %s: %s", dir_path, name, strerror(cause));
    return true;
}

bool file_replace(const char *dir_path, const char *name, const char *text, struct error *error)
{
    AUTO_CLOSE const int dir_fd = open(dir_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd < 0)
        return fail(error, "cannot write %s/%s: %m", dir_path, name);
    return file_replace_at(dir_fd, dir_path, name, text, error);
}

bool folder_list_at(int dir_fd, const char *path, struct strings *names)
{
    struct dirent **entries = NULL;
    const int count = scandirat(dir_fd, path, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        if (!text_equal(entries[i]->d_name, ".") && !text_equal(entries[i]->d_name, ".."))
            strings_add(names, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return count >= 0;
}

bool folder_make_path(const char *path, struct error *error)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *part = xstrndup(path, (size_t)(end - path));
        if (!is_folder(part) && mkdir(part, 0777) < 0 && errno != EEXIST)
            return refuse(error, "unwritable", "cannot create the folder %s: %m", part);
    }
    if (!is_folder(path))
        return refuse(error, "not-a-folder", "%s is not a folder", path);
    return true;
}

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

void close_indirect(const int *fd)
{
    const int cause = errno;
    if (*fd >= 0)
        close(*fd);
    errno = cause;
}
