/* explore/fuzz/option_cache.h: keeps a target open with whichever options a seed asks for. */
#ifndef SD_EXPLORE_FUZZ_OPTION_CACHE_H
#define SD_EXPLORE_FUZZ_OPTION_CACHE_H

#include "explore/fuzz/campaign.h"

/* What to open, as for sd_target_open. The options that it sets do not vary. */
struct sd_fuzzed_port {
    const struct sd_settings *wanted;
    const char *contract;
    const char *home;
};

struct sd_option_cache {
    struct sd_target *target;
    struct sd_fuzzed_port port;
    struct sd_words option_values; /* Every KEY=VALUE that may be chosen. */
    struct sd_words defaults;
    struct sd_text current; /* The settings that the target has beyond those. */
};

/* Set the first two members. Strings go to the arena. */
void sd_option_cache_init(struct sd_option_cache *option_cache, struct sd_arena *arena);
void sd_option_cache_free(struct sd_option_cache *option_cache);

/* Drops the options that are defaults, are fixed, or that a rebuilt port no longer has. True if the
 * target is open with the rest. */
bool sd_option_cache_is_open(const struct sd_option_cache *option_cache, struct sd_words *options);

/* After a failure the target is open with its defaults, if that can still be done. */
enum sd_status sd_option_cache_open(struct sd_option_cache *option_cache,
                                    const struct sd_words *options, struct sd_error *err);

#endif
