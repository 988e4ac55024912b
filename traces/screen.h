/* traces/screen.h: fits lines of text to a number of a terminal's rows, by dropping the least
 * telling. The size is fixed, so that a log reads as a terminal does. */
#ifndef SD_TRACES_SCREEN_H
#define SD_TRACES_SCREEN_H

#include "base/text.h"

enum {
    SD_SCREEN_ROWS = 50,
    SD_SCREEN_COLUMNS = 120
};

/* In the order in which lines are dropped. */
enum sd_rank {
    SD_SPARE_LINE,
    SD_CONTEXT_LINE,
    SD_DETAIL_LINE,
    SD_TELLING_LINE,
    SD_VITAL_LINE /* Never dropped. */
};

struct sd_screen_line {
    const char *text; /* Without a line end. It may hold colour codes. */
    enum sd_rank rank;
    size_t distance; /* Within a rank the furthest goes first, and of those the earliest. */
    bool is_aside;   /* It only adds to the line before, so it leaves no gap. */
    bool is_dropped;
};

struct sd_screen {
    struct sd_screen_line *items;
    size_t count;
    size_t capacity;
};

/* How many rows the text takes, once its lines have wrapped. */
size_t sd_screen_height(const char *text);

/* Drops lines until the rest take at most `rows`, or are vital. Returns how many it dropped. */
size_t sd_screen_fit(struct sd_screen *screen, size_t rows);

/* Appends the lines that are left, and a row with ⋮ for each gap. */
void sd_screen_write(const struct sd_screen *screen, struct sd_text *text);

enum sd_style {
    SD_BOLD,
    SD_RED,
    SD_GREEN,
    SD_YELLOW
};

const char *sd_styled(const char *words, enum sd_style style, bool colour, struct sd_arena *arena);

#endif
