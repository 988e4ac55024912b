#include "explore/explain/witness.h"

#include <string.h>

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

bool sd_has_threads(const struct sd_witness *witness)
{
    return SD_LAST(witness->session->frames).call.op == SD_THREAD;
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

struct sd_problem sd_witness_recover(struct sd_witness *witness, const struct sd_cut *cut,
                                     bool keeps)
{
    sd_arena_release(&witness->arena, witness->kept_size);
    if (!keeps)
        return recover_from(witness, cut, NULL, &witness->neighbour);
    witness->problem = recover_from(
        witness, cut, &witness->recoveries[witness->reproduction.cut_count - 1], &witness->outcome);
    witness->kept_size = witness->arena.used;
    return witness->problem;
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

const char *sd_witness_contrast(const struct sd_witness *witness, struct sd_arena *arena)
{
    if (witness->outcome.early.kind || witness->neighbour.early.kind)
        return NULL;
    struct sd_difference difference =
        sd_compare(&witness->outcome.view, &(struct sd_expected){.view = witness->neighbour.view},
                   witness->session->oracle.contract, NULL);
    return difference.kind == SD_SAME ? NULL : sd_difference_text(arena, &difference);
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
    if (!redo_recoveries(witness))
        return false;
    witness->kept_size = witness->arena.used;
    struct sd_problem problem = sd_witness_recover(witness, last_cut(witness), false);
    return sd_problems_alike(&problem, &witness->problem);
}

void sd_witness_settle(struct sd_witness *witness, const struct sd_culprits *culprits)
{
    witness->culprits = *culprits;
    /* Judging notes what was allowed, so the failing state is judged last. */
    if (witness->reproduction.cut_count > 0)
        sd_session_judge(witness->session, &witness->outcome, witness->reproduction.cuts[0].at_end,
                         NULL, &witness->arena);
}

void sd_witness_close(struct sd_witness *witness)
{
    sd_session_clear(witness->session);
    witness->session->reproduction = NULL;
    witness->session->log.annotated = false;
    for (size_t i = 0; i < SD_CRASH_LIMIT; i++)
        sd_log_free(&witness->recoveries[i]);
    sd_arena_free(&witness->reproduction.arena);
    sd_arena_free(&witness->arena);
}
