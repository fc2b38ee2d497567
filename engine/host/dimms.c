#include "engine/host/dimms.h"

#include "config/base/json.h"
#include "engine/host/sysfs.h"

/* Offsets in an SMBIOS memory device structure (DMTF DSP0134, type 17). */
enum { AT_LENGTH = 1, AT_SIZE = 0x0c, AT_TYPE = 0x12, AT_LARGE_SIZE = 0x1c, AT_SPEED = 0x20 };
enum { SIZE_IS_LARGE = 0x7fff, SIZE_IN_KIB = 0x8000, FIELD_UNKNOWN = 0xffff };

static void add_dimm(json_object *dimms, double size_bytes, const char *type, double speed)
{
    if (!(size_bytes > 0))
        return;
    json_object *dimm = js_append(dimms, js_new_object());
    js_set_whole(dimm, "size_bytes", size_bytes);
    js_set_text(dimm, "type", type);
    js_set_whole(dimm, "speed_mt_per_s", speed > 0 ? speed : NAN);
}

static uint32_t field(const struct bytes *entry, size_t offset, size_t size)
{
    uint32_t value = 0;
    if (offset + size <= entry->size && offset + size <= (unsigned char)entry->data[AT_LENGTH])
        memcpy(&value, entry->data + offset, size);
    return value;
}

static void add_from_firmware(json_object *dimms, const char *path)
{
    static const char *const types[256] = {
        [0x18] = "DDR3", [0x1a] = "DDR4", [0x1e] = "LPDDR4", [0x22] = "DDR5", [0x23] = "LPDDR5"};
    AUTO(bytes) entry = {0};
    if (!file_read(path, MIB, &entry, IGNORED))
        return;
    const uint32_t size = field(&entry, AT_SIZE, 2);
    const uint32_t speed = field(&entry, AT_SPEED, 2);
    uint64_t size_bytes = size & SIZE_IN_KIB ? (size - SIZE_IN_KIB) * KIB : size * MIB;
    if (size == SIZE_IS_LARGE)
        size_bytes = field(&entry, AT_LARGE_SIZE, 4) * MIB;
    add_dimm(dimms, size == FIELD_UNKNOWN ? 0 : (double)size_bytes,
             types[field(&entry, AT_TYPE, 1)], speed == FIELD_UNKNOWN ? 0 : speed);
}

/* udev keeps a copy of the table that any user may read. */
static void add_from_udev(json_object *dimms)
{
    AUTO_FREE char *data = sysfs_text("/run/udev/data/+dmi:id");
    for (int slot = 0; data && strstr(data, label_of("E:MEMORY_DEVICE_%d_", slot).text); slot++) {
        AUTO_FREE char *type = sysfs_value(data, label_of("E:MEMORY_DEVICE_%d_TYPE", slot).text);
        add_dimm(dimms, sysfs_value_number(data, label_of("E:MEMORY_DEVICE_%d_SIZE", slot).text),
                 type,
                 sysfs_value_number(
                     data, label_of("E:MEMORY_DEVICE_%d_CONFIGURED_SPEED_MTS", slot).text));
    }
}

json_object *dimms_describe(void)
{
    AUTO_JSON json_object *dimms = js_new_array();
    AUTO_FREE char *folder = sysfs_path("/sys/firmware/dmi/entries");
    AUTO(strings) entries = {0};
    folder_list_at(AT_FDCWD, folder, &entries);
    EACH(entry, entries) {
        AUTO_FREE char *path = xasprintf("%s/%s/raw", folder, *entry);
        if (text_starts_with(*entry, "17-"))
            add_from_firmware(dimms, path);
    }
    if (js_length(dimms) == 0)
        add_from_udev(dimms);
    return js_length(dimms) ? json_object_get(dimms) : NULL;
}
