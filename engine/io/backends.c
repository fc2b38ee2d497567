#include "engine/io/backends.h"

#include "engine/io/uring.h"

static int perform_plainly(void *context, const struct io_request *request)
{
    return io_request_perform(request, io_transfer_plainly, context);
}

const struct backend posix_backend = {.name = "posix", .perform = perform_plainly};

const struct backend *backend_choose(enum engine_choice choice, struct strings *notices,
                                     struct error *error)
{
    if (choice == ENGINE_POSIX)
        return &posix_backend;
    if (uring_probe(error))
        return &uring_backend;
    if (choice == ENGINE_IO_URING) {
        refuse(error, "%s; use --engine posix or auto", error->message);
        return NULL;
    }
    strings_addf(notices, "%s; using the posix engine", error->message);
    return &posix_backend;
}
