/* Reading the attributes of a workload file. Each reader leaves its target alone when the attribute
 * is absent, and refuses a bad value with its file, line, element and attribute. */
#pragma once

#include "config/base/xml.h"
#include "workloads/workload.h"

struct element {
    xmlNode *node;
    const char *file;
    struct error *error;
};

struct element element_at(const struct element *parent, xmlNode *node);
/* Puts the place before the error's message, and yields false. `attribute` may be "". */
bool element_locate(const struct element *at, const char *attribute);
#define reject(at, attribute, ...)                                                                 \
    (refuse((at)->error, "bad-workload", __VA_ARGS__), element_locate(at, attribute), false)

bool element_has(const struct element *at, const char *attribute);
/* Refuses an element that has others beside it. */
bool element_stands_alone(const struct element *at);
bool name_is_plain(const char *text); /* as read_name requires */
bool read_name(const struct element *at, const char *attribute, char name[NAME_SIZE]);
bool read_count(const struct element *at, const char *attribute, uint32_t min, uint32_t max,
                uint32_t *count);
bool read_decimal(const struct element *at, const char *attribute, double min, double max,
                  double *value);
/* A multiple of `grain`, from that up to `most`. */
bool read_size(const struct element *at, const char *attribute, uint32_t grain, uint64_t max,
               uint64_t *bytes);
bool read_time(const struct element *at, const char *attribute, uint64_t min_ns, uint64_t max_ns,
               uint64_t *ns);
bool read_choice(const struct element *at, const char *attribute, struct choices names,
                 unsigned *choice);
/* What every <files> has: their number, and how far they compress. */
bool read_file_count(const struct element *at, struct file_set *files);
