/* traces/holdings.h: which of the user's data the trace of a recorded program holds. */
#ifndef SD_TRACES_HOLDINGS_H
#define SD_TRACES_HOLDINGS_H

#include "oracle/finding.h"

/* Whether some of it comes from a file that not every user may read. */
bool sd_holds_private_data(const struct sd_settings *settings);

/* In words. NULL if the finding has no such trace. */
const char *sd_holdings_text(const struct sd_finding *finding, struct sd_arena *arena);

#endif
