#include "workloads/inference/traffic.h"

#include "workloads/inference/conversations.h"
#include "workloads/inference/request_trace.h"
#include "workloads/random.h"

/* Made-up requests first run for so long, by when all but a few conversations have ended once. At a
 * very high load, they stop sooner. */
#define SETTLING_SECONDS 7200
#define MAX_SETTLING_REQUESTS 1e6
/* Enough to know a mean to about 1%. */
#define SAMPLE_REQUESTS 30000
/* Some restores will be served from memory, and made-up requests scatter around their mean. */
#define WANTED_RESTORES (MIN_RESTORES + 10)
/* Below this, a window is not lengthened further, and its point has too few restores. */
#define LEAST_RESTORING_SHARE 0.01
#define FORECAST_SEED 2020
#define CURVE_POINTS 10

static uint64_t ns_of_requests(double requests, uint32_t load)
{
    return (uint64_t)(requests / load * 60 * NS_PER_S);
}

static uint64_t settling_ns(uint32_t load)
{
    return MIN(SETTLING_SECONDS * NS_PER_S, ns_of_requests(MAX_SETTLING_REQUESTS, load));
}

static struct prompts make_up(const struct kv_caching *cache, uint32_t load, uint64_t seed,
                              uint64_t extra_ns)
{
    return conversations_make(&(struct conversations_order){
        .requests_per_minute = load,
        .duration_ns = settling_ns(load) + ns_of_requests(SAMPLE_REQUESTS, load) + extra_ns,
        .seed = seed,
        .chunk_tokens = cache->chunk_tokens});
}

/* Sums over the requests before one. */
struct sums {
    uint64_t read, written, tokens, restores;
};

static struct sums add_request(struct sums sums, struct lru *lru, const struct prompt *prompt)
{
    const uint32_t hits = lru_serve(lru, prompt);
    return (struct sums){sums.read + hits,
                         sums.written + prompts_chunks_up_to(lru->prompts, prompt->last_stretch) -
                             hits,
                         sums.tokens + prompt->tokens, sums.restores + (hits > 0)};
}

/* Of the requests from `first` on. */
static struct sums replay(const struct prompts *prompts, size_t first, uint64_t capacity_chunks)
{
    AUTO(lru) lru = lru_new(prompts, capacity_chunks);
    struct sums sums = {0};
    for (size_t i = 0; i < prompts->list.count; i++)
        sums = add_request(i == first ? (struct sums){0} : sums, &lru, &prompts->list.items[i]);
    return sums;
}

/* Of a mean request: its chunks, and whether it restores. */
struct means {
    double read, written, restores;
};

/* The same for every seed, and as a plan gives them. */
static struct means long_run_means(const struct kv_caching *cache, uint32_t load)
{
    AUTO(prompts) prompts = make_up(cache, load, FORECAST_SEED, 0);
    const size_t first = prompts_first_at(&prompts, settling_ns(load));
    const struct sums sums = replay(&prompts, first, kv_capacity_chunks(cache));
    const double requests = (double)(prompts.list.count - first);
    return (struct means){(double)sums.read / requests, (double)sums.written / requests,
                          (double)sums.restores / requests};
}

static double relative_gap(uint64_t found, double expected)
{
    return expected > 0 ? fabs((double)found / expected - 1) : 0;
}

/* Requests differ a hundredfold, so a short window could ask for half of its load, or twice that.
 * This finds the start of the one whose requests, reads and writes lie nearest to their means. */
static uint64_t typical_start_ns(const struct prompts *prompts, const struct traffic_order *order)
{
    const size_t count = prompts->list.count;
    AUTO(lru) lru = lru_new(prompts, kv_capacity_chunks(order->cache));
    AUTO_FREE struct sums *before = xcalloc(count + 1, sizeof *before);
    for (size_t i = 0; i < count; i++)
        before[i + 1] = add_request(before[i], &lru, &prompts->list.items[i]);

    const struct means means = long_run_means(order->cache, order->load);
    const double requests = order->load * seconds_of(order->runtime_ns) / 60;
    const uint64_t from_ns = settling_ns(order->load) + order->warmup_ns;
    const uint64_t last_ns = from_ns + ns_of_requests(SAMPLE_REQUESTS, order->load);
    uint64_t best_ns = from_ns;
    double best_gap = INFINITY;
    for (uint64_t at_ns = from_ns; at_ns < last_ns; at_ns += ns_of_requests(1, order->load)) {
        const size_t a = prompts_first_at(prompts, at_ns);
        const size_t b = prompts_first_at(prompts, at_ns + order->runtime_ns);
        const double gap =
            relative_gap(b - a, requests) +
            relative_gap(before[b].restores - before[a].restores, requests * means.restores) +
            relative_gap(before[b].read - before[a].read, requests * means.read) +
            relative_gap(before[b].written - before[a].written, requests * means.written);
        if (gap < best_gap) {
            best_gap = gap;
            best_ns = at_ns;
        }
    }
    return best_ns;
}

/* That of a request from --from on, so that busy stretches are played more often. */
static uint64_t any_start_ns(const struct traffic_order *order)
{
    const struct kv_caching *cache = order->cache;
    const struct prompts *prompts = &cache->trace->prompts;
    const uint64_t span_ns =
        (uint64_t)((double)(order->warmup_ns + order->runtime_ns) * order->load / 100);
    const uint64_t end_ns = request_trace_ns(cache->trace);
    const size_t first = prompts_first_at(prompts, cache->from_ns);
    const size_t end = prompts_first_at(prompts, end_ns - MIN(end_ns, span_ns));
    uint64_t random = order->seed;
    return end > first ? prompts->list.items[first + random_below(&random, end - first)].at_ns
                       : cache->from_ns;
}

bool traffic_make(struct traffic *traffic, const struct traffic_order *order, struct error *error)
{
    const struct kv_caching *cache = order->cache;
    const uint64_t span_ns = order->warmup_ns + order->runtime_ns;
    if (cache->trace) {
        *traffic =
            (struct traffic){.prompts = &cache->trace->prompts,
                             .origin_ns = order->is_slice ? any_start_ns(order) : cache->from_ns,
                             .speed = order->load / 100.0};
    } else if (order->load * seconds_of(span_ns) / 60 > MAX_TRACE_REQUESTS) {
        return refuse(error, "too-large",
                      "%u requests a minute for %s are more than the limit of %d in a point; give "
                      "a shorter --runtime",
                      order->load, format_duration(seconds_of(span_ns)).text, MAX_TRACE_REQUESTS);
    } else {
        *traffic = (struct traffic){.made = make_up(cache, order->load, order->seed, span_ns),
                                    .prompts = &traffic->made,
                                    .speed = 1};
        traffic->origin_ns = typical_start_ns(traffic->prompts, order) - order->warmup_ns;
    }
    traffic->first = prompts_first_at(traffic->prompts, traffic->origin_ns);
    return true;
}

void traffic_free(struct traffic *traffic)
{
    prompts_free(&traffic->made);
}

struct restores {
    uint64_t count, last_ns;
};

/* Of a trace, from that time on. */
static struct restores find_restores(const struct kv_caching *cache, uint64_t from_ns,
                                     uint64_t most)
{
    AUTO(lru) lru = lru_new(&cache->trace->prompts, kv_capacity_chunks(cache));
    struct restores found = {.last_ns = from_ns};
    EACH(prompt, cache->trace->prompts.list) {
        if (lru_serve(&lru, prompt) && prompt->at_ns >= from_ns)
            found = (struct restores){found.count + 1, prompt->at_ns};
        if (found.count == most)
            break;
    }
    return found;
}

uint64_t traffic_min_window_ns(const struct kv_caching *cache, uint32_t load, uint64_t warmup_ns)
{
    uint64_t ns = ns_of_requests(WANTED_RESTORES, load);
    if (cache->trace) {
        const uint64_t from_ns = cache->from_ns + (uint64_t)((double)warmup_ns * load / 100);
        const struct restores found = find_restores(cache, from_ns, WANTED_RESTORES);
        ns = (uint64_t)((double)(found.last_ns - from_ns) * 100 / load) + 1;
    } else if (cache->chunk_tokens > SHARED_PROMPT_TOKENS) { /* Only later turns hit. */
        ns = (uint64_t)((double)ns /
                        fmax(LEAST_RESTORING_SHARE, long_run_means(cache, load).restores));
    }
    return divide_up(ns, NS_PER_S) * NS_PER_S;
}

uint64_t traffic_busiest_start_ns(const struct prompts *prompts, uint64_t span_ns)
{
    const struct prompt *items = prompts->list.items;
    uint64_t tokens = 0;
    uint64_t most = 0;
    size_t best = 0;
    for (size_t first = 0, end = 0; first < prompts->list.count; tokens -= items[first++].tokens) {
        while (end < prompts->list.count && items[end].at_ns <= items[first].at_ns + span_ns)
            tokens += items[end++].tokens;
        best = tokens > most ? first : best;
        most = MAX(most, tokens);
    }
    return items[best].at_ns;
}

uint64_t traffic_count_restores(const struct kv_caching *cache)
{
    return find_restores(cache, cache->from_ns, UINT64_MAX).count;
}

double traffic_requests_per_minute(const struct kv_caching *cache, uint32_t load)
{
    if (!cache->trace)
        return load;
    const double minutes = seconds_of(request_trace_ns(cache->trace)) / 60;
    return minutes > 0 ? (double)cache->trace->prompts.list.count / minutes * load / 100 : NAN;
}

static double hit_percent(const struct kv_caching *cache, struct sums sums)
{
    return sums.tokens ? 100 * (double)sums.read * cache->chunk_tokens / (double)sums.tokens : 0;
}

static int compare_capacities(const void *a, const void *b)
{
    const uint64_t left = ((const struct hit_point *)a)->capacity_bytes;
    const uint64_t right = ((const struct hit_point *)b)->capacity_bytes;
    return (left > right) - (left < right);
}

/* The curve is flat beyond all that a trace writes, or that made-up requests write while they
 * settle. */
static double largest_useful_bytes(const struct kv_caching *cache, const struct prompts *prompts,
                                   uint32_t load)
{
    double chunks = 0;
    EACH(stretch, prompts->stretches)
        chunks += stretch->count;
    if (!cache->trace)
        chunks *=
            (double)settling_ns(load) / (double)prompts->list.items[prompts->list.count - 1].at_ns;
    return fmax(1, chunks) * (double)kv_chunk_bytes(cache);
}

struct hit_forecast traffic_forecast(const struct kv_caching *cache, uint32_t load)
{
    AUTO(prompts) made =
        cache->trace ? (struct prompts){0} : make_up(cache, load, FORECAST_SEED, 0);
    const struct prompts *prompts = cache->trace ? &cache->trace->prompts : &made;
    const size_t first = cache->trace ? 0 : prompts_first_at(prompts, settling_ns(load));
    const struct sums own = replay(prompts, first, kv_capacity_chunks(cache));
    struct hit_forecast forecast = {.requests = prompts->list.count - first,
                                    .chunks_read = own.read,
                                    .chunks_written = own.written,
                                    .hit_percent = hit_percent(cache, own)};
    *APPEND(forecast.curve) = (struct hit_point){cache->capacity_bytes, forecast.hit_percent};
    const uint64_t top_bytes =
        UINT64_C(1) << (int)fmin(62, ceil(log2(largest_useful_bytes(cache, prompts, load))));
    for (uint32_t halvings = 0; halvings < CURVE_POINTS; halvings++) {
        const uint64_t bytes = top_bytes >> halvings;
        const uint64_t chunks = bytes / kv_chunk_bytes(cache);
        if (chunks && bytes != cache->capacity_bytes)
            *APPEND(forecast.curve) =
                (struct hit_point){bytes, hit_percent(cache, replay(prompts, first, chunks))};
    }
    qsort(forecast.curve.items, forecast.curve.count, sizeof *forecast.curve.items,
          compare_capacities);
    return forecast;
}
