/* explore/explain/partings.h: where two runs of one program take different paths, and where they
 * meet again.
 *
 * Two runs meet at the same block in the same frame: that of the function in which they have
 * parted, or of one of its callers. What either calls meanwhile cannot be where they meet. */
#ifndef SD_EXPLORE_EXPLAIN_PARTINGS_H
#define SD_EXPLORE_EXPLAIN_PARTINGS_H

#include "sim/machine/trail.h"

/* The steps that one run takes alone. `end` is its count of steps if they never meet again. */
struct sd_detour {
    size_t first;
    size_t end;
};

struct sd_parting {
    struct sd_detour own;
    struct sd_detour other;
};

struct sd_partings {
    struct sd_parting *items;
    size_t count;
    size_t capacity;
};

/* Appends the first `limit`, in order. Between them, both runs take the same steps. */
void sd_find_partings(const struct sd_trail_steps *own, const struct sd_trail_steps *other,
                      size_t limit, struct sd_partings *partings);

/* The last step before `index` that is in the same frame as that one, or in a caller's: with
 * `is_outer`, in a caller's. SIZE_MAX if the checker's call, or the start, comes first. */
size_t sd_step_before(const struct sd_trail_steps *steps, size_t index, bool is_outer);

#endif
