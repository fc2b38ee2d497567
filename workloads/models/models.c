#include "workloads/models/models.h"

#include <ctype.h>
#include <math.h>

#include "config/base/words.h"
#include "config/limits.h"

#define CHECKPOINT_BYTES_PER_PARAMETER 14
#define WEIGHT_BYTES_PER_PARAMETER 2

/* RUN_RULES.md gives the source of each figure. */
const struct language_model models[] = {
    {"llama3-8b", 104.70, 131072}, {"llama3-70b", 911.21, 327680},
    {"llama3-405b", 5292, 516096}, {"llama3-1t", 18e12 / GIB, 0},
    {"qwen3-32b", 0, 262144},      {"gpt-oss-120b", 0, 73728},
    {"deepseek-v3", 0, 70272},     {0}};

static double bytes_of(const struct language_model *model, enum model_part part)
{
    const double bytes = model->checkpoint_gibibytes * GIB;
    return part == MODEL_WEIGHTS
               ? bytes * WEIGHT_BYTES_PER_PARAMETER / CHECKPOINT_BYTES_PER_PARAMETER
               : bytes;
}

bool model_parse_size(const char *text, enum model_part part, uint64_t *bytes, struct error *error)
{
    const uint64_t max_bytes = part == MODEL_WEIGHTS ? MAX_JOB_BYTES : MAX_CHECKPOINT_BYTES;
    unsigned index = 0;
    if (parse_choice(text, CHOICES(models), &index, error)) {
        *bytes = (uint64_t)bytes_of(&models[index], part);
        if (!*bytes)
            return refuse(error, "bad-value",
                          "the weights of %s come in several sizes; give the size of yours in "
                          "place of the name, such as 65G",
                          models[index].name);
    } else if (!isdigit((unsigned char)*text)) {
        return refuse(error, "not-a-choice", "%s, nor a size such as 2G", error->message);
    } else if (!parse_size(text, bytes, error)) {
        return false;
    }
    if (*bytes >= 4 * KIB && *bytes <= max_bytes)
        return true;
    return refuse(error, "bad-value",
                  "%.80s is a size of %s, which is outside 4 KiB to %s; give a size such as 2G, or "
                  "a model such as llama3-8b or llama3-70b",
                  text, format_size((double)*bytes).text, format_size((double)max_bytes).text);
}

bool model_parse_kv_bytes(const char *name, uint64_t *bytes_per_token, struct error *error)
{
    unsigned index = 0;
    if (!parse_choice(name, CHOICES(models), &index, error))
        return refuse(error, "not-a-choice",
                      "%s; for another, set bytes-per-token in a workload file", error->message);
    *bytes_per_token = models[index].kv_bytes_per_token;
    if (*bytes_per_token)
        return true;
    return refuse(error, "bad-value",
                  "%s has no published KV cache; name another model, or set bytes-per-token in a "
                  "workload file",
                  models[index].name);
}

const char *model_of_size(enum model_part part, double bytes)
{
    for (const struct language_model *model = models; model->name; model++)
        if (fabs(bytes_of(model, part) / bytes - 1) < 0.001)
            return model->name;
    return NULL;
}

struct label model_size_text(enum model_part part, uint64_t bytes)
{
    const char *name = model_of_size(part, (double)bytes);
    const struct label size = format_size((double)bytes);
    return name ? label_of("%s (%s)", name, size.text) : size;
}

const char *model_with_kv_bytes(uint64_t bytes_per_token)
{
    const struct language_model *model = models;
    while (model->name && model->kv_bytes_per_token != bytes_per_token)
        model++;
    return model->name;
}
