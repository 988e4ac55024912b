#include "sim/threads/fibers.h"

#include <string.h>

/* A heap block. The fibers follow it, then the holds, then the live part of each stack. */
struct sd_thread_snapshot {
    unsigned count;
    unsigned hold_count;
    bool has_stacks;
    struct sd_processor processor;
    uint64_t contents[];
};

static size_t stack_size(unsigned thread)
{
    const struct sd_fiber *fiber = &sd_fibers.items[thread];
    return thread && fiber->stack_pointer && fiber->state != SD_FINISHED
               ? sd_fiber_stack_top(thread) - sd_offset(fiber->stack_pointer)
               : 0;
}

void sd_fibers_restore(void)
{
    const struct sd_thread_snapshot *snapshot = SD_LIBRARY->threads;
    enum sundew_reading reading = sd_fibers.items[0].reading;
    sd_fibers.count = snapshot ? snapshot->count : 1;
    sd_fibers.has_changed = false;
    sd_fibers.progress = sd_fibers.idle_wakes = 0;
    memset(sd_fibers.activities, 0, sd_fibers.count * sizeof *sd_fibers.activities);
    if (snapshot) {
        sd_fibers.processor = snapshot->processor;
        memcpy(sd_fibers.items, snapshot->contents, snapshot->count * sizeof *sd_fibers.items);
        const struct sd_hold *holds =
            (const void *)((const struct sd_fiber *)snapshot->contents + snapshot->count);
        memcpy(sd_fibers.holds + sd_fibers.hold_count, holds, snapshot->hold_count * sizeof *holds);
        sd_fibers.hold_count += snapshot->hold_count;
        const uint8_t *saved = (const void *)(holds + snapshot->hold_count);
        for (unsigned thread = 1; thread < snapshot->count; saved += stack_size(thread++))
            sd_run_copy_stack(sd_fibers.items[thread].stack_pointer, saved, stack_size(thread));
    }
    sd_fibers.items[0] = (struct sd_fiber){.state = SD_RUNNABLE, .reading = reading};
}

static void take_snapshot(void)
{
    size_t fibers = sd_fibers.count * sizeof *sd_fibers.items;
    size_t holds = sd_fibers.hold_count * sizeof *sd_fibers.holds;
    size_t stacks = 0;
    for (unsigned thread = 1; thread < sd_fibers.count; thread++)
        stacks += stack_size(thread);
    /* Below the floor lies the snapshot of the port's `boot`, which every mount needs again. */
    if (SD_LIBRARY->threads && sd_offset(SD_LIBRARY->threads) > sd_memory.heap_floor)
        sd_port_free((void *)SD_LIBRARY->threads);
    struct sd_thread_snapshot *snapshot =
        sd_port_malloc(sizeof *snapshot + fibers + holds + stacks);
    *snapshot = (struct sd_thread_snapshot){.count = sd_fibers.count,
                                            .hold_count = sd_fibers.hold_count,
                                            .has_stacks = stacks > 0,
                                            .processor = sd_fibers.processor};
    uint8_t *next =
        mempcpy(mempcpy(snapshot->contents, sd_fibers.items, fibers), sd_fibers.holds, holds);
    for (unsigned thread = 1; thread < sd_fibers.count; next += stack_size(thread++))
        sd_run_copy_stack(next, sd_fibers.items[thread].stack_pointer, stack_size(thread));
    sd_port_store(&SD_LIBRARY->threads, &snapshot, sizeof(void *));
}

/* Threads that have not started cost nothing until somebody waits or wakes. */
void sd_threads_enter(void)
{
    assert(sd_fibers.current == 0 && sd_fibers.count == 0 && !sd_fibers.policy); /* SCH5 */
    const struct sd_thread_snapshot *snapshot = SD_LIBRARY->threads;
    sd_fibers.processor.task = NULL;
    if (snapshot && (snapshot->has_stacks || snapshot->processor.task))
        sd_fibers_restore();
}

void sd_threads_leave(void)
{
    assert(sd_fibers.current == 0 && !sd_fibers.policy); /* SCH5 */
    for (unsigned i = 0; i < sd_fibers.hold_count; i++) {
        if (sd_fibers.holds[i].thread == 0)
            sd_run_fault(SD_FAULT_DEADLOCK, "it returns while it holds a lock");
    }
    if (sd_fibers.count > 0 && sd_fibers.items[0].read_depth > 0)
        sd_run_fault(SD_FAULT_DEADLOCK, "it returns within a read section");
    /* The call may have changed a sleeper's stack through a pointer. */
    if ((sd_fibers.count > 1 || sd_has_processor()) &&
        (sd_fibers.has_changed || (SD_LIBRARY->threads && SD_LIBRARY->threads->has_stacks)))
        take_snapshot();
    sd_fibers.count = sd_fibers.hold_count = 0;
}

void sd_threads_abandon(void)
{
    sd_fibers.count = sd_fibers.hold_count = sd_fibers.current = sd_fibers.timeouts_left = 0;
    sd_fibers.items[0].reading = SUNDEW_PLAIN;
    sd_recorder.thread = 0;
    sd_run.cpu = 0;
}
