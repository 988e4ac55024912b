#include "explore/crashes/causes.h"

#include "explore/crashes/blame.h"

#include <xxhash.h>

enum {
    TRIAL_LIMIT = 2000
};

struct trial {
    struct sd_causes *causes;
    struct sd_crash *crash;
    struct sd_retrial retrial;
    const bool *settled; /* What persisted in the state that the space holds. */
    struct sd_problem *problem;
};

void sd_causes_free(struct sd_causes *causes)
{
    for (size_t depth = 0; depth < SD_CRASH_LIMIT; depth++) {
        free(causes->depths[depth].causes.items);
        free(causes->depths[depth].stacks.items);
    }
    sd_digest_map_free(&causes->lost);
    sd_pending_free(&causes->pending);
    sd_arena_free(&causes->arena);
}

uint64_t sd_stack_hash(const struct sd_call_site *site)
{
    return XXH3_64bits(site, sizeof *site);
}

/* True if it is new. */
static bool note_lost(struct sd_causes *causes, const struct sd_call_site *stack)
{
    return !sd_digest_map_put(&causes->lost, XXH3_128bits(stack, sizeof *stack), 1);
}

static bool is_lost(const struct sd_causes *causes, const struct sd_call_site *stack)
{
    return sd_digest_map_get(&causes->lost, XXH3_128bits(stack, sizeof *stack));
}

static struct sd_known_causes *known_at(struct sd_causes *causes, const struct sd_crash *crash)
{
    struct sd_known_causes *known = &causes->depths[crash->depth];
    if (known->stretch != crash->stretch)
        known->causes.count = known->stacks.count = 0;
    known->stretch = crash->stretch;
    return known;
}

/* Also appends them to `known`, unless that is NULL. */
static void list_lost_stacks(struct sd_causes *causes, const struct sd_crash *crash,
                             const struct sd_cut *cut, struct sd_known_causes *known)
{
    sd_digest_map_clear(&causes->lost);
    for (size_t i = 0, last = SIZE_MAX; i < cut->count; i++) {
        if (cut->persisted[i] || cut->pieces[i].event == last)
            continue;
        last = cut->pieces[i].event;
        if (note_lost(causes, &crash->events[last].site) && known)
            SD_PUSH(known->stacks, crash->events[last].site);
    }
}

static struct sd_cause *find_known(struct sd_causes *causes, const struct sd_crash *crash,
                                   const struct sd_cut *cut)
{
    struct sd_known_causes *known = known_at(causes, crash);
    list_lost_stacks(causes, crash, cut, NULL);
    SD_EACH(cause, known->causes) {
        bool holds = cause->stack_count > 0 || cause->point == crash->point; /* CAUSE2 */
        for (size_t i = 0; holds && i < cause->stack_count; i++)
            holds = is_lost(causes, &known->stacks.items[cause->first_stack + i]); /* CAUSE1 */
        if (holds)
            return cause;
    }
    return NULL;
}

/* What a recovery has stored may be bytes that an earlier crash left undecided. */
static void put_piece(struct sd_space *space, const struct sd_piece *piece)
{
    for (size_t i = 0; i < piece->size; i++) {
        sd_atom atom = piece->after[i];
        while (atom >= SD_FIRST_SYMBOL)
            atom = sd_space_value(space, atom);
        sd_memory_put(SD_DEVICE_START + piece->offset + i, &atom, 1);
    }
}

/* In any way: whether two failures are alike says little about their causes. */
static bool fails(void *context, const struct sd_cut *cut)
{
    struct trial *trial = context;
    struct sd_arena *arena = &trial->causes->arena;
    size_t used = arena->used;
    struct sd_mark mark = sd_memory_mark();
    sd_device_settle(&trial->crash->space);
    for (size_t i = 0; i < cut->count; i++) {
        if (cut->persisted[i] && !trial->settled[i])
            put_piece(&trial->crash->space, &cut->pieces[i]);
    }
    struct sd_problem problem = trial->retrial.recover(trial->retrial.context, arena);
    sd_memory_rollback(&mark);
    if (!problem.kind || problem.kind == SD_BEYOND_LIMIT || problem.kind == SD_HANG) {
        sd_arena_release(arena, used);
        return false;
    }
    *trial->problem = problem;
    return true;
}

/* Where nothing is lost, the last store is the likeliest to have come too early. */
static uint64_t last_store_before(const struct sd_crash *crash)
{
    for (size_t i = crash->point; i-- > 0;) {
        if (sd_is_store(&crash->events[i]))
            return sd_stack_hash(&crash->events[i].site);
    }
    return 0;
}

static struct sd_cause *add_cause(struct sd_causes *causes, struct sd_crash *crash,
                                  struct sd_retrial retrial, struct sd_sample *sample)
{
    struct sd_known_causes *known = known_at(causes, crash);
    struct trial trial = {
        .causes = causes,
        .crash = crash,
        .retrial = retrial,
        .settled = sd_arena_copy(&causes->arena, sample->cut.persisted, sample->cut.count),
        .problem = &sample->problem};
    causes->pending.model = crash->pending->model;
    /* Each trial of an endless loop would cost seconds. */
    sd_lose_less(
        &(struct sd_inquiry){.context = &trial,
                             .fails_alike = fails,
                             .trial_limit = sample->problem.kind == SD_HANG ? 0 : TRIAL_LIMIT,
                             .pending = &causes->pending,
                             .arena = &causes->arena},
        &sample->cut);
    struct sd_cause cause = {.first_stack = known->stacks.count, .point = crash->point};
    list_lost_stacks(causes, crash, &sample->cut, known);
    cause.stack_count = known->stacks.count - cause.first_stack;
    SD_PUSH(known->causes, cause);

    sample->is_new = true;
    sample->signature = cause.stack_count ? 0 : ~last_store_before(crash);
    for (size_t i = cause.first_stack; i < known->stacks.count; i++)
        sample->signature += sd_stack_hash(&known->stacks.items[i]);
    if (causes->observe)
        causes->observe(causes->context, crash, sample);
    return &SD_LAST(known->causes);
}

const struct sd_cause *sd_causes_find(struct sd_causes *causes, struct sd_crash *crash,
                                      const struct sd_problem *problem, struct sd_retrial retrial,
                                      struct sd_sample *sample)
{
    size_t mark = sd_space_mark(&crash->space);
    sd_arena_release(&causes->arena, 0);
    sd_space_settle(&crash->space, true);
    for (struct sd_crash *below = crash->below; below; below = below->below)
        sd_space_settle(&below->space, true);
    *sample = (struct sd_sample){.cut = sd_cut_take(crash, &causes->arena), .problem = *problem};
    struct sd_cause *cause = find_known(causes, crash, &sample->cut);
    if (!cause)
        cause = add_cause(causes, crash, retrial, sample);
    sd_space_undo(&crash->space, mark);
    cause->is_excluded = cause->is_excluded && cause->point == crash->point;
    cause->point = crash->point;
    return cause->stack_count > 0 ? cause : NULL;
}

/* Marks the pending pieces that the causes met at the crash's point lose, and the older ones that
 * must persist with them. NULL if there are none. */
static bool *mark_pieces(struct sd_causes *causes, const struct sd_crash *crash)
{
    const struct sd_known_causes *known = known_at(causes, crash);
    const struct sd_pending *pending = crash->pending;
    sd_digest_map_clear(&causes->lost);
    SD_EACH(cause, known->causes) {
        for (size_t i = 0; cause->point == crash->point && i < cause->stack_count; i++)
            note_lost(causes, &known->stacks.items[cause->first_stack + i]);
    }
    if (causes->lost.entries.count == 0)
        return NULL;
    sd_arena_release(&causes->arena, 0);
    bool *marked = SD_NEW(&causes->arena, bool, pending->pieces.count);
    for (size_t i = 0; i < pending->pieces.count; i++)
        marked[i] = is_lost(causes, &crash->events[pending->pieces.items[i].event].site);
    sd_pending_close(crash->pending, marked);
    return marked;
}

static bool holds_marked(const struct sd_cell *cell, const bool *marked)
{
    for (uint32_t i = 1; i < cell->option_count; i++) {
        if (marked[cell->options[i].piece])
            return true;
    }
    return false;
}

bool sd_causes_exclude(struct sd_causes *causes, struct sd_crash *crash)
{
    bool has_new = false;
    SD_EACH(cause, known_at(causes, crash)->causes) {
        if (cause->point != crash->point)
            continue;
        if (cause->stack_count == 0)
            return false; /* CAUSE2 */
        has_new = has_new || !cause->is_excluded;
        cause->is_excluded = true;
    }
    if (!has_new)
        return false;
    const bool *marked = mark_pieces(causes, crash);
    SD_EACH(cell, crash->space.cells) {
        if (holds_marked(cell, marked))
            sd_space_pick(&crash->space, cell, sd_cell_extreme(cell, true));
    }
    return true;
}

bool sd_causes_mend(struct sd_causes *causes, const struct sd_crash *crash)
{
    const bool *marked = crash->at_end ? mark_pieces(causes, crash) : NULL;
    if (!marked)
        return false;
    struct sd_piece *pieces = SD_KEEP(&causes->arena, crash->pending->pieces);
    size_t kept = 0;
    for (size_t i = 0; i < crash->pending->pieces.count; i++) {
        if (!marked[i])
            pieces[kept++] = pieces[i];
    }
    sd_pending_restore(crash->pending, pieces, kept);
    return true;
}
