#include "subjects/unit/subject.h"

#include "sim/machine/choices.h"
#include "subjects/simulator/plan.h"
#include "subjects/simulator/smaller.h"
#include "subjects/unit/binding.h"
#include "subjects/unit/choices.h"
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

static enum sd_status choose_operations(struct sd_target *target,
                                        const struct sd_plan_request *request, struct sd_plan *plan,
                                        struct sd_arena *arena, struct sd_error *err)
{
    (void)arena;
    if (request->seq || request->bounds || plan->threads || plan->files.count > 0 ||
        plan->setup.calls.count > 0)
        return sd_fail(
            err, SD_EINPUT,
            "a unit lists its own operations, so --seq, --threads, --bounds, --workload and --setup do not apply; for a deeper check, add operations to it or give --crashes 2, or make them choices (sundew/unit.h)");
    sd_plan_unit(plan, target->port.unit, target->port.image.spawns);
    return SD_OK;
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
    .choose_workloads = choose_operations,
    .describe_going_on = describe_going_on,
    .no_call = "the unit has no operation, so nothing was checked",
    .no_effect = "no operation stores to the device, so no crash could change anything",
    .no_fuzzing =
        "a unit lists its own operations, so there is nothing to fuzz; use `sundew check`, or make them choices (sundew/unit.h)",
};

/* ---- With choices ---- */

enum {
    DEFAULT_SEQ = 2 /* What one call leaves to the next is half of what a unit can get wrong. */
};

static enum sd_status choose_sequences(struct sd_target *target,
                                       const struct sd_plan_request *request, struct sd_plan *plan,
                                       struct sd_arena *arena, struct sd_error *err)
{
    (void)arena, (void)err;
    if (request->bounds || plan->files.count > 0)
        return SD_OK;
    plan->seq = request->seq ? plan->seq : DEFAULT_SEQ;
    plan->bounds.name = "the unit's choices, after a durable set-up";
    SD_EACH(run, target->port.domain.runs)
        SD_PUSH(plan->bounds.operations,
                (struct sd_operation){.kind = SD_LITERAL_CALLS, .calls = run, .call_count = 1});
    return SD_OK;
}

static enum sd_status vet(const struct sd_target *target, const struct sd_call *call,
                          struct sd_error *err)
{
    if (call->op == SD_RUN)
        return sd_choices_resolve(target->port.unit, call, &(struct sundew_call){0}, err);
    if (sd_port_supports(&target->port, call->op))
        return SD_OK;
    return sd_fail(err, SD_EINPUT,
                   "a unit has no call %s; it has run lines, and with resume also crash lines",
                   sd_op_name(call->op));
}

static const char *describe_resuming(struct sd_target *target, struct sd_arena *arena)
{
    if (!target->port.unit->resume)
        return "no operation runs after a recovery, since the unit has no resume (see sundew/unit.h)";
    return sd_arena_format(
        arena,
        "after a recovery the operations that it has undone run again, and the last once more, unless resume says to stop%s",
        target->settings.crashes > 1 ? ", and one crash of a row may strike the first two" : "");
}

const struct sd_code_subject sd_choices_subject = {
    .binding = &sd_choices_binding,
    .shrinking = sd_smaller_calls,
    .start_call = "set-up",
    .start_title = "set-up",
    .choose_workloads = choose_sequences,
    .vet = vet,
    .describe_going_on = describe_resuming,
    .no_effect = "no operation stores to the device, so no crash could change anything",
};
