/* explore/schedules/races.h: makes failures of a schedule's races.
 *
 * A race ends the search of its workload, since it is the likely cause of whatever else goes wrong.
 * Not so on a processor: a kernel has races that are meant, and they would hide everything. There
 * they are kept until the last schedule has run. */
#ifndef SD_EXPLORE_SCHEDULES_RACES_H
#define SD_EXPLORE_SCHEDULES_RACES_H

#include "base/map.h"
#include "oracle/finding.h"
#include "oracle/problem.h"
#include "sim/machine/source.h"

struct sd_target;
struct sd_threading;

/* Says which races are no failures at all. It holds for the process, and for those that it forks.
 */
extern struct sd_race_screen {
    bool (*passes)(const void *context, const struct sd_settings *settings,
                   const struct sd_location lines[2], const bool writes[2]); /* Or NULL. */
    const void *context;
    struct sd_map answers; /* Whoever sets the screen frees these. */
} sd_race_screen;

/* On a processor, an access in a header's helper is known by the line that calls that. Returns
 * that call, or NULL if the access is known by its own line. */
const struct sd_inlined_range *sd_racing_call(struct sd_target *target, uint32_t address);

/* Of the last run: the race that ends the search, if there is one. It sets threading->race. */
struct sd_problem sd_find_race(struct sd_threading *threading);

/* Records those that sd_find_race has kept, and no longer keeps them. */
void sd_fail_for_kept_races(struct sd_threading *threading);

#endif
