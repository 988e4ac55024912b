#ifndef _ASM_SUNDEW_PM_PGALLOC_H
#define _ASM_SUNDEW_PM_PGALLOC_H

#include <linux/mm.h>

#include <asm-generic/pgalloc.h>

#define pgd_alloc(mm) ((pgd_t *)get_zeroed_page(GFP_KERNEL))
#define pmd_populate_kernel(mm, place, table) set_pmd(place, __pmd((unsigned long)(table)))
#define pmd_populate(mm, place, page) pmd_populate_kernel(mm, place, page_address(page))

/* No other CPU can be walking it. */
#define __pte_free_tlb(gather, page, address) pte_free((gather)->mm, page)

#endif
