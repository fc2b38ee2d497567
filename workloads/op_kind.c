#include "workloads/op_kind.h"

const char *const io_call_names[] = {
    [IO_OPEN] = "open",    [IO_READ] = "read",     [IO_WRITE] = "write",   [IO_FSYNC] = "fsync",
    [IO_CLOSE] = "close",  [IO_STAT] = "stat",     [IO_ACCESS] = "access", [IO_FSTAT] = "fstat",
    [IO_LIST] = "listing", [IO_RENAME] = "rename", [IO_UNLINK] = "unlink", [IO_MKDIR] = "mkdir"};

const struct op_kind_spec op_kinds[OP_KIND_COUNT + 1] = {
    [OP_READ] = {"read", .call = IO_READ},
    [OP_WRITE] = {"write", .call = IO_WRITE},
    [OP_RANDOM_READ] = {"random-read", IO_READ, .is_random = true},
    [OP_RANDOM_WRITE] = {"random-write", IO_WRITE, .is_random = true},
    [OP_MMAP_READ] = {"mmap-read", IO_READ, .maps = true},
    [OP_READ_FILE] = {"read-file", IO_READ, .is_whole_file = true},
    [OP_APPEND] = {"append", IO_WRITE, .is_scratch = true},
    [OP_CREATE] = {"create", IO_WRITE, .is_whole_file = true, .is_scratch = true},
    [OP_STAT] = {"stat", .call = IO_STAT},
    [OP_ACCESS] = {"access", .call = IO_ACCESS},
    [OP_LIST] = {"list", .call = IO_LIST},
    [OP_RENAME] = {"rename", IO_RENAME, .is_scratch = true},
    [OP_UNLINK] = {"unlink", IO_UNLINK, .is_scratch = true},
};
