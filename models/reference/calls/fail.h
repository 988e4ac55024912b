/* models/reference/calls/fail.h: the line `fail`, which injects an error into the next call. */
#ifndef SD_MODELS_REFERENCE_CALLS_FAIL_H
#define SD_MODELS_REFERENCE_CALLS_FAIL_H

#include "models/devices/errors.h"
#include "models/reference/call.h"

struct sd_call sd_fail_line(struct sd_injection injection);
struct sd_injection sd_injection_of(const struct sd_call *line);

/* Whether one of the first `count` calls is such a line. */
bool sd_has_fail_line(const struct sd_workload *workload, size_t count);

/* The operations that its fail lines name, sorted. */
struct sd_words sd_failed_kinds(const struct sd_workload *workload, struct sd_arena *arena);

#endif
