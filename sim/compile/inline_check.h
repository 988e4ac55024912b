/* sim/compile/inline_check.h: inline code that skips the hook of a load whose bytes are readable
 * and decided. */
#ifndef SD_SIM_COMPILE_INLINE_CHECK_H
#define SD_SIM_COMPILE_INLINE_CHECK_H

#include "base/text.h"

/* If the instruction calls the hook of a load, appends a test that may jump to `.Lsd_pastLABEL`.
 * The caller puts that label after the call. */
bool sd_inline_check(struct sd_text *output, const char *instruction, unsigned label);

#endif
