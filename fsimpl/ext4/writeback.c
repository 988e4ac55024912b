/* fsimpl/ext4/writeback.c: takes pages to the device, in two stages.
 *
 * Starting gives each page a block and advances disksize. Finishing hands the data to the device.
 * A commit may fall in between, and the data mode decides whether it waits for the data. */
#include "ext4.h"

void page_order(struct inode *inode, struct page *page)
{
    if (options.data == DATA_ORDERED)
        page->ordered = inode->has_ordered_pages = true;
}

void page_write(struct inode *inode, struct page *page)
{
    uint32_t block = map_get(inode, page->index) & ~UNWRITTEN;
    sundew_write(BYTES(block), page->bytes, BLOCK_SIZE);
    page->state = PAGE_CLEAN;
    page->ordered = false;
}

/* It frees no page, because the commit may have interrupted a loop over them. */
void writeback_ordered(void)
{
    for (struct inode *inode = pages_oldest_inode(); inode; inode = inode->newer) {
        for (uint32_t i = 0; inode->has_ordered_pages && i < inode->page_count; i++) {
            if (inode->pages[i]->ordered)
                page_write(inode, inode->pages[i]);
        }
        inode->has_ordered_pages = false;
    }
}

static void allocate_delayed(struct inode *inode, struct page *page)
{
    block_unreserve();
    page->delayed = false;
    uint32_t block = block_allocate(inode, "file data");
    if (options.dioread_nolock) {
        /* No commit need wait: until the data is written, the block reads as zeros. */
        map_set(inode, page->index, block | UNWRITTEN);
    } else {
        map_set(inode, page->index, block);
        page_order(inode, page);
    }
}

void writeback_start(struct inode *inode)
{
    for (uint32_t i = 0; i < inode->page_count; i++) {
        struct page *page = inode->pages[i];
        if (page->state != PAGE_DIRTY)
            continue;
        page->state = PAGE_STARTED;
        journal_step();
        if (page->delayed)
            allocate_delayed(inode, page);
        inode_raise_disksize(inode, MIN(inode->stat->size, BYTES(page->index + 1)));
    }
}

static void finish(struct inode *inode)
{
    for (uint32_t i = 0; i < inode->page_count; i++) {
        struct page *page = inode->pages[i];
        if (page->state != PAGE_STARTED)
            continue;
        page_write(inode, page);

        /* The barrier of the commit puts this after the data (E3). */
        uint32_t pointer = map_get(inode, page->index);
        if (pointer & UNWRITTEN) {
            journal_step();
            map_set(inode, page->index, pointer & ~UNWRITTEN);
        }
    }
    pages_drop_clean(inode);
}

void writeback_start_all(void)
{
    for (struct inode *inode = pages_oldest_inode(); inode; inode = inode->newer)
        writeback_start(inode);
}

void writeback_finish_all(void)
{
    for (struct inode *inode = pages_oldest_inode(), *newer; inode; inode = newer) {
        newer = inode->newer;
        finish(inode);
    }
}

/* A directory's fsync commits everything that is running, but writes no file's delayed data. */
int writeback_fsync(struct vfs_inode *node, bool data_only)
{
    struct inode *inode = inode_of(node);
    writeback_start(inode);
    finish(inode);

    uint32_t needed = data_only ? inode->data_changed_in : inode->changed_in;
    bool must_commit = node->stat.type == SUNDEW_DIRECTORY || needed == journal_sequence();
    if (!must_commit || !journal_commit())
        sundew_barrier();
    return 0;
}

int writeback_sync(void)
{
    writeback_start_all();
    writeback_finish_all();
    if (!journal_commit())
        sundew_barrier();
    return 0;
}
