#include "engine/sweep/image.h"

#include <linux/loop.h>
#include <sys/ioctl.h>

#include "config/base/files.h"
#include "engine/host/filesystem.h"

/* Another program can take the free device first, if it attaches in the same instant. */
#define ATTACH_ATTEMPTS 10

bool image_check(const char *folder, uint64_t size_bytes, struct error *error)
{
    struct filesystem filesystem;
    if (!filesystem_survey(folder, &filesystem, error))
        return fail_at(error, "--image-dir");
    if (filesystem.in_memory || filesystem.direct.support == DIRECT_NO)
        return refuse(error, "no-direct-io",
                      "--image-dir: %s is in memory or lacks direct I/O, so the sweep would "
                      "measure memory; choose a folder on a disk",
                      folder);
    if ((double)size_bytes > filesystem.free_bytes)
        return refuse(
            error, "does-not-fit",
            "--image needs %s in %s, and there is room for %s; choose another --image-dir",
            format_size((double)size_bytes).text, folder, format_size(filesystem.free_bytes).text);
    return true;
}

static bool attach_to_free_device(struct image *image, int file_fd)
{
    AUTO_CLOSE const int control_fd = open("/dev/loop-control", O_RDWR | O_CLOEXEC);
    const struct loop_config config = {.fd = (uint32_t)file_fd,
                                       .info.lo_flags = LO_FLAGS_AUTOCLEAR | LO_FLAGS_DIRECT_IO};
    for (int attempt = 0; control_fd >= 0 && attempt < ATTACH_ATTEMPTS; attempt++) {
        image->device = label_of("/dev/loop%d", ioctl(control_fd, LOOP_CTL_GET_FREE));
        image->fd = open(image->device.text, O_RDWR | O_CLOEXEC);
        if (image->fd >= 0 && ioctl(image->fd, LOOP_CONFIGURE, &config) == 0)
            return true;
        close_indirect(&image->fd);
        image->fd = -1;
    }
    return false;
}

bool image_attach(struct image *image, const char *folder, uint64_t size_bytes, struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/aiload-image-XXXXXX", folder);
    AUTO_CLOSE const int file_fd = mkostemp(path, O_CLOEXEC | O_DIRECT);
    if (file_fd < 0 || unlink(path) < 0 ||
        fallocate(file_fd, 0, 0, (off_t)(size_bytes / MIB * MIB)) < 0)
        return refuse(error, "unwritable", "cannot make an image of %s in %s: %m",
                      format_size((double)size_bytes).text, folder);
    if (!attach_to_free_device(image, file_fd))
        return refuse(error, "unusable-device",
                      "cannot attach a loop device (Linux 5.8 or later is needed): %m");
    struct loop_info64 state = {0};
    if (ioctl(image->fd, LOOP_GET_STATUS64, &state) < 0 || !(state.lo_flags & LO_FLAGS_DIRECT_IO))
        return refuse(
            error, "no-direct-io",
            "the kernel will not use direct I/O for an image in %s; choose another --image-dir",
            folder);
    return true;
}
