/* explore/story.h: retells a finding in a recorded program's terms: its calls, and their fates. */
#ifndef SD_EXPLORE_STORY_H
#define SD_EXPLORE_STORY_H

#include "explore/witness.h"

/* The witness must have recovered a tree. Returns the state to show beside it, and its title. */
struct sd_view sd_story_tell(const struct sd_witness *witness, struct sd_arena *arena,
                             struct sd_finding *finding, const char **title);

#endif
