#include "traces/screen.h"

#include "base/unicode.h"

#include <string.h>
#include <uniwidth.h>

size_t sd_screen_height(const char *text)
{
    size_t rows = 0;
    do {
        size_t columns = 0;
        while (*text && *text != '\n') {
            struct sd_character character = sd_character_at(text);
            if (*text == '\033') {
                text += strcspn(text, "m");
                text += *text != '\0';
                continue;
            }
            columns += (size_t)SD_MAX(uc_width(character.code, "UTF-8"), 0);
            text += character.length;
        }
        rows += SD_MAX((columns + SD_SCREEN_COLUMNS - 1) / SD_SCREEN_COLUMNS, (size_t)1);
        text += *text != '\0';
    } while (*text);
    return rows;
}

static int compare_lines(const void *a, const void *b)
{
    const struct sd_screen_line *left = *(const struct sd_screen_line *const *)a;
    const struct sd_screen_line *right = *(const struct sd_screen_line *const *)b;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    if (left->distance != right->distance)
        return left->distance > right->distance ? -1 : 1;
    return (left > right) - (left < right);
}

/* Dropped neighbours make one gap, unless all are asides. */
static bool opens_gap(const struct sd_screen_line *line, bool *is_in_gap)
{
    bool opens = line->is_dropped && !line->is_aside && !*is_in_gap;
    *is_in_gap = line->is_dropped && (opens || *is_in_gap);
    return opens;
}

static size_t count_gaps(const struct sd_screen *screen)
{
    size_t gaps = 0;
    bool is_in_gap = false;
    SD_EACH(line, *screen)
        gaps += opens_gap(line, &is_in_gap);
    return gaps;
}

size_t sd_screen_fit(struct sd_screen *screen, size_t rows)
{
    SD_VEC(struct sd_screen_line *) order = {0};
    size_t height = 0;
    SD_EACH(line, *screen) {
        height += sd_screen_height(line->text);
        if (line->rank != SD_VITAL_LINE)
            SD_PUSH(order, line);
    }
    if (order.count > 0)
        qsort(order.items, order.count, sizeof(struct sd_screen_line *), compare_lines);
    size_t dropped = 0;
    /* Gaps are counted only once the lines fit, and so at most `rows` times. */
    while (dropped < order.count && (height > rows || height + count_gaps(screen) > rows)) {
        struct sd_screen_line *line = order.items[dropped++];
        line->is_dropped = true;
        height -= sd_screen_height(line->text);
    }
    free(order.items);
    return dropped;
}

void sd_screen_write(const struct sd_screen *screen, struct sd_text *text)
{
    bool is_in_gap = false;
    SD_EACH(line, *screen) {
        if (opens_gap(line, &is_in_gap))
            sd_text_add(text, "%10s⋮\n", "");
        if (!line->is_dropped)
            sd_text_add(text, "%s\n", line->text);
    }
}

const char *sd_styled(const char *words, enum sd_style style, bool colour, struct sd_arena *arena)
{
    static const char *const codes[] = {
        [SD_BOLD] = "1", [SD_RED] = "1;31", [SD_GREEN] = "1;32", [SD_YELLOW] = "1;33"};
    return colour ? sd_arena_format(arena, "\033[%sm%s\033[0m", codes[style], words) : words;
}
