/* fsimpl/pmfs/ports/winefs/table.c: WineFS's inode tables, a chain of extents for each CPU.
 *
 * An inode's number is its index in its table times the number of tables, plus the table. Number 0
 * stays unused and number 1 is the root. A chain grows when full, and never shrinks, so the
 * links that lead to a slot in use are constant and can be followed without a lock. */
#include "../../design.h"
#include "../../slots.h"

struct extent {
    uint64_t next;
    uint8_t padding[sizeof(struct inode) - sizeof(uint64_t)];
    struct inode slots[];
};

/* New inodes take the tables in turn. */
static unsigned next_table;
static DEFINE_SPINLOCK(next_table_lock);

static struct slots tables[CPU_MAX];

/* Needs no journal: the extent is durably empty before one atomic store links it. */
static int grow(unsigned table)
{
    struct range run = blocks_take(1);
    if (run.start == run.end)
        return -ENOSPC;
    struct extent *extent = address_of((uint64_t)run.start * BLOCK_SIZE);
    sundew_label(extent, BLOCK_SIZE, "inode table");
    sundew_set_nt(extent, 0, sizeof *extent + (size_t)options.table_slots * sizeof(struct inode));
    sundew_fence();

    uint64_t *link = &device->table_heads[table];
    while (*link)
        link = &((struct extent *)address_of(*link))->next;
    *link = pointer_to(extent);
    sundew_persist(link, sizeof *link);
    return 0;
}

void table_format(void)
{
    for (unsigned table = 0; table < CPU_MAX; table++)
        grow(table);
}

static void mark_taken(uint64_t number, const struct inode *inode, void *context)
{
    (void)inode;
    (void)context;
    slots_take(&tables[number % CPU_MAX], number / CPU_MAX);
}

void table_mount(void)
{
    slots_take(&tables[0], 0);
    table_each(mark_taken, NULL);
}

struct inode *table_find(uint64_t number)
{
    uint64_t slots = (uint64_t)options.table_slots;
    uint64_t index = number / CPU_MAX;
    for (uint64_t pointer = device->table_heads[number % CPU_MAX]; pointer; index -= slots) {
        struct extent *extent = address_of(pointer);
        if (index < slots)
            return &extent->slots[index];
        pointer = extent->next;
    }
    return NULL;
}

int table_pick(uint64_t *number)
{
    spin_lock(&next_table_lock);
    unsigned table = next_table++ % CPU_MAX;
    spin_unlock(&next_table_lock);

    struct slots *slots = &tables[table];
    mutex_lock(&slots->lock);
    uint64_t index = slots_first_free(slots);
    *number = index * CPU_MAX + table;
    int error = table_find(*number) ? 0 : grow(table);
    if (!error)
        slots_take(slots, index);
    mutex_unlock(&slots->lock);
    return error;
}

void table_release(uint64_t number)
{
    struct slots *slots = &tables[number % CPU_MAX];
    mutex_lock(&slots->lock);
    slots_release(slots, number / CPU_MAX);
    mutex_unlock(&slots->lock);
}

void table_each(inode_visitor *visit, void *context)
{
    size_t slots = (size_t)options.table_slots;
    for (unsigned table = 0; table < CPU_MAX; table++) {
        uint64_t number = table;
        for (uint64_t pointer = device->table_heads[table]; pointer;) {
            const struct extent *extent = address_of(pointer);
            for (size_t slot = 0; slot < slots; slot++, number += CPU_MAX) {
                if (!inode_is_free(&extent->slots[slot]))
                    visit(number, &extent->slots[slot], context);
            }
            pointer = extent->next;
        }
    }
}

uint64_t table_scan(uint64_t *bitmap)
{
    uint64_t extents = 0;
    for (unsigned table = 0; table < CPU_MAX; table++) {
        for (uint64_t pointer = device->table_heads[table]; pointer; extents++) {
            scan_mark(bitmap, pointer);
            pointer = ((const struct extent *)address_of(pointer))->next;
        }
    }
    return extents;
}
