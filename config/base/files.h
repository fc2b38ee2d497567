/* Reading and replacing whole files, and listing folders. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "config/base/error.h"

#define AUTO_CLOSE __attribute__((cleanup(close_indirect)))

/* File contents, followed by a NUL that `size` does not count. The caller frees `data`. */
struct bytes {
    char *data;
    size_t size;
};

bool file_read_fd(int fd, const char *name, uint64_t limit_bytes, struct bytes *content,
                  struct error *error);
bool file_read(const char *path, uint64_t limit_bytes, struct bytes *content, struct error *error);
/* A user's UTF-8 file, less any byte-order mark. */
char *file_read_text(const char *path, uint64_t limit_bytes, struct error *error);
char *text_of_bytes(const struct bytes *content, const char *name, struct error *error);

/* Like pread, but it returns fewer bytes only at the end of the file. */
ssize_t file_read_at(int fd, void *data, size_t size, uint64_t offset);

/* These return 0 or an errno value. The first two go on after a short write. */
int file_write_all(int fd, const void *data, size_t size);
int file_write_at(int fd, const void *data, size_t size, uint64_t offset);
/* Makes a folder's new entries survive a power cut, where its file system can. */
int folder_sync(int dir_fd);

/* Durably replaces `name` in a folder: a reader, or a crash, sees the old file or the new one. */
bool file_replace_at(int dir_fd, const char *dir_path, const char *name, const char *text,
                     struct error *error);
bool file_replace(const char *dir_path, const char *name, const char *text, struct error *error);
/* What file_replace_at adds to the name while it writes. */
#define FILE_UNFINISHED_SUFFIX ".unfinished"

/* Appends a folder's entries, sorted. Returns false, with errno set, if it cannot be read. */
bool folder_list_at(int dir_fd, const char *path, struct strings *names);
bool folder_make_path(const char *path, struct error *error);
bool is_folder(const char *path);

void close_indirect(const int *fd);

static inline void bytes_free(struct bytes *content)
{
    free(content->data);
}
