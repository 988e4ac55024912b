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
 *     was absent at such a time. fdatasync, and a sync of a range, do not count.
 *
 * A contract that keeps names adds two rules, for a file or directory that has had such an fsync:
 *
 * U8  It has no name but those that it has had since then.
 * U9  It has each name that it has had ever since then, in whichever place that directory is. */
#ifndef SD_ORACLE_UNORDERED_H
#define SD_ORACLE_UNORDERED_H

#include "oracle/history.h"
#include "oracle/problem.h"

/* As sd_oracle_judge. */
struct sd_problem sd_judge_unordered(const struct sd_view *found, struct sd_allowed history,
                                     const struct sd_contract *contract, enum sd_kind kind,
                                     struct sd_space *space, struct sd_arena *arena);

/* The first time of the history that the node's last sync leaves possible. */
size_t sd_synced_at(const struct sd_allowed *history, uint32_t node);

/* The same for its last whole fsync. */
size_t sd_metadata_synced_at(const struct sd_allowed *history, uint32_t node);

/* Whether it is older than the history, or has been synced, if only in part. */
bool sd_was_synced(const struct sd_allowed *history, uint32_t node);

/* The contents that U4 and U5 take a node's size and bytes from, oldest first. `room_end` is the
 * end of room for one excerpt of each synced range. */
struct sd_versions sd_list_versions(const struct sd_allowed *history, const struct sd_past *all,
                                    uint32_t node, struct sd_excerpt *room_end,
                                    struct sd_arena *arena);
struct sd_excerpt *sd_excerpt_room_end(const struct sd_allowed *history, struct sd_arena *arena);

#endif
