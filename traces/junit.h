/* traces/junit.h: a report as JUnit XML: one test case for the run, and one for each finding. */
#ifndef SD_TRACES_JUNIT_H
#define SD_TRACES_JUNIT_H

#include "oracle/report.h"

/* With `exhaustive`, a bounded run is an error, as an incomplete one always is. */
void sd_junit_write(struct sd_text *text, const struct sd_report *report);

#endif
