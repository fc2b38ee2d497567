/* Numbers, sizes and times, as people type and read them. */
#pragma once

#include <math.h>
#include <time.h>

#include "config/base/error.h"

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define TIB (1024 * GIB)
#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

__extension__ typedef unsigned __int128 uint128_t;

/* Each takes the whole text or refuses it. A decimal comma is read unless it could group digits. */
bool parse_count(const char *text, uint64_t *count, struct error *error);
bool parse_decimal(const char *text, double *value, struct error *error);
bool parse_size(const char *text, uint64_t *bytes, struct error *error);
bool parse_time(const char *text, uint64_t *ns, struct error *error);
/* The names in a table whose rows are, or start with, a name. A NULL name ends it. */
struct choices {
    const void *rows;
    size_t row_size;
};
#define CHOICES(table) ((struct choices){table, sizeof *(table)})

static inline const char *choice_name(struct choices choices, unsigned index)
{
    return *(const char *const *)((const char *)choices.rows + index * choices.row_size);
}

/* Finds `text` among them, in any case. */
bool parse_choice(const char *text, struct choices choices, unsigned *index, struct error *error);

/* A short text returned by value, for use as `format_size(n).text` within one expression. */
struct label {
    char text[96];
};

PRINTF_LIKE(1) struct label label_of(const char *format, ...);
/* These give "-" for NAN, which stands for a figure that was not measured. */
struct label format_number(double value, int decimals);
struct label format_percent(double fraction);
struct label format_size(double bytes);
struct label format_size_option(uint64_t bytes);    /* exactly, as an option takes it: "20G" */
struct label format_throughput(double bytes_per_s); /* in GB/s, of 10^9 bytes */
struct label format_duration(double seconds);
struct label format_seconds(double seconds); /* to three digits, for a time that is the answer */
struct label format_utc(time_t time);
#define REQUESTS_METRIC "Requests a minute"
#define TRACE_METRIC "Percent of the trace's speed"
/* "1 AI_Job", "3 accelerators". `metric` is a workload's unit of load, in the plural. */
struct label load_text(uint64_t load, const char *metric);

static inline double seconds_of(uint64_t ns)
{
    return (double)ns / (double)NS_PER_S;
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}
