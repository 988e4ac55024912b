/* subjects/simulator/fuzz.h: fuzzes a port. */
#ifndef SD_SUBJECTS_SIMULATOR_FUZZ_H
#define SD_SUBJECTS_SIMULATOR_FUZZ_H

#include "explore/fuzz/mutate_calls.h"
#include "explore/fuzz/option_cache.h"

/* `target` is open with just what `port` says, and is so again afterwards. The report lies in the
 * arena. Free it whatever the result. */
enum sd_status sd_fuzz_port(struct sd_target *target, struct sd_fuzzed_port port,
                            struct sd_fuzz_scope scope, const struct sd_fuzz *fuzz,
                            struct sd_arena *arena, struct sd_report *report, struct sd_error *err);

#endif
