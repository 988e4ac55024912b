#include "subjects/kv/binding.h"

#include "models/reference/keys.h"
#include "oracle/oracle.h"
#include "sim/machine/injection.h"
#include "subjects/kv/profile.h"
#include "subjects/simulator/plan.h"

#include <errno.h>
#include <string.h>

enum {
    KEY_EFFORT = 200 /* Each key is read in every round of the probe, and deleted. */
};

struct state {
    const struct sd_port *port;
    bool lacks_commit; /* In the last clean shutdown. */
};

static const struct sd_port *port_of(void *state)
{
    return ((const struct state *)state)->port;
}

/* ---- Calls and steps ---- */

static const char *lacks(void *state, const struct sd_call *call)
{
    return sd_port_supports(port_of(state), call->op) ? NULL : sd_op_name(call->op);
}

static struct sd_problem start(void *state, void *reference, struct sd_log *log,
                               struct sd_arena *arena)
{
    sd_record_start(log);
    struct sd_problem problem = sd_kv_start(port_of(state), reference, arena);
    sd_record_stop();
    return problem;
}

size_t sd_kv_steps(const struct sd_key_reference *reference, const struct sd_call *call,
                   struct sd_call steps[SD_STEP_LIMIT])
{
    size_t count = 0;
    if (call->op == SD_REMOUNT && reference->has_uncommitted)
        steps[count++] = (struct sd_call){.op = SD_COMMIT, .stamp = call->stamp};
    steps[count++] = *call;
    return count;
}

static struct sd_problem call(void *state, void *reference, const struct sd_call *call,
                              struct sd_stepper stepper, int64_t *result, struct sd_arena *arena)
{
    (void)state, (void)arena;
    struct sd_call steps[SD_STEP_LIMIT];
    size_t count = sd_kv_steps(reference, call, steps);
    bool goes_on = true;
    for (size_t i = 0; i < count && goes_on; i++)
        goes_on = stepper.make(stepper.context, &steps[i],
                               i + 1 == count ? SD_LAST_STEP : SD_EARLY_STEP, result);
    return (struct sd_problem){0};
}

/* The shrinker and the fuzzer, whose options may change the limits, can leave them. */
static bool admits(void *state, const void *reference, const struct sd_call *step)
{
    (void)reference;
    struct sd_error ignored;
    return (step->op != SD_FIRST_OPEN || step->stamp == 1 + sd_injector.count) &&
           sd_key_limits_check(port_of(state)->domain.keys, step, &ignored) == SD_OK;
}

static bool has_doubts(const struct sd_key_map *map)
{
    SD_EACH(entry, *map) {
        if (entry->value->other)
            return true;
    }
    return false;
}

/* A store may refuse to be read, and by KV3 its list may disagree with its gets. Any other wrong
 * answer is left for the check of the running store. */
static bool can_be_read(const struct sd_port *port, const struct sd_key_reference *reference,
                        struct sd_arena *arena)
{
    struct sd_key_map found;
    const struct sd_aside aside = sd_step_aside();
    const struct sd_problem problem = sd_kv_read(port, &reference->live, arena, &found);
    sd_step_back(&aside);
    if (problem.kind != SD_UNREADABLE)
        return true;
    if (strcmp(problem.name, "unlisted") == 0 || strcmp(problem.name, "listed-but-absent") == 0)
        return !has_doubts(&reference->live);
    return strcmp(problem.name, "get-fails") != 0 && strcmp(problem.name, "iterate-fails") != 0;
}

/* After an injected error, the workload ends where the store cannot be closed, opened or read. */
static struct sd_problem follow_error(const struct sd_port *port,
                                      struct sd_key_reference *reference,
                                      const struct sd_call *step, struct sd_problem problem,
                                      struct sd_effect *effect, struct sd_arena *arena)
{
    if (problem.kind == SD_UNMOUNTABLE) {
        effect->result = -EIO;
        effect->is_final = true;
        return (struct sd_problem){0};
    }
    reference->is_degraded = sd_injector.has_struck || step->op != SD_REMOUNT;
    effect->is_final =
        !problem.kind && reference->is_degraded && !can_be_read(port, reference, arena);
    return problem;
}

static struct sd_problem step(void *state, void *opaque, const struct sd_call *step,
                              struct sd_effect *effect, struct sd_arena *arena)
{
    struct sd_key_reference *reference = opaque;
    const struct sd_key_reference before = *reference;
    struct sd_problem problem = sd_kv_step(port_of(state), reference, step, arena, &effect->result);
    if (sd_injector.has_struck || reference->is_degraded)
        problem = follow_error(port_of(state), reference, step, problem, effect, arena);
    /* The probe goes by the keys, and by the last of them. */
    effect->changes_recovery =
        reference->live.count != before.live.count || reference->last_key != before.last_key;
    effect->changes_reference = reference->live.items != before.live.items;
    effect->may_show_later = reference->has_uncommitted != before.has_uncommitted;
    return problem;
}

/* ---- Outcomes ---- */

static const void *inspect(void *state, const struct sd_position *position, struct sd_arena *arena)
{
    const struct sd_key_reference *reference = position->reference;
    struct sd_kv_outcome *outcome = SD_NEW(arena, struct sd_kv_outcome, 1);
    outcome->early = sd_kv_read(port_of(state), &reference->live, arena, &outcome->found);
    return outcome;
}

static struct sd_problem shut_down(void *opaque, const void *last, struct sd_arena *arena)
{
    struct state *state = opaque;
    struct sd_key_reference reference = *(const struct sd_key_reference *)last;
    struct sd_problem problem = {0};
    if (reference.has_uncommitted)
        problem = sd_kv_step(state->port, &reference,
                             &(struct sd_call){.op = SD_COMMIT, .stamp = sd_run.stamp}, arena,
                             &(int64_t){0});
    state->lacks_commit = reference.has_uncommitted;
    if (!problem.kind)
        problem = sd_kv_close(state->port, arena);
    if (reference.is_degraded && problem.kind == SD_UNMOUNTABLE)
        problem.kind = SD_NO_PROBLEM;
    return problem;
}

static const void *recover(void *opaque, const struct sd_position *position, enum sd_depth depth,
                           struct sd_log *log, struct sd_arena *arena)
{
    const struct state *state = opaque;
    const struct sd_key_reference *reference = position->reference;
    struct sd_kv_outcome *outcome = SD_NEW(arena, struct sd_kv_outcome, 1);
    outcome->lacks_commit = position->occasion == SD_AFTER_RESTART && state->lacks_commit;
    sd_run.stamp = SD_RECOVERY_STAMP;
    sd_record_start(log);
    outcome->early = sd_kv_open(state->port, arena);
    if (!outcome->early.kind)
        outcome->early = sd_kv_read(state->port, &reference->live, arena, &outcome->found);
    sd_record_stop();
    /* Without a close or a commit, the crash after the call has gone on from this very device. */
    bool is_probed = position->occasion == SD_AFTER_RESTART && !state->port->kv->close &&
                     !reference->has_uncommitted;
    if (!outcome->early.kind && depth != SD_BOOT_ONLY && !is_probed)
        sd_kv_probe(state->port, reference,
                    depth == SD_AND_LATER_STEPS ? SD_KV_FIRST_CALLS : SD_KV_ALL_ROUNDS,
                    depth == SD_AND_PROBE ? NULL : log, arena, outcome);
    return outcome;
}

static const struct sd_later_steps *later_steps(const void *outcome)
{
    return ((const struct sd_kv_outcome *)outcome)->later;
}

static struct sd_problem adopt(void *state, void *reference, const void *opaque,
                               struct sd_arena *arena)
{
    (void)state;
    const struct sd_kv_outcome *outcome = opaque;
    if (!outcome->early.kind)
        sd_key_reference_adopt(reference, outcome->found, arena);
    return outcome->early;
}

static void move(void *reference, struct sd_arena *arena)
{
    sd_key_reference_move(reference, arena);
}

static uint64_t probe_effort(const void *reference)
{
    return KEY_EFFORT * (((const struct sd_key_reference *)reference)->live.count + 1);
}

static const struct sd_harness harness = {.reference_size = sizeof(struct sd_key_reference),
                                          .lacks = lacks,
                                          .start = start,
                                          .start_is_durable = true,
                                          .call = call,
                                          .step = step,
                                          .recover = recover,
                                          .later_steps = later_steps,
                                          .admits = admits,
                                          .inspect = inspect,
                                          .shut_down = shut_down,
                                          .adopt = adopt,
                                          .move = move,
                                          .probe_effort = probe_effort};

/* ---- The binding ---- */

static bool claims(const struct sd_target *target)
{
    return target->port.kv != NULL;
}

static enum sd_status configure(struct sd_target *target, const char *contract,
                                struct sd_error *err)
{
    return sd_take_symbol(target, contract, "a key-value store declares its own durability", err);
}

static void *open_state(struct sd_target *target)
{
    struct state *state = sd_alloc(sizeof *state);
    state->port = &target->port;
    return state;
}

const struct sd_code_binding sd_kv_binding = {.profile = &sd_kv_profile,
                                              .harness = &harness,
                                              .judge = &sd_kv_judge,
                                              .claims = claims,
                                              .configure = configure,
                                              .open = open_state,
                                              .close = free};
