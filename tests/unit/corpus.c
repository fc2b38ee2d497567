/* The files of a training set and of the other kinds of op, and the order in which they are used.
 */
#include "tests/unit/unit.h"

#include "config/settings.h"
#include "engine/kinds/training/fetch.h"
#include "workloads/load_kind.h"
#include "workloads/stored.h"

static struct workload model(const char *files)
{
    AUTO_FREE char *xml = xasprintf("<training name='T' batch='4' compute='1ms' readers='3' "
                                    "transfer='1M'><files directories='1' %s/></training>",
                                    files);
    return workload_of(xml);
}

TEST(sizes_keep_their_mean_and_deviation_and_a_floor)
{
    for (uint32_t count = 1; count <= 20001; count = count * 3 + count % 2) {
        const struct workload workload =
            model(label_of("per-directory='%u' size='114660' deviation='30000'", count).text);
        const struct file_set *files = &workload.components[0].files;
        uint64_t sum = 0;
        double squares = 0;
        for (uint32_t i = 0; i < count; i++) {
            sum += file_set_size(files, i);
            squares += pow((double)file_set_size(files, i) - 114660, 2);
        }
        assert_int_equal(sum, (uint64_t)count * 114660);
        assert_int_equal(layout_job_bytes(&workload), sum);
        if (count > 2000)
            assert_near(sqrt(squares / count), 30000, 1000);
    }
    const struct workload wide = model("per-directory='999' size='1000' deviation='1000'");
    for (uint32_t i = 0; i < 999; i++)
        assert_in_range(file_set_size(&wide.components[0].files, i), 100, 1900);
}

TEST(resizing_changes_only_the_number_of_files)
{
    static const uint64_t cases[][2] = {{114660, 1}, {MIB, 9}, {GIB, 9364}};
    EACH_IN_ARRAY(row, cases) {
        struct workload workload = model("per-directory='100' size='114660'");
        assert_true(layout_resize(&workload, (*row)[0], IGNORED));
        assert_int_equal(workload.components[0].files.count, (*row)[1]);
        assert_int_equal(file_set_size(&workload.components[0].files, 0), 114660);
    }
    struct workload workload = model("per-directory='100' size='114660'");
    assert_int_equal(layout_min_apt_bytes(&workload), 3 * 114660);
    assert_false(layout_resize(&workload, 100000, IGNORED));
    assert_false(layout_resize(&workload, 2 * TIB, IGNORED));
}

/* Two jobs of 24 files: an epoch is eight files for each of their six readers. */
static void check_epochs(const char *files)
{
    const struct workload workload = model(files);
    uint32_t order[2][48] = {{0}};
    for (uint32_t number = 0; number < 6; number++) {
        struct fetcher fetcher = {&workload, 7, number / 3, 2, .reader = number % 3};
        for (uint32_t i = 0; i < 16; i++) {
            uint32_t samples = 0;
            const struct op op = fetcher_next(&fetcher, 1, &samples);
            assert_int_equal(samples, workload.training.samples_per_file);
            assert_int_equal(order[i / 8][op.peer * 24 + op.file], 0);
            order[i / 8][op.peer * 24 + op.file] = 1 + number * 8 + i % 8;
        }
    }
    assert_memory_not_equal(order[0], order[1], sizeof order[0]);
}

TEST(each_epoch_reads_every_file_of_every_job_once_in_a_new_order)
{
    check_epochs("per-directory='24' size='1000'");
    check_epochs("per-directory='24' size='1000' samples-per-file='5'");
}

TEST(the_number_of_readers_does_not_change_the_set)
{
    struct workload workload = model("per-directory='24' size='1000'");
    const struct label before = layout_set_name(&workload);
    AUTO(settings) settings;
    settings_init(&settings, COMMAND_RUN);
    assert_true(settings_assign(&settings, SETTING(run.load.readers), "7", FROM_OPTION, IGNORED) &&
                workload_apply(&workload, &settings.run.load, IGNORED));
    assert_int_equal(workload.training.prefetch, 14);
    assert_string_equal(layout_set_name(&workload).text, before.text);
}

TEST(scratch_files_stay_bounded_and_each_op_finds_what_it_needs)
{
    static const char *const mixes[] = {
        "<op kind='create' percent='80' size='1'/><op kind='unlink' percent='20'/>",
        "<op kind='rename' percent='50'/><op kind='unlink' percent='50'/>",
        "<op kind='create' percent='40'/><op kind='rename' percent='20'/><op kind='unlink' "
        "percent='40'/>"};
    EACH_IN_ARRAY(mix, mixes) {
        AUTO_FREE char *xml =
            xasprintf("<component name='C' instances='1' ops-per-second='1'><files directories='1' "
                      "per-directory='3' size='9'/>%s</component>",
                      *mix);
        const struct workload workload = workload_of(xml);
        struct op_sequence sequence;
        bool exists[3000] = {false};
        sequence_start(&sequence, &workload, (struct stream_id){0}, 1, 1);
        for (int i = 0; i < 1000; i++) {
            const struct op op = sequence_next(&sequence);
            assert_true(op.chore != CHORE_REMOVE || exists[op.other_file]);
            assert_true(op.chore != CHORE_MAKE || !exists[op.file]);
            exists[op.other_file] = exists[op.other_file] && op.chore != CHORE_REMOVE;
            assert_true((exists[op.file] || op.chore == CHORE_MAKE) == (op.kind != OP_CREATE));
            exists[op.file] = op.kind == OP_CREATE;
            exists[op.other_file] = exists[op.other_file] || op.kind == OP_RENAME;
            unsigned existing = 0;
            EACH_IN_ARRAY(one, exists)
                existing += *one;
            assert_in_range(existing, 0, 3);
        }
    }
}

TEST(a_log_starts_anew_before_it_outgrows_the_files)
{
    const struct workload workload =
        workload_of("<component name='C' instances='1' ops-per-second='1'><files directories='1' "
                    "per-directory='1' size='1000'/><op kind='append' percent='100' size='300' "
                    "sync='close'/></component>");
    struct op_sequence sequence;
    sequence_start(&sequence, &workload, (struct stream_id){0}, 1, 1);
    for (unsigned i = 0; i < 10; i++) {
        const struct op op = sequence_next(&sequence);
        assert_int_equal(op.offset_bytes, i % 3 * 300);
        assert_true(op.closes == (i % 3 == 2) && op.syncs == op.closes);
        assert_int_equal(op.chore, i && i % 3 == 0 ? CHORE_REMOVE : CHORE_NONE);
    }
}

#define FILES "<files directories='1' per-directory='1' size='1M'/>"
#define TRAINING(attributes, body)                                                                 \
    "\n<training name='T' batch='1' readers='1' " attributes ">\n" body "</training>"
#define GOOD TRAINING("compute='1s'", FILES)
TEST(a_contradiction_gets_its_place_and_the_choices)
{
    /* The workload, the values of its refusal, and any code other than bad-workload. */
    static const char *const cases[][3] = {
        {TRAINING("", FILES), "w.xml:2|<training>|compute|<step>"},
        {TRAINING("compute='1s'", "<step accelerator='a' compute='1s'/>" FILES), "compute|<step>"},
        {TRAINING("",
                  "<step accelerator='a' compute='1s'/><step accelerator='A' compute='2s'/>" FILES),
         "w.xml:3|<step>|accelerator|A"},
        {TRAINING("compute='0'", FILES), "<training>|compute|0"},
        {TRAINING("compute='1s' prefetch='0'", FILES), "<training>|prefetch|0|1"},
        {TRAINING("compute='1s'",
                  "<files directories='1' per-directory='1' size='1K' deviation='2K'/>"),
         "w.xml:3|<files>|deviation|2K"},
        {TRAINING("compute='1s'",
                  "<files directories='1' per-directory='1' min-size='1K' max-size='2K'/>"),
         "<files>|min-size|max-size"},
        {GOOD "<training name='U' batch='1' readers='1' compute='1s'>" FILES "</training>",
         "w.xml:3|<training>"},
        {GOOD "<checkpoint size='1G'/><checkpoint size='1G'/>", "w.xml:3|<checkpoint>"},
        {GOOD "<checkpoint size='1G' keep='0'/>", "<checkpoint>|keep|0"},
        {"<checkpoint size='1G' keep='2'/>", "<checkpoint>|keep|<training>"},
        {"<limits utilisation='9'/>", "<limits>|utilisation|<training>"},
        {"<component name='C' instances='1' ops-per-second='1'><files directories='1' "
         "per-directory='1' size='1M' shared-by='node'/><op kind='list' "
         "percent='100'/></component>",
         "shared-by|node|stream|component|all", "not-a-choice"},
        {"<component name='C' instances='1' ops-per-second='1'>" FILES
         "<op kind='append' percent='100' size='2M'/></component>",
         "w.xml:1|2 MiB"}};
    EACH_IN_ARRAY(row, cases) {
        AUTO_FREE char *xml = xasprintf("<workload name='W'>%s</workload>", (*row)[0]);
        struct workload workload;
        struct error error;
        assert_false(workload_parse_text(&workload, xml, "w.xml", &error));
        assert_refusal(&error, text_or((*row)[2], "bad-workload"), (*row)[1]);
    }
}

RUN_TESTS(T(sizes_keep_their_mean_and_deviation_and_a_floor),
          T(resizing_changes_only_the_number_of_files),
          T(each_epoch_reads_every_file_of_every_job_once_in_a_new_order),
          T(the_number_of_readers_does_not_change_the_set),
          T(scratch_files_stay_bounded_and_each_op_finds_what_it_needs),
          T(a_log_starts_anew_before_it_outgrows_the_files),
          T(a_contradiction_gets_its_place_and_the_choices))
