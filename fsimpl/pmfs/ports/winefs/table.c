/* fsimpl/pmfs/ports/winefs/table.c: WineFS's inode tables, a chain of extents for each CPU.
 *
 * An inode's number is its index in its table times the number of tables, plus the table. Number 0
 * stays unused and number 1 is the root. A chain grows when full, and never shrinks. */
#include "../../design.h"

struct extent {
    uint64_t next;
    uint8_t padding[sizeof(struct inode) - sizeof(uint64_t)];
    struct inode slots[];
};

/* New inodes take the tables in turn. */
static unsigned next_table;

/* For each table, no free slot has a lower index. Tables 0 and 1 start with reserved numbers. */
static uint64_t lowest_free[CPU_MAX] = {1, 1};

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
    unsigned table = next_table++ % CPU_MAX;
    for (;; lowest_free[table]++) {
        *number = lowest_free[table] * CPU_MAX + table;
        const struct inode *inode = table_find(*number);
        if (!inode)
            return grow(table);
        if (inode_is_free(inode))
            return 0;
    }
}

void table_release(uint64_t number)
{
    uint64_t *lowest = &lowest_free[number % CPU_MAX];
    *lowest = MIN(*lowest, number / CPU_MAX);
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
