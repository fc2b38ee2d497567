#include "engine/kinds/training/fetch.h"

#include "workloads/random.h"

/* Which of the accelerator's files this is, counted over all epochs. Where a file is one sample, a
 * reader takes whole batches in turn with the others; otherwise it takes whole files. */
static uint64_t turn_of(const struct fetcher *fetcher, uint64_t readers)
{
    const struct training *training = &fetcher->workload->training;
    const uint64_t in_a_row = training->samples_per_file == 1 ? training->batch : 1;
    return (fetcher->files_begun / in_a_row * readers + fetcher->reader) * in_a_row +
           fetcher->files_begun % in_a_row;
}

static struct op begin_file(struct fetcher *fetcher, const struct component *readers)
{
    const uint32_t count = readers->files.count;
    const uint64_t turn = turn_of(fetcher, readers->instances);
    const uint32_t file = random_shuffled(
        random_mix(random_mix(fetcher->seed) + turn / count), count * fetcher->places,
        (uint32_t)(turn % count) * fetcher->places + fetcher->place);
    fetcher->files_begun++;
    return (struct op){OP_READ, file % count, file / count,
                       .file_bytes = file_set_size(&readers->files, file % count)};
}

static uint32_t samples_before(const struct fetcher *fetcher, const struct op *op,
                               uint64_t offset_bytes)
{
    return (uint32_t)((uint128_t)offset_bytes * fetcher->workload->training.samples_per_file /
                      op->file_bytes);
}

/* All the ranges that hold the wanted samples are asked for at once. */
static uint64_t bytes_of_ranges(const struct fetcher *fetcher, const struct op *op, uint32_t wanted)
{
    const uint32_t per_file = fetcher->workload->training.samples_per_file;
    const uint32_t last = MIN(per_file, samples_before(fetcher, op, op->offset_bytes) + wanted);
    const uint64_t end_bytes =
        (uint64_t)(((uint128_t)op->file_bytes * last + per_file - 1) / per_file);
    return divide_up(end_bytes - op->offset_bytes, fetcher->range_bytes) * fetcher->range_bytes;
}

double fetcher_overshoot(const struct fetcher *fetcher)
{
    const struct component *readers = workload_component_of(fetcher->workload, LOAD_TRAINING);
    const double share_of_file = fetcher->range_bytes / file_set_mean_bytes(&readers->files);
    return fmax(1, fmin(1, share_of_file) * fetcher->workload->training.samples_per_file);
}

struct op fetcher_next(struct fetcher *fetcher, uint32_t wanted, uint32_t *samples)
{
    const struct component *readers = workload_component_of(fetcher->workload, LOAD_TRAINING);
    struct op op = fetcher->last.closes || !fetcher->files_begun ? begin_file(fetcher, readers)
                                                                 : fetcher->last;
    op.offset_bytes += op.size_bytes;
    op.size_bytes =
        fetcher->range_bytes ? bytes_of_ranges(fetcher, &op, wanted) : readers->ops[0].size_bytes;
    op.size_bytes = MIN(op.size_bytes, op.file_bytes - op.offset_bytes);
    op.closes = op.offset_bytes + op.size_bytes == op.file_bytes;
    *samples = samples_before(fetcher, &op, op.offset_bytes + op.size_bytes) -
               samples_before(fetcher, &op, op.offset_bytes);
    return fetcher->last = op;
}
