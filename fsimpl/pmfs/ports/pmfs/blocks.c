/* fsimpl/pmfs/ports/pmfs/blocks.c: PMFS's allocator, first fit over a list of ranges in use.
 *
 * Unmount saves the list in a reserved inode, which spares the next mount its scan. That mount
 * erases the copy before it allocates or frees anything, so a copy that exists is current. */
#include "../../design.h"

enum {
    SAVED_NUMBER = 2 * sizeof(struct inode),
    SAVE_ENTRIES = 2,
};

/* Its first item starts at block 0. */
static struct range_set in_use;
static DEFINE_MUTEX(in_use_lock); /* Not needed while mounting or unmounting. */

static_assert(sizeof in_use.items <= BLOCK_SIZE, "the saved list takes one block");

void blocks_format(void)
{
    ranges_add(&in_use, (struct range){0, super_reserved_blocks()});
}

/* PMFS allocates block by block, however many are wanted. */
struct range blocks_take(uint32_t wanted)
{
    (void)wanted;
    struct range taken = {0, 0};
    mutex_lock(&in_use_lock);
    uint32_t block = in_use.items[0].end;
    if (block < DEVICE_BLOCKS) {
        taken = (struct range){block, block + 1};
        ranges_add(&in_use, taken);
    }
    mutex_unlock(&in_use_lock);
    return taken;
}

void blocks_release(struct range range)
{
    mutex_lock(&in_use_lock);
    if (!ranges_remove(&in_use, range))
        sundew_error("freeing block %u, which the allocator does not have in use", range.start);
    mutex_unlock(&in_use_lock);
}

uint32_t blocks_available(void)
{
    mutex_lock(&in_use_lock);
    uint32_t used = ranges_total(&in_use);
    mutex_unlock(&in_use_lock);
    return DEVICE_BLOCKS - used;
}

/* On a full device nothing is saved, and the next mount scans. */
void blocks_unmount(void)
{
    struct inode *saved = table_find(SAVED_NUMBER);
    struct transaction transaction;
    journal_begin(&transaction, SAVE_ENTRIES);
    journal_log_core(&transaction, saved);
    if (tree_allocate(&transaction, saved, 0, 0, FILL_HOLES)) {
        journal_abort(&transaction);
        return;
    }

    char *block = tree_find(saved, 0);
    sundew_label(block, BLOCK_SIZE, "saved allocator");
    saved->size = in_use.count * sizeof(struct range);
    memcpy(block, in_use.items, saved->size);
    sundew_flush(block, saved->size);
    journal_commit(&transaction);
}

void blocks_mount(void)
{
    struct inode *saved = table_find(SAVED_NUMBER);
    uint64_t copy = saved->root;
    if (copy) {
        memcpy(in_use.items, address_of(copy), saved->size);
        in_use.count = (uint32_t)(saved->size / sizeof(struct range));
    } else {
        scan_device(&in_use);
    }

    struct transaction transaction;
    journal_begin(&transaction, SAVE_ENTRIES);
    journal_log_core(&transaction, saved);
    memset(saved, 0, INODE_CORE);
    journal_commit(&transaction);
    tree_release(copy, 0);
}
