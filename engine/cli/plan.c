#include "reports/sections/plan.h"
#include "engine/cli/commands.h"
#include "engine/cli/console.h"
#include "engine/plan/forecast.h"
#include "engine/plan/preflight.h"
#include "engine/run/cautions.h"
#include "engine/run/ladder.h"
#include "engine/sizing/search_limits.h"

static bool show(struct session *session, struct error *error)
{
    struct settings *settings = session->plan.settings;
    struct search_limits limits = {0};
    if (settings->search && !search_limits_fit(&limits, &session->plan, error))
        return false;
    AUTO_JSON json_object *forecast =
        settings->search ? forecast_make(&session->plan, limits.cap, limits.most_seconds, error)
                         : forecast_make(&session->plan, ladder_top(session),
                                         ladder_seconds_left(session), error);
    if (!forecast)
        return false;
    if (settings->search)
        js_set(forecast, "search", search_limits_to_json(&limits));
    AUTO_STRINGS struct strings cautions = {0};
    cautions_gather(&session->plan, NULL, &cautions);
    for (size_t i = 0; i < cautions.count; i++)
        strings_addf(&settings->notices, "warning: %s", cautions.items[i]);
    console_flush_notices(settings);
    return console_emit(settings->json ? js_format(forecast) : plan_report_text(forecast), error) &&
           preflight_verdict(js_get(forecast, "needs"), error);
}

static bool plan(struct settings *settings, struct error *error)
{
    struct session session;
    const bool good = session_plan(&session, settings, NULL, error) && show(&session, error);
    session_free(&session);
    return good;
}

const struct command_spec plan_command = {
    "plan",
    COMMAND_PLAN,
    "DIR...",
    0,
    SIZE_MAX,
    "Say what a run or search needs and whether it fits, and list the data sets; write nothing",
    "  aiload plan --load 5 --num-runs 15 /mnt/test\n"
    "  aiload plan --search --time-limit 15m /mnt/test\n"
    "  aiload plan -r sfs_rc --json",
    plan,
};
