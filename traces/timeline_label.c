#include "traces/timeline_label.h"

#include "base/plural.h"
#include "traces/label_markup.h"
#include "traces/map_label.h"
#include "traces/rows.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    NOTE_WIDTH = 32,
    WHAT_WIDTH = 64,
    FOLD_WIDTH = 110,
    OUTPUT_WIDTH = 140,
    CULPRIT_CHANGES = 6,
    OTHER_CHANGES = 3,
    FEW_CHANGES = 4,
    CHANGE_WIDTH = 76,
    RUNS_WIDTH = 52,
    ROW_LIMIT = 150
};

static const struct sd_cell_style quiet = {.cell = "", .colour = GREY};

static void add_fate(struct sd_text *label, const struct sd_shown_event *shown_event)
{
    static const char *const soft[SD_FATE_COUNT] = {" ", "● persisted", "✕ lost", "✕ torn"};
    static const char *const loud[SD_FATE_COUNT] = {" ", "● PERSISTED", "✕ LOST", "✕ TORN"};
    static const struct sd_cell_style styles[2][2] = {
        {{"border=\"1\" color=\"" BLUE "\"", BLUE, false},
         {"border=\"1\" style=\"dashed\" color=\"" GREY "\"", GREY, false}},
        {{"height=\"38\" bgcolor=\"" BLUE "\"", "white", true},
         {"height=\"38\" border=\"2\" style=\"dashed\" color=\"" ORANGE "\"", ORANGE, true}}};
    sd_add_cell(label,
                shown_event->fate ? styles[shown_event->culprit][shown_event->fate != SD_PERSISTED]
                                  : quiet,
                "", false, (shown_event->culprit ? loud : soft)[shown_event->fate]);
}

static const char *small_line(const char *text, size_t width, const char *colour,
                              struct sd_arena *arena)
{
    return sd_arena_format(arena, "<font point-size=\"12\" color=\"%s\">%s<br/></font>", colour,
                           sd_wrapped_label(text, width, arena));
}

/* Such as "inode table: inode->size: 0 → 1". */
static const char *draw_effect(const struct sd_shown_event *store, struct sd_arena *arena)
{
    struct sd_text text = {0};
    if (*store->label)
        sd_text_add(&text, "%s: ", store->label);
    if (store->target)
        sd_text_add(&text, "%s: ", store->target);
    sd_text_add(&text, "%s", store->change);
    return sd_wrapped_label(sd_text_finish(&text, arena), WHAT_WIDTH, arena);
}

/* Only a torn store marks its lost changes. */
static bool is_marked(const struct sd_shown_event *store, const struct sd_shown_change *change)
{
    return change->is_lost && store->fate == SD_TORN;
}

/* The positions of a run of bytes, such as "16-23". NULL for a field. */
static const char *positions_of(const struct sd_shown_change *change)
{
    bool is_run = sd_starts_with(change->name, "byte ") || sd_starts_with(change->name, "bytes ");
    return is_run ? strchr(change->name, ' ') + 1 : NULL;
}

/* Words the change at *next. Unless they are few, runs of bytes that fare alike share its line. */
static void add_change(struct sd_text *line, const struct sd_shown_event *store, size_t *next)
{
    const struct sd_shown_change *first = &store->changes.items[(*next)++];
    sd_text_add(line, "%s ", is_marked(store, first) ? "✕" : "·");
    size_t end = *next;
    while (positions_of(first) && store->changes.count > (store->culprit ? FEW_CHANGES : 1) &&
           end < store->changes.count && positions_of(&store->changes.items[end]) &&
           is_marked(store, &store->changes.items[end]) == is_marked(store, first))
        end++;
    if (end == *next) {
        sd_text_add(line, "%s%s", positions_of(first) && !*first->after ? "changes " : "",
                    first->name);
        if (*first->after)
            sd_text_add(line, ": %s → %s", first->before, first->after);
        return;
    }
    sd_text_add(line, "changes bytes %s", positions_of(first));
    for (; *next < end && line->count < RUNS_WIDTH; ++*next)
        sd_text_add(line, ", %s", positions_of(&store->changes.items[*next]));
}

/* A line for each of the first few. */
static const char *draw_changes(const struct sd_shown_event *store, struct sd_arena *arena)
{
    struct sd_text label = {0};
    size_t room = store->culprit ? CULPRIT_CHANGES : OTHER_CHANGES;
    for (size_t next = 0; room > 0 && next < store->changes.count;) {
        const struct sd_shown_change *first = &store->changes.items[next];
        struct sd_text line = {0};
        add_change(&line, store, &next);
        room = positions_of(first) && line.count >= RUNS_WIDTH ? 0 : room - 1;
        uint64_t rest = store->changes.count - next + store->changes.unlisted;
        if (rest > 0 && (room == 0 || next == store->changes.count))
            sd_text_add(&line, ", and %" PRIu64 " more", rest);
        sd_text_add(&label, "%s",
                    small_line(sd_text_finish(&line, arena), CHANGE_WIDTH,
                               is_marked(store, first) ? ORANGE : "black", arena));
    }
    return sd_text_finish(&label, arena);
}

/* A line for each of the places, which are joined by ", ". */
static void add_places(struct sd_text *label, const char *lead, const char *places,
                       struct sd_arena *arena)
{
    for (char *rest = *places ? sd_arena_string(arena, places) : NULL; rest; lead = "from") {
        const char *place = strsep(&rest, ",");
        place += *place == ' ';
        sd_text_add(
            label, "%s",
            small_line(sd_arena_format(arena, "%s %s", lead, place), WHAT_WIDTH, GREY, arena));
    }
}

static bool has_same_stack(const struct sd_shown_event *a, const struct sd_shown_event *b)
{
    return *a->caller && strcmp(a->caller, b->caller) == 0 &&
           strcmp(a->writer ? a->writer : "", b->writer ? b->writer : "") == 0;
}

/* `previous` is the culprit before it, or NULL. */
static const char *draw_source(const struct sd_shown_event *shown_event,
                               const struct sd_shown_event *previous, struct sd_arena *arena)
{
    struct sd_text label = {0};
    const struct sd_location *source = &shown_event->source;
    sd_text_add(&label, shown_event->culprit ? "<b>%s</b><br/>" : "%s<br/>",
                sd_literal_label(source->name, arena));
    if (source->function)
        sd_text_add(
            &label, "%s",
            small_line(sd_arena_format(arena, "%s %s", shown_event->writer ? "dirtied in" : "in",
                                       source->function),
                       WHAT_WIDTH, shown_event->culprit ? "black" : GREY, arena));
    if (previous && has_same_stack(shown_event, previous)) {
        add_places(&label, "with the callers of",
                   sd_arena_format(arena, "%" PRIu64, previous->number), arena);
        return sd_text_finish(&label, arena);
    }
    add_places(&label, "from", shown_event->caller, arena);
    if (shown_event->writer && shown_event->culprit)
        add_places(&label, "written at", shown_event->writer, arena);
    return sd_text_finish(&label, arena);
}

static void add_event(struct sd_text *label, const struct sd_settings *settings,
                      const struct sd_row *row, struct sd_arena *arena)
{
    const struct sd_shown_event *shown_event = row->shown_event;
    bool is_store = shown_event->kind->role == SD_ROLE_STORE;
    bool lost = shown_event->fate >= SD_LOST;
    struct sd_cell_style style = {.cell = "", .colour = is_store ? "black" : GREY};
    if (shown_event->culprit)
        style = (struct sd_cell_style){.cell = lost ? "bgcolor=\"#fde8d7\"" : "bgcolor=\"#dcebfa\"",
                                       .colour = "black",
                                       .bold = true};
    const char *what = sd_literal_label(
        *row->text && !is_store ? sd_arena_format(arena, "═══ %s ═══", row->text) : row->text,
        arena);
    if (*shown_event->change)
        what = sd_arena_format(arena, "%s<br/>%s", what, draw_effect(shown_event, arena));
    if (style.bold)
        what = sd_arena_format(arena, "<b>%s</b>", what);
    what = sd_arena_format(arena, "%s<br/>%s", what, draw_changes(shown_event, arena));
    const struct sd_cell_style mixed = {.cell = style.cell, .colour = style.colour};
    sd_add_cell(label, style, RIGHT, false, row->numbers);
    sd_add_cell(label, style, LEFT, false, sd_event_term(settings, shown_event->kind));
    sd_add_cell(label, mixed, LEFT, is_store, what);
    sd_add_cell(label, style, LEFT, true,
                sd_literal_label(sd_shown_event_line(settings, shown_event, arena), arena));
    sd_add_cell(label, mixed, LEFT, true, draw_source(shown_event, row->previous_culprit, arena));
    add_fate(label, shown_event);
    sd_add_cell(label,
                (struct sd_cell_style){.cell = "", .colour = lost ? ORANGE : BLUE, .bold = true},
                LEFT, false,
                sd_wrapped_label(
                    *shown_event->note ? sd_arena_format(arena, "◀ %s", shown_event->note) : "",
                    NOTE_WIDTH, arena));
}

/* Of a fold, or of output. */
static const char *draw_quiet_row(const struct sd_row *row, struct sd_arena *arena)
{
    if (row->kind == SD_OUTPUT_ROW)
        return small_line(sd_arena_format(arena, "printed: %s", row->text), OUTPUT_WIDTH, GREY,
                          arena);
    const char *functions =
        row->functions
            ? small_line(sd_arena_format(arena, "in %s", row->functions), FOLD_WIDTH, GREY, arena)
            : "";
    return sd_arena_format(arena, "<i>folded: %s</i><br/>%s", sd_literal_label(row->text, arena),
                           functions);
}

static const char *draw_fold_fate(const struct sd_row *fold, struct sd_arena *arena)
{
    if (!*fold->fate)
        return " ";
    return sd_arena_format(arena, "%s %s", isdigit((unsigned char)*fold->fate) ? "✕" : "●",
                           fold->fate);
}

/* Whether the row is a call's, and one fold holds all of that, which is not the last row. */
static bool is_folded_call(const struct sd_rows *rows, size_t index)
{
    const struct sd_row *row = &rows->items[index];
    return index + 2 < rows->count && row->kind == SD_SEGMENT_ROW && row[1].kind == SD_FOLD_ROW &&
           row->segment->count == 0;
}

/* The two share a row. */
static void add_folded_call(struct sd_text *label, const struct sd_row *fold,
                            struct sd_arena *arena)
{
    const struct sd_cell_style style = {.cell = "bgcolor=\"" PANEL "\"", .colour = GREY};
    sd_text_add(label,
                "<tr><td colspan=\"5\" " LEFT " bgcolor=\"" PANEL "\"><b>%s</b>   %s   "
                "<font color=\"" GREY "\">%s %s</font></td>",
                sd_literal_label(sd_with_short_operands(fold->segment->title, arena), arena),
                sd_literal_label(fold->segment->status, arena),
                sd_literal_label(fold->numbers, arena), draw_quiet_row(fold, arena));
    sd_add_cell(label, style, "", false, draw_fold_fate(fold, arena));
    sd_add_cell(label, style, "", false, " ");
    sd_text_add(label, "</tr>");
}

static void add_row(struct sd_text *label, const struct sd_settings *settings,
                    const struct sd_row *row, bool last, struct sd_arena *arena)
{
    const char *port = last ? " port=\"end\"" : "";
    sd_text_add(label, "<tr>");
    if (row->kind == SD_SEGMENT_ROW) {
        sd_text_add(label, "<td colspan=\"7\" " LEFT " bgcolor=\"" PANEL "\"><b>%s</b>   %s</td>",
                    sd_literal_label(sd_with_short_operands(row->segment->title, arena), arena),
                    sd_literal_label(row->segment->status, arena));
    } else if (row->kind == SD_EVENT_ROW) {
        add_event(label, settings, row, arena);
    } else if (row->kind == SD_CRASH_ROW) {
        bool has_map = row->segment->map.count > 0;
        sd_text_add(
            label,
            "<td colspan=\"7\"%s bgcolor=\"#1a1a1a\" cellpadding=\"7\"><font color=\"white\" point-size=\"16\"><b>CRASH</b>   %s</font></td>",
            has_map ? "" : port, sd_literal_label(row->text, arena));
        if (has_map)
            sd_text_add(label,
                        "</tr><tr><td colspan=\"7\"%s border=\"1\" color=\"#1a1a1a\">%s</td>", port,
                        sd_map_label(settings, row->segment, arena));
    } else {
        bool folded = row->kind == SD_FOLD_ROW;
        const struct sd_cell_style style = {.cell = folded ? "" : "cellpadding=\"1\"",
                                            .colour = GREY};
        sd_add_cell(label, style, RIGHT, false, sd_literal_label(row->numbers, arena));
        sd_add_cell(label, style, folded ? LEFT " colspan=\"4\"" : LEFT " colspan=\"6\"", !folded,
                    draw_quiet_row(row, arena));
        if (folded)
            sd_add_cell(label, style, "", false, draw_fold_fate(row, arena));
    }
    sd_text_add(label, "</tr>");
    if (last && row->kind != SD_CRASH_ROW)
        sd_text_add(
            label,
            "<tr><td colspan=\"7\"%s bgcolor=\"#1a1a1a\" height=\"3\" cellpadding=\"0\"></td></tr>",
            port);
}

/* Its band would only repeat the title of the lane below. */
static bool ends_in_empty_recovery(const struct sd_rows *rows)
{
    return rows->count >= 2 && SD_LAST(*rows).kind == SD_SEGMENT_ROW &&
           rows->items[rows->count - 2].kind == SD_CRASH_ROW;
}

char *sd_timeline_label(const struct sd_finding *finding, struct sd_arena *arena)
{
    struct sd_text label = {0};
    struct sd_rows rows = {0};
    sd_rows_build(finding, arena, &rows);
    rows.count -= finding->recoveries.count > 0 && ends_in_empty_recovery(&rows);
    sd_text_add(&label, "<table border=\"0\" cellspacing=\"2\" cellpadding=\"6\"><tr>");
    sd_add_cell(&label, quiet, RIGHT, false, "event");
    sd_add_cell(&label, quiet, LEFT, false, "op");
    sd_add_cell(&label, quiet, LEFT " width=\"272\"", false, "what");
    sd_add_cell(&label, quiet, LEFT " width=\"92\"", false,
                finding->settings->profile->step ? " " : finding->settings->terms->place);
    sd_add_cell(&label, quiet, LEFT " width=\"118\"", false, "source");
    sd_add_cell(&label, quiet, "width=\"140\"", false, "at the crash");
    sd_add_cell(&label, quiet, rows.count ? "" : "port=\"end\"", false, " ");
    sd_text_add(&label, "</tr>");
    size_t first = rows.count > ROW_LIMIT ? rows.count - ROW_LIMIT : 0;
    if (first > 0)
        sd_text_add(&label, "<tr><td colspan=\"7\"><i>%zu earlier %s in the trace</i></td></tr>",
                    first, sd_agree(first, "row is", "rows are"));
    for (size_t i = first; i < rows.count; i++) {
        if (is_folded_call(&rows, i))
            add_folded_call(&label, &rows.items[++i], arena);
        else
            add_row(&label, finding->settings, &rows.items[i], i + 1 == rows.count, arena);
    }
    sd_text_add(&label, "</table>");
    free(rows.items);
    return sd_text_finish(&label, arena);
}
