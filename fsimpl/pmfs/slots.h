/* fsimpl/pmfs/slots.h: which slots of an inode table are taken, in volatile memory.
 *
 * The table itself cannot say: a slot changes under its inode's lock, and looks free both before
 * its creation and before its deletion has committed. */
#ifndef FSIMPL_PMFS_SLOTS_H
#define FSIMPL_PMFS_SLOTS_H

#include "format.h"

#include <sundew/sync.h>

enum {
    SLOTS_PER_WORD = 64,
    SLOTS_MAX = DEVICE_BLOCKS * (BLOCK_SIZE / sizeof(struct inode)), /* More than a table gets. */
};

struct slots {
    struct mutex lock; /* The caller takes it. It also covers the table's growth. */
    uint64_t taken[SLOTS_MAX / SLOTS_PER_WORD];
};

static inline void slots_take(struct slots *slots, uint64_t index)
{
    assert(index < SLOTS_MAX);
    slots->taken[index / SLOTS_PER_WORD] |= UINT64_C(1) << (index % SLOTS_PER_WORD);
}

static inline void slots_release(struct slots *slots, uint64_t index)
{
    slots->taken[index / SLOTS_PER_WORD] &= ~(UINT64_C(1) << (index % SLOTS_PER_WORD));
}

/* May lie just past the table's end. */
static inline uint64_t slots_first_free(const struct slots *slots)
{
    uint64_t word = 0;
    while (slots->taken[word] == UINT64_MAX)
        word++;
    return word * SLOTS_PER_WORD + (uint64_t)__builtin_ctzll(~slots->taken[word]);
}

#endif
