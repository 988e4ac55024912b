/* sim/record/pmem/preload/persist.c: flushes, fences and copies, whichever library was asked for
 * them. */
#include "sim/record/pmem/preload/preload.h"

#include <emmintrin.h>
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_real(void)
{
    return !wire || !wire->is_copy;
}

static void note_path(const void *caller)
{
    if (is_in_mode(SD_WIRE_TRACKING))
        track_range(SD_WIRE_PATH_STEP, (uintptr_t)caller % PAGE, 0);
}

static void really_flush(const void *address, size_t size)
{
    for (uintptr_t line = (uintptr_t)address / SD_LINE * SD_LINE;
         is_real() && size > 0 && line < (uintptr_t)address + size; line += SD_LINE)
        _mm_clflush((const void *)line);
}

void flush_range(const void *address, size_t size, const void *caller)
{
    int saved = errno;
    note_path(caller);
    if (is_in_mode(SD_WIRE_RECORDING) && meets_pool(address, size))
        record_range(address, size, describe(SD_WIRE_CLWB, caller));
    really_flush(address, size);
    errno = saved;
}

void drain(const void *caller)
{
    int saved = errno;
    if (is_in_mode(SD_WIRE_RECORDING) && wire->has_mapped)
        record_event(describe(SD_WIRE_FENCE, caller));
    _mm_sfence();
    errno = saved;
}

int sync_pages(const void *address, size_t size, int flags, const void *caller)
{
    const uint8_t *start = page_of(address);
    size = (size + (size_t)((const uint8_t *)address - start) + PAGE - 1) / PAGE * PAGE;
    bool is_of_pool = meets_pool(start, size);
    if (is_of_pool && flags & MS_SYNC) {
        /* The rest of the range need not be mapped. */
        for (struct part part = first_part(start, size); part.mapping; part = next_part(part))
            flush_range(part.start, part.size, caller);
        drain(caller);
    }
    return is_of_pool && wire->is_copy ? 0 : (int)syscall(SYS_msync, start, size, flags);
}

/* Non-temporal stores stand for both kinds that the libraries may pick, as they do in
 * sim/machine/pm.c. */
void *copy_range(void *destination, const void *source, int value, size_t size, unsigned flags,
                 const void *caller)
{
    int saved = errno;
    bool is_cached = flags & (TEMPORAL | WRITE_BACK | NO_FLUSH);
    bool tracks = is_in_mode(SD_WIRE_TRACKING) && size > 0;
    note_path(caller);
    if (is_in_mode(SD_WIRE_RECORDING) && meets_pool(destination, size)) {
        struct sd_wire_record record =
            describe(is_cached ? SD_WIRE_STORE : SD_WIRE_NT_STORE, caller);
        record.flags |= SD_WIRE_BULK;
        record_store(destination, size, record);
    }
    if (tracks) {
        track_begin(source, size, false);
        track_begin(destination, size, true);
    }
    if (size > 0 && source)
        memmove(destination, source, size);
    else if (size > 0)
        memset(destination, value, size);
    if (tracks) {
        track_end(source, size);
        track_end(destination, size);
    }
    if (!is_cached)
        really_flush(destination, size);
    else if (!(flags & NO_FLUSH))
        flush_range(destination, size, caller);
    if (!(flags & (NO_DRAIN | NO_FLUSH)))
        drain(caller);
    errno = saved;
    return destination;
}
