/* fsimpl/pmfs/scan.c: finds the blocks in use by following every pointer, as a mount must after a
 * crash. */
#include "design.h"

#include <stdlib.h>

enum {
    WORD_BITS = 64,
    BITMAP_BYTES = DEVICE_BLOCKS / 8 + 1,
    BITMAP_BITS = BITMAP_BYTES * 8,
    BITMAP_WORDS = (BITMAP_BITS + WORD_BITS - 1) / WORD_BITS,
};

void scan_mark(uint64_t *bitmap, uint64_t pointer)
{
    uint64_t block = pointer / BLOCK_SIZE;
    if (pointer % BLOCK_SIZE != 0 || block >= DEVICE_BLOCKS)
        sundew_error("pointer %#llx names no block", (unsigned long long)pointer);
    if (!bitmap)
        return;

    uint64_t bit = UINT64_C(1) << (block % WORD_BITS);
    if (bitmap[block / WORD_BITS] & bit)
        sundew_error("block %u has two owners", (unsigned)block);
    bitmap[block / WORD_BITS] |= bit;
}

static void scan_subtree(uint64_t pointer, unsigned height, uint64_t index, uint64_t *bitmap,
                         struct survey *survey)
{
    scan_mark(bitmap, pointer);
    if (height == 0) {
        survey->data_blocks++;
        survey->end = index + 1;
        return;
    }

    survey->nodes++;
    const uint64_t *node = address_of(pointer);
    for (unsigned slot = 0; slot < NODE_SLOTS; slot++) {
        if (node[slot])
            scan_subtree(node[slot], height - 1, index * NODE_SLOTS + slot, bitmap, survey);
    }
}

struct survey scan_tree(const struct inode *inode, uint64_t *bitmap)
{
    struct survey survey = {0};
    if (inode->root)
        scan_subtree(inode->root, inode->height, 0, bitmap, &survey);
    return survey;
}

static void mark_inode(uint64_t number, const struct inode *inode, void *bitmap)
{
    (void)number;
    scan_tree(inode, bitmap);
}

/* The first bit from `from` on that has this value, or BITMAP_BITS. Reads whole words. */
static uint32_t find_bit(const uint64_t *bitmap, uint32_t from, bool value)
{
    while (from < BITMAP_BITS) {
        uint64_t word = bitmap[from / WORD_BITS];
        uint64_t matches = (value ? word : ~word) >> (from % WORD_BITS);
        if (matches)
            return from + (uint32_t)__builtin_ctzll(matches);
        from += WORD_BITS - from % WORD_BITS;
    }
    return BITMAP_BITS;
}

void scan_device(struct range_set *in_use)
{
    size_t bytes = bugs.bitmap_overrun ? BITMAP_BYTES : BITMAP_WORDS * sizeof(uint64_t);
    uint64_t *bitmap = calloc(bytes, 1);
    assert(bitmap);

    bitmap[0] = (UINT64_C(1) << super_reserved_blocks()) - 1;
    table_scan(bitmap);
    table_each(mark_inode, bitmap);

    for (uint32_t start = 0; start < BITMAP_BITS;) {
        uint32_t end = find_bit(bitmap, start, false);
        ranges_add(in_use, (struct range){start, end});
        start = find_bit(bitmap, end, true);
    }
    free(bitmap);
}
