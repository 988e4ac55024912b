/* explore/fuzz/mutate_threads.h: mutates a seed of several threads: its set-up, its threads and its
 * delays.
 */
#ifndef SD_EXPLORE_FUZZ_MUTATE_THREADS_H
#define SD_EXPLORE_FUZZ_MUTATE_THREADS_H

#include "explore/fuzz/mutate_calls.h"

struct sd_thread_mutation {
    unsigned threads; /* 0: seeds have no threads. */
    bool has_delays;
    bool merges;
};

/* Leaves a mutant of `parent` in the inventor's workload. Neither seed need have threads. */
void sd_mutate_threads(struct sd_call_mutator *mutator, struct sd_thread_mutation mutation,
                       const struct sd_calls *parent, const struct sd_calls *other);

#endif
