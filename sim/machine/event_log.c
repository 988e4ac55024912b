#include "sim/machine/event_log.h"

#include "sim/machine/behaviour.h"
#include "sim/machine/device.h"
#include "sim/machine/trail.h"
#include "sim/machine/watch.h"
#include "sim/names/naming.h"

#include <assert.h>
#include <string.h>

enum {
    ENDLESS_EVENTS = 16 << 20,
    CONSOLE_LIMIT = 1 << 16,
    LABEL_LIMIT = 64,
    NOTE_LIMIT = 100000
};

struct sd_recorder sd_recorder;

void sd_log_free(struct sd_log *log)
{
    free(log->events.items);
    free(log->labels.items);
    free(log->output.items);
}

const char *sd_log_last_output(const struct sd_log *log, size_t limit, struct sd_arena *arena)
{
    struct sd_text all = {0};
    SD_EACH(output, log->output)
        sd_text_add(&all, "%s", output->text);
    char *rest = all.items;
    if (all.count > limit) {
        rest += all.count - limit;
        rest += strcspn(rest, "\n");
    }
    const char *quoted = sd_quote_lines(rest ? rest : "", SIZE_MAX, arena);
    free(all.items);
    return quoted;
}

static bool is_edited(const struct sd_event *event)
{
    if (!sd_recorder.edit.addresses)
        return sd_recorder.edit.kind != SD_NO_EDIT && sd_is_store(event);
    size_t depth = sd_recorder.edit.is_of_callers ? SD_STACK_DEPTH : 1;
    for (size_t i = 0; i < sd_recorder.edit.address_count; i++) {
        for (size_t frame = 0; frame < depth; frame++) {
            if (sd_recorder.edit.addresses[i] == event->site.frames[frame])
                return true;
        }
    }
    return false;
}

static struct sd_event flush_of(const struct sd_event_kind *kind, uint64_t offset, uint64_t size)
{
    uint64_t start = offset - offset % SD_LINE;
    uint64_t end = (offset + size + SD_LINE - 1) / SD_LINE * SD_LINE;
    return (struct sd_event){.kind = kind, .offset = start, .size = (uint32_t)(end - start)};
}

static void add_edited_events(struct sd_event cause)
{
    enum sd_edit_kind kind = sd_recorder.edit.kind;
    if (!is_edited(&cause))
        return;
    if (sd_recorder.edit.is_of_callers) {
        sd_recorder.owes_fence = true;
        sd_recorder.edited = cause;
        return;
    }
    const struct sd_cures *cures = &sd_device.model.cures;
    struct sd_event added = flush_of(cures->flush, cause.offset, cause.size);
    added.call = cause.call;
    added.thread = cause.thread;
    added.site = cause.site;
    if (added.kind && sd_is_store(&cause) &&
        (kind == SD_ADD_FLUSH || kind == SD_ADD_FLUSH_AND_FENCE))
        SD_PUSH(sd_recorder.log->events, added);
    added.kind = cures->fence;
    if (added.kind && (kind == SD_ADD_FENCE || kind == SD_ADD_FLUSH_AND_FENCE))
        SD_PUSH(sd_recorder.log->events, added);
}

/* `next` is the event to come, or NULL. Calls in a row from one line get a single fence, which is
 * no more than the real edit would make. */
static void pay_fence(const struct sd_event *next)
{
    if (!sd_recorder.owes_fence || (next && (is_edited(next) || !sd_is_store(next))))
        return;
    const struct sd_event *cause = &sd_recorder.edited;
    sd_recorder.owes_fence = false;
    SD_PUSH(sd_recorder.log->events, (struct sd_event){.kind = sd_device.model.cures.fence,
                                                       .call = cause->call,
                                                       .thread = cause->thread,
                                                       .site = cause->site});
}

static const sd_atom *capture(uint64_t device_offset, size_t size)
{
    sd_atom *atoms = sd_arena_take(sd_recorder.log->arena, size * sizeof *atoms);
    sd_memory_get(SD_DEVICE_START + device_offset, atoms, size);
    return atoms;
}

void sd_record_close(void)
{
    if (!sd_recorder.store_open)
        return;
    sd_recorder.store_open = false;
    struct sd_event *store = &SD_LAST(sd_recorder.log->events);
    store->after = capture(store->offset, store->size);
    add_edited_events(*store);
}

void sd_record_start(struct sd_log *log)
{
    sd_recorder.log = log;
    sd_recorder.first_event = log ? log->events.count : 0;
    sd_recorder.stored_bytes = 0;
    sd_recorder.source = NULL;
    sd_recorder.owes_fence = false;
    if (log && sd_recorder.console)
        sd_recorder.console->count = 0;
    sd_recorder.attribution = (struct sd_attribution){0};
}

void sd_record_stop(void)
{
    sd_record_close();
    pay_fence(NULL);
    if (sd_behaviour.is_noted && sd_recorder.log)
        sd_behaviour_note_events(&sd_recorder.log->events, sd_recorder.first_event);
    sd_recorder.log = NULL;
}

/* False if the call has logged all that it may. */
static bool has_room(void)
{
    static const struct sd_limit bytes = {"Sundew records at most 16 MiB of stores in one call",
                                          ENDLESS_EVENTS, SD_FAULT_HANG};
    static const struct sd_limit events = {
        "Sundew records at most 1,048,576 stores, flushes and fences in one call", ENDLESS_EVENTS,
        SD_FAULT_HANG};
    sd_run_need_stack();
    sd_record_close();
    if (sd_recorder.stored_bytes > SD_RECORDED_BYTE_LIMIT)
        sd_run_outgrow(&bytes, "an endless loop, or over %d MiB of stores in one call",
                       SD_RECORDED_BYTE_LIMIT / SD_MIB);
    else if (sd_recorder.log->events.count - sd_recorder.first_event >= SD_RECORDED_EVENT_LIMIT)
        sd_run_outgrow(&events, "an endless loop: over %d stores, flushes and fences in a call",
                       SD_RECORDED_EVENT_LIMIT);
    else
        return true;
    return false;
}

/* Fills in where the event comes from. */
static void prepare(struct sd_event *event)
{
    struct sd_log *log = sd_recorder.log;
    event->call = log->call;
    event->thread = sd_recorder.thread;
    event->site = sd_is_store(event) ? sd_run_stack() : sd_run_site();
    if (sd_recorder.trap_event == log->events.count + 1)
        sd_run_debug_trap((uintptr_t)sd_address(SD_IMAGE_START + event->site.frames[0] + 1), false);
    if (sd_recorder.attribution.issuer[0]) {
        event->site = (struct sd_call_site){0};
        memcpy(event->site.frames, sd_recorder.attribution.issuer,
               sizeof sd_recorder.attribution.issuer);
    }
}

void sd_record_store(uint64_t device_offset, size_t size, struct sd_store how)
{
    sd_recorder.stored_bytes += size;
    if (!has_room())
        return;
    if (how.grain == 0)
        how.grain = sd_device.model.tuning.tear == SD_TEAR_BYTE ? 1 : SD_WORD;
    if (how.grain == 2 * SD_WORD && sd_device.model.tuning.split_cas16)
        how.grain = SD_WORD;
    struct sd_event event = {.kind = how.kind,

                             .locked = how.locked,
                             .grain = how.grain,
                             .size = (uint32_t)size,
                             .offset = device_offset};
    prepare(&event);
    pay_fence(&event);
    memcpy(event.dirtier, sd_recorder.attribution.dirtier, sizeof event.dirtier);
    /* The stack of a write that has waited in a cache or a queue knows nothing of its data. */
    if (sd_recorder.log->annotated && !sd_trail && !how.kind->is_implied && !event.dirtier[0] &&
        !sd_recorder.attribution.issuer[0])
        event.object = sd_object_accessed(sd_address(SD_DEVICE_START + device_offset), size,
                                          sd_recorder.source);
    event.before = capture(device_offset, size);
    SD_PUSH(sd_recorder.log->events, event);
    sd_recorder.store_open = true;
}

static void add_unless_dropped(struct sd_event event)
{
    enum sd_edit_kind dropping = sd_is_fence(&event) ? SD_DROP_FENCE : SD_DROP_FLUSH;
    if (!has_room())
        return;
    prepare(&event);
    if (sd_recorder.edit.kind == dropping && sd_can_be_dropped(&event) && is_edited(&event))
        return;
    /* No other thread gets between a store and the event that ends it. */
    if (event.kind->is_implied) {
        SD_PUSH(sd_recorder.log->events, event);
        if (sd_watch.is_concurrent)
            sd_threads_event(&event);
        return;
    }
    if (sd_watch.is_concurrent) {
        sd_threads_event(&event);
        sd_record_close();
    }
    SD_PUSH(sd_recorder.log->events, event);
    add_edited_events(event);
}

void sd_record_again(struct sd_event event)
{
    if (sd_is_store(&event))
        event.before = capture(event.offset, event.size);
    SD_PUSH(sd_recorder.log->events, event);
}

void sd_record_drain(void)
{
    struct sd_event event = {.kind = SD_FENCE, .locked = true};
    if (!has_room())
        return;
    prepare(&event);
    SD_PUSH(sd_recorder.log->events, event);
}

void sd_record_flush(const struct sd_event_kind *kind, const void *address, size_t size)
{
    uint64_t offset = sd_offset(address) - SD_DEVICE_START;
    if (size == 0 || sd_offset(address) < SD_STACK_END)
        return;
    if (offset >= sd_memory.device_size || size > sd_memory.device_size - offset)
        sd_run_fault(SD_FAULT_MEMORY, "a flush of %zu byte%s outside the device", size,
                     sd_plural(size));
    /* clflush completes line by line, so a crash can fall between two of them. */
    size_t most = kind == SD_CLFLUSH ? SD_LINE : 1024 * SD_MIB;
    for (size_t done = 0; sd_recorder.log && done < size;) {
        size_t step = sd_until_boundary(offset + done, size - done, most);
        add_unless_dropped(flush_of(kind, offset + done, step));
        done += step;
    }
}

void sd_record_signal(const struct sd_event_kind *kind, uint64_t device_offset, size_t size)
{
    assert(kind->role != SD_ROLE_STORE);
    if (sd_recorder.log)
        add_unless_dropped(
            (struct sd_event){.kind = kind, .offset = device_offset, .size = (uint32_t)size});
}

void sd_record_fence(bool locked)
{
    /* The processor's fences mean nothing to a disk. */
    if (sd_recorder.log && sd_device.model.is_mapped)
        add_unless_dropped((struct sd_event){.kind = SD_FENCE, .locked = locked});
}

void sd_record_typed_label(uint64_t device_offset, size_t size, const char *name, const char *type)
{
    struct sd_log *log = sd_recorder.log;
    size_t length = sd_memory_inspect_string(name, LABEL_LIMIT);
    size_t type_length = type ? sd_memory_inspect_string(type, LABEL_LIMIT) : 0;
    if (!log || !log->annotated || log->labels.count >= NOTE_LIMIT)
        return;
    sd_run_need_stack();
    SD_PUSH(
        log->labels,
        (struct sd_label){.offset = device_offset,
                          .size = size,
                          .event = log->events.count,
                          .name = sd_arena_substring(log->arena, name, length),
                          .type = type ? sd_arena_substring(log->arena, type, type_length) : NULL});
}

void sd_record_label(const void *address, size_t size, const char *name)
{
    sd_record_typed_label(sd_offset(address) - SD_DEVICE_START, size, name, NULL);
}

void sd_record_output(const char *text, size_t length)
{
    struct sd_log *log = sd_recorder.log;
    if (sd_recorder.console && !(log && log->annotated)) {
        sd_run_need_stack();
        if (sd_recorder.console->count > CONSOLE_LIMIT)
            sd_recorder.console->count = 0;
        sd_text_bytes(sd_recorder.console, text, length);
    }
    if (!log || !log->annotated || log->output.count >= NOTE_LIMIT)
        return;
    sd_run_need_stack();
    SD_PUSH(log->output,
            (struct sd_output){log->events.count, sd_arena_substring(log->arena, text, length)});
}
