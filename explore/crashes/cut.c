#include "explore/crashes/cut.h"

/* Puts each run of watched bytes, as symbols or, if `settled` is given, as its values. */
static void put_watched(const struct sd_space *space, struct sd_space *settled)
{
    for (size_t index = 0; index < space->lines.count; index++) {
        const struct sd_watched_line *line = &space->lines.items[index];
        sd_atom first = space->first_symbol + (sd_atom)index * SD_LINE;
        sd_atom atoms[SD_LINE];
        for (uint32_t start = 0, end; start < SD_LINE; start = end + 1) {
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

struct sd_cut sd_cut_take(const struct sd_crash *crash, struct sd_arena *arena)
{
    size_t count = crash->pending->pieces.count;
    struct sd_cut cut = {crash->point, crash->at_end, SD_KEEP(arena, crash->pending->pieces),
                         SD_NEW(arena, bool, count), count};
    sd_space_persisted(&crash->space, cut.persisted);
    return cut;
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
