/* explore/session/steps.c: makes one call, and checks each of its steps without a crash and with
 * every one.
 */
#include "explore/session/session.h"

#include <errno.h>

enum {
    FILL_STEP = 256 * 1024
};

static struct sd_stretch stretch_from(struct sd_session *session, size_t first)
{
    return (struct sd_stretch){session->log.events.items, first, session->log.events.count,
                               &session->pending};
}

static void begin_step(struct sd_session *session, enum sd_op op)
{
    session->op = op;
    session->step_failures = session->frame_failures.count;
    if (session->reproduction)
        session->reproduction->step_start = session->log.events.count;
    if (session->guide)
        session->guide->begin(session->guide->context);
    sd_record_start(&session->log);
}

/* Ends the workload if there is a problem. */
static bool is_sound(struct sd_session *session, struct sd_problem problem)
{
    if (problem.kind) {
        sd_session_fail(session, &problem, NULL);
        SD_LAST(session->frames).dead = true;
    }
    return !problem.kind;
}

static void pass_unchecked(struct sd_session *session, struct sd_stretch stretch)
{
    for (size_t end = stretch.end; stretch.first < end; stretch.first++) {
        sd_diagnostics_observe(&session->diagnostics, stretch.pending,
                               &stretch.events[stretch.first]);
        stretch.end = stretch.first + 1;
        sd_crash_nowhere(stretch);
    }
}

static struct sd_problem compare_live(struct sd_session *session, const struct sd_outcome *outcome,
                                      enum sd_kind kind)
{
    const struct sd_reference *reference = &SD_LAST(session->frames).reference;
    struct sd_expected expected =
        sd_reference_live(reference, kind == SD_REMOUNTED_TREE, &session->scratch);
    return sd_oracle_judge(&session->oracle, outcome,
                           (struct sd_allowed){.items = &expected, .count = 1}, kind, NULL,
                           &session->scratch);
}

static bool check_running_tree(struct sd_session *session)
{
    if (session->target->port.unit)
        return true;
    struct sd_mark mark = sd_memory_mark();
    struct sd_outcome outcome = {0};
    sd_arena_release(&session->scratch, 0);
    outcome.early = sd_oracle_walk(&session->oracle, &SD_LAST(session->frames).reference,
                                   &session->scratch, &outcome.view);
    sd_memory_rollback(&mark);
    return is_sound(session, compare_live(session, &outcome, SD_TREE));
}

/* The unmount's events are only looked at for diagnostics, and then forgotten. */
static struct sd_problem unmount(struct sd_session *session)
{
    struct sd_log *log = &session->log;
    struct sd_log before = *log;
    size_t used = session->arena.used;
    bool diagnostics = session->target->model->warnings || session->surveys;
    sd_record_start(diagnostics ? log : NULL);
    struct sd_problem problem = sd_oracle_unmount(
        &session->oracle, &SD_LAST(session->frames).reference.tree, &session->scratch);
    sd_record_stop();
    if (!diagnostics)
        return problem;
    struct sd_stretch stretch = stretch_from(session, before.events.count);
    stretch.pending = &session->spare_pending;
    sd_pending_restore(stretch.pending, session->pending.pieces.items,
                       session->pending.pieces.count);
    pass_unchecked(session, stretch);
    if (!problem.kind)
        sd_diagnostics_unflushed(&session->diagnostics, stretch.pending, stretch.events);
    log->events.count = before.events.count;
    log->labels.count = before.labels.count;
    log->output.count = before.output.count;
    sd_arena_release(&session->arena, used);
    return problem;
}

static bool check_remounted_tree(struct sd_session *session)
{
    struct sd_frame *frame = &SD_LAST(session->frames);
    if (session->target->port.unit || frame->remount_has_failed)
        return true;
    struct sd_mark mark = sd_memory_mark();
    sd_arena_release(&session->scratch, 0);
    sd_run.stamp = frame->call.stamp + 1;
    struct sd_outcome outcome = {.early = unmount(session)};
    XXH128_hash_t hash = sd_memory_hash_device(&mark);
    /* A mount sees nothing but the device. */
    bool is_known =
        !outcome.early.kind && frame->remount_passed && XXH128_isEqual(hash, frame->unmount_hash);
    if (!outcome.early.kind && !is_known)
        sd_oracle_recover(&session->oracle, &frame->reference, NULL, &session->scratch, &outcome);
    sd_memory_rollback(&mark);
    if (is_known)
        return true;
    struct sd_problem problem = compare_live(session, &outcome, SD_REMOUNTED_TREE);
    if (problem.kind)
        problem.text =
            sd_arena_format(&session->scratch, "after a clean remount, %s", problem.text);
    frame->remount_passed = !problem.kind && frame->call.op != SD_THREAD &&
                            sd_uses(&session->target->settings, SD_IDLE_SKIPPING);
    frame->unmount_hash = hash;
    return is_sound(session, problem);
}

void sd_frame_check_live(struct sd_session *session)
{
    struct sd_frame *frame = &SD_LAST(session->frames);
    session->op = frame->call.op;
    session->step_failures = session->frame_failures.count;
    if (!frame->live_checked && check_running_tree(session))
        check_remounted_tree(session);
    frame->live_checked = true;
}

static void check_crashes(struct sd_session *session, size_t first)
{
    struct sd_frame *frame = &SD_LAST(session->frames);
    sd_totals_clear(&frame->at_return);
    if (!sd_crash_everywhere(&session->crasher, stretch_from(session, first), &frame->totals,
                             &frame->at_return))
        frame->dead = true;
    sd_totals_add(&frame->totals, &frame->at_return);
    size_t pending = session->pending.pieces.count;
    sd_session_pass_failures(session);
    /* If that has made stores durable, the next step has other states. */
    frame->return_checked = session->pending.pieces.count == pending;
}

void sd_frame_check_return(struct sd_session *session)
{
    if (!SD_LAST(session->frames).return_checked)
        sd_crash_everywhere(&session->crasher, stretch_from(session, session->log.events.count),
                            &session->totals, &session->totals);
}

static bool obliges(const struct sd_session *session, const struct sd_call *step)
{
    return session->crash_trees ? step->origin == session->crash_trees->program->calls.count
                                : SD_LAST(session->frames).reference.obliges;
}

bool sd_frame_has_stored(const struct sd_session *session, size_t first)
{
    for (size_t i = first; i < session->log.events.count; i++) {
        if (sd_is_store(&session->log.events.items[i]))
            return true;
    }
    return false;
}

bool sd_frame_excuse(struct sd_session *session, struct sd_calls calls, struct sd_problem *problem)
{
    struct sd_demand demand = {.calls = calls.count};
    SD_EACH(call, calls)
        demand.bytes += call->op == SD_CHMOD ? 0 : call->length;
    if (!problem->lacks_space ||
        !sd_oracle_is_full(&session->oracle, &SD_LAST(session->frames).reference, demand,
                           &session->scratch))
        return false;
    *problem = (struct sd_problem){.kind = SD_BEYOND_LIMIT,
                                   .text = "the device is full, without a fill line",
                                   .lacks_space = true};
    return true;
}

/* The step leaves the device alone and rules nothing out. It has the crash states of the one
 * before, and they pass as they did, unless the probe now reaches further. */
static bool is_idle(const struct sd_session *session, const struct sd_call *step, size_t first)
{
    return step->op != SD_RUN && first == session->log.events.count && !obliges(session, step);
}

/* The remount is only a trial. After an idle step its failure lies in stores that the workload has
 * yet to make, so the workload goes on, to show what a crash makes of them. */
static bool try_remount(struct sd_session *session, bool follows_idle_step)
{
    struct sd_frame *frame = &SD_LAST(session->frames);
    if (check_remounted_tree(session))
        return true;
    if (!follows_idle_step || session->collects ||
        (session->reproduction && session->reproduction->found) ||
        SD_LAST(session->frame_failures).problem.kind == SD_HANG ||
        SD_LAST(session->frame_failures).problem.kind == SD_BEYOND_LIMIT)
        return false;
    SD_LAST(session->frame_failures).is_passed = true;
    frame->remount_has_failed = true;
    frame->dead = false;
    return true;
}

static void check_crashes_once(struct sd_session *session, size_t first)
{
    struct sd_frame *frame = &SD_LAST(session->frames);
    if (frame->return_checked)
        sd_totals_add(&frame->totals, &frame->at_return);
    else
        check_crashes(session, first);
}

static void make_step(struct sd_session *session, const struct sd_call *step, bool checked,
                      int64_t *result)
{
    struct sd_frame *frame = &SD_LAST(session->frames);
    size_t first = session->log.events.count;
    if (!sd_oracle_admits(&session->oracle, &frame->reference, step)) {
        frame->out_of_scope = frame->dead = true;
        return;
    }
    if (checked && (step->op == SD_SYNC || step->op == SD_FSYNC))
        sd_diagnostics_add(&session->diagnostics,
                           (struct sd_diagnostic){.kind = SD_CALLED, .op = (uint16_t)step->op});
    uint64_t probe_end = sd_probe_end(&frame->reference, 0);
    begin_step(session, step->op);
    struct sd_problem problem =
        sd_oracle_step(&session->oracle, &frame->reference, step, &session->arena, result);
    sd_record_stop();
    struct sd_call refused = *step;
    sd_frame_excuse(session, (struct sd_calls){&refused, 1, 0}, &problem);
    if (!is_sound(session, problem) || !is_sound(session, sd_session_check_memory(session, first)))
        return;
    if (frame->step_count < SD_STEP_LIMIT) {
        frame->steps[frame->step_count].end = session->log.events.count;
        frame->steps[frame->step_count++].during = frame->reference.during;
    }
    if (checked && session->guide)
        checked = session->guide->stepped(session->guide->context) &&
                  (first < session->log.events.count || obliges(session, step));

    bool has_effect =
        (frame->reference.changed && step->op != SD_RUN) || sd_frame_has_stored(session, first);
    bool probes_further =
        !session->oracle.skips_probe && probe_end != sd_probe_end(&frame->reference, 0);
    frame->has_effect = frame->has_effect || (has_effect && step->op != SD_BACKGROUND);
    frame->live_checked = false;
    /* A draft is a change that shows only after the remount. */
    frame->remount_passed = frame->remount_passed && !has_effect && !probes_further &&
                            !session->oracle.contract->commits_on_close;
    bool idle = is_idle(session, step, first);
    frame->remount_has_failed = frame->remount_has_failed && idle;
    frame->return_checked = frame->return_checked && !session->collects && idle &&
                            !probes_further &&
                            sd_uses(&session->target->settings, SD_IDLE_SKIPPING);
    if (!checked) {
        pass_unchecked(session, stretch_from(session, first));
    } else if (session->crash_trees) {
        /* It is the program that is under test, so the port's tree is compared only at the end. */
        check_crashes_once(session, first);
    } else if (check_running_tree(session)) {
        check_crashes_once(session, first);
        frame->live_checked =
            !frame->dead && !sd_session_is_over(session) && try_remount(session, idle);
    }
}

/* Writes to a new file until no more than the call's number of bytes are free. */
static void fill(struct sd_session *session)
{
    struct sd_frame *frame = &SD_LAST(session->frames);
    uint64_t high_water = frame->reference.high_water;
    struct sd_call step = {.op = SD_OPEN,
                           .flags = SUNDEW_O_CREAT | SUNDEW_O_TRUNC,
                           .path = frame->call.path,
                           .descriptor = " fill",
                           .stamp = frame->call.stamp};
    frame->reference.nearly_full = true;
    frame->return_checked = frame->remount_passed = false;
    make_step(session, &step, false, &frame->result);
    step = (struct sd_call){.op = SD_WRITE, .descriptor = step.descriptor, .stamp = step.stamp};
    for (int64_t written = frame->result; !frame->dead && written >= 0;
         step.offset += (uint64_t)written) {
        struct sundew_space space = {0};
        int64_t result = sd_drive_space(&session->target->port, &space);
        if (result != 0)
            is_sound(session, sd_problem(&session->arena, SD_RESULT, "space fails with %s",
                                         sd_result_text(&session->arena, result)));
        if (result != 0 || space.free <= frame->call.length || sd_session_is_over(session))
            break;
        uint64_t half = SD_MIN((space.free - frame->call.length) / 2, (uint64_t)FILL_STEP);
        step.length = half >= SD_PAGE ? half - half % SD_PAGE
                                      : SD_MIN(space.free - frame->call.length, (uint64_t)SD_PAGE);
        if (step.offset + step.length > SD_FILE_SIZE_LIMIT)
            break;
        make_step(session, &step, false, &written);
    }
    step = (struct sd_call){.op = SD_CLOSE, .descriptor = step.descriptor, .stamp = step.stamp};
    if (!frame->dead)
        make_step(session, &step, false, &(int64_t){0});
    if (!frame->dead && session->oracle.contract->is_unordered &&
        sd_port_supports(session->oracle.port, SD_SYNC))
        make_step(session, &(struct sd_call){.op = SD_SYNC, .stamp = step.stamp}, false,
                  &(int64_t){0});
    frame->reference.high_water = high_water;
}

void sd_frame_call(struct sd_session *session)
{
    struct sd_frame *frame = &SD_LAST(session->frames);
    if (frame->call.op == SD_FILL) {
        fill(session);
        return;
    }
    struct sd_call steps[SD_STEP_LIMIT];
    size_t count = sd_call_steps(&frame->call, steps);
    for (size_t i = 0; i < count && !frame->dead && !sd_session_is_over(session); i++) {
        int64_t result = 0;
        frame->is_last_step = i + 1 == count;
        make_step(session, &steps[i], frame->checked, &result);
        frame->result = frame->result ? frame->result : result;
        if (i == 0 && result < 0)
            break;
    }
}

/* A recorded program's folder holds only what the recording says. */
static void remove_stock(struct sd_session *session)
{
    size_t first = session->log.events.count;
    sd_record_start(&session->log);
    struct sd_problem problem = sd_oracle_remove_stock(
        &session->oracle, &SD_LAST(session->frames).reference, &session->arena);
    sd_record_stop();
    if (is_sound(session, problem))
        pass_unchecked(session, stretch_from(session, first));
}

void sd_frame_start(struct sd_session *session)
{
    struct sd_reference *reference = &SD_LAST(session->frames).reference;
    begin_step(session, SD_OP_COUNT);
    struct sd_problem problem = sd_oracle_start(&session->oracle, reference, &session->arena);
    sd_record_stop();
    if (!is_sound(session, problem))
        return;
    pass_unchecked(session, stretch_from(session, 0));
    if (session->target->port.unit) {
        sd_pending_restore(&session->pending, NULL, 0);
        return;
    }
    sd_oracle_learn(&session->oracle);
    sd_oracle_adopt_stock(&session->oracle, reference, &session->arena);
    if (session->crash_trees && session->oracle.stock_count > 0)
        remove_stock(session);
}

static const struct sd_cut *pinned_cut(struct sd_session *session, const struct sd_frame *frame)
{
    struct sd_stretch stretch = stretch_from(session, frame[-1].first_event);
    stretch.end = SD_MIN(stretch.end, stretch.first + frame->call.offset);
    sd_pending_restore(stretch.pending, frame[-2].pieces, frame[-2].piece_count);
    sd_crash_nowhere(stretch);
    size_t count = stretch.pending->pieces.count;
    struct sd_cut cut = {stretch.end, stretch.end == frame->first_event,
                         SD_KEEP(&session->arena, stretch.pending->pieces),
                         SD_NEW(&session->arena, bool, count), count};
    sd_pending_lose(stretch.pending, frame->call.target, cut.persisted);
    return sd_arena_copy(&session->arena, &cut, sizeof cut);
}

/* The crashed call may have been unchecked, or bounded, so this state may be new. */
static struct sd_problem judge_pinned(struct sd_session *session, const struct sd_frame *frame,
                                      const struct sd_outcome *outcome)
{
    struct sd_allowed allowed = frame->reference.after;
    for (size_t i = frame[-1].step_count; i-- > 0 && frame[-1].steps[i].end > frame->cut->point;)
        allowed = frame[-1].steps[i].during;
    return sd_oracle_judge(&session->oracle, outcome, allowed,
                           frame->cut->at_end ? SD_DURABILITY : SD_ATOMICITY, NULL,
                           &session->arena);
}

void sd_frame_resume(struct sd_session *session)
{
    struct sd_frame *frame = &SD_LAST(session->frames);
    struct sd_outcome outcome;
    bool is_pinned = frame->call.flags & SD_PINNED;
    if (is_pinned)
        frame->cut = pinned_cut(session, frame);
    sd_device_rewind(frame->cut, session->log.events.items, frame->first_event);
    sd_pending_restore(&session->pending, NULL, 0);
    begin_step(session, SD_CRASH);
    sd_oracle_mount(&session->oracle, &frame->reference, &session->log, &session->arena, &outcome);
    if (!is_sound(session, is_pinned ? judge_pinned(session, frame, &outcome) : outcome.early))
        return;
    if (session->guide)
        session->guide->stepped(session->guide->context);
    sd_reference_adopt(&frame->reference, &outcome.view, &session->arena);
    pass_unchecked(session, stretch_from(session, frame->first_event));
    frame->live_checked = frame->return_checked = frame->remount_passed = false;
    frame->remount_has_failed = false;
}
