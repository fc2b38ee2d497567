#include "workloads/inference/request_trace.h"

#include "config/base/file_kind.h"
#include "config/base/files.h"
#include "workloads/inference/request_line.h"
#include "workloads/random.h"
#include "workloads/trace/lines.h"

/* How far a request may lie from the file's first, either way. */
#define MAX_SPAN_DAYS 400
#define MAX_SPAN_NS (NS_PER_S * 86400 * MAX_SPAN_DAYS)

/* Read as milliseconds, seconds would look like a faster service than this. */
#define MAX_LIKELY_PER_MINUTE 3000
#define MIN_REQUESTS_TO_TELL 20

struct trace_reading {
    const struct request_trace_order *order;
    struct prefix_tree tree;
    struct request_line request;
    double first_timestamp;
    uint64_t digest;
};

static void trace_reading_free(struct trace_reading *reading)
{
    prefix_tree_free(&reading->tree);
    free(reading->request.ids.items);
}

/* The last block, if it is not whole, may have an id or not. */
static bool check_length(const struct request_line *request, uint32_t block_tokens,
                         struct error *error)
{
    const double tokens = request->input_length;
    if (tokens < 0 || tokens > MAX_PROMPT_TOKENS || tokens != floor(tokens))
        return refuse(error, "bad-trace", "input_length is %g, and must be a whole number up to %u",
                      tokens, MAX_PROMPT_TOKENS);
    if (fabs((double)request->ids.count - tokens / block_tokens) < 1)
        return true;
    return refuse(error, "bad-trace",
                  "a prompt of %.0f tokens has %zu hash_ids, where blocks of %u tokens need %.0f; "
                  "if an id stands for another number of tokens, give --trace-block-tokens",
                  tokens, request->ids.count, block_tokens, ceil(tokens / block_tokens));
}

/* Times count from MAX_SPAN_NS before the file's first, until the earliest is known. */
static bool find_time(struct trace_reading *reading, uint64_t *at_ns, struct error *error)
{
    const double timestamp = reading->request.timestamp;
    if (!reading->order->unit_ns && timestamp != floor(timestamp))
        return refuse(error, "bad-trace",
                      "the timestamp %.15g has a fraction, so it may count seconds and not "
                      "milliseconds; give --trace-time-unit s or ms",
                      timestamp);
    const bool is_unix_time = (timestamp >= 1e9 && timestamp < 4e9) || timestamp >= 1e15;
    if (!reading->order->unit_ns && !reading->tree.prompts->list.count && is_unix_time)
        return refuse(error, "bad-trace",
                      "the timestamp %.0f looks like a Unix time that does not count "
                      "milliseconds; give --trace-time-unit s, ms or us",
                      timestamp);
    if (!reading->tree.prompts->list.count)
        reading->first_timestamp = timestamp;
    const double since_ns = (timestamp - reading->first_timestamp) *
                            (double)(reading->order->unit_ns ? reading->order->unit_ns : NS_PER_MS);
    if (fabs(since_ns) > (double)MAX_SPAN_NS)
        return refuse(error, "bad-trace",
                      "the timestamp %.15g lies over %d days from the first; check it, and "
                      "--trace-time-unit",
                      timestamp, MAX_SPAN_DAYS);
    *at_ns = (uint64_t)((int64_t)MAX_SPAN_NS + llround(since_ns));
    return true;
}

static bool add_request(struct trace_reading *reading, const char *line, struct error *error)
{
    const struct request_trace_order *order = reading->order;
    struct request_line *request = &reading->request;
    struct prompts *prompts = reading->tree.prompts;
    uint64_t at_ns = 0;
    if (request_line_is_aside(line))
        return true;
    if (prompts->list.count == MAX_TRACE_REQUESTS)
        return refuse(error, "too-large",
                      "the trace has more requests than the limit of %d; give a part of it",
                      MAX_TRACE_REQUESTS);
    if (!request_line_read(request, line, error) ||
        !check_length(request, order->block_tokens, error) || !find_time(reading, &at_ns, error))
        return false;
    const uint32_t tokens = (uint32_t)request->input_length;
    const uint32_t known_tokens = (uint32_t)MIN(tokens, request->ids.count * order->block_tokens);
    const uint32_t last =
        prefix_tree_add(&reading->tree, request->ids.items, known_tokens / order->chunk_tokens);
    *PUSH(prompts->list) = (struct prompt){at_ns, tokens, last};
    uint64_t hash = random_mix(tokens);
    EACH(id, request->ids)
        hash = (hash + *id) * GOLDEN_RATIO_64;
    reading->digest += random_mix(hash);
    return true;
}

static bool open_trace(struct lines *lines, struct error *error)
{
    struct stat status;
    if (lines->fd < 0 || fstat(lines->fd, &status) < 0)
        return refuse(error, "unreadable", "cannot read the trace %s: %m", lines->name);
    if ((uint64_t)status.st_size > MAX_REQUEST_TRACE_BYTES)
        return refuse(error, "too-large", "%s has %s, above the limit of %s; give a part of it",
                      lines->name, format_size((double)status.st_size).text,
                      format_size(MAX_REQUEST_TRACE_BYTES).text);
    lines_allow_gzip(lines);
    return true;
}

static void start_at_zero(struct request_trace *trace)
{
    prompts_sort(&trace->prompts);
    const uint64_t first_ns = trace->prompts.list.items[0].at_ns;
    EACH(prompt, trace->prompts.list) {
        prompt->at_ns -= first_ns;
        trace->digest += random_mix(prompt->at_ns + prompt->tokens);
    }
}

static bool check_pace(const struct request_trace *trace, const struct request_trace_order *order,
                       struct error *error)
{
    const size_t count = trace->prompts.list.count;
    const double seconds = seconds_of(request_trace_ns(trace));
    if (order->unit_ns || count < MIN_REQUESTS_TO_TELL || seconds == 0 ||
        60 * (double)count / seconds <= MAX_LIKELY_PER_MINUTE)
        return true;
    return refuse(error, "bad-trace",
                  "%s has %zu requests in only %s, so its timestamps may count seconds and not "
                  "milliseconds; give --trace-time-unit s or ms",
                  order->path, count, format_seconds(seconds).text);
}

static bool read_trace(struct request_trace *trace, const struct request_trace_order *order,
                       struct error *error)
{
    AUTO(lines) lines = {.name = order->path, open(order->path, O_RDONLY | O_CLOEXEC), -1};
    AUTO(trace_reading) reading = {
        order, .tree = {.prompts = &trace->prompts, order->block_tokens, order->chunk_tokens}};
    if (!open_trace(&lines, error))
        return false;
    error->status = STATUS_OK;
    for (const char *line; (line = lines_next(&lines, error));)
        if (!add_request(&reading, line, error) && !(lines.has_ended && lines.is_in_frame))
            return fail_at(error, "%s: line %" PRIu64, order->path, lines.number);
    if (lines.is_in_frame)
        return refuse(error, "bad-trace",
                      "%s is compressed, and breaks off or is damaged at about line %" PRIu64
                      "; copy it again",
                      order->path, lines.number);
    if (error->status)
        return false;
    if (!trace->prompts.list.count)
        return refuse(error, "bad-trace", "%s holds no request", order->path);
    trace->digest = reading.digest;
    start_at_zero(trace);
    return check_pace(trace, order, error);
}

static DECLARE_LIST(
    kept_traces, struct kept_trace {
        char *key;
        struct request_trace *trace;
    }) kept;

const struct request_trace *request_trace_load(const struct request_trace_order *order,
                                               struct error *error)
{
    AUTO_FREE char *key = xasprintf("%u %u %" PRIu64 " %s", order->block_tokens,
                                    order->chunk_tokens, order->unit_ns, order->path);
    EACH(known, kept)
        if (text_equal(known->key, key))
            return known->trace;
    struct request_trace *trace = xcalloc(1, sizeof *trace);
    trace->prompts = prompts_new();
    if (!read_trace(trace, order, error)) {
        if (text_equal(error->code, "bad-trace"))
            file_kind_explain(order->path, AS_REQUESTS, error);
        prompts_free(&trace->prompts);
        free(trace);
        return NULL;
    }
    *APPEND(kept) = (struct kept_trace){xstrdup(key), trace};
    return trace;
}
