#include "explore/workloads/plan.h"

#include "explore/workloads/generate.h"

#include <assert.h>
#include <inttypes.h>

static unsigned length_of(const struct sd_plan *plan)
{
    return plan->seq + SD_MAX(plan->threads, 1U) - 1;
}

/* How many of the first `batches` fall to this shard. */
static uint64_t share_of(const struct sd_plan *plan, uint64_t batches)
{
    return batches / plan->shard_count + (plan->shard < batches % plan->shard_count);
}

static bool is_suite(const struct sd_plan *plan)
{
    return plan->bounds.suite_path;
}

static enum sd_status finish_suite(struct sd_plan *plan, struct sd_error *err)
{
    SD_TRY(sd_suite_order_make(&plan->order, &plan->suite, plan->geometry.room, plan->action_count,
                               err));
    plan->size = plan->order.size;
    plan->batch_count = share_of(plan, plan->order.batches.count);
    plan->shard_size = 0;
    for (uint64_t batch = 0; batch < plan->batch_count; batch++)
        plan->shard_size += sd_plan_batch_size(plan, batch);
    return SD_OK;
}

enum sd_status sd_plan_finish(struct sd_plan *plan, struct sd_error *err)
{
    uint64_t operations = plan->bounds.operations.count;
    plan->size = plan->files.count;
    plan->batch_size = 1;
    plan->shard_count = SD_MAX(plan->shard_count, 1);
    if (plan->files.count == 0) {
        plan->size = SD_MAX(plan->bounds.starts.count, 1);
        plan->batch_size = length_of(plan) > 1 ? operations : 1;
    }
    for (unsigned i = 0; plan->files.count == 0 && i < length_of(plan); i++) {
        if (__builtin_mul_overflow(plan->size, operations, &plan->size) || plan->size > INT64_MAX)
            return sd_fail(err, SD_EINPUT,
                           "seq-%u of %" PRIu64 " operations has too many workloads to number",
                           plan->seq, operations);
    }
    SD_EACH(call, plan->setup.calls) {
        if (call->op == SD_THREAD)
            return sd_fail(err, SD_EINPUT, "set-up calls run on one thread");
        if (call->op == SD_CRASH)
            return sd_fail(err, SD_EINPUT,
                           "set-up calls run without crashes, so they cannot hold a crash line");
    }
    if (is_suite(plan))
        return finish_suite(plan, err);
    SD_EACH(start, plan->bounds.starts) {
        for (size_t i = 0; i < start->call_count; i++) {
            if (start->calls[i].op == SD_THREAD)
                return sd_fail(err, SD_EINPUT, "a <start> runs on one thread");
            if (start->calls[i].op == SD_CRASH)
                return sd_fail(err, SD_EINPUT,
                               "a <start> runs without crashes, so it cannot hold a crash line");
        }
    }
    SD_EACH(operation, plan->bounds.operations) {
        for (size_t i = 0; i < operation->call_count; i++) {
            if (operation->calls[i].op == SD_THREAD)
                return sd_fail(err, SD_EINPUT,
                               "an operation cannot hold a thread line; use --threads");
        }
    }
    uint64_t singles = share_of(plan, plan->singles.count);
    plan->batch_count = share_of(plan, plan->singles.count + plan->size / plan->batch_size);
    plan->shard_size = singles + (plan->batch_count - singles) * plan->batch_size;
    plan->size += plan->singles.count;
    return SD_OK;
}

void sd_plan_free(struct sd_plan *plan)
{
    SD_EACH(file, plan->files)
        free(file->calls.items);
    free(plan->files.items);
    free(plan->setup.calls.items);
    free(plan->singles.items);
    free(plan->singles_from.items);
    free(plan->left_out.items);
    sd_bounds_free(&plan->bounds);
    sd_suite_free(&plan->suite);
    sd_suite_order_free(&plan->order);
}

/* The batch's place among those of all shards. */
static uint64_t place_of(const struct sd_plan *plan, uint64_t batch)
{
    return batch * plan->shard_count + plan->shard;
}

uint64_t sd_plan_batch_start(const struct sd_plan *plan, uint64_t batch)
{
    if (is_suite(plan))
        return plan->order.batches.items[place_of(plan, batch)].first;
    uint64_t singles = SD_MIN(place_of(plan, batch), plan->singles.count);
    return singles + (place_of(plan, batch) - singles) * plan->batch_size;
}

uint64_t sd_plan_batch_size(const struct sd_plan *plan, uint64_t batch)
{
    if (is_suite(plan))
        return plan->order.batches.items[place_of(plan, batch)].count;
    return place_of(plan, batch) < plan->singles.count ? 1 : plan->batch_size;
}

bool sd_plan_batch_leads(const struct sd_plan *plan, uint64_t batch, uint64_t count)
{
    uint64_t place = place_of(plan, batch);
    return (place < plan->singles.count ? place : place - plan->singles.count) < count;
}

const struct sd_part *sd_plan_part_of(const struct sd_plan *plan, uint64_t number)
{
    if (!is_suite(plan))
        return NULL;
    return &plan->suite.parts.items[sd_suite_order_find(&plan->order, number)->part];
}

uint64_t *sd_plan_part_sizes(const struct sd_plan *plan, struct sd_arena *arena)
{
    uint64_t *sizes = SD_NEW(arena, uint64_t, plan->suite.parts.count);
    for (uint64_t i = 0; is_suite(plan) && i < plan->batch_count; i++) {
        const struct sd_suite_batch *batch = &plan->order.batches.items[place_of(plan, i)];
        sizes[batch->part] += batch->count;
    }
    return sizes;
}

static void append(struct sd_workload *workload, const struct sd_workload *more)
{
    SD_EACH(call, more->calls)
        sd_workload_add(workload, *call);
    if (more->unsupported)
        workload->unsupported = more->unsupported;
}

size_t sd_plan_workload(const struct sd_plan *plan, uint64_t number, struct sd_arena *arena,
                        struct sd_workload *workload)
{
    workload->calls.count = 0;
    workload->unsupported = NULL;
    workload->has_threads = false;
    append(workload, &plan->setup);
    workload->setup_count = workload->calls.count;
    if (plan->files.count > 0) {
        workload->setup_count += plan->files.items[number].setup_count;
        append(workload, &plan->files.items[number]);
        return workload->setup_count;
    }
    if (is_suite(plan))
        return sd_suite_workload(&plan->suite, sd_suite_order_find(&plan->order, number), number,
                                 arena, workload);
    if (number < plan->singles.count) {
        const struct sd_operation *single = &plan->singles.items[number];
        return sd_generate(&single, 1, arena, workload);
    }
    number -= plan->singles.count;
    const struct sd_operations *all = &plan->bounds.operations;
    const struct sd_operation *operations[SD_SEQ_LIMIT + SD_CLIENT_LIMIT];
    for (unsigned i = length_of(plan); i-- > 0; number /= all->count)
        operations[i] = &all->items[number % all->count];
    if (plan->bounds.starts.count > 0) {
        const struct sd_operation *start = &plan->bounds.starts.items[number];
        sd_generate(&start, 1, arena, workload);
        workload->setup_count = workload->calls.count;
    }
    if (!plan->threads)
        return sd_generate(operations, plan->seq, arena, workload);
    sd_generate_threads(operations, length_of(plan), plan->threads, arena, workload);
    return sd_first_thread(workload);
}

const struct sd_operation *sd_plan_draw(const struct sd_plan *plan, struct sd_random *random)
{
    if (!is_suite(plan)) {
        const struct sd_bounds *bounds = &plan->bounds;
        size_t index = sd_random_below(random, bounds->starts.count + bounds->operations.count);
        return index < bounds->starts.count
                   ? &bounds->starts.items[index]
                   : &bounds->operations.items[index - bounds->starts.count];
    }
    assert(plan->size > 0);
    const struct sd_part *part;
    do
        part = &plan->suite.parts.items[sd_random_below(random, plan->suite.parts.count)];
    while (part->searches.count == 0);
    const struct sd_suite_search *search =
        &part->searches.items[sd_random_below(random, part->searches.count)];
    const struct sd_operations *all =
        &search->stages.items[sd_random_below(random, search->stages.count)].operations;
    return &all->items[sd_random_below(random, all->count)];
}

char *sd_plan_describe(const struct sd_plan *plan, struct sd_arena *arena)
{
    struct sd_text text = {0};
    if (plan->description)
        sd_text_add(&text, "%s", plan->description);
    else if (plan->files.count > 0)
        sd_text_add(&text, "%zu workload file%s", plan->files.count, sd_plural(plan->files.count));
    else if (is_suite(plan))
        sd_text_add(&text, "the suite %s", plan->bounds.name);
    else
        sd_text_add(&text, "seq-%u of %s", plan->seq, plan->bounds.name);
    if (plan->left_out.count > 0)
        sd_text_add(&text, " (without %s, which the port lacks)",
                    sd_words_join(&plan->left_out, ", ", arena));
    if (plan->threads)
        sd_text_add(&text, ", with any %u operation%s side by side as the last", plan->threads,
                    sd_plural(plan->threads));
    if (plan->singles.count > 0)
        sd_text_add(&text, ", and seq-1 of %s", sd_words_join(&plan->singles_from, " and ", arena));
    if (plan->setup.calls.count > 0)
        sd_text_add(&text, ", after %zu set-up call%s", plan->setup.calls.count,
                    sd_plural(plan->setup.calls.count));
    if (plan->shard_count > 1)
        sd_text_add(&text, ", shard %" PRIu64 "/%" PRIu64, plan->shard, plan->shard_count);
    return sd_text_finish(&text, arena);
}
