/* traces/plot.h: a fuzzer's coverage over time, as an SVG element. */
#ifndef SD_TRACES_PLOT_H
#define SD_TRACES_PLOT_H

#include "oracle/report.h"

void sd_plot_write(struct sd_text *text, const struct sd_fuzzing *fuzzing);

#endif
