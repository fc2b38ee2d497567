#include "reports/output/sfssum.h"

#include <xxhash.h>

#include "config/base/xml.h"

const struct sfssum_metric sfssum_metrics[SFSSUM_COLUMNS] = {
    {"business_metric", NULL, 10, 0},
    {"op rate", "ops/s", 12, 2},
    {"achieved rate", "ops/s", 12, 3},
    {"average latency", "milliseconds", 11, 3},
    {"overall throughput", "KB/s", 12, 3},
    {"read throughput", "KB/s", 12, 3},
    {"write throughput", "KB/s", 12, 3},
    {"run time", "seconds", 5, 0},
    {"clients", NULL, 4, 0},
    {"processes per client", NULL, 5, 0},
    {"file size", "KB", 10, 0},
    {"client data set size", "MiB", 12, 0},
    {"starting data set size", "MiB", 12, 0},
    {"initial file space", "MiB", 12, 0},
    {"maximum file space", "MiB", 12, 0}};

struct figures {
    double of[SFSSUM_COLUMNS];
};

/* The set never grows during a point, so its three total sizes are the same. */
static struct figures figures_of(const struct record *record, const struct point *point)
{
    const double load = (double)point->load;
    const double clients = fmax(1, (double)record->clients.count);
    const double set_mib = (double)point->dataset_bytes / (double)MIB;
    return (struct figures){
        {load, fmax(0, point->requested_ops_per_s), point->ops_per_s, point->latency_ms.mean,
         point->bytes_per_s / 1024, point->read_bytes_per_s / 1024, point->write_bytes_per_s / 1024,
         point->seconds, clients, ceil(load / clients) * record->workload.streams_per_job,
         record->workload.mean_file_bytes / 1024, set_mib / clients, set_mib, set_mib, set_mib}};
}

char *sfssum_text(const struct record *record)
{
    AUTO(strings) parts = {0};
    strings_add(&parts, "  Business    Requested     Achieved     Avg Lat       Total          "
                        "Read        Write   Run    #    Cl   Avg File      Cl Data   Start Data   "
                        " Init File     Max File   Workload       Valid\n"
                        "    Metric      Op Rate      Op Rate        (ms)        KBps          "
                        "KBps         KBps   Sec   Cl  Proc    Size KB      Set MiB      Set MiB   "
                        "   Set MiB    Space MiB       Name         Run\n");
    EACH(point, record->points) {
        const struct figures figures = figures_of(record, point);
        for (int column = 0; column < SFSSUM_COLUMNS; column++)
            strings_addf(&parts, "%*.*f ", sfssum_metrics[column].width,
                         sfssum_metrics[column].decimals, figures.of[column]);
        strings_addf(&parts, "%10s%s\n", or_unknown(record->workload.name),
                     point->valid ? "" : " INVALID_RUN");
    }
    return strings_join(&parts, "");
}

static void add_run(xmlNode *run, const struct record *record, const struct point *point)
{
    const struct figures figures = figures_of(record, point);
    const char *source = text_or(record->workload.source, "");
    xml_set(run, "time", text_or(point->started_utc, ""));
    xml_setf(run, "version", "aiload %s", text_or(record->version, ""));
    xml_setf(run, "fingerprint", "%08x", XXH32(source, strlen(source), 0));
    xml_addf(run, "business_metric", "%.0f", figures.of[SFSSUM_LOAD]);
    for (int column = SFSSUM_REQUESTED; column < SFSSUM_COLUMNS; column++) {
        xmlNode *metric =
            xml_addf(run, "metric", "%.*f", sfssum_metrics[column].decimals, figures.of[column]);
        xml_set(metric, "name", sfssum_metrics[column].name);
        if (sfssum_metrics[column].units)
            xml_set(metric, "units", sfssum_metrics[column].units);
    }
    xml_set(xml_add(run, "benchmark", NULL), "name", or_unknown(record->workload.name));
    xml_add(run, "valid_run", point->valid ? NULL : "INVALID_RUN");
}

char *sfssum_xml(const struct record *record)
{
    AUTO_TREE xmlNode *summary = xml_new("summary");
    xmlAddPrevSibling(summary,
                      must_have(xmlNewDocComment(summary->doc, BAD_CAST " " EMULATION_NOTICE " ")));
    xml_set(summary, "id", text_or(record->suffix, ""));
    EACH(point, record->points) {
        xmlNode *run = xml_add(summary, "run", NULL);
        xml_setf(run, "id", "%td", point - record->points.items + 1);
        add_run(run, record, point);
    }
    return xml_format(summary->doc);
}
