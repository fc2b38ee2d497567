#include "workloads/element.h"

#include "workloads/layout.h"

struct element element_at(const struct element *parent, xmlNode *node)
{
    return (struct element){node, parent->file, parent->error};
}

bool element_locate(const struct element *at, const char *attribute)
{
    return fail_at(at->error, "%s:%ld: <%s>%s%s", at->file, xmlGetLineNo(at->node), at->node->name,
                   *attribute ? " " : "", attribute);
}

bool element_has(const struct element *at, const char *attribute)
{
    return xmlHasProp(at->node, BAD_CAST attribute) != NULL;
}

bool element_stands_alone(const struct element *at)
{
    if (xmlChildElementCount(at->node->parent) == 1)
        return true;
    return reject(
        at, "", "this must be the workload's only element; put the others in a file of their own");
}

/* Names become folder names and words in tables. */
bool name_is_plain(const char *text)
{
    bool plain = isalnum((unsigned char)*text) && strlen(text) < NAME_SIZE;
    for (const char *c = text; *c; c++)
        plain = plain && (isalnum((unsigned char)*c) || *c == '_' || *c == '-');
    return plain;
}

bool read_name(const struct element *at, const char *attribute, char name[NAME_SIZE])
{
    AUTO_FREE char *text = xml_attribute(at->node, attribute);
    if (!text)
        return true;
    text_copy(name, NAME_SIZE, text);
    if (name_is_plain(text))
        return true;
    return reject(at, attribute,
                  "'%.80s' must be 1 to %d unaccented letters, digits, _ or -, and start "
                  "with a letter or digit",
                  text, NAME_SIZE - 1);
}

bool read_count(const struct element *at, const char *attribute, uint32_t min, uint32_t max,
                uint32_t *count)
{
    AUTO_FREE char *text = xml_attribute(at->node, attribute);
    uint64_t value = 0;
    if (!text)
        return true;
    if (!parse_count(text, &value, at->error))
        return element_locate(at, attribute);
    *count = (uint32_t)value;
    if (value >= min && value <= max)
        return true;
    return reject(at, attribute, "%s is outside %u to %u", text, min, max);
}

bool read_decimal(const struct element *at, const char *attribute, double min, double max,
                  double *value)
{
    AUTO_FREE char *text = xml_attribute(at->node, attribute);
    if (!text)
        return true;
    if (!parse_decimal(text, value, at->error))
        return element_locate(at, attribute);
    if (*value >= min && *value <= max)
        return true;
    return reject(at, attribute, "%.80s is outside %.7g to %.7g", text, min, max);
}

bool read_size(const struct element *at, const char *attribute, uint32_t grain, uint64_t max,
               uint64_t *bytes)
{
    AUTO_FREE char *text = xml_attribute(at->node, attribute);
    if (!text)
        return true;
    if (!parse_size(text, bytes, at->error))
        return element_locate(at, attribute);
    if (*bytes && *bytes <= max && *bytes % grain == 0)
        return true;
    return grain > 1
               ? reject(at, attribute, "%.80s must be a multiple of %u bytes, from that to %s",
                        text, grain, format_size((double)max).text)
               : reject(at, attribute, "%.80s is outside 1 B to %s", text,
                        format_size((double)max).text);
}

bool read_choice(const struct element *at, const char *attribute, struct choices names,
                 unsigned *choice)
{
    AUTO_FREE char *text = xml_attribute(at->node, attribute);
    return !text || parse_choice(text, names, choice, at->error) || element_locate(at, attribute);
}

bool read_time(const struct element *at, const char *attribute, uint64_t min_ns, uint64_t max_ns,
               uint64_t *ns)
{
    AUTO_FREE char *text = xml_attribute(at->node, attribute);
    if (!text)
        return true;
    if (!parse_time(text, ns, at->error))
        return element_locate(at, attribute);
    if (*ns >= min_ns && *ns <= max_ns)
        return true;
    return reject(at, attribute, "%.80s is outside %g s to %g s; a time takes us, ms, s, m or h",
                  text, seconds_of(min_ns), seconds_of(max_ns));
}

bool read_file_count(const struct element *at, struct file_set *files)
{
    uint32_t directories = 0;
    if (!read_count(at, "directories", 1, MAX_FILES_OF_SET, &directories) ||
        !read_count(at, "per-directory", 1, MAX_FILES_OF_SET, &files->per_directory) ||
        !read_count(at, "compress-percent", 0, 100, &files->compress_percent))
        return false;
    const uint64_t count = (uint64_t)directories * files->per_directory;
    files->count = (uint32_t)count;
    if (count <= MAX_FILES_OF_SET)
        return true;
    return reject(
        at, "",
        "%" PRIu64
        " files per instance is above the limit of %d; lower directories or per-directory",
        count, MAX_FILES_OF_SET);
}
