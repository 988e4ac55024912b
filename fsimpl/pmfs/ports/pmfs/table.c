/* fsimpl/pmfs/ports/pmfs/table.c: PMFS's inode table, which is itself a file.
 *
 * An inode's number is its byte offset in that file. Slot 0 stays unused, slot 1 is the root and
 * slot 2 belongs to the allocator. The table grows by a block when full, and never shrinks. */
#include "../../design.h"
#include "../../slots.h"

enum {
    RESERVED_SLOTS = 3,
    GROW_ENTRIES = 2,
};

static struct slots slots;

/* Covers the table's tree, which any thread may be reading when it grows. */
static DECLARE_RWSEM(tree_lock);

static size_t bytes_per_block(void)
{
    return (size_t)options.table_slots * sizeof(struct inode);
}

static uint64_t index_of(uint64_t number)
{
    return number / BLOCK_SIZE * (uint64_t)options.table_slots +
           number % BLOCK_SIZE / sizeof(struct inode);
}

static uint64_t number_at(uint64_t index)
{
    uint64_t per_block = (uint64_t)options.table_slots;
    return index / per_block * BLOCK_SIZE + index % per_block * sizeof(struct inode);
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

static void mark_taken(uint64_t number, const struct inode *inode, void *context)
{
    (void)inode;
    (void)context;
    slots_take(&slots, index_of(number));
}

void table_mount(void)
{
    slots.taken[0] = (1U << RESERVED_SLOTS) - 1;
    table_each(mark_taken, NULL);
}

struct inode *table_find(uint64_t number)
{
    size_t offset = number % BLOCK_SIZE;
    if (offset % sizeof(struct inode) != 0 || offset >= bytes_per_block())
        return NULL;
    down_read(&tree_lock);
    char *block = tree_find(&device->table, number / BLOCK_SIZE);
    up_read(&tree_lock);
    return block ? (struct inode *)(block + offset) : NULL;
}

static int grow(void)
{
    struct inode *table = &device->table;
    uint64_t index = table->size / BLOCK_SIZE;
    struct transaction transaction;
    journal_begin(&transaction, GROW_ENTRIES + tree_log_room(index, index));
    journal_log_core(&transaction, table);

    down_write(&tree_lock);
    int error = tree_allocate(&transaction, table, index, index, FILL_HOLES);
    if (error) {
        journal_abort(&transaction);
    } else {
        format_block(tree_find(table, index));
        table->size += BLOCK_SIZE;
        journal_commit(&transaction);
    }
    up_write(&tree_lock);
    return error;
}

int table_pick(uint64_t *number)
{
    mutex_lock(&slots.lock);
    uint64_t index = slots_first_free(&slots);
    *number = number_at(index);
    int error = *number < device->table.size ? 0 : grow();
    if (!error)
        slots_take(&slots, index);
    mutex_unlock(&slots.lock);
    return error;
}

void table_release(uint64_t number)
{
    mutex_lock(&slots.lock);
    slots_release(&slots, index_of(number));
    mutex_unlock(&slots.lock);
}

void table_each(inode_visitor *visit, void *context)
{
    size_t per_block = (size_t)options.table_slots;
    for (uint64_t start = 0; start < device->table.size; start += BLOCK_SIZE) {
        const struct inode *block =
            (const struct inode *)tree_find(&device->table, start / BLOCK_SIZE);
        for (size_t slot = 0; slot < per_block; slot++) {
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
