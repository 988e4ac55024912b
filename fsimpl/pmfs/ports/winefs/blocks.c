/* fsimpl/pmfs/ports/winefs/blocks.c: WineFS's allocator, which keeps huge pages whole.
 *
 * A1  Each CPU's pool is a fixed share of the device; a freed block returns to the pool it lies in.
 * A2  A free block is in `aligned` if its whole huge page is free, and otherwise in `holes`.
 * A3  A small request breaks a huge page only when its pool has no hole. */
#include "../../design.h"

enum {
    HUGE_BLOCKS = 4, /* Stands for 2 MiB. */
    POOL_BLOCKS = DEVICE_BLOCKS / CPU_MAX,
};

struct pool {
    spinlock_t lock; /* A thread holds one pool's at a time. */
    uint32_t available;
    struct range_set aligned;
    struct range_set holes;
};

static struct pool pools[CPU_MAX];

static void release_in_pool(struct pool *pool, struct range range)
{
    if (ranges_overlap(&pool->holes, range) || ranges_overlap(&pool->aligned, range))
        sundew_error("freeing block %u, which is already free", range.start);
    pool->available += range.end - range.start;

    struct range hole = ranges_add(&pool->holes, range);
    struct range whole = {(hole.start + HUGE_BLOCKS - 1) / HUGE_BLOCKS * HUGE_BLOCKS,
                          hole.end / HUGE_BLOCKS * HUGE_BLOCKS};
    if (whole.start < whole.end) { /* A2 */
        ranges_remove(&pool->holes, whole);
        ranges_add(&pool->aligned, whole);
    }
}

void blocks_release(struct range range)
{
    while (range.start < range.end) {
        uint32_t cpu = range.start / POOL_BLOCKS;
        uint32_t end = MIN(range.end, (cpu + 1) * POOL_BLOCKS);
        spin_lock(&pools[cpu].lock);
        release_in_pool(&pools[cpu], (struct range){range.start, end});
        spin_unlock(&pools[cpu].lock);
        range.start = end;
    }
}

static uint32_t available_in(struct pool *pool)
{
    spin_lock(&pool->lock);
    uint32_t available = pool->available;
    spin_unlock(&pool->lock);
    return available;
}

/* The current CPU's pool, unless it is short: then the one with the most room. NULL if all are
 * empty. */
static struct pool *choose_pool(uint32_t wanted)
{
    struct pool *best = &pools[sundew_cpu(CPU_MAX)];
    uint32_t most = available_in(best);
    if (most >= wanted)
        return best;
    for (struct pool *pool = pools; pool < pools + CPU_MAX; pool++) {
        uint32_t available = available_in(pool);
        if (available > most) {
            best = pool;
            most = available;
        }
    }
    return most ? best : NULL;
}

static struct range take_first(struct range_set *set, uint32_t wanted)
{
    struct range run = set->items[0];
    run.end = MIN(run.end, run.start + wanted);
    ranges_remove(set, run);
    return run;
}

static struct range take_from_pool(struct pool *pool, uint32_t wanted)
{
    if (pool->available == 0)
        return (struct range){0, 0};

    struct range run;
    if (wanted == HUGE_BLOCKS && pool->aligned.count > 0) {
        run = take_first(&pool->aligned, HUGE_BLOCKS);
    } else {
        if (pool->holes.count == 0) /* A3 */
            ranges_add(&pool->holes, take_first(&pool->aligned, HUGE_BLOCKS));
        run = take_first(&pool->holes, wanted);
    }
    pool->available -= run.end - run.start;
    return run;
}

/* Another thread may empty the chosen pool first. */
struct range blocks_take(uint32_t wanted)
{
    wanted = MIN(wanted, (uint32_t)HUGE_BLOCKS);
    struct range run = {0, 0};
    for (struct pool *pool; run.start == run.end && (pool = choose_pool(wanted));) {
        spin_lock(&pool->lock);
        run = take_from_pool(pool, wanted);
        spin_unlock(&pool->lock);
    }
    return run;
}

uint32_t blocks_available(void)
{
    uint32_t total = 0;
    for (unsigned cpu = 0; cpu < CPU_MAX; cpu++)
        total += available_in(&pools[cpu]);
    return total;
}

void blocks_format(void)
{
    blocks_release((struct range){super_reserved_blocks(), DEVICE_BLOCKS});
}

/* The pools are the gaps between the blocks in use. */
void blocks_mount(void)
{
    struct range_set in_use;
    in_use.count = 0;
    scan_device(&in_use);
    for (uint32_t i = 0; i < in_use.count; i++) {
        uint32_t end = i + 1 < in_use.count ? in_use.items[i + 1].start : DEVICE_BLOCKS;
        blocks_release((struct range){in_use.items[i].end, end});
    }
}

/* Nothing is saved: every mount scans. */
void blocks_unmount(void)
{
}
