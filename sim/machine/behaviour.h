/* sim/machine/behaviour.h: a digest of what a port visibly does, to compare two versions of it.
 *
 * It takes in the result of each step, each recorded event, and what unrecorded code, such as a
 * recovery, has left on the device when that is rolled back. No address of code goes into it. */
#ifndef SD_SIM_MACHINE_BEHAVIOUR_H
#define SD_SIM_MACHINE_BEHAVIOUR_H

#include "base/digest.h"
#include "models/devices/event.h"

struct sd_behaviour {
    bool is_noted; /* The functions below are called only then. */
    XXH128_hash_t digest;
};

extern struct sd_behaviour sd_behaviour;

void sd_behaviour_note_result(int64_t result);
void sd_behaviour_note_events(const struct sd_events *events, size_t first);
void sd_behaviour_note_device(XXH128_hash_t changes);

#endif
