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

const char *launch_sign_of_lost_ranks(void)
{
    static const struct {
        const char *variable;
        long when_alone;
    } signs[] = {{"PMI_SIZE", 1}, {"OMPI_COMM_WORLD_SIZE", 1}, {"PMIX_RANK", 0}};
    for (size_t i = 0; transport_size() == 1 && i < COUNT_OF(signs); i++) {
        const char *value = getenv(signs[i].variable);
        if (value && strtol(value, NULL, 10) > signs[i].when_alone)
            return signs[i].variable;
    }
    return NULL;
}
