/* subjects/unit/subject.h: a unit, as the search sees it. */
#ifndef SD_SUBJECTS_UNIT_SUBJECT_H
#define SD_SUBJECTS_UNIT_SUBJECT_H

#include "subjects/simulator/simulator.h"

extern const struct sd_code_subject sd_unit_subject;

/* Makes the unit's operations the one workload. With `spawns`, they run under the scheduler. */
void sd_plan_unit(struct sd_plan *plan, const struct sundew_unit *unit, bool spawns);

#endif
