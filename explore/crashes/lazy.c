/* explore/crashes/lazy.c: branches only where recovery inspects a byte that can have several
 * values.
 *
 * The classes of a point are the leaves of one decision tree. Small trees are walked depth first.
 * In a large one that would spend the budget in one corner, so the states nearest to all-new and
 * all-old come first. Both orders meet the same leaves, and each leaf counts once.
 *
 * The states in which a single cell is behind come on top of the budget, unless that was lowered:
 * they are only as many as the pending pieces, and no order could favour them all. */
#include "explore/crashes/point.h"

#include <assert.h>

enum {
    SMALL_TREE = 64,
    ATTEMPTS_PER_CLASS = 4
};

/* A cell of this crash, or of one below. */
struct place {
    struct sd_space *space;
    struct sd_cell *cell;
};

/* A state to steer for: all new or all old, except in up to two aligned regions. */
struct guide {
    bool newest;
    uint64_t region_size;
    size_t region_count;
    uint64_t regions[2];

    /* Or all new but for this cell, whose group has the options in `search.wanted`. */
    const struct place *behind;
};

struct regions {
    SD_VEC(uint64_t) starts;
    struct sd_map known;
};

struct search {
    struct sd_point *point;
    const struct guide *guide; /* NULL during the depth-first walk. */
    struct sd_chooser guided;
    struct regions lines; /* Where guided runs have branched. */
    struct regions words;
    bool is_surveying;           /* The run is the all-new one. */
    SD_VEC(struct place) places; /* What that run has inspected. */
    struct sd_map known_places;
    SD_VEC(const struct sd_option *) wanted; /* By cell of one group. */
    uint64_t attempts;
    bool locating;
    struct sd_map branchings; /* By recovery's address. */
    uint32_t busiest;
};

static void note_region(struct regions *regions, uint64_t offset, uint64_t size)
{
    if (!sd_map_put(&regions->known, offset / size, 1))
        SD_PUSH(regions->starts, offset - offset % size);
}

/* The cells of a sector change together, so the first stands for all. */
static void note_place(struct search *search, sd_atom symbol)
{
    struct sd_space *owner = sd_space_owner(&search->point->crash.space, symbol);
    struct place place = {owner, sd_space_cell(owner, symbol)};
    if (!place.cell)
        return;
    if (search->point->crash.pending->model->order == SD_ALL_AT_ONCE)
        place.cell =
            &place.space->cells.items[place.space->groups.items[place.cell->group].first_cell];
    if (!sd_map_put(&search->known_places, (uintptr_t)place.cell, 1))
        SD_PUSH(search->places, place);
}

static void note_address(struct search *search)
{
    const struct sd_crasher *crasher = search->point->crasher;
    uint32_t address = crasher->recovery->where(crasher->context);
    uint32_t count = sd_map_get(&search->branchings, address) + 1;
    sd_map_put(&search->branchings, address, count);
    if (count > sd_map_get(&search->branchings, search->busiest))
        search->busiest = address;
}

static bool favours_newest(void *context, uint64_t offset)
{
    const struct guide *guide = ((const struct search *)context)->guide;
    bool newest = !guide || guide->newest;
    for (size_t i = 0; guide && i < guide->region_count; i++)
        newest ^= offset - guide->regions[i] < guide->region_size;
    return newest;
}

static const struct sd_option *wanted_option(struct search *search, struct place place,
                                             uint64_t offset)
{
    const struct place *behind = search->guide->behind;
    if (!behind)
        return sd_cell_extreme(place.cell, favours_newest(search, offset));
    if (place.space == behind->space && place.cell->group == behind->cell->group) {
        const struct sd_group *group = &place.space->groups.items[place.cell->group];
        const struct sd_option *option =
            search->wanted.items[place.cell - &place.space->cells.items[group->first_cell]];
        if (option->live)
            return option;
    }
    return sd_cell_extreme(place.cell, true);
}

static uint32_t steer(struct search *search, sd_atom symbol, const struct sd_atoms *alternatives)
{
    const struct guide *guide = search->guide;
    struct sd_space *owner = sd_space_owner(&search->point->crash.space, symbol);
    struct place place = {owner, sd_space_cell(owner, symbol)};
    assert(place.cell); /* Only a pending byte has alternatives. */
    uint64_t offset = place.cell->offset - place.cell->offset % SD_LINE + symbol % SD_LINE;
    if (guide->region_count == 0) {
        note_region(&search->lines, offset, SD_LINE);
        note_region(&search->words, offset, SD_WORD);
    }
    if (search->locating)
        note_address(search);
    sd_atom wanted = sd_option_byte(place.cell, wanted_option(search, place, offset), symbol);
    struct sd_choice choice = {0, (uint32_t)alternatives->count};
    while (alternatives->items[choice.count - 1 - choice.taken] != wanted)
        choice.taken++;
    SD_PUSH(search->guided.path, choice);
    return sd_choose(&search->guided, choice.count);
}

static __attribute__((noinline)) uint8_t branch(struct search *search, sd_atom atom)
{
    struct sd_point *point = search->point;
    struct sd_atoms *alternatives = &point->alternatives;
    while (atom >= SD_FIRST_SYMBOL) {
        const struct sd_space *owner = sd_space_owner(&point->crash.space, atom);
        if (!sd_space_cell(owner, atom)) {
            atom = owner->visible.items[atom - owner->first_symbol];
            continue;
        }
        if (search->is_surveying)
            note_place(search, atom);
        alternatives->count = 0;
        sd_space_alternatives(&point->crash.space, atom, alternatives);
        uint32_t count = (uint32_t)alternatives->count;
        if (count == 1) {
            atom = alternatives->items[0];
            continue;
        }
        /* The newest comes first, so that the first failure loses few stores. */
        uint32_t taken =
            search->guide ? steer(search, atom, alternatives) : sd_choose(&point->chooser, count);
        sd_atom chosen = alternatives->items[count - 1 - taken];
        sd_space_narrow(&point->crash.space, atom, chosen);
        atom = chosen;
    }
    return (uint8_t)atom;
}

/* Most bytes are settled already, by a neighbour in their cell or because nothing is pending. */
static uint8_t decide(void *context, sd_atom symbol)
{
    struct search *search = context;
    const struct sd_space *owner = sd_space_owner(&search->point->crash.space, symbol);
    const struct sd_cell *cell = sd_space_cell(owner, symbol);
    sd_atom atom = symbol;
    if (search->is_surveying)
        note_place(search, symbol);
    if (!cell)
        atom = owner->visible.items[symbol - owner->first_symbol];
    else if (cell->option_count == 2 && cell->options[0].live != cell->options[1].live)
        atom = sd_option_byte(cell, &cell->options[cell->options[1].live], symbol);
    return atom < SD_FIRST_SYMBOL ? (uint8_t)atom : branch(search, atom);
}

static void visit(struct search *search, const struct guide *guide)
{
    struct sd_point *point = search->point;
    struct sd_crasher *crasher = point->crasher;
    size_t mark = sd_space_mark(&point->crash.space);
    size_t keep;
    search->guide = guide;
    search->is_surveying = guide && guide->newest && guide->region_count == 0;
    sd_chooser_reset(&search->guided);
    struct sd_recovered *recovered =
        sd_point_recover(point, &(struct sd_decider){decide, search, favours_newest}, &keep);
    uint64_t hash = sd_chooser_hash(guide ? &search->guided : &point->chooser);
    bool is_new = !sd_map_put(&point->seen, hash, 1);
    if (!recovered->outcome || (is_new && point->seen.count != crasher->tuning.drop_class))
        sd_point_account(point, recovered);
    if (keep != SIZE_MAX)
        sd_arena_release(&crasher->arena, keep);
    sd_space_undo(&point->crash.space, mark);
}

/* True once the whole tree is walked. */
static bool walk(struct search *search, uint64_t budget)
{
    while (!sd_point_is_spent(search->point, budget)) {
        visit(search, NULL);
        if (!sd_chooser_next(&search->point->chooser))
            return !search->point->abandoned;
    }
    return false;
}

/* Tries the deviation from all-new and from all-old. False once the budget is spent. */
static bool deviate(struct search *search, struct guide guide)
{
    uint64_t budget = search->point->crasher->settings->budget;
    for (int side = 0; side < 2; side++) {
        if (sd_point_is_spent(search->point, budget) ||
            search->attempts++ / ATTEMPTS_PER_CLASS >= budget)
            return false;
        guide.newest = side == 0;
        visit(search, &guide);
    }
    return true;
}

static bool deviate_singly(struct search *search, const struct regions *regions, uint64_t size)
{
    SD_EACH(start, regions->starts) {
        if (!deviate(search,
                     (struct guide){.region_size = size, .region_count = 1, .regions = {*start}}))
            return false;
    }
    return true;
}

static bool deviate_in_pairs(struct search *search, const struct regions *regions, uint64_t size)
{
    SD_EACH(second, regions->starts) {
        for (const uint64_t *first = regions->starts.items; first < second; first++) {
            struct guide guide = {
                .region_size = size, .region_count = 2, .regions = {*first, *second}};
            if (!deviate(search, guide))
                return false;
        }
    }
    return true;
}

/* Steers for the newest state in which the cell has this option. */
static void hold_back(struct search *search, const struct place *place,
                      const struct sd_option *option)
{
    struct sd_space *space = place->space;
    const struct sd_group *group = &space->groups.items[place->cell->group];
    size_t mark = sd_space_mark(space);
    sd_space_pick(space, place->cell, option);
    search->wanted.count = 0;
    for (uint32_t i = 0; i < group->cell_count; i++)
        SD_PUSH(search->wanted, sd_cell_extreme(&space->cells.items[group->first_cell + i], true));
    sd_space_undo(space, mark);
    visit(search, &(struct guide){.newest = true,
                                  .region_size = place->cell->size,
                                  .region_count = 1,
                                  .regions = {place->cell->offset},
                                  .behind = place});
}

/* Losing a cell that the all-new run does not inspect stays within that run's class. Of the others,
 * headers and trailers are the likeliest to matter, so this works inwards from both ends. */
static void hold_back_each(struct search *search)
{
    struct sd_point *point = search->point;
    size_t count = search->places.count;
    for (size_t i = 0; i < count; i++) {
        const struct place *place = &search->places.items[i % 2 ? i / 2 : count - 1 - i / 2];
        for (const struct sd_option *option = sd_cell_extreme(place->cell, true);
             option > place->cell->options;) {
            if (sd_point_is_spent(point, UINT64_MAX) || mpz_cmp(point->covered, point->states) == 0)
                return;
            if ((--option)->live)
                hold_back(search, place, option);
        }
    }
}

static bool is_budget_lowered(const struct sd_crasher *crasher)
{
    bool is_dear = crasher->recovery->is_external || crasher->is_dear;
    return crasher->settings->budget < (is_dear ? SD_DEAR_BUDGET : SD_DEFAULT_BUDGET);
}

static void report_shortfall(struct search *search)
{
    struct sd_point *point = search->point;
    search->locating = point->crasher->recovery->where && !point->abandoned && !point->failures;
    if (search->locating) {
        size_t mark = sd_space_mark(&point->crash.space);
        search->is_surveying = false;
        search->guide = &(struct guide){.newest = true};
        sd_chooser_reset(&search->guided);
        sd_point_rehearse(point, (struct sd_decider){decide, search, favours_newest});
        search->guide = NULL;
        sd_space_undo(&point->crash.space, mark);
    }
    sd_point_fell_short(point, SD_OVER_BUDGET, search->busiest);
}

static void free_regions(struct regions *regions)
{
    free(regions->starts.items);
    sd_map_free(&regions->known);
}

bool sd_cover_lazily(struct sd_point *point)
{
    struct search search = {.point = point};
    uint64_t budget = point->crasher->settings->budget;
    if (walk(&search, SD_MIN(budget / 2, (uint64_t)SMALL_TREE)))
        return true;
    if (deviate(&search, (struct guide){0}) && deviate_singly(&search, &search.lines, SD_LINE) &&
        deviate_singly(&search, &search.words, SD_WORD) &&
        deviate_in_pairs(&search, &search.lines, SD_LINE))
        deviate_in_pairs(&search, &search.words, SD_WORD);
    bool finished = walk(&search, budget);
    if (!finished && !is_budget_lowered(point->crasher))
        hold_back_each(&search);
    if (!finished && mpz_cmp(point->covered, point->states) != 0)
        report_shortfall(&search);
    free(search.guided.path.items);
    free_regions(&search.lines);
    free_regions(&search.words);
    free(search.places.items);
    free(search.wanted.items);
    sd_map_free(&search.known_places);
    sd_map_free(&search.branchings);
    return finished;
}
