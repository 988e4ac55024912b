/* subjects/app/torn_writes.h: judges a recorded program's crash trees, sector by sector.
 *
 * Recovery copies file data without looking at it, so one outcome stands for many crash trees. A
 * program's judge takes only whole trees, so they are made here: all of them if the budget allows,
 * and otherwise these, of the pending writes that show in some file.
 *
 * TEAR1  Everything persists, and nothing does.
 * TEAR2  One write is lost, or is alone in persisting.
 * TEAR3  One sector of a write is lost.
 * TEAR4  A write keeps only its start, its end or one sector. Two writes are lost, or alone
 * persist.
 *
 * TEAR1 to TEAR3 are tried whatever the budget, once when a write is new and again before anything
 * is made durable. So their cost is linear in the number of writes. */
#ifndef SD_SUBJECTS_APP_TORN_WRITES_H
#define SD_SUBJECTS_APP_TORN_WRITES_H

#include "explore/subject/judge.h"
#include "models/reference/program.h"

struct sd_tree_trial {
    void *context;
    struct sd_problem (*judge)(void *context, const struct sd_view *crash_tree,
                               struct sd_arena *arena);
    uint64_t budget; /* Of crash trees. */
    const volatile sig_atomic_t *stop;
};

/* What is left of a budget for each crash point of this program. */
uint64_t sd_share_of_budget(const struct sd_program *program, uint64_t budget);

/* Has the crash trees judged that the view stands for. If there is a problem, the crash's space is
 * narrowed to the one that shows it. */
struct sd_problem sd_try_torn_writes(const struct sd_tree_trial *trial, const struct sd_view *view,
                                     struct sd_class *class, struct sd_arena *arena);

#endif
