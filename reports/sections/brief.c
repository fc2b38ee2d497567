#include "reports/sections/brief.h"

#include "config/base/words.h"

static DEFINE_FIELDS(brief_figure, FIELDS(brief_figure, name, label, text, value, lowest, highest),
                     FIELDS(brief_figure, at_least, estimated, lower_is_better, is_at_load,
                            is_headline));
static DEFINE_FIELDS(brief_mark, FIELDS(brief_mark, load, value, valid));
static DEFINE_FIELDS(brief_chart, FIELDS(brief_chart, caption, load_label, value_label, limit),
                     LIST(brief_chart, gauges, gauge), LIST(brief_chart, marks, brief_mark));
DEFINE_FIELDS(brief, FIELDS(brief, answer, limited_by, trust, is_doubtful),
              LIST(brief, figures, brief_figure), NESTED(brief, chart, brief_chart));
DEFINE_FIELDS(suggestion, FIELDS(suggestion, code, change, evidence, test, commands));

struct brief_figure *brief_add_figure(struct brief *brief, const char *name, const char *label,
                                      double value, const char *text)
{
    struct brief_figure *figure = APPEND(brief->figures);
    *figure = (struct brief_figure){.name = xstrdup(name),
                                    .label = xstrdup(label),
                                    .text = xstrdup(text),
                                    .value = value,
                                    .lowest = NAN,
                                    .highest = NAN};
    return figure;
}

void brief_add_speed(struct brief *brief, const char *name, double bytes_per_s, bool is_reference)
{
    if (!brief->chart.caption)
        brief->chart.caption = xstrdup("Throughput");
    if (!isnan(bytes_per_s))
        *APPEND(brief->chart.gauges) = (struct gauge){
            xstrdup(name), xstrdup(format_throughput(bytes_per_s).text), bytes_per_s, is_reference};
}

void brief_plot(struct brief *brief, const struct record *record, const char *label,
                double (*value)(const struct point *point))
{
    AUTO_FREE struct points attempts = record_attempts_by_load(record);
    brief->chart.caption = xasprintf("%s against load", label);
    brief->chart.load_label = xstrdup(record_metric(record));
    brief->chart.value_label = xstrdup(label);
    EACH(point, attempts)
        *APPEND(brief->chart.marks) =
            (struct brief_mark){(double)point->load, value(point), point->valid};
}

void brief_append(char **text, const char *format, ...)
{
    FORMATTED(sentence, format);
    AUTO_FREE char *before = *text;
    *text = xasprintf("%s%s%s", text_or(before, ""), before ? " " : "", sentence);
}

void brief_doubt_busy_host(struct brief *brief)
{
    brief_append(&brief->trust, "The test host's CPUs were busy, so the storage may be faster.");
    brief->is_doubtful = true;
}

void suggestion_add_sweep(struct suggestion *suggestion, const char *workload,
                          const struct brief_context *context, const struct strings *variants)
{
    AUTO(strings) words = {0};
    WORDS_ADD(&words, "aiload", "sweep", "--workload", workload);
    strings_extend(&words, variants);
    WORDS_ADD(&words, "--until", "10", "--time-limit", "5m");
    if (context->max_space_bytes)
        WORDS_ADD(&words, "--max-space", format_size_option(context->max_space_bytes).text);
    strings_add(&words, "--execute");
    strings_take(&suggestion->commands, strings_as_command(&words));
}

char *suggestion_own_folder(const struct record *record)
{
    return xasprintf("here=%s", record->host.mounts.count
                                    ? text_or(record->host.mounts.items[0].path, "DIR")
                                    : "DIR");
}
