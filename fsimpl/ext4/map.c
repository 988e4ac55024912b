/* fsimpl/ext4/map.c: a file's blocks, through direct, indirect and doubly indirect pointers.
 * It stands in for the extent tree: a pointer is an extent of one block. */
#include "ext4.h"

enum {
    FIRST_INDIRECT = DIRECT_POINTERS,
    FIRST_DOUBLE = FIRST_INDIRECT + POINTERS_PER_BLOCK,
};

/* A position on the way from an inode to one of its blocks. */
struct cursor {
    struct buffer *buffer;
    uint32_t *pointer; /* Within the buffer. */
    uint32_t depth;    /* The index blocks that are still to come. */
    uint32_t index;    /* Among the blocks under the pointer. */
};

static uint32_t blocks_under(uint32_t depth)
{
    return depth == 0 ? 1 : depth == 1 ? POINTERS_PER_BLOCK : FILE_BLOCK_LIMIT;
}

static void descend(struct cursor *at)
{
    uint32_t span = blocks_under(--at->depth);
    at->buffer = buffer_read(*at->pointer);
    at->pointer = (uint32_t *)at->buffer->bytes + at->index / span;
    at->index %= span;
}

/* Goes as far as the index blocks exist. */
static struct cursor seek(struct inode *inode, uint32_t index)
{
    struct disk_inode *disk = inode->disk;
    if (index < FIRST_INDIRECT)
        return (struct cursor){inode->buffer, &disk->direct[index], 0, 0};

    struct cursor at = {inode->buffer, &disk->indirect, 1, index - FIRST_INDIRECT};
    if (index >= FIRST_DOUBLE)
        at = (struct cursor){inode->buffer, &disk->double_indirect, 2, index - FIRST_DOUBLE};
    while (at.depth > 0 && *at.pointer)
        descend(&at);
    return at;
}

uint32_t map_get(struct inode *inode, uint32_t index)
{
    return index < FIRST_INDIRECT ? inode->disk->direct[index] : *seek(inode, index).pointer;
}

uint32_t map_cost(struct inode *inode, uint32_t index)
{
    return index < FIRST_INDIRECT ? 0 : seek(inode, index).depth;
}

void map_set(struct inode *inode, uint32_t index, uint32_t pointer)
{
    struct cursor at = seek(inode, index);
    while (at.depth > 0) {
        *at.pointer = block_allocate(inode, "index block");
        journal_dirty(at.buffer);
        journal_dirty(buffer_zeroed(*at.pointer));
        descend(&at);
    }
    if (*at.pointer == pointer)
        return;
    *at.pointer = pointer;
    journal_dirty(at.buffer);
    inode_dirty(inode);
}

/* Frees all but the first `keep` blocks under a pointer, whose buffer the caller journals. */
static void prune(struct inode *inode, uint32_t *pointer, uint32_t depth, uint32_t keep)
{
    if (!*pointer || keep >= blocks_under(depth))
        return;
    if (depth > 0) {
        struct buffer *buffer = buffer_read(*pointer);
        uint32_t *children = (uint32_t *)buffer->bytes;
        uint32_t span = blocks_under(depth - 1);
        for (uint32_t i = keep / span; i < POINTERS_PER_BLOCK; i++) {
            if (children[i])
                prune(inode, &children[i], depth - 1, keep - MIN(keep, i * span));
        }
        if (keep > 0) {
            journal_dirty(buffer);
            return;
        }
    }
    block_free(inode, *pointer & ~UNWRITTEN);
    *pointer = 0;
}

void map_truncate(struct inode *inode, uint32_t first)
{
    struct disk_inode *disk = inode->disk;
    for (uint32_t i = first; i < DIRECT_POINTERS && disk->blocks > 0; i++)
        prune(inode, &disk->direct[i], 0, 0);
    prune(inode, &disk->indirect, 1, first - MIN(first, FIRST_INDIRECT));
    prune(inode, &disk->double_indirect, 2, first - MIN(first, FIRST_DOUBLE));
    inode_dirty(inode);
}
