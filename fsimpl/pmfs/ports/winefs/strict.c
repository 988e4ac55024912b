/* fsimpl/pmfs/ports/winefs/strict.c: WineFS's atomic overwrite.
 *
 * The whole range moves to fresh blocks. The old ones stay intact until the commit, so undoing the
 * pointers undoes the write. */
#include "strict.h"

int64_t strict_overwrite(struct vfs_inode *cached, const void *data, size_t size, uint64_t offset)
{
    struct inode *inode = inode_of(cached);
    uint64_t end = offset + size;
    uint64_t first = offset / BLOCK_SIZE;
    uint64_t last = (end - 1) / BLOCK_SIZE;

    /* What the write leaves alone: a head of the first block, and a tail of the last. */
    size_t head = offset % BLOCK_SIZE;
    size_t tail = -end % BLOCK_SIZE;
    const char *old_first = tree_find(inode, first);
    const char *old_last = tree_find(inode, last);

    struct transaction transaction;
    int error = file_begin(&transaction, inode, offset, end, REPLACE_ALL);
    if (error)
        return error;

    /* These copies have cached bytes only where they meet the data, whose edges get flushed. */
    char kept[BLOCK_SIZE];
    if (!old_first) {
        file_zero_before(inode, offset);
    } else if (head) {
        memcpy(kept, old_first, head);
        copy_around_cache(tree_find(inode, first), kept, head);
    }
    if (!old_last) {
        file_zero_after(inode, end);
    } else if (tail) {
        memcpy(kept, old_last + BLOCK_SIZE - tail, tail);
        copy_around_cache(tree_find(inode, last) + BLOCK_SIZE - tail, kept, tail);
    }

    file_copy_in(inode, data, offset, end);
    file_commit(&transaction, cached, end);
    return (int64_t)size;
}
