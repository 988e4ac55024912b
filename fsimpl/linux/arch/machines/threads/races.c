/* Tells Sundew which accesses cannot race, or are meant to. */
#include <linux/fs_struct.h>
#include <linux/kmsan.h>
#include <linux/mm.h>
#include <linux/percpu_counter.h>
#include <linux/swap.h>
#include <linux/wait.h>

#include <asm/sections.h>

#include "../../../../fs/mount.h"
#include "../../../../mm/slab.h"

#include "threads.h"

#define BETWEEN_PARTS(name)                                                                        \
    __section(".between." #name) void name(void)                                                   \
    {                                                                                              \
    }

BETWEEN_PARTS(unwatched_code)
BETWEEN_PARTS(file_system_code)
BETWEEN_PARTS(other_code)

void races_begin(void)
{
    const struct sundew_processor processor = {.task = (void **)&cpu_state.task,
                                               .is_atomic = &cpu_state.is_atomic,
                                               .focus = {file_system_code, other_code},
                                               .unwatched = {unwatched_code, file_system_code}};

    sundew_use_processor(&processor);
    sundew_statistic(&cpu_state, sizeof cpu_state);
    sundew_statistic(__per_cpu_start, __per_cpu_end - __per_cpu_start);

    /* A CPU's caches of buffers and pages would hand them from task to task, with only a switch to
     * order that. Page migration turns them off in the same way. */
    atomic_inc(&lru_disable_count);
}

/* ---- What the kernel tells KCSAN ---- */

void races_intended(int change)
{
    sundew_overlook_accesses(change);
}

void races_retried(int load_count)
{
    sundew_overlook_loads(load_count);
}

int races_begin_condition(void)
{
    return sundew_set_reading(SUNDEW_AWAITED);
}

void races_end_condition(int before)
{
    sundew_set_reading(before);
}

/* ---- Allocators ---- */

void races_forget_object(struct kmem_cache *cache, void *object)
{
    if (object)
        sundew_forget_accesses(object, cache->object_size);
}

void races_forget_pages(struct page *page, unsigned int order)
{
    if (!page)
        return;
    sundew_forget_accesses(page, sizeof *page << order);
    sundew_forget_accesses(page_address(page), PAGE_SIZE << order);
}

/* ---- What each CPU would have for itself ---- */

struct percpu_counter *races_allowed_on(struct percpu_counter *counters, unsigned int count)
{
    sundew_statistic(counters, count * sizeof *counters);
    return counters;
}

void races_allowed_on_root(void)
{
    struct mount *root = real_mount(current->fs->root.mnt);

    sundew_statistic(&root->mnt_count, sizeof root->mnt_count);
    sundew_statistic(&root->mnt_writers, sizeof root->mnt_writers);
}

static void *allow_races(void *memory, size_t size)
{
    if (memory)
        sundew_statistic(memory, size);
    return memory;
}

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 10, 0)
typeof(pcpu_alloc_noprof) __real_pcpu_alloc_noprof;
void *__wrap_pcpu_alloc_noprof(size_t size, size_t alignment, bool is_reserved, gfp_t flags)
{
    return allow_races(__real_pcpu_alloc_noprof(size, alignment, is_reserved, flags), size);
}
#else
typeof(__alloc_percpu_gfp) __real___alloc_percpu_gfp;
void *__wrap___alloc_percpu_gfp(size_t size, size_t alignment, gfp_t flags)
{
    return allow_races(__real___alloc_percpu_gfp(size, alignment, flags), size);
}

void *__wrap___alloc_percpu(size_t size, size_t alignment)
{
    return __wrap___alloc_percpu_gfp(size, alignment, GFP_KERNEL);
}
#endif
