/* explore/schedules/crashes.c: the crash points of one schedule that no earlier one has had.
 *
 * Besides the model's points there is one at each return, since a step that begins afterwards
 * allows more again. */
#include "explore/schedules/thread_section.h"

#include <xxhash.h>

void sd_threading_stand_at(struct sd_threading *threading, size_t event)
{
    const struct sd_history_entry *history = threading->history.entries.items;
    size_t count = threading->history.entries.count;
    struct sd_session *session = threading->session;
    size_t position = 0;
    while (position < count && history[position].event < event)
        position++;
    for (threading->earliest = position; position < count && history[position].event == event;)
        position++;
    threading->latest = position;
    if (!session->target->port.unit)
        return;
    /* A unit's recovery is told how far its one client has come, at the strictest. */
    position -= position > threading->earliest + 1 && !history[position - 1].is_return;
    threading->earliest = threading->latest = position;
    SD_LAST(session->frames).reference.operations =
        threading->history.start.operations + (position + 1) / 2;
    threading->has_returned = position % 2 == 0;
}

/* What is allowed only grows at a beginning, so the moments after returns are the strictest. */
static bool is_strictest(const struct sd_threading *threading, size_t position)
{
    const struct sd_history_entry *history = threading->history.entries.items;
    return (position == threading->latest || !history[position].is_return) &&
           (position == threading->earliest || history[position - 1].is_return);
}

struct sd_problem sd_threading_judge(struct sd_threading *threading,
                                     const struct sd_outcome *outcome, struct sd_space *space,
                                     struct sd_arena *arena)
{
    struct sd_session *session = threading->session;
    struct sd_reference *reference = &SD_LAST(session->frames).reference;
    struct sd_problem problem = outcome->early;
    for (size_t position = threading->earliest;
         position <= threading->latest && !session->target->port.unit; position++) {
        if (!is_strictest(threading, position))
            continue;
        struct sd_orders *orders = threading->orders.items[position];
        bool is_partial = false;
        problem = sd_orders_judge(&threading->orderer, orders, outcome, space, &is_partial, arena);
        if (is_partial) {
            SD_LAST(session->frames).totals.counts.sampled_sections++;
            sd_diagnostics_add(&session->diagnostics,
                               (struct sd_diagnostic){.kind = SD_MIXED_ORDERS});
        }
        if (problem.kind) {
            reference->during = reference->after = sd_orders_allowed(&threading->orderer, orders);
            threading->judged_at = position;
            break;
        }
    }
    return problem;
}

static void hash_events(struct sd_threading *threading, size_t end)
{
    const struct sd_session *session = threading->session;
    size_t first = SD_LAST(session->frames).first_event;
    while (first + threading->event_hashes.count < end) {
        const struct sd_event *event =
            &session->log.events.items[first + threading->event_hashes.count];
        uint64_t hash = 0;
        if (sd_is_store(event)) {
            size_t size = event->size * sizeof *event->after;
            hash = XXH3_64bits_withSeed(event->before, size,
                                        (event->offset << 8 | event->grain) ^
                                            sd_event_kind_hash(event->kind));
            hash = XXH3_64bits_withSeed(event->after, size, hash);
        }
        threading->image_hash += hash;
        SD_PUSH(threading->event_hashes, hash);
    }
}

/* Pieces of different groups are unordered, so their order in the log is left out. */
static uint64_t hash_pending(const struct sd_threading *threading, const struct sd_pending *pending)
{
    size_t first = SD_LAST(threading->session->frames).first_event;
    uint64_t sum = 0;
    uint64_t own = 0;
    SD_EACH(piece, pending->pieces) {
        const struct sd_piece *previous =
            pending->model->group_size == SD_LINE ? sd_pending_previous(pending, piece) : NULL;
        if (previous && previous->event == piece->event)
            continue;
        uint32_t events[] = {piece->event, previous ? previous->event : 0};
        uint64_t parts[] = {piece->offset, pending->model->group_size == SD_LINE ? 0 : own, 0, 0};
        for (size_t i = 0; i < SD_COUNT(events); i++)
            parts[2 + i] =
                events[i] < first ? events[i] : threading->event_hashes.items[events[i] - first];
        own = XXH3_64bits(parts, sizeof parts);
        sum += own;
    }
    return sum;
}

static bool is_wanted(void *context, const struct sd_pending *pending, size_t event,
                      bool is_forcing)
{
    struct sd_threading *threading = context;
    const struct sd_history_entry *history = threading->history.entries.items;
    if (!is_forcing && (threading->latest == threading->history.entries.count ||
                        history[threading->latest].event > event))
        return false;
    sd_threading_stand_at(threading, event);
    size_t latest = threading->latest;
    bool has_return = false;
    for (size_t position = threading->earliest; position < latest; position++)
        has_return = has_return || history[position].is_return;
    if (!is_forcing && !has_return &&
        !(threading->session->target->port.unit && threading->has_returned))
        return false;
    hash_events(threading, event);
    uint64_t parts[] = {threading->image_hash, hash_pending(threading, pending), latest, 0};
    for (size_t position = threading->earliest;
         position <= latest && !threading->session->target->port.unit; position++)
        parts[3] += is_strictest(threading, position) ? threading->orders.items[position]->hash : 0;
    parts[2] = threading->session->target->port.unit ? latest : 0;
    return !sd_map_put(&threading->seen_points, XXH3_64bits(parts, sizeof parts), 1);
}

void sd_threading_crash(struct sd_threading *threading)
{
    struct sd_session *session = threading->session;
    struct sd_frame *frame = &SD_LAST(session->frames);
    struct sd_stretch stretch = {session->log.events.items, frame->first_event,
                                 session->log.events.count, &session->pending};
    threading->event_hashes.count = threading->image_hash = threading->latest = 0;
    session->crasher.sieve = (struct sd_sieve){threading, is_wanted, session->target->port.unit};
    sd_crash_everywhere(&session->crasher, stretch, &frame->totals, &frame->totals);
    session->crasher.sieve = (struct sd_sieve){0};
    if (session->reproduction && session->reproduction->found &&
        session->reproduction->cut_count > 0)
        sd_threading_stand_at(threading, session->reproduction->cuts[0].point);
}
