/* explore/explain/witness.h: one failing crash state, rebuilt as a plain image, and the stores to
 * blame. */
#ifndef SD_EXPLORE_EXPLAIN_WITNESS_H
#define SD_EXPLORE_EXPLAIN_WITNESS_H

#include "explore/explain/blame.h"
#include "explore/session/session.h"

struct sd_witness {
    struct sd_session *session;
    struct sd_reproduction reproduction;
    struct sd_arena arena;
    struct sd_log recoveries[SD_CRASH_LIMIT]; /* One after each crash. */
    struct sd_outcome outcome;
    struct sd_problem problem;
    struct sd_culprits culprits;
};

/* Runs the workload up to the failure, and replays that with as few lost stores as it takes. False
 * if it does not recur. Afterwards the device is as before the last crash. Close the witness
 * whatever the result; it must not move until then. */
bool sd_witness_open(struct sd_witness *witness, struct sd_session *session,
                     const struct sd_workload *workload, uint64_t key);
void sd_witness_close(struct sd_witness *witness);

/* The run that crash number `depth` cuts. */
const struct sd_log *sd_witness_log(const struct sd_witness *witness, size_t depth);

/* Gives the device the image that the last crash leaves. */
void sd_witness_crash(const struct sd_witness *witness);

#endif
