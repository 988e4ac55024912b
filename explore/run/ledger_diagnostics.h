/* explore/run/ledger_diagnostics.h: diagnostics as a ledger holds them. */
#ifndef SD_EXPLORE_RUN_LEDGER_DIAGNOSTICS_H
#define SD_EXPLORE_RUN_LEDGER_DIAGNOSTICS_H

#include "explore/session/diagnostics.h"

#include <jansson.h>

/* Such as {"kind": "fell-short", "at": 4711, "why": "budget", "call": "write"}. */
json_t *sd_diagnostic_json(const struct sd_diagnostic *diagnostic);

/* Also reads the four numbers that stand for one before version 3. False if it is malformed. */
bool sd_diagnostic_read(const json_t *value, struct sd_diagnostic *diagnostic);

/* Leaves only what holds for any build of the port. False if that is nothing. */
bool sd_diagnostic_forget_code(struct sd_diagnostic *diagnostic);

#endif
