/* explore/run/ledger_identity.c: hashes of what a run checks. Ledgers and baselines hold the tag
 * and the scope, so what goes into those two, and in which order, cannot change. */
#include "explore/run/ledger.h"

#include "explore/workloads/generate.h"
#include "oracle/codes.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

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
        const uint64_t numbers[] = {
            sd_code_of(SD_ACE_OPERATION_NAMES, sd_operation_name(operation)),
            sd_code_of(SD_ACE_RANGE_NAMES, sd_ace_range_name(operation->range)),
            operation->size,
            sizes->append,
            sizes->overwrite,
            sizes->extend,
            sizes->overlap,
            sizes->direct,
            operation->syncs,
            operation->synced_is_directory};
        const char *const paths[] = {operation->path, operation->new_path, operation->synced};
        sd_text_bytes(text, (const char *)numbers, sizeof numbers);
        for (size_t i = 0; i < SD_COUNT(paths); i++)
            sd_text_add(text, "%s\n", paths[i] ? paths[i] : "");
    }
    sd_text_add(text, "\n");
    free(workload.calls.items);
}

static void add_part(struct sd_text *text, const struct sd_part *part, struct sd_arena *arena)
{
    sd_text_add(text, "part %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %d\n", part->name, part->share,
                part->crashes, part->budget, part->has_background);
    if (part->variant)
        sd_text_add(text, "variant %s\n", part->variant);
    SD_EACH(search, part->searches) {
        sd_text_add(text, "search\n");
        SD_EACH(stage, search->stages) {
            sd_text_add(text, "stage %" PRIu64 " %" PRIu64 " %d\n", stage->seq, stage->sample,
                        stage->is_setup);
            add_operations(text, &stage->operations, arena);
            /* A sample draws by element. */
            for (size_t i = 1; stage->sample && i < stage->operations.count; i++) {
                if (stage->operations.items[i].element != stage->operations.items[i - 1].element)
                    sd_text_add(text, "%zu ", i);
            }
        }
    }
}

static void add_plan(struct sd_text *text, const struct sd_plan *plan, struct sd_arena *arena)
{
    add_workload(text, &plan->setup);
    SD_EACH(file, plan->files)
        add_workload(text, file);
    add_operations(text, &plan->bounds.starts, arena);
    add_operations(text, &plan->bounds.operations, arena);
    if (plan->singles.count > 0)
        add_operations(text, &plan->singles, arena);
    SD_EACH(part, plan->suite.parts)
        add_part(text, part, arena);
    /* A ledger counts batches, so it is of no use once they are cut or ordered in another way. */
    SD_EACH(batch, plan->order.batches)
        sd_text_bytes(text, (const char *)&batch->first, sizeof batch->first);
}

static void add_rule(struct sd_text *text, const struct sd_contract *contract, enum sd_op op)
{
    if (contract->tears[op] || contract->deferred[op])
        sd_text_add(text, "%s %d %d\n", sd_op_name(op), contract->tears[op],
                    contract->deferred[op]);
}

/* Only those of the listed calls, since a contract that says "all" covers each call that is added.
 */
static void add_listed_rules(struct sd_text *text, const struct sd_contract *contract)
{
    const char *name;
    for (uint32_t code = 0; (name = sd_listed_name(SD_CALL_NAMES, code)); code++) {
        enum sd_op op;
        struct sd_error ignored;
        if (sd_op_find(name, &op, &ignored) == SD_OK)
            add_rule(text, contract, op);
    }
}

/* The rules of the calls that the plan names. */
static void add_used_rules(struct sd_text *text, const struct sd_contract *contract,
                           const struct sd_text *plan)
{
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        if (memmem(plan->items, plan->count, sd_op_name(op), strlen(sd_op_name(op))))
            add_rule(text, contract, op);
    }
}

static void add_counted(struct sd_text *text, const struct sd_words *words)
{
    sd_text_add(text, "%zu:", words->count);
    SD_EACH(word, *words)
        sd_text_add(text, "%zu:%s", strlen(*word), *word);
}

/* `port` is two hashes, of which the tag takes the first. */
static struct sd_run_identity hash_run(const struct sd_settings *settings, const uint64_t port[2],
                                       const char *version, const struct sd_plan *plan, bool first)
{
    const struct sd_contract *contract = &settings->contract;
    const uint64_t numbers[] = {
        port[0],
        sd_code_of(SD_STRATEGY_NAMES, sd_strategy_names[settings->strategy]),
        settings->cap,
        settings->budget,
        settings->crashes,
        settings->background,
        settings->preemptions,
        sd_code_of(SD_TEAR_NAMES, sd_tear_names[settings->tear]),
        settings->split_cas16,
        contract->is_unordered,
        contract->commits_on_close,
        contract->compare_modes,
        contract->compare_times,
        plan->seq,
        plan->threads,
        first};
    struct sd_arena arena = {0};
    struct sd_text workloads = {0};
    struct sd_text text = {0};
    struct sd_words bugs = {.items = SD_KEEP(&arena, settings->bugs),
                            .count = settings->bugs.count};
    sd_words_sort(&bugs);
    add_plan(&workloads, plan, &arena);
    sd_text_add(&text, "%s\n%s\n%s\n%s\n%s\n", version, settings->model,
                settings->symbol ? settings->symbol : "",
                sd_words_join(&settings->options, " ", &arena), sd_words_join(&bugs, " ", &arena));
    add_listed_rules(&text, contract);
    sd_text_add(&text, "%s%s", contract->keeps_names ? "keeps names\n" : "",
                contract->is_repaired ? "repaired\n" : "");
    if (sd_contract_is_weak(contract))
        sd_text_add(&text, "keeps %s\n", sd_keeping_name(contract->keeps));
    /* What mkfs writes may differ between two machines, and is not what a run is about. */
    if (settings->start)
        sd_text_add(&text, "start %s\n", settings->start_digest);
    if (settings->faults > 0)
        sd_text_add(&text, "faults %u\n", (unsigned)settings->faults);
    for (enum sd_fallible kind = 0; kind < SD_FALLIBLE_COUNT; kind++) {
        if (settings->infallible & sd_fallible_bit(kind))
            sd_text_add(&text, "no failed %s\n", sd_fallible_names[kind]);
    }
    if (settings->runs_fsck)
        sd_text_add(&text, "fsck\n");
    if (settings->has_checksum_choices)
        sd_text_add(&text, "checksum choices %s\n", settings->checksums ? settings->checksums : "");
    sd_text_bytes(&text, workloads.items, workloads.count);
    uint64_t tag =
        XXH3_64bits_withSeed(text.items, text.count, XXH3_64bits(numbers, sizeof numbers));

    /* The digest also takes what that text leaves out or runs together. */
    add_used_rules(&text, contract, &workloads);
    add_counted(&text, &settings->options);
    add_counted(&text, &bugs);
    const uint64_t more[] = {port[1], workloads.count, plan->files.count, text.count};
    sd_text_bytes(&text, (const char *)numbers, sizeof numbers);
    sd_text_bytes(&text, (const char *)more, sizeof more);
    XXH128_hash_t digest = XXH3_128bits(text.items, text.count);
    free(text.items);
    free(workloads.items);
    sd_arena_free(&arena);
    return (struct sd_run_identity){.tag = tag, .digest = {digest.high64, digest.low64}};
}

struct sd_run_identity sd_run_identity(const struct sd_target *target, const struct sd_plan *plan,
                                       bool first, uint64_t search)
{
    const struct sd_image *image = &target->port.image;
    bool is_first_search = search == 1; /* It did not count itself, and had this version. */
    const uint64_t port[] = {sd_image_hash(image, 0) + (is_first_search ? 0 : search),
                             sd_image_hash(image, 1)};
    return hash_run(&target->settings, port, is_first_search ? "0.1.0" : SUNDEW_VERSION, plan,
                    first);
}

static bool has_digest(struct sd_run_identity identity)
{
    return identity.digest[0] || identity.digest[1];
}

bool sd_is_same_run(struct sd_run_identity a, struct sd_run_identity b)
{
    if (has_digest(a) && has_digest(b) && memcmp(a.digest, b.digest, sizeof a.digest) != 0)
        return false;
    return a.tag == b.tag;
}

uint64_t sd_run_scope(const struct sd_target *target, const struct sd_plan *plan)
{
    struct sd_settings settings = target->settings;
    const uint64_t port[] = {XXH3_64bits(settings.port_name, strlen(settings.port_name)), 0};
    settings.bugs.count = 0;
    settings.has_checksum_choices = false; /* They change no finding. */
    return hash_run(&settings, port, "", plan, false).tag;
}
