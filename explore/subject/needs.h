/* explore/subject/needs.h: tells apart failures that blame no line.
 *
 * Where each sync must work out what to save, an update that it leaves out loses no store. All such
 * bugs show at the write that commits, and many get the same thing wrong. What differs is the calls
 * that they take. A failure's *needs* are the kinds of call since its workload last synced all.
 *
 * NEED1  A failure is taken for one that looks like it only if it has all of that one's needs.
 * NEED2  So a workload that is not shrunk can only pass for more, and never looks new in vain. */
#ifndef SD_EXPLORE_SUBJECT_NEEDS_H
#define SD_EXPLORE_SUBJECT_NEEDS_H

#include "oracle/finding.h"

/* Of a failure in the last of the first `call_count` calls. They are sorted names of calls, with
 * "-directory" added for a sync or a rename of one. A rename or link also counts with "-across" if
 * it leaves its directory, and with "-over" if its new name is taken. None under a contract that
 * orders its calls. */
struct sd_words sd_needs_of(const struct sd_settings *settings, const struct sd_workload *workload,
                            size_t call_count, struct sd_arena *arena);

/* NEED1 */
bool sd_needs_include(const struct sd_words *needs, const struct sd_words *known);

/* Stands for them in a symptom. 0 if there are none. */
uint64_t sd_needs_hash(const struct sd_words *needs);

#endif
