#include "reports/datasheet/system.h"

#include <libgen.h>

#include "config/base/json.h"
#include "config/base/words.h"
#include "reports/measure/blame.h"
#include "reports/record/warnings.h"
#include "reports/system/hardware.h"

static struct label drive_text(const struct device *drive)
{
    const char *model = drive->kind == DEVICE_DRIVE ? drive->model : NULL;
    return label_of("%s %s", hardware_capacity(drive->size_bytes).text,
                    model ? model : hardware_kind(drive).text);
}

/* "8 x 3.84 TB MODEL; md raid0, 512 KiB chunk; read-ahead 4 MiB" */
static void describe_drives(struct tags *facts, const struct mount *mount)
{
    AUTO_FREE struct devices drives = {0};
    AUTO(strings) kinds = {0};
    AUTO(strings) words = {0};
    devices_list_drives(mount->devices, &drives);
    EACH(drive, drives)
        strings_add_once(&kinds, drive_text(drive).text);
    EACH(kind, kinds) {
        size_t count = 0;
        EACH(drive, drives)
            count += text_equal(drive_text(drive).text, *kind);
        strings_addf(&words, "%zu x %s", count, *kind);
    }
    for (struct devices layer = mount->devices; layer.count; layer = layer.items->members)
        if (layer.items->members.count && layer.items->kind != DEVICE_PARTITION)
            strings_add(&words, hardware_kind(layer.items).text);
    if (!isnan(mount_read_ahead_bytes(mount)))
        strings_addf(&words, "read-ahead %s", format_size(mount_read_ahead_bytes(mount)).text);
    AUTO_FREE char *text = strings_join(&words, "; ");
    if (drives.count)
        facts_add(facts, "Drives", text);
}

static void describe_storage(struct tags *facts, const struct mount *mount)
{
    if (mount->bucket.name) {
        facts_addf(facts, "Storage", "%s at %s (%s); server: %s", or_unknown(mount->path),
                   or_unknown(mount->source), bucket_setup_name(&mount->bucket),
                   or_unknown(mount->bucket.server));
        return;
    }
    facts_addf(facts, "Storage", "%s: %s of %s, from %s", or_unknown(mount->path),
               hardware_capacity(mount->capacity_bytes).text, or_unknown(mount->type),
               or_unknown(mount->source));
    facts_add(facts, "Mount options", mount->options);
    describe_drives(facts, mount);
}

void system_describe(struct datasheet *sheet, struct records records)
{
    const struct record *record = records.items[0];
    json_object *host = js_get(record->tree, "host");
    const char *model = js_text(host, "system.model");
    tags_free(&sheet->system);
    free(sheet->kernel);
    sheet->kernel = text_clone(record->host.kernel);
    if (record->host.mounts.count)
        describe_storage(&sheet->system, record->host.mounts.items);
    facts_addf(&sheet->system, "Host", "%s%s%s: %s cores of %s, %s of memory",
               hardware_value(host, "name"), model ? ", " : "", text_or(model, ""),
               hardware_value(host, "cpu.cores"), hardware_value(host, "cpu.model"),
               format_size(js_number(host, "memory.total_bytes")).text);
    facts_addf(&sheet->system, "Software", "%s, Linux %s", hardware_value(host, "os"),
               hardware_value(host, "kernel.release"));
}

/* The first of any result's warnings that has one of the codes, or NULL. */
static const char *find_warning(struct records records, const char *codes)
{
    EACH(record, records)
        for (size_t i = 0; i < (*record)->warnings.sentences.count; i++)
            if (text_is_one_of(warning_code(&(*record)->warnings, i), codes))
                return (*record)->warnings.sentences.items[i];
    return NULL;
}

static void add_caution(struct datasheet *sheet, const char *label, const char *text)
{
    *APPEND(sheet->cautions) = (struct datasheet_caution){xstrdup(label), xstrdup(text)};
}

static void add_cache_cautions(struct datasheet *sheet, struct records records)
{
    AUTO_FREE char *small =
        xasprintf("The tests were short, and none used more than %s of data. A cache in a drive or "
                  "server may "
                  "have helped, so repeat a part at full length before you buy on it.",
                  format_size(datasheet_largest_data_bytes(sheet)).text);
    if (find_warning(records, "memory-file-system")) {
        add_caution(sheet, "Caches", "The file system is in memory, so this measures no drive.");
        return;
    }
    add_caution(sheet, SHORT_TESTS_LABEL, small);
    if (find_warning(records, "cached-loop-device"))
        add_caution(sheet, "Caches",
                    "These are upper estimates: the loop device's file is cached in memory.");
    else if (find_warning(records, MEMORY_MAY_HAVE_SERVED_CODES))
        add_caution(sheet, "Caches",
                    "aiload could not see whether this host's memory served some of the I/O.");
}

static bool host_held_back(const struct record *record)
{
    const struct point *failed = record_first_failure(record);
    if (record->kind == KIND_SEARCH)
        return failed && blame_why_invalid(failed) == LIMIT_GENERATOR;
    return record->points.count &&
           record->points.items->generator.host_cpu_share >= CPU_BOUND_SHARE;
}

static void add_host_caution(struct datasheet *sheet, struct records records)
{
    size_t count = 0;
    EACH(record, records)
        count += host_held_back(*record);
    AUTO_FREE char *text = xasprintf("Its CPUs were full in %zu of the parts, so the storage may "
                                     "do more. Stop other programs, or use a larger host.",
                                     count);
    if (count)
        add_caution(sheet, "Test host", text);
}

void system_add_cautions(struct datasheet *sheet, struct records records)
{
    static const struct {
        const char *label, *codes;
    } repeated[] = {{"I/O limit", "io-limit"}, {"Proxy", "proxy"}, {"CPUs", "limited-cpus"}};
    add_cache_cautions(sheet, records);
    add_host_caution(sheet, records);
    EACH_IN_ARRAY(warning, repeated)
        if (find_warning(records, warning->codes))
            add_caution(sheet, warning->label, find_warning(records, warning->codes));
    if (sheet->mount.bucket.is_local && !sheet->mount.bucket.proxy)
        add_caution(sheet, "Server",
                    "It shared this host's CPUs with aiload, and no network was measured.");
    if (find_warning(records, "not-preconditioned"))
        add_caution(
            sheet, "Flash",
            "Not known to be in a steady state, so writes may be faster than on drives in use.");
}

static void add_command(struct suggestion *suggestion, const char *const *words)
{
    AUTO(strings) list = {0};
    words_add(&list, words);
    strings_take(&suggestion->commands, strings_as_command(&list));
}

static void suggest_other_drive(struct datasheet *sheet, const struct record *record,
                                const char *evidence, const struct brief_context *context)
{
    struct suggestion *suggestion = APPEND(sheet->suggestions);
    *suggestion = (struct suggestion){
        .code = xstrdup("slow-drive"),
        .change =
            xstrdup("One drive is slower than the others, and may hold the whole array back."),
        .evidence = xstrdup(evidence),
        .test = xstrdup("Check its link, temperature and firmware. To see what it costs, mount an "
                        "array without it at /mnt/other, and run:")};
    AUTO(strings) variants = {0};
    AUTO_FREE char *folder = suggestion_own_folder(record);
    WORDS_ADD(&variants, "--dir", folder, "--dir", "other=/mnt/other");
    suggestion_add_sweep(suggestion, "AI_IMAGE", context, &variants);
}

/* A sweep alternates its variants, and nothing can make the same drives fresh and worn in turn. */
static void suggest_preconditioning(struct datasheet *sheet, const struct mount *mount,
                                    const struct brief_context *context)
{
    AUTO_FREE char *state = preconditioning_text(&mount->preconditioned);
    AUTO_FREE char *again = xasprintf("%s-steady", sheet->folder);
    AUTO_FREE char *name = xstrdup(strrchr(again, '/') ? strrchr(again, '/') + 1 : again);
    AUTO_FREE char *results = xstrdup(sheet->folder);
    struct suggestion *suggestion = APPEND(sheet->suggestions);
    *suggestion = (struct suggestion){
        .code = xstrdup("not-preconditioned"),
        .change = xstrdup("Precondition the flash, and measure again. New or trimmed SSDs write "
                          "faster than SSDs in use."),
        .evidence = xasprintf("The drives are SSDs. Were they preconditioned? %s", state),
        .test = xstrdup("A sweep cannot test this, since it cannot make drives fresh again. "
                        "The first command prints a plan; add --execute to carry it out. The "
                        "others then show the change:")};
    add_command(suggestion, (const char *const[]){"aiload", "precondition",
                                                  or_unknown(mount->mount_point), NULL});
    AUTO(strings) words = {0};
    WORDS_ADD(&words, "aiload", "datasheet", "-d", dirname(results), "-s", name, "--time-limit",
              label_of("%.0f", seconds_of(context->time_limit_ns)).text);
    if (context->max_space_bytes)
        WORDS_ADD(&words, "--max-space", format_size_option(context->max_space_bytes).text);
    strings_add(&words, or_unknown(mount->path));
    strings_take(&suggestion->commands, strings_as_command(&words));
    add_command(suggestion, (const char *const[]){"aiload", "compare", sheet->folder, again, NULL});
}

void system_add_suggestions(struct datasheet *sheet, struct records records,
                            const struct brief_context *context)
{
    /* A drive that was read by itself is the better witness. */
    const char *slow =
        text_or(find_warning(records, "slow-drive"), find_warning(records, "lagging-drive"));
    if (slow)
        suggest_other_drive(sheet, records.items[0], slow, context);
    /* aiload precondition refuses the root file system. */
    if (find_warning(records, "not-preconditioned") && !text_equal(sheet->mount.mount_point, "/"))
        suggest_preconditioning(sheet, &sheet->mount, context);
}
