#ifndef _ASM_SUNDEW_PGTABLE_H
#define _ASM_SUNDEW_PGTABLE_H

#include <asm-generic/pgtable-nopmd.h>

#define PAGE_KERNEL __pgprot(0)
#define swapper_pg_dir ((pgd_t *)0)

/* Without an MMU, vmalloc is kmalloc. */
#define VMALLOC_START 0UL
#define VMALLOC_END (~0UL)

extern void *empty_zero_page;
#define ZERO_PAGE(address) virt_to_page(empty_zero_page)

#endif
