#include "workloads/fit/workload_text.h"

static struct label exact_size(uint64_t bytes)
{
    static const char *const units[] = {"", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes % KIB == 0 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= KIB;
    return label_of("%" PRIu64 "%s", bytes, units[unit]);
}

/* To three digits, and at most three decimals. */
static struct label rate_text(double per_s)
{
    double scale = 1;
    while (scale < 1000 && per_s < 100 / scale)
        scale *= 10;
    return label_of("%.10g", round(per_s * scale) / scale);
}

static void add_op(struct strings *lines, const struct draft_op *op)
{
    const bool is_bare_sync = op->size_bytes == 1 && op->sync == SYNC_EACH;
    strings_addf(lines, "    <op kind=\"%s\" percent=\"%.10g\"%s%s/>%s", op_kinds[op->kind].name,
                 round(op->percent * 100) / 100,
                 op->size_bytes ? label_of(" size=\"%s\"", exact_size(op->size_bytes).text).text
                                : "",
                 op->sync ? label_of(" sync=\"%s\"", sync_policy_names[op->sync]).text : "",
                 is_bare_sync ? " <!-- syncs that follow no write of their own -->" : "");
}

static void add_component(struct strings *lines, const struct draft *draft)
{
    const struct label sizes =
        draft->min_bytes == draft->max_bytes
            ? label_of("size=\"%s\"", exact_size(draft->min_bytes).text)
            : label_of("min-size=\"%s\" max-size=\"%s\"", exact_size(draft->min_bytes).text,
                       exact_size(draft->max_bytes).text);
    strings_addf(lines, "  <!-- %s; %" PRIu64 " seen -->", draft->purpose, draft->group->files);
    strings_addf(lines, "  <component name=\"%s\" instances=\"%u\" ops-per-second=\"%s\">",
                 draft->name.text, draft->instances, rate_text(draft->ops_per_s).text);
    strings_addf(lines, "    <files directories=\"%u\" per-directory=\"%u\" %s%s/>",
                 draft->directories, draft->per_directory, sizes.text,
                 draft->instances > 1 ? " shared-by=\"component\"" : "");
    EACH(op, draft->ops)
        if (op->percent > 0)
            add_op(lines, op);
    strings_add(lines, "  </component>");
}

char *workload_text_of(struct drafts drafts, double seconds)
{
    AUTO(strings) lines = {0};
    strings_add(&lines, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
    strings_addf(&lines,
                 "<!-- Fitted by aiload to %s s of a program. One job is one copy of it.\n"
                 "     Each instance is a stream with at most one op in flight, and ops-per-second "
                 "is of one. -->",
                 rate_text(seconds).text);
    strings_add(&lines, "<workload name=\"RECORDED\" metric=\"" FITTED_METRIC "\">");
    EACH(draft, drafts)
        add_component(&lines, draft);
    strings_add(&lines, "</workload>\n");
    return strings_join(&lines, "\n");
}
