/* The training loop in virtual time, against cases worked out by hand. */
#include "tests/unit/unit.h"

#include "reports/kinds/training/answer.h"
#include "tests/unit/simulation.h"
#include "workloads/load_kind.h"

/* Steps of 100 ms on 10 samples, each of them one read. */
#define MODEL(readers, prefetch)                                                                   \
    "<training name='T' batch='10' compute='100ms' readers='" #readers "' prefetch='" #prefetch    \
    "'><files directories='1' per-directory='5000' size='1001'/></training>"

static uint64_t usual_ms, slow_ms, reads;

static uint64_t alike(const struct io_request *request)
{
    (void)request;
    return usual_ms * NS_PER_MS;
}

static struct point train(const char *xml, uint32_t jobs, uint64_t ms,
                          uint64_t (*service)(const struct io_request *))
{
    usual_ms = ms;
    reads = 0;
    return simulate(&(struct scenario){workload_of(xml), 2, 10, service, .jobs = jobs});
}

TEST(fed)
{ /* Two readers make a batch in 10 ms, and then wait for room. */
    AUTO(point) point = train(MODEL(2, 4), 3, 1, alike);
    assert_true(point.valid);
    assert_near(point.parts.training.utilisation, 100, 1e-9);
    assert_int_equal(point.parts.training.steps, 100);
    assert_near(point.parts.training.samples_per_s, 3 * 100, 1e-9);
    assert_near(point.parts.training.stall_ms.max, 0, 0);
    assert_int_equal(point.op_count, 3 * 1000);
    assert_near(point.bytes_per_s, 3 * 100 * 1001, 0);
    assert_near(point.parts.training.readers_busy_share, 0.05, 1e-6);
    assert_true(isnan(point.requested_ops_per_s) && isnan(point.from_schedule_ms.mean));
    assert_int_equal(point.rules.count, 2); /* utilisation and errors */
}

TEST(starved)
{ /* Two batches come every 400 ms: two steps, and a stall of 200 ms. */
    AUTO(point) point = train(MODEL(2, 4), 1, 40, alike);
    assert_near(point.parts.training.utilisation, 50, 0.01);
    assert_int_equal(point.parts.training.steps, 50);
    /* The window opens as a step starts, so the first of the 25 stalls lies before it. */
    assert_near(point.parts.training.stall_ms.mean, 24 * 200 / 50.0, 0.1);
    assert_near(point.parts.training.stall_ms.max, 200, 0.1);
    assert_near(point.parts.training.readers_busy_share, 1, 0.001);
    assert_string_equal(point.failed_rules.items[0].rule, "utilisation");
    assert_int_equal(point.limited_by, LIMIT_STORAGE);
    assert_true(training_wants_readers(&point));
}

TEST(a_batch_is_begun_only_when_the_prefetch_allows)
{ /* With a prefetch of one, the next batch begins as a step does: a step every 250 ms, however many
     readers. */
    AUTO(point) point = train(MODEL(8, 1), 1, 25, alike);
    assert_near(point.parts.training.utilisation, 40, 0.1);
    assert_false(training_wants_readers(&point));
}
static uint64_t one_slow_sample(const struct io_request *request)
{
    const bool is_it =
        simulation.now_ns >= simulation.window.start_ns + 3 * NS_PER_S && reads++ == 0;
    return is_it ? slow_ms * NS_PER_MS : alike(request);
}

TEST(one_slow_sample_stalls_all_for_what_the_prefetch_cannot_hide)
{ /* Its batch is begun 400 ms before its step is due, and takes 1,000 + 9 ms. */
    slow_ms = 1000;
    AUTO(point) point = train(MODEL(2, 4), 2, 1, one_slow_sample);
    assert_near(point.parts.training.stall_ms.max, 609, 0.2);
    assert_near(point.parts.training.stall_ms.p50, 0, 0);
    assert_near(point.parts.training.utilisation, 100 - 6.09, 0.01);
    slow_ms = 390;
    AUTO(point) hidden = train(MODEL(2, 4), 2, 1, one_slow_sample);
    assert_near(hidden.parts.training.utilisation, 100, 1e-9);
}
/* A request's descriptor lies in its stream. */
static struct stream_id stream_of(const struct io_request *request)
{
    return ((const struct stream *)((const char *)request->fd - offsetof(struct stream, fds)))->id;
}

static uint64_t one_slow_reader(const struct io_request *request)
{
    return stream_of(request).instance == 2 ? 50 * NS_PER_MS : alike(request);
}

TEST(one_slow_reader_holds_up_the_rest_since_batches_come_in_order)
{ /* Every fourth batch takes 500 ms, so four steps take that long. A pooled queue would hide it. */
    AUTO(point) point = train(MODEL(4, 8), 1, 1, one_slow_reader);
    assert_near(point.parts.training.utilisation, 80, 0.01);
    assert_near(point.parts.training.stall_ms.max, 100, 0.1);
}
static uint64_t one_slow_accelerator(const struct io_request *request)
{
    return stream_of(request).job == 1 ? 25 * NS_PER_MS : alike(request);
}

TEST(one_slow_accelerator_holds_up_all_on_any_node)
{ /* Its two readers make two batches in 250 ms. */
    usual_ms = 1;
    for (uint32_t nodes = 0; nodes <= 2; nodes += 2) {
        AUTO(point) point = simulate(&(struct scenario){workload_of(MODEL(2, 4)), 2, 10,
                                                        one_slow_accelerator, nodes, .jobs = 4});
        assert_near(point.parts.training.utilisation, 80, 0.01);
        assert_near(point.parts.training.samples_per_s, 4 * 80, 0.05);
        assert_in_range(point.op_count, 4 * 800 - 4, 4 * 800 + 4);
    }
}

TEST(a_late_thread_is_no_stall)
{ /* With an odd batch, a thread is in the middle of a reading of the clock when a step ends. */
    usual_ms = 1;
    AUTO(point) point = simulate(&(struct scenario){
        workload_of("<training name='T' batch='9' compute='100ms' readers='2' prefetch='4'>"
                    "<files directories='1' per-directory='5000' size='1001'/></training>"),
        2, 10, alike, .clock_cost_ns = 700 * NS_PER_US});
    assert_near(point.parts.training.utilisation, 100, 1e-9);
    assert_int_equal(point.parts.training.steps, 100);
}

TEST(samples_of_one_file_are_ready_as_their_last_byte_is)
{ /* A read of 4 KiB brings 4.096 samples in 80 ms, so each reader brings 51.2 a second of the 200
     needed. */
    usual_ms = 80;
    AUTO(point) point = simulate(&(struct scenario){
        workload_of("<training name='T' batch='2' compute='10ms' readers='2' prefetch='8' "
                    "transfer='4K'><files directories='1' per-directory='9' size='1000' "
                    "samples-per-file='512'/></training>"),
        2, 100, .service_ns = alike});
    assert_near(point.parts.training.utilisation, 51.2, 0.05);
    assert_near(point.bytes_per_s, 102400, 100);
}

TEST(a_window_that_lives_off_its_queue_is_not_valid)
{ /* 64 batches come every 9 s, which is 71%. The window lies within the 6.4 s that they last. */
    usual_ms = 900;
    AUTO(point) point = simulate(
        &(struct scenario){workload_of(MODEL(64, 128) "<checkpoint size='1M' every='1h'/>"), 10, 4,
                           .service_ns = alike});
    assert_near(point.parts.training.utilisation, 100, 1e-9);
    assert_false(point.valid);
    assert_string_equal(point.failed_rules.items[0].rule, "supply");
    assert_int_equal(point.limited_by, LIMIT_STORAGE);
}

static uint64_t checkpoint_calls[IO_UNLINK + 1];

static uint64_t with_checkpoints(const struct io_request *request)
{
    if (!strstr(request->path, "_checkpoints"))
        return alike(request);
    checkpoint_calls[request->action]++;
    return request->action == IO_WRITE  ? (strstr(request->path, "job-1/") ? 300 : 100) * NS_PER_MS
           : request->action == IO_READ ? 50 * NS_PER_MS
           : request->action == IO_UNLINK ? 400 * NS_PER_MS
                                          : 0;
}

#define CHECKPOINT(every) "<checkpoint size='10M' transfer='1M' every='" every "'/>"
TEST(a_checkpoint_in_mid_window_lengthens_it_and_is_left_out)
{ /* Two shards of five writes, of which the slower takes 1.5 s. */
    memset(checkpoint_calls, 0, sizeof checkpoint_calls);
    AUTO(point) point =
        train(MODEL(2, 4) CHECKPOINT("6s") READERS("PACED", 1, 100), 2, 1, with_checkpoints);
    assert_true(point.valid);
    assert_int_equal(simulation.save_count, 1);
    assert_near(simulation.saves[0].seconds, 1.5, 1e-9);
    assert_near(simulation.restore.seconds, 0.25, 1e-9);
    assert_near(seconds_of(simulation.window.end_ns - simulation.window.start_ns), 11.5, 0.003);
    assert_near(point.seconds, 10, 0);
    assert_near(point.parts.training.utilisation, 100, 1e-9);
    assert_int_equal(point.parts.training.steps, 100);
    assert_near(point.parts.checkpoint.goodput, 100 * 6 / 7.5, 1e-9);
    assert_near(point.timeline.stepping_percent.items[6], 0, 0);
    assert_near(point.timeline.stepping_percent.items[7], 50, 0.3);
    assert_near(point.components.items[1].all.ops_per_s, 200, 0.2);
    assert_near(point.latency_ms.max, 1, 1e-9);
    assert_int_equal(point.write_bytes, 0);
    assert_int_equal(checkpoint_calls[IO_WRITE], 10);
    assert_int_equal(checkpoint_calls[IO_RENAME], 2);
    assert_int_equal(checkpoint_calls[IO_UNLINK], 0);
}

TEST(starved_readers_fill_their_queues_during_a_checkpoint)
{ /* At 6 s a pair of batches has just come. On resuming four are in hand, not two, which makes two
     more steps than the 50 of the starved case. */
    AUTO(point) point = train(MODEL(2, 4) CHECKPOINT("6s"), 2, 40, with_checkpoints);
    assert_near(point.parts.training.utilisation, 52, 0.1);
}

TEST(checkpoints_recur_and_a_short_window_takes_one_as_it_closes)
{
    memset(checkpoint_calls, 0, sizeof checkpoint_calls);
    AUTO(point) often = train(MODEL(2, 4) CHECKPOINT("2.5s"), 2, 1, with_checkpoints);
    assert_int_equal(simulation.save_count, 3);
    assert_int_equal(checkpoint_calls[IO_UNLINK], 2 * 2);
    assert_near(simulation.saves[0].seconds, 1.5, 1e-9);
    assert_near(simulation.saves[1].seconds, 1.5 + 0.4, 1e-9); /* steps wait for the unlink too */
    assert_near(often.parts.training.utilisation, 100, 1e-9);
    AUTO(point) once = train(MODEL(2, 4) CHECKPOINT("30m"), 2, 1, with_checkpoints);
    assert_int_equal(simulation.save_count, 1);
    assert_int_equal(simulation.window.halted_ns, simulation.window.start_ns + 10 * NS_PER_S);
    assert_near(once.parts.checkpoint.goodput, 100 * 1800 / 1801.5, 1e-9);
}

static uint64_t by_size(const struct io_request *request)
{
    return 10 * NS_PER_US + request->size_bytes / 20;
}

/* The demands of the models' makers, and how far below them published runs lie. */
TEST(each_built_in_model_reads_its_demand)
{
    static const struct {
        const char *name, *accelerator;
        double demand_mb, published_mib, accelerators, utilisation;
    } models[] = {{"UNET3D", "h100", 3177, 5560, 2, 92.35},
                  {"RESNET50", "h100", 204.7, 3556, 20, 91.86},
                  {"COSMOFLOW", "h100", 808.1, 18830, 36, 70.47},
                  {"RETINANET", "b200", 163.0, 5490, 40, 88.49}};
    EACH_IN_ARRAY(model, models) {
        struct scenario scenario = {
            .warmup_s = 1, model->demand_mb > 1000 ? 20 : 3, by_size, .jobs = 2};
        assert_true(workload_load(&scenario.workload, model->name, IGNORED));
        assert_string_equal(scenario.workload.training.step.accelerator, model->accelerator);
        const double demand = workload_demands(&scenario.workload).unpaced_bytes_per_s;
        assert_near(demand / 1e6 / model->demand_mb, 1, 0.0003);
        assert_near(model->published_mib * MIB /
                        (model->accelerators * demand * model->utilisation / 100),
                    0.98, 0.02);
        AUTO(point) point = simulate(&scenario);
        assert_near(point.parts.training.utilisation, 100, 1e-6);
        assert_near(point.bytes_per_s / (2 * demand), 1, 0.03);
        workload_free(&scenario.workload);
    }
}

/* As traced from PyTorch with numpy or Pillow, and from TensorFlow. */
TEST(each_built_in_model_has_the_shape_of_its_real_loader)
{
    static const struct {
        const char *name;
        uint32_t readers, prefetch, transfer_kib;
    } models[] = {{"UNET3D", 4, 4, 256},
                  {"RESNET50", 8, 10, 256},
                  {"COSMOFLOW", 12, 15, 256},
                  {"RETINANET", 8, 8, 64}};
    EACH_IN_ARRAY(model, models) {
        AUTO(workload) workload = {0};
        assert_true(workload_load(&workload, model->name, IGNORED));
        assert_int_equal(workload_component_of(&workload, LOAD_TRAINING)->instances,
                         model->readers);
        assert_int_equal(workload.training.prefetch, model->prefetch);
        assert_int_equal(workload_largest_transfer(&workload), model->transfer_kib * KIB);
    }
}

RUN_TESTS(T(fed), T(a_window_that_lives_off_its_queue_is_not_valid), T(starved),
          T(a_batch_is_begun_only_when_the_prefetch_allows),
          T(one_slow_sample_stalls_all_for_what_the_prefetch_cannot_hide),
          T(one_slow_reader_holds_up_the_rest_since_batches_come_in_order),
          T(one_slow_accelerator_holds_up_all_on_any_node), T(a_late_thread_is_no_stall),
          T(samples_of_one_file_are_ready_as_their_last_byte_is),
          T(a_checkpoint_in_mid_window_lengthens_it_and_is_left_out),
          T(starved_readers_fill_their_queues_during_a_checkpoint),
          T(checkpoints_recur_and_a_short_window_takes_one_as_it_closes),
          T(each_built_in_model_reads_its_demand),
          T(each_built_in_model_has_the_shape_of_its_real_loader))
