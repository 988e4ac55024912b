/* explore/schedules/schedules.h: every schedule of a section, up to a number of preemptions.
 *
 * Three reductions keep that small. None changes the results, races or crash states that are met.
 *
 * POR1  A thread is preempted only before a step whose order has mattered in some schedule. The set
 *       of such sites grows as the search runs, which then starts over.
 * POR2  Stopping at a fence matters only if the crash finds the thread still there. So it is
 * *parked* for good, and the others run on. POR3  A choice is not made twice in states that differ
 * only in the order of independent steps. */
#ifndef SD_EXPLORE_SCHEDULES_SCHEDULES_H
#define SD_EXPLORE_SCHEDULES_SCHEDULES_H

#include "base/digest.h"
#include "sim/threads/threads.h"

struct sd_decision {
    struct sd_offer offer; /* Nobody is enabled if it is about a buffered entry. */
    unsigned option;
    unsigned spent; /* Preemptions before it. */
    bool is_closed; /* Its other options are covered elsewhere. */
};

/* A zeroed one is ready to start. */
struct sd_schedules {
    struct sd_policy policy;
    bool is_reduced;
    unsigned most;
    unsigned bound; /* Rises to `most`, so that the simplest failure comes first. */
    bool was_bound; /* Some option has cost too much. */
    bool diverged;  /* A run met other choices than the one that it repeats. */
    SD_VEC(struct sd_decision) path;
    struct sd_map contended;
    SD_VEC(uint64_t) newly_contended;
    struct sd_digest_map explored; /* By state and option: 1 + the preemptions that were left. */

    /* Of the current run. */
    size_t position;
    unsigned spent;
    bool is_covered;
};

void sd_schedules_start(struct sd_schedules *schedules, unsigned preemptions, bool is_reduced);
void sd_schedules_free(struct sd_schedules *schedules);

/* After a run under `policy`, moves to the next schedule. False if there is none. */
bool sd_schedules_next(struct sd_schedules *schedules);

#endif
