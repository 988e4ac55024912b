/* sim/threads/processor.c: sundew/processor.h.
 *
 * PRO1  A thread is preempted only while the port's word is 0, and only at a *point*: before a
 *       lock, a wait, a wake or a marked access, or before a plain access of the focus.
 * PRO2  If the order of a step matters and it is no point, the last point before it is contended.
 * PRO3  Locks are noted only within a section, and only for their order and for reports. */
#include "sim/threads/fibers.h"

#include "sim/machine/inputs.h"
#include "sim/machine/ready.h"
#include "sim/machine/shadows.h"
#include "sim/threads/callers.h"

#include <sundew/processor.h>

enum {
    SITE_FRAMES = 3,
    UNBROKEN_LIMIT = 2000000 /* A thread that makes so many accesses in a row may be waiting. */
};

bool sd_port_has_processor;
bool sd_processor_is_watched;

/* ---- The processor ---- */

static struct sd_code_range range_of(struct sundew_code code)
{
    if (code.start == code.end)
        return (struct sd_code_range){0};
    if (code.start > code.end || !sd_run_is_code((uintptr_t)code.start) ||
        !sd_run_is_code((uintptr_t)code.end - 1))
        sd_run_fault(SD_FAULT_CRASH, "a processor is given a range that is not the port's code");
    return (struct sd_code_range){.start = (uint32_t)(sd_offset(code.start) - SD_IMAGE_START),
                                  .size = (uint32_t)(sd_offset(code.end) - sd_offset(code.start))};
}

static void use(const struct sundew_processor *wanted)
{
    sd_memory_inspect(wanted, sizeof *wanted);
    if (sd_fibers.policy || !sd_image_holds(wanted->task, sizeof *wanted->task, SD_WRITABLE) ||
        !sd_image_holds(wanted->is_atomic, sizeof *wanted->is_atomic, SD_WRITABLE))
        sd_run_fault(SD_FAULT_CRASH, "a processor needs two global variables, and is set in boot");
    sd_fibers_fetch();
    sd_fibers.processor = (struct sd_processor){.task = wanted->task,
                                                .is_atomic = wanted->is_atomic,
                                                .focus = range_of(wanted->focus),
                                                .unwatched = range_of(wanted->unwatched)};
    if (sd_fibers.processor.focus.size == 0)
        sd_fibers.processor.focus.size = UINT32_MAX;
    sd_fibers.has_changed = true;
}

static void require_processor(const char *call)
{
    sd_fibers_fetch();
    if (!sd_has_processor())
        sd_run_fault(SD_FAULT_CRASH, "%s comes before sundew_use_processor", call);
}

void sd_processor_switch(struct sd_fiber *from, const struct sd_fiber *to)
{
    void **task = sd_fibers.processor.task;
    if (sd_is_atomic())
        sd_run_fault(SD_FAULT_DEADLOCK, "a thread waits while it may not be preempted");
    from->task = *task;
    sd_memory_save(sd_offset(task), sizeof *task);
    *task = to->task;
}

static void await_idle(void)
{
    require_processor("sundew_await_idle");
    sd_fiber_wait(SD_IDLING, 0);
}

static void end_thread(void)
{
    require_processor("sundew_end_thread");
    if (sd_fibers.current == 0 ||
        (sd_fibers.policy && sd_has_thread(&sd_fibers.callers, sd_fibers.current)))
        sd_run_fault(SD_FAULT_CRASH, "a thread ends in the middle of a call");
    sd_fiber_end();
}

/* ---- Points ---- */

static bool holds(struct sd_code_range range, uint32_t address)
{
    return address - range.start < range.size;
}

bool sd_is_unwatched(uint32_t address)
{
    return holds(sd_fibers.processor.unwatched, address);
}

static uint32_t address_of(const void *caller)
{
    return (uint32_t)(sd_offset(caller) - SD_IMAGE_START - 1);
}

/* PRO1, PRO2 */
static void pass_point(uint32_t site)
{
    if (sd_is_atomic())
        return;
    sd_activity()->last_point = site;
    sd_fiber_point(SD_AT_SYNC, site);
}

/* Never 0. The whole stack would cost too much. */
static uint32_t hash_callers(void)
{
    uint32_t addresses[SITE_FRAMES];
    uint64_t hash = 0;
    for (size_t i = 0, count = sd_list_callers(addresses, SITE_FRAMES); i < count; i++)
        hash = (hash ^ addresses[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(hash >> 32) | 1;
}

uint32_t sd_processor_point(void)
{
    if (!sd_is_atomic())
        pass_point(hash_callers());
    return sd_activity()->last_point;
}

/* ---- Locks ---- */

static void before_lock(const void *lock, bool shared, bool only_tries)
{
    if (!sd_fibers.policy)
        return;
    require_processor("sundew_before_lock");
    uint32_t site = sd_processor_point();
    sd_races_touch(sd_offset(lock), 1,
                   SD_SYNCS | (shared ? 0U : SD_WRITES) | (only_tries ? SD_TRIES : 0U), site);
}

static void after_lock(const void *lock, bool shared)
{
    if (!sd_fibers.policy)
        return;
    /* A report lists only a few, so more may as well be left out. */
    if (sd_fibers.section->is_annotated && sd_fibers.hold_count < SD_HOLD_LIMIT) {
        sd_fibers.hold_sites[sd_fibers.hold_count] = sd_fiber_stack();
        sd_fibers.holds[sd_fibers.hold_count++] =
            (struct sd_hold){.lock = lock,
                             .thread = (uint8_t)sd_fibers.current,
                             .mode = shared ? SUNDEW_HOLD_SHARED : SUNDEW_HOLD_EXCLUSIVE};
    }
    sd_clock_acquire(sd_offset(lock), 1 << SD_BY_WRITER | (unsigned)!shared << SD_BY_READER,
                     shared ? SD_THREAD_SHARED_LOCK : SD_THREAD_LOCK);
}

/* The thread's own hold if it has one, or else another's. */
static void drop_hold(const void *lock)
{
    size_t found = sd_fibers.hold_count;
    for (size_t i = 0; i < sd_fibers.hold_count; i++) {
        const struct sd_hold *hold = &sd_fibers.holds[i];
        if (hold->lock == lock &&
            (found == sd_fibers.hold_count || hold->thread == sd_fibers.current))
            found = i;
    }
    if (found == sd_fibers.hold_count)
        return;
    sd_fibers.hold_count--;
    sd_fibers.holds[found] = sd_fibers.holds[sd_fibers.hold_count];
    sd_fibers.hold_sites[found] = sd_fibers.hold_sites[sd_fibers.hold_count];
}

static void before_unlock(const void *lock, bool shared)
{
    if (!sd_fibers.policy)
        return;
    require_processor("sundew_before_unlock");
    /* Nobody can try a lock in vain whose holder cannot be preempted. */
    if (!sd_is_atomic())
        sd_races_touch(sd_offset(lock), 1, SD_SYNCS | SD_UNLOCKS, sd_processor_point());
    sd_clock_release(sd_offset(lock), shared ? SD_BY_READER : SD_BY_WRITER, SD_THREAD_UNLOCK);
    drop_hold(lock);
}

void sd_processor_end_section(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < sd_fibers.hold_count; i++) {
        if (sd_fibers.holds[i].is_real)
            sd_fibers.holds[kept++] = sd_fibers.holds[i];
    }
    sd_fibers.hold_count = (unsigned)kept; /* PRO3 */
}

/* ---- Accesses ---- */

void sd_processor_mark(uint64_t offset, int order, unsigned accesses, const void *caller)
{
    uint32_t address = address_of(caller);
    if (sd_is_unwatched(address) || (sd_memory_reach(offset) && *sd_shadow(offset) & SD_STATISTIC))
        return;
    pass_point(address);
    if (accesses & SD_MARKS_LOAD)
        sd_clock_load(offset, order, false);
    /* No hook need follow on a stack, where only the order counts. */
    if (!sd_is_in_stack(offset))
        sd_activity()->mark = (struct sd_mark_ahead){offset, order, accesses};
    else if (accesses & SD_MARKS_STORE)
        sd_clock_publish(offset, order);
}

static void *mark_update(const volatile void *address, int order)
{
    if (sd_fibers.policy) {
        require_processor("sundew_mark_update");
        sd_processor_mark(sd_offset((const void *)address), order, SD_MARKS_LOAD | SD_MARKS_STORE,
                          __builtin_return_address(0));
    }
    return (void *)address;
}

/* A mark lapses unless its access comes next. */
static bool take_mark(struct sd_mark_ahead *mark, uint64_t offset, bool writes)
{
    unsigned access = writes ? SD_MARKS_STORE : SD_MARKS_LOAD;
    bool is_marked = mark->offset == offset && mark->accesses & access;
    mark->accesses = is_marked && !writes ? mark->accesses & SD_MARKS_STORE : 0;
    return is_marked;
}

static bool is_overlooked(struct sd_activity *activity, bool writes)
{
    if (writes || activity->overlooked_loads == 0)
        return activity->overlooking > 0;
    activity->overlooked_loads--;
    return true;
}

static bool is_shared(uint64_t offset, size_t size)
{
    return offset < SD_LIBRARY_START && size <= sd_memory_reach(offset) &&
           (*sd_shadow(offset) & (SD_WRITABLE | SD_STATISTIC | SD_SCRATCH)) == SD_WRITABLE;
}

void sd_processor_access(uint64_t offset, size_t size, bool writes, uint32_t address)
{
    struct sd_activity *activity = sd_activity();
    activity->has_stored |= writes && offset >= SD_DEVICE_START;
    if (!address)
        sd_list_callers(&address, 1);
    if (sd_is_unwatched(address) || !is_shared(offset, size))
        return;
    bool is_in_focus = holds(sd_fibers.processor.focus, address);
    unsigned flags = (writes ? SD_WRITES : 0U) | (is_in_focus ? 0U : SD_BLURRED);
    if (sd_fiber()->reading == SUNDEW_AWAITED && !writes)
        flags |= SD_MARKED | SD_AWAITS;
    if (activity->mark.accesses && take_mark(&activity->mark, offset, writes)) {
        if (!writes && activity->mark.order == __ATOMIC_ACQUIRE)
            flags |= SD_ACQUIRES;
        sd_races_touch(offset, size, flags | SD_MARKED, address);
        if (writes)
            sd_clock_publish(offset, activity->mark.order);
        return;
    }
    if (is_overlooked(activity, writes))
        return;
    if (++sd_fibers.unbroken > UNBROKEN_LIMIT && !sd_is_atomic()) {
        sd_fibers.unbroken = 0;
        sd_fiber_offer_way();
    }
    if (is_in_focus && !sd_is_atomic()) {
        flags |= SD_IS_POINT;
        if (sd_fibers.policy->watches_accesses)
            sd_fiber_point(SD_AT_ACCESS, address);
    }
    sd_races_touch(offset, size, flags | (sd_fiber()->reading == SUNDEW_RACY ? SD_MARKED : 0U),
                   address);
}

static void forget_accesses(const void *address, size_t size)
{
    uint64_t offset = sd_offset(address);
    if (size == 0 || sd_is_all_known_plain(offset, size))
        return; /* RDY3: so no section is running either. */
    if (offset >= SD_IMAGE_END || size > SD_IMAGE_END - offset || !sd_memory_reach(offset))
        sd_run_fault(SD_FAULT_MEMORY, "sundew_forget_accesses of bytes that are not the port's");
    if (sd_fibers.policy)
        sd_races_forget(offset, size);
    if (!(sd_shadows_of(offset, size).any & SD_STATISTIC))
        return;
    sd_memory_save(offset, size);
    sd_ready_forget(offset, size);
    for (uint8_t *shadow = sd_shadow(offset); shadow < sd_shadow(offset + size); shadow++) {
        if ((*shadow & SD_WITHHELD) == SD_STATISTIC)
            *shadow &= (uint8_t)~SD_STATISTIC;
    }
}

static void overlook_accesses(int change)
{
    if (sd_fibers.policy)
        sd_activity()->overlooking += change;
}

static void overlook_loads(unsigned count)
{
    if (sd_fibers.policy)
        sd_activity()->overlooked_loads = count;
}

const struct sd_import sd_processor_imports[] = {
    SD_IMPORT("sundew_use_processor", use),
    SD_IMPORT("sundew_await_idle", await_idle),
    SD_IMPORT("sundew_end_thread", end_thread),
    SD_IMPORT("sundew_before_lock", before_lock),
    SD_IMPORT("sundew_after_lock", after_lock),
    SD_IMPORT("sundew_before_unlock", before_unlock),
    SD_IMPORT("sundew_mark_update", mark_update),
    SD_IMPORT("sundew_forget_accesses", forget_accesses),
    SD_IMPORT("sundew_overlook_accesses", overlook_accesses),
    SD_IMPORT("sundew_overlook_loads", overlook_loads),
    {0},
};
