#include "explore/explain/timeline_events.h"

#include <inttypes.h>
#include <string.h>

void sd_settle_fates(const struct sd_model *model, const struct sd_event *events, size_t first,
                     const struct sd_cut *cut, struct sd_destiny *destinies)
{
    struct sd_pending pending = {.model = model};
    for (size_t i = first; i < cut->point; i++) {
        bool forcing = sd_pending_begin(&pending, &events[i]);
        for (size_t j = 0; forcing && j < pending.pieces.count; j++)
            destinies[pending.pieces.items[j].event].durable_at = i + 1;
        sd_pending_finish(&pending, &events[i], (uint32_t)i);
        for (size_t j = 0; forcing && j < pending.pieces.count; j++)
            destinies[pending.pieces.items[j].event].durable_at = 0;
        destinies[i].fate = sd_is_store(&events[i]) ? SD_PERSISTED : SD_NO_FATE;
    }
    sd_pending_free(&pending);
    for (size_t i = 0, end; i < cut->count; i = end)
        destinies[cut->pieces[i].event].fate = sd_cut_fate(cut, i, &end);
}

static const char *value_of(struct sd_arena *arena, const sd_atom *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value < 10 ? sd_arena_format(arena, "%" PRIu64, value)
                      : sd_arena_format(arena, "0x%" PRIx64, value);
}

static const char *change_of(struct sd_arena *arena, const struct sd_event *event)
{
    if (!sd_is_store(event))
        return "";
    if (event->size > SD_WORD)
        return sd_arena_format(arena, "%" PRIu32 " bytes", event->size);
    return sd_arena_format(arena, "%s → %s", value_of(arena, event->before, event->size),
                           value_of(arena, event->after, event->size));
}

struct sd_shown_event sd_shown_event_of(const struct sd_event *events, size_t index,
                                        uint64_t first_number, struct sd_destiny destiny,
                                        const struct sd_culprit *culprit, struct sd_arena *arena)
{
    const struct sd_event *event = &events[index];
    return (struct sd_shown_event){
        .number = first_number + index,
        .kind = event->kind,

        .offset = event->offset,
        .size = event->size,
        .change = change_of(arena, event),
        .durable_at = destiny.durable_at ? first_number + destiny.durable_at - 1 : 0,
        .fate = destiny.fate,
        .culprit = culprit != NULL,
        .note = culprit && culprit->note ? sd_arena_string(arena, culprit->note) : ""};
}

void sd_segment_count(struct sd_segment *segment, const struct sd_event *event, enum sd_fate fate)
{
    ++*(sd_is_store(event)   ? &segment->stores
        : sd_is_fence(event) ? &segment->fences
                             : &segment->flushes);
    segment->lost += fate >= SD_LOST;
}
