/* explore/run/coverage.h: which lines of the port a run has reached. */
#ifndef SD_EXPLORE_RUN_COVERAGE_H
#define SD_EXPLORE_RUN_COVERAGE_H

#include "oracle/report.h"
#include "sim/machine/port.h"

/* Sets reached[i] for each basic block that this process has run. */
void sd_coverage_gather(const struct sd_port *port, bool *reached);

void sd_coverage_report(struct sd_port *port, const bool *reached, struct sd_arena *arena,
                        struct sd_report *report);

#endif
