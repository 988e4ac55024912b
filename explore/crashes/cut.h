/* explore/crashes/cut.h: puts crash states on the simulated device. */
#ifndef SD_EXPLORE_CRASHES_CUT_H
#define SD_EXPLORE_CRASHES_CUT_H

#include "explore/crashes/crash.h"

/* One crash state, in a form that needs no space: what was pending, and which of it persisted. */
struct sd_cut {
    size_t point;
    bool at_end;
    struct sd_piece *pieces;
    bool *persisted;
    size_t count;
};

/* Makes each watched byte undecided. */
void sd_device_show(const struct sd_space *space);

/* Gives each watched byte, of the spaces below too, its value in the one live state. */
void sd_device_settle(struct sd_space *space);

/* The crash's space must be settled. The cut's pieces borrow their bytes from the events. */
struct sd_cut sd_cut_take(const struct sd_crash *crash, struct sd_arena *arena);

/* Takes the device from its state after `end` events to the cut, by undoing stores. It uses neither
 * symbols nor the space, so it checks them. */
void sd_device_rewind(const struct sd_cut *cut, const struct sd_event *events, size_t end);

#endif
