#include "workloads/trace/spool.h"

#include <sys/statvfs.h>
#include <zstd.h>

#include "config/base/files.h"
#include "config/base/units.h"

#define BLOCK_EVENTS ((size_t)16384)
#define PLAIN_BYTES (BLOCK_EVENTS * sizeof(struct event))
#define PACKED_BYTES ZSTD_COMPRESSBOUND(PLAIN_BYTES)
/* The application may need the same file system. */
#define SPARE_BYTES (256 * MIB)

static const char *folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

static FILE *open_nameless(void)
{
    AUTO_FREE char *path = xasprintf("%s/aiload-events.XXXXXX", folder());
    const int fd = mkostemp(path, O_CLOEXEC);
    return fd >= 0 && unlink(path) == 0 ? fdopen(fd, "w+") : NULL;
}

static bool has_room(FILE *file)
{
    struct statvfs space;
    errno = ENOSPC;
    return fstatvfs(fileno(file), &space) == 0 && space.f_bavail * space.f_frsize > SPARE_BYTES;
}

static bool store_block(struct spool *spool)
{
    AUTO_FREE void *packed = xcalloc(1, PACKED_BYTES);
    const size_t size = ZSTD_compress(packed, PACKED_BYTES, spool->block, PLAIN_BYTES, 1);
    spool->file = spool->file ? spool->file : open_nameless();
    if (!spool->file || ZSTD_isError(size) || !has_room(spool->file) ||
        fwrite(&size, sizeof size, 1, spool->file) != 1 ||
        fwrite(packed, size, 1, spool->file) != 1 || fflush(spool->file) != 0)
        return false;
    spool->stored_blocks++;
    spool->count = 0;
    return true;
}

bool spool_add(struct spool *spool, const struct event *event, struct error *error)
{
    if (!spool->block)
        spool->block = xcalloc(BLOCK_EVENTS, sizeof *spool->block);
    if (spool->count == BLOCK_EVENTS && !store_block(spool))
        return fail(error,
                    "cannot keep the trace's events in %s: %m; free some space there, or set "
                    "TMPDIR to another folder",
                    folder());
    spool->block[spool->count++] = *event;
    return true;
}

static bool load_block(FILE *file, struct event *block)
{
    AUTO_FREE void *packed = xcalloc(1, PACKED_BYTES);
    size_t size = 0;
    return fread(&size, sizeof size, 1, file) == 1 && size <= PACKED_BYTES &&
           fread(packed, size, 1, file) == 1 &&
           ZSTD_decompress(block, PLAIN_BYTES, packed, size) == PLAIN_BYTES;
}

bool spool_replay(const struct spool *spool, event_visitor *visit, void *context,
                  struct error *error)
{
    AUTO_FREE struct event *block = xcalloc(BLOCK_EVENTS, sizeof *block);
    if (spool->file)
        rewind(spool->file);
    for (uint64_t stored = 0; stored < spool->stored_blocks; stored++) {
        if (!load_block(spool->file, block))
            return fail(error, "cannot read the trace's events back from %s", folder());
        for (size_t i = 0; i < BLOCK_EVENTS; i++)
            visit(context, &block[i]);
    }
    for (size_t i = 0; i < spool->count; i++)
        visit(context, &spool->block[i]);
    return true;
}

void spool_free(struct spool *spool)
{
    free(spool->block);
    if (spool->file)
        fclose(spool->file);
}
