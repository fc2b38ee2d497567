/* The parts of the bucket's store that need no server. */
#include "tests/unit/unit.h"

#include "config/mounts.h"
#include "engine/kinds/training/fetch.h"
#include "engine/store/bucket/address.h"
#include "engine/store/bucket/signer.h"
#include "engine/store/bucket/task.h"

#define EMPTY_HASH "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static char *sign_example(const char *query)
{
    const struct credentials keys = {"AKIAIOSFODNN7EXAMPLE",
                                     .secret = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"};
    struct signer signer = {&keys, .region = "us-east-1"};
    signer_set_time(&signer, 86400); /* A key of another day must not be kept. */
    signer_set_time(&signer, 1369353600);
    const struct signable request = {.method = "GET",
                                     .path = "/",
                                     .query = query,
                                     .payload_hash = EMPTY_HASH,
                                     .headers = {{"host", "examplebucket.s3.amazonaws.com"},
                                                 {"x-amz-content-sha256", EMPTY_HASH},
                                                 {"x-amz-date", signer.stamp}},
                                     .header_count = 3};
    return signer_authorize(&signer, &request);
}

/* The inputs and signatures are those of the examples in Amazon's API reference. */
TEST(signatures_are_those_that_amazon_publishes)
{
    AUTO_FREE char *lifecycle = sign_example("lifecycle=");
    AUTO_FREE char *listing = sign_example("max-keys=2&prefix=J");
    assert_contains(lifecycle,
                    "Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request");
    assert_contains(lifecycle,
                    "Signature=fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543");
    assert_contains(listing,
                    "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
}

TEST(only_amazon_gets_the_bucket_in_the_host_name)
{
    static const char *const cases[][4] = {
        {"s3://bench", "https://s3.eu-west-2.amazonaws.com:443/",
         "bench.s3.eu-west-2.amazonaws.com", ""},
        {"s3://my.bench/x", "https://s3.amazonaws.com", "s3.amazonaws.com", "/my.bench"},
        {"s3://bench", "http://ec2-1-2-3-4.compute.amazonaws.com:9000",
         "ec2-1-2-3-4.compute.amazonaws.com:9000", "/bench"},
        {"s3://minio", "HTTP://Minio.example.com:80", "minio.example.com", "/minio"},
        {"s3://bench", "http://[::1]:443", "[::1]:443", "/bench"}};
    EACH_IN_ARRAY(row, cases) {
        AUTO(bucket) bucket = {0};
        address_place(&bucket, (*row)[0]);
        assert_true(address_add_endpoints(&bucket, (*row)[1], "test", IGNORED));
        assert_string_equal(bucket.endpoints.items[0].host, (*row)[2]);
        assert_string_equal(bucket.endpoints.items[0].base_path, (*row)[3]);
    }
}

TEST(a_bucket_is_no_folder_on_a_host_named_s3)
{
    AUTO(strings) entries = {0};
    assert_true(mount_entries_parse("s3://a-b/c, node1:s3://a-b/d [fd00::7]:S3://a-b s3:/mnt", ".",
                                    &entries, IGNORED));
    assert_int_equal(entries.count, 4);
    static const char *const wanted[][2] = {
        {"", "s3://a-b/c"}, {"node1", "s3://a-b/d"}, {"fd00::7", "S3://a-b"}, {"s3", "/mnt"}};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        AUTO_FREE char *host = mount_entry_host(entries.items[i]);
        assert_string_equal(text_or(host, ""), wanted[i][0]);
        assert_string_equal(mount_entry_path(entries.items[i]), wanted[i][1]);
    }
}

TEST(an_upload_of_any_size_keeps_to_the_limits_on_parts)
{
    const uint64_t sizes[] = {1, 80000 * MIB, 80000 * MIB + 1, 912 * GIB, 5 * TIB};
    EACH_IN_ARRAY(size, sizes) {
        const uint64_t part_bytes = task_upload_part_bytes(*size);
        assert_in_range(part_bytes, 5 * MIB, 5 * GIB);
        assert_in_range(divide_up(*size, part_bytes), 1, 10000);
        assert_int_equal(part_bytes % BLOCK_BYTES, 0);
    }
}

/* A file of RESNET50 has 1251 samples in 17.1 ranges, and a batch of 400 takes 5.5 of those. */
TEST(a_reader_asks_for_the_ranges_that_its_batch_lacks)
{
    struct workload workload;
    assert_true(workload_load(&workload, "RESNET50", IGNORED));
    struct fetcher fetcher = {&workload, .places = 1, .range_bytes = PART_BYTES};
    const uint32_t wanted[] = {400, 1, 400, 400};
    const uint64_t ranges[] = {6, 1, 6, 5};
    uint32_t all_samples = 0;
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        uint32_t samples = 0;
        const struct op op = fetcher_next(&fetcher, wanted[i], &samples);
        assert_int_equal(op.offset_bytes % PART_BYTES, 0);
        assert_int_equal(divide_up(op.size_bytes, PART_BYTES), ranges[i]);
        assert_true(op.closes == (i == 3));
        assert_true(op.closes || samples >= wanted[i]);
        all_samples += samples;
    }
    assert_int_equal(all_samples, 1251);
    workload_free(&workload);
}

RUN_TESTS(T(signatures_are_those_that_amazon_publishes),
          T(only_amazon_gets_the_bucket_in_the_host_name),
          T(a_bucket_is_no_folder_on_a_host_named_s3),
          T(an_upload_of_any_size_keeps_to_the_limits_on_parts),
          T(a_reader_asks_for_the_ranges_that_its_batch_lacks))
