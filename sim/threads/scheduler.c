/* sim/threads/scheduler.c: switches between a port's threads.
 *
 * SCH1  One thread runs at a time, `current`, on its own stack. Its state is SD_RUNNABLE whenever
 *       the port's code runs.
 * SCH2  A policy picks among the enabled threads that it is offered. When none is enabled, time
 *       passes instead. A finished or parked thread never runs again.
 * SCH3  A thread that waits or ends has an empty store buffer. So only a preempted one holds
 *       entries, and they are all delayed.
 * SCH4  A real lock has one exclusive holder, or only shared ones.
 * SCH5  Each call into the port begins and ends on thread 0, outside a section. Between calls the
 *       threads exist only in their snapshot, so they roll back with the port's memory. */
#include "sim/threads/fibers.h"

#include "sim/machine/device.h"
#include "sim/threads/callers.h"

enum {
    /* Threads that have yielded or timed out this often, with nothing else to run, never finish. */
    IDLE_WAKE_LIMIT = 20000,
    LATE_WAKES = 8
};

struct sd_fibers sd_fibers;

uint64_t sd_fiber_stack_top(unsigned thread)
{
    uint64_t start = thread < SD_NEAR_THREADS ? SD_STACK_START : SD_FAR_THREADS_START;
    return thread ? start + (uint64_t)thread * SD_THREAD_STACK : SD_STACK_END;
}

uint32_t sd_fiber_site(void)
{
    struct sd_call_site site = sd_run_site();
    uint32_t hash = (uint32_t)XXH3_64bits(&site, sizeof site);
    return hash ? hash : 1;
}

/* A kernel's race may lie in its library, but never in the code that tells Sundew of a lock. */
struct sd_call_site sd_fiber_stack(void)
{
    if (!sd_has_processor())
        return sd_run_site();
    struct sd_call_site whole = {0};
    sd_list_callers(whole.frames, SD_STACK_DEPTH);
    struct sd_call_site site = {0};
    size_t count = 0;
    for (size_t i = 0; i < SD_STACK_DEPTH && whole.frames[i]; i++) {
        if (!sd_is_unwatched(whole.frames[i]))
            site.frames[count++] = whole.frames[i];
    }
    return count > 0 ? site : whole;
}

bool sd_fiber_is_enabled(unsigned thread)
{
    const struct sd_fiber *fiber = &sd_fibers.items[thread];
    const struct sd_fiber *other = &sd_fibers.items[fiber->awaited % SD_THREAD_LIMIT];
    switch (fiber->state) {
    case SD_RUNNABLE:
        return true;
    case SD_LOCKING:
        return sd_lock_is_free((const void *)fiber->awaited, fiber->wants_shared);
    case SD_SLEEPING:
        return fiber->is_woken || (fiber->may_time_out && sd_fibers.timeouts_left > 0);
    case SD_JOINING:
        return other->state == SD_FINISHED || other->generation != fiber->awaited / SD_THREAD_LIMIT;
    case SD_AWAITING_READERS:
        return !sd_has_any_thread(&fiber->readers);
    case SD_YIELDING:
        return fiber->awaited != sd_fibers.progress;
    default:
        return false;
    }
}

static struct sd_thread_set enabled_threads(void)
{
    struct sd_thread_set enabled = {0};
    for (unsigned thread = 0; thread < sd_fibers.count; thread++)
        sd_set_thread(&enabled, thread, sd_fiber_is_enabled(thread));
    return enabled;
}

XXH128_hash_t sd_fibers_state(void)
{
    uint64_t words[3 + 3 * SD_THREAD_LIMIT];
    size_t count = 0;
    words[count++] = sd_fibers.history.low64;
    words[count++] = sd_fibers.history.high64;
    words[count++] = sd_fibers.timeouts_left;
    for (unsigned thread = 0; thread < sd_fibers.count; thread++) {
        const struct sd_activity *activity = &sd_fibers.activities[thread];
        words[count++] = activity->trace.low64;
        words[count++] = activity->trace.high64;
        words[count++] = (uint64_t)activity->steps << 8 | sd_fibers.items[thread].state;
    }
    return XXH3_128bits(words, count * sizeof *words);
}

bool sd_persists_when_visible(void)
{
    return sd_device.model.persists_when_visible;
}

static void publish(void)
{
    const struct sd_log *log = sd_recorder.log;
    if (log && sd_persists_when_visible() && log->events.count > 0 &&
        SD_LAST(log->events).kind != SD_FENCE)
        sd_record_drain();
}

static void start(void);

static void switch_to(unsigned next)
{
    struct sd_fiber *from = sd_fiber();
    struct sd_fiber *to = &sd_fibers.items[next];
    if (sd_is_in_context(sd_memory.stack_top - 1))
        sd_run_fault(SD_FAULT_LIMIT, "%s", SD_CONTEXTS_WITH_THREADS);
    assert(sd_memory.stack_top == sd_fiber_stack_top(sd_fibers.current));                 /* SCH1 */
    assert(next < sd_fibers.count && to->state != SD_FINISHED && to->state != SD_PARKED); /* SCH2 */
    if (to->state == SD_SLEEPING && !to->is_woken && sd_fibers.timeouts_left > 0)
        sd_fibers.timeouts_left--;
    if (to == from)
        return;
    sd_accesses_settle();
    sd_record_close();
    publish();
    sd_memory_settle_stack();
    if (sd_has_processor())
        sd_processor_switch(from, to);
    from->stamp = sd_run.stamp;
    from->cpu = sd_run.cpu;
    from->error_number = SD_LIBRARY->error_number;
    if (to->error_number != from->error_number) {
        sd_memory_save(sd_offset(&SD_LIBRARY->error_number), sizeof to->error_number);
        SD_LIBRARY->error_number = to->error_number;
    }
    /* The port's own threads live by the clock of whoever lets them run. */
    sd_run.stamp = to->stamp && (to->cpu || next == 0) ? to->stamp : sd_run.stamp;
    sd_run.cpu = to->cpu;
    sd_recorder.thread = (uint8_t)next;
    sd_fibers.current = next;
    sd_fibers.unbroken = 0;
    sd_fibers.has_changed = true;
    sd_run_switch(&from->stack_pointer, to->stack_pointer, sd_fiber_stack_top(next), start);
}

static bool has_caller_left(void)
{
    for (unsigned thread = 1; sd_fibers.policy && thread < sd_fibers.count; thread++) {
        if (sd_has_thread(&sd_fibers.callers, thread) &&
            sd_fibers.items[thread].state != SD_FINISHED)
            return true;
    }
    return sd_fibers.items[0].state != SD_SUPERVISING;
}

/* The thread that awaits it if some call can still return, or else 0. */
static unsigned find_idle_loop(void)
{
    bool is_needed = sd_fibers.items[0].state != SD_SUPERVISING;
    unsigned found = 0;
    for (unsigned thread = 1; thread < sd_fibers.count; thread++) {
        enum sd_fiber_state state = sd_fibers.items[thread].state;
        is_needed |= sd_fibers.policy && sd_has_thread(&sd_fibers.callers, thread) &&
                     state != SD_FINISHED && state != SD_PARKED;
        found = state == SD_IDLING ? thread : found;
    }
    return is_needed ? found : 0;
}

/* With nothing else to run, time passes: loops go round again, and sleepers time out. */
static unsigned wake_idler(void)
{
    unsigned idle_loop = sd_has_processor() ? find_idle_loop() : 0;
    if (idle_loop)
        return idle_loop;
    bool is_parked = false;
    for (unsigned thread = 0; thread < sd_fibers.count; thread++)
        is_parked = is_parked || sd_fibers.items[thread].state == SD_PARKED;
    bool is_late = !has_caller_left();
    for (unsigned i = 1; i <= sd_fibers.count && !is_parked; i++) {
        unsigned thread = (sd_fibers.current + i) % sd_fibers.count;
        const struct sd_fiber *fiber = &sd_fibers.items[thread];
        unsigned *late_wakes = &sd_fibers.activities[thread].late_wakes;
        if (fiber->state != SD_YIELDING && !(fiber->state == SD_SLEEPING && fiber->may_time_out))
            continue;
        if (is_late ? sd_fibers.policy && *late_wakes > 0
                    : sd_fibers.idle_wakes++ < IDLE_WAKE_LIMIT) {
            *late_wakes -= is_late;
            return thread;
        }
    }
    if (sd_fibers.items[0].state != SD_SUPERVISING)
        sd_run_fault(SD_FAULT_DEADLOCK, sd_fiber()->state == SD_LOCKING
                                            ? "it waits for a lock that is never released"
                                            : "it waits for something that no thread will do");
    return 0;
}

/* Returns a thread, perhaps with SD_PARK. */
static unsigned ask_policy(struct sd_offer offer)
{
    offer.current = sd_fibers.current;
    offer.callers = sd_fibers.callers;
    offer.state = sd_fibers_state();
    unsigned next = sd_fibers.policy->pick(sd_fibers.policy->context, &offer);
    assert(next % SD_PARK < sd_fibers.count &&
           sd_has_thread(&offer.enabled, next % SD_PARK)); /* SCH2 */
    return next;
}

static void give_way(void)
{
    struct sd_thread_set enabled = enabled_threads();
    const struct sd_policy *policy = sd_fibers.policy;
    assert(!policy || sd_buffer_is_empty()); /* SCH3 */
    /* Only ever as an alternative, or it would rescue a thread whose wake was lost. */
    bool may_wake = sd_has_any_thread(&enabled) && sd_fibers.timeouts_left > 0 &&
                    sd_fiber()->may_wake_spuriously;
    if (may_wake)
        sd_set_thread(&enabled, sd_fibers.current, true);
    unsigned first = sd_next_thread(&enabled, 0);
    if (first == SD_THREAD_LIMIT)
        switch_to(wake_idler());
    else if (!policy || !sd_has_other_thread(&enabled, first))
        switch_to(first);
    else
        switch_to(ask_policy((struct sd_offer){
                      .kind = SD_AT_WAIT, .enabled = enabled, .may_wake_spuriously = may_wake}) %
                  SD_PARK);
}

void sd_fiber_wait(enum sd_fiber_state state, uint64_t awaited)
{
    sd_fibers_fetch();
    struct sd_fiber *fiber = sd_fiber();
    assert(fiber->state == SD_RUNNABLE); /* SCH1 */
    fiber->state = state;
    fiber->awaited = awaited;
    bool times_out = state == SD_SLEEPING && !fiber->is_woken;
    if (times_out || !sd_fiber_is_enabled(sd_fibers.current)) {
        if (sd_fibers.policy || !sd_has_processor())
            fiber->waits_at = sd_run_site();
        if (state != SD_SUPERVISING && state != SD_YIELDING && state != SD_IDLING)
            sd_thread_event_add(SD_THREAD_BLOCK);
        /* Outside a section no store is seen, nor any on a processor, so whatever another thread
         * does may be the one. */
        sd_fibers.progress += (!sd_fibers.policy || sd_has_processor()) && state != SD_YIELDING;
        give_way();
    }
    fiber->state = SD_RUNNABLE;
}

void sd_fiber_point(enum sd_point_kind kind, uint32_t site)
{
    const struct sd_policy *policy = sd_fibers.policy;
    unsigned self = sd_fibers.current;
    sd_activity()->steps++;
    if (sd_is_atomic())
        return;
    if (kind != SD_AT_BOUNDARY && kind != SD_AT_FENCE &&
        !policy->is_contended(policy->context, self, site, kind))
        return;
    /* A thread that comes back with delayed entries may let some out, and be preempted again. */
    do {
        assert(sd_fiber()->state == SD_RUNNABLE); /* SCH1 */
        struct sd_thread_set enabled = enabled_threads();
        if (!sd_has_other_thread(&enabled, self))
            return;
        sd_accesses_settle();
        unsigned next =
            ask_policy((struct sd_offer){.kind = kind, .site = site, .enabled = enabled});
        if (next == self)
            return;
        size_t delayed = sd_buffer_withhold();
        struct sd_thread_event *thread_event = sd_thread_event_add(SD_THREAD_PREEMPT);
        if (thread_event)
            thread_event->number = delayed;
        if (next & SD_PARK)
            sd_fiber()->state = SD_PARKED;
        switch_to(next % SD_PARK);
    } while (sd_buffer_resume());
}

static void start(void)
{
    struct sd_fiber *fiber = sd_fiber();
    sd_clock_acquire(SD_START_OBJECTS + sd_fibers.current, 1 << SD_BY_WRITER, SD_THREAD_START);
    fiber->run(fiber->argument);
    sd_fiber_end();
}

void sd_fiber_end(void)
{
    struct sd_fiber *fiber = sd_fiber();
    sd_thread_locals_destroy();
    sd_threads_drain();
    for (unsigned i = 0; i < sd_fibers.hold_count; i++) {
        if (sd_fibers.holds[i].thread == sd_fibers.current && sd_fibers.holds[i].is_real)
            sd_run_fault(SD_FAULT_DEADLOCK, "a thread ends while it holds a lock");
    }
    sd_clock_release(SD_EXIT_OBJECTS + sd_fibers.current, SD_BY_WRITER, SD_THREAD_EXIT);
    fiber->state = SD_FINISHED;
    sd_fibers.progress++;
    give_way();
    assert(!"a finished thread runs again"); /* SCH2 */
    __builtin_unreachable();
}

unsigned sd_fiber_spawn(void (*run)(void *), void *argument, const char *name)
{
    sd_fibers_fetch();
    /* The detector takes equal numbers for one thread, but each fresh one makes every clock longer.
     */
    unsigned thread = sd_fibers.count;
    for (unsigned i = 1;
         i < sd_fibers.count && thread == sd_fibers.count && thread >= SD_USUAL_THREADS; i++)
        thread = sd_fibers.items[i].state == SD_FINISHED ? i : thread;
    if (thread == SD_THREAD_LIMIT)
        sd_run_fault(SD_FAULT_LIMIT, "Sundew runs at most %d threads at a time",
                     SD_THREAD_LIMIT - 1);
    uint32_t generation = thread < sd_fibers.count ? sd_fibers.items[thread].generation + 1 : 0;
    sd_fibers.count = SD_MAX(sd_fibers.count, thread + 1);
    sd_fibers.items[thread] = (struct sd_fiber){.state = SD_RUNNABLE,
                                                .generation = generation,
                                                .run = run,
                                                .argument = argument,
                                                .name = name};
    sd_fibers.activities[thread] = (struct sd_activity){.late_wakes = LATE_WAKES};
    sd_set_thread(&sd_fibers.callers, thread, false);
    sd_clocks_widen(sd_fibers.count);
    sd_fibers.has_changed = true;
    if (sd_fibers.section)
        sd_fibers.section->names[thread] = name;
    sd_clock_release(SD_START_OBJECTS + thread, SD_BY_WRITER, SD_THREAD_SPAWN);
    return thread;
}

void sd_fiber_offer_way(void)
{
    struct sd_thread_set enabled = enabled_threads();
    if (sd_has_other_thread(&enabled, sd_fibers.current))
        sd_fiber_yield();
}
