#include "tests/unit/unit.h"

#include "engine/host/nfs_counters.h"

/* A folder with a space in its name lies over an older mount, and before a neighbour. */
static struct nfs_samples sample_at(int reads, int sent, int round_trip_ms)
{
    AUTO_FREE char *text =
        xasprintf("device old:/x mounted on /mnt/a\\040b with fstype nfs statvers=1.1\n"
                  "\tbytes:\t9 9 9 9 9 9 9 9\n"
                  "device filer:/x mounted on /mnt/a\\040b with fstype nfs4 statvers=1.1\n"
                  "\topts:\trw,vers=4.2\n"
                  "\tbytes:\t1 2 3 4 %d 700 7 8\n"
                  "\txprt:\ttcp 1 2 3 4 5 6 7 8\n"
                  "\tper-op statistics\n"
                  "\t        NULL: 1 1 0 44 24 0 0 0 0\n"
                  "\t        READ: %d %d 1 100 200 %d %d 999 0\n"
                  "\t     GETATTR: %d %d 0 100 200 0 %d 999 0\n\n"
                  "device filer:/y mounted on /mnt/a\\040bc with fstype nfs4 statvers=1.1\n"
                  "\tbytes:\t5 5 5 5 5 5 5 5\n",
                  4096 * reads, reads, sent, reads / 2, round_trip_ms, reads, reads, reads);
    struct nfs_sample mount = {.mount_point = "/mnt/a b", .source = "filer:/x"};
    return nfs_samples_parse((struct nfs_samples){&mount, 1}, text);
}

TEST(traffic_is_the_difference_of_the_topmost_mounts_counters)
{
    const struct nfs_samples before = sample_at(100, 105, 50);
    const struct nfs_samples after = sample_at(300, 312, 650);
    AUTO(nfs_traffics) traffics = nfs_between(before, after);
    const struct nfs_traffic *traffic = &traffics.items[0];
    assert_near(traffic->read_bytes, 200 * 4096, 0.5);
    assert_near(traffic->write_bytes, 0, 0.5);
    assert_int_equal(traffic->kinds.count, 2);
    assert_string_equal(traffic->kinds.items[0].name, "READ");
    assert_int_equal(traffic->kinds.items[0].retransmissions, 7);
    assert_near(traffic->kinds.items[0].round_trip_ms, 3, 1e-9);
    assert_near(traffic->kinds.items[0].queue_ms, 0.5, 1e-9);
    assert_int_equal(traffic->all.count, 400);
    assert_int_equal(traffic->all.timeouts, 0);
    assert_near(traffic->all.round_trip_ms, 2, 1e-9);
    free(before.items);
    free(after.items);
}

TEST(a_mount_that_is_not_listed_has_no_figures)
{
    struct nfs_sample mount = {.mount_point = "/mnt/a", .source = "filer:/x"};
    const struct nfs_samples samples = nfs_samples_parse((struct nfs_samples){&mount, 1}, NULL);
    AUTO(nfs_traffics) traffics = nfs_between(samples, samples);
    assert_true(isnan(traffics.items[0].read_bytes));
    assert_true(isnan(traffics.items[0].all.round_trip_ms));
    free(samples.items);
}

RUN_TESTS(T(traffic_is_the_difference_of_the_topmost_mounts_counters),
          T(a_mount_that_is_not_listed_has_no_figures))
