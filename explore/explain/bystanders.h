/* explore/explain/bystanders.h: set-up calls are not crashed, so the damage that one leaves shows
 * only in the first call that is. That call is then a *bystander*. */
#ifndef SD_EXPLORE_EXPLAIN_BYSTANDERS_H
#define SD_EXPLORE_EXPLAIN_BYSTANDERS_H

#include "explore/explain/explain.h"

/* For the finding that sd_help has just helped. Crashes its set-up's calls, the last first, for as
 * long as it fails alike once they have returned. The earliest goes to the clues and the note. */
void sd_look_for_bystanders(const struct sd_explainer *explainer, struct sd_finding *finding);

#endif
