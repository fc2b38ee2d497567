/* Seeded damage to good files: each reader must refuse in one line, or yield something sound. */
#include "tests/unit/unit.h"

#include "tests/fuzz/readers.h"
#include "workloads/random.h"

static char *mutate(const char *text, uint64_t *random)
{
    static const char *const pieces[] = {"",         "0",    "-1", "9",   "99999999999999999999",
                                         "1e999",    "null", "\"", "'",   "=",
                                         "\n",       "\r",   " ",  "<",   "&",
                                         ",",        ".",    "[]", "{}",  "\xff",
                                         "\xc3\xa9", "%s%n", "#",  "512", "T"};
    const size_t length = strlen(text);
    size_t at = random_below(random, length + 1);
    if (random_below(random, 2))
        at += strcspn(text + at, "0123456789");
    const size_t cut =
        random_below(random, 3) ? random_below(random, 3) : strcspn(text + at, ",\n");
    return xasprintf("%.*s%s%s", (int)at, text, pieces[random_below(random, COUNT_OF(pieces))],
                     text + MIN(at + cut, length));
}

static void damage(enum reader reader, const char *path, int rounds)
{
    struct error error;
    AUTO_FREE char *original = file_read_text(path, MIB, &error);
    assert_non_null(original);
    assert_true(reader_try(reader, &(struct bytes){original, strlen(original)}));
    int accepted = 0;
    uint64_t random = 2020;
    for (int round = 0; round < rounds; round++) {
        AUTO_FREE char *once = mutate(original, &random);
        AUTO_FREE char *twice = mutate(once, &random);
        accepted += reader_try(reader, &(struct bytes){twice, strlen(twice)});
    }
    /* Both outcomes were reached; but a trace's damaged line is counted, and the rest is read,
     * unless the damage would change a rate, a size or a queue's depth. */
    if (reader == READER_TRACE)
        assert_in_range(accepted, rounds * 7 / 10, rounds);
    else
        assert_in_range(accepted, 4, rounds - 4);
}

TEST(damaged_rc_files)
{
    damage(READER_RC, "config/examples/rehearsal.rc", 5000);
}

TEST(damaged_workloads)
{
    damage(READER_WORKLOAD, "workloads/builtin/ai_image.xml", 2000);
    damage(READER_WORKLOAD, "tests/fixtures/pipeline.xml", 2000);
    damage(READER_WORKLOAD, "workloads/builtin/load_stream.xml", 1000);
    damage(READER_WORKLOAD, "workloads/builtin/kv_vllm.xml", 1000);
}

TEST(damaged_results)
{
    damage(READER_RESULT, "tests/fixtures/format-1/result.json", 400);
}

TEST(damaged_sut_files)
{
    damage(READER_SUT, "tests/fixtures/sut-format-1.xml", 1000);
}

TEST(damaged_tables)
{
    damage(READER_TABLE, "tests/fixtures/published/qumulo-704.tsv", 1000);
}

TEST(damaged_traces)
{
    damage(READER_TRACE, "tests/fixtures/loader.strace", 1000);
    damage(READER_TRACE, "tests/fixtures/database.iolog", 1000);
    damage(READER_TRACE, "tests/fixtures/queue.strace", 1000);
    damage(READER_REQUESTS, "tests/fixtures/requests.jsonl", 3000);
}

RUN_TESTS(T(damaged_traces), T(damaged_sut_files), T(damaged_tables), T(damaged_rc_files),
          T(damaged_workloads), T(damaged_results))
