#include "explore/schedules/thread_section.h"

#include "explore/schedules/races.h"
#include "explore/session/steps.h"

#include <string.h>

void sd_threading_free(struct sd_threading *threading)
{
    if (!threading)
        return;
    sd_thread_history_free(&threading->history);
    sd_schedules_free(&threading->schedules);
    sd_digest_map_free(&threading->seen_points);
    sd_digest_map_free(&threading->seen_ends);
    free(threading->kept_races.items);
    free(threading->event_digests.items);
    sd_arena_free(&threading->arena);
    free(threading);
}

static const char *place_of(struct sd_session *session, uint32_t address)
{
    return sd_source_name(&session->scratch, sd_port_source(&session->target->port, address));
}

static struct sd_problem describe_deadlock(struct sd_threading *threading)
{
    struct sd_session *session = threading->session;
    const struct sd_section_run *run = &threading->history.run;
    struct sd_problem problem = {.kind = SD_DEADLOCK};
    struct sd_words places = {0};
    for (size_t thread = 0; thread < SD_THREAD_LIMIT; thread++) {
        uint32_t address = run->is_stuck[thread]
                               ? sd_target_own_frame(session->target, &run->stuck_at[thread])
                               : 0;
        problem.shape += (uint32_t)(address * UINT64_C(0x9e3779b97f4a7c15) >> 32);
        if (address)
            SD_PUSH(places, place_of(session, address));
    }
    sd_words_sort(&places);
    problem.text =
        sd_printable(&session->scratch,
                     sd_arena_format(&session->scratch, "no thread can go on; they wait at %s",
                                     sd_words_join(&places, places.count > 2 ? ", " : " and ",
                                                   &session->scratch)));
    free(places.items);
    return problem;
}

static struct sd_problem judge_run(struct sd_threading *threading)
{
    struct sd_session *session = threading->session;
    const struct sd_bound *code = &session->code;
    struct sd_frame *frame = sd_top(&session->stack);
    enum sd_ending ending = threading->history.run.ending;
    struct sd_problem fault = ending == SD_ENDED_IN_FAULT
                                  ? sd_problem(&session->scratch, SD_FAULT, "fault", "a fault")
                                  : (struct sd_problem){0};
    /* A race is the likely cause of whatever else has gone wrong. */
    struct sd_problem race = sd_find_race(threading);
    if (race.kind || fault.kind)
        return race.kind ? race : fault;
    if (threading->schedules.diverged)
        return (struct sd_problem){.kind = SD_NONDETERMINISM,
                                   .text =
                                       "one schedule meets different choices when it runs again"};
    if (ending == SD_DEADLOCKED)
        return describe_deadlock(threading);
    if (!code->harness->threads->judge_results)
        return (struct sd_problem){0};
    return code->harness->threads->judge_results(code->state, &threading->history, &frame->span,
                                                 &frame->out_of_scope, &session->scratch);
}

static void restore_reference(const struct sd_threading *threading)
{
    const struct sd_session *session = threading->session;
    memcpy(sd_top(&session->stack)->reference, threading->start,
           session->code.harness->reference_size);
}

/* False if the code fails without a crash, in a state that no earlier schedule has ended in. */
static bool check_end(struct sd_threading *threading)
{
    struct sd_session *session = threading->session;
    const struct sd_bound *code = &session->code;
    const struct sd_section_run *run = &threading->history.run;
    struct sd_failure_log *log = &session->failure_log;
    struct sd_frame *frame = sd_top(&session->stack);
    if (run->ending != SD_ALL_RETURNED || !code->harness->threads->conclude ||
        sd_digest_map_put(&threading->seen_ends, run->state, 1))
        return true;
    size_t step_start = log->step_start;
    code->harness->threads->conclude(code->state, frame->reference, &session->stack.arena,
                                     &session->scratch);
    frame->done.live = false;
    sd_frame_check_live(session);
    bool has_failed = sd_has_direct_failure(log, log->step_start, log->all.count);
    log->step_start = step_start;
    return !has_failed;
}

/* True if its crashes are to be explored. */
static bool run_schedule(struct sd_threading *threading, struct sd_policy *policy)
{
    struct sd_session *session = threading->session;
    const struct sd_bound *code = &session->code;
    const struct sd_guide *guide = session->control.guide;
    struct sd_frame *frame = sd_top(&session->stack);
    restore_reference(threading);
    frame->totals.counts.schedules++;
    threading->race = NULL;
    sd_arena_release(&session->scratch, 0);
    policy->alias = guide ? guide->alias : NULL;
    policy->alias_context = guide ? guide->context : NULL;
    if (code->harness->threads->begin_run)
        code->harness->threads->begin_run(code->state);
    if (guide)
        guide->begin(guide->context);
    sd_record_start(&session->stack.log);
    sd_thread_history_run(&threading->history, policy, session->stack.log.annotated);
    sd_record_stop();
    bool is_wanted = !guide || guide->stepped(guide->context);
    return is_wanted && frame->checked && !session->skips_thread_crashes;
}

static void check_schedule(struct sd_threading *threading, struct sd_policy *policy)
{
    struct sd_session *session = threading->session;
    bool crashes = run_schedule(threading, policy);
    struct sd_problem problem = judge_run(threading);
    if (problem.kind)
        sd_explorer_fail(&session->explorer, &problem);
    if (problem.kind || sd_top(&session->stack)->out_of_scope)
        return;
    if (!check_end(threading) || sd_is_over(&session->control) || !crashes)
        return;
    restore_reference(threading);
    sd_threading_crash(threading);
}

/* What is forgotten is only done again. */
static void limit_caches(struct sd_threading *threading)
{
    size_t size = sd_cache_size(&threading->session->target->settings);
    struct sd_digest_map *maps[] = {&threading->seen_points, &threading->seen_ends,
                                    &threading->schedules.explored};
    for (size_t i = 0; i < SD_COUNT(maps); i++) {
        if (sd_digest_map_size(maps[i]) > size)
            sd_digest_map_free(maps[i]);
    }
}

static void prepare_history(struct sd_threading *threading, struct sd_calls calls)
{
    struct sd_session *session = threading->session;
    const struct sd_bound *code = &session->code;
    struct sd_thread_history *history = &threading->history;
    void *reference = sd_top(&session->stack)->reference;
    history->run.image = &session->target->port.image;
    history->drive = code->harness->threads->drive;
    history->context = code->state;
    sd_thread_history_prepare(history, calls, &threading->arena);
    if (code->harness->threads->prepare)
        code->harness->threads->prepare(code->state, reference, history, &threading->arena);
    threading->start = sd_arena_copy(&threading->arena, reference, code->harness->reference_size);
    session->explorer.history = history;
}

static struct sd_threading *prepare(struct sd_session *session, struct sd_calls calls)
{
    if (!session->threading)
        session->threading = sd_alloc(sizeof *session->threading);
    struct sd_threading *threading = session->threading;
    threading->session = session;
    sd_arena_release(&threading->arena, 0);
    sd_digest_map_clear(&threading->seen_points);
    sd_digest_map_clear(&threading->seen_ends);
    prepare_history(threading, calls);
    sd_schedules_start(&threading->schedules, (unsigned)session->target->settings.preemptions,
                       sd_uses(&session->target->settings, SD_SCHEDULE_REDUCTION));
    sd_failure_log_begin_step(&session->failure_log, SD_THREAD, session->stack.calls.count);
    if (session->control.reproduction)
        session->control.reproduction->step_start = session->stack.log.events.count;
    return threading;
}

static void note_sample(struct sd_session *session, enum sd_diagnostic_kind why)
{
    sd_top(&session->stack)->totals.counts.sampled_sections++;
    sd_diagnostics_add(&session->diagnostics, (struct sd_diagnostic){.kind = (uint8_t)why});
}

/* `delays` is the workload's line that asks for random schedules, or NULL. */
static void check_schedules(struct sd_threading *threading, const struct sd_call *delays)
{
    struct sd_session *session = threading->session;
    const struct sd_failures *failures = &session->failure_log.all;
    const struct sd_frame *frame = sd_top(&session->stack);
    size_t arena_used = session->stack.arena.used;
    for (uint64_t count = 1;; count++) {
        size_t known = failures->count;
        if (delays)
            sd_delays_start(&threading->delays, delays->offset + count - 1);
        check_schedule(threading,
                       delays ? &threading->delays.policy : &threading->schedules.policy);
        if (failures->count > known) {
            /* A reproduction looks further for its own failure, unless each schedule would hang. */
            if (!session->control.reproduction || SD_LAST(*failures).problem.kind == SD_HANG)
                return;
            arena_used = session->stack.arena.used; /* It holds their texts. */
        }
        if (sd_is_over(&session->control) || frame->out_of_scope || !frame->checked)
            return;
        if (delays ? count >= delays->length : !sd_schedules_next(&threading->schedules))
            return;
        if (count == SD_SCHEDULE_LIMIT) {
            note_sample(session, SD_MANY_SCHEDULES);
            return;
        }
        sd_stack_rewind(&session->stack, arena_used);
        limit_caches(threading);
    }
}

/* No order explains a refusal that the code had a right to. */
static void excuse(struct sd_session *session, struct sd_calls calls)
{
    const struct sd_bound *code = &session->code;
    const struct sd_frame *frame = sd_top(&session->stack);
    if (!sd_frame_has_failed(&session->stack, frame) || session->control.reproduction ||
        !code->harness->excuse)
        return;
    struct sd_failure *failure = &SD_LAST(session->failure_log.all);
    if (failure->problem.kind == SD_NOT_LINEARIZABLE &&
        code->harness->excuse(code->state, frame->reference, calls, &failure->problem,
                              &session->scratch))
        failure->key = sd_explorer_key(&session->explorer, &failure->problem, NULL);
}

void sd_frame_threads(struct sd_session *session, struct sd_calls calls)
{
    struct sd_threading *threading = prepare(session, calls);
    struct sd_frame *frame = sd_top(&session->stack);
    const struct sd_call *delays = NULL;
    SD_EACH(call, calls) {
        delays = call->op == SD_DELAYS ? call : delays;
        if (call->op == SD_SYNC || call->op == SD_FSYNC)
            sd_diagnostics_add(&session->diagnostics,
                               (struct sd_diagnostic){.kind = SD_CALLED, .op = (uint16_t)call->op});
    }
    frame->done.restart = false;
    check_schedules(threading, delays);
    if (delays && !session->control.guide)
        note_sample(session, SD_RANDOM_SCHEDULES);
    excuse(session, calls);
    sd_fail_for_kept_races(threading);
    frame->done.live = frame->done.at_return = true;
    frame->dead = false;
    /* Otherwise the section could not have failed. */
    frame->has_effect = frame->totals.counts.schedules > 1 ||
                        session->code.harness->threads->judge_results ||
                        sd_stack_has_stored(&session->stack, frame->first_event);
}
