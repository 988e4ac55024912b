/* explore/session/outcomes.c: recovers the port for the crash explorer, and judges the outcomes. */
#include "explore/schedules/thread_section.h"
#include "explore/session/deadline.h"
#include "subjects/app/tears.h"

#include <xxhash.h>

bool sd_session_is_over(struct sd_session *session)
{
    session->stopped =
        session->stopped || (session->stop && *session->stop) || sd_deadline_stops_work();
    return session->stopped || (session->reproduction && session->reproduction->found);
}

bool sd_session_has_returned(const struct sd_session *session, bool at_end)
{
    return SD_LAST(session->frames).call.op == SD_THREAD ? session->threading->has_returned
                                                         : at_end;
}

struct sd_problem sd_session_judge(struct sd_session *session, const struct sd_outcome *outcome,
                                   bool returned, struct sd_space *space, struct sd_arena *arena)
{
    const struct sd_reference *reference = &SD_LAST(session->frames).reference;
    if (SD_LAST(session->frames).call.op == SD_THREAD)
        return sd_threading_judge(session->threading, outcome, space, arena);
    if (session->crash_trees && !outcome->early.kind) {
        bool exited = reference->origin == session->crash_trees->program->calls.count &&
                      (returned || !SD_LAST(session->frames).call.origin);
        return sd_crash_trees_judge(session->crash_trees, &outcome->view,
                                    exited && SD_LAST(session->frames).is_last_step, arena);
    }
    return sd_oracle_judge(&session->oracle, outcome,
                           returned ? reference->after : reference->during,
                           returned ? SD_DURABILITY : SD_ATOMICITY, space, arena);
}

static uint64_t hash_image(const struct sd_session *session, const struct sd_cut *cut)
{
    /* The image is fixed by the stores of this call so far, and by what was pending before it. */
    uint64_t hash = 0;
    const struct sd_frame *frame = &SD_LAST(session->frames);
    const struct sd_event *events = session->log.events.items;
    for (size_t i = frame->first_event; i < cut->point; i++)
        hash += sd_is_store(&events[i]);
    for (size_t i = 0; i < cut->count; i++) {
        const uint64_t lost[] = {cut->pieces[i].event, cut->pieces[i].offset};
        if (!cut->persisted[i])
            hash = XXH3_64bits_withSeed(lost, sizeof lost, hash);
    }
    return hash;
}

static void collect(struct sd_session *session, struct sd_crash *crash)
{
    uint64_t hashes[2];
    for (size_t side = 0; side < 2; side++) {
        size_t mark = sd_space_mark(&crash->space);
        size_t used = session->arena.used;
        sd_space_settle(&crash->space, side == 0);
        struct sd_cut cut = sd_cut_take(crash, &session->arena);
        sd_space_undo(&crash->space, mark);
        hashes[side] = hash_image(session, &cut);
        size_t known = 0;
        while (known < session->resumptions.count &&
               session->resumptions.items[known].hash != hashes[side])
            known++;
        if (known < session->resumptions.count)
            sd_arena_release(&session->arena, used);
        else
            SD_PUSH(session->resumptions, (struct sd_resumption){cut, hashes[side]});
    }
    if (hashes[0] == hashes[1])
        return;
    crash->sampled = true;
    sd_diagnostics_add(&session->diagnostics, (struct sd_diagnostic){.kind = SD_CRASH_LINE});
}

static void offer(struct sd_session *session, struct sd_crash *crash)
{
    size_t mark = sd_space_mark(&crash->space);
    sd_space_settle(&crash->space, true);
    struct sd_cut cut = sd_cut_take(crash, &session->scratch);
    sd_space_undo(&crash->space, mark);
    bool *lost = SD_NEW(&session->scratch, bool, cut.count);
    for (size_t i = 0; i < cut.count; i++)
        lost[i] = !cut.persisted[i];
    session->guide->offer(
        session->guide->context,
        &(struct sd_call){.op = SD_CRASH,
                          .flags = SD_PINNED,
                          .offset = cut.point - SD_LAST(session->frames).first_event,
                          .target = sd_ranges_write(lost, cut.count, &session->scratch)});
}

static enum sd_reaction judge(void *context, const void *outcome, struct sd_crash *crash)
{
    struct sd_session *session = context;
    struct sd_problem problem = {
        .kind = SD_NONDETERMINISM,
        .text = "recovery reads different bytes when it runs again on the same state"};
    bool took_new_path = session->took_new_path;
    session->took_new_path = false;
    sd_arena_release(&session->scratch, 0);
    if (outcome && session->crash_trees)
        problem = sd_tears_judge(session, outcome, crash);
    else if (outcome)
        problem = sd_session_judge(session, outcome, session->crasher.at_end, &crash->space,
                                   &session->scratch);
    if (problem.kind)
        return sd_session_fail(session, &problem, crash);
    if (session->collects && !crash->below)
        collect(session, crash);
    if (took_new_path && !crash->below && session->op != SD_THREAD)
        offer(session, crash);
    return sd_session_is_over(session) && session->stopped ? SD_ABANDONED : SD_PASSED;
}

static void enter(void *context, const struct sd_space *space)
{
    struct sd_session *session = context;
    session->shown[session->shown_count++] = sd_memory_mark();
    sd_device_show(space);
}

static void leave(void *context)
{
    struct sd_session *session = context;
    sd_memory_rollback(&session->shown[--session->shown_count]);
}

static const void *run(void *context, struct sd_space *settled, struct sd_decider decider,
                       struct sd_log *log, struct sd_arena *arena)
{
    struct sd_session *session = context;
    struct sd_outcome *outcome = SD_NEW(arena, struct sd_outcome, 1);
    struct sd_mark mark = sd_memory_mark();
    if (settled)
        sd_device_settle(settled);
    if (!log && session->surveys) {
        log = &session->spare_log;
        log->arena = arena;
        log->events.count = 0;
    }
    sd_memory.decider = decider;
    session->oracle.returned = sd_session_has_returned(session, session->crasher.at_end);
    if (session->guide)
        session->guide->begin(session->guide->context);
    sd_oracle_recover(&session->oracle, &SD_LAST(session->frames).reference, log, arena, outcome);
    sd_memory_rollback(&mark);
    session->took_new_path = session->guide && session->guide->recovered(session->guide->context);
    for (size_t i = 0; log && session->surveys && i < log->events.count; i++)
        sd_diagnostics_survey(&session->diagnostics, &log->events.items[i]);
    return outcome;
}

static void observe(void *context, const struct sd_pending *pending, const struct sd_event *event)
{
    sd_diagnostics_observe(&((struct sd_session *)context)->diagnostics, pending, event);
}

static uint32_t where(void *context)
{
    struct sd_call_site site = sd_run_site();
    return sd_target_own_frame(((struct sd_session *)context)->target, &site);
}

static void fell_short(void *context, enum sd_shortfall why, uint32_t address)
{
    struct sd_session *session = context;
    sd_diagnostics_add(
        &session->diagnostics,
        (struct sd_diagnostic){address, SD_FELL_SHORT, (uint8_t)why, (uint16_t)session->op});
}

/* A strategy that lists subsets of the writes cannot work within a narrowed space. */
static bool exclude(void *context, struct sd_crash *crash)
{
    struct sd_session *session = context;
    enum sd_strategy strategy = session->target->settings.strategy;
    return (strategy == SD_LAZY || strategy == SD_BRUTE) && !sd_session_is_over(session) &&
           sd_causes_exclude(&session->causes, crash);
}

const struct sd_recovery sd_port_recovery = {.enter = enter,
                                             .leave = leave,
                                             .run = run,
                                             .judge = judge,
                                             .observe = observe,
                                             .where = where,
                                             .fell_short = fell_short,
                                             .exclude = exclude};
