#include "explore/explain/timeline.h"

#include "explore/explain/changed_bytes.h"
#include "explore/explain/device_map.h"
#include "explore/explain/remains.h"

#include <inttypes.h>
#include <string.h>

/* A longer segment lists only the events near a culprit or its end. */
enum {
    LISTED_LIMIT = 2000,
    NEAR = 50,
    FOLDED_LIMIT = 500 /* Of all the segments that list none. */
};

/* What became of one event. */
struct event_fate {
    enum sd_fate fate;
    size_t durable_at; /* 1 + an event, or 0. */
};

struct writer {
    const struct sd_runner *runner;
    const struct sd_evidence *evidence;
    struct sd_arena *arena;
    SD_VEC(struct sd_shown_event) shown_events; /* Of one span. */
    SD_VEC(struct sd_location) locations;
    struct sd_map location_index;
    struct event_fate *fates; /* Of one run's events. */
};

/* Of the stores from `first`, when nothing was pending, up to the cut. */
static void settle_fates(const struct sd_model *model, const struct sd_event *events, size_t first,
                         const struct sd_cut *cut, struct event_fate *fates)
{
    struct sd_pending pending = {.model = model};
    for (size_t i = first; i < cut->point; i++) {
        bool forcing = sd_pending_begin(&pending, &events[i]);
        for (size_t j = 0; forcing && j < pending.pieces.count; j++)
            fates[pending.pieces.items[j].event].durable_at = i + 1;
        sd_pending_finish(&pending, &events[i], (uint32_t)i);
        for (size_t j = 0; forcing && j < pending.pieces.count; j++)
            fates[pending.pieces.items[j].event].durable_at = 0;
        fates[i].fate =
            sd_is_store(&events[i]) && !sd_is_hidden_store(&events[i]) ? SD_PERSISTED : SD_NO_FATE;
    }
    sd_pending_free(&pending);
    for (size_t i = 0, end; i < cut->count; i = end)
        fates[cut->pieces[i].event].fate = sd_cut_fate(cut, i, &end);
}

static const char *value_of(struct sd_arena *arena, const sd_atom *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value < 10 ? sd_arena_format(arena, "%" PRIu64, value)
                      : sd_arena_format(arena, "0x%" PRIx64, value);
}

static const char *change_of(struct sd_arena *arena, const struct sd_event *event)
{
    if (!sd_is_store(event) || sd_is_hidden_store(event))
        return "";
    if (event->size > SD_WORD)
        return sd_arena_format(arena, "%" PRIu32 " bytes", event->size);
    return sd_arena_format(arena, "%s → %s", value_of(arena, event->before, event->size),
                           value_of(arena, event->after, event->size));
}

static struct sd_shown_event show_event(const struct sd_event *events, size_t index,
                                        uint64_t first_number, struct event_fate fate,
                                        const struct sd_culprit *culprit, struct sd_arena *arena)
{
    const struct sd_event *event = &events[index];
    return (struct sd_shown_event){
        .number = first_number + index,
        .kind = event->kind,
        .offset = event->offset,
        .size = event->size,
        .change = change_of(arena, event),
        .durable_at = fate.durable_at ? first_number + fate.durable_at - 1 : 0,
        .fate = fate.fate,
        .culprit = culprit != NULL,
        .note = culprit && culprit->note ? sd_arena_string(arena, culprit->note) : ""};
}

static void count_event(struct sd_segment *segment, const struct sd_event *event, enum sd_fate fate)
{
    bool is_hidden = sd_is_hidden_store(event); /* It counts as the end of the store before. */
    segment->stores += sd_is_store(event) && !is_hidden;
    segment->flushes += sd_is_flush(event);
    segment->fences += sd_is_fence(event) || is_hidden;
    segment->lost += fate >= SD_LOST;
}

static struct sd_location locate(struct writer *writer, uint32_t frame)
{
    uint32_t position = sd_map_get(&writer->location_index, frame);
    if (position && writer->locations.items)
        return writer->locations.items[position - 1];
    SD_PUSH(writer->locations,
            writer->runner->locate(writer->runner->context, frame, writer->arena));
    sd_map_put(&writer->location_index, frame, (uint32_t)writer->locations.count);
    return SD_LAST(writer->locations);
}

/* Settles the fates in the run that begins with span `first`. */
static void begin_run(struct writer *writer, const struct sd_spans *spans, size_t first)
{
    size_t end = first;
    size_t event_count = 0;
    for (; end < spans->count && spans->items[end].events == spans->items[first].events; end++)
        event_count = SD_MAX(event_count, spans->items[end].end);
    free(writer->fates);
    writer->fates = sd_alloc(event_count * sizeof *writer->fates);
    for (const struct sd_span *span = &spans->items[first]; span < &spans->items[end]; span++) {
        if (span->cut)
            settle_fates(writer->evidence->model, span->events, span->boot, span->cut,
                         writer->fates);
    }
}

static const struct sd_culprit *culprit_within(const struct writer *writer,
                                               const struct sd_span *span, size_t first, size_t end)
{
    const struct sd_evidence *evidence = writer->evidence;
    return span->events == evidence->events ? sd_culprit_within(&evidence->culprits, first, end)
                                            : NULL;
}

static void list_event(struct writer *writer, const struct sd_span *span, size_t index)
{
    const struct sd_runner *runner = writer->runner;
    const struct sd_event *event = &span->events[index];
    const struct sd_culprit *culprit = culprit_within(writer, span, index, index + 1);
    struct sd_shown_event shown = show_event(span->events, index, span->first_number,
                                             writer->fates[index], culprit, writer->arena);
    shown.source = locate(writer, event->site.frames[0]);
    shown.caller = shown.label = "";
    if (shown.fate >= SD_LOST && span->cut)
        shown.note = sd_note_remains(writer->evidence->model, span->cut, span->events, index,
                                     shown.note, writer->arena);
    if (runner->attribute)
        runner->attribute(runner->context, writer->evidence, span, index, writer->arena, &shown);
    if (sd_is_store(event) && runner->label)
        shown.label = runner->label(runner->context, span, index, writer->arena);
    if (*shown.change && !event->kind->effect && !writer->evidence->settings->profile->step) {
        if (runner->name_store)
            runner->name_store(runner->context, span, index, writer->arena, &shown);
        sd_complete_changes(span->events, index, span->cut, writer->arena, &shown);
    }
    SD_PUSH(writer->shown_events, shown);
}

/* What was printed before the event, from output *next on. */
static void list_output(struct writer *writer, const struct sd_span *span, size_t *next,
                        size_t before)
{
    struct sd_text text = {0};
    for (; *next < span->end_output && span->log->output.items[*next].event <= before; ++*next)
        sd_text_add(&text, "%s", span->log->output.items[*next].text);
    for (char *rest = text.items; rest && *rest && writer->shown_events.count < LISTED_LIMIT;)
        SD_PUSH(
            writer->shown_events,
            (struct sd_shown_event){.output = sd_printable(writer->arena, strsep(&rest, "\n"))});
    free(text.items);
}

static const char *describe_crash(struct writer *writer, const struct sd_span *span)
{
    const struct sd_cut *cut = span->cut;
    if (!cut)
        return "";
    if (cut->at_end)
        return span->at_end;
    const struct sd_event *event = &span->events[cut->point];
    const struct sd_settings *settings = writer->evidence->settings;
    bool interrupts = event->kind->is_implied;
    const struct sd_event *named = event;
    while (named->kind->is_implied && named > span->events)
        named--;
    const char *kind = sd_event_term(settings, named->kind);
    if (sd_is_store(event) && event->locked)
        kind = "locked store";
    const char *place = locate(writer, event->site.frames[0]).name;
    return sd_arena_format(writer->arena, "%s the %s%s%s", interrupts ? "during" : "before", kind,
                           *place ? " at " : "", place);
}

static bool is_listed_span(const struct writer *writer, const struct sd_span *span)
{
    return span->is_listed || culprit_within(writer, span, span->first, span->end);
}

/* The latest spans keep their folded events, as far as the limit allows. */
static size_t first_to_keep_folded(const struct writer *writer, const struct sd_spans *spans)
{
    size_t events = 0;
    for (size_t i = spans->count; i-- > 0;) {
        const struct sd_span *span = &spans->items[i];
        events += is_listed_span(writer, span) ? 0 : span->end - span->first;
        if (events > FOLDED_LIMIT)
            return i + 1;
    }
    return 0;
}

static void keep_folded(struct writer *writer, const struct sd_span *span,
                        struct sd_segment *segment)
{
    writer->shown_events.count = 0;
    for (size_t i = span->first; i < span->end; i++)
        list_event(writer, span, i);
    segment->folded.items = SD_KEEP(writer->arena, writer->shown_events);
    segment->folded.count = writer->shown_events.count;
}

static struct sd_segment write_segment(struct writer *writer, const struct sd_span *span)
{
    struct sd_segment segment = {.title = span->title,
                                 .status = span->status ? span->status : "",
                                 .first = span->first_number + span->first,
                                 .crash = describe_crash(writer, span)};
    bool is_listed = is_listed_span(writer, span);
    size_t output = span->first_output;
    writer->shown_events.count = 0;
    for (size_t i = span->first; i < span->end; i++) {
        count_event(&segment, &span->events[i], writer->fates[i].fate);
        list_output(writer, span, &output, i);
        if (is_listed && (span->end - span->first <= LISTED_LIMIT || span->end - i <= NEAR ||
                          culprit_within(writer, span, i - SD_MIN(i, (size_t)NEAR), i + NEAR)))
            list_event(writer, span, i);
    }
    list_output(writer, span, &output, span->end);
    segment.items = SD_KEEP(writer->arena, writer->shown_events);
    segment.count = writer->shown_events.count;
    if (span->cut && !writer->evidence->settings->profile->step)
        segment.map = sd_device_map_of(writer->runner, writer->evidence, span, writer->arena);
    return segment;
}

void sd_timeline_write(const struct sd_runner *runner, const struct sd_evidence *evidence,
                       struct sd_arena *arena, struct sd_finding *finding)
{
    struct writer writer = {.runner = runner, .evidence = evidence, .arena = arena};
    struct sd_spans spans = {0};
    runner->outline(runner->context, evidence, arena, &spans);
    finding->segments.items = SD_NEW(arena, struct sd_segment, spans.count);
    finding->segments.count = spans.count;
    size_t first_kept = first_to_keep_folded(&writer, &spans);
    for (size_t i = 0; i < spans.count; i++) {
        if (i == 0 || spans.items[i].events != spans.items[i - 1].events)
            begin_run(&writer, &spans, i);
        finding->segments.items[i] = write_segment(&writer, &spans.items[i]);
        if (i >= first_kept && !is_listed_span(&writer, &spans.items[i]))
            keep_folded(&writer, &spans.items[i], &finding->segments.items[i]);
    }
    free(spans.items);
    free(writer.shown_events.items);
    free(writer.locations.items);
    sd_map_free(&writer.location_index);
    free(writer.fates);
}
