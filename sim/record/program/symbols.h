/* sim/record/program/symbols.h: puts the frames of a stack into words.
 *
 * A frame is the program's *own* unless its code lies among the system's libraries, or its line in
 * the system's headers. A site names the first two own lines, or failing that functions, and the
 * library's function that the first has called. */
#ifndef SD_SIM_RECORD_PROGRAM_SYMBOLS_H
#define SD_SIM_RECORD_PROGRAM_SYMBOLS_H

#include "base/map.h"
#include "base/text.h"

#include <elfutils/libdwfl.h>

/* What is known of the addresses so far, in any process. Set the first member. */
struct sd_symbols {
    struct sd_arena *arena;
    SD_VEC(struct sd_symbol *) known;
    struct sd_map index;
};

void sd_symbols_free(struct sd_symbols *symbols);

/* The C and C++ libraries, and the dynamic linker. */
bool sd_is_runtime(const char *module);

struct sd_site_parts {
    const char *lines[2];
    const char *function_of_line;
    const char *functions[2];
    const char *entry; /* Into a library. */
    unsigned own_count;
};

/* Takes the frames from the innermost. False once it has enough. */
bool sd_site_parts_add(struct sd_site_parts *parts, struct sd_symbols *symbols, Dwfl_Module *module,
                       Dwarf_Addr address);
const char *sd_site_parts_text(const struct sd_site_parts *parts, struct sd_arena *arena);

#endif
