/* explore/session/forget.c: keeps the memory of a long workload in step with its state, not its
 * past.
 *
 * Every frame holds a reference, stored bytes and an undo log, so that the session can return to
 * it. Once these have grown enough, the top frame becomes a *checkpoint*: it keeps what later calls
 * need, and the frames between it and the last *kept* one are *forgotten*.
 *
 * F1  The session never returns to a forgotten frame. It goes back further, and runs calls again.
 * F2  Nor does a crash line follow a checkpoint, whose own events are gone.
 * F3  A frame that holds a failure or a crash is kept, since the arena holds its texts and cuts.
 * F4  A log that is annotated, to be shown, loses no event. */
#include "explore/session/session.h"

#include <sys/resource.h>

enum {
    MEGABYTE = 1000 * 1000,
    PROGRAM_MEMORY =
        2048, /* In megabytes. All that a recording may write can be pending at once. */
    WATCHING_COST = 6 * sizeof(sd_atom), /* The tables that hold an undecided byte. */
    SLACK = 8 * MEGABYTE,                /* Shorter workloads forget nothing. */
    LEAST_STATE = 4 * MEGABYTE /* A workload this small is never the reason for a lack of memory. */
};

uint64_t sd_worker_megabytes(const struct sd_settings *settings)
{
    if (settings->memory)
        return settings->memory;
    return settings->program ? PROGRAM_MEMORY : SD_DEFAULT_MEMORY;
}

static size_t memory_limit(const struct sd_session *session)
{
    return sd_worker_megabytes(&session->target->settings) * MEGABYTE;
}

static size_t measure(size_t arena_used, size_t events, size_t saved_lines)
{
    return arena_used + events * sizeof(struct sd_event) +
           saved_lines * sizeof(struct sd_saved_line);
}

static size_t measure_past(const struct sd_session *session)
{
    return measure(session->arena.used, session->log.events.count, sd_memory.saved.count);
}

static void move_annotations(struct sd_log *log, const struct sd_frame *first,
                             struct sd_arena *arena)
{
    for (size_t i = first->label_count; i < log->labels.count; i++)
        log->labels.items[i].name = sd_arena_string(arena, log->labels.items[i].name);
    for (size_t i = first->output_count; i < log->output.count; i++)
        log->output.items[i].text = sd_arena_string(arena, log->output.items[i].text);
}

static const sd_atom *move_atoms(const sd_atom *atoms, size_t size, struct sd_arena *arena)
{
    return sd_arena_copy(arena, atoms, size * sizeof *atoms);
}

/* Copies all that the top frame needs of what `first` and later frames have put in the arena. */
static void move_state(struct sd_session *session, const struct sd_frame *first,
                       struct sd_arena *arena)
{
    struct sd_log *log = &session->log;
    sd_reference_move(&SD_LAST(session->frames).reference, arena);
    move_annotations(log, first, arena);
    SD_EACH(piece, session->pending.pieces) {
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
static void drop_events(struct sd_session *session, size_t first)
{
    struct sd_events *events = &session->log.events;
    struct sd_piece *pieces = session->pending.pieces.items;
    size_t count = session->pending.pieces.count;
    size_t next = 0; /* Pieces are in the order of their events. */
    while (next < count && pieces[next].event < first)
        next++;
    size_t last_store = events->count;
    while (last_store > first && !sd_is_store(&events->items[--last_store]))
        continue;
    size_t kept = first;
    for (size_t i = first; i < events->count; i++) {
        struct sd_event event = events->items[i];
        bool is_needed = i == last_store || (session->target->settings.strategy == SD_FLYTRAP &&
                                             next > 0 && !sd_is_store(&event));
        for (; next < count && pieces[next].event == i; next++) {
            pieces[next].event = (uint32_t)kept;
            is_needed = true;
        }
        if (is_needed)
            events->items[kept++] = event;
        else
            session->dropped_hash = sd_session_hash_event(&event, session->dropped_hash);
    }
    events->count = kept;
}

static void make_checkpoint(struct sd_session *session, struct sd_frame *first)
{
    struct sd_frame *top = &SD_LAST(session->frames);
    if (!session->log.annotated) /* F4 */
        drop_events(session, first->first_event);
    struct sd_arena spare = {0};
    move_state(session, first, &spare);
    sd_arena_release(&session->arena, first->arena_used);
    move_state(session, first, &session->arena);
    sd_arena_free(&spare);
    top->pieces = SD_KEEP(&session->arena, session->pending.pieces);
    top->step_count = 0;
    top->is_checkpoint = true;
    sd_memory_merge(&first->mark);
    for (struct sd_frame *frame = top; frame-- > first && !frame->is_forgotten;)
        frame->is_forgotten = true;
}

static bool is_kept(const struct sd_frame *frame)
{
    return frame->is_kept || frame->cut || frame->failure_count > frame[-1].failure_count; /* F3 */
}

void sd_session_forget(struct sd_session *session)
{
    struct sd_frame *top = &SD_LAST(session->frames);
    size_t slack = SD_MIN((size_t)SLACK, memory_limit(session) / 16);
    if (session->frames.count == 1)
        top->forgets_at = measure_past(session) + slack;
    if (measure_past(session) < top->forgets_at || session->guide)
        return;
    struct sd_frame *first = top + 1;
    while (first - 1 > session->frames.items && !is_kept(first - 1))
        first--;
    if (first >= top)
        return;
    make_checkpoint(session, first);
    size_t size = measure_past(session);
    size_t base = measure(first->arena_used, first->first_event, first->mark.saved_lines);
    top->forgets_at = size + slack + (size - base) / 2;
    /* Background variants return to every call, and the nearer the better. */
    top->is_kept = top->checked && !session->reproduction &&
                   session->target->settings.background > 0 && size < memory_limit(session) / 8;
}

/* What the workload holds now, and what exploring the step's crashes will add. */
static size_t measure_state(const struct sd_session *session, size_t first_event)
{
    size_t pieces = session->pending.pieces.count;
    size_t watched = pieces > 0 ? pieces * SD_LAST(session->pending.pieces).size : 0;
    for (size_t i = first_event; i < session->log.events.count; i++) {
        const struct sd_event *event = &session->log.events.items[i];
        pieces += sd_is_store(event) ? event->size / event->grain : 0;
        watched += sd_is_store(event) ? event->size : 0;
    }
    return measure_past(session) + sd_memory_size() + session->calls.used +
           session->frames.count * sizeof(struct sd_frame) + 2 * pieces * sizeof(struct sd_piece) +
           (SD_LAST(session->frames).checked ? watched * WATCHING_COST : 0);
}

static size_t measure_peak(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? (size_t)usage.ru_maxrss * 1024 : 0;
}

/* The process's peak says when the limit is near. It never falls, so from then on it is the size of
 * the state at that moment that no workload may exceed. */
struct sd_problem sd_session_check_memory(struct sd_session *session, size_t first_event)
{
    size_t limit = memory_limit(session);
    size_t size = measure_state(session, first_event);
    if (!session->limits_memory || session->reproduction ||
        size < SD_MAX(limit / 4, (size_t)LEAST_STATE))
        return (struct sd_problem){0};
    if (!session->largest_state && size <= limit && measure_peak() > limit - limit / 8)
        session->largest_state = size;
    if (size < (session->largest_state ? session->largest_state : limit))
        return (struct sd_problem){0};
    struct sd_problem problem =
        sd_problem(&session->scratch, SD_BEYOND_LIMIT, "a worker would need more than --memory %zu",
                   limit / MEGABYTE);
    problem.lacks_memory = true;
    return problem;
}
