/* sim/machine/device_image.h: the contents of a device, apart from the machine. Most of an image is
 * zeros, which cost neither memory nor disk. */
#ifndef SD_SIM_MACHINE_DEVICE_IMAGE_H
#define SD_SIM_MACHINE_DEVICE_IMAGE_H

#include "base/digest.h"
#include "base/error.h"

enum {
    SD_IMAGE_BLOCK = 4096
};

/* A zeroed one is absent. */
struct sd_device_image {
    uint8_t *bytes;
    uint64_t size;
    SD_VEC(uint64_t) blocks; /* The offsets of those that are not all zeros, ascending. */
    XXH128_hash_t digest;    /* Of the size and the bytes. */
};

/* Takes a copy, so that a later change to the file disturbs nothing. Free it whatever the result.
 */
enum sd_status sd_device_image_read(struct sd_device_image *image, const char *path,
                                    struct sd_error *err);
void sd_device_image_free(struct sd_device_image *image);

/* Replaces the file's contents, in place. */
enum sd_status sd_device_image_write(const struct sd_device_image *image, const char *path,
                                     struct sd_error *err);

/* Creates the file, whole or not at all. If there is one already, it stays. */
enum sd_status sd_device_image_publish(const struct sd_device_image *image, const char *path,
                                       struct sd_error *err);

#endif
