/* The form of strace's lines, whichever of its options made them. */
#pragma once

#include "workloads/trace/trace.h"

enum stamp { NO_STAMP, TIME_OF_DAY, SINCE_1970, SINCE_LAST_LINE };

/* What stands before the call. */
struct leader {
    uint32_t task; /* 0 if there is none */
    enum stamp stamp;
    double seconds;
    bool has_fraction;
};

/* Returns the rest of the line. */
char *leader_parse(char *line, struct leader *leader);

#define MAX_ARGUMENTS 6

/* Its texts lie in the line. An argument that it lacks is NULL. */
struct call {
    char *arguments[MAX_ARGUMENTS];
    char *result;
    int64_t value; /* negative if the call failed or never returned */
    double took_s; /* NAN if the log does not say */
};

/* The length of the call's name; 0 if `text` does not start like a call. */
size_t call_name_length(const char *text);
/* Cuts up what follows the name's bracket. */
bool call_parse(char *text, struct call *call);

/* The path in "a string", or in 3</an annotation>. NULL if there is none. The caller frees it. */
char *argument_string(const char *argument);
char *argument_annotation(const char *argument);
bool argument_is_annotated(const char *argument);
/* What follows `key` in a structure, or NULL. */
const char *argument_member(const char *argument, const char *key);
