#include "explore/background.h"

/* Not before the first call, when there is nothing to do, nor between a call and its crash. */
static bool is_open_position(const struct sd_workload *workload, size_t position)
{
    return position > 0 &&
           (position == workload->calls.count || workload->calls.items[position].op != SD_CRASH);
}

void sd_variants_list(const struct sd_workload *workload, size_t action_count, uint64_t most,
                      struct sd_variants *variants)
{
    size_t next = variants->count;
    SD_PUSH(*variants, (struct sd_variant){0});
    for (; next < variants->count && variants->items[next].count < most && action_count > 0;
         next++) {
        struct sd_variant longer = variants->items[next];
        size_t position = longer.count ? longer.positions[longer.count - 1] : workload->setup_count;
        for (longer.count++; position <= workload->calls.count; position++) {
            longer.positions[longer.count - 1] = (uint32_t)position;
            for (uint32_t action = 0; action < action_count && is_open_position(workload, position);
                 action++) {
                longer.actions[longer.count - 1] = action;
                SD_PUSH(*variants, longer);
            }
        }
    }
}

struct sd_call sd_variant_call(const struct sd_workload *workload, const struct sd_variant *variant,
                               const struct sd_words *actions, size_t index)
{
    size_t before = 0;
    while (before < variant->count && variant->positions[before] + before < index)
        before++;
    bool inserted = before < variant->count && variant->positions[before] + before == index;
    struct sd_call call = inserted
                              ? (struct sd_call){.op = SD_BACKGROUND,
                                                 .target = actions->items[variant->actions[before]]}
                              : workload->calls.items[index - before];
    call.stamp = (uint32_t)index + 1;
    return call;
}

void sd_variant_apply(const struct sd_workload *workload, const struct sd_variant *variant,
                      const struct sd_words *actions, struct sd_workload *result)
{
    result->calls.count = 0;
    result->setup_count = workload->setup_count;
    for (size_t i = 0; i < workload->calls.count + variant->count; i++)
        sd_workload_add(result, sd_variant_call(workload, variant, actions, i));
}
