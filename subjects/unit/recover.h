/* subjects/unit/recover.h: recovers a unit, and runs its next operations on what that leaves. */
#ifndef SD_SUBJECTS_UNIT_RECOVER_H
#define SD_SUBJECTS_UNIT_RECOVER_H

#include "explore/session/harness.h"
#include "subjects/unit/readiness.h"

enum {
    SD_CRASHED_OPERATION_LIMIT = 2 /* Of those after a recovery. */
};

/* The binding's state. */
struct sd_unit_state {
    const struct sd_port *port;
    bool is_surveyed; /* That happens at the first start. */
    struct sd_readiness readiness;
    struct sd_log own_log; /* Of a recovery that nobody else records. */
};

struct sd_unit_reference {
    size_t started; /* Of its operations. */
    bool has_met_error;
    bool has_failed; /* The last one has reported an error, so it counts as never returned. */
};

struct sd_unit_outcome {
    struct sd_problem problem;
    struct sd_later_steps *later;
};

/* Of a function of the unit that has this result. */
struct sd_problem sd_unit_problem(int64_t result, const char *what, struct sd_arena *arena);

/* Runs `resume`, and returns its stop. After a problem, that is SUNDEW_STOP. */
size_t sd_unit_ask_stop(const struct sd_port *port, size_t started, size_t returned,
                        struct sd_arena *arena, struct sd_problem *problem);

/* An empty list for the steps that follow the log's events. */
struct sd_later_steps *sd_unit_later_steps(const struct sd_log *log, struct sd_arena *arena);

/* A harness's `recover`. */
const void *sd_unit_recover(void *state, const struct sd_position *position, enum sd_depth depth,
                            struct sd_log *log, struct sd_arena *arena);

#endif
