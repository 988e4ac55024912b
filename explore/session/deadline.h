/* explore/session/deadline.h: how long the findings of a run may take, once --time is up or Ctrl-C
 * came.
 *
 * D1  Until then, nothing is limited.
 * D2  After a short grace, shrinking and advice stop. Failures are still explained as they are.
 * D3  A little later, blame stops too, and no failure but the first is explained.
 *
 * A fuzzer always ends by one of the two, so the grace is what its findings usually get. Like the
 * machine, there is one deadline in a process. */
#ifndef SD_EXPLORE_SESSION_DEADLINE_H
#define SD_EXPLORE_SESSION_DEADLINE_H

#include <signal.h>
#include <stdbool.h>

/* The run starts now. `seconds` is 0 if it has no limit, and `interrupted` may be NULL. */
void sd_deadline_start(double seconds, const volatile sig_atomic_t *interrupted);

/* The search is over, so the grace starts no earlier than now. */
void sd_deadline_begin_findings(void);

bool sd_deadline_is_near(void);    /* D2 */
bool sd_deadline_has_passed(void); /* D3 */

/* Between these, every session stops at D2. The second is true if one did, which voids its result.
 */
void sd_deadline_enforce(void);
bool sd_deadline_relax(void);

/* For sessions. */
bool sd_deadline_stops_work(void);

/* "out of time" or "interrupted" if the deadline has cut any work short, and otherwise NULL. */
const char *sd_deadline_reason(void);

#endif
