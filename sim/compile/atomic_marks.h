/* sim/compile/atomic_marks.h: marks the atomic loads, stores and fences of LLVM's textual IR for
 * the race detector, as the macros of sundew/marks.h do in the source.
 *
 * Those macros miss the operators on an _Atomic object. Their calls also keep an optimiser from
 * removing a store that a relaxed atomic would not protect. */
#ifndef SD_SIM_COMPILE_ATOMIC_MARKS_H
#define SD_SIM_COMPILE_ATOMIC_MARKS_H

#include "base/text.h"

/* Cuts `input` up. */
void sd_mark_atomics(char *input, struct sd_text *output);

#endif
