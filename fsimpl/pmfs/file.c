/* fsimpl/pmfs/file.c: reading and writing file data.
 *
 * Data is never logged. It goes straight to its place, and is durable before any size or pointer
 * that reveals it. Bytes past the size are therefore arbitrary: an append may have been cut off. */
#include "design.h"

enum {
    WRITE_ENTRIES = 2, /* Besides those for the tree. */
};

/* How many of the bytes from offset up to end lie in offset's block. */
static size_t piece_at(uint64_t offset, uint64_t end)
{
    return MIN(end - offset, BLOCK_SIZE - offset % BLOCK_SIZE);
}

int64_t file_read(struct vfs_inode *cached, void *buffer, size_t size, uint64_t offset)
{
    char *to = buffer;
    for (uint64_t end = offset + size; offset < end;) {
        size_t piece = piece_at(offset, end);
        const char *block = tree_find(inode_of(cached), offset / BLOCK_SIZE);
        if (block)
            memcpy(to, block + offset % BLOCK_SIZE, piece);
        else
            memset(to, 0, piece);
        to += piece;
        offset += piece;
    }
    return (int64_t)size;
}

/* ---- Storing bytes ---- */

/* Flushes the bytes that copy_around_cache left in the cache. */
static void flush_edges(const char *start, size_t size)
{
    const char *end = start + size;
    if ((uintptr_t)start % 8 != 0)
        sundew_flush(start, 1);

    /* The same offset within a line does not make it the same line. */
    if (bugs.tail_not_flushed && size % SUNDEW_CACHE_LINE == 0)
        return;
    if ((uintptr_t)end % 8 != 0)
        sundew_flush(end, 1);
}

void file_copy_in(const struct inode *inode, const char *data, uint64_t offset, uint64_t end)
{
    while (offset < end) {
        size_t piece = piece_at(offset, end);
        char *to = tree_find(inode, offset / BLOCK_SIZE) + offset % BLOCK_SIZE;
        copy_around_cache(to, data, piece);
        flush_edges(to, piece);
        data += piece;
        offset += piece;
    }
}

/* Both round to whole words, into the write itself, which then overwrites the excess. */
void file_zero_before(const struct inode *inode, uint64_t offset)
{
    size_t bytes = (offset % BLOCK_SIZE + 7) / 8 * 8;
    if (bytes)
        sundew_set_nt(tree_find(inode, offset / BLOCK_SIZE), 0, bytes);
}

void file_zero_after(const struct inode *inode, uint64_t end)
{
    size_t from = end % BLOCK_SIZE / 8 * 8;
    if (end % BLOCK_SIZE)
        sundew_set_nt(tree_find(inode, end / BLOCK_SIZE) + from, 0, BLOCK_SIZE - from);
}

void file_clear_gap(const struct inode *inode, uint64_t size)
{
    if (bugs.stale_bytes_past_end)
        return;

    uint64_t blocks =
        inode->flags & INODE_EOFBLOCKS ? tree_capacity(inode->height) : blocks_below(inode->size);
    uint64_t end = MIN(size, blocks * BLOCK_SIZE);
    for (uint64_t offset = inode->size; offset < end;) {
        size_t piece = piece_at(offset, end);
        char *block = tree_find(inode, offset / BLOCK_SIZE);
        if (block) {
            memset(block + offset % BLOCK_SIZE, 0, piece);
            sundew_flush(block + offset % BLOCK_SIZE, piece);
        }
        offset += piece;
    }
}

/* ---- Writes that allocate ---- */

/* On an error the transaction has been aborted. */
int file_begin(struct transaction *transaction, struct inode *inode, uint64_t offset, uint64_t end,
               enum allocation allocation)
{
    uint64_t first = offset / BLOCK_SIZE;
    uint64_t last = (end - 1) / BLOCK_SIZE;
    journal_begin(transaction, WRITE_ENTRIES + tree_log_room(first, last));
    journal_log_core(transaction, inode);
    inode->times = both_times(sundew_now());

    int error = tree_allocate(transaction, inode, first, last, allocation);
    if (error)
        journal_abort(transaction);
    return error;
}

void file_commit(struct transaction *transaction, struct vfs_inode *cached, uint64_t end)
{
    struct inode *inode = inode_of(cached);
    if (end > inode->size)
        inode->size = end;
    journal_commit(transaction);
    inode_refresh(cached);
}

static int write_logged(struct vfs_inode *cached, const char *data, uint64_t offset, uint64_t end)
{
    struct inode *inode = inode_of(cached);
    bool first_is_new = !tree_find(inode, offset / BLOCK_SIZE);
    bool last_is_new = !tree_find(inode, (end - 1) / BLOCK_SIZE);

    struct transaction transaction;
    int error = file_begin(&transaction, inode, offset, end, FILL_HOLES);
    if (error)
        return error;
    if (first_is_new)
        file_zero_before(inode, offset);
    if (last_is_new)
        file_zero_after(inode, end);
    file_copy_in(inode, data, offset, end);
    file_commit(&transaction, cached, end);
    return 0;
}

int file_fallocate(struct vfs_inode *cached, uint64_t offset, uint64_t length, bool keep_size)
{
    struct inode *inode = inode_of(cached);
    uint64_t end = offset + length;
    if (!keep_size)
        file_clear_gap(inode, end);

    struct transaction transaction;
    int error = file_begin(&transaction, inode, offset, end, FILL_HOLES_ZEROED);
    if (error)
        return error;
    if (keep_size)
        inode->flags |= INODE_EOFBLOCKS;
    file_commit(&transaction, cached, keep_size ? inode->size : end);
    return 0;
}

/* ---- The fast path: one block that exists, so one atomic store updates the inode ---- */

static bool skips_final_fence(void)
{
    return bugs.write_not_fenced || (bugs.relaxed_write_not_fenced && options.mode == MODE_RELAXED);
}

static void write_fast(struct vfs_inode *cached, const char *data, uint64_t offset, uint64_t end)
{
    struct inode *inode = inode_of(cached);
    file_copy_in(inode, data, offset, end);
    if (end > inode->size) {
        sundew_fence(); /* The edges, before the size reveals them. */
        store_size_and_times(inode, end, sundew_now());
    } else {
        inode->times = both_times(sundew_now());
    }
    flush_core(inode);
    if (!skips_final_fence())
        sundew_fence(); /* Makes the write synchronous. */
    inode_refresh(cached);
}

int64_t file_write_in_place(struct vfs_inode *cached, const void *data, size_t size,
                            uint64_t offset)
{
    const struct inode *inode = inode_of(cached);
    uint64_t end = offset + size;
    file_clear_gap(inode, offset);

    int error = 0;
    if (piece_at(offset, end) == size && tree_find(inode, offset / BLOCK_SIZE))
        write_fast(cached, data, offset, end);
    else
        error = write_logged(cached, data, offset, end);
    return error ? error : (int64_t)size;
}

/* ---- Syncing: every call flushes what it stores, so at most a fence is missing ---- */

int file_fsync(struct vfs_inode *cached, bool data_only)
{
    (void)cached;
    (void)data_only;
    sundew_fence();
    return 0;
}

void file_release(struct vfs_inode *cached, unsigned flags)
{
    (void)cached;
    if (flags & SUNDEW_O_WRITE)
        sundew_fence();
}
