#include "workloads/trace/lines.h"

#include <endian.h>
#include <poll.h>

#include "config/limits.h"

/* Small, since strace -ff leaves a file for each of what may be thousands of tasks. */
#define READ_BYTES ((size_t)16384)

#define MAGIC_BYTES 4
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void lines_allow_gzip(struct lines *lines)
{
    lines->gzip = must_have(gzdopen(lines->fd, "r"));
}

/* zlib passes on what is not of gzip as it is. */
static ssize_t read_through_gzip(struct lines *lines, char *bytes, size_t size)
{
    const int got = gzread(lines->gzip, bytes, (unsigned)size);
    int code = Z_OK;
    gzerror(lines->gzip, &code);
    if (code == Z_ERRNO)
        return -1;
    lines->is_in_frame |= code != Z_OK;
    return MAX(got, 0);
}

static ssize_t read_bytes(struct lines *lines, char *bytes, size_t size)
{
    if (lines->gzip)
        return read_through_gzip(lines, bytes, size);
    struct pollfd fds[] = {{lines->fd, POLLIN, 0}, {lines->stop_fd, POLLIN, 0}};
    if (lines->stop_fd >= 0 && TEMP_FAILURE_RETRY(poll(fds, 2, -1)) > 0 && fds[1].revents)
        return 0;
    return TEMP_FAILURE_RETRY(read(lines->fd, bytes, size));
}

/* Damage counts as the end, so that the log of a machine that crashed can still be used. */
static ssize_t unpack(struct lines *lines)
{
    ZSTD_outBuffer plain = {lines->text + lines->end, READ_BYTES, 0};
    for (;;) {
        const size_t before = lines->packed.pos;
        const size_t hint = ZSTD_decompressStream(lines->zstd, &plain, &lines->packed);
        if (plain.pos || lines->packed.pos > before || ZSTD_isError(hint))
            lines->is_in_frame = hint != 0;
        lines->is_damaged |= ZSTD_isError(hint) != 0;
        if (plain.pos || ZSTD_isError(hint))
            return (ssize_t)plain.pos;
        if (lines->packed.pos < lines->packed.size)
            continue;
        const ssize_t got = read_bytes(lines, lines->packed_bytes, READ_BYTES);
        if (got <= 0)
            return got;
        lines->packed = (ZSTD_inBuffer){lines->packed_bytes, (size_t)got, 0};
    }
}

/* A file may start with a frame that is to be skipped, as those of pzstd do. */
static bool starts_zstd(const char *bytes)
{
    uint32_t magic = 0;
    memcpy(&magic, bytes, sizeof magic);
    magic = le32toh(magic);
    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static ssize_t read_first(struct lines *lines)
{
    size_t size = 0;
    /* A pipe can deliver the first bytes one by one. */
    while (size < MAGIC_BYTES) {
        const ssize_t got = read_bytes(lines, lines->text + size, MAGIC_BYTES - size);
        if (got <= 0)
            return got < 0 ? got : (ssize_t)size;
        size += (size_t)got;
    }
    if (!starts_zstd(lines->text))
        return MAGIC_BYTES;
    lines->zstd = must_have(ZSTD_createDStream());
    /* zstd --long makes windows that are larger than the library takes by default. */
    ZSTD_DCtx_setParameter(lines->zstd, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    lines->packed_bytes = memcpy(xcalloc(1, READ_BYTES), lines->text, size);
    lines->packed = (ZSTD_inBuffer){lines->packed_bytes, size, 0};
    return unpack(lines);
}

static void make_room(struct lines *lines)
{
    if (lines->start)
        memmove(lines->text, lines->text + lines->start, lines->end - lines->start);
    lines->end -= lines->start;
    lines->searched -= lines->start;
    lines->start = 0;
    if (lines->end + READ_BYTES + 2 > lines->size) {
        lines->size = 2 * lines->end + READ_BYTES + 2;
        lines->text = xreallocarray(lines->text, lines->size, 1);
    }
}

static bool fill(struct lines *lines, struct error *error)
{
    make_room(lines);
    if (lines->end > MAX_TRACE_LINE_BYTES)
        return refuse(error, "too-large", "%s has a line of over %s%s", lines->name,
                      format_size(MAX_TRACE_LINE_BYTES).text,
                      lines->gzip ? "; a trace of requests has one on each line"
                                  : "; trace with strace -s 0, which leaves the data out");
    ssize_t got;
    if (!lines->has_begun)
        got = read_first(lines);
    else if (lines->zstd)
        got = unpack(lines);
    else
        got = read_bytes(lines, lines->text + lines->end, READ_BYTES);
    if (got < 0)
        return refuse(error, "unreadable", "cannot read %s: %m", lines->name);
    if (got == 0 && !lines->has_begun && lines->is_damaged)
        return refuse(error, "unreadable",
                      "cannot unpack %s: its zstd data is damaged, or needs a dictionary; check it "
                      "with zstd -t, or unpack it with zstd -d and give the result",
                      lines->name);
    lines->has_begun = true;
    lines->end += (size_t)got;
    lines->has_ended = got == 0;
    if (lines->has_ended)
        lines->text[lines->end++] = '\n';
    lines->text[lines->end] = 0;
    return true;
}

char *lines_next(struct lines *lines, struct error *error)
{
    for (;;) {
        while (lines->searched < lines->end) {
            /* A NUL ends a line too: a crash can leave blocks of them. */
            lines->searched += strcspn(lines->text + lines->searched, "\r\n");
            if (lines->searched == lines->end)
                break;
            char *line = lines->text + lines->start;
            lines->number = lines->line_feeds + 1;
            lines->line_feeds += lines->text[lines->searched] == '\n';
            lines->text[lines->searched] = 0;
            lines->start = ++lines->searched;
            if (text_starts_with(line, BYTE_ORDER_MARK))
                line += strlen(BYTE_ORDER_MARK);
            if (line[strspn(line, " \t")])
                return line;
        }
        if (lines->has_ended || !fill(lines, error))
            return NULL;
    }
}

void lines_free(struct lines *lines)
{
    if (lines->gzip)
        gzclose(lines->gzip);
    else
        close(lines->fd);
    ZSTD_freeDStream(lines->zstd);
    free(lines->packed_bytes);
    free(lines->text);
}
