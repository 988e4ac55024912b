/* Memory, and what else an architecture must define. */
#include <linux/crc32.h>
#include <linux/init.h>
#include <linux/memblock.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/random.h>
#include <linux/reboot.h>

#include <asm/setup.h>

#include "machine.h"

char ram[RAM_SIZE] __aligned(PAGE_SIZE);
void *empty_zero_page;

void __init setup_arch(char **command_line)
{
    static const char seed[32] __initconst = "the same in every run";
    unsigned long zone_ends[MAX_NR_ZONES] = {[ZONE_NORMAL] = RAM_SIZE >> PAGE_SHIFT};

    *command_line = boot_command_line;
    add_bootloader_randomness(seed, sizeof(seed));

    memblock_add(0, RAM_SIZE);
    max_mapnr = max_pfn = max_low_pfn = RAM_SIZE >> PAGE_SHIFT;
    high_memory = ram + RAM_SIZE;
    empty_zero_page = memblock_alloc(PAGE_SIZE, PAGE_SIZE);
    free_area_init(zone_ends);
}

void __init mem_init(void)
{
    memblock_free_all();
}

/* The init sections lie outside RAM, so they have no pages to free. */
void free_initmem(void)
{
}

/* One check of the whole range and the processor's instruction, instead of hooks on table lookups.
 */
u32 __crc32c_le(u32 crc, const unsigned char *data, size_t size)
{
    return sundew_crc32c(crc, data, size);
}

void __init init_IRQ(void)
{
}

void machine_halt(void)
{
    sundew_error("the kernel halts");
}

void machine_power_off(void)
{
    machine_halt();
}

void machine_restart(char *command)
{
    machine_halt();
}

void ptrace_disable(struct task_struct *task)
{
}

long arch_ptrace(struct task_struct *task, long request, unsigned long address, unsigned long data)
{
    return -EIO;
}
