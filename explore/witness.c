#include "explore/witness.h"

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
    return &sd_witness_log(witness, witness->hunt.cut_count - 1)->events;
}

static struct sd_cut *last_cut(struct sd_witness *witness)
{
    return &witness->hunt.cuts[witness->hunt.cut_count - 1];
}

void sd_witness_crash(const struct sd_witness *witness)
{
    const struct sd_events *events = last_events(witness);
    sd_device_rewind(&witness->hunt.cuts[witness->hunt.cut_count - 1], events->items,
                     events->count);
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
    return sd_session_judge(session, outcome, witness->hunt.cuts[0].at_end, NULL, &witness->arena);
}

static bool still_fails(struct sd_witness *witness, const struct sd_cut *cut)
{
    size_t used = witness->arena.used;
    struct sd_outcome outcome;
    struct sd_problem problem = recover_from(witness, cut, NULL, &outcome);
    sd_arena_release(&witness->arena, used);
    return sd_problems_alike(&problem, &witness->hunt.failure.problem);
}

/* The hunt saw recoveries over undecided bytes. This runs them again over the chosen image. */
static bool redo_recoveries(struct sd_witness *witness)
{
    struct sd_session *session = witness->session;
    struct sd_pending *pending = &session->spare_pending;
    for (size_t depth = 0; depth + 1 < witness->hunt.cut_count; depth++) {
        const struct sd_events *before = &sd_witness_log(witness, depth)->events;
        struct sd_log *log = &witness->recoveries[depth];
        struct sd_cut *next = &witness->hunt.cuts[depth + 1];
        sd_device_rewind(&witness->hunt.cuts[depth], before->items, before->count);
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

/* Lets all of the store that piece `first` belongs to persist. Returns the piece after its last,
 * and sets *changed if some of it was lost. */
static size_t persist_store(struct sd_cut *cut, size_t first, bool *changed)
{
    size_t end = first;
    *changed = false;
    for (; end < cut->count && cut->pieces[end].event == cut->pieces[first].event; end++) {
        *changed = *changed || !cut->persisted[end];
        cut->persisted[end] = true;
    }
    return end;
}

/* Lets each lost store persist if the failure survives that. With `legal`, the stores that must
 * precede it persist too. Without, the state may be impossible, but it shows which losses matter.
 */
static void lose_less(struct sd_witness *witness, struct sd_cut *cut, bool legal)
{
    struct sd_pending *pending = &witness->session->spare_pending;
    struct sd_cut trial = *cut;
    trial.persisted = SD_NEW(&witness->arena, bool, cut->count);
    sd_pending_restore(pending, cut->pieces, cut->count);
    size_t trials = 0;
    for (size_t first = 0; first < cut->count && trials < TRIAL_LIMIT;) {
        bool changed;
        memcpy(trial.persisted, cut->persisted, cut->count);
        first = persist_store(&trial, first, &changed);
        if (changed && legal)
            sd_pending_close(pending, trial.persisted);
        trials += changed;
        if (changed && still_fails(witness, &trial))
            memcpy(cut->persisted, trial.persisted, cut->count);
    }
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

static void blame_losses(struct sd_witness *witness)
{
    struct sd_cut needed = *last_cut(witness);
    needed.persisted = sd_arena_copy(&witness->arena, needed.persisted, needed.count);
    lose_less(witness, &needed, false);
    struct sd_cut trial = needed;
    trial.persisted = SD_NEW(&witness->arena, bool, needed.count);
    for (size_t first = 0, end; first < needed.count; first = end) {
        bool changed;
        memcpy(trial.persisted, needed.persisted, needed.count);
        end = persist_store(&trial, first, &changed);
        if (!changed)
            continue;
        struct sd_outcome outcome;
        struct sd_problem problem = recover_from(witness, &trial, NULL, &outcome);
        SD_PUSH(witness->culprits,
                (struct sd_culprit){needed.pieces[first].event, true,
                                    contrast(witness, "without it", &outcome, &problem)});
    }
}

/* Moves the crash earlier, with the same losses, until the failure goes away. The store that this
 * undoes last came too soon. */
static void blame_haste(struct sd_witness *witness)
{
    const struct sd_event *events = last_events(witness)->items;
    size_t start = witness->hunt.cut_count > 1 ? 0 : witness->hunt.step_start;
    struct sd_cut trial = *last_cut(witness);
    for (size_t trials = 0; trial.point > start && trials < TRIAL_LIMIT;) {
        trial.point--;
        while (trial.count > 0 && trial.pieces[trial.count - 1].event >= trial.point)
            trial.count--;
        if (!sd_is_store(&events[trial.point]))
            continue;
        trials++;
        size_t used = witness->arena.used;
        struct sd_outcome outcome;
        struct sd_problem problem = recover_from(witness, &trial, NULL, &outcome);
        /* Undoing a call that has returned is a failure of its own, but not this one. */
        bool undone = problem.kind == SD_DURABILITY && witness->problem.kind != SD_DURABILITY;
        if (problem.kind && !undone) {
            sd_arena_release(&witness->arena, used);
            continue;
        }
        size_t position = 0;
        while (position < witness->culprits.count &&
               witness->culprits.items[position].event < trial.point)
            position++;
        if (position < witness->culprits.count &&
            witness->culprits.items[position].event == trial.point)
            return;
        SD_RESIZE(witness->culprits, witness->culprits.count + 1);
        struct sd_culprit *slot = &witness->culprits.items[position];
        memmove(slot + 1, slot, (witness->culprits.count - 1 - position) * sizeof *slot);
        *slot = (struct sd_culprit){trial.point, false,
                                    contrast(witness, "with it", &outcome, &problem)};
        return;
    }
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
    *witness = (struct sd_witness){.session = session, .hunt = {.key = key, .latest = true}};
    for (size_t i = 0; i < SD_CRASH_LIMIT; i++)
        witness->recoveries[i] = (struct sd_log){.arena = &witness->arena, .annotated = true};
    session->hunt = &witness->hunt;
    session->log.annotated = true;
    sd_session_check(session, workload);
    witness->problem = witness->hunt.failure.problem;
    if (!witness->hunt.found)
        return false;
    if (witness->problem.kind == SD_NONDETERMINISM)
        witness->hunt.cut_count = 0;
    if (witness->hunt.cut_count == 0) {
        look_again(witness);
        return true;
    }
    session->oracle.returned = sd_session_has_returned(session, witness->hunt.cuts[0].at_end);
    if (!redo_recoveries(witness) || !still_fails(witness, last_cut(witness)))
        return false;
    lose_less(witness, last_cut(witness), true);
    witness->problem =
        recover_from(witness, last_cut(witness), &witness->recoveries[witness->hunt.cut_count - 1],
                     &witness->outcome);
    blame_losses(witness);
    blame_haste(witness);
    /* Judging notes what was allowed, so the failing state is judged last. */
    sd_session_judge(session, &witness->outcome, witness->hunt.cuts[0].at_end, NULL,
                     &witness->arena);
    return witness->problem.kind != SD_NO_PROBLEM;
}

void sd_witness_close(struct sd_witness *witness)
{
    sd_session_clear(witness->session);
    witness->session->hunt = NULL;
    witness->session->log.annotated = false;
    for (size_t i = 0; i < SD_CRASH_LIMIT; i++)
        sd_log_free(&witness->recoveries[i]);
    free(witness->culprits.items);
    sd_arena_free(&witness->hunt.arena);
    sd_arena_free(&witness->arena);
}
