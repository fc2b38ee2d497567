#include "engine/store/store.h"

extern const struct store mount_store;

const struct store *const stores[] = {&mount_store};
