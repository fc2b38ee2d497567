#include "workloads/dlio/dlio.h"

#include "config/base/units.h"
#include "config/limits.h"
#include "workloads/dlio/model.h"

#include <ctype.h>
#include <fnmatch.h>

static bool has_dlio_keys(const struct keys *keys)
{
    EACH(key, *keys) {
        AUTO_FREE char *top = xstrndup(key->name, strcspn(key->name, "."));
        if (strchr(key->name, '.') && text_is_one_of(top, "dataset workflow reader"))
            return true;
    }
    return false;
}

bool dlio_is_such_a_file(const char *path, const struct bytes *content)
{
    const char *text = text_or(content->data, "");
    if (text[strspn(text, "\uFEFF \t\r\n")] == '<')
        return false;
    if (fnmatch("*.y?(a)ml", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        return true;
    AUTO(keys) keys;
    return keys_parse(&keys, content, path, IGNORED) && has_dlio_keys(&keys);
}

/* MLPerf Storage names its files as in unet3d_h100.yaml. "" if this one names no accelerator. */
static struct label accelerator_of(const char *stem)
{
    const char *last = strrchr(stem, '_');
    AUTO_FREE char *word = text_lower_case(last ? last + 1 : "");
    return label_of(
        "%s",
        fnmatch("[a-z]?([a-z])[0-9][0-9][0-9]?([0-9a-z])", word, FNM_EXTMATCH) == 0 ? word : "");
}

static struct label workload_name(const char *text)
{
    while (*text && !isalnum((unsigned char)*text))
        text++;
    struct label name = label_of("%.*s", NAME_SIZE - 1, *text ? text : "MODEL");
    for (char *at = name.text; *at; at++)
        *at = isalnum((unsigned char)*at) || *at == '-' ? (char)toupper(*at) : '_';
    return name;
}

static void list_unread(const struct keys *keys, struct strings *remarks)
{
    AUTO(strings) names = {0};
    EACH(key, *keys)
        if (!key->was_read)
            strings_add(&names, key->name);
    AUTO_FREE char *list = strings_join(&names, ", ");
    if (names.count)
        strings_addf(remarks, "these keys have no effect here: %s", list);
}

char *dlio_translate(const char *path, const struct bytes *content, struct strings *remarks,
                     struct error *error)
{
    AUTO(keys) keys;
    if (!keys_parse(&keys, content, path, error))
        return NULL;
    if (!has_dlio_keys(&keys)) {
        refuse(error, "bad-workload",
               "%s is a YAML file, but not a workload of DLIO: it has no section `dataset`, "
               "`workflow` or `reader`",
               path);
        return NULL;
    }
    if (keys_find(&keys, "defaults"))
        keys_refuse(
            &keys, "cannot-emulate", "defaults",
            "aiload does not follow Hydra to other files; give one file that has all the keys");
    const bool trains = keys_flag(&keys, "workflow.train", true);
    const bool checkpoints = keys_flag(&keys, "workflow.checkpoint", false);
    if (!trains && !checkpoints)
        keys_refuse(
            &keys, "cannot-emulate", "workflow.train",
            "with neither training nor checkpoints, there is nothing to measure; set it to True");
    AUTO_FREE char *stem = xstrndup(basename(path), strcspn(basename(path), "."));
    AUTO_TREE xmlNode *root = xml_new("workload");
    xml_set(root, "name", workload_name(keys_text(&keys, "model.name model", stem)).text);
    if (trains)
        model_add_training(root, &keys, accelerator_of(stem).text, remarks);
    if (checkpoints)
        model_add_checkpoint(root, &keys, trains, remarks);
    keys_refuse_misspelt(&keys);
    list_unread(&keys, remarks);
    return keys.has_failed ? NULL : xml_format(root->doc);
}
