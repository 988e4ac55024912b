/* sim/record/pmem/preload/record.c: logs every change to the pool.
 *
 * The pool is write-protected. A fault *opens* a page and takes a copy of it. Before each event the
 * open pages are compared with their copies, which finds what code without hooks has stored. */
#include "sim/record/pmem/preload/preload.h"

#include "models/formats/pmem.h"
#include "sim/machine/instruction.h"

#include <errno.h>
#include <string.h>

enum {
    OPEN_LIMIT = SD_CHANGED_BYTE_LIMIT / PAGE,
    IDLE_LIMIT = 64 /* Comparing a page this often costs about as much as a fault. */
};

struct open_page {
    struct mapping *mapping;
    uint8_t *start;
    unsigned idle;
};

static struct open_page pages[OPEN_LIMIT];
static uint8_t copies[OPEN_LIMIT][PAGE];
static size_t page_count;

static struct {
    const uint8_t *address; /* NULL if there is none. */
    size_t size;
    struct sd_wire_record record;
} noted;
static PER_THREAD bool has_noted;

static bool is_recorded(const void *address, size_t size)
{
    for (struct part part = first_part(address, size); part.mapping; part = next_part(part)) {
        if (part.mapping->is_shared)
            return true;
    }
    return false;
}

static void emit_parts(struct sd_wire_record record, const void *address, size_t size)
{
    for (struct part part = first_part(address, size); part.mapping; part = next_part(part)) {
        record.offset = offset_of(part.mapping, part.start);
        record.size = part.size;
        if (part.mapping->is_shared)
            emit(&record, record.kind <= SD_WIRE_CHANGE ? part.start : NULL);
    }
}

static void commit_noted(void)
{
    const uint8_t *start = noted.address;
    if (!start)
        return;
    const uint8_t *end = start + noted.size;
    noted.address = NULL;
    emit_parts(noted.record, start, noted.size);
    for (size_t i = 0; i < page_count; i++) {
        const uint8_t *from = start > pages[i].start ? start : pages[i].start;
        const uint8_t *to = end < pages[i].start + PAGE ? end : pages[i].start + PAGE;
        if (from < to) {
            memcpy(copies[i] + (from - pages[i].start), from, (size_t)(to - from));
            pages[i].idle = 0;
        }
    }
}

static void compare(struct open_page *page, uint8_t *copy, struct sd_wire_record record)
{
    page->idle++;
    if (memcmp(copy, page->start, PAGE) == 0)
        return;
    page->idle = 0;
    record.kind = SD_WIRE_CHANGE;
    record.flags = 0;
    record.printed = 0; /* The store may have come before the latest print. */
    record.size = SD_LINE;
    for (size_t line = 0; line < PAGE; line += SD_LINE) {
        if (memcmp(copy + line, page->start + line, SD_LINE) == 0)
            continue;
        record.offset = offset_of(page->mapping, page->start + line);
        emit(&record, memcpy(copy + line, page->start + line, SD_LINE));
    }
}

/* The changes are given the place of the event that follows them. */
static void catch_up(bool closes, struct sd_wire_record next)
{
    commit_noted();
    for (size_t i = 0; i < page_count;) {
        struct open_page *page = &pages[i];
        bool is_closing = closes || page->idle >= IDLE_LIMIT;
        if (is_closing) {
            *state_of(page->mapping, page->start) &= (uint8_t)~OPEN;
            protect(page->mapping, page->start, false);
        }
        compare(page, copies[i], next);
        if (!is_closing) {
            i++;
            continue;
        }
        *page = pages[--page_count];
        memmove(copies[i], copies[page_count], PAGE);
    }
}

void record_changes(bool closes)
{
    lock();
    catch_up(closes, (struct sd_wire_record){.command = lines_read()});
    unlock();
}

void record_fault(struct mapping *mapping, const void *address)
{
    if (*state_of(mapping, address) & OPEN || !mapping->is_shared)
        return;
    if (page_count == OPEN_LIMIT)
        record_changes(true);
    pages[page_count] = (struct open_page){.mapping = mapping, .start = page_of(address)};
    memcpy(copies[page_count++], page_of(address), PAGE);
    emit(&(struct sd_wire_record){.kind = SD_WIRE_OPENED,
                                  .offset = offset_of(mapping, page_of(address)),
                                  .size = sd_wire_page_hash(copies[page_count - 1])},
         NULL);
    *state_of(mapping, address) |= OPEN;
    protect(mapping, address, false);
}

void record_open(struct part part)
{
    const uint8_t *first = page_of(part.start);
    size_t count =
        SD_MIN((size_t)(part.start + part.size - first + PAGE - 1) / PAGE, (size_t)OPEN_LIMIT);
    commit_noted();
    if (page_count + count > OPEN_LIMIT)
        record_changes(true);
    for (size_t i = 0; i < page_count; i++) {
        if ((uintptr_t)pages[i].start - (uintptr_t)first < count * PAGE)
            pages[i].idle = 0;
    }
    for (size_t i = 0; i < count; i++)
        record_fault(part.mapping, first + i * PAGE);
}

void record_store(const void *address, size_t size, struct sd_wire_record record)
{
    if (!is_recorded(address, size))
        return;
    if (!(record.flags & SD_WIRE_BY_LIBRARY) && is_in_transaction())
        record.flags |= SD_WIRE_IN_TRANSACTION;
    lock();
    catch_up(false, record);
    noted.address = address;
    noted.size = size;
    noted.record = record;
    has_noted = true;
    unlock();
}

void record_event(struct sd_wire_record record)
{
    lock();
    catch_up(false, record);
    emit(&record, NULL);
    unlock();
}

void record_range(const void *address, size_t size, struct sd_wire_record record)
{
    if (!is_recorded(address, size))
        return;
    lock();
    catch_up(false, record);
    emit_parts(record, address, size);
    unlock();
}

/* Reads the thread's last store now, before code without hooks can overwrite it. */
static void settle(void)
{
    if (!has_noted)
        return;
    lock();
    commit_noted();
    unlock();
    has_noted = false;
}

/* What code from `sundew cc --program` calls. True if it has recorded something. */
EXPORTED bool sundew_pmem_hook(const void *address, size_t size, unsigned does, const void *caller);

bool sundew_pmem_hook(const void *address, size_t size, unsigned does, const void *caller)
{
    bool is_fence =
        does == SD_DOES_FENCE || does == SD_DOES_FULL_FENCE || does == SD_DOES_LOCKED_UPDATE;
    if (!is_in_mode(SD_WIRE_RECORDING))
        return false;
    if (!wire->has_hooks)
        wire->has_hooks = true;
    if (does == SD_DOES_RETURN)
        settle();
    if (does == SD_DOES_RETURN ||
        (is_fence ? !wire->has_mapped : !meets_pool(address, SD_MAX(size, (size_t)1))))
        return false;
    int saved = errno;
    struct sd_wire_record record = describe(SD_WIRE_FENCE, caller);
    record.flags |= does == SD_DOES_LOCKED_UPDATE ? SD_WIRE_LOCKED : 0;
    if (is_fence)
        record_event(record);
    if (does == SD_DOES_CLWB || does == SD_DOES_CLFLUSH) {
        record.kind = does == SD_DOES_CLWB ? SD_WIRE_CLWB : SD_WIRE_CLFLUSH;
        record_range(address, 1, record);
    } else if (does >= SD_DOES_STORE && does <= SD_DOES_NT_STORE) {
        record.kind = does == SD_DOES_NT_STORE ? SD_WIRE_NT_STORE : SD_WIRE_STORE;
        record_store(address, size, record);
    }
    errno = saved;
    return true;
}
