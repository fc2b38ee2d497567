#include "reports/sections/sections.h"

void drives_describe(xmlNode *root, const struct record *record)
{
    if (!record->points.count || !record->points.items[0].devices.count)
        return;
    xmlNode *section = document_section(root, "drives", "Drives");
    AUTO(strings) reasons = {0};
    xmlNode *table = document_table(
        section, ">Load|Drive|>Read MB/s|>Write MB/s|>IOPS|>Busy|>Queue depth|>Time per op (ms)");
    EACH(point, record->points) {
        EACH(drive, point->devices) {
            xmlNode *row = document_row(table, drive->lags ? TONE_WARNING : TONE_PLAIN);
            document_number_cell(row, point->load, 0);
            document_text_cell(row, drive_label(drive).text);
            document_number_cell(row, drive->read_bytes_per_s / 1e6, 1);
            document_number_cell(row, drive->write_bytes_per_s / 1e6, 1);
            document_number_cell(row, drive->iops, 0);
            document_percent_cell(row, drive->busy_share);
            document_number_cell(row, drive_queue_depth(drive), 1);
            document_number_cell(row, drive->latency_ms, 3);
            if (drive->reason)
                strings_add_once(&reasons, label_of("%s has no figures: %s.",
                                                    drive_label(drive).text, drive->reason)
                                               .text);
        }
    }
    document_paragraph(
        section, TONE_NOTE,
        "From the kernel's counters, which include other programs' I/O. A MB is 10^6 bytes here. "
        "Busy is the time with at least one request in flight, so an SSD can be 100%% busy and far "
        "from its limit. The queue depth is the mean number of requests in flight.");
    EACH(reason, reasons)
        document_paragraph(section, TONE_NOTE, "%s", *reason);
}
