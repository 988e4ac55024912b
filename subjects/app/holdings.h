/* subjects/app/holdings.h: which of the user's data the trace of a recorded program holds. */
#ifndef SD_SUBJECTS_APP_HOLDINGS_H
#define SD_SUBJECTS_APP_HOLDINGS_H

#include "models/reference/program.h"
#include "oracle/finding.h"

struct sd_holdings sd_program_holdings(const struct sd_settings *settings, struct sd_arena *arena);

/* Drops those of a finding's differing bytes that may be data which its trace withholds. */
void sd_withhold_shown_bytes(const struct sd_program *program, const struct sd_finding *finding);

#endif
