/* oracle/repaired.h: judges what fsck has left of a file system without a journal.
 *
 * Such a file system promises nothing about what it was changing. A name is *settled* if
 *
 * - its directory is the root or has a settled name,
 * - it has referred to one node ever since that directory was synced,
 * - that node has been synced too, and
 * - each name that the node has lost was lost before that name's directory was synced.
 *
 * R1  A settled name exists, and has its type.
 * R2  Its file is no shorter than it has been since it was synced, and holds each byte that has not
 *     changed since then. If nothing has changed, it is no longer either.
 * R3  It has its extended attributes, unless one has changed since its last fsync.
 * R4  The root, or a directory with a settled name, holds no name that it has not held since it was
 *     synced. Names that the workload never used are fsck's own, and may be anywhere. */
#ifndef SD_ORACLE_REPAIRED_H
#define SD_ORACLE_REPAIRED_H

#include "oracle/compare.h"
#include "oracle/problem.h"

/* As sd_oracle_judge. `paths` are all that ever existed. */
struct sd_problem sd_judge_repaired(const struct sd_view *found, struct sd_allowed history,
                                    const struct sd_words *paths, enum sd_kind kind,
                                    struct sd_space *space, struct sd_arena *arena);

#endif
