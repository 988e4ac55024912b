/* explore/crashes/causes.h: sorts the failing crash states of a stretch by the stores that they
 * lose.
 *
 * A *cause* is the set of call stacks of the stores that a failing state loses, once no more of
 * them can persist without ending the failure.
 *
 * CAUSE1  A state that loses stores of all the stacks of a known cause has that cause. If it has a
 *     second one too, so does a state in which the first cause's stores persist.
 * CAUSE2  A cause that loses nothing holds for all states of its crash point, and for no other
 * point. CAUSE3  Any other state is made to lose as little as it can, which gives a new cause.
 *
 * If one store's loss fails, and so does another's, there are thus two causes, even where both
 * trip the same assertion. */
#ifndef SD_EXPLORE_CRASHES_CAUSES_H
#define SD_EXPLORE_CRASHES_CAUSES_H

#include "base/digest.h"
#include "explore/crashes/cut.h"
#include "oracle/problem.h"

struct sd_cause {
    size_t first_stack;
    size_t stack_count;
    size_t point;     /* The last at which a state had it. */
    bool is_excluded; /* At that point. */
};

/* Of the stretch that one depth of crash cuts. */
struct sd_known_causes {
    uint64_t stretch;
    SD_VEC(struct sd_cause) causes;
    SD_VEC(struct sd_call_site) stacks;
};

/* A failing state, and how it fails. */
struct sd_sample {
    struct sd_cut cut;
    struct sd_problem problem;
    bool is_new;        /* By CAUSE3. Only then is the rest of use. */
    uint64_t signature; /* Equal for the same cause in another workload. */
};

struct sd_causes {
    struct sd_known_causes depths[SD_CRASH_LIMIT];
    struct sd_digest_map lost; /* Scratch: the stacks of one state. */
    struct sd_pending pending;
    struct sd_arena arena; /* Holds the last sample. */

    bool is_off; /* A reproduction for the first failure of a look needs no causes. */

    /* Optional: is shown each new cause. */
    void (*observe)(void *context, const struct sd_crash *crash, const struct sd_sample *sample);
    void *context;
};

/* Recovers from the device as it is, and judges the outcome. */
struct sd_retrial {
    void *context;
    struct sd_problem (*recover)(void *context, struct sd_arena *arena);
};

void sd_causes_free(struct sd_causes *causes);

/* Finds the cause of the newest of the crash's live states, which fail with `problem`, and leaves
 * them live. Returns NULL if it loses nothing. Both results last until the next call. */
const struct sd_cause *sd_causes_find(struct sd_causes *causes, struct sd_crash *crash,
                                      const struct sd_problem *problem, struct sd_retrial retrial,
                                      struct sd_sample *sample);

/* Narrows the crash's space to states that have none of the causes met at its point. False if
 * there is no further cause to exclude, or if every state has one. */
bool sd_causes_exclude(struct sd_causes *causes, struct sd_crash *crash);

/* Makes durable the stores of the causes met at the end of a first crash's stretch, so that what
 * follows fails only for other reasons. False if there are none. */
bool sd_causes_mend(struct sd_causes *causes, const struct sd_crash *crash);

uint64_t sd_stack_hash(const struct sd_call_site *site);

#endif
