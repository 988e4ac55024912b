/* Finds uses of freed slab objects. A freed object is poisoned and held back, and reaches the
 * allocator only after QUARANTINE_SIZE others have been freed. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "../../../mm/slab.h"

#include "machine.h"

#define QUARANTINE_SIZE 256

static struct held {
    struct kmem_cache *cache;
    void *object; /* NULL in an empty place. */
} quarantine[QUARANTINE_SIZE];
static unsigned int oldest;
static bool is_watching;

typeof(kfree) __real_kfree;
typeof(kmem_cache_free) __real_kmem_cache_free;
typeof(kmem_cache_destroy) __real_kmem_cache_destroy;

void linux_watch_slabs(void)
{
    is_watching = true;
}

/* Unlike a load, a copy leaves an undecided byte undecided. */
static void fault_if_freed(const void *object)
{
    static char first_byte;

    memcpy(&first_byte, object, 1);
}

/* NULL unless it is an object that `release` will unpoison. */
static struct kmem_cache *watched_cache(const void *object)
{
    struct slab *slab = is_watching && !ZERO_OR_NULL_PTR(object) ? virt_to_slab(object) : NULL;

    return slab ? slab->slab_cache : NULL;
}

/* These two are for compat/linux/slab.h. */
void *linux_guard_slack(void *object, size_t size)
{
    struct kmem_cache *cache = watched_cache(object);

    if (cache && size < cache->object_size)
        sundew_poison(object + size, cache->object_size - size);
    return object;
}

void *linux_open_slack(const void *object)
{
    struct kmem_cache *cache = watched_cache(object);

    if (cache) {
        fault_if_freed(object);
        sundew_unpoison(object, cache->object_size);
    }
    return (void *)object;
}

static void release(struct held *held)
{
    if (!held->object)
        return;
    sundew_unpoison(held->object, held->cache->size);
    __real_kmem_cache_free(held->cache, held->object);
    held->object = NULL;
}

static void hold(struct kmem_cache *cache, void *object)
{
    struct held *place = &quarantine[oldest++ % QUARANTINE_SIZE];

    fault_if_freed(object);
    release(place);
    *place = (struct held){cache, object};
    sundew_poison(object, cache->size);
}

void __wrap_kmem_cache_free(struct kmem_cache *cache, void *object)
{
    /* Readers under RCU may still look at the objects of such a cache. */
    if (is_watching && !(cache->flags & SLAB_TYPESAFE_BY_RCU))
        hold(cache, object);
    else
        __real_kmem_cache_free(cache, object);
}

void __wrap_kfree(const void *object)
{
    struct slab *slab = ZERO_OR_NULL_PTR(object) ? NULL : virt_to_slab(object);

    if (slab)
        __wrap_kmem_cache_free(slab->slab_cache, (void *)object);
    else
        __real_kfree(object);
}

void __wrap_kmem_cache_destroy(struct kmem_cache *cache)
{
    for (struct held *held = quarantine; held < quarantine + QUARANTINE_SIZE; held++) {
        if (held->cache == cache)
            release(held);
    }
    __real_kmem_cache_destroy(cache);
}
