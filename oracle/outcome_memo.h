/* oracle/outcome_memo.h: remembers whole recoveries that met no problem, from workload to workload.
 *
 * It is a trie of their inputs (sim/machine/inputs.h). Looking one up costs a digest of each sector
 * that it read, so it pays for a port whose recoveries are dear. */
#ifndef SD_ORACLE_OUTCOME_MEMO_H
#define SD_ORACLE_OUTCOME_MEMO_H

#include "oracle/oracle.h"
#include "sim/machine/inputs.h"

/* A zeroed one is empty. */
struct sd_outcome_memo {
    size_t size_limit; /* In bytes. A full memo is emptied. */

    /* By a digest of the question and the answers so far: 1 + the index of what comes next. */
    struct sd_digest_map path;
    SD_VEC(struct sd_memo_step {
        uint64_t offset; /* Of an input, */
        bool is_byte;
        const struct sd_view *view; /* unless this is the end. */
    })
    steps;
    struct sd_digest_map page_index;
    SD_VEC(const void *) pages; /* Views share them. */
    struct sd_arena arena;
    struct sd_inputs inputs;
};

/* As sd_oracle_recover without a log. Afterwards the port is fit only to be rolled back. */
void sd_oracle_recall(const struct sd_oracle *oracle, struct sd_outcome_memo *memo,
                      const struct sd_reference *reference, enum sd_extent extent,
                      struct sd_arena *arena, struct sd_outcome *outcome);

void sd_outcome_memo_free(struct sd_outcome_memo *memo);

#endif
