#include "explore/session/session.h"

#include "explore/schedules/thread_section.h"
#include "sim/machine/unit.h"

#include <assert.h>
#include <xxhash.h>

void sd_session_init(struct sd_session *session, struct sd_target *target)
{
    *session = (struct sd_session){
        .target = target,
        .oracle = {.port = &target->port, .contract = &target->settings.contract},
        .log.arena = &session->arena,
        .pending.model = target->model,
        .spare_pending.model = target->model};
    sd_crasher_init(&session->crasher, &target->settings, &sd_port_recovery, session);
    sd_totals_init(&session->totals);
    if (!target->settings.program)
        return;
    session->oracle.skips_probe = true;
    session->crash_trees = sd_alloc(sizeof *session->crash_trees);
    sd_crash_trees_init(session->crash_trees, target->settings.program);
    session->crash_trees->compares_modes = sd_port_supports(&target->port, SD_CHMOD);
}

void sd_session_free(struct sd_session *session)
{
    sd_session_clear(session);
    for (size_t i = 0; i < session->ready_frames; i++) {
        sd_totals_free(&session->frames.items[i].totals);
        sd_totals_free(&session->frames.items[i].at_return);
    }
    if (session->crash_trees)
        sd_crash_trees_free(session->crash_trees);
    sd_threading_free(session->threading);
    free(session->crash_trees);
    free(session->frames.items);
    free(session->failures.items);
    free(session->frame_failures.items);
    free(session->resumptions.items);
    free(session->failed_calls.items);
    sd_totals_free(&session->totals);
    sd_crasher_free(&session->crasher);
    sd_causes_free(&session->causes);
    sd_diagnostics_free(&session->diagnostics);
    sd_log_free(&session->log);
    sd_log_free(&session->spare_log);
    sd_pending_free(&session->pending);
    sd_pending_free(&session->spare_pending);
    sd_arena_free(&session->arena);
    sd_arena_free(&session->calls);
    sd_arena_free(&session->scratch);
    sd_arena_free(&session->texts);
}

static void pop_to(struct sd_session *session, size_t count)
{
    if (count >= session->frames.count)
        return;
    const struct sd_frame *first = &session->frames.items[count];
    assert(count == 0 || !first[-1].is_forgotten); /* F1 */
    sd_memory_rollback(&first->mark);
    sd_arena_release(&session->calls, first->calls_used);
    sd_run.fault.kind = SD_NO_FAULT;
    sd_arena_release(&session->arena, first->arena_used);
    session->log.events.count = first->first_event;
    session->log.labels.count = first->label_count;
    session->log.output.count = first->output_count;
    session->frames.count = count;
    session->frame_failures.count = count ? first[-1].failure_count : 0;
    sd_pending_restore(&session->pending, count ? first[-1].pieces : NULL,
                       count ? first[-1].piece_count : 0);
}

void sd_session_clear(struct sd_session *session)
{
    pop_to(session, 0);
}

static struct sd_frame *push(struct sd_session *session, struct sd_call call, bool checked)
{
    size_t index = session->frames.count;
    SD_RESIZE(session->frames, index + 1);
    struct sd_frame *frame = &session->frames.items[index];
    if (index == session->ready_frames) {
        sd_totals_init(&frame->totals);
        sd_totals_init(&frame->at_return);
        session->ready_frames++;
    }
    *frame = (struct sd_frame){.checked = checked,
                               .mark = sd_memory_mark(),
                               .arena_used = session->arena.used,
                               .calls_used = session->calls.used,
                               .first_event = session->log.events.count,
                               .label_count = session->log.labels.count,
                               .output_count = session->log.output.count,
                               .totals = frame->totals,
                               .at_return = frame->at_return,
                               .failure_count = session->frame_failures.count};
    sd_totals_clear(&frame->totals);
    sd_totals_clear(&frame->at_return);
    if (index > 0) {
        frame->reference = frame[-1].reference;
        frame->forgets_at = frame[-1].forgets_at;
        frame->live_checked = frame[-1].live_checked;
        frame->return_checked = frame[-1].return_checked;
        frame->remount_passed = frame[-1].remount_passed;
        frame->unmount_hash = frame[-1].unmount_hash;
        frame->remount_has_failed = frame[-1].remount_has_failed;
        sd_totals_add(&frame->at_return, &frame[-1].at_return);
    }
    frame->call = sd_call_keep(call, &session->calls);
    session->log.call = call.stamp;
    return frame;
}

static void run_frame(struct sd_session *session, void (*run)(struct sd_session *))
{
    run(session);
    struct sd_frame *frame = &SD_LAST(session->frames);
    frame->pieces = SD_KEEP(&session->arena, session->pending.pieces);
    frame->piece_count = session->pending.pieces.count;
}

static void credit_failures(struct sd_session *session, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        struct sd_failure failure = session->frame_failures.items[i];
        size_t known = 0;
        while (known < session->failures.count && session->failures.items[known].key != failure.key)
            known++;
        if (known < session->failures.count)
            continue;
        failure.problem.text = sd_arena_string(&session->texts, failure.problem.text);
        SD_PUSH(session->failures, failure);
    }
}

static void credit_result(struct sd_session *session, size_t index, enum sd_op op, int64_t result,
                          bool checked)
{
    bool can_fail = op != SD_SYNC && op != SD_REMOUNT && op != SD_BACKGROUND && op != SD_CRASH;
    if (result < 0 && result >= -UINT8_MAX)
        SD_PUSH(session->failed_calls, (struct sd_failed_call){index, (int)-result});
    else if (checked && can_fail)
        session->has_success = true;
}

/* True if the workload can go on after this frame. */
static bool credit(struct sd_session *session, size_t index)
{
    const struct sd_frame *frame = &session->frames.items[index];
    sd_totals_add(&session->totals, &frame->totals);
    credit_failures(session, index ? frame[-1].failure_count : 0, frame->failure_count);
    session->reached = index;
    session->has_effect |= frame->has_effect;
    if (index > 0 && frame->call.op != SD_THREAD)
        credit_result(session, index - 1, frame->call.op, frame->result, frame->checked);
    session->out_of_scope |= frame->out_of_scope;
    session->cut_short = session->cut_short || (frame->dead && index < session->call_count);
    return !frame->dead && !sd_session_is_over(session);
}

/* What this finds belongs to the workload that ends here, not to others that share the frame. */
static void finish(struct sd_session *session)
{
    struct sd_frame *frame = &SD_LAST(session->frames);
    size_t known = frame->failure_count;
    bool live_checked = frame->live_checked;
    const struct sd_reference *reference = &frame->reference;
    if (!session->crash_trees &&
        sd_reference_paths(reference, false, &session->scratch).items != reference->paths.items)
        frame->live_checked = frame->remount_passed = false;
    session->oracle.looks_up_all = true;
    sd_frame_check_live(session);
    /* A failure is explained by walking again. */
    session->oracle.looks_up_all = session->reproduction && session->reproduction->found;
    /* Only where an unguided check would, so that the failure can be found again. */
    if (session->guide && !frame->dead && frame->call.op != SD_FILL && frame->call.op != SD_CRASH)
        sd_frame_check_return(session);
    credit_failures(session, known, frame->failure_count);
    session->frame_failures.count = frame->failure_count = known;
    frame->live_checked = live_checked;
    frame->dead = false;
}

static void go_on(struct sd_session *session, const struct sd_workload *workload, size_t next);

static void branch(struct sd_session *session, const struct sd_workload *workload, size_t line)
{
    size_t count = session->resumptions.count;
    const struct sd_resumption *resumptions = SD_KEEP(&session->arena, session->resumptions);
    for (size_t i = 0; i < count && !sd_session_is_over(session); i++) {
        pop_to(session, line + 1);
        push(session, workload->calls.items[line], true)->cut = &resumptions[i].cut;
        run_frame(session, sd_frame_resume);
        if (credit(session, line + 1))
            go_on(session, workload, line + 1);
    }
    /* The crashed call's totals are particular to this workload. */
    if (!sd_session_is_over(session))
        pop_to(session, line);
}

static bool crashes_in(const struct sd_workload *workload, size_t index)
{
    return index + 1 < workload->calls.count && workload->calls.items[index + 1].op == SD_CRASH &&
           !(workload->calls.items[index + 1].flags & SD_PINNED);
}

/* Calls before the threads are set-up. The threads are too only if every call is. */
static bool is_checked(const struct sd_session *session, const struct sd_workload *workload,
                       size_t index)
{
    if (session->first_thread == workload->calls.count)
        return index >= workload->setup_count;
    return index == session->first_thread && workload->setup_count < workload->calls.count;
}

/* The last schedule stands for all. If every call fails in it, the tree never changes, so they fail
 * in the others too. */
static void credit_threads(struct sd_session *session)
{
    struct sd_frame *frame = &SD_LAST(session->frames);
    SD_EACH(history_entry, session->threading->history.entries) {
        const struct sd_client_step *step = history_entry->step;
        if (history_entry->is_return &&
            (history_entry->result < 0 || step->index + 1 == step->count))
            credit_result(session, step->call.stamp - 1, step->call.op, history_entry->result,
                          frame->checked);
    }
    frame->has_effect = frame->totals.counts.schedules > 1 || !session->target->port.unit ||
                        sd_frame_has_stored(session, frame->first_event);
}

static void run_threads(struct sd_session *session, const struct sd_workload *workload)
{
    size_t first = session->first_thread;
    struct sd_calls calls = {workload->calls.items + first, workload->calls.count - first, 0};
    size_t known = session->frame_failures.count;
    push(session, workload->calls.items[first], is_checked(session, workload, first))
        ->remount_passed = false;
    sd_frame_threads(session, calls);
    if (session->frame_failures.count > known && !session->reproduction) {
        struct sd_failure *failure = &SD_LAST(session->frame_failures);
        if (failure->problem.kind == SD_NOT_LINEARIZABLE &&
            sd_frame_excuse(session, calls, &failure->problem))
            failure->key = sd_session_key(session, &failure->problem, NULL);
    }
    SD_LAST(session->frames).dead = false;
    credit_threads(session);
    credit(session, first + 1);
}

static void go_on(struct sd_session *session, const struct sd_workload *workload, size_t next)
{
    for (; next < workload->calls.count; next++) {
        if (workload->calls.items[next].op != SD_CRASH) /* F2 */
            sd_session_forget(session);
        /* The next workload will start from the set-up too. */
        SD_LAST(session->frames).is_kept |= next == workload->setup_count;
        if (next == session->first_thread) {
            run_threads(session, workload);
            return;
        }
        bool crashes = crashes_in(workload, next);
        session->collects = crashes;
        session->resumptions.count = 0;
        push(session, workload->calls.items[next], is_checked(session, workload, next));
        run_frame(session,
                  workload->calls.items[next].op == SD_CRASH ? sd_frame_resume : sd_frame_call);
        session->collects = false;
        if (!credit(session, next + 1)) {
            if (crashes && !sd_session_is_over(session))
                pop_to(session, next + 1);
            return;
        }
        if (crashes) {
            SD_LAST(session->frames).is_kept = true;
            branch(session, workload, next + 1);
            return;
        }
    }
    finish(session);
}

static size_t count_shared(const struct sd_session *session, const struct sd_workload *workload)
{
    size_t shared = 0;
    for (; shared < session->first_thread && shared + 1 < session->frames.count; shared++) {
        const struct sd_frame *frame = &session->frames.items[shared + 1];
        if (frame->checked != is_checked(session, workload, shared) ||
            crashes_in(workload, shared) ||
            sd_call_compare(&frame->call, &workload->calls.items[shared]) != 0)
            break;
    }
    for (; shared > 0; shared--) {
        const struct sd_frame *frame = &session->frames.items[shared];
        bool crashes =
            shared < workload->calls.count && workload->calls.items[shared].op == SD_CRASH;
        if (!frame->is_forgotten && !(crashes && frame->is_checkpoint)) /* F1, F2 */
            break;
    }
    return shared;
}

void sd_session_check(struct sd_session *session, const struct sd_workload *workload)
{
    if (session->reproduction || session->stopped ||
        !sd_uses(&session->target->settings, SD_PREFIX_SHARING))
        sd_session_clear(session);
    session->stopped = session->cut_short = session->out_of_scope = false;
    session->call_count = workload->calls.count;
    session->first_thread = sd_first_thread(workload);
    sd_totals_clear(&session->totals);
    session->failures.count = session->failed_calls.count = 0;
    session->has_success = session->has_effect = false;
    session->stopped_in = NULL;
    session->oracle.looks_up_all = false;
    sd_arena_release(&session->texts, 0);
    size_t shared = count_shared(session, workload);
    pop_to(session, shared + 1);
    if (session->frames.count == 0) {
        push(session, (struct sd_call){0}, false);
        run_frame(session, sd_frame_start);
    }
    bool goes_on = true;
    for (size_t index = 0; index <= shared && goes_on; index++)
        goes_on = credit(session, index);
    if (session->guide)
        sd_totals_clear(&session->totals);
    if (goes_on)
        go_on(session, workload, shared);
}

uint64_t sd_session_hash_event(const struct sd_event *event, uint64_t hash)
{
    const uint64_t parts[] = {sd_event_kind_hash(event->kind), event->offset, event->size,
                              event->site.frames[0]};
    hash = XXH3_64bits_withSeed(parts, sizeof parts, hash);
    return sd_is_store(event)
               ? XXH3_64bits_withSeed(event->after, event->size * sizeof *event->after, hash)
               : hash;
}

static uint64_t hash_run(struct sd_session *session, struct sd_workload workload)
{
    workload.setup_count = workload.calls.count;
    sd_session_clear(session);
    session->dropped_hash = 0;
    sd_session_check(session, &workload);
    uint64_t hash = session->dropped_hash;
    SD_EACH(event, session->log.events)
        hash = sd_session_hash_event(event, hash);
    return hash;
}

bool sd_session_repeats(struct sd_session *session, const struct sd_workload *workload)
{
    uint64_t hash = hash_run(session, *workload);
    return session->failures.count > 0 || hash == hash_run(session, *workload) || session->stopped;
}

bool sd_session_recovery_looks(struct sd_session *session)
{
    const struct sundew_unit *unit = session->target->port.unit;
    if (!unit->recover)
        return false;
    struct sd_mark mark = sd_memory_mark();
    size_t count = session->call_count - (session->first_thread < session->call_count);
    sd_memory_seal();
    sd_run_call((sd_function *)unit->recover, (uintptr_t)sd_address(SD_DEVICE_START),
                sd_memory.device_size, count, count);
    bool looks = sd_run.fault.kind != SD_NO_FAULT;
    sd_run.fault.kind = SD_NO_FAULT;
    sd_memory_rollback(&mark);
    return looks;
}

const char *sd_session_lacks(const struct sd_session *session, const struct sd_workload *workload)
{
    SD_EACH(call, workload->calls) {
        if (!sd_port_supports(&session->target->port, call->op))
            return sd_op_name(call->op);
        const struct sd_port *port = &session->target->port;
        if (call->op == SD_BACKGROUND && sd_port_action(port, call->target) == port->actions.count)
            return call->target;
        if (call->op == SD_RUN && !sd_unit_operation(session->target->port.unit, call->target))
            return call->target;
    }
    return workload->unsupported;
}
