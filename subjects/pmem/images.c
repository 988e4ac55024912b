/* subjects/pmem/images.c: lazy crash states for a recovery that needs a whole image up front.
 *
 * It is given the state that the explorer is likely to choose, and the explorer is then asked about
 * the bytes that it has read. If an answer differs, the guess was wrong, and it runs again. */
#include "subjects/pmem/run.h"

#include <string.h>

enum {
    KNOWN_LIMIT = 256,

    CONFIRMATIONS = 3,
    FEW_STATES = 6,      /* Trying them all is cheaper than following a recovery's accesses. */
    LEAST_FOLLOWED = 6,  /* A small budget has no recovery to spare. */
    FRUITLESS_LIMIT = 10 /* Recoveries that are followed at a point, though none prunes. */
};

struct reader {
    const struct sd_space *space;
    const uint8_t *pool;
    uint64_t *met; /* By line: the bytes that were read or overwritten. */
    SD_VEC(struct sd_reading) readings;
};

static bool has_more_states(const struct sd_space *space, uint64_t limit)
{
    uint64_t states = 1;
    SD_EACH(cell, space->cells)
        states = SD_MIN(states * cell->option_count, limit + 1);
    return states > limit;
}

void sd_pmem_enter_point(struct sd_pmem_run *run, uint32_t place)
{
    struct sd_pmem_following *following = &run->following;
    if (following->runs > 0 && !following->has_pruned)
        sd_map_put(&following->fruitless, following->place, 1);
    following->place = place;
    following->has_pruned = false;
    following->runs = 0;
    sd_map_clear(&following->lost_lines);
}

/* Following costs two signals an access. Until it has pruned something at the point, it is tried
 * after the first few only on a state that loses a line for the first time, since that may lead
 * recovery elsewhere. */
static bool is_worth_following(const struct sd_pmem_run *run)
{
    const struct sd_pmem_following *following = &run->following;
    if (!has_more_states(run->space, FEW_STATES))
        return false;
    if (following->has_pruned)
        return true;
    if (following->runs >= FRUITLESS_LIMIT ||
        (sd_map_get(&following->fruitless, following->place) &&
         !has_more_states(run->space, SD_MIN(run->settings.budget / 2, (uint64_t)UINT16_MAX))))
        return false;
    SD_EACH(piece, run->lost) {
        if (!sd_map_get(&following->lost_lines, piece->offset / SD_LINE))
            return true;
    }
    return following->runs < LEAST_FOLLOWED;
}

/* Whether it has left unread a pending cell in a page that it has read. Guarding pages alone would
 * not have shown that. */
static bool has_pruned(const struct sd_space *space, const struct sd_known_recovery *recovery)
{
    struct sd_map pages = {0};
    uint64_t *read = sd_alloc(space->lines.count * sizeof *read);
    bool any = false;
    SD_EACH(reading, *recovery) {
        read[reading->line] |= reading->mask;
        sd_map_put(&pages, space->lines.items[reading->line].offset / SD_WIRE_PAGE, 1);
    }
    SD_EACH(cell, space->cells) {
        size_t line = sd_map_get(&space->line_index, cell->offset / SD_LINE) - 1;
        uint64_t watched =
            sd_line_mask(cell->offset, cell->size) & space->lines.items[line].watched;
        any = any || (watched && !(watched & read[line]) &&
                      sd_map_get(&pages, cell->offset / SD_WIRE_PAGE));
    }
    free(read);
    sd_map_free(&pages);
    return any;
}

static void note_following(struct sd_pmem_run *run, const struct sd_known_recovery *recovery)
{
    struct sd_pmem_following *following = &run->following;
    following->runs++;
    following->has_pruned = following->has_pruned || has_pruned(run->space, recovery);
    SD_EACH(piece, run->lost)
        sd_map_put(&following->lost_lines, piece->offset / SD_LINE, 1);
}

static bool is_pending(const struct sd_space *space, size_t line, uint64_t mask)
{
    for (; mask; mask &= mask - 1) {
        if (space->cell_of.items[line * SD_LINE + (size_t)__builtin_ctzll(mask)])
            return true;
    }
    return false;
}

struct sd_wire_guard *sd_pmem_guard(struct sd_wire *wire, struct sd_map *index, uint64_t offset)
{
    uint64_t page = offset / SD_WIRE_PAGE;
    if (!sd_map_get(index, page) && wire->guard_count < SD_WIRE_GUARDS) {
        wire->guards[wire->guard_count++] = (struct sd_wire_guard){.page = page};
        sd_map_put(index, page, wire->guard_count);
    }
    return sd_map_get(index, page) ? &wire->guards[sd_map_get(index, page) - 1] : NULL;
}

/* False if there are too many pages. */
static bool set_guards(const struct sd_space *space, bool follows, struct sd_wire *wire)
{
    struct sd_map index = {0};
    bool fits = true;
    SD_EACH(line, space->lines)
        fits = fits && sd_pmem_guard(wire, &index, line->offset);
    SD_EACH(cell, space->cells) {
        struct sd_wire_guard *guard =
            fits && follows ? sd_pmem_guard(wire, &index, cell->offset) : NULL;
        uint64_t watched =
            space->lines.items[sd_map_get(&space->line_index, cell->offset / SD_LINE) - 1].watched;
        for (uint64_t offset = cell->offset; guard && offset < cell->offset + cell->size;
             offset++) {
            size_t word = offset % SD_WIRE_PAGE / SD_WORD;
            guard->words[word / 64] |= (watched >> offset % SD_LINE & 1) << word % 64;
        }
    }
    sd_map_free(&index);
    return fits;
}

static void meet(struct reader *reader, uint64_t offset, uint64_t size, enum sd_wire_kind kind,
                 bool is_coarse)
{
    for (uint64_t done = 0, step; done < size; done += step) {
        step = sd_until_boundary(offset + done, size - done, SD_LINE);
        uint32_t position = sd_map_get(&reader->space->line_index, (offset + done) / SD_LINE);
        if (!position)
            continue;
        const struct sd_watched_line *line = &reader->space->lines.items[position - 1];
        struct sd_reading reading = {position - 1,
                                     is_coarse,
                                     sd_line_mask(offset + done, step) & line->watched &
                                         ~reader->met[position - 1],
                                     {0}};
        reader->met[position - 1] |= reading.mask;
        if (!reading.mask || kind == SD_WIRE_OVERWRITE)
            continue;
        memcpy(reading.bytes, reader->pool + line->offset, SD_LINE);
        SD_PUSH(reader->readings, reading);
    }
}

/* False if the checker may have reached the image in a way that was not seen. */
static bool read_wire(struct sd_pmem_run *run, const struct sd_wire *wire, bool follows,
                      struct reader *reader)
{
    bool has_read = wire->has_mapped;
    const struct sd_wire_record *records = (const void *)wire->records;
    size_t count = sd_wire_plain_records(wire);
    for (const struct sd_wire_record *record = records; record < records + count; record++) {
        uint64_t size = SD_MIN(record->size, run->recorded.image.size);
        size_t known = reader->readings.count;
        has_read = has_read || record->kind == SD_WIRE_READ;
        if (record->kind == SD_WIRE_DIRTY)
            sd_pool_image_invalidate(&run->recorded.image, record->offset, size);
        else if (record->kind != SD_WIRE_PATH_STEP)
            meet(reader, record->offset, size, record->kind, record->kind == SD_WIRE_PAGE_READ);
        /* Following it again would end the same way. */
        for (size_t i = known; i < reader->readings.count && follows; i++)
            reader->readings.items[i].is_coarse &= !is_pending(
                run->space, reader->readings.items[i].line, reader->readings.items[i].mask);
    }
    return !sd_pool_image_was_accessed(&run->recorded.image) && has_read &&
           sd_scratch_pool_saw_all(&run->scratch_pool);
}

static enum sd_status observe(struct sd_pmem_run *run, enum sd_wire_mode mode,
                              struct sd_observation *observation)
{
    run->totals.counts.checker_runs++;
    SD_TRY(sd_pool_image_save(&run->recorded.image, &run->trouble));
    return sd_pmem_observe(&run->scratch_pool, mode, &run->scratch, observation, &run->trouble);
}

/* A checker with fault handlers of its own, or one that hands guarded memory to the kernel, may
 * fail or pass for that reason alone. */
static enum sd_status confirm(struct sd_pmem_run *run, struct sd_observation *observation)
{
    struct sd_observation plain;
    bool fails = sd_pmem_judge(run, observation, false, &run->scratch).kind;
    if (run->confirmations[fails] >= (fails ? CONFIRMATIONS : 1) ||
        (!fails && !run->scratch_pool.checker.wire->guard_count))
        return SD_OK;
    SD_TRY(observe(run, SD_WIRE_PLAIN, &plain));
    sd_pool_image_invalidate_all(&run->recorded.image);
    run->is_untracked =
        !sd_outputs_equal(&plain, observation) || plain.exit.status != observation->exit.status;
    run->confirmations[fails]++;
    *observation = plain;
    return SD_OK;
}

static const struct sd_known_recovery *execute(struct sd_pmem_run *run, bool follows)
{
    const struct sd_space *space = run->space;
    struct sd_wire *wire = run->scratch_pool.checker.wire;
    struct sd_known_recovery recovery;
    if (run->known.count == KNOWN_LIMIT || run->scratch.used > sd_cache_size(&run->settings)) {
        run->known.count = 0;
        sd_arena_release(&run->scratch, 0);
    }
    wire->guard_count = 0;
    bool prunes = sd_uses(&run->settings, SD_READ_PRUNING) && set_guards(space, follows, wire);
    if (observe(run, run->is_untracked ? SD_WIRE_PLAIN : SD_WIRE_TRACKING, &recovery.observation) !=
        SD_OK)
        return NULL;
    struct reader reader = {
        space, run->recorded.image.bytes, sd_alloc(space->lines.count * sizeof *reader.met), {0}};
    bool is_trusted = !run->is_untracked && read_wire(run, wire, follows, &reader);
    run->took_new_path = run->guide && run->guide->recovered(run->guide->context, wire);
    if (!is_trusted)
        sd_pool_image_invalidate_all(&run->recorded.image);
    enum sd_status status = run->is_untracked ? SD_OK : confirm(run, &recovery.observation);
    if (!is_trusted || !prunes || run->is_untracked) {
        reader.readings.count = 0;
        memset(reader.met, 0, space->lines.count * sizeof *reader.met);
        SD_EACH(line, space->lines)
            meet(&reader, line->offset, SD_LINE, SD_WIRE_READ, false);
    }
    recovery.items = SD_KEEP(&run->scratch, reader.readings);
    recovery.count = reader.readings.count;
    free(reader.readings.items);
    free(reader.met);
    if (status != SD_OK)
        return NULL;
    if (follows)
        note_following(run, &recovery);
    SD_PUSH(run->known, recovery);
    return &SD_LAST(run->known);
}

/* A coarse reading would stand for so few states that running again pays. */
static bool applies(const struct sd_pmem_run *run, const struct sd_known_recovery *recovery,
                    bool follows)
{
    SD_EACH(reading, *recovery) {
        const uint8_t *now =
            run->recorded.image.bytes + run->space->lines.items[reading->line].offset;
        for (uint64_t mask = reading->mask; mask; mask &= mask - 1) {
            if (now[__builtin_ctzll(mask)] != reading->bytes[__builtin_ctzll(mask)])
                return false;
        }
        if (follows && reading->is_coarse && is_pending(run->space, reading->line, reading->mask))
            return false;
    }
    return true;
}

static const struct sd_known_recovery *recover_shown(struct sd_pmem_run *run, bool follows)
{
    SD_EACH(recovery, run->known) {
        if (applies(run, recovery, follows))
            return recovery;
    }
    return execute(run, follows);
}

static const struct sd_known_recovery *
recover_guess(struct sd_pmem_run *run, struct sd_decider decider, struct sd_arena *arena)
{
    struct sd_space *space = run->space;
    size_t mark = sd_space_mark(space);
    size_t used = arena->used;
    SD_EACH(cell, space->cells)
        sd_space_pick(space, cell,
                      sd_cell_extreme(cell, decider.favours_newest(decider.context, cell->offset)));
    struct sd_cut cut = {run->point.point, false, run->pending.pieces.items,
                         SD_NEW(arena, bool, run->pending.pieces.count), run->pending.pieces.count};
    sd_space_persisted(space, cut.persisted);
    sd_space_undo(space, mark);
    sd_pmem_show(run, &cut);
    sd_arena_release(arena, used);
    return recover_shown(run, is_worth_following(run));
}

struct sd_problem sd_pmem_retry(struct sd_pmem_run *run, const struct sd_cut *cut,
                                struct sd_arena *arena)
{
    sd_pmem_show(run, cut);
    const struct sd_known_recovery *recovery =
        *run->trouble.message ? NULL : recover_shown(run, false);
    return recovery ? sd_pmem_judge(run, &recovery->observation, cut->at_end, arena)
                    : (struct sd_problem){0};
}

static bool is_chosen(const struct sd_space *space, const struct sd_known_recovery *recovery,
                      struct sd_decider decider)
{
    SD_EACH(reading, *recovery) {
        for (uint64_t mask = reading->mask; mask; mask &= mask - 1) {
            uint32_t byte = (uint32_t)__builtin_ctzll(mask);
            sd_atom symbol = space->first_symbol + reading->line * SD_LINE + byte;
            if (sd_space_cell(space, symbol) &&
                decider.decide(decider.context, symbol) != reading->bytes[byte])
                return false;
        }
    }
    return true;
}

const void *sd_pmem_recover(void *context, struct sd_space *settled, struct sd_decider decider,
                            struct sd_log *log, struct sd_arena *arena)
{
    (void)settled, (void)log;
    struct sd_pmem_run *run = context;
    const struct sd_known_recovery *recovery;
    do
        recovery = recover_guess(run, decider, arena);
    while (recovery && !is_chosen(run->space, recovery, decider));
    if (!recovery)
        return NULL;
    struct sd_observation *observation =
        sd_arena_copy(arena, &recovery->observation, sizeof *observation);
    observation->shown = sd_arena_string(arena, observation->shown);
    return observation;
}
