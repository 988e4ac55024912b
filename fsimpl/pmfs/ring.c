/* fsimpl/pmfs/ring.c: the room in each journal's ring, which transactions reserve and cleaning
 * gives back.
 *
 * R1  The head never passes an open transaction, even one that has logged nothing yet.
 * R2  The tail never catches up with the head, so at most two laps are in use.
 * R3  The head is durable before the lock lets anyone reuse the slots behind it. */
#include "design.h"

enum {
    CLEAN_ABOVE = RING_SLOTS / 8,
};

/* The volatile side of a journal. */
struct ring {
    struct mutex lock;         /* Also covers the journal's header. */
    wait_queue_head_t changed; /* The head has moved, or a transaction has ended. */
    unsigned waiters;
    unsigned open_count;
    uint16_t open[RING_SLOTS]; /* At an open transaction's first slot its generation, else 0. */
};

static struct ring rings[CPU_MAX];

static uint32_t slots_in_use(const struct journal *journal)
{
    return (journal->tail + RING_SLOTS - journal->head) % RING_SLOTS;
}

static struct log_entry *entries_of(unsigned cpu)
{
    return address_of(device->journals[cpu].ring);
}

static void unlock_and_wake(struct ring *ring)
{
    if (ring->waiters)
        wake_up_all(&ring->changed);
    mutex_unlock(&ring->lock);
}

/* ---- Cleaning ---- */

/* On the device, a reservation without a START looks like the slots that others left unused. */
static bool stops_head(unsigned cpu, uint32_t slot)
{
    uint16_t generation = rings[cpu].open[slot];
    if (generation && bugs.cleaner_passes_reservation)
        return READ_ONCE(entries_of(cpu)[slot].generation) == generation;
    return generation != 0; /* R1 */
}

static bool can_clean(unsigned cpu)
{
    const struct journal *journal = &device->journals[cpu];
    return journal->head != journal->tail && !stops_head(cpu, journal->head);
}

static void clean(unsigned cpu)
{
    struct journal *journal = &device->journals[cpu];
    uint32_t tail = journal->tail;
    uint32_t head = rings[cpu].open_count ? journal->head : tail;
    while (head != tail && !stops_head(cpu, head))
        head = (head + 1) % RING_SLOTS;

    sundew_fence(); /* Whatever the head is about to pass. */
    journal->head = head;
    sundew_persist(&journal->head, sizeof journal->head);
}

void ring_clean(unsigned cpu)
{
    mutex_lock(&rings[cpu].lock);
    if (can_clean(cpu))
        clean(cpu);
    unlock_and_wake(&rings[cpu]); /* R3 */
}

/* Before the numbers repeat, every entry that could be mistaken for a new one is erased (J5). */
uint16_t ring_next_generation(unsigned cpu)
{
    const struct journal *journal = &device->journals[cpu];
    if (journal->generation < GENERATION_MAX)
        return (uint16_t)(journal->generation + 1);

    clean(cpu);
    sundew_set_nt(entries_of(cpu), 0, RING_BLOCKS * BLOCK_SIZE);
    sundew_fence();
    return 1;
}

/* ---- Reserving ---- */

static bool can_start_lap(unsigned cpu)
{
    const struct journal *journal = &device->journals[cpu];
    if (journal->generation == GENERATION_MAX)
        return rings[cpu].open_count == 0;
    return journal->head > 0 && journal->head <= journal->tail; /* R2 */
}

/* False if the caller must wait. It also waits for a cleaner that has fallen behind, which is the
 * only time that the cleaner runs when there is a single thread. */
static bool make_room(unsigned cpu, uint32_t slots)
{
    struct journal *journal = &device->journals[cpu];
    if (journal->tail + slots >= RING_SLOTS) {
        if (!can_start_lap(cpu))
            return false;
        uint64_t generation = ring_next_generation(cpu);
        journal->tail_and_generation = generation << 32; /* Starts a lap atomically (J4). */
    }
    uint32_t used = slots_in_use(journal);
    return used + slots < RING_SLOTS && (used <= CLEAN_ABOVE || !can_clean(cpu));
}

void ring_reserve(struct transaction *transaction, uint32_t slots)
{
    assert(slots < RING_SLOTS);
    unsigned cpu = sundew_cpu(design.cpus);
    struct journal *journal = &device->journals[cpu];
    struct ring *ring = &rings[cpu];

    mutex_lock(&ring->lock);
    while (!make_room(cpu, slots)) {
        if (can_clean(cpu))
            cleaner_wake(cpu);
        ring->waiters++;
        sundew_wait_unlocked(&ring->changed, &ring->lock, false);
        ring->waiters--;
    }

    transaction->cpu = cpu;
    transaction->first = entries_of(cpu) + journal->tail;
    transaction->generation = journal->generation;
    ring->open[journal->tail] = journal->generation;
    ring->open_count++;

    /* The first journal_log fences this. Until then entries may persist beyond the tail. */
    journal->tail += slots;
    sundew_flush(journal, sizeof *journal);
    if (slots_in_use(journal) > CLEAN_ABOVE)
        cleaner_wake(cpu);
    mutex_unlock(&ring->lock);
}

void ring_finish(const struct transaction *transaction)
{
    struct ring *ring = &rings[transaction->cpu];
    mutex_lock(&ring->lock);
    ring->open[transaction->first - entries_of(transaction->cpu)] = 0;
    ring->open_count--;
    unlock_and_wake(ring);
}
