#include "traces/label_markup.h"

#include "base/junk.h"
#include "base/unicode.h"
#include "models/formats/markup.h"
#include "traces/rows.h"

#include <string.h>

enum {
    LINE_WIDTH = 130,
    TEXT_LIMIT = 600,
    OPERAND_LIMIT = 64,
    OPERAND_END = 20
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

const char *sd_literal_label(const char *text, struct sd_arena *arena)
{
    return sd_wrapped_label(text, LINE_WIDTH, arena);
}

const char *sd_with_short_operands(const char *text, struct sd_arena *arena)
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

void sd_add_cell(struct sd_text *label, struct sd_cell_style style, const char *attributes,
                 bool mono, const char *markup)
{
    sd_text_add(label, "<td %s %s><font color=\"%s\"%s>%s%s%s</font></td>", attributes, style.cell,
                style.colour, mono ? " face=\"" MONO "\"" : "", style.bold ? "<b>" : "", markup,
                style.bold ? "</b>" : "");
}
