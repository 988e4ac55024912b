/* fsimpl/sync/locks.c: seqlocks, CPUs and completions. */
#include <sundew/sync.h>

#include <limits.h>

void write_seqlock(seqlock_t *lock)
{
    spin_lock(&lock->lock);
    WRITE_ONCE(lock->sequence, lock->sequence + 1);
    sundew_lock_taken(lock, SUNDEW_HOLD_EXCLUSIVE);
}

void write_sequnlock(seqlock_t *lock)
{
    sundew_lock_released(lock);
    smp_store_release(&lock->sequence, lock->sequence + 1);
    spin_unlock(&lock->lock);
}

unsigned read_seqbegin(const seqlock_t *lock)
{
    unsigned sequence;
    while ((sequence = smp_load_acquire(&lock->sequence)) % 2 != 0)
        cpu_relax();
    sundew_lock_taken(lock, SUNDEW_HOLD_OPTIMISTIC);
    return sequence;
}

bool read_seqretry(const seqlock_t *lock, unsigned start)
{
    sundew_lock_released(lock);
    return READ_ONCE(lock->sequence) != start;
}

static struct cpu {
    spinlock_t lock;
    sundew_thread holder;
    unsigned depth;
} cpus[NR_CPUS];

/* A port's own thread may change CPUs while it sleeps, so it is looked for by its name. */
static struct cpu *held_cpu(void)
{
    for (struct cpu *cpu = cpus; cpu < cpus + NR_CPUS; cpu++) {
        sundew_statistic(&cpu->holder, sizeof cpu->holder);
        if (cpu->holder == sundew_self())
            return cpu;
    }
    return NULL;
}

unsigned get_cpu(void)
{
    struct cpu *cpu = held_cpu();
    if (!cpu) {
        cpu = &cpus[smp_processor_id()];
        spin_lock(&cpu->lock);
        cpu->holder = sundew_self();
    }
    cpu->depth++;
    return (unsigned)(cpu - cpus);
}

void put_cpu(void)
{
    struct cpu *cpu = held_cpu();
    if (!cpu)
        sundew_error("put_cpu without get_cpu");
    if (--cpu->depth > 0)
        return;
    cpu->holder = 0;
    spin_unlock(&cpu->lock);
}

static void finish(struct completion *completion, bool for_all)
{
    spin_lock(&completion->lock);
    completion->done = for_all || completion->done == UINT_MAX ? UINT_MAX : completion->done + 1;
    sundew_wake(completion);
    spin_unlock(&completion->lock);
}

void complete(struct completion *completion)
{
    finish(completion, false);
}

void complete_all(struct completion *completion)
{
    finish(completion, true);
}

void wait_for_completion(struct completion *completion)
{
    spin_lock(&completion->lock);
    while (completion->done == 0)
        sundew_wait_unlocked(completion, &completion->lock, false);
    completion->done -= completion->done != UINT_MAX;
    spin_unlock(&completion->lock);
}

bool sundew_wait_unlocked(const void *channel, const void *lock, bool may_time_out)
{
    sundew_prepare_wait(channel);
    sundew_unlock(lock);
    bool was_woken = sundew_wait(may_time_out);
    sundew_lock(lock);
    return was_woken;
}

void msleep(unsigned milliseconds)
{
    sundew_prepare_wait(&milliseconds);
    sundew_wait(true);
}
