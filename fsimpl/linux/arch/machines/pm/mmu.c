/* What a processor does with the page tables of asm/pgtable.h, for the stores of process 1. */
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/seq_file.h>

#include "../../kernel/machine.h"
#include "entry.h"

pgd_t swapper_pg_dir[PTRS_PER_PGD];

/* /proc insists on these two, but is never mounted. */
const struct seq_operations cpuinfo_op;

int show_interrupts(struct seq_file *file, void *position)
{
    return 0;
}

pgprot_t vm_get_page_prot(unsigned long flags)
{
    if ((flags & VM_WRITE) && (flags & VM_SHARED))
        return PAGE_SHARED;
    return flags & VM_ACCESS_FLAGS ? PAGE_READONLY : PAGE_NONE;
}

long linux_add_address_space(void)
{
    struct mm_struct *space = mm_alloc();
    struct rlimit stack = {RLIM_INFINITY, RLIM_INFINITY};

    if (!space)
        return -ENOMEM;
    arch_pick_mmap_layout(space, &stack);
    space->task_size = TASK_SIZE;
    current->mm = current->active_mm = space;
    return 0;
}

/* Where a store to this address goes, or NULL if it faults. */
static void *translate(unsigned long address)
{
    pmd_t *table = pmd_off(current->mm, address);
    pte_t *entry = pmd_none(*table) ? NULL : pte_offset_kernel(table, address);

    if (!entry || !pte_present(*entry) || !pte_write(*entry))
        return NULL;
    set_pte(entry, pte_mkdirty(pte_mkyoung(*entry)));
    return pfn_to_virt(pte_pfn(*entry)) + offset_in_page(address);
}

/* The device has no `struct page`s, and only an area with this flag may map such frames. */
static void admit_device_frames(unsigned long address)
{
    struct vm_area_struct *area;

    mmap_write_lock(current->mm);
    area = vma_lookup(current->mm, address);
    if (area && vma_is_dax(area))
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 3, 0)
        vm_flags_set(area, VM_MIXEDMAP);
#else
        area->vm_flags |= VM_MIXEDMAP;
#endif
    mmap_write_unlock(current->mm);
}

/* False if the process would get a signal. */
static bool take_fault(unsigned long address)
{
    unsigned int flags = FAULT_FLAG_DEFAULT | FAULT_FLAG_USER | FAULT_FLAG_WRITE;
    vm_fault_t result;

    do {
        struct vm_area_struct *area;

        mmap_read_lock(current->mm);
        area = vma_lookup(current->mm, address);
        result = VM_FAULT_SIGSEGV;
        if (area && (area->vm_flags & VM_WRITE))
            result = handle_mm_fault(area, address, flags, NULL);
        /* With either of these, the lock has been dropped. */
        if (!(result & (VM_FAULT_RETRY | VM_FAULT_COMPLETED)))
            mmap_read_unlock(current->mm);
        flags |= FAULT_FLAG_TRIED;
    } while ((result & VM_FAULT_RETRY) && !(result & VM_FAULT_ERROR));
    return !(result & VM_FAULT_ERROR);
}

long linux_store(unsigned long address, const void *data, unsigned long size)
{
    admit_device_frames(address);
    for (unsigned long done = 0; done < size;) {
        unsigned long piece = min(size - done, PAGE_SIZE - offset_in_page(address + done));
        void *place = translate(address + done);

        if (place) {
            memcpy(place, data + done, piece);
            done += piece;
        } else if (!take_fault(address + done)) {
            return done ?: -EFAULT;
        }
    }
    return size;
}
