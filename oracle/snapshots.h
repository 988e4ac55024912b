/* oracle/snapshots.h: the states that a recorded program evidently meant to reach, as C3 has them.
 *
 * A tree's *distance* to a snapshot is the number of bytes, counted by value over all files, that
 * the snapshot has and the tree lacks. */
#ifndef SD_ORACLE_SNAPSHOTS_H
#define SD_ORACLE_SNAPSHOTS_H

#include "models/reference/live_tree.h"

struct sd_snapshot {
    struct sd_histogram bytes;
    size_t call_count; /* It follows so many of the program's calls. */
};

/* Oldest first. One that has all the bytes of the one before is never nearer, and is left out. */
struct sd_snapshots {
    struct sd_snapshot *items;
    size_t count;
    size_t capacity;
    uint64_t fewest_bytes; /* In any, even one that is left out. */
    uint64_t most_bytes;
    size_t recent[2]; /* Those to which trees were near of late. */
};

/* The caller frees the items. */
struct sd_snapshots sd_snapshots_of(const struct sd_changes *changes);

/* Whether the distance to any is below the threshold. */
bool sd_snapshots_are_near(struct sd_snapshots *snapshots, const struct sd_histogram *held,
                           uint64_t threshold);

/* The oldest of the nearest. */
const struct sd_snapshot *sd_snapshots_nearest(const struct sd_snapshots *snapshots,
                                               const struct sd_histogram *held, uint64_t *distance);

#endif
