/* subjects/simulator/simulator.h: the runner of compiled code, on the simulated machine. */
#ifndef SD_SUBJECTS_SIMULATOR_SIMULATOR_H
#define SD_SUBJECTS_SIMULATOR_SIMULATOR_H

#include "explore/explain/suggest.h"
#include "explore/subject/subject.h"

#define SD_THREAD_ASSUMPTIONS                                                                      \
    "a thread gives way after 3 polls in vain; races on stacks, in set-up and in recovery go unseen"

/* The runner's context. */
struct sd_simulator {
    struct sd_target *target;
    const struct sd_plan *plan;
    struct sd_session session; /* Open in a worker, and while symptoms are explained. */
    bool *reached;
    bool has_hung; /* A hang was confirmed, so the next is given less time. */

    /* Of the failure that is being explained. */
    struct sd_witness witness;
    bool has_crashed;
    struct sd_remedies remedies;
};

/* The plan's workloads on the target. It borrows both, and lies in the arena. Without a plan, it
 * can only shrink and explain. */
struct sd_subject *sd_simulator_bind(struct sd_target *target, const struct sd_plan *plan,
                                     struct sd_arena *arena);

/* Appends what a verdict under these settings takes for granted. */
void sd_state_assumptions(const struct sd_settings *settings, const char *threads,
                          struct sd_arena *arena, struct sd_words *words);
const char *sd_describe_one_thread(const struct sd_target *target);

#endif
