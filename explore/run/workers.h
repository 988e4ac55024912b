/* explore/run/workers.h: hands numbered batches to forked processes. */
#ifndef SD_EXPLORE_RUN_WORKERS_H
#define SD_EXPLORE_RUN_WORKERS_H

#include "base/text.h"

#include <signal.h>

struct sd_pool {
    void *context;
    unsigned jobs;

    /* Batches from here on are not started, and running ones are told to stop. Callbacks may lower
     * it. */
    uint64_t limit;

    /* In a worker. It should return soon after *stop becomes nonzero. */
    void (*work)(void *context, uint64_t batch, const volatile sig_atomic_t *stop,
                 struct sd_text *reply);

    void (*retire)(void *context); /* Optional: before it ends. */

    /* In the parent. A batch whose worker dies is tried once more, alone, after all the others.
     * `tick` is called at least ten times a second. */
    void (*receive)(void *context, uint64_t batch, const struct sd_text *reply);
    void (*died)(void *context, uint64_t batch, const char *cause, bool retried);
    void (*tick)(void *context);

    double running_seconds;  /* The CPU time of the workers that have not yet ended. */
    uint64_t peak_kilobytes; /* Of the largest worker, afterwards. */
};

enum sd_status sd_pool_run(struct sd_pool *pool, struct sd_error *err);

/* Zeroed memory that workers share with their parent, or NULL. */
void *sd_shared_new(size_t size);
void sd_shared_free(void *memory, size_t size);

#endif
