/* The kernel's flushes and non-temporal copies, with the stores, flushes and fences that x86's
 * make. Sundew's own copies do the work, since they carry undecided bytes along.
 *
 * Only aligned pieces of 4 and 8 bytes can bypass the cache. The rest is cached, at either end. */
#include <linux/align.h>
#include <linux/libnvdimm.h>
#include <linux/minmax.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include <asm/cacheflush.h>

void sundew_flush(const void *address, unsigned long size);

struct copy {
    char *to;
    const char *from;
    size_t left;
};

static void advance(struct copy *copy, size_t size)
{
    *copy = (struct copy){copy->to + size, copy->from + size, copy->left - size};
}

static void copy_cached(struct copy *copy, size_t size)
{
    if (size > 0)
        memcpy(copy->to, copy->from, size);
    advance(copy, size);
}

static void copy_flushed(struct copy *copy, size_t size)
{
    char *start = copy->to;

    copy_cached(copy, size);
    arch_wb_cache_pmem(start, size);
}

/* Leaves less than 4 bytes, or starts unaligned with less than 8 and leaves them all. */
static void stream(struct copy *copy)
{
    size_t size = IS_ALIGNED((unsigned long)copy->to, 4) ? ALIGN_DOWN(copy->left, 4) : 0;

    if (size > 0)
        sundew_copy_nt(copy->to, copy->from, size);
    advance(copy, size);
}

static size_t head_of(const struct copy *copy, unsigned long alignment)
{
    return min_t(size_t, copy->left, -(unsigned long)copy->to % alignment);
}

void arch_wb_cache_pmem(void *address, size_t size)
{
    if (size > 0)
        sundew_flush(address, size);
}

void clflush_cache_range(void *address, unsigned int size)
{
    mb();
    arch_wb_cache_pmem(address, size);
    mb();
}

void arch_invalidate_pmem(void *address, size_t size)
{
    clflush_cache_range(address, size);
}

/* Both ends are flushed, and no fence follows. */
void __memcpy_flushcache(void *to, const void *from, size_t size)
{
    struct copy copy = {to, from, size};

    copy_flushed(&copy, head_of(&copy, 8));
    stream(&copy);
    copy_flushed(&copy, copy.left);
}

/* Neither end is flushed. It fences what it has streamed. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 4, 0)
size_t copy_to_nontemporal(void *to, const void *from, size_t size)
{
    struct copy copy = {to, from, size};
    bool ends_within_head = size < -(unsigned long)to % 4;

    copy_cached(&copy, head_of(&copy, 4));
    stream(&copy);
    if (!ends_within_head)
        wmb();
    copy_cached(&copy, copy.left);
    return 0;
}
#else
size_t copy_to_nontemporal(void *to, const void *from, size_t size)
{
    struct copy copy = {to, from, size};

    if (size >= 8)
        copy_cached(&copy, head_of(&copy, 8));
    stream(&copy);
    copy_cached(&copy, copy.left);
    wmb();
    return 0;
}
#endif

/* The line of each unaligned end is flushed, after the fence. */
size_t copy_from_user_flushcache(void *to, const void __user *from, size_t size)
{
    unsigned long start = (unsigned long)to;

    copy_to_nontemporal(to, from, size);
    if (size == 0 || (size == 4 && IS_ALIGNED(start, 4)))
        return 0;
    if (!IS_ALIGNED(start, 8))
        arch_wb_cache_pmem(to, 1);
    if (!IS_ALIGNED(start + size, 8))
        arch_wb_cache_pmem(to + size - 1, 1);
    return 0;
}
