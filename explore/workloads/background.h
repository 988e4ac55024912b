/* explore/workloads/background.h: the variants of a workload in which the port works in the
 * background, or meets errors. */
#ifndef SD_EXPLORE_WORKLOADS_BACKGROUND_H
#define SD_EXPLORE_WORKLOADS_BACKGROUND_H

#include "models/devices/errors.h"
#include "models/reference/call.h"

enum {
    SD_BACKGROUND_LIMIT = 3
};

/* Lines `background ACTION` to insert, in order. A zeroed one is the workload itself. */
struct sd_variant {
    uint32_t count;
    uint32_t positions[SD_BACKGROUND_LIMIT]; /* How many of the workload's calls precede each. */
    uint32_t actions[SD_BACKGROUND_LIMIT];

    /* Then `fail` lines are inserted, in order (explore/run/error_variants.h). */
    uint32_t error_count;
    struct sd_placed_error {
        uint32_t position; /* How many calls and background lines precede it. */
        struct sd_injection injection;
    } errors[SD_INJECTION_LIMIT];
};

/* From a zeroed one, steps through every variant with up to `most` lines. False after the last. */
bool sd_variant_advance(const struct sd_workload *workload, size_t action_count, uint64_t most,
                        struct sd_variant *variant);

static inline size_t sd_variant_size(const struct sd_workload *workload,
                                     const struct sd_variant *variant)
{
    return workload->calls.count + variant->count + variant->error_count;
}

/* The variant's call at `index`, which is below its size. */
struct sd_call sd_variant_call(const struct sd_workload *workload, const struct sd_variant *variant,
                               const struct sd_words *actions, size_t index);

/* Replaces the calls of `result`. */
void sd_variant_apply(const struct sd_workload *workload, const struct sd_variant *variant,
                      const struct sd_words *actions, struct sd_workload *result);

#endif
