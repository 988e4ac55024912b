/* explore/subject/subject.h: what the search checks. It never asks which subject it has.
 *
 * A subject binds a source of workloads to a runner, and the runner to a judge (judge.h). */
#ifndef SD_EXPLORE_SUBJECT_SUBJECT_H
#define SD_EXPLORE_SUBJECT_SUBJECT_H

#include "explore/subject/runner.h"
#include "explore/subject/source.h"
#include "oracle/report.h"

/* What the search came to, besides the counts that the report has. */
struct sd_search_summary {
    const struct sd_diagnostics *diagnostics;
    const bool *reached; /* By block of code. */
    bool has_symptoms;
    bool is_whole;      /* Every workload of the source was checked or skipped. */
    bool stopped_early; /* At the first finding, so that diagnostics depend on timing. */
    bool replays;
};

struct sd_subject {
    const struct sd_settings *settings;
    struct sd_source source;
    struct sd_runner runner;
    uint64_t scope; /* As in a report. */

    /* Optional, with the runner's context, before any failure is explained. Adds the assumptions,
     * limits, warnings and gaps that are the subject's own. It leaves the report unfinished if no
     * crash could have failed. */
    void (*conclude)(void *context, const struct sd_search_summary *summary, struct sd_arena *arena,
                     struct sd_report *report);
};

#endif
