#include "reports/record/timeline.h"

#include "config/base/files.h"

static bool append_frame(struct timeline *timeline, const char *text, struct error *error)
{
    const size_t capacity = ZSTD_compressBound(strlen(text));
    AUTO_FREE char *frame = xcalloc(capacity, 1);
    const size_t size = ZSTD_compress2(timeline->compressor, frame, capacity, text, strlen(text));
    if (ZSTD_isError(size))
        return fail(error, "cannot compress the timeline %s; check that memory is free",
                    timeline->path);
    const int cause = file_write_all(timeline->fd, frame, size);
    if (!cause) {
        timeline->size_bytes += size;
        return true;
    }
    const bool torn = ftruncate(timeline->fd, (off_t)timeline->size_bytes) < 0;
    return fail(error, "cannot write %s: %s%s", timeline->path, strerror(cause),
                torn ? "; its last second is cut short" : "");
}

bool timeline_open(struct timeline *timeline, const char *folder, uint64_t keep_bytes,
                   struct error *error)
{
    *timeline = (struct timeline){.path = xasprintf("%s/" TIMELINE_FILE, folder),
                                  .compressor = must_have(ZSTD_createCCtx())};
    ZSTD_CCtx_setParameter(timeline->compressor, ZSTD_c_checksumFlag, 1);
    timeline->fd =
        open(timeline->path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    const off_t size = timeline->fd < 0 ? -1 : lseek(timeline->fd, 0, SEEK_END);
    timeline->size_bytes = MIN((uint64_t)size, keep_bytes);
    if (size < 0 || ftruncate(timeline->fd, (off_t)timeline->size_bytes) < 0)
        return fail(error, "cannot write %s: %m", timeline->path);
    if (timeline->size_bytes > 0)
        return true;
    return append_frame(
        timeline, "utc,load,phase,second,component,ops,bytes,latency_mean_ms,latency_max_ms\n",
        error);
}

static struct label figure(double milliseconds)
{
    return isnan(milliseconds) ? label_of("%s", "") : label_of("%.4f", milliseconds);
}

bool timeline_append(struct timeline *timeline, const struct timeline_second *second,
                     struct error *error)
{
    AUTO(strings) rows = {0};
    for (uint32_t c = 0; c < second->workload->component_count; c++) {
        const struct second_tally *tally = &second->components[c];
        strings_addf(&rows, "%s,%u,%s,%" PRId64 ",%s,%" PRIu64 ",%" PRIu64 ",%s,%s\n",
                     format_utc(second->utc).text, second->load, second->phase, second->second,
                     second->workload->components[c].name, tally->ops, tally->bytes,
                     figure(second_tally_mean_ms(tally)).text,
                     figure(second_tally_max_ms(tally)).text);
    }
    AUTO_FREE char *text = strings_join(&rows, "");
    return append_frame(timeline, text, error);
}

bool timeline_sync(struct timeline *timeline, struct error *error)
{
    if (fdatasync(timeline->fd) < 0)
        return fail(error, "cannot write %s: %m", timeline->path);
    return true;
}

void timeline_close(struct timeline *timeline)
{
    if (timeline->path)
        close_indirect(&timeline->fd);
    ZSTD_freeCCtx(timeline->compressor);
    free(timeline->path);
    *timeline = (struct timeline){0};
}
