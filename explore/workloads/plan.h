/* explore/workloads/plan.h: the numbered workloads of a run, and their division into batches.
 */
#ifndef SD_EXPLORE_WORKLOADS_PLAN_H
#define SD_EXPLORE_WORKLOADS_PLAN_H

#include "base/random.h"
#include "explore/workloads/suite_order.h"
#include "sim/machine/geometry.h"

enum {
    SD_SEQ_LIMIT = 12
};

struct sd_plan {
    struct sd_bounds bounds;
    unsigned seq;
    unsigned threads; /* If not 0, so many operations side by side stand for the last of `seq`. */

    /* Each is a workload and a batch by itself, whatever `seq` is. They come first. */
    struct sd_operations singles;
    struct sd_words singles_from; /* The names of their bounds. */

    struct sd_words left_out; /* The optional calls of the bounds that the port lacks. */

    /* If the bounds are a suite, its parts hold the workloads, and `seq` means nothing. */
    struct sd_suite suite;
    struct sd_port_geometry geometry;
    size_t action_count; /* The port's. */

    SD_VEC(struct sd_workload) files; /* If there are any, they are the workloads. */
    struct sd_workload setup;
    const char *description; /* Of the files, if they are not the user's. */
    uint64_t shard;
    uint64_t shard_count;

    /* Set by sd_plan_finish. */
    uint64_t size;       /* Workloads in all shards. */
    uint64_t shard_size; /* Those in this one. */
    uint64_t batch_size; /* Past the singles. A batch's workloads differ in their last operation. */
    uint64_t batch_count; /* In this shard. */
    struct sd_suite_order order;
};

/* Zero the plan, fill in the fields above, and call this. Free it whatever the result. */
enum sd_status sd_plan_finish(struct sd_plan *plan, struct sd_error *err);
void sd_plan_free(struct sd_plan *plan);

/* The number of the batch's first workload, and how many it has. */
uint64_t sd_plan_batch_start(const struct sd_plan *plan, uint64_t batch);
uint64_t sd_plan_batch_size(const struct sd_plan *plan, uint64_t batch);

/* Whether the batch is among the first `count` of the singles, or of the rest, in all shards. */
bool sd_plan_batch_leads(const struct sd_plan *plan, uint64_t batch, uint64_t count);

/* The suite's part that has this workload, or NULL if there is no suite. */
const struct sd_part *sd_plan_part_of(const struct sd_plan *plan, uint64_t number);

/* How many workloads of each part fall to this shard. */
uint64_t *sd_plan_part_sizes(const struct sd_plan *plan, struct sd_arena *arena);

/* Replaces the workload's calls. Returns what sd_generate does. */
size_t sd_plan_workload(const struct sd_plan *plan, uint64_t number, struct sd_arena *arena,
                        struct sd_workload *workload);

/* One of the operations or starts. Of a suite, which must hold a workload, each part is as likely
 * as the next, and so on down to its operations. */
const struct sd_operation *sd_plan_draw(const struct sd_plan *plan, struct sd_random *random);

/* Such as "seq-2 of ace". */
char *sd_plan_describe(const struct sd_plan *plan, struct sd_arena *arena);

#endif
