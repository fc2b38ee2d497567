#include "workloads/dlio/keys.h"

#include "config/base/units.h"

#include <math.h>
#include <yaml.h>

/* Far above real use. An alias can refer to its own parent, or multiply a small file. */
#define MAX_DEPTH 8
#define MAX_NODES 5000
#define MAX_COUNT 1e12
/* No two keys of DLIO that have a section are as close as this. */
#define MAX_SLIPS 2

struct walk {
    struct keys *keys;
    yaml_document_t *document;
    size_t nodes;
};

static bool is_null(const yaml_node_t *node)
{
    const char *text = (const char *)node->data.scalar.value;
    return node->type == YAML_SCALAR_NODE && (!*text || text_is_one_of(text, "~ null Null NULL"));
}

static bool add_key(struct keys *keys, const char *name, const yaml_node_t *value, size_t line)
{
    if (value->type == YAML_SCALAR_NODE &&
        strstr((const char *)value->data.scalar.value, ":\u00a0"))
        return refuse(keys->error, "bad-yaml",
                      "%s:%zu: a colon is followed by a no-break space, as text from a web page "
                      "can be; type a plain space there",
                      keys->file, value->start_mark.line + 1);
    EACH(other, *keys)
        if (text_equal(other->name, name))
            return refuse(keys->error, "bad-workload",
                          "%s:%zu: %.80s is given twice, first on line %zu; give it once",
                          keys->file, line, name, other->line);
    *APPEND(*keys) = (struct key){.name = xstrdup(name),
                                  .line = line,
                                  .value = value->type == YAML_SCALAR_NODE
                                               ? xstrdup((const char *)value->data.scalar.value)
                                               : NULL};
    return true;
}

static bool add_mapping(struct walk *walk, const yaml_node_t *mapping, const char *prefix,
                        int depth)
{
    struct keys *keys = walk->keys;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(walk->document, pair->key);
        const yaml_node_t *value = yaml_document_get_node(walk->document, pair->value);
        const size_t line = key->start_mark.line + 1;
        if (depth > MAX_DEPTH || ++walk->nodes > MAX_NODES)
            return refuse(keys->error, "too-large",
                          "%s:%zu: a workload has at most %d keys, nested at most %d deep",
                          keys->file, line, MAX_NODES, MAX_DEPTH);
        if (key->type != YAML_SCALAR_NODE || text_equal((const char *)key->data.scalar.value, "<<"))
            return refuse(
                keys->error, "bad-workload",
                "%s:%zu: aiload reads only plain keys; write out the keys that this one stands for",
                keys->file, line);
        AUTO_FREE char *word = text_lower_case((const char *)key->data.scalar.value);
        AUTO_FREE char *name = xasprintf("%s%.80s", prefix, word);
        /* Hydra saves a run's settings beneath "workload". */
        AUTO_FREE char *inner = text_equal(name, "workload") ? xstrdup("") : xasprintf("%s.", name);
        if (value->type == YAML_MAPPING_NODE ? !add_mapping(walk, value, inner, depth + 1)
                                             : !is_null(value) && !add_key(keys, name, value, line))
            return false;
    }
    return true;
}

static bool load_document(yaml_parser_t *parser, yaml_document_t *document, const struct keys *keys)
{
    if (yaml_parser_load(parser, document))
        return true;
    if (parser->error == YAML_READER_ERROR)
        return refuse(keys->error, "bad-yaml", "%s has bytes that are not text; save it as UTF-8",
                      keys->file);
    return refuse(keys->error, "bad-yaml",
                  "%s:%zu: this is not valid YAML; check the indentation, which must be of spaces, "
                  "and the colons and quotes, on this line and the one before",
                  keys->file, parser->problem_mark.line + 1);
}

/* libyaml's time grows with the square of the nesting, so that is bounded first. */
static bool check_nesting(const struct bytes *content, const struct keys *keys)
{
    size_t brackets = 0;
    for (size_t i = 0; i < content->size; i++)
        brackets += content->data[i] == '[' || content->data[i] == '{' || content->data[i] == '&';
    return brackets <= MAX_NODES ||
           refuse(keys->error, "too-large",
                  "%s has over %d brackets and anchors, which no workload needs", keys->file,
                  MAX_NODES);
}

bool keys_parse(struct keys *keys, const struct bytes *content, const char *file,
                struct error *error)
{
    *keys = (struct keys){.file = file, .error = error};
    if (!check_nesting(content, keys))
        return false;
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text_or(content->data, ""),
                                 content->size);
    bool good = true;
    for (bool has_ended = false; good && !has_ended;) {
        yaml_document_t document;
        good = load_document(&parser, &document, keys);
        if (!good)
            break;
        const yaml_node_t *root = yaml_document_get_root_node(&document);
        has_ended = !root;
        if (root && root->type == YAML_MAPPING_NODE && keys->count)
            good = refuse(
                error, "bad-workload",
                "%s:%zu: a second YAML document starts here; give each workload a file of its own",
                file, root->start_mark.line + 1);
        else if (root && root->type == YAML_MAPPING_NODE)
            good = add_mapping(&(struct walk){.keys = keys, .document = &document}, root, "", 1);
        yaml_document_delete(&document);
    }
    yaml_parser_delete(&parser);
    return good;
}

void keys_free(struct keys *keys)
{
    EACH(key, *keys) {
        free(key->name);
        free(key->value);
    }
    free(keys->items);
    strings_free(&keys->missed);
}

struct key *keys_find(const struct keys *keys, const char *names)
{
    AUTO(strings) spellings = strings_of(names, " ");
    EACH(spelling, spellings)
        EACH(key, *keys)
            if (text_equal(key->name, *spelling))
                return key;
    return NULL;
}

void keys_refuse(struct keys *keys, const char *code, const char *names, const char *format, ...)
{
    FORMATTED(reason, format);
    const struct key *key = keys_find(keys, names);
    if (keys->has_failed)
        return;
    keys->has_failed = true;
    if (key)
        refuse(keys->error, code, "%s:%zu: %s is %.80s: %s", keys->file, key->line, key->name,
               text_or(key->value, "a list"), reason);
    else
        refuse(keys->error, code, "%s: %.*s is missing: %s", keys->file, (int)strcspn(names, " "),
               names, reason);
}

const char *keys_text(struct keys *keys, const char *names, const char *otherwise)
{
    struct key *key = keys_find(keys, names);
    if (!key) {
        AUTO(strings) spellings = strings_of(names, " ");
        strings_extend(&keys->missed, &spellings);
        return otherwise;
    }
    key->was_read = true;
    if (key->value && !strstr(key->value, "${"))
        return key->value;
    keys_refuse(keys, "bad-workload", names,
                "aiload needs one plain value here, and does not fill in Hydra's references");
    return otherwise;
}

bool keys_flag(struct keys *keys, const char *names, bool otherwise)
{
    AUTO_FREE char *text = text_lower_case(keys_text(keys, names, otherwise ? "true" : "false"));
    if (!text_is_one_of(text, "true yes on 1 false no off 0"))
        keys_refuse(keys, "bad-workload", names, "it must be True or False");
    return text_is_one_of(text, "true yes on 1");
}

double keys_number(struct keys *keys, const char *names, double otherwise)
{
    const char *text = keys_text(keys, names, NULL);
    if (!text)
        return otherwise;
    AUTO(strings) groups = strings_of(text, "_"); /* as in 1_000_000 */
    AUTO_FREE char *digits = strings_join(&groups, "");
    char *end = NULL;
    const double value = strtod(digits, &end);
    if (end > digits && !*end && value >= 0 && isfinite(value))
        return value;
    keys_refuse(keys, "bad-workload", names,
                "it must be a plain number such as 250000 or 0.05, with no comma and no unit; "
                "sizes are in bytes, and times in seconds");
    return otherwise;
}

uint64_t keys_count(struct keys *keys, const char *names, uint64_t otherwise)
{
    const double value = keys_number(keys, names, (double)otherwise);
    if (value >= 1 && value <= MAX_COUNT && value == floor(value))
        return (uint64_t)value;
    keys_refuse(keys, "bad-workload", names, "it must be a whole number from 1 to %.0f", MAX_COUNT);
    return MAX(otherwise, 1);
}

static const char *last_part(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* A name of one word, such as "format" or "name", can stand in several sections. */
static bool is_slip_for(const char *name, const char *missed)
{
    if (strchr(missed, '.') && text_distance(name, missed) <= MAX_SLIPS)
        return true;
    return strchr(last_part(missed), '_') && text_equal(last_part(name), last_part(missed));
}

void keys_refuse_misspelt(struct keys *keys)
{
    EACH(key, *keys) {
        EACH(missed, keys->missed) {
            if (key->was_read || text_equal(key->name, *missed) || !is_slip_for(key->name, *missed))
                continue;
            keys->has_failed = true;
            refuse(keys->error, "bad-workload",
                   "%s:%zu: %s would have no effect, and %s is missing; check the spelling and the "
                   "indentation",
                   keys->file, key->line, key->name, *missed);
            return;
        }
    }
}
