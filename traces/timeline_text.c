#include "traces/timeline_text.h"

#include "base/plural.h"
#include "traces/recovery.h"
#include "traces/rows.h"

#include <inttypes.h>

enum {
    TOLD_CULPRITS = 4, /* The first and the last ones. The others rank as context. */
    CODE_WIDTH = 48,
    SENTENCE_WIDTH = 2 * SD_SCREEN_COLUMNS
};

struct writer {
    const struct sd_finding *finding;
    bool colour;
    struct sd_arena *arena;
    struct sd_screen *screen;
    size_t culprits; /* So far. */
    size_t culprit_count;
};

#define add_line(writer, line_rank, ...)                                                           \
    push_line((writer), (line_rank), false, sd_arena_format((writer)->arena, __VA_ARGS__))
#define add_aside(writer, line_rank, ...)                                                          \
    push_line((writer), (line_rank), true, sd_arena_format((writer)->arena, __VA_ARGS__))

/* Within a rank they go before what follows the timeline, such as the trees. */
static void push_line(struct writer *writer, enum sd_rank rank, bool is_aside, const char *text)
{
    SD_PUSH(*writer->screen, (struct sd_screen_line){
                                 .text = text, .rank = rank, .distance = 1, .is_aside = is_aside});
}

static const char *sentence(struct writer *writer, const char *text)
{
    return sd_abridge(text, SENTENCE_WIDTH, writer->arena);
}

static const char *loud(struct writer *writer, const char *words, enum sd_style style, bool is_loud)
{
    return sd_styled(words, style, writer->colour && is_loud, writer->arena);
}

const char *sd_function_suffix(const struct sd_location *location, struct sd_arena *arena)
{
    bool is_known = location->function && *location->function;
    return is_known ? sd_arena_format(arena, "  (in %s)", location->function) : "";
}

/* ---- Threads ---- */

static void add_lanes(struct writer *writer)
{
    const struct sd_finding *finding = writer->finding;
    SD_EACH(row, finding->lane_rows) {
        struct sd_text text = {0};
        sd_text_add(&text, "  %2zu %c %-10s %s%s", (size_t)(row - finding->lane_rows.items) + 1,
                    row->is_culprit ? '!' : ' ', finding->lanes.items[row->lane],
                    row->is_call ? "" : "  ",
                    loud(writer, sentence(writer, row->text), row->is_culprit ? SD_RED : SD_BOLD,
                         row->is_culprit || row->is_call));
        if (*row->source.name)
            sd_text_add(&text, "  %s  %s", row->source.name,
                        sd_abridge(row->source.code, CODE_WIDTH, writer->arena));
        if (row->after)
            sd_text_add(&text, "  (after %" PRIu64 ")", row->after);
        enum sd_rank rank = row->is_call ? SD_DETAIL_LINE : SD_CONTEXT_LINE;
        push_line(writer, row->is_culprit ? SD_TELLING_LINE : rank, false,
                  sd_text_finish(&text, writer->arena));
        if (!*row->stack)
            continue;
        add_aside(writer, SD_DETAIL_LINE, "%22sstack: %s", "", row->stack);
        add_aside(writer, SD_DETAIL_LINE, "%22sholds: %s", "",
                  *row->locks ? row->locks : "no lock");
    }
    if (finding->lane_rows.count && finding->segments.count)
        push_line(writer, SD_VITAL_LINE, false, "");
}

/* ---- Events ---- */

static const char *describe_changes(const struct sd_shown_changes *changes, struct sd_arena *arena)
{
    struct sd_text text = {0};
    SD_EACH(change, *changes) {
        sd_text_add(&text, "%s%s", text.count ? ", " : "", change->name);
        if (*change->after)
            sd_text_add(&text, ": %s → %s", change->before, change->after);
    }
    if (changes->unlisted > 0)
        sd_text_add(&text, ", and %" PRIu64 " more", changes->unlisted);
    return sd_text_finish(&text, arena);
}

static void add_details(struct writer *writer, const struct sd_shown_event *event,
                        enum sd_rank rank)
{
    const struct sd_settings *settings = writer->finding->settings;
    add_aside(writer, rank, "%24s%s%s%s%s%s, %s %s%s%s", "", event->label,
              *event->label ? ": " : "", event->target ? event->target : "",
              event->target ? ": " : "", event->kind->effect ? event->kind->effect : event->change,
              settings->place_size ? settings->terms->place : "line",
              sd_shown_event_line(settings, event, writer->arena),
              *event->caller ? ", called from " : "", event->caller);
    if (event->changes.count > 0)
        add_aside(writer, rank, "%24schanges %s", "",
                  sentence(writer, describe_changes(&event->changes, writer->arena)));
    if (event->writer)
        add_aside(writer, rank, "%24sdirtied there, and written at %s", "", event->writer);
    if (*event->note)
        add_aside(writer, rank, "%24s%s", "", sentence(writer, event->note));
}

static void add_event(struct writer *writer, const struct sd_row *row)
{
    static const char *const capitals[SD_FATE_COUNT] = {"", "PERSISTED", "LOST", "TORN"};
    const struct sd_settings *settings = writer->finding->settings;
    const struct sd_shown_event *event = row->shown_event;
    const char *word = sd_event_term(settings, event->kind);
    bool is_told = false;
    if (event->culprit) {
        word = capitals[event->fate];
        is_told = writer->culprits == 0 || writer->culprits + TOLD_CULPRITS > writer->culprit_count;
        writer->culprits++;
    } else if (event->fate) {
        word = sd_fate_names[event->fate];
    }
    word = loud(writer, sd_arena_format(writer->arena, "%-10s", word),
                event->fate == SD_PERSISTED ? SD_BOLD : SD_RED, event->culprit);
    const char *gap = *row->text ? "  " : "";
    enum sd_rank rank = is_told ? SD_TELLING_LINE : SD_CONTEXT_LINE;
    if (settings->profile->step) {
        add_line(writer, rank, "  %9s  %s %s%s(%s)", row->numbers, word, row->text, gap,
                 event->source.name);
        return;
    }
    bool needs_function = event->culprit || settings->terms->has_driver;
    add_line(writer, rank, "  %9s  %s %s%s%s%s", row->numbers, word, event->source.name, gap,
             row->text, needs_function ? sd_function_suffix(&event->source, writer->arena) : "");
    if (event->culprit)
        add_details(writer, event, is_told ? SD_DETAIL_LINE : SD_SPARE_LINE);
}

static enum sd_rank rank_of_title(const struct sd_segment *segment)
{
    SD_EACH(event, *segment) {
        if (event->culprit)
            return SD_DETAIL_LINE;
    }
    return *segment->crash ? SD_DETAIL_LINE : SD_CONTEXT_LINE;
}

/* ---- Recoveries ---- */

static void add_recovery_row(struct writer *writer, const struct sd_shown_recovery *recovery,
                             const struct sd_recovery_row *row)
{
    static const enum sd_rank ranks[SD_RECOVERY_ACTION_COUNT] = {
        [SD_RECOVERY_LOADS] = SD_DETAIL_LINE,
        [SD_RECOVERY_BRANCHES] = SD_DETAIL_LINE,
        [SD_RECOVERY_RUNS] = SD_CONTEXT_LINE,
        [SD_RECOVERY_STORES] = SD_CONTEXT_LINE,
        [SD_RECOVERY_IGNORES] = SD_DETAIL_LINE};
    enum sd_rank rank = row->is_parting ? SD_TELLING_LINE : ranks[row->action];
    struct sd_arena *arena = writer->arena;
    const char *word =
        row->is_parting ? "THEY PART" : sd_recovery_row_word(writer->finding->settings, row);
    word = loud(writer, sd_arena_format(arena, "%-10s", word), SD_BOLD, row->is_parting);
    struct sd_text what = {0};
    const char *other = sd_other_recovery_does(recovery, row, arena);
    /* Each way quotes a line of source, so it gets a line of its own. */
    bool has_ways = row->action == SD_RECOVERY_BRANCHES && *row->source.name;
    sd_text_add(&what, "%s%s", has_ways ? "this one " : "", row->text);
    if (row->event)
        sd_text_add(&what, " (%s %" PRIu64 ", %s)", writer->finding->settings->terms->store,
                    row->event, sd_fate_names[row->fate]);
    if (*other && !has_ways)
        sd_text_add(&what, "%s%s", *row->text ? "; " : "", other);
    const char *words = sentence(writer, sd_text_finish(&what, arena));
    if (!*row->source.name) {
        add_line(writer, rank, "%13s%s %s", "", word, words);
        return;
    }
    add_line(writer, rank, "%13s%s %s  %s%s", "", word, row->source.name,
             sd_abridge(row->source.code, CODE_WIDTH, arena),
             sd_function_suffix(&row->source, arena));
    if (*words)
        add_aside(writer, rank, "%24s%s", "", words);
    if (*other && has_ways)
        add_aside(writer, rank, "%24s%s", "", sentence(writer, other));
}

static void add_recovery(struct writer *writer, const struct sd_shown_recovery *recovery)
{
    if (recovery->count == 0)
        return;
    add_line(writer, SD_TELLING_LINE, "%13s%s%s%s", "",
             loud(writer, recovery->title, SD_BOLD, true),
             *recovery->other ? ", compared with " : "",
             sentence(writer, sd_other_recovery_text(recovery, writer->arena)));
    size_t first = writer->screen->count;
    SD_EACH(row, *recovery)
        add_recovery_row(writer, recovery, row);
    /* The last go first, so an aside never outlasts its line. */
    for (size_t i = first; i < writer->screen->count; i++)
        writer->screen->items[i].distance += i - first + 1;
}

/* What the crash finds in each part of the device, but for those that are all durable. */
static void add_map(struct writer *writer, const struct sd_device_map *map)
{
    const struct sd_settings *settings = writer->finding->settings;
    const char *noun = settings->place_size ? settings->terms->place : "line";
    struct sd_text text = {0};
    for (size_t standing = SD_STANDING_COUNT - 1; standing > SD_STANDS_DURABLE; standing--) {
        struct sd_text list = {0};
        size_t listed = 0;
        SD_EACH(region, *map) {
            if (region->count == 0 || sd_chief_extent(region)->standing != standing)
                continue;
            const struct sd_shown_event place = {.kind =
                                                     &(struct sd_event_kind){.role = SD_ROLE_STORE},
                                                 .offset = region->offset,
                                                 .size = region->size};
            sd_text_add(&list, "%s %s", listed++ > 0 ? "," : "",
                        sd_shown_event_line(settings, &place, writer->arena));
        }
        const char *names = sd_text_finish(&list, writer->arena);
        if (listed > 0)
            sd_text_add(&text, "%s%s%s in %s%s%s", text.count ? "; " : "",
                        sd_standing_names[standing],
                        standing == SD_STANDS_PENDING ? " but arrived" : "", noun,
                        sd_plural(listed), names);
    }
    const char *places = sd_text_finish(&text, writer->arena);
    if (*places)
        add_aside(writer, SD_SPARE_LINE, "%22s%s", "", sentence(writer, places));
}

/* The last words, such as a checker's or a kernel's complaint, outlast the other details. */
static void add_output(struct writer *writer, const struct sd_row *row)
{
    const struct sd_finding *finding = writer->finding;
    bool is_last = row->segment == &finding->segments.items[finding->segments.count - 1];
    if (!*row->text)
        return;
    add_line(writer, is_last ? SD_DETAIL_LINE : SD_CONTEXT_LINE, "%13sprinted    %s", "",
             row->text);
    if (is_last)
        writer->screen->items[writer->screen->count - 1].distance = 0;
}

static void add_rows(struct writer *writer)
{
    const struct sd_finding *finding = writer->finding;
    struct sd_rows rows = {0};
    size_t crashes = 0;
    sd_rows_build(finding, writer->arena, &rows);
    SD_EACH(row, rows)
        writer->culprit_count += row->kind == SD_EVENT_ROW && row->shown_event->culprit;
    for (size_t i = 0; i < rows.count; i++) {
        const struct sd_row *row = &rows.items[i];
        const struct sd_segment *segment = row->segment;
        bool is_all_folded = row->kind == SD_SEGMENT_ROW && i + 1 < rows.count &&
                             row[1].kind == SD_FOLD_ROW && segment->count == 0;
        if (is_all_folded) {
            add_line(writer, SD_CONTEXT_LINE, "  %9s  %s: folded%s%s", row[1].numbers,
                     sentence(writer, segment->title), *row[1].fate ? ", " : "", row[1].fate);
            i++;
        } else if (row->kind == SD_SEGMENT_ROW) {
            add_line(writer, rank_of_title(segment), "%13s%s%s%s", "",
                     loud(writer, sentence(writer, segment->title), SD_BOLD, true),
                     *segment->status ? ": " : "", segment->status);
        } else if (row->kind == SD_EVENT_ROW) {
            add_event(writer, row);
        } else if (row->kind == SD_FOLD_ROW) {
            add_line(writer, SD_CONTEXT_LINE, "  %9s  folded     %s%s%s", row->numbers, row->text,
                     *row->fate ? "; " : "", row->fate);
        } else if (row->kind == SD_OUTPUT_ROW) {
            add_output(writer, row);
        } else {
            add_line(writer, SD_TELLING_LINE, "%s %s",
                     loud(writer, "  ------ CRASH ------", SD_BOLD, true), row->text);
            add_map(writer, &segment->map);
            if (crashes < finding->recoveries.count)
                add_recovery(writer, &finding->recoveries.items[crashes]);
            crashes++;
        }
    }
    for (; crashes < finding->recoveries.count; crashes++)
        add_recovery(writer, &finding->recoveries.items[crashes]);
    free(rows.items);
}

void sd_timeline_lines(const struct sd_finding *finding, bool colour, struct sd_arena *arena,
                       struct sd_screen *screen)
{
    struct writer writer = {.finding = finding, .colour = colour, .arena = arena, .screen = screen};
    add_lanes(&writer);
    add_rows(&writer);
}
