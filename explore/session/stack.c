#include "explore/session/stack.h"

#include "base/assert.h"

#include <string.h>

enum {
    MEGABYTE = 1000 * 1000
};

void sd_stack_init(struct sd_stack *stack, const struct sd_target *target,
                   struct sd_failure_log *failures)
{
    *stack = (struct sd_stack){.log.arena = &stack->arena,
                               .pending.model = target->model,
                               .harness = target->binding->harness,
                               .settings = &target->settings,
                               .failures = failures,
                               .memory_limit = sd_worker_megabytes(&target->settings) * MEGABYTE};
}

void sd_stack_free(struct sd_stack *stack)
{
    assert(stack->frames.count == 0);
    for (size_t i = 0; i < stack->ready_frames; i++) {
        sd_totals_free(&stack->frames.items[i].totals);
        sd_totals_free(&stack->frames.items[i].at_return);
    }
    free(stack->frames.items);
    sd_log_free(&stack->log);
    sd_pending_free(&stack->pending);
    sd_arena_free(&stack->arena);
    sd_arena_free(&stack->call_arena);
}

/* STK2 */
static bool lies_within(const struct sd_stack *stack, const struct sd_frame *frame)
{
    return frame->first_event <= stack->log.events.count &&
           frame->label_count <= stack->log.labels.count &&
           frame->output_count <= stack->log.output.count &&
           frame->first_failure <= stack->failures->all.count &&
           frame->arena_used <= stack->arena.used && frame->calls_used <= stack->call_arena.used;
}

/* STK8 */
static bool pieces_are_logged(const struct sd_stack *stack)
{
    SD_EACH(piece, stack->pending.pieces) {
        if (piece->event >= stack->log.events.count ||
            !sd_is_store(&stack->log.events.items[piece->event]))
            return false;
    }
    return true;
}

static void inherit(const struct sd_stack *stack, struct sd_frame *frame)
{
    const struct sd_frame *below = frame - 1;
    assert(below->call.op != SD_THREAD);                         /* STK1 */
    assert(!below->dead);                                        /* STK3 */
    assert(!below->is_forgotten);                                /* STK4 */
    assert(frame->call.op != SD_CRASH || !below->is_checkpoint); /* STK5 */
    memcpy(frame->reference, below->reference, stack->harness->reference_size);
    frame->forgets_at = below->forgets_at;
    frame->done = below->done;
    sd_totals_add(&frame->at_return, &below->at_return);
}

struct sd_frame *sd_stack_push(struct sd_stack *stack, struct sd_call call, bool checked)
{
    size_t index = stack->frames.count;
    assert(index <= stack->calls.count); /* STK1 */
    SD_RESIZE(stack->frames, index + 1);
    struct sd_frame *frame = &stack->frames.items[index];
    if (index == stack->ready_frames) {
        sd_totals_init(&frame->totals);
        sd_totals_init(&frame->at_return);
        stack->ready_frames++;
    }
    *frame = (struct sd_frame){.checked = checked,
                               .mark = sd_memory_mark(),
                               .arena_used = stack->arena.used,
                               .calls_used = stack->call_arena.used,
                               .first_event = stack->log.events.count,
                               .label_count = stack->log.labels.count,
                               .output_count = stack->log.output.count,
                               .first_failure = stack->failures->all.count,
                               .totals = frame->totals,
                               .at_return = frame->at_return};
    sd_totals_clear(&frame->totals);
    sd_totals_clear(&frame->at_return);
    frame->call = sd_call_keep(call, &stack->call_arena);
    frame->reference = SD_NEW(&stack->call_arena, char, stack->harness->reference_size);
    stack->log.call = call.stamp;
    if (index > 0)
        inherit(stack, frame);
    return frame;
}

void sd_stack_seal(struct sd_stack *stack)
{
    struct sd_frame *frame = sd_top(stack);
    assert(lies_within(stack, frame));
    SD_ASSERT_COSTLY(pieces_are_logged(stack));
    frame->pieces = SD_KEEP(&stack->arena, stack->pending.pieces);
    frame->piece_count = stack->pending.pieces.count;
}

static void undo(struct sd_stack *stack, const struct sd_frame *frame, size_t arena_used)
{
    const struct sd_frame *below = frame > stack->frames.items ? frame - 1 : NULL;
    assert(!below || !below->is_forgotten); /* STK4 */
    assert(lies_within(stack, frame));
    sd_memory_rollback(&frame->mark);
    sd_arena_release(&stack->arena, arena_used);
    stack->log.events.count = frame->first_event;
    stack->log.labels.count = frame->label_count;
    stack->log.output.count = frame->output_count;
    sd_pending_restore(&stack->pending, below ? below->pieces : NULL,
                       below ? below->piece_count : 0);
    SD_ASSERT_COSTLY(pieces_are_logged(stack));
}

void sd_stack_pop_to(struct sd_stack *stack, size_t count)
{
    if (count >= stack->frames.count)
        return;
    const struct sd_frame *first = &stack->frames.items[count];
    undo(stack, first, first->arena_used);
    sd_run.fault.kind = SD_NO_FAULT;
    sd_arena_release(&stack->call_arena, first->calls_used);
    stack->failures->all.count = first->first_failure;
    stack->frames.count = count;
}

void sd_stack_rewind(struct sd_stack *stack, size_t arena_used)
{
    assert(arena_used >= sd_top(stack)->arena_used);
    undo(stack, sd_top(stack), arena_used);
}

size_t sd_stack_failures_end(const struct sd_stack *stack, const struct sd_frame *frame)
{
    return frame == sd_top(stack) ? stack->failures->all.count : frame[1].first_failure;
}

struct sd_stretch sd_stack_stretch(struct sd_stack *stack, size_t first)
{
    return (struct sd_stretch){.events = stack->log.events.items,
                               .first = first,
                               .end = stack->log.events.count,
                               .pending = &stack->pending};
}

bool sd_stack_has_stored(const struct sd_stack *stack, size_t first)
{
    for (size_t i = first; i < stack->log.events.count; i++) {
        if (sd_is_store(&stack->log.events.items[i]))
            return true;
    }
    return false;
}

XXH128_hash_t sd_digest_event(const struct sd_event *event, XXH128_hash_t earlier)
{
    XXH128_hash_t bytes = {0};
    if (sd_is_store(event))
        bytes = XXH3_128bits(event->after, event->size * sizeof *event->after);
    return SD_DIGEST(SD_DIGEST_WORDS(earlier), sd_event_kind_hash(event->kind), event->offset,
                     event->size, event->site.frames[0], SD_DIGEST_WORDS(bytes));
}

XXH128_hash_t sd_stack_digest_events(const struct sd_stack *stack)
{
    XXH128_hash_t digest = stack->dropped;
    SD_EACH(event, stack->log.events)
        digest = sd_digest_event(event, digest);
    return digest;
}
