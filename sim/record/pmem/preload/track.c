/* sim/record/pmem/preload/track.c: reports what a recovery reads of the guarded pages, and what it
 * dirties.
 *
 * A guarded page faults on every access. While words of interest remain unmet, the access is noted
 * and made by single-stepping. Afterwards, or if that takes too long, the whole page counts as
 * read. */
#include "sim/record/pmem/preload/preload.h"

#include "sim/record/pmem/preload/decode.h"

#include <string.h>
#include <sys/single_threaded.h>

enum {
    TRAP_FLAG = 0x100,
    STEP_LIMIT = 1000, /* On one page. */
    LIFTED_LIMIT = 4
};

static struct progress {
    uint64_t met[PAGE / SD_WORD / 64];
    unsigned steps;
} progress[SD_WIRE_GUARDS];

static const void *lifted[LIFTED_LIMIT];
static size_t lifted_count;
static bool has_met_any; /* Of the words of interest. */

void track_range(enum sd_wire_kind kind, uint64_t offset, uint64_t size)
{
    emit(&(struct sd_wire_record){.kind = (uint8_t)kind, .offset = offset, .size = size}, NULL);
}

void track_mapping(struct mapping *mapping)
{
    for (const struct sd_wire_guard *guard = wire->guards; guard < wire->guards + wire->guard_count;
         guard++) {
        uint64_t distance = guard->page * PAGE - mapping->offset;
        if (distance >= mapping->size)
            continue;
        mapping->states[distance / PAGE] |= GUARDED;
        protect(mapping, mapping->start + distance, false);
    }
}

static size_t guard_of(uint64_t offset)
{
    size_t index = 0;
    while (wire->guards[index].page != offset / PAGE)
        index++;
    return index;
}

static void meet(uint64_t offset, size_t size)
{
    size_t index = guard_of(offset);
    for (size_t word = offset % PAGE / SD_WORD;
         word * SD_WORD < offset % PAGE + size && word < PAGE / SD_WORD; word++) {
        progress[index].met[word / 64] |= UINT64_C(1) << word % 64;
        has_met_any |= wire->guards[index].words[word / 64] >> word % 64 & 1;
    }
}

static bool is_worth_a_step(uint64_t offset)
{
    size_t index = guard_of(offset);
    uint64_t unmet = 0;
    for (size_t i = 0; i < PAGE / SD_WORD / 64; i++)
        unmet |= wire->guards[index].words[i] & ~progress[index].met[i];
    return unmet && !(has_met_any && wire->wants_first_read) &&
           progress[index].steps++ < STEP_LIMIT && __libc_single_threaded;
}

static void dirty(struct mapping *mapping, const void *address)
{
    if (mapping->is_shared && !(*state_of(mapping, address) & OPEN))
        track_range(SD_WIRE_DIRTY, offset_of(mapping, page_of(address)), PAGE);
    *state_of(mapping, address) |= OPEN;
}

void track_fault(struct mapping *mapping, const void *address, bool writes, ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    uint8_t *state = state_of(mapping, address);
    uint64_t offset = offset_of(mapping, address);
    struct access access =
        *state & GUARDED ? decode((const uint8_t *)registers[REG_RIP]) : (struct access){0};
    bool steps = access.size && lifted_count < LIFTED_LIMIT && is_worth_a_step(offset);
    if (writes)
        dirty(mapping, address);
    if (steps) {
        /* At the start of a page, the access may have begun in the page before. */
        track_range(access.overwrites && writes && mapping->is_shared && offset % PAGE
                        ? SD_WIRE_OVERWRITE
                        : SD_WIRE_READ,
                    offset, access.size);
        meet(offset, access.size);
        lifted[lifted_count++] = address;
        registers[REG_EFL] |= TRAP_FLAG;
    } else if (*state & GUARDED) {
        track_range(SD_WIRE_PAGE_READ, offset - offset % PAGE, PAGE);
        *state &= (uint8_t)~GUARDED;
    }
    protect(mapping, address, steps);
}

void track_release(struct mapping *mapping, const void *page, bool writes)
{
    if (writes)
        dirty(mapping, page);
    if (*state_of(mapping, page) & GUARDED)
        track_range(SD_WIRE_READ, offset_of(mapping, page), PAGE);
    *state_of(mapping, page) &= (uint8_t)~GUARDED;
    protect(mapping, page, false);
}

bool track_step(ucontext_t *context)
{
    if (lifted_count == 0)
        return false;
    while (lifted_count > 0) {
        const void *address = lifted[--lifted_count];
        protect(mapping_of(address), address, false);
    }
    context->uc_mcontext.gregs[REG_EFL] &= ~(greg_t)TRAP_FLAG;
    return true;
}

static void lift_part(struct part part, bool overwrites)
{
    struct mapping *mapping = part.mapping;
    track_range(overwrites && mapping->is_shared ? SD_WIRE_OVERWRITE : SD_WIRE_READ,
                offset_of(mapping, part.start), part.size);
    for (size_t done = 0, step; done < part.size; done += step) {
        const uint8_t *start = part.start + done;
        uint8_t state = *state_of(mapping, start);
        step = sd_until_boundary((uintptr_t)start, part.size - done, PAGE);
        if (overwrites)
            dirty(mapping, start);
        if (state & GUARDED)
            meet(offset_of(mapping, start), step);
        if (state & GUARDED || (overwrites && !(state & OPEN)))
            protect(mapping, start, true);
    }
}

/* With other threads about, a page cannot be lifted for one alone, so its access simply faults. */
void track_begin(const void *address, size_t size, bool overwrites)
{
    if (!__libc_single_threaded)
        return;
    for (struct part part = first_part(address, size); part.mapping; part = next_part(part))
        lift_part(part, overwrites);
}

void track_end(const void *address, size_t size)
{
    for (struct part part = first_part(address, size); part.mapping; part = next_part(part)) {
        for (const uint8_t *page = page_of(part.start); page < part.start + part.size;
             page += PAGE) {
            if (*state_of(part.mapping, page) & GUARDED)
                protect(part.mapping, page, false);
        }
    }
}
