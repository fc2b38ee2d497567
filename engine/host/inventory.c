#include "engine/host/inventory.h"

#include "config/base/json.h"
#include "engine/host/cpu_model.h"
#include "engine/host/dimms.h"
#include "engine/host/sysfs.h"

/* Frees the text. */
static void keep(json_object *object, const char *key, char *text)
{
    js_set_text(object, key, text);
    free(text);
}

static bool is_numbered(const char *name, const char *prefix)
{
    return text_starts_with(name, prefix) && isdigit((unsigned char)name[strlen(prefix)]);
}

static double count_or_unknown(size_t count)
{
    return count ? (double)count : NAN;
}

static void add_distinct(struct strings *values, const char *cpu, const char *file)
{
    AUTO_FREE char *value = sysfs_text("/sys/devices/system/cpu/%s/%s", cpu, file);
    if (value)
        strings_add_once(values, value);
}

static json_object *describe_cpu(void)
{
    AUTO(strings) sockets = {0};
    AUTO(strings) cores = {0};
    AUTO(strings) governors = {0};
    size_t threads = 0;
    AUTO(strings) entries = sysfs_entries("/sys/devices/system/cpu");
    EACH(entry, entries) {
        if (!is_numbered(*entry, "cpu") ||
            sysfs_number("/sys/devices/system/cpu/%s/online", *entry) == 0)
            continue;
        threads++;
        add_distinct(&sockets, *entry, "topology/physical_package_id");
        add_distinct(&cores, *entry, "topology/thread_siblings_list");
        add_distinct(&governors, *entry, "cpufreq/scaling_governor");
    }
    AUTO_FREE char *info = sysfs_text("/proc/cpuinfo");
    json_object *cpu = js_new_object();
    keep(cpu, "model", cpu_model(info));
    js_set_whole(cpu, "sockets", count_or_unknown(sockets.count));
    js_set_whole(cpu, "cores", count_or_unknown(cores.count));
    js_set_whole(cpu, "threads", count_or_unknown(threads));
    js_set(cpu, "smt", cores.count ? json_object_new_boolean(threads > cores.count) : NULL);
    keep(cpu, "governor", governors.count ? strings_join(&governors, ", ") : NULL);
    return cpu;
}

static json_object *describe_nodes(void)
{
    AUTO(strings) entries = sysfs_entries("/sys/devices/system/node");
    json_object *nodes = entries.count ? js_new_array() : NULL;
    EACH(entry, entries) {
        if (!is_numbered(*entry, "node"))
            continue;
        const char *number = *entry + strlen("node");
        AUTO_FREE char *memory = sysfs_text("/sys/devices/system/node/node%s/meminfo", number);
        AUTO_FREE char *key = xasprintf("Node %s MemTotal", number);
        json_object *node = js_append(nodes, js_new_object());
        js_set_count(node, "node", strtoull(number, NULL, 10));
        keep(node, "cpus", sysfs_text("/sys/devices/system/node/node%s/cpulist", number));
        js_set_whole(node, "memory_bytes", 1024 * sysfs_value_number(memory, key));
    }
    return nodes;
}

/* A disclosure is handed to others, and these arguments can hold secrets or serial numbers. */
static bool is_private(const char *argument)
{
    static const char *const signs[] = {"passw", "secret", "token", "serial=", "/by-id/", "iscsi"};
    EACH_IN_ARRAY(sign, signs)
        if (strcasestr(argument, *sign))
            return true;
    return false;
}

static json_object *describe_kernel(void)
{
    AUTO_FREE char *line = sysfs_text("/proc/cmdline");
    AUTO(strings) shown = {0};
    AUTO(strings) arguments = strings_of(text_or(line, ""), " ");
    /* What follows "--" is for init, not the kernel. */
    EACH(argument, arguments) {
        if (text_equal(*argument, "--"))
            break;
        if (is_private(*argument) && strchr(*argument, '='))
            strings_addf(&shown, "%.*s=(withheld)", (int)strcspn(*argument, "="), *argument);
        else
            strings_add(&shown, *argument);
    }
    json_object *kernel = js_new_object();
    keep(kernel, "release", sysfs_text("/proc/sys/kernel/osrelease"));
    keep(kernel, "command_line", line ? strings_join(&shown, " ") : NULL);
    keep(kernel, "clock_source",
         sysfs_text("/sys/devices/system/clocksource/clocksource0/current_clocksource"));
    keep(kernel, "transparent_hugepage",
         sysfs_choice("/sys/kernel/mm/transparent_hugepage/enabled"));
    keep(kernel, "transparent_hugepage_defrag",
         sysfs_choice("/sys/kernel/mm/transparent_hugepage/defrag"));
    return kernel;
}

static json_object *describe_vm(void)
{
    AUTO(strings) names =
        strings_of("swappiness dirty_ratio dirty_bytes dirty_background_ratio "
                   "dirty_background_bytes dirty_expire_centisecs dirty_writeback_centisecs "
                   "vfs_cache_pressure zone_reclaim_mode nr_hugepages",
                   " ");
    json_object *vm = js_new_object();
    EACH(name, names)
        js_set_whole(vm, *name, sysfs_number("/proc/sys/vm/%s", *name));
    return vm;
}

static json_object *describe_vulnerabilities(void)
{
    AUTO(strings) names = sysfs_entries("/sys/devices/system/cpu/vulnerabilities");
    json_object *vulnerabilities = names.count ? js_new_object() : NULL;
    EACH(name, names)
        keep(vulnerabilities, *name,
             sysfs_text("/sys/devices/system/cpu/vulnerabilities/%s", *name));
    return vulnerabilities;
}

json_object *inventory_take(struct mounts mounts)
{
    AUTO_FREE char *release = sysfs_text("/etc/os-release");
    AUTO_FREE char *memory_info = sysfs_text("/proc/meminfo");
    json_object *host = js_new_object();
    keep(host, "name", sysfs_text("/proc/sys/kernel/hostname"));
    json_object *system = js_set(host, "system", js_new_object());
    keep(system, "vendor", sysfs_text("/sys/class/dmi/id/sys_vendor"));
    keep(system, "model", sysfs_text("/sys/class/dmi/id/product_name"));
    keep(system, "bios", sysfs_text("/sys/class/dmi/id/bios_version"));
    js_set(host, "cpu", describe_cpu());
    js_set(host, "numa_nodes", describe_nodes());
    json_object *memory = js_set(host, "memory", js_new_object());
    js_set_whole(memory, "total_bytes", 1024 * sysfs_value_number(memory_info, "MemTotal"));
    js_set(memory, "dimms", dimms_describe());
    keep(host, "os", sysfs_value(release, "PRETTY_NAME"));
    js_set(host, "kernel", describe_kernel());
    js_set(host, "vm", describe_vm());
    js_set(host, "vulnerabilities", describe_vulnerabilities());
    js_set(host, "mounts", fields_store(&mounts_fields, &mounts));
    return host;
}
