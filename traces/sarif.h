/* traces/sarif.h: a report as SARIF 2.1.0, which puts findings on the lines of a pull request. */
#ifndef SD_TRACES_SARIF_H
#define SD_TRACES_SARIF_H

#include "oracle/report.h"

/* A result that is no finding, such as a mutant that survives. */
struct sd_sarif_remark {
    const char *rule;
    const char *meaning; /* Of the rule. */
    const char *level;   /* "warning" or "note" */
    const char *message;
    const char *identity; /* Tells it from the rule's other results on its line. */
    struct sd_location source;
};

struct sd_sarif_context {
    /* Files that stand for the whole subject, the best first. The first that lies in the
     * repository takes the results that have no line there. */
    struct sd_words anchors;
    SD_VEC(struct sd_sarif_remark) remarks;
    struct sd_words undone; /* Planned work that is missing, though the report does not say so. */
};

/* Paths are relative to the repository that holds the working folder. */
void sd_sarif_write(struct sd_text *text, const struct sd_report *report,
                    const struct sd_sarif_context *context);

#endif
