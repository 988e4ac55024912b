/* explore/crashes/cut.h: puts crash states on the simulated device. */
#ifndef SD_EXPLORE_CRASHES_CUT_H
#define SD_EXPLORE_CRASHES_CUT_H

#include "explore/crashes/crash.h"

/* One crash state, in a form that needs no space: what was pending, and which of it persisted.
 * The pieces are its own copy, in which one that is left torn says so. */
struct sd_cut {
    size_t point;
    size_t later_step; /* As in a crash. */
    bool at_end;
    /* A state that is tried beside a failing one is judged as that is, so perhaps as if its call
     * had returned. This one is judged as a crash within the call. */
    bool is_within;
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

/* The state that loses the listed pieces (models/devices/losses.h), as far as the device allows. */
struct sd_cut sd_cut_pin(struct sd_pending *pending, const char *list, size_t point, bool at_end,
                         struct sd_arena *arena);

/* The list that pins the cut. */
char *sd_cut_losses(const struct sd_cut *cut, struct sd_arena *arena);

/* Moves a cut from a run over undecided bytes to the same run over their values, which has these
 * writes pending. False if that is not the same run. */
bool sd_cut_carry_over(struct sd_cut *cut, const struct sd_pending *pending,
                       struct sd_arena *arena);

/* What became of the store of piece `first`. Sets *end to the piece after its last. */
enum sd_fate sd_cut_fate(const struct sd_cut *cut, size_t first, size_t *end);

/* Takes the device from its state after `end` events to the cut, by undoing stores. It uses neither
 * symbols nor the space, so it checks them. */
void sd_device_rewind(const struct sd_cut *cut, const struct sd_event *events, size_t end);

#endif
