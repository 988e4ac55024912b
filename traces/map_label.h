/* traces/map_label.h: draws the device's map, as one of Graphviz's HTML-like tables. */
#ifndef SD_TRACES_MAP_LABEL_H
#define SD_TRACES_MAP_LABEL_H

#include "oracle/finding.h"

/* Of the few regions that tell most. The segment's map must not be empty. */
char *sd_map_label(const struct sd_settings *settings, const struct sd_segment *segment,
                   struct sd_arena *arena);

#endif
