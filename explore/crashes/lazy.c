/* explore/crashes/lazy.c: branches only where recovery inspects a byte that can have several
 * values.
 *
 * The classes of a point are the leaves of one decision tree. Small trees are walked depth first.
 * In a large one that would spend the budget in one corner, so the states nearest to all-new and
 * all-old come first. Both orders meet the same leaves, and each leaf counts once.
 *
 * The states in which a single cell is behind come on top of the budget, unless that was lowered:
 * they are only as many as the pending pieces, and no order could favour them all.
 *
 * Loose cells make the tree far wider. So a first pass treats each as old or new, like any other
 * cell. A second, with a budget of its own, tries their other values: all of them zero, then one at
 * a time unreadable or one bit short of new, and then the rest depth first.
 *
 * LZ1  Each branching splits the live states into disjoint parts. Only a tear's may be empty.
 * LZ2  How a branching numbers its parts depends only on the live states, not on who chooses. So
 *      the numbers taken identify a class, whichever way it was reached.
 * LZ3  So no state is counted twice: the covered states never exceed the model's count.
 * LZ4  A visit leaves the space as it found it. */
#include "explore/crashes/point.h"

#include "base/assert.h"
#include "explore/crashes/versions.h"

#include <limits.h>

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

    /* Of loose cells: the one that is behind has `value`, or all are zero, where they can be. */
    sd_atom value;
    bool zeroes;
};

struct regions {
    SD_VEC(uint64_t) starts;
    struct sd_map known;
};

struct search {
    struct sd_point *point;
    const struct guide *guide;      /* NULL during the depth-first walk. */
    uint64_t budget;                /* The most classes by the end of this pass. */
    bool is_coarse;                 /* The walk takes only the two options of a loose cell. */
    bool has_skipped;               /* Some visit has passed over values of a loose cell. */
    SD_VEC(struct sd_choice) taken; /* By the visit that is running. */
    struct regions lines;           /* Where guided runs have branched. */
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

/* Where the cells of a group change together, the first stands for all. */
static void note_place(struct search *search, sd_atom symbol)
{
    struct sd_space *owner = sd_space_owner(&search->point->crash.space, symbol);
    struct place place = {.space = owner, .cell = sd_space_cell(owner, symbol)};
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
    if (place.space == behind->space && !behind->cell->loose &&
        place.cell->group == behind->cell->group) {
        const struct sd_group *group = &place.space->groups.items[place.cell->group];
        const struct sd_option *option =
            search->wanted.items[place.cell - &place.space->cells.items[group->first_cell]];
        if (option->live)
            return option;
    }
    return sd_cell_extreme(place.cell, true);
}

static uint64_t offset_of(const struct sd_cell *cell, sd_atom symbol)
{
    return cell->offset - cell->offset % SD_LINE + symbol % SD_LINE;
}

/* Notes where a guided run branches, for the guides that follow. */
static void note_branching(struct search *search, const struct sd_cell *cell, uint64_t offset)
{
    bool can_deviate = !cell->loose || cell->loose->extremes[0] != cell->loose->extremes[1];
    if (search->guide->region_count == 0 && can_deviate) {
        note_region(&search->lines, offset, SD_LINE);
        note_region(&search->words, offset, SD_WORD);
    }
    if (search->locating)
        note_address(search);
}

static void note_choice(struct search *search, uint32_t taken, uint32_t count)
{
    assert(taken < count); /* LZ1 */
    SD_PUSH(search->taken, (struct sd_choice){.taken = taken, .count = count});
}

/* ---- Branching on a cell's options ---- */

/* Narrows the symbol, which has a cell that is not loose, to one atom. */
static sd_atom choose_atom(struct search *search, struct place place, sd_atom symbol)
{
    struct sd_point *point = search->point;
    struct sd_atoms *alternatives = &point->alternatives;
    alternatives->count = 0;
    sd_space_alternatives(place.space, symbol, alternatives);
    uint32_t count = (uint32_t)alternatives->count;
    if (count == 1)
        return alternatives->items[0];

    /* The newest comes first, so that the first failure loses few stores. */
    uint32_t taken = 0;
    if (search->guide) {
        uint64_t offset = offset_of(place.cell, symbol);
        note_branching(search, place.cell, offset);
        sd_atom wanted = sd_option_byte(place.cell, wanted_option(search, place, offset), symbol);
        while (taken < count && alternatives->items[count - 1 - taken] != wanted)
            taken++;
    } else {
        taken = sd_choose(&point->chooser, count);
    }
    note_choice(search, taken, count);
    sd_atom chosen = alternatives->items[count - 1 - taken];
    sd_space_narrow(place.space, symbol, chosen);
    return chosen;
}

/* Follows the atom down through the spaces, to a value or to a symbol of a loose cell, which it
 * then puts in *place. */
static sd_atom resolve(struct search *search, sd_atom atom, struct place *place)
{
    while (atom >= SD_FIRST_SYMBOL) {
        place->space = sd_space_owner(&search->point->crash.space, atom);
        place->cell = sd_space_cell(place->space, atom);
        if (!place->cell) {
            atom = place->space->visible.items[atom - place->space->first_symbol];
            continue;
        }
        if (search->is_surveying)
            note_place(search, atom);
        if (place->cell->loose)
            break;
        atom = choose_atom(search, *place, atom);
    }
    return atom;
}

/* ---- Branching on a loose cell's values ---- */

static sd_atom wanted_value(struct search *search, const struct sd_cell *cell)
{
    const struct guide *guide = search->guide;
    const struct sd_loose *loose = cell->loose;
    note_branching(search, cell, cell->offset);
    search->has_skipped = true;
    if (guide->zeroes && sd_byte_set_has(&loose->live, 0))
        return 0;
    if (!guide->behind)
        return loose->extremes[favours_newest(search, cell->offset)];
    if (guide->behind->cell == cell && sd_byte_set_has(&loose->live, guide->value))
        return guide->value;
    return loose->extremes[1];
}

/* Of `count` parts, the oldest and the newest value lie in these. The newest comes first. */
static uint32_t walk_parts(struct search *search, uint32_t count, uint32_t oldest, uint32_t newest)
{
    struct sd_chooser *chooser = &search->point->chooser;
    if (!search->is_coarse)
        return (newest + sd_choose(chooser, count)) % count;
    search->has_skipped = search->has_skipped || count > 2 || oldest == newest;
    return oldest != newest && sd_choose(chooser, 2) == 1 ? oldest : newest;
}

/* Each value is a part, numbered by its rank. */
static sd_atom choose_value(struct search *search, struct place place)
{
    const struct sd_loose *loose = place.cell->loose;
    if (loose->live_count == 1)
        return loose->extremes[0];
    sd_atom value;
    if (search->guide)
        value = wanted_value(search, place.cell);
    else
        value = sd_byte_set_at(&loose->live,
                               walk_parts(search, loose->live_count,
                                          sd_byte_set_rank(&loose->live, loose->extremes[0]),
                                          sd_byte_set_rank(&loose->live, loose->extremes[1])));
    note_choice(search, sd_byte_set_rank(&loose->live, value), loose->live_count);
    sd_space_keep_one(place.space, place.cell, value);
    return value;
}

static int order_of(sd_atom value, sd_atom other)
{
    return (value > other) - (value < other);
}

/* The values below, at and above `value` are a part each, if there are any. */
static int choose_order(struct search *search, struct place place, sd_atom value)
{
    const struct sd_loose *loose = place.cell->loose;
    const sd_atom bounds[] = {0, value, value + 1, SD_FIRST_SYMBOL};
    struct sd_byte_set parts[3];
    int orders[3] = {0};
    uint32_t part_of[3]; /* By 1 + order. */
    uint32_t count = 0;
    for (int side = 0; side < 3; side++) {
        parts[count] = sd_byte_set_between(&loose->live, bounds[side], bounds[side + 1]);
        orders[count] = side - 1;
        part_of[side] = count;
        count += sd_byte_set_size(&parts[count]) > 0;
    }
    assert(count > 0); /* SP1 */
    if (count == 1)
        return orders[0];
    uint32_t taken;
    if (search->guide)
        taken = part_of[1 + order_of(wanted_value(search, place.cell), value)];
    else
        taken = walk_parts(search, count, part_of[1 + order_of(loose->extremes[0], value)],
                           part_of[1 + order_of(loose->extremes[1], value)]);
    note_choice(search, taken, count);
    sd_space_keep(place.space, place.cell, &parts[taken]);
    return orders[taken];
}

/* ---- Branching on a checksum ---- */

static sd_atom wanted_byte(void *context, sd_atom symbol)
{
    struct search *search = context;
    struct sd_space *space = &search->point->crash.space;
    struct place place = {.space = space, .cell = sd_space_cell(space, symbol)};
    assert(place.cell);
    uint64_t offset = offset_of(place.cell, symbol);
    return sd_option_byte(place.cell, wanted_option(search, place, offset), symbol);
}

static bool is_whole(void *context, const struct sd_checksum_input *input)
{
    struct search *search = context;
    struct sd_point *point = search->point;
    struct sd_tears *tears = &point->tears;
    struct sd_space *space = &point->crash.space;
    bool answer;
    if (sd_tears_recall(tears, &answer))
        return answer;
    uint32_t count = sd_tears_split(tears, space, point->crash.pending, input);
    if (count == 1)
        return sd_tears_take(tears, space, 0);
    uint32_t taken;
    if (search->guide) {
        sd_atom first = tears->symbols.items[tears->offered.first_symbol];
        const struct sd_cell *cell = sd_space_cell(space, first);
        assert(cell);
        note_branching(search, cell, offset_of(cell, first));
        taken = sd_tears_find(tears, wanted_byte, search);
    } else {
        taken = sd_choose(&point->chooser, count);
    }
    note_choice(search, taken, count);
    return sd_tears_take(tears, space, taken);
}

/* ---- What recovery asks ---- */

static int compare(void *context, sd_atom symbol, sd_atom value)
{
    struct place place;
    sd_atom atom = resolve(context, symbol, &place);
    return atom < SD_FIRST_SYMBOL ? order_of(atom, value) : choose_order(context, place, value);
}

static __attribute__((noinline)) uint8_t branch(struct search *search, sd_atom symbol)
{
    struct place place;
    sd_atom atom = resolve(search, symbol, &place);
    if (atom >= SD_FIRST_SYMBOL)
        atom = choose_value(search, place);
    assert(atom != SD_UNREADABLE_BYTE); /* The device let it out. */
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

static uint8_t guess(void *context, sd_atom atom, bool newest)
{
    struct search *search = context;
    while (atom >= SD_FIRST_SYMBOL) {
        const struct sd_space *owner = sd_space_owner(&search->point->crash.space, atom);
        const struct sd_cell *cell = sd_space_cell(owner, atom);
        atom = cell ? sd_option_byte(cell, sd_cell_extreme(cell, newest), atom)
                    : owner->visible.items[atom - owner->first_symbol];
    }
    return (uint8_t)atom;
}

static void describe(void *context, sd_atom symbol, struct sd_line_versions *versions)
{
    sd_describe_line(&((struct search *)context)->point->crash.space, symbol, versions);
}

static size_t count_branchings(void *context)
{
    return ((const struct search *)context)->taken.count;
}

static struct sd_decider decider_of(struct search *search)
{
    /* Any other cell has so few values that a comparison may as well decide it. */
    bool has_loose = search->point->crash.pending->model->has_loose_pieces;
    return (struct sd_decider){.decide = decide,
                               .context = search,
                               .favours_newest = favours_newest,
                               .compare = has_loose ? compare : NULL,
                               .guess = has_loose ? NULL : guess,
                               .describe =
                                   sd_crasher_leaves_memo(search->point->crasher) ? describe : NULL,
                               .count_branchings = count_branchings,
                               .is_whole = search->point->crash.is_tentative ? is_whole : NULL};
}

/* ---- The order of visits ---- */

static bool is_covered(const struct sd_point *point)
{
    return mpz_cmp(point->covered, point->states) == 0;
}

static void visit(struct search *search, const struct guide *guide)
{
    struct sd_point *point = search->point;
    struct sd_crasher *crasher = point->crasher;
    size_t mark = sd_space_mark(&point->crash.space);
    size_t keep;
    search->guide = guide;
    search->is_surveying = guide && guide->newest && guide->region_count == 0 && !guide->zeroes;
    search->taken.count = 0;
    sd_tears_clear(&point->tears);
    struct sd_decider decider = decider_of(search);
    struct sd_recovered *recovered = sd_point_recover(point, &decider, &keep);
    XXH128_hash_t class =
        XXH3_128bits(search->taken.items, search->taken.count * sizeof *search->taken.items);
    bool is_new = !sd_digest_map_put(&point->seen, class, 1); /* LZ2 */
    if (!recovered->outcome || (is_new && point->seen.entries.count != crasher->tuning.drop_class))
        sd_point_account(point, recovered);
    if (keep != SIZE_MAX)
        sd_arena_release(&crasher->arena, keep);
    sd_space_undo(&point->crash.space, mark); /* LZ4 */

    /* A recovery that is not a function of its answers breaks LZ2, and a search past failures
     * covers states again. */
    SD_ASSERT_COSTLY(point->abandoned || point->crash.is_narrowed ||
                     crasher->recovery->is_external ||
                     mpz_cmp(point->covered, point->states) <= 0); /* LZ3 */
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

/* False, with no visit, once the budget is spent. */
static bool attempt(struct search *search, const struct guide *guide)
{
    if (sd_point_is_spent(search->point, search->budget) ||
        search->attempts++ / ATTEMPTS_PER_CLASS >= search->point->crasher->settings->budget)
        return false;
    visit(search, guide);
    return true;
}

/* Tries the deviation from all-new and from all-old. */
static bool deviate(struct search *search, struct guide guide)
{
    struct guide from_newest = guide;
    from_newest.newest = true;
    return attempt(search, &from_newest) && attempt(search, &guide);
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

static struct guide guide_behind(const struct place *place, sd_atom value)
{
    return (struct guide){.newest = true,
                          .region_size = place->cell->size,
                          .region_count = 1,
                          .regions = {place->cell->offset},
                          .behind = place,
                          .value = value};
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
    for (uint32_t i = 0; i < group->cell_count && !place->cell->loose; i++)
        SD_PUSH(search->wanted, sd_cell_extreme(&space->cells.items[group->first_cell + i], true));
    sd_space_undo(space, mark);
    struct guide guide = guide_behind(place, *option->bytes);
    visit(search, &guide);
}

/* Losing a cell that the all-new run does not inspect stays within that run's class. Of the others,
 * headers and trailers are the likeliest to matter, so they are ranked inwards from both ends. */
static const struct place *ranked_place(const struct search *search, size_t rank)
{
    return &search->places.items[rank % 2 ? rank / 2 : search->places.count - 1 - rank / 2];
}

static void hold_back_each(struct search *search)
{
    struct sd_point *point = search->point;
    for (size_t i = 0; i < search->places.count; i++) {
        const struct place *place = ranked_place(search, i);
        const struct sd_loose *loose = place->cell->loose;
        if (loose && loose->extremes[0] == loose->extremes[1])
            continue;
        for (const struct sd_option *option = sd_cell_extreme(place->cell, true);
             option > place->cell->options;) {
            if (sd_point_is_spent(point, UINT64_MAX) || is_covered(point))
                return;
            if ((--option)->live)
                hold_back(search, place, option);
        }
    }
}

/* Round 0 makes the cell unreadable, and each later one flips another of its loose bits. False if
 * the cell has no such value. */
static bool find_near_value(const struct sd_loose *loose, unsigned round, sd_atom *value)
{
    unsigned bits = loose->bits;
    for (unsigned i = 1; i < round; i++)
        bits &= bits - 1;
    *value = round == 0 ? SD_UNREADABLE_BYTE : loose->new ^ (bits & -bits);
    return *value != loose->new &&sd_byte_set_has(&loose->live, *value);
}

static void tear_each(struct search *search)
{
    for (unsigned round = 0; round <= CHAR_BIT; round++) {
        for (size_t i = 0; i < search->places.count; i++) {
            const struct place *place = ranked_place(search, i);
            sd_atom value;
            if (!place->cell->loose || !find_near_value(place->cell->loose, round, &value))
                continue;
            struct guide guide = guide_behind(place, value);
            if (is_covered(search->point) || !attempt(search, &guide))
                return;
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
        sd_tears_clear(&point->tears);
        search->guide = &(struct guide){.newest = true};
        sd_point_rehearse(point, decider_of(search));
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

/* Each pass is true if it has walked its whole tree. */
static bool cover_old_and_new(struct search *search)
{
    if (walk(search, SD_MIN(search->budget / 2, (uint64_t)SMALL_TREE)))
        return true;
    if (deviate(search, (struct guide){0}) && deviate_singly(search, &search->lines, SD_LINE) &&
        deviate_singly(search, &search->words, SD_WORD) &&
        deviate_in_pairs(search, &search->lines, SD_LINE))
        deviate_in_pairs(search, &search->words, SD_WORD);
    bool finished = walk(search, search->budget);
    if (!finished && !is_budget_lowered(search->point->crasher))
        hold_back_each(search);
    return finished;
}

static bool cover_torn_values(struct search *search)
{
    struct sd_point *point = search->point;
    search->budget = point->classes + SD_MIN(search->budget, UINT64_MAX - point->classes);
    search->attempts = 0;
    search->is_coarse = false;
    sd_chooser_reset(&point->chooser);
    if (attempt(search, &(struct guide){.newest = true}) &&
        attempt(search, &(struct guide){.newest = true, .zeroes = true}))
        tear_each(search);
    return walk(search, search->budget);
}

bool sd_cover_lazily(struct sd_point *point)
{
    struct search search = {
        .point = point, .budget = point->crasher->settings->budget, .is_coarse = true};
    bool finished = cover_old_and_new(&search);
    if (search.has_skipped)
        finished = cover_torn_values(&search);
    if (!finished && !is_covered(point))
        report_shortfall(&search);
    free(search.taken.items);
    free_regions(&search.lines);
    free_regions(&search.words);
    free(search.places.items);
    free(search.wanted.items);
    sd_map_free(&search.known_places);
    sd_map_free(&search.branchings);
    return finished;
}
