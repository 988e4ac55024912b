#include "sim/compile/widths.h"

#include "base/file.h"

#include <assert.h>
#include <string.h>

size_t sd_widths_ask(struct sd_widths *widths, const char *statement, const char *address,
                     struct sd_width_place place)
{
    /* A plain address stands in, so that no symbol's name is taken for Intel syntax. */
    const char *found = NULL;
    for (const char *next = statement; (next = strstr(next + 1, address));)
        found = next;
    assert(found);
    sd_text_add(&widths->statements, "%.*s(%%rax)%s\n", (int)(found - statement), statement,
                found + strlen(address));
    place.file = sd_arena_string(widths->arena, place.file);
    SD_PUSH(widths->places, place);
    return widths->places.count - 1;
}

static unsigned width_of(const char *statement)
{
    static const struct {
        const char *name;
        unsigned bytes;
    } types[] = {{"xmmword ptr", 16}, {"ymmword ptr", 32}, {"zmmword ptr", 64}, {"tbyte ptr", 10},
                 {"qword ptr", 8},    {"dword ptr", 4},    {"word ptr", 2},     {"byte ptr", 1}};
    for (size_t i = 0; i < SD_COUNT(types); i++) {
        if (strstr(statement, types[i].name))
            return types[i].bytes;
    }
    return 0;
}

enum sd_status sd_widths_define(const struct sd_widths *widths, char *intel,
                                struct sd_text *assembly, struct sd_error *err)
{
    for (size_t i = 0; i < widths->places.count; i++) {
        const char *statement = sd_next_line(&intel);
        while (statement && !strstr(statement, "[rax]"))
            statement = sd_next_line(&intel);
        unsigned width = statement ? width_of(statement) : 0;
        if (width == 0) {
            sd_error_set(err, "Sundew cannot tell how much `%.100s` accesses",
                         statement ? statement + 1 : "an instruction");
            sd_error_locate(err, widths->places.items[i].file, widths->places.items[i].line);
            return SD_EINPUT;
        }
        sd_text_add(assembly, SD_WIDTH_SYMBOL "%zu = %u\n", i, width);
    }
    return SD_OK;
}

void sd_widths_free(struct sd_widths *widths)
{
    free(widths->statements.items);
    free(widths->places.items);
}
