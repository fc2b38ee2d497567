#include "engine/io/backend.h"

static int perform_plainly(void *context, const struct io_request *request)
{
    return io_request_perform(request, io_transfer_plainly, context);
}

const struct backend posix_backend = {.name = "posix", .perform = perform_plainly};
