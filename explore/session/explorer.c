#include "explore/session/explorer.h"

#include <assert.h>

void sd_explorer_init(struct sd_explorer *explorer, struct sd_explorer_inputs inputs)
{
    *explorer = (struct sd_explorer){.in = inputs};
    sd_crasher_init(&explorer->crasher, &inputs.target->settings, &sd_port_recovery, explorer);
    explorer->crasher.is_told = inputs.code->harness->tells_recovery;
    explorer->crasher.has_own_memo =
        inputs.code->harness->has_memo && inputs.code->harness->has_memo(inputs.target);
    explorer->crasher.is_dear = inputs.code->judge->is_dear;
}

void sd_explorer_free(struct sd_explorer *explorer)
{
    assert(explorer->shown_count == 0);
    sd_crasher_free(&explorer->crasher);
    sd_causes_free(&explorer->causes);
    free(explorer->resumptions.items);
    sd_log_free(&explorer->survey_log);
    sd_arena_free(&explorer->scratch);
}

struct sd_position sd_explorer_position(const struct sd_explorer *explorer,
                                        enum sd_occasion occasion)
{
    const struct sd_frame *frame = sd_top(explorer->in.stack);
    return (struct sd_position){.occasion = occasion,
                                .reference = frame->reference,
                                .call = &frame->call,
                                .is_last_step = frame->is_last_step,
                                .is_thorough = explorer->is_thorough,
                                .stop = explorer->in.control->stop};
}

struct sd_position sd_explorer_crash_position(const struct sd_explorer *explorer, bool at_end)
{
    const struct sd_struck_step *struck = &explorer->crasher.struck;
    if (struck->step)
        return (struct sd_position){.occasion = struck->has_returned ? SD_CRASH_AFTER_STEP
                                                                     : SD_CRASH_WITHIN_STEP,
                                    .reference = struck->step->reference,
                                    .call = &struck->step->call,
                                    .is_last_step = struck->step->is_last_step,
                                    .is_later_step = true,
                                    .stop = explorer->in.control->stop};
    const struct sd_frame *frame = sd_top(explorer->in.stack);
    bool has_returned = frame->call.op == SD_THREAD ? frame->span.follows_return : at_end;
    return sd_explorer_position(explorer,
                                has_returned ? SD_CRASH_AFTER_STEP : SD_CRASH_WITHIN_STEP);
}

const void *sd_explorer_recover(const struct sd_explorer *explorer, bool at_end,
                                enum sd_depth depth, struct sd_log *log, struct sd_arena *arena)
{
    const struct sd_bound *code = explorer->in.code;
    const struct sd_position position = sd_explorer_crash_position(explorer, at_end);
    return code->harness->recover(code->state, &position, depth, log, arena);
}

static struct sd_problem judge_among_threads(const struct sd_explorer *explorer,
                                             const void *outcome, struct sd_space *space,
                                             struct sd_arena *arena)
{
    const struct sd_bound *code = explorer->in.code;
    struct sd_frame *frame = sd_top(explorer->in.stack);
    uint64_t partial_count = 0;
    struct sd_problem problem =
        code->harness->threads->judge_crash(code->state, frame->reference, explorer->history,
                                            &frame->span, outcome, space, &partial_count, arena);
    if (partial_count > 0) {
        frame->totals.counts.sampled_sections += partial_count;
        sd_diagnostics_add(explorer->in.diagnostics,
                           (struct sd_diagnostic){.kind = SD_MIXED_ORDERS});
    }
    return problem;
}

struct sd_problem sd_explorer_judge(const struct sd_explorer *explorer, const void *outcome,
                                    bool at_end, struct sd_space *space, struct sd_arena *arena)
{
    const struct sd_bound *code = explorer->in.code;
    const struct sd_position position = sd_explorer_crash_position(explorer, at_end);
    if (position.call->op == SD_THREAD && code->harness->threads->judge_crash)
        return judge_among_threads(explorer, outcome, space, arena);
    struct sd_problem problem = code->judge->judge(
        code->state, &position, outcome, space ? space : explorer->crasher.struck.space, arena);
    problem.is_later |= problem.kind && position.is_later_step;
    return problem;
}

/* ---- States for crash lines ---- */

static struct sd_cut take_extreme(struct sd_crash *crash, bool newest, struct sd_arena *arena)
{
    size_t mark = sd_space_mark(&crash->space);
    sd_space_settle(&crash->space, newest);
    struct sd_cut cut = sd_cut_take(crash, arena);
    sd_space_undo(&crash->space, mark);
    return cut;
}

static size_t next_loss(const struct sd_cut *cut, size_t index)
{
    while (index < cut->count && cut->persisted[index])
        index++;
    return index;
}

/* An image is fixed by the call's stores so far, and by the pieces that are lost or torn. */
static bool have_one_image(const struct sd_resumption *a, const struct sd_resumption *b)
{
    if (a->store_count != b->store_count)
        return false;
    size_t i = next_loss(&a->cut, 0);
    size_t j = next_loss(&b->cut, 0);
    while (i < a->cut.count && j < b->cut.count) {
        if (a->cut.pieces[i].event != b->cut.pieces[j].event ||
            a->cut.pieces[i].offset != b->cut.pieces[j].offset ||
            *a->cut.pieces[i].before != *b->cut.pieces[j].before)
            return false;
        i = next_loss(&a->cut, i + 1);
        j = next_loss(&b->cut, j + 1);
    }
    return i == a->cut.count && j == b->cut.count;
}

static void collect_extreme(struct sd_explorer *explorer, struct sd_crash *crash, bool newest)
{
    struct sd_stack *stack = explorer->in.stack;
    size_t used = stack->arena.used;
    struct sd_resumption added = {.cut = take_extreme(crash, newest, &stack->arena)};
    for (size_t i = sd_top(stack)->first_event; i < added.cut.point; i++)
        added.store_count += sd_is_store(&stack->log.events.items[i]);
    for (size_t known = 0; known < explorer->resumptions.count; known++) {
        if (have_one_image(&explorer->resumptions.items[known], &added)) {
            sd_arena_release(&stack->arena, used);
            return;
        }
    }
    SD_PUSH(explorer->resumptions, added);
}

static void collect(struct sd_explorer *explorer, struct sd_crash *crash)
{
    collect_extreme(explorer, crash, true);
    if (sd_space_is_settled(&crash->space))
        return;
    collect_extreme(explorer, crash, false);
    crash->sampled = true;
    sd_diagnostics_add(explorer->in.diagnostics, (struct sd_diagnostic){.kind = SD_CRASH_LINE});
}

static void offer(struct sd_explorer *explorer, struct sd_crash *crash)
{
    const struct sd_guide *guide = explorer->in.control->guide;
    struct sd_cut cut = take_extreme(crash, true, &explorer->scratch);
    guide->offer(guide->context,
                 &(struct sd_call){.op = SD_CRASH,
                                   .flags = SD_PINNED,
                                   .offset = cut.point - sd_top(explorer->in.stack)->first_event,
                                   .target = sd_cut_losses(&cut, &explorer->scratch)});
}

/* ---- What the crasher asks ---- */

static struct sd_problem judge_each(struct sd_explorer *explorer, const void *outcome,
                                    struct sd_crash *crash)
{
    const struct sd_bound *code = explorer->in.code;
    const struct sd_stack *stack = explorer->in.stack;
    const struct sd_position position =
        sd_explorer_crash_position(explorer, explorer->crasher.at_end);
    struct sd_class class = {
        .crash = crash,
        .calls = {.items = stack->calls.items, .count = stack->frames.count - 1},
        .first_event = sd_top(stack)->first_event};
    struct sd_problem problem =
        code->judge->judge_each(code->state, &position, outcome, &class, &explorer->scratch);
    if (class.is_over_budget)
        sd_diagnostics_add(
            explorer->in.diagnostics,
            (struct sd_diagnostic){.kind = SD_FELL_SHORT, .shortfall = SD_OVER_BUDGET});
    return problem;
}

static enum sd_reaction judge(void *context, const void *outcome, struct sd_crash *crash)
{
    struct sd_explorer *explorer = context;
    struct sd_problem problem = {
        .kind = SD_NONDETERMINISM,
        .text = "recovery reads different bytes when it runs again on the same state"};
    bool took_new_path = explorer->took_new_path;
    explorer->took_new_path = false;
    sd_arena_release(&explorer->scratch, 0);
    if (outcome && explorer->in.code->judge->judge_each)
        problem = judge_each(explorer, outcome, crash);
    else if (outcome)
        problem = sd_explorer_judge(explorer, outcome, explorer->crasher.at_end, &crash->space,
                                    &explorer->scratch);
    /* A crash line goes on from states of each class, and the space holds others too. */
    if (crash->is_tentative && (problem.kind || explorer->collects))
        return SD_FAILED;
    enum sd_reaction reaction =
        problem.kind ? sd_explorer_fail_in(explorer, &problem, crash) : SD_PASSED;
    if (reaction != SD_PASSED)
        return reaction;
    if (explorer->collects && !crash->below)
        collect(explorer, crash);
    if (took_new_path && !crash->below && explorer->in.failures->op != SD_THREAD)
        offer(explorer, crash);
    return sd_must_stop(explorer->in.control) ? SD_ABANDONED : SD_PASSED;
}

static void enter(void *context, const struct sd_space *space)
{
    struct sd_explorer *explorer = context;
    assert(explorer->shown_count < SD_CRASH_LIMIT);
    explorer->shown[explorer->shown_count++] = sd_memory_mark();
    /* Once for all the recoveries that follow, unless most stretches need none to run. */
    if (explorer->in.target->port.calls.boot && !sd_crasher_leaves_memo(&explorer->crasher))
        sd_memory_boot();
    sd_device_show(space);
}

static void leave(void *context)
{
    struct sd_explorer *explorer = context;
    sd_memory_rollback(&explorer->shown[--explorer->shown_count]);
}

static const void *run(void *context, struct sd_space *settled, struct sd_decider decider,
                       struct sd_log *log, struct sd_arena *arena)
{
    struct sd_explorer *explorer = context;
    const struct sd_guide *guide = explorer->in.control->guide;
    struct sd_mark mark = sd_memory_mark();
    enum sd_depth depth =
        log && !explorer->crasher.struck.step ? SD_AND_LOGGED_PROBE : SD_AND_PROBE;
    if (settled)
        sd_device_settle(settled);
    if (!log && explorer->surveys) {
        log = &explorer->survey_log;
        log->arena = arena;
        log->events.count = 0;
    }
    sd_memory.decider = decider;
    if (guide)
        guide->begin(guide->context);
    const void *outcome =
        sd_explorer_recover(explorer, explorer->crasher.at_end, depth, log, arena);
    sd_memory.decider.is_whole = NULL;
    sd_memory_rollback(&mark);
    explorer->took_new_path = guide && guide->recovered(guide->context);
    for (size_t i = 0; log && explorer->surveys && i < log->events.count; i++)
        sd_diagnostics_survey(explorer->in.diagnostics, &log->events.items[i]);
    return outcome;
}

static const struct sd_later_steps *later_steps(void *context, const void *outcome)
{
    const struct sd_harness *harness = ((const struct sd_explorer *)context)->in.code->harness;
    return harness->later_steps ? harness->later_steps(outcome) : NULL;
}

static void observe(void *context, const struct sd_pending *pending, const struct sd_event *event)
{
    const struct sd_explorer *explorer = context;
    sd_diagnostics_observe(explorer->in.diagnostics, pending, event);
}

static uint32_t where(void *context)
{
    const struct sd_explorer *explorer = context;
    struct sd_call_site site = sd_run_site();
    return sd_target_own_frame(explorer->in.target, &site);
}

static void fell_short(void *context, enum sd_shortfall why, uint32_t address)
{
    const struct sd_explorer *explorer = context;
    sd_diagnostics_add(explorer->in.diagnostics,
                       (struct sd_diagnostic){.address = address,
                                              .kind = SD_FELL_SHORT,
                                              .shortfall = (uint8_t)why,
                                              .op = (uint16_t)explorer->in.failures->op});
}

/* A strategy that lists subsets of the writes cannot work within a narrowed space. */
static bool exclude(void *context, struct sd_crash *crash)
{
    struct sd_explorer *explorer = context;
    enum sd_strategy strategy = explorer->in.target->settings.strategy;
    return (strategy == SD_LAZY || strategy == SD_BRUTE) && !sd_is_over(explorer->in.control) &&
           sd_causes_exclude(&explorer->causes, crash);
}

const struct sd_recovery sd_port_recovery = {.enter = enter,
                                             .leave = leave,
                                             .run = run,
                                             .judge = judge,
                                             .observe = observe,
                                             .where = where,
                                             .fell_short = fell_short,
                                             .later_steps = later_steps,
                                             .exclude = exclude};
