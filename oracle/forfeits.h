/* oracle/forfeits.h: what a file's sync promises after one has failed, on a port that reports
 * errors once. The contract is unordered.
 *
 * FOR1  The changes that were unsynced at the failure are *forfeit*: no later sync promises them.
 * FOR2  A later sync promises only the bytes that have been written since, with the size and the
 *       file that they need. That of a directory promises nothing.
 * FOR3  That lasts until the next mount. */
#ifndef SD_ORACLE_FORFEITS_H
#define SD_ORACLE_FORFEITS_H

#include "oracle/oracle.h"

/* A write to a file that has forfeited, or with no length the failure itself. */
struct sd_forfeit {
    uint32_t node;
    uint64_t offset;
    uint64_t length;
    const struct sd_forfeit *older;
};

void sd_forfeit(struct sd_reference *reference, uint32_t node, struct sd_arena *arena);

/* `node` may be SD_NO_NODE. */
bool sd_has_forfeited(const struct sd_reference *reference, uint32_t node);

/* Does nothing unless the node has forfeited. */
void sd_note_rewrite(struct sd_reference *reference, uint32_t node, const struct sd_call *write,
                     struct sd_arena *arena);

/* FOR2: derives `after` from `during`. */
void sd_sync_rewritten(struct sd_reference *reference, uint32_t node, const struct sd_call *sync,
                       struct sd_arena *arena);

const struct sd_forfeit *sd_forfeits_copy(const struct sd_forfeit *forfeits,
                                          struct sd_arena *arena);

#endif
