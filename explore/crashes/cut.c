#include "explore/crashes/cut.h"

#include "models/devices/losses.h"

/* Puts each run of watched bytes, as symbols or, if `settled` is given, as its values. */
static void put_watched(const struct sd_space *space, struct sd_space *settled)
{
    for (size_t index = 0; index < space->lines.count; index++) {
        const struct sd_watched_line *line = &space->lines.items[index];
        sd_atom first = space->first_symbol + (sd_atom)index * SD_LINE;
        sd_atom atoms[SD_LINE];
        for (uint32_t start = 0, end; start < SD_LINE && line->watched >> start; start = end + 1) {
            for (end = start; end < SD_LINE && line->watched >> end & 1; end++)
                atoms[end] = settled ? sd_space_value(settled, first + end) : first + end;
            if (end > start)
                sd_memory_put(SD_DEVICE_START + line->offset + start, atoms + start, end - start);
        }
    }
}

void sd_device_show(const struct sd_space *space)
{
    put_watched(space, NULL);
}

void sd_device_settle(struct sd_space *space)
{
    if (space->below)
        sd_device_settle(space->below);
    put_watched(space, space);
}

/* Nothing has persisted yet. */
static struct sd_cut new_cut(const struct sd_pending *pending, size_t point, bool at_end,
                             struct sd_arena *arena)
{
    return (struct sd_cut){.point = point,
                           .at_end = at_end,
                           .pieces = SD_KEEP(arena, pending->pieces),
                           .persisted = SD_NEW(arena, bool, pending->pieces.count),
                           .count = pending->pieces.count};
}

/* Lets a loose piece leave this value, whether that is old, new or neither. */
static void leave(struct sd_cut *cut, size_t index, sd_atom value, struct sd_arena *arena)
{
    struct sd_piece *piece = &cut->pieces[index];
    cut->persisted[index] = value == *piece->after;
    piece->is_torn = value != *piece->after && value != *piece->before;
    if (piece->is_torn)
        piece->before = sd_arena_copy(arena, &value, sizeof value);
}

struct sd_cut sd_cut_take(const struct sd_crash *crash, struct sd_arena *arena)
{
    struct sd_cut cut = new_cut(crash->pending, crash->point, crash->at_end, arena);
    cut.later_step = crash->later_step;
    sd_space_persisted(&crash->space, cut.persisted);
    SD_EACH(cell, crash->space.cells) {
        if (cell->loose)
            leave(&cut, cell->options[1].piece, cell->loose->extremes[0], arena);
    }
    return cut;
}

/* The value nearest to the wanted one that the loose piece can leave. */
static sd_atom nearest_possible(const struct sd_piece *piece, sd_atom wanted)
{
    if (wanted == SD_UNREADABLE_BYTE)
        return piece->may_be_unreadable ? wanted : *piece->before;
    return *piece->after ^ ((wanted ^ *piece->after) & piece->loose_bits);
}

struct sd_cut sd_cut_pin(struct sd_pending *pending, const char *list, size_t point, bool at_end,
                         struct sd_arena *arena)
{
    struct sd_cut cut = new_cut(pending, point, at_end, arena);
    struct sd_loss *losses = sd_alloc(cut.count * sizeof *losses);
    sd_pending_lose(pending, list, cut.persisted);
    sd_losses_read(list, losses, cut.count);
    for (size_t i = 0; i < cut.count; i++) {
        const struct sd_piece *piece = &cut.pieces[i];
        if (losses[i].is_lost && sd_is_loose(piece))
            leave(&cut, i,
                  losses[i].is_torn ? nearest_possible(piece, losses[i].value) : *piece->before,
                  arena);
    }
    free(losses);
    return cut;
}

char *sd_cut_losses(const struct sd_cut *cut, struct sd_arena *arena)
{
    struct sd_loss *losses = sd_alloc(cut->count * sizeof *losses);
    for (size_t i = 0; i < cut->count; i++) {
        losses[i].is_lost = !cut->persisted[i];
        losses[i].is_torn = losses[i].is_lost && cut->pieces[i].is_torn;
        losses[i].value = losses[i].is_torn ? *cut->pieces[i].before : 0;
    }
    char *list = sd_losses_write(losses, cut->count, arena);
    free(losses);
    return list;
}

/* A device may make no piece of a byte that turns out not to change, so some may be gone. */
bool sd_cut_carry_over(struct sd_cut *cut, const struct sd_pending *pending, struct sd_arena *arena)
{
    struct sd_cut moved = new_cut(pending, cut->point, cut->at_end, arena);
    moved.later_step = cut->later_step;
    size_t from = 0;
    for (size_t i = 0; i < moved.count; i++, from++) {
        const struct sd_piece *piece = &moved.pieces[i];
        while (from < cut->count && (cut->pieces[from].event != piece->event ||
                                     cut->pieces[from].offset != piece->offset))
            from++;
        if (from == cut->count)
            return false;
        moved.persisted[i] = cut->persisted[from];
        if (!cut->persisted[from] && cut->pieces[from].is_torn)
            leave(&moved, i, *cut->pieces[from].before, arena);
    }
    *cut = moved;
    return true;
}

enum sd_fate sd_cut_fate(const struct sd_cut *cut, size_t first, size_t *end)
{
    bool has_old = false;
    bool has_new = false;
    size_t i = first;
    for (; i < cut->count && cut->pieces[i].event == cut->pieces[first].event; i++) {
        const struct sd_piece *piece = &cut->pieces[i];
        bool is_moot = sd_is_loose(piece) && *piece->before == *piece->after;
        has_old = has_old || !cut->persisted[i];
        has_new = has_new || (cut->persisted[i] ? !is_moot : piece->is_torn);
    }
    *end = i;
    if (!has_old)
        return SD_PERSISTED;
    return has_new ? SD_TORN : SD_LOST;
}

void sd_device_rewind(const struct sd_cut *cut, const struct sd_event *events, size_t end)
{
    for (size_t i = end; i-- > cut->point;) {
        if (sd_is_store(&events[i]))
            sd_memory_put(SD_DEVICE_START + events[i].offset, events[i].before, events[i].size);
    }
    /* Whatever overlaps a lost piece and is newer is lost too (P2), so it is undone already. */
    for (size_t i = cut->count; i-- > 0;) {
        const struct sd_piece *piece = &cut->pieces[i];
        if (!cut->persisted[i])
            sd_memory_put(SD_DEVICE_START + piece->offset, piece->before, piece->size);
    }
}
