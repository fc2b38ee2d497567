/* What the threads of one pool count: its tally, and its sums for each second. The caller holds
 * the pool's lock. */
#pragma once

#include "engine/load/stream.h"

struct accounting {
    struct tally *tally;
    struct second_tally *seconds;
    uint64_t seconds_held, seconds_taken;
};

/* Makes room for the window's seconds, so that no op has to. */
void accounting_open(struct accounting *accounting, const struct window *window);
/* Counts the stream's op and moves it on. `failure` describes the op if it failed. */
void accounting_credit(struct accounting *accounting, const struct window *window,
                       struct stream *stream, const struct op_timing *timing, const char *failure);
/* Counts so much of the stream's op as an op of its own. */
void accounting_credit_part(struct accounting *accounting, const struct window *window,
                            struct stream *stream, uint64_t size_bytes,
                            const struct op_timing *timing);
/* Adds one second of each component to `components`. Seconds are taken once, in order. */
void accounting_take_second(struct accounting *accounting, uint64_t second,
                            struct second_tally *components);
void accounting_free(struct accounting *accounting);

/* What one thread has used of a CPU, and waited for one, since the window began. Each reads its own
 * account: by the time that another could, it may have ended. */
struct cpu_account {
    bool is_open;
    double waited_ns, used_ns; /* by then */
};

void cpu_account_follow(struct cpu_account *account, uint64_t now_ns, uint64_t start_ns);
double cpu_account_wait_ns(const struct cpu_account *account);
double cpu_account_used_ns(const struct cpu_account *account);
