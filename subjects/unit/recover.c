#include "subjects/unit/recover.h"

#include "oracle/oracle.h"

#include <assert.h>

struct recovery {
    const struct sd_port *port;
    const struct sd_readiness *readiness;
    size_t started;
    size_t returned;
    struct sd_arena *arena;
    struct sd_unit_outcome *outcome;
};

struct sd_problem sd_unit_problem(int64_t result, const char *what, struct sd_arena *arena)
{
    if (result == 0)
        return (struct sd_problem){0};
    return sd_problem(arena, SD_FAULT, "no-return", "%s does not return", what);
}

/* ---- Where to go on. Each gives a stop, or SUNDEW_STOP. ---- */

size_t sd_unit_ask_stop(const struct sd_port *port, size_t started, size_t returned,
                        struct sd_arena *arena, struct sd_problem *problem)
{
    size_t stop = SUNDEW_STOP;
    *problem =
        sd_unit_problem(sd_drive_unit_resume(port, started, returned, &stop), "resume", arena);
    sd_problem_place(problem, "in resume", arena);
    if (!problem->kind && stop != SUNDEW_STOP && stop > started)
        *problem = sd_problem(arena, SD_PORT_ERROR, "resumes-too-late",
                              "resume returns %zu, but only %zu operation%s had started", stop,
                              started, sd_plural(started));
    return problem->kind ? SUNDEW_STOP : stop;
}

/* The interrupted operation may have done all of its work, a part or none. It counts as done, or
 * runs again, only if `recover` can vouch for that, or if a wrong guess is known to do no harm. */
static size_t infer_stop(const struct recovery *recovery)
{
    static const enum sd_miscount grounds[] = {SD_MISCOUNT_REJECTED, SD_MISCOUNT_HARMLESS};
    if (recovery->returned > recovery->readiness->sure_count)
        return SUNDEW_STOP;
    if (recovery->started == recovery->returned)
        return recovery->returned;
    struct sd_operation_traits traits = recovery->readiness->traits[recovery->returned];
    for (size_t i = 0; i < SD_COUNT(grounds); i++) {
        if (traits.if_left_out == grounds[i] && sd_unit_accepts(recovery->port, recovery->started))
            return recovery->started;
        if (traits.if_repeated == grounds[i] && sd_unit_accepts(recovery->port, recovery->returned))
            return recovery->returned;
    }
    return SUNDEW_STOP;
}

/* ---- Going on ---- */

static bool run_operation(const struct recovery *recovery, size_t index, struct sd_log *log)
{
    const char *name = recovery->port->unit->operations[index].name;
    struct sd_problem *problem = &recovery->outcome->problem;
    sd_record_start(log);
    int64_t result = sd_unit_run(recovery->port, index);
    sd_record_stop();
    *problem = sd_unit_problem(result, name, recovery->arena);
    if (problem->kind)
        problem->text = sd_arena_format(recovery->arena, "%s, when %s runs after recovery",
                                        problem->text, name);
    return !problem->kind;
}

struct sd_later_steps *sd_unit_later_steps(const struct sd_log *log, struct sd_arena *arena)
{
    assert(log); /* Only a depth that comes with one asks for this. */
    struct sd_later_steps *later = SD_NEW(arena, struct sd_later_steps, 1);
    later->recovery_end = log->events.count;
    later->items = SD_NEW(arena, struct sd_later_step, SD_CRASHED_OPERATION_LIMIT);
    return later;
}

/* Returns the index of the operation after them. */
static size_t run_logged_operations(const struct recovery *recovery,
                                    struct sd_operation_range range, struct sd_log *log)
{
    struct sd_later_steps *later = sd_unit_later_steps(log, recovery->arena);
    recovery->outcome->later = later;
    size_t index = range.first;
    for (; index < range.end && later->count < SD_CRASHED_OPERATION_LIMIT; index++) {
        size_t first = log->events.count;
        if (!run_operation(recovery, index, log))
            break;
        const struct sd_unit_reference reference = {.started = index + 1};
        later->items[later->count++] = (struct sd_later_step){
            .first = first,
            .end = log->events.count,
            .reference = sd_arena_copy(recovery->arena, &reference, sizeof reference),
            .call = {.op = SD_RUN,
                     .target = recovery->port->unit->operations[index].name,
                     .stamp = (uint32_t)index + 1},
            .is_last_step = true};
    }
    return index;
}

static void recover_again(const struct recovery *recovery, struct sd_operation_range range)
{
    struct sd_problem *problem = &recovery->outcome->problem;
    sd_run.stamp = SD_RECOVERY_STAMP;
    *problem = sd_unit_problem(sd_drive_unit_recover(recovery->port, range.end, range.end),
                               "recovery", recovery->arena);
    if (problem->kind && range.first == range.end)
        problem->text =
            sd_arena_format(recovery->arena, "%s, when recovery runs again", problem->text);
    else if (problem->kind)
        problem->text =
            sd_arena_format(recovery->arena, "%s, when recovery runs again after a later %s",
                            problem->text, recovery->port->unit->operations[range.end - 1].name);
}

static void go_on(const struct recovery *recovery, size_t stop, enum sd_depth depth,
                  struct sd_log *log)
{
    struct sd_problem *problem = &recovery->outcome->problem;
    struct sd_operation_range range = sd_operations_after(recovery->readiness, stop);
    size_t index = range.first;
    if (depth != SD_AND_PROBE && !range.is_second_pass)
        index = run_logged_operations(recovery, range, log);
    if (depth == SD_AND_LATER_STEPS)
        return;
    for (; index < range.end && !problem->kind; index++)
        run_operation(recovery, index, NULL);
    if (!problem->kind && !range.is_second_pass)
        recover_again(recovery, range);
    problem->is_later = problem->kind != SD_NO_PROBLEM;
    if (problem->kind && recovery->outcome->later)
        recovery->outcome->later->count = 0; /* A crash in them would only meet it again. */
}

static bool has_store(const struct sd_log *log, size_t first)
{
    for (size_t i = first; i < log->events.count; i++) {
        if (sd_is_store(&log->events.items[i]))
            return true;
    }
    return false;
}

const void *sd_unit_recover(void *state, const struct sd_position *position, enum sd_depth depth,
                            struct sd_log *log, struct sd_arena *arena)
{
    struct sd_unit_state *unit = state;
    enum sd_readiness_kind kind = unit->readiness.kind;
    const struct sd_unit_reference *reference = position->reference;
    size_t started = reference->started;
    bool is_cut = position->occasion == SD_CRASH_WITHIN_STEP || reference->has_failed;
    const struct recovery recovery = {.port = unit->port,
                                      .readiness = &unit->readiness,
                                      .started = started,
                                      .returned = is_cut ? started - 1 : started,
                                      .arena = arena,
                                      .outcome = SD_NEW(arena, struct sd_unit_outcome, 1)};
    struct sd_problem *problem = &recovery.outcome->problem;
    if (!log && kind == SD_MAY_ONLY_ASSERT) {
        log = &unit->own_log;
        log->arena = arena;
        log->events.count = 0;
    }
    size_t first = log ? log->events.count : 0;
    size_t stop = SUNDEW_STOP;
    sd_run.stamp = SD_RECOVERY_STAMP;
    sd_record_start(log);
    *problem = sd_unit_problem(sd_drive_unit_recover(unit->port, started, recovery.returned),
                               "recovery", arena);
    if (!problem->kind && kind == SD_HAS_RESUME)
        stop = sd_unit_ask_stop(unit->port, started, recovery.returned, arena, problem);
    sd_record_stop();
    if (problem->kind || depth == SD_BOOT_ONLY)
        return recovery.outcome;
    if (kind == SD_REBUILDS_MEMORY || (kind == SD_MAY_ONLY_ASSERT && has_store(log, first)))
        stop = infer_stop(&recovery);
    if (stop != SUNDEW_STOP)
        go_on(&recovery, stop, depth, log);
    return recovery.outcome;
}
