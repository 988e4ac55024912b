#include "oracle/outcome_memo.h"

#include "oracle/carried.h"

#include <assert.h>
#include <string.h>

/* Everything but the device that a recovery depends on. */
static XXH128_hash_t question_of(const struct sd_oracle *oracle,
                                 const struct sd_reference *reference, enum sd_extent extent,
                                 struct sd_arena *arena)
{
    XXH128_hash_t question =
        SD_DIGEST(extent, sd_probe_end(reference, 0), reference->nearly_full, oracle->capacity);
    /* Looking up an absent name may read the device, so their order counts. */
    const struct sd_words paths = sd_reference_paths(reference, oracle->looks_up_all, arena);
    SD_EACH(path, paths) {
        XXH128_hash_t name = sd_digest_string(*path);
        question = SD_DIGEST(SD_DIGEST_WORDS(question), SD_DIGEST_WORDS(name));
    }
    return question;
}

/* ---- Views ---- */

typedef struct sd_page page_copier(struct sd_outcome_memo *memo, struct sd_page page, size_t size,
                                   struct sd_arena *arena);

static const void *share(struct sd_outcome_memo *memo, const void *data, size_t size)
{
    XXH128_hash_t digest = XXH3_128bits(data, size);
    uint32_t position = sd_digest_map_get(&memo->page_index, digest);
    if (position)
        return memo->pages.items[position - 1];
    SD_PUSH(memo->pages, sd_arena_copy(&memo->arena, data, size));
    sd_digest_map_put(&memo->page_index, digest, (uint32_t)memo->pages.count);
    return SD_LAST(memo->pages);
}

/* In a remembered view, a symbol is SD_FIRST_SYMBOL + its place on the device. */
static struct sd_page store_page(struct sd_outcome_memo *memo, struct sd_page page, size_t size,
                                 struct sd_arena *arena)
{
    (void)arena;
    if (!page.atoms)
        return (struct sd_page){.bytes = share(memo, page.bytes, size)};
    sd_atom atoms[SD_PAGE];
    for (size_t i = 0; i < size; i++) {
        atoms[i] = page.atoms[i];
        if (atoms[i] >= SD_FIRST_SYMBOL)
            atoms[i] = SD_FIRST_SYMBOL + (sd_atom)sd_inputs_place(&memo->inputs, atoms[i]);
    }
    return (struct sd_page){.atoms = share(memo, atoms, size * sizeof *atoms)};
}

static struct sd_page fetch_page(struct sd_outcome_memo *memo, struct sd_page page, size_t size,
                                 struct sd_arena *arena)
{
    (void)memo;
    if (!page.atoms)
        return (struct sd_page){.bytes = sd_arena_copy(arena, page.bytes, size)};
    sd_atom *atoms = sd_arena_copy(arena, page.atoms, size * sizeof *atoms);
    for (size_t i = 0; i < size; i++) {
        if (atoms[i] < SD_FIRST_SYMBOL)
            continue;
        uint64_t offset = SD_DEVICE_START + (uint64_t)(atoms[i] - SD_FIRST_SYMBOL);
        assert(*sd_shadow(offset) & SD_UNDECIDED); /* IN1 */
        atoms[i] = sd_memory.origins[offset];
    }
    return (struct sd_page){.atoms = atoms};
}

static struct sd_view copy_view(struct sd_outcome_memo *memo, struct sd_view view,
                                page_copier *copy_page, struct sd_arena *arena)
{
    view.items = SD_KEEP(arena, view);
    SD_EACH(entry, view) {
        uint64_t size = entry->content.size;
        struct sd_page *pages = SD_NEW(arena, struct sd_page, sd_page_count(size));
        for (size_t i = 0; i < sd_page_count(size); i++) {
            struct sd_page page = entry->content.pages[i];
            if (page.bytes || page.atoms)
                pages[i] =
                    copy_page(memo, page, SD_MIN(size - i * SD_PAGE, (uint64_t)SD_PAGE), arena);
        }
        entry->content.pages = pages;
        entry->path = sd_arena_string(arena, entry->path);
        entry->xattrs = sd_xattrs_copy(entry->xattrs, arena);
    }
    return view;
}

static struct sd_problem copy_problem(struct sd_problem problem, struct sd_arena *arena)
{
    if (problem.text)
        problem.text = sd_arena_string(arena, problem.text);
    return problem;
}

static struct sd_outcome copy_outcome(struct sd_outcome_memo *memo,
                                      const struct sd_outcome *outcome, page_copier *copy_page,
                                      struct sd_arena *arena)
{
    struct sd_outcome copy = {.early = copy_problem(outcome->early, arena),
                              .late = copy_problem(outcome->late, arena)};
    if (!outcome->early.kind)
        copy.view = copy_view(memo, outcome->view, copy_page, arena);
    return copy;
}

/* These depend on the host too, and not only on the inputs. */
static bool may_be_chance(const struct sd_problem *problem)
{
    return problem->kind == SD_HANG || problem->kind == SD_BEYOND_LIMIT;
}

/* ---- The trie ---- */

/* Where a walk from the root has ended. */
struct end {
    const struct sd_outcome *known; /* NULL if it has left the trie, */
    XXH128_hash_t fork;             /* which it has here, */
    size_t asked;                   /* after so many inputs. */
};

/* Leaves the inputs that it has asked for in memo->inputs. A recovery would ask for them too. */
static struct end walk(struct sd_outcome_memo *memo, XXH128_hash_t question, bool may_branch)
{
    struct sd_inputs *inputs = &memo->inputs;
    XXH128_hash_t fork = question;
    sd_inputs_clear(inputs);
    for (uint32_t position; (position = sd_digest_map_get(&memo->forks, fork));) {
        const struct sd_memo_run *run = &memo->runs.items[position - 1];
        size_t i = 0;
        for (; i < run->count; i++) {
            const struct sd_input *input = &run->items[i];
            if ((input->size == 1 && !may_branch) ||
                !sd_inputs_ask(inputs, input->offset, input->size)) {
                inputs->is_incomplete = true;
                return (struct end){0};
            }
            if (!XXH128_isEqual(SD_LAST(inputs->list).answer, input->answer))
                break;
        }
        if (i == run->count)
            return (struct end){.known = run->outcome};
        fork = SD_DIGEST(position, i, SD_DIGEST_WORDS(SD_LAST(inputs->list).answer));
    }
    return (struct end){.fork = fork, .asked = inputs->list.count};
}

static size_t count_branchings(void)
{
    const struct sd_decider *decider = &sd_memory.decider;
    return decider->describe ? decider->count_branchings(decider->context) : 0;
}

static struct end find(struct sd_outcome_memo *memo, XXH128_hash_t question)
{
    for (;;) {
        size_t before = count_branchings();
        struct end end = walk(memo, question, true);
        if (end.known || count_branchings() == before)
            return end;
    }
}

static void make_room(struct sd_outcome_memo *memo)
{
    size_t size = sd_digest_map_size(&memo->forks) + sd_digest_map_size(&memo->page_index) +
                  memo->runs.capacity * sizeof *memo->runs.items + memo->arena.used;
    if (size > memo->size_limit)
        sd_outcome_memo_free(memo);
}

static void add(struct sd_outcome_memo *memo, struct end end, const struct sd_outcome *outcome)
{
    size_t count = memo->inputs.list.count - end.asked;
    struct sd_input *items = SD_NEW(&memo->arena, struct sd_input, count);
    for (size_t i = 0; i < count; i++)
        items[i] = memo->inputs.list.items[end.asked + i];
    SD_PUSH(memo->runs, (struct sd_memo_run){.items = items, .count = count, .outcome = outcome});
    sd_digest_map_put(&memo->forks, end.fork, (uint32_t)memo->runs.count);
}

/* The device is again as it was before the run whose inputs are in memo->inputs. */
static void add_narrowed(struct sd_outcome_memo *memo, XXH128_hash_t question,
                         const struct sd_outcome *outcome, struct sd_arena *arena)
{
    size_t used = arena->used;
    size_t count = memo->inputs.list.count;
    const struct sd_input *inputs = SD_KEEP(arena, memo->inputs.list);
    struct end end = walk(memo, question, false);
    for (size_t i = 0; i < count && !end.known; i++) {
        if (inputs[i].size > 1)
            sd_inputs_add(&memo->inputs, inputs[i].offset, inputs[i].size);
    }
    if (!end.known && !memo->inputs.is_incomplete)
        add(memo, end, outcome);
    sd_arena_release(arena, used);
}

void sd_oracle_recall(const struct sd_oracle *oracle, struct sd_outcome_memo *memo,
                      const struct sd_reference *reference, enum sd_extent extent,
                      struct sd_arena *arena, struct sd_outcome *outcome)
{
    make_room(memo);
    XXH128_hash_t question = question_of(oracle, reference, extent, arena);
    struct end end = find(memo, question);
    if (end.known) {
        *outcome = copy_outcome(memo, end.known, fetch_page, arena);
        return;
    }
    memo->miss_count++;
    size_t branchings = count_branchings();
    struct sd_mark crashed = sd_memory_mark();
    sd_inputs_follow(&memo->inputs);
    sd_oracle_recover(oracle, reference, (struct sd_probing){.extent = extent}, NULL, arena,
                      outcome);
    sd_inputs_follow(NULL);
    sd_memory_rollback(&crashed);
    if (may_be_chance(&outcome->early) || may_be_chance(&outcome->late) ||
        memo->inputs.is_incomplete)
        return;
    struct sd_outcome *kept = SD_NEW(&memo->arena, struct sd_outcome, 1);
    *kept = copy_outcome(memo, outcome, store_page, &memo->arena);
    add(memo, end, kept);
    /* A symbol in the view might stand for a byte that is decided there. */
    if (count_branchings() > branchings && !sd_view_is_undecided(&kept->view))
        add_narrowed(memo, question, kept, arena);
}

void sd_outcome_memo_free(struct sd_outcome_memo *memo)
{
    sd_digest_map_free(&memo->forks);
    sd_digest_map_free(&memo->page_index);
    free(memo->runs.items);
    free(memo->pages.items);
    sd_arena_free(&memo->arena);
    sd_inputs_free(&memo->inputs);
    *memo =
        (struct sd_outcome_memo){.size_limit = memo->size_limit, .miss_count = memo->miss_count};
}
