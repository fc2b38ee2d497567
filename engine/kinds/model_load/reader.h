/* One of the threads that load a server's model. It takes its own part of each shard, in order. */
#pragma once

#include "engine/load/caller.h"

/* Verifying has its own, so that it takes none of a load's time. */
enum load_pass { PASS_EVICT, PASS_LOAD, PASS_VERIFY };

struct reader {
    struct caller caller;
    uint32_t number; /* among its server's */
    const atomic_bool *stops;
    struct io_mapping mapping; /* of a file */
    struct exchange exchange;  /* of an object */
    bool has_failed;
};

/* Those of the point's store. */
struct read_pattern reader_pattern(const struct point_setup *setup);

/* All three are for the reader's own thread. */
void reader_enter(struct reader *reader, int node);
void reader_make_pass(struct reader *reader, enum load_pass pass);
void reader_leave(struct reader *reader);
