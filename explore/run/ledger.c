#include "explore/run/ledger.h"

#include "explore/workloads/generate.h"

#include <string.h>
#include <xxhash.h>

void sd_ledger_init(struct sd_ledger *ledger)
{
    *ledger = (struct sd_ledger){.shard_count = 1};
    sd_batch_results_init(&ledger->results);
}

void sd_ledger_free(struct sd_ledger *ledger)
{
    sd_batch_results_free(&ledger->results);
    free(ledger->holes.items);
    free(ledger->reached.items);
}

static void add_workload(struct sd_text *text, const struct sd_workload *workload)
{
    SD_EACH(call, workload->calls) {
        sd_call_format(text, call);
        sd_text_add(text, ";");
    }
    sd_text_add(text, "%zu %s\n", workload->setup_count,
                workload->unsupported ? workload->unsupported : "");
}

static void add_operations(struct sd_text *text, const struct sd_operations *operations,
                           struct sd_arena *arena)
{
    struct sd_workload workload = {0};
    for (const struct sd_operation *operation = operations->items;
         operation && operation < operations->items + operations->count; operation++) {
        workload.calls.count = 0;
        sd_generate(&operation, 1, arena, &workload);
        add_workload(text, &workload);
        /* These decide what it becomes after other operations. */
        const struct sd_ace_sizes *sizes = &operation->sizes;
        const uint64_t numbers[] = {operation->kind,  operation->range,
                                    operation->size,  sizes->append,
                                    sizes->overwrite, sizes->extend,
                                    sizes->overlap,   sizes->direct,
                                    operation->syncs, operation->synced_is_directory};
        const char *const paths[] = {operation->path, operation->new_path, operation->synced};
        sd_text_bytes(text, (const char *)numbers, sizeof numbers);
        for (size_t i = 0; i < SD_COUNT(paths); i++)
            sd_text_add(text, "%s\n", paths[i] ? paths[i] : "");
    }
    sd_text_add(text, "\n");
    free(workload.calls.items);
}

static uint64_t hash_run(const struct sd_settings *settings, uint64_t port, const char *version,
                         const struct sd_plan *plan, bool first)
{
    const struct sd_contract *contract = &settings->contract;
    const uint64_t numbers[] = {port,
                                settings->strategy,
                                settings->cap,
                                settings->budget,
                                settings->crashes,
                                settings->background,
                                settings->preemptions,
                                SD_MAX(settings->tear, SD_TEAR_WORD) - SD_TEAR_WORD,
                                settings->split_cas16,
                                contract->is_unordered,
                                contract->commits_on_close,
                                contract->compare_modes,
                                contract->compare_times,
                                plan->seq,
                                plan->threads,
                                first};
    struct sd_arena arena = {0};
    struct sd_text text = {0};
    struct sd_words bugs = {SD_KEEP(&arena, settings->bugs), settings->bugs.count, 0};
    sd_words_sort(&bugs);
    sd_text_add(&text, "%s\n%s\n%s\n%s\n%s\n", version, settings->model,
                settings->unit ? settings->unit : "",
                sd_words_join(&settings->options, " ", &arena), sd_words_join(&bugs, " ", &arena));
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        if (contract->tears[op] || contract->deferred[op])
            sd_text_add(&text, "%s %d %d\n", sd_op_name(op), contract->tears[op],
                        contract->deferred[op]);
    }
    add_workload(&text, &plan->setup);
    SD_EACH(file, plan->files)
        add_workload(&text, file);
    add_operations(&text, &plan->bounds.starts, &arena);
    add_operations(&text, &plan->bounds.operations, &arena);
    if (plan->singles.count > 0)
        add_operations(&text, &plan->singles, &arena);
    uint64_t identity =
        XXH3_64bits_withSeed(text.items, text.count, XXH3_64bits(numbers, sizeof numbers));
    free(text.items);
    sd_arena_free(&arena);
    return identity;
}

uint64_t sd_run_identity(const struct sd_target *target, const struct sd_plan *plan, bool first)
{
    return hash_run(&target->settings, sd_image_hash(&target->port.image) + SD_LEDGER_VERSION,
                    SUNDEW_VERSION, plan, first);
}

uint64_t sd_run_scope(const struct sd_target *target, const struct sd_plan *plan)
{
    struct sd_settings settings = target->settings;
    settings.bugs.count = 0;
    return hash_run(&settings, XXH3_64bits(settings.port_name, strlen(settings.port_name)), "",
                    plan, false);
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
    ledger->holes.count = kept;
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
    free(workload.calls.items);
    sd_arena_free(&arena);
    return is_sound;
}

enum sd_status sd_ledger_check_age(const struct sd_ledger *ledger, const char *path,
                                   const char *remedy, struct sd_error *err)
{
    if (!ledger->is_outdated)
        return SD_OK;
    return sd_fail(
        err, SD_EINPUT,
        "%.400s was written by an earlier release of Sundew, which checked less, so its results no longer count; %s",
        path, remedy);
}

enum sd_status sd_ledger_check(const struct sd_ledger *ledger, const struct sd_target *target,
                               const struct sd_plan *plan, struct sd_error *err)
{
    bool is_sound = ledger->results.workloads <= plan->size &&
                    ledger->results.skipped <= plan->size - ledger->results.workloads &&
                    ledger->next <= plan->batch_count &&
                    ledger->reached.count <= target->port.image.blocks.count;
    SD_EACH(symptom, ledger->results.symptoms)
        is_sound = is_sound && fits(symptom, target, plan);
    return is_sound ? SD_OK
                    : sd_fail(err, SD_EINPUT,
                              "the ledger is damaged: it names work that the run does not have");
}
