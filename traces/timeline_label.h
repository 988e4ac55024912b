/* traces/timeline_label.h: a picture's calls and events, down to the last crash. */
#ifndef SD_TRACES_TIMELINE_LABEL_H
#define SD_TRACES_TIMELINE_LABEL_H

#include "oracle/finding.h"

/* One table, so that layout cannot reorder events. Its last row has the port "end". */
char *sd_timeline_label(const struct sd_finding *finding, struct sd_arena *arena);

#endif
