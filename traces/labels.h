/* traces/labels.h: a picture's title, threads, trees and footer, as HTML-like labels. */
#ifndef SD_TRACES_LABELS_H
#define SD_TRACES_LABELS_H

#include "oracle/finding.h"

char *sd_title_label(const struct sd_finding *finding, struct sd_arena *arena);

char *sd_lane_head_label(const char *name, struct sd_arena *arena);
char *sd_lane_row_label(const struct sd_finding *finding, size_t index, struct sd_arena *arena);

char *sd_allowed_label(const char *word, const struct sd_shown_tree *tree, struct sd_arena *arena);

/* The recovered tree, or what went wrong instead. */
char *sd_outcome_label(const struct sd_finding *finding, struct sd_arena *arena);

char *sd_footer_label(const struct sd_finding *finding, struct sd_arena *arena);

#endif
