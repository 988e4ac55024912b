/* sim/record/pmem/preload/libpmem.c: libpmem, through which libpmemobj also works. */
#include "sim/record/pmem/preload/preload.h"

#include "models/formats/pmem.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

EXPORTED void pmem_flush(const void *address, size_t size)
{
    flush_range(address, size, CALLER);
}

EXPORTED void pmem_deep_flush(const void *address, size_t size)
    __attribute__((alias("pmem_flush")));

EXPORTED void pmem_drain(void)
{
    drain(CALLER);
}

EXPORTED void pmem_persist(const void *address, size_t size)
{
    flush_range(address, size, CALLER);
    drain(CALLER);
}

EXPORTED int msync(void *addr, size_t len, int flags)
{
    return addr == page_of(addr) ? sync_pages(addr, len, flags, CALLER)
                                 : (int)syscall(SYS_msync, addr, len, flags);
}

EXPORTED int pmem_msync(const void *address, size_t size)
{
    return sync_pages(address, size, MS_SYNC, CALLER);
}

EXPORTED int pmem_deep_drain(const void *address, size_t size)
{
    drain(CALLER);
    return mapping_of(address) ? 0 : HIDDEN(pmem_deep_drain)(address, size);
}

EXPORTED int pmem_deep_persist(const void *address, size_t size)
{
    flush_range(address, size, CALLER);
    drain(CALLER);
    return mapping_of(address) ? 0 : HIDDEN(pmem_deep_drain)(address, size);
}

/* The pool does, unless the user tells libpmem to deny it. */
static bool passes_for_pmem(const void *address)
{
    const char *forced = getenv(SD_IS_PMEM_VARIABLE);
    return mapping_of(address) && !(forced && strtol(forced, NULL, 10) == 0);
}

EXPORTED int pmem_is_pmem(const void *address, size_t size)
{
    return passes_for_pmem(address) || HIDDEN(pmem_is_pmem)(address, size);
}

/* A program that relied on this machine's eADR would fail under the model's caches. */
EXPORTED int pmem_has_auto_flush(void)
{
    return wire ? 0 : HIDDEN(pmem_has_auto_flush)();
}

EXPORTED void *pmem_map_file(const char *path, size_t size, int flags, mode_t mode, size_t *mapped,
                             int *is_pmem)
{
    void *start = HIDDEN(pmem_map_file)(path, size, flags, mode, mapped, is_pmem);
    if (is_pmem && passes_for_pmem(start))
        *is_pmem = 1;
    return start;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and whole lists. */
#define COPY_FUNCTIONS(name, source_type, source, value)                                           \
    EXPORTED void *name(void *destination, source_type from, size_t size, unsigned flags)          \
    {                                                                                              \
        return copy_range(destination, source, value, size, flags, CALLER);                        \
    }                                                                                              \
    EXPORTED void *name##_nodrain(void *destination, source_type from, size_t size)                \
    {                                                                                              \
        return copy_range(destination, source, value, size, NO_DRAIN, CALLER);                     \
    }                                                                                              \
    EXPORTED void *name##_persist(void *destination, source_type from, size_t size)                \
    {                                                                                              \
        return copy_range(destination, source, value, size, 0, CALLER);                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

COPY_FUNCTIONS(pmem_memcpy, const void *, from, 0)
COPY_FUNCTIONS(pmem_memmove, const void *, from, 0)
COPY_FUNCTIONS(pmem_memset, int, NULL, from)
