/* fsimpl/ext4/file.c: a file's contents and size.
 * Data waits in pages, or under data=journal in buffers, where it commits with the metadata. */
#include "ext4.h"

/* The part of a range that lies in one block. */
struct piece {
    uint32_t index;
    size_t start;
    size_t size;
};

static struct piece first_piece(uint64_t offset, size_t size)
{
    size_t start = offset % BLOCK_SIZE;
    return (struct piece){(uint32_t)(offset / BLOCK_SIZE), start, MIN(size, BLOCK_SIZE - start)};
}

static bool is_journalled(const struct inode *inode)
{
    return options.data == DATA_JOURNAL || inode->stat->type == SUNDEW_SYMLINK;
}

static void read_device(uint32_t block, struct piece piece, void *destination)
{
    size_t skipped = piece.start % SECTOR_SIZE;
    size_t size = DIVIDE_UP(skipped + piece.size, SECTOR_SIZE) * SECTOR_SIZE;
    uint64_t offset = BYTES(block) + piece.start - skipped;
    if (size == piece.size) {
        sundew_read(offset, destination, size);
        return;
    }
    uint8_t *sectors = malloc(size);
    sundew_read(offset, sectors, size);
    memcpy(destination, sectors + skipped, piece.size);
    free(sectors);
}

static void read_piece(struct inode *inode, struct piece piece, void *destination)
{
    const struct page *page = page_find(inode, piece.index);
    if (page) {
        memcpy(destination, page->bytes + piece.start, piece.size);
        return;
    }
    uint32_t pointer = map_get(inode, piece.index);
    if (!is_written(pointer)) {
        memset(destination, 0, piece.size);
        return;
    }
    if (!is_journalled(inode) || !buffer_copy(pointer, piece.start, piece.size, destination))
        read_device(pointer, piece, destination);
}

int64_t file_read(struct vfs_inode *node, void *buffer, size_t size, uint64_t offset)
{
    struct inode *inode = inode_of(node);
    down_read(&inode->data_sem);
    for (size_t done = 0; done < size;) {
        struct piece piece = first_piece(offset + done, size - done);
        read_piece(inode, piece, (uint8_t *)buffer + done);
        done += piece.size;
    }
    up_read(&inode->data_sem);
    return (int64_t)size;
}

/* Under data=journal nothing is delayed: the block is allocated now, and joins the transaction. */
static struct buffer *dirty_buffer(struct inode *inode, uint32_t index, uint32_t pointer)
{
    uint32_t block = pointer ? pointer & ~UNWRITTEN : block_allocate(inode, "file data");
    struct buffer *buffer = is_written(pointer) ? buffer_read(block) : buffer_zeroed(block);
    buffer->holds_file_data = true;
    journal_dirty(buffer);
    map_set(inode, index, block);
    inode_dirty(inode);
    return buffer;
}

/* A hole gets its index blocks now, so that a reservation of one block is sure to be enough. */
static struct page *dirty_page(struct inode *inode, struct piece piece, uint32_t pointer)
{
    struct page *page = page_find(inode, piece.index);
    if (page) {
        if (page->state == PAGE_CLEAN)
            page->state = PAGE_DIRTY;
        return page;
    }
    page = page_add(inode, piece.index);
    if (piece.size < BLOCK_SIZE && is_written(pointer))
        sundew_read(BYTES(pointer), page->bytes, BLOCK_SIZE);
    else if (piece.size < BLOCK_SIZE)
        memset(page->bytes, 0, BLOCK_SIZE);
    if (!pointer) {
        map_set(inode, piece.index, 0);
        page->delayed = true;
    }
    return page;
}

/* Zeroes the rest of the block in which `size` ends. Returns its page, if the device differs. */
static struct page *zero_tail(struct inode *inode, uint64_t size)
{
    struct piece tail = first_piece(size, BLOCK_SIZE);
    if (tail.start == 0)
        return NULL;
    uint32_t pointer = map_get(inode, tail.index);
    if (!is_written(pointer) && !page_find(inode, tail.index))
        return NULL;
    if (is_journalled(inode)) {
        memset(dirty_buffer(inode, tail.index, pointer)->bytes + tail.start, 0, tail.size);
        return NULL;
    }
    struct page *page = dirty_page(inode, tail, pointer);
    memset(page->bytes + tail.start, 0, tail.size);
    return is_written(pointer) ? page : NULL;
}

/* Zeroes the rest of a written block on the device, and leaves its page's changes in memory. */
static void zero_stored_tail(uint32_t block, uint64_t size)
{
    struct piece tail = first_piece(size, BLOCK_SIZE);
    uint8_t *stored = malloc(BLOCK_SIZE);
    sundew_read(BYTES(block), stored, BLOCK_SIZE);
    memset(stored + tail.start, 0, tail.size);
    sundew_write(BYTES(block), stored, BLOCK_SIZE);
    free(stored);
}

/* An append can reach the device and lose its size in a crash. Growing must not reveal it (E6). */
static void prepare_to_grow(struct inode *inode, uint64_t size)
{
    if (size <= inode->stat->size || !inode->tail_may_be_stale || bugs.stale_tail_revealed)
        return;
    inode->tail_may_be_stale = false;
    uint32_t last = (uint32_t)(inode->stat->size / BLOCK_SIZE);
    bool has_changes = page_find(inode, last) != NULL;
    struct page *page = zero_tail(inode, inode->stat->size);
    if (page && has_changes && options.exact_sync)
        zero_stored_tail(map_get(inode, last), inode->stat->size);
    else if (page)
        page_write(inode, page);
}

/* The blocks that it takes to store data at this index. Writeback never changes the answer. */
static uint32_t blocks_needed(struct inode *inode, uint32_t index)
{
    down_read(&inode->data_sem);
    bool is_hole = !map_get(inode, index) && !page_find(inode, index);
    uint32_t count = is_hole ? 1 + map_cost(inode, index) : 0;
    up_read(&inode->data_sem);
    return count;
}

static void begin_step(struct inode *inode)
{
    journal_start();
    down_write(&inode->data_sem);
}

static int begin_allocating_step(struct inode *inode, uint32_t blocks)
{
    int error = blocks_start(blocks);
    if (!error)
        down_write(&inode->data_sem);
    return error;
}

static void end_step(struct inode *inode)
{
    up_write(&inode->data_sem);
    journal_stop();
}

static int write_piece(struct inode *inode, struct piece piece, const void *data)
{
    int error = begin_allocating_step(inode, blocks_needed(inode, piece.index));
    if (error)
        return error;

    uint32_t pointer = map_get(inode, piece.index);
    uint64_t end = BYTES(piece.index) + piece.start + piece.size;
    prepare_to_grow(inode, end);
    if (is_journalled(inode)) {
        memcpy(dirty_buffer(inode, piece.index, pointer)->bytes + piece.start, data, piece.size);
        inode_raise_disksize(inode, end);
    } else {
        struct page *page = dirty_page(inode, piece, pointer);
        memcpy(page->bytes + piece.start, data, piece.size);
        /* With no allocation to wait for, the size goes ahead of the data. */
        if (is_written(pointer) || page->state == PAGE_STARTED)
            inode_raise_disksize(inode, end);
    }
    inode->stat->size = MAX(inode->stat->size, end);
    inode_touch(inode);
    end_step(inode);
    return 0;
}

int64_t file_write(struct vfs_inode *node, const void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        struct piece piece = first_piece(offset + done, size - done);
        int error = write_piece(inode_of(node), piece, (const uint8_t *)data + done);
        if (error)
            return done > 0 ? (int64_t)done : error;
        done += piece.size;
        if (pages_over_limit()) {
            writeback_start_all();
            writeback_finish_all();
        }
    }
    return (int64_t)size;
}

static bool is_zero(const uint8_t *data, size_t size)
{
    return data[0] == 0 && memcmp(data, data + 1, size - 1) == 0;
}

/* Leaves the page clean. Its old block stays as it is until the new pointer commits (E5). */
static void move_page(struct inode *inode, struct page *page, uint32_t pointer)
{
    page->delayed = page->ordered = false;
    page->state = PAGE_CLEAN;
    map_set(inode, page->index, block_allocate(inode, "file data"));
    page_write(inode, page);
    if (pointer)
        block_free(inode, pointer & ~UNWRITTEN);
}

static int remap_piece(struct inode *inode, struct piece piece, const uint8_t *data)
{
    uint32_t blocks = blocks_needed(inode, piece.index);
    int error = begin_allocating_step(inode, MAX(blocks, 1));
    if (error)
        return error;

    uint32_t pointer = map_get(inode, piece.index);
    uint64_t end = BYTES(piece.index) + piece.start + piece.size;
    prepare_to_grow(inode, end);
    struct page *page = dirty_page(inode, piece, pointer);
    memcpy(page->bytes + piece.start, data, piece.size);
    if (piece.size < BLOCK_SIZE && is_written(pointer) && is_zero(data, piece.size)) {
        /* The edge of a hole is zeroed in place. */
        blocks_unreserve(1);
        page_order(inode, page);
    } else {
        move_page(inode, page, pointer);
    }
    inode->stat->size = MAX(inode->stat->size, end);
    inode_raise_disksize(inode, end);
    inode_touch(inode);
    inode_dirty(inode);
    end_step(inode);
    return 0;
}

/* Linux changes only extents here. The port gives the result new blocks, to the same effect: the
 * range changes with the commit, and not before. */
int64_t file_remap(struct vfs_inode *node, const void *data, size_t size, uint64_t offset)
{
    if (is_journalled(inode_of(node)))
        return file_write(node, data, size, offset);
    /* Then no page of the range is delayed, and so none holds a reservation. */
    writeback_range(node, offset, size, SUNDEW_WRITEBACK_START | SUNDEW_WRITEBACK_WAIT);
    for (size_t done = 0; done < size;) {
        struct piece piece = first_piece(offset + done, size - done);
        int error = remap_piece(inode_of(node), piece, (const uint8_t *)data + done);
        if (error)
            return done > 0 ? (int64_t)done : error;
        done += piece.size;
    }
    return (int64_t)size;
}

static void shrink(struct inode *inode, uint64_t size)
{
    uint32_t kept = (uint32_t)DIVIDE_UP(size, BLOCK_SIZE);
    pages_drop_from(inode, kept);
    map_truncate(inode, kept);

    /* The file may grow again, in a transaction that writes no data (E6). */
    struct page *page = zero_tail(inode, size);
    if (page)
        page_order(inode, page);
    if (size == 0 && options.auto_da_alloc)
        inode->flush_on_release = true;
}

int file_truncate(struct vfs_inode *node, uint64_t size)
{
    struct inode *inode = inode_of(node);
    begin_step(inode);
    if (size <= node->stat.size)
        shrink(inode, size);
    else
        prepare_to_grow(inode, size);
    node->stat.size = size;
    if (!bugs.disksize_not_locked)
        inode->disk->disksize = size;
    inode_touch(inode);
    inode_dirty(inode);
    up_write(&inode->data_sem);
    if (bugs.disksize_not_locked)
        inode->disk->disksize = size;
    journal_stop();
    return 0;
}

/* Running out of space keeps the blocks allocated so far, but leaves the size alone. */
int file_fallocate(struct vfs_inode *node, uint64_t offset, uint64_t length, bool keep_size)
{
    struct inode *inode = inode_of(node);
    uint64_t end = offset + length;
    for (uint32_t index = (uint32_t)(offset / BLOCK_SIZE); BYTES(index) < end; index++) {
        uint32_t blocks = blocks_needed(inode, index);
        if (blocks == 0)
            continue;
        int error = begin_allocating_step(inode, blocks);
        if (error)
            return error;
        map_set(inode, index, block_allocate(inode, "file data") | UNWRITTEN);
        end_step(inode);
    }

    begin_step(inode);
    if (!keep_size && end > node->stat.size) {
        prepare_to_grow(inode, end);
        node->stat.size = end;
        inode_raise_disksize(inode, end);
    }
    inode_touch(inode);
    end_step(inode);
    return 0;
}

/* auto_da_alloc, for programs that replace a file by truncating it. Nothing waits or commits. */
void file_release(struct vfs_inode *node, unsigned flags)
{
    (void)flags;
    struct inode *inode = inode_of(node);
    if (!inode->flush_on_release)
        return;
    inode->flush_on_release = false;
    writeback_start(inode);
}
