#ifndef _ASM_SUNDEW_PM_PAGE_H
#define _ASM_SUNDEW_PM_PAGE_H

/* Here a page table is a page. The device lies above RAM, so __pa and __va serve it too. */
#define pgtable_t plain_pgtable_t
#include_next <asm/page.h>
#undef pgtable_t

#ifndef __ASSEMBLY__
typedef struct page *pgtable_t;
#endif

#endif
