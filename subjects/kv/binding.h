/* subjects/kv/binding.h: a key-value store, beside its reference.
 *
 * The reference is a struct sd_key_reference, and an outcome a struct sd_kv_outcome. */
#ifndef SD_SUBJECTS_KV_BINDING_H
#define SD_SUBJECTS_KV_BINDING_H

#include "explore/session/harness.h"
#include "subjects/kv/oracle.h"

extern const struct sd_code_binding sd_kv_binding;
extern const struct sd_judge sd_kv_judge;

/* Splits a call into its steps, and returns their number. */
size_t sd_kv_steps(const struct sd_key_reference *reference, const struct sd_call *call,
                   struct sd_call steps[SD_STEP_LIMIT]);

#endif
