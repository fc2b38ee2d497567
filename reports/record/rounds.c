#include "reports/record/rounds.h"

#include "config/base/files.h"
#include "config/limits.h"
#include "reports/measure/load_kind.h"

/* A ratio needs more than nothing on either side. */
#define MIN_ACHIEVED 0.001

static DEFINE_FIELDS(flush, FIELDS(flush, seconds, bytes));
static DEFINE_FIELDS(slice, FIELDS(slice, variant, build, achieved), NESTED(slice, flush, flush),
                     NESTED(slice, point, point));
DEFINE_FIELDS(round, FIELDS(round, slice_s, took_s), LIST(round, slices, slice));
DEFINE_LIST_FIELDS(rounds, round);

struct slice slice_of(const struct point *point, struct flush flush)
{
    double achieved = 1;
    EACH_KIND(kind, NULL)
        if (kind->achieved)
            achieved = fmin(achieved, kind->achieved(point));
    struct point slim = *point;
    slim.components.count = slim.rules.count = 0;
    slim.histograms = (struct histograms){0};
    slim.timeline = (struct series){0};
    struct slice slice = {.achieved = fmax(achieved, MIN_ACHIEVED), .flush = flush};
    fields_copy(&point_fields, &slice.point, &slim);
    return slice;
}

size_t rounds_slices(struct rounds rounds)
{
    size_t count = 0;
    EACH(round, rounds)
        count += round->slices.count;
    return count;
}

double rounds_seconds(struct rounds rounds)
{
    double seconds = 0;
    EACH(round, rounds)
        seconds += round->took_s;
    return seconds;
}

double rounds_long_seconds(double slice_s, size_t variants)
{
    return MIN_LONG_ROUNDS * (double)variants * 1.1 * slice_s;
}

struct rounds rounds_to_judge(struct rounds all)
{
    size_t first_long = 0;
    EACH(round, all)
        first_long += round->slice_s < all.items[all.count - 1].slice_s;
    if (first_long && all.count - first_long >= MIN_LONG_ROUNDS)
        return (struct rounds){all.items + first_long, all.count - first_long};
    return (struct rounds){all.items, first_long ? first_long : all.count};
}

static bool is_whole(const struct round *round, struct counts variants)
{
    EACH(variant, variants) {
        size_t own = 0;
        EACH(slice, round->slices)
            own += slice->variant == *variant;
        if (own * variants.count != round->slices.count)
            return false;
    }
    EACH(slice, round->slices)
        if (!slice->point.load || !(slice->point.ops_per_s >= 0))
            return false;
    return round->slices.count && round->slice_s > 0 && round->took_s > 0;
}

bool rounds_load(const char *folder, struct counts variants, struct rounds *rounds,
                 uint64_t *whole_bytes, struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/" ROUNDS_FILE, folder);
    AUTO(bytes) content = {0};
    *whole_bytes = 0;
    if (access(path, F_OK) < 0 && errno == ENOENT)
        return true;
    if (!file_read(path, MAX_RESULT_BYTES, &content, error))
        return false;
    for (char *line = content.data, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = 0;
        *whole_bytes = (uint64_t)(end + 1 - content.data);
        if (!*text_trim(line))
            continue;
        struct round *round = APPEND(*rounds);
        fields_unpack(&round_fields, line, round);
        if (!is_whole(round, variants))
            return refuse(error, "damaged-sweep",
                          "%s is damaged: round %zu lacks some of its slices", path, rounds->count);
    }
    return true;
}

bool round_store(const char *folder, const struct round *round, uint64_t *whole_bytes,
                 struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/" ROUNDS_FILE, folder);
    AUTO_FREE char *packed = fields_pack(&round_fields, round);
    AUTO_FREE char *line = xasprintf("%s\n", packed);
    AUTO_CLOSE const int fd =
        open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0 || ftruncate(fd, (off_t)*whole_bytes) < 0)
        return fail(error, "cannot write %s: %m", path);
    int cause = file_write_all(fd, line, strlen(line));
    if (!cause && fdatasync(fd) < 0)
        cause = errno;
    if (cause)
        return fail(error, "cannot write %s: %s", path, strerror(cause));
    *whole_bytes += strlen(line);
    return true;
}
