/* models/devices/values.h: a set of the values that one byte of a device may hold. */
#ifndef SD_MODELS_DEVICES_VALUES_H
#define SD_MODELS_DEVICES_VALUES_H

#include "models/devices/event.h"

enum {
    SD_VALUE_WORDS = SD_UNREADABLE_BYTE / 64 + 1
};

/* A zeroed one is empty. SD_UNREADABLE_BYTE counts as the highest value. */
struct sd_byte_set {
    uint64_t bits[SD_VALUE_WORDS];
};

static inline bool sd_byte_set_has(const struct sd_byte_set *set, sd_atom value)
{
    return set->bits[value / 64] >> value % 64 & 1;
}

static inline void sd_byte_set_add(struct sd_byte_set *set, sd_atom value)
{
    set->bits[value / 64] |= UINT64_C(1) << value % 64;
}

/* The values that differ from `value` in some of the `loose` bits, or in none. */
struct sd_byte_set sd_byte_set_around(uint8_t value, uint8_t loose);

/* Those of its values from `first` up to, but without, `end`. */
struct sd_byte_set sd_byte_set_between(const struct sd_byte_set *set, sd_atom first, sd_atom end);

bool sd_byte_set_within(const struct sd_byte_set *set, const struct sd_byte_set *other);
uint32_t sd_byte_set_size(const struct sd_byte_set *set);

/* How many of its values are lower than this one, and the value of which that many are. */
uint32_t sd_byte_set_rank(const struct sd_byte_set *set, sd_atom value);
sd_atom sd_byte_set_at(const struct sd_byte_set *set, uint32_t rank);

#endif
