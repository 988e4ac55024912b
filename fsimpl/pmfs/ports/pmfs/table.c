/* fsimpl/pmfs/ports/pmfs/table.c: PMFS's inode table, which is itself a file.
 *
 * An inode's number is its byte offset in that file. Slot 0 stays unused, slot 1 is the root and
 * slot 2 belongs to the allocator. The table grows by a block when full, and never shrinks. */
#include "../../design.h"

enum {
    RESERVED_SLOTS = 3,
    GROW_ENTRIES = 2,
};

/* Every slot up to this number is reserved or in use. */
static uint64_t search_after = (RESERVED_SLOTS - 1) * sizeof(struct inode);

static size_t bytes_per_block(void)
{
    return (size_t)options.table_slots * sizeof(struct inode);
}

static uint64_t next_number(uint64_t number)
{
    uint64_t next = number + sizeof(struct inode);
    return next % BLOCK_SIZE < bytes_per_block() ? next : blocks_below(next) * BLOCK_SIZE;
}

static void format_block(char *block)
{
    sundew_label(block, BLOCK_SIZE, "inode table");
    sundew_set_nt(block, 0, bytes_per_block());
}

void table_format(void)
{
    struct inode *table = &device->table;
    inode_format(table, SUNDEW_FILE, 0);
    table->root = (uint64_t)blocks_take(1).start * BLOCK_SIZE;
    table->size = BLOCK_SIZE;
    table->block_count = 1;
    format_block(address_of(table->root));
}

struct inode *table_find(uint64_t number)
{
    size_t offset = number % BLOCK_SIZE;
    if (offset % sizeof(struct inode) != 0 || offset >= bytes_per_block())
        return NULL;
    char *block = tree_find(&device->table, number / BLOCK_SIZE);
    return block ? (struct inode *)(block + offset) : NULL;
}

static int grow(void)
{
    struct inode *table = &device->table;
    uint64_t index = table->size / BLOCK_SIZE;
    struct transaction transaction;
    journal_begin(&transaction, GROW_ENTRIES + tree_log_room(index, index));
    journal_log_core(&transaction, table);
    int error = tree_allocate(&transaction, table, index, index, FILL_HOLES);
    if (error) {
        journal_abort(&transaction);
        return error;
    }
    format_block(tree_find(table, index));
    table->size += BLOCK_SIZE;
    journal_commit(&transaction);
    return 0;
}

int table_pick(uint64_t *number)
{
    for (;;) {
        *number = next_number(search_after);
        const struct inode *inode = table_find(*number);
        if (!inode)
            return grow();
        if (inode_is_free(inode))
            return 0;
        search_after = *number;
    }
}

void table_release(uint64_t number)
{
    search_after = MIN(search_after, number - sizeof(struct inode));
}

void table_each(inode_visitor *visit, void *context)
{
    size_t slots = (size_t)options.table_slots;
    for (uint64_t start = 0; start < device->table.size; start += BLOCK_SIZE) {
        const struct inode *block = table_find(start);
        for (size_t slot = 0; slot < slots; slot++) {
            if (!inode_is_free(&block[slot]))
                visit(start + slot * sizeof *block, &block[slot], context);
        }
    }
}

uint64_t table_scan(uint64_t *bitmap)
{
    struct survey table = scan_tree(&device->table, bitmap);
    return table.data_blocks + table.nodes;
}
