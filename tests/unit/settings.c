#include "tests/unit/unit.h"

#include "config/base/words.h"
#include "config/options.h"
#include "config/rc.h"
#include "config/settings.h"
#include "config/stored_settings.h"

/* The stored form of the settings that an rc file and a command line give, or NULL. */
static json_object *resolve(const char *rc, const char *arguments, json_object *resumed,
                            struct error *error)
{
    AUTO(strings) words = {0};
    AUTO_FREE char *text = xstrdup(rc);
    strings_add(&words, "run");
    assert_true(strings_split_words(&words, arguments, error));
    struct settings settings;
    struct settings taken_up = {0};
    settings_init(&settings, COMMAND_RUN);
    const bool good = rc_parse(&settings, text, "x.rc", error) &&
                      options_parse(&settings, (int)words.count, words.items, error) &&
                      (!resumed || settings_resume(&taken_up, &settings, resumed, false, error));
    json_object *stored = good ? settings_to_json(resumed ? &taken_up : &settings) : NULL;
    settings_free(&taken_up);
    settings_free(&settings);
    return stored;
}

static void assert_resumed(json_object *resumed, const char *rc, const char *arguments,
                           const char *key, const char *expected)
{
    struct error error;
    AUTO_JSON json_object *stored = resolve(rc, arguments, resumed, &error);
    json_object *value = js_get(stored, key);
    AUTO_FREE char *list = js_join(value, "|");
    assert_string_equal(js_length(value) ? list
                                         : (stored ? json_object_get_string(value) : error.message),
                        expected);
}

#define assert_gives(rc, arguments, key, expected)                                                 \
    assert_resumed(NULL, rc, arguments, key, expected)

static void assert_not_resumed(json_object *resumed, const char *rc, const char *arguments,
                               const char *code, const char *values)
{
    struct error error = {0};
    assert_null(resolve(rc, arguments, resumed, &error));
    assert_refusal(&error, code, values);
}

#define assert_refused(rc, arguments, code, values)                                                \
    assert_not_resumed(NULL, rc, arguments, code, values)

TEST(an_option_beats_quick_which_beats_the_rc_file)
{
    assert_gives("", "", "runtime_s", "300.0");
    assert_gives("RUNTIME=2m", "", "runtime_s", "120.0");
    assert_gives("RUNTIME=2m", "--quick", "runtime_s", "8.0");
    assert_gives("RUNTIME=2m", "--runtime 1h --quick", "runtime_s", "3600.0");
    assert_gives("CLIENT_MOUNTPOINTS=/no/a /no/b", "/no/c", "mounts", "/no/c");
}

TEST(a_load_replaces_the_whole_ladder)
{
    const char *rc = "LOAD=5\nINCR_LOAD=10\nNUM_RUNS=3";
    assert_gives(rc, "", "loads", "5|15|25");
    assert_gives(rc, "--num-runs 2", "loads", "5|15");
    assert_gives(rc, "--load 2", "loads", "2");
    assert_gives(rc, "--load 2 --num-runs 3", "loads", "2|4|6");
    assert_gives(rc, "--quick", "loads", "1|2|3");
    assert_gives(rc, "--quick --load 7", "loads", "7");
    assert_gives("LOAD=1 2 4\nNUM_RUNS=9", "", "loads", "1|2|4");
    assert_gives("LOAD=1 2 4", "--quick --num-runs 4", "loads", "1|2|3|4");
}

TEST(rc_files_are_read_as_people_write_them)
{
    assert_gives("# c\r\n\r\n load = \"1, 2\" # two\r\nINCR_LOAD=\r\n", "", "loads", "1|2");
    assert_gives("LOAD=x\rLOAD=3\r", "", "loads", "3");
    assert_gives("LOAD=3\nLOAD=", "", "loads", "1");
    assert_gives("IO_MODE=Direct\nPASSWORD=\"\nNETMIST_LOGS=x", "", "io", "direct");
    assert_gives("DATASET_PER_JOB=1,5 GiB", "", "dataset_per_job_bytes", "1610612736");
    assert_gives("CLIENT_MOUNTPOINTS=\"a:/no/x b.c:/no/y\"", "", "mounts", "a:/no/x|b.c:/no/y");
    assert_gives("CLIENT_MOUNTPOINTS=/no/my disk, 2,/no/#3 '/no/a:b' # c", "", "mounts",
                 "/no/my disk, 2|/no/#3|/no/a:b");
}

TEST(mistakes_name_their_cause)
{
    assert_refused("\nNUM_RUN=3", "", "unknown-key", "x.rc:2|NUM_RUN|NUM_RUNS");
    assert_refused("LOAD=1\nRUNTIME=soon", "--runtime 5", "not-a-number", "x.rc:2|RUNTIME|soon");
    assert_refused("LOAD=1,500", "", "ambiguous-number", "LOAD|1,500");
    assert_refused("RUNTIME=1,500", "", "ambiguous-number", "RUNTIME|1,500");
    assert_refused("", "--load '2 1'", "loads-must-rise", "--load|1|2");
    assert_refused("", "--load 100001", "bad-value", "100001|100000");
    assert_refused("", "--load 60000 --num-runs 2", "too-large", "120000|100000");
    assert_refused("", "--num-runs 1001", "too-large", "--num-runs|1000");
    assert_refused("", "--seed 99999999999999999999", "too-large", "--seed");
    assert_refused("", "--warm 3", "unknown-option", "--warm|--warmup");
    assert_refused("", "--verify=no", "bad-value", "--verify");
    assert_refused("", "--io", "missing-option", "--io");
}

#if JSON_C_VERSION_NUM >= (14 << 8)
#define LARGEST_SEED "18446744073709551615"
#else
#define LARGEST_SEED "9223372036854775807"
#endif

TEST(resuming_adds_higher_loads_and_changes_nothing_else)
{
    struct error error;
    AUTO_JSON json_object *stored =
        resolve("", "--load 2 --num-runs 2 --runtime 1.5 --seed " LARGEST_SEED " --verify /no/a",
                NULL, &error);
    AUTO_JSON json_object *same = resolve("", "--runtime 1.5", stored, &error);
    assert_true(json_object_equal(stored, same));
    assert_resumed(stored, "", "--num-runs 4", "loads", "2|4|6|8");
    assert_resumed(stored, "", "--load '4 9'", "loads", "2|4|9");
    assert_not_resumed(stored, "", "--load 3", "resume-differs", "3|4");
    assert_not_resumed(stored, "", "--io direct", "resume-differs", "--io|buffered|direct");
    assert_not_resumed(stored, "", "/no/b", "resume-differs", "mounts|/no/a|/no/b");
}

RUN_TESTS(T(an_option_beats_quick_which_beats_the_rc_file), T(a_load_replaces_the_whole_ladder),
          T(rc_files_are_read_as_people_write_them), T(mistakes_name_their_cause),
          T(resuming_adds_higher_loads_and_changes_nothing_else))
