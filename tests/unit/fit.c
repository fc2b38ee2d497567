/* The fit, on logs whose right answer is known. */
#include "tests/unit/unit.h"

#include <sys/mman.h>

#include "workloads/fit/fit.h"
#include "workloads/trace/logs.h"

static const struct span_choice own_span = {NAN, NAN, NAN};

static struct fit fit_of(const struct strings *lines, struct span_choice choice)
{
    AUTO_FREE char *text = strings_join(lines, "\n");
    struct log_source source = {memfd_create("log", 0), "log"};
    assert_int_equal(pwrite(source.fd, text, strlen(text), 0), strlen(text));
    AUTO(trace) trace = {0};
    struct fit fit = {0};
    struct error error = {0};
    if (!logs_read(&(struct reading){{&source, 1}, "/data", .stop_fd = -1}, &trace, &error) ||
        !fit_make(&fit, &trace, choice, &error))
        assert_string_equal(error.message, "");
    return fit;
}

PRINTF_LIKE(4) static void call(struct strings *log, int task, double at_s, const char *format, ...)
{
    FORMATTED(text, format);
    strings_addf(log, "%d %.6f %s", task, 1800000000 + at_s, text);
}

static struct fit fit_ten_seconds(struct strings *log)
{
    call(log, 1, 10, "getpid() = 1");
    return fit_of(log, (struct span_choice){0, 10, NAN});
}

static bool has_note(const struct fit *fit, const char *group, const char *number)
{
    EACH(note, fit->notes)
        if (has_whole_value(*note, group) && has_whole_value(*note, number))
            return true;
    return false;
}

/* If the offset were not shared, each task would seem to read from the start. */
TEST(offsets_are_shared_through_dup_fork_and_threads)
{
    AUTO(strings) log = {0};
    call(&log, 1, 0, "chdir(\"/data/x/..\") = 0");
    call(&log, 1, 0, "openat(AT_FDCWD, \"./shard\", O_RDONLY) = 3");
    call(&log, 1, 0, "dup2(3, 9) = 9");
    call(&log, 1, 0, "clone(child_stack=NULL, flags=SIGCHLD <unfinished ...>");
    call(&log, 2, 0, "close(3) = 0");
    call(&log, 1, 0, "<... clone resumed>, child_tidptr=0x7f) = 2");
    call(&log, 1, 0,
         "clone3({flags=CLONE_VM|CLONE_FILES, stack=0x7f} => {parent_tid=[3]}, 88) = 3");
    call(&log, 3, 0, "dup(3) = 4");
    for (int i = 0; i < 300; i++)
        call(&log, 1 + i % 3, i / 30.0, "read(%d, \"a) = 1, \\\"\"..., 65536) = 65536",
             (int[]){4, 9, 3}[i % 3]);
    AUTO(fit) fit = fit_ten_seconds(&log);
    assert_contains(fit.workload, "instances=\"1\" ops-per-second=\"30\"");
    assert_contains(fit.workload, "size=\"19200KiB\"");
    assert_contains(fit.workload, "<op kind=\"read\" percent=\"100\" size=\"64KiB\"/>");
    assert_int_equal(fit.strange_lines + fit.warnings.sentences.count, 0);
}

TEST(a_descriptor_that_ended_at_exec_is_no_longer_its_file)
{
    AUTO(strings) log = {0};
    call(&log, 1, 0, "open(\"/data/a\", O_RDONLY|O_CLOEXEC) = 3");
    call(&log, 1, 0, "open(\"/data/b\", O_RDONLY) = 4");
    call(&log, 1, 0, "open(\"/database\", O_RDONLY) = 5");
    call(&log, 1, 0, "execve(\"/bin/x\", [\"x\"], 0x7f /* 3 vars */) = 0");
    for (int fd = 3; fd <= 5; fd++)
        call(&log, 1, 1, "read(%d, \"\"..., 10240) = 10240", fd);
    call(&log, 1, 2, "read(4, 0x7f, 10240) = -1 EIO (Input/output error)");
    AUTO(fit) fit = fit_ten_seconds(&log);
    assert_near(fit.application.read_bytes_per_s, 1024, 1e-6);
    assert_mentions(warning_with(&fit.warnings, "unnamed-descriptors"), "1");
}

TEST(a_database_keeps_its_bytes_and_syncs)
{
    AUTO(strings) log = {0};
    for (int i = 0; i < 1000; i++) {
        call(&log, 1 + i % 4, i / 100.0,
             "p%s64(5</data/t%d.ibd>, \"\"..., 16384, %d) = 16384 <0.001000>",
             i % 5 ? "read" : "write", i % 3, (1 + i * 389 % 1000) * 16384);
        if (i % 2)
            call(&log, 5, i / 100.0, "pwrite64(6</data/log>, \"\"..., 1024, %d) = 1024 <0.000010>",
                 i / 2 * 512);
        if (i % 4 == 1)
            call(&log, 5, i / 100.0, "fdatasync(6</data/log>) = 0 <0.030000>");
    }
    AUTO(fit) fit = fit_ten_seconds(&log);
    assert_contains(fit.workload, "<op kind=\"random-read\" percent=\"80\" size=\"16KiB\"/>");
    assert_contains(fit.workload,
                    "<op kind=\"write\" percent=\"50\" size=\"1KiB\" sync=\"each\"/>");
    assert_near(fit.fitted.syncs_per_s, 25, 0.01);
    assert_near(fit.fitted.write_bytes_per_s, 20 * 16384 + 50 * 1024, 1);
    assert_string_equal(fit.groups.items[1].name, "READS_AND_WRITES");
    assert_int_equal(fit.groups.items[1].streams, 4);
    assert_near(fit.groups.items[1].in_calls_share, 0.025, 0.001);
    assert_mentions(warning_with(&fit.warnings, "paced-by-storage"), "WRITES|75.0%");
}

TEST(small_saves_are_creates_and_a_folders_sync_still_counts)
{
    AUTO(strings) log = {0};
    for (int i = 0; i < 100; i++) {
        call(&log, 1, i / 10.0,
             "openat(AT_FDCWD</data/out>, \"%d.tmp\", O_WRONLY|O_CREAT|O_EXCL, 0600) = "
             "3</data/out/%d.tmp>",
             i, i);
        call(&log, 1, i / 10.0, "write(3</data/out/%d.tmp>, \"\"..., 1000) = 1000", i);
        call(&log, 1, i / 10.0, "fsync(3</data/out/%d.tmp>) = 0", i);
        call(&log, 1, i / 10.0, "close(3</data/out/%d.tmp>) = 0", i);
        call(&log, 1, i / 10.0, "rename(\"%d.tmp\", \"%d\") = 0", i, i);
        call(&log, 1, i / 10.0, "fsync(4</data/out>) = 0");
    }
    AUTO(fit) fit = fit_ten_seconds(&log);
    assert_contains(fit.workload, "size=\"1000\" sync=\"close\"");
    assert_contains(fit.workload, "kind=\"rename\"");
    assert_near(fit.fitted.syncs_per_s, 20, 0.4);
    assert_near(fit.fitted.write_bytes_per_s, 10000, 220);
}

static void scan_read_and_check(struct strings *log)
{
    for (int i = 0; i < 2000; i++)
        call(log, 1, i / 1000.0,
             "stat(\"/data/%d/%d.jpg\", {st_mode=S_IFREG|0644, st_size=5000, ...}) = 0", i % 10, i);
    for (int i = 0; i < 1500; i++) {
        call(log, 1, 4 + i / 100.0, "open(\"/data/%d/%d.jpg\", O_RDONLY) = 3", i % 10, i % 200);
        call(log, 1, 4 + i / 100.0, "read(3, \"\"..., 8192) = 5000");
        call(log, 1, 4 + i / 100.0, "close(3) = 0");
    }
    for (int i = 0; i < 500; i++)
        call(log, 1, 19 + i / 1000.0, "access(\"/data/0/0.jpg\", R_OK) = 0");
}

TEST(start_up_and_winding_down_are_left_out_but_the_scan_counts_the_files)
{
    AUTO(strings) log = {0};
    scan_read_and_check(&log);
    AUTO(fit) fit = fit_of(&log, own_span);
    assert_near(fit.from_s, 4.25, 0.35);
    assert_near(fit.to_s, 18.6, 0.4);
    assert_near(fit.fitted.ops_per_s, 100, 0.5);
    assert_int_equal(fit.groups.count, 1);
    assert_contains(fit.workload,
                    "<files directories=\"10\" per-directory=\"200\" size=\"5000\"/>");
    assert_contains(fit.workload, "<op kind=\"read-file\" percent=\"100\"");
    AUTO(fit) scan = fit_of(&log, (struct span_choice){0.5, 1.5, NAN});
    assert_contains(scan.workload, "<op kind=\"stat\" percent=\"100\"/>");
    assert_near(scan.fitted.ops_per_s, 1000, 1);
}

TEST(bursts_are_spread_and_said_to_be)
{
    AUTO(strings) log = {0};
    for (int i = 0; i < 400; i++)
        call(&log, 1, i - i % 200 ? 7 : 0, "write(4</data/state>, \"\"..., 8192) = 8192");
    AUTO(fit) fit = fit_ten_seconds(&log);
    assert_near(fit.fitted.ops_per_s, 40, 1e-9);
    assert_true(has_note(&fit, "WRITES", "16"));
}

TEST(midnight_and_strange_lines_change_no_figure)
{
    AUTO(strings) log = strings_of("\xef\xbb\xbfMy trace\r|\r|epoch 1 \x1b[0m", "|");
    for (int i = 0; i <= 100; i++)
        strings_addf(
            &log,
            "%1$s:%2$09.6f read(3<TCP:[1.2.3.4:5->6.7.8.9:1]>, \"\", 9) = 9\r\n%1$s:%2$09.6f "
            "read(4</data/\\303\\251 \\76>(deleted), \"\"..., 512) = 512\r",
            i < 50 ? "23:59" : "00:00", fmod(55 + i / 10.0, 60));
    strings_add(&log, "00:00:05.0 read(4</data/cut");
    strings_add(&log, "00:00:05.0 read(4, ...>");
    AUTO(fit) fit = fit_of(&log, (struct span_choice){0, 10, NAN});
    assert_near(fit.application.read_bytes_per_s, 5120, 52);
    assert_int_equal(fit.strange_lines, 4);
    assert_string_equal(fit.strange_examples.items[0], "My trace");
    assert_null(strchr(fit.strange_examples.items[1], '\x1b'));
}

TEST(the_waits_of_a_version_2_log_are_its_times)
{
    AUTO(strings) log = strings_of("fio version 2 iolog|/data/a b add|/data/a b open", "|");
    for (int i = 0; i < 50; i++)
        strings_addf(&log,
                     "/data/a b wait 200000 0\n/data/a b write %d 4096\n/data/a b datasync 0 0",
                     i * 4096);
    AUTO(fit) fit = fit_of(&log, (struct span_choice){0.1, 8.1, NAN});
    assert_contains(fit.workload, "ops-per-second=\"5\"");
    assert_contains(fit.workload,
                    "<op kind=\"write\" percent=\"100\" size=\"4KiB\" sync=\"each\"/>");
}

static void save(struct strings *log, double at_s, int writes, int bytes)
{
    call(log, 2, at_s, "creat(\"/data/model\", 0666) = 5");
    for (int i = 0; i < writes; i++)
        call(log, 2, at_s + i / 1e4, "write(5, \"\"..., %d) = %d", bytes, bytes);
    call(log, 2, at_s + writes / 1e4, "fsync(5) = 0");
    call(log, 2, at_s + writes / 1e4, "close(5) = 0");
}

TEST(a_program_that_only_saves_has_as_many_turns_as_saves)
{
    for (int saves = 2; saves < 12; saves++) {
        AUTO(strings) log = {0};
        call(&log, 2, 0, "mkdir(\"/data/out\", 0777) = 0");
        for (int i = 1; i <= saves; i++)
            save(&log, 60 * i, 60, 1000000);
        AUTO(fit) fit = fit_of(&log, own_span);
        assert_near(fit.fitted.write_bytes_per_s, 1e6, 3e4);
    }
}

static struct fit fit_with_save_at(int save_s)
{
    AUTO(strings) log = {0};
    call(&log, 1, 0, "mmap(NULL, 4096, PROT_READ, MAP_SHARED, 7</data/index>, 0) = 0x7f");
    for (int i = 100; i < 3300; i++) {
        call(&log, 1, i / 10.0, "read(4</data/shard>, \"\"..., 8192) = 8192");
        if (i == 10 * save_s)
            save(&log, save_s, 64, 1000000);
    }
    return fit_of(&log, own_span);
}

TEST(a_last_save_stays_in_and_what_start_up_did_is_told)
{
    AUTO(fit) late = fit_with_save_at(325);
    assert_near(late.fitted.write_bytes_per_s, 2e5, 1e4);
    assert_true(has_note(&late, "SAVES", "1"));
    assert_non_null(warning_with(&late.warnings, "untraced-mmap"));
    AUTO(fit) early = fit_with_save_at(11);
    assert_mentions(warning_with(&early.warnings, "writes-outside-span"), "100.0%");
}

TEST(rare_ops_keep_their_bytes_and_syncs)
{
    AUTO(strings) log = {0};
    for (int i = 0; i < 30000; i++) {
        call(&log, 1, i / 3000.0, "write(4</data/log>, \"\"..., 1) = %d",
             i % 30000 ? 512 : 8388608);
        if (i == 7)
            call(&log, 1, i / 3000.0, "fsync(4</data/log>) = 0");
    }
    AUTO(fit) fit = fit_ten_seconds(&log);
    assert_near(fit.fitted.write_bytes_per_s / fit.application.write_bytes_per_s, 1, 0.02);
    assert_near(fit.fitted.syncs_per_s, 0.1, 0.005);
}

TEST(a_file_that_is_saved_and_read_back_holds_all_its_writes)
{
    AUTO(strings) log = {0};
    for (int i = 0; i < 100; i++) {
        save(&log, i / 10.0, 4, 50000);
        call(&log, 2, i / 10.0 + 0.01, "open(\"/data/model\", O_RDONLY) = 5");
        call(&log, 2, i / 10.0 + 0.01, "read(5, \"\"..., 1000000) = 200000");
        call(&log, 2, i / 10.0 + 0.01, "close(5) = 0");
    }
    AUTO(fit) fit = fit_ten_seconds(&log);
    assert_contains(fit.workload, "size=\"200000\"");
    assert_near(fit.fitted.syncs_per_s, 10, 0.2);
}

TEST(links_out_of_the_root_count_and_a_log_without_children_says_so)
{
    AUTO(strings) log = {0};
    call(&log, 1, 0, "fork() = 2");
    call(&log, 1, 0, "open(\"/data/link/a\", O_RDONLY) = 3</mnt/a>");
    call(&log, 1, 1, "read(3</mnt/a>, \"\"..., 10240) = 10240");
    call(&log, 1, 10, "getpid() = 1");
    strings_add(&log, " 99.00    0.000100           1        99           read");
    AUTO(fit) fit = fit_of(&log, (struct span_choice){0, 20, NAN});
    assert_near(fit.fitted.read_bytes_per_s, 1024, 1);
    assert_mentions(warning_with(&fit.warnings, "untraced-tasks"), "strace -f");
}

RUN_TESTS(T(a_program_that_only_saves_has_as_many_turns_as_saves),
          T(a_last_save_stays_in_and_what_start_up_did_is_told),
          T(rare_ops_keep_their_bytes_and_syncs),
          T(a_file_that_is_saved_and_read_back_holds_all_its_writes),
          T(links_out_of_the_root_count_and_a_log_without_children_says_so),
          T(offsets_are_shared_through_dup_fork_and_threads),
          T(a_descriptor_that_ended_at_exec_is_no_longer_its_file),
          T(a_database_keeps_its_bytes_and_syncs),
          T(small_saves_are_creates_and_a_folders_sync_still_counts),
          T(start_up_and_winding_down_are_left_out_but_the_scan_counts_the_files),
          T(bursts_are_spread_and_said_to_be), T(midnight_and_strange_lines_change_no_figure),
          T(the_waits_of_a_version_2_log_are_its_times))
