/* oracle/verdict.h: the one place where a report becomes a verdict and an exit code.
 *
 * V1  A finding makes the run `violated`, whether or not a baseline accepts it.
 * V2  Otherwise it is `incomplete` if planned work is undone, or if nothing could have failed.
 * V3  Otherwise it is `bounded` if any limit applied, and `clean` if none did.
 * V4  A run that must be exhaustive plans every workload, so one that is skipped is undone, unless
 *     the user has named the call that it lacks.
 * V5  Findings that are all accepted leave the exit code to the other rules. */
#ifndef SD_ORACLE_VERDICT_H
#define SD_ORACLE_VERDICT_H

#include "oracle/report.h"

enum sd_exit_code {
    SD_EXIT_PASSED,
    SD_EXIT_VIOLATED,
    SD_EXIT_USAGE,
    SD_EXIT_INCOMPLETE
};

struct sd_decision {
    enum sd_verdict verdict;
    enum sd_exit_code exit_code;
};

struct sd_decision sd_decide(const struct sd_report *report);

/* Those of the report's lacking calls that the user has not named, in the arena. */
struct sd_words sd_unexcused_calls(const struct sd_report *report, struct sd_arena *arena);

#endif
