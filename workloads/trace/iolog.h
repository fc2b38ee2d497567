/* One of fio's I/O logs, of version 2 or 3. It stands for one run of one job. */
#pragma once

#include "workloads/trace/opening.h"

struct iolog_line {
    bool is_understood;
    unsigned action;
    const char *name; /* of the file, as the log spells it */
    uint64_t offset_bytes, bytes;
};

/* Enough to show a queue being filled. */
#define FIRST_TRANSFERS 64

struct iolog_pace {
    uint64_t count;
    double first_s[FIRST_TRANSFERS], last_s;
};

struct iolog {
    uint32_t version; /* 0 until its header has been seen */
    double clock_s;
    bool is_timed;
    void *added_names;
    void *openings; /* by path */
    struct iolog_line line;
    double start_s; /* when it last opened a file before its first transfer */
    struct iolog_pace reads, writes;
    double moved_bytes;
    uint64_t longest_bytes, second_longest_bytes; /* of its transfers */
};

/* The version that the line announces, or 0 if it is no header. */
uint32_t iolog_version_in(const char *line);
/* Whether a header has been written into the middle of the line. */
bool iolog_header_ends(char *line);
/* Takes the line in hand, and sets the clock by it if it is understood. */
void iolog_take(struct iolog *log, char *line);
/* Follows the line in hand; a relative path starts at `folder`. False if it is not understood. */
bool iolog_follow(struct iolog *log, struct trace *trace, const char *folder);
/* Whether one transfer is so unlike the rest that its length must be two numbers run together. */
bool iolog_has_torn_length(const struct iolog *log);
/* Whether its times show a job that kept one request in flight. */
bool iolog_is_one_at_a_time(const struct iolog *log);
void iolog_close(struct iolog *log);
