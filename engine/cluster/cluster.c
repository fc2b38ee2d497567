#include "engine/cluster/cluster.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <unistd.h>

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

double all_ranks_least(double value)
{
    return reduce(value, fmin);
}

double all_ranks_sum(double value)
{
    return reduce(value, add);
}

static const char *text_of(json_object *value)
{
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN);
}

json_object *all_ranks_tell(json_object *value)
{
    if (!cluster_has_several())
        return value;
    const char *text = cluster_leads() ? text_of(value) : "";
    AUTO_FREE char *told = transport_broadcast(text, strlen(text)).data;
    json_object_put(value);
    return json_tokener_parse(told);
}

json_object *all_ranks_share(json_object *value)
{
    const char *text = text_of(value);
    struct bytes *parts = transport_gather(text, strlen(text));
    json_object_put(value);
    json_object *all = js_new_array();
    for (uint32_t rank = 0; parts && rank < transport_size(); rank++)
        js_append(all, json_tokener_parse(parts[rank].data));
    cluster_free_parts(parts);
    return all_ranks_tell(all);
}

json_object *all_ranks_share_host_names(void)
{
    json_object *names = js_new_array();
    struct ifaddrs *interfaces = NULL;
    js_append(names, js_new_text(cluster_host_name().text));
    getifaddrs(&interfaces);
    for (const struct ifaddrs *at = interfaces; at; at = at->ifa_next) {
        char address[NI_MAXHOST];
        if (at->ifa_addr && getnameinfo(at->ifa_addr, sizeof(struct sockaddr_in6), address,
                                        sizeof address, NULL, 0, NI_NUMERICHOST) == 0)
            js_append_textf(names, "%.*s", (int)strcspn(address, "%"), address);
    }
    freeifaddrs(interfaces);
    return all_ranks_share(names);
}
