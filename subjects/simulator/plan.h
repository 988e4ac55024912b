/* subjects/simulator/plan.h: what subjects in the simulator share before a search. */
#ifndef SD_SUBJECTS_SIMULATOR_PLAN_H
#define SD_SUBJECTS_SIMULATOR_PLAN_H

#include "subjects/simulator/simulator.h"

/* What the user has asked for. Each is 0 or NULL if not. */
struct sd_plan_request {
    const char *bounds;
    uint64_t seq;
    const char *folder; /* Of the built-in bounds. */
};

/* Gives the plan, which holds the user's files, set-up and threads, the rest of its workloads, and
 * refuses a call that the subject cannot take. It does not finish the plan. */
enum sd_status sd_simulator_plan(struct sd_target *target, const struct sd_plan_request *request,
                                 struct sd_plan *plan, struct sd_arena *arena,
                                 struct sd_error *err);

/* For the `configure` of a subject that --unit chooses, and that has no contract for this reason.
 */
enum sd_status sd_take_symbol(struct sd_target *target, const char *contract, const char *reason,
                              struct sd_error *err);

#endif
