#include "engine/store/bucket/profile.h"

#include <ctype.h>

#include "config/base/files.h"
#include "config/limits.h"
#include "config/tags.h"
#include "engine/host/spawn.h"
#include "engine/store/bucket/address.h"

/* What servers that know no regions expect. */
#define USUAL_REGION "us-east-1"
#define MAX_KEY_BYTES 256
#define MAX_TOKEN_BYTES 8192
#define MAX_REGION_BYTES 64

/* One profile's lines in the two files. */
struct profile {
    const char *name;
    char *credentials_path;
    struct tags values;
    bool exists;
};

static void profile_free(struct profile *profile)
{
    free(profile->credentials_path);
    tags_free(&profile->values);
}

/* NULL if it is unset or empty. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static char *path_of(const char *variable_name, const char *file)
{
    if (variable(variable_name))
        return xstrdup(variable(variable_name));
    return xasprintf("%s/.aws/%s", text_or(variable("HOME"), ""), file);
}

/* "[NAME]" or, as the config file has it, "[profile NAME]" */
static bool starts_profile(char *line, const char *name)
{
    *strchrnul(line, ']') = 0;
    line = text_trim(line + 1);
    if (strncasecmp(line, "profile", strlen("profile")) == 0 &&
        isblank((unsigned char)line[strlen("profile")]))
        line = text_trim(line + strlen("profile"));
    return text_equal(line, name);
}

static void read_value(struct profile *profile, char *line)
{
    char *value = strpbrk(line, "=:");
    if (!value || *line == '#' || *line == ';')
        return;
    *value++ = 0;
    /* No key has a blank or a quote in it, so what follows one is a comment. */
    value += strspn(value, " \t\"'");
    value[strcspn(value, " \t\"'")] = 0;
    AUTO_FREE char *key = text_lower_case(text_trim(line));
    if (*value && !tags_value(profile->values, key))
        *APPEND(profile->values) = (struct tag){xstrdup(key), xstrdup(value)};
}

static bool read_file(struct profile *profile, const char *path, struct error *error)
{
    if (access(path, F_OK) < 0)
        return true;
    AUTO_FREE char *text = file_read_text(path, MAX_INPUT_BYTES, error);
    if (!text)
        return false;
    bool is_ours = false;
    for (char *rest = text, *line; (line = text_next_line(&rest));) {
        line = text_trim(line);
        if (*line == '[')
            is_ours = starts_profile(line, profile->name);
        else if (is_ours)
            read_value(profile, line);
        profile->exists |= is_ours;
    }
    return true;
}

static bool load(struct profile *profile, struct error *error)
{
    AUTO_FREE char *config_path = path_of("AWS_CONFIG_FILE", "config");
    profile->name = text_or(variable("AWS_PROFILE"), "default");
    profile->credentials_path = path_of("AWS_SHARED_CREDENTIALS_FILE", "credentials");
    if (!read_file(profile, profile->credentials_path, error) ||
        !read_file(profile, config_path, error))
        return false;
    if (variable("AWS_PROFILE") && !profile->exists)
        return refuse(error, "no-keys",
                      "AWS_PROFILE is %.80s, but neither %s nor %s has a profile of that name; "
                      "correct the name, or unset AWS_PROFILE",
                      profile->name, profile->credentials_path, config_path);
    return true;
}

/* They go into headers, where a line end would start another. */
static bool is_one_word(const char *text, size_t max_bytes)
{
    for (const char *at = text; at && *at; at++)
        if (!isgraph((unsigned char)*at))
            return false;
    return !text || strlen(text) <= max_bytes;
}

/* All three come from one place, so that a session's token never meets another's keys. */
static bool choose_keys(struct credentials *keys, const struct profile *profile,
                        struct error *error)
{
    const bool from_variables = variable("AWS_ACCESS_KEY_ID") || variable("AWS_SECRET_ACCESS_KEY");
    if (from_variables)
        *keys = (struct credentials){text_clone(variable("AWS_ACCESS_KEY_ID")),
                                     text_clone(variable("AWS_SECRET_ACCESS_KEY")),
                                     text_clone(variable("AWS_SESSION_TOKEN"))};
    else
        *keys =
            (struct credentials){text_clone(tags_value(profile->values, "aws_access_key_id")),
                                 text_clone(tags_value(profile->values, "aws_secret_access_key")),
                                 text_clone(tags_value(profile->values, "aws_session_token"))};
    if (!keys->key_id || !keys->secret)
        return refuse(
            error, "no-keys",
            "a bucket needs two keys, and aiload found %s; set both AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or put both in the profile [%.80s] of %s. aiload "
            "fetches no keys by itself, so for a role or single sign-on, use aws "
            "configure export-credentials",
            keys->key_id || keys->secret ? "only one" : "none", profile->name,
            profile->credentials_path);
    if (!is_one_word(keys->key_id, MAX_KEY_BYTES) || strlen(keys->secret) > MAX_KEY_BYTES ||
        strpbrk(keys->secret, "\r\n") || !is_one_word(keys->token, MAX_TOKEN_BYTES))
        return refuse(error, "bad-keys",
                      "a key or the session token in %s is too long, or has a space or a line end "
                      "in it; copy it again",
                      from_variables ? "the AWS variables" : profile->credentials_path);
    return true;
}

static bool choose_endpoints(struct bucket *bucket, const struct store_options *options,
                             const struct profile *profile, struct error *error)
{
    AUTO_FREE char *typed = strings_join(&options->endpoints, ",");
    const struct {
        const char *origin, *list;
    } sources[] = {{"--endpoint", *typed ? typed : NULL},
                   {"AWS_ENDPOINT_URL_S3", variable("AWS_ENDPOINT_URL_S3")},
                   {"AWS_ENDPOINT_URL", variable("AWS_ENDPOINT_URL")},
                   {"the profile's endpoint_url", tags_value(profile->values, "endpoint_url")}};
    EACH_IN_ARRAY(source, sources) {
        if (!source->list)
            continue;
        if (!address_add_endpoints(bucket, source->list, source->origin, error))
            return false;
        break;
    }
    if (!bucket->endpoints.count)
        return refuse(error, "no-endpoint",
                      "name the server of %s with --endpoint or AWS_ENDPOINT_URL, as in "
                      "http://127.0.0.1:9000. aiload has no default, so that it never loads a "
                      "server that you did not mean",
                      bucket->location);
    return true;
}

static bool choose_region(struct bucket *bucket, const struct profile *profile, struct error *error)
{
    const char *region = text_or(variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"));
    region = text_or(region, text_or(tags_value(profile->values, "region"), USUAL_REGION));
    if (!is_one_word(region, MAX_REGION_BYTES) || strpbrk(region, "/,"))
        return refuse(
            error, "wrong-region",
            "'%.80s' is not the name of a region; set AWS_REGION to one such as " USUAL_REGION,
            region);
    bucket->facts.region = xstrdup(region);
    return true;
}

/* The portable build brings its own libcurl, which knows only the machine that it was built on. */
static const char *system_authorities(void)
{
    static const char *const paths[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem"};
    EACH_IN_ARRAY(path, paths)
        if (access(*path, R_OK) == 0)
            return *path;
    return NULL;
}

static bool choose_authorities(struct bucket *bucket, const struct store_options *options,
                               const struct profile *profile, struct error *error)
{
    const char *path = text_or(options->ca_file, variable("AWS_CA_BUNDLE"));
    path = text_or(path, text_or(tags_value(profile->values, "ca_bundle"), system_authorities()));
    if (path && bucket->facts.tls && access(path, R_OK) < 0)
        return refuse(error, "unreadable", "cannot read the certificate authorities in %s: %m",
                      path);
    bucket->ca_file = text_clone(path);
    return true;
}

bool profile_apply(struct bucket *bucket, const struct store_options *options, struct error *error)
{
    AUTO(strings) secrets = strings_of(
        "AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_SECURITY_TOKEN", " ");
    EACH(name, secrets)
        spawn_withhold(*name);
    AUTO(profile) profile = {0};
    bucket->encrypts = options->sse;
    return load(&profile, error) && choose_endpoints(bucket, options, &profile, error) &&
           choose_keys(&bucket->credentials, &profile, error) &&
           choose_region(bucket, &profile, error) &&
           choose_authorities(bucket, options, &profile, error);
}
