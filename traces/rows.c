#include "traces/rows.h"

#include "base/unicode.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    SHORT_SEGMENT = 8,
    SHORT_STEPS = 16,
    LOUD_LIMIT = 12,
    OUTPUT_LIMIT = 12,
    ROUTINE_OUTPUT_LIMIT = 2,
    FUNCTION_LIMIT = 8,
    CODE_LIMIT = 64
};

struct builder {
    const struct sd_settings *settings;
    struct sd_arena *arena;
    struct sd_rows *rows;
    const struct sd_shown_event *culprits[LOUD_LIMIT]; /* The last ones. */
    size_t culprit_count;
    const struct sd_shown_event *previous_culprit;

    const struct sd_segment *segment;
    uint64_t next; /* The first event that no row shows yet. */
    struct sd_segment folded;
    const struct sd_shown_event *last_folded;
    bool has_folded_hidden;
    struct sd_words folded_functions;
    const struct sd_segment *first_segment;
    const struct sd_segment *start; /* That, if what it prints is routine. */
};

const char *sd_abridge(const char *text, size_t limit, struct sd_arena *arena)
{
    size_t characters = 0;
    for (const char *byte = text; *byte; byte += sd_character_at(byte).length) {
        if (characters++ == limit)
            return sd_arena_format(arena, "%.*s…", (int)(byte - text), text);
    }
    return text;
}

const char *sd_shown_event_line(const struct sd_settings *settings,
                                const struct sd_shown_event *shown_event, struct sd_arena *arena)
{
    if (shown_event->kind->role == SD_ROLE_FENCE || settings->profile->step)
        return "";
    if (settings->place_size) {
        uint64_t first = shown_event->offset / settings->place_size;
        uint64_t last =
            (shown_event->offset + SD_MAX(shown_event->size, 1) - 1) / settings->place_size;
        return first == last ? sd_arena_format(arena, "%" PRIu64, first)
                             : sd_arena_format(arena, "%" PRIu64 "-%" PRIu64, first, last);
    }
    bool spans = shown_event->offset % SD_LINE + shown_event->size > SD_LINE;
    return sd_arena_format(arena, "0x%04" PRIx64 "%s", shown_event->offset / SD_LINE * SD_LINE,
                           spans ? "+" : "");
}

static void add_line(struct sd_lines *lines, const struct sd_location *line)
{
    SD_EACH(known, *lines) {
        if (known->line == line->line && strcmp(known->path, line->path) == 0)
            return;
    }
    if (line->line && lines->count < LOUD_LIMIT)
        lines->items[lines->count++] = *line;
}

struct sd_lines sd_blamed_lines(const struct sd_finding *finding, struct sd_arena *arena)
{
    struct sd_lines lines = {.items = SD_NEW(arena, struct sd_location, LOUD_LIMIT)};
    for (size_t i = 0; finding->settings->terms->has_driver && i < finding->segments.count; i++) {
        SD_EACH(shown_event, finding->segments.items[i]) {
            if (shown_event->culprit)
                add_line(&lines, &shown_event->source);
        }
    }
    if (lines.count == 0)
        return (struct sd_lines){.items = finding->sources.items, .count = finding->sources.count};
    if (finding->stack.count > 0)
        add_line(&lines, finding->stack.items);
    return lines;
}

struct sd_words sd_finding_calls(const struct sd_finding *finding, struct sd_arena *arena)
{
    const struct sd_words *input = sd_recording_words(finding->settings, arena).input;
    if (input)
        return *input;
    struct sd_words calls = {.items = SD_NEW(arena, const char *, finding->workload.calls.count)};
    SD_EACH(call, finding->workload.calls)
        calls.items[calls.count++] = sd_call_string(arena, call);
    return calls;
}

const char *sd_workload_line(const struct sd_finding *finding, size_t limit, struct sd_arena *arena)
{
    struct sd_text text = {0};
    struct sd_words calls = sd_finding_calls(finding, arena);
    size_t first = calls.count > limit ? calls.count - limit : 0;
    if (first > 0)
        sd_text_add(&text, "(%zu earlier call%s)", first, sd_plural(first));
    for (size_t i = first; i < calls.count; i++)
        sd_text_add(&text, "%s%s", text.count ? "; " : "", sd_printable(arena, calls.items[i]));
    return calls.count ? sd_text_finish(&text, arena) : "(no call)";
}

const char *sd_subject_line(const struct sd_finding *finding, size_t limit, struct sd_arena *arena)
{
    const char *line = sd_recording_words(finding->settings, arena).line;
    if (line)
        return line;
    return sd_arena_format(arena, "workload: %s", sd_workload_line(finding, limit, arena));
}

const char *sd_trees_word(const struct sd_finding *finding)
{
    const struct sd_settings *settings = finding->settings;
    if (settings->profile->trees)
        return settings->profile->trees;
    return settings->contract.is_unordered && finding->allowed.count > 1 ? "history" : "allowed";
}

const char *sd_settings_line(const struct sd_settings *settings, struct sd_arena *arena)
{
    struct sd_text text = {0};
    sd_text_add(&text, "%s", settings->port_name);
    SD_EACH(bug, settings->bugs)
        sd_text_add(&text, " --bug %s", sd_printable(arena, *bug));
    return sd_text_finish(&text, arena);
}

/* No quoting of the POSIX shell spells an unprintable byte, but printf does. */
static void add_path(struct sd_text *text, const char *path, struct sd_arena *arena)
{
    if (strcmp(sd_printable(arena, path), path) == 0) {
        sd_text_shell_word(text, path);
        return;
    }
    sd_text_add(text, "\"$(printf '");
    for (const unsigned char *byte = (const unsigned char *)path; *byte; byte++)
        sd_text_add(text, isalnum(*byte) || strchr("./_", *byte) ? "%c" : "\\%03o", *byte);
    sd_text_add(text, "')\"");
}

const char *sd_holdings_text(const struct sd_finding *finding, struct sd_arena *arena)
{
    return finding->trace ? sd_recording_holdings(finding->settings, arena).text : NULL;
}

const char *sd_replay_command(const struct sd_finding *finding, struct sd_arena *arena)
{
    if (!finding->trace)
        return "";
    struct sd_text text = {0};
    const struct sd_settings *settings = finding->settings;
    bool runs_code = settings->path || sd_recording_words(settings, arena).commands.count > 0;
    sd_text_add(&text, "sundew replay %s", finding->trace[0] == '-' ? "./" : "");
    add_path(&text, finding->trace, arena);
    sd_text_add(&text, "%s", runs_code ? " --trust" : "");
    return sd_printable(arena, sd_text_finish(&text, arena));
}

static bool is_store(const struct sd_shown_event *shown_event)
{
    return shown_event->kind->role == SD_ROLE_STORE;
}

static bool is_hidden(const struct sd_shown_event *shown_event)
{
    return is_store(shown_event) && shown_event->kind->is_implied;
}

/* Whether it is a culprit, or the flush or fence that one was waiting for. */
static bool matters(const struct builder *builder, const struct sd_shown_event *shown_event)
{
    for (size_t i = 0; i < SD_MIN(builder->culprit_count, (size_t)LOUD_LIMIT); i++) {
        const struct sd_shown_event *culprit = builder->culprits[i];
        bool waiting = culprit->number < shown_event->number &&
                       (!culprit->durable_at || shown_event->number < culprit->durable_at);
        bool overlaps = shown_event->offset < culprit->offset + culprit->size &&
                        culprit->offset < shown_event->offset + shown_event->size;
        if (culprit == shown_event || culprit->durable_at == shown_event->number ||
            (shown_event->kind->role == SD_ROLE_FLUSH && waiting && overlaps))
            return true;
    }
    return false;
}

static const char *describe_event(const struct builder *builder,
                                  const struct sd_shown_event *shown_event)
{
    if (is_store(shown_event))
        return sd_abridge(shown_event->source.code, CODE_LIMIT, builder->arena);
    for (size_t i = 0; i < SD_MIN(builder->culprit_count, (size_t)LOUD_LIMIT); i++) {
        if (builder->culprits[i]->durable_at == shown_event->number)
            return sd_arena_format(builder->arena, "%" PRIu64 " is now durable",
                                   builder->culprits[i]->number);
    }
    return "";
}

static void add_event(struct builder *builder, const struct sd_shown_event *shown_event)
{
    SD_PUSH(*builder->rows, (struct sd_row){.kind = SD_EVENT_ROW,
                                            .segment = builder->segment,
                                            .shown_event = shown_event,
                                            .numbers = sd_arena_format(builder->arena, "%" PRIu64,
                                                                       shown_event->number),
                                            .text = describe_event(builder, shown_event),
                                            .previous_culprit = builder->previous_culprit,
                                            .fate = ""});
    builder->next = shown_event->number + 1;
    if (shown_event->culprit)
        builder->previous_culprit = shown_event;
}

static const char *describe_fold(const struct builder *builder, uint64_t events)
{
    const struct sd_segment *fold = &builder->folded;
    const char *step = builder->settings->profile->step;
    const struct sd_terms *terms = builder->settings->terms;
    if (sd_segment_events(fold) != events)
        return sd_arena_format(builder->arena, "%" PRIu64 " event%s", events, sd_plural(events));
    if (step)
        return sd_arena_format(builder->arena, "%" PRIu64 " %s%s", events, step, sd_plural(events));
    if (terms->operation && fold->stores)
        return sd_arena_format(builder->arena, "%" PRIu64 " %s%s", fold->stores, terms->operation,
                               sd_plural(fold->stores));
    struct sd_text text = {0};
    if (fold->stores)
        sd_text_add(&text, "%" PRIu64 " %s%s", fold->stores, terms->store, sd_plural(fold->stores));
    if (fold->flushes)
        sd_text_add(&text, "%s%" PRIu64 " %s", text.count ? ", " : "", fold->flushes,
                    fold->flushes == 1 ? terms->flush : terms->flushes);
    if (fold->fences)
        sd_text_add(&text, "%s%" PRIu64 " %s%s", text.count ? ", " : "", fold->fences, terms->fence,
                    sd_plural(fold->fences));
    return sd_text_finish(&text, builder->arena);
}

static const char *describe_fate(const struct builder *builder, uint64_t events)
{
    const struct sd_segment *fold = &builder->folded;
    if (!fold->stores || sd_segment_events(fold) != events)
        return "";
    if (fold->lost)
        return sd_arena_format(builder->arena, "%" PRIu64 " lost", fold->lost);
    /* A step is many stores, of which some may be lost unnoticed. */
    return builder->settings->profile->step ? "none lost" : "all persisted";
}

static const char *describe_functions(const struct builder *builder)
{
    struct sd_words last = builder->folded_functions;
    if (last.count == 0)
        return NULL;
    size_t skipped = last.count - SD_MIN(last.count, (size_t)FUNCTION_LIMIT);
    last.items += skipped;
    last.count -= skipped;
    return sd_arena_format(builder->arena, "%s%s", skipped ? "…, " : "",
                           sd_words_join(&last, ", ", builder->arena));
}

static void fold_up_to(struct builder *builder, uint64_t end, bool crashes)
{
    const struct sd_segment *fold = &builder->folded;
    uint64_t events = end > builder->next ? end - builder->next : 0;
    if (builder->has_folded_hidden && fold->fences == events) {
        builder->next = end; /* They only end the operation before. */
    } else if (events == 1 && sd_segment_events(fold) == 1 && builder->last_folded) {
        add_event(builder, builder->last_folded);
    } else if (events > 0) {
        const char *fate = crashes ? describe_fate(builder, events) : "";
        const char *numbers =
            events == 1
                ? sd_arena_format(builder->arena, "%" PRIu64, builder->next)
                : sd_arena_format(builder->arena, "%" PRIu64 "-%" PRIu64, builder->next, end - 1);
        SD_PUSH(*builder->rows, (struct sd_row){.kind = SD_FOLD_ROW,
                                                .segment = builder->segment,
                                                .numbers = numbers,
                                                .text = describe_fold(builder, events),
                                                .functions = describe_functions(builder),
                                                .fate = fate});
        builder->next = end;
    }
    builder->folded = (struct sd_segment){0};
    builder->last_folded = NULL;
    builder->folded_functions.count = 0;
    builder->has_folded_hidden = false;
}

static void note_function(struct builder *builder, const struct sd_shown_event *shown_event)
{
    if (!is_store(shown_event) || is_hidden(shown_event) || !shown_event->source.function)
        return;
    SD_EACH(known, builder->folded_functions) {
        if (strcmp(*known, shown_event->source.function) == 0)
            return;
    }
    SD_PUSH(builder->folded_functions, shown_event->source.function);
}

static void fold_in(struct builder *builder, const struct sd_shown_event *shown_event)
{
    enum sd_event_role role = is_hidden(shown_event) ? SD_ROLE_FENCE : shown_event->kind->role;
    builder->has_folded_hidden |= is_hidden(shown_event);
    builder->folded.stores += role == SD_ROLE_STORE;
    builder->folded.flushes += role == SD_ROLE_FLUSH;
    builder->folded.fences += role == SD_ROLE_FENCE;
    builder->folded.lost += shown_event->fate >= SD_LOST;
    builder->last_folded = shown_event;
    note_function(builder, shown_event);
}

/* A system that says much as it starts says the same at every mount, whatever has gone wrong. */
static const struct sd_segment *find_routine_start(const struct sd_finding *finding)
{
    size_t outputs = 0;
    if (finding->segments.count < 2 || *finding->segments.items->crash)
        return NULL;
    SD_EACH(shown_event, finding->segments.items[0])
        outputs += shown_event->output != NULL;
    return outputs > ROUTINE_OUTPUT_LIMIT && !finding->settings->profile->step
               ? finding->segments.items
               : NULL;
}

static bool is_routine(const struct builder *builder, const struct sd_shown_event *output)
{
    if (!builder->start || builder->segment == builder->start)
        return builder->start != NULL;
    SD_EACH(shown_event, *builder->start) {
        if (shown_event->output && strcmp(shown_event->output, output->output) == 0)
            return true;
    }
    return false;
}

static void add_segment(struct builder *builder, const struct sd_segment *segment, bool crashes)
{
    size_t listed = 0;
    size_t outputs = 0;
    size_t hidden = 0;
    SD_EACH(shown_event, *segment) {
        ++*(shown_event->output ? &outputs : &listed);
        hidden += !shown_event->output && is_hidden(shown_event);
    }
    bool is_short =
        listed - hidden <= (builder->settings->profile->step ? SHORT_STEPS : SHORT_SEGMENT);
    builder->segment = segment;
    builder->next = segment->first;
    SD_PUSH(*builder->rows,
            (struct sd_row){
                .kind = SD_SEGMENT_ROW, .segment = segment, .numbers = "", .text = "", .fate = ""});
    if (listed == 0) {
        /* With no store to blame, any call may be at fault, though hardly the start. */
        bool is_suspect = builder->culprit_count == 0 && segment != builder->first_segment;
        for (size_t i = 0; is_suspect && i < segment->folded.count; i++)
            note_function(builder, &segment->folded.items[i]);
        builder->folded = *segment;
        fold_up_to(builder, segment->first + sd_segment_events(segment), crashes);
    }
    SD_EACH(shown_event, *segment) {
        if (shown_event->output) {
            if (outputs-- > OUTPUT_LIMIT || is_routine(builder, shown_event))
                continue;
            fold_up_to(builder, builder->last_folded ? builder->last_folded->number + 1 : 0,
                       crashes);
            SD_PUSH(*builder->rows, (struct sd_row){.kind = SD_OUTPUT_ROW,
                                                    .segment = segment,
                                                    .shown_event = shown_event,
                                                    .numbers = "",
                                                    .text = shown_event->output,
                                                    .fate = ""});
        } else if (!is_hidden(shown_event) && (is_short || matters(builder, shown_event))) {
            fold_up_to(builder, shown_event->number, crashes);
            add_event(builder, shown_event);
        } else {
            fold_in(builder, shown_event);
        }
    }
    fold_up_to(builder, segment->first + sd_segment_events(segment), crashes);
    if (*segment->crash)
        SD_PUSH(*builder->rows, (struct sd_row){.kind = SD_CRASH_ROW,
                                                .segment = segment,
                                                .numbers = "",
                                                .text = segment->crash,
                                                .fate = ""});
}

void sd_rows_build(const struct sd_finding *finding, struct sd_arena *arena, struct sd_rows *rows)
{
    struct builder builder = {.settings = finding->settings,
                              .arena = arena,
                              .rows = rows,
                              .first_segment = finding->segments.items,
                              .start = find_routine_start(finding)};
    const struct sd_segment *last_crash = NULL;
    SD_EACH(segment, finding->segments) {
        last_crash = *segment->crash ? segment : last_crash;
        SD_EACH(shown_event, *segment) {
            if (shown_event->culprit)
                builder.culprits[builder.culprit_count++ % LOUD_LIMIT] = shown_event;
        }
    }
    SD_EACH(segment, finding->segments)
        add_segment(&builder, segment, last_crash && segment <= last_crash);
    free(builder.folded_functions.items);
}
