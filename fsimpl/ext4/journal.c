/* fsimpl/ext4/journal.c: the running transaction, which all changes share, and its commit.
 *
 * The journal fills from its start. A transaction may take half of the copies, and a checkpoint
 * empties the journal as soon as less than that is left. */
#include "ext4.h"

enum {
    /* The most that one step changes, not counting the bitmap. */
    STEP_BLOCKS = 12
};

static struct {
    uint32_t first_sequence;
    uint64_t next_record; /* In bytes. */
    uint32_t next_copy;
    uint32_t transaction_limit;
    uint32_t step_limit;
} journal;

static struct {
    uint32_t sequence;
    struct buffer **buffers;
    uint32_t count;
    uint32_t *revoked;
    uint32_t revoked_count;
} running;

static void empty_journal(void)
{
    running.sequence = journal.first_sequence = replay();
    journal.next_record = BYTES(layout.records);
    journal.next_copy = layout.copies;
}

void journal_recover(void)
{
    uint32_t copies = layout.bitmap - layout.copies;
    journal.transaction_limit = copies / 2;
    journal.step_limit = STEP_BLOCKS + layout.table - layout.bitmap;
    running.buffers = malloc(journal.transaction_limit * sizeof *running.buffers);
    running.revoked = malloc(copies * sizeof *running.revoked);
    empty_journal();
}

void journal_checkpoint(void)
{
    empty_journal();
    if (options.data == DATA_JOURNAL)
        buffers_drop_file_data();
}

uint32_t journal_sequence(void)
{
    return running.sequence;
}

void journal_step(void)
{
    if (running.count + journal.step_limit > journal.transaction_limit)
        journal_commit();
}

void journal_dirty(struct buffer *buffer)
{
    if (buffer->position)
        return;
    running.buffers[running.count] = buffer;
    buffer->position = ++running.count;
}

/* The block may next hold file data, which no replay of an old copy must overwrite (E5). */
void journal_forget(uint32_t block)
{
    struct buffer *buffer = buffer_find(block);
    if (!buffer || bugs.freed_block_not_revoked)
        return;
    if (buffer->position) {
        struct buffer *last = running.buffers[--running.count];
        running.buffers[buffer->position - 1] = last;
        last->position = buffer->position;
    }
    if (buffer->logged_in >= journal.first_sequence)
        running.revoked[running.revoked_count++] = block;
    buffer_drop(buffer);
}

/* Returns its size. */
static size_t write_descriptor(uint64_t offset)
{
    size_t size = descriptor_size(running.count + running.revoked_count);
    struct descriptor *descriptor = calloc(1, size);
    descriptor->record = (struct record){DESCRIPTOR_MAGIC, running.sequence};
    descriptor->copies = running.count;
    descriptor->revokes = running.revoked_count;
    for (uint32_t i = 0; i < running.count; i++)
        descriptor->blocks[i] = running.buffers[i]->block;
    memcpy(descriptor->blocks + running.count, running.revoked,
           running.revoked_count * sizeof *running.revoked);
    sundew_write(offset, descriptor, size);
    free(descriptor);
    return size;
}

static void write_copies(void)
{
    for (uint32_t i = 0; i < running.count; i++) {
        struct buffer *buffer = running.buffers[i];
        sundew_write(BYTES(journal.next_copy++), buffer->bytes, BLOCK_SIZE);
        buffer->logged_in = running.sequence;
        buffer->position = 0;
    }
}

static void write_commit_record(uint64_t offset)
{
    union sector commit = {.bytes = {0}};
    commit.record = (struct record){COMMIT_MAGIC, running.sequence};
    if (bugs.commit_without_fua)
        sundew_write(offset, &commit, SECTOR_SIZE);
    else
        sundew_write_fua(offset, &commit, SECTOR_SIZE);
}

bool journal_commit(void)
{
    if (running.count == 0)
        return false;

    if (!bugs.data_after_commit)
        writeback_ordered(); /* E4 */
    size_t size = write_descriptor(journal.next_record + SECTOR_SIZE);
    write_copies();
    if (!bugs.no_barrier_before_commit)
        sundew_barrier(); /* E3 */

    write_commit_record(journal.next_record); /* The commit point. */
    if (bugs.data_after_commit)
        writeback_ordered();

    journal.next_record += SECTOR_SIZE + size;
    running.sequence++;
    running.count = 0;
    running.revoked_count = 0;
    blocks_committed();
    if (journal.next_copy + journal.transaction_limit > layout.bitmap)
        journal_checkpoint();
    return true;
}
