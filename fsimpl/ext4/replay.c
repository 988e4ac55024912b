/* fsimpl/ext4/replay.c: copies committed blocks from the journal to their homes.
 * Recovery and a checkpoint are the same work, and a crash in either only has it done again. */
#include "ext4.h"

struct committed {
    struct descriptor *descriptor;
    uint32_t first_copy;
    struct committed *earlier;
};

size_t descriptor_size(uint32_t blocks)
{
    size_t size = sizeof(struct descriptor) + blocks * sizeof(uint32_t);
    return DIVIDE_UP(size, SECTOR_SIZE) * SECTOR_SIZE;
}

static bool read_record(uint64_t offset, uint32_t magic, uint32_t sequence, union sector *sector)
{
    sundew_read(offset, sector, SECTOR_SIZE);
    return sector->record.magic == magic && sector->record.sequence == sequence;
}

/* Lists the complete transactions, newest first, and advances *sequence past them. */
static struct committed *scan(uint32_t *sequence, union sector *sector)
{
    struct committed *newest = NULL;
    uint64_t offset = BYTES(layout.records);
    uint32_t copy = layout.copies;
    while (read_record(offset, COMMIT_MAGIC, *sequence, sector) &&
           read_record(offset + SECTOR_SIZE, DESCRIPTOR_MAGIC, *sequence, sector)) {
        size_t size = descriptor_size(sector->descriptor.copies + sector->descriptor.revokes);
        struct committed *found = malloc(sizeof *found);
        *found = (struct committed){malloc(size), copy, newest};
        sundew_read(offset + SECTOR_SIZE, found->descriptor, size);

        newest = found;
        offset += SECTOR_SIZE + size;
        copy += found->descriptor->copies;
        ++*sequence;
    }
    return newest;
}

/* Returns false if a later transaction has already written or revoked the block. */
static bool settle(uint8_t *settled, uint32_t block)
{
    if (block >= layout.end)
        sundew_error("the journal names block %u, which is outside the file system", block);
    uint8_t bit = (uint8_t)(1 << block % 8);
    bool is_first = !(settled[block / 8] & bit);
    settled[block / 8] |= bit;
    return is_first;
}

/* Going back in time writes each block once, and meets a revoke before the copies it cancels. */
static void write_home(struct committed *transaction)
{
    uint8_t *settled = calloc(DIVIDE_UP(layout.end, 8), 1);
    void *bytes = malloc(BLOCK_SIZE);
    while (transaction) {
        struct descriptor *descriptor = transaction->descriptor;
        for (uint32_t i = 0; i < descriptor->copies + descriptor->revokes; i++) {
            uint32_t block = descriptor->blocks[i];
            if (settle(settled, block) && i < descriptor->copies) {
                sundew_read(BYTES(transaction->first_copy + i), bytes, BLOCK_SIZE);
                sundew_write(BYTES(block), bytes, BLOCK_SIZE);
            }
        }
        struct committed *earlier = transaction->earlier;
        free(descriptor);
        free(transaction);
        transaction = earlier;
    }
    free(bytes);
    free(settled);
}

uint32_t replay(void)
{
    union sector *sector = malloc(sizeof *sector);
    sundew_read(BYTES(layout.journal), sector, SECTOR_SIZE);
    if (sector->record.magic != HEADER_MAGIC)
        sundew_error("the journal has no header");

    uint32_t sequence = sector->record.sequence;
    struct committed *newest = scan(&sequence, sector);
    if (newest) {
        write_home(newest);
        if (!bugs.no_barrier_after_checkpoint)
            sundew_barrier();

        /* The records that remain now have numbers too low to be taken for new ones. */
        memset(sector, 0, sizeof *sector);
        sector->record = (struct record){HEADER_MAGIC, sequence};
        sundew_write_fua(BYTES(layout.journal), sector, SECTOR_SIZE);
    }
    free(sector);
    return sequence;
}
