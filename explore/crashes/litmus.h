/* explore/crashes/litmus.h: lists what a litmus program can leave, through the explorer that checks
 * ports.
 */
#ifndef SD_EXPLORE_CRASHES_LITMUS_H
#define SD_EXPLORE_CRASHES_LITMUS_H

#include "models/devices/pending.h"
#include "models/formats/litmus.h"
#include "oracle/finding.h"

/* Appends the distinct states, such as "x=0 y=1", sorted. SD_ELIMIT: there are too many to list. */
enum sd_status sd_litmus_states(const struct sd_litmus *litmus, const struct sd_model *model,
                                enum sd_strategy strategy, struct sd_arena *arena,
                                struct sd_words *states, struct sd_error *err);

#endif
