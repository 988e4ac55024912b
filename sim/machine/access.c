/* sim/machine/access.c: checks a port's accesses, and moves and decides undecided bytes. */
#include "sim/machine/allocations.h"
#include "sim/machine/checksums.h"
#include "sim/machine/device.h"
#include "sim/machine/event_log.h"
#include "sim/machine/inputs.h"
#include "sim/machine/memory.h"
#include "sim/machine/ready.h"
#include "sim/machine/shadows.h"
#include "sim/machine/trail.h"
#include "sim/machine/watch.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

enum {
    NEAR = 16 * SD_MIB,
    NULL_PAGE = 65536
};

static const char *describe_place(uint64_t offset, enum sd_access need)
{
    uint64_t device_end = SD_DEVICE_START + sd_memory.device_size;
    bool is_mapped = sd_device.model.is_mapped; /* Or else the port has no pointer to overrun. */
    if (offset + SD_MEMORY_BASE < NULL_PAGE)
        return "through a null pointer";
    if (is_mapped && offset >= SD_DEVICE_START - NEAR && offset < SD_DEVICE_START)
        return "before the start of the device";
    if (is_mapped && offset >= device_end && offset < device_end + SD_DEVICE_LIMIT)
        return "past the end of the device";
    if (offset >= SD_HEAP_START && offset < sd_memory.heap_floor)
        return "through a heap pointer from before this mount";
    if (offset >= SD_DEVICE_START)
        return "through a wild pointer";
    if (*sd_shadow(offset) & SD_POISONED)
        return "in memory that was freed, or past the end of an object";
    if (*sd_shadow(offset) & SD_FREED)
        return "in a heap block that was freed";
    if (need == SD_WRITABLE && *sd_shadow(offset) & SD_READABLE)
        return "in read-only memory";
    if (offset >= SD_HEAP_START && offset < SD_HEAP_END)
        return "outside any heap block";
    if (offset >= SD_EXCHANGE_START && offset < SD_EXCHANGE_END)
        return "outside the arguments of this call";
    return "through a wild pointer";
}

static _Noreturn void refuse(uint64_t offset, size_t size, enum sd_access need)
{
    sd_note_stray_access(offset);
    sd_run_fault(SD_FAULT_MEMORY, "a %s of %zu byte%s %s", need == SD_WRITABLE ? "store" : "load",
                 size, size == 1 ? "" : "s", describe_place(offset, need));
}

static __attribute__((noinline)) unsigned check_slowly(uint64_t offset, size_t size,
                                                       enum sd_access need, bool overwrites)
{
    if (size == 0)
        return 0;
    sd_watch_announce_late(offset, size, need == SD_WRITABLE);
    size_t inside = SD_MIN(size, sd_memory_reach(offset));
    if (inside == 0)
        refuse(offset, size, need);
    sd_watch_note(offset, inside, need == SD_WRITABLE, NULL);
    struct sd_shadows shadows = sd_shadows_of(offset, inside);
    if ((shadows.any & SD_WITHHELD) == SD_WITHHELD) {
        sd_inputs_reveal(offset, inside, overwrites);
        shadows = sd_shadows_of(offset, inside);
    }
    if (shadows.all & need && inside == size)
        return shadows.any;
    if (inside < size && offset >= SD_DEVICE_START)
        refuse(offset + inside, size, need);
    for (size_t i = 0; i < size; i++) {
        if (!*sd_shadow(offset + i))
            sd_memory_populate(offset + i, 1);
        if (!(*sd_shadow(offset + i) & need))
            refuse(offset + i, size, need);
    }
    return sd_shadows_of(offset, size).any;
}

/* `overwrites`: nothing will depend on what the range holds now. */
static inline unsigned check(const void *address, size_t size, enum sd_access need, bool overwrites)
{
    uint64_t offset = sd_offset(address);
    if (sd_is_all_known_plain(offset, size))
        return SD_PLAIN;
    uint64_t position = offset - sd_memory.heap_floor;
    if (position < sd_memory.span && size <= sd_memory.span - position && !sd_watch.is_concurrent &&
        !sd_watch.on_device) {
        struct sd_shadows shadows = sd_shadows_of(offset, size);
        if (shadows.all & need)
            return shadows.any;
    }
    return check_slowly(offset, size, need, overwrites);
}

unsigned sd_memory_check(const void *address, size_t size, enum sd_access need)
{
    return check(address, size, need, false);
}

static bool is_only_rehearsed(uint64_t offset)
{
    uint64_t frame = sd_memory.decider.rehearsal_frame;
    return frame && (offset >= frame || offset < sd_memory_stack_floor());
}

void sd_memory_inspect(const void *address, size_t size)
{
    if (!(check(address, size, SD_READABLE, false) & SD_UNDECIDED))
        return;
    sd_run_need_stack();
    uint64_t start = sd_offset(address);
    if (sd_trail)
        sd_trail_note_load(start, size);
    if (sd_trail && !sd_is_in_stack(start))
        return; /* The bytes have their values, and the next load is to be seen too. */
    sd_memory_save(start, size);
    uint8_t kept = is_only_rehearsed(start) ? UINT8_MAX : (uint8_t)~SD_UNDECIDED;
    for (uint64_t offset = start; offset < start + size; offset++) {
        if (*sd_shadow(offset) & SD_UNDECIDED) {
            assert(sd_memory.origins[offset] != SD_UNREADABLE_BYTE); /* The device let it out. */
            *sd_address(offset) =
                sd_memory.decider.decide(sd_memory.decider.context, sd_memory.origins[offset]);
            *sd_shadow(offset) &= kept;
            if (sd_memory.decider.has_stand_ins)
                sd_checksum_note_load(sd_memory.origins[offset]);
        }
    }
}

int sd_memory_compare(const void *address, sd_atom value)
{
    uint64_t offset = sd_offset(address);
    bool is_undecided = sd_memory_reach(offset) > 0 && *sd_shadow(offset) & SD_UNDECIDED;
    if (is_undecided && sd_memory.origins[offset] == SD_UNREADABLE_BYTE)
        return value != SD_UNREADABLE_BYTE;
    /* Only the device itself looks at bytes that are not mapped, and a trail is the port's. */
    if (is_undecided && sd_trail && offset >= SD_DEVICE_START && !sd_device.model.is_mapped)
        return (*sd_address(offset) > value) - (*sd_address(offset) < value);
    if (is_undecided && sd_memory.decider.compare) {
        check(address, 1, SD_READABLE, false);
        sd_run_need_stack();
        int order =
            sd_memory.decider.compare(sd_memory.decider.context, sd_memory.origins[offset], value);
        if (order == 0 && sd_memory.decider.has_stand_ins)
            sd_checksum_note_load(sd_memory.origins[offset]);
        if (order == 0)
            sd_memory_put(offset, &value, 1);
        return order;
    }
    sd_memory_inspect_string(address, 1);
    return (*sd_address(offset) > value) - (*sd_address(offset) < value);
}

size_t sd_memory_inspect_string(const char *text, size_t limit)
{
    for (size_t length = 0; length < limit; length++) {
        uint64_t offset = sd_offset(text + length);
        if (sd_memory_reach(offset) == 0 || (sd_watch.is_concurrent && sd_may_be_shared(offset)) ||
            (*sd_shadow(offset) & (SD_READABLE | SD_UNDECIDED)) != SD_READABLE)
            sd_memory_inspect(text + length, 1);
        else
            sd_watch_note(offset, 1, false, NULL);
        if (text[length] == '\0')
            return length;
    }
    return limit;
}

static void clear_undecided(uint64_t offset, size_t size)
{
    uint8_t *shadow = sd_shadow(offset);
    for (size_t i = 0; i < size; i++)
        shadow[i] &= (uint8_t)~SD_UNDECIDED;
}

/* Returns the union of the range's shadows. */
static unsigned begin_store(void *address, size_t size, struct sd_store how)
{
    /* Another thread may run during the check, and its stores are no part of this copy. */
    const void *source = sd_recorder.source;
    sd_recorder.source = NULL;
    unsigned shadows = check(address, size, SD_WRITABLE, true);
    uint64_t offset = sd_offset(address);
    if (size == 0)
        return 0;
    if (!(shadows & SD_SCRATCH))
        sd_memory_save(offset, size);
    if (offset >= SD_DEVICE_START && sd_recorder.log) {
        sd_recorder.source = source;
        sd_record_store(offset - SD_DEVICE_START, size, how);
        sd_recorder.source = NULL;
    }
    if (offset >= SD_DEVICE_START && sd_trail)
        sd_trail_note_store();
    return shadows;
}

void sd_memory_overwrite(void *address, size_t size, struct sd_store how)
{
    if (begin_store(address, size, how) & SD_UNDECIDED)
        clear_undecided(sd_offset(address), size);
}

void sd_memory_update_locked(void *address, size_t size)
{
    sd_threads_drain();
    sd_record_fence(true);
    sd_threads_atomic(sd_offset(address), size);
    sd_watch.is_announced = sd_watch.is_concurrent;
    sd_memory_inspect(address, size);
    sd_watch.is_announced = sd_watch.is_concurrent;
    sd_memory_overwrite(address, size,
                        (struct sd_store){.kind = SD_STORE,
                                          .grain = (uint8_t)SD_MAX(size, SD_WORD),
                                          .locked = true});
}

static void copy_symbols(uint64_t to, uint64_t from, size_t size)
{
    sd_ready_forget(to, size);
    memmove(sd_memory.origins + to, sd_memory.origins + from, size * sizeof(sd_atom));
    /* A range that passed the check lies in one region, so all its bytes have the same rights. */
    uint8_t rights = *sd_shadow(to) & (uint8_t)~SD_UNDECIDED;
    uint8_t *shadow = memmove(sd_shadow(to), sd_shadow(from), size);
    for (size_t i = 0; i < size; i++)
        shadow[i] = (shadow[i] & SD_UNDECIDED) | rights;
    if (sd_is_in_stack(to))
        sd_memory.lowest_stack_symbol =
            SD_MIN(sd_memory.lowest_stack_symbol, (uintptr_t)sd_address(to));
}

/* Only the running stack may hold undecided bytes. */
static bool is_in_other_stack(uint64_t offset)
{
    return sd_is_in_stack(offset) &&
           (offset >= sd_memory.stack_top || offset < sd_memory_stack_floor());
}

void sd_memory_copy(void *destination, const void *source, size_t size, struct sd_store how)
{
    if (size == 0)
        return;
    bool is_undecided = check(source, size, SD_READABLE, false) & SD_UNDECIDED;
    if (is_undecided && is_in_other_stack(sd_offset(destination))) {
        sd_memory_inspect(source, size);
        is_undecided = false;
    }
    sd_recorder.source = source;
    if (is_undecided && sd_trail)
        sd_trail_note_copy(sd_offset(destination), sd_offset(source), size);
    if (is_undecided) {
        begin_store(destination, size, how);
        copy_symbols(sd_offset(destination), sd_offset(source), size);
    } else {
        sd_memory_overwrite(destination, size, how);
    }
    memmove(destination, source, size);
}

void sd_memory_leave_frames(uintptr_t stack_pointer)
{
    uintptr_t lowest = sd_memory.lowest_stack_symbol;
    uintptr_t end = (uintptr_t)sd_address(sd_memory.stack_top);
    if (lowest >= stack_pointer)
        return;
    clear_undecided(lowest - SD_MEMORY_BASE, stack_pointer - lowest);
    lowest = stack_pointer;
    while (lowest < end && !(*sd_shadow(lowest - SD_MEMORY_BASE) & SD_UNDECIDED))
        lowest++;
    sd_memory.lowest_stack_symbol = lowest < end ? lowest : UINTPTR_MAX;
}

void sd_memory_settle_frame(uintptr_t stack_pointer, uintptr_t frame_pointer)
{
    sd_memory_leave_frames(stack_pointer);
    uintptr_t lowest = sd_memory.lowest_stack_symbol;
    uintptr_t end = SD_MIN(frame_pointer, (uintptr_t)sd_address(sd_memory.stack_top));
    if (lowest < end)
        sd_memory_inspect((const void *)lowest, end - lowest);
}

void sd_memory_settle_stack(void)
{
    uintptr_t lowest = sd_memory.lowest_stack_symbol;
    uintptr_t top = (uintptr_t)sd_address(sd_memory.stack_top);
    if (lowest < top)
        sd_memory_inspect((const void *)lowest, top - lowest);
    sd_memory.lowest_stack_symbol = UINTPTR_MAX;
}

void sd_memory_get(uint64_t offset, sd_atom *atoms, size_t size)
{
    const uint8_t *bytes = sd_address(offset);
    for (size_t i = 0; i < size; i++)
        atoms[i] = bytes[i];
    if (!(sd_shadows_of(offset, size).any & SD_UNDECIDED))
        return;
    for (size_t i = 0; i < size; i++) {
        if (!(*sd_shadow(offset + i) & SD_UNDECIDED))
            continue;
        if (!sd_trail || sd_memory.origins[offset + i] == SD_UNREADABLE_BYTE)
            atoms[i] = sd_memory.origins[offset + i];
    }
}

void sd_memory_put(uint64_t offset, const sd_atom *atoms, size_t size)
{
    sd_memory_save(offset, size);
    sd_ready_forget(offset, size);
    clear_undecided(offset, size);
    for (size_t i = 0; i < size; i++) {
        /* An unreadable byte is kept as one that is never decided. */
        if (atoms[i] < SD_UNREADABLE_BYTE) {
            *sd_address(offset + i) = (uint8_t)atoms[i];
        } else {
            sd_memory.origins[offset + i] = atoms[i];
            *sd_shadow(offset + i) |= SD_UNDECIDED;
        }
    }
}
