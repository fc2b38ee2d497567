#include "reports/system/claims.h"

#include "reports/system/mount.h"

#define DIGITS "0123456789"
#define WORD_BREAKS " \t\n,;()\"'`"

static char *letters_of(const char *name)
{
    char *letters = text_lower_case(name);
    char *end = letters;
    for (const char *at = letters; *at; at++)
        if (isalnum((unsigned char)*at))
            *end++ = *at;
    *end = 0;
    return letters;
}

bool claim_names(const char *stated, const char *measured)
{
    AUTO_FREE char *own = letters_of(stated);
    AUTO_FREE char *whole = letters_of(measured);
    AUTO_FREE char *leaf = letters_of(text_or(strpbrk(measured, "./"), measured));
    const char *bare = own;
    bare += text_starts_with(bare, "sysctl") ? strlen("sysctl") : 0;
    bare += text_starts_with(bare, "procsys") ? strlen("procsys") : 0;
    return text_equal(bare, whole) || text_equal(bare, leaf);
}

/* The first figure, with its unit if that is one of size. NAN if the text starts otherwise. */
static double leading_amount(const char *text, bool *has_unit)
{
    AUTO(strings) words = strings_of(text, " \t(%");
    if (!words.count || !isdigit((unsigned char)*words.items[0]))
        return NAN;
    AUTO_FREE char *two = xasprintf("%s %s", words.items[0], text_or(words.items[1], ""));
    uint64_t amount = 0;
    const bool with_next = words.count > 1 && parse_size(two, &amount, IGNORED);
    *has_unit = with_next || words.items[0][strspn(words.items[0], DIGITS ".")];
    return with_next || parse_size(words.items[0], &amount, IGNORED) ? (double)amount : NAN;
}

/* 1, 0, or -1 for neither. */
static int switch_in(const char *word)
{
    if (text_is_one_of(word, "on yes true enabled enable"))
        return 1;
    return text_is_one_of(word, "off no false disabled disable") ? 0 : -1;
}

static bool fits_amount(double stated, bool has_unit, double measured, bool is_size)
{
    /* A size without a unit may be in KiB or in sectors, as sysfs and blockdev have it. */
    return stated == measured ||
           (is_size && !has_unit && (stated * KIB == measured || stated * 512 == measured));
}

/* "6.8" and "6.8.0-45" are, and "6.8" and "6.80" are not. */
static bool are_one_version(const char *a, const char *b)
{
    a += strcspn(a, DIGITS);
    b += strcspn(b, DIGITS);
    const size_t shared = MIN(strlen(a), strlen(b));
    return strncasecmp(a, b, shared) == 0 && !isdigit((unsigned char)a[shared]) &&
           !isdigit((unsigned char)b[shared]);
}

static struct strings versions_in(const char *text)
{
    AUTO(strings) words = strings_of(text, WORD_BREAKS);
    struct strings versions = {0};
    EACH(word, words)
        if (strpbrk(*word, DIGITS) && !strcasestr(*word, "GHz") && !strcasestr(*word, "core"))
            strings_add(&versions, *word);
    return versions;
}

/* Without any word that has digits, it fits. */
static bool fits_version(const char *stated, const char *measured)
{
    AUTO(strings) own = versions_in(stated);
    AUTO(strings) found = versions_in(measured);
    EACH(word, own)
        EACH(other, found)
            if (are_one_version(*word, *other))
                return true;
    return !own.count || !found.count;
}

bool claim_mentions(const char *text, const char *words)
{
    AUTO_FREE char *lower = text_lower_case(text);
    AUTO(strings) own = strings_of(lower, WORD_BREAKS ".:\u2019");
    EACH(word, own)
        if (text_is_one_of(*word, words))
            return true;
    return false;
}

/* A bit for each maker that the text mentions. */
static unsigned makers_in(const char *text)
{
    static const char *const makers[] = {"debian",
                                         "ubuntu",
                                         "red rhel",
                                         "rocky",
                                         "almalinux",
                                         "centos",
                                         "fedora",
                                         "suse sles opensuse",
                                         "intel xeon",
                                         "amd epyc",
                                         "arm neoverse ampere grace"};
    unsigned mentioned = 0;
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        if (claim_mentions(text, makers[i]))
            mentioned |= 1U << i;
    return mentioned;
}

bool claim_fits_product(const char *stated, const char *measured)
{
    const unsigned own = makers_in(stated);
    const unsigned found = makers_in(measured);
    if (own && found && !(own & found))
        return false;
    return fits_version(stated, measured);
}

bool claim_fits_value(const char *stated, const char *measured)
{
    const char *chosen = strchr(stated, '['); /* as in "always [madvise] never" */
    AUTO_FREE char *own = text_lower_case(chosen ? chosen + 1 : stated);
    AUTO_FREE char *found = text_lower_case(measured);
    if (chosen)
        own[strcspn(own, "]")] = 0;
    AUTO(strings) words = strings_of(own, WORD_BREAKS);
    AUTO(strings) found_words = strings_of(found, WORD_BREAKS);
    if (!words.count || text_equal(own, found) || text_equal(found, "unknown") ||
        text_is_one_of(words.items[0], "unknown n/a default auto"))
        return true;
    bool has_unit = false;
    bool is_size = false;
    const double amount = leading_amount(own, &has_unit);
    const double found_amount = strchr(found, '.') ? NAN : leading_amount(found, &is_size);
    if (!isnan(found_amount))
        return isnan(amount) || fits_amount(amount, has_unit, found_amount, is_size);
    const int own_switch = switch_in(words.items[0]);
    const int found_switch = switch_in(found_words.count ? found_words.items[0] : NULL);
    if (found_switch >= 0)
        return (isnan(amount) ? own_switch : amount > 0) != !found_switch;
    if (own_switch >= 0)
        return own_switch == !text_is_one_of(found, "never none");
    EACH(word, words)
        if (strings_contain(&found_words, *word))
            return true;
    return strpbrk(own, DIGITS) && strpbrk(found, DIGITS) && fits_version(own, found);
}

static bool has_option(const char *options, const char *name)
{
    AUTO_FREE char *value = mount_option(options, name);
    return value != NULL;
}

/* The kernel leaves out an option that has its default value, and only for these is that known. */
static bool would_be_shown(const char *name, const char *value)
{
    static const char *const defaults[][2] = {{"nconnect", "1"},      {"data", "ordered"},
                                              {"commit", "0 5 30"},   {"allocsize", ""},
                                              {"dax", "inode never"}, {"acregmax", "60"}};
    EACH_IN_ARRAY(known, defaults)
        if (text_equal(name, (*known)[0]))
            return !text_is_one_of(value, (*known)[1]);
    return false;
}

static bool setting_is_ruled_out(const char *name, const char *value, const char *options)
{
    if (text_equal(name, "nfsvers"))
        name = "vers";
    if (text_equal(name, "actimeo"))
        name = "acregmax";
    AUTO_FREE char *found = mount_option(options, name);
    if (!found)
        return would_be_shown(name, value);
    return *found && !text_starts_with(found, label_of("%s:", value).text) &&
           !(text_ends_with(name, "vers") ? fits_version : claim_fits_value)(value, found);
}

static bool flag_is_ruled_out(const char *name, const char *options)
{
    static const char always_shown[] = "ro rw noatime relatime nodiratime lazytime sync dirsync "
                                       "nosuid nodev noexec discard nobarrier noac nocto soft "
                                       "largeio swalloc inode32 filestreams nodatacow dax";
    AUTO_FREE char *opposite =
        text_starts_with(name, "no") ? xstrdup(name + 2) : xasprintf("no%s", name);
    static const char *const rivals[][2] = {{"strictatime", "noatime"},
                                            {"strictatime", "relatime"},
                                            {"hard", "soft"},
                                            {"async", "sync"}};
    EACH_IN_ARRAY(pair, rivals)
        if (text_equal(name, (*pair)[0]) && has_option(options, (*pair)[1]))
            return true;
    AUTO_FREE char *transport = mount_option(options, "proto");
    if (text_is_one_of(name, "tcp udp rdma"))
        return transport && !text_starts_with(transport, name);
    if (has_option(options, name) ||
        (text_equal(name, "nodiratime") && has_option(options, "noatime")))
        return false;
    return text_is_one_of(name, always_shown) || (*opposite && has_option(options, opposite));
}

char *claim_wrong_option(const char *words, bool is_prose, const char *options)
{
    AUTO_FREE char *text = text_lower_case(words);
    AUTO(strings) list = strings_of(text, WORD_BREAKS);
    EACH(word, list) {
        if (text_ends_with(*word, "."))
            strchr(*word, 0)[-1] = 0;
        const char *value = strchr(*word, '=');
        AUTO_FREE char *name = xstrndup(*word, strcspn(*word, "="));
        const bool is_english =
            text_is_one_of(name, "sync soft hard discard lock barrier quota exec dev");
        if (*name && (value ? setting_is_ruled_out(name, value + 1, options)
                            : !(is_prose && is_english) && flag_is_ruled_out(name, options)))
            return xstrdup(*word);
    }
    return NULL;
}

int claim_raid_level(const char *text)
{
    const char *raid = strcasestr(text, "raid");
    const char *level = raid ? raid + strlen("raid") + strspn(raid + strlen("raid"), " -") : "";
    return isdigit((unsigned char)*level) ? (int)MIN(strtoul(level, NULL, 10), 1000) : -1;
}
