#include "reports/judge/differences.h"

#include <xxhash.h>

#include "config/base/json.h"
#include "reports/record/paths_text.h"
#include "reports/system/hardware.h"

#define IO_MODE "I/O mode"
#define LADDER "ladder"

DEFINE_FIELDS(difference, FIELDS(difference, what, values));
DEFINE_LIST_FIELDS(differences, difference);

static void copy_fact(struct tags *facts, const char *name, json_object *value)
{
    if (value)
        facts_add(facts, name, hardware_value(value, ""));
}

static void add_bucket_facts(struct tags *facts, const struct mount *mount)
{
    const struct bucket_facts *bucket = &mount->bucket;
    facts_add(facts, "bucket", bucket->name);
    facts_add(facts, "endpoints", mount->source);
    facts_add(facts, "server", bucket->server);
    facts_add(facts, "TLS", bucket->tls ? "yes" : "no");
    facts_add(facts, "encryption", bucket->encryption);
    facts_add(facts, "versioning", bucket->versioning);
    facts_add(facts, "proxy", text_or(bucket->proxy, "none"));
}

static void add_storage_facts(struct tags *facts, const struct mount *mount)
{
    AUTO_FREE struct devices drives = {0};
    devices_list_drives(mount->devices, &drives);
    facts_add(facts, "file system", mount->type);
    if (mount->bucket.name) {
        add_bucket_facts(facts, mount);
        return;
    }
    facts_add(facts, "mount options", mount->options);
    facts_add(facts, "export", mount_is_nfs(mount) ? mount->source : NULL);
    if (text_equal(mount->type, "xfs"))
        facts_addf(facts, "XFS stripe unit/width", "%s/%s",
                   format_size((double)mount->xfs.stripe_unit_bytes).text,
                   format_size((double)mount->xfs.stripe_width_bytes).text);
    if (drives.count)
        facts_addf(facts, "device", "%s, %zu drive%s", hardware_kind(&mount->devices.items[0]).text,
                   drives.count, plural(drives.count));
    if (!isnan(mount_read_ahead_bytes(mount)))
        facts_addf(facts, "read-ahead bytes", "%.0f", mount_read_ahead_bytes(mount));
    if (drives.count) {
        AUTO_FREE char *limits = mount_io_limits(mount);
        facts_add(facts, "cgroup I/O limits", text_or(limits, "none"));
        facts_add(facts, "drive model", drives.items[0].model);
        facts_add(facts, "drive firmware", drives.items[0].firmware);
        facts_add(facts, "scheduler", drives.items[0].scheduler);
        facts_add(facts, "write cache", drives.items[0].write_cache);
    }
    facts_add(facts, "preconditioned",
              preconditioning_holds(&mount->preconditioned) ? "yes" : "no");
    EACH(line, mount->provisioned.commands)
        if (text_starts_with(*line, "mkfs.") && strrchr(*line, ' ')) /* less the device's name */
            facts_addf(facts, "mkfs", "%.*s", (int)(strrchr(*line, ' ') - *line), *line);
}

static void add_mounts(struct mounts mounts, struct strings *kinds)
{
    EACH(mount, mounts) {
        AUTO_FREE char *kind =
            xasprintf("%s (%s; read-ahead %s)", or_unknown(mount->type), or_unknown(mount->options),
                      format_size(mount_read_ahead_bytes(mount)).text);
        strings_add_once(kinds, kind);
    }
}

/* The first mount is described in full; any that is unlike it, on any client, by its options. */
static void add_other_mounts(struct tags *facts, const struct record *run)
{
    AUTO(strings) kinds = {0};
    add_mounts(run->host.mounts, &kinds);
    EACH(client, run->clients)
        add_mounts(client->host.mounts, &kinds);
    AUTO_FREE char *others =
        kinds.count > 1 ? strings_join(&(struct strings){kinds.items + 1, kinds.count - 1}, "; ")
                        : xstrdup("like the first");
    if (kinds.count && !record_is_of_bucket(run))
        facts_add(facts, "other mounts", others);
}

/* In three steps, since the share itself differs a little from run to run. */
static const char *huge_pages_granted(const struct record *run)
{
    AUTO_FREE struct numbers shares = {0};
    EACH(point, run->measured)
        *APPEND(shares) = point->generator.huge_page_share;
    const double share = statistics_quantile(shares, 0.5);
    if (isnan(share))
        return NULL;
    if (share >= 0.9)
        return "all or nearly all";
    return share > 0.1 ? "some" : "none or nearly none";
}

static void add_system_facts(struct tags *facts, const struct record *run)
{
    static const char *const paths[][2] = {
        {"kernel", "host.kernel.release"},
        {"kernel command line", "host.kernel.command_line"},
        {"OS", "host.os"},
        {"system", "host.system.model"},
        {"BIOS", "host.system.bios"},
        {"CPU", "host.cpu.model"},
        {"CPU threads", "host.cpu.threads"},
        {"governor", "host.cpu.governor"},
        {"memory bytes", "host.memory.total_bytes"},
        {"huge pages", "host.kernel.transparent_hugepage"},
        {"huge page defrag", "host.kernel.transparent_hugepage_defrag"},
        {"clock source", "host.kernel.clock_source"},
        {"NUMA nodes used", "numa.nodes"},
        {"aiload", "version"}};
    if (run->host.mounts.count)
        add_storage_facts(facts, &run->host.mounts.items[0]);
    add_other_mounts(facts, run);
    facts_add(facts, "huge pages granted to I/O buffers", huge_pages_granted(run));
    if (run->settings.mounts.count)
        facts_addf(facts, "mounts", "%zu", run->settings.mounts.count);
    EACH_IN_ARRAY(path, paths)
        copy_fact(facts, (*path)[0], js_get(run->tree, (*path)[1]));
    JS_EACH_KEY(name, member, js_get(run->tree, "host.vm"))
        copy_fact(facts, label_of("vm.%s", name).text, member);
    EACH(tunable, run->tuned)
        if (!text_is_one_of(tunable->key,
                            "queue/scheduler queue/read_ahead_kb")) /* the mount has those */
            facts_add(facts, tunable->key, tunable->value);
}

static void add_method_facts(struct tags *facts, const struct record *run)
{
    const char *source = run->workload.source;
    facts_add(facts, "kind", record_kinds[run->kind].name);
    facts_add(facts, "workload", run->workload.name);
    if (source)
        facts_addf(facts, "workload's definition", "%08x", XXH32(source, strlen(source), 0));
    /* A bucket has only one way in, so that is part of the system and no choice of method. */
    facts_add(facts, "engine", record_is_of_bucket(run) ? NULL : run->engine);
    AUTO_FREE char *paths = record_is_of_bucket(run) ? NULL : record_paths_text(run);
    char *remark = paths ? strstr(paths, " (") : NULL;
    if (remark) /* on how the paths fared, which is an outcome and no part of the method */
        *remark = 0;
    facts_add(facts, "path to the kernel", paths);
    if (run->engine)
        facts_addf(facts, "number of clients", "%zu%s", MAX(run->clients.count, 1),
                   has_warning(&run->warnings, "clients-step-apart")
                       ? ", each with steps of its own"
                       : "");
    facts_add(facts, IO_MODE, run->io);
    if (text_equal(run->io, "buffered"))
        facts_add(facts, "use of the page cache", record_drops_cache(run) ? "dropped" : "kept");
    if (run->io)
        facts_add(facts, "metadata cache", run->settings.cold_metadata ? "cold" : "warm");
    EACH_KIND(kind, run->workload.has)
        if (kind->add_method)
            kind->add_method(facts, &run->workload);
    copy_fact(facts, "verifying", js_get(run->tree, "settings.verify"));
    if (!isnan(run->workload.dataset_bytes_per_job))
        facts_add(facts, "data set size", format_size(run->workload.dataset_bytes_per_job).text);
    if (run->settings.warmup_word)
        facts_addf(facts, "timing", "an automatic warm-up and %g s measured",
                   run->settings.runtime_s);
    else if (!isnan(run->settings.runtime_s))
        facts_addf(facts, "timing", "%g s of warm-up and %g s measured", run->settings.warmup_s,
                   run->settings.runtime_s);
    if (run->tests.count)
        facts_addf(facts, "queue depth", "%" PRIu64, run->tests.items[0].test.streams);
    if (run->kind == KIND_SEARCH)
        facts_addf(facts, "bound on latency", "mean %s, p99 %s",
                   format_number(run->settings.max_latency_ms, 3).text,
                   format_number(run->settings.max_p99_ms, 3).text);
    AUTO(strings) sizes = {0};
    EACH(point, run->points)
        if (record_is_of_task(run) && point->valid)
            strings_add_once(&sizes, format_size((double)point->dataset_bytes).text);
    AUTO_FREE char *parts = strings_join(&sizes, " and ");
    if (sizes.count)
        facts_add(facts, "size of the measured part", parts);
    AUTO_FREE char *loads = counts_text(run->settings.loads, " ");
    if (*loads)
        facts_add(facts, LADDER, loads);
}

struct tags differences_facts(const struct record *run)
{
    struct tags facts = {0};
    add_system_facts(&facts, run);
    add_method_facts(&facts, run);
    return facts;
}

char *differences_method_text(const struct record *run)
{
    AUTO(tags) facts = {0};
    add_method_facts(&facts, run);
    return tags_text(facts);
}

/* One fact, with the distinct values that it has in all runs and in those of each group. */
struct fact_values {
    char *name;
    struct strings all;
    struct string_lists by_group;
};
DECLARE_LIST(fact_table, struct fact_values);
static DEFINE_FIELDS(fact_values, FIELDS(fact_values, name, all),
                     LIST(fact_values, by_group, strings));
static DEFINE_LIST_FIELDS(fact_table, fact_values);

static struct fact_values *row_named(struct fact_table *table, const char *name, size_t groups)
{
    EACH(row, *table)
        if (text_equal(row->name, name))
            return row;
    struct fact_values *row = APPEND(*table);
    row->name = xstrdup(name);
    while (row->by_group.count < groups)
        *APPEND(row->by_group) = (struct strings){0};
    return row;
}

/* A ladder that only ends sooner has measured its loads as the longer one did. */
static bool are_steps_of_one_ladder(const struct strings *ladders)
{
    EACH(a, *ladders) {
        EACH(b, *ladders) {
            const size_t length = strlen(*a);
            const bool is_start = text_starts_with(*b, *a) && strchr(" ", (*b)[length]);
            if (length <= strlen(*b) && !is_start)
                return false;
        }
    }
    return true;
}

/* A fact that a run did not record is not known to differ. */
static struct differences differing(struct groups groups,
                                    void (*add_facts)(struct tags *, const struct record *))
{
    struct fact_table table = {0};
    for (size_t i = 0; i < groups.count; i++) {
        EACH(run, groups.items[i].runs) {
            AUTO(tags) facts = {0};
            add_facts(&facts, *run);
            EACH(fact, facts) {
                struct fact_values *row = row_named(&table, fact->key, groups.count);
                strings_add_once(&row->all, fact->value);
                strings_add_once(&row->by_group.items[i], fact->value);
            }
        }
    }
    struct differences differences = {0};
    EACH(row, table) {
        if (row->all.count < 2 ||
            (text_equal(row->name, LADDER) && are_steps_of_one_ladder(&row->all)))
            continue;
        struct difference *difference = APPEND(differences);
        difference->what = xstrdup(row->name);
        EACH(own, row->by_group)
            strings_take(&difference->values, own->count ? strings_join(own, " or ") : NULL);
    }
    fields_free(&fact_table_fields, &table);
    return differences;
}

static bool is_meant(const struct difference *difference, bool io_varies)
{
    return io_varies && text_equal(difference->what, IO_MODE);
}

struct differences differences_of_systems(struct groups groups, bool io_varies)
{
    struct differences differences = differing(groups, add_system_facts);
    AUTO(differences) of_method = differing(groups, add_method_facts);
    EACH(difference, of_method) {
        if (is_meant(difference, io_varies)) {
            *APPEND(differences) = *difference;
            *difference = (struct difference){0};
        }
    }
    return differences;
}

struct strings differences_in_method(const struct matchup *matchup)
{
    struct group both[] = {*matchup->reference, *matchup->variant};
    AUTO(differences) differences =
        differing((struct groups){both, COUNT_OF(both)}, add_method_facts);
    struct strings names = {0};
    EACH(difference, differences)
        if (!is_meant(difference, matchup->question.io_varies))
            strings_add(&names, difference->what);
    if (matchup_has_unlike_ops(matchup) && figure_needs_like_ops(matchup->question.metric))
        strings_add(&names, "size of an op");
    return names;
}

void differences_warn_of_methods(struct groups groups, bool io_varies,
                                 struct warning_list *warnings)
{
    AUTO(differences) differences = differing(groups, add_method_facts);
    EACH(difference, differences) {
        if (is_meant(difference, io_varies))
            continue;
        AUTO(strings) parts = {0};
        for (size_t i = 0; i < groups.count; i++)
            if (difference->values.items[i])
                strings_addf(&parts, "%s: %s", groups.items[i].label, difference->values.items[i]);
        AUTO_FREE char *list = strings_join(&parts, "; ");
        add_warning(warnings, NOT_ALIKE_CODE, "NOT LIKE FOR LIKE: the %s differs (%s).",
                    difference->what, list);
    }
}
