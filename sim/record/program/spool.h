/* sim/record/program/spool.h: memory for the data of a recording, which lasts as long as the
 * process. All but its start is shared, so that a fork, of which each check takes one, need not
 * copy its page tables. */
#ifndef SD_SIM_RECORD_PROGRAM_SPOOL_H
#define SD_SIM_RECORD_PROGRAM_SPOOL_H

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

/* Set the first member. */
struct sd_spool {
    struct sd_arena *arena;
    bool is_brief; /* All is to come from the arena. */
    uint64_t total;
    uint8_t *next;
    size_t left;
};

uint8_t *sd_spool_take(struct sd_spool *spool, size_t size); /* Zeroed. */

#endif
