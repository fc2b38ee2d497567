/* One line of a trace of requests: a JSON object. A week of those holds some fifty million ids, and
 * a JSON library would make an object of each. */
#pragma once

#include "workloads/inference/prefix_tree.h"

struct request_line {
    double timestamp, input_length;
    struct block_ids ids; /* Its array serves line after line, and the caller frees it. */
};

/* A comment, a fence of Markdown, or a bracket around the lines. */
bool request_line_is_aside(const char *line);
/* The error says what is wrong, but not where. */
bool request_line_read(struct request_line *request, const char *line, struct error *error);
