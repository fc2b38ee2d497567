/* How a shared ring carries many streams' transfers, in virtual time. */
#include "tests/unit/unit.h"

#include "engine/load/lane.h"
#include "tests/unit/simulation.h"

#define MIXED(name, instances, rate)                                                               \
    "<component name='" name "' instances='" #instances "' ops-per-second='" #rate                 \
    "'><files directories='1' per-directory='4' size='1M'/><op kind='read' percent='50' "          \
    "size='4K'/><op kind='stat' percent='50'/></component>"

static uint64_t drive_ns;

static uint64_t by_drive(const struct io_request *request)
{
    return request->action == IO_STAT ? 2 * NS_PER_US : drive_ns;
}

static uint64_t three_us(const struct io_request *request)
{
    (void)request;
    return 3 * NS_PER_US;
}

static struct scenario on_ring(const char *components, uint64_t service_ns)
{
    drive_ns = service_ns;
    return (struct scenario){workload_of(components), 1, 2, by_drive, .lanes = 1};
}

TEST(threads_do_not_grow_with_the_transfers_in_flight)
{ /* 4000 ops/s of 50 ms each are 200 in flight. */
    const struct scenario scenario = on_ring(READERS("C", 400, 10), 50 * NS_PER_MS);
    AUTO(point) point = simulate(&scenario);
    assert_true(point.valid);
    assert_int_equal(point.generator.threads, 4);
    assert_in_range(point.generator.shared_ring.depth, 200, 205);
    assert_int_equal(point.generator.shared_ring.transfers, point.op_count);
    assert_near(point.latency_ms.mean, 50, 1e-9);
    assert_near(point.from_schedule_ms.max, 50, 0.161);
}

/* The drive's own time is known, and so is the 3 us that a plain call would add to it. */
TEST(batching_adds_no_more_than_its_bound_to_a_known_delay)
{
    static const uint64_t delays_us[] = {20, 150, 1000};
    EACH_IN_ARRAY(delay_us, delays_us) {
        struct scenario scenario = on_ring(READERS("C", 400, 1), *delay_us * NS_PER_US);
        scenario.workload.components[0].ops_per_ks = 0;
        scenario.submit_ns = three_us;
        scenario.submits_on_cpu = true;
        scenario.warmup_s = 0;
        scenario.runtime_s = 1;
        AUTO(point) point = simulate(&scenario);
        const double true_us = (double)*delay_us + 3;
        const double added_us = 1000 * point.latency_ms.mean - true_us;
        print_message("%g us: %.1f us added, at most %.1f; %.1f in a batch\n", true_us, added_us,
                      1000 * point.generator.shared_ring.added_ms,
                      (double)point.op_count / (double)simulation.submissions);
        assert_true(added_us > -1e-6 && added_us <= fmax(15, true_us / 10));
        assert_true(added_us <= 1000 * point.generator.shared_ring.added_ms + 0.01);
        assert_true(1000 * point.latency_ms.max - true_us <= 1.5 * fmax(15, true_us / 10));
        assert_true(*delay_us < 1000 || point.op_count > 8 * simulation.submissions);
    }
}

TEST(a_stream_moves_between_the_ring_and_the_threads_on_time)
{
    const struct scenario scenario = on_ring(MIXED("C", 3, 100), NS_PER_MS);
    AUTO(point) point = simulate(&scenario);
    assert_int_equal(point.op_count, 600);
    assert_int_equal(point.generator.shared_ring.transfers, point_op(&point, "read")->count);
    assert_near(point_op(&point, "stat")->latency_ms.max, 0.002, 1e-9);
    assert_near(point.from_schedule_ms.max, 1, 0.161);
}

static uint64_t blocks_once(const struct io_request *request)
{
    const bool is_time =
        simulation.now_ns / (100 * NS_PER_MS) == ORIGIN_NS / (100 * NS_PER_MS) + 15;
    return is_time && request->size_bytes > 4096 ? 2 * NS_PER_S : 0;
}

TEST(a_submission_that_blocks_holds_other_streams_for_one_look_at_most)
{
    struct scenario scenario =
        on_ring(READERS("STUCK", 1, 100) READERS("FREE", 4, 100), 100 * NS_PER_US);
    scenario.workload.components[0].ops[0].size_bytes = 8192;
    scenario.submit_ns = blocks_once;
    scenario.runtime_s = 6;
    AUTO(point) point = simulate(&scenario);
    const struct op_figures *free_streams = &point.components.items[1].all;
    assert_near(point.components.items[0].all.latency_ms.max, 2000.1, 0.01);
    assert_near(free_streams->latency_ms.max, 0.1, 1e-9);
    assert_true(free_streams->from_schedule_ms.max < 2.0 * LANE_LOOK_NS / NS_PER_MS);
    /* It is blocked for 2 of the 6 s, rests for 1, and then carries them again. */
    assert_near((double)point.generator.shared_ring.transfers / (double)point.op_count, 0.5, 0.01);
}

TEST(an_open_that_would_block_goes_to_a_thread)
{
    struct scenario scenario = on_ring(READERS("C", 4, 100), NS_PER_MS);
    scenario.opens_block = true;
    AUTO(point) point = simulate(&scenario);
    assert_int_equal(point.op_count, 800);
    assert_int_equal(point.generator.shared_ring.transfers, 0);
    assert_near(point.from_schedule_ms.max, 1, 0.161);
}

static int half_at_first(int bytes)
{
    return bytes == 4096 ? 2048 : bytes;
}

static int refusal(int bytes)
{
    (void)bytes;
    return -EAGAIN;
}

static int io_error(int bytes)
{
    (void)bytes;
    return -EIO;
}

static int nothing(int bytes)
{
    (void)bytes;
    return 0;
}

TEST(a_short_transfer_is_finished_and_a_refused_one_is_made_by_a_thread)
{
    struct scenario scenario = on_ring(READERS("C", 4, 100), NS_PER_MS);
    scenario.result = half_at_first;
    AUTO(point) halved = simulate(&scenario);
    assert_int_equal(halved.read_bytes, 800 * 4096);
    assert_near(halved.latency_ms.mean, 2, 1e-9);
    scenario.result = refusal;
    AUTO(point) refused = simulate(&scenario);
    assert_true(refused.valid && refused.errors == 0);
    assert_int_equal(refused.generator.shared_ring.transfers, 0);
    assert_in_range(simulation.submissions, 1, 8); /* it rests between its tries */
}

TEST(a_transfer_that_fails_is_an_error_and_is_not_tried_again)
{
    struct scenario scenario = on_ring(READERS("C", 4, 100), NS_PER_MS);
    scenario.result = io_error;
    AUTO(point) failed = simulate(&scenario);
    assert_int_equal(failed.errors, 1200);
    assert_int_equal(failed.op_count, 0);
    AUTO_FREE char *of_failed = fields_pack(&point_fields, &failed);
    assert_contains(of_failed, ".dat: Input");
    scenario.result = nothing;
    AUTO(point) cut = simulate(&scenario);
    AUTO_FREE char *of_cut = fields_pack(&point_fields, &cut);
    assert_contains(of_cut, io_error_text(IO_FILE_TOO_SHORT));
}

TEST(without_a_ring_or_its_memory_the_threads_do_the_work)
{
    struct scenario scenario = on_ring(READERS("C", 40, 10), 50 * NS_PER_MS);
    scenario.lane_bytes = 1;
    AUTO(point) short_of_memory = simulate(&scenario);
    assert_true(short_of_memory.valid);
    assert_int_equal(simulation.registered_bytes, 0);
    scenario.lane_bytes = 0;
    scenario.lacks_ring = true;
    AUTO(point) ringless = simulate(&scenario);
    assert_true(ringless.valid);
    assert_true(ringless.generator.ringless_transfers >= ringless.op_count);
}

static uint64_t ten_ms(const struct io_request *request)
{
    (void)request;
    return 10 * NS_PER_MS;
}

/* Each file is four transfers, and there are too few readers to feed the accelerators. */
TEST(training_gives_the_same_answer_on_rings_as_on_threads)
{
    struct scenario scenario = {
        workload_of("<training name='T' batch='8' compute='100ms' readers='2' transfer='64K'>"
                    "<files directories='2' per-directory='50' size='256K'/></training>"),
        2, 16, ten_ms, .jobs = 3};
    AUTO(point) on_threads = simulate(&scenario);
    scenario.lanes = 2;
    AUTO(point) on_rings = simulate(&scenario);
    assert_near(on_threads.parts.training.utilisation, 62.5, 0.5);
    assert_near(on_rings.parts.training.utilisation, on_threads.parts.training.utilisation, 0.1);
    assert_near(on_rings.latency_ms.mean, on_threads.latency_ms.mean, 1e-9);
    assert_int_equal(on_rings.generator.shared_ring.transfers, on_rings.op_count);
}

TEST(a_file_read_whole_is_one_op_of_several_transfers)
{
    const struct scenario scenario =
        on_ring("<component name='C' instances='2' ops-per-second='10'><files directories='1' "
                "per-directory='4' size='200000'/><op kind='read-file' percent='100' "
                "size='64K'/></component>",
                NS_PER_MS);
    AUTO(point) point = simulate(&scenario);
    assert_int_equal(point.read_bytes, 40 * 200000);
    assert_int_equal(point.generator.shared_ring.transfers, 40);
    assert_near(point.latency_ms.mean, 4, 1e-9);
}

RUN_TESTS(T(threads_do_not_grow_with_the_transfers_in_flight),
          T(batching_adds_no_more_than_its_bound_to_a_known_delay),
          T(a_stream_moves_between_the_ring_and_the_threads_on_time),
          T(a_submission_that_blocks_holds_other_streams_for_one_look_at_most),
          T(an_open_that_would_block_goes_to_a_thread),
          T(a_short_transfer_is_finished_and_a_refused_one_is_made_by_a_thread),
          T(a_transfer_that_fails_is_an_error_and_is_not_tried_again),
          T(without_a_ring_or_its_memory_the_threads_do_the_work),
          T(training_gives_the_same_answer_on_rings_as_on_threads),
          T(a_file_read_whole_is_one_op_of_several_transfers))
