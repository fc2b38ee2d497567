#include "config/mounts.h"

#include <arpa/inet.h>

#include "config/base/files.h"
#include "config/limits.h"

/* An address of either family as inet_ntop spells it, less brackets and zone; "" for other text. */
static struct label address_in(const char *text, size_t length)
{
    const bool bracketed = length > 2 && *text == '[' && text[length - 1] == ']';
    struct label address = label_of("%.*s", (int)length - 2 * bracketed, text + bracketed);
    *strchrnul(address.text, '%') = 0;
    const int family = strchr(address.text, ':') ? AF_INET6 : AF_INET;
    struct in6_addr bytes;
    if (inet_pton(family, address.text, &bytes) != 1 ||
        !inet_ntop(family, &bytes, address.text, sizeof address.text))
        *address.text = 0;
    return address;
}

bool mount_path_is_bucket(const char *path)
{
    return strncasecmp(path, BUCKET_SCHEME, strlen(BUCKET_SCHEME)) == 0;
}

static size_t host_name_length(const char *text)
{
    size_t length = strcspn(text, "/ \t,;");
    const char *bucket = strcasestr(text, ":" BUCKET_SCHEME);
    if (bucket && bucket < text + length)
        length = (size_t)(bucket - text);
    else if (length && text[length] == '/')
        length--; /* the colon before a path */
    if (*address_in(text, length).text)
        return length;
    length = 0;
    while (isalnum((unsigned char)text[length]) ||
           (length && text[length] && strchr("-._", text[length])))
        length++;
    return length;
}

static size_t host_prefix_length(const char *entry)
{
    const size_t length = host_name_length(entry);
    if (!length || entry[length] != ':' || mount_path_is_bucket(entry))
        return 0;
    return entry[length + 1] == '/' || mount_path_is_bucket(entry + length + 1) ? length + 1 : 0;
}

char *mount_entry_normalise(const char *entry)
{
    char *resolved = mount_path_is_bucket(entry) ? NULL : realpath(entry, NULL);
    return resolved ? resolved : xstrdup(entry);
}

const char *mount_entry_path(const char *entry)
{
    return entry + host_prefix_length(entry);
}

char *mount_entry_host(const char *entry)
{
    const size_t length = host_prefix_length(entry);
    if (length == 0)
        return NULL;
    const struct label address = address_in(entry, length - 1);
    return *address.text ? xstrdup(address.text) : xstrndup(entry, length - 1);
}

static bool is_address(const char *name)
{
    return *address_in(name, strlen(name)).text != 0;
}

bool host_is_loopback(const char *name)
{
    return strcasecmp(name, "localhost") == 0 || text_equal(name, "::1") ||
           (is_address(name) && text_starts_with(name, "127."));
}

bool host_names_match(const char *name, const char *machine)
{
    if (is_address(name) || is_address(machine))
        return text_equal(name, machine);
    if (strcasecmp(name, machine) == 0)
        return true;
    const size_t length = strcspn(name, ".");
    const bool one_is_short = !strchr(name, '.') || !strchr(machine, '.');
    return one_is_short && length == strcspn(machine, ".") &&
           strncasecmp(name, machine, length) == 0;
}

#define SEPARATORS " \t,;"

static bool starts_entry(const char *text)
{
    return *text == '/' || *text == '"' || *text == '\'' || text_starts_with(text, "./") ||
           text_starts_with(text, "../") || mount_path_is_bucket(text) || host_prefix_length(text);
}

/* Paths may hold spaces and commas, so a separator counts only where another entry starts. */
static size_t entry_length(const char *text)
{
    size_t length = 0;
    for (;;) {
        length += strcspn(text + length, SEPARATORS);
        const char *next = text + length + strspn(text + length, SEPARATORS);
        if (!*next || starts_entry(next))
            return length;
        length = (size_t)(next - text);
    }
}

static bool split_entries(const char *text, struct strings *entries, struct error *error)
{
    if (is_folder(mount_entry_path(text))) {
        strings_add(entries, text);
        return true;
    }
    for (text += strspn(text, SEPARATORS); *text; text += strspn(text, SEPARATORS)) {
        const bool quoted = *text == '"' || *text == '\'';
        const char *end = quoted ? strchr(text + 1, *text) : text + entry_length(text);
        if (!end)
            return refuse(error, "open-quote", "a %c quote is not closed", *text);
        AUTO_FREE char *entry = xstrndup(text + quoted, (size_t)(end - text) - quoted);
        if (!quoted)
            strings_add(entries, entry);
        else if (!split_entries(entry, entries, error))
            return false;
        text = end + quoted;
    }
    return true;
}

static bool parse_client_line(const char *line, struct strings *entries, struct error *error)
{
    if (starts_entry(line))
        return split_entries(line, entries, error);
    const size_t host_length = host_name_length(line);
    const char *rest = line + host_length + strspn(line + host_length, SEPARATORS);
    if (!host_length || rest == line + host_length || !starts_entry(rest))
        return refuse(error, "bad-mount-list",
                      "expected a host and a folder, as in 'client1 /mnt/test'");
    AUTO(strings) paths = {0};
    const bool good = split_entries(rest, &paths, error);
    EACH(path, paths)
        strings_addf(entries, "%.*s:%s", (int)host_length, line, *path);
    return good;
}

static bool read_client_file(const char *path, struct strings *entries, struct error *error)
{
    AUTO_FREE char *text = file_read_text(path, MAX_INPUT_BYTES, error);
    if (!text)
        return false;
    size_t number = 0;
    for (char *rest = text, *line; (line = text_next_line(&rest));) {
        number++;
        char *comment = strstr(line, " #");
        if (comment)
            *comment = 0;
        line = text_trim(line);
        if (*line && *line != '#' && !parse_client_line(line, entries, error))
            return fail_at(error, "%s:%zu", path, number);
    }
    if (!entries->count)
        return refuse(error, "bad-mount-list",
                      "%s lists no mounts; add a line such as 'client1 /mnt/test'", path);
    return true;
}

static bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool mount_entries_parse(const char *value, const char *rc_folder, struct strings *entries,
                         struct error *error)
{
    AUTO(strings) listed = {0};
    if (!split_entries(value, &listed, error))
        return false;
    if (listed.count == 1) {
        AUTO_FREE char *beside_rc = xasprintf("%s/%s", rc_folder, listed.items[0]);
        if (is_regular_file(listed.items[0]))
            return read_client_file(listed.items[0], entries, error);
        if (*listed.items[0] != '/' && is_regular_file(beside_rc))
            return read_client_file(beside_rc, entries, error);
    }
    strings_extend(entries, &listed);
    return true;
}
