#include "engine/kinds/checkpoint/shard.h"

#include "engine/io/thread.h"

void shard_name(const struct shard *shard, uint32_t number, bool is_final,
                char path[LAYOUT_PATH_SIZE])
{
    layout_scratch_path((struct stream_id){shard->job.job, SIDE_STREAM, 0}, number, is_final, path);
}

uint32_t shard_outdated(const struct shard *shard)
{
    const struct checkpointer *all = shard->all;
    const uint32_t keep = all->setup->workload->checkpoint.keep;
    const bool has_saved = all->pass == PASS_SAVE && !shard->failed;
    return has_saved && keep && all->saved > keep ? all->saved - keep : 0;
}

struct payload_place shard_place(const struct shard *shard, uint64_t offset_bytes)
{
    const struct stream_id writer = {shard->job.job, SIDE_STREAM, 0};
    return (struct payload_place){layout_file_identity(writer, shard->all->saved), offset_bytes, 0};
}

bool shard_note_failure(struct shard *shard, const char *what)
{
    snprintf(shard->issuer.failure, sizeof shard->issuer.failure, "%s of %.500s/%s: %.400s",
             io_call_names[atomic_load(&shard->issuer.call)], shard->job.set->path, shard->path,
             what);
    shard->failed = true;
    return false;
}

void shard_count_op(const struct shard *shard, enum io_call action, uint64_t size_bytes,
                    uint64_t latency_ns)
{
    struct checkpointer *all = shard->all;
    if (!size_bytes || !all->counts_ops)
        return;
    HOLD(&all->lock);
    second_tally_merge(&all->second, &(struct second_tally){1, size_bytes, latency_ns,
                                                            .sum_ns = (double)latency_ns});
    if (!all->tally)
        return;
    struct op_tally *ops = &all->tally->components[0].kinds[action == IO_READ ? OP_READ : OP_WRITE];
    ops->completed++;
    ops->bytes += size_bytes;
    histogram_record(&ops->latency, latency_ns);
}
