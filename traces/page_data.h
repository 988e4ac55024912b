/* traces/page_data.h: a finding as the data that the page's scripts show. An empty text, a zero and
 * a false are left out. */
#ifndef SD_TRACES_PAGE_DATA_H
#define SD_TRACES_PAGE_DATA_H

#include "traces/page_sources.h"

/* What the list of findings shows, and searches. */
json_t *sd_page_entry(const struct sd_finding *finding);

/* The rest. `picture` is SVG, or NULL. */
json_t *sd_page_finding(const struct sd_finding *finding, const char *picture,
                        struct sd_page_sources *sources);

#endif
