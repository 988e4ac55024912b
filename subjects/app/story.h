/* subjects/app/story.h: retells a finding in a recorded program's terms: its calls, and their
 * fates. */
#ifndef SD_SUBJECTS_APP_STORY_H
#define SD_SUBJECTS_APP_STORY_H

#include "explore/explain/witness.h"

/* The witness must have recovered a tree. Returns the state to show beside it, and its title. */
struct sd_view sd_story_tell(const struct sd_witness *witness, struct sd_arena *arena,
                             struct sd_finding *finding, const char **title);

#endif
