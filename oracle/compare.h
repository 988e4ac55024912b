/* oracle/compare.h: whether a port's tree is one that the contract allows. */
#ifndef SD_ORACLE_COMPARE_H
#define SD_ORACLE_COMPARE_H

#include "models/devices/space.h"
#include "models/formats/contract.h"
#include "models/reference/tree.h"

struct sd_versions {
    struct sd_content *items;
    size_t count;
};

/* One allowed tree, or with `torn_from` a range of them: each byte is that of either view, and the
 * size lies between theirs. The two views have the same names. */
struct sd_expected {
    struct sd_view view;
    struct sd_view torn_from;
    struct sd_tree tree; /* What `view` shows. */

    /* By entry. If not NULL, each byte is instead that of any of these. */
    const struct sd_versions *versions;
};

/* Part of a file, which was synced as it was at `time`. */
struct sd_synced_range {
    uint32_t node;
    size_t time;
    uint64_t offset;
    uint64_t length;
    bool is_write; /* The range is all that changed at that time. */
    const struct sd_synced_range *older;
};

/* Each is 1 + the time of the last sync that covered it, or 0. */
struct sd_synced {
    size_t data;
    size_t metadata; /* Only a whole fsync covers that. */
};

/* Oldest first. */
struct sd_allowed {
    const struct sd_expected *items;
    size_t count;

    /* The rest is for an unordered contract, under which this is a history (history.h). */
    size_t time;                               /* Of the last tree. */
    const struct sd_node_change *node_changes; /* The newest, or NULL. */
    const struct sd_name_change *name_changes;

    const struct sd_synced *synced; /* By node. */
    size_t synced_count;
    const struct sd_synced_range *ranges; /* The newest, or NULL. */
};

struct sd_difference {
    enum sd_difference_kind {
        SD_SAME,
        SD_MISSING,
        SD_EXTRA,
        SD_WRONG_TYPE,
        SD_WRONG_SIZE,
        SD_WRONG_IDENTITY,
        SD_WRONG_LINKS,
        SD_WRONG_MODE,
        SD_WRONG_MTIME,
        SD_WRONG_CTIME,
        SD_WRONG_BYTE,
        SD_MISSING_XATTR,
        SD_EXTRA_XATTR,
        SD_WRONG_XATTR,
    } kind;
    const char *path;
    const char *other_path; /* For identity: the name that `path` should, or should not, share. */
    const char *xattr;
    uint64_t offset;
    uint64_t expected;
    uint64_t found;
};

/* Baselines store it. */
const char *sd_difference_name(enum sd_difference_kind kind);

/* The first difference in anything but the contents, which may be undecided. */
struct sd_difference sd_compare_structure(const struct sd_view *found,
                                          const struct sd_expected *expected,
                                          const struct sd_contract *contract);

/* The first difference that holds in every live state of `space`, which is NULL if `found` has no
 * undecided byte. */
struct sd_difference sd_compare(const struct sd_view *found, const struct sd_expected *expected,
                                const struct sd_contract *contract, struct sd_space *space);

/* True if every live state matches. */
bool sd_surely_matches(const struct sd_view *found, const struct sd_expected *expected,
                       const struct sd_contract *contract, struct sd_space *space);

/* True if some live state matches none of the allowed trees. The space is then narrowed to such
 * states; otherwise it is unchanged. */
bool sd_find_violation(const struct sd_view *found, struct sd_allowed allowed,
                       const struct sd_contract *contract, struct sd_space *space);

/* Such as "/a is missing". */
char *sd_difference_text(struct sd_arena *arena, const struct sd_difference *difference);

#endif
