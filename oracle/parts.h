/* oracle/parts.h: a finding and its parts.
 *
 * A *part* has the form of a finding. It stands for the failures of one kind that blame the same
 * stores. The parts that have one cause make a finding, which shows one of them and lists the
 * *symptoms* of all. A baseline judges each part, so that it accepts no more than it lists. */
#ifndef SD_ORACLE_PARTS_H
#define SD_ORACLE_PARTS_H

#include "oracle/report.h"

bool sd_is_same_line(const struct sd_location *a, const struct sd_location *b);

/* By their lines, and their callers' as far as both list them. False if either has no line. */
bool sd_is_same_store(const struct sd_suspect *a, const struct sd_suspect *b);

/* Whether one tested edit, at one place, ends both. */
bool sd_parts_have_one_cure(const struct sd_finding *a, const struct sd_finding *b);

/* Whether they trip the same check in the same way, within a call or after it. */
bool sd_parts_look_alike(const struct sd_finding *a, const struct sd_finding *b);

/* Where no store is lost, its lines say little of its cause, and it matters whether an earlier
 * crash has left something behind. */
static inline bool sd_is_known_by_its_past(const struct sd_finding *part)
{
    return part->clues.lost.count == 0;
}

/* Replaces the report's parts by one finding for each `cause`, in their order. A finding is
 * accepted if all its parts are, and otherwise shows the first that is not. */
void sd_parts_join(struct sd_report *report, struct sd_arena *arena);

/* Undoes that. Further parts come last. */
void sd_parts_split(struct sd_report *report);

#endif
