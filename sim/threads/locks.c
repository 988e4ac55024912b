#include "sim/threads/fibers.h"

bool sd_lock_is_free(const void *lock, bool shared)
{
    for (const struct sd_hold *hold = sd_fibers.holds;
         hold < sd_fibers.holds + sd_fibers.hold_count; hold++) {
        if (hold->lock == lock && hold->is_real && !(shared && hold->mode == SUNDEW_HOLD_SHARED))
            return false;
    }
    return true;
}

static void add_hold(const void *lock, enum sundew_hold mode, bool is_real)
{
    if (sd_fibers.hold_count == SD_HOLD_LIMIT)
        sd_run_fault(SD_FAULT_LIMIT, "Sundew follows at most %d held locks", SD_HOLD_LIMIT);
    SD_ASSERT_COSTLY(!is_real || sd_lock_is_free(lock, mode == SUNDEW_HOLD_SHARED)); /* SCH4 */
    sd_fibers.holds[sd_fibers.hold_count++] = (struct sd_hold){.lock = lock,
                                                               .thread = (uint8_t)sd_fibers.current,
                                                               .mode = (uint8_t)mode,
                                                               .is_real = is_real};
}

static void note_taking(const void *lock, enum sundew_hold mode, unsigned flags, uint32_t site)
{
    bool exclusive = mode == SUNDEW_HOLD_EXCLUSIVE;
    if (sd_fibers.section->is_annotated)
        sd_fibers.hold_sites[sd_fibers.hold_count - 1] = sd_run_site();
    sd_races_touch(sd_offset(lock), 1, SD_SYNCS | flags | (exclusive ? SD_WRITES : 0), site);
    sd_clock_acquire(sd_offset(lock), 1 << SD_BY_WRITER | (unsigned)exclusive << SD_BY_READER,
                     exclusive ? SD_THREAD_LOCK : SD_THREAD_SHARED_LOCK);
}

/* In the kernel a waiting writer keeps out new readers, even one that holds the lock already. */
static bool is_behind_own_hold(const void *lock)
{
    bool is_held = false;
    bool is_awaited = false;
    for (size_t i = 0; i < sd_fibers.hold_count; i++)
        is_held |=
            sd_fibers.holds[i].lock == lock && sd_fibers.holds[i].thread == sd_fibers.current;
    for (size_t i = 0; is_held && i < sd_fibers.count; i++) {
        const struct sd_fiber *fiber = &sd_fibers.items[i];
        is_awaited |=
            fiber->state == SD_LOCKING && fiber->awaited == (uintptr_t)lock && !fiber->wants_shared;
    }
    return is_awaited;
}

static __attribute__((noinline)) void take_slowly(const void *lock, enum sundew_hold mode)
{
    uint32_t site = sd_sync_point();
    sd_fibers_fetch();
    sd_fiber()->wants_shared = mode == SUNDEW_HOLD_SHARED && !is_behind_own_hold(lock);
    sd_fiber_wait(SD_LOCKING, (uintptr_t)lock);
    if (sd_offset(lock) < SD_HEAP_END && *sd_shadow(sd_offset(lock)) & SD_FREED)
        sd_run_fault(SD_FAULT_MEMORY, "a lock is taken in a heap block that was freed");
    add_hold(lock, mode, true);
    if (sd_fibers.policy)
        note_taking(lock, mode, 0, site);
}

static inline void take(const void *lock, enum sundew_hold mode)
{
    if (sd_fibers.policy || !sd_lock_is_free(lock, mode == SUNDEW_HOLD_SHARED))
        take_slowly(lock, mode);
    else
        add_hold(lock, mode, true);
}

static void take_exclusively(const void *lock)
{
    take(lock, SUNDEW_HOLD_EXCLUSIVE);
}

static void take_shared(const void *lock)
{
    take(lock, SUNDEW_HOLD_SHARED);
}

static bool try_taking(const void *lock, bool shared)
{
    enum sundew_hold mode = shared ? SUNDEW_HOLD_SHARED : SUNDEW_HOLD_EXCLUSIVE;
    uint32_t site = sd_sync_point();
    if (sd_lock_is_free(lock, shared)) {
        add_hold(lock, mode, true);
        if (sd_fibers.policy)
            note_taking(lock, mode, SD_TRIES, site);
        return true;
    }
    if (sd_fibers.policy)
        sd_races_touch(sd_offset(lock), 1, SD_SYNCS | SD_TRIES | SD_WRITES, site);
    sd_note_poll(sd_offset(lock), 0);
    return false;
}

static size_t find_hold(const void *lock)
{
    for (size_t i = sd_fibers.hold_count; i-- > 0;) {
        if (sd_fibers.holds[i].lock == lock && sd_fibers.holds[i].thread == sd_fibers.current)
            return i;
    }
    sd_run_fault(SD_FAULT_CRASH, "a thread releases a lock that it does not hold");
}

static __attribute__((noinline)) void note_release(const void *lock)
{
    uint32_t site = sd_sync_point();
    size_t index = find_hold(lock);
    enum sundew_hold mode = sd_fibers.holds[index].mode;
    sd_races_touch(sd_offset(lock), 1, SD_SYNCS | SD_UNLOCKS, site);
    if (mode != SUNDEW_HOLD_OPTIMISTIC)
        sd_clock_release(sd_offset(lock), mode == SUNDEW_HOLD_SHARED ? SD_BY_READER : SD_BY_WRITER,
                         SD_THREAD_UNLOCK);
    sd_fibers.hold_sites[index] = sd_fibers.hold_sites[sd_fibers.hold_count - 1];
    sd_fibers.progress++;
}

static void release(const void *lock)
{
    if (sd_fibers.policy)
        note_release(lock);
    size_t index = find_hold(lock);
    sd_fibers.holds[index] = sd_fibers.holds[--sd_fibers.hold_count];
}

static void declare_taken(const void *lock, enum sundew_hold mode)
{
    add_hold(lock, mode, false);
    sd_fibers.has_declared = true;
    if (sd_fibers.policy)
        note_taking(lock, mode, SD_UNLOCKS, 0);
}

const struct sd_import sd_lock_imports[] = {
    SD_IMPORT("sundew_lock", take_exclusively),
    SD_IMPORT("sundew_lock_shared", take_shared),
    SD_IMPORT("sundew_try_lock", try_taking),
    SD_IMPORT("sundew_unlock", release),
    SD_IMPORT("sundew_lock_taken", declare_taken),
    SD_IMPORT("sundew_lock_released", release),
    {0},
};
