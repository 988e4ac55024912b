#include "sim/threads/fibers.h"

#include "sim/machine/device.h"
#include "sim/machine/ready.h"
#include "sim/machine/shadows.h"
#include "sim/machine/watch.h"

#include <string.h>

enum {
    POLL_LIMIT = 3,         /* A thread that reads one value this often is waiting for another. */
    UNBROKEN_LIMIT = 200000 /* So, perhaps, is one that makes this many accesses in a row. */
};

/* The last small store, which has not happened yet when its hook returns. */
static struct {
    uint64_t offset;
    size_t size; /* 0 if there is none. */
    uint64_t before;
    uint32_t sites[2]; /* Of the load that it modifies, or 0, and its own. */
} open_store;

static uint64_t value_at(uint64_t offset, size_t size)
{
    uint64_t value = 0;
    if (size == sizeof value)
        memcpy(&value, sd_address(offset), sizeof value);
    for (size_t i = 0; size < sizeof value && i < size; i++)
        value |= (uint64_t)*sd_address(offset + i) << 8 * i;
    return value;
}

void sd_accesses_reset(void)
{
    open_store.size = 0;
}

void sd_accesses_settle(void)
{
    if (open_store.size == 0)
        return;
    uint64_t bits = open_store.before ^ value_at(open_store.offset, open_store.size);
    open_store.size = 0;
    if (bits == 0)
        return;
    sd_fibers.progress++;
    sd_activity()->spin_count = 0;
    if (open_store.sites[0])
        sd_races_changed(open_store.offset - open_store.offset % SD_WORD,
                         bits << 8 * (open_store.offset % SD_WORD), open_store.sites);
}

void sd_note_poll(uint64_t offset, uint64_t value)
{
    if (sd_fibers.count == 0 && !SD_LIBRARY->threads)
        return;
    sd_fibers_fetch();
    if (sd_has_processor())
        return;
    struct sd_activity *activity = sd_activity();
    size_t slot = 0;
    while (slot < SD_MIN(activity->spin_count, (unsigned)SD_SPIN_SLOTS) &&
           activity->spins[slot].offset != offset)
        slot++;
    bool is_known = slot < SD_MIN(activity->spin_count, (unsigned)SD_SPIN_SLOTS);
    slot = is_known ? slot : activity->spin_count++ % SD_SPIN_SLOTS;
    bool repeats = is_known && activity->spins[slot].value == value;
    activity->spins[slot].count = repeats ? activity->spins[slot].count + 1 : 1;
    activity->spins[slot].offset = offset;
    activity->spins[slot].value = value;
    if (activity->spins[slot].count < POLL_LIMIT)
        return;
    activity->spin_count = 0;
    sd_fiber_offer_way();
}

void sd_threads_drain(void)
{
    if (!sd_fibers.policy || sd_buffer_is_empty())
        return;
    sd_fiber_point(SD_AT_BOUNDARY, 0);
    sd_buffer_clear();
}

uint32_t sd_sync_point(void)
{
    if (!sd_fibers.policy)
        return 0;
    if (sd_has_processor())
        return sd_processor_point();
    uint32_t site = sd_fiber_site();
    sd_accesses_settle();
    sd_threads_drain();
    sd_fiber_point(SD_AT_SYNC, site);
    return site;
}

static bool is_statistic(uint64_t offset, size_t size)
{
    return *sd_shadow(offset) & SD_STATISTIC && sd_shadows_of(offset, size).all & SD_STATISTIC;
}

static bool is_shared(uint64_t offset, size_t size, bool is_marked)
{
    uint64_t reach = sd_memory_reach(offset);
    if (reach == 0 || size > reach)
        return false;
    if (sd_is_in_stack(offset))
        return is_marked;
    if (offset < SD_LIBRARY_START)
        return *sd_shadow(offset) & SD_WRITABLE && !is_statistic(offset, size);
    return offset >= SD_DEVICE_START && !is_statistic(offset, size);
}

static void open_a_store(uint64_t offset, size_t size, uint32_t site)
{
    sd_fibers.progress += size > SD_WORD;
    if (size > SD_WORD)
        return;
    open_store.offset = offset;
    open_store.size = size;
    open_store.sites[0] = sd_activity()->loaded_offset == offset ? sd_activity()->loaded_site : 0;
    open_store.sites[1] = site;
    /* What the thread means to change is relative to what it has just read, even if that is stale.
     */
    open_store.before = sd_activity()->loaded_offset == offset ? sd_activity()->loaded_value
                                                               : value_at(offset, size);
    sd_fibers.progress += open_store.before != value_at(offset, size);
}

static void buffer_store(uint64_t offset, size_t size, uint32_t site, enum sd_point_kind kind)
{
    const struct sd_policy *policy = sd_fibers.policy;
    if (offset >= SD_DEVICE_START && !sd_device.model.is_mapped) {
        sd_threads_drain();
        return;
    }
    bool is_contended = (kind == SD_AT_SYNC || policy->watches_accesses) &&
                        policy->is_contended(policy->context, sd_fibers.current, site, kind);
    if (is_contended || !sd_buffer_is_empty())
        sd_buffer_add((struct sd_event){.kind = SD_STORE, .offset = offset, .size = (uint32_t)size},
                      is_contended);
}

void sd_threads_access(uint64_t offset, size_t size, bool writes, uint32_t address)
{
    if (sd_has_processor()) {
        sd_processor_access(offset, size, writes, address);
        return;
    }
    struct sd_activity *activity = sd_activity();
    struct sd_marked_access mark = activity->marks[writes];
    bool has_mark = mark.offset == offset;
    enum sundew_reading reading = sd_fiber()->reading;
    bool is_marked = has_mark || reading != SUNDEW_PLAIN;
    if (has_mark) {
        activity->marks[writes].offset = 0;
        sd_watch.has_mark = activity->marks[!writes].offset != 0;
    }
    if (!is_shared(offset, size, has_mark))
        return;
    sd_accesses_settle();
    address = address ? address : sd_run_site().frames[0];
    enum sd_point_kind kind = is_marked ? SD_AT_SYNC : SD_AT_ACCESS;
    if (++sd_fibers.unbroken > UNBROKEN_LIMIT) {
        sd_fibers.unbroken = 0;
        sd_fiber_offer_way();
    }
    if (is_marked && !writes && size <= SD_WORD)
        sd_note_poll(offset, value_at(offset, size));
    if (is_marked || sd_fibers.policy->watches_accesses)
        sd_fiber_point(kind, address);
    if (writes && offset >= SD_DEVICE_START && sd_persists_when_visible())
        sd_fiber_point(SD_AT_BOUNDARY, address);
    if (writes)
        buffer_store(offset, size, address, kind);
    if (has_mark && !writes)
        sd_clock_load(offset, mark.order,
                      size == SD_WORD && sd_offset((void *)value_at(offset, size)) < SD_HEAP_END);
    sd_races_touch(offset, size,
                   (writes ? SD_WRITES : 0U) | (is_marked ? SD_MARKED : 0U) |
                       (reading == SUNDEW_AWAITED && !writes ? SD_AWAITS : 0U),
                   address);
    if (has_mark && writes)
        sd_clock_store(offset, mark.order);
    if (writes)
        open_a_store(offset, size, address);
    activity->loaded_offset = !writes && size <= SD_WORD ? offset : 0;
    activity->loaded_site = address;
    activity->loaded_value = activity->loaded_offset ? value_at(offset, size) : 0;
    activity->has_stored = activity->has_stored || (writes && offset >= SD_DEVICE_START);
}

void sd_threads_atomic(uint64_t offset, size_t size)
{
    if (sd_fibers.policy)
        sd_activity()->marks[true].offset = 0;
    bool counts = is_shared(offset, size, true);
    if (sd_fibers.policy)
        sd_accesses_settle();
    if (counts && size <= SD_WORD)
        sd_note_poll(offset, value_at(offset, size));
    if (!sd_fibers.policy || !counts)
        return;
    uint32_t address = sd_run_site().frames[0];
    sd_fiber_point(SD_AT_SYNC, address);
    if (offset >= SD_DEVICE_START && sd_persists_when_visible())
        sd_fiber_point(SD_AT_BOUNDARY, address);
    sd_clock_load(offset, __ATOMIC_SEQ_CST, false);
    sd_races_touch(offset, size, SD_WRITES | SD_MARKED, address);
    sd_clock_store(offset, __ATOMIC_SEQ_CST);
    sd_activity()->loaded_offset = 0;
    open_a_store(offset, size, address);
    sd_activity()->has_stored |= offset >= SD_DEVICE_START;
}

void sd_threads_free_block(uint64_t offset, size_t size)
{
    uint32_t address = sd_run_site().frames[0];
    sd_accesses_settle();
    sd_threads_drain();
    if (sd_fibers.policy->watches_accesses)
        sd_fiber_point(SD_AT_ACCESS, address);
    sd_races_touch(offset, size, SD_WRITES | SD_FREES, address);
}

void sd_threads_event(const struct sd_event *event)
{
    const struct sd_policy *policy = sd_fibers.policy;
    uint32_t address = event->site.frames[0];
    bool is_flush = sd_is_flush(event);
    sd_accesses_settle();
    if (event->locked || !sd_device.model.is_mapped)
        sd_threads_drain();
    /* Stores that the device completes one by one persist in the order made, so any two conflict.
     */
    if (event->kind->is_implied)
        sd_races_touch(SD_DEVICE_START, 1, SD_FLUSHES, address);
    if (is_flush && policy->watches_accesses)
        sd_fiber_point(SD_AT_ACCESS, address);
    /* A fence that follows no store of this thread leaves what the last one did. */
    if (event->kind != SD_CLWB && sd_activity()->has_stored)
        sd_fiber_point(SD_AT_FENCE, address);
    sd_activity()->has_stored = is_flush;
    if (is_flush)
        sd_races_touch(SD_DEVICE_START + event->offset, event->size, SD_FLUSHES, address);
    bool is_contended =
        is_flush && policy->watches_accesses && sd_device.model.is_mapped && !sd_has_processor() &&
        policy->is_contended(policy->context, sd_fibers.current, address, SD_AT_ACCESS);
    struct sd_event entry = *event;
    entry.offset += SD_DEVICE_START;
    if (is_contended || !sd_buffer_is_empty())
        sd_buffer_add(entry, is_contended);
}

static inline void *mark(const volatile void *address, int order, bool writes, const void *caller)
{
    uint64_t offset = sd_offset((const void *)address);
    if (sd_has_processor()) {
        if (sd_fibers.policy)
            sd_processor_mark(offset, order, writes ? SD_MARKS_STORE : SD_MARKS_LOAD, caller);
    } else if (sd_fibers.policy) {
        sd_activity()->marks[writes] = (struct sd_marked_access){.offset = offset, .order = order};
        sd_watch.has_mark = true;
    } else if (!writes && is_shared(offset, 1, true)) {
        sd_note_poll(offset, value_at(offset, 1));
    }
    return (void *)address;
}

static void *mark_load(const volatile void *address, int order)
{
    return mark(address, order, false, __builtin_return_address(0));
}

static void *mark_store(const volatile void *address, int order)
{
    return mark(address, order, true, __builtin_return_address(0));
}

static enum sundew_reading set_reading(enum sundew_reading mode)
{
    enum sundew_reading before = sd_fiber()->reading;
    sd_fiber()->reading = mode;
    return before;
}

static void declare_statistic(const volatile void *address, size_t size)
{
    uint64_t offset = sd_offset((const void *)address);
    if (sd_memory_check((const void *)address, size, SD_READABLE) & SD_SCRATCH)
        return;
    sd_memory_save(offset, size);
    sd_ready_forget(offset, size);
    for (size_t i = 0; i < size; i++)
        *sd_shadow(offset + i) |= SD_STATISTIC;
}

const struct sd_import sd_mark_imports[] = {
    SD_IMPORT("sundew_mark_load", mark_load),
    SD_IMPORT("sundew_mark_store", mark_store),
    SD_IMPORT("sundew_mark_fence", sd_clock_fence),
    SD_IMPORT("sundew_set_reading", set_reading),
    SD_IMPORT("sundew_statistic", declare_statistic),
    SD_IMPORT("__sd_mark_load", mark_load),
    SD_IMPORT("__sd_mark_store", mark_store),
    SD_IMPORT("__sd_mark_fence", sd_clock_fence),
    {0},
};
