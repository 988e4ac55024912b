/* fsimpl/ext4/blocks.c: the block bitmap, and reservations for delayed allocation.
 * Allocation is first fit, so that a short workload reuses a block. Bit 0 is the first data block.
 */
#include "ext4.h"

enum {
    WORD_BITS = 64,
    WORDS_PER_BLOCK = BITS_PER_BLOCK / WORD_BITS,
};

/* Guards all that follows, the bitmap, and the superblock's count of free blocks. */
static DEFINE_MUTEX(lock);

static struct {
    uint32_t blocks;
    bool full; /* It has spilled over into held blocks, which only a commit makes usable. */
} reservation;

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

static uint32_t unreserved(void)
{
    return super_read()->free_blocks - reservation.blocks;
}

uint32_t blocks_unreserved(void)
{
    mutex_lock(&lock);
    uint32_t count = unreserved();
    mutex_unlock(&lock);
    return count;
}

static int reserve(uint32_t count)
{
    mutex_lock(&lock);
    if (count > unreserved()) {
        mutex_unlock(&lock);
        return -ENOSPC;
    }
    reservation.blocks += count;
    reservation.full = unreserved() < held_count;
    bool must_commit = reservation.full;
    mutex_unlock(&lock);

    if (bugs.reservation_flag_not_locked ? reservation.full : must_commit)
        journal_commit();
    return 0;
}

void blocks_unreserve(uint32_t count)
{
    if (count == 0)
        return;
    mutex_lock(&lock);
    reservation.blocks -= count;
    mutex_unlock(&lock);
}

int blocks_start(uint32_t count)
{
    int error = count > 0 ? reserve(count) : 0;
    if (!error)
        journal_start();
    return error;
}

static uint32_t take_first_fit(void)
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
        return first + bit;
    }
}

uint32_t block_allocate(struct inode *owner, const char *label)
{
    mutex_lock(&lock);
    uint32_t block = take_first_fit();
    super_change()->free_blocks--;
    reservation.blocks--;
    mutex_unlock(&lock);

    owner->disk->blocks++;
    inode_dirty(owner);
    sundew_label_range(BYTES(block), BLOCK_SIZE, label);
    return block;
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
    mutex_lock(&lock);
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
    mutex_unlock(&lock);
}

void blocks_committed(void)
{
    mutex_lock(&lock);
    if (held) {
        free(held);
        held = NULL;
        held_count = 0;
        search_from = 0;
        reservation.full = false;
    }
    mutex_unlock(&lock);
}
