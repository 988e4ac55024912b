/* oracle/thread_history.h: runs the `thread` sections of a workload side by side, and notes when
 * each step begins and returns. A *strand* is the steps of one section. */
#ifndef SD_ORACLE_THREAD_HISTORY_H
#define SD_ORACLE_THREAD_HISTORY_H

#include "oracle/oracle.h"
#include "sim/threads/threads.h"

struct sd_strand_step {
    struct sd_call step; /* Completed. A descriptor that the strand opens has a name of its own. */
    struct sd_call call; /* That it is part of. */
    size_t index;        /* Among the call's steps, */
    size_t count;        /* of this many. */
    uint8_t strand;
};

/* A step begins, or returns. */
struct sd_happening {
    const struct sd_strand_step *step;
    bool is_return;
    int64_t result;
    uint64_t data; /* A hash of what a read has fetched. */
    size_t event;  /* How many device events precede it. */
    uint64_t hash; /* Of the history up to here. */
};

struct sd_open_handle {
    const char *name;
    sundew_handle handle;
    unsigned flags;
};

struct sd_strands {
    const struct sd_oracle *oracle;
    struct sd_reference start; /* Its paths and high-water mark cover the strands too. */
    SD_VEC(struct sd_strand_step) steps;
    size_t ends[SD_STRAND_LIMIT];
    unsigned cpus[SD_STRAND_LIMIT];
    size_t count;

    /* Of the last run. */
    struct sd_section_run run;
    SD_VEC(struct sd_happening) history;
    SD_VEC(struct sd_open_handle) handles;
};

/* `calls` begins with a thread line. What the strands borrow goes to the arena. */
void sd_strands_prepare(struct sd_strands *strands, const struct sd_oracle *oracle,
                        const struct sd_reference *start, struct sd_calls calls,
                        struct sd_arena *arena);
void sd_strands_free(struct sd_strands *strands);

/* Recording must have started. */
void sd_strands_run(struct sd_strands *strands, const struct sd_policy *policy, bool is_annotated);

/* The port's handle of a descriptor that is open after the run, or NULL. */
const sundew_handle *sd_strands_handle(const struct sd_strands *strands, const char *name);

#endif
