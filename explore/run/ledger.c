#include "explore/run/ledger.h"

#include <assert.h>
#include <string.h>

void sd_ledger_init(struct sd_ledger *ledger)
{
    *ledger = (struct sd_ledger){.search = SD_SEARCH_VERSION, .shard_count = 1};
    sd_batch_results_init(&ledger->results);
}

void sd_ledger_free(struct sd_ledger *ledger)
{
    sd_batch_results_free(&ledger->results);
    free(ledger->holes.items);
    free(ledger->reached.items);
}

void sd_ledger_mark_done(struct sd_ledger *ledger, uint64_t batch)
{
    size_t kept = 0;
    while (ledger->next <= batch)
        SD_PUSH(ledger->holes, ledger->next++);
    SD_EACH(hole, ledger->holes) {
        if (*hole != batch)
            ledger->holes.items[kept++] = *hole;
    }
    assert(kept + 1 == ledger->holes.count); /* LED2 */
    ledger->holes.count = kept;
}

void sd_ledger_assert(const struct sd_ledger *ledger)
{
    const struct sd_batch_results *results = &ledger->results;
    assert(ledger->shard < ledger->shard_count);
    SD_EACH(hole, ledger->holes) {
        assert(*hole < ledger->next);                            /* LED1 */
        assert(hole == ledger->holes.items || hole[-1] < *hole); /* LED1 */
    }
    for (size_t i = 0; i < results->symptoms.count; i++)
        assert(sd_map_get(&results->symptom_index,
                          sd_symptom_identity(&results->symptoms.items[i])) == i + 1); /* LED3 */
    SD_EACH(syndrome, results->syndromes) {
        for (size_t i = 0; i < syndrome->count; i++)
            assert(syndrome->symptoms[i] < results->symptoms.count); /* LED3 */
    }
}

/* A file before version 3 has only their numbers. */
static bool has_actions_of(const struct sd_ledger *ledger, const struct sd_words *actions)
{
    bool same = ledger->actions.count <= actions->count;
    for (size_t i = 0; same && i < ledger->actions.count; i++)
        same = strcmp(ledger->actions.items[i], actions->items[i]) == 0;
    return same;
}

static bool fits(const struct sd_symptom *symptom, const struct sd_target *target,
                 const struct sd_plan *plan)
{
    if (symptom->workload >= plan->size)
        return false;
    struct sd_arena arena = {0};
    struct sd_workload workload = {0};
    sd_plan_workload(plan, symptom->workload, &arena, &workload);
    const struct sd_variant *variant = &symptom->variant;
    bool is_sound = true;
    for (size_t i = 0; i < variant->count; i++)
        is_sound = is_sound && variant->actions[i] < target->port.actions.count &&
                   variant->positions[i] <= workload.calls.count &&
                   (i == 0 || variant->positions[i - 1] <= variant->positions[i]);
    for (size_t i = 0; i < variant->error_count; i++)
        is_sound = is_sound &&
                   variant->errors[i].position < workload.calls.count + variant->count &&
                   (i == 0 || variant->errors[i - 1].position <= variant->errors[i].position);
    free(workload.calls.items);
    sd_arena_free(&arena);
    return is_sound;
}

enum sd_status sd_ledger_check(const struct sd_ledger *ledger, const struct sd_target *target,
                               const struct sd_plan *plan, struct sd_error *err)
{
    bool is_sound = ledger->results.workloads <= plan->size &&
                    ledger->results.skipped <= plan->size - ledger->results.workloads &&
                    ledger->next <= plan->batch_count &&
                    has_actions_of(ledger, &target->port.actions) &&
                    ledger->reached.count <= target->port.image.blocks.count;
    SD_EACH(symptom, ledger->results.symptoms)
        is_sound = is_sound && fits(symptom, target, plan);
    return is_sound ? SD_OK
                    : sd_fail(err, SD_EINPUT,
                              "the ledger is damaged: it names work that the run does not have");
}
