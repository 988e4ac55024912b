#include "models/devices/space.h"

#include <assert.h>
#include <string.h>

void sd_space_init(struct sd_space *space)
{
    *space = (struct sd_space){0};
    mpz_inits(space->group_states, space->term, NULL);
}

void sd_space_free(struct sd_space *space)
{
    free(space->lines.items);
    sd_map_free(&space->line_index);
    free(space->visible.items);
    free(space->cell_of.items);
    free(space->groups.items);
    free(space->cells.items);
    free(space->trail.items);
    free(space->value_trail.items);
    free(space->coverage.items);
    sd_arena_free(&space->arena);
    mpz_clears(space->group_states, space->term, NULL);
}

sd_atom sd_space_symbol(const struct sd_space *space, uint64_t offset)
{
    uint32_t position = sd_map_get(&space->line_index, offset / SD_LINE);
    assert(position > 0);
    return space->first_symbol + (position - 1) * SD_LINE + (sd_atom)(offset % SD_LINE);
}

static size_t find_or_add_line(struct sd_space *space, uint64_t offset)
{
    uint32_t position = sd_map_get(&space->line_index, offset / SD_LINE);
    if (position)
        return position - 1;
    SD_PUSH(space->lines, (struct sd_watched_line){.offset = offset - offset % SD_LINE});
    sd_map_put(&space->line_index, offset / SD_LINE, (uint32_t)space->lines.count);
    SD_RESIZE(space->visible, space->lines.count * SD_LINE);
    return space->lines.count - 1;
}

/* A bit for each byte of a line. */
static uint64_t find_changes(const sd_atom *old, const sd_atom *new)
{
    uint64_t changes = 0;
    if (memcmp(old, new, SD_LINE * sizeof *old) == 0)
        return 0;
    for (size_t i = 0; i < SD_LINE; i++)
        changes |= (uint64_t)(old[i] != new[i]) << i;
    return changes;
}

/* Leaves each byte's oldest value in `visible`, and watches those that ever differ from it. A loose
 * piece may change a byte that its store does not. */
static void watch_write(struct sd_space *space, uint64_t offset, size_t size, const sd_atom *before,
                        const sd_atom *after, bool may_be_loose)
{
    for (size_t done = 0; done < size;) {
        size_t index = find_or_add_line(space, offset + done);
        struct sd_watched_line *line = &space->lines.items[index];
        sd_atom *oldest = &space->visible.items[index * SD_LINE];
        bool is_whole = (offset + done) % SD_LINE == 0 && size - done >= SD_LINE;
        if (is_whole && !may_be_loose && (line->touched == 0 || line->touched == UINT64_MAX)) {
            if (!line->touched)
                memcpy(oldest, before + done, SD_LINE * sizeof *oldest);
            line->touched = UINT64_MAX;
            line->watched |= find_changes(oldest, after + done);
            done += SD_LINE;
            continue;
        }
        for (size_t byte = (offset + done) % SD_LINE; byte < SD_LINE && done < size; byte++) {
            if (!(line->touched >> byte & 1))
                oldest[byte] = before[done];
            line->touched |= UINT64_C(1) << byte;
            line->watched |= (uint64_t)(after[done++] != oldest[byte] || may_be_loose) << byte;
        }
    }
}

static void make_visible(struct sd_space *space, uint64_t offset, size_t size, const sd_atom *after)
{
    for (size_t done = 0; done < size;) {
        size_t step = sd_until_boundary(offset + done, size - done, SD_LINE);
        sd_atom symbol = sd_space_symbol(space, offset + done);
        memcpy(&space->visible.items[symbol - space->first_symbol], after + done,
               step * sizeof *after);
        done += step;
    }
}

void sd_space_watch(struct sd_space *space, struct sd_space *below,
                    const struct sd_pending *pending, const struct sd_event *events, size_t count)
{
    space->below = below;
    space->bottom = below ? below->bottom : space;
    space->first_symbol =
        below ? below->first_symbol + (sd_atom)below->visible.count : SD_FIRST_SYMBOL;
    space->lines.count = space->visible.count = 0;
    space->groups.count = space->cells.count = space->trail.count = space->value_trail.count = 0;
    sd_map_clear(&space->line_index);

    bool may_be_loose = pending->model->has_loose_pieces;

    SD_EACH(piece, pending->pieces)
        watch_write(space, piece->offset, piece->size, piece->before, piece->after, may_be_loose);
    for (size_t i = 0; i < count; i++) {
        if (sd_is_store(&events[i]))
            watch_write(space, events[i].offset, events[i].size, events[i].before, events[i].after,
                        may_be_loose);
    }
    SD_EACH(piece, pending->pieces)
        make_visible(space, piece->offset, piece->size, piece->after);

    SD_RESIZE(space->cell_of, space->visible.count);
    memset(space->cell_of.items, 0, space->cell_of.count * sizeof *space->cell_of.items);
}

void sd_space_advance(struct sd_space *space, const struct sd_event *event)
{
    if (sd_is_store(event))
        make_visible(space, event->offset, event->size, event->after);
}
