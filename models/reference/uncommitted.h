/* models/reference/uncommitted.h: the reference under a contract that commits on close.
 *
 * What a descriptor does to a file's contents is its *draft*, which only it sees. Close and fsync
 * make the draft the file's contents. A file that two descriptors change at once is out of scope.
 */
#ifndef SD_MODELS_REFERENCE_UNCOMMITTED_H
#define SD_MODELS_REFERENCE_UNCOMMITTED_H

#include "models/reference/tree.h"

/* Completes the step in place and applies it, as sd_tree_complete and sd_tree_apply do. Remount is
 * the exception: commit each draft first. */
int64_t sd_drafts_apply(struct sd_tree *tree, struct sd_call *step, struct sd_arena *arena);

/* False if the step would use a file that another descriptor has changed or is changing. */
bool sd_drafts_admit(const struct sd_tree *tree, const struct sd_call *step);

/* Commits the oldest descriptor's draft. False if there is none. */
bool sd_drafts_commit_one(struct sd_tree *tree, struct sd_arena *arena);

/* What the descriptor reads. */
const struct sd_content *sd_drafts_content(const struct sd_tree *tree,
                                           const struct sd_descriptor *file);

#endif
