/* A KV cache without storage: what hits, what is asked for, and its server in virtual time. */
#include "tests/unit/unit.h"

#include "engine/io/clock.h"
#include "engine/kinds/kv_cache/server.h"
#include "engine/sizing/bisect.h"
#include "workloads/inference/request_line.h"
#include "workloads/inference/traffic.h"
#include "workloads/load_kind.h"

#define MAX_BLOCKS 12
#define MAX_HELD 4096

/* The specification, chunk by chunk. A chunk is known by the ids up to its end, and its number. */
struct plain_cache {
    uint64_t keys[MAX_HELD]; /* the most recent first */
    size_t count;
};

static bool plain_take_out(struct plain_cache *cache, uint64_t key)
{
    for (size_t i = 0; i < cache->count; i++) {
        if (cache->keys[i] != key)
            continue;
        memmove(&cache->keys[i], &cache->keys[i + 1], (--cache->count - i) * sizeof key);
        return true;
    }
    return false;
}

static uint32_t plain_serve(struct plain_cache *cache, const struct prefix_tree *sizes,
                            const uint32_t *ids, uint32_t chunks, size_t capacity)
{
    uint32_t hits = 0;
    for (uint32_t end = chunks; end > 0; end--) {
        uint64_t key = end;
        for (uint32_t i = 0;
             i < divide_up((uint64_t)end * sizes->chunk_tokens, sizes->block_tokens); i++)
            key = random_mix(key) + ids[i];
        hits = plain_take_out(cache, key) ? hits + 1 : 0;
        memmove(&cache->keys[1], &cache->keys[0], cache->count++ * sizeof key);
        cache->keys[0] = key;
    }
    cache->count = MIN(cache->count, capacity);
    return hits;
}

static void check_against_plain(uint32_t block_tokens, uint32_t chunk_tokens, size_t capacity)
{
    enum { PROMPTS = 1500 };
    AUTO(prompts) prompts = prompts_new();
    AUTO(prefix_tree) tree = {.prompts = &prompts, block_tokens, chunk_tokens};
    AUTO_FREE struct plain_cache *plain = xcalloc(1, sizeof *plain);
    uint32_t expected[PROMPTS];
    uint64_t random = capacity;
    for (size_t i = 0; i < PROMPTS; i++) {
        uint32_t ids[MAX_BLOCKS];
        EACH_IN_ARRAY(id, ids)
            *id = random_below(&random, 4) == 0;
        const uint32_t tokens =
            (uint32_t)random_below(&random, (uint64_t)MAX_BLOCKS * block_tokens);
        const uint32_t last = prefix_tree_add(&tree, ids, tokens / chunk_tokens);
        *PUSH(prompts.list) = (struct prompt){.tokens = tokens, .last_stretch = last};
        expected[i] = plain_serve(plain, &tree, ids, tokens / chunk_tokens, capacity);
    }
    AUTO(lru) lru = lru_new(&prompts, capacity);
    uint64_t hits = 0;
    for (size_t i = 0; i < PROMPTS; i++) {
        assert_int_equal(lru_serve(&lru, &prompts.list.items[i]), expected[i]);
        hits += expected[i];
    }
    assert_true(hits > 100);
}

TEST(stretches_hit_as_single_chunks_would_for_any_sizes_of_block_and_chunk)
{
    static const uint32_t sizes[][2] = {{512, 512}, {512, 256}, {64, 16},
                                        {16, 48},   {16, 24},   {24, 16}};
    static const size_t capacities[] = {3, 40, 1000};
    EACH_IN_ARRAY(size, sizes)
        EACH_IN_ARRAY(capacity, capacities)
            check_against_plain((*size)[0], (*size)[1], *capacity);
}

static struct kv_caching cache_of_chunks(uint64_t chunks)
{
    return (struct kv_caching){
        .bytes_per_token = 1, .chunk_tokens = 512, .capacity_bytes = 512 * chunks};
}

/* The figures are those of the Mooncake trace, at its own 204 requests a minute. */
TEST(made_up_requests_hit_as_often_as_real_ones)
{
    static const double published[][2] = {
        {1000, 4.59}, {10000, 21.93}, {30000, 33.71}, {1e9, 37.34}};
    EACH_IN_ARRAY(row, published) {
        const struct kv_caching cache = cache_of_chunks((uint64_t)(*row)[0]);
        const struct hit_forecast forecast = traffic_forecast(&cache, 204);
        const double chunks = (double)(forecast.chunks_read + forecast.chunks_written);
        assert_near(forecast.hit_percent, (*row)[1], 2.5);
        assert_near(512 * chunks / (double)forecast.requests, 12035, 600);
        free(forecast.curve.items);
    }
}

TEST(a_short_window_asks_for_what_its_load_does_in_the_long_run)
{
    const struct kv_caching cache = cache_of_chunks(30000);
    const struct hit_forecast long_run = traffic_forecast(&cache, 60);
    const double scale = 30 / (double)long_run.requests;
    free(long_run.curve.items);
    for (uint64_t seed = 0; seed < 8; seed++) {
        const struct traffic_order order = {&cache, 60, seed, .warmup_ns = 5 * NS_PER_S,
                                            .runtime_ns = traffic_min_window_ns(&cache, 60, 0)};
        AUTO(traffic) traffic = {0};
        assert_true(traffic_make(&traffic, &order, IGNORED));
        AUTO(lru) lru = lru_new(traffic.prompts, 30000);
        double requests = 0;
        double read = 0;
        double all = 0;
        for (size_t i = 0; i < traffic.first || traffic_arrival_ns(&traffic, i) < 35 * NS_PER_S;
             i++) {
            const struct prompt *prompt = &traffic.prompts->list.items[i];
            const bool counts =
                i >= traffic.first && traffic_arrival_ns(&traffic, i) >= order.warmup_ns;
            const uint32_t hits = lru_serve(&lru, prompt);
            requests += counts;
            read += counts ? hits : 0;
            all += counts ? prompts_chunks_up_to(traffic.prompts, prompt->last_stretch) : 0;
        }
        assert_near(requests, 30, 2);
        assert_near(read / (scale * (double)long_run.chunks_read), 1, 0.1);
        assert_near((all - read) / (scale * (double)long_run.chunks_written), 1, 0.1);
    }
}

#define MAX_THREADS 8

/* Storage on which every read takes 10 ms, and every write `write_ms`. */
struct rig {
    struct workload workload;
    struct prompts prompts;
    struct server server;
    struct kv_task tasks[MAX_THREADS];
    uint64_t ends_ns[MAX_THREADS];
    uint64_t now_ns, write_ms, files, most_files, removals;
    bool fails_removals;
};

static void rig_free(struct rig *rig)
{
    server_free(&rig->server);
    prompts_free(&rig->prompts);
}

/* Chunks have 4 KiB and 1,024 tokens. */
static void rig_start(struct rig *rig, const char *attributes, uint64_t files)
{
    AUTO_FREE char *xml =
        xasprintf("<kv-cache name='KV' bytes-per-token='4' chunk-tokens='1024' %s/>", attributes);
    rig->workload = workload_of(xml);
    assert_true(workload_resize(&rig->workload, files * BLOCK_BYTES, IGNORED));
    server_start(&rig->server, &rig->workload, &rig->prompts, 0, false);
    rig->server.start_ns = 0;
}

static void rig_take_tasks(struct rig *rig)
{
    for (uint32_t i = 0; i < rig->workload.kv_cache.threads; i++) {
        if (rig->tasks[i].call)
            continue;
        const enum kv_call call =
            (rig->tasks[i] = server_next_task(&rig->server, rig->now_ns)).call;
        const uint64_t other_ms = call == KV_READ ? 10 : 1;
        rig->ends_ns[i] = rig->now_ns + NS_PER_MS * (call == KV_WRITE ? rig->write_ms : other_ms);
        rig->files += call == KV_WRITE;
        rig->most_files = MAX(rig->most_files, rig->files);
    }
}

static void rig_run_until(struct rig *rig, uint64_t ms)
{
    for (; rig->now_ns < ms * NS_PER_MS; rig->now_ns += NS_PER_MS) {
        for (uint32_t i = 0; i < MAX_THREADS; i++) {
            if (!rig->tasks[i].call || rig->ends_ns[i] > rig->now_ns)
                continue;
            const bool fails = rig->fails_removals && rig->tasks[i].call == KV_REMOVE;
            rig->files -= rig->tasks[i].call == KV_REMOVE && !fails;
            rig->removals += rig->tasks[i].call == KV_REMOVE;
            server_end_task(&rig->server, rig->tasks[i], !fails, rig->now_ns);
            rig->tasks[i] = (struct kv_task){0};
        }
        rig_take_tasks(rig);
    }
}

static void rig_receive(struct rig *rig, uint64_t ms, uint32_t stretch)
{
    rig_run_until(rig, ms);
    const uint32_t tokens = 1024 * prompts_chunks_up_to(&rig->prompts, stretch);
    server_receive(&rig->server, &(struct prompt){.tokens = tokens, .last_stretch = stretch},
                   rig->now_ns);
}

static struct kv_tally restore_eight_chunks(const char *attributes, uint64_t second_ms)
{
    AUTO(rig) rig = {.prompts = prompts_new(), .write_ms = 100};
    const uint32_t first = prompts_add_stretch(&rig.prompts, 0, 8);
    const uint32_t longer = prompts_add_stretch(&rig.prompts, first, 10);
    rig_start(&rig, attributes, 100);
    rig_receive(&rig, 0, first);
    rig_receive(&rig, second_ms, longer);
    rig_run_until(&rig, 2000);
    return server_outcome(&rig.server, rig.now_ns);
}

TEST(a_restore_takes_as_long_as_its_threads_need)
{
    const struct kv_tally in_turn = restore_eight_chunks("capacity='1M' restore='in-turn'", 1000);
    assert_int_equal(in_turn.restores.count, 1);
    assert_int_equal(in_turn.restores.max_ns, 80 * NS_PER_MS);
    assert_int_equal(in_turn.chunks_read, 8);
    assert_int_equal(in_turn.chunks_written, 10);
    assert_int_equal(in_turn.chunks_borrowed + in_turn.chunks_from_memory + in_turn.late_restores,
                     0);
    assert_int_equal(in_turn.longest_wait_ns, 200 * NS_PER_MS);
    assert_int_equal(restore_eight_chunks("capacity='1M'", 1000).restores.max_ns, 20 * NS_PER_MS);
    assert_int_equal(restore_eight_chunks("capacity='1M' readers='3'", 1000).restores.max_ns,
                     30 * NS_PER_MS);
}

/* After 150 ms, four chunks are stored and four are being written. */
TEST(a_chunk_that_is_still_to_be_written_comes_from_memory_and_shared_threads_make_reads_wait)
{
    const struct kv_tally apart = restore_eight_chunks("capacity='1M'", 150);
    assert_int_equal(apart.chunks_hit, 8);
    assert_int_equal(apart.chunks_from_memory, 4);
    assert_int_equal(apart.chunks_read, 4);
    assert_int_equal(apart.restores.max_ns, 10 * NS_PER_MS);
    assert_int_equal(restore_eight_chunks("capacity='1M' threads='4'", 150).restores.max_ns,
                     60 * NS_PER_MS);
    assert_int_equal(restore_eight_chunks("capacity='1M'", 50).restores.count, 0);
}

/* A new prompt of five chunks every 100 ms, for 20 s, and then the last but nine again. */
static struct kv_tally stream_prompts(struct rig *rig, const char *attributes, uint64_t files)
{
    for (uint32_t i = 0; i < 200; i++)
        prompts_add_stretch(&rig->prompts, 0, 5);
    rig_start(rig, attributes, files);
    for (uint32_t i = 0; i < 200; i++)
        rig_receive(rig, 100 * (uint64_t)i, i + 1);
    rig_receive(rig, 20000, 191);
    rig_run_until(rig, 20100);
    return server_outcome(&rig->server, rig->now_ns);
}

TEST(files_stay_within_the_space_and_the_capacity)
{
    AUTO(rig) cramped = {.prompts = prompts_new(), .write_ms = 5};
    const struct kv_tally tally = stream_prompts(&cramped, "capacity='1G'", 40);
    assert_int_equal(tally.most_files, 40);
    assert_int_equal(cramped.most_files, 20);
    assert_int_equal(tally.chunks_written, 1000);
    assert_int_equal(tally.chunks_read, 5);
    assert_int_equal(tally.chunks_borrowed, 5);

    AUTO(rig) stuck = {.prompts = prompts_new(), .write_ms = 5, .fails_removals = true};
    stream_prompts(&stuck, "capacity='1G'", 40);
    assert_int_equal(stuck.most_files, 20);

    AUTO(rig) small = {.prompts = prompts_new(), .write_ms = 5};
    const struct kv_tally of_small = stream_prompts(&small, "capacity='240K'", 1000);
    assert_int_equal(small.files, 60);
    assert_int_equal(small.removals, 940);
    assert_int_equal(of_small.chunks_read, 5);
    assert_int_equal(of_small.chunks_borrowed, 0);
}

/* One writer takes 1000 / write_ms of the 50 chunks that come each second. */
TEST(a_backlog_shows_long_before_any_chunk_has_waited_too_long)
{
    static const uint64_t write_ms[] = {10, 19, 22, 40};
    EACH_IN_ARRAY(ms, write_ms) {
        AUTO(rig) rig = {.prompts = prompts_new(), .write_ms = *ms};
        const struct kv_tally tally = stream_prompts(&rig, "capacity='1G' writers='1'", 4000);
        assert_near(kv_write_share(&tally, 20), (double)*ms / 20, 0.01);
        assert_true(tally.longest_wait_ns < 30 * NS_PER_S);
        assert_true((tally.longest_wait_ns > NS_PER_S) == (*ms > 20));
    }
}

/* 2 s and 0.1 s for each chunk allow 2.1 s for one, and each takes 10 ms on the one reader. */
TEST(a_restore_is_late_by_its_arrival_and_not_by_its_start)
{
    AUTO(rig) rig = {.prompts = prompts_new(), .write_ms = 1};
    prompts_add_stretch(&rig.prompts, 0, 1);
    rig_start(&rig, "capacity='1M' readers='1'", 100);
    rig_receive(&rig, 0, 1);
    for (int i = 0; i < 250; i++)
        rig_receive(&rig, 1000, 1);
    rig_run_until(&rig, 3050);
    assert_true(server_awaits_restore(&rig.server, rig.now_ns));
    assert_int_equal(server_late_restores(&rig.server, rig.now_ns), 0);
    rig_run_until(&rig, 3101);
    assert_false(server_awaits_restore(&rig.server, rig.now_ns));
    const struct kv_tally tally = server_outcome(&rig.server, rig.now_ns);
    assert_int_equal(tally.restores.count, 250);
    assert_int_equal(tally.late_restores, 40);
}

TEST(a_line_may_have_any_other_keys_and_must_be_whole)
{
    static const char *const good[] = {
        "{\"timestamp\":5,\"input_length\":600,\"hash_ids\":[7,8]}",
        " { \"Hash_IDs\" : [ 7 , \"8\" ] ,\t\"input_length\":\"600\", \"timestamp\": 5.0e0 } ",
        "{\"a\":{\"timestamp\":9,\"b\":[[],{}]},\"timestamp\":5,\"c\":\"}\\\",\",\"input_length\":"
        "600.0,\"hash_ids\":[7,8],\"d\":null}"};
    static const char *const bad[] = {
        "",
        "{}",
        "[1]",
        "{\"timestamp\":5,\"input_length\":600}",
        "{\"timestamp\":null,\"input_length\":600,\"hash_ids\":[7,8]}",
        "{\"timestamp\":5,\"input_length\":600,\"hash_ids\":[7,8}",
        "{\"timestamp\":5,\"input_length\":600,\"hash_ids\":[7,,8]}",
        "{\"timestamp\":5,\"input_length\":600,\"hash_ids\":[7,8]} {",
        "{\"timestamp\":5,\"input_length\":600,\"hash_ids\":[7,8],\"a\":\"}"};
    struct request_line request = {0};
    struct error error;
    uint32_t first_id = 0;
    EACH_IN_ARRAY(line, good) {
        assert_true(request_line_read(&request, *line, &error));
        assert_true(request.timestamp == 5 && request.input_length == 600 &&
                    request.ids.count == 2);
        first_id = line == good ? request.ids.items[1] : first_id;
        assert_true(request.ids.items[1] == first_id && request.ids.items[0] != first_id);
    }
    EACH_IN_ARRAY(line, bad) {
        assert_false(request_line_read(&request, *line, &error));
        assert_string_equal(error.code, "bad-trace");
    }
    for (size_t length = 0; length < strlen(good[2]); length++) {
        AUTO_FREE char *cut = xstrndup(good[2], length);
        assert_false(request_line_read(&request, cut, &error));
    }
    free(request.ids.items);
}

TEST(a_search_for_a_rate_comes_within_a_tenth_and_avoids_the_slow_low_loads)
{
    for (uint32_t limit = 0; limit < 20000; limit += 1 + limit / 7) {
        struct bisect bisect = bisect_new_of_rate(100000, 200);
        for (uint32_t tries = 0; bisect.move != BISECT_DONE; tries++) {
            assert_true(tries < 14 && (bisect.load >= limit / 2 || bisect.load >= 200));
            bisect_learn(&bisect, bisect.load <= limit, (double)limit / bisect.load);
        }
        assert_true(bisect.load <= limit && bisect.load * 1.1 + 1 > limit);
    }
}

RUN_TESTS(
    T(stretches_hit_as_single_chunks_would_for_any_sizes_of_block_and_chunk),
    T(made_up_requests_hit_as_often_as_real_ones),
    T(a_short_window_asks_for_what_its_load_does_in_the_long_run),
    T(a_restore_takes_as_long_as_its_threads_need),
    T(a_chunk_that_is_still_to_be_written_comes_from_memory_and_shared_threads_make_reads_wait),
    T(files_stay_within_the_space_and_the_capacity),
    T(a_backlog_shows_long_before_any_chunk_has_waited_too_long),
    T(a_restore_is_late_by_its_arrival_and_not_by_its_start),
    T(a_line_may_have_any_other_keys_and_must_be_whole),
    T(a_search_for_a_rate_comes_within_a_tenth_and_avoids_the_slow_low_loads))
