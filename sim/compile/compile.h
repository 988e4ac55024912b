/* sim/compile/compile.h: `sundew cc`, which drives clang to build a port. */
#ifndef SD_SIM_COMPILE_COMPILE_H
#define SD_SIM_COMPILE_COMPILE_H

#include "base/text.h"

/* Takes a C compiler's arguments. `home` holds Sundew's include/ and libraries. clang writes its
 * own diagnostics to standard error. `refusals` gets a line for each instruction that is refused.
 */
enum sd_status sd_compile(const struct sd_words *arguments, const char *home,
                          struct sd_text *refusals, struct sd_error *err);

#endif
