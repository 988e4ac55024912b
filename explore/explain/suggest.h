/* explore/explain/suggest.h: looks for a flush or fence that cures a finding, by trying it. */
#ifndef SD_EXPLORE_EXPLAIN_SUGGEST_H
#define SD_EXPLORE_EXPLAIN_SUGGEST_H

#include "explore/explain/witness.h"

struct sd_remedy {
    struct sd_edit edit;
    struct sd_call_site site; /* Of the event that it follows. Empty if it edits several lines. */
    uint32_t frame;           /* The one of those that is edited. */
};

/* An edit adds no store, so a store keeps its rank among them. */
struct sd_lost_store {
    struct sd_call_site site;
    size_t rank;
};

struct sd_remedies {
    struct sd_remedy *items;
    size_t count;
    size_t capacity;

    /* The finding that they are to cure. */
    struct sd_problem problem; /* Without its text. */
    size_t depth;
    SD_VEC(struct sd_lost_store) lost;
    struct sd_call_site early; /* Empty if no culprit comes too early. */
    size_t first_rank;         /* Of its culprits. */
    size_t last_rank;          /* SIZE_MAX if none comes too early. */
    bool is_at_once;   /* It fails as soon as a store is made, before anything could be flushed. */
    bool is_on_return; /* A call has returned, and its stores are lost. */
};

/* Lists the edits that are worth trying for a failure that takes a crash. All goes to the arena. */
void sd_remedies_list(const struct sd_witness *witness, struct sd_arena *arena,
                      struct sd_remedies *remedies);

/* Names the first with which the finding goes, whatever else fails, or says that none does. */
const char *sd_remedies_try(struct sd_session *session, const struct sd_workload *workload,
                            const struct sd_remedies *remedies, struct sd_cure *cure,
                            struct sd_arena *arena);

#endif
