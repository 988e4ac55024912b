/* xfs allocates the pages of a large buffer in bulk, and then maps them side by side. Without an
 * MMU, that can be done only for pages that lie side by side already. So bulk allocations do. */
#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "machine.h"

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 10, 0)
#define BULK(prefix) prefix##alloc_pages_bulk_noprof
#else
#define BULK(prefix) prefix##__alloc_pages_bulk
#endif

/* Returns how many places of the array are filled. The pages can be freed one by one. */
typeof(BULK()) BULK(__real_);
unsigned long BULK(__wrap_)(gfp_t flags, int node, nodemask_t *nodes, int count,
                            struct list_head *list, struct page **pages)
{
    char *memory;

    if (!pages || count < 2 || memchr_inv(pages, 0, count * sizeof *pages))
        return BULK(__real_)(flags, node, nodes, count, list, pages);
    memory = alloc_pages_exact(count * PAGE_SIZE, flags);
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
