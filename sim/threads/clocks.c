/* sim/threads/clocks.c: happens-before, as vector clocks. */
#include "sim/threads/fibers.h"

#include "base/map.h"

#include <string.h>

struct object {
    struct sd_clock clocks[SD_CLOCK_KIND_COUNT];
    size_t thread_events[SD_CLOCK_KIND_COUNT]; /* 1 + that of the last release, or 0. */
};

struct sd_clock sd_clocks[SD_THREAD_LIMIT];
unsigned sd_clock_width = SD_USUAL_THREADS;

static struct {
    SD_VEC(struct object) objects;
    struct sd_map index;
    struct sd_clock observed[SD_THREAD_LIMIT]; /* What an acquire fence would take in. */
    struct sd_clock fenced[SD_THREAD_LIMIT];   /* As it was at the last release fence. */
} known;

static void clear(struct sd_clock *clock)
{
    memset(clock->ticks, 0, sd_clock_width * sizeof *clock->ticks);
}

/* The threads' own clocks have never been written beyond the width, but an object's may be junk. */
void sd_clocks_widen(unsigned thread_count)
{
    for (; sd_clock_width < thread_count; sd_clock_width++) {
        sd_clocks[sd_clock_width].ticks[sd_clock_width] = 1;
        SD_EACH(object, known.objects) {
            for (size_t kind = 0; kind < SD_CLOCK_KIND_COUNT; kind++)
                object->clocks[kind].ticks[sd_clock_width] = 0;
        }
    }
}

void sd_clocks_reset(void)
{
    known.objects.count = 0;
    sd_map_clear(&known.index);
    for (size_t thread = 0; thread < sd_clock_width; thread++) {
        clear(&known.fenced[thread]);
        clear(&known.observed[thread]);
        clear(&sd_clocks[thread]);
        sd_clocks[thread].ticks[thread] = 1;
    }
}

void sd_clocks_free(void)
{
    free(known.objects.items);
    sd_map_free(&known.index);
    memset(&known.objects, 0, sizeof known.objects);
    known.index = (struct sd_map){0};
}

void sd_clock_join(struct sd_clock *clock, const struct sd_clock *other)
{
    for (size_t i = 0; i < SD_USUAL_THREADS; i++)
        clock->ticks[i] = SD_MAX(clock->ticks[i], other->ticks[i]);
    for (size_t i = SD_USUAL_THREADS; i < sd_clock_width; i++)
        clock->ticks[i] = SD_MAX(clock->ticks[i], other->ticks[i]);
}

static struct object *find(uint64_t object)
{
    uint32_t position = sd_map_get(&known.index, object);
    return position ? &known.objects.items[position - 1] : NULL;
}

static struct object *find_or_add(uint64_t object)
{
    struct object *found = find(object);
    if (!found) {
        SD_RESIZE(known.objects, known.objects.count + 1);
        sd_map_put(&known.index, object, (uint32_t)known.objects.count);
        found = &SD_LAST(known.objects);
        for (size_t i = 0; i < SD_CLOCK_KIND_COUNT; i++) {
            clear(&found->clocks[i]);
            found->thread_events[i] = 0;
        }
    }
    return found;
}

void sd_clock_release(uint64_t object, enum sd_clock_kind clock_kind,
                      enum sd_thread_event_kind kind)
{
    if (!sd_fibers.policy)
        return;
    struct object *found = find_or_add(object);
    sd_clock_join(&found->clocks[clock_kind], &sd_clocks[sd_fibers.current]);
    sd_clocks[sd_fibers.current].ticks[sd_fibers.current]++;
    if (sd_thread_event_add(kind))
        found->thread_events[clock_kind] = sd_fibers.section->thread_events.count;
}

void sd_clock_acquire(uint64_t object, unsigned clock_kinds, enum sd_thread_event_kind kind)
{
    if (!sd_fibers.policy)
        return;
    const struct object *found = find(object);
    struct sd_clock *own = &sd_clocks[sd_fibers.current];
    struct sd_thread_event *thread_event = sd_thread_event_add(kind);
    for (size_t clock_kind = 0; found && clock_kind < SD_CLOCK_KIND_COUNT; clock_kind++) {
        if (!(clock_kinds >> clock_kind & 1))
            continue;
        size_t source = thread_event ? found->thread_events[clock_kind] : 0;
        unsigned other = source ? sd_fibers.section->thread_events.items[source - 1].thread : 0;
        if (source && found->clocks[clock_kind].ticks[other] > own->ticks[other])
            thread_event->after = SD_MAX(thread_event->after, source);
        sd_clock_join(own, &found->clocks[clock_kind]);
    }
}

static bool acquires(int order)
{
    return order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE;
}

static bool releases(int order)
{
    return order >= __ATOMIC_RELEASE;
}

/* What a thread has done to a heap block comes before its use through a published pointer. */
void sd_clock_load(uint64_t offset, int order, bool is_pointer)
{
    const struct object *found = find(offset);
    if (found && (is_pointer || acquires(order)))
        sd_clock_acquire(offset, 1 << SD_BY_WRITER | (unsigned)is_pointer << SD_BY_RELAXED_STORE,
                         SD_THREAD_ACQUIRE);
    else if (found)
        sd_clock_join(&known.observed[sd_fibers.current], &found->clocks[SD_BY_WRITER]);
}

void sd_clock_store(uint64_t offset, int order)
{
    sd_clock_release(offset, releases(order) ? SD_BY_WRITER : SD_BY_RELAXED_STORE,
                     SD_THREAD_RELEASE);
    struct object *found = sd_fibers.policy ? find(offset) : NULL;
    if (found)
        sd_clock_join(&found->clocks[SD_BY_WRITER], &known.fenced[sd_fibers.current]);
}

/* A relaxed store passes on only what preceded its thread's last release fence. */
void sd_clock_publish(uint64_t offset, int order)
{
    const struct sd_clock *fenced = &known.fenced[sd_fibers.current];
    if (releases(order))
        sd_clock_release(offset, SD_BY_WRITER, SD_THREAD_RELEASE);
    else if (fenced->ticks[sd_fibers.current] > 0)
        sd_clock_join(&find_or_add(offset)->clocks[SD_BY_WRITER], fenced);
}

void sd_clock_fence(int order)
{
    if (sd_fibers.policy && acquires(order))
        sd_clock_join(&sd_clocks[sd_fibers.current], &known.observed[sd_fibers.current]);
    if (sd_fibers.policy && releases(order)) {
        known.fenced[sd_fibers.current] = sd_clocks[sd_fibers.current];
        sd_clocks[sd_fibers.current].ticks[sd_fibers.current]++;
    }
}
