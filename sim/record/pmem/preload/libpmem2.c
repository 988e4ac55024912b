/* sim/record/pmem/preload/libpmem2.c: libpmem2, which hands out its functions for each mapping. */
#include "sim/record/pmem/preload/preload.h"

struct pmem2_map;
typedef void function(void);

enum {
    GRANULARITY_PAGE = 2
};

void *pmem2_map_get_address(struct pmem2_map *map);
size_t pmem2_map_get_size(struct pmem2_map *map);
int pmem2_map_get_store_granularity(struct pmem2_map *map);

static bool maps_pool(struct pmem2_map *map)
{
    return mapping_of(HIDDEN(pmem2_map_get_address)(map));
}

static void flush(const void *address, size_t size)
{
    flush_range(address, size, CALLER);
}

static void fence(void)
{
    drain(CALLER);
}

static void persist(const void *address, size_t size)
{
    flush_range(address, size, CALLER);
    drain(CALLER);
}

static void *move(void *destination, const void *source, size_t size, unsigned flags)
{
    return copy_range(destination, source, 0, size, flags, CALLER);
}

static void *set(void *destination, int value, size_t size, unsigned flags)
{
    return copy_range(destination, NULL, value, size, flags, CALLER);
}

/* The library's own functions for a mapping with the granularity of pages come down to msync. */
static bool is_replaced(struct pmem2_map *map)
{
    return maps_pool(map) && HIDDEN(pmem2_map_get_store_granularity)(map) != GRANULARITY_PAGE;
}

#define GETTER(name, own)                                                                          \
    EXPORTED function *name(struct pmem2_map *map)                                                 \
    {                                                                                              \
        return is_replaced(map) ? (function *)(own) : HIDDEN(name)(map);                           \
    }

GETTER(pmem2_get_flush_fn, flush)
GETTER(pmem2_get_drain_fn, fence)
GETTER(pmem2_get_persist_fn, persist)
GETTER(pmem2_get_memcpy_fn, move)
GETTER(pmem2_get_memmove_fn, move)
GETTER(pmem2_get_memset_fn, set)

/* It makes the range durable, flushed or not. One that leaves the mapping is the library's to
 * refuse. */
EXPORTED int pmem2_deep_flush(struct pmem2_map *map, void *address, size_t size)
{
    size_t skipped = (uintptr_t)address - (uintptr_t)HIDDEN(pmem2_map_get_address)(map);
    size_t whole = HIDDEN(pmem2_map_get_size)(map);
    if (!is_replaced(map) || skipped > whole || size > whole - skipped)
        return HIDDEN(pmem2_deep_flush)(map, address, size);
    flush_range(address, size, CALLER);
    drain(CALLER);
    return 0;
}
