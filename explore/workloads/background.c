#include "explore/workloads/background.h"

#include "models/reference/calls/fail.h"

/* Not before the first call, when there is nothing to do, nor between a call and its crash. With
 * threads, at the end of the set-up or after a thread's call. */
static bool is_open_position(const struct sd_workload *workload, size_t position)
{
    const struct sd_call *calls = workload->calls.items;
    if (position == 0 || (position < workload->calls.count && calls[position].op == SD_CRASH))
        return false;
    return !workload->has_threads ||
           (position >= sd_first_thread(workload) && calls[position - 1].op != SD_THREAD &&
            calls[position - 1].op != SD_DELAYS);
}

/* Makes line `index` the last, with the first action, at the first open position from this one. */
static bool place(const struct sd_workload *workload, struct sd_variant *variant, uint32_t index,
                  size_t position)
{
    while (position <= workload->calls.count && !is_open_position(workload, position))
        position++;
    if (position > workload->calls.count)
        return false;
    variant->count = index + 1;
    variant->positions[index] = (uint32_t)position;
    variant->actions[index] = 0;
    return true;
}

bool sd_variant_advance(const struct sd_workload *workload, size_t action_count, uint64_t most,
                        struct sd_variant *variant)
{
    uint32_t count = variant->count;
    if (count < most && action_count > 0 &&
        place(workload, variant, count,
              count ? variant->positions[count - 1] : workload->setup_count))
        return true;
    for (; variant->count > 0; variant->count--) {
        uint32_t last = variant->count - 1;
        if (++variant->actions[last] < action_count ||
            place(workload, variant, last, variant->positions[last] + 1))
            return true;
        variant->positions[last] = variant->actions[last] = 0;
    }
    return false;
}

static struct sd_call call_among_actions(const struct sd_workload *workload,
                                         const struct sd_variant *variant,
                                         const struct sd_words *actions, size_t index)
{
    size_t before = 0;
    while (before < variant->count && variant->positions[before] + before < index)
        before++;
    bool inserted = before < variant->count && variant->positions[before] + before == index;
    return inserted ? (struct sd_call){.op = SD_BACKGROUND,
                                       .target = actions->items[variant->actions[before]]}
                    : workload->calls.items[index - before];
}

struct sd_call sd_variant_call(const struct sd_workload *workload, const struct sd_variant *variant,
                               const struct sd_words *actions, size_t index)
{
    const struct sd_placed_error *errors = variant->errors;
    size_t before = 0;
    while (before < variant->error_count && errors[before].position + before < index)
        before++;
    bool inserted = before < variant->error_count && errors[before].position + before == index;
    struct sd_call call = inserted ? sd_fail_line(errors[before].injection)
                                   : call_among_actions(workload, variant, actions, index - before);
    call.stamp = (uint32_t)index + 1;
    return call;
}

void sd_variant_apply(const struct sd_workload *workload, const struct sd_variant *variant,
                      const struct sd_words *actions, struct sd_workload *result)
{
    result->calls.count = 0;
    result->has_threads = false;
    result->setup_count = workload->setup_count;
    for (size_t i = 0; i < sd_variant_size(workload, variant); i++)
        sd_workload_add(result, sd_variant_call(workload, variant, actions, i));
}
