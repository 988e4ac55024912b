#include "models/devices/pending.h"

#include "base/text.h"

#include <string.h>

enum sd_status sd_model_find(const char *name, const struct sd_model **model, struct sd_error *err)
{
    const struct sd_model *models[] = {&sd_x86, &sd_eadr, &sd_block, &sd_flash};
    const char *names[SD_COUNT(models)];
    for (size_t i = 0; i < SD_COUNT(models); i++)
        names[i] = models[i]->name;
    size_t index;
    SD_TRY(sd_match_word(name, "model", names, SD_COUNT(names), &index, err));
    *model = models[index];
    return SD_OK;
}

void sd_pending_free(struct sd_pending *pending)
{
    free(pending->pieces.items);
    free(pending->forced.items);
    sd_map_free(&pending->last_in_line);
    sd_map_free(&pending->scratch);
}

static void append(struct sd_pending *pending, struct sd_piece piece)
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
        append(pending, pieces[i]);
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
     * unit to 1 + the newest store of which a cached piece persisted. */
    sd_map_clear(&pending->scratch);
    for (size_t i = pending->pieces.count; pending->model->tearing == SD_ASCENDING && i-- > 1;)
        persisted[i - 1] |= persisted[i] && !pending->pieces.items[i].starts_chain;
    for (size_t i = pending->pieces.count; pending->pieces.items && i-- > 0;) {
        const struct sd_piece *piece = &pending->pieces.items[i];
        if (piece->cached) {
            uint64_t unit = sd_unit_of(pending->model, piece->offset);
            uint32_t newest = sd_map_get(&pending->scratch, unit);
            if (newest > piece->event + 1)
                persisted[i] = true; /* P3 */
            else if (persisted[i])
                sd_map_put(&pending->scratch, unit, piece->event + 1);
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
    memset(persisted, false, pending->pieces.count);
    sd_ranges_read(list, persisted, pending->pieces.count);
    for (size_t i = 0; i < pending->pieces.count; i++) {
        bool follows =
            i > 0 && model->tearing == SD_ALL_AT_ONCE && pieces[i].event == pieces[i - 1].event &&
            sd_unit_of(model, pieces[i].offset) == sd_unit_of(model, pieces[i - 1].offset);
        persisted[i] = follows ? persisted[i - 1] : !persisted[i];
    }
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
    /* Compacts in place: append never overtakes `i`, nor grows the arrays. */
    for (size_t i = 0; i < count; i++) {
        if (!forced[i])
            append(pending, pending->pieces.items[i]);
    }
}

void sd_pending_finish(struct sd_pending *pending, const struct sd_event *event, uint32_t number)
{
    if (pending->forcing) {
        retire_forced(pending);
        return;
    }
    bool cached = event->kind == SD_STORE;
    for (size_t done = 0; sd_is_store(event) && done < event->size;) {
        size_t size = sd_until_boundary(event->offset + done, event->size - done, event->grain);
        /* Flash leaves most bytes as they are, and those can tear in no way. */
        if (pending->model->medium != SD_FLASH_DEVICE || event->before[done] != event->after[done])
            append(pending,
                   (struct sd_piece){
                       .offset = event->offset + done,
                       .before = event->before + done,
                       .after = event->after + done,
                       .event = number,
                       .owed = cached ? 0 : 1U << event->thread,
                       .size = (uint8_t)size,
                       .cached = cached,
                       .starts_chain = event->erases && done >= SD_LINE &&
                                       pending->model->tearing == SD_ASCENDING &&
                                       pending->pieces.count > 0 &&
                                       SD_LAST(pending->pieces).offset - event->offset < SD_LINE});
        done += size;
    }
}
