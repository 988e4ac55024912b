/* explore/run/error_variants.h: the variants of a run that have one more injected error.
 *
 * ERR1  Errors are added in the order in which they strike, so each set of them arises once.
 * ERR2  A line moves the stamps of the calls after it. So a call's operations are counted with the
 *       new line in place, and every error that is listed strikes. */
#ifndef SD_EXPLORE_RUN_ERROR_VARIANTS_H
#define SD_EXPLORE_RUN_ERROR_VARIANTS_H

#include "explore/subject/subject.h"

struct sd_variants {
    struct sd_variant *items;
    size_t count;
    size_t capacity;
};

bool sd_takes_more_errors(const struct sd_source *source, const struct sd_workload *workload,
                          const struct sd_variant *variant);

/* Appends them. */
void sd_list_error_variants(const struct sd_subject *subject, const struct sd_workload *workload,
                            const struct sd_variant *variant, struct sd_variants *variants);

#endif
