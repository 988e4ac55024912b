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

static void write_ordered(struct inode *inode)
{
    down_write(&inode->data_sem);
    for (uint32_t i = 0; inode->has_ordered_pages && i < inode->page_count; i++) {
        if (inode->pages[i]->ordered)
            page_write(inode, inode->pages[i]);
    }
    inode->has_ordered_pages = false;
    up_write(&inode->data_sem);
}

void writeback_ordered(void)
{
    pages_visit_inodes(write_ordered);
}

/* Applies `change` under a handle. It must let go of data_sem to start one (L2), so another thread
 * may deal with the page first, or free it. */
static void change_page(struct inode *inode, const struct page *seen,
                        void (*change)(struct inode *inode, struct page *page))
{
    uint32_t index = seen->index;
    enum page_state state = seen->state;
    up_write(&inode->data_sem);
    journal_start();
    down_write(&inode->data_sem);
    struct page *page = page_find(inode, index);
    if (page && page->state == state)
        change(inode, page);
    journal_stop();
}

static void allocate_delayed(struct inode *inode, struct page *page)
{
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

static void start_page(struct inode *inode, struct page *page)
{
    page->state = PAGE_STARTED;
    if (page->delayed)
        allocate_delayed(inode, page);
    inode_raise_disksize(inode, MIN(inode->stat->size, BYTES(page->index + 1)));
}

void writeback_start(struct inode *inode)
{
    down_write(&inode->data_sem);
    uint32_t next = 0;
    for (struct page *page; (page = page_from(inode, next));) {
        next = page->index + 1;
        if (page->state == PAGE_DIRTY)
            change_page(inode, page, start_page);
    }
    up_write(&inode->data_sem);
}

/* Both at once, since another thread's fsync takes a clean page to need only a commit. The barrier
 * of that commit puts the pointer after the data (E3). */
static void write_and_convert(struct inode *inode, struct page *page)
{
    page_write(inode, page);
    map_set(inode, page->index, map_get(inode, page->index) & ~UNWRITTEN);
}

static void finish(struct inode *inode)
{
    down_write(&inode->data_sem);
    uint32_t next = 0;
    for (struct page *page; (page = page_from(inode, next));) {
        next = page->index + 1;
        if (page->state != PAGE_STARTED)
            continue;
        if (map_get(inode, page->index) & UNWRITTEN)
            change_page(inode, page, write_and_convert);
        else
            page_write(inode, page);
    }
    pages_drop_clean(inode);
    up_write(&inode->data_sem);
}

void writeback_start_all(void)
{
    pages_visit_inodes(writeback_start);
}

void writeback_finish_all(void)
{
    pages_visit_inodes(finish);
}

static uint32_t transaction_needed(struct inode *inode, bool data_only)
{
    down_read(&inode->data_sem);
    uint32_t sequence = data_only ? inode->data_changed_in : inode->changed_in;
    up_read(&inode->data_sem);
    return sequence;
}

/* A directory's fsync commits everything that is running, but writes no file's delayed data. */
int writeback_fsync(struct vfs_inode *node, bool data_only)
{
    struct inode *inode = inode_of(node);
    writeback_start(inode);
    finish(inode);

    bool was_barrier = node->stat.type == SUNDEW_DIRECTORY
                           ? journal_commit()
                           : journal_complete(transaction_needed(inode, data_only));
    if (!was_barrier)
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
