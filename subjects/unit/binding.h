/* subjects/unit/binding.h: a unit runs its own operations, and its recovery is its judge. */
#ifndef SD_SUBJECTS_UNIT_BINDING_H
#define SD_SUBJECTS_UNIT_BINDING_H

#include "explore/session/harness.h"

extern const struct sd_code_binding sd_unit_binding;

/* ---- What a unit with choices shares with it. Each is as harness.h says. ---- */

struct sd_problem sd_unit_set_up(const struct sd_port *port, struct sd_log *log,
                                 struct sd_arena *arena);
struct sd_problem sd_unit_call(void *state, void *reference, const struct sd_call *call,
                               struct sd_stepper stepper, int64_t *result, struct sd_arena *arena);
const struct sd_later_steps *sd_unit_outcome_steps(const void *outcome);
enum sd_status sd_unit_configure(struct sd_target *target, const char *contract,
                                 struct sd_error *err);
extern const struct sd_judge sd_unit_judge;

#endif
