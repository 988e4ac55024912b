/* explore/explain/witness.h: one failing crash state, rebuilt as a plain image, and the stores to
 * blame. */
#ifndef SD_EXPLORE_EXPLAIN_WITNESS_H
#define SD_EXPLORE_EXPLAIN_WITNESS_H

#include "explore/crashes/blame.h"
#include "explore/session/session.h"
#include "sim/machine/allocations.h"
#include "sim/machine/trail.h"

struct sd_witness {
    struct sd_session *session;
    struct sd_reproduction reproduction;
    struct sd_arena arena;
    struct sd_log recoveries[SD_CRASH_LIMIT]; /* One after each crash. */
    struct sd_mark uncut[SD_CRASH_LIMIT];     /* Before each crash but the last. */
    const void *outcome;                      /* NULL if the failure is not about one. */
    struct sd_problem problem;
    struct sd_stray_access stray; /* The last so far. It is the problem's if their sites agree. */
    struct sd_culprits culprits;  /* Borrowed. */
    const void *neighbour;        /* Of the last state that was not kept. */
    size_t kept_size;             /* Of the arena, without that. */
    struct sd_pending pending;
    struct sd_text console;             /* What the port printed last, outside any log. */
    const struct sd_later_steps *later; /* If some crash strikes one of them. */
};

/* Runs the workload up to the failure, and replays that. False
 * if it does not recur. Afterwards the device is as before the last crash. Close the witness
 * whatever the result; it must not move until then. */
bool sd_witness_open(struct sd_witness *witness, struct sd_session *session,
                     const struct sd_workload *workload, uint64_t key);
void sd_witness_close(struct sd_witness *witness);

/* These are a runner's `recover`, `contrast` and `review`. */
struct sd_problem sd_witness_recover(struct sd_witness *witness, const struct sd_cut *cut,
                                     bool keeps);
const char *sd_witness_contrast(const struct sd_witness *witness, struct sd_arena *arena);
void sd_witness_settle(struct sd_witness *witness, const struct sd_culprits *culprits);

/* Lays the trail of a recovery from this state of crash number `depth`, or is false. Only after the
 * last crash is it judged. An earlier one undoes those that follow it, for good. */
bool sd_witness_follow(struct sd_witness *witness, size_t depth, const struct sd_cut *cut,
                       struct sd_trail *trail, struct sd_problem *problem);

/* Has the judge add what was allowed, and what was found. */
void sd_witness_show(const struct sd_witness *witness, struct sd_arena *arena,
                     struct sd_finding *finding);

/* Whether it has failed within thread sections. */
bool sd_has_threads(const struct sd_witness *witness);

/* The run that crash number `depth` cuts. */
const struct sd_log *sd_witness_log(const struct sd_witness *witness, size_t depth);

/* The first event of the step, or of the recovery, that the last crash cuts. */
size_t sd_witness_first_event(const struct sd_witness *witness);

/* Gives the device the image that the last crash leaves. */
void sd_witness_crash(const struct sd_witness *witness);

#endif
