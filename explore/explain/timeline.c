#include "explore/explain/timeline.h"

#include "explore/explain/lanes.h"
#include "explore/explain/timeline_events.h"

#include <inttypes.h>
#include <string.h>

/* A longer segment lists only the events near a culprit or its end. */
enum {
    LISTED_LIMIT = 2000,
    NEAR = 50,
    CALLER_LIMIT = 3
};

/* One log, and what became of its stores. */
struct writer {
    const struct sd_witness *witness;
    struct sd_arena *arena;
    SD_VEC(struct sd_segment) segments;
    SD_VEC(struct sd_shown_event) shown_events;
    SD_VEC(struct sd_location) locations;
    struct sd_map location_index;

    const struct sd_log *log;
    uint64_t first_number;
    bool has_culprits;
    struct sd_destiny *destinies;
};

static uint64_t first_number(const struct sd_witness *witness, size_t depth)
{
    uint64_t number = 1;
    for (size_t i = 0; i < depth; i++)
        number += witness->reproduction.cuts[i].point;
    return number;
}

uint64_t sd_timeline_number(const struct sd_witness *witness, const struct sd_culprit *culprit)
{
    return first_number(witness, witness->reproduction.cut_count - 1) + culprit->event;
}

static struct sd_location locate(struct writer *writer, uint32_t address)
{
    uint32_t position = sd_map_get(&writer->location_index, address);
    if (position && writer->locations.items)
        return writer->locations.items[position - 1];
    SD_PUSH(writer->locations,
            sd_target_locate(writer->witness->session->target, address, writer->arena));
    sd_map_put(&writer->location_index, address, (uint32_t)writer->locations.count);
    return SD_LAST(writer->locations);
}

static void begin_log(struct writer *writer, size_t depth)
{
    writer->log = sd_witness_log(writer->witness, depth);
    writer->first_number = first_number(writer->witness, depth);
    writer->has_culprits = depth + 1 == writer->witness->reproduction.cut_count;
    free(writer->destinies);
    writer->destinies = sd_alloc(writer->log->events.count * sizeof *writer->destinies);
}

static void settle_fates(struct writer *writer, size_t first, const struct sd_cut *cut)
{
    sd_settle_fates(writer->witness->session->target->model, writer->log->events.items, first, cut,
                    writer->destinies);
}

static const char *label_in(const struct sd_log *log, uint64_t offset, size_t event)
{
    const char *name = NULL;
    SD_EACH(label, log->labels) {
        if (offset - label->offset < label->size && (label->event <= event || !name))
            name = label->name;
    }
    return name;
}

static const char *label_of(const struct writer *writer, size_t number)
{
    const struct sd_event *event = &writer->log->events.items[number];
    const char *name = label_in(writer->log, event->offset, number);
    if (!name)
        name = label_in(&writer->witness->session->log, event->offset,
                        writer->witness->reproduction.cuts[0].point);
    return name && sd_is_store(event) ? sd_printable(writer->arena, name) : "";
}

static const char *callers_of(struct writer *writer, const struct sd_call_site *site)
{
    struct sd_text text = {0};
    /* A device is reached through layers of driver and cache. */
    size_t limit = writer->witness->session->target->settings.terms->has_driver ? SD_SITE_DEPTH - 1
                                                                                : CALLER_LIMIT;
    for (size_t i = 1; i <= limit && site->frames[i]; i++) {
        const struct sd_block *block =
            sd_image_block(&writer->witness->session->target->port.image, site->frames[i]);
        if (block && block->flag)
            sd_text_add(&text, "%s%s", text.count ? ", " : "",
                        locate(writer, site->frames[i]).name);
    }
    return sd_text_finish(&text, writer->arena);
}

static const struct sd_culprit *culprit_within(const struct writer *writer, size_t first,
                                               size_t end)
{
    return writer->has_culprits ? sd_culprit_within(&writer->witness->culprits, first, end) : NULL;
}

static void list_event(struct writer *writer, size_t number)
{
    const struct sd_event *event = &writer->log->events.items[number];
    const struct sd_culprit *culprit = culprit_within(writer, number, number + 1);
    struct sd_shown_event shown_event =
        sd_shown_event_of(writer->log->events.items, number, writer->first_number,
                          writer->destinies[number], culprit, writer->arena);
    shown_event.source = locate(writer, event->site.frames[0]);
    shown_event.caller = culprit ? callers_of(writer, &event->site) : "";
    shown_event.label = label_of(writer, number);
    SD_PUSH(writer->shown_events, shown_event);
}

/* Events from `first` to `end`, and what the port printed meanwhile. */
struct span {
    size_t first;
    size_t end;
    size_t first_output;
    size_t end_output;
};

static void list_output(struct writer *writer, struct span *span, size_t before)
{
    struct sd_text text = {0};
    for (; span->first_output < span->end_output &&
           writer->log->output.items[span->first_output].event <= before;
         span->first_output++)
        sd_text_add(&text, "%s", writer->log->output.items[span->first_output].text);
    for (char *rest = text.items; rest && *rest && writer->shown_events.count < LISTED_LIMIT;)
        SD_PUSH(
            writer->shown_events,
            (struct sd_shown_event){.output = sd_printable(writer->arena, strsep(&rest, "\n"))});
    free(text.items);
}

static void add_segment(struct writer *writer, struct sd_segment segment, struct span span,
                        bool listed)
{
    listed = listed || culprit_within(writer, span.first, span.end);
    segment.first = writer->first_number + span.first;
    writer->shown_events.count = 0;
    for (size_t i = span.first; i < span.end; i++) {
        sd_segment_count(&segment, &writer->log->events.items[i], writer->destinies[i].fate);
        list_output(writer, &span, i);
        if (listed && (span.end - span.first <= LISTED_LIMIT || span.end - i <= NEAR ||
                       culprit_within(writer, i - SD_MIN(i, (size_t)NEAR), i + NEAR)))
            list_event(writer, i);
    }
    list_output(writer, &span, span.end);
    segment.items = SD_KEEP(writer->arena, writer->shown_events);
    segment.count = writer->shown_events.count;
    SD_PUSH(writer->segments, segment);
}

static const char *describe_crash(struct writer *writer, const struct sd_cut *cut,
                                  const char *at_end)
{
    if (!cut || cut->at_end)
        return cut ? at_end : "";
    const struct sd_event *event = &writer->log->events.items[cut->point];
    const struct sd_settings *settings = &writer->witness->session->target->settings;
    bool interrupts = event->kind->is_implied;
    const char *kind = sd_event_term(settings, interrupts ? event[-1].kind : event->kind);
    if (sd_is_store(event) && event->locked)
        kind = "locked store";
    const char *place = locate(writer, event->site.frames[0]).name;
    return sd_arena_format(writer->arena, "%s the %s%s%s", interrupts ? "during" : "before", kind,
                           *place ? " at " : "", place);
}

/* A segment for each stretch in which one thread stays in one call. */
static void add_turns(struct writer *writer, struct sd_segment last, struct span span)
{
    last.title = "threads";
    for (size_t i = span.first; i < span.end; i++) {
        const char *title = sd_lane_title(writer->witness, i, writer->arena);
        if (i > span.first && strcmp(title, last.title) != 0) {
            size_t outputs = span.first_output;
            while (outputs < span.end_output && writer->log->output.items[outputs].event < i)
                outputs++;
            add_segment(writer, (struct sd_segment){.title = last.title, .status = "", .crash = ""},
                        (struct span){span.first, i, span.first_output, outputs}, false);
            span.first = i;
            span.first_output = outputs;
        }
        last.title = title;
    }
    add_segment(writer, last, span, true);
}

static void add_frame(struct writer *writer, size_t index, const struct sd_cut *cut)
{
    const struct sd_session *session = writer->witness->session;
    const struct sd_frame *frame = &session->frames.items[index];
    bool last = index + 1 == session->frames.count;
    struct span span = {frame->first_event, last ? session->log.events.count : frame[1].first_event,
                        frame->output_count,
                        last ? session->log.output.count : frame[1].output_count};
    struct sd_segment segment = {.title = index > 0                    ? "recovery"
                                          : session->target->port.unit ? "set-up"
                                                                       : "mkfs, mount",
                                 .status = "",
                                 .crash = describe_crash(writer, cut,
                                                         frame->call.op == SD_THREAD
                                                             ? "at this point of the schedule"
                                                             : "after the call has returned")};
    if (frame->call.op == SD_THREAD) {
        span.end = cut ? cut->point : span.end;
        add_turns(writer, segment, span);
        return;
    }
    if (index > 0 && !frame->cut) {
        segment.title = sd_call_string(writer->arena, &frame->call);
        segment.status = frame->result == SD_FAULTED ? "did not return"
                         : cut && !cut->at_end       ? "in progress"
                         : frame->call.op == SD_RUN
                             ? "returned"
                             : sd_arena_format(writer->arena, "returned %s",
                                               sd_result_text(writer->arena, frame->result));
    }
    span.end = cut ? cut->point : span.end;
    add_segment(writer, segment, span, last || cut);
}

static void add_calls(struct writer *writer)
{
    const struct sd_session *session = writer->witness->session;
    const struct sd_reproduction *reproduction = &writer->witness->reproduction;
    size_t count = session->frames.count;
    const struct sd_cut **cuts = SD_NEW(writer->arena, const struct sd_cut *, count);
    size_t boot = 0;
    begin_log(writer, 0);
    for (size_t i = 0; i < count; i++) {
        const struct sd_frame *frame = &session->frames.items[i];
        boot = frame->cut || (i == 1 && session->target->port.unit) ? frame->first_event : boot;
        cuts[i] = i + 1 < count             ? frame[1].cut
                  : reproduction->cut_count ? &reproduction->cuts[0]
                                            : NULL;
        if (cuts[i])
            settle_fates(writer, boot, cuts[i]);
    }
    for (size_t i = 0; i < count; i++)
        add_frame(writer, i, cuts[i]);
}

static void add_recovery(struct writer *writer, size_t depth)
{
    const struct sd_reproduction *reproduction = &writer->witness->reproduction;
    const struct sd_cut *cut = depth < reproduction->cut_count ? &reproduction->cuts[depth] : NULL;
    begin_log(writer, depth);
    if (cut)
        settle_fates(writer, 0, cut);
    struct sd_segment segment = {.title = "recovery",
                                 .status = cut && !cut->at_end ? "in progress" : "",
                                 .crash =
                                     describe_crash(writer, cut, "after recovery has finished")};
    /* The last recovery is shown only for what it prints. */
    if (cut || writer->log->output.count > 0)
        add_segment(writer, segment,
                    (struct span){0, cut ? cut->point : 0, 0, writer->log->output.count},
                    cut != NULL);
}

void sd_timeline_build(const struct sd_witness *witness, struct sd_arena *arena,
                       struct sd_finding *finding)
{
    struct writer writer = {.witness = witness, .arena = arena};
    add_calls(&writer);
    for (size_t depth = 1; depth <= witness->reproduction.cut_count; depth++)
        add_recovery(&writer, depth);
    finding->segments.items = SD_KEEP(arena, writer.segments);
    finding->segments.count = writer.segments.count;
    free(writer.segments.items);
    free(writer.shown_events.items);
    free(writer.locations.items);
    sd_map_free(&writer.location_index);
    free(writer.destinies);
}
