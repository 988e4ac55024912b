/* explore/session/failures.c: records what fails in a session.
 *
 * A step records the first failure of each *look*: a kind, a shape and the place of the fault. Two
 * bugs can look alike, so it also records a *further* failure for each cause (causes.h). Their keys
 * differ, and a reproduction may be for either. */
#include "explore/crashes/point.h"
#include "explore/session/deadline.h"
#include "explore/session/session.h"

#include <string.h>
#include <xxhash.h>

/* A program has one finding of each kind, however it is amplified. */
uint64_t sd_session_key(const struct sd_session *session, const struct sd_problem *problem,
                        const struct sd_crash *crash)
{
    uint32_t parts[5 + SD_SITE_DEPTH] = {problem->kind, problem->shape, session->op,
                                         problem->kind == SD_HANG ? 0 : problem->site.frames[0],
                                         crash ? crash->depth + 1 : 0};
    if (session->crash_trees)
        return problem->kind;
    if (crash && !crash->at_end)
        memcpy(parts + 5, crash->events[crash->point].site.frames, SD_SITE_DEPTH * sizeof *parts);
    return XXH3_64bits(parts, sizeof parts);
}

static uint64_t key_of_cause(const struct sd_session *session, const struct sd_sample *sample,
                             const struct sd_crash *crash)
{
    const struct sd_call *call = &SD_LAST(session->frames).call;
    const char *name = call->op == SD_RUN ? call->target : sd_op_name(session->op);
    const uint64_t parts[] = {sample->signature, sample->problem.kind,
                              sample->problem.site.frames[0], crash->depth};
    return XXH3_64bits_withSeed(name, strlen(name), XXH3_64bits(parts, sizeof parts));
}

static void take_cuts(struct sd_reproduction *reproduction, struct sd_crash *crash,
                      const struct sd_cut *last)
{
    sd_arena_release(&reproduction->arena, 0);
    reproduction->cut_count = crash ? crash->depth + 1 : 0;
    if (!crash)
        return;
    size_t mark = sd_space_mark(&crash->space);
    for (struct sd_crash *each = crash; each; each = each->below) {
        sd_space_settle(&each->space, true);
        reproduction->cuts[each->depth] = sd_cut_take(each, &reproduction->arena);
    }
    sd_space_undo(&crash->space, mark);
    if (last)
        memcpy(reproduction->cuts[crash->depth].persisted, last->persisted, last->count);
}

/* `cut`, unless NULL, is the state that fails in place of the crash's newest. */
static void pursue(struct sd_session *session, struct sd_failure failure, struct sd_crash *crash,
                   const struct sd_cut *cut)
{
    struct sd_reproduction *reproduction = session->reproduction;
    size_t depth = crash ? crash->depth + 1 : 0;
    if (!reproduction || (failure.key != reproduction->key && !reproduction->any))
        return;
    /* At one point, the first class to fail has lost the least. */
    if (reproduction->found &&
        (!crash || !reproduction->latest || depth != reproduction->cut_count ||
         reproduction->cuts[crash->depth].point == crash->point))
        return;
    take_cuts(reproduction, crash, cut);
    reproduction->found = true;
    reproduction->failure = failure;
    reproduction->failure.problem.text =
        sd_arena_string(&reproduction->arena, failure.problem.text);
}

static bool has_passed_failure(const struct sd_session *session)
{
    return session->frame_failures.count > 0 && SD_LAST(session->frame_failures).is_passed;
}

/* Returns the step's failure that stands for it, but with this problem. */
static struct sd_failure record(struct sd_session *session, struct sd_failure failure)
{
    struct sd_frame *frame = &SD_LAST(session->frames);
    struct sd_failures *failures = &session->frame_failures;
    for (size_t i = session->step_failures; i < failures->count; i++) {
        struct sd_failure known = failures->items[i];
        if (known.is_further == failure.is_further &&
            (known.is_further ? known.key == failure.key
                              : sd_problems_alike(&known.problem, &failure.problem))) {
            known.problem = failure.problem;
            return known;
        }
    }
    failure.call_count =
        frame->call.op == SD_THREAD ? session->call_count : session->frames.count - 1;
    failure.is_passed = has_passed_failure(session);
    failure.problem.text = sd_arena_string(&session->arena, failure.problem.text);
    SD_PUSH(*failures, failure);
    frame->failure_count = failures->count;
    return failure;
}

static bool has_causes(const struct sd_session *session, const struct sd_problem *problem)
{
    return !session->crash_trees && !session->causes.is_off && problem->kind != SD_NONDETERMINISM &&
           problem->kind != SD_BEYOND_LIMIT;
}

static bool repeats_one_that_stays(const struct sd_session *session,
                                   const struct sd_problem *problem)
{
    for (size_t i = 0; session->target->port.unit && i < session->step_failures; i++) {
        const struct sd_failure *earlier = &session->frame_failures.items[i];
        if (earlier->stays && sd_problems_alike(&earlier->problem, problem))
            return true;
    }
    return false;
}

static struct sd_problem retry(void *context, struct sd_arena *arena)
{
    struct sd_session *session = context;
    struct sd_outcome outcome;
    if (sd_session_is_over(session) && session->stopped)
        return (struct sd_problem){0};
    session->oracle.returned = sd_session_has_returned(session, session->crasher.at_end);
    sd_oracle_recover(&session->oracle, &SD_LAST(session->frames).reference, NULL, arena, &outcome);
    struct sd_problem problem =
        sd_session_judge(session, &outcome, session->crasher.at_end, NULL, arena);
    return repeats_one_that_stays(session, &problem) ? (struct sd_problem){0} : problem;
}

/* Every later crash would fail for the same reason. If that is a lost store, the workload can go on
 * with the store made durable. A unit has no other workload, so it goes on in any case. */
static void outlast(struct sd_session *session, const struct sd_problem *problem, bool is_mendable)
{
    struct sd_frame *frame = &SD_LAST(session->frames);
    bool can_go_on = has_causes(session, problem) && !session->collects && session->op != SD_THREAD;
    if (can_go_on && is_mendable)
        return;
    if (!can_go_on || !session->target->port.unit) {
        frame->dead = true;
        return;
    }
    for (size_t i = session->step_failures; i < session->frame_failures.count; i++) {
        struct sd_failure *failure = &session->frame_failures.items[i];
        failure->stays = failure->stays || sd_problems_alike(&failure->problem, problem);
    }
}

static bool is_narrowed(const struct sd_crash *crash)
{
    return crash && (crash->is_narrowed || is_narrowed(crash->below));
}

/* A pinned crash line picks one of the states that the call before it has just been failing in. */
static bool repeats_the_crashed_call(const struct sd_session *session)
{
    const struct sd_frame *frame = &SD_LAST(session->frames);
    return frame->call.op == SD_CRASH && frame->call.flags & SD_PINNED &&
           frame[-1].failure_count > frame[-2].failure_count && !session->reproduction;
}

enum sd_reaction sd_session_fail(struct sd_session *session, const struct sd_problem *problem,
                                 struct sd_crash *crash)
{
    if (!crash && repeats_the_crashed_call(session))
        return SD_FAILED;
    if (crash && repeats_one_that_stays(session, problem)) {
        session->cut_short = true;
        return SD_FAILED;
    }
    struct sd_sample sample = {0};
    bool is_other_race =
        problem->kind == SD_RACE && session->frame_failures.count > session->step_failures;
    bool is_further = is_narrowed(crash) || has_passed_failure(session) || is_other_race;
    bool is_sorted = crash && has_causes(session, problem);
    bool loses_stores = is_sorted && sd_causes_find(&session->causes, crash, problem,
                                                    (struct sd_retrial){session, retry}, &sample);
    /* Trials that were cut short give a key that no reproduction would find again. */
    is_sorted = is_sorted && problem->kind != SD_HANG && !session->stopped;
    if (!is_further || !is_sorted)
        pursue(session,
               record(session, (struct sd_failure){.key = sd_session_key(session, problem, crash),
                                                   .problem = *problem,
                                                   .is_further = is_further}),
               crash, NULL);
    if (is_sorted && sample.is_new)
        pursue(session,
               record(session, (struct sd_failure){.key = key_of_cause(session, &sample, crash),
                                                   .problem = sample.problem,
                                                   .is_further = true}),
               crash, &sample.cut);
    if (crash && session->crasher.at_end)
        outlast(session, problem, loses_stores && !crash->below);

    /* An endless loop costs seconds. The first is confirmed with full patience before it is
     * reported. */
    if (problem->kind == SD_HANG)
        sd_run.patience_milliseconds = SD_KNOWN_HANG_MILLISECONDS;
    const struct sd_reproduction *reproduction = session->reproduction;
    bool is_caught =
        reproduction && reproduction->found && (!reproduction->latest || sd_deadline_has_passed());
    return is_caught || session->stopped || problem->kind == SD_HANG ? SD_ABANDONED : SD_FAILED;
}

void sd_session_pass_failures(struct sd_session *session)
{
    struct sd_failures *failures = &session->frame_failures;
    if (failures->count == session->step_failures || SD_LAST(session->frames).dead ||
        sd_session_is_over(session))
        return;
    bool passes = sd_causes_mend(&session->causes, &session->crasher.points->crash);
    for (size_t i = session->step_failures; i < failures->count; i++)
        passes = passes || failures->items[i].stays;
    SD_LAST(*failures).is_passed = SD_LAST(*failures).is_passed || passes;
}
