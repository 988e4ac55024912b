/* explore/run/survey.h: a check that notes, batch by batch, what code runs and what it does. */
#ifndef SD_EXPLORE_RUN_SURVEY_H
#define SD_EXPLORE_RUN_SURVEY_H

#include "base/digest.h"
#include "explore/run/check.h"

struct sd_surveyed_batch {
    XXH128_hash_t behaviour;
    double cpu_seconds;
    uint64_t beyond_limit; /* As in its summary. */
    const uint8_t *blocks; /* A bit for each that has run. */
};

struct sd_survey {
    SD_VEC(struct sd_surveyed_batch) batches; /* Whole only if the check has passed. */
    struct sd_arena arena;
};

/* As sd_check_run, to the first finding. Free the zeroed survey whatever the result. */
enum sd_status sd_survey_run(struct sd_target *target, const struct sd_subject *subject,
                             const struct sd_check *check, struct sd_survey *survey,
                             struct sd_arena *arena, struct sd_report *report,
                             struct sd_error *err);
void sd_survey_free(struct sd_survey *survey);

static inline bool sd_has_run(const struct sd_surveyed_batch *batch, uint32_t block)
{
    return batch->blocks[block / 8] >> block % 8 & 1;
}

/* In a worker: checks the batch in a session of its own, as the survey does. A call that takes
 * `hang_milliseconds` is an endless loop. */
void sd_check_batch_alone(const struct sd_subject *subject, const struct sd_worker_orders *orders,
                          uint64_t batch, unsigned hang_milliseconds, struct sd_text *reply);

#endif
