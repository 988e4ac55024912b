/* traces/finding_text.h: one finding as plain text, at four lengths. */
#ifndef SD_TRACES_FINDING_TEXT_H
#define SD_TRACES_FINDING_TEXT_H

#include "oracle/finding.h"

/* All its rows and symptoms. */
void sd_finding_text(struct sd_text *text, const struct sd_finding *finding, bool colour);

/* As much as fits on one screen (screen.h). It says if there is more, and where. `run` holds the
 * options that need no mention. */
void sd_finding_screen(struct sd_text *text, const struct sd_finding *finding,
                       const struct sd_settings *run, bool colour);

/* Its headline, lines, symptoms and files. */
void sd_finding_brief(struct sd_text *text, const struct sd_finding *finding,
                      const struct sd_settings *run, bool colour);

/* Its summary, its first lines, and how to replay it. */
void sd_finding_mention(struct sd_text *text, const struct sd_finding *finding, bool colour);

/* Such as "[leak] after a crash in unlink, ...". */
const char *sd_symptom_line(const struct sd_finding *finding,
                            const struct sd_shown_symptom *symptom, struct sd_arena *arena);

#endif
