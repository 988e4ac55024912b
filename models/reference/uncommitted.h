/* models/reference/uncommitted.h: the reference under a contract that commits on close.
 *
 * What a descriptor does to a file's contents is *uncommitted*: only it sees that, until close or
 * fsync. A file that two descriptors change at once is out of scope. */
#ifndef SD_MODELS_REFERENCE_UNCOMMITTED_H
#define SD_MODELS_REFERENCE_UNCOMMITTED_H

#include "models/reference/tree.h"

/* Completes the step in place and applies it, as sd_tree_complete and sd_tree_apply do. Remount is
 * the exception: commit everything first. */
int64_t sd_uncommitted_apply(struct sd_tree *tree, struct sd_call *step, struct sd_arena *arena);

/* False if the step would use a file that another descriptor has changed or is changing. */
bool sd_uncommitted_admit(const struct sd_tree *tree, const struct sd_call *step);

/* Commits the oldest descriptor's changes. False if none has any. */
bool sd_uncommitted_commit_one(struct sd_tree *tree, struct sd_arena *arena);

/* What the descriptor reads. */
const struct sd_content *sd_uncommitted_content(const struct sd_tree *tree,
                                                const struct sd_descriptor *file);

#endif
