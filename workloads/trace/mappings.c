#include "workloads/trace/mappings.h"

#include "config/base/units.h"

/* A line of /proc/PID/maps is "START-END MODE OFFSET DEVICE INODE PATH". The parts of one file
 * follow each other, and the file is code if any of them is executable. */
void mappings_note_existing(struct trace *trace, uint32_t pid)
{
    FILE *maps = fopen(label_of("/proc/%u/maps", pid).text, "re");
    if (!maps)
        return;
    AUTO_FREE char *line = NULL;
    size_t size = 0;
    const struct seen_file *last_file = NULL;
    double file_bytes = 0;
    bool is_code = false;
    while (getline(&line, &size, maps) > 0) {
        if (strstr(line, "[io_uring]"))
            trace->uses_io_uring = true;
        const struct seen_file *file = file_tree_find(&trace->tree, strchr(text_trim(line), '/'));
        if (!file)
            continue;
        if (file != last_file) {
            trace->mapped_bytes += is_code ? 0 : file_bytes;
            last_file = file;
            file_bytes = 0;
            is_code = false;
        }
        char *rest = NULL;
        const uint64_t start = strtoull(line, &rest, 16);
        const uint64_t end = strtoull(rest + 1, &rest, 16);
        const char *mode = rest + 1; /* such as rw-s */
        file_bytes += (double)(end - start);
        if (mode[2] == 'x')
            is_code = true;
        if (mode[1] == 'w' && mode[3] == 's')
            trace->maps_for_writing = true;
    }
    trace->mapped_bytes += is_code ? 0 : file_bytes;
    fclose(maps);
}
