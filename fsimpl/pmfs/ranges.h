/* fsimpl/pmfs/ranges.h: volatile sets of block numbers. */
#ifndef FSIMPL_PMFS_RANGES_H
#define FSIMPL_PMFS_RANGES_H

#include "format.h"

#include <stdbool.h>

/* The blocks from start up to, but without, end. */
struct range {
    uint32_t start;
    uint32_t end;
};

/* Sorted, and no two items touch. A set whose count is 0 is empty. */
struct range_set {
    uint32_t count;
    struct range items[DEVICE_BLOCKS / 2];
};

bool ranges_overlap(const struct range_set *set, struct range range);
uint32_t ranges_total(const struct range_set *set);

/* The range must be new to the set. Returns the item that it became part of. */
struct range ranges_add(struct range_set *set, struct range range);

/* False, with the set unchanged, unless it held the whole range. */
bool ranges_remove(struct range_set *set, struct range range);

#endif
