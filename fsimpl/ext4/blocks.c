/* fsimpl/ext4/blocks.c: the block bitmap, and reservations for delayed allocation.
 * Allocation is first fit, so that a short workload reuses a block. Bit 0 is the first data block.
 */
#include "ext4.h"

enum {
    WORD_BITS = 64,
    WORDS_PER_BLOCK = BITS_PER_BLOCK / WORD_BITS,
};

static uint32_t reserved;
static uint32_t search_from; /* No earlier word of the bitmap has a block to give. */

/* Blocks that the running transaction freed. A crash would return them to their owners (E5). */
static uint64_t *held;
static uint32_t held_count;

static struct buffer *bitmap_buffer(uint32_t word)
{
    return buffer_read(layout.bitmap + word / WORDS_PER_BLOCK);
}

static uint64_t *word_in(struct buffer *buffer, uint32_t word)
{
    return (uint64_t *)buffer->bytes + word % WORDS_PER_BLOCK;
}

uint32_t blocks_unreserved(void)
{
    return super_read()->free_blocks - reserved;
}

void block_reserve(void)
{
    reserved++;
}

void block_unreserve(void)
{
    reserved--;
}

int blocks_step(uint32_t count)
{
    uint32_t available = blocks_unreserved();
    if (count > available)
        return -ENOSPC;
    if (count > available - held_count)
        journal_commit();
    journal_step();
    return 0;
}

uint32_t block_allocate(struct inode *owner, const char *label)
{
    for (;; search_from++) {
        uint32_t first = layout.data + search_from * WORD_BITS;
        if (first >= layout.end)
            sundew_error("the bitmap has fewer free blocks than the superblock counts");
        struct buffer *buffer = bitmap_buffer(search_from);
        uint64_t *word = word_in(buffer, search_from);
        uint64_t usable = ~(*word | (held ? held[search_from] : 0));
        if (!usable)
            continue;

        uint32_t bit = (uint32_t)__builtin_ctzll(usable);
        *word |= UINT64_C(1) << bit;
        journal_dirty(buffer);
        super_change()->free_blocks--;
        owner->disk->blocks++;
        inode_dirty(owner);
        sundew_label_range(BYTES(first + bit), BLOCK_SIZE, label);
        return first + bit;
    }
}

static void hold(uint32_t word, uint64_t mask)
{
    if (!held)
        held = calloc(DIVIDE_UP(layout.end - layout.data, WORD_BITS), sizeof *held);
    held[word] |= mask;
    held_count++;
}

void block_free(struct inode *owner, uint32_t block)
{
    if (block < layout.data || block >= layout.end)
        sundew_error("block %u is freed, but is no data block", block);
    uint32_t word = (block - layout.data) / WORD_BITS;
    uint64_t mask = UINT64_C(1) << (block - layout.data) % WORD_BITS;
    struct buffer *buffer = bitmap_buffer(word);
    if (!(*word_in(buffer, word) & mask))
        sundew_error("block %u is freed, but is already free", block);

    *word_in(buffer, word) &= ~mask;
    journal_dirty(buffer);
    super_change()->free_blocks++;
    owner->disk->blocks--;
    journal_forget(block);
    search_from = MIN(search_from, word);
    if (!bugs.freed_block_reused_early)
        hold(word, mask);
}

void blocks_committed(void)
{
    if (!held)
        return;
    free(held);
    held = NULL;
    held_count = 0;
    search_from = 0;
}
