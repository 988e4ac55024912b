#include "subjects/unit/subject.h"

#include "subjects/unit/binding.h"
#include "subjects/unit/recover.h"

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

static struct sd_readiness readiness_of(struct sd_target *target)
{
    struct sd_readiness readiness = sd_unit_readiness(&target->port);
    free(readiness.traits);
    readiness.traits = NULL;
    return readiness;
}

static const char *describe_going_on(struct sd_target *target, struct sd_arena *arena)
{
    static const char *const occasions[] = {
        [SD_HAS_RESUME] = "unless resume says to stop",
        [SD_REBUILDS_MEMORY] = "where it is clear which is next",
        [SD_MAY_ONLY_ASSERT] =
            "only where recover has stored to the device and it is clear which is next (see resume in sundew/unit.h)"};
    enum sd_readiness_kind kind = readiness_of(target).kind;
    if (kind == SD_STARTS_THREADS)
        return "no operation runs after a recovery, since the unit starts threads and has no resume";
    if (kind == SD_NOT_READY)
        return "no operation runs after a recovery, since they go differently even after one from a clean stop (see resume in sundew/unit.h)";
    const char *crashes =
        target->settings.crashes > 1
            ? sd_arena_format(arena, ", and one crash of a row may strike the first %d",
                              SD_CRASHED_OPERATION_LIMIT)
            : "";
    return sd_arena_format(arena, "up to %d operations run after a recovery, %s%s",
                           SD_LATER_OPERATION_LIMIT, occasions[kind], crashes);
}

/* Nothing shrinks, since a unit's recovery counts on the order of its operations. */
const struct sd_code_subject sd_unit_subject = {
    .binding = &sd_unit_binding,
    .start_call = "set-up",
    .start_title = "set-up",
    .describe_going_on = describe_going_on,
    .no_call = "the unit has no operation, so nothing was checked",
    .no_effect = "no operation stores to the device, so no crash could change anything",
    .no_fuzzing =
        "a unit lists its own operations, so there is nothing to fuzz; use `sundew check`",
};
