#include "explore/run/error_variants.h"

bool sd_takes_more_errors(const struct sd_source *source, const struct sd_workload *workload,
                          const struct sd_variant *variant)
{
    return variant->error_count < source->faults && !workload->has_threads;
}

/* A call that the workload itself makes fail keeps just those errors. */
static bool can_fail(const struct sd_workload *plain, size_t position)
{
    enum sd_op op = plain->calls.items[position].op;
    return op != SD_CRASH && op != SD_FILL && op != SD_FAIL &&
           (position == 0 || plain->calls.items[position - 1].op != SD_FAIL);
}

static void add_each(const struct sd_source *source, struct sd_variant variant,
                     const struct sd_fallible_counts *counts, struct sd_variants *variants)
{
    struct sd_injection *last = &variant.errors[variant.error_count - 1].injection;
    for (last->kind = 0; last->kind < SD_FALLIBLE_COUNT; last->kind++) {
        if (source->infallible & sd_fallible_bit(last->kind))
            continue;
        enum sd_amount_done end = sd_can_be_partly_done(last->kind) ? SD_ALL_DONE : SD_NOTHING_DONE;
        for (last->ordinal = counts->past[last->kind] + 1; /* ERR1 */
             last->ordinal <= counts->all[last->kind]; last->ordinal++) {
            for (last->progress = SD_NOTHING_DONE; last->progress <= end; last->progress++)
                SD_PUSH(*variants, variant);
        }
    }
}

void sd_list_error_variants(const struct sd_subject *subject, const struct sd_workload *workload,
                            const struct sd_variant *variant, struct sd_variants *variants)
{
    const struct sd_source *source = &subject->source;
    struct sd_workload plain = {0};
    struct sd_workload counted = {0};
    struct sd_variant next = *variant;
    next.error_count = 0;
    sd_variant_apply(workload, &next, &source->actions, &plain);
    next.error_count = variant->error_count + 1;
    size_t position = variant->error_count > 0 ? variant->errors[variant->error_count - 1].position
                                               : workload->setup_count; /* ERR1 */
    for (; position < plain.calls.count; position++) {
        if (!can_fail(&plain, position))
            continue;
        next.errors[variant->error_count] =
            (struct sd_placed_error){.position = (uint32_t)position};
        sd_variant_apply(workload, &next, &source->actions, &counted); /* ERR2 */
        counted.calls.count = position + next.error_count + 1;
        const struct sd_fallible_counts counts =
            subject->runner.count_fallible(subject->runner.context, &counted);
        add_each(source, next, &counts, variants);
    }
    free(plain.calls.items);
    free(counted.calls.items);
}
