#include "explore/workloads/suite_order.h"

#include "base/random.h"
#include "explore/workloads/generate.h"
#include "models/formats/workload.h"

#include <assert.h>
#include <string.h>

enum {
    WORKLOAD_LIMIT = 1 << 30,
    BATCH_LIMIT = 1 << 20,
    ESTIMATED_WORKLOADS = 4, /* Of each search. */

    /* A cost of 1 is about that of a call without crashes. */
    BATCH_COST = 4000,
    COST_LIMIT = 1 << 30,
    MOUNT_COST = 4,
    NAME_COST = 3,
    BYTES_PER_COST = 8192,
    RECOVERIES_PER_CALL = 5,
    SECOND_CRASH_FACTOR = 10
};

/* ---- A search's workloads ---- */

/* Above WORKLOAD_LIMIT, only that is known. */
static uint64_t limited_product(uint64_t a, uint64_t b)
{
    return SD_MIN(a * b, (uint64_t)WORKLOAD_LIMIT + 1);
}

static uint64_t stage_size(const struct sd_stage *stage)
{
    if (stage->sample)
        return stage->sample;
    uint64_t size = 1;
    for (uint64_t i = 0; i < stage->seq; i++)
        size = limited_product(size, stage->operations.count);
    return size;
}

static size_t element_end(const struct sd_operations *all, size_t first)
{
    size_t end = first + 1;
    while (end < all->count && all->items[end].element == all->items[first].element)
        end++;
    return end;
}

struct choices {
    const struct sd_operation **items;
    size_t count;
    size_t capacity;
};

static void choose(const struct sd_stage *stage, uint64_t number, struct choices *choices)
{
    const struct sd_operations *all = &stage->operations;
    size_t first = choices->count;
    SD_RESIZE(*choices, first + stage->seq);
    for (size_t i = choices->count; i-- > first; number /= all->count)
        choices->items[i] = &all->items[number % all->count];
}

/* Each element is as likely as the next, however many operations it makes. */
static void draw(const struct sd_stage *stage, struct sd_random random, struct choices *choices)
{
    const struct sd_operations *all = &stage->operations;
    SD_VEC(size_t) starts = {0};
    SD_PUSH(starts, 0);
    while (SD_LAST(starts) < all->count) {
        size_t end = element_end(all, SD_LAST(starts));
        SD_PUSH(starts, end);
    }
    for (uint64_t i = 0; i < stage->seq; i++) {
        const size_t *start = &starts.items[sd_random_below(&random, starts.count - 1)];
        SD_PUSH(*choices, &all->items[start[0] + sd_random_below(&random, start[1] - start[0])]);
    }
    free(starts.items);
}

/* Whether the descriptor may be open after the workload's calls. An open can fail. */
static bool may_be_open(const struct sd_workload *workload, const char *descriptor)
{
    for (size_t i = workload->calls.count; i-- > 0;) {
        const struct sd_call *call = &workload->calls.items[i];
        if (call->op == SD_REMOUNT || call->op == SD_CRASH)
            return false;
        if ((call->op == SD_OPEN || call->op == SD_CLOSE) && call->descriptor &&
            strcmp(call->descriptor, descriptor) == 0)
            return call->op == SD_OPEN;
    }
    return false;
}

/* Operations come together in any order, yet a trace must hold a valid workload, and a port may
 * have few descriptors. So a call that has nothing to act on is left out: a crash line after no
 * call, another crash or a fill, and a use of a descriptor that was never opened. And a descriptor
 * is closed before its name is given to another. */
static void add_in_context(struct sd_workload *workload, struct sd_call call)
{
    struct sd_error ignored;
    if (call.op == SD_CRASH && sd_workload_accepts(workload, &call, &ignored) != SD_OK)
        return;
    if (call.descriptor && call.op != SD_OPEN && !sd_workload_knows(workload, call.descriptor))
        return;
    if (call.descriptor && call.op == SD_OPEN && may_be_open(workload, call.descriptor))
        sd_workload_add(workload, (struct sd_call){.op = SD_CLOSE, .descriptor = call.descriptor});
    sd_workload_add(workload, call);
}

static size_t add_chosen(struct choices *choices, struct sd_arena *arena,
                         struct sd_workload *workload)
{
    size_t first = workload->calls.count;
    size_t generated_core = sd_generate(choices->items, choices->count, arena, workload);
    struct sd_calls generated = {0};
    for (size_t i = first; i < workload->calls.count; i++)
        SD_PUSH(generated, workload->calls.items[i]);
    size_t core = first;
    workload->calls.count = first;
    for (size_t i = 0; i < generated.count; i++) {
        add_in_context(workload, generated.items[i]);
        if (first + i < generated_core)
            core = workload->calls.count;
    }
    free(generated.items);
    choices->count = 0;
    return core;
}

size_t sd_suite_workload(const struct sd_suite *suite, const struct sd_numbered_search *search,
                         uint64_t number, struct sd_arena *arena, struct sd_workload *workload)
{
    assert(number - search->first < search->size);
    const struct sd_part *part = &suite->parts.items[search->part];
    struct choices choices = {0};
    uint64_t later = search->size; /* The ways to choose in the stages after this one. */
    uint64_t seed = XXH3_64bits_withSeed(part->name, strlen(part->name), search->search);
    SD_EACH(stage, part->searches.items[search->search].stages) {
        later /= stage_size(stage);
        uint64_t so_far = (number - search->first) / later;
        seed = XXH3_64bits_withSeed(&so_far, sizeof so_far, seed);
        if (stage->sample)
            draw(stage, (struct sd_random){.seed = seed}, &choices);
        else
            choose(stage, so_far % stage_size(stage), &choices);
        if (stage->is_setup) {
            add_chosen(&choices, arena, workload);
            workload->setup_count = workload->calls.count;
        }
    }
    size_t core = add_chosen(&choices, arena, workload);
    free(choices.items);
    if (workload->calls.count > SD_CALL_LIMIT)
        workload->unsupported = "room for so many calls in one workload";
    return core;
}

const struct sd_numbered_search *sd_suite_order_find(const struct sd_suite_order *order,
                                                     uint64_t number)
{
    assert(number < order->size);
    size_t low = 0;
    for (size_t high = order->searches.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(order->searches.items[middle].first <= number ? &low : &high) = middle;
    }
    return &order->searches.items[low];
}

/* ---- Their cost ---- */

struct planner {
    struct sd_suite_order *order;
    const struct sd_suite *suite;
    uint64_t fill_bytes;
    size_t action_count;
};

/* A recovery reads every name and byte, and extends each file as far as any has reached. */
static uint64_t recovery_cost(const struct planner *planner, const struct sd_workload *workload)
{
    uint64_t names = 0;
    uint64_t reach = 0;
    uint64_t filled = 0;
    SD_EACH(call, workload->calls) {
        bool removes = call->op == SD_UNLINK || call->op == SD_RMDIR;
        if (removes)
            names -= SD_MIN(names, 1U);
        else if (sd_op_is(call->op, SD_EDITS_NAMES) && call->op != SD_RENAME)
            names++;
        if (sd_op_is(call->op, SD_EDITS_DATA))
            reach = SD_MAX(reach, call->offset + call->length);
        if (call->op == SD_FILL)
            filled = planner->fill_bytes;
    }
    return MOUNT_COST + names * NAME_COST + (filled + (names + 1) * reach) / BYTES_PER_COST;
}

/* The set-up counts for little, since the workloads of a batch share most of it. */
static uint64_t workload_cost(const struct planner *planner, const struct sd_part *part,
                              const struct sd_workload *workload)
{
    uint64_t checked = workload->calls.count - workload->setup_count;
    uint64_t recoveries = checked * RECOVERIES_PER_CALL;
    for (size_t i = workload->setup_count; i < workload->calls.count; i++) {
        const struct sd_call *call = &workload->calls.items[i];
        if (call->op == SD_CRASH && !(call->flags & SD_PINNED))
            recoveries = limited_product(recoveries, RECOVERIES_PER_CALL);
    }
    if (part->crashes > 1)
        recoveries = limited_product(recoveries, SECOND_CRASH_FACTOR);
    if (part->has_background)
        recoveries = limited_product(recoveries, 1 + checked * planner->action_count / 2);
    uint64_t cost = workload->setup_count / 2 + (2 + recoveries) * recovery_cost(planner, workload);
    return SD_MIN(cost, (uint64_t)COST_LIMIT);
}

/* Steps by this visit each of `count` places once, and each far from the last few. */
static uint64_t scattering_step(uint64_t count)
{
    for (uint64_t step = count * 618 / 1000 + 1;; step++) {
        uint64_t divisor = step;
        for (uint64_t rest = count; rest > 0;) {
            uint64_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
        if (divisor == 1)
            return step;
    }
}

static uint64_t mean_cost(const struct planner *planner, const struct sd_numbered_search *search)
{
    struct sd_arena arena = {0};
    struct sd_workload workload = {0};
    uint64_t count = SD_MIN(search->size, (uint64_t)ESTIMATED_WORKLOADS);
    uint64_t step = scattering_step(search->size);
    uint64_t sum = 0;
    for (uint64_t i = 1; i <= count; i++) {
        workload.calls.count = workload.setup_count = 0;
        sd_suite_workload(planner->suite, search, search->first + i * step % search->size, &arena,
                          &workload);
        sum += workload_cost(planner, &planner->suite->parts.items[search->part], &workload);
    }
    free(workload.calls.items);
    sd_arena_free(&arena);
    return sum / SD_MAX(count, 1U);
}

/* ---- Their order ---- */

static enum sd_status add_batches(const struct planner *planner,
                                  const struct sd_numbered_search *search, uint64_t last_stage_size,
                                  struct sd_error *err)
{
    struct sd_suite_order *order = planner->order;
    uint64_t cost = SD_MAX(mean_cost(planner, search), 1U);
    uint64_t size = SD_MAX(BATCH_COST / cost, 1U);
    if (size > last_stage_size)
        size -= size % last_stage_size;
    uint64_t count = (search->size + size - 1) / size;
    if (order->batches.count + count > BATCH_LIMIT)
        return sd_fail(
            err, SD_EINPUT,
            "part %s makes the suite too large: its limit is %d batches; give a stage a 'sample'",
            planner->suite->parts.items[search->part].name, BATCH_LIMIT);
    uint64_t step = scattering_step(count);
    uint64_t due = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t first = i * step % count * size; /* ORD3 */
        struct sd_suite_batch batch = {.first = search->first + first,
                                       .count = SD_MIN(size, search->size - first),
                                       .part = search->part};
        batch.cost = batch.count * cost;
        due += batch.cost;
        batch.due = due;
        SD_PUSH(order->batches, batch);
    }
    return SD_OK;
}

static int compare_batches(const void *first, const void *second)
{
    const struct sd_suite_batch *a = first;
    const struct sd_suite_batch *b = second;
    if (a->due != b->due)
        return a->due < b->due ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static void sort_from(struct sd_suite_order *order, size_t first)
{
    if (order->batches.count > first)
        qsort(order->batches.items + first, order->batches.count - first,
              sizeof *order->batches.items, compare_batches);
}

static enum sd_status add_part(const struct planner *planner, size_t index, struct sd_error *err)
{
    struct sd_suite_order *order = planner->order;
    const struct sd_part *part = &planner->suite->parts.items[index];
    size_t first_batch = order->batches.count;
    for (size_t i = 0; i < part->searches.count; i++) {
        const struct sd_suite_search *search = &part->searches.items[i];
        struct sd_numbered_search numbered = {
            .first = order->size, .size = 1, .part = index, .search = i};
        SD_EACH(stage, search->stages)
            numbered.size = limited_product(numbered.size, stage_size(stage));
        assert(numbered.size > 0);
        order->size += numbered.size;
        if (order->size > WORKLOAD_LIMIT)
            return sd_fail(
                err, SD_EINPUT,
                "part %s makes the suite too large: its limit is %d workloads; give a stage a 'sample'",
                part->name, WORKLOAD_LIMIT);
        SD_PUSH(order->searches, numbered);
        SD_TRY(add_batches(planner, &numbered, stage_size(&SD_LAST(search->stages)), err));
    }
    /* ORD2: first among the part's searches, and then among the parts. */
    sort_from(order, first_batch);
    uint64_t spent = 0;
    for (size_t i = first_batch; i < order->batches.count; i++) {
        spent += order->batches.items[i].cost;
        order->batches.items[i].due = spent / part->share;
    }
    return SD_OK;
}

enum sd_status sd_suite_order_make(struct sd_suite_order *order, const struct sd_suite *suite,
                                   uint64_t fill_bytes, size_t action_count, struct sd_error *err)
{
    const struct planner planner = {
        .order = order, .suite = suite, .fill_bytes = fill_bytes, .action_count = action_count};
    *order = (struct sd_suite_order){0};
    for (size_t i = 0; i < suite->parts.count; i++)
        SD_TRY(add_part(&planner, i, err));
    sort_from(order, 0);
    return SD_OK;
}

void sd_suite_order_free(struct sd_suite_order *order)
{
    free(order->searches.items);
    free(order->batches.items);
    *order = (struct sd_suite_order){0};
}
