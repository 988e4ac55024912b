/* fsimpl/ext4/commit.c: writes a transaction to the journal.
 *
 * The journal fills from its start. A transaction may take half of the copies, and a checkpoint
 * empties the journal as soon as less than that is left. */
#include "journal.h"

static struct {
    uint32_t first_sequence;
    uint64_t next_record; /* In bytes. */
    uint32_t next_copy;
} journal;

uint32_t commit_limit(void)
{
    return (layout.bitmap - layout.copies) / 2;
}

bool commit_has_copy(const struct buffer *buffer)
{
    return buffer->logged_in >= journal.first_sequence;
}

uint32_t commit_checkpoint(void)
{
    bool had_copies = journal.next_copy > layout.copies;
    journal.first_sequence = replay();
    journal.next_record = BYTES(layout.records);
    journal.next_copy = layout.copies;
    if (had_copies && options.data == DATA_JOURNAL)
        buffers_drop_file_data();
    return journal.first_sequence;
}

/* Returns its size. */
static size_t write_descriptor(const struct transaction *transaction, uint64_t offset)
{
    size_t size = descriptor_size(transaction->count + transaction->revoked_count);
    struct descriptor *descriptor = calloc(1, size);
    descriptor->record = (struct record){DESCRIPTOR_MAGIC, transaction->sequence};
    descriptor->copies = transaction->count;
    descriptor->revokes = transaction->revoked_count;
    for (uint32_t i = 0; i < transaction->count; i++)
        descriptor->blocks[i] = transaction->buffers[i]->block;
    memcpy(descriptor->blocks + transaction->count, transaction->revoked,
           transaction->revoked_count * sizeof *transaction->revoked);
    sundew_write(offset, descriptor, size);
    free(descriptor);
    return size;
}

static void write_copies(const struct transaction *transaction)
{
    for (uint32_t i = 0; i < transaction->count; i++) {
        struct buffer *buffer = transaction->buffers[i];
        sundew_write(BYTES(journal.next_copy++), buffer->bytes, BLOCK_SIZE);
        buffer->logged_in = transaction->sequence;
        buffer->position = 0;
    }
}

static void write_commit_record(const struct transaction *transaction, uint64_t offset)
{
    union sector commit = {.bytes = {0}};
    commit.record = (struct record){COMMIT_MAGIC, transaction->sequence};
    if (bugs.commit_without_fua)
        sundew_write(offset, &commit, SECTOR_SIZE);
    else
        sundew_write_fua(offset, &commit, SECTOR_SIZE);
}

void commit_write(const struct transaction *transaction)
{
    if (!bugs.data_after_commit)
        writeback_ordered(); /* E4 */
    size_t size = write_descriptor(transaction, journal.next_record + SECTOR_SIZE);
    write_copies(transaction);
    if (!bugs.no_barrier_before_commit)
        sundew_barrier(); /* E3 */

    write_commit_record(transaction, journal.next_record); /* The commit point. */
    if (bugs.data_after_commit)
        writeback_ordered();

    journal.next_record += SECTOR_SIZE + size;
    blocks_committed();
    if (journal.next_copy + commit_limit() > layout.bitmap)
        commit_checkpoint();
}
