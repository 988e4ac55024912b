/* traces/terminal.h: findings and verdicts as text for a terminal. */
#ifndef SD_TRACES_TERMINAL_H
#define SD_TRACES_TERMINAL_H

#include "oracle/report.h"

void sd_finding_text(struct sd_text *text, const struct sd_finding *finding, bool colour);

/* Such as "[leak] after a crash in unlink, ...". */
const char *sd_symptom_line(const struct sd_finding *finding,
                            const struct sd_shown_symptom *symptom, struct sd_arena *arena);

/* The verdict first, then the findings, then every bound and assumption. */
void sd_report_text(struct sd_text *text, const struct sd_report *report, bool colour);

void sd_mutant_text(struct sd_text *text, const struct sd_mutant *mutant);

#endif
