#include "tests/unit/unit.h"

#include "config/base/words.h"
#include "config/options.h"
#include "config/settings.h"
#include "engine/sweep/matrix.h"
#include "workloads/sequence.h"

/* Gives the labels, or the refusal's code and message. */
static char *make(struct matrix *matrix, const char *options)
{
    AUTO(strings) words = strings_of("sweep", " ");
    AUTO(strings) labels = {0};
    AUTO(settings) settings;
    struct error error;
    settings_init(&settings, COMMAND_SWEEP);
    assert_true(strings_split_words(&words, options, &error));
    const bool is_parsed = options_parse(&settings, (int)words.count, words.items, &error);
    const struct sweep_options chosen = settings_sweep_options(&settings);
    if (!is_parsed || !matrix_make(matrix, &chosen, &error))
        return xasprintf("[%s] %s", error.code, error.message);
    EACH(variant, matrix->variants)
        strings_add(&labels, variant->label);
    return strings_join(&labels, "|");
}

static void assert_makes(const char *options, const char *labels, size_t families)
{
    AUTO(matrix) matrix = {0};
    AUTO_FREE char *made = make(&matrix, options);
    assert_string_equal(made, labels);
    assert_int_equal(matrix.families, families);
}

TEST(axes_multiply_and_variants_share_what_they_can)
{
    assert_makes("--image 1G --fs xfs --fs ext4 --mount-options noatime --mount-options ''",
                 "xfs noatime|xfs defaults|ext4 noatime|ext4 defaults", 2);
    assert_makes("--image 1G --queue read_ahead_kb=8 --sysctl vm.swappiness=1 --queue ' "
                 "Read_Ahead_KB = 16 ' --io direct --io buffered",
                 "direct read_ahead_kb=8|direct read_ahead_kb=16|buffered read_ahead_kb=8|buffered "
                 "read_ahead_kb=16",
                 1);
    assert_makes("--dir a=. --sysctl vm/swappiness=1 --sysctl vm.swappiness=2",
                 "vm.swappiness=1|vm.swappiness=2", 1);
    assert_makes("--dir a=. --dir b=tests --io direct --io direct", "a|b", 2);
    assert_makes(
        "--image 1G --fs btrfs --mount-options noatime --mount-options noatime,compress=zstd",
        "noatime|noatime,compress=zstd", 2);
}

TEST(a_variant_can_be_spelled_out_over_defaults)
{
    AUTO(matrix) matrix = {0};
    AUTO_FREE char *made =
        make(&matrix, "--image 1G --fs ext4 --queue nr_requests=8 --variant 'as is:' "
                      "--variant \" tuned : FS=xfs mkfs-options='-m crc=0' --io=Direct "
                      "queue=nr_requests=16 sysctl=vm.dirty_ratio=5\"");
    assert_string_equal(made, "as is|tuned");
    const struct variant *tuned = &matrix.variants.items[1];
    AUTO_FREE char *tunings = fields_pack(&tunings_fields, &tuned->tunings);
    assert_string_equal(matrix.variants.items[0].recipe.fs, "ext4");
    assert_string_equal(matrix.variants.items[0].tunings.items[0].value, "8");
    assert_string_equal(tuned->recipe.fs, "xfs");
    assert_string_equal(tuned->recipe.mkfs_options, "-m crc=0");
    assert_int_equal(tuned->io, IO_DIRECT);
    assert_string_equal(tunings, "{\"queue/nr_requests\":\"16\",\"vm.dirty_ratio\":\"5\"}");
}

TEST(bad_axes_are_refused_with_their_cause)
{
    static const char *const cases[][2] = {
        {"--queue scheduler", "[bad-value]|scheduler|KEY=VALUE"},
        {"--queue ../../ro=1", "[bad-value]|--queue|../../ro"},
        {"--queue read_ahead_kb=128,256", "[bad-value]|128,256"},
        {"--queue 'write_cache=write through'", "[tunable-refused]|write_cache"},
        {"--sysctl kernel.panic=1", "[bad-value]|vm.*|fs.*"},
        {"--sysctl vm/../kernel/panic=1", "[bad-value]|vm.*|fs.*"},
        {"--sysctl vm.drop_caches=3", "[tunable-refused]|vm.drop_caches"},
        {"--sysctl vm.dirty_ratio=5 --sysctl vm.dirty_bytes=65536",
         "[conflicting-options]|vm.dirty_ratio|vm.dirty_bytes"},
        {"--variant fs=xfs", "[bad-value]|LABEL: KEY=VALUE"},
        {"--variant 'a: read_ahead_kb=8'", "[bad-value]|read_ahead_kb|queue="},
        {"--variant 'a: fs=xfs fs=ext4'", "[bad-value]|--variant a|fs"},
        {"--variant 'a: mkfs-options=-m crc=0'", "[bad-value]|crc"},
        {"--variant 'a: fs=zfs'", "[not-a-choice]|--variant a|--fs|zfs"},
        {"--variant 'a: mount-options=logdev=/dev/sda'", "[unsafe-option]|logdev"},
        {"--variant a: --variant a:", "[given-twice]|--repeat"},
        {"--variant a: --fs xfs --fs ext4", "[conflicting-options]|--variant|--fs"},
        {"--variant a: --variant 'b: chunk=1M'", "[no-effect]|--chunk"},
        {"--until 3", "[needs-two-variants]|--until"},
        {"--max-load 3", "[conflicting-options]|--max-load|--search"},
        {"--search --load 3", "[conflicting-options]|--load|--search"}};
    EACH_IN_ARRAY(item, cases) {
        AUTO(matrix) matrix = {0};
        AUTO_FREE char *options = xasprintf("--image 1G %s", (*item)[0]);
        AUTO_FREE char *refusal = make(&matrix, options);
        assert_mentions(refusal, (*item)[1]);
    }
}

TEST(each_variant_takes_each_place_in_turn)
{
    AUTO(matrix) matrix = {0};
    free(make(&matrix, "--image 1G --fs xfs --fs ext4 --fs btrfs"));
    size_t places[3] = {0};
    for (size_t cell = 0; cell < matrix.cells; cell++)
        places[matrix_variant_of(&matrix, cell) - matrix.variants.items] += cell;
    assert_true(places[0] == 12 && places[1] == 12 && places[2] == 12);
}

TEST(a_round_is_shuffled_fairly_and_keeps_a_family_together)
{
    AUTO(matrix) matrix = {0};
    free(make(&matrix, "--image 1G --fs xfs --fs ext4 --io direct --io buffered"));
    int times[4][4] = {{0}};
    for (uint64_t round = 0; round < 1000; round++) {
        AUTO(counts) order = matrix_shuffled(&matrix, random_mix(round));
        assert_int_equal(order.items[0] / 2, order.items[1] / 2);
        for (size_t place = 0; place < 4; place++)
            times[order.items[place]][place]++;
    }
    for (size_t i = 0; i < 16; i++)
        assert_in_range(times[i / 4][i % 4], 200, 300);
}

TEST(the_slices_of_a_pair_issue_the_same_ops_on_other_files)
{
    const struct workload workload = ai_image();
    for (uint16_t component = 0; component < workload.component_count; component++) {
        struct op_sequence pair[2];
        int other_files = 0;
        for (uint64_t walk = 0; walk < 2; walk++) {
            sequence_start(&pair[walk], &workload, (struct stream_id){.component = component}, 7,
                           1);
            sequence_vary_walk(&pair[walk], walk);
        }
        for (int i = 0; i < 500; i++) {
            const struct op a = sequence_next(&pair[0]);
            const struct op b = sequence_next(&pair[1]);
            assert_true(a.kind == b.kind && a.size_bytes == b.size_bytes && a.syncs == b.syncs);
            other_files += op_transfers(a.kind) ? (a.file != b.file ? 1 : -1) : 0;
        }
        assert_true(other_files > 0);
    }
}

RUN_TESTS(T(axes_multiply_and_variants_share_what_they_can),
          T(a_variant_can_be_spelled_out_over_defaults), T(bad_axes_are_refused_with_their_cause),
          T(each_variant_takes_each_place_in_turn),
          T(a_round_is_shuffled_fairly_and_keeps_a_family_together),
          T(the_slices_of_a_pair_issue_the_same_ops_on_other_files))
