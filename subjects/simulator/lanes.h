/* subjects/simulator/lanes.h: tells a failing schedule, thread by thread. */
#ifndef SD_SUBJECTS_SIMULATOR_LANES_H
#define SD_SUBJECTS_SIMULATOR_LANES_H

#include "explore/explain/witness.h"

/* Fills in the lanes. For a race or a deadlock it also replaces the sources. */
void sd_lanes_build(const struct sd_witness *witness, struct sd_arena *arena,
                    struct sd_finding *finding);

/* Such as "thread 2: rename /a /b", for whoever issued the event. */
const char *sd_lane_title(const struct sd_witness *witness, size_t event, struct sd_arena *arena);

/* Such as "rename and write": the calls in progress at the crash. NULL if there is none. */
const char *sd_calls_in_progress(const struct sd_witness *witness, struct sd_arena *arena);

#endif
