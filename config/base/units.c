#include "config/base/units.h"

#define DIGITS "0123456789"

struct unit {
    const char *names; /* in lower case, separated by spaces */
    uint64_t factor;
};

static const struct unit size_units[] = {{"b", 1},          {"k kib kb", KIB}, {"m mib mb", MIB},
                                         {"g gib gb", GIB}, {"t tib tb", TIB}, {NULL, 0}};
static const struct unit time_units[] = {{"s sec", NS_PER_S},    {"m min", 60 * NS_PER_S},
                                         {"h", 3600 * NS_PER_S}, {"ms msec", NS_PER_MS},
                                         {"us", NS_PER_US},      {NULL, 0}};

bool parse_count(const char *text, uint64_t *count, struct error *error)
{
    if (!*text || text[strspn(text, DIGITS)])
        return refuse(error, "not-a-number", "'%.80s' is not a whole number", text);
    errno = 0;
    *count = strtoull(text, NULL, 10);
    if (errno)
        return refuse(error, "too-large", "'%.80s' is too large", text);
    return true;
}

/* Reads the number at the start of `text` and points `*rest` past it. */
static bool leading_decimal(const char *text, const char *expected, double *value,
                            const char **rest, struct error *error)
{
    const size_t whole = strspn(text, DIGITS);
    const bool has_mark = text[whole] == '.' || text[whole] == ',';
    const size_t fraction = has_mark ? strspn(text + whole + 1, DIGITS) : 0;
    if (whole + fraction == 0 || whole > 20)
        return refuse(error, "not-a-number", "'%.80s' is not %s", text, expected);
    if (text[whole] == ',' && fraction == 3 && whole >= 1 && whole <= 3 && text[0] != '0')
        return refuse(
            error, "ambiguous-number",
            "the comma in '%.80s' could mark decimals or thousands; write a point or leave it out",
            text);
    AUTO_FREE char *number = xstrndup(text, whole + has_mark + fraction);
    if (has_mark)
        number[whole] = '.';
    *value = strtod(number, NULL);
    *rest = text + whole + has_mark + fraction;
    return true;
}

bool parse_decimal(const char *text, double *value, struct error *error)
{
    const char *rest = "";
    if (!leading_decimal(text, "a number", value, &rest, error))
        return false;
    if (*rest)
        return refuse(error, "not-a-number", "'%.80s' is not a number", text);
    return true;
}

/* No name at all means the first unit. */
static uint64_t unit_factor(const struct unit *units, const char *name)
{
    AUTO_FREE char *lower = text_lower_case(name);
    for (; units->names; units++)
        if (!*name || text_is_one_of(lower, units->names))
            return units->factor;
    return 0;
}

static bool parse_quantity(const char *text, const struct unit *units, const char *expected,
                           uint64_t *quantity, struct error *error)
{
    double value = 0;
    const char *rest = "";
    if (!leading_decimal(text, expected, &value, &rest, error))
        return false;
    const uint64_t factor = unit_factor(units, rest + strspn(rest, " "));
    if (!factor)
        return refuse(error, "not-a-number", "'%.80s' is not %s", text, expected);
    value = round(value * (double)factor);
    if (value >= 0x1p62)
        return refuse(error, "too-large", "'%.80s' is too large", text);
    *quantity = (uint64_t)value;
    return true;
}

bool parse_size(const char *text, uint64_t *bytes, struct error *error)
{
    return parse_quantity(text, size_units, "a size such as 512K, 256M or 2GiB", bytes, error);
}

bool parse_time(const char *text, uint64_t *ns, struct error *error)
{
    return parse_quantity(text, time_units, "a time such as 120ms, 30s, 5m or 1h", ns, error);
}

bool parse_choice(const char *text, struct choices choices, unsigned *index, struct error *error)
{
    for (unsigned i = 0; choice_name(choices, i); i++) {
        if (strcasecmp(choice_name(choices, i), text) == 0) {
            *index = i;
            return true;
        }
    }
    AUTO(strings) known = {0};
    for (unsigned i = 0; choice_name(choices, i); i++)
        strings_add(&known, choice_name(choices, i));
    AUTO_FREE char *list = strings_join(&known, ", ");
    return refuse(error, "not-a-choice", "'%.80s' is not one of %s", text, list);
}

struct label label_of(const char *format, ...)
{
    FORMATTED(text, format);
    struct label label;
    text_copy(label.text, sizeof label.text, text);
    return label;
}

struct label format_number(double value, int decimals)
{
    return isfinite(value) ? label_of("%.*f", decimals, value) : label_of("-");
}

struct label format_percent(double fraction)
{
    return isfinite(fraction) ? label_of("%.1f%%", 100 * fraction) : label_of("-");
}

struct label format_size(double bytes)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (!isfinite(bytes))
        return label_of("-");
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(names); unit++)
        bytes /= 1024;
    return label_of("%.*f %s", bytes == floor(bytes) ? 0 : 1, bytes, names[unit]);
}

struct label format_size_option(uint64_t bytes)
{
    static const char *const units[] = {"", "K", "M", "G", "T"};
    size_t unit = 0;
    for (; bytes && bytes % KIB == 0 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= KIB;
    return label_of("%" PRIu64 "%s", bytes, units[unit]);
}

struct label format_duration(double seconds)
{
    if (!isfinite(seconds))
        return label_of("-");
    if (seconds < 120)
        return label_of("%.4g s", round(seconds * 1000) / 1000);
    const double minutes = round(seconds / 60);
    if (seconds >= 3600)
        return label_of("%.0f h %.0f min", floor(minutes / 60), fmod(minutes, 60));
    seconds = round(seconds);
    if (fmod(seconds, 60) == 0)
        return label_of("%.0f min", minutes);
    return label_of("%.0f min %.0f s", floor(seconds / 60), fmod(seconds, 60));
}

struct label format_utc(time_t time)
{
    struct label label = {{0}};
    struct tm utc;
    if (gmtime_r(&time, &utc))
        strftime(label.text, sizeof label.text, "%Y-%m-%dT%H:%M:%SZ", &utc);
    return label;
}

struct label format_throughput(double bytes_per_s)
{
    const double gigabytes = bytes_per_s / 1e9;
    /* Three significant digits, and no exponent. */
    const double decimals = gigabytes > 0 ? fmin(6, fmax(0, 2 - floor(log10(gigabytes)))) : 0;
    return isnan(gigabytes) ? label_of("-") : label_of("%.*f GB/s", (int)decimals, gigabytes);
}

struct label format_seconds(double seconds)
{
    return seconds < 100 ? label_of("%.3g s", seconds) : format_duration(round(seconds));
}

struct label load_text(uint64_t load, const char *metric)
{
    struct label unit = label_of("%s", metric);
    if (text_is_one_of(metric, "Jobs Accelerators Copies Servers Ranks") ||
        text_equal(metric, REQUESTS_METRIC) || text_equal(metric, TRACE_METRIC))
        unit.text[0] = (char)tolower(unit.text[0]);
    if (load == 1 && text_equal(metric, REQUESTS_METRIC))
        return label_of("1 request a minute");
    const int length = (int)strlen(unit.text);
    if (load == 1 && text_ends_with(unit.text, "ies"))
        return label_of("1 %.*sy", length - 3, unit.text);
    if (load == 1 && text_ends_with(unit.text, "s") && !text_ends_with(unit.text, "ss"))
        return label_of("1 %.*s", length - 1, unit.text);
    return label_of("%" PRIu64 " %s", load, unit.text);
}
