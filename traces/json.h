/* traces/json.h: reports as JSON. */
#ifndef SD_TRACES_JSON_H
#define SD_TRACES_JSON_H

#include "oracle/report.h"

#include <jansson.h>

enum {
    SD_JSON_VERSION = 1
};

/* `mutants` may be NULL. */
json_t *sd_report_json(const struct sd_report *report, const struct sd_mutants *mutants);

/* Any bytes, made printable. NULL gives null. */
json_t *sd_json_text(const char *text);

/* Appends the value and a newline, and releases the value. */
void sd_json_finish(json_t *value, struct sd_text *text);

#endif
