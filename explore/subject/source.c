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

uint64_t sd_source_background(const struct sd_source *source, size_t part)
{
    return source->part_count == 0 || source->parts[part].has_background ? source->background : 0;
}

static struct sd_batch planned_batch(const void *context, uint64_t index)
{
    const struct sd_plan *plan = context;
    uint64_t first = sd_plan_batch_start(plan, index);
    const struct sd_part *part = sd_plan_part_of(plan, first);
    return (struct sd_batch){.first = first,
                             .part = part ? (size_t)(part - plan->suite.parts.items) : 0,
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
                              .parts = plan->suite.parts.items,
                              .part_sizes = sd_plan_part_sizes(plan, arena),
                              .part_count = plan->suite.parts.count,
                              .workload = planned_workload};
}
