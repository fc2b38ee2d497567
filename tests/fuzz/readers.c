#include "tests/fuzz/readers.h"

#include <stdio.h>
#include <sys/mman.h>

#include "config/base/json.h"
#include "config/limits.h"
#include "config/rc.h"
#include "config/settings.h"
#include "engine/kinds/training/fetch.h"
#include "reports/import/import.h"
#include "reports/output/render.h"
#include "reports/record/loader.h"
#include "reports/sections/fit.h"
#include "reports/system/sut.h"
#include "workloads/inference/request_line.h"
#include "workloads/loader.h"
#include "workloads/stored.h"
#include "workloads/trace/logs.h"

#define require(condition) ((condition) ? (void)0 : broken(#condition))

static void broken(const char *property)
{
    fprintf(stderr, "broken property: %s\n", property);
    abort();
}

static bool try_rc(const struct bytes *input, struct error *error)
{
    AUTO_FREE char *text = text_of_bytes(input, "input", error);
    struct settings settings;
    settings_init(&settings, COMMAND_RUN);
    const bool good =
        text && rc_parse(&settings, text, "input", error) && settings_finish(&settings, error);
    for (size_t i = 0; good && i < settings.run.loads.count; i++)
        require(settings.run.loads.items[i] <= MAX_JOBS &&
                settings.run.loads.items[i] > (i ? settings.run.loads.items[i - 1] : 0));
    require(!good || (settings.run.runtime_ns > 0 && settings.run.loads.count <= MAX_POINTS));
    settings_free(&settings);
    return good;
}

static void check_ops(const struct workload *workload)
{
    for (uint32_t c = 0; c < workload->component_count; c++) {
        const struct file_set *files = &workload->components[c].files;
        if (workload->components[c].only_counts)
            continue;
        struct op_sequence sequence;
        sequence_start(&sequence, workload, (struct stream_id){.component = (uint16_t)c}, 1, 1);
        for (int i = 0; i < 200; i++) {
            const struct op op = sequence_next(&sequence);
            if (op_kinds[op.kind].is_scratch || workload->components[c].reads_whole_files)
                continue;
            require(op.file < files->count &&
                    op.offset_bytes + op.size_bytes <= file_set_size(files, op.file));
            require(op.offset_bytes % workload_alignment(workload) == 0);
        }
    }
}

static void check_fetches(const struct workload *workload)
{
    const struct component *readers = workload_component_of(workload, LOAD_TRAINING);
    struct fetcher fetcher = {workload, .places = 1};
    for (int i = 0; readers && i < 200; i++) {
        uint32_t samples = 0;
        const struct op op = fetcher_next(&fetcher, 1, &samples);
        require(op.size_bytes > 0 && op.file < readers->files.count &&
                op.offset_bytes + op.size_bytes <= file_set_size(&readers->files, op.file));
        require(op.file_bytes <= file_set_largest(&readers->files) &&
                samples <= workload->training.samples_per_file);
    }
}

static bool try_workload(const struct bytes *input, struct error *error)
{
    struct workload workload;
    struct workload again;
    if (!workload_parse(&workload, input, "input", error))
        return false;
    require(workload_parse_text(&again, workload.source, "stored", error));
    require(text_equal(layout_set_name(&workload).text, layout_set_name(&again).text));
    check_ops(&workload);
    check_fetches(&workload);
    const uint64_t least_bytes = layout_min_bytes(&workload);
    require(layout_resize(&workload, least_bytes, error) &&
            layout_job_bytes(&workload) <= least_bytes);
    check_ops(&workload);
    workload_free(&workload);
    workload_free(&again);
    return true;
}

static bool try_result(const struct bytes *input, struct error *error)
{
    AUTO_RECORD struct record *record = record_parse(input, "input", error);
    for (enum report_format format = 0; record && format <= FORMAT_PROMETHEUS; format++) {
        AUTO_FREE char *text = render_record(record, format);
        require(*text);
    }
    return record != NULL;
}

/* Something for a SUT file to contradict. */
#define HOST                                                                                       \
    "{\"vm\": {\"swappiness\": 60}, \"os\": \"Linux 12\", \"mounts\": [{\"mount_point\": \"/m\", " \
    "\"options\": \"rw,noatime,vers=4.2\"}]}"

static bool try_sut(const struct bytes *input, struct error *error)
{
    AUTO_RECORD struct record *record = record_new(KIND_RUN);
    js_set(record->tree, "host", json_tokener_parse(HOST));
    const bool good = js_set(record->tree, "sut", sut_parse(input, "input", error)) != NULL;
    AUTO_FREE char *page = render_record(record, FORMAT_HTML);
    require(!strstr(page, "<script"));
    return good;
}

static bool try_table(const struct bytes *input, struct error *error)
{
    AUTO_RECORD struct record *record = import_parse(input, "input", error);
    AUTO_FREE char *stored = record ? js_format(record->tree) : NULL;
    require(!record || try_result(&(struct bytes){stored, strlen(stored)}, error));
    return record != NULL;
}

/* The loader may reject a fitted workload only for having too many streams, files or bytes. */
static bool is_fair_refusal(const char *message)
{
    if (!text_starts_with(message, FIT_TOO_LARGE))
        return true;
    /* The limits on the files of a set, 10000000, and of a job, ten times that, both hold this. */
    const bool names_limit = strstr(message, label_of("%d", MAX_FILES_OF_SET).text) != NULL;
    return names_limit || strstr(message, "> instances: ") || strstr(message, "> directories: ") ||
           strstr(message, "> per-directory: ");
}

static bool try_trace(const struct bytes *input, struct error *error)
{
    struct log_source source = {memfd_create("log", 0), "input"};
    require(pwrite(source.fd, input->data, input->size, 0) == (ssize_t)input->size);
    AUTO(trace) trace = {0};
    AUTO(fit) fit = {0};
    /* Half of the inputs get a depth, without which most of fio's logs would stop at a refusal. */
    const struct reading reading = {
        .sources = {&source, 1},
        .root = "/data",
        .stop_fd = -1,
        .iodepth = text_starts_with(input->data, "fio") && input->size % 2 ? 4 : 0};
    if (!logs_read(&reading, &trace, error))
        return false;
    if (!fit_make(&fit, &trace, (struct span_choice){NAN, NAN, trace.timing ? NAN : 10}, error)) {
        require(is_fair_refusal(error->message));
        return false;
    }
    AUTO_FREE char *summary = fit_report_text(&fit);
    require(!strstr(fit.workload, "/data") && isfinite(fit.fitted.ops_per_s));
    return true;
}

static bool try_requests(const struct bytes *input, struct error *error)
{
    AUTO_FREE char *text = xstrndup(input->data, input->size);
    AUTO(prompts) prompts = prompts_new();
    AUTO(prefix_tree) tree = {.prompts = &prompts, .block_tokens = 3, .chunk_tokens = 2};
    struct request_line request = {0};
    bool good = true;
    for (char *rest = text, *line; good && (line = text_next_line(&rest));) {
        good = !*line || request_line_read(&request, line, error);
        const uint32_t chunks = good ? (uint32_t)request.ids.count * 3 / 2 : 0;
        require(prompts_chunks_up_to(&prompts, prefix_tree_add(&tree, request.ids.items, chunks)) ==
                chunks);
    }
    free(request.ids.items);
    return good;
}

bool reader_try(enum reader reader, const struct bytes *input)
{
    static bool (*const readers[READER_COUNT])(const struct bytes *, struct error *) = {
        try_rc, try_workload, try_result, try_sut, try_table, try_trace, try_requests};
    struct error error = {0};
    if (readers[reader](input, &error))
        return true;
    require(error.status == STATUS_REFUSED && *error.message && !strchr(error.message, '\n'));
    return false;
}
