/* subjects/fs/binding.h: a file system's port, beside the POSIX reference.
 *
 * The reference is a struct sd_reference, and an outcome a struct sd_outcome. Another subject may
 * take the harness, if its state begins with a struct sd_fs. */
#ifndef SD_SUBJECTS_FS_BINDING_H
#define SD_SUBJECTS_FS_BINDING_H

#include "explore/session/harness.h"
#include "oracle/fsck.h"
#include "oracle/orders.h"
#include "oracle/outcome_memo.h"

struct sd_open_handle {
    const char *name;
    sundew_handle handle;
    unsigned flags;
};

struct sd_fs {
    struct sd_oracle oracle;
    bool starts_empty; /* What mkfs leaves is deleted. */
    size_t cache_size;
    struct sd_outcome_memo outcome_memo; /* In use if it has a size. */
    struct sd_fsck fsck;                 /* Each has no command unless the run uses it. */
    struct sd_fsck repair;
    struct sd_boot_memo boot_memo;

    /* Of a section of threads. */
    struct sd_reference start; /* Its paths and high-water mark cover the clients too. */
    struct sd_orderer orderer;
    struct sd_arena orders_arena;
    SD_VEC(struct sd_orders *) orders;     /* Of the last run, by the number of its entries. */
    SD_VEC(struct sd_open_handle) handles; /* Likewise of the last run. */
};

void sd_fs_init(struct sd_fs *fs, const struct sd_target *target);
bool sd_fs_has_memo(const struct sd_target *target);
void sd_fs_free(struct sd_fs *fs);

/* A binding's `prepare`. */
enum sd_status sd_fs_prepare(struct sd_target *target, struct sd_error *err);

extern const struct sd_code_binding sd_fs_binding;
extern const struct sd_harness sd_fs_harness;
extern const struct sd_thread_harness sd_fs_threads;
extern const struct sd_judge sd_posix_judge;

/* ---- For judges of trees: judge.c ---- */

const char *sd_fs_contrast(void *state, const void *outcome, const void *other,
                           struct sd_arena *arena);
struct sd_shown_tree sd_show_tree(const char *title, const struct sd_view *view,
                                  struct sd_arena *arena);

/* `tree` shows `view`. `path` may be NULL, or not in it. */
void sd_mark_difference(struct sd_shown_tree *tree, const struct sd_view *view, const char *path);

#endif
