/* sim/compile/cc_outputs.h: keeps `sundew cc` from writing over a file that it reads. */
#ifndef SD_SIM_COMPILE_CC_OUTPUTS_H
#define SD_SIM_COMPILE_CC_OUTPUTS_H

#include "sim/compile/cc_request.h"

/* Refuses an output that is a file or a library of the command line. */
enum sd_status sd_cc_check_arguments(const struct sd_cc_request *request,
                                     const struct sd_words *outputs, struct sd_arena *arena,
                                     struct sd_error *err);

/* False if every output is new or holds machine code, and so is no header. */
bool sd_cc_may_replace_text(const struct sd_words *outputs);

/* Refuses an output that is a prerequisite in `rule`, which is the output of `clang -M`. */
enum sd_status sd_cc_check_rule(const char *rule, const struct sd_words *outputs,
                                struct sd_error *err);

#endif
