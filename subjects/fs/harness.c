/* subjects/fs/harness.c: makes a workload's calls on a port and on the POSIX reference. */
#include "subjects/fs/binding.h"

#include "oracle/failed_step.h"
#include "sim/machine/behaviour.h"
#include "sim/machine/injection.h"

#include <errno.h>

enum {
    FILL_STEP = 256 * 1024,
    ENTRY_EFFORT = 700
};

static const char *lacks(void *state, const struct sd_call *call)
{
    const struct sd_oracle *oracle = &((const struct sd_fs *)state)->oracle;
    const struct sd_port *port = oracle->port;
    if (call->op == SD_THREAD && sd_contract_is_weak(oracle->contract))
        return "a contract for threads";
    if (!sd_port_supports(port, call->op))
        return sd_op_name(call->op);
    if (call->op == SD_BACKGROUND && sd_port_action(port, call->target) == port->actions.count)
        return call->target;
    return NULL;
}

static struct sd_problem start(void *state, void *reference, struct sd_log *log,
                               struct sd_arena *arena)
{
    struct sd_fs *fs = state;
    sd_record_start(log);
    struct sd_problem problem = sd_oracle_start(&fs->oracle, reference, arena);
    sd_record_stop();
    if (problem.kind)
        return problem;
    sd_oracle_learn(&fs->oracle);
    sd_oracle_adopt_stock(&fs->oracle, reference, arena);
    if (fs->starts_empty && fs->oracle.stock_count > 0) {
        sd_record_start(log);
        problem = sd_oracle_remove_stock(&fs->oracle, reference, arena);
        sd_record_stop();
    }
    return problem;
}

/* ---- Calls and steps ---- */

static bool prepare(struct sd_stepper stepper, struct sd_call step, int64_t *result)
{
    return stepper.make(stepper.context, &step, SD_PREPARING_STEP, result);
}

/* Half of what is to go, in whole pages, since metadata takes its share too. */
static uint64_t next_length(uint64_t excess)
{
    uint64_t half = SD_MIN(excess / 2, (uint64_t)FILL_STEP);
    return half >= SD_PAGE ? half - half % SD_PAGE : SD_MIN(excess, (uint64_t)SD_PAGE);
}

/* Writes to a new file until no more than the call's number of bytes are free. */
static struct sd_problem fill(const struct sd_oracle *oracle, const struct sd_call *call,
                              struct sd_stepper stepper, int64_t *result, struct sd_arena *arena)
{
    const struct sd_call open = {.op = SD_OPEN,
                                 .flags = SUNDEW_O_CREAT | SUNDEW_O_TRUNC,
                                 .path = call->path,
                                 .descriptor = " fill",
                                 .stamp = call->stamp};
    struct sd_call write = {.op = SD_WRITE, .descriptor = open.descriptor, .stamp = call->stamp};
    const struct sd_call close = {
        .op = SD_CLOSE, .descriptor = open.descriptor, .stamp = call->stamp};
    bool goes_on = prepare(stepper, open, result);
    for (int64_t written = *result; goes_on && written >= 0; write.offset += (uint64_t)written) {
        struct sundew_space space = {0};
        int64_t status = sd_drive_space(oracle->port, &space);
        if (status != 0)
            return sd_problem(arena, SD_RESULT, "space-fails", "space fails with %s",
                              sd_result_text(arena, status));
        if (space.free <= call->length)
            break;
        write.length = next_length(space.free - call->length);
        if (write.offset + write.length > SD_FILE_SIZE_LIMIT)
            break;
        goes_on = prepare(stepper, write, &written);
    }
    goes_on = goes_on && prepare(stepper, close, &(int64_t){0});
    if (goes_on && oracle->contract->is_unordered && sd_port_supports(oracle->port, SD_SYNC))
        prepare(stepper, (struct sd_call){.op = SD_SYNC, .stamp = call->stamp}, &(int64_t){0});
    return (struct sd_problem){0};
}

static void make_steps(const struct sd_call *call, struct sd_stepper stepper, int64_t *result)
{
    struct sd_call steps[SD_STEP_LIMIT];
    size_t count = sd_call_steps(call, steps);
    for (size_t i = 0; i < count; i++) {
        int64_t own = 0;
        bool goes_on = stepper.make(stepper.context, &steps[i],
                                    i + 1 == count ? SD_LAST_STEP : SD_EARLY_STEP, &own);
        *result = *result ? *result : own;
        if (!goes_on || (i == 0 && own < 0))
            break;
    }
}

static struct sd_problem call(void *state, void *opaque, const struct sd_call *call,
                              struct sd_stepper stepper, int64_t *result, struct sd_arena *arena)
{
    const struct sd_fs *fs = state;
    struct sd_reference *reference = opaque;
    if (call->op != SD_FILL) {
        make_steps(call, stepper, result);
        return (struct sd_problem){0};
    }
    /* The probe need not reach as far as the filling file does. */
    uint64_t high_water = reference->high_water;
    reference->nearly_full = true;
    struct sd_problem problem = fill(&fs->oracle, call, stepper, result, arena);
    reference->high_water = high_water;
    return problem;
}

static bool admits(void *state, const void *reference, const struct sd_call *step)
{
    return sd_oracle_admits(&((const struct sd_fs *)state)->oracle, reference, step);
}

/* Nothing says what a lack of space leaves of the changes that wait for close. */
static bool leaves_file_in_doubt(const struct sd_contract *contract, const struct sd_tree *before,
                                 const struct sd_call *step, int64_t result)
{
    const struct sd_descriptor *file =
        sd_call_uses_descriptor(step) ? sd_tree_descriptor(before, step->descriptor) : NULL;
    return result == -ENOSPC && file && (file->has_uncommitted || sd_contract_is_weak(contract));
}

static struct sd_problem step(void *state, void *opaque, const struct sd_call *step,
                              struct sd_effect *effect, struct sd_arena *arena)
{
    const struct sd_oracle *oracle = &((const struct sd_fs *)state)->oracle;
    struct sd_reference *reference = opaque;
    uint64_t probe_end = sd_probe_end(reference, 0);
    bool had_rebooted = reference->has_rebooted;
    const struct sd_tree before = reference->tree;
    bool has_errors = sd_injector.is_armed || reference->is_degraded || reference->rival;
    struct sd_problem problem =
        has_errors ? sd_oracle_step_with_errors(oracle, reference, step, arena, &effect->result,
                                                &effect->is_final)
                   : sd_oracle_step(oracle, reference, step, arena, &effect->result);
    effect->is_final |=
        !problem.kind && leaves_file_in_doubt(oracle->contract, &before, step, effect->result);
    effect->changes_reference = reference->changed;
    effect->changes_recovery = !oracle->skips_probe && (probe_end != sd_probe_end(reference, 0) ||
                                                        had_rebooted != reference->has_rebooted);
    effect->may_show_later =
        oracle->contract->commits_on_close || sd_contract_is_weak(oracle->contract);
    return problem;
}

static bool excuse(void *state, const void *reference, struct sd_calls calls,
                   struct sd_problem *problem, struct sd_arena *arena)
{
    const struct sd_fs *fs = state;
    struct sd_demand demand = {.calls = calls.count};
    SD_EACH(call, calls)
        demand.bytes += sd_call_bytes(call);
    if (!problem->lacks_space || !sd_oracle_is_full(&fs->oracle, reference, demand, arena))
        return false;
    *problem = (struct sd_problem){.kind = SD_BEYOND_LIMIT,
                                   .text = "the device is full, without a fill line",
                                   .lacks_space = true};
    return true;
}

/* ---- Outcomes ---- */

static struct sd_oracle oracle_at(const struct sd_fs *fs, const struct sd_position *position)
{
    struct sd_oracle oracle = fs->oracle;
    oracle.looks_up_all = position->is_thorough;
    return oracle;
}

static const void *inspect(void *state, const struct sd_position *position, struct sd_arena *arena)
{
    struct sd_oracle oracle = oracle_at(state, position);
    oracle.spares_open_files = sd_contract_is_weak(oracle.contract);
    struct sd_outcome *outcome = SD_NEW(arena, struct sd_outcome, 1);
    outcome->early = sd_oracle_walk(&oracle, position->reference, arena, &outcome->view);
    return outcome;
}

static struct sd_problem shut_down(void *state, const void *opaque, struct sd_arena *arena)
{
    const struct sd_fs *fs = state;
    const struct sd_reference *reference = opaque;
    struct sd_problem problem = sd_oracle_unmount(&fs->oracle, &reference->tree, arena);
    if (reference->is_degraded && (problem.kind == SD_UNMOUNTABLE || problem.kind == SD_RESULT))
        problem.kind = SD_NO_PROBLEM; /* FS1 */
    return problem;
}

static enum sd_extent extent_at(const struct sd_oracle *oracle, const struct sd_position *position,
                                enum sd_depth depth)
{
    if (depth == SD_AND_LATER_STEPS)
        return SD_FIRST_CALLS;
    if (position->occasion != SD_AFTER_RESTART)
        return SD_FIRST_ROUND;
    if (((const struct sd_reference *)position->reference)->has_rebooted)
        return SD_ALL_ROUNDS;
    /* Where each call is durable, the crash after its return has gone on from this very tree. */
    return sd_contract_defers(oracle->contract) ? SD_FIRST_ROUND : SD_NO_ROUND;
}

static const void *recover(void *state, const struct sd_position *position, enum sd_depth depth,
                           struct sd_log *log, struct sd_arena *arena)
{
    const struct sd_oracle oracle = oracle_at(state, position);
    struct sd_outcome *outcome = SD_NEW(arena, struct sd_outcome, 1);
    const struct sd_reference *reference = position->reference;
    const struct sd_probing probing = {.extent = extent_at(&oracle, position, depth),
                                       .is_logged = depth != SD_AND_PROBE};
    struct sd_fs *fs = state;
    if (fs->repair.command && sd_is_crash(position->occasion)) {
        outcome->early = sd_oracle_repair(&oracle, &fs->repair, log, arena);
        if (outcome->early.kind)
            return outcome;
        /* A repair has no events, so a further crash could not be built on them. */
        if (log && !log->annotated && depth != SD_BOOT_ONLY)
            log = NULL;
    }
    if (depth == SD_BOOT_ONLY) {
        sd_oracle_mount(&oracle, reference, log, arena, outcome);
        return outcome;
    }
    if (fs->outcome_memo.size_limit > 0 && !log && depth == SD_AND_PROBE &&
        !sd_behaviour.is_noted) {
        sd_oracle_recall(&oracle, &fs->outcome_memo, reference, probing.extent, arena, outcome);
        return outcome;
    }
    struct sd_mark crashed = sd_memory_mark();
    sd_oracle_recover(&oracle, reference, probing, log, arena, outcome);
    if (fs->fsck.command && !outcome->early.kind && !outcome->late.kind &&
        depth != SD_AND_LATER_STEPS) {
        sd_memory_rollback(&crashed);
        outcome->late = sd_oracle_fsck(&oracle, &fs->fsck, log, arena);
    }
    return outcome;
}

static const struct sd_later_steps *later_steps(const void *outcome)
{
    return ((const struct sd_outcome *)outcome)->later;
}

static struct sd_problem adopt(void *state, void *reference, const void *opaque,
                               struct sd_arena *arena)
{
    (void)state;
    const struct sd_outcome *outcome = opaque;
    ((struct sd_reference *)reference)->has_rebooted = true;
    if (!outcome->early.kind)
        sd_reference_adopt(reference, &outcome->view, arena);
    return outcome->early;
}

/* ---- The reference ---- */

static bool samples(const void *reference)
{
    return sd_reference_samples_paths(reference);
}

static void move(void *reference, struct sd_arena *arena)
{
    sd_reference_move(reference, arena);
}

/* The oracle reads every file, and the probe extends each to the high-water mark. */
static uint64_t probe_effort(const void *opaque)
{
    const struct sd_reference *reference = opaque;
    uint64_t effort = 0;
    SD_EACH(entry, reference->view)
        effort += ENTRY_EFFORT + (reference->high_water + 2 * entry->content.size) / SD_LINE;
    return effort;
}

static void diagnose(void *state, const void *reference, bool has_effect,
                     struct sd_diagnostics *diagnostics)
{
    (void)has_effect;
    if (((const struct sd_fs *)state)->oracle.stock_count > 0)
        sd_diagnostics_add(diagnostics, (struct sd_diagnostic){.kind = SD_STOCK_TREE});
    if (samples(reference))
        sd_diagnostics_add(diagnostics, (struct sd_diagnostic){.kind = SD_SAMPLED_PATHS});
}

const struct sd_harness sd_fs_harness = {.reference_size = sizeof(struct sd_reference),
                                         .has_memo = sd_fs_has_memo,
                                         .lacks = lacks,
                                         .start = start,
                                         .call = call,
                                         .step = step,
                                         .recover = recover,
                                         .threads = &sd_fs_threads,
                                         .later_steps = later_steps,
                                         .admits = admits,
                                         .excuse = excuse,
                                         .inspect = inspect,
                                         .shut_down = shut_down,
                                         .samples = samples,
                                         .adopt = adopt,
                                         .move = move,
                                         .probe_effort = probe_effort,
                                         .diagnose = diagnose};
