/* explore/run/batch.h: checks one batch of a subject's workloads, in a worker. */
#ifndef SD_EXPLORE_RUN_BATCH_H
#define SD_EXPLORE_RUN_BATCH_H

#include "base/text.h"
#include "explore/subject/subject.h"

struct sd_worker {
    const struct sd_subject *subject;
    struct sd_worker_orders orders;
    size_t sent_diagnostics;
    const char *stopped_in; /* Of the last batch, as in a job's result. */
};

/* Appends what sd_batch_results_add reads. */
void sd_batch_check(struct sd_worker *worker, uint64_t index, struct sd_text *reply);

#endif
