/* The workload's shared mappings, on a machine with an MMU. A descriptor has at most one, which
 * lasts until it is closed or a call reaches beyond it. */
#include "port/linux.h"
#include "port/syscalls.h"

#include <errno.h>
#include <sys/mman.h>

#ifdef LINUX_HAS_MAPPINGS

enum {
    PAGE = 4096,
    GRAIN = 1 << 20,  /* A mapping begins and ends on a multiple of this. */
    FILE_LIMIT = 1024 /* The kernel's own for process 1. */
};

static struct mapping {
    unsigned long address;
    uint64_t offset;
    uint64_t size; /* 0 if there is none. */
} mappings[FILE_LIMIT];

int linux_unmap(sundew_handle file)
{
    struct mapping old = mappings[file];
    if (old.size == 0)
        return 0;
    mappings[file].size = 0;
    return KERNEL(sys_munmap(old.address, old.size));
}

/* The address of the range, or a negated error. */
static int64_t map(sundew_handle file, uint64_t offset, uint64_t length)
{
    struct mapping *mapping = &mappings[file];
    if (offset < mapping->offset || offset + length > mapping->offset + mapping->size) {
        uint64_t start = offset / GRAIN * GRAIN;
        uint64_t size = (offset + length - start + GRAIN - 1) / GRAIN * GRAIN;
        int64_t address = linux_unmap(file);
        if (address == 0)
            address = KERNEL_COUNT(
                sys_mmap_pgoff(0, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, start / PAGE));
        if (address < 0)
            return address;
        *mapping = (struct mapping){(unsigned long)address, start, size};
    }
    return (int64_t)(mapping->address + offset - mapping->offset);
}

int64_t linux_write_mapped(sundew_handle file, const void *data, size_t size, uint64_t offset)
{
    int64_t address = map(file, offset, size);
    if (address < 0)
        return address;
    int64_t result = KERNEL_COUNT(linux_store((unsigned long)address, data, size));
    /* A signal gives no cause. Sundew accepts this one only if the device is nearly full. */
    return result == -EFAULT ? -ENOSPC : result;
}

int linux_sync_mapped(sundew_handle file, uint64_t offset, uint64_t length)
{
    int64_t address = map(file, offset, length);
    if (address < 0)
        return (int)address;
    uint64_t head = offset % PAGE;
    return KERNEL(sys_msync((unsigned long)address - head, head + length, MS_SYNC));
}

#endif
