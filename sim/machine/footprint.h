/* sim/machine/footprint.h: the ranges of a device that a port has asked for.
 *
 * Only a device that is not mapped has one, since every access to it is a request. */
#ifndef SD_SIM_MACHINE_FOOTPRINT_H
#define SD_SIM_MACHINE_FOOTPRINT_H

#include "base/digest.h"

#include <stdbool.h>

struct sd_device_range {
    uint64_t start;
    uint64_t end;
};

struct sd_footprint {
    struct sd_device_range *items;
    size_t count;
    size_t capacity;
};

/* From now on each request adds to the footprint, whether it reads or writes. With NULL none does.
 */
void sd_footprint_follow(struct sd_footprint *footprint);

/* For the device. */
void sd_footprint_note(uint64_t offset, size_t size);

/* Sorts the ranges, and joins those that touch. */
void sd_footprint_compact(struct sd_footprint *footprint);

/* Chains the ranges, and what they hold now, onto *digest. False if some byte is undecided. */
bool sd_footprint_digest(const struct sd_footprint *footprint, XXH128_hash_t *digest);

#endif
