/* models/posix/posix.h: the weakest file system that a portable program should survive.
 *
 * A call has *effects*. A crash, between calls or inside one, keeps the durable effects and any
 * others that these rules allow. Findings and the manual cite them as P1 to P17.
 *
 * POSIX1   The folder, as the program finds it, is durable.
 * POSIX2   Each aligned 512 bytes of a file hold any one content that they have had since they were
 *          last durable, whatever other sectors hold. A write harms no byte outside its range.
 * POSIX3   A store through a shared mapping is a write, from the moment that it is made.
 * POSIX4   A file has any size that it has had since that was last durable, or a sector boundary
 *          that a write grew it past. Size and data are independent, so what a truncation cut off
 *          can come back.
 * POSIX5   Where a write went past the durable size or into a hole, and its sector is lost, the
 *          bytes are zeros or junk. Space that was never written reads as zeros. A hole is a sector
 *          that was neither written nor allocated. Where it went into space that a truncation had
 *          cut off, they are zeros, junk or the old ones.
 * POSIX6   Each create, mkdir, link, symlink, unlink, rmdir, rename and exchange is one effect.
 * POSIX7   Those are unordered, except that an effect *needs*: the earlier effects on the same
 *          name; if it removes a directory, those that emptied it; if it is a rename, the mkdirs
 *          above its target and, if it moves a directory, earlier such moves. An effect persists
 *          only with all that it needs. What lies in a directory whose name is lost is lost. With
 *          `orders_names`, each effect needs the one before.
 * POSIX8   Names do not wait for data, nor data for names.
 * POSIX9   A change of mode is one effect, ordered with nothing.
 * POSIX10  An fsync of a file makes its data, size and mode durable, and none of its names. An
 *          fdatasync leaves out the mode.
 * POSIX11  Either, of a directory, makes durable the effects on names in it, and what they need.
 * POSIX12  A synchronous write makes its own sectors durable, with the size needed to read them.
 *          O_SYNC adds the mode.
 * POSIX13  msync with MS_SYNC does so for its range. The recorder makes both a sync of a range.
 * POSIX14  sync and syncfs make everything durable.
 * POSIX15  A sync promises only once it has returned, and orders nothing that it covers.
 * POSIX16  Nothing else is a sync.
 * POSIX17  Output is never lost, and one tree with two outputs is two states. See the search.
 *
 * The model keeps two trees: the *newest*, in which everything has persisted, and the *oldest*, in
 * which nothing that is pending has. states.h has those between. */
#ifndef SD_MODELS_POSIX_POSIX_H
#define SD_MODELS_POSIX_POSIX_H

#include "models/posix/names.h"
#include "models/reference/live_tree.h"

enum {
    SD_SECTOR = 512
};

/* A bit for each byte of a sector. */
struct sd_sector_mask {
    uint64_t words[SD_SECTOR / 64];
};

/* What a sector holds once a call has changed it. */
struct sd_sector_version {
    uint32_t call;

    /* It lacks what a truncation cut off, and the next version is the call's write there. */
    bool is_cleared;
    const uint8_t *bytes;

    /* The fresh bytes (POSIX5) that are yet to be written. It owns `bytes`. NULL: none, or all if
     * the version is cleared. */
    struct sd_sector_mask *unwritten;
};

/* Version 0 is the durable one, and version N is items[N - 1]. */
struct sd_pending_sector {
    uint64_t index;
    uint32_t fresh_from; /* A byte of the sector. */
    uint32_t junk_count; /* So many versions, from 0, precede a write of fresh bytes. */
    struct sd_sector_version *items;
    uint32_t count;
};

struct sd_pending_file {
    SD_VEC(struct sd_pending_sector) sectors;
    struct sd_map positions; /* By index: 1 + its place in `sectors`, unless that holds another. */
    SD_VEC(uint64_t) sizes;  /* Distinct, oldest first. Empty if the size is durable. */
    struct sd_map known_sizes;
    uint64_t least_size;
    SD_VEC(uint32_t) modes; /* Likewise. */
    SD_VEC(uint32_t) calls; /* That have changed its data since it was synced. */
    uint32_t mode_call;     /* 1 + the last that changed its mode. */

    uint64_t durable_size;
    SD_VEC(uint8_t) allocated; /* By page, a bit for each sector that is durably no hole. */
    uint32_t bindings;         /* Names that it has, or may have after a crash. */
    bool is_dead;              /* It can have none any more. */
    bool is_listed;
};

/* So many variables (states.h) have so many options. */
struct sd_factor {
    uint64_t options;
    uint64_t count;
};

struct sd_posix {
    const struct sd_changes *changes;
    struct sd_live_tree newest;
    struct sd_live_tree oldest;
    struct sd_pending_names names;
    struct sd_pending_file *files; /* By node. */
    SD_VEC(uint32_t) dirty;        /* Nodes. Some may have become clean. */
    bool *is_pending;              /* By call, for those that change data or a mode. */

    SD_VEC(struct sd_factor) factors; /* Of all variables but names. */
    struct sd_map factor_index;
    size_t held; /* Bytes that the pending sectors take. */

    /* Within a system call that passes through SD_SPARE_NAME: its one effect so far. */
    bool uses_spare;
    struct sd_change gathered;
    size_t system_call; /* The index of the first call of the latest. */
};

/* The model starts after the set-up, and must not move. `counts_bytes` is for its trees. */
void sd_posix_init(struct sd_posix *posix, const struct sd_changes *changes, bool orders_names,
                   bool counts_bytes);
void sd_posix_free(struct sd_posix *posix);

static inline size_t sd_posix_made(const struct sd_posix *posix)
{
    return posix->newest.call_count;
}

/* Makes the next call. */
void sd_posix_advance(struct sd_posix *posix);

/* False among calls that stand for one effect. */
bool sd_posix_can_crash(const struct sd_posix *posix);

/* What a call makes durable. */
struct sd_sync {
    enum {
        SD_NO_SYNC,
        SD_SYNC_OF_RANGE,
        SD_SYNC_OF_NODE,
        SD_SYNC_OF_ALL
    } reach;
    uint32_t node;
    bool has_mode;
    uint64_t start;
    uint64_t end;
};

struct sd_sync sd_sync_of(const struct sd_changes *changes, size_t call);

/* False only if the sync rules out no state. If it is true, a crash point lies before it. */
bool sd_posix_would_force(struct sd_posix *posix, const struct sd_sync *sync);

void sd_posix_sync(struct sd_posix *posix, const struct sd_sync *sync);

/* Whether a crash now could lose some effect of the call. */
bool sd_posix_is_pending(const struct sd_posix *posix, size_t call);

#endif
