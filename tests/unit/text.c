/* The helpers for paths and texts that many modules share. */
#include "tests/unit/unit.h"

#include "config/base/files.h"

TEST(a_path_is_beneath_a_folder_only_by_whole_names)
{
    assert_string_equal(path_beneath("/mnt/test/a/b", "/mnt/test"), "a/b");
    assert_string_equal(path_beneath("/mnt/test", "/mnt/test"), "");
    assert_string_equal(path_beneath("/mnt/test", "/"), "mnt/test");
    assert_string_equal(path_beneath("/", "/"), "");
    assert_null(path_beneath("/mnt/testing", "/mnt/test"));
    assert_null(path_beneath("/mnt", "/mnt/test"));
    assert_null(path_beneath("mnt", "/"));
}

TEST(a_message_gives_the_cause_that_errno_had)
{
    struct error error = {0};
    assert_null(file_read_text("/dev/null/file", 100, &error));
    assert_contains(error.message, strerror(ENOTDIR));
}

RUN_TESTS(T(a_path_is_beneath_a_folder_only_by_whole_names),
          T(a_message_gives_the_cause_that_errno_had))
