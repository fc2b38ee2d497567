#include "reports/sections/sections.h"

static xmlNode *start_row(xmlNode *table, const struct record *record, const struct point *point,
                          const struct nfs_traffic *traffic, const struct rpc_figures *rpcs)
{
    const bool several = record->clients.count > 1;
    xmlNode *row = document_row(table, rpcs->retransmissions ? TONE_WARNING : TONE_PLAIN);
    document_text_cell(row, point_name(point).text);
    document_cell(row, "%s%s%s", several ? or_unknown(traffic->client) : "", several ? ":" : "",
                  or_unknown(traffic->mount_point));
    if (rpcs->name)
        document_text_cell(row, rpcs->name);
    document_number_cell(row, rpcs->count, 0);
    document_number_cell(row, rpcs->round_trip_ms, 3);
    document_number_cell(row, rpcs->queue_ms, 3);
    document_number_cell(row, rpcs->retransmissions, 0);
    return row;
}

static bool has_traffic(const struct record *record)
{
    EACH(point, record->measured)
        if (point->nfs.count)
            return true;
    return false;
}

#define RPC_COLUMNS ">RPCs|>Round trip (ms)|>Queued (ms)|>Retransmissions"

void nfs_describe(xmlNode *root, const struct record *record)
{
    if (!has_traffic(record))
        return;
    xmlNode *table =
        document_table(document_section(root, "nfs", "NFS Traffic"),
                       ">Load|Mount|" RPC_COLUMNS "|>MB from server|>MB to server|>Cache share");
    EACH(point, record->measured) {
        EACH(traffic, point->nfs) {
            xmlNode *row = start_row(table, record, point, traffic, &traffic->all);
            document_number_cell(row, traffic->read_bytes / 1e6, 1);
            document_number_cell(row, traffic->write_bytes / 1e6, 1);
            document_percent_cell(row, point->cache_share);
        }
    }
    document_paragraph(table->parent, TONE_NOTE,
                       "From the client's counters over each window, which include its other "
                       "programs. The cache share is the point's, over all its mounts; the "
                       "server's cache counts as storage. A MB is 10^6 bytes here.");
}

void nfs_describe_kinds(xmlNode *root, const struct record *record)
{
    if (!has_traffic(record))
        return;
    xmlNode *table = document_table(document_section(root, "rpcs", "NFS Traffic by Kind of RPC"),
                                    ">Load|Mount|Kind|" RPC_COLUMNS);
    EACH(point, record->measured)
        EACH(traffic, point->nfs)
            EACH(kind, traffic->kinds)
                start_row(table, record, point, traffic, kind);
}
