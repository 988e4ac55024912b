/* explore/fuzz/run_seed.h: runs a port's seeds in a worker, and keeps those that do something new.
 */
#ifndef SD_EXPLORE_FUZZ_RUN_SEED_H
#define SD_EXPLORE_FUZZ_RUN_SEED_H

#include "explore/fuzz/option_cache.h"
#include "explore/fuzz/seed.h"
#include "explore/session/session.h"
#include "sim/threads/threads.h"

/* A crash image that takes recovery down a new path. */
struct sd_image_seed {
    size_t call_count;
    struct sd_call crash_line;
    enum sd_novelty novelty;
};

/* Zero it and set the first two members. It lives as long as its worker. */
struct sd_seed_runner {
    struct sd_option_cache *option_cache;
    struct sd_calls setup;
    struct sd_fuzzer *fuzzer;
    struct sd_session session;
    struct sd_guide guide;

    /* Of the current run. */
    struct sd_arena arena;
    struct sd_port_seed seed;
    enum sd_novelty novelty;
    size_t novel_count; /* The calls up to the last that did something new. */
    enum sd_novelty of_recovery;
    uint32_t previous[SD_THREAD_LIMIT]; /* The last device access of each. */
    SD_VEC(struct sd_image_seed) images;
};

void sd_run_seed(struct sd_seed_runner *runner, struct sd_fuzzer *fuzzer, const char *text);

/* Sets reached[block] for what the discoveries hold. */
void sd_seed_coverage(const struct sd_port *port, const struct sd_discoveries *discoveries,
                      bool *reached);

#endif
