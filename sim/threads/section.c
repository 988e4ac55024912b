#include "sim/threads/fibers.h"

#include "sim/machine/ready.h"
#include "sim/machine/watch.h"

#include <string.h>

enum {
    NAME_SIZE = 32,
    TIMEOUTS = 1 /* How many waits of a section may time out while another thread could run. */
};

struct sd_thread_event *sd_thread_event_add(enum sd_thread_event_kind kind)
{
    struct sd_section_run *section = sd_fibers.section;
    if (!sd_fibers.policy || !section->is_annotated)
        return NULL;
    struct sd_thread_event thread_event = {.kind = kind,
                                           .thread = sd_fibers.current,
                                           .event = sd_recorder.log->events.count,
                                           .site = sd_fiber_stack()};
    for (size_t i = 0; i < sd_fibers.hold_count && thread_event.held_count < SD_HELD_LIMIT; i++) {
        if (sd_fibers.holds[i].thread != thread_event.thread)
            continue;
        thread_event.held[thread_event.held_count].site = sd_fibers.hold_sites[i];
        thread_event.held[thread_event.held_count++].shared =
            sd_fibers.holds[i].mode != SUNDEW_HOLD_EXCLUSIVE;
    }
    thread_event.is_reading = sd_fiber()->read_depth > 0;
    SD_PUSH(section->thread_events, thread_event);
    return &SD_LAST(section->thread_events);
}

static void add_numbered_thread_event(enum sd_thread_event_kind kind, size_t number)
{
    struct sd_thread_event *thread_event = sd_thread_event_add(kind);
    if (thread_event)
        thread_event->number = number;
}

void sd_threads_begin_call(size_t number, uint32_t stamp, unsigned cpu)
{
    sd_run.stamp = stamp;
    sd_run.cpu = sd_fiber()->cpu = cpu + 1;
    sd_activity()->overlooked_loads = 0;
    add_numbered_thread_event(SD_THREAD_CALL, number);
}

void sd_threads_end_call(size_t number)
{
    sd_accesses_settle();
    sd_record_close();
    for (unsigned i = 0; i < sd_fibers.hold_count; i++) {
        const struct sd_hold *hold = &sd_fibers.holds[i];
        if (hold->thread == sd_fibers.current && (hold->is_real || !sd_has_processor()))
            sd_run_fault(SD_FAULT_DEADLOCK, "a call returns while it holds a lock");
    }
    add_numbered_thread_event(SD_THREAD_RETURN, number);
}

void sd_threads_boundary(void)
{
    sd_fiber_point(SD_AT_BOUNDARY, 0);
}

void sd_threads_note_history(const void *entry, size_t size)
{
    XXH128_hash_t next = XXH3_128bits(entry, size);
    sd_fibers.history = SD_DIGEST(SD_DIGEST_WORDS(sd_fibers.history), SD_DIGEST_WORDS(next));
}

static void call(void *index)
{
    sd_fibers.section->caller(sd_fibers.section->context, (uintptr_t)index);
}

static void begin(struct sd_section_run *section)
{
    sd_fibers_fetch();
    /* What the set-up has left for the port's threads comes first. */
    sd_fiber_wait(SD_SUPERVISING, 0);
    memset(sd_fibers.activities, 0, sd_fibers.count * sizeof *sd_fibers.activities);
    memset(sd_fibers.hold_sites, 0, sd_fibers.hold_count * sizeof *sd_fibers.hold_sites);
    sd_fibers.history = (XXH128_hash_t){0};
    sd_fibers.callers = (struct sd_thread_set){0};
    sd_fibers.timeouts_left = sd_has_processor() ? 0 : TIMEOUTS;
    sd_fibers.policy = section->policy;
    for (unsigned thread = 0; thread < sd_fibers.count; thread++)
        section->names[thread] = sd_fibers.items[thread].name;
    for (size_t i = 0; i < section->caller_count; i++) {
        section->callers[i] = sd_fiber_spawn(call, (void *)i, NULL);
        sd_fibers.items[section->callers[i]].cpu = 1;
        sd_set_thread(&sd_fibers.callers, section->callers[i], true);
    }
    sd_image_watch(section->image);
    sd_ready_forget_all(); /* RDY3 */
    sd_watch.is_concurrent = true;
    sd_processor_is_watched = sd_has_processor();
}

/* A kernel names a task in its own memory, which the next boot takes back. */
static void keep_names(struct sd_section_run *section)
{
    static char kept[SD_THREAD_LIMIT][NAME_SIZE];
    for (size_t thread = 0; thread < SD_THREAD_LIMIT; thread++) {
        if (!section->names[thread])
            continue;
        size_t length = strnlen(section->names[thread], NAME_SIZE - 1);
        section->names[thread] = memmove(kept[thread], section->names[thread], length);
        kept[thread][length] = '\0';
    }
}

static void end(void)
{
    if (sd_fibers.policy)
        sd_races_classify();
    if (sd_processor_is_watched && sd_fibers.section->is_annotated) {
        sd_processor_end_section();
        keep_names(sd_fibers.section);
    }
    sd_processor_is_watched = false;
    sd_fibers.policy = NULL;
    sd_fibers.timeouts_left = 0;
    sd_watch.is_concurrent = sd_watch.is_announced = sd_watch.has_mark = false;
}

static int64_t supervise(struct sd_section_run *section)
{
    begin(section);
    sd_fiber_wait(SD_SUPERVISING, 0);
    section->state = sd_fibers_state();
    section->ending = SD_ALL_RETURNED;
    bool is_parked = false;
    bool is_stuck = false;
    for (unsigned thread = 1; thread < sd_fibers.count; thread++) {
        const struct sd_fiber *fiber = &sd_fibers.items[thread];
        bool is_idle =
            fiber->state == SD_FINISHED || fiber->state == SD_IDLING ||
            (!fiber->cpu && (fiber->state == SD_SLEEPING || fiber->state == SD_YIELDING));
        is_parked = is_parked || fiber->state == SD_PARKED;
        is_stuck = is_stuck || !is_idle;
        section->stuck_at[thread] = is_idle ? (struct sd_call_site){0} : fiber->waits_at;
        section->is_stuck[thread] = !is_idle;
    }
    end();
    if (is_stuck) {
        section->ending = is_parked ? SD_CUT_OFF : SD_DEADLOCKED;
        sd_threads_abandon();
    }
    return 0;
}

void sd_threads_run(struct sd_section_run *section)
{
    section->races.count = section->thread_events.count = 0;
    section->ending = SD_ENDED_IN_FAULT;
    memset(section->is_stuck, 0, sizeof section->is_stuck);
    memset(section->names, 0, sizeof section->names);
    sd_races_reset();
    sd_clocks_reset();
    sd_buffers_reset();
    sd_accesses_reset();
    sd_fibers.section = section;
    if (sd_run_call((sd_function *)supervise, (uintptr_t)section, 0, 0, 0) == SD_FAULTED)
        section->ending = SD_ENDED_IN_FAULT; /* A limit is reported only once the threads end. */
    end();
    sd_fibers.section = NULL;
}

void sd_threads_free(struct sd_section_run *section)
{
    free(section->races.items);
    free(section->thread_events.items);
    sd_races_free();
    sd_clocks_free();
    sd_buffers_free();
}

unsigned sd_threads_current(void)
{
    return sd_fibers.current;
}
