#include "sim/threads/fibers.h"

static sundew_thread handle_of(unsigned thread)
{
    return 1 + sd_fibers.items[thread].generation * SD_THREAD_LIMIT + thread;
}

static sundew_thread spawn(void (*run)(void *), void *argument, const char *name)
{
    sd_threads_drain();
    return handle_of(sd_fiber_spawn(run, argument, sd_image_holds_string(name) ? name : "thread"));
}

static void join(sundew_thread thread)
{
    sd_threads_drain();
    sd_fibers_fetch();
    if (thread == 0 || (thread - 1) % SD_THREAD_LIMIT >= sd_fibers.count)
        sd_run_fault(SD_FAULT_CRASH, "a thread that was never started is joined");
    sd_fiber_wait(SD_JOINING, thread - 1);
    sd_clock_acquire(SD_EXIT_OBJECTS + (thread - 1) % SD_THREAD_LIMIT, 1 << SD_BY_WRITER,
                     SD_THREAD_ACQUIRE);
}

sundew_thread sd_fiber_self(void)
{
    sd_fibers_fetch();
    return handle_of(sd_fibers.current);
}

void sd_fiber_yield(void)
{
    sd_threads_drain();
    sd_fibers_fetch();
    sd_accesses_settle();
    sd_activity()->steps++;
    sd_fiber_wait(SD_YIELDING, sd_fibers.progress);
}

/* Returns once the step on the object may be taken. */
static void step_on(uint64_t object, unsigned flags)
{
    uint32_t site = sd_sync_point();
    sd_fibers_fetch();
    if (sd_fibers.policy)
        sd_races_touch(object, 1, SD_SYNCS | flags, site);
}

static void prepare_wait(const void *channel)
{
    step_on(sd_offset(channel), 0);
    sd_fiber()->channel = channel;
    sd_fiber()->is_woken = false;
}

static bool await_wake(bool may_time_out)
{
    sd_threads_drain();
    sd_fibers_fetch();
    struct sd_fiber *fiber = sd_fiber();
    fiber->may_time_out = may_time_out;
    sd_activity()->steps++;
    sd_fiber_wait(SD_SLEEPING, 0);
    if (sd_fibers.policy && fiber->channel)
        sd_races_touch(sd_offset(fiber->channel), 1, SD_SYNCS, 0);
    if (fiber->is_woken)
        sd_clock_acquire(sd_offset(fiber->channel), 1 << SD_BY_WRITER, SD_THREAD_ACQUIRE);
    fiber->channel = NULL;
    bool was_woken = fiber->is_woken;
    fiber->is_woken = false;
    return was_woken;
}

static bool doze(void)
{
    sd_threads_drain();
    sd_fibers_fetch();
    sd_fiber()->may_wake_spuriously = !sd_fiber()->is_woken;
    bool was_woken = await_wake(false);
    sd_fiber()->may_wake_spuriously = false;
    return was_woken;
}

static void wake(const void *channel)
{
    /* Nobody can be waiting before some thread has run. */
    if (sd_fibers.count == 0)
        return;
    step_on(sd_offset(channel), SD_WRITES);
    sd_clock_release(sd_offset(channel), SD_BY_WRITER, SD_THREAD_RELEASE);
    sd_fibers.progress++;
    for (unsigned thread = 0; thread < sd_fibers.count; thread++)
        sd_fibers.items[thread].is_woken |= sd_fibers.items[thread].channel == channel;
}

static void interrupt(sundew_thread handle)
{
    unsigned thread = (handle - 1) % SD_THREAD_LIMIT;
    step_on(SD_INTERRUPT_OBJECTS + thread, SD_WRITES);
    if (thread >= sd_fibers.count || handle != handle_of(thread))
        return;
    sd_clock_release(SD_INTERRUPT_OBJECTS + thread, SD_BY_WRITER, SD_THREAD_RELEASE);
    sd_fibers.items[thread].is_interrupted = sd_fibers.items[thread].is_woken =
        sd_fibers.has_changed = true;
    sd_fibers.progress++;
}

static bool is_interrupted(void)
{
    step_on(SD_INTERRUPT_OBJECTS + sd_fibers.current, 0);
    if (sd_fiber()->is_interrupted)
        sd_clock_acquire(SD_INTERRUPT_OBJECTS + sd_fibers.current, 1 << SD_BY_WRITER,
                         SD_THREAD_ACQUIRE);
    return sd_fiber()->is_interrupted;
}

static void begin_reading(void)
{
    step_on(SD_READERS_OBJECT, 0);
    sd_fiber()->read_depth++;
}

static void end_reading(void)
{
    sd_threads_drain();
    sd_fibers_fetch();
    if (sd_fiber()->read_depth == 0)
        sd_run_fault(SD_FAULT_CRASH, "a read section ends that has not begun");
    sd_activity()->steps++;
    if (--sd_fiber()->read_depth > 0)
        return;
    sd_clock_release(SD_READERS_OBJECT, SD_BY_READER, SD_THREAD_RELEASE);
    for (unsigned thread = 0; thread < sd_fibers.count; thread++) {
        if (sd_fibers.items[thread].state == SD_AWAITING_READERS)
            sd_set_thread(&sd_fibers.items[thread].readers, sd_fibers.current, false);
    }
}

static void await_readers(void)
{
    step_on(SD_READERS_OBJECT, SD_WRITES);
    for (unsigned thread = 0; thread < sd_fibers.count; thread++)
        sd_set_thread(&sd_fiber()->readers, thread, sd_fibers.items[thread].read_depth > 0);
    sd_fiber_wait(SD_AWAITING_READERS, 0);
    sd_clock_acquire(SD_READERS_OBJECT, 1 << SD_BY_READER, SD_THREAD_ACQUIRE);
}

static void happens_before(const void *object)
{
    sd_clock_release(sd_offset(object), SD_BY_WRITER, SD_THREAD_RELEASE);
}

static void happens_after(const void *object)
{
    sd_clock_acquire(sd_offset(object), 1 << SD_BY_WRITER, SD_THREAD_ACQUIRE);
}

const struct sd_import sd_wait_imports[] = {
    SD_IMPORT("sundew_spawn", spawn),
    SD_IMPORT("sundew_join", join),
    SD_IMPORT("sundew_self", sd_fiber_self),
    SD_IMPORT("sundew_interrupt", interrupt),
    SD_IMPORT("sundew_is_interrupted", is_interrupted),
    SD_IMPORT("sundew_yield", sd_fiber_yield),
    SD_IMPORT("sundew_prepare_wait", prepare_wait),
    SD_IMPORT("sundew_wait", await_wake),
    SD_IMPORT("sundew_doze", doze),
    SD_IMPORT("sundew_wake", wake),
    SD_IMPORT("sundew_read_section_begin", begin_reading),
    SD_IMPORT("sundew_read_section_end", end_reading),
    SD_IMPORT("sundew_await_readers", await_readers),
    SD_IMPORT("sundew_happens_before", happens_before),
    SD_IMPORT("sundew_happens_after", happens_after),
    {0},
};
