#include "engine/store/bucket/bucket.h"

/* These tables only free. Nothing stores a bucket, which holds the keys. */
static DEFINE_FIELDS(credentials, FIELDS(credentials, key_id, secret, token));
static DEFINE_FIELDS(endpoint, FIELDS(endpoint, url, host, base_path));

DEFINE_FIELDS(bucket, FIELDS(bucket, location, root, encoded_root, ca_file),
              LIST(bucket, endpoints, endpoint), NESTED(bucket, credentials, credentials),
              NESTED(bucket, facts, bucket_facts));
