/* Makes allocations fail, for --faults. The slab allocator asks through fallible-slab.h, and the
 * entries of the page allocator are wrapped. vmalloc and the like end in one of the two. */
#include <linux/gfp.h>

#include "machine.h"

/* mempool_alloc asks so, and would only turn to its reserve. */
#define FOR_A_MEMPOOL (__GFP_NOMEMALLOC | __GFP_NORETRY | __GFP_NOWARN)

/* Documentation/core-api/memory-allocation.rst lets all but __GFP_NOFAIL fail, even small ones. */
bool machine_fails_allocation(gfp_t flags)
{
    if (flags & __GFP_NOFAIL || (flags & FOR_A_MEMPOOL) == FOR_A_MEMPOOL ||
        !sundew_allocation_fails())
        return false;
    machine_note_error();
    return true;
}

/* The allocator's own functions, of which these names are macros from 6.10 on. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 10, 0)
#define ALLOCATE_PAGES(prefix) prefix##__alloc_pages_noprof
#define ALLOCATE_FOLIO(prefix) prefix##__folio_alloc_noprof
#define ALLOCATE_MANY(prefix) prefix##alloc_pages_bulk_noprof
#define GET_PAGES(prefix) prefix##get_free_pages_noprof
#define GET_ZEROED_PAGE(prefix) prefix##get_zeroed_page_noprof
#else
#define ALLOCATE_PAGES(prefix) prefix##__alloc_pages
#define ALLOCATE_FOLIO(prefix) prefix##__folio_alloc
#define ALLOCATE_MANY(prefix) prefix##__alloc_pages_bulk
#define GET_PAGES(prefix) prefix##__get_free_pages
#define GET_ZEROED_PAGE(prefix) prefix##get_zeroed_page
#endif

typeof(ALLOCATE_PAGES()) ALLOCATE_PAGES(__real_);
struct page *ALLOCATE_PAGES(__wrap_)(gfp_t flags, unsigned int order, int node, nodemask_t *nodes)
{
    if (machine_fails_allocation(flags))
        return NULL;
    return ALLOCATE_PAGES(__real_)(flags, order, node, nodes);
}

typeof(ALLOCATE_FOLIO()) ALLOCATE_FOLIO(__real_);
struct folio *ALLOCATE_FOLIO(__wrap_)(gfp_t flags, unsigned int order, int node, nodemask_t *nodes)
{
    if (machine_fails_allocation(flags))
        return NULL;
    return ALLOCATE_FOLIO(__real_)(flags, order, node, nodes);
}

/* Weak, since only a port that maps pages has it. */
__weak typeof(allocate_side_by_side) allocate_side_by_side;

/* The result counts the pages that the array held already. */
typeof(ALLOCATE_MANY()) ALLOCATE_MANY(__real_);
unsigned long ALLOCATE_MANY(__wrap_)(gfp_t flags, int node, nodemask_t *nodes, int count,
                                     struct list_head *list, struct page **array)
{
    int held = 0;

    while (array && held < count && array[held])
        held++;
    if (held < count && machine_fails_allocation(flags))
        return held;
    if (allocate_side_by_side && array && held == 0 && count > 1)
        return allocate_side_by_side(flags, count, array);
    return ALLOCATE_MANY(__real_)(flags, node, nodes, count, list, array);
}

typeof(GET_PAGES()) GET_PAGES(__real_);
unsigned long GET_PAGES(__wrap_)(gfp_t flags, unsigned int order)
{
    return machine_fails_allocation(flags) ? 0 : GET_PAGES(__real_)(flags, order);
}

typeof(GET_ZEROED_PAGE()) GET_ZEROED_PAGE(__real_);
unsigned long GET_ZEROED_PAGE(__wrap_)(gfp_t flags)
{
    return machine_fails_allocation(flags) ? 0 : GET_ZEROED_PAGE(__real_)(flags);
}
