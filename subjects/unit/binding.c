#include "subjects/unit/binding.h"

#include "base/digest.h"
#include "sim/machine/injection.h"
#include "sim/machine/unit.h"
#include "subjects/simulator/plan.h"
#include "subjects/unit/profile.h"
#include "subjects/unit/recover.h"

static const struct sd_port *port_of(void *state)
{
    return ((const struct sd_unit_state *)state)->port;
}

static const char *lacks(void *state, const struct sd_call *call)
{
    const struct sd_port *port = port_of(state);
    if (!sd_port_supports(port, call->op))
        return sd_op_name(call->op);
    return call->op == SD_RUN && !sd_unit_operation(port->unit, call->target) ? call->target : NULL;
}

struct sd_problem sd_unit_set_up(const struct sd_port *port, struct sd_log *log,
                                 struct sd_arena *arena)
{
    sd_run.stamp = 0;
    sd_record_start(log);
    struct sd_problem problem = sd_unit_problem(sd_drive_unit_setup(port), "set-up", arena);
    sd_record_stop();
    return problem;
}

static struct sd_problem start(void *state, void *reference, struct sd_log *log,
                               struct sd_arena *arena)
{
    struct sd_unit_state *unit = state;
    if (!unit->is_surveyed)
        unit->readiness = sd_unit_readiness(unit->port);
    unit->is_surveyed = true;
    *(struct sd_unit_reference *)reference = (struct sd_unit_reference){0};
    return sd_unit_set_up(unit->port, log, arena);
}

struct sd_problem sd_unit_call(void *state, void *reference, const struct sd_call *call,
                               struct sd_stepper stepper, int64_t *result, struct sd_arena *arena)
{
    (void)state, (void)reference, (void)arena;
    stepper.make(stepper.context, call, SD_LAST_STEP, result);
    return (struct sd_problem){0};
}

static struct sd_problem step(void *state, void *reference, const struct sd_call *step,
                              struct sd_effect *effect, struct sd_arena *arena)
{
    sd_run.stamp = step->stamp;
    struct sd_unit_reference *progress = reference;
    progress->started++;
    sd_injector.has_struck = progress->has_met_error; /* An earlier error may be the cause too. */
    effect->result = sd_drive_unit_operation(port_of(state), step->target);
    progress->has_met_error = sd_injector.has_struck;
    progress->has_failed = effect->is_final = sd_injector.is_reported;
    return sd_unit_problem(effect->result, step->target, arena);
}

const struct sd_later_steps *sd_unit_outcome_steps(const void *outcome)
{
    return ((const struct sd_unit_outcome *)outcome)->later;
}

/* Whether recovery, after all the operations, so much as looks at memory. */
static bool recovery_looks(const struct sundew_unit *unit)
{
    if (!unit->recover)
        return false;
    struct sd_mark mark = sd_memory_mark();
    size_t count = 0;
    while (unit->operations[count].name)
        count++;
    sd_memory_seal();
    sd_run_call((sd_function *)unit->recover, (uintptr_t)sd_address(SD_DEVICE_START),
                sd_memory.device_size, count, count);
    bool looks = sd_run.fault.kind != SD_NO_FAULT;
    sd_run.fault.kind = SD_NO_FAULT;
    sd_memory_rollback(&mark);
    return looks;
}

static void diagnose(void *state, const void *reference, bool has_effect,
                     struct sd_diagnostics *diagnostics)
{
    (void)reference;
    const struct sd_port *port = port_of(state);
    if (!has_effect && !recovery_looks(port->unit))
        sd_diagnostics_add(diagnostics, (struct sd_diagnostic){.kind = SD_NO_RECOVERY});
}

/* ---- Threads. A unit that starts some makes its operations as the one client of a section. ----
 */

static void drive(void *state, struct sd_history_entry *returned)
{
    returned->result = sd_drive_unit_operation(port_of(state), returned->step->step.target);
}

/* Recovery is told how far the client has come, at the strictest. */
static void stand_at(void *state, void *reference, const struct sd_thread_history *history,
                     struct sd_history_span *span)
{
    (void)state;
    size_t position = span->latest;
    if (position > span->earliest + 1 && !history->entries.items[position - 1].is_return)
        position--;
    *span = (struct sd_history_span){.earliest = position,
                                     .latest = position,
                                     .follows_return = position % 2 == 0,
                                     .judged_at = position};
    ((struct sd_unit_reference *)reference)->started = (position + 1) / 2;
}

static XXH128_hash_t identify(void *state, const struct sd_thread_history *history,
                              const struct sd_history_span *span)
{
    (void)state, (void)history;
    return SD_DIGEST(span->latest);
}

static const struct sd_thread_harness threads = {
    .drive = drive, .stand_at = stand_at, .identify = identify};

static const struct sd_harness harness = {.reference_size = sizeof(struct sd_unit_reference),
                                          .lacks = lacks,
                                          .start = start,
                                          .start_is_durable = true,
                                          .call = sd_unit_call,
                                          .step = step,
                                          .recover = sd_unit_recover,
                                          .tells_recovery = true,
                                          .threads = &threads,
                                          .later_steps = sd_unit_outcome_steps,
                                          .diagnose = diagnose};

/* ---- The judge ---- */

static struct sd_problem judge(void *state, const struct sd_position *position, const void *outcome,
                               struct sd_space *space, struct sd_arena *arena)
{
    (void)state, (void)position, (void)space, (void)arena;
    return ((const struct sd_unit_outcome *)outcome)->problem;
}

/* Recovery is told of every return, and may hold any against a state. */
static bool promises(void *state, const void *reference, const struct sd_call *step)
{
    (void)state, (void)reference, (void)step;
    return true;
}

const struct sd_judge sd_unit_judge = {
    .judge = judge, .promises = promises, .grouping = SD_BY_CAUSE};

/* ---- The binding ---- */

static bool claims(const struct sd_target *target)
{
    return target->port.unit != NULL;
}

enum sd_status sd_unit_configure(struct sd_target *target, const char *contract,
                                 struct sd_error *err)
{
    return sd_take_symbol(target, contract, "a unit judges itself", err);
}

static void *open_state(struct sd_target *target)
{
    struct sd_unit_state *unit = sd_alloc(sizeof *unit);
    unit->port = &target->port;
    return unit;
}

static void close_state(void *state)
{
    struct sd_unit_state *unit = state;
    free(unit->readiness.traits);
    sd_log_free(&unit->own_log);
    free(unit);
}

const struct sd_code_binding sd_unit_binding = {.profile = &sd_unit_profile,
                                                .harness = &harness,
                                                .judge = &sd_unit_judge,
                                                .claims = claims,
                                                .configure = sd_unit_configure,
                                                .open = open_state,
                                                .close = close_state,
                                                .always_goes_on = true};
