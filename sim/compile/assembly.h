/* sim/compile/assembly.h: rewrites clang's assembly so that Sundew sees what the sanitizer hooks
 * miss.
 *
 * Flushes, fences, locked and non-temporal instructions and the accesses of inline assembly call
 * __sd_instruction, however they were written. Anything else that could touch memory unseen is
 * refused with its source line. Each basic block is listed, and sets a flag for line coverage.
 *
 * A function that has no sanitizer hooks, as none has in optimised code, gets one before each
 * instruction that accesses memory. So its stores are checked as clang merged and ordered them.
 *
 * A real program keeps all its instructions, and reports only its stores, flushes and fences. */
#ifndef SD_SIM_COMPILE_ASSEMBLY_H
#define SD_SIM_COMPILE_ASSEMBLY_H

#include "sim/compile/widths.h"

enum sd_code {
    SD_PORT_CODE,
    SD_LIBRARY_CODE, /* It does not count towards a port's coverage. */
    SD_PROGRAM_CODE
};

/* Cuts `input` up. `name` is the source file, for places outside any function. The output
 * is whole once the `widths` that it has asked for are defined.
 *
 * Returns false if it has refused something. Each such statement is left out, and has a line in
 * `refusals`. */
bool sd_assembly_rewrite(char *input, const char *name, enum sd_code code, bool tests_ready_lines,
                         struct sd_text *output, struct sd_widths *widths,
                         struct sd_text *refusals);

#endif
