/* One of fio's I/O logs, of version 2 or 3. It stands for one task. */
#pragma once

#include "workloads/trace/opening.h"

struct iolog {
    uint32_t version; /* 0 until its header has been seen */
    double clock_s;
    bool is_timed;
    void *openings; /* by path */
    char *rest;     /* of the line in hand */
};

/* The version that the line announces, or 0 if it is no header. */
uint32_t iolog_version_in(const char *line);
/* Takes the line in hand, and sets the clock by it. */
void iolog_take(struct iolog *log, char *line);
/* Follows the line in hand; a relative path starts at `folder`. False if it is not understood. */
bool iolog_follow(struct iolog *log, struct trace *trace, const char *folder);
void iolog_close(struct iolog *log, struct trace *trace);
