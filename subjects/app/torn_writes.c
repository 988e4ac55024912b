#include "subjects/app/torn_writes.h"

#include "base/digest.h"
#include "explore/session/deadline.h"
#include "subjects/app/concrete_view.h"

#include <assert.h>

enum {
    USUAL_SECTOR = 512, /* Stands in on a device that has none. */
    SMALL_PROGRAM = 16  /* In pages written. A larger program shares the budget among them. */
};

/* A sector of a write, which changes the view. */
struct part {
    uint32_t event;
    uint64_t sector;
};

enum duty {
    NOTHING,
    LOSE, /* TEAR2 */
    TEAR  /* TEAR2 and TEAR3 */
};

/* The parts of one write, in the order of their sectors. */
struct write {
    const struct part *parts;
    size_t count;
    enum duty duty;
};

/* The sectors of a write from `first` up to, but without, `end`. */
struct exception {
    uint32_t event;
    uint64_t first;
    uint64_t end;
};

/* Everything persists, or nothing, apart from the exceptions. */
struct state {
    bool persists;
    struct exception exceptions[2];
};

struct search {
    const struct sd_tree_trial *trial;
    const struct sd_class *class;
    const struct sd_crash *crash;
    struct sd_arena *arena;
    struct sd_concrete_view concrete;
    bool chooses_pages;
    uint64_t sector_size;
    SD_VEC(struct part) parts;
    SD_VEC(struct write) writes; /* Oldest first. */
    struct sd_digest_map seen;
    SD_VEC(uint32_t) shown; /* Scratch: the option of each cell. */
    uint64_t judged;
    struct sd_problem problem;
};

static bool is_over(const struct search *search)
{
    const volatile sig_atomic_t *stop = search->trial->stop;
    return search->problem.kind || (stop && *stop) || sd_deadline_stops_work();
}

/* Judges the tree that is shown, and undoes the narrowing since `mark` unless that fails. */
static void judge_shown(struct search *search, size_t mark)
{
    search->shown.count = 0;
    SD_EACH(open, search->concrete.cells)
        SD_PUSH(search->shown, (uint32_t)(open->shown - open->cell->options));
    XXH128_hash_t digest =
        XXH3_128bits(search->shown.items, search->shown.count * sizeof *search->shown.items);
    if (!sd_digest_map_put(&search->seen, digest, 1)) {
        size_t used = search->arena->used;
        search->judged++;
        search->problem =
            search->trial->judge(search->trial->context, &search->concrete.view, search->arena);
        if (!search->problem.kind)
            sd_arena_release(search->arena, used);
    }
    if (!search->problem.kind)
        sd_space_undo(search->concrete.space, mark);
}

/* ---- Every crash tree ---- */

/* The cells of a sector change together, so this is exact for a block device. */
static uint64_t estimate_trees(const struct search *search, uint64_t limit)
{
    uint64_t count = 1;
    const struct sd_cell *previous = NULL;
    SD_EACH(open, search->concrete.cells) {
        if (count <= limit && (!previous || previous->group != open->cell->group))
            count *= open->cell->option_count;
        previous = open->cell;
    }
    return count;
}

static const struct sd_option *choose_newest_first(struct sd_chooser *chooser,
                                                   const struct sd_cell *cell)
{
    const struct sd_option *oldest = sd_cell_extreme(cell, false);
    const struct sd_option *option = sd_cell_extreme(cell, true);
    while (option > oldest && (!option->live || sd_choose(chooser, 2) == 1))
        option--;
    return option;
}

/* False if there are more than `limit`. */
static bool try_every_tree(struct search *search, uint64_t limit)
{
    struct sd_chooser chooser = {0};
    bool is_left = true;
    for (uint64_t i = 0; is_left && i < limit && !is_over(search); i++) {
        size_t mark = sd_space_mark(search->concrete.space);
        SD_EACH(open, search->concrete.cells)
            sd_concrete_view_pick(&search->concrete, open,
                                  choose_newest_first(&chooser, open->cell));
        judge_shown(search, mark);
        is_left = sd_chooser_next(&chooser);
    }
    free(chooser.path.items);
    return !is_left;
}

/* ---- Chosen crash trees ---- */

static struct part part_of(const struct search *search, const struct sd_option *option)
{
    const struct sd_piece *piece = &search->crash->pending->pieces.items[option->piece];
    return (struct part){.event = piece->event, .sector = piece->offset / search->sector_size};
}

static int compare_parts(const void *first, const void *second)
{
    const struct part *a = first;
    const struct part *b = second;
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    return (a->sector > b->sector) - (a->sector < b->sector);
}

static bool is_chosen_writeback(const struct sd_call *call)
{
    return call->op == SD_WRITEBACK && !call->origin && call->flags & SD_WAITS;
}

static bool chooses_pages(struct sd_calls calls)
{
    SD_EACH(call, calls) {
        if (is_chosen_writeback(call))
            return true;
    }
    return false;
}

/* How much is required of a write at this point. Where a replay chooses pages it is about their
 * order, and other replays tear the same writes. */
static enum duty duty_of(const struct search *search, uint32_t event)
{
    if (search->crash->below)
        return TEAR;
    bool is_new = event >= search->class->first_event;
    if (!is_new && search->crash->at_end)
        return NOTHING;
    uint32_t position = search->crash->events[event].call;
    assert(position <= search->class->calls.count);
    const struct sd_call cause =
        position ? search->class->calls.items[position - 1] : (struct sd_call){0};
    if (search->chooses_pages)
        return is_chosen_writeback(&cause) ? LOSE : NOTHING;
    return is_new || cause.origin ? TEAR : LOSE;
}

static void list_writes(struct search *search)
{
    SD_EACH(open, search->concrete.cells) {
        const struct sd_option *options = open->cell->options;
        for (uint32_t i = 1; i < open->cell->option_count; i++) {
            if (sd_concrete_view_differs(&search->concrete, open, &options[i],
                                         &options[options[i].parent]))
                SD_PUSH(search->parts, part_of(search, &options[i]));
        }
    }
    struct part *parts = search->parts.items;
    if (search->parts.count > 1)
        qsort(parts, search->parts.count, sizeof *parts, compare_parts);
    size_t kept = 0;
    for (size_t i = 0; i < search->parts.count; i++) {
        if (kept > 0 && compare_parts(&parts[kept - 1], &parts[i]) == 0)
            continue;
        if (kept == 0 || parts[kept - 1].event != parts[i].event)
            SD_PUSH(search->writes,
                    (struct write){.parts = &parts[kept], .duty = duty_of(search, parts[i].event)});
        parts[kept++] = parts[i];
        SD_LAST(search->writes).count++;
    }
}

static bool persists(const struct state *state, struct part part)
{
    for (size_t i = 0; i < SD_COUNT(state->exceptions); i++) {
        const struct exception *exception = &state->exceptions[i];
        if (part.event == exception->event && part.sector >= exception->first &&
            part.sector < exception->end)
            return !state->persists;
    }
    return state->persists;
}

/* Takes the nearest state that the device allows. */
static void try_state(struct search *search, struct state state)
{
    if (is_over(search))
        return;
    size_t mark = sd_space_mark(search->concrete.space);
    SD_EACH(open, search->concrete.cells) {
        const struct sd_option *oldest = sd_cell_extreme(open->cell, false);
        const struct sd_option *option = sd_cell_extreme(open->cell, true);
        while (option > oldest && !(option->live && persists(&state, part_of(search, option))))
            option--;
        sd_concrete_view_pick(&search->concrete, open, option);
    }
    judge_shown(search, mark);
}

static struct exception some_of(const struct write *write, size_t first, size_t end)
{
    if (first == end)
        return (struct exception){0};
    return (struct exception){.event = write->parts->event,
                              .first = write->parts[first].sector,
                              .end = write->parts[end - 1].sector + 1};
}

static struct exception all_of(const struct write *write)
{
    return some_of(write, 0, write->count);
}

/* TEAR2 */
static void try_alone(struct search *search, const struct write *write)
{
    try_state(search, (struct state){.persists = true, .exceptions = {all_of(write)}});
    try_state(search, (struct state){.persists = false, .exceptions = {all_of(write)}});
}

static void try_required(struct search *search)
{
    try_state(search, (struct state){.persists = true}); /* TEAR1 */
    try_state(search, (struct state){.persists = false});
    SD_EACH(write, search->writes) {
        if (write->duty != NOTHING)
            try_alone(search, write);
    }
    SD_EACH(write, search->writes) {
        for (size_t i = 0; write->duty == TEAR && i < write->count; i++)
            try_state(search, (struct state){.persists = true,
                                             .exceptions = {some_of(write, i, i + 1)}}); /* TEAR3 */
    }
}

/* TEAR4, and TEAR2 for the writes of which it is not required. The newest writes come first. */
static void try_further(struct search *search, uint64_t budget)
{
    const struct write *oldest = search->writes.items;
    const struct write *end = oldest + search->writes.count;
    uint64_t limit = search->judged + budget;
    for (const struct write *write = end; write-- > oldest && search->judged < limit;) {
        size_t count = write->duty == TEAR ? write->count : 0;
        for (size_t i = 0; i < count && search->judged < limit; i++) {
            struct exception before = some_of(write, 0, i);
            struct exception after = some_of(write, i + 1, count);
            try_state(search, (struct state){.persists = true, .exceptions = {after}});
            try_state(search, (struct state){.persists = true, .exceptions = {before}});
            try_state(search, (struct state){.persists = true, .exceptions = {before, after}});
        }
        try_alone(search, write);
    }
    for (const struct write *write = end; write-- > oldest && write->duty != NOTHING;) {
        for (const struct write *other = write;
             other-- > oldest && search->judged < limit && !is_over(search);) {
            try_state(search, (struct state){.persists = true,
                                             .exceptions = {all_of(write), all_of(other)}});
            try_state(search, (struct state){.persists = false,
                                             .exceptions = {all_of(write), all_of(other)}});
        }
    }
}

uint64_t sd_share_of_budget(const struct sd_program *program, uint64_t budget)
{
    uint64_t pages = 0;
    for (size_t i = program->setup_count; i < program->calls.count; i++) {
        const struct sd_call *call = &program->calls.items[i].call;
        pages += call->op == SD_WRITE ? sd_page_count(call->length) : 0;
    }

    return pages <= SMALL_PROGRAM ? budget : budget / (pages / SMALL_PROGRAM);
}

/* False if some crash tree was left out. */
static bool try_trees(struct search *search)
{
    uint64_t budget = search->concrete.cells.count ? search->trial->budget : 1;
    budget = SD_MIN(budget, (uint64_t)UINT32_MAX);
    if (estimate_trees(search, budget) <= budget && try_every_tree(search, budget))
        return true;
    search->chooses_pages = chooses_pages(search->class->calls);
    list_writes(search);
    try_required(search);
    try_further(search, budget);
    return false;
}

static bool has_undecided_bytes(const struct sd_view *view)
{
    SD_EACH(entry, *view) {
        for (size_t i = 0; i < sd_page_count(entry->content.size); i++) {
            if (entry->content.pages[i].atoms)
                return true;
        }
    }
    return false;
}

struct sd_problem sd_try_torn_writes(const struct sd_tree_trial *trial, const struct sd_view *view,
                                     struct sd_class *class, struct sd_arena *arena)
{
    if (!has_undecided_bytes(view))
        return trial->judge(trial->context, view, arena);

    struct sd_crash *crash = class->crash;
    size_t mark = sd_space_mark(&crash->space);
    for (struct sd_crash *below = crash->below; below; below = below->below)
        sd_space_settle(&below->space, true);
    const struct sd_model *model = crash->pending->model;
    struct search search = {.trial = trial,
                            .class = class,
                            .arena = arena,
                            .crash = crash,
                            .sector_size =
                                model->order == SD_ALL_AT_ONCE ? model->group_size : USUAL_SECTOR};
    sd_concrete_view_init(&search.concrete, view, &crash->space);
    bool is_complete = try_trees(&search) && !crash->below && !search.concrete.has_torn_values;
    if (!is_complete) {
        crash->sampled = true;
        crash->judged = search.judged;
        class->is_over_budget = true;
    }
    if (!search.problem.kind)
        sd_space_undo(&crash->space, mark);
    sd_concrete_view_free(&search.concrete);
    sd_digest_map_free(&search.seen);
    free(search.shown.items);
    free(search.parts.items);
    free(search.writes.items);
    return search.problem;
}
