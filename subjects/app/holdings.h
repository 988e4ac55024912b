/* subjects/app/holdings.h: which of the user's data the trace of a recorded program holds. */
#ifndef SD_SUBJECTS_APP_HOLDINGS_H
#define SD_SUBJECTS_APP_HOLDINGS_H

#include "oracle/profile.h"

struct sd_holdings sd_program_holdings(const struct sd_settings *settings, struct sd_arena *arena);

#endif
