#include "explore/session/steps.h"

#include "sim/machine/injection.h"

static void begin_failures(struct sd_session *session, enum sd_op op)
{
    const struct sd_stack *stack = &session->stack;
    bool has_threads = sd_top(stack)->call.op == SD_THREAD;
    sd_failure_log_begin_step(&session->failure_log, op,
                              has_threads ? stack->calls.count : stack->frames.count - 1);
}

static void begin_step(struct sd_session *session, enum sd_op op)
{
    const struct sd_control *control = &session->control;
    begin_failures(session, op);
    if (control->reproduction)
        control->reproduction->step_start = session->stack.log.events.count;
    if (control->guide)
        control->guide->begin(control->guide->context);
}

/* Ends the workload if there is a problem, but for a later one (failures.h). */
static bool is_sound(struct sd_session *session, struct sd_problem problem)
{
    if (!problem.kind)
        return true;
    sd_explorer_fail(&session->explorer, &problem);
    if (problem.is_later && problem.kind != SD_HANG)
        return true;
    sd_top(&session->stack)->dead = true;
    return false;
}

static void pass_unchecked(struct sd_diagnostics *diagnostics, struct sd_stretch stretch)
{
    for (size_t end = stretch.end; stretch.first < end; stretch.first++) {
        sd_diagnostics_observe(diagnostics, stretch.pending, &stretch.events[stretch.first]);
        stretch.end = stretch.first + 1;
        sd_crash_nowhere(stretch);
    }
}

/* ---- Without a crash ---- */

static bool check_running(struct sd_session *session)
{
    const struct sd_bound *code = &session->code;
    if (!code->harness->inspect)
        return true;
    const struct sd_position position = sd_explorer_position(&session->explorer, SD_WHILE_RUNNING);
    struct sd_mark mark = sd_memory_mark();
    sd_arena_release(&session->scratch, 0);
    const void *outcome = code->harness->inspect(code->state, &position, &session->scratch);
    sd_memory_rollback(&mark);
    return is_sound(session,
                    code->judge->judge(code->state, &position, outcome, NULL, &session->scratch));
}

/* Its events are only looked at for diagnostics, and then forgotten. */
static struct sd_problem shut_down(struct sd_session *session)
{
    struct sd_stack *stack = &session->stack;
    struct sd_log *log = &stack->log;
    struct sd_log before = *log;
    size_t used = stack->arena.used;
    bool diagnoses = session->target->model->warnings || session->explorer.surveys;
    sd_record_start(diagnoses ? log : NULL);
    struct sd_problem problem = session->code.harness->shut_down(
        session->code.state, sd_top(stack)->reference, &session->scratch);
    sd_record_stop();
    if (!diagnoses)
        return problem;
    struct sd_stretch stretch = sd_stack_stretch(stack, before.events.count);
    stretch.pending = &session->spare_pending;
    sd_pending_restore(stretch.pending, stack->pending.pieces.items, stack->pending.pieces.count);
    pass_unchecked(&session->diagnostics, stretch);
    if (!problem.kind)
        sd_diagnostics_unflushed(&session->diagnostics, stretch.pending, stretch.events);
    log->events.count = before.events.count;
    log->labels.count = before.labels.count;
    log->output.count = before.output.count;
    sd_arena_release(&stack->arena, used);
    return problem;
}

static bool check_restart(struct sd_session *session)
{
    const struct sd_bound *code = &session->code;
    struct sd_frame *frame = sd_top(&session->stack);
    if (!code->harness->shut_down || frame->done.restart_has_failed)
        return true;
    const struct sd_position position = sd_explorer_position(&session->explorer, SD_AFTER_RESTART);
    struct sd_mark mark = sd_memory_mark();
    sd_arena_release(&session->scratch, 0);
    sd_run.stamp = frame->call.stamp + 1;
    struct sd_problem problem = shut_down(session);
    if (!problem.kind && problem.text) {
        sd_memory_rollback(&mark);
        return true;
    }
    XXH128_hash_t hash = sd_memory_hash_device(&mark);
    /* A boot sees nothing but the device. */
    bool is_known =
        !problem.kind && frame->done.restart && XXH128_isEqual(hash, frame->done.shutdown_hash);
    const void *outcome = NULL;
    if (!problem.kind && !is_known)
        outcome =
            code->harness->recover(code->state, &position, SD_AND_PROBE, NULL, &session->scratch);
    sd_memory_rollback(&mark);
    if (is_known)
        return true;
    if (outcome)
        problem = code->judge->judge(code->state, &position, outcome, NULL, &session->scratch);
    if (problem.kind)
        problem.text =
            sd_arena_format(&session->scratch, "after a clean remount, %s", problem.text);
    frame->done.restart = !problem.kind && frame->call.op != SD_THREAD &&
                          sd_uses(&session->target->settings, SD_IDLE_SKIPPING);
    frame->done.shutdown_hash = hash;
    return is_sound(session, problem);
}

void sd_frame_check_live(struct sd_session *session)
{
    struct sd_frame *frame = sd_top(&session->stack);
    begin_failures(session, frame->call.op);
    if (!frame->done.live && check_running(session))
        check_restart(session);
    frame->done.live = true;
}

/* The restart is only a trial. After an idle step its failure lies in stores that the workload has
 * yet to make, so the workload goes on, to show what a crash makes of them. */
static bool try_restart(struct sd_session *session, bool follows_idle_step)
{
    struct sd_frame *frame = sd_top(&session->stack);
    if (check_restart(session))
        return true;
    struct sd_failure *failure = &SD_LAST(session->failure_log.all);
    if (!follows_idle_step || session->explorer.collects || sd_has_reproduced(&session->control) ||
        failure->problem.kind == SD_HANG || failure->problem.kind == SD_BEYOND_LIMIT)
        return false;
    failure->is_passed = true;
    frame->done.restart_has_failed = true;
    frame->dead = false;
    return true;
}

/* ---- With crashes ---- */

static void check_crashes(struct sd_session *session, size_t first)
{
    struct sd_stack *stack = &session->stack;
    struct sd_frame *frame = sd_top(stack);
    if (frame->done.at_return) {
        sd_totals_add(&frame->totals, &frame->at_return);
        return;
    }
    sd_totals_clear(&frame->at_return);
    if (!sd_crash_everywhere(&session->explorer.crasher, sd_stack_stretch(stack, first),
                             &frame->totals, &frame->at_return))
        frame->dead = true;
    sd_totals_add(&frame->totals, &frame->at_return);
    size_t pending = stack->pending.pieces.count;
    sd_explorer_pass_failures(&session->explorer);
    /* If that has made stores durable, the next step has other states. */
    frame->done.at_return = stack->pending.pieces.count == pending;
}

void sd_frame_check_return(struct sd_session *session)
{
    struct sd_stack *stack = &session->stack;
    if (!sd_top(stack)->done.at_return)
        sd_crash_everywhere(&session->explorer.crasher,
                            sd_stack_stretch(stack, stack->log.events.count),
                            &session->result.totals, &session->result.totals);
}

/* ---- Steps ---- */

/* For a pinned crash line, which may pick any of the call's steps. */
static void remember_step(struct sd_stack *stack)
{
    struct sd_frame *frame = sd_top(stack);
    if (frame->step_count == SD_STEP_LIMIT)
        return;
    frame->steps[frame->step_count].end = stack->log.events.count;
    frame->steps[frame->step_count].reference =
        sd_arena_copy(&stack->arena, frame->reference, stack->harness->reference_size);
    frame->step_count++;
}

/* False if the workload ends with it. */
static bool run_step(struct sd_session *session, const struct sd_call *step,
                     struct sd_effect *effect)
{
    const struct sd_bound *code = &session->code;
    struct sd_stack *stack = &session->stack;
    void *reference = sd_top(stack)->reference;
    size_t first = stack->log.events.count;
    begin_step(session, step->op);
    sd_record_start(&stack->log);
    sd_injector.has_struck = sd_injector.is_reported = false;
    sd_injector.is_armed = sd_injector.count > 0;
    struct sd_problem problem =
        code->harness->step(code->state, reference, step, effect, &stack->arena);
    sd_injector.is_armed = sd_injector.has_struck = false;
    sd_record_stop();
    if (problem.kind && code->harness->excuse) {
        struct sd_call refused = *step;
        code->harness->excuse(code->state, reference,
                              (struct sd_calls){.items = &refused, .count = 1}, &problem,
                              &session->scratch);
    }
    if (!problem.kind && !session->control.reproduction)
        problem = sd_stack_check_memory(stack, first, &session->scratch);
    return is_sound(session, problem);
}

/* An *idle* step leaves the device alone and rules nothing out. It has the crash states of the one
 * before, and they pass as they did, unless recovery has changed. */
static void outdate_checks(struct sd_session *session, const struct sd_effect *effect,
                           bool has_effect, bool is_idle)
{
    struct sd_checked *done = &sd_top(&session->stack)->done;
    done->live = false;
    if (has_effect || effect->changes_recovery || effect->may_show_later)
        done->restart = false;
    if (!is_idle)
        done->restart_has_failed = false;
    if (!is_idle || effect->changes_recovery || session->explorer.collects ||
        !sd_uses(&session->target->settings, SD_IDLE_SKIPPING))
        done->at_return = false;
}

static void check_step(struct sd_session *session, const struct sd_call *step,
                       const struct sd_effect *effect, size_t first, bool checked)
{
    const struct sd_bound *code = &session->code;
    const struct sd_guide *guide = session->control.guide;
    struct sd_stack *stack = &session->stack;
    struct sd_frame *frame = sd_top(stack);
    bool is_idle = first == stack->log.events.count &&
                   !code->judge->promises(code->state, frame->reference, step);
    bool has_effect = effect->changes_reference || sd_stack_has_stored(stack, first);
    if (checked && guide)
        checked = guide->stepped(guide->context) && !is_idle;
    frame->has_effect |= has_effect && step->op != SD_BACKGROUND;
    outdate_checks(session, effect, has_effect, is_idle);
    if (!checked) {
        pass_unchecked(&session->diagnostics, sd_stack_stretch(stack, first));
    } else if (code->binding->trusts_code || effect->is_final) {
        check_crashes(session, first);
    } else if (check_running(session)) {
        check_crashes(session, first);
        frame->done.live =
            !frame->dead && !sd_is_over(&session->control) && try_restart(session, is_idle);
    }
}

static bool make_step(void *context, const struct sd_call *step, enum sd_step_role role,
                      int64_t *result)
{
    struct sd_session *session = context;
    const struct sd_bound *code = &session->code;
    struct sd_frame *frame = sd_top(&session->stack);
    size_t first = session->stack.log.events.count;
    bool checked = frame->checked && role != SD_PREPARING_STEP;
    frame->is_last_step = role == SD_LAST_STEP;
    if (code->harness->admits && !code->harness->admits(code->state, frame->reference, step)) {
        frame->out_of_scope = frame->dead = true;
        return false;
    }
    if (checked && (step->op == SD_SYNC || step->op == SD_FSYNC))
        sd_diagnostics_add(&session->diagnostics,
                           (struct sd_diagnostic){.kind = SD_CALLED, .op = (uint16_t)step->op});
    struct sd_effect effect = {0};
    bool goes_on = run_step(session, step, &effect);
    *result = effect.result;
    if (!goes_on)
        return false;
    effect.changes_recovery |= role == SD_PREPARING_STEP;
    remember_step(&session->stack);
    check_step(session, step, &effect, first, checked);
    frame->is_final = effect.is_final && !frame->dead;
    frame->dead |= effect.is_final;
    return !frame->dead && !sd_is_over(&session->control);
}

void sd_frame_call(struct sd_session *session)
{
    const struct sd_bound *code = &session->code;
    struct sd_frame *frame = sd_top(&session->stack);
    const struct sd_stepper stepper = {.context = session, .make = make_step};
    if (!sd_is_over(&session->control))
        is_sound(session, code->harness->call(code->state, frame->reference, &frame->call, stepper,
                                              &frame->result, &session->stack.arena));
}

void sd_frame_start(struct sd_session *session)
{
    const struct sd_bound *code = &session->code;
    struct sd_stack *stack = &session->stack;
    begin_step(session, SD_OP_COUNT);
    if (!is_sound(session, code->harness->start(code->state, sd_top(stack)->reference, &stack->log,
                                                &stack->arena)))
        return;
    pass_unchecked(&session->diagnostics, sd_stack_stretch(stack, 0));
    if (code->harness->start_is_durable)
        sd_pending_restore(&stack->pending, NULL, 0);
}

/* ---- Crash lines ---- */

static const struct sd_cut *pinned_cut(struct sd_stack *stack, const struct sd_frame *frame)
{
    struct sd_stretch stretch = sd_stack_stretch(stack, frame[-1].first_event);
    size_t point = SD_MIN(stretch.end, stretch.first + frame->call.offset);
    /* No crash parts a store from the hidden ones that belong to it. */
    const struct sd_event *events = stack->log.events.items;
    while (point < stretch.end && sd_is_store(&events[point]) && events[point].kind->is_implied)
        point++;
    stretch.end = point;
    sd_pending_restore(stretch.pending, frame[-2].pieces, frame[-2].piece_count);
    sd_crash_nowhere(stretch);
    struct sd_cut cut = sd_cut_pin(stretch.pending, frame->call.target, stretch.end,
                                   stretch.end == frame->first_event, &stack->arena);
    return sd_arena_copy(&stack->arena, &cut, sizeof cut);
}

/* The crashed call may have been unchecked, or bounded, so this state may be new. */
static struct sd_problem judge_pinned(struct sd_session *session, const struct sd_frame *frame,
                                      const void *outcome)
{
    const struct sd_bound *code = &session->code;
    const struct sd_frame *crashed = frame - 1;
    struct sd_position position = sd_explorer_position(&session->explorer, SD_CRASH_AFTER_STEP);
    for (size_t i = crashed->step_count; i-- > 0 && crashed->steps[i].end > frame->cut->point;) {
        position.occasion = SD_CRASH_WITHIN_STEP;
        position.reference = crashed->steps[i].reference;
    }
    struct sd_problem problem =
        code->judge->judge(code->state, &position, outcome, NULL, &session->stack.arena);
    /* Not every step is remembered. */
    if (problem.kind == SD_DURABILITY && !frame->cut->at_end)
        problem.kind = SD_ATOMICITY;
    return problem;
}

void sd_frame_resume(struct sd_session *session)
{
    const struct sd_bound *code = &session->code;
    struct sd_stack *stack = &session->stack;
    struct sd_frame *frame = sd_top(stack);
    bool is_pinned = frame->call.flags & SD_PINNED;
    if (is_pinned)
        frame->cut = pinned_cut(stack, frame);
    sd_device_rewind(frame->cut, stack->log.events.items, frame->first_event);
    sd_pending_restore(&stack->pending, NULL, 0);
    begin_step(session, SD_CRASH);
    const void *outcome = sd_explorer_recover(&session->explorer, frame->cut->at_end, SD_BOOT_ONLY,
                                              &stack->log, &stack->arena);
    if (is_pinned && !is_sound(session, judge_pinned(session, frame, outcome)))
        return;
    if (!is_sound(session,
                  code->harness->adopt(code->state, frame->reference, outcome, &stack->arena)))
        return;
    if (session->control.guide)
        session->control.guide->stepped(session->control.guide->context);
    pass_unchecked(&session->diagnostics, sd_stack_stretch(stack, frame->first_event));
    frame->done = (struct sd_checked){0};
}
