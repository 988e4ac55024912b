#include "subjects/unit/subject.h"

#include "subjects/unit/binding.h"

void sd_plan_unit(struct sd_plan *plan, const struct sundew_unit *unit, bool spawns)
{
    plan->description = "the unit's operations in order, after a durable set-up";
    SD_PUSH(plan->files, (struct sd_workload){0});
    if (spawns)
        sd_workload_add(&SD_LAST(plan->files), (struct sd_call){.op = SD_THREAD});
    for (const struct sundew_operation *operation = unit->operations; operation->name; operation++)
        sd_workload_add(&SD_LAST(plan->files),
                        (struct sd_call){.op = SD_RUN, .target = operation->name});
}

/* Nothing shrinks, since a unit's recovery counts on the order of its operations. */
const struct sd_code_subject sd_unit_subject = {
    .binding = &sd_unit_binding,
    .start_call = "set-up",
    .start_title = "set-up",
    .no_call = "the unit has no operation, so nothing was checked",
    .no_effect = "no operation stores to the device, so no crash could change anything",
    .no_fuzzing =
        "a unit lists its own operations, so there is nothing to fuzz; use `sundew check`",
};
