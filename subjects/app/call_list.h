/* subjects/app/call_list.h: words a finding in a recorded program's terms: its calls, what it has
 * printed, and its files. */
#ifndef SD_SUBJECTS_APP_CALL_LIST_H
#define SD_SUBJECTS_APP_CALL_LIST_H

#include "oracle/crash_trees.h"
#include "oracle/finding.h"

struct sd_program_crash {
    const struct sd_crash_tree *tree;
    size_t made;               /* How many of the program's calls had started. */
    const enum sd_fate *fates; /* Of those. */
    const bool *bystanders;    /* By node: its lost data is not to blame. Or NULL. */
    bool blames_last;          /* The last change that persists has come too early. */
    size_t later_crashes;      /* In recovery. */
    const char *when;
};

/* Replaces the finding's summary, timeline and trees. */
void sd_show_program_crash(struct sd_crash_trees *crash_trees, const struct sd_program_crash *crash,
                           struct sd_finding *finding, struct sd_arena *arena);

/* The system call, the process and, if it is known, the place in the program. */
const char *sd_call_origin_text(const struct sd_recorded *recorded, struct sd_arena *arena);

#endif
