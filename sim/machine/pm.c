/* sim/machine/pm.c: sundew/pm.h, sundew/runtime.h and libpmem, as a port sees them. */
#include "models/reference/call.h"
#include "sim/machine/checksums.h"
#include "sim/machine/event_log.h"
#include "sim/machine/imports.h"
#include "sim/machine/watch.h"

#include <sundew/compat/libpmem.h>

#include <string.h>

static const struct sd_store streaming = {.kind = SD_NT_STORE, .grain = SD_WORD};
static const struct sd_store bulk = {.kind = SD_STORE, .grain = 0};

static void flush(const void *address, size_t size)
{
    sd_record_flush(SD_CLWB, address, size);
}

static void flush_in_order(const void *address, size_t size)
{
    sd_record_flush(SD_CLFLUSH, address, size);
}

static int fence(void)
{
    sd_record_fence(false);
    return 0;
}

static int persist(const void *address, size_t size)
{
    flush(address, size);
    return fence();
}

static void copy_nt(void *destination, const void *source, size_t size)
{
    sd_memory_copy(destination, source, size, streaming);
}

static void set(void *destination, int byte, size_t size, struct sd_store how)
{
    sd_memory_overwrite(destination, size, how);
    if (size > 0)
        memset(destination, byte, size);
}

static void set_nt(void *destination, int byte, size_t size)
{
    set(destination, byte, size, streaming);
}

static void store16(void *destination, uint64_t low, uint64_t high)
{
    const uint64_t words[] = {low, high};
    if ((uintptr_t)destination % sizeof words != 0)
        sd_run_fault(SD_FAULT_CRASH, "cmpxchg16b on an address that is not 16-aligned");
    sd_threads_drain();
    sd_record_fence(true);
    sd_threads_atomic(sd_offset(destination), sizeof words);
    sd_watch.is_announced = sd_watch.is_concurrent;
    sd_memory_overwrite(destination, sizeof words,
                        (struct sd_store){.kind = SD_STORE, .grain = sizeof words, .locked = true});
    memcpy(destination, words, sizeof words);
}

/* libpmem picks cached or non-temporal stores by size and platform. Unless told otherwise, the
 * latter stand in for both, because they allow every crash state that the former do. */
static struct sd_store pmem_stores(unsigned flags)
{
    if (flags & (PMEM_F_MEM_TEMPORAL | PMEM_F_MEM_WB | PMEM_F_MEM_NOFLUSH))
        return bulk;
    return (struct sd_store){.kind = SD_NT_STORE, .grain = 0};
}

static void *finish_pmem(void *destination, size_t size, unsigned flags)
{
    if (flags & PMEM_F_MEM_NOFLUSH)
        return destination;
    if (pmem_stores(flags).kind == SD_STORE)
        flush(destination, size);
    if (!(flags & PMEM_F_MEM_NODRAIN))
        fence();
    return destination;
}

static void *pmem_copy(void *destination, const void *source, size_t size, unsigned flags)
{
    sd_memory_copy(destination, source, size, pmem_stores(flags));
    return finish_pmem(destination, size, flags);
}

static void *pmem_copy_nodrain(void *destination, const void *source, size_t size)
{
    return pmem_copy(destination, source, size, PMEM_F_MEM_NODRAIN);
}

static void *pmem_copy_persist(void *destination, const void *source, size_t size)
{
    return pmem_copy(destination, source, size, 0);
}

static void *pmem_set(void *destination, int byte, size_t size, unsigned flags)
{
    set(destination, byte, size, pmem_stores(flags));
    return finish_pmem(destination, size, flags);
}

static void *pmem_set_nodrain(void *destination, int byte, size_t size)
{
    return pmem_set(destination, byte, size, PMEM_F_MEM_NODRAIN);
}

static void *pmem_set_persist(void *destination, int byte, size_t size)
{
    return pmem_set(destination, byte, size, 0);
}

static int is_pmem(const void *address, size_t size)
{
    uint64_t offset = sd_offset(address) - SD_DEVICE_START;
    return offset < sd_memory.device_size && size <= sd_memory.device_size - offset;
}

static uint32_t now(void)
{
    return sd_stamp_time(sd_run.stamp);
}

static unsigned cpu(unsigned cpu_count)
{
    if (cpu_count == 0)
        return 0;
    return (sd_run.cpu ? sd_run.cpu - 1 : sd_run.stamp) % cpu_count;
}

const struct sd_import sd_pm_imports[] = {
    SD_IMPORT("sundew_flush", flush),
    SD_IMPORT("sundew_clflush", flush_in_order),
    SD_IMPORT("sundew_fence", fence),
    SD_IMPORT("sundew_persist", persist),
    SD_IMPORT("sundew_copy_nt", copy_nt),
    SD_IMPORT("sundew_set_nt", set_nt),
    SD_IMPORT("sundew_store16", store16),
    SD_IMPORT("sundew_now", now),
    SD_IMPORT("sundew_cpu", cpu),
    SD_IMPORT("sundew_crc32c", sd_crc32c),
    SD_IMPORT("sundew_label", sd_record_label),
    SD_IMPORT("pmem_flush", flush),
    SD_IMPORT("pmem_deep_flush", flush),
    SD_IMPORT("pmem_drain", fence),
    SD_IMPORT("pmem_deep_drain", fence),
    SD_IMPORT("pmem_persist", persist),
    SD_IMPORT("pmem_deep_persist", persist),
    SD_IMPORT("pmem_msync", persist),
    SD_IMPORT("pmem_is_pmem", is_pmem),
    SD_IMPORT("pmem_memcpy", pmem_copy),
    SD_IMPORT("pmem_memmove", pmem_copy),
    SD_IMPORT("pmem_memset", pmem_set),
    SD_IMPORT("pmem_memcpy_nodrain", pmem_copy_nodrain),
    SD_IMPORT("pmem_memmove_nodrain", pmem_copy_nodrain),
    SD_IMPORT("pmem_memset_nodrain", pmem_set_nodrain),
    SD_IMPORT("pmem_memcpy_persist", pmem_copy_persist),
    SD_IMPORT("pmem_memmove_persist", pmem_copy_persist),
    SD_IMPORT("pmem_memset_persist", pmem_set_persist),
    {0},
};
