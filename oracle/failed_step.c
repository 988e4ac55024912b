#include "oracle/failed_step.h"

#include "oracle/forfeits.h"
#include "sim/machine/injection.h"

#include <errno.h>
#include <string.h>

struct attempt {
    const struct sd_oracle *oracle;
    const struct sd_call *step;
    struct sd_arena *arena;
    int64_t result;
    sundew_handle handle; /* Of an open that has succeeded. */
};

static struct sd_outcome look(const struct attempt *attempt, const struct sd_reference *reference)
{
    struct sd_outcome outcome = {0};
    const struct sd_aside aside = sd_step_aside();
    outcome.early = sd_oracle_walk(attempt->oracle, reference, attempt->arena, &outcome.view);
    sd_step_back(&aside);
    return outcome;
}

/* `others` are its rivals in place of its own. */
static const struct sd_reference *chain(struct sd_reference first,
                                        const struct sd_reference *others, struct sd_arena *arena)
{
    first.rival = others;
    return sd_arena_copy(arena, &first, sizeof first);
}

/* Puts the one that has this tree first. False if there is none. */
static bool prefer(const struct attempt *attempt, struct sd_reference *reference,
                   const struct sd_view *view)
{
    const struct sd_reference *shown = reference;
    for (; shown; shown = shown->rival) {
        const struct sd_expected live = sd_reference_live(shown, false, attempt->arena);
        if (sd_surely_matches(view, &live, attempt->oracle->contract, NULL))
            break;
    }
    if (!shown || shown == reference)
        return shown != NULL;
    const struct sd_reference *others = NULL;
    for (const struct sd_reference *each = reference; each; each = each->rival) {
        if (each != shown)
            others = chain(*each, others, attempt->arena);
    }
    *reference = *chain(*shown, others, attempt->arena);
    return true;
}

/* ---- A port that reports errors once ---- */

static bool reports_once(const struct sd_oracle *oracle)
{
    return oracle->port->config.reports_errors_once && oracle->contract->is_unordered;
}

bool sd_may_have_dropped_data(const struct sd_oracle *oracle, const struct sd_reference *reference)
{
    return reports_once(oracle) && reference->is_degraded;
}

bool sd_has_only_dropped_data(const struct sd_oracle *oracle, const struct sd_reference *reference,
                              const struct sd_view *view, struct sd_arena *arena)
{
    bool has_its_names = view->count == reference->view.count;
    for (size_t i = 0; has_its_names && i < view->count; i++)
        has_its_names = strcmp(view->items[i].path, reference->view.items[i].path) == 0;
    return has_its_names && sd_may_have_dropped_data(oracle, reference) &&
           !sd_oracle_judge(oracle, &(struct sd_outcome){.view = *view}, reference->after,
                            &reference->paths, SD_TREE, NULL, arena)
                .kind;
}

/* FS6. Whatever waits for a file's writeback takes its error. */
static void forfeit(const struct attempt *attempt, struct sd_reference *reference)
{
    const struct sd_call *step = attempt->step;
    if (!reports_once(attempt->oracle) || !sd_call_uses_descriptor(step))
        return;
    const struct sd_descriptor *file = sd_tree_descriptor(&reference->tree, step->descriptor);
    if (!file)
        return;
    if (sd_op_is(step->op, SD_SYNCS_FILE) || step->op == SD_WRITEBACK ||
        (sd_op_is(step->op, SD_WRITES_BYTES) && file->flags & SUNDEW_O_SYNC))
        sd_forfeit(reference, file->node, attempt->arena);
}

/* FS7 */
static bool fails_silently(const struct attempt *attempt, const struct sd_reference *before)
{
    return reports_once(attempt->oracle) && sd_op_is(attempt->step->op, SD_SYNCS_ALL) &&
           (sd_injector.has_struck || before->is_degraded);
}

/* FS8. A read then has no one right result. */
static bool may_read_dropped_data(const struct attempt *attempt,
                                  const struct sd_reference *reference)
{
    if (!sd_op_is(attempt->step->op, SD_READS_BYTES) ||
        !sd_may_have_dropped_data(attempt->oracle, reference))
        return false;
    const struct sd_outcome outcome = look(attempt, reference);
    const struct sd_expected live = sd_reference_live(reference, false, attempt->arena);
    return !outcome.early.kind &&
           !sd_surely_matches(&outcome.view, &live, attempt->oracle->contract, NULL);
}

/* ---- A step that has had its effect ---- */

/* False if it would have another result there. */
static bool repeat_on(const struct attempt *attempt, struct sd_reference *reference)
{
    struct sd_call call = *attempt->step;
    struct sd_tree tree = reference->tree;
    if (sd_op_is(call.op, SD_WRITES_BYTES) && attempt->result > 0)
        call.length = (uint64_t)attempt->result;
    if (sd_oracle_predict(attempt->oracle, &tree, &call, attempt->arena) != attempt->result)
        return false;
    if (call.op == SD_OPEN && attempt->result == 0)
        tree.descriptors[tree.descriptor_count - 1].handle = attempt->handle;
    if (sd_op_is(call.op, SD_EDITS_DATA) && attempt->result >= 0)
        reference->high_water = SD_MAX(reference->high_water, call.offset + call.length);
    sd_reference_advance(reference, attempt->oracle->contract, &tree, &call,
                         sd_step_succeeded(&call, attempt->result), attempt->arena);
    return true;
}

static const struct sd_reference *repeat_on_rivals(const struct attempt *attempt,
                                                   const struct sd_reference *rival) /* FS4 */
{
    const struct sd_reference *kept = NULL;
    for (; rival; rival = rival->rival) {
        struct sd_reference next = *rival;
        if (repeat_on(attempt, &next))
            kept = chain(next, kept, attempt->arena);
    }
    return kept;
}

/* ---- A step that has failed ---- */

/* Chains the reference without the step's effect, and before that the one with it, if it has any. A
 * failed open leaves no descriptor, and a failed close none either. */
static const struct sd_reference *split(const struct attempt *attempt, struct sd_reference without,
                                        const struct sd_reference *others)
{
    struct sd_call call = *attempt->step;
    forfeit(attempt, &without);
    struct sd_reference with = without;
    struct sd_tree tree = with.tree;
    int64_t expected = sd_oracle_predict(attempt->oracle, &tree, &call, attempt->arena);
    if (call.op == SD_OPEN && expected == 0)
        tree.descriptor_count--;
    if (call.op == SD_CLOSE) {
        without.tree.descriptors = tree.descriptors;
        without.tree.descriptor_count = tree.descriptor_count;
    }
    if (sd_op_is(call.op, SD_EDITS_DATA) && expected >= 0)
        with.high_water = without.high_water = SD_MAX(with.high_water, call.offset + call.length);
    sd_reference_advance(&with, attempt->oracle->contract, &tree, &call, false, attempt->arena);
    with.after = with.during; /* FS3 */
    without.during = without.after;
    without.exposed_during = with.exposed_during;
    without.stays_exposed = with.stays_exposed = true;
    without.changed = without.obliges = with.obliges = false;
    others = chain(without, others, attempt->arena);
    return with.changed ? chain(with, others, attempt->arena) : others;
}

static bool is_possible(const struct attempt *attempt, const struct sd_reference *reference,
                        const struct sd_outcome *outcome, struct sd_problem *problem)
{
    for (; reference; reference = reference->rival) {
        *problem = sd_oracle_judge(attempt->oracle, outcome, reference->during, &reference->paths,
                                   SD_TREE, NULL, attempt->arena);
        if (!problem->kind)
            return true;
    }
    return false;
}

static struct sd_problem follow_failure(const struct attempt *attempt,
                                        const struct sd_reference *before,
                                        struct sd_reference *reference, bool *is_final)
{
    const struct sd_call *step = attempt->step;
    const struct sd_reference *all = NULL;
    for (const struct sd_reference *each = before; each; each = each->rival)
        all = split(attempt, *each, all);
    *reference = *all;
    reference->is_degraded = true;
    *is_final = step->op == SD_REMOUNT || sd_contract_is_weak(attempt->oracle->contract) ||
                (attempt->oracle->contract->commits_on_close && sd_call_uses_descriptor(step) &&
                 step->op != SD_CLOSE && !sd_op_is(step->op, SD_READS_BYTES)); /* FS5 */
    if (*is_final)
        return (struct sd_problem){0};
    const struct sd_outcome outcome = look(attempt, reference);
    struct sd_problem problem = outcome.early;
    if (problem.kind ? problem.kind != SD_UNREADABLE : prefer(attempt, reference, &outcome.view))
        return problem;
    if (!problem.kind && !reference->rival &&
        sd_has_only_dropped_data(attempt->oracle, reference, &outcome.view, attempt->arena))
        return problem;
    *is_final = problem.kind || is_possible(attempt, reference, &outcome, &problem); /* FS3, FS5 */
    if (*is_final)
        return (struct sd_problem){0};
    if (attempt->result < 0) /* FS7 */
        problem.text =
            sd_arena_format(attempt->arena, "%s fails with %s, and then %s", sd_op_name(step->op),
                            sd_result_text(attempt->arena, attempt->result), problem.text);
    return problem;
}

/* Linux repeats the error with which it has given up, and sets aside space whose map it cannot
 * read.
 */
static bool is_aftermath(const struct attempt *attempt)
{
    int64_t error = -attempt->result;
    if (error == EIO || error == EROFS)
        return true;
    return reports_once(attempt->oracle) && (error == ENOMEM || error == ENOSPC); /* FS9 */
}

/* FS1. A fault has another kind. */
static bool may_fail(const struct attempt *attempt, const struct sd_reference *before,
                     const struct sd_problem *problem)
{
    if (attempt->step->op == SD_REMOUNT)
        return (problem->kind == SD_UNMOUNTABLE || problem->kind == SD_RESULT) &&
               (sd_injector.has_struck || before->is_degraded);
    if (problem->kind != SD_RESULT || attempt->result >= 0)
        return false;
    return sd_injector.has_struck || (before->is_degraded && is_aftermath(attempt));
}

static bool is_cut_short(const struct attempt *attempt, const struct sd_problem *problem)
{
    return sd_injector.has_struck && problem->lacks_space && attempt->result > 0;
}

struct sd_problem sd_oracle_step_with_errors(const struct sd_oracle *oracle,
                                             struct sd_reference *reference,
                                             const struct sd_call *step, struct sd_arena *arena,
                                             int64_t *result, bool *is_final)
{
    struct attempt attempt = {.oracle = oracle, .step = step, .arena = arena};
    bool is_degraded = reference->is_degraded;
    if (reference->rival) { /* FS4: the port may have gone over to one, as at a remount. */
        const struct sd_outcome outcome = look(&attempt, reference);
        if (!outcome.early.kind)
            prefer(&attempt, reference, &outcome.view);
    }
    reference->is_degraded = is_degraded;
    const struct sd_reference before = *reference;
    bool may_read_anything = may_read_dropped_data(&attempt, reference);
    struct sd_problem problem = sd_oracle_step(oracle, reference, step, arena, result);
    bool has_rebooted = reference->has_rebooted;
    attempt.result = *result;
    if (is_cut_short(&attempt, &problem)) {
        *reference = before;
        if (repeat_on(&attempt, reference))
            problem = (struct sd_problem){0};
    }
    if (may_read_anything && problem.kind == SD_RESULT && *result >= 0)
        problem = (struct sd_problem){0};
    if (!problem.kind && fails_silently(&attempt, &before)) {
        problem = follow_failure(&attempt, &before, reference, is_final);
    } else if (may_fail(&attempt, &before, &problem)) {
        attempt.result = *result = step->op == SD_REMOUNT ? -EIO : *result;
        problem = follow_failure(&attempt, &before, reference, is_final);
    } else if (!problem.kind) {
        const struct sd_tree *tree = &reference->tree;
        if (step->op == SD_OPEN && *result == 0)
            attempt.handle = tree->descriptors[tree->descriptor_count - 1].handle;
        reference->rival = repeat_on_rivals(&attempt, before.rival);
        reference->obliges |= before.rival != NULL;
        is_degraded = is_degraded && step->op != SD_REMOUNT;
        bool may_give_up = sd_injector.has_struck || sd_may_have_dropped_data(oracle, &before);
        *is_final = may_give_up && look(&attempt, reference).early.kind == SD_UNREADABLE;
    }
    reference->has_rebooted = has_rebooted;
    reference->is_degraded = is_degraded || sd_injector.has_struck;
    return problem;
}
