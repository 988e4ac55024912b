#ifndef _ASM_SUNDEW_PAGE_H
#define _ASM_SUNDEW_PAGE_H

#include <linux/const.h>

#define PAGE_SHIFT 12
#define PAGE_SIZE (_AC(1, UL) << PAGE_SHIFT)
#define PAGE_MASK (~(PAGE_SIZE - 1))

#ifndef __ASSEMBLY__

/* RAM is a global, so Sundew rolls it back like any other. Physical addresses index it. */
#define RAM_SIZE (64UL << 20)
extern char ram[RAM_SIZE];

#define PAGE_OFFSET ((unsigned long)ram)
#define __pa(address) ((unsigned long)(address)-PAGE_OFFSET)
#define __va(physical) ((void *)((unsigned long)(physical) + PAGE_OFFSET))
#define virt_to_pfn(address) (__pa(address) >> PAGE_SHIFT)
#define pfn_to_virt(pfn) __va((unsigned long)(pfn) << PAGE_SHIFT)
#define virt_to_page(address) pfn_to_page(virt_to_pfn(address))
#define page_to_phys(page) (page_to_pfn(page) << PAGE_SHIFT)
#define pfn_valid(pfn) ((unsigned long)(pfn) < RAM_SIZE >> PAGE_SHIFT)
#define virt_addr_valid(address) (__pa(address) < RAM_SIZE)

struct page;
#define HAVE_ARCH_FREE_PAGE
void arch_free_page(struct page *page, int order);

#define clear_page(page) memset(page, 0, PAGE_SIZE)
#define copy_page(to, from) memcpy(to, from, PAGE_SIZE)
#define clear_user_page(to, address, page) clear_page(to)
#define copy_user_page(to, from, address, page) copy_page(to, from)

/* There are no page tables, but generic headers name their types. One stands in for them all. */
typedef struct no_page_table {
    unsigned long bits;
} pte_t, pgd_t, pgprot_t, *pgtable_t;

#define __pte(number) ((struct no_page_table){number})
#define __pgd __pte
#define __pgprot __pte
#define pte_val(entry) ((entry).bits)
#define pgd_val pte_val
#define pgprot_val pte_val

#include <asm-generic/getorder.h>
#include <asm-generic/memory_model.h>

#endif

#endif
