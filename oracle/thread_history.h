/* oracle/thread_history.h: runs the `thread` sections of a workload side by side, and notes when
 * each step begins and returns. A *client* is the steps of one section. */
#ifndef SD_ORACLE_THREAD_HISTORY_H
#define SD_ORACLE_THREAD_HISTORY_H

#include "base/digest.h"
#include "oracle/oracle.h"
#include "sim/threads/threads.h"

struct sd_client_step {
    struct sd_call step;
    struct sd_call call; /* That it is part of. */
    size_t index;        /* Among the call's steps, */
    size_t count;        /* of this many. */
    uint8_t client;
};

/* A step begins, or returns. */
struct sd_history_entry {
    const struct sd_client_step *step;
    bool is_return;
    int64_t result;
    XXH128_hash_t data; /* A hash of what a read has fetched, or 0. */
    size_t event;       /* How many device events precede it. */
    XXH128_hash_t hash; /* Of the history up to here. */
};

/* Makes the entry's step, and fills in its result and its data. */
typedef void sd_client_driver(void *context, struct sd_history_entry *returned);

struct sd_thread_history {
    sd_client_driver *drive; /* Set these, and the run's image, before running. */
    void *context;
    SD_VEC(struct sd_client_step) steps;
    size_t ends[SD_CLIENT_LIMIT];
    unsigned cpus[SD_CLIENT_LIMIT];
    size_t count;

    /* Of the last run. */
    struct sd_section_run run;
    SD_VEC(struct sd_history_entry) entries;
};

/* `calls` begins with a thread line. What the clients borrow goes to the arena. */
void sd_thread_history_prepare(struct sd_thread_history *history, struct sd_calls calls,
                               struct sd_arena *arena);
void sd_thread_history_free(struct sd_thread_history *history);

/* Recording must have started. */
void sd_thread_history_run(struct sd_thread_history *history, const struct sd_policy *policy,
                           bool is_annotated);

#endif
