#include "reports/sections/fit.h"

#include "reports/formats/document.h"
#include "reports/formats/text.h"

static struct label rate(double per_s)
{
    if (per_s >= 10)
        return format_number(per_s, per_s >= 100 ? 0 : 1);
    return format_number(per_s, per_s >= 0.1 || per_s == 0 ? 2 : 4);
}

static struct label megabytes(double bytes_per_s)
{
    return rate(bytes_per_s / 1e6);
}

static struct label size(double bytes)
{
    return format_size(round(bytes));
}

static void add_row(xmlNode *table, const char *name, struct label (*format)(double), double seen,
                    double fitted)
{
    xmlNode *row = document_named_row(table, name);
    document_text_cell(row, format(seen).text);
    document_text_cell(row, format(fitted).text);
    document_text_cell(row, seen > 0 && fitted >= 0
                                ? label_of("%+.0f%%", round(100 * (fitted / seen - 1)) + 0.0).text
                                : "-");
}

static void add_figures(xmlNode *section, const struct io_figures *seen,
                        const struct io_figures *fitted)
{
    xmlNode *table = document_table(section, "Figure|>Application|>Workload|>Difference");
    add_row(table, "Ops/s", rate, seen->ops_per_s, fitted->ops_per_s);
    add_row(table, "Read MB/s", megabytes, seen->read_bytes_per_s, fitted->read_bytes_per_s);
    add_row(table, "Written MB/s", megabytes, seen->write_bytes_per_s, fitted->write_bytes_per_s);
    add_row(table, "Files opened/s", rate, seen->opens_per_s, fitted->opens_per_s);
    add_row(table, "Syncs/s", rate, seen->syncs_per_s, fitted->syncs_per_s);
    add_row(table, "Mean read", size, seen->mean_read_bytes, fitted->mean_read_bytes);
    add_row(table, "Mean write", size, seen->mean_write_bytes, fitted->mean_write_bytes);
}

static void add_groups(xmlNode *section, struct fitted_groups groups)
{
    xmlNode *table = document_table(section, "Group|>Files|>Streams|>Ops/s|>MB/s|>Time in calls");
    EACH(group, groups) {
        xmlNode *row = document_named_row(table, group->name);
        document_number_cell(row, group->files, 0);
        document_number_cell(row, group->streams, 0);
        document_text_cell(row, rate(group->ops_per_s).text);
        document_text_cell(row, megabytes(group->bytes_per_s).text);
        document_percent_cell(row, group->in_calls_share);
    }
}

char *fit_report_text(const struct fit *fit)
{
    AUTO_TREE xmlNode *root = document_new("fit", "The program and its workload");
    xmlNode *section = document_section(root, "fit", NULL);
    document_field(section, "Span",
                   "from %.2f s to %.2f s, of %.2f s; to fit another part, give --from and --to",
                   fit->from_s, fit->to_s, fit->length_s);
    document_field(section, "Lines", "%" PRIu64 " read, %" PRIu64 " not understood%s", fit->lines,
                   fit->strange_lines, fit->strange_lines ? ", such as:" : "");
    EACH(line, fit->strange_examples)
        document_code(section, *line);
    add_groups(section, fit->groups);
    EACH(note, fit->notes)
        document_paragraph(section, TONE_NOTE, "%s", *note);
    EACH(warning, fit->warnings.sentences)
        document_paragraph(section, TONE_WARNING, "%s", *warning);
    add_figures(section, &fit->application, &fit->fitted);
    return document_to_text(root);
}
