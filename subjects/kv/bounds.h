/* subjects/kv/bounds.h: the built-in bounds of a key-value store, which are made to fit it. */
#ifndef SD_SUBJECTS_KV_BOUNDS_H
#define SD_SUBJECTS_KV_BOUNDS_H

#include "explore/workloads/plan.h"

/* For --seq: a few calls on two keys. */
void sd_kv_plan_sequences(struct sd_plan *plan, const struct sd_port *port, struct sd_arena *arena);

/* Makes the plan a suite. It runs the store, after the plan's set-up. */
void sd_kv_plan_suite(struct sd_plan *plan, const struct sd_port *port, bool is_thorough,
                      bool meets_errors, struct sd_arena *arena);

#endif
