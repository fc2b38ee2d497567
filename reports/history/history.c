#include "reports/history/history.h"

#include "reports/compare/compare_sweep.h"
#include "reports/datasheet/datasheet.h"
#include "reports/measure/blame.h"
#include "reports/record/loader.h"

static DEFINE_FIELDS(
    history_entry, FIELDS(history_entry, path, suffix, kind, status, started_utc, label),
    MAP(history_entry, tags, tag), FIELDS(history_entry, workload, metric),
    WHOLE(history_entry, score), FIELDS(history_entry, at_least, overall_response_time_ms),
    NESTED(history_entry, figures, named_figures, .optional = true),
    ROW(history_entry, answers, FIELD_MAP, &tag_fields, .optional = true),
    FIELDS(history_entry, kernel, file_system, mount_options, io, warnings, warning_codes),
    LIST(history_entry, changes, change));
static DEFINE_FIELDS(skipped_result, FIELDS(skipped_result, path, reason));
DEFINE_FIELDS(history, FIELDS(history, kind, notice), LIST(history, results, history_entry),
              LIST(history, skipped, skipped_result), LIST(history, verdicts, trend));

void history_free(struct history *history)
{
    EACH(entry, history->results) {
        tags_free(&entry->facts);
        free(entry->method);
    }
    EACH(trend, history->verdicts)
        trend_free(trend);
    fields_free(&history_fields, history);
}

struct search {
    struct history *history;
    const struct strings *tag_filter;
    struct strings seen; /* the real paths of what was loaded */
};

static void skip(const struct search *search, const char *path, const char *reason)
{
    *APPEND(search->history->skipped) = (struct skipped_result){xstrdup(path), xstrdup(reason)};
}

/* NULL if the filter leaves it out. */
static struct history_entry *add_entry(const struct search *search, const char *path,
                                       const struct record *record)
{
    if (!tags_match(record->tags, search->tag_filter))
        return NULL;
    const struct mount *mount =
        record->host.mounts.count ? record->host.mounts.items : &(struct mount){0};
    const bool has_score = record_has_score(record);
    struct history_entry *entry = APPEND(search->history->results);
    const struct history_entry borrowed = {.suffix = record->suffix,
                                           .started_utc = record->started_utc,
                                           .label = record->label,
                                           .tags = record->tags,
                                           .workload = has_score ? record->workload.name : NULL,
                                           .score = has_score ? (double)record->score.load : NAN,
                                           .overall_response_time_ms =
                                               record->score.overall_response_time_ms,
                                           .at_least = record->score.at_least,
                                           .kernel = record->host.kernel,
                                           .file_system = mount->type,
                                           .mount_options = mount->options,
                                           .io = record->io,
                                           .warnings = record->warnings.sentences.count,
                                           .warning_codes = record->warnings.codes};
    fields_copy(&history_entry_fields, entry, &borrowed);
    entry->scored = record_load_text(record, record->score.load);
    entry->breaks_rules = record_breaks_rules(record);
    entry->path = xstrdup(path);
    entry->kind = xstrdup(record_kinds[record->kind].name);
    entry->status = xstrdup(record_statuses[record->status].name);
    entry->metric = has_score ? xstrdup(record_metric(record)) : NULL;
    const struct point *top = points_at_load(record->points, record->score.load);
    entry->is_a_task = record_is_of_task(record);
    if (entry->is_a_task) {
        entry->score = entry->overall_response_time_ms = NAN;
        /* A point that took too long has its answer all the same. */
        if (!top && record->points.count && !point_met_errors(record->points.items))
            top = record->points.items;
        entry->scored = top ? record->lead->progress(top) : label_of("no answer");
    }
    for (enum figure_kind kind = 0; top && kind < MAX_FIGURES; kind++)
        if (figure_specs[kind].is_judged)
            add_named_figure(&entry->figures, kind, figure_in_point(kind, top));
    entry->facts = differences_facts(record);
    entry->method = differences_method_text(record);
    facts_add(&entry->facts, "host", record->host.name);
    facts_add(&entry->facts, "mount point", mount->mount_point);
    return entry;
}

static void add_result(const struct search *search, const char *path)
{
    struct error error = {0};
    AUTO_RECORD struct record *record = record_load(path, NULL, &error);
    if (!record) {
        skip(search, path, error.message);
        return;
    }
    struct history_entry *entry = add_entry(search, path, record);
    AUTO_FREE char *sweep_file = xasprintf("%s/../" SWEEP_FILE, path);
    if (entry)
        entry->is_in_series = (record->kind == KIND_RUN || record->kind == KIND_SEARCH) &&
                              access(sweep_file, F_OK) < 0;
}

/* A sweep in slices has no results of its own, so each variant stands for one. */
static void add_slices(const struct search *search, const char *folder,
                       const struct stored_sweep *sweep)
{
    struct error error = {0};
    AUTO(comparison) comparison = {0};
    if (!compare_sweep(&comparison, folder, &(enum compare_metric){METRIC_RESPONSE_TIME}, &error)) {
        skip(search, folder, error.message);
        return;
    }
    for (size_t i = 0; i < MIN(sweep->descriptions.count, comparison.variants.count); i++) {
        const struct compared_variant *variant = &comparison.variants.items[i];
        struct history_entry *entry = add_entry(search, folder, sweep->descriptions.items[i]);
        if (!entry)
            continue;
        free(entry->kind);
        free(entry->status);
        free(entry->suffix);
        entry->kind = xstrdup("slices");
        entry->status = xstrdup(or_unknown(sweep->status));
        entry->suffix = xstrdup(basename(folder));
        entry->score = NAN;
        entry->overall_response_time_ms =
            variant->keeps_missing ? NAN : variant->headline.contrast.mean;
    }
}

static void add_sweep(const struct search *search, const char *folder)
{
    struct error error = {0};
    AUTO(stored_sweep) sweep = {0};
    if (!stored_sweep_load(&sweep, folder, &error))
        skip(search, folder, error.message);
    else if (stored_sweep_is_of_slices(&sweep))
        add_slices(search, folder, &sweep);
}

/* Its parts are sized anew each time, so they form no series, and it stands for them all. */
static void add_datasheet(const struct search *search, const char *folder)
{
    struct error error = {0};
    AUTO(datasheet) sheet = {0};
    if (!datasheet_load(&sheet, folder, &error)) {
        skip(search, folder, error.message);
        return;
    }
    if (!tags_match(sheet.tags, search->tag_filter))
        return;
    struct history_entry *entry = APPEND(search->history->results);
    const struct history_entry borrowed = {.suffix = sheet.suffix,
                                           .kind = sheet.kind,
                                           .started_utc = sheet.started_utc,
                                           .label = sheet.label,
                                           .tags = sheet.tags,
                                           .score = NAN,
                                           .overall_response_time_ms = NAN,
                                           .kernel = sheet.kernel,
                                           .file_system = sheet.mount.type,
                                           .mount_options = sheet.mount.options,
                                           .warnings = sheet.cautions.count};
    fields_copy(&history_entry_fields, entry, &borrowed);
    entry->path = xstrdup(folder);
    entry->status = xstrdup(record_statuses[sheet.status].name);
    EACH(section, sheet.sections)
        EACH(figure, section->brief.figures)
            if (figure->is_headline)
                facts_add(&entry->answers, figure->label, datasheet_figure_text(figure).text);
    EACH(fact, sheet.system)
        facts_add(&entry->facts, fact->key, fact->value);
    entry->is_a_task = true;
    entry->scored = label_of("its answers in the table \"Datasheets\" below");
    entry->method = xstrdup(sheet.kind);
}

static bool is_new(struct search *search, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (text_ends_with(text_or(real, ""), "/" RECORD_FILE))
        *strrchr(real, '/') = 0;
    const bool is = !strings_contain(&search->seen, text_or(real, path));
    strings_add_once(&search->seen, text_or(real, path));
    return is;
}

static bool is_own_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* A link counts if it leads straight to a result. Following others could go round in circles. */
static void search_folder(struct search *search, const char *folder, bool descends)
{
    AUTO(strings) names = {0};
    if (!folder_list_at(AT_FDCWD, folder, &names)) {
        skip(search, folder, strerror(errno));
        return;
    }
    if (strings_contain(&names, DATASHEET_FILE)) {
        if (is_new(search, folder))
            add_datasheet(search, folder);
        return;
    }
    const bool is_sweep = strings_contain(&names, SWEEP_FILE);
    /* Its reports are written after its result.json, so that has been lost if only they are here.
     */
    const bool is_result =
        strings_contain(&names, RECORD_FILE) ||
        (strings_contain(&names, "disclosure.xml") && strings_contain(&names, "summary.csv"));
    if (is_result && is_new(search, folder))
        add_result(search, folder);
    else if (is_sweep && is_new(search, folder))
        add_sweep(search, folder);
    for (size_t i = 0; descends && i < names.count; i++) {
        AUTO_FREE char *path =
            xasprintf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", names.items[i]);
        if (is_folder(path) && !text_equal(names.items[i], DATA_ROOT_NAME)) /* millions of files */
            search_folder(search, path, is_own_folder(path));
    }
}

/* Within one second, by path: cell-2 before cell-10, and a sweep's variants as they were. */
static int compare_entries(const void *a, const void *b)
{
    const struct history_entry *first = a;
    const struct history_entry *second = b;
    const int by_time = strcmp(text_or(first->started_utc, ""), text_or(second->started_utc, ""));
    const int by_path = strverscmp(first->path, second->path);
    if (by_time)
        return by_time;
    if (by_path)
        return by_path;
    return strcmp(text_or(first->label, ""), text_or(second->label, ""));
}

static void add_change(struct changes *changes, char *what, const char *from, const char *to)
{
    if (text_equal(from, to) || (!from && !to))
        free(what);
    else
        *APPEND(*changes) = (struct change){what, text_clone(from), text_clone(to)};
}

/* A fact that only one of them recorded may or may not have changed. */
void history_find_changes(struct changes *changes, const struct history_entry *entry,
                          const struct history_entry *before)
{
    EACH(fact, entry->facts)
        if (tags_value(before->facts, fact->key))
            add_change(changes, xstrdup(fact->key), tags_value(before->facts, fact->key),
                       fact->value);
    EACH(tag, entry->tags)
        add_change(changes, xasprintf("tag %s", tag->key), tags_value(before->tags, tag->key),
                   tag->value);
    EACH(tag, before->tags)
        if (!tags_value(entry->tags, tag->key))
            add_change(changes, xasprintf("tag %s", tag->key), tag->value, NULL);
}

bool history_gather(struct history *history, const struct strings *paths,
                    const struct strings *tag_filter, struct error *error)
{
    *history = (struct history){.kind = xstrdup("history"), .notice = xstrdup(EMULATION_NOTICE)};
    EACH(path, *paths)
        if (access(*path, F_OK) < 0)
            return refuse(error, "unreadable", "cannot read %s: %m", *path);
    struct search search = {.history = history, .tag_filter = tag_filter};
    EACH(path, *paths) {
        AUTO_FREE char *sheet = datasheet_folder(*path);
        /* A shell's star also gives the sfssum files that lie beside results. */
        if (sheet || is_folder(*path))
            search_folder(&search, text_or(sheet, *path), true);
        else if (!text_starts_with(basename(*path), "sfssum_") && is_new(&search, *path))
            add_result(&search, *path);
    }
    strings_free(&search.seen);
    const struct history_entries entries = history->results;
    if (entries.count)
        qsort(entries.items, entries.count, sizeof *entries.items, compare_entries);
    for (size_t i = 1; i < entries.count; i++)
        history_find_changes(&entries.items[i].changes, &entries.items[i], &entries.items[i - 1]);
    return true;
}
