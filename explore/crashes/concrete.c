/* explore/crashes/concrete.c: the strategies that recover from one whole image at a time. */
#include "explore/crashes/point.h"

#include <string.h>
#include <xxhash.h>

/* A point with more states than this gets the budget instead. */
enum {
    IMAGE_LIMIT = 1 << 20
};

static enum sd_reaction recover_settled(void *argument)
{
    struct sd_point *point = argument;
    size_t keep;
    uint64_t failures = point->failures;
    sd_point_account(point, sd_point_recover(point, NULL, &keep));
    sd_arena_release(&point->crasher->arena, keep);
    if (point->abandoned)
        return SD_ABANDONED;
    return point->failures > failures ? SD_FAILED : SD_PASSED;
}

static void visit(struct sd_point *point)
{
    const struct sd_crash_tuning *tuning = &point->crasher->tuning;
    if (!tuning->wrap) {
        recover_settled(point);
        return;
    }
    point->failures += tuning->wrap(recover_settled, point) != SD_PASSED;
    point->classes++;
    mpz_add_ui(point->covered, point->covered, 1);
}

static void choose_option(struct sd_point *point, struct sd_cell *cell)
{
    if (cell->loose) {
        uint32_t count = cell->loose->live_count;
        uint32_t rank = count - 1 - sd_choose(&point->chooser, count);
        sd_space_keep_one(&point->crash.space, cell, sd_byte_set_at(&cell->loose->live, rank));
        return;
    }
    uint32_t live = 0;
    for (uint32_t i = 0; i < cell->option_count; i++)
        live += cell->options[i].live;
    uint32_t skipped = sd_choose(&point->chooser, live);
    const struct sd_option *option = &cell->options[cell->option_count - 1];
    while (!option->live || skipped-- > 0)
        option--;
    sd_space_pick(&point->crash.space, cell, option);
}

bool sd_cover_each_state(struct sd_point *point)
{
    struct sd_space *space = &point->crash.space;
    uint64_t budget = point->crasher->settings->budget;
    if (mpz_cmp_ui(point->states, IMAGE_LIMIT) <= 0)
        budget = UINT64_MAX;
    while (!sd_point_is_spent(point, budget)) {
        size_t mark = sd_space_mark(space);
        SD_EACH(cell, space->cells)
            choose_option(point, cell);
        visit(point);
        sd_space_undo(space, mark);
        if (!sd_chooser_next(&point->chooser))
            return !point->abandoned;
    }
    sd_point_fell_short(point, SD_OVER_BUDGET, 0);
    return false;
}

/* FlyTrap keeps a few of the writes that are flushed or uncached, and takes each such call as
 * atomic. C3 drops a few of all writes. */
struct subsets {
    struct sd_point *point;
    bool drops;
    uint32_t *write_of; /* By piece: its write, from 1, or 0. */
    uint32_t write_count;
    bool *included; /* By write. */
    bool *persisted;
};

static bool claim_line(struct subsets *subsets, uint64_t line, size_t number)
{
    const struct sd_pending *pending = subsets->point->crash.pending;
    bool cached = !sd_is_store(&subsets->point->crash.events[number]);
    bool any = false;
    const struct sd_piece *piece = sd_pending_last(pending, line);
    for (; piece; piece = sd_pending_previous(pending, piece)) {
        uint32_t *write = &subsets->write_of[piece - pending->pieces.items];
        if (!*write && piece->cached == cached && piece->event <= number) {
            *write = subsets->write_count + 1;
            any = true;
        }
    }
    return any;
}

static void find_writes(struct subsets *subsets)
{
    const struct sd_crash *crash = &subsets->point->crash;
    if (subsets->drops) {
        const struct sd_piece *pieces = crash->pending->pieces.items;
        for (size_t i = 0; i < crash->pending->pieces.count; i++)
            subsets->write_of[i] = subsets->write_count +=
                i == 0 || pieces[i].event != pieces[i - 1].event;
        return;
    }
    size_t first = crash->pending->pieces.count ? crash->pending->pieces.items[0].event : SIZE_MAX;
    for (size_t number = first; number < crash->point; number++) {
        const struct sd_event *event = &crash->events[number];
        if (!sd_is_flush(event) && !event->kind->is_uncached)
            continue;
        bool any = false;
        for (uint64_t line = event->offset - event->offset % SD_LINE;
             line < event->offset + event->size; line += SD_LINE)
            any = claim_line(subsets, line, number) || any;
        subsets->write_count += any;
    }
}

static void visit_subset(struct subsets *subsets)
{
    struct sd_point *point = subsets->point;
    size_t count = point->crash.pending->pieces.count;
    for (size_t i = 0; i < count; i++)
        subsets->persisted[i] = subsets->included[subsets->write_of[i]] != subsets->drops;
    sd_pending_close(point->crash.pending, subsets->persisted);
    if (sd_digest_map_put(&point->seen, XXH3_128bits(subsets->persisted, count), 1))
        return;
    size_t mark = sd_space_mark(&point->crash.space);
    sd_space_select(&point->crash.space, subsets->persisted);
    visit(point);
    sd_space_undo(&point->crash.space, mark);
}

/* Adds `missing` writes from `first` on, in every way. False once the attempts are used up. */
static bool extend_subset(struct subsets *subsets, uint32_t first, uint64_t missing,
                          uint64_t *attempts)
{
    if (missing == 0) {
        if (*attempts == 0 || sd_point_is_spent(subsets->point, UINT64_MAX))
            return false;
        --*attempts;
        visit_subset(subsets);
    }
    for (uint32_t write = first; missing && write + missing <= subsets->write_count + 1; write++) {
        subsets->included[write] = true;
        bool going = extend_subset(subsets, write + 1, missing - 1, attempts);
        subsets->included[write] = false;
        if (!going)
            return false;
    }
    return true;
}

bool sd_cover_subsets(struct sd_point *point)
{
    const struct sd_settings *settings = point->crasher->settings;
    struct sd_arena *arena = &point->crash.space.arena;
    size_t count = point->crash.pending->pieces.count;
    struct subsets subsets = {.point = point,
                              .drops = settings->strategy == SD_DROPS,
                              .write_of = SD_NEW(arena, uint32_t, count),
                              .included = SD_NEW(arena, bool, count + 1),
                              .persisted = SD_NEW(arena, bool, count)};
    find_writes(&subsets);
    uint64_t largest =
        settings->cap ? SD_MIN(settings->cap, subsets.write_count) : subsets.write_count;
    uint64_t attempts = settings->budget;
    for (uint64_t size = 0; size <= largest; size++) {
        if (!extend_subset(&subsets, 1, size, &attempts)) {
            sd_point_fell_short(point, SD_OVER_BUDGET, 0);
            break;
        }
    }
    if (mpz_cmp(point->covered, point->states) != 0)
        sd_point_fell_short(point, SD_SUBSETS_ONLY, 0);
    return false;
}
