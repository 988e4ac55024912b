/* fsimpl/nova/table.c: one inode table a CPU, and the inode numbers.
 *
 * Ordinary numbers are dealt out across the tables like cards. A table grows and never shrinks. */
#include "fortis.h"

#include <errno.h>
#include <inttypes.h>

struct nova_table_root *nova_table_root(unsigned cpu)
{
    return (struct nova_table_root *)(nova.device + NOVA_TABLE_ROOTS) + cpu;
}

/* The pointer to the chunk that holds the slot, or the null one that ends a shorter table. */
static uint64_t *chunk_link(unsigned cpu, uint64_t slot, bool replica)
{
    struct nova_table_root *root = nova_table_root(cpu);
    uint64_t *link = replica ? &root->replica_first : &root->first;
    for (; slot >= NOVA_CHUNK_SLOTS && *link; slot -= NOVA_CHUNK_SLOTS)
        link = &((struct nova_chunk *)nova_at(*link))->next;
    return link;
}

static void add_chunk(unsigned cpu, uint64_t slot, bool replica)
{
    uint64_t count = 1;
    uint64_t chunk = nova_allocate_run(cpu, &count, replica ? "replica inodes" : "inode table");
    sundew_set_nt(nova_at(chunk), 0, sizeof(struct nova_chunk));
    sundew_fence();

    uint64_t *link = chunk_link(cpu, slot, replica);
    *link = chunk;
    sundew_flush(link, sizeof *link);

    /* This call fences again before it commits, but another may fill the next slot sooner (N7). */
    if (!nova_bugs.table_link_not_fenced)
        sundew_fence();
}

/* The primary decides how long a table is, so its replica must be there first. */
static void grow_table(unsigned cpu, uint64_t slot)
{
    for (unsigned copy = FORTIS_COPIES; copy > 0; copy--)
        add_chunk(cpu, slot, copy == 2);
}

void nova_format_tables(void)
{
    for (unsigned cpu = 0; cpu < nova.cpus; cpu++)
        grow_table(cpu, 0);
}

uint64_t nova_table_blocks(void)
{
    uint64_t chunks = 0;
    for (unsigned cpu = 0; cpu < nova.cpus; cpu++) {
        const struct nova_chunk *chunk = nova_at(nova_table_root(cpu)->first);
        for (; chunk; chunk = nova_at(chunk->next))
            chunks++;
    }
    return chunks * FORTIS_COPIES;
}

struct nova_inode *nova_find_inode(uint64_t number, bool replica)
{
    if (number < NOVA_FIRST_INODE) {
        uint64_t block = replica ? (nova.blocks - 2) * NOVA_BLOCK : NOVA_RESERVED_INODES;
        return &((struct nova_slot *)(nova.device + block))[number].inode;
    }

    uint64_t slot = (number - NOVA_FIRST_INODE) / nova.cpus;
    unsigned cpu = (unsigned)((number - NOVA_FIRST_INODE) % nova.cpus);
    struct nova_chunk *chunk = nova_at(*chunk_link(cpu, slot, replica));
    return chunk ? &chunk->slots[slot % NOVA_CHUNK_SLOTS].inode : NULL;
}

static unsigned choose_table(void)
{
    spin_lock(&nova.next_table_lock);
    unsigned cpu = nova.next_table;
    nova.next_table = (cpu + 1) % nova.cpus;
    spin_unlock(&nova.next_table_lock);
    return cpu;
}

/* The caller holds the table's lock. */
static int take_slot(unsigned cpu, uint64_t *number)
{
    const struct nova_range *used = nova.used_slots[cpu];
    uint64_t slot = used && used->first == 0 ? used->end : 0;
    if (!*chunk_link(cpu, slot, false)) {
        if (!nova_claim_blocks(FORTIS_COPIES, NOVA_ORDINARY))
            return -ENOSPC;
        grow_table(cpu, slot);
    }
    nova_range_add(&nova.used_slots[cpu], slot, slot + 1);
    *number = NOVA_FIRST_INODE + slot * nova.cpus + cpu;
    return 0;
}

int nova_take_number(uint64_t *number)
{
    unsigned cpu = choose_table();
    mutex_lock(&nova.table_locks[cpu]);
    int error = take_slot(cpu, number);
    mutex_unlock(&nova.table_locks[cpu]);
    return error;
}

void nova_release_number(uint64_t number)
{
    uint64_t slot = (number - NOVA_FIRST_INODE) / nova.cpus;
    uint64_t cpu = (number - NOVA_FIRST_INODE) % nova.cpus;
    mutex_lock(&nova.table_locks[cpu]);
    bool removed = nova_range_remove(&nova.used_slots[cpu], slot, slot + 1);
    mutex_unlock(&nova.table_locks[cpu]);
    if (!removed)
        sundew_error("freeing inode %" PRIu64 ", which is already free", number);
}
