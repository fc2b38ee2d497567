#include "engine/plan/run_spec.h"

const char *const path_limit_names[] = {"none", "unshared", "buffered", "own-rings", NULL};

#define COPY_CHOICES(to, from)                                                                     \
    ((to).command = (from).command, (to).mounts = (from).mounts,                                   \
     (to).warmup_ns = (from).warmup_ns, (to).runtime_ns = (from).runtime_ns,                       \
     (to).dataset_per_job_bytes = (from).dataset_per_job_bytes, (to).streams = (from).streams,     \
     (to).io = (from).io, (to).numa = (from).numa, (to).label = (from).label,                      \
     (to).results_dir = (from).results_dir, (to).suffix = (from).suffix,                           \
     (to).resume = (from).resume)

struct run_spec run_spec_of(const struct settings *settings)
{
    struct run_spec spec = {.settings = settings};
    COPY_CHOICES(spec, *settings);
    strings_extend(&spec.notices, &settings->notices);
    return spec;
}

struct settings run_spec_as_settings(const struct run_spec *spec)
{
    struct settings settings = *spec->settings;
    COPY_CHOICES(settings, *spec);
    return settings;
}
