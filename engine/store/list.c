#include "engine/store/store.h"

extern const struct store bucket_store, mount_store;

const struct store *const stores[] = {&bucket_store, &mount_store, NULL};
