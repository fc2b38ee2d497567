#include "workloads/op_kind.h"

const char *const io_call_names[] = {"open", "read", "write", "fsync", "close", "stat", "access"};

const struct op_kind_spec op_kinds[OP_KIND_COUNT + 1] = {
    [OP_READ] = {"read", IO_READ, false},
    [OP_WRITE] = {"write", IO_WRITE, false},
    [OP_RANDOM_READ] = {"random-read", IO_READ, true},
    [OP_RANDOM_WRITE] = {"random-write", IO_WRITE, true},
    [OP_STAT] = {"stat", IO_STAT, false},
    [OP_ACCESS] = {"access", IO_ACCESS, false}};
