/* traces/terminal.h: a run's report as text for a terminal. */
#ifndef SD_TRACES_TERMINAL_H
#define SD_TRACES_TERMINAL_H

#include "oracle/report.h"

/* The verdict first, then the findings, then every bound and assumption. However many findings
 * there are, they take at most two and a half screens (screen.h). */
void sd_report_text(struct sd_text *text, const struct sd_report *report, bool colour);

void sd_mutant_text(struct sd_text *text, const struct sd_mutant *mutant);

#endif
