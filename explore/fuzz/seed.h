/* explore/fuzz/seed.h: a port's seeds. Each is a workload file, whose `# option KEY=VALUE` lines
 * set the options that vary. */
#ifndef SD_EXPLORE_FUZZ_SEED_H
#define SD_EXPLORE_FUZZ_SEED_H

#include "explore/fuzz/mutate_calls.h"
#include "explore/fuzz/mutate_threads.h"

struct sd_port_seed {
    struct sd_words options; /* Sorted. */
    struct sd_workload workload;
};

/* Strings go to the arena. Free the seed whatever the result. */
enum sd_status sd_port_seed_parse(const char *text, const char *path, struct sd_arena *arena,
                                  struct sd_port_seed *seed, struct sd_error *err);
void sd_port_seed_free(struct sd_port_seed *seed);

/* Appends the options and the first `count` calls. */
void sd_port_seed_format(const struct sd_port_seed *seed, size_t count, struct sd_text *text);

/* `option_values` lists every KEY=VALUE that may be chosen. */
void sd_port_seed_mutate(const struct sd_port *port, struct sd_fuzz_scope scope,
                         const struct sd_words *option_values, struct sd_thread_mutation mutation,
                         struct sd_random *random, const char *parent, const char *other,
                         struct sd_text *child);

/* Whether two settings are of one option. */
bool sd_same_option(const char *a, const char *b);

#endif
