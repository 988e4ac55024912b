/* subjects/app/signs.h: tells a program's bugs apart, for a baseline.
 *
 * A program has one finding of each kind, and no line of source to blame. So the finding lists a
 * *sign* for each way in which a crash tree fails, and a baseline must know them all. A sign is:
 *
 *   - the program's name, and the kind of problem;
 *   - each damaged path, what is wrong with it, and the last call that destroyed data there;
 *   - the check command's objection, without the words that may vary from run to run, and the
 *     path that was changed last before the nearest snapshot.
 *
 * Paths that exist neither before nor after the run are temporary, and all count as one. */
#ifndef SD_SUBJECTS_APP_SIGNS_H
#define SD_SUBJECTS_APP_SIGNS_H

#include "base/digest.h"
#include "oracle/crash_trees.h"
#include "oracle/report.h"

struct sd_app_sign {
    enum sd_kind kind;
    struct sd_sign sign;
};

struct sd_app_signs {
    struct sd_arena *arena; /* For their texts. */
    SD_VEC(struct sd_app_sign) found;
    struct sd_digest_map known;

    /* The program without a crash. */
    struct sd_changes changes;
    struct sd_live_tree initial;
    struct sd_live_tree at_crash;
};

/* The crash follows `made` of the program's calls. */
void sd_app_signs_add(struct sd_app_signs *signs, struct sd_crash_trees *crash_trees,
                      const struct sd_crash_tree *tree, size_t made,
                      const struct sd_problem *problem, struct sd_arena *scratch);

/* Gives each to the finding of its kind, or if there is none to the first. */
void sd_app_signs_attach(const struct sd_app_signs *signs, struct sd_report *report);

void sd_app_signs_free(struct sd_app_signs *signs);

#endif
