/* traces/picture.h: draws a finding with Graphviz. */
#ifndef SD_TRACES_PICTURE_H
#define SD_TRACES_PICTURE_H

#include "oracle/finding.h"

/* Every picture's graph has this name. */
#define SD_GRAPH_NAME "sundew_trace"

/* Appends the picture. `format` is svg, png, pdf or dot. */
enum sd_status sd_picture_draw(const struct sd_finding *finding, const char *format,
                               struct sd_text *picture, struct sd_error *err);

#endif
