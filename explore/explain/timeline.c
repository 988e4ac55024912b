#include "explore/explain/timeline.h"

#include "explore/explain/timeline_events.h"

#include <string.h>

/* A longer segment lists only the events near a culprit or its end. */
enum {
    LISTED_LIMIT = 2000,
    NEAR = 50
};

struct writer {
    const struct sd_runner *runner;
    const struct sd_evidence *evidence;
    struct sd_arena *arena;
    SD_VEC(struct sd_shown_event) shown_events; /* Of one span. */
    SD_VEC(struct sd_location) locations;
    struct sd_map location_index;
    struct sd_destiny *destinies; /* Of one run's events. */
};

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
    free(writer->destinies);
    writer->destinies = sd_alloc(event_count * sizeof *writer->destinies);
    for (const struct sd_span *span = &spans->items[first]; span < &spans->items[end]; span++) {
        if (span->cut)
            sd_settle_fates(writer->evidence->model, span->events, span->boot, span->cut,
                            writer->destinies);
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
    struct sd_shown_event shown = sd_shown_event_of(
        span->events, index, span->first_number, writer->destinies[index], culprit, writer->arena);
    shown.source = locate(writer, event->site.frames[0]);
    shown.caller = shown.label = "";
    if (culprit && runner->callers)
        shown.caller = runner->callers(runner->context, &event->site, writer->arena);
    if (sd_is_store(event) && runner->label)
        shown.label = runner->label(runner->context, span, index, writer->arena);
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
    const char *kind = sd_event_term(settings, interrupts ? event[-1].kind : event->kind);
    if (sd_is_store(event) && event->locked)
        kind = "locked store";
    const char *place = locate(writer, event->site.frames[0]).name;
    return sd_arena_format(writer->arena, "%s the %s%s%s", interrupts ? "during" : "before", kind,
                           *place ? " at " : "", place);
}

static struct sd_segment write_segment(struct writer *writer, const struct sd_span *span)
{
    struct sd_segment segment = {.title = span->title,
                                 .status = span->status ? span->status : "",
                                 .first = span->first_number + span->first,
                                 .crash = describe_crash(writer, span)};
    bool is_listed = span->is_listed || culprit_within(writer, span, span->first, span->end);
    size_t output = span->first_output;
    writer->shown_events.count = 0;
    for (size_t i = span->first; i < span->end; i++) {
        sd_segment_count(&segment, &span->events[i], writer->destinies[i].fate);
        list_output(writer, span, &output, i);
        if (is_listed && (span->end - span->first <= LISTED_LIMIT || span->end - i <= NEAR ||
                          culprit_within(writer, span, i - SD_MIN(i, (size_t)NEAR), i + NEAR)))
            list_event(writer, span, i);
    }
    list_output(writer, span, &output, span->end);
    segment.items = SD_KEEP(writer->arena, writer->shown_events);
    segment.count = writer->shown_events.count;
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
    for (size_t i = 0; i < spans.count; i++) {
        if (i == 0 || spans.items[i].events != spans.items[i - 1].events)
            begin_run(&writer, &spans, i);
        finding->segments.items[i] = write_segment(&writer, &spans.items[i]);
    }
    free(spans.items);
    free(writer.shown_events.items);
    free(writer.locations.items);
    sd_map_free(&writer.location_index);
    free(writer.destinies);
}
