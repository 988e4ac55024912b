/* sim/compile/inline_check.h: inline code that skips the hook of an access which needs none. */
#ifndef SD_SIM_COMPILE_INLINE_CHECK_H
#define SD_SIM_COMPILE_INLINE_CHECK_H

#include "base/text.h"

/* If the instruction calls the hook of a load, appends a test that may jump to `.Lsd_pastLABEL`.
 * The caller puts that label after the call. */
bool sd_inline_check(struct sd_text *output, const char *instruction, unsigned label);

/* Replaces each call of a load's or a store's hook, from `start` on, by a test of the ready lines
 * (sim/machine/ready.h). */
void sd_inline_ready_lines(struct sd_text *assembly, size_t start);

#endif
