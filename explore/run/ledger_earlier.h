/* explore/run/ledger_earlier.h: what the ledger of an earlier search is still good for.
 *
 * Its counts stand, for the weaker search that gave them. Its failures are sought again in the
 * workloads that showed them, since their keys hold addresses of the port's build. What it did not
 * cover is a limit of the verdict (LED5). */
#ifndef SD_EXPLORE_RUN_LEDGER_EARLIER_H
#define SD_EXPLORE_RUN_LEDGER_EARLIER_H

#include "explore/run/check.h"

/* Appends what the first search left out of a run that the user has asked for with `given`, and
 * that has this target and plan today. Each reads on from "it". */
void sd_first_search_omissions(const struct sd_settings *given, const struct sd_target *target,
                               const struct sd_plan *plan, struct sd_arena *arena,
                               struct sd_words *omissions);

/* Gives the settings, and the name of the bounds, the defaults of the first search. */
void sd_first_search_defaults(struct sd_settings *settings, const char **bounds);

/* Drops the coverage and the warnings, which are of another build of the port. */
void sd_ledger_forget_code(struct sd_ledger *ledger);

/* Replaces the ledger's symptoms with those that the subject shows in their place today. The report
 * gets a gap for each that does not recur. */
enum sd_status sd_ledger_renew_symptoms(struct sd_ledger *ledger, const struct sd_subject *subject,
                                        const struct sd_check *check, struct sd_arena *arena,
                                        struct sd_report *report, struct sd_error *err);

#endif
