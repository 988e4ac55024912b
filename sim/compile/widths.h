/* sim/compile/widths.h: how many bytes an instruction accesses, as clang's own assembler knows it.
 *
 * AT&T syntax leaves that to the mnemonic, while Intel syntax states it, as in `qword ptr`. So the
 * rewritten code names a width by a symbol, which is defined once the statements are translated. */
#ifndef SD_SIM_COMPILE_WIDTHS_H
#define SD_SIM_COMPILE_WIDTHS_H

#include "base/text.h"

#define SD_WIDTH_SYMBOL ".Lsd_width"

struct sd_width_place {
    const char *file;
    long line;
};

struct sd_widths {
    struct sd_arena *arena;
    struct sd_text statements; /* One a line. */
    SD_VEC(struct sd_width_place) places;
};

/* Returns the number that follows SD_WIDTH_SYMBOL. `address` is the statement's memory operand. */
size_t sd_widths_ask(struct sd_widths *widths, const char *statement, const char *address,
                     struct sd_width_place place);

/* Cuts up `intel`, the translated statements, and appends the symbols' values to `assembly`. */
enum sd_status sd_widths_define(const struct sd_widths *widths, char *intel,
                                struct sd_text *assembly, struct sd_error *err);

void sd_widths_free(struct sd_widths *widths);

#endif
