/* sim/record/pmem/preload/mappings.c: follows where the pool is mapped, and withholds rights to it.
 */
#include "sim/record/pmem/preload/preload.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAPPING_LIMIT = 64
};

static struct mapping mappings[MAPPING_LIMIT];
static size_t mapping_count;

bool is_pool(int descriptor)
{
    struct stat file;
    struct stat pool;
    return wire && fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) &&
           stat(wire->pool, &pool) == 0 && file.st_dev == pool.st_dev && file.st_ino == pool.st_ino;
}

struct mapping *mapping_of(const void *address)
{
    for (struct mapping *mapping = mappings; mapping < mappings + mapping_count; mapping++) {
        if (mapping->start && (uintptr_t)address - (uintptr_t)mapping->start < mapping->size &&
            !(*state_of(mapping, address) & GONE))
            return mapping;
    }
    return NULL;
}

struct part first_part(const void *address, size_t size)
{
    uintptr_t start = (uintptr_t)address;
    struct part first = {.range_end = size < UINTPTR_MAX - start ? start + size : UINTPTR_MAX};
    for (struct mapping *mapping = mappings; mapping < mappings + mapping_count; mapping++) {
        uintptr_t base = (uintptr_t)mapping->start;
        uintptr_t end = SD_MIN(base + mapping->size, first.range_end);
        uintptr_t from = SD_MAX(start, base);
        if (!mapping->start)
            continue;
        while (from < end && *state_of(mapping, (void *)from) & GONE)
            from = (uintptr_t)page_of((void *)from) + PAGE;
        if (from >= end || (first.mapping && from > (uintptr_t)first.start))
            continue;
        uintptr_t to = mapping->has_gaps ? from : end;
        while (to < end && !(*state_of(mapping, (void *)to) & GONE))
            to = (uintptr_t)page_of((void *)to) + PAGE;
        first = (struct part){.mapping = mapping,
                              .start = (void *)from,
                              .size = SD_MIN(to, end) - from,
                              .range_end = first.range_end};
    }
    return first;
}

struct part next_part(struct part part)
{
    const uint8_t *rest = part.start + part.size;
    return first_part(rest, part.range_end - (uintptr_t)rest);
}

static int rights_of(const struct mapping *mapping, uint8_t state)
{
    if (state & GUARDED)
        return PROT_NONE;
    bool is_watched = mapping->is_shared && wire->mode != SD_WIRE_PLAIN && !(state & OPEN);
    return is_watched && state & PROT_WRITE ? (state & WANTED & ~PROT_WRITE) | PROT_READ
                                            : state & WANTED;
}

static void set_rights(const void *start, size_t size, int rights)
{
    if (syscall(SYS_mprotect, start, size, rights) != 0)
        give_up("its pool is split into more regions than the system allows");
}

void protect(const struct mapping *mapping, const void *address, bool lifts)
{
    uint8_t state = *state_of(mapping, address);
    set_rights(page_of(address), PAGE, lifts ? state & WANTED : rights_of(mapping, state));
}

/* Sets the state of each page of the range, but for the bits in `kept`. */
static void restate(struct mapping *mapping, uintptr_t start, size_t size, uint8_t kept,
                    uint8_t added)
{
    uintptr_t base = (uintptr_t)mapping->start;
    uintptr_t end = start + size < base + mapping->size ? start + size : base + mapping->size;
    uintptr_t run = start > base ? start : base;
    for (uintptr_t page = run; page < end; page += PAGE) {
        uint8_t *state = state_of(mapping, (void *)page);
        uint8_t before = *state;
        *state = (before & kept) | added;
        if (page + PAGE < end && state[1] == before)
            continue;
        if (!(*state & GONE))
            set_rights((void *)run, page + PAGE - run, rights_of(mapping, *state));
        run = page + PAGE;
    }
}

static bool overlaps(const struct mapping *mapping, const void *start, size_t size)
{
    return mapping->start && (uintptr_t)start < (uintptr_t)mapping->start + mapping->size &&
           (uintptr_t)mapping->start < (uintptr_t)start + size;
}

static void change_range(const void *start, size_t size, uint8_t kept, uint8_t added)
{
    for (struct mapping *mapping = mappings; mapping < mappings + mapping_count; mapping++) {
        if (!overlaps(mapping, start, size))
            continue;
        lock();
        if (is_in_mode(SD_WIRE_RECORDING))
            record_changes(true);
        size_t pages = mapping->size / PAGE;
        if (added == GONE && (const uint8_t *)start <= mapping->start &&
            (const uint8_t *)start + size + PAGE > mapping->start + mapping->size) {
            mapping->start = NULL;
            syscall(SYS_munmap, mapping->states, pages);
        } else {
            mapping->has_gaps |= added == GONE;
            restate(mapping, (uintptr_t)start, size, kept, added);
        }
        unlock();
    }
}

static void adopt(void *start, size_t size, int rights, bool is_shared, uint64_t offset)
{
    lock();
    struct mapping *mapping = mappings;
    while (mapping < mappings + mapping_count && mapping->start)
        mapping++;
    size_t pages = (size + PAGE - 1) / PAGE;
    void *states = (void *)syscall(SYS_mmap, NULL, pages, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == mappings + MAPPING_LIMIT || states == MAP_FAILED)
        give_up("it maps the pool more than 64 times at once");
    *mapping = (struct mapping){.start = start,
                                .size = pages * PAGE,
                                .offset = offset,
                                .is_shared = is_shared,
                                .states = memset(states, rights & WANTED, pages)};
    mapping_count += mapping == mappings + mapping_count;
    wire->has_mapped |= is_shared || wire->mode != SD_WIRE_RECORDING;
    if (wire->mode != SD_WIRE_PLAIN) {
        catch_faults();
        set_rights(start, size, rights_of(mapping, *mapping->states));
    }
    if (wire->mode == SD_WIRE_TRACKING)
        track_mapping(mapping);
    list_modules();
    show_presence(USING_POOL);
    unlock();
}

static bool is_forbidden(int descriptor)
{
    struct stat file;
    return wire && wire->is_copy && fstat(descriptor, &file) == 0 &&
           file.st_dev == wire->forbidden[0] && file.st_ino == wire->forbidden[1];
}

EXPORTED void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    bool is_file = !(flags & MAP_ANONYMOUS);
    if (is_file && is_forbidden(fd))
        give_up("it maps the real pool, and not the copy that it was given");
    bool is_wanted = is_file && is_pool(fd);
    if (flags & MAP_FIXED)
        change_range(addr, len, 0, GONE);
    flags |= wire && wire->is_copy && is_file ? SD_WIRE_SEEN_MAPPING : 0;
    void *start = (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
    /* The pool passes for persistent memory, which alone grants MAP_SYNC. */
    if (start == MAP_FAILED && is_wanted && flags & MAP_SYNC)
        start = (void *)syscall(SYS_mmap, addr, len, prot,
                                (flags & ~MAP_SYNC & ~MAP_TYPE) | MAP_SHARED, fd, offset);
    if (start != MAP_FAILED && is_wanted)
        adopt(start, len, prot, flags & MAP_SHARED, (uint64_t)offset);
    return start;
}

EXPORTED void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
    __attribute__((alias("mmap")));

EXPORTED void *mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *target = flags & MREMAP_FIXED ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    const struct mapping *mapping = addr == page_of(addr) ? mapping_of(addr) : NULL;
    if (target)
        change_range(target, new_len, 0, GONE);
    if (!mapping)
        return (void *)syscall(SYS_mremap, addr, old_len, new_len, flags, target);
    int rights = *state_of(mapping, addr) & WANTED;
    bool is_shared = mapping->is_shared;
    uint64_t offset = offset_of(mapping, addr);
    change_range(addr, old_len, 0, GONE);
    set_rights(addr, old_len, rights); /* The kernel moves only what is all alike. */
    void *start = (void *)syscall(SYS_mremap, addr, old_len, new_len, flags, target);
    int saved = errno;
    adopt(start == MAP_FAILED ? addr : start, start == MAP_FAILED ? old_len : new_len, rights,
          is_shared, offset);
    errno = saved;
    return start;
}

EXPORTED int munmap(void *addr, size_t len)
{
    if (addr == page_of(addr))
        change_range(addr, len, 0, GONE);
    return (int)syscall(SYS_munmap, addr, len);
}

EXPORTED int mprotect(void *addr, size_t len, int prot)
{
    if (meets_pool(addr, len) && is_in_mode(SD_WIRE_RECORDING))
        record_changes(true);
    int result = (int)syscall(SYS_mprotect, addr, len, prot);
    if (result == 0)
        change_range(addr, len, (uint8_t)~WANTED, (uint8_t)(prot & WANTED));
    return result;
}
