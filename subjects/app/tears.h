/* subjects/app/tears.h: judges a recorded program's crash trees, sector by sector.
 *
 * Recovery copies file data without looking at it, so one outcome stands for many sites. A
 * program's judge takes only whole trees, so they are made here: all of them if the budget allows,
 * and otherwise these, of the pending writes that show in some file.
 *
 * T1  Everything persists, and nothing does.
 * T2  One write is lost, or is alone in persisting.
 * T3  One sector of a write is lost.
 * T4  A write keeps only its start, its end or one sector. Two writes are lost, or alone persist.
 *
 * T1 to T3 are tried whatever the budget, once when a write is new and again before anything is
 * made durable. So their cost is linear in the number of writes. */
#ifndef SD_SUBJECTS_APP_TEARS_H
#define SD_SUBJECTS_APP_TEARS_H

#include "explore/session/session.h"

/* If there is a problem, the crash's space is narrowed to the site that shows it. */
struct sd_problem sd_tears_judge(struct sd_session *session, const struct sd_outcome *outcome,
                                 struct sd_crash *crash);

#endif
