/* traces/label_markup.h: the colours, text and cells of Graphviz's HTML-like labels. */
#ifndef SD_TRACES_LABEL_MARKUP_H
#define SD_TRACES_LABEL_MARKUP_H

#include "base/text.h"

#define GREY "#5f5f5f"
#define BLUE "#0b5394"
#define ORANGE "#b33a00"
#define PANEL "#e4e7eb"
#define MONO "DejaVu Sans Mono"
#define LEFT "align=\"left\" balign=\"left\""
#define RIGHT "align=\"right\""

/* Escapes the text, and breaks it into lines of about `width` characters. Never empty. */
char *sd_wrapped_label(const char *text, size_t width, struct sd_arena *arena);

/* The same, as wide as a picture. */
const char *sd_literal_label(const char *text, struct sd_arena *arena);

/* Of a long word, such as a path, only the two ends stay. The result is not escaped. */
const char *sd_with_short_operands(const char *text, struct sd_arena *arena);

struct sd_cell_style {
    const char *cell; /* Attributes. */
    const char *colour;
    bool bold;
};

void sd_add_cell(struct sd_text *label, struct sd_cell_style style, const char *attributes,
                 bool mono, const char *markup);

#endif
