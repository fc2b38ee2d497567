#include "engine/store/mount/ledger.h"

#include "config/limits.h"
#include "engine/store/mount/data_root.h"

enum manifest_state manifest_read(int set_fd, const char *set_path, struct manifest *manifest,
                                  struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/" MANIFEST_FILE, set_path);
    AUTO_CLOSE const int fd = data_root_open_file(set_fd, MANIFEST_FILE, O_RDONLY);
    if (fd < 0) {
        const int cause = errno;
        refuse(error, "unreadable", "cannot read %s: %s", path, data_root_error_text(cause));
        return cause == ENOENT ? MANIFEST_MISSING : MANIFEST_CLOSED;
    }
    AUTO(bytes) content = {0};
    if (!file_read_fd(fd, path, MAX_INPUT_BYTES, &content, error))
        return MANIFEST_DAMAGED;
    return manifest_parse(&content, path, manifest, error);
}

bool manifest_write(int set_fd, const char *set_path, const struct workload *workload,
                    struct error *error)
{
    AUTO_FREE char *text = manifest_text(workload);
    return file_replace_at(set_fd, set_path, MANIFEST_FILE, text, error);
}

void ledger_add_up(int set_fd, const char *job_folder, struct holdings *holdings)
{
    AUTO_CLOSE const int job_fd = data_root_open_folder(set_fd, job_folder, false);
    AUTO_CLOSE const int fd = job_fd < 0 ? -1 : data_root_open_file(job_fd, LEDGER_FILE, O_RDONLY);
    if (fd < 0)
        return;
    holdings->jobs++;
    struct ledger_entry entries[4096];
    for (uint64_t offset = 0;; offset += sizeof entries) {
        const ssize_t got = file_read_at(fd, entries, sizeof entries, offset);
        if (got <= 0)
            return;
        for (size_t i = 0; i < (size_t)got / sizeof *entries; i++) {
            holdings->files += entries[i].size_bytes > 0;
            holdings->bytes += entries[i].size_bytes;
        }
    }
}
