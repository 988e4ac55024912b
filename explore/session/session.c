#include "explore/session/session.h"

#include "explore/schedules/thread_section.h"
#include "explore/session/steps.h"
#include "models/reference/calls/fail.h"
#include "sim/machine/injection.h"

#include <assert.h>
#include <string.h>

void sd_session_init(struct sd_session *session, struct sd_target *target)
{
    const struct sd_code_binding *binding = target->binding;
    *session = (struct sd_session){.target = target,
                                   .code = {.binding = binding,
                                            .harness = binding->harness,
                                            .judge = binding->judge,
                                            .state = binding->open(target)},
                                   .spare_pending.model = target->model};
    sd_stack_init(&session->stack, target, &session->failure_log);
    sd_explorer_init(&session->explorer,
                     (struct sd_explorer_inputs){.target = target,
                                                 .code = &session->code,
                                                 .stack = &session->stack,
                                                 .failures = &session->failure_log,
                                                 .diagnostics = &session->diagnostics,
                                                 .control = &session->control});
    sd_totals_init(&session->result.totals);
}

void sd_session_free(struct sd_session *session)
{
    sd_session_clear(session);
    sd_threading_free(session->threading);
    sd_explorer_free(&session->explorer);
    sd_stack_free(&session->stack);
    if (session->code.binding->close)
        session->code.binding->close(session->code.state);
    free(session->failure_log.all.items);
    sd_diagnostics_free(&session->diagnostics);
    sd_totals_free(&session->result.totals);
    free(session->result.failures.items);
    free(session->result.failed_calls.items);
    sd_arena_free(&session->result.texts);
    sd_pending_free(&session->spare_pending);
    sd_arena_free(&session->scratch);
}

void sd_session_clear(struct sd_session *session)
{
    sd_stack_pop_to(&session->stack, 0);
}

/* ---- The result ---- */

static void clear_result(struct sd_session_result *result)
{
    sd_totals_clear(&result->totals);
    sd_arena_release(&result->texts, 0);
    result->failures.count = result->failed_calls.count = 0;
    result->cut_short = result->out_of_scope = result->has_success = result->has_effect = false;
    result->stopped_in = NULL;
}

static void credit_failures(struct sd_session_result *result, const struct sd_failure_log *log,
                            size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        sd_failures_add_new(&result->failures, log->all.items[i], &result->texts);
}

static void credit_call(struct sd_session_result *result, size_t index, enum sd_op op,
                        int64_t returned, bool checked)
{
    bool can_fail = !sd_op_is(op, SD_CANNOT_FAIL);
    if (returned < 0 && returned >= -UINT8_MAX)
        SD_PUSH(result->failed_calls,
                (struct sd_failed_call){.index = index, .error = (int)-returned});
    else if (checked && can_fail)
        result->has_success = true;
}

/* True if the workload can go on after this frame. */
static bool credit(struct sd_session *session, size_t index)
{
    struct sd_session_result *result = &session->result;
    const struct sd_stack *stack = &session->stack;
    const struct sd_frame *frame = &stack->frames.items[index];
    sd_totals_add(&result->totals, &frame->totals);
    credit_failures(result, &session->failure_log, frame->first_failure,
                    sd_stack_failures_end(stack, frame));
    result->reached = index;
    result->has_effect |= frame->has_effect;
    if (index > 0 && frame->call.op != SD_THREAD)
        credit_call(result, index - 1, frame->call.op, frame->result, frame->checked);
    result->out_of_scope |= frame->out_of_scope;
    result->cut_short |= frame->dead && !frame->is_final && index < stack->calls.count;
    return !frame->dead && !sd_is_over(&session->control);
}

/* The last schedule stands for all. If every call fails in it, nothing ever changes, so they fail
 * in the others too. */
static void credit_threads(struct sd_session_result *result,
                           const struct sd_thread_history *history, bool checked)
{
    SD_EACH(entry, history->entries) {
        const struct sd_client_step *step = entry->step;
        if (entry->is_return && (entry->result < 0 || step->index + 1 == step->count))
            credit_call(result, step->call.stamp - 1, step->call.op, entry->result, checked);
    }
}

/* ---- A workload's calls ---- */

struct walk {
    struct sd_session *session;
    const struct sd_workload *workload;
    size_t first_thread; /* The index of its first thread line, or the number of its calls. */
};

/* What this finds belongs to the workload that ends here, not to others that share the frame. */
static void finish(struct sd_session *session)
{
    const struct sd_bound *code = &session->code;
    struct sd_failure_log *log = &session->failure_log;
    struct sd_frame *frame = sd_top(&session->stack);
    size_t known = log->all.count;
    bool was_checked = frame->done.live;
    if (!code->binding->trusts_code && code->harness->samples &&
        code->harness->samples(frame->reference))
        frame->done.live = frame->done.restart = false;
    session->explorer.is_thorough = true;
    sd_frame_check_live(session);
    /* A failure is explained by looking again. */
    session->explorer.is_thorough = sd_has_reproduced(&session->control);
    /* Only where an unguided check would, so that the failure can be found again. */
    if (session->control.guide && !frame->dead && frame->call.op != SD_FILL &&
        frame->call.op != SD_CRASH)
        sd_frame_check_return(session);
    credit_failures(&session->result, log, known, log->all.count);
    log->all.count = known;
    frame->done.live = was_checked;
    frame->dead = false;
}

static void go_on(const struct walk *walk, size_t next);

static void branch(const struct walk *walk, size_t line)
{
    struct sd_session *session = walk->session;
    struct sd_stack *stack = &session->stack;
    size_t count = session->explorer.resumptions.count;
    const struct sd_resumption *resumptions = SD_KEEP(&stack->arena, session->explorer.resumptions);
    for (size_t i = 0; i < count && !sd_is_over(&session->control); i++) {
        sd_stack_pop_to(stack, line + 1);
        sd_stack_push(stack, stack->calls.items[line], true)->cut = &resumptions[i].cut;
        sd_frame_resume(session);
        sd_stack_seal(stack);
        if (credit(session, line + 1))
            go_on(walk, line + 1);
    }
    /* The crashed call's totals are particular to this workload. */
    if (!sd_is_over(&session->control))
        sd_stack_pop_to(stack, line);
}

static bool is_crash_line(const struct sd_workload *workload, size_t index)
{
    return index < workload->calls.count && workload->calls.items[index].op == SD_CRASH;
}

static bool crashes_in(const struct sd_workload *workload, size_t index)
{
    return is_crash_line(workload, index + 1) &&
           !(workload->calls.items[index + 1].flags & SD_PINNED);
}

/* Calls before the threads are set-up. The threads are too only if every call is. */
static bool is_checked(const struct walk *walk, size_t index)
{
    const struct sd_workload *workload = walk->workload;
    if (walk->session->control.counts && index + 1 == workload->calls.count)
        return false;
    if (walk->first_thread == workload->calls.count)
        return index >= workload->setup_count;
    return index == walk->first_thread && workload->setup_count < workload->calls.count;
}

static void run_threads(const struct walk *walk)
{
    struct sd_session *session = walk->session;
    size_t first = walk->first_thread;
    struct sd_calls calls = {.items = walk->workload->calls.items + first,
                             .count = walk->workload->calls.count - first};
    const struct sd_frame *frame =
        sd_stack_push(&session->stack, calls.items[0], is_checked(walk, first));
    sd_frame_threads(session, calls);
    credit_threads(&session->result, &session->threading->history, frame->checked);
    credit(session, first + 1);
}

/* Those of the fail lines just before the call. */
static void plan_errors(const struct sd_workload *workload, size_t index)
{
    sd_injector = (struct sd_injector){0};
    for (; index > 0 && workload->calls.items[index - 1].op == SD_FAIL; index--) {
        assert(sd_injector.count < SD_INJECTION_LIMIT);
        sd_injector.planned[sd_injector.count++] =
            sd_injection_of(&workload->calls.items[index - 1]);
    }
}

/* After a crash line the call runs once for each state, and any of those runs may meet the error.
 */
static void add_counts(struct sd_fallible_counts *counts)
{
    for (enum sd_fallible kind = 0; kind < SD_FALLIBLE_COUNT; kind++) {
        counts->past[kind] = SD_MIN(counts->past[kind], sd_injector.counts.past[kind]);
        counts->all[kind] = SD_MAX(counts->all[kind], sd_injector.counts.all[kind]);
    }
}

static void run_call(const struct walk *walk, size_t index)
{
    struct sd_session *session = walk->session;
    session->explorer.collects = crashes_in(walk->workload, index);
    session->explorer.resumptions.count = 0;
    sd_stack_push(&session->stack, walk->workload->calls.items[index], is_checked(walk, index));
    plan_errors(walk->workload, index);
    if (is_crash_line(walk->workload, index))
        sd_frame_resume(session);
    else if (walk->workload->calls.items[index].op != SD_FAIL)
        sd_frame_call(session);
    if (session->control.counts && index + 1 == walk->workload->calls.count)
        add_counts(session->control.counts);
    sd_stack_seal(&session->stack);
    session->explorer.collects = false;
}

static void go_on(const struct walk *walk, size_t next)
{
    struct sd_session *session = walk->session;
    const struct sd_workload *workload = walk->workload;
    struct sd_stack *stack = &session->stack;
    const struct sd_settings *settings = &session->target->settings;
    bool has_variants =
        settings->background + settings->faults > 0 && !session->control.reproduction;
    for (; next < workload->calls.count; next++) {
        if (!is_crash_line(workload, next) && !session->control.guide) /* STK5 */
            sd_stack_forget(stack, has_variants);
        /* The next workload will start from the set-up too. */
        sd_top(stack)->is_kept |= next == workload->setup_count;
        if (next == walk->first_thread) {
            run_threads(walk);
            return;
        }
        bool crashes = crashes_in(workload, next);
        run_call(walk, next);
        if (!credit(session, next + 1)) {
            if (crashes && !sd_is_over(&session->control))
                sd_stack_pop_to(stack, next + 1);
            return;
        }
        if (crashes) {
            sd_top(stack)->is_kept = true;
            branch(walk, next + 1);
            return;
        }
    }
    if (!session->control.counts)
        finish(session);
}

static size_t count_shared(const struct walk *walk)
{
    const struct sd_stack *stack = &walk->session->stack;
    const struct sd_workload *workload = walk->workload;
    size_t shared = 0;
    for (; shared < walk->first_thread && shared + 1 < stack->frames.count; shared++) {
        const struct sd_frame *frame = &stack->frames.items[shared + 1];
        if (frame->checked != is_checked(walk, shared) || crashes_in(workload, shared) ||
            sd_call_compare(&frame->call, &workload->calls.items[shared]) != 0)
            break;
    }
    for (; shared > 0; shared--) {
        const struct sd_frame *frame = &stack->frames.items[shared];
        if (!frame->is_forgotten &&
            !(is_crash_line(workload, shared) && frame->is_checkpoint)) /* STK4, STK5 */
            break;
    }
    return shared;
}

void sd_session_check(struct sd_session *session, const struct sd_workload *workload)
{
    struct sd_stack *stack = &session->stack;
    const struct walk walk = {
        .session = session, .workload = workload, .first_thread = sd_first_thread(workload)};
    if (session->control.reproduction || session->control.stopped ||
        !sd_uses(&session->target->settings, SD_PREFIX_SHARING))
        sd_session_clear(session);
    session->control.stopped = false;
    session->explorer.is_thorough = session->explorer.has_repeated = false;
    clear_result(&session->result);
    size_t shared = count_shared(&walk);
    sd_stack_pop_to(stack, shared + 1);
    stack->calls = workload->calls;
    if (stack->frames.count == 0) {
        sd_stack_push(stack, (struct sd_call){0}, false);
        sd_frame_start(session);
        sd_stack_seal(stack);
    }
    bool goes_on = true;
    for (size_t index = 0; index <= shared && goes_on; index++)
        goes_on = credit(session, index);
    if (session->control.guide)
        sd_totals_clear(&session->result.totals);
    if (goes_on)
        go_on(&walk, shared);
    session->result.cut_short |= session->explorer.has_repeated;
    stack->calls = (struct sd_calls){0};
}

struct sd_fallible_counts sd_session_count(struct sd_session *session, struct sd_workload workload)
{
    struct sd_fallible_counts counts = {0};
    memset(counts.past, 0xff, sizeof counts.past);
    /* Only a call that is checked has crash states to go on from. */
    if (!sd_has_crash_line(&workload, workload.calls.count))
        workload.setup_count = workload.calls.count;
    sd_stack_pop_to(&session->stack, workload.calls.count);
    session->control.counts = &counts;
    sd_session_check(session, &workload);
    session->control.counts = NULL;
    for (enum sd_fallible kind = 0; kind < SD_FALLIBLE_COUNT; kind++)
        counts.past[kind] = SD_MIN(counts.past[kind], counts.all[kind]);
    return counts;
}

static XXH128_hash_t digest_run(struct sd_session *session, struct sd_workload workload)
{
    workload.setup_count = workload.calls.count;
    sd_session_clear(session);
    session->stack.dropped = (XXH128_hash_t){0};
    sd_session_check(session, &workload);
    return sd_stack_digest_events(&session->stack);
}

bool sd_session_repeats(struct sd_session *session, const struct sd_workload *workload)
{
    XXH128_hash_t first = digest_run(session, *workload);
    return session->result.failures.count > 0 ||
           XXH128_isEqual(first, digest_run(session, *workload)) || session->control.stopped;
}

const char *sd_session_lacks(const struct sd_session *session, const struct sd_workload *workload)
{
    const struct sd_bound *code = &session->code;
    SD_EACH(call, workload->calls) {
        const char *lack = call->op == SD_FAIL ? NULL : code->harness->lacks(code->state, call);
        if (lack)
            return lack;
    }
    return workload->unsupported;
}

const char *sd_session_trouble(const struct sd_session *session)
{
    const struct sd_bound *code = &session->code;
    return code->judge->trouble ? code->judge->trouble(code->state) : NULL;
}
