/* explore/session/triage.c: decides which problems are new failures, and whether the workload can
 * go on past them. */
#include "explore/crashes/point.h"
#include "explore/session/explorer.h"

uint64_t sd_explorer_key(const struct sd_explorer *explorer, const struct sd_problem *problem,
                         const struct sd_crash *crash)
{
    if (explorer->in.code->judge->grouping == SD_BY_KIND)
        return sd_kind_code(problem->kind);
    return sd_key_of_look(problem, explorer->in.failures->op, crash);
}

/* `cut` is as for sd_reproduction_offer. */
static void record(struct sd_explorer *explorer, struct sd_failure failure, struct sd_crash *crash,
                   const struct sd_cut *cut)
{
    failure.is_blameless = failure.is_blameless && !failure.problem.site.frames[0];
    failure = sd_failure_log_record(explorer->in.failures, failure, &explorer->in.stack->arena);
    sd_reproduction_offer(explorer->in.control->reproduction, failure, crash, cut);
}

static void record_look(struct sd_explorer *explorer, const struct sd_problem *problem,
                        struct sd_crash *crash, bool is_further, bool loses_nothing)
{
    record(explorer,
           (struct sd_failure){.key = sd_explorer_key(explorer, problem, crash),
                               .problem = *problem,
                               .is_further = is_further,
                               .is_blameless = loses_nothing},
           crash, NULL);
}

static void record_cause(struct sd_explorer *explorer, const struct sd_sample *sample,
                         struct sd_crash *crash, bool loses_nothing)
{
    const struct sd_call *call = &sd_top(explorer->in.stack)->call;
    const char *name = call->op == SD_RUN ? call->target : sd_op_name(explorer->in.failures->op);
    record(explorer,
           (struct sd_failure){.key = sd_key_of_cause(sample, name, crash),
                               .problem = sample->problem,
                               .is_further = true,
                               .is_blameless = loses_nothing},
           crash, &sample->cut);
}

/* An endless loop costs seconds. The first is confirmed with the full timeout before it is
 * reported. */
static void shorten_timeout(const struct sd_problem *problem)
{
    if (problem->kind == SD_HANG)
        sd_run.hang_milliseconds = SD_KNOWN_HANG_MILLISECONDS;
}

/* A pinned crash line picks one of the states that the call before it has just been failing in. */
static bool repeats_the_crashed_call(const struct sd_explorer *explorer)
{
    const struct sd_frame *frame = sd_top(explorer->in.stack);
    return frame->call.op == SD_CRASH && frame->call.flags & SD_PINNED &&
           sd_has_direct_failure(explorer->in.failures, frame[-1].first_failure,
                                 frame->first_failure) &&
           !explorer->in.control->reproduction;
}

/* `crash` is NULL if there was none. */
static void record_later(struct sd_explorer *explorer, const struct sd_problem *problem,
                         struct sd_crash *crash)
{
    if (sd_failure_log_repeats(explorer->in.failures, problem))
        return;
    record_look(explorer, problem, crash, true, false);
    if (!crash || explorer->crasher.at_end)
        sd_failure_log_mark_staying(explorer->in.failures, problem);
    shorten_timeout(problem);
}

void sd_explorer_fail(struct sd_explorer *explorer, const struct sd_problem *problem)
{
    const struct sd_failure_log *failures = explorer->in.failures;
    if (repeats_the_crashed_call(explorer))
        return;
    if (problem->is_later) {
        record_later(explorer, problem, NULL);
        return;
    }
    bool is_other_race = problem->kind == SD_RACE &&
                         sd_has_direct_failure(failures, failures->step_start, failures->all.count);
    record_look(explorer, problem, NULL, is_other_race || sd_failure_log_has_passed(failures),
                false);
    shorten_timeout(problem);
}

static bool has_causes(const struct sd_explorer *explorer, const struct sd_problem *problem)
{
    return explorer->in.code->judge->grouping == SD_BY_CAUSE && !explorer->causes.is_off &&
           problem->kind != SD_NONDETERMINISM && problem->kind != SD_BEYOND_LIMIT;
}

static struct sd_problem retry(void *context, struct sd_arena *arena)
{
    struct sd_explorer *explorer = context;
    bool at_end = explorer->crasher.at_end;
    if (sd_must_stop(explorer->in.control))
        return (struct sd_problem){0};
    const void *outcome = sd_explorer_recover(explorer, at_end, SD_AND_PROBE, NULL, arena);
    struct sd_problem problem = sd_explorer_judge(explorer, outcome, at_end, NULL, arena);
    bool is_ignored = problem.is_later || sd_failure_log_repeats(explorer->in.failures, &problem);
    return is_ignored ? (struct sd_problem){0} : problem;
}

/* Every later crash would fail for the same reason. If that is a lost store, the workload can go on
 * with the store made durable. */
static void outlast(struct sd_explorer *explorer, const struct sd_problem *problem,
                    bool is_mendable)
{
    bool can_go_on = has_causes(explorer, problem) && !explorer->collects &&
                     explorer->in.failures->op != SD_THREAD;
    if (can_go_on && is_mendable)
        return;
    if (can_go_on && explorer->in.code->binding->always_goes_on)
        sd_failure_log_mark_staying(explorer->in.failures, problem);
    else
        sd_top(explorer->in.stack)->dead = true;
}

static bool is_narrowed(const struct sd_crash *crash)
{
    return crash && (crash->is_narrowed || is_narrowed(crash->below));
}

static enum sd_reaction fail_later(struct sd_explorer *explorer, const struct sd_problem *problem,
                                   struct sd_crash *crash)
{
    const struct sd_control *control = explorer->in.control;
    record_later(explorer, problem, crash);
    if (sd_reproduction_is_done(control->reproduction) || control->stopped ||
        problem->kind == SD_HANG)
        return SD_ABANDONED;
    return explorer->crasher.struck.step ? SD_FAILED : SD_PASSED;
}

enum sd_reaction sd_explorer_fail_in(struct sd_explorer *explorer, const struct sd_problem *problem,
                                     struct sd_crash *crash)
{
    const struct sd_control *control = explorer->in.control;
    if (problem->is_later)
        return fail_later(explorer, problem, crash);
    if (sd_failure_log_repeats(explorer->in.failures, problem)) {
        explorer->has_repeated = true;
        return SD_FAILED;
    }
    struct sd_sample sample = {0};
    const struct sd_retrial retrial = {.context = explorer, .recover = retry};
    bool is_further = is_narrowed(crash) || sd_failure_log_has_passed(explorer->in.failures);
    bool is_sorted = has_causes(explorer, problem);
    bool loses_stores =
        is_sorted && sd_causes_find(&explorer->causes, crash, problem, retrial, &sample);
    /* Trials that were cut short give a key that no reproduction would find again. */
    is_sorted = is_sorted && problem->kind != SD_HANG && !control->stopped;
    if (!is_further || !is_sorted)
        record_look(explorer, problem, crash, is_further, is_sorted && !loses_stores);
    if (is_sorted && sample.is_new)
        record_cause(explorer, &sample, crash, !loses_stores);
    if (explorer->crasher.at_end)
        outlast(explorer, problem, loses_stores && !crash->below);
    shorten_timeout(problem);
    if (sd_reproduction_is_done(control->reproduction) || control->stopped ||
        problem->kind == SD_HANG)
        return SD_ABANDONED;
    return SD_FAILED;
}

void sd_explorer_pass_failures(struct sd_explorer *explorer)
{
    if (!sd_step_has_failed(explorer->in.failures) || sd_top(explorer->in.stack)->dead ||
        sd_is_over(explorer->in.control))
        return;
    sd_failure_log_go_on(explorer->in.failures,
                         sd_causes_mend(&explorer->causes, &explorer->crasher.points->crash));
}
