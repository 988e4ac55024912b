/* The kernel's own accesses do not go through the page tables. So vmalloc is kmalloc, as it is
 * without an MMU. */
#include <linux/slab.h>
#include <linux/version.h>
#include <linux/vmalloc.h>

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 10, 0)
#define WRAP(name) __wrap_##name##_noprof
#else
#define WRAP(name) __wrap_##name
#endif

void *WRAP(__vmalloc)(unsigned long size, gfp_t flags)
{
    return kmalloc(size, (flags | __GFP_COMP) & ~__GFP_HIGHMEM);
}

void *WRAP(vmalloc)(unsigned long size)
{
    return WRAP(__vmalloc)(size, GFP_KERNEL);
}

void *WRAP(vzalloc)(unsigned long size)
{
    return WRAP(__vmalloc)(size, GFP_KERNEL | __GFP_ZERO);
}

void *WRAP(vmalloc_node)(unsigned long size, int node)
{
    return WRAP(vmalloc)(size);
}

void *WRAP(vzalloc_node)(unsigned long size, int node)
{
    return WRAP(vzalloc)(size);
}

void *WRAP(vmalloc_huge)(unsigned long size, gfp_t flags)
{
    return WRAP(__vmalloc)(size, flags);
}

void *WRAP(__vmalloc_node_range)(unsigned long size, unsigned long alignment, unsigned long start,
                                 unsigned long end, gfp_t flags, pgprot_t rights,
                                 unsigned long area_flags, int node, const void *caller)
{
    return WRAP(__vmalloc)(size, flags);
}

void __wrap_vfree(const void *block)
{
    kfree(block);
}
