/* traces/recovery.h: a finding's recovery lanes and its cause, in words and drawn. */
#ifndef SD_TRACES_RECOVERY_H
#define SD_TRACES_RECOVERY_H

#include "oracle/finding.h"

/* ---- recovery_text.c ---- */

/* Such as "passes if nothing is lost", or "". It heads what the other recovery does. */
const char *sd_other_recovery_text(const struct sd_shown_recovery *lane, struct sd_arena *arena);

/* Such as "the passing one has 5", or "". */
const char *sd_other_recovery_does(const struct sd_shown_recovery *lane,
                                   const struct sd_recovery_row *row, struct sd_arena *arena);

/* Such as "load", in the device's terms. */
const char *sd_recovery_row_word(const struct sd_settings *settings,
                                 const struct sd_recovery_row *row);

/* The note, after the kind of cause. NULL if there is neither. */
const char *sd_cause_text(const struct sd_finding *finding, struct sd_arena *arena);

/* ---- recovery_label.c ---- */

/* One table, as Graphviz's HTML-like label. */
char *sd_recovery_label(const struct sd_finding *finding, const struct sd_shown_recovery *lane,
                        struct sd_arena *arena);

#endif
