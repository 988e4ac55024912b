/* fsimpl/ext4/writeback.c: takes pages to the device, in two stages.
 *
 * Starting gives each page a block and advances disksize. Finishing hands the data to the device.
 * A commit may fall in between, and the data mode decides whether it waits for the data. */
#include "ext4.h"

/* The pages from `first` up to, but without, `end`. */
struct span {
    uint32_t first;
    uint32_t end;
};

static const struct span whole_file = {0, FILE_BLOCK_LIMIT};

static struct span span_of(uint64_t offset, uint64_t length)
{
    uint64_t start = MIN(offset, FILE_SIZE_LIMIT);
    uint64_t end = start + MIN(length, FILE_SIZE_LIMIT - start);
    return (struct span){(uint32_t)(start / BLOCK_SIZE), (uint32_t)DIVIDE_UP(end, BLOCK_SIZE)};
}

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

/* Applies `change` under a handle. It must let go of data_sem to start one (LK2), so another thread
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

static void start(struct inode *inode, struct span span)
{
    down_write(&inode->data_sem);
    uint32_t next = span.first;
    for (struct page *page; (page = page_from(inode, next)) && page->index < span.end;) {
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

static void finish(struct inode *inode, struct span span)
{
    down_write(&inode->data_sem);
    uint32_t next = span.first;
    for (struct page *page; (page = page_from(inode, next)) && page->index < span.end;) {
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

void writeback_start(struct inode *inode)
{
    start(inode, whole_file);
}

static void finish_file(struct inode *inode)
{
    finish(inode, whole_file);
}

void writeback_start_all(void)
{
    pages_visit_inodes(writeback_start);
}

void writeback_finish_all(void)
{
    pages_visit_inodes(finish_file);
}

int writeback_range(struct vfs_inode *node, uint64_t offset, uint64_t length, unsigned stages)
{
    if (stages & SUNDEW_WRITEBACK_START)
        start(inode_of(node), span_of(offset, length));
    if (stages & SUNDEW_WRITEBACK_WAIT)
        finish(inode_of(node), span_of(offset, length));
    return 0;
}

static uint32_t transaction_needed(struct inode *inode, bool data_only)
{
    down_read(&inode->data_sem);
    uint32_t sequence = data_only ? inode->data_changed_in : inode->changed_in;
    up_read(&inode->data_sem);
    return sequence;
}

/* A directory's data is its names, so fdatasync needs all that fsync does. */
static bool directory_needs_commit(struct inode *inode)
{
    return options.directory_fsync == COMMIT_ALWAYS ||
           journal_is_running(transaction_needed(inode, false));
}

/* No other file's delayed data is written, whatever else commits. */
static int sync_span(struct inode *inode, struct span span, bool data_only)
{
    start(inode, span);
    finish(inode, span);

    bool was_barrier = inode->stat->type == SUNDEW_DIRECTORY && directory_needs_commit(inode)
                           ? journal_commit()
                           : journal_complete(transaction_needed(inode, data_only));
    if (!was_barrier)
        sundew_barrier();
    return 0;
}

int writeback_fsync(struct vfs_inode *node, bool data_only)
{
    return sync_span(inode_of(node), whole_file, data_only);
}

int writeback_sync_range(struct vfs_inode *node, uint64_t offset, uint64_t length, bool data_only)
{
    return sync_span(inode_of(node), options.exact_sync ? span_of(offset, length) : whole_file,
                     data_only);
}

int writeback_sync(void)
{
    writeback_start_all();
    writeback_finish_all();
    if (!journal_commit())
        sundew_barrier();
    return 0;
}
