/* traces/facts.h: a run's verdict, bounds and assumptions, in the words that every output uses. */
#ifndef SD_TRACES_FACTS_H
#define SD_TRACES_FACTS_H

#include "oracle/report.h"

/* Such as "no finding in 56 workloads ...". */
const char *sd_verdict_sentence(const struct sd_report *report, struct sd_arena *arena);

/* Appends the bounds, counts and assumptions, as pairs of a heading and its text. */
void sd_report_facts(const struct sd_report *report, struct sd_arena *arena,
                     struct sd_words *facts);

#endif
