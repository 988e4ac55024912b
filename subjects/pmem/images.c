/* subjects/pmem/images.c: lazy crash states for a recovery that needs a whole image up front.
 *
 * It is given the state that the explorer is likely to choose, and the explorer is then asked about
 * the bytes that it has read. If an answer differs, the guess was wrong, and it runs again.
 *
 * A recovery that a further crash may cut runs once more, to be recorded. Its events hold plain
 * bytes, and lack the stores that changed nothing. So what it overwrites counts as read, and so
 * does the rest of each line that it changes: then its events are the same in all states of its
 * class. */
#include "subjects/pmem/run.h"

#include "explore/crashes/point.h"

#include <assert.h>
#include <string.h>

enum {
    KNOWN_LIMIT = 256,

    CONFIRMATIONS = 3,
    FEW_STATES = 6,      /* Trying them all is cheaper than following a recovery's accesses. */
    LEAST_FOLLOWED = 6,  /* A small budget has no recovery to spare. */
    FRUITLESS_LIMIT = 10 /* Recoveries that are followed at a point, though none prunes. */
};

struct reader {
    struct sd_space *space; /* The last crash's. */
    const uint8_t *pool;
    bool reads_by_writing;
    uint64_t *met; /* By symbol's line: the bytes that were read or overwritten. */
    SD_VEC(struct sd_reading) readings;
};

static size_t line_of_symbol(sd_atom symbol)
{
    return (symbol - SD_FIRST_SYMBOL) / SD_LINE;
}

/* Of the space, and those below. */
static size_t count_lines(const struct sd_space *space)
{
    return line_of_symbol(space->first_symbol) + space->lines.count;
}

static bool has_more_states(const struct sd_space *space, uint64_t limit)
{
    uint64_t states = 1;
    for (; space; space = space->below) {
        SD_EACH(cell, space->cells)
            states = SD_MIN(states * cell->option_count, limit + 1);
    }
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
static bool is_worth_following(const struct sd_pmem_run *run, const struct sd_space *space)
{
    const struct sd_pmem_following *following = &run->following;
    if (!has_more_states(space, FEW_STATES))
        return false;
    if (following->has_pruned || space->below)
        return true;
    if (following->runs >= FRUITLESS_LIMIT ||
        (sd_map_get(&following->fruitless, following->place) &&
         !has_more_states(space, SD_MIN(run->settings.budget / 2, (uint64_t)UINT16_MAX))))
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
        read[line_of_symbol(reading->symbol)] |= reading->mask;
        sd_map_put(&pages, reading->offset / SD_WIRE_PAGE, 1);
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

static void note_following(struct sd_pmem_run *run, const struct sd_space *space,
                           const struct sd_known_recovery *recovery)
{
    struct sd_pmem_following *following = &run->following;
    following->runs++;
    following->has_pruned = following->has_pruned || has_pruned(space, recovery);
    SD_EACH(piece, run->lost)
        sd_map_put(&following->lost_lines, piece->offset / SD_LINE, 1);
}

static bool is_pending(struct sd_space *space, const struct sd_reading *reading)
{
    const struct sd_space *owner = sd_space_owner(space, reading->symbol);
    for (uint64_t mask = reading->mask; mask; mask &= mask - 1) {
        if (sd_space_cell(owner, reading->symbol + (sd_atom)__builtin_ctzll(mask)))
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

static void mark_pending_words(const struct sd_space *space, struct sd_wire *wire,
                               struct sd_map *index)
{
    SD_EACH(cell, space->cells) {
        struct sd_wire_guard *guard = sd_pmem_guard(wire, index, cell->offset);
        uint64_t watched =
            space->lines.items[sd_map_get(&space->line_index, cell->offset / SD_LINE) - 1].watched;
        for (uint64_t offset = cell->offset; guard && offset < cell->offset + cell->size;
             offset++) {
            size_t word = offset % SD_WIRE_PAGE / SD_WORD;
            guard->words[word / 64] |= (watched >> offset % SD_LINE & 1) << word % 64;
        }
    }
}

/* False if there are too many pages. */
static bool set_guards(const struct sd_space *space, bool follows, struct sd_wire *wire)
{
    struct sd_map index = {0};
    bool fits = true;
    for (; space; space = space->below) {
        SD_EACH(line, space->lines)
            fits = fits && sd_pmem_guard(wire, &index, line->offset);
        if (fits && follows)
            mark_pending_words(space, wire, &index);
    }
    sd_map_free(&index);
    return fits;
}

/* A byte is that of the latest crash which watches it. */
static void meet_in_line(struct reader *reader, uint64_t offset, uint64_t mask,
                         enum sd_wire_kind kind)
{
    for (const struct sd_space *space = reader->space; space && mask; space = space->below) {
        uint32_t position = sd_map_get(&space->line_index, offset / SD_LINE);
        if (!position)
            continue;
        const struct sd_watched_line *line = &space->lines.items[position - 1];
        sd_atom symbol = space->first_symbol + (position - 1) * SD_LINE;
        uint64_t *met = &reader->met[line_of_symbol(symbol)];
        struct sd_reading reading = {.offset = line->offset,
                                     .symbol = symbol,
                                     .is_coarse = kind == SD_WIRE_PAGE_READ,
                                     .mask = mask & line->watched & ~*met};
        *met |= reading.mask;
        mask &= ~line->watched;
        if (!reading.mask || (kind == SD_WIRE_OVERWRITE && !reader->reads_by_writing))
            continue;
        memcpy(reading.bytes, reader->pool + line->offset, SD_LINE);
        SD_PUSH(reader->readings, reading);
    }
}

static void meet(struct reader *reader, uint64_t offset, uint64_t size, enum sd_wire_kind kind)
{
    for (uint64_t done = 0, step; done < size; done += step) {
        step = sd_until_boundary(offset + done, size - done, SD_LINE);
        meet_in_line(reader, offset + done, sd_line_mask(offset + done, step), kind);
    }
}

static void read_everything(struct reader *reader)
{
    reader->readings.count = 0;
    memset(reader->met, 0, count_lines(reader->space) * sizeof *reader->met);
    for (const struct sd_space *space = reader->space; space; space = space->below) {
        SD_EACH(line, space->lines)
            meet(reader, line->offset, SD_LINE, SD_WIRE_READ);
    }
}

/* False if the checker may have reached the image in a way that was not seen. */
static bool read_wire(struct sd_pmem_run *run, const struct sd_wire *wire, bool follows,
                      struct reader *reader, bool *has_written)
{
    bool has_read = wire->has_mapped;
    const struct sd_wire_record *records = (const void *)wire->records;
    size_t count = sd_wire_plain_records(wire);
    for (const struct sd_wire_record *record = records; record < records + count; record++) {
        uint64_t size = SD_MIN(record->size, run->recorded.image.size);
        size_t known = reader->readings.count;
        has_read = has_read || record->kind == SD_WIRE_READ;
        *has_written = *has_written || record->kind == SD_WIRE_DIRTY;
        if (record->kind == SD_WIRE_DIRTY)
            sd_pool_image_invalidate(&run->recorded.image, record->offset, size);
        else if (record->kind != SD_WIRE_PATH_STEP)
            meet(reader, record->offset, size, record->kind);
        /* Following it again would end the same way. */
        for (size_t i = known; i < reader->readings.count && follows; i++)
            reader->readings.items[i].is_coarse &=
                !is_pending(reader->space, &reader->readings.items[i]);
    }
    return !sd_pool_image_was_accessed(&run->recorded.image) && has_read &&
           sd_scratch_pool_saw_all(&run->scratch_pool);
}

static enum sd_status observe(struct sd_pmem_run *run, enum sd_wire_mode mode,
                              struct sd_arena *arena, struct sd_observation *observation)
{
    run->totals.counts.checker_runs++;
    SD_TRY(sd_pool_image_save(&run->recorded.image, &run->trouble));
    return sd_pmem_observe(&run->scratch_pool, mode, arena, observation, &run->trouble);
}

/* A checker with fault handlers of its own, or one that hands guarded memory to the kernel, may
 * fail or pass for that reason alone. */
static enum sd_status confirm(struct sd_pmem_run *run, struct sd_arena *arena,
                              struct sd_observation *observation)
{
    struct sd_observation plain;
    bool fails = sd_pmem_judge(run, observation, false, arena).kind;
    if (run->confirmations[fails] >= (fails ? CONFIRMATIONS : 1) ||
        (!fails && !run->scratch_pool.checker.wire->guard_count))
        return SD_OK;
    SD_TRY(observe(run, SD_WIRE_PLAIN, arena, &plain));
    sd_pool_image_invalidate_all(&run->recorded.image);
    run->is_untracked =
        !sd_outputs_equal(&plain, observation) || plain.exit.status != observation->exit.status;
    run->confirmations[fails]++;
    *observation = plain;
    return SD_OK;
}

static struct sd_event *copy_events(const struct sd_events *events, struct sd_arena *arena)
{
    struct sd_event *copies = SD_KEEP(arena, *events);
    for (struct sd_event *event = copies; event < copies + events->count; event++) {
        if (!sd_is_store(event))
            continue;
        event->before = sd_arena_copy(arena, event->before, event->size * sizeof(sd_atom));
        event->after = sd_arena_copy(arena, event->after, event->size * sizeof(sd_atom));
    }
    return copies;
}

static enum sd_status record(struct sd_pmem_run *run, struct reader *reader, struct sd_arena *arena,
                             struct sd_known_recovery *recovery)
{
    struct sd_recorded_run recorded = {0};
    run->totals.counts.checker_runs++;
    enum sd_status status = sd_pmem_record_recovery(run, &recorded);
    const struct sd_events *events = &recorded.recording.events;
    bool has_stores = false;
    SD_EACH(event, *events) {
        for (uint64_t line = event->offset / SD_LINE;
             sd_is_store(event) && line * SD_LINE < event->offset + event->size; line++)
            meet(reader, line * SD_LINE, SD_LINE, SD_WIRE_READ);
        has_stores = has_stores || sd_is_store(event);
    }
    /* Without a store, a further crash leaves what this one did. */
    if (has_stores) {
        recovery->events =
            (struct sd_events){.items = copy_events(events, arena), .count = events->count};
        run->shared->has_crashed_recovery = true;
        if (sd_has_inferred_stores(&recorded.recording))
            run->shared->has_inferred_recovery = true;
    }
    sd_recorded_run_free(&recorded);
    return status;
}

static const struct sd_known_recovery *execute(struct sd_pmem_run *run, struct sd_crash *crash,
                                               bool follows)
{
    struct sd_known_recoveries *known = &run->known[crash->depth];
    struct sd_wire *wire = run->scratch_pool.checker.wire;
    struct sd_known_recovery recovery = {.printed = run->scratch_pool.promises.count};
    if (known->all.count == KNOWN_LIMIT ||
        known->arena.used > sd_cache_size(&run->settings) / run->settings.crashes) {
        known->all.count = 0;
        sd_arena_release(&known->arena, 0);
    }
    wire->guard_count = 0;
    bool prunes =
        sd_uses(&run->settings, SD_READ_PRUNING) && set_guards(&crash->space, follows, wire);
    if (observe(run, run->is_untracked ? SD_WIRE_PLAIN : SD_WIRE_TRACKING, &known->arena,
                &recovery.observation) != SD_OK)
        return NULL;
    bool crashes_again = crash->depth + 1 < run->settings.crashes;
    struct reader reader = {.space = &crash->space,
                            .pool = run->recorded.image.bytes,
                            .reads_by_writing = crashes_again,
                            .met = sd_alloc(count_lines(&crash->space) * sizeof *reader.met)};
    bool has_written = false;
    bool is_trusted = !run->is_untracked && read_wire(run, wire, follows, &reader, &has_written);
    run->took_new_path = run->guide && run->guide->recovered(run->guide->context, wire);
    if (!is_trusted)
        sd_pool_image_invalidate_all(&run->recorded.image);
    enum sd_status status =
        run->is_untracked ? SD_OK : confirm(run, &known->arena, &recovery.observation);
    is_trusted = is_trusted && !run->is_untracked;
    if (!is_trusted || !prunes)
        read_everything(&reader);
    if (status == SD_OK && crashes_again && (has_written || !is_trusted) &&
        sd_has_succeeded(recovery.observation.exit))
        status = record(run, &reader, &known->arena, &recovery);
    recovery.items = SD_KEEP(&known->arena, reader.readings);
    recovery.count = reader.readings.count;
    free(reader.readings.items);
    free(reader.met);
    if (status != SD_OK)
        return NULL;
    if (follows && !crash->below)
        note_following(run, &crash->space, &recovery);
    SD_PUSH(known->all, recovery);
    return &SD_LAST(known->all);
}

/* A coarse reading would stand for so few states that running again pays. */
static bool applies(const struct sd_pmem_run *run, struct sd_space *space,
                    const struct sd_known_recovery *recovery, bool follows)
{
    if (recovery->printed != run->scratch_pool.promises.count)
        return false;
    SD_EACH(reading, *recovery) {
        const uint8_t *now = run->recorded.image.bytes + reading->offset;
        for (uint64_t mask = reading->mask; mask; mask &= mask - 1) {
            if (now[__builtin_ctzll(mask)] != reading->bytes[__builtin_ctzll(mask)])
                return false;
        }
        if (follows && reading->is_coarse && is_pending(space, reading))
            return false;
    }
    return true;
}

static const struct sd_known_recovery *recover_shown(struct sd_pmem_run *run,
                                                     struct sd_crash *crash, bool follows)
{
    struct sd_known_recoveries *known = &run->known[crash->depth];
    if (known->stretch != crash->stretch) {
        known->stretch = crash->stretch;
        known->all.count = 0;
        sd_arena_release(&known->arena, 0);
    }
    SD_EACH(recovery, known->all) {
        if (applies(run, &crash->space, recovery, follows))
            return recovery;
    }
    return execute(run, crash, follows);
}

struct sd_pmem_state sd_pmem_settle(struct sd_crash *crash, const struct sd_decider *decider,
                                    struct sd_arena *arena)
{
    struct sd_pmem_state state = {.depth = crash->depth};
    size_t mark = sd_space_mark(&crash->space);
    for (struct sd_crash *each = crash; each; each = each->below) {
        SD_EACH(cell, each->space.cells) {
            bool newest = !decider || decider->favours_newest(decider->context, cell->offset);
            sd_space_pick(&each->space, cell, sd_cell_extreme(cell, newest));
        }
        state.cuts[each->depth] = sd_cut_take(each, arena);
        state.events[each->depth] = each->events;
    }
    sd_space_undo(&crash->space, mark);
    return state;
}

static const struct sd_known_recovery *recover_guess(struct sd_pmem_run *run,
                                                     struct sd_crash *crash,
                                                     struct sd_decider decider,
                                                     struct sd_arena *arena)
{
    size_t used = arena->used;
    struct sd_pmem_state state = sd_pmem_settle(crash, &decider, arena);
    sd_pmem_show_state(run, &state);
    sd_arena_release(arena, used);
    return recover_shown(run, crash, is_worth_following(run, &crash->space));
}

struct sd_problem sd_pmem_retry(struct sd_pmem_run *run, struct sd_crash *crash,
                                const struct sd_pmem_state *state, struct sd_arena *arena)
{
    sd_pmem_show_state(run, state);
    const struct sd_known_recovery *recovery =
        *run->trouble.message ? NULL : recover_shown(run, crash, false);
    if (!recovery)
        return (struct sd_problem){0};
    return sd_pmem_judge(run, &recovery->observation, state->cuts[0].at_end, arena);
}

/* The explorer remembers a recovery for one point of the first crash, but for all points of a
 * further one. So there it must hear of the bytes that are not pending, too. */
static bool is_chosen(struct sd_space *space, const struct sd_known_recovery *recovery,
                      struct sd_decider decider)
{
    SD_EACH(reading, *recovery) {
        const struct sd_space *owner = sd_space_owner(space, reading->symbol);
        for (uint64_t mask = reading->mask; mask; mask &= mask - 1) {
            uint32_t byte = (uint32_t)__builtin_ctzll(mask);
            if ((owner->below || sd_space_cell(owner, reading->symbol + byte)) &&
                decider.decide(decider.context, reading->symbol + byte) != reading->bytes[byte])
                return false;
        }
    }
    return true;
}

const void *sd_pmem_recover(void *context, struct sd_space *settled, struct sd_decider decider,
                            struct sd_log *log, struct sd_arena *arena)
{
    assert(!settled); /* The strategy is always the lazy one. */
    struct sd_pmem_run *run = context;
    struct sd_crash *crash = &run->crasher.points[run->entered - 1].crash;
    const struct sd_known_recovery *recovery;
    do
        recovery = recover_guess(run, crash, decider, arena);
    while (recovery && !is_chosen(&crash->space, recovery, decider));
    if (!recovery)
        return NULL;
    /* The search goes on past a failure, but not into its recovery. */
    if (log && !sd_pmem_judge(run, &recovery->observation, run->crasher.at_end, arena).kind) {
        const struct sd_event *events = copy_events(&recovery->events, log->arena);
        for (size_t i = 0; i < recovery->events.count; i++)
            SD_PUSH(log->events, events[i]);
    }
    struct sd_observation *observation =
        sd_arena_copy(arena, &recovery->observation, sizeof *observation);
    observation->shown = sd_arena_string(arena, observation->shown);
    return observation;
}
