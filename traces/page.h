/* traces/page.h: a report as one self-contained HTML page, without scripts. */
#ifndef SD_TRACES_PAGE_H
#define SD_TRACES_PAGE_H

#include "oracle/report.h"

#define SD_PAGE_MARK "<meta name=\"generator\" content=\"Sundew\">"

/* Reads the findings' pictures and the port's sources, where they exist. */
void sd_page_write(struct sd_text *text, const struct sd_report *report);

#endif
