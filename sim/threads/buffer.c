/* sim/threads/buffer.c: store buffers.
 *
 * A running thread's entries take effect at once, which no other thread can tell from their being
 * buffered. Only when it is preempted are those that stay in its buffer taken back, out of memory
 * and out of the log. They take effect again when it resumes. */
#include "sim/threads/fibers.h"

#include "models/devices/store_buffer.h"

#include <string.h>

struct entry {
    struct sd_event shape; /* Its offset is from SD_MEMORY_BASE. */
    bool is_contended;
    uint8_t *hidden;    /* Of a store: what it has overwritten, or while delayed what it stores. */
    size_t first_event; /* It owns the events up to the next entry's. */
    struct sd_events events;
};

static struct {
    SD_VEC(struct entry) entries[SD_THREAD_LIMIT];
    struct sd_arena arena;
} buffers;

#define OWN buffers.entries[sd_fibers.current]

void sd_buffers_reset(void)
{
    for (size_t thread = 0; thread < sd_clock_width; thread++)
        buffers.entries[thread].count = 0;
    sd_arena_release(&buffers.arena, 0);
}

void sd_buffers_free(void)
{
    for (size_t thread = 0; thread < SD_THREAD_LIMIT; thread++)
        free(buffers.entries[thread].items);
    sd_arena_free(&buffers.arena);
    memset(&buffers, 0, sizeof buffers);
}

bool sd_buffer_is_empty(void)
{
    return OWN.count == 0;
}

void sd_buffer_clear(void)
{
    OWN.count = 0;
}

void sd_buffer_add(struct sd_event shape, bool is_contended)
{
    sd_record_close();
    struct entry entry = {
        .shape = shape, .is_contended = is_contended, .first_event = sd_recorder.log->events.count};
    if (sd_is_store(&shape)) {
        sd_memory_populate(shape.offset, shape.size);
        entry.hidden = sd_arena_copy(&buffers.arena, sd_address(shape.offset), shape.size);
    }
    SD_PUSH(OWN, entry);
}

static void exchange(struct entry *entry)
{
    uint8_t *bytes = sd_address(entry->shape.offset);
    for (size_t i = 0; entry->hidden && i < entry->shape.size; i++) {
        uint8_t byte = bytes[i];
        bytes[i] = entry->hidden[i];
        entry->hidden[i] = byte;
    }
}

static void take_back(struct entry *entry)
{
    struct sd_events *log = &sd_recorder.log->events;
    entry->events.count = log->count - entry->first_event;
    entry->events.items = sd_arena_copy(&buffers.arena, log->items + entry->first_event,
                                        entry->events.count * sizeof *log->items);
    log->count = entry->first_event;
    if (entry->hidden && entry->events.count > 0)
        entry->shape.kind = entry->events.items->kind;
    exchange(entry);
}

static void take_effect(struct entry *entry)
{
    entry->first_event = sd_recorder.log->events.count;
    SD_EACH(event, entry->events)
        sd_record_again(*event);
    exchange(entry);
}

size_t sd_buffer_withhold(void)
{
    if (OWN.count == 0)
        return 0;
    sd_record_close();
    assert(SD_LAST(OWN).first_event <= sd_recorder.log->events.count);
    for (size_t i = OWN.count; i-- > 0;)
        take_back(&OWN.items[i]);
    size_t delayed = 0;
    for (size_t i = 0; i < OWN.count; i++) {
        struct entry entry = OWN.items[i];
        bool stays = false;
        for (size_t older = 0; older < delayed && !stays; older++)
            stays = sd_holds_back(&OWN.items[older].shape, &entry.shape);
        if (stays || (entry.is_contended && sd_fibers.policy->delays(sd_fibers.policy->context))) {
            OWN.items[delayed++] = entry;
            sd_digest_add(&sd_activity()->trace, SD_DIGEST(sd_activity()->steps, i));
        } else {
            take_effect(&entry);
        }
    }
    return OWN.count = delayed;
}

bool sd_buffer_resume(void)
{
    SD_EACH(entry, OWN) {
        take_effect(entry);
        /* Others have not seen it so far, so the order in which steps met has changed. */
        sd_activity()->trace = sd_fibers_state(); /* That includes the trace so far. */
        sd_fibers.progress++;
    }
    return OWN.count > 0;
}
