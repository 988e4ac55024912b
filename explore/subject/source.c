#include "explore/subject/source.h"

enum {
    RERUN_BATCHES = 4
};

struct sd_batch sd_source_batch(const struct sd_source *source, uint64_t index)
{
    if (source->batch)
        return source->batch(source->context, index);
    return (struct sd_batch){.first = index, .count = 1, .runs_twice = index < RERUN_BATCHES};
}

static struct sd_batch planned_batch(const void *plan, uint64_t index)
{
    return (struct sd_batch){.first = sd_plan_batch_start(plan, index),
                             .count = sd_plan_batch_size(plan, index),
                             .runs_twice = sd_plan_batch_leads(plan, index, RERUN_BATCHES)};
}

static void planned_workload(const void *plan, uint64_t number, struct sd_arena *arena,
                             struct sd_workload *workload)
{
    sd_plan_workload(plan, number, arena, workload);
}

struct sd_source sd_plan_source(const struct sd_plan *plan, struct sd_arena *arena)
{
    return (struct sd_source){.context = plan,
                              .description = sd_plan_describe(plan, arena),
                              .is_given = plan->files.count > 0,
                              .size = plan->size,
                              .share = plan->shard_size,
                              .batch_count = plan->batch_count,
                              .batch = planned_batch,
                              .workload = planned_workload};
}
