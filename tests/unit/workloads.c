#include "tests/unit/unit.h"

#include <zstd.h>

#include "workloads/load_kind.h"
#include "workloads/payload.h"
#include "workloads/sequence.h"

TEST(a_job_has_the_published_rates)
{
    const struct workload workload = ai_image();
    assert_near(workload_ops_per_s(&workload), 435, 1e-9);
    assert_near((workload_demands(&workload).read_bytes_per_s +
                 workload_demands(&workload).write_bytes_per_s) /
                    1024,
                97792, 1e-6);
    assert_int_equal(layout_job_bytes(&workload), (25600 + 12 * 44 * 140 + 330) * MIB);
    assert_int_equal(workload_streams(&workload), 17);
}

TEST(image_sizes_are_even_steps)
{
    const struct workload workload = ai_image();
    int counts[7] = {0};
    for (uint32_t file = 0; file < 6400; file++)
        counts[file_set_size(&workload.components[0].files, file) / (256 * KIB)]++;
    for (int step = 2; step <= 6; step++)
        assert_int_equal(counts[step], 1280);
}

TEST(shrinking_takes_files_first_and_fills_the_size)
{
    struct error error;
    for (uint64_t size = 64 * MIB; size < 90 * GIB; size = size * 3 / 2) {
        struct workload workload = ai_image();
        assert_true(layout_resize(&workload, size, &error));
        assert_in_range(layout_job_bytes(&workload), size - 6 * MIB, size);
        assert_near(workload_demands(&workload).read_bytes_per_s, 96256 * 1024, 1e-3);
        const struct file_set *records = &workload.components[2].files;
        assert_true(records->count == 1 || records->max_bytes == 140 * MIB);
        assert_int_equal(records->max_bytes % (2 * MIB), 0);
    }
    struct workload workload = ai_image();
    assert_false(layout_resize(&workload, 63 * MIB, &error));
    assert_refusal(&error, "bad-value", "--dataset-per-job|64 MiB");
}

TEST(every_deck_holds_the_mix)
{
    const struct workload workload = ai_image();
    struct op_sequence sequence;
    sequence_start(&sequence, &workload, (struct stream_id){3, 0, 1}, 7, 1);
    for (int deck = 0; deck < 20; deck++) {
        int counts[OP_KIND_COUNT] = {0};
        for (int card = 0; card < 100; card++)
            counts[sequence_next(&sequence).kind]++;
        assert_memory_equal(counts,
                            ((int[OP_KIND_COUNT]){[OP_READ] = 37, [OP_STAT] = 56, [OP_ACCESS] = 7}),
                            sizeof counts);
    }
}

static void walk_one_pass(struct op_sequence *sequence, uint32_t order[44])
{
    uint64_t seen = 0;
    for (int file = 0; file < 44; file++) {
        struct op op = sequence_next(sequence);
        order[file] = op.file;
        seen |= UINT64_C(1) << op.file;
        for (uint64_t offset = op.offset_bytes; !op.closes;) {
            assert_false(op.syncs);
            op = sequence_next(sequence);
            assert_int_equal(op.file, order[file]);
            assert_int_equal(op.offset_bytes, offset += 128 * KIB);
        }
        assert_true(op.syncs);
        assert_int_equal(op.offset_bytes + op.size_bytes, 140 * MIB);
    }
    assert_int_equal(seen, (UINT64_C(1) << 44) - 1);
}

TEST(each_pass_visits_every_file_in_a_new_order)
{
    const struct workload workload = ai_image();
    struct op_sequence sequence;
    uint32_t first[44];
    uint32_t second[44];
    sequence_start(&sequence, &workload, (struct stream_id){0, 1, 0}, 7, 1);
    assert_true(sequence.cursors[OP_WRITE].done_bytes > 0);
    walk_one_pass(&sequence, first);
    walk_one_pass(&sequence, second);
    assert_memory_not_equal(first, second, sizeof first);
}

static uint64_t digest(const struct workload *workload, struct stream_id id, uint64_t seed)
{
    struct op_sequence sequence;
    sequence_start(&sequence, workload, id, seed, 1);
    uint64_t sum = 0;
    for (int i = 0; i < 1000; i++) {
        const struct op op = sequence_next(&sequence);
        sum = sum * 31 + op.kind + op.file + op.offset_bytes;
    }
    return sum;
}

TEST(ops_follow_from_seed_and_identity_alone)
{
    const struct workload workload = ai_image();
    struct workload faster = workload;
    faster.components[0].ops_per_ks *= 9;
    const uint64_t reference = digest(&workload, (struct stream_id){1, 0, 2}, 5);
    assert_int_equal(digest(&faster, (struct stream_id){1, 0, 2}, 5), reference);
    assert_int_not_equal(digest(&workload, (struct stream_id){1, 0, 2}, 6), reference);
    assert_int_not_equal(digest(&workload, (struct stream_id){2, 0, 1}, 5), reference);
}

TEST(mixed_sizes_stay_inside_their_files)
{
    const struct workload workload =
        workload_of("<component name='C' instances='1' ops-per-second='1'><files directories='1' "
                    "per-directory='7' min-size='100K' max-size='333K'/>"
                    "<op kind='read' percent='30' size='4K'/><op kind='read' percent='20' "
                    "size='96K'/><op kind='random-write' percent='25' size='12K'/><op "
                    "kind='random-read' percent='25' size='64K'/></component>");
    struct op_sequence sequence;
    sequence_start(&sequence, &workload, (struct stream_id){0}, 1, 1);
    for (int i = 0; i < 20000; i++) {
        const struct op op = sequence_next(&sequence);
        assert_int_equal(op.size_bytes, workload.components[0].ops[op.spec].size_bytes);
        assert_int_equal(op.offset_bytes % BLOCK_BYTES, 0);
        assert_true(op.offset_bytes + op.size_bytes <=
                    file_set_size(&workload.components[0].files, op.file));
    }
}

TEST(compress_percent_holds_at_every_block_size)
{
    const size_t size = 2 * MIB;
    AUTO_FREE char *data = xcalloc(size, 1);
    AUTO_FREE char *packed = xcalloc(ZSTD_compressBound(size), 1);
    struct payload_source source = payload_source_new();
    for (uint32_t percent = 0; percent <= 100; percent += 25) {
        payload_fill(&source, (struct payload_place){9, 0, percent}, data, size);
        for (size_t unit = 4 * KIB; unit <= size; unit *= 8) {
            size_t total = 0;
            for (size_t at = 0; at < size; at += unit)
                total += ZSTD_compress(packed, ZSTD_compressBound(size), data + at, unit, 3);
            assert_near(100 - 100.0 * (double)total / (double)size, percent, percent ? 2 : 0.5);
        }
    }
}

TEST(a_block_is_verified_alone)
{
    unsigned char data[3 * BLOCK_BYTES];
    struct payload_source source = payload_source_new();
    uint64_t wrong = 0;
    payload_fill(&source, (struct payload_place){9, 8192, 30}, data, sizeof data);
    assert_true(payload_verify((struct payload_place){9, 12288, 30}, data + BLOCK_BYTES,
                               BLOCK_BYTES, &wrong));
    assert_false(payload_verify((struct payload_place){10, 8192, 30}, data, BLOCK_BYTES, &wrong));
    assert_false(payload_verify((struct payload_place){9, 4096, 30}, data, BLOCK_BYTES, &wrong));
    for (size_t at = 0; at < sizeof data; at += 7) {
        data[at] ^= 4;
        assert_false(
            payload_verify((struct payload_place){9, 8192, 30}, data, sizeof data, &wrong));
        assert_int_equal(wrong, 8192 + at / BLOCK_BYTES * BLOCK_BYTES);
        data[at] ^= 4;
    }
}

TEST(the_portable_path_gives_the_same_bytes)
{
    char fastest[4 * BLOCK_BYTES];
    char portable[sizeof fastest];
    payload_fill(&(struct payload_source){42, PAYLOAD_FASTEST}, (struct payload_place){1, 0, 0},
                 fastest, sizeof fastest);
    payload_fill(&(struct payload_source){42, PAYLOAD_PORTABLE}, (struct payload_place){1, 0, 0},
                 portable, sizeof portable);
    assert_memory_equal(fastest, portable, sizeof fastest);
}

#define FILES "<files directories='1' per-directory='1' size='1M'/>"
#define COMPONENT(body)                                                                            \
    "<workload name='W'>\n<component name='C' instances='1' ops-per-second='1'>\n" body            \
    "\n</component></workload>"

TEST(a_mistake_gets_file_line_and_cause)
{
    static const char *const cases[][3] = {
        {COMPONENT(FILES "\n<op kind='reed' percent='100'/>"), "not-a-choice",
         "w.xml:4|<op>|kind|reed|read"},
        {COMPONENT(FILES "\n<op kind='stat' percent='90'/>"), "bad-workload",
         "w.xml:2|<component>|C|90"},
        {COMPONENT(FILES "\n<op kind='read' percent='100'/>"), "bad-workload",
         "w.xml:4|<op>|read|size"},
        {COMPONENT(FILES "\n<op kind='read' percent='100' size='2M'/>"), "bad-workload",
         "w.xml:3|<files>|1 MiB|2 MiB"},
        {COMPONENT(FILES "\n<op kind='read' percent='100' size='1000'/>"), "bad-workload",
         "w.xml:4|<op>|size|1000|512"},
        {COMPONENT(FILES "\n<op kind='read' percent='100' size='4K' sync='each'/>"), "bad-workload",
         "w.xml:4|sync|read"},
        {COMPONENT(FILES "\n<op kind='stat' percent='100' colour='red'/>"), "bad-xml",
         "w.xml:4|op|colour"},
        {COMPONENT(FILES "\n<op kind='stat' percent='100'>"), "bad-xml", "w.xml:5|op|component"},
        {"<workload name='../x'><limits/></workload>", "bad-workload",
         "w.xml:1|<workload>|name|../x"},
        {"<!DOCTYPE w [<!ENTITY e SYSTEM 'README.md'>]><workload name='W'>&e;</workload>",
         "bad-xml", "DOCTYPE"},
        {"", "bad-xml", "w.xml:1"},
    };
    EACH_IN_ARRAY(row, cases) {
        struct workload workload;
        struct error error;
        assert_false(workload_parse_text(&workload, (*row)[0], "w.xml", &error));
        assert_refusal(&error, (*row)[1], (*row)[2]);
    }
}

TEST(case_spaces_and_decimal_commas_are_read)
{
    const struct workload workload = workload_of(
        "<Limits Balance='7,5'/><COMPONENT Name='C' instances=' 2 ' ops-per-second='2,5'>" FILES
        "<op kind='READ' percent='100' size='4 kib'/></COMPONENT>");
    assert_near(workload_ops_per_s(&workload), 5, 0);
    assert_near(workload.limits.balance, 7.5, 0);
    assert_int_equal(workload.components[0].ops[0].size_bytes, 4096);
}

RUN_TESTS(T(a_job_has_the_published_rates), T(image_sizes_are_even_steps),
          T(shrinking_takes_files_first_and_fills_the_size), T(every_deck_holds_the_mix),
          T(each_pass_visits_every_file_in_a_new_order), T(ops_follow_from_seed_and_identity_alone),
          T(mixed_sizes_stay_inside_their_files), T(compress_percent_holds_at_every_block_size),
          T(a_block_is_verified_alone), T(the_portable_path_gives_the_same_bytes),
          T(a_mistake_gets_file_line_and_cause), T(case_spaces_and_decimal_commas_are_read))
