/* explore/crashes/chooser.h: walks a tree of choices depth first, by replaying each path from the
 * root. */
#ifndef SD_EXPLORE_CRASHES_CHOOSER_H
#define SD_EXPLORE_CRASHES_CHOOSER_H

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

struct sd_choice {
    uint32_t taken;
    uint32_t count;
};

/* A zeroed one is at the start of the first path; free(path.items) releases it. */
struct sd_chooser {
    SD_VEC(struct sd_choice) path;
    size_t position;
    bool diverged; /* A replay met other choices than the run before it. */
};

void sd_chooser_reset(struct sd_chooser *chooser);

/* A number below `count`. */
uint32_t sd_choose(struct sd_chooser *chooser, uint32_t count);

/* Moves to the start of the next path. False if there is none. */
bool sd_chooser_next(struct sd_chooser *chooser);

#endif
