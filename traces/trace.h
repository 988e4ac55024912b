/* traces/trace.h: a finding as an XML file. It holds all that drawing and replay need. */
#ifndef SD_TRACES_TRACE_H
#define SD_TRACES_TRACE_H

#include "oracle/finding.h"

enum {
    SD_TRACE_VERSION = 1
};

void sd_trace_write(struct sd_text *text, const struct sd_finding *finding);

/* The file beside a trace that holds what its recording began with, if that is too large for it. */
const char *sd_trace_pool(const char *trace, struct sd_arena *arena);

/* `profiles` ends with NULL. The finding and its settings lie in the arena. */
enum sd_status sd_trace_read(const char *file, const struct sd_profile *const *profiles,
                             struct sd_arena *arena, struct sd_finding *finding,
                             struct sd_error *err);

#endif
