/* subjects/simulator/outline.c: divides a witness's events into calls, turns and recoveries. */
#include "subjects/simulator/parts.h"

#include "subjects/simulator/lanes.h"

#include <string.h>

uint64_t sd_witness_first_number(const struct sd_witness *witness, size_t depth)
{
    uint64_t number = 1;
    for (size_t i = 0; i < depth; i++)
        number += witness->reproduction.cuts[i].point;
    return number;
}

/* A structure that is only a part of the store does not stand for it. */
static const char *label_in(const struct sd_log *log, const struct sd_event *store, size_t event)
{
    const char *name = NULL;
    SD_EACH(label, log->labels) {
        bool is_part = label->type && label->size < store->size;
        if (store->offset - label->offset < label->size && !is_part &&
            (label->event <= event || !name))
            name = label->name;
    }
    return name;
}

const char *sd_simulator_label(void *context, const struct sd_span *span, size_t event,
                               struct sd_arena *arena)
{
    const struct sd_witness *witness = &((struct sd_simulator *)context)->witness;
    const struct sd_event *store = &span->events[event];
    const char *name = label_in(span->log, store, event);
    if (!name)
        name = label_in(sd_witness_log(witness, 0), store, witness->reproduction.cuts[0].point);
    return name ? sd_printable(arena, name) : "";
}

/* A span for each stretch in which one thread stays in one call. */
static void add_turns(const struct sd_witness *witness, struct sd_span rest, struct sd_arena *arena,
                      struct sd_spans *spans)
{
    rest.title = "threads";
    rest.at_end = "at this point of the schedule";
    for (size_t i = rest.first; i < rest.end; i++) {
        const char *title = sd_lane_title(witness, i, arena);
        if (i > rest.first && strcmp(title, rest.title) != 0) {
            struct sd_span turn = rest;
            while (rest.first_output < rest.end_output &&
                   rest.log->output.items[rest.first_output].event < i)
                rest.first_output++;
            turn.end = rest.first = i;
            turn.end_output = rest.first_output;
            turn.cut = NULL;
            turn.is_listed = false;
            SD_PUSH(*spans, turn);
        }
        rest.title = title;
    }
    rest.is_listed = true;
    SD_PUSH(*spans, rest);
}

static const char *describe_status(const struct sd_frame *frame, const struct sd_cut *cut,
                                   struct sd_arena *arena)
{
    if (frame->result == SD_FAULTED)
        return "did not return";
    if (cut && !cut->at_end)
        return "in progress";
    if (frame->call.op == SD_FAIL)
        return "";
    if (frame->call.op == SD_RUN && frame->is_final)
        return "failed";
    if (frame->call.op == SD_RUN)
        return "returned";
    return sd_arena_format(arena, "returned %s", sd_result_text(arena, frame->result));
}

static struct sd_span span_of_frame(const struct sd_witness *witness, size_t index)
{
    const struct sd_session *session = witness->session;
    const struct sd_frame *frame = &session->stack.frames.items[index];
    const struct sd_log *log = sd_witness_log(witness, 0);
    struct sd_span span = {.events = log->events.items,
                           .first = frame->first_event,
                           .end = log->events.count,
                           .first_number = 1,
                           .log = log,
                           .first_output = frame->output_count,
                           .end_output = log->output.count,
                           .at_end = "after the call has returned"};
    bool is_last = index + 1 == session->stack.frames.count;
    if (!is_last) {
        span.end = frame[1].first_event;
        span.end_output = frame[1].output_count;
        span.cut = frame[1].cut;
    } else if (witness->reproduction.cut_count > 0) {
        span.cut = &witness->reproduction.cuts[0];
    }
    if (span.cut)
        span.end = span.cut->point;
    span.is_listed = is_last || span.cut;
    return span;
}

static void add_calls(const struct sd_witness *witness, struct sd_arena *arena,
                      struct sd_spans *spans)
{
    const struct sd_session *session = witness->session;
    size_t boot = 0;
    for (size_t i = 0; i < session->stack.frames.count; i++) {
        const struct sd_frame *frame = &session->stack.frames.items[i];
        if (frame->cut || (i == 1 && session->target->binding->harness->start_is_durable))
            boot = frame->first_event;
        struct sd_span span = span_of_frame(witness, i);
        span.boot = boot;
        if (frame->call.op == SD_THREAD) {
            add_turns(witness, span, arena, spans);
            continue;
        }
        if (i == 0) {
            span.title = session->target->subject->start_title;
        } else if (frame->cut) {
            span.title = "recovery";
        } else {
            span.title = sd_call_string(arena, &frame->call);
            span.status = describe_status(frame, span.cut, arena);
        }
        SD_PUSH(*spans, span);
    }
}

/* Splits the last span, of a recovery whose crash comes only in a later step, by call. */
static void add_later_calls(const struct sd_witness *witness, struct sd_arena *arena,
                            struct sd_spans *spans)
{
    struct sd_span rest = SD_LAST(*spans);
    const struct sd_later_step *steps = witness->later->items;
    rest.at_end = steps[rest.cut->later_step - 1].is_last_step ? "after the call has returned"
                                                               : "after the step has returned";
    rest.status = rest.cut->at_end ? "returned" : "in progress";
    for (size_t i = 0; i < rest.cut->later_step; i++) {
        if (i > 0 && steps[i].call.stamp == steps[i - 1].call.stamp)
            continue;
        struct sd_span *before = &SD_LAST(*spans);
        while (rest.first_output < rest.end_output &&
               rest.log->output.items[rest.first_output].event < steps[i].first)
            rest.first_output++;
        before->end = rest.first = steps[i].first;
        before->end_output = rest.first_output;
        before->status = i > 0 ? "returned" : "";
        before->cut = NULL;
        before->is_listed = false;
        rest.title = sd_call_string(arena, &steps[i].call);
        SD_PUSH(*spans, rest);
    }
}

static void add_recovery(const struct sd_witness *witness, size_t depth, struct sd_arena *arena,
                         struct sd_spans *spans)
{
    const struct sd_reproduction *reproduction = &witness->reproduction;
    const struct sd_cut *cut = depth < reproduction->cut_count ? &reproduction->cuts[depth] : NULL;
    const struct sd_log *log = sd_witness_log(witness, depth);
    /* The last recovery is shown only for what it prints. */
    if (!cut && log->output.count == 0)
        return;
    SD_PUSH(*spans, (struct sd_span){.title = "recovery",
                                     .status = cut && !cut->at_end ? "in progress" : "",
                                     .is_listed = cut != NULL,
                                     .events = log->events.items,
                                     .end = cut ? cut->point : 0,
                                     .first_number = sd_witness_first_number(witness, depth),
                                     .log = log,
                                     .end_output = log->output.count,
                                     .cut = cut,
                                     .at_end = "after recovery has finished"});
    if (cut && cut->later_step)
        add_later_calls(witness, arena, spans);
}

/* After a crash, a tree that is not allowed owes nothing to what the probe has printed since. */
static void add_console(const struct sd_witness *witness, struct sd_arena *arena,
                        struct sd_spans *spans)
{
    enum sd_kind kind = witness->problem.kind;
    if (witness->console.count == 0 || kind == SD_ATOMICITY || kind == SD_DURABILITY)
        return;
    struct sd_log *log = SD_NEW(arena, struct sd_log, 1);
    log->output.items = SD_NEW(arena, struct sd_output, 1);
    log->output.items[log->output.count++].text = witness->console.items;
    SD_PUSH(*spans, (struct sd_span){.title = "Sundew's own calls", .log = log, .end_output = 1});
}

void sd_simulator_outline(void *context, const struct sd_evidence *evidence, struct sd_arena *arena,
                          struct sd_spans *spans)
{
    const struct sd_witness *witness = &((struct sd_simulator *)context)->witness;
    /* The lanes tell all there is. */
    if (sd_has_threads(witness) && !evidence->cut)
        return;
    add_calls(witness, arena, spans);
    for (size_t depth = 1; depth <= witness->reproduction.cut_count; depth++)
        add_recovery(witness, depth, arena, spans);
    add_console(witness, arena, spans);
}
