/* traces/timeline_text.h: a finding's threads, events and recoveries, as ranked lines of text. */
#ifndef SD_TRACES_TIMELINE_TEXT_H
#define SD_TRACES_TIMELINE_TEXT_H

#include "oracle/finding.h"
#include "traces/screen.h"

void sd_timeline_lines(const struct sd_finding *finding, bool colour, struct sd_arena *arena,
                       struct sd_screen *screen);

/* Such as "  (in commit)", or "". */
const char *sd_function_suffix(const struct sd_location *location, struct sd_arena *arena);

#endif
