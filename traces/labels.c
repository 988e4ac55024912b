#include "traces/labels.h"

#include "base/unicode.h"
#include "traces/device_rules.h"
#include "traces/label_markup.h"
#include "traces/recovery.h"
#include "traces/rows.h"

#include <ctype.h>
#include <string.h>

#define PLAIN_TABLE "<table border=\"0\" cellspacing=\"0\" cellpadding=\"3\">"

enum {
    TITLE_WIDTH = 72,
    BOX_WIDTH = 40,
    LANE_WIDTH = 44,
    SHOWN_CALLS = 12,
    SHOWN_ENTRIES = 16
};

/* A line of its own, or "". */
static const char *draw_options(const struct sd_settings *settings, struct sd_arena *arena)
{
    if (settings->options.count == 0)
        return "";
    const char *options = sd_printable(arena, sd_words_join(&settings->options, ", ", arena));
    return sd_arena_format(
        arena, "<br/>%s",
        sd_literal_label(
            sd_arena_format(arena, "options: %s", sd_with_short_operands(options, arena)), arena));
}

char *sd_title_label(const struct sd_finding *finding, struct sd_arena *arena)
{
    const char *context =
        sd_arena_format(arena, "%s   ·   %s: %s   ·   model: %s",
                        sd_with_short_operands(sd_subject_line(finding, SHOWN_CALLS, arena), arena),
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
        sd_literal_label(context, arena), draw_options(finding->settings, arena));
}

char *sd_lane_head_label(const char *name, struct sd_arena *arena)
{
    return sd_arena_format(
        arena,
        PLAIN_TABLE
        "<tr><td width=\"300\" cellpadding=\"6\" bgcolor=\"#1a1a1a\"><font color=\"white\" point-size=\"16\"><b>%s</b></font></td></tr></table>",
        sd_literal_label(name, arena));
}

char *sd_lane_row_label(const struct sd_finding *finding, size_t index, struct sd_arena *arena)
{
    const struct sd_lane_row *row = &finding->lane_rows.items[index];
    struct sd_text label = {0};
    struct sd_cell_style style = {.cell = "",
                                  .colour = row->is_call || row->is_culprit ? "black" : GREY,
                                  .bold = row->is_call || row->is_culprit};
    const char *frame = "border=\"0\" bgcolor=\"white\"";
    if (row->is_culprit)
        frame = "border=\"3\" color=\"" ORANGE "\" bgcolor=\"#fde8d7\"";
    else if (row->is_call)
        frame = "border=\"0\" bgcolor=\"" PANEL "\"";
    sd_text_add(&label, "<table cellborder=\"0\" cellspacing=\"0\" cellpadding=\"3\" %s><tr>",
                frame);
    sd_add_cell(&label, style, LEFT " width=\"300\"", false,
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
        sd_add_cell(&label, (struct sd_cell_style){.cell = "", .colour = i ? GREY : "black"}, LEFT,
                    i == 0, sd_wrapped_label(details[i], LANE_WIDTH, arena));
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
    sd_text_add(
        label, "<font color=\"%s\"><b>%s%s</b>  %s</font>", entry->differs ? ORANGE : "black",
        sd_literal_label(sd_abridge(name, BOX_WIDTH, arena), arena), *entry->detail ? "" : "/",
        sd_literal_label(sd_abridge(entry->detail, BOX_WIDTH, arena), arena));
}

static const char *draw_tree(const struct sd_shown_tree *tree, struct sd_arena *arena)
{
    struct sd_text label = {0};
    size_t hidden = 0;
    sd_text_add(&label, "<font face=\"" MONO "\" point-size=\"15\"> %s",
                tree->count > 0 && *tree->items->path ? sd_literal_label(tree->items->path, arena)
                                                      : "/");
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
        word, sd_literal_label(tree->title, arena), draw_tree(tree, arena));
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
        sd_literal_label(heading, arena), has_tree ? sequel : "");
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
                    frame == finding->stack.items ? "  at" : "from",
                    sd_literal_label(frame->name, arena),
                    sd_literal_label(frame->function ? frame->function : "", arena));
    sd_text_add(&label, "</table>");
    return sd_text_finish(&label, arena);
}

static const char *sentence(const char *text, struct sd_arena *arena)
{
    char *copy = sd_arena_format(arena, "%s.", text);
    copy[0] = (char)toupper((unsigned char)copy[0]);
    return sd_literal_label(copy, arena);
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
                sd_literal_label(sd_replay_command(finding, arena), arena));
    return sd_text_finish(&label, arena);
}
