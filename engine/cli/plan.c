#include "config/base/json.h"
#include "config/stored_settings.h"
#include "engine/cli/command.h"
#include "engine/cluster/cluster.h"
#include "engine/plan/budget.h"
#include "engine/plan/preflight.h"
#include "engine/plan/task.h"
#include "engine/run/cautions.h"
#include "engine/run/ladder.h"
#include "engine/sizing/search_limits.h"
#include "reports/formats/document.h"
#include "reports/formats/text.h"
#include "reports/record/paths_text.h"
#include "reports/sections/sections.h"
#include "workloads/stored.h"

/* What the command found. It borrows from the plan. */
struct plan_report {
    char *kind;
    bool fits;
    const char *engine;
    struct kind_paths paths;
    struct strings unshared;
    const char *io;           /* NULL on a bucket */
    struct requests requests; /* all 0 unless the store counts them */
    uint64_t highest_load, dataset_bytes;
    uint32_t forecast_load; /* for which the kinds of load say what they need */
    double memory_bytes, least_threads, most_threads;
    double running_seconds, populating_seconds, expected_seconds;
    double max_warmup_seconds; /* of a point, if the warm-up is automatic; otherwise NAN */
    const char *warmup_text;
    struct needs needs;
    struct set_listings sets;
    struct plan_parts parts;
    struct search_facts search; /* Its cap is 0 in the plan of a run. */
};

static DEFINE_FIELDS(plan_report, FIELDS(plan_report, kind, fits),
                     ROW(plan_report, engine, FIELD_TEXT), MAP(plan_report, paths, kind_path),
                     FIELD(plan_report, unshared), ROW(plan_report, io, FIELD_TEXT),
                     FIELDS(plan_report, highest_load, dataset_bytes),
                     WHOLE(plan_report, memory_bytes), WHOLE(plan_report, least_threads),
                     WHOLE(plan_report, most_threads),
                     FIELDS(plan_report, running_seconds, populating_seconds, expected_seconds),
                     FIELD(plan_report, max_warmup_seconds, .optional = true),
                     NESTED(plan_report, needs, needs), NESTED(plan_report, sets, set_listings),
                     INLINE(plan_report, parts, plan_parts));

/* Clients that share a mount see the same sets, so only the first of them lists those. */
static struct set_listings list_sets(const struct plan *plan)
{
    struct set_listings sets = {0};
    AUTO(strings) own = {0};
    AUTO(string_lists) places = {0};
    for (size_t i = 0; i < plan->site_count; i++)
        strings_addf(&own, "%" PRIu64 " %s", plan->sites[i].filesystem_id, plan->sites[i].path);
    all_ranks_share_list(&own, &places);
    AUTO(strings) listed = {0};
    for (uint32_t rank = 0; rank < transport_rank(); rank++)
        strings_extend(&listed, &places.items[rank]);
    for (size_t i = 0; i < plan->site_count; i++)
        if (!strings_contain(&listed, places.items[transport_rank()].items[i]))
            plan->store->list_sets(plan->sites[i].path, &plan->options.store, &sets, IGNORED);
    all_ranks_join(&set_listings_fields, &sets);
    return sets;
}

static void add_loads(xmlNode *section, const struct plan_report *report, const struct plan *plan)
{
    const struct run_options *options = &plan->options;
    const struct label top = load_text(report->highest_load, plan->workload.metric);
    AUTO_FREE char *list = ladder_text(options->loads);
    if (report->search.cap)
        document_field(section, "Search",
                       "up to %s (capped by %s); probes of %g s + %g s, confirmed for %g s + "
                       "%g s; the space and other resources below are for the cap",
                       top.text, limit_specs[report->search.capped_by].name,
                       report->search.probe_warmup_s, report->search.probe_runtime_s,
                       seconds_of(options->warmup_ns), seconds_of(options->runtime_ns));
    else if (options->loads.count > 20)
        document_field(section, "Loads", "%zu points from %u to %s", options->loads.count,
                       options->loads.items[0], top.text);
    else if (options->loads.count == 1)
        document_field(section, "Loads", "%s", top.text);
    else /* The list ends with the highest load, so only that label's unit is added. */
        document_field(section, "Loads", "%s%s", list, strchr(top.text, ' '));
}

static void add_amounts(xmlNode *section, const struct plan_report *report,
                        const struct workload *workload)
{
    const struct demands demands = workload_demands(workload);
    const double top = (double)report->highest_load;
    const double ops_per_s = top * workload_ops_per_s(workload);
    if (!demands.sizes_its_set)
        document_field(section, "Highest load", "%s, %s%.0f MB/s (10^6 bytes)",
                       load_text(report->highest_load, workload->metric).text,
                       ops_per_s > 0 ? label_of("%.0f ops/s, ", ops_per_s).text : "",
                       top * (demands.read_bytes_per_s + demands.write_bytes_per_s) / 1e6);
    if (!demands.load_is_a_rate)
        document_field(section, "Data set", "%s per job, %s in all; the memory is %s",
                       format_size((double)layout_job_bytes(workload)).text,
                       format_size((double)report->dataset_bytes).text,
                       format_size(report->memory_bytes).text);
    document_field(section, "Expected time", "%s (%s of %s; %s to write the data set at 1 GB/s)",
                   format_duration(report->expected_seconds).text,
                   format_duration(report->running_seconds).text,
                   demands.side.noun
                       ? label_of("warm-up, measuring and %s at 1 GB/s", demands.side.noun).text
                       : "warm-up and measuring",
                   format_duration(report->populating_seconds).text);
}

static void add_overview(xmlNode *section, const struct plan_report *report,
                         const struct plan *plan)
{
    const struct workload *workload = &plan->workload;
    const struct demands demands = workload_demands(workload);
    document_field(section, "Workload", "%s, %s%s engine", workload->name,
                   report->io ? label_of("%s I/O, ", report->io).text : "", report->engine);
    AUTO_FREE char *paths = paths_text(report->paths);
    document_field(section, "Paths", "%s", paths);
    EACH(reason, report->unshared)
        document_field(section, "No shared ring", "%s", *reason);
    add_loads(section, report, plan);
    /* Each kind of load describes itself from the form that a result would keep. */
    AUTO(stored_workload) stored = stored_workload_of(workload);
    EACH_KIND(kind, stored.has)
        if (kind->describe)
            kind->describe(section, &stored);
    if (demands.is_a_task && !demands.sizes_its_set)
        document_field(section, "Expected time", "up to about %s",
                       format_duration(report->running_seconds).text);
    else
        add_amounts(section, report, workload);
    AUTO_FREE char *requests = requests_text(&report->requests);
    if (requests_total(&report->requests))
        document_field(section, "Requests", "about %s, %s", requests,
                       report->search.cap
                           ? "for each job that the search confirms; its probes add more"
                           : "if the storage keeps up; clouds charge for them");
    if (report->warmup_text)
        document_field(section, "Warm-up", "%s", report->warmup_text);
    if (report->most_threads > report->least_threads)
        document_field(
            section, "Threads",
            "%.0f needed; slow storage keeps more ops in flight, and can take up to %.0f",
            report->least_threads, report->most_threads);
    else
        document_field(section, "Threads", "%.0f needed", report->least_threads);
    EACH_KIND(kind, stored.has)
        if (kind->describe_plan)
            kind->describe_plan(section, &stored, &report->parts, (double)report->forecast_load);
}

static struct label format_amount(const struct need *need, double value)
{
    if (!isfinite(value))
        return label_of(need->resource == NEED_SPACE ? "not known" : "no limit");
    return resource_specs[need->resource].in_bytes ? format_size(value) : format_number(value, 0);
}

static void add_needs(xmlNode *section, const struct plan_report *report)
{
    xmlNode *table = document_table(section, "Resource|>Needed|>Available|Fits|Where");
    EACH(need, report->needs) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_text_cell(row, resource_specs[need->resource].name);
        document_text_cell(row, format_amount(need, need->needed).text);
        document_text_cell(row, format_amount(need, need->available).text);
        document_text_cell(row, need->fits ? "yes" : "NO");
        document_text_cell(row, need->where);
    }
    document_paragraph(section, TONE_PLAIN, report->fits ? "It fits." : "It does not fit.");
}

static void add_sets(xmlNode *section, struct set_listings sets)
{
    xmlNode *table = document_table(section, "Name|>Jobs|>Files|>Size|Mount");
    EACH(set, sets) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_text_cell(row, set->name);
        document_number_cell(row, set->holdings.jobs, 0);
        document_number_cell(row, set->holdings.files, 0);
        document_text_cell(row, format_size((double)set->holdings.bytes).text);
        document_text_cell(row, set->mount);
    }
}

static char *report_text(const struct plan_report *report, const struct plan *plan)
{
    AUTO_TREE xmlNode *root = document_new("plan", "aiload plan");
    xmlNode *section = document_section(root, "plan", NULL);
    add_overview(section, report, plan);
    add_needs(section, report);
    if (report->sets.count)
        add_sets(document_section(root, "sets", "Data sets present"), report->sets);
    return document_to_text(root);
}

static char *report_json(const struct plan_report *report, const struct session *session)
{
    const struct settings settings = session_settings(session);
    AUTO_JSON json_object *json = fields_store(&plan_report_fields, report);
    js_set(json, "settings", settings_to_json(&settings));
    js_set(json, "workload", workload_to_json(&session->plan.workload));
    if (requests_total(&report->requests))
        js_set(json, "requests", fields_store(&requests_fields, &report->requests));
    if (report->search.cap)
        js_set(json, "search", fields_store(&search_facts_fields, &report->search));
    return js_format(json);
}

/* How high a search will go is not known, so its estimate is for one job. */
static struct requests estimate_requests(const struct session *session, bool is_search,
                                         struct needs needs)
{
    const struct plan *plan = &session->plan;
    struct requests sum = {0};
    if (!plan->store->estimate_requests)
        return sum;
    const double job_bytes = (double)layout_job_bytes(&plan->workload);
    const struct loads loads = is_search ? (struct loads){&(uint32_t){1}, 1} : plan->options.loads;
    double missing_jobs =
        is_search || job_bytes == 0 ? 1 : preflight_missing_bytes(needs) / job_bytes;
    for (size_t i = session->record ? session->record->points.count : 0; i < loads.count; i++) {
        const struct usage_forecast forecast = {.workload = &plan->workload,
                                                .jobs = loads.items[i],
                                                .missing_jobs = missing_jobs,
                                                .warmup_ns = plan_warmup(plan).max_ns,
                                                .runtime_ns = plan->options.runtime_ns};
        const struct requests of_point = plan->store->estimate_requests(&forecast);
        requests_add(&sum, &of_point);
        missing_jobs = 0;
    }
    return sum;
}

static struct plan_parts forecast_parts(const struct workload *workload, uint32_t load)
{
    struct plan_parts parts = {0};
    EACH_KIND(kind, workload->has)
        if (kind->forecast)
            kind->forecast(&parts, workload, load);
    return parts;
}

static void show_cautions(struct plan *plan)
{
    AUTO(warning_list) cautions = {0};
    all_ranks_gather_cautions(plan, NULL, &cautions);
    console_flush_notices(&plan->notices);
    for (size_t i = 0; i < cautions.codes.count; i++)
        console_say("warning: %s [%s]", cautions.sentences.items[i], cautions.codes.items[i]);
    AUTO(strings) advice = {0};
    advice_for_warnings(&cautions, &advice);
    console_flush_notices(&advice);
}

static bool show_plan(const struct settings *settings, struct error *error)
{
    AUTO(session) session;
    if (!session_plan(&session, settings, NULL, error) ||
        (!settings->resume && !task_check_limits_apply(&session.plan, error)))
        return false;
    struct plan *plan = &session.plan;
    struct search_limits limits = {0};
    if (settings->search && !search_limits_fit(&limits, plan, &session.settings->bounds, error))
        return false;
    const uint32_t top = settings->search ? limits.cap : ladder_top(&session);
    AUTO(needs) needs = {0};
    if (!all_ranks_find_needs(plan, top, &needs, error))
        return false;
    AUTO(set_listings) sets = list_sets(plan);
    const struct budget budget = budget_for(plan, &plan->workload, plan_own_jobs(plan, top));
    const double fixed_threads = budget.other_threads + HELPER_THREADS;
    AUTO_FREE char *warmup_text = ladder_warmup_text(&session);
    const uint32_t first_probe = workload_demands(&plan->workload).first_probe_load;
    const uint32_t forecast_load = settings->search && first_probe ? MIN(first_probe, top) : top;
    AUTO(plan_parts) parts = forecast_parts(&plan->workload, forecast_load);
    struct plan_report report = {
        .parts = parts,
        .forecast_load = forecast_load,
        .kind = "plan",
        .fits = preflight_verdict(needs, IGNORED),
        .engine = plan->engine,
        .paths = plan->paths,
        .unshared = plan->unshared,
        .io = plan_io_name(plan),
        .requests = estimate_requests(&session, settings->search, needs),
        .highest_load = top,
        .dataset_bytes = layout_job_bytes(&plan->workload) * workload_jobs(&plan->workload, top),
        .memory_bytes = plan->resources.memory_bytes,
        .least_threads = budget.min_threads + fixed_threads,
        .most_threads = budget.max_threads + fixed_threads,
        .running_seconds = settings->search ? limits.max_seconds : ladder_seconds_left(&session),
        .populating_seconds = ceil(preflight_missing_bytes(needs) / ASSUMED_BYTES_PER_S),
        .max_warmup_seconds = warmup_text ? seconds_of(plan_warmup(plan).max_ns) : NAN,
        .warmup_text = warmup_text,
        .needs = needs,
        .sets = sets,
        .search = search_limits_facts(&limits),
    };
    report.expected_seconds = report.running_seconds + report.populating_seconds;
    if (limits.time_limit_ns)
        report.expected_seconds = fmin(report.expected_seconds, seconds_of(limits.time_limit_ns));

    show_cautions(plan);
    if (!console_emit(settings->json ? report_json(&report, &session) : report_text(&report, plan),
                      error))
        return false;
    return preflight_verdict(needs, error);
}

const struct command_spec plan_command = {
    .name = "plan",
    .id = COMMAND_PLAN,
    .operands = "DIR...",
    .summary = "Show the space, memory and time that a run or search needs, and whether it fits",
    .details = "plan takes the options of run or, with --search, those of search. It measures "
               "nothing, and also lists the data sets that are in DIR already. It exits with 2 if "
               "the work does not fit.",
    .examples = "  # Check that a run of 5, 10, ... 75 jobs fits\n"
                "  aiload plan --load 5 --num-runs 15 /mnt/test\n"
                "  # See what a search of 15 minutes would try\n"
                "  aiload plan --search --time-limit 15m /mnt/test\n"
                "  # Check an rc file from a script\n"
                "  aiload plan -r sfs_rc --json",
    .main_options = "workload load incr-load num-runs search rc-file",
    .run = show_plan,
};
