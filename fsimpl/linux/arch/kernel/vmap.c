/* xfs's large buffers, on a machine without an MMU. It allocates their pages in bulk, and then maps
 * them side by side. That can be done only for pages that lie side by side already. */
#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "machine.h"

/* Twice the largest record of xfs's log. */
#define BUFFER_LIMIT (512 << 10)

unsigned long allocate_side_by_side(gfp_t flags, int count, struct page **pages)
{
    char *memory = alloc_pages_exact(count * PAGE_SIZE, flags);

    if (!memory)
        return 0;
    for (int i = 0; i < count; i++)
        pages[i] = virt_to_page(memory + i * PAGE_SIZE);
    return count;
}

void *__wrap_vm_map_ram(struct page **pages, unsigned int count, int node)
{
    for (unsigned int i = 1; i < count; i++) {
        if (pages[i] != pages[0] + i)
            sundew_error("a machine without an MMU cannot map pages that lie apart");
    }
    return page_address(pages[0]);
}

void __wrap_vm_unmap_ram(const void *memory, unsigned int count)
{
}

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
#define KVMALLOC(prefix) prefix##__kvmalloc_node_noprof
#else
#define DECL_BUCKET_PARAMS(size, buckets) size_t size
#define PASS_BUCKET_PARAMS(size, buckets) size
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 10, 0)
#define KVMALLOC(prefix) prefix##kvmalloc_node_noprof
#else
#define KVMALLOC(prefix) prefix##kvmalloc_node
#endif
#endif

/* A mount goes through 2 MiB of the log twice, in the largest buffer that it can get. One that is
 * used again and again leaves much less to roll back. */
typeof(KVMALLOC()) KVMALLOC(__real_);
void *KVMALLOC(__wrap_)(DECL_BUCKET_PARAMS(size, buckets), gfp_t flags, int node)
{
    if (size > BUFFER_LIMIT && flags & __GFP_RETRY_MAYFAIL)
        return NULL;
    return KVMALLOC(__real_)(PASS_BUCKET_PARAMS(size, buckets), flags, node);
}
