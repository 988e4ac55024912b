#ifndef _ASM_SUNDEW_PM_TLBFLUSH_H
#define _ASM_SUNDEW_PM_TLBFLUSH_H

/* There is no TLB: each access walks the tables. */
#define flush_tlb_all() ((void)0)
#define flush_tlb_mm(mm) ((void)(mm))
#define flush_tlb_page(area, address) ((void)(area), (void)(address))
#define flush_tlb_range(area, start, end) ((void)(area), (void)(start), (void)(end))
#define flush_tlb_kernel_range(start, end) ((void)(start), (void)(end))

#endif
