#include "workloads/inference/request_line.h"

#include "workloads/random.h"

/* Each of these takes the place where its text should start. It returns the place after it and any
 * blanks, or NULL if the text there is something else. */

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static const char *skip_sign(const char *at, char sign)
{
    return at && *at == sign ? skip_blanks(at + 1) : NULL;
}

static const char *skip_string(const char *at)
{
    if (*at != '"')
        return NULL;
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return skip_sign(at, '"');
}

/* Of a key that aiload does not use. Only its brackets and quotes need be in order. */
static const char *skip_value(const char *start)
{
    const char *at = start;
    for (size_t depth = 0; at && (depth || !strchr(",]}", *at));) {
        if (!*at)
            return NULL;
        depth += *at == '[' || *at == '{';
        depth -= *at == ']' || *at == '}';
        at = *at == '"' ? skip_string(at) : at + 1;
    }
    return at == start ? NULL : at;
}

/* Some exporters put numbers in quotes. */
static const char *read_number(const char *at, double *value)
{
    const bool is_quoted = *at == '"';
    const char *start = at + is_quoted;
    char *end = NULL;
    *value = strtod(start, &end);
    if (end == start || !isfinite(*value))
        return NULL;
    return is_quoted ? skip_sign(end, '"') : skip_blanks(end);
}

/* An id may be a number of any length, or a text. Only whether two are equal matters. Numbers
 * below 2^32, as the published traces have, stay exact. Others are hashed, which gives a false hit
 * to about one in 10,000 of a million different prompts. */
static const char *read_id(const char *at, uint32_t *id)
{
    const bool is_quoted = *at == '"';
    const char *start = at += is_quoted;
    uint64_t hash = 0;
    uint64_t number = 0;
    for (; is_quoted ? *at && *at != '"' : (*at >= '0' && *at <= '9') || *at == '-'; at++) {
        hash = (hash + (unsigned char)*at) * GOLDEN_RATIO_64;
        const bool is_small = number <= UINT32_MAX && *at >= '0' && *at <= '9';
        number = is_small ? 10 * number + (uint64_t)(*at - '0') : UINT64_MAX;
    }
    *id = (uint32_t)(number <= UINT32_MAX ? number : random_mix(hash) >> 32);
    if (at == start)
        return NULL;
    return is_quoted ? skip_sign(at, '"') : skip_blanks(at);
}

static const char *read_ids(const char *at, struct block_ids *ids)
{
    ids->count = 0;
    at = skip_sign(at, '[');
    if (!at || *at == ']')
        return skip_sign(at, ']');
    for (;; at = skip_blanks(at + 1)) {
        at = read_id(at, PUSH(*ids));
        if (!at || *at != ',')
            return skip_sign(at, ']');
    }
}

enum key { KEY_TIMESTAMP, KEY_INPUT_LENGTH, KEY_HASH_IDS, KEY_OTHER };
static const char *const key_names[] = {"timestamp", "input_length", "hash_ids"};

static enum key key_at(const char *quote)
{
    enum key key = 0;
    while (key < KEY_OTHER &&
           (strncasecmp(quote + 1, key_names[key], strlen(key_names[key])) != 0 ||
            quote[1 + strlen(key_names[key])] != '"'))
        key++;
    return key;
}

static const char *read_value(const char *at, enum key key, struct request_line *request)
{
    if (key == KEY_HASH_IDS)
        return read_ids(at, &request->ids);
    if (key == KEY_OTHER)
        return skip_value(at);
    return read_number(at, key == KEY_TIMESTAMP ? &request->timestamp : &request->input_length);
}

static bool refuse_form(const char *line, struct error *error)
{
    AUTO_FREE char *start = xstrndup(line, 40);
    return refuse(error, "bad-trace",
                  "this line, which starts with '%s', is not one whole JSON object; a trace has "
                  "an object on each line, with timestamp, input_length and hash_ids, and "
                  "`jq -c '.[]'` makes that of a JSON array",
                  start);
}

bool request_line_is_aside(const char *line)
{
    const char *at = skip_blanks(line);
    return *at == '#' || text_starts_with(at, "```") ||
           ((*at == '[' || *at == ']') && !*skip_blanks(at + 1));
}

bool request_line_read(struct request_line *request, const char *line, struct error *error)
{
    bool has[KEY_OTHER + 1] = {false};
    const char *at = skip_sign(skip_blanks(line), '{');
    for (bool has_more = at && *at != '}'; has_more; at = has_more ? skip_sign(at, ',') : at) {
        const char *value = skip_sign(skip_string(at), ':');
        if (!value)
            return refuse_form(line, error);
        const enum key key = key_at(at);
        at = read_value(value, key, request);
        if (!at && key != KEY_OTHER)
            return refuse(error, "bad-trace", "%s is not %s", key_names[key],
                          key == KEY_HASH_IDS    ? "a whole list of ids, such as [0, 1, 2]"
                          : key == KEY_TIMESTAMP ? "a number, such as the milliseconds since 1970"
                                                 : "a number");
        has[key] = true;
        has_more = at && *at == ',';
    }
    at = skip_sign(at, '}');
    if (!at || *skip_blanks(at + (*at == ',')))
        return refuse_form(line, error);
    for (enum key key = 0; key < KEY_OTHER; key++)
        if (!has[key])
            return refuse(error, "bad-trace",
                          "this request has no %s; each needs timestamp, input_length and hash_ids",
                          key_names[key]);
    return true;
}
