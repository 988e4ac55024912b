/* fsimpl/nova/journal.c: one undo journal a CPU, for changes that span several words (N2). */
#include "fortis.h"

#include <errno.h>

struct nova_journal *nova_journal(unsigned cpu)
{
    return (struct nova_journal *)(nova.device + NOVA_JOURNALS) + cpu;
}

void nova_format_journals(void)
{
    for (unsigned cpu = 0; cpu < nova.cpus; cpu++) {
        uint64_t count = 1;
        uint64_t ring = nova_allocate_run(cpu, &count, "journal");
        sundew_set_nt(nova_at(ring), 0, NOVA_JOURNAL_RECORDS * sizeof(struct nova_record));

        struct nova_journal *journal = nova_journal(cpu);
        journal->head = journal->tail = ring;
        sundew_flush(journal, sizeof *journal);
    }
    sundew_fence();
}

static uint64_t next_record(uint64_t at)
{
    at += sizeof(struct nova_record);
    bool wraps = at % NOVA_BLOCK == NOVA_JOURNAL_RECORDS * sizeof(struct nova_record);
    return wraps ? nova_block_of(at) : at;
}

static uint32_t record_checksum(const struct nova_record *record)
{
    return sundew_crc32c(~0U, record, offsetof(struct nova_record, checksum));
}

void nova_open(struct nova_transaction *transaction)
{
    unsigned cpu = sundew_cpu(nova.cpus);
    transaction->lock = &nova.journal_locks[cpu];
    spin_lock(transaction->lock);
    transaction->journal = nova_journal(cpu);
    transaction->tail = transaction->journal->head;
}

static void add_record(struct nova_transaction *transaction, enum nova_record_type type,
                       const void *address, uint64_t value)
{
    struct nova_record *record = nova_at(transaction->tail);
    record->type = type;
    record->address = nova_offset(address);
    record->value = value;
    record->checksum = record_checksum(record);
    sundew_flush(record, sizeof *record);

    transaction->tail = next_record(transaction->tail);
    assert(transaction->tail != transaction->journal->head);
}

/* Saves every aligned word that the range touches. */
void nova_save(struct nova_transaction *transaction, const void *address, size_t size)
{
    const uint64_t *word = (const uint64_t *)((uintptr_t)address & ~(uintptr_t)7);
    for (; (uintptr_t)word < (uintptr_t)address + size; word++)
        add_record(transaction, NOVA_UNDO_WORD, word, *word);
}

void nova_save_inode(struct nova_transaction *transaction, struct nova_node *node, unsigned parts)
{
    /* The replica is the undo image, so it may be updated only after the commit. */
    struct nova_inode *inode = node->inode;
    if (fortis_enabled) {
        add_record(transaction, NOVA_UNDO_INODE, inode, nova_offset(node->replica));
        return;
    }
    if (parts & NOVA_TAIL)
        nova_save(transaction, &inode->log_tail, sizeof inode->log_tail);
    if (parts & NOVA_VALID)
        nova_save(transaction, &inode->valid, sizeof inode->valid);
    if (parts & NOVA_DELETE_EPOCH)
        nova_save(transaction, &inode->delete_epoch, sizeof inode->delete_epoch);
}

void nova_begin(struct nova_transaction *transaction)
{
    struct nova_journal *journal = transaction->journal;
    sundew_fence();
    journal->tail = transaction->tail;
    sundew_persist(journal, sizeof *journal);
}

void nova_commit(struct nova_transaction *transaction)
{
    struct nova_journal *journal = transaction->journal;
    sundew_fence();
    journal->head = journal->tail; /* The commit point. */
    sundew_persist(journal, sizeof *journal);
    spin_unlock(transaction->lock);
}

static void undo_record(const struct nova_record *record)
{
    uint64_t *target = nova_at(record->address);
    if (record->type == NOVA_UNDO_INODE) {
        nova_copy(target, nova_at(record->value), sizeof(struct nova_inode));
    } else {
        *target = record->value;
        sundew_flush(target, sizeof *target);
    }
}

static int undo(struct nova_journal *journal)
{
    for (uint64_t at = journal->head; at != journal->tail; at = next_record(at)) {
        const struct nova_record *record = nova_at(at);
        if (record->checksum != record_checksum(record))
            return -EINVAL;
    }
    for (uint64_t at = journal->head; at != journal->tail; at = next_record(at))
        undo_record(nova_at(at));

    /* A second crash must find either the records or their effects. */
    if (!nova_bugs.undo_not_fenced)
        sundew_fence();
    journal->tail = journal->head;
    sundew_persist(journal, sizeof *journal);
    return 0;
}

int nova_undo_transactions(void)
{
    int error = 0;
    for (unsigned cpu = 0; cpu < nova.cpus && !error; cpu++) {
        struct nova_journal *journal = nova_journal(cpu);
        if (journal->head != journal->tail)
            error = undo(journal);
    }
    return error;
}
