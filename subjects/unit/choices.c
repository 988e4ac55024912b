/* subjects/unit/choices.c: runs a unit with choices, and keeps its history.
 *
 * CHO1  `recover` is told the calls that have started, less those that an earlier crash has undone.
 * CHO2  Once `resume` has said how many have taken effect, the others run again, and then the last
 *       once more. They do not depend on the calls to come, which workloads do not share. */
#include "subjects/unit/choices.h"

#include "oracle/oracle.h"
#include "sim/machine/choices.h"
#include "sim/machine/injection.h"
#include "subjects/unit/binding.h"
#include "subjects/unit/profile.h"
#include "subjects/unit/recover.h"

#include <assert.h>

/* A list, the newest first. */
struct past {
    struct sd_call line;
    struct sundew_call call;
    const struct past *earlier;
};

struct reference {
    const struct past *last;
    size_t started;
    bool has_met_error;
    bool has_failed;  /* The last call has reported an error, so it counts as never returned. */
    bool has_stopped; /* After a crash line, `resume` has said to, so nothing more runs. */
};

struct outcome {
    struct sd_unit_outcome judged; /* First, for the judge. */
    struct reference resumed;
};

static const struct sd_port *port_of(void *state)
{
    return &((const struct sd_target *)state)->port;
}

/* ---- Calls ---- */

static const char *lacks(void *state, const struct sd_call *call)
{
    struct sd_error ignored;
    if (!sd_port_supports(port_of(state), call->op))
        return sd_op_name(call->op);
    bool is_known =
        call->op != SD_RUN ||
        sd_choices_resolve(port_of(state)->unit, call, &(struct sundew_call){0}, &ignored) == SD_OK;
    return is_known ? NULL : call->target;
}

static struct sd_problem start(void *state, void *reference, struct sd_log *log,
                               struct sd_arena *arena)
{
    *(struct reference *)reference = (struct reference){0};
    return sd_unit_set_up(port_of(state), log, arena);
}

static struct sd_problem run(const struct sd_port *port, struct reference *reference,
                             const struct sd_call *line, struct sd_arena *arena, int64_t *result)
{
    struct past *past = SD_NEW(arena, struct past, 1);
    struct sd_error err;
    enum sd_status status = sd_choices_resolve(port->unit, line, &past->call, &err);
    assert(status == SD_OK); /* `lacks` has said so. */
    past->line = sd_call_keep(*line, arena);
    past->earlier = reference->last;
    reference->last = past;
    reference->started++;
    sd_run.stamp = line->stamp;
    *result = sd_drive_choice(port, &past->call);
    return sd_unit_problem(*result, past->call.name, arena);
}

static struct sd_problem step(void *state, void *opaque, const struct sd_call *step,
                              struct sd_effect *effect, struct sd_arena *arena)
{
    struct reference *reference = opaque;
    if (reference->has_stopped)
        return (struct sd_problem){0};
    sd_injector.has_struck = reference->has_met_error; /* An earlier error may be the cause too. */
    struct sd_problem problem = run(port_of(state), reference, step, arena, &effect->result);
    reference->has_met_error = sd_injector.has_struck;
    reference->has_failed = effect->is_final = sd_injector.is_reported;
    return problem;
}

static void move(void *opaque, struct sd_arena *arena)
{
    struct reference *reference = opaque;
    for (const struct past **link = &reference->last; *link;) {
        struct past *past = sd_arena_copy(arena, *link, sizeof *past);
        past->line = sd_call_keep(past->line, arena);
        *link = past;
        link = &past->earlier;
    }
}

/* ---- Recovery ---- */

/* CHO1 */
static void tell(const struct reference *reference, struct sd_arena *arena)
{
    struct sundew_call *calls = SD_NEW(arena, struct sundew_call, reference->started);
    const struct past *past = reference->last;
    for (size_t i = reference->started; i-- > 0; past = past->earlier)
        calls[i] = past->call;
    sd_unit_history.calls = calls;
}

static struct sd_problem run_recover(const struct sd_port *port, const struct reference *reference,
                                     size_t returned, struct sd_arena *arena)
{
    tell(reference, arena);
    sd_run.stamp = SD_RECOVERY_STAMP;
    return sd_unit_problem(sd_drive_unit_recover(port, reference->started, returned), "recovery",
                           arena);
}

static struct reference undo(struct reference reference, size_t stop)
{
    for (; reference.started > stop; reference.started--)
        reference.last = reference.last->earlier;
    reference.has_met_error = reference.has_failed = false;
    return reference;
}

/* CHO2. Returns how many it has listed. */
static size_t list_later_calls(const struct reference *crashed, size_t stop,
                               struct sd_call lines[SD_LATER_OPERATION_LIMIT])
{
    size_t count = SD_MIN(crashed->started - stop, (size_t)SD_LATER_OPERATION_LIMIT - 1);
    for (size_t i = 0; i < count; i++)
        lines[i] = undo(*crashed, stop + i + 1).last->line;
    if (crashed->last)
        lines[count++] = crashed->last->line;
    for (size_t i = 0; i < count; i++)
        lines[i].stamp = SD_RECOVERY_STAMP + 1 + (uint32_t)i;
    return count;
}

static void go_on(const struct sd_port *port, const struct reference *crashed, enum sd_depth depth,
                  struct sd_log *log, struct sd_arena *arena, struct outcome *outcome)
{
    struct sd_call lines[SD_LATER_OPERATION_LIMIT];
    struct reference reference = outcome->resumed;
    size_t count = list_later_calls(crashed, reference.started, lines);
    struct sd_problem problem = {0};
    struct sd_later_steps *later = NULL;
    if (depth != SD_AND_PROBE)
        later = outcome->judged.later = sd_unit_later_steps(log, arena);
    if (depth == SD_AND_LATER_STEPS)
        count = SD_MIN(count, (size_t)SD_CRASHED_OPERATION_LIMIT);
    for (size_t i = 0; i < count && !problem.kind; i++) {
        bool is_logged = later && i < SD_CRASHED_OPERATION_LIMIT;
        size_t first = is_logged ? log->events.count : 0;
        sd_record_start(is_logged ? log : NULL);
        problem = run(port, &reference, &lines[i], arena, &(int64_t){0});
        sd_record_stop();
        if (problem.kind)
            problem.text = sd_arena_format(arena, "%s, when %s runs after recovery", problem.text,
                                           reference.last->call.name);
        else if (is_logged)
            later->items[later->count++] = (struct sd_later_step){
                .first = first,
                .end = log->events.count,
                .reference = sd_arena_copy(arena, &reference, sizeof reference),
                .call = reference.last->line,
                .is_last_step = true};
    }
    if (!problem.kind && depth != SD_AND_LATER_STEPS && count > 0) {
        problem = run_recover(port, &reference, reference.started, arena);
        if (problem.kind)
            problem.text = sd_arena_format(arena, "%s, when recovery runs again after a later %s",
                                           problem.text, reference.last->call.name);
    }
    problem.is_later = problem.kind != SD_NO_PROBLEM;
    if (problem.kind && later)
        later->count = 0; /* A crash in them would only meet it again. */
    outcome->judged.problem = problem;
}

static const void *recover(void *state, const struct sd_position *position, enum sd_depth depth,
                           struct sd_log *log, struct sd_arena *arena)
{
    const struct sd_port *port = port_of(state);
    const struct reference *reference = position->reference;
    size_t returned =
        reference->started - (position->occasion == SD_CRASH_WITHIN_STEP || reference->has_failed);
    struct outcome *outcome = SD_NEW(arena, struct outcome, 1);
    struct sd_problem *problem = &outcome->judged.problem;
    size_t stop = SUNDEW_STOP;
    outcome->resumed.has_stopped = true;
    if (reference->has_stopped)
        return outcome;
    sd_record_start(log);
    *problem = run_recover(port, reference, returned, arena);
    if (!problem->kind && port->unit->resume)
        stop = sd_unit_ask_stop(port, reference->started, returned, arena, problem);
    sd_record_stop();
    if (stop == SUNDEW_STOP)
        return outcome;
    outcome->resumed = undo(*reference, stop);
    if (depth != SD_BOOT_ONLY)
        go_on(port, reference, depth, log, arena, outcome);
    return outcome;
}

static struct sd_problem adopt(void *state, void *reference, const void *opaque,
                               struct sd_arena *arena)
{
    (void)state, (void)arena;
    const struct outcome *outcome = opaque;
    *(struct reference *)reference = outcome->resumed;
    return outcome->judged.problem;
}

/* ---- The binding ---- */

static const struct sd_harness harness = {.reference_size = sizeof(struct reference),
                                          .lacks = lacks,
                                          .start = start,
                                          .start_is_durable = true,
                                          .call = sd_unit_call,
                                          .step = step,
                                          .recover = recover,
                                          .tells_recovery = true,
                                          .later_steps = sd_unit_outcome_steps,
                                          .adopt = adopt,
                                          .move = move};

static bool claims(const struct sd_target *target)
{
    return target->port.unit && target->port.unit->choices;
}

static void *open_state(struct sd_target *target)
{
    return target;
}

const struct sd_code_binding sd_choices_binding = {.profile = &sd_unit_profile,
                                                   .harness = &harness,
                                                   .judge = &sd_unit_judge,
                                                   .claims = claims,
                                                   .configure = sd_unit_configure,
                                                   .open = open_state};
