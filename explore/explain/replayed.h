/* explore/explain/replayed.h: which of a replay's symptoms is the one that its trace shows. */
#ifndef SD_EXPLORE_EXPLAIN_REPLAYED_H
#define SD_EXPLORE_EXPLAIN_REPLAYED_H

#include "explore/explain/findings.h"

/* By its key, which lasts for one build; else by its kind, its lines and its problem's words. */
const struct sd_symptom *sd_choose_replayed(const struct sd_gathering *gathering,
                                            const struct sd_symptom **order, size_t count);

#endif
