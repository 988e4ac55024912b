#include "explore/explain/witness.h"

#include "sim/names/naming.h"

#include <string.h>

const struct sd_log *sd_witness_log(const struct sd_witness *witness, size_t depth)
{
    return depth ? &witness->recoveries[depth - 1] : &witness->session->stack.log;
}

static const struct sd_events *last_events(const struct sd_witness *witness)
{
    return &sd_witness_log(witness, witness->reproduction.cut_count - 1)->events;
}

static struct sd_cut *last_cut(struct sd_witness *witness)
{
    return &witness->reproduction.cuts[witness->reproduction.cut_count - 1];
}

bool sd_has_threads(const struct sd_witness *witness)
{
    return SD_LAST(witness->session->stack.frames).call.op == SD_THREAD;
}

void sd_witness_crash(const struct sd_witness *witness)
{
    const struct sd_events *events = last_events(witness);
    sd_device_rewind(&witness->reproduction.cuts[witness->reproduction.cut_count - 1],
                     events->items, events->count);
}

size_t sd_witness_first_event(const struct sd_witness *witness)
{
    const struct sd_reproduction *reproduction = &witness->reproduction;
    size_t later_step = reproduction->cuts[reproduction->cut_count - 1].later_step;
    if (later_step)
        return witness->later->items[later_step - 1].first;
    return reproduction->cut_count > 1 ? 0 : reproduction->step_start;
}

static bool is_at_end(const struct sd_witness *witness)
{
    return witness->reproduction.cuts[0].at_end;
}

static struct sd_problem judge(struct sd_witness *witness, const void *outcome, bool at_end)
{
    struct sd_problem problem =
        sd_explorer_judge(&witness->session->explorer, outcome, at_end, NULL, &witness->arena);
    /* As in the search, it has no bearing on a failure that is more direct. */
    bool is_ignored = problem.is_later && !witness->reproduction.failure.problem.is_later;
    return is_ignored ? (struct sd_problem){0} : problem;
}

static struct sd_problem recover_from(struct sd_witness *witness, const struct sd_cut *cut,
                                      struct sd_log *log, const void **outcome)
{
    struct sd_session *session = witness->session;
    struct sd_struck_step *struck = &session->explorer.crasher.struck;
    const bool has_returned = struck->has_returned;
    bool is_first = witness->reproduction.cut_count == 1;
    bool at_end = is_at_end(witness) && !(is_first && cut->is_within);
    if (cut->later_step && cut->is_within)
        struck->has_returned = false;
    struct sd_mark mark = sd_memory_mark();
    sd_device_rewind(cut, last_events(witness)->items, last_events(witness)->count);
    *outcome = sd_explorer_recover(&session->explorer, at_end, SD_AND_PROBE, log, &witness->arena);
    sd_memory_rollback(&mark);
    struct sd_problem problem = judge(witness, *outcome, at_end);
    struck->has_returned = has_returned;
    return problem;
}

bool sd_witness_follow(struct sd_witness *witness, size_t depth, const struct sd_cut *cut,
                       struct sd_trail *trail, struct sd_problem *problem)
{
    const struct sd_image *image = &witness->session->target->port.image;
    const struct sd_events *events = &sd_witness_log(witness, depth)->events;
    bool is_last = depth + 1 == witness->reproduction.cut_count;
    const void *outcome = NULL;
    if (!is_last)
        sd_memory_rollback(&witness->uncut[depth]);
    struct sd_mark mark = sd_memory_mark();
    sd_device_rewind(cut, events->items, events->count);
    if (sd_trail_begin(trail, image)) {
        outcome = sd_explorer_recover(&witness->session->explorer, is_at_end(witness),
                                      is_last ? SD_AND_PROBE : SD_BOOT_ONLY, &trail->log,
                                      &witness->arena);
        sd_trail_end(image);
    }
    sd_memory_rollback(&mark);
    *problem =
        outcome && is_last ? judge(witness, outcome, is_at_end(witness)) : (struct sd_problem){0};
    return outcome != NULL;
}

struct sd_problem sd_witness_recover(struct sd_witness *witness, const struct sd_cut *cut,
                                     bool keeps)
{
    sd_arena_release(&witness->arena, witness->kept_size);
    if (!keeps)
        return recover_from(witness, cut, NULL, &witness->neighbour);
    sd_recorder.console = &witness->console;
    witness->problem = recover_from(
        witness, cut, &witness->recoveries[witness->reproduction.cut_count - 1], &witness->outcome);
    sd_recorder.console = NULL;
    witness->stray = sd_last_stray;
    witness->kept_size = witness->arena.used;
    return witness->problem;
}

/* False if the outcome lacks the later step that the cut strikes. */
static bool strike(struct sd_witness *witness, const void *outcome, const struct sd_cut *cut)
{
    witness->later = witness->session->code.harness->later_steps(outcome);
    if (!witness->later || cut->later_step > witness->later->count)
        return false;
    witness->session->explorer.crasher.struck = (struct sd_struck_step){
        .step = &witness->later->items[cut->later_step - 1], .has_returned = cut->at_end};
    return true;
}

/* The reproduction saw recoveries over undecided bytes. This runs them again over the chosen image.
 */
static bool redo_recoveries(struct sd_witness *witness)
{
    struct sd_session *session = witness->session;
    struct sd_pending *pending = &witness->pending;
    for (size_t depth = 0; depth + 1 < witness->reproduction.cut_count; depth++) {
        const struct sd_events *before = &sd_witness_log(witness, depth)->events;
        struct sd_log *log = &witness->recoveries[depth];
        struct sd_cut *next = &witness->reproduction.cuts[depth + 1];
        witness->uncut[depth] = sd_memory_mark();
        sd_device_rewind(&witness->reproduction.cuts[depth], before->items, before->count);
        const void *outcome = sd_explorer_recover(
            &session->explorer, is_at_end(witness),
            next->later_step ? SD_AND_LATER_STEPS : SD_BOOT_ONLY, log, &witness->arena);
        if (next->point > log->events.count ||
            (next->later_step && !strike(witness, outcome, next)))
            return false;
        sd_pending_restore(pending, NULL, 0);
        sd_crash_nowhere((struct sd_stretch){
            .events = log->events.items, .end = next->point, .pending = pending});
        if (!sd_cut_carry_over(next, pending, &witness->arena))
            return false;
    }
    return true;
}

const char *sd_witness_contrast(const struct sd_witness *witness, struct sd_arena *arena)
{
    const struct sd_bound *code = &witness->session->code;
    if (!code->judge->contrast)
        return NULL;
    return code->judge->contrast(code->state, witness->outcome, witness->neighbour, arena);
}

static struct sd_position position_of(const struct sd_witness *witness)
{
    const struct sd_explorer *explorer = &witness->session->explorer;
    if (witness->reproduction.cut_count > 0)
        return sd_explorer_crash_position(explorer, is_at_end(witness));
    bool has_restarted = witness->problem.kind == SD_REMOUNTED_TREE;
    return sd_explorer_position(explorer, has_restarted ? SD_AFTER_RESTART : SD_WHILE_RUNNING);
}

void sd_witness_show(const struct sd_witness *witness, struct sd_arena *arena,
                     struct sd_finding *finding)
{
    const struct sd_bound *code = &witness->session->code;
    struct sd_position position = position_of(witness);
    position.later_crashes = SD_MAX(witness->reproduction.cut_count, 1) - 1;
    if (code->judge->show && witness->outcome)
        code->judge->show(code->state, &position, witness->outcome, finding, arena);
}

/* A failure without a crash has an outcome to show if it is about one. */
static void look_again(struct sd_witness *witness)
{
    const struct sd_bound *code = &witness->session->code;
    const struct sd_position position = position_of(witness);
    struct sd_arena *arena = &witness->arena;
    struct sd_mark mark = sd_memory_mark();
    if (witness->problem.kind == SD_TREE)
        witness->outcome = code->harness->inspect(code->state, &position, arena);
    if (witness->problem.kind == SD_REMOUNTED_TREE &&
        !code->harness->shut_down(code->state, position.reference, arena).kind)
        witness->outcome =
            code->harness->recover(code->state, &position, SD_BOOT_ONLY, NULL, arena);
    sd_memory_rollback(&mark);
}

bool sd_witness_open(struct sd_witness *witness, struct sd_session *session,
                     const struct sd_workload *workload, uint64_t key)
{
    *witness = (struct sd_witness){.session = session,
                                   .reproduction = {.key = key, .latest = true},
                                   .pending.model = session->target->model};
    for (size_t i = 0; i < SD_CRASH_LIMIT; i++)
        witness->recoveries[i] = (struct sd_log){.arena = &witness->arena, .annotated = true};
    session->control.reproduction = &witness->reproduction;
    session->stack.log.annotated = true;
    sd_naming_begin(&session->target->port);
    sd_allocations_begin();
    sd_recorder.console = &witness->console;
    sd_session_check(session, workload);
    sd_recorder.console = NULL;
    witness->problem = witness->reproduction.failure.problem;
    witness->stray = sd_last_stray;
    if (!witness->reproduction.found)
        return false;
    if (witness->problem.kind == SD_NONDETERMINISM)
        witness->reproduction.cut_count = 0;
    if (witness->reproduction.cut_count == 0) {
        look_again(witness);
        return true;
    }
    if (!redo_recoveries(witness))
        return false;
    witness->kept_size = witness->arena.used;
    struct sd_problem problem = sd_witness_recover(witness, last_cut(witness), false);
    return sd_problems_alike(&problem, &witness->problem);
}

void sd_witness_settle(struct sd_witness *witness, const struct sd_culprits *culprits)
{
    witness->culprits = *culprits;
    /* Judging notes what was allowed, so the failing state is judged last. */
    if (witness->reproduction.cut_count > 0)
        sd_explorer_judge(&witness->session->explorer, witness->outcome, is_at_end(witness), NULL,
                          &witness->arena);
}

void sd_witness_close(struct sd_witness *witness)
{
    sd_session_clear(witness->session);
    witness->session->explorer.crasher.struck = (struct sd_struck_step){0};
    witness->session->control.reproduction = NULL;
    witness->session->stack.log.annotated = false;
    sd_naming_end();
    sd_allocations_end();
    for (size_t i = 0; i < SD_CRASH_LIMIT; i++)
        sd_log_free(&witness->recoveries[i]);
    sd_reproduction_free(&witness->reproduction);
    free(witness->console.items);
    witness->console = (struct sd_text){0};
    sd_pending_free(&witness->pending);
    sd_arena_free(&witness->arena);
}
