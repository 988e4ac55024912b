#include "models/devices/pending.h"

#include "models/devices/debtors.h"

#include "models/devices/losses.h"

#include <string.h>

void sd_pending_free(struct sd_pending *pending)
{
    free(pending->pieces.items);
    free(pending->forced.items);
    sd_map_free(&pending->last_in_line);
    sd_map_free(&pending->scratch);
}

void sd_pending_add(struct sd_pending *pending, struct sd_piece piece)
{
    uint32_t position = (uint32_t)pending->pieces.count + 1;
    piece.previous = sd_map_put(&pending->last_in_line, piece.offset / SD_LINE, position);
    SD_PUSH(pending->pieces, piece);
    SD_PUSH(pending->forced, false);
}

static void clear(struct sd_pending *pending)
{
    pending->pieces.count = 0;
    pending->forced.count = 0;
    sd_map_clear(&pending->last_in_line);
}

void sd_pending_restore(struct sd_pending *pending, const struct sd_piece *pieces, size_t count)
{
    clear(pending);
    for (size_t i = 0; i < count; i++)
        sd_pending_add(pending, pieces[i]);
}

struct sd_piece *sd_pending_last(const struct sd_pending *pending, uint64_t offset)
{
    uint32_t position = sd_map_get(&pending->last_in_line, offset / SD_LINE);
    return position ? &pending->pieces.items[position - 1] : NULL;
}

struct sd_piece *sd_pending_previous(const struct sd_pending *pending, const struct sd_piece *piece)
{
    return piece->previous ? &pending->pieces.items[piece->previous - 1] : NULL;
}

void sd_pending_close(struct sd_pending *pending, bool *persisted)
{
    /* Both rules point backwards, so one pass from the newest piece suffices. `scratch` maps a
     * group to 1 + the newest store of which a cached piece persisted. */
    sd_map_clear(&pending->scratch);
    for (size_t i = pending->pieces.count; pending->model->order == SD_ASCENDING && i-- > 1;)
        persisted[i - 1] |= persisted[i] && !pending->pieces.items[i].starts_chain;
    for (size_t i = pending->pieces.count; pending->pieces.items && i-- > 0;) {
        const struct sd_piece *piece = &pending->pieces.items[i];
        if (piece->cached) {
            uint64_t group = sd_group_of(pending->model, piece->offset);
            uint32_t newest = sd_map_get(&pending->scratch, group);
            if (newest > piece->event + 1)
                persisted[i] = true; /* P3 */
            else if (persisted[i])
                sd_map_put(&pending->scratch, group, piece->event + 1);
        }
        uint64_t uncovered = persisted[i] ? sd_line_mask(piece->offset, piece->size) : 0;
        while (uncovered && (piece = sd_pending_previous(pending, piece))) {
            uint64_t overlap = uncovered & sd_line_mask(piece->offset, piece->size);
            if (overlap)
                persisted[piece - pending->pieces.items] = true; /* P2 */
            uncovered &= ~overlap;
        }
    }
}

void sd_pending_lose(struct sd_pending *pending, const char *list, bool *persisted)
{
    const struct sd_model *model = pending->model;
    const struct sd_piece *pieces = pending->pieces.items;
    struct sd_loss *losses = sd_alloc(pending->pieces.count * sizeof *losses);
    sd_losses_read(list, losses, pending->pieces.count);
    for (size_t i = 0; i < pending->pieces.count; i++) {
        bool follows =
            i > 0 && model->order == SD_ALL_AT_ONCE && pieces[i].event == pieces[i - 1].event &&
            sd_group_of(model, pieces[i].offset) == sd_group_of(model, pieces[i - 1].offset);
        persisted[i] = follows ? persisted[i - 1] : !losses[i].is_lost;
    }
    free(losses);
    sd_pending_close(pending, persisted);
}

bool sd_pending_begin(struct sd_pending *pending, const struct sd_event *event)
{
    pending->forcing = pending->model->force(pending, event, pending->forced.items);
    return pending->forcing;
}

static void retire_forced(struct sd_pending *pending)
{
    size_t count = pending->pieces.count;
    const bool *forced = pending->forced.items;
    if (count > 0 && memchr(forced, false, count))
        sd_pending_close(pending, pending->forced.items);
    clear(pending);
    /* Compacts in place: adding never overtakes `i`, nor grows the arrays. */
    for (size_t i = 0; i < count; i++) {
        if (!forced[i])
            sd_pending_add(pending, pending->pieces.items[i]);
    }
}

struct sd_piece sd_piece_at(const struct sd_event *store, uint32_t number, size_t done)
{
    size_t size = sd_until_boundary(store->offset + done, store->size - done, store->grain);
    return (struct sd_piece){.offset = store->offset + done,
                             .before = store->before + done,
                             .after = store->after + done,
                             .event = number,
                             .owed =
                                 store->kind->is_uncached ? sd_debtors_with(0, store->thread) : 0,
                             .size = (uint8_t)size,
                             .cached = !store->kind->is_uncached};
}

static void split_by_grain(struct sd_pending *pending, const struct sd_event *store,
                           uint32_t number)
{
    for (size_t done = 0; done < store->size;) {
        struct sd_piece piece = sd_piece_at(store, number, done);
        sd_pending_add(pending, piece);
        done += piece.size;
    }
}

void sd_pending_finish(struct sd_pending *pending, const struct sd_event *event, uint32_t number)
{
    if (pending->forcing)
        retire_forced(pending);
    else if (sd_is_store(event) && pending->model->split)
        pending->model->split(pending, event, number);
    else if (sd_is_store(event))
        split_by_grain(pending, event, number);
}
