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

/* The caller holds room_lock. */
static uint64_t room(enum nova_claim claim)
{
    uint64_t reserve = claim == NOVA_USE_RESERVE ? 0 : RESERVED_LOG_PAGES * FORTIS_COPIES;
    return nova.free_count > reserve ? nova.free_count - reserve : 0;
}

uint64_t nova_room(void)
{
    spin_lock(&nova.room_lock);
    uint64_t count = room(NOVA_ORDINARY);
    spin_unlock(&nova.room_lock);
    return count;
}

bool nova_claim_blocks(uint64_t count, enum nova_claim claim)
{
    spin_lock(&nova.room_lock);
    bool fits = count <= room(claim);
    if (fits)
        nova.free_count -= count;
    spin_unlock(&nova.room_lock);
    return fits;
}

void nova_unclaim_blocks(uint64_t count)
{
    if (count == 0)
        return;
    spin_lock(&nova.room_lock);
    nova.free_count += count;
    spin_unlock(&nova.room_lock);
}

/* Returns the run's first block, or 0 if the pool is empty. */
static uint64_t take_run(unsigned cpu, uint64_t *count)
{
    uint64_t first = 0;
    spin_lock(&nova.pool_locks[cpu]);
    const struct nova_range *lowest = nova.free_blocks[cpu];
    if (lowest) {
        first = lowest->first;
        *count = NOVA_MIN(*count, lowest->end - first);
        nova_range_remove(&nova.free_blocks[cpu], first, first + *count);
    }
    spin_unlock(&nova.pool_locks[cpu]);
    return first;
}

uint64_t nova_allocate_run(unsigned cpu, uint64_t *count, const char *label)
{
    /* Some pool always has the claimed block, but not always the same one: this may go round. */
    uint64_t first;
    while (!(first = take_run(cpu, count)))
        cpu = (cpu + 1) % nova.cpus;
    sundew_label(nova.device + first * NOVA_BLOCK, *count * NOVA_BLOCK, label);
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

    spin_lock(&nova.pool_locks[cpu]);
    bool added = nova_range_add(&nova.free_blocks[cpu], first, first + count);
    spin_unlock(&nova.pool_locks[cpu]);
    if (!added)
        sundew_error("freeing block %" PRIu64 ", which is already free", first);
    nova_unclaim_blocks(count); /* Last, so that every claim has its blocks in the pools. */
}
