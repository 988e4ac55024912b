/* fsimpl/nova/blocks.c: one block allocator a CPU. They write nothing to the device (N3). */
#include "fortis.h"

#include <inttypes.h>

enum {
    RESERVED_LOG_PAGES = 4
};

struct nova_range nova_pool(unsigned cpu)
{
    uint64_t first = NOVA_LEADING_BLOCKS + cpu * nova.region_blocks;
    struct nova_range pool = {.first = first, .end = first + nova.region_blocks};
    fortis_trim_pool(&pool);
    return pool;
}

uint64_t nova_room(enum nova_claim claim)
{
    uint64_t reserve = claim == NOVA_USE_RESERVE ? 0 : RESERVED_LOG_PAGES * FORTIS_COPIES;
    return nova.free_count > reserve ? nova.free_count - reserve : 0;
}

uint64_t nova_allocate_run(unsigned cpu, uint64_t *count, const char *label)
{
    assert(nova.free_count > 0);
    while (!nova.free_blocks[cpu])
        cpu = (cpu + 1) % nova.cpus;

    const struct nova_range *lowest = nova.free_blocks[cpu];
    uint64_t first = lowest->first;
    uint64_t taken = NOVA_MIN(*count, lowest->end - first);
    nova_range_remove(&nova.free_blocks[cpu], first, first + taken);
    nova.free_count -= taken;
    sundew_label(nova.device + first * NOVA_BLOCK, taken * NOVA_BLOCK, label);
    *count = taken;
    return first * NOVA_BLOCK;
}

uint64_t nova_allocate(const char *label)
{
    uint64_t count = 1;
    return nova_allocate_run(sundew_cpu(nova.cpus), &count, label);
}

/* Blocks go back to the CPU whose region they lie in, whichever CPU frees them. */
void nova_free(uint64_t block, uint64_t count)
{
    uint64_t first = block / NOVA_BLOCK;
    uint64_t cpu = (first - NOVA_LEADING_BLOCKS) / nova.region_blocks;
    if (cpu >= nova.cpus)
        sundew_error("freeing block %" PRIu64 ", which no allocator owns", first);
    if (!nova_range_add(&nova.free_blocks[cpu], first, first + count))
        sundew_error("freeing block %" PRIu64 ", which is already free", first);
    nova.free_count += count;
}
