/* The kinds of op that a workload can ask for, in one table. */
#pragma once

#include "config/base/text.h"

/* The calls that ops are made of. */
enum io_call {
    IO_OPEN,
    IO_READ,
    IO_WRITE,
    IO_FSYNC,
    IO_CLOSE,
    IO_STAT,
    IO_ACCESS,
    IO_FSTAT,
    IO_LIST,
    IO_RENAME,
    IO_UNLINK,
    IO_MKDIR
};

extern const char *const io_call_names[];

/* The transfers come first, so that they can index a stream's open files. */
enum op_kind {
    OP_READ,
    OP_WRITE,
    OP_RANDOM_READ,
    OP_RANDOM_WRITE,
    OP_MMAP_READ,
    OP_READ_FILE,
    OP_APPEND,
    OP_CREATE,
    OP_STAT,
    OP_ACCESS,
    OP_LIST,
    OP_RENAME,
    OP_UNLINK,
    OP_KIND_COUNT
};

#define TRANSFER_KIND_COUNT OP_STAT

struct op_kind_spec {
    const char *name;   /* in workload files and results */
    enum io_call call;  /* the one that does its work */
    bool is_random;     /* it picks its offsets, instead of walking through the file */
    bool maps;          /* it reads through a mapping */
    bool is_whole_file; /* one op takes the file from open to close */
    bool is_scratch; /* it works on files of the stream's own making, and leaves the set's alone */
};

extern const struct op_kind_spec op_kinds[OP_KIND_COUNT + 1];

static inline bool op_transfers(enum op_kind kind)
{
    return kind < TRANSFER_KIND_COUNT;
}

static inline bool op_writes(enum op_kind kind)
{
    return op_kinds[kind].call == IO_WRITE;
}

/* Whether each op is one transfer of its full size within a file of the set. */
static inline bool op_walks_files(enum op_kind kind)
{
    return op_transfers(kind) && !op_kinds[kind].is_scratch && !op_kinds[kind].is_whole_file;
}
