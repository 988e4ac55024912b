/* explore/session/checkpoint.c: bounds the memory that the stack of calls takes. */
#include "explore/session/stack.h"

#include <assert.h>
#include <sys/resource.h>

enum {
    MEGABYTE = 1000 * 1000,
    WATCHING_COST = 6 * sizeof(sd_atom), /* The tables that hold an undecided byte. */
    SLACK = 8 * MEGABYTE,                /* Shorter workloads forget nothing. */
    LEAST_STATE = 4 * MEGABYTE /* A workload this small is never the reason for a lack of memory. */
};

static size_t measure(size_t arena_used, size_t events, size_t saved_lines)
{
    return arena_used + events * sizeof(struct sd_event) +
           saved_lines * sizeof(struct sd_saved_line);
}

static size_t measure_past(const struct sd_stack *stack)
{
    return measure(stack->arena.used, stack->log.events.count, sd_memory.saved.count);
}

static void move_annotations(struct sd_log *log, const struct sd_frame *first,
                             struct sd_arena *arena)
{
    for (size_t i = first->label_count; i < log->labels.count; i++) {
        log->labels.items[i].name = sd_arena_string(arena, log->labels.items[i].name);
        log->labels.items[i].type = sd_arena_string(arena, log->labels.items[i].type);
    }
    for (size_t i = first->output_count; i < log->output.count; i++)
        log->output.items[i].text = sd_arena_string(arena, log->output.items[i].text);
}

static const sd_atom *move_atoms(const sd_atom *atoms, size_t size, struct sd_arena *arena)
{
    return sd_arena_copy(arena, atoms, size * sizeof *atoms);
}

/* Copies all that the top frame needs of what `first` and later frames have put in the arena. */
static void move_state(struct sd_stack *stack, const struct sd_frame *first, struct sd_arena *arena)
{
    struct sd_log *log = &stack->log;
    if (stack->harness->move)
        stack->harness->move(sd_top(stack)->reference, arena);
    move_annotations(log, first, arena);
    SD_EACH(piece, stack->pending.pieces) {
        if (piece->event < first->first_event)
            continue;
        piece->before = move_atoms(piece->before, piece->size, arena);
        piece->after = move_atoms(piece->after, piece->size, arena);
    }
    for (size_t i = first->first_event; i < log->events.count; i++) {
        struct sd_event *event = &log->events.items[i];
        if (!sd_is_store(event))
            continue;
        event->before = move_atoms(event->before, event->size, arena);
        event->after = move_atoms(event->after, event->size, arena);
    }
}

/* Leaves the stores that are still pending, the later flushes if the strategy looks for them, and
 * the last store, by which a failure that loses nothing is known. */
static void drop_events(struct sd_stack *stack, size_t first)
{
    struct sd_events *events = &stack->log.events;
    struct sd_piece *pieces = stack->pending.pieces.items;
    size_t count = stack->pending.pieces.count;
    size_t next = 0; /* Pieces are in the order of their events. */
    while (next < count && pieces[next].event < first)
        next++;
    size_t last_store = events->count;
    while (last_store > first && !sd_is_store(&events->items[--last_store]))
        continue;
    size_t kept = first;
    for (size_t i = first; i < events->count; i++) {
        struct sd_event event = events->items[i];
        bool is_needed = i == last_store || (stack->settings->strategy == SD_FLYTRAP && next > 0 &&
                                             !sd_is_store(&event));
        for (; next < count && pieces[next].event == i; next++) {
            pieces[next].event = (uint32_t)kept;
            is_needed = true;
        }
        if (is_needed)
            events->items[kept++] = event;
        else
            stack->dropped = sd_digest_event(&event, stack->dropped);
    }
    events->count = kept;
}

static void make_checkpoint(struct sd_stack *stack, struct sd_frame *first)
{
    struct sd_frame *top = sd_top(stack);
    if (!stack->log.annotated) /* STK7 */
        drop_events(stack, first->first_event);
    struct sd_arena spare = {0};
    move_state(stack, first, &spare);
    sd_arena_release(&stack->arena, first->arena_used);
    move_state(stack, first, &stack->arena);
    sd_arena_free(&spare);
    top->pieces = SD_KEEP(&stack->arena, stack->pending.pieces);
    top->step_count = 0;
    top->is_checkpoint = true;
    sd_memory_merge(&first->mark);
    for (struct sd_frame *frame = top; frame-- > first && !frame->is_forgotten;) {
        assert(!frame->cut && !sd_frame_has_failed(stack, frame)); /* STK6 */
        frame->is_forgotten = true;
    }
}

static bool is_kept(const struct sd_stack *stack, const struct sd_frame *frame)
{
    return frame->is_kept || frame->cut || sd_frame_has_failed(stack, frame); /* STK6 */
}

void sd_stack_forget(struct sd_stack *stack, bool is_revisited)
{
    struct sd_frame *top = sd_top(stack);
    size_t slack = SD_MIN((size_t)SLACK, stack->memory_limit / 16);
    if (stack->frames.count == 1)
        top->forgets_at = measure_past(stack) + slack;
    if (measure_past(stack) < top->forgets_at)
        return;
    struct sd_frame *first = top + 1;
    while (first - 1 > stack->frames.items && !is_kept(stack, first - 1))
        first--;
    if (first >= top)
        return;
    make_checkpoint(stack, first);
    size_t size = measure_past(stack);
    size_t base = measure(first->arena_used, first->first_event, first->mark.saved_lines);
    top->forgets_at = size + slack + (size - base) / 2;
    top->is_kept = top->checked && is_revisited && size < stack->memory_limit / 8;
}

/* What the workload holds now, and what exploring the step's crashes will add. */
static size_t measure_state(const struct sd_stack *stack, size_t first_event)
{
    size_t pieces = stack->pending.pieces.count;
    size_t watched = pieces > 0 ? pieces * SD_LAST(stack->pending.pieces).size : 0;
    for (size_t i = first_event; i < stack->log.events.count; i++) {
        const struct sd_event *event = &stack->log.events.items[i];
        pieces += sd_is_store(event) ? event->size / event->grain : 0;
        watched += sd_is_store(event) ? event->size : 0;
    }
    return measure_past(stack) + sd_memory_size() + stack->call_arena.used +
           stack->frames.count * sizeof(struct sd_frame) + 2 * pieces * sizeof(struct sd_piece) +
           (sd_top(stack)->checked ? watched * WATCHING_COST : 0);
}

static size_t measure_peak(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? (size_t)usage.ru_maxrss * 1024 : 0;
}

/* The process's peak says when the limit is near. It never falls, so from then on it is the size of
 * the state at that moment that no workload may exceed. */
struct sd_problem sd_stack_check_memory(struct sd_stack *stack, size_t first_event,
                                        struct sd_arena *arena)
{
    size_t limit = stack->memory_limit;
    size_t size = measure_state(stack, first_event);
    if (!stack->limits_memory || size < SD_MAX(limit / 4, (size_t)LEAST_STATE))
        return (struct sd_problem){0};
    if (!stack->largest_state && size <= limit && measure_peak() > limit - limit / 8)
        stack->largest_state = size;
    if (size < (stack->largest_state ? stack->largest_state : limit))
        return (struct sd_problem){0};
    struct sd_problem problem =
        sd_problem(arena, SD_BEYOND_LIMIT, "out-of-memory",
                   "a worker would need more than --memory %zu", limit / MEGABYTE);
    problem.lacks_memory = true;
    return problem;
}
