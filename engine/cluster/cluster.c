#include "engine/cluster/cluster.h"

#include <ifaddrs.h>
#include <netdb.h>

struct label cluster_host_name(void)
{
    struct label name = {""};
    gethostname(name.text, sizeof name.text - 1);
    return name;
}

struct label cluster_client_name(void)
{
    return label_of("client %u (%s)", transport_rank(), cluster_host_name().text);
}

void cluster_free_parts(struct bytes *parts)
{
    for (uint32_t rank = 0; parts && rank < transport_size(); rank++)
        free(parts[rank].data);
    free(parts);
}

bool all_ranks_agree(bool good, struct error *error)
{
    if (!cluster_has_several())
        return good;
    struct error own = good ? (struct error){0} : *error;
    if (!good && !cluster_leads() && *own.message)
        error_prefix(&own, "%s", cluster_client_name().text);
    struct bytes *parts = transport_gather(&own, good ? 0 : sizeof own);
    struct bytes first = {(char *)&own, 0};
    for (uint32_t rank = 0; parts && rank < transport_size() && first.size == 0; rank++)
        first = parts[rank];
    const struct bytes verdict = transport_broadcast(first.data, first.size);
    cluster_free_parts(parts);
    if (verdict.size)
        memcpy(error, verdict.data, sizeof *error);
    free(verdict.data);
    return verdict.size == 0;
}

static double reduce(double value, double (*combine)(double, double))
{
    struct bytes *parts = transport_gather(&value, sizeof value);
    for (uint32_t rank = 1; parts && rank < transport_size(); rank++)
        value = combine(value, *(const double *)parts[rank].data);
    cluster_free_parts(parts);
    AUTO_FREE double *result = (double *)transport_broadcast(&value, sizeof value).data;
    return *result;
}

static double add(double a, double b)
{
    return a + b;
}

double all_ranks_min(double value)
{
    return reduce(value, fmin);
}

double all_ranks_sum(double value)
{
    return reduce(value, add);
}

void all_ranks_min_of_each(struct numbers values)
{
    struct bytes *parts = transport_gather(values.items, values.count * sizeof *values.items);
    for (uint32_t rank = 1; parts && rank < transport_size(); rank++)
        for (size_t i = 0; i < values.count; i++)
            values.items[i] = fmin(values.items[i], ((const double *)parts[rank].data)[i]);
    cluster_free_parts(parts);
}

char *all_ranks_tell(const char *text)
{
    return transport_broadcast(text, cluster_leads() ? strlen(text) : 0).data;
}

void all_ranks_share(const char *own, struct strings *all)
{
    struct bytes *parts = transport_gather(own, strlen(own) + 1);
    struct bytes joined = {0};
    FILE *out = must_have(open_memstream(&joined.data, &joined.size));
    for (uint32_t rank = 0; parts && rank < transport_size(); rank++)
        fwrite(parts[rank].data, 1, parts[rank].size, out);
    fclose(out);
    cluster_free_parts(parts);
    const struct bytes told = transport_broadcast(joined.data, joined.size);
    for (const char *text = told.data; text < told.data + told.size; text += strlen(text) + 1)
        strings_add(all, text);
    free(joined.data);
    free(told.data);
}

void all_ranks_join(const struct field_table *table, void *value)
{
    AUTO_FREE char *own = fields_pack(table, value);
    AUTO(strings) all = {0};
    all_ranks_share(own, &all);
    fields_free(table, value);
    EACH(text, all)
        fields_unpack(table, *text, value);
}

void all_ranks_share_list(const struct strings *own, struct string_lists *all)
{
    strings_extend(APPEND(*all), own);
    all_ranks_join(&string_lists_fields, all);
}

void all_ranks_share_host_names(struct string_lists *hosts)
{
    AUTO(strings) names = {0};
    struct ifaddrs *interfaces = NULL;
    strings_add(&names, cluster_host_name().text);
    getifaddrs(&interfaces);
    for (const struct ifaddrs *at = interfaces; at; at = at->ifa_next) {
        char address[NI_MAXHOST];
        if (at->ifa_addr && getnameinfo(at->ifa_addr, sizeof(struct sockaddr_in6), address,
                                        sizeof address, NULL, 0, NI_NUMERICHOST) == 0)
            strings_addf(&names, "%.*s", (int)strcspn(address, "%"), address);
    }
    freeifaddrs(interfaces);
    all_ranks_share_list(&names, hosts);
}
