/* subjects/simulator/simulator.h: the runner of compiled code, on the simulated machine. */
#ifndef SD_SUBJECTS_SIMULATOR_SIMULATOR_H
#define SD_SUBJECTS_SIMULATOR_SIMULATOR_H

#include "explore/explain/suggest.h"
#include "explore/subject/subject.h"

struct sd_plan_request;

/* A subject whose code runs in the simulator. */
struct sd_code_subject {
    const struct sd_code_binding *binding;

    /* As in a source. */
    struct sd_shrinking (*shrinking)(const struct sd_workload *workload,
                                     const struct sd_symptom *symptom);

    /* What precedes the workload: as a finding's call, and in a timeline. */
    const char *start_call;
    const char *start_title;

    /* The rest is optional. */
    const char *assumption;                    /* About where crashes strike. */
    const char *no_call;                       /* The gap if its one workload is empty, */
    const char *no_effect;                     /* and if no call has changed anything. */
    const char *no_fuzzing;                    /* Why it cannot be fuzzed. */
    void (*adapt)(struct sd_subject *subject); /* Replaces whatever else differs. */

    /* Gives the plan files or bounds, unless it is to have those of a file system (plan.h). */
    enum sd_status (*choose_workloads)(struct sd_target *target,
                                       const struct sd_plan_request *request, struct sd_plan *plan,
                                       struct sd_arena *arena, struct sd_error *err);

    /* Refuses a call of the user's that makes no sense for the target. */
    enum sd_status (*vet)(const struct sd_target *target, const struct sd_call *call,
                          struct sd_error *err);

    /* For the verdict: how far the checker goes on after a recovery. It may run the code. */
    const char *(*describe_going_on)(struct sd_target *target, struct sd_arena *arena);
};

/* The runner's context. */
struct sd_simulator {
    struct sd_target *target;
    const struct sd_plan *plan;
    struct sd_session session;             /* Open in a worker, and while symptoms are explained. */
    const struct sd_worker_orders *orders; /* NULL in the parent. */
    bool has_hung; /* A hang was confirmed, so the next is given less time. */

    /* The part of a suite whose settings the target has, or NULL; and meanwhile the run's own. */
    const struct sd_part *part;
    uint64_t run_crashes;
    uint64_t run_budget;
    /* The frames that were located, since each costs the reading of a file. */
    struct {
        struct sd_map by_frame; /* 1 + its index. */
        SD_VEC(struct sd_location) lines;
        struct sd_arena arena;
    } located;

    /* If some part has a variant (variants.c). */
    const struct sd_settings *run_settings; /* What opens the target without one. */
    const char *home;
    const char *variant;      /* Of the part, or NULL. */
    const char *variant_lack; /* Why the target does not have that, or NULL. */
    struct sd_arena *arena;

    /* Of the failure that is being explained. */
    struct sd_witness witness;
    bool has_crashed;
    struct sd_remedies remedies;
};

/* The plan's workloads on the target. It borrows both, and lies in the arena. Without a plan, it
 * can only shrink and explain. */
struct sd_subject *sd_simulator_bind(struct sd_target *target, const struct sd_plan *plan,
                                     struct sd_arena *arena);

/* Appends what a verdict takes for granted of crashes and of the device. `background` is the most
 * actions that were inserted into a workload. */
void sd_state_crash_assumptions(struct sd_target *target, uint64_t background,
                                struct sd_arena *arena, struct sd_words *words);
const char *sd_describe_threads(void);
const char *sd_describe_one_thread(const struct sd_target *target);

#endif
