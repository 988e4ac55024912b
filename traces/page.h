/* traces/page.h: a report as one self-contained HTML page.
 *
 * PG1  Users' text enters the markup only escaped, and the scripts only as JSON, which they show as
 *      text nodes. A picture is an image, so nothing in it runs.
 * PG2  The page loads nothing. Its policy forbids that, and forbids its scripts to make markup.
 * PG3  A finding's data is parsed when it is opened, and only the rows in view are laid out.
 * PG4  Where scripts are off, it shows the run and each finding's plain text. */
#ifndef SD_TRACES_PAGE_H
#define SD_TRACES_PAGE_H

#include "oracle/report.h"

#define SD_PAGE_MARK "<meta name=\"generator\" content=\"Sundew\">"

/* Reads the findings' pictures and the port's sources, where they exist. */
void sd_page_write(struct sd_text *text, const struct sd_report *report);

/* The page of one finding that was read from a trace. `picture` is its SVG. */
void sd_page_write_trace(struct sd_text *text, const struct sd_finding *finding,
                         const char *picture);

#endif
