/* explore/suggest.h: looks for a flush or fence that cures a finding, by trying it. */
#ifndef SD_EXPLORE_SUGGEST_H
#define SD_EXPLORE_SUGGEST_H

#include "explore/witness.h"

struct sd_remedy {
    struct sd_edit edit;
    uint32_t address; /* 0 if it edits several lines. */
};

struct sd_remedies {
    struct sd_remedy *items;
    size_t count;
    size_t capacity;
};

/* Appends the edits that are worth trying. Their addresses go to the arena. */
void sd_remedies_list(const struct sd_witness *witness, struct sd_arena *arena,
                      struct sd_remedies *remedies);

/* Names the first that makes the workload clean, or says that none does. */
const char *sd_remedies_try(struct sd_session *session, const struct sd_workload *workload,
                            const struct sd_remedies *remedies, struct sd_arena *arena);

#endif
