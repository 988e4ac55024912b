/* sim/pmem/preload/libpmem2.c: libpmem2, which hands out its functions for each mapping. */
#include "sim/pmem/preload/preload.h"

struct pmem2_map;
typedef void function(void);

void *pmem2_map_get_address(struct pmem2_map *map);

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

#define GETTER(name, own)                                                                          \
    EXPORTED function *name(struct pmem2_map *map)                                                 \
    {                                                                                              \
        return maps_pool(map) ? (function *)(own) : HIDDEN(name)(map);                             \
    }

GETTER(pmem2_get_flush_fn, flush)
GETTER(pmem2_get_drain_fn, fence)
GETTER(pmem2_get_persist_fn, persist)
GETTER(pmem2_get_memcpy_fn, move)
GETTER(pmem2_get_memmove_fn, move)
GETTER(pmem2_get_memset_fn, set)

/* It makes what is already persistent more so. */
EXPORTED int pmem2_deep_flush(struct pmem2_map *map, void *address, size_t size)
{
    return maps_pool(map) ? 0 : HIDDEN(pmem2_deep_flush)(map, address, size);
}
