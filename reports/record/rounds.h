/* What a sweep with --until measures: rounds, each with as many slices of every variant. */
#pragma once

#include "reports/measure/point.h"

#define ROUNDS_FILE "rounds.jsonl"
/* Some seven hours of short slices, and well within the size of a file that aiload reads. */
#define MAX_SLICES 20000
/* Before so many, a narrow interval may be luck. Fewer do where they span minutes, since rounds so
 * far apart are less alike. */
#define MIN_ROUNDS 20
#define MIN_LONG_ROUNDS 6

/* What a slice left to be written when its window closed. */
struct flush {
    double seconds;
    double bytes; /* NAN where no drive counts them */
};

struct slice {
    uint64_t variant; /* from 0, the reference */
    uint64_t build;   /* the number of the file system that it ran on; 0 if the sweep made none */
    double achieved;  /* the share of its rate that the worst component kept up */
    struct flush flush;
    struct point point; /* without its components, histograms or timeline */
};

struct round {
    double slice_s; /* the length of each slice's window */
    double took_s;  /* with all the building, checking and flushing */
    DECLARE_LIST(slices, struct slice) slices;
};
DECLARE_FIELDS(round);
DECLARE_LIST(rounds, struct round);
DECLARE_FIELDS(rounds);

struct slice slice_of(const struct point *point, struct flush flush);
size_t rounds_slices(struct rounds rounds);
/* The time that they took. */
double rounds_seconds(struct rounds rounds);
/* The least time that long slices of so many variants need, with their warm-up and flushing. */
double rounds_long_seconds(double slice_s, size_t variants);
/* Borrows those to judge by. Once slices are lengthened, the long ones take over as soon as there
 * are enough. */
struct rounds rounds_to_judge(struct rounds all);

/* Appends those in a sweep's folder, which may have none yet. Each must have slices of the variants
 * with these numbers. A last line that a crash tore is left out, and `whole_bytes` gets the size of
 * the rest. */
bool rounds_load(const char *folder, struct counts variants, struct rounds *rounds,
                 uint64_t *whole_bytes, struct error *error);
/* Durably adds a line after the first `whole_bytes`, and counts it there. */
bool round_store(const char *folder, const struct round *round, uint64_t *whole_bytes,
                 struct error *error);
