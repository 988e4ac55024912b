/* explore/schedules/crashes.c: the crash points of one schedule that no earlier one has had.
 *
 * Besides the model's points there is one at each return, since a step that begins afterwards
 * allows more again. */
#include "explore/schedules/thread_section.h"

/* Sets the top frame's span for a crash before this event. */
static void stand_at(struct sd_threading *threading, size_t event)
{
    const struct sd_bound *code = &threading->session->code;
    const struct sd_history_entry *entries = threading->history.entries.items;
    size_t count = threading->history.entries.count;
    struct sd_frame *frame = sd_top(&threading->session->stack);
    size_t position = 0;
    while (position < count && entries[position].event < event)
        position++;
    frame->span.earliest = position;
    while (position < count && entries[position].event == event)
        position++;
    frame->span.latest = position;
    code->harness->threads->stand_at(code->state, frame->reference, &threading->history,
                                     &frame->span);
}

static XXH128_hash_t digest_store(const struct sd_event *event)
{
    size_t size = event->size * sizeof *event->after;
    XXH128_hash_t before = XXH3_128bits(event->before, size);
    XXH128_hash_t after = XXH3_128bits(event->after, size);
    return SD_DIGEST(sd_event_kind_hash(event->kind), event->offset, event->grain,
                     SD_DIGEST_WORDS(before), SD_DIGEST_WORDS(after));
}

static void digest_events(struct sd_threading *threading, size_t end)
{
    const struct sd_stack *stack = &threading->session->stack;
    for (size_t i = sd_top(stack)->first_event + threading->event_digests.count; i < end; i++) {
        const struct sd_event *event = &stack->log.events.items[i];
        XXH128_hash_t digest = sd_is_store(event) ? digest_store(event) : (XXH128_hash_t){0};
        sd_digest_add(&threading->image_digest, digest);
        SD_PUSH(threading->event_digests, digest);
    }
}

/* An event before the section is the same in every schedule, so its number stands for it. */
static XXH128_hash_t identify_event(const struct sd_threading *threading, uint32_t event)
{
    size_t first = sd_top(&threading->session->stack)->first_event;
    if (event < first)
        return (XXH128_hash_t){.low64 = event};
    return threading->event_digests.items[event - first];
}

/* Pieces of different lines are unordered, so their order in the log is left out. */
static XXH128_hash_t digest_pending(const struct sd_threading *threading,
                                    const struct sd_pending *pending)
{
    bool has_lines = pending->model->group_size == SD_LINE;
    XXH128_hash_t sum = {0};
    XXH128_hash_t earlier = {0}; /* Of the pieces so far, where their order counts. */
    SD_EACH(piece, pending->pieces) {
        const struct sd_piece *previous = has_lines ? sd_pending_previous(pending, piece) : NULL;
        if (previous && previous->event == piece->event)
            continue;
        XXH128_hash_t store = identify_event(threading, piece->event);
        XXH128_hash_t before = identify_event(threading, previous ? previous->event : 0);
        XXH128_hash_t own = SD_DIGEST(piece->offset, SD_DIGEST_WORDS(earlier),
                                      SD_DIGEST_WORDS(store), SD_DIGEST_WORDS(before));
        sd_digest_add(&sum, own);
        if (!has_lines)
            earlier = own;
    }
    return sum;
}

static bool is_wanted(void *context, const struct sd_pending *pending, size_t event,
                      bool is_forcing)
{
    struct sd_threading *threading = context;
    const struct sd_bound *code = &threading->session->code;
    const struct sd_thread_history *history = &threading->history;
    const struct sd_history_span *span = &sd_top(&threading->session->stack)->span;
    if (!is_forcing && (span->latest == history->entries.count ||
                        history->entries.items[span->latest].event > event))
        return false;
    stand_at(threading, event);
    if (!is_forcing && !span->follows_return)
        return false;
    digest_events(threading, event);
    XXH128_hash_t pieces = digest_pending(threading, pending);
    XXH128_hash_t allowed = code->harness->threads->identify(code->state, history, span);
    XXH128_hash_t point = SD_DIGEST(SD_DIGEST_WORDS(threading->image_digest),
                                    SD_DIGEST_WORDS(pieces), SD_DIGEST_WORDS(allowed));
    return !sd_digest_map_put(&threading->seen_points, point, 1);
}

void sd_threading_crash(struct sd_threading *threading)
{
    struct sd_session *session = threading->session;
    struct sd_crasher *crasher = &session->explorer.crasher;
    struct sd_frame *frame = sd_top(&session->stack);
    threading->event_digests.count = frame->span.latest = 0;
    threading->image_digest = (XXH128_hash_t){0};
    crasher->sieve = (struct sd_sieve){.context = threading,
                                       .is_wanted = is_wanted,
                                       .forgets = session->code.harness->tells_recovery};
    sd_crash_everywhere(crasher, sd_stack_stretch(&session->stack, frame->first_event),
                        &frame->totals, &frame->totals);
    crasher->sieve = (struct sd_sieve){0};
    if (sd_has_reproduced(&session->control) && session->control.reproduction->cut_count > 0)
        stand_at(threading, session->control.reproduction->cuts[0].point);
}
