#include "explore/explain/witness.h"

#include "explore/session/deadline.h"

#include <string.h>

enum {
    TRIAL_LIMIT = 2000
};

const struct sd_log *sd_witness_log(const struct sd_witness *witness, size_t depth)
{
    return depth ? &witness->recoveries[depth - 1] : &witness->session->log;
}

static const struct sd_events *last_events(const struct sd_witness *witness)
{
    return &sd_witness_log(witness, witness->reproduction.cut_count - 1)->events;
}

static struct sd_cut *last_cut(struct sd_witness *witness)
{
    return &witness->reproduction.cuts[witness->reproduction.cut_count - 1];
}

void sd_witness_crash(const struct sd_witness *witness)
{
    const struct sd_events *events = last_events(witness);
    sd_device_rewind(&witness->reproduction.cuts[witness->reproduction.cut_count - 1],
                     events->items, events->count);
}

static struct sd_problem recover_from(struct sd_witness *witness, const struct sd_cut *cut,
                                      struct sd_log *log, struct sd_outcome *outcome)
{
    struct sd_session *session = witness->session;
    struct sd_mark mark = sd_memory_mark();
    sd_device_rewind(cut, last_events(witness)->items, last_events(witness)->count);
    sd_oracle_recover(&session->oracle, &SD_LAST(session->frames).reference, log, &witness->arena,
                      outcome);
    sd_memory_rollback(&mark);
    return sd_session_judge(session, outcome, witness->reproduction.cuts[0].at_end, NULL,
                            &witness->arena);
}

static bool still_fails(void *context, const struct sd_cut *cut)
{
    struct sd_witness *witness = context;
    size_t used = witness->arena.used;
    struct sd_outcome outcome;
    struct sd_problem problem = recover_from(witness, cut, NULL, &outcome);
    sd_arena_release(&witness->arena, used);
    return sd_problems_alike(&problem, &witness->reproduction.failure.problem);
}

static bool fails_in_time(void *context, const struct sd_cut *cut)
{
    return !sd_deadline_has_passed() && still_fails(context, cut);
}

/* The reproduction saw recoveries over undecided bytes. This runs them again over the chosen image.
 */
static bool redo_recoveries(struct sd_witness *witness)
{
    struct sd_session *session = witness->session;
    struct sd_pending *pending = &session->spare_pending;
    for (size_t depth = 0; depth + 1 < witness->reproduction.cut_count; depth++) {
        const struct sd_events *before = &sd_witness_log(witness, depth)->events;
        struct sd_log *log = &witness->recoveries[depth];
        struct sd_cut *next = &witness->reproduction.cuts[depth + 1];
        sd_device_rewind(&witness->reproduction.cuts[depth], before->items, before->count);
        sd_oracle_mount(&session->oracle, &SD_LAST(session->frames).reference, log, &witness->arena,
                        &witness->outcome);
        if (next->point > log->events.count)
            return false;
        sd_pending_restore(pending, NULL, 0);
        sd_crash_nowhere((struct sd_stretch){log->events.items, 0, next->point, pending});
        if (pending->pieces.count != next->count)
            return false;
        next->pieces = SD_KEEP(&witness->arena, pending->pieces);
    }
    return true;
}

/* What sets the failing outcome apart from that of a neighbouring state. */
static const char *contrast(struct sd_witness *witness, const char *lead,
                            const struct sd_outcome *other, const struct sd_problem *other_problem)
{
    if (!witness->outcome.early.kind && !other->early.kind) {
        struct sd_difference difference =
            sd_compare(&witness->outcome.view, &(struct sd_expected){.view = other->view},
                       witness->session->oracle.contract, NULL);
        if (difference.kind != SD_SAME)
            return sd_arena_format(&witness->arena, "%s, %s", lead,
                                   sd_difference_text(&witness->arena, &difference));
    }
    return other_problem->kind
               ? NULL
               : sd_arena_format(&witness->arena, "%s, %s", lead, witness->problem.text);
}

static bool is_cured(void *context, const struct sd_cut *cut, const char *lead, bool insists,
                     const char **note)
{
    struct sd_witness *witness = context;
    size_t used = witness->arena.used;
    struct sd_outcome outcome;
    if (sd_deadline_has_passed())
        return false;
    struct sd_problem problem = recover_from(witness, cut, NULL, &outcome);
    /* Undoing a call that has returned is a failure of its own, but not this one. */
    bool is_gone =
        !problem.kind || (problem.kind == SD_DURABILITY && witness->problem.kind != SD_DURABILITY);
    if (is_gone || insists)
        *note = contrast(witness, lead, &outcome, &problem);
    else
        sd_arena_release(&witness->arena, used);
    return is_gone;
}

/* A failure without a crash has a tree to show if it is about one. */
static void look_again(struct sd_witness *witness)
{
    struct sd_session *session = witness->session;
    const struct sd_reference *reference = &SD_LAST(session->frames).reference;
    enum sd_kind kind = witness->problem.kind;
    struct sd_mark mark = sd_memory_mark();
    witness->outcome.early = witness->problem;
    if (kind == SD_TREE)
        witness->outcome.early =
            sd_oracle_walk(&session->oracle, reference, &witness->arena, &witness->outcome.view);
    if (kind == SD_REMOUNTED_TREE &&
        !sd_oracle_unmount(&session->oracle, &reference->tree, &witness->arena).kind)
        sd_oracle_mount(&session->oracle, reference, NULL, &witness->arena, &witness->outcome);
    sd_memory_rollback(&mark);
}

bool sd_witness_open(struct sd_witness *witness, struct sd_session *session,
                     const struct sd_workload *workload, uint64_t key)
{
    *witness =
        (struct sd_witness){.session = session, .reproduction = {.key = key, .latest = true}};
    for (size_t i = 0; i < SD_CRASH_LIMIT; i++)
        witness->recoveries[i] = (struct sd_log){.arena = &witness->arena, .annotated = true};
    session->reproduction = &witness->reproduction;
    session->log.annotated = true;
    sd_session_check(session, workload);
    witness->problem = witness->reproduction.failure.problem;
    if (!witness->reproduction.found)
        return false;
    if (witness->problem.kind == SD_NONDETERMINISM)
        witness->reproduction.cut_count = 0;
    if (witness->reproduction.cut_count == 0) {
        look_again(witness);
        return true;
    }
    session->oracle.returned =
        sd_session_has_returned(session, witness->reproduction.cuts[0].at_end);
    if (!redo_recoveries(witness) || !still_fails(witness, last_cut(witness)))
        return false;
    struct sd_inquiry inquiry = {
        witness,
        fails_in_time,
        is_cured,
        last_events(witness)->items,
        witness->reproduction.cut_count > 1 ? 0 : witness->reproduction.step_start,
        TRIAL_LIMIT,
        &session->spare_pending,
        &witness->arena};
    sd_lose_less(&inquiry, last_cut(witness));
    witness->problem =
        recover_from(witness, last_cut(witness),
                     &witness->recoveries[witness->reproduction.cut_count - 1], &witness->outcome);
    sd_blame(&inquiry, last_cut(witness), &witness->culprits);
    /* Judging notes what was allowed, so the failing state is judged last. */
    sd_session_judge(session, &witness->outcome, witness->reproduction.cuts[0].at_end, NULL,
                     &witness->arena);
    return witness->problem.kind != SD_NO_PROBLEM;
}

void sd_witness_close(struct sd_witness *witness)
{
    sd_session_clear(witness->session);
    witness->session->reproduction = NULL;
    witness->session->log.annotated = false;
    for (size_t i = 0; i < SD_CRASH_LIMIT; i++)
        sd_log_free(&witness->recoveries[i]);
    free(witness->culprits.items);
    sd_arena_free(&witness->reproduction.arena);
    sd_arena_free(&witness->arena);
}
