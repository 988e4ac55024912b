/* traces/page_sources.h: the source lines that a page quotes. All its findings share them. */
#ifndef SD_TRACES_PAGE_SOURCES_H
#define SD_TRACES_PAGE_SOURCES_H

#include "base/digest.h"
#include "oracle/finding.h"

#include <jansson.h>

struct sd_quoted_file;

/* A zeroed one is empty. */
struct sd_page_sources {
    bool distrusts_paths; /* They are a stored file's, which may come from anyone. */
    SD_VEC(struct sd_quoted_file) files;
    struct sd_digest_map file_index;
    struct sd_digest_map location_index;
    struct sd_digest_map found_lines;
    json_t *locations;
    struct sd_arena arena;
};

/* The location's number on the page, from 1. An absent one has 0. The lines around it are quoted
 * only if the file still has the location's text there. */
uint32_t sd_page_location(struct sd_page_sources *sources, const struct sd_location *location);

/* The same for a line that is known only as "FILE:LINE" and by its function. It is 0 unless just
 * one of the files that are quoted so far has that name, and that function at that line. */
uint32_t sd_page_find_line(struct sd_page_sources *sources, const char *name, const char *function);

/* Returns {locations, files}, and frees the rest. */
json_t *sd_page_sources_finish(struct sd_page_sources *sources);

#endif
