#ifndef _ASM_SUNDEW_PM_PGTABLE_H
#define _ASM_SUNDEW_PM_PGTABLE_H

/* Two levels of 512 entries. An upper entry is the address of a table, and a lower one is a
 * physical address with the bits below. mmu.c does with them what a processor would. */
#include <asm-generic/pgtable-nopmd.h>
#include <asm/page.h>
#include <asm/processor.h>

#define PTRS_PER_PTE 512
#define PTRS_PER_PGD 512
#define PGDIR_SHIFT 21
#define PGDIR_SIZE (1UL << PGDIR_SHIFT)
#define PGDIR_MASK (~(PGDIR_SIZE - 1))
#define PFN_PTE_SHIFT PAGE_SHIFT

/* Nothing is mapped there; see vmalloc.c. */
#define VMALLOC_START TASK_SIZE
#define VMALLOC_END (PTRS_PER_PGD * PGDIR_SIZE)

#define _PAGE_PRESENT 0x01UL
#define _PAGE_READ 0x02UL
#define _PAGE_RW 0x04UL
#define _PAGE_ACCESSED 0x08UL
#define _PAGE_DIRTY 0x10UL
#define _PAGE_SPECIAL 0x20UL
#define _PAGE_SWP_EXCLUSIVE 0x40UL

#define PAGE_NONE __pgprot(_PAGE_PRESENT)
#define PAGE_READONLY __pgprot(_PAGE_PRESENT | _PAGE_READ)
#define PAGE_SHARED __pgprot(_PAGE_PRESENT | _PAGE_READ | _PAGE_RW)
#define PAGE_KERNEL PAGE_SHARED

extern pgd_t swapper_pg_dir[PTRS_PER_PGD];
extern void *empty_zero_page;
#define ZERO_PAGE(address) virt_to_page(empty_zero_page)

#define PTE_BIT(is_set, set, clear, bit)                                                           \
    static inline int is_set(pte_t pte)                                                            \
    {                                                                                              \
        return (pte_val(pte) & (bit)) != 0;                                                        \
    }                                                                                              \
    static inline pte_t set(pte_t pte)                                                             \
    {                                                                                              \
        return __pte(pte_val(pte) | (bit));                                                        \
    }                                                                                              \
    static inline pte_t clear(pte_t pte)                                                           \
    {                                                                                              \
        return __pte(pte_val(pte) & ~(bit));                                                       \
    }

#include <linux/version.h>
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 6, 0)
PTE_BIT(pte_write, pte_mkwrite_novma, pte_wrprotect, _PAGE_RW)
#else
PTE_BIT(pte_write, pte_mkwrite, pte_wrprotect, _PAGE_RW)
#endif
PTE_BIT(pte_young, pte_mkyoung, pte_mkold, _PAGE_ACCESSED)
PTE_BIT(pte_dirty, pte_mkdirty, pte_mkclean, _PAGE_DIRTY)
PTE_BIT(pte_special, pte_mkspecial, pte_clear_special, _PAGE_SPECIAL)
PTE_BIT(pte_swp_exclusive, pte_swp_mkexclusive, pte_swp_clear_exclusive, _PAGE_SWP_EXCLUSIVE)
#undef PTE_BIT

#define pte_none(pte) (pte_val(pte) == 0)
#define pte_present(pte) ((pte_val(pte) & _PAGE_PRESENT) != 0)
#define pte_pfn(pte) (pte_val(pte) >> PAGE_SHIFT)
#define pte_page(pte) pfn_to_page(pte_pfn(pte))
#define pfn_pte(pfn, rights) __pte((unsigned long)(pfn) << PAGE_SHIFT | pgprot_val(rights))
#define mk_pte(page, rights) pfn_pte(page_to_pfn(page), rights)
#define pte_modify(pte, rights)                                                                    \
    __pte((pte_val(pte) & ~(_PAGE_READ | _PAGE_RW)) | pgprot_val(rights))
#define set_pte(place, pte) ((void)(*(place) = (pte)))
#define pte_clear(mm, address, place) set_pte(place, __pte(0))
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0)
#define set_pte_at(mm, address, place, pte) set_pte(place, pte)
#endif

#define pmd_none(pmd) (pmd_val(pmd) == 0)
#define pmd_present(pmd) (pmd_val(pmd) != 0)
#define pmd_bad(pmd) ((pmd_val(pmd) & ~PAGE_MASK) != 0)
#define pmd_page_vaddr(pmd) pmd_val(pmd)
#define pmd_pfn(pmd) virt_to_pfn(pmd_val(pmd))
#define pmd_page(pmd) pfn_to_page(pmd_pfn(pmd))
#define set_pmd(place, pmd) ((void)(*(place) = (pmd)))
#define pmd_clear(place) set_pmd(place, __pmd(0))

#define pte_ERROR(pte) pr_err("bad pte %lx\n", pte_val(pte))
#define pgd_ERROR(pgd) pr_err("bad pgd %lx\n", pgd_val(pgd))

/* An entry that is not present has five bits of type above the flags, and then an offset. */
#define __swp_type(entry) ((entry).val >> 7 & 31)
#define __swp_offset(entry) ((entry).val >> PAGE_SHIFT)
#define __swp_entry(type, offset) ((swp_entry_t){(type) << 7 | (offset) << PAGE_SHIFT})
#define __pte_to_swp_entry(pte) ((swp_entry_t){pte_val(pte)})
#define __swp_entry_to_pte(entry) __pte((entry).val)

#define update_mmu_cache(area, address, place) ((void)0)
#define update_mmu_cache_range(fault, area, address, place, count) ((void)0)
#define kern_addr_valid(address) 1

#endif
