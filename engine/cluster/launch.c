#include "engine/cluster/launch.h"

#include "config/base/words.h"
#include "engine/cluster/transport.h"

/* Both launchers fill the slots of "host:slots" in order. */
static char *list_hosts(const struct strings *hosts)
{
    AUTO(strings) entries = {0};
    for (size_t first = 0, end = 0; first < hosts->count; first = end) {
        while (end < hosts->count && text_equal(hosts->items[end], hosts->items[first]))
            end++;
        strings_addf(&entries, end - first > 1 ? "%s:%zu" : "%s", hosts->items[first], end - first);
    }
    AUTO(strings) word = {0};
    AUTO_FREE char *list = strings_join(&entries, ",");
    strings_add(&word, list);
    return strings_as_command(&word);
}

/* Open MPI would otherwise bind each of one or two ranks to a single core. */
static char *host_options(enum mpi_library library, const struct strings *hosts)
{
    AUTO_FREE char *list = list_hosts(hosts);
    return xasprintf(library == LIBRARY_OPEN_MPI ? "--host %s --bind-to none" : "-hosts %s", list);
}

char *launch_command(const struct strings *hosts)
{
    AUTO_FREE char *options = host_options(transport_library(), hosts);
    return xasprintf("mpiexec -n %zu %s aiload-mpi", hosts->count, options);
}

char *launch_alternative(const struct strings *hosts)
{
    AUTO_FREE char *options = host_options(LIBRARY_OPEN_MPI, hosts);
    return transport_library() == LIBRARY_NONE
               ? xasprintf(" (under Open MPI, %s in place of -hosts)", options)
               : xstrdup("");
}

/* 0 if the variable is not set. */
static long number_in_variable(const char *name)
{
    return strtol(text_or(getenv(name), "0"), NULL, 10);
}

static bool srun_started_several(void)
{
    /* An mpiexec inside a Slurm job has the last word on the number of ranks. */
    if (getenv("PMI_SIZE") || getenv("OMPI_COMM_WORLD_SIZE"))
        return false;
    /* A batch script runs once, although SLURM_NTASKS counts all the tasks of its job. */
    if (getenv("SLURM_JOB_ID") && number_in_variable("SLURM_STEP_NUM_TASKS") <= 1)
        return false;
    return number_in_variable("SLURM_NTASKS") > 1;
}

const char *launch_sign_of_lost_ranks(void)
{
    if (transport_size() > 1)
        return NULL;
    if (number_in_variable("PMI_SIZE") > 1)
        return "PMI_SIZE";
    if (number_in_variable("OMPI_COMM_WORLD_SIZE") > 1)
        return "OMPI_COMM_WORLD_SIZE";
    if (number_in_variable("PMIX_RANK") > 0)
        return "PMIX_RANK";
    if (srun_started_several())
        return "SLURM_NTASKS";
    return NULL;
}
