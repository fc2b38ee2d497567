/* Giving settings their values. */
#pragma once

#include "config/base/error.h"
#include "config/settings_table.h"

void settings_init(struct settings *settings, enum command command);
/* `copy` gets values of its own. */
void settings_copy(struct settings *copy, const struct settings *settings);
void settings_free(struct settings *settings);

/* Checks `text` and stores it, unless the value in force has a stronger origin. */
bool settings_assign(struct settings *settings, const struct setting *setting, const char *text,
                     enum origin origin, struct error *error);
/* Applies --quick and works out the ladder. */
bool settings_finish(struct settings *settings, struct error *error);

static inline enum origin settings_origin(const struct settings *settings,
                                          const struct setting *setting)
{
    return settings->origins[setting - setting_table];
}

static inline bool settings_given(const struct settings *settings, const struct setting *setting)
{
    return settings_origin(settings, setting) != FROM_DEFAULT;
}

static inline void *settings_value(const struct settings *settings, const struct setting *setting)
{
    return (char *)settings + setting->offset;
}

/* These borrow from the settings. */
struct run_options settings_run_options(const struct settings *settings);
struct sweep_options settings_sweep_options(const struct settings *settings);

/* "1 2 4". The caller frees it. */
char *ladder_text(struct loads loads);
/* Replaces `loads` with `count` evenly spaced ones. */
bool loads_make_ladder(struct loads *loads, uint64_t first, uint64_t step, uint64_t count,
                       struct error *error);

/* What the user typed wins over what a time limit would choose, and that over an rc file. */
static inline bool settings_typed(const struct settings *settings, const struct setting *setting)
{
    return settings_origin(settings, setting) == FROM_OPTION;
}

/* Whether the user named the value, on the command line or in an rc file. */
static inline bool settings_chosen(const struct settings *settings, const struct setting *setting)
{
    return settings_typed(settings, setting) || settings_origin(settings, setting) == FROM_RC_FILE;
}

/* Makes the value in force count as typed, so that nothing chooses another. */
static inline void settings_pin(struct settings *settings, const struct setting *setting)
{
    settings->origins[setting - setting_table] = FROM_OPTION;
}

static inline void settings_unpin(struct settings *settings, const struct setting *setting)
{
    settings->origins[setting - setting_table] = FROM_DEFAULT;
}
