#include "traces/labels.h"

#include "base/junk.h"
#include "base/plural.h"
#include "base/unicode.h"
#include "models/formats/markup.h"
#include "traces/device_rules.h"
#include "traces/map_label.h"
#include "traces/recovery.h"
#include "traces/rows.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define GREY "#5f5f5f"
#define BLUE "#0b5394"
#define ORANGE "#b33a00"
#define PANEL "#e4e7eb"
#define MONO "DejaVu Sans Mono"
#define PLAIN_TABLE "<table border=\"0\" cellspacing=\"0\" cellpadding=\"3\">"

enum {
    TITLE_WIDTH = 72,
    LINE_WIDTH = 130,
    NOTE_WIDTH = 32,
    WHAT_WIDTH = 64,
    FOLD_WIDTH = 110,
    OUTPUT_WIDTH = 140,
    CULPRIT_CHANGES = 6,
    OTHER_CHANGES = 3,
    FEW_CHANGES = 4,
    CHANGE_WIDTH = 76,
    RUNS_WIDTH = 52,
    BOX_WIDTH = 40,
    LANE_WIDTH = 44,
    TEXT_LIMIT = 600,
    OPERAND_LIMIT = 64,
    OPERAND_END = 20,
    SHOWN_CALLS = 12,
    SHOWN_ENTRIES = 16,
    ROW_LIMIT = 150
};

/* Graphviz expands backslash escapes such as \N even in these labels, and rejects an empty font. */
static void add_literal(struct sd_text *label, const char *text, size_t length,
                        struct sd_arena *arena)
{
    for (const char *byte = sd_escaped(arena, sd_arena_substring(arena, text, length)); *byte;
         byte++)
        sd_text_add(label, *byte == '\\' ? "\\\\" : "%c", *byte);
    if (length == 0)
        sd_text_add(label, " ");
}

char *sd_wrapped_label(const char *text, size_t width, struct sd_arena *arena)
{
    struct sd_text label = {0};
    text = sd_abridge(sd_without_runs(text, arena), TEXT_LIMIT, arena);
    while (strlen(text) > width) {
        size_t length = width;
        while (length > width / 2 && text[length] != ' ')
            length--;
        if (text[length] != ' ')
            length = sd_whole_characters(text, width);
        add_literal(&label, text, length, arena);
        sd_text_add(&label, "<br/>");
        text += length + (text[length] == ' ');
    }
    add_literal(&label, text, strlen(text), arena);
    return sd_text_finish(&label, arena);
}

static const char *literal(const char *text, struct sd_arena *arena)
{
    return sd_wrapped_label(text, LINE_WIDTH, arena);
}

/* Of a long word, such as a path, only the two ends stay. */
static const char *with_short_operands(const char *text, struct sd_arena *arena)
{
    struct sd_text rest = {0};
    while (*text) {
        size_t length = SD_MAX(strcspn(text, " "), (size_t)1);
        size_t tail = 0;
        if (length > OPERAND_LIMIT) {
            sd_text_add(&rest, "%.*s…", (int)sd_whole_characters(text, OPERAND_END), text);
            tail = sd_whole_characters(text, length - OPERAND_END);
        }
        sd_text_add(&rest, "%.*s", (int)(length - tail), text + tail);
        text += length;
    }
    return sd_text_finish(&rest, arena);
}

/* A line of its own, or "". */
static const char *draw_options(const struct sd_settings *settings, struct sd_arena *arena)
{
    if (settings->options.count == 0)
        return "";
    const char *options = sd_printable(arena, sd_words_join(&settings->options, ", ", arena));
    return sd_arena_format(
        arena, "<br/>%s",
        literal(sd_arena_format(arena, "options: %s", with_short_operands(options, arena)), arena));
}

char *sd_title_label(const struct sd_finding *finding, struct sd_arena *arena)
{
    const char *context =
        sd_arena_format(arena, "%s   ·   %s: %s   ·   model: %s",
                        with_short_operands(sd_subject_line(finding, SHOWN_CALLS, arena), arena),
                        finding->settings->profile->noun, finding->settings->port_name,
                        finding->settings->model_description);
    return sd_arena_format(
        arena,
        PLAIN_TABLE "<tr><td><font point-size=\"24\"><b>%s</b></font></td></tr>"
                    "<tr><td><font point-size=\"14\" color=\"" GREY
                    "\">%s%s</font></td></tr><tr><td height=\"6\"></td></tr></table>",
        sd_wrapped_label(
            sd_arena_format(arena, "%s: %s", sd_kind_names[finding->kind], finding->summary),
            TITLE_WIDTH, arena),
        literal(context, arena), draw_options(finding->settings, arena));
}

struct style {
    const char *cell; /* Attributes. */
    const char *colour;
    bool bold;
};

static void add_cell(struct sd_text *label, struct style style, const char *attributes, bool mono,
                     const char *markup)
{
    sd_text_add(label, "<td %s %s><font color=\"%s\"%s>%s%s%s</font></td>", attributes, style.cell,
                style.colour, mono ? " face=\"" MONO "\"" : "", style.bold ? "<b>" : "", markup,
                style.bold ? "</b>" : "");
}

static const struct style quiet = {.cell = "", .colour = GREY};

#define LEFT "align=\"left\" balign=\"left\""
#define RIGHT "align=\"right\""

static void add_fate(struct sd_text *label, const struct sd_shown_event *shown_event)
{
    static const char *const soft[SD_FATE_COUNT] = {" ", "● persisted", "✕ lost", "✕ torn"};
    static const char *const loud[SD_FATE_COUNT] = {" ", "● PERSISTED", "✕ LOST", "✕ TORN"};
    static const struct style styles[2][2] = {
        {{"border=\"1\" color=\"" BLUE "\"", BLUE, false},
         {"border=\"1\" style=\"dashed\" color=\"" GREY "\"", GREY, false}},
        {{"height=\"38\" bgcolor=\"" BLUE "\"", "white", true},
         {"height=\"38\" border=\"2\" style=\"dashed\" color=\"" ORANGE "\"", ORANGE, true}}};
    add_cell(label,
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
                literal(source->name, arena));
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
    struct style style = {.cell = "", .colour = is_store ? "black" : GREY};
    if (shown_event->culprit)
        style = (struct style){.cell = lost ? "bgcolor=\"#fde8d7\"" : "bgcolor=\"#dcebfa\"",
                               .colour = "black",
                               .bold = true};
    const char *what = literal(
        *row->text && !is_store ? sd_arena_format(arena, "═══ %s ═══", row->text) : row->text,
        arena);
    if (*shown_event->change)
        what = sd_arena_format(arena, "%s<br/>%s", what, draw_effect(shown_event, arena));
    if (style.bold)
        what = sd_arena_format(arena, "<b>%s</b>", what);
    what = sd_arena_format(arena, "%s<br/>%s", what, draw_changes(shown_event, arena));
    const struct style mixed = {.cell = style.cell, .colour = style.colour};
    add_cell(label, style, RIGHT, false, row->numbers);
    add_cell(label, style, LEFT, false, sd_event_term(settings, shown_event->kind));
    add_cell(label, mixed, LEFT, is_store, what);
    add_cell(label, style, LEFT, true,
             literal(sd_shown_event_line(settings, shown_event, arena), arena));
    add_cell(label, mixed, LEFT, true, draw_source(shown_event, row->previous_culprit, arena));
    add_fate(label, shown_event);
    add_cell(label, (struct style){.cell = "", .colour = lost ? ORANGE : BLUE, .bold = true}, LEFT,
             false,
             sd_wrapped_label(*shown_event->note ? sd_arena_format(arena, "◀ %s", shown_event->note)
                                                 : "",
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
    return sd_arena_format(arena, "<i>folded: %s</i><br/>%s", literal(row->text, arena), functions);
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
    const struct style style = {.cell = "bgcolor=\"" PANEL "\"", .colour = GREY};
    sd_text_add(label,
                "<tr><td colspan=\"5\" " LEFT " bgcolor=\"" PANEL "\"><b>%s</b>   %s   "
                "<font color=\"" GREY "\">%s %s</font></td>",
                literal(with_short_operands(fold->segment->title, arena), arena),
                literal(fold->segment->status, arena), literal(fold->numbers, arena),
                draw_quiet_row(fold, arena));
    add_cell(label, style, "", false, draw_fold_fate(fold, arena));
    add_cell(label, style, "", false, " ");
    sd_text_add(label, "</tr>");
}

static void add_row(struct sd_text *label, const struct sd_settings *settings,
                    const struct sd_row *row, bool last, struct sd_arena *arena)
{
    const char *port = last ? " port=\"end\"" : "";
    sd_text_add(label, "<tr>");
    if (row->kind == SD_SEGMENT_ROW) {
        sd_text_add(label, "<td colspan=\"7\" " LEFT " bgcolor=\"" PANEL "\"><b>%s</b>   %s</td>",
                    literal(with_short_operands(row->segment->title, arena), arena),
                    literal(row->segment->status, arena));
    } else if (row->kind == SD_EVENT_ROW) {
        add_event(label, settings, row, arena);
    } else if (row->kind == SD_CRASH_ROW) {
        bool has_map = row->segment->map.count > 0;
        sd_text_add(
            label,
            "<td colspan=\"7\"%s bgcolor=\"#1a1a1a\" cellpadding=\"7\"><font color=\"white\" point-size=\"16\"><b>CRASH</b>   %s</font></td>",
            has_map ? "" : port, literal(row->text, arena));
        if (has_map)
            sd_text_add(label,
                        "</tr><tr><td colspan=\"7\"%s border=\"1\" color=\"#1a1a1a\">%s</td>", port,
                        sd_map_label(settings, row->segment, arena));
    } else {
        bool folded = row->kind == SD_FOLD_ROW;
        const struct style style = {.cell = folded ? "" : "cellpadding=\"1\"", .colour = GREY};
        add_cell(label, style, RIGHT, false, literal(row->numbers, arena));
        add_cell(label, style, folded ? LEFT " colspan=\"4\"" : LEFT " colspan=\"6\"", !folded,
                 draw_quiet_row(row, arena));
        if (folded)
            add_cell(label, style, "", false, draw_fold_fate(row, arena));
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
    add_cell(&label, quiet, RIGHT, false, "event");
    add_cell(&label, quiet, LEFT, false, "op");
    add_cell(&label, quiet, LEFT " width=\"272\"", false, "what");
    add_cell(&label, quiet, LEFT " width=\"92\"", false,
             finding->settings->profile->step ? " " : finding->settings->terms->place);
    add_cell(&label, quiet, LEFT " width=\"118\"", false, "source");
    add_cell(&label, quiet, "width=\"140\"", false, "at the crash");
    add_cell(&label, quiet, rows.count ? "" : "port=\"end\"", false, " ");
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

char *sd_lane_head_label(const char *name, struct sd_arena *arena)
{
    return sd_arena_format(
        arena,
        PLAIN_TABLE
        "<tr><td width=\"300\" cellpadding=\"6\" bgcolor=\"#1a1a1a\"><font color=\"white\" point-size=\"16\"><b>%s</b></font></td></tr></table>",
        literal(name, arena));
}

char *sd_lane_row_label(const struct sd_finding *finding, size_t index, struct sd_arena *arena)
{
    const struct sd_lane_row *row = &finding->lane_rows.items[index];
    struct sd_text label = {0};
    struct style style = {.cell = "",
                          .colour = row->is_call || row->is_culprit ? "black" : GREY,
                          .bold = row->is_call || row->is_culprit};
    const char *frame = "border=\"0\" bgcolor=\"white\"";
    if (row->is_culprit)
        frame = "border=\"3\" color=\"" ORANGE "\" bgcolor=\"#fde8d7\"";
    else if (row->is_call)
        frame = "border=\"0\" bgcolor=\"" PANEL "\"";
    sd_text_add(&label, "<table cellborder=\"0\" cellspacing=\"0\" cellpadding=\"3\" %s><tr>",
                frame);
    add_cell(&label, style, LEFT " width=\"300\"", false,
             sd_wrapped_label(
                 sd_arena_format(arena, "%zu  %s  %s", index + 1, row->text, row->source.name),
                 LANE_WIDTH, arena));
    const char *details[] = {row->is_culprit ? row->source.code : "", "", "", ""};
    if (row->is_culprit && row->source.function && !*row->stack)
        details[1] = sd_arena_format(arena, "in %s", row->source.function);
    if (*row->stack) {
        details[2] = sd_arena_format(arena, "stack: %s", row->stack);
        details[3] = sd_arena_format(arena, "holds: %s", *row->locks ? row->locks : "no lock");
    }
    for (size_t i = 0; i < SD_COUNT(details); i++) {
        if (!*details[i])
            continue;
        sd_text_add(&label, "</tr><tr>");
        add_cell(&label, (struct style){.cell = "", .colour = i ? GREY : "black"}, LEFT, i == 0,
                 sd_wrapped_label(details[i], LANE_WIDTH, arena));
    }
    sd_text_add(&label, "</tr></table>");
    return sd_text_finish(&label, arena);
}

static bool has_later_sibling(const struct sd_shown_tree *tree, size_t index, size_t parent_length)
{
    const char *path = tree->items[index].path;
    for (size_t i = index + 1; i < tree->count; i++) {
        const char *other = tree->items[i].path;
        if (strncmp(other, path, parent_length) == 0 && !strchr(other + parent_length, '/'))
            return true;
    }
    return false;
}

static void add_entry(struct sd_text *label, const struct sd_shown_tree *tree, size_t index,
                      struct sd_arena *arena)
{
    const struct sd_shown_entry *entry = &tree->items[index];
    const char *name = entry->path;
    sd_text_add(label, "<br/> ");
    for (const char *slash; (slash = strchr(name, '/')); name = slash + 1) {
        bool goes_on = has_later_sibling(tree, index, (size_t)(slash + 1 - entry->path));
        if (strchr(slash + 1, '/'))
            sd_text_add(label, "%s", goes_on ? "│  " : "   ");
        else
            sd_text_add(label, "%s", goes_on ? "├─ " : "└─ ");
    }
    sd_text_add(label, "<font color=\"%s\"><b>%s%s</b>  %s</font>",
                entry->differs ? ORANGE : "black",
                literal(sd_abridge(name, BOX_WIDTH, arena), arena), *entry->detail ? "" : "/",
                literal(sd_abridge(entry->detail, BOX_WIDTH, arena), arena));
}

static const char *draw_tree(const struct sd_shown_tree *tree, struct sd_arena *arena)
{
    struct sd_text label = {0};
    size_t hidden = 0;
    sd_text_add(&label, "<font face=\"" MONO "\" point-size=\"15\"> %s",
                tree->count > 0 && *tree->items->path ? literal(tree->items->path, arena) : "/");
    for (size_t i = 1; i < tree->count; i++) {
        if (i <= SHOWN_ENTRIES || tree->items[i].differs)
            add_entry(&label, tree, i, arena);
        else
            hidden++;
    }
    if (tree->count == 1)
        sd_text_add(&label, "<br/>    (empty)");
    if (hidden > 0)
        sd_text_add(&label, "<br/>    (%zu more)", hidden);
    sd_text_add(&label, "<br/></font>");
    return sd_text_finish(&label, arena);
}

char *sd_allowed_label(const char *word, const struct sd_shown_tree *tree, struct sd_arena *arena)
{
    return sd_arena_format(
        arena,
        "<table border=\"1\" cellborder=\"0\" cellspacing=\"0\" cellpadding=\"6\" color=\"" GREY
        "\">"
        "<tr><td width=\"230\" bgcolor=\"" PANEL "\"><b>%s: %s</b></td></tr>"
        "<tr><td " LEFT " valign=\"top\" height=\"52\">%s</td></tr></table>",
        word, literal(tree->title, arena), draw_tree(tree, arena));
}

char *sd_outcome_label(const struct sd_finding *finding, struct sd_arena *arena)
{
    enum sd_kind kind = finding->kind;
    bool about_tree = kind == SD_ATOMICITY || kind == SD_DURABILITY || kind == SD_TREE ||
                      kind == SD_REMOUNTED_TREE;
    const char *sequel = about_tree ? ": not allowed" : ", but then";
    bool has_tree = finding->recovered.count > 0;
    char *heading =
        sd_arena_string(arena, has_tree ? finding->recovered.title : sd_kind_names[kind]);
    for (char *letter = heading; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    struct sd_text label = {0};
    sd_text_add(
        &label,
        "<table border=\"3\" cellborder=\"0\" cellspacing=\"0\" cellpadding=\"6\" color=\"" ORANGE
        "\">"
        "<tr><td width=\"240\" bgcolor=\"" ORANGE
        "\"><font color=\"white\"><b>%s%s</b></font></td></tr>",
        literal(heading, arena), has_tree ? sequel : "");
    if (has_tree)
        sd_text_add(&label, "<tr><td " LEFT " valign=\"top\" height=\"52\">%s</td></tr>",
                    draw_tree(&finding->recovered, arena));
    if (!has_tree || !about_tree)
        sd_text_add(&label, "<tr><td><font color=\"" ORANGE "\"><b>%s</b></font></td></tr>",
                    sd_wrapped_label(finding->problem, BOX_WIDTH, arena));
    const char *rule = sd_device_rule_text(finding, arena);
    if (rule)
        sd_text_add(&label, "<tr><td>%s</td></tr>", sd_wrapped_label(rule, BOX_WIDTH, arena));
    SD_EACH(frame, finding->stack)
        sd_text_add(&label,
                    "<tr><td " LEFT " cellpadding=\"2\"><font face=\"" MONO
                    "\"> %s %s  %s </font></td></tr>",
                    frame == finding->stack.items ? "  at" : "from", literal(frame->name, arena),
                    literal(frame->function ? frame->function : "", arena));
    sd_text_add(&label, "</table>");
    return sd_text_finish(&label, arena);
}

static const char *sentence(const char *text, struct sd_arena *arena)
{
    char *copy = sd_arena_format(arena, "%s.", text);
    copy[0] = (char)toupper((unsigned char)copy[0]);
    return literal(copy, arena);
}

char *sd_footer_label(const struct sd_finding *finding, struct sd_arena *arena)
{
    struct sd_text label = {0};
    sd_text_add(&label, PLAIN_TABLE);
    if (finding->lanes.count > 0)
        sd_text_add(&label,
                    "<tr><td><font color=\"" BLUE
                    "\">solid arrow: happens before</font>%s</td></tr>",
                    finding->kind == SD_RACE ? "<font color=\"" ORANGE
                                               "\">   dashed arrow: the racing pair</font>"
                                             : "");
    const char *cause = sd_cause_text(finding, arena);
    if (cause)
        sd_text_add(&label, "<tr><td><font point-size=\"16\"><b>%s</b></font></td></tr>",
                    sentence(cause, arena));
    if (finding->suggestion)
        sd_text_add(&label, "<tr><td>%s</td></tr>", sentence(finding->suggestion, arena));
    sd_text_add(&label,
                "<tr><td><font face=\"" MONO "\" color=\"" GREY "\">%s</font></td></tr></table>",
                literal(sd_replay_command(finding, arena), arena));
    return sd_text_finish(&label, arena);
}
