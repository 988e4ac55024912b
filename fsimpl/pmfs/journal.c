/* fsimpl/pmfs/journal.c: the undo journal.
 *
 * J1  An entry is valid if it carries the generation of its lap of the ring. It fills one cache
 *     line and the generation is stored last, so a valid entry is a complete one.
 * J2  A range changes only once the entries that save it are durable.
 * J3  A COMMIT or ABORT entry becomes valid only once the transaction's stores are durable.
 * J4  A transaction's slots are consecutive, and never straddle the end of the ring.
 * J5  No slot that the tail is about to pass holds a valid entry. */
#include "design.h"

static DEFINE_SPINLOCK(id_lock);
static uint32_t next_id;

void journal_format(void)
{
    for (unsigned cpu = 0; cpu < design.cpus; cpu++) {
        struct journal *journal = &device->journals[cpu];
        journal->ring = (1 + cpu * RING_BLOCKS) * BLOCK_SIZE;
        journal->slots = RING_SLOTS;
        journal->head = journal->tail = (uint32_t)(RING_SLOTS - options.journal_room);
        journal->generation = (uint16_t)options.generation;
        sundew_set_nt(address_of(journal->ring), 0, RING_BLOCKS * BLOCK_SIZE);
    }
}

void journal_unmount(void)
{
    cleaner_stop();
    for (unsigned cpu = 0; cpu < design.cpus; cpu++)
        ring_clean(cpu);
}

/* ---- Transactions ---- */

/* An atomic counter would be a persistence fence, and so hide missing ones. */
static uint32_t new_id(void)
{
    spin_lock(&id_lock);
    uint32_t id = next_id++;
    spin_unlock(&id_lock);
    return id;
}

void journal_begin(struct transaction *transaction, unsigned entries)
{
    transaction->id = new_id();
    ring_reserve(transaction, entries + 1);
    transaction->next = transaction->first;
    transaction->last = transaction->first + entries;
    transaction->taken.count = 0;
    transaction->retired.count = 0;
}

/* Fills the next slot, but for the generation that would make it valid. */
SUNDEW_HELPER struct log_entry *draft(struct transaction *transaction, unsigned type,
                                      uint64_t target, size_t length)
{
    struct log_entry *entry = transaction->next++;
    entry->target = target;
    entry->transaction = transaction->id;
    entry->type = (uint8_t)(entry == transaction->first ? type | ENTRY_START : type);
    entry->length = (uint8_t)length;
    return entry;
}

SUNDEW_HELPER void validate(const struct transaction *transaction, struct log_entry *entry)
{
    WRITE_ONCE(entry->generation, transaction->generation);
    sundew_flush(entry, sizeof *entry);
}

SUNDEW_HELPER void restore(const struct log_entry *entry)
{
    void *target = address_of(entry->target);
    memcpy(target, entry->data, entry->length);
    sundew_flush(target, entry->length);
}

void journal_log(struct transaction *transaction, const void *address, size_t size)
{
    for (size_t done = 0; done < size; done += ENTRY_DATA) {
        assert(transaction->next < transaction->last);
        const char *piece = (const char *)address + done;
        size_t length = MIN(size - done, (size_t)ENTRY_DATA);
        struct log_entry *entry = draft(transaction, 0, pointer_to(piece), length);
        memcpy(entry->data, piece, length);
        validate(transaction, entry);
    }
    sundew_fence(); /* J2 */
}

void journal_commit(struct transaction *transaction)
{
    struct log_entry *commit = draft(transaction, ENTRY_COMMIT, 0, 0);
    for (const struct log_entry *entry = transaction->first; entry < commit; entry++)
        sundew_flush(address_of(entry->target), entry->length);
    sundew_fence(); /* J3 */

    validate(transaction, commit); /* The commit point. */
    sundew_fence();
    ring_finish(transaction);
    blocks_release_all(&transaction->retired);
}

void journal_abort(struct transaction *transaction)
{
    for (const struct log_entry *entry = transaction->next; entry > transaction->first; entry--)
        restore(entry - 1);
    sundew_fence(); /* J3 */

    validate(transaction, draft(transaction, ENTRY_ABORT, 0, 0));
    sundew_fence();
    ring_finish(transaction);
    blocks_release_all(&transaction->taken);
}

/* ---- Recovery ---- */

static const struct log_entry *ring_to_recover(const struct journal *journal)
{
    /* Stands for the volatile memory that an address computed without the CPU's index lands in. */
    static const struct log_entry unrelated_memory[RING_SLOTS];
    return bugs.recovery_misses_ring ? unrelated_memory : address_of(journal->ring);
}

static void undo(const struct log_entry *start, const struct log_entry *newest, uint16_t generation)
{
    for (const struct log_entry *entry = newest; entry >= start; entry--) {
        if (entry->generation == generation)
            restore(entry);
    }
}

/* Goes backwards through slots of one lap, so a transaction's newest entry comes first and tells
 * whether it finished. One without a valid START has changed nothing yet (J2). */
static void recover_lap(const struct log_entry *first, const struct log_entry *end,
                        uint16_t generation)
{
    const struct log_entry *newest = NULL;
    while (end > first) {
        const struct log_entry *entry = --end;
        if (entry->generation != generation)
            continue;
        if (!newest || newest->transaction != entry->transaction)
            newest = entry;
        if (entry->type & ENTRY_START && !(newest->type & (ENTRY_COMMIT | ENTRY_ABORT)))
            undo(entry, newest, generation);
    }
}

static void recover(unsigned cpu)
{
    struct journal *journal = &device->journals[cpu];
    const struct log_entry *ring = ring_to_recover(journal);
    uint16_t generation = journal->generation;
    if (journal->head <= journal->tail) {
        recover_lap(ring + journal->head, ring + journal->tail, generation);
    } else {
        uint16_t previous = generation > 1 ? (uint16_t)(generation - 1) : GENERATION_MAX;
        recover_lap(ring, ring + journal->tail, generation);
        recover_lap(ring + journal->head, ring + RING_SLOTS, previous);
    }
    sundew_fence(); /* The restored ranges, before their entries lapse. */

    /* The new generation disowns entries that persisted beyond the tail (J5). */
    journal->generation = ring_next_generation(cpu);
    journal->head = journal->tail;
    sundew_persist(journal, sizeof *journal);
}

static bool all_empty(void)
{
    unsigned cpu = 0;
    while (cpu < design.cpus && device->journals[cpu].head == device->journals[cpu].tail)
        cpu++;
    return cpu == design.cpus;
}

/* Even a journal that looks empty can have entries beyond its tail. */
void journal_recover(void)
{
    if (bugs.empty_journal_keeps_generation && all_empty())
        return;
    for (unsigned cpu = 0; cpu < design.cpus; cpu++)
        recover(cpu);
}
