/* subjects/simulator/call_results.h: what the workloads' own calls came to. A call that fails is no
 * finding if the reference fails too, but it tests little, and a run of nothing else has checked
 * nothing. */
#ifndef SD_SUBJECTS_SIMULATOR_CALL_RESULTS_H
#define SD_SUBJECTS_SIMULATOR_CALL_RESULTS_H

#include "subjects/simulator/simulator.h"

/* In a worker, once the session has checked the plan's workload of this number: adds diagnostics.
 */
void sd_call_results_note(struct sd_session *session, const struct sd_plan *plan, uint64_t number,
                          const struct sd_workload *workload);

/* The call that the session has reached, such as "call 3 of 8 in workload 1 (creat /a)". */
const char *sd_call_results_place(const struct sd_session *session, uint64_t number,
                                  const struct sd_workload *workload, bool is_variant,
                                  struct sd_arena *arena);

/* Names the failing calls of files, and leaves a run unfinished if it could not have failed. */
void sd_call_results_report(const struct sd_search_summary *summary, struct sd_target *target,
                            const struct sd_plan *plan, struct sd_arena *arena,
                            struct sd_report *report);

#endif
