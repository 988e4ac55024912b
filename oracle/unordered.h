/* oracle/unordered.h: judges a tree under a contract that orders nothing until it is synced.
 *
 * The allowed trees are then only the history since the last sync, and these rules apply:
 *
 * U1  A name refers to what it did at some time since its directory was synced, or is absent if it
 *     was absent at such a time.
 * U2  What was synced, and has kept a name, can be reached.
 * U3  A file has no more names than it had at one time, and link counts match the names.
 * U4  A file's size lies between the smallest and the largest since it was synced.
 * U5  Each byte is one that the file held at that offset since then; zero if it was past the end.
 * U6  A symlink's target is exact.
 * U7  An extended attribute has a value that it had since its file's last fsync, or is absent if it
 *     was absent at such a time. fdatasync, and a sync of a range, do not count. */
#ifndef SD_ORACLE_UNORDERED_H
#define SD_ORACLE_UNORDERED_H

#include "oracle/compare.h"
#include "oracle/problem.h"

/* As sd_oracle_judge. */
struct sd_problem sd_judge_unordered(const struct sd_view *found, struct sd_allowed history,
                                     const struct sd_contract *contract, enum sd_kind kind,
                                     struct sd_space *space, struct sd_arena *arena);

/* The first time of the history that the node's last sync leaves possible. */
size_t sd_synced_at(const struct sd_allowed *history, uint32_t node);

#endif
