/* What only a result on a bucket says: its requests, and the tests of its baseline. */
#include "reports/record/object_tests.h"
#include "reports/sections/sections.h"

static void add_request_row(xmlNode *table, const char *name, const struct requests *requests,
                            enum tone tone)
{
    xmlNode *row = document_row(table, tone);
    document_text_cell(row, name);
    EACH_IN_ARRAY(count, requests->of_kind)
        document_number_cell(row, *count, 0);
    document_number_cell(row, requests->retries, 0);
    document_number_cell(row, requests->throttled, 0);
}

static void add_up(struct points points, struct bucket_traffic *sum)
{
    EACH(point, points) {
        requests_add(&sum->requests, &point->all_requests.requests);
        sum->read_bytes += point->all_requests.read_bytes;
        sum->write_bytes += point->all_requests.write_bytes;
    }
}

void bucket_describe_requests(xmlNode *root, const struct record *record)
{
    struct bucket_traffic all = {0};
    add_up(record->measured, &all);
    add_up(record->probes, &all);
    if (!requests_total(&all.requests))
        return;
    const bool has_loads = record_has_score(record);
    xmlNode *section = document_section(root, "requests", "Requests");
    xmlNode *table = document_table(section, has_loads ? ">Load" : "Test");
    for (enum request_kind kind = 0; kind < REQUEST_KIND_COUNT; kind++)
        document_column(table, true, "%s", request_kind_names[kind]);
    document_column(table, true, "Retries");
    document_column(table, true, "Throttled");
    if (has_loads) {
        document_column(table, true, "First byte (ms)");
        document_column(table, true, "First byte p99");
    }
    EACH(point, record->measured) {
        add_request_row(table, point_name(point).text, &point->requests,
                        point->requests.retries ? TONE_WARNING : TONE_PLAIN);
        if (has_loads) {
            document_number_cell(xmlLastElementChild(table), point->first_byte_ms.mean, 2);
            document_number_cell(xmlLastElementChild(table), point->first_byte_ms.p99, 2);
        }
    }
    AUTO_FREE char *total = requests_text(&all.requests);
    document_paragraph(section, TONE_NOTE,
                       "%sWith the data set, the warm-up and any probes, the test sent %s; "
                       "it read %s and wrote %s. Clouds charge for these.",
                       record->measured.count ? "The table has the requests that were measured, "
                                                "each once however often it was tried. "
                                              : "",
                       total, format_size((double)all.read_bytes).text,
                       format_size((double)all.write_bytes).text);
}

static struct label rate_text(const struct point *test, bool of_bytes)
{
    if (!test)
        return label_of("-");
    return of_bytes ? format_throughput(test->bytes_per_s)
                    : label_of("%.0f requests/s", test->ops_per_s);
}

static void add_answer(xmlNode *section, const struct record *record)
{
    const struct point *get = object_test_at_end(record, "GET", true);
    const struct point *put = object_test_at_end(record, "PUT", true);
    if (get && put)
        document_paragraph(section, TONE_LEAD,
                           "This bucket reads %s and writes %s, in objects of %s with %" PRIu64
                           " request%s at once.",
                           rate_text(get, true).text, rate_text(put, true).text,
                           format_size((double)get->test.block_bytes).text, get->test.streams,
                           plural(get->test.streams));
    else
        document_paragraph(section, TONE_LEAD,
                           "Not all of this bucket's raw limits are known, because some tests "
                           "failed or did not run.");
    const struct point *headlines[] = {get, put, object_test_at_end(record, "GET", false),
                                       object_test_at_end(record, "PUT", false)};
    EACH_IN_ARRAY(test, headlines)
        if (*test)
            document_headline(section, (*test)->test.name, "%s",
                              rate_text(*test, *test == get || *test == put).text);
    if (headlines[2])
        document_field(section, "First byte", "%.2f ms for a %s, and %.2f ms at p99.",
                       headlines[2]->first_byte_ms.mean, headlines[2]->test.name,
                       headlines[2]->first_byte_ms.p99);
    document_caveat(section, "Not a score", "These are raw limits. A workload may get far less.");
    answer_add_trust(section, record, get);
    document_paragraph(section, TONE_NOTE, EMULATION_NOTICE);
}

static void add_test_row(xmlNode *table, const char *name, const struct point *test,
                         const struct op_figures *op)
{
    xmlNode *row = document_row(table, test->valid ? TONE_PLAIN : TONE_WARNING);
    const double bytes_per_s =
        op ? op->ops_per_s * (double)op->bytes / (double)op->count : test->bytes_per_s;
    const double cpu_share =
        fmax(test->generator.cpu_share, generator_busiest_thread_share(&test->generator));
    const struct latencies latency_ms = op ? op->latency_ms : test->latency_ms;
    const bool has_first_byte = !op || text_equal(op->name, op_kinds[OP_READ].name);
    document_text_cell(row, name);
    document_number_cell(row, op ? op->ops_per_s : test->ops_per_s, 1);
    document_number_cell(row, bytes_per_s > 0 ? bytes_per_s / 1e6 : NAN, 1);
    document_number_cell(row, latency_ms.mean, 2);
    document_number_cell(row, latency_ms.p99, 2);
    document_number_cell(row, has_first_byte ? test->first_byte_ms.mean : NAN, 2);
    document_number_cell(row, has_first_byte ? test->first_byte_ms.p99 : NAN, 2);
    document_percent_cell(row, op ? NAN : cpu_share);
}

static void add_mix_rows(xmlNode *table, const struct point *test)
{
    static const struct {
        enum op_kind kind;
        const char *name;
    } parts[] = {{OP_READ, "- its GETs"},
                 {OP_STAT, "- its STATs"},
                 {OP_CREATE, "- its PUTs"},
                 {OP_UNLINK, "- its DELETEs"}};
    EACH_IN_ARRAY(part, parts)
        if (point_op(test, op_kinds[part->kind].name))
            add_test_row(table, part->name, test, point_op(test, op_kinds[part->kind].name));
}

static void add_tests(xmlNode *section, const struct stored_files *objects, struct points tests)
{
    document_paragraph(
        section, TONE_PLAIN,
        "On %.0f objects of %s for each client, so that a LIST returns %.0f:", objects->count,
        format_size(objects->max_bytes).text, fmin(objects->count, OBJECTS_PER_FOLDER));
    xmlNode *table = document_table(section, "Test|>Requests/s|>MB/s|>Mean (ms)|>p99 (ms)|>First "
                                             "byte (ms)|>First byte p99|>Generator CPU");
    EACH(test, tests) {
        if ((double)test->test.block_bytes != objects->max_bytes)
            continue;
        add_test_row(table, test->test.pattern, test, NULL);
        if (test->ops.count > 1)
            add_mix_rows(table, test);
    }
}

void bucket_describe_baseline(xmlNode *root, const struct record *record)
{
    add_answer(document_section(root, "answer", NULL), record);
    xmlNode *section = document_section(root, "summary", "Measurements");
    EACH(component, record->workload.components)
        add_tests(section, &component->files, record->tests);
    document_paragraph(
        section, TONE_NOTE,
        "A MB is 10^6 bytes. The mix is 45%% GET, 30%% STAT, 15%% PUT and 10%% DELETE. The "
        "DELETE test removes a stock of objects, one to a request, and ends when they are "
        "gone. The generator is aiload itself.");
    performance_cautions(section, record);
}
