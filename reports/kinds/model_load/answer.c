#include "reports/kinds/model_load/answer.h"

#include "reports/measure/blame.h"
#include "workloads/models/models.h"

static struct label time_text(const struct model_load_figures *loads, double seconds)
{
    return label_of("%s%s", loads->estimated ? "about " : "", format_seconds(seconds).text);
}

bool model_load_came_from_memory(const struct record *record, const struct point *point)
{
    return point_mostly_cached(point) || has_warning(&record->warnings, "memory-file-system");
}

/* aiload can empty only this host's page cache, and not even that on every file system. */
static const char *cache_text(const struct record *record, const struct point *point)
{
    if (model_load_came_from_memory(record, point))
        return ", from this host's memory";
    if (record_is_of_bucket(record) || has_warning(&record->warnings, "eviction-ineffective"))
        return "";
    return ", from a cold cache";
}

static char *conclude_search(const struct record *record, const char *name)
{
    const struct label within = format_seconds(record->workload.parts.model_load.within_s);
    const struct point *failed = record_failure_at_lowest_load(record);
    if (record->score.load)
        return xasprintf("This storage lets %s%s load %s at once, within %s on average.",
                         record->score.at_least ? "at least " : "",
                         record_load_text(record, record->score.load).text, name, within.text);
    if (!failed || point_met_errors(failed))
        return NULL;
    if (!rules_find(failed->failed_rules, "load-time"))
        return xasprintf(
            "One server loads %s in %s, but breaks the tester's limit on latency.", name,
            time_text(&failed->parts.model_load, failed->parts.model_load.seconds).text);
    return xasprintf(
        "Not even one server loads %s within %s: it takes %s.", name, within.text,
        time_text(&failed->parts.model_load, failed->parts.model_load.all_seconds).text);
}

/* A point that took too long has its answer all the same. */
static char *conclude_run(const struct record *record, const char *name)
{
    const struct point *first = NULL;
    const struct point *last = NULL;
    const struct point *late = NULL;
    EACH(point, record->points) {
        if (!point->parts.model_load.count || point_met_errors(point))
            break;
        first = first ? first : point;
        last = point;
        if (!late && rules_find(point->failed_rules, "load-time"))
            late = point;
    }
    if (!first)
        return NULL;
    const struct model_load_figures *few = &first->parts.model_load;
    const struct model_load_figures *many = &last->parts.model_load;
    const struct label servers =
        first->load == 1 ? label_of("One server loads")
                         : label_of("With %" PRIu64 " servers at once, each loads", first->load);
    const struct label more = label_of(" With %" PRIu64 " at once, each takes %s.", last->load,
                                       time_text(many, many->seconds).text);
    const struct label miss =
        late ? label_of(" The limit of %s is missed with %s.",
                        format_seconds(record->workload.parts.model_load.within_s).text,
                        record_load_text(record, late->load).text)
             : (struct label){""};
    return xasprintf("%s %s in %s%s.%s%s", servers.text, name, time_text(few, few->seconds).text,
                     cache_text(record, first), last == first ? "" : more.text, miss.text);
}

char *model_load_conclude(const struct record *record)
{
    const struct stored_model_load *model = &record->workload.parts.model_load;
    const struct label name = model_size_text(MODEL_WEIGHTS, model->size_bytes);
    AUTO_FREE char *answer = record->kind == KIND_SEARCH ? conclude_search(record, name.text)
                                                         : conclude_run(record, name.text);
    if (!answer)
        return xstrdup("There is no answer, because loading failed or was not finished.");
    if (model->measured_bytes == model->size_bytes)
        return xstrdup(answer);
    return xasprintf("%s That is an estimate, from a part of %s.", answer,
                     format_size((double)model->measured_bytes).text);
}

void model_load_answer(struct strings *sentences, struct sizing *sizing,
                       const struct record *record)
{
    strings_take(sentences, model_load_conclude(record));
    strings_addf(sentences, "The search was stopped by %s.", sizing->cause);
}

struct label model_load_progress(const struct point *point)
{
    const struct model_load_figures *loads = &point->parts.model_load;
    if (!loads->count)
        return label_of("no load");
    return label_of("%s to load%s%s", time_text(loads, loads->seconds).text,
                    point->load > 1 ? label_of(" %" PRIu64 " at once", point->load).text : "",
                    loads->estimated ? " (an estimate)" : "");
}

void model_load_add_headlines(xmlNode *section, const struct point *scored)
{
    const struct model_load_figures *loads = &scored->parts.model_load;
    const struct label servers = label_of(", %" PRIu64 " at once", scored->load);
    document_headline(section,
                      label_of("Load time%s%s", scored->load > 1 ? servers.text : "",
                               loads->estimated ? ", estimated" : "")
                          .text,
                      "%s", format_seconds(loads->seconds).text);
    document_headline(section, scored->load > 1 ? "Speed of each server" : "Load speed", "%s",
                      format_throughput(loads->bytes_per_s).text);
    if (loads->count < 2)
        document_caveat(section, "Spread", "It is not known, from a single load.");
    else
        document_field(section, "Spread", "In %" PRIu64 " loads%s, from %s to %s. %s", loads->count,
                       scored->load > 1 ? servers.text : "",
                       time_text(loads, loads->min_seconds).text,
                       time_text(loads, loads->max_seconds).text,
                       loads->estimated ? "Whole loads would scatter less than these parts."
                                        : "Plan with the slowest.");
}
