#include "reports/render.h"

#include "reports/csv.h"
#include "reports/performance.h"
#include "reports/record.h"

static xmlNode *start_document(json_object *record)
{
    xmlNode *root = document_new("disclosure", "aiload %s result",
                                 js_text_or(record, "workload.name", "unknown workload"));
    performance_summary(root, record);
    return root;
}

char *render_summary(json_object *record)
{
    xmlNode *root = start_document(record);
    AUTO_XML xmlDoc *document = root->doc;
    return document_to_text(root);
}

char *render_record(json_object *record, enum report_format format)
{
    if (format == FORMAT_JSON)
        return js_format(record);
    if (format == FORMAT_CSV)
        return csv_of_record(record);
    xmlNode *root = start_document(record);
    AUTO_XML xmlDoc *document = root->doc;
    performance_details(root, record);
    return document_to_text(root);
}
