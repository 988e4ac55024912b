/* subjects/kv/plots.h: what the scripts of the built-in bounds do. */
#ifndef SD_SUBJECTS_KV_PLOTS_H
#define SD_SUBJECTS_KV_PLOTS_H

#include "subjects/kv/script.h"

/* How far a plot goes. */
struct sd_reach {
    uint64_t keys;
    uint64_t calls;
    uint64_t laps; /* How often the whole device is written over. */
};

struct sd_plot {
    const char *part; /* Those of one part lie together. */
    void (*play)(struct sd_script *script, struct sd_reach reach);
};

/* The list ends with {0}. */
extern const struct sd_plot sd_plots[];

/* A put of the size that is nearest to this one. */
struct sd_call sd_put_near(const struct sd_key_limits *limits, const char *key, uint64_t size);

/* The key of this index, or of one that the store has. */
const char *sd_key_near(const struct sd_key_limits *limits, uint64_t index, struct sd_arena *arena);

#endif
