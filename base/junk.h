/* base/junk.h: shortens text that shows junk bytes. */
#ifndef SD_BASE_JUNK_H
#define SD_BASE_JUNK_H

#include "base/text.h"

/* A name that is made of junk may repeat one escape, such as \xa5, hundreds of times. Leaves two of
 * each long run, and an ellipsis. */
const char *sd_without_runs(const char *text, struct sd_arena *arena);

#endif
