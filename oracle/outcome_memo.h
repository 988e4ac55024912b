/* oracle/outcome_memo.h: remembers whole recoveries, from workload to workload.
 *
 * It is a trie of their inputs (sim/machine/inputs.h). Looking one up costs a digest of what the
 * recovery looked at, so it pays for a port whose recoveries are dear.
 *
 * A sector that can have two versions has another answer than either. But once the explorer has
 * branched, the states that are left may be those of an earlier crash point, or of a later one. So
 * a search that has branched in vain starts again, and a run that has branched is also filed under
 * the states that it has left. */
#ifndef SD_ORACLE_OUTCOME_MEMO_H
#define SD_ORACLE_OUTCOME_MEMO_H

#include "oracle/oracle.h"
#include "sim/machine/inputs.h"

/* A zeroed one is empty. */
struct sd_outcome_memo {
    size_t size_limit; /* In bytes. A full memo is emptied. */

    /* By the question, or by where a run leaves an earlier one: 1 + the index of the run. */
    struct sd_digest_map forks;
    SD_VEC(struct sd_memo_run {
        const struct sd_input *items; /* From its fork on. */
        size_t count;
        const struct sd_outcome *outcome;
    })
    runs;
    struct sd_digest_map page_index;
    SD_VEC(const void *) pages; /* Views share them. */
    struct sd_arena arena;
    struct sd_inputs inputs;
    uint64_t miss_count;
};

/* As sd_oracle_recover without a log. Afterwards the port is fit only to be rolled back. */
void sd_oracle_recall(const struct sd_oracle *oracle, struct sd_outcome_memo *memo,
                      const struct sd_reference *reference, enum sd_extent extent,
                      struct sd_arena *arena, struct sd_outcome *outcome);

void sd_outcome_memo_free(struct sd_outcome_memo *memo);

#endif
