/* explore/explain/grouping.c: to hide a bug is worse than to report it twice, so two parts are
 * joined only on evidence from their runs.
 *
 * GROUP1  One tested edit, at one place, ends both. If each has an edit of its own, they are two.
 * GROUP2  Their oldest culprit is the same store, and both lose it. But if an edit ends one, and
 *     none can end the other, they are two.
 * GROUP3  No edit ends either, and their oldest culprit is the same store. That may be a commit
 *     point, at which any bug shows, so they must also have one workload, or look alike.
 *     Or they look alike in two calls that share a function, and last until the same store of it.
 * GROUP4  They are logic bugs that leave the same wrong tree, the second later on in the same
 *     workload. Or their workloads differ only in when they sync. Or they have one workload, on a
 *     device that keeps its operations in order, so that they differ only in when the power fails.
 * GROUP5  A store comes too early, and the other failure of that workload needs it too.
 * GROUP6  They blame no more than a commit, look alike, and go through some of the same code. Both
 *     need an earlier crash, or neither does.
 * GROUP7  No edit ends either, and recovery faults at one line in the midst of one repair.
 * GROUP8  They are the same fault. One takes no store of its call, and no edit ends the other.
 * GROUP9  One store is lost in one, and comes too early in the other failure of that workload: it
 *     was left out of its transaction.
 * GROUP10 No edit ends either. One shows in the probe's calls after some workload, and the other
 *     in the calls with which a longer workload goes on from there. Or both show in the probe's
 *     calls, at one line or in the same words, after just one call that loses nothing.
 * GROUP11 No edit ends either, and both expose stale data in a file's last block. Whatever has left
 *     it there, the call that extends the file could zero it.
 * GROUP12 The last calls of one are bystanders: without them, its workload fails as the other does.
 * GROUP13 They blame no line, and would be one part but for their needs.
 * GROUP14 Each lacks a flush, in one function with one caller or before the same early store, and
 *     in the run of one both store to the cache line that it loses. They fill one object, which one
 *     flush would cover.
 * GROUP15 A torn operation of one line makes the same code break the same rule of the device.
 * GROUP16 Both take an injected error in one operation, with the same callers. Only those count up
 *     to the function that goes on to another operation, since its own never see the error.
 *     Or both take errors of the same kinds, lose nothing, and end in the same fault.
 *
 * All but the first two can err. So a baseline relies on none of them, and the parts that they join
 * stay in sight as symptoms. */
#include "explore/explain/grouping.h"

#include "explore/explain/early.h"
#include "explore/explain/suspects.h"

#include <assert.h>
#include <string.h>

/* Wherever they stand in their workloads. */
static bool is_same_step(struct sd_call a, const struct sd_call *b)
{
    a.stamp = b->stamp;
    a.origin = b->origin;
    return sd_call_compare(&a, b) == 0;
}

static bool begins_with(const struct sd_finding *whole, const struct sd_finding *start)
{
    const struct sd_calls *calls = &start->workload.calls;
    bool same = calls->count <= whole->workload.calls.count;
    for (size_t i = 0; same && i < calls->count; i++)
        same = sd_call_compare(&calls->items[i], &whole->workload.calls.items[i]) == 0;
    return same;
}

static bool loses_stores(const struct sd_finding *part)
{
    return part->clues.lost.count > 0;
}

/* Such a store may be sound, and recovery wrong. The fault then hides whatever else follows it. */
static bool faults_at_once(const struct sd_finding *part)
{
    return part->clues.first.fate == SD_PERSISTED && part->stack.count > 0;
}

static bool is_same_call(const struct sd_finding *a, const struct sd_finding *b)
{
    return strcmp(a->call, b->call) == 0;
}

static bool is_same_workload(const struct sd_finding *a, const struct sd_finding *b)
{
    return is_same_call(a, b) && begins_with(a, b) && begins_with(b, a);
}

/* Its oldest culprit was made before the call that the crash cuts. */
static bool blames_earlier_call(const struct sd_finding *part)
{
    SD_EACH(segment, part->segments) {
        SD_EACH(event, *segment) {
            if (event->culprit)
                return !*segment->crash;
        }
    }
    return false;
}

/* A store that nothing overtakes lists all its callers, which differ from call to call. */
static bool is_one_helper(const struct sd_finding *a, const struct sd_finding *b)
{
    const struct sd_suspect *first = &a->clues.cure.place;
    const struct sd_suspect *second = &b->clues.cure.place;
    bool are_in_two_calls = !is_same_call(a, b) || blames_earlier_call(a) != blames_earlier_call(b);
    return !a->settings->terms->has_driver && are_in_two_calls && a->clues.early.count == 0 &&
           b->clues.early.count == 0 && sd_have_same_sources(a, b) && first->count > 0 &&
           second->count > 0 && sd_is_same_line(first->items, second->items);
}

static bool lacks_last_fence(const struct sd_finding *part)
{
    return part->kind == SD_DURABILITY && part->clues.cure.is_found &&
           !part->clues.cure.adds_flush && part->clues.early.count == 0;
}

/* Whether the line stores to the cache line of the segment's lost or torn culprit, and that stays
 * pending. */
static bool stores_beside_culprit(const struct sd_segment *segment, const struct sd_location *line)
{
    SD_EACH(culprit, *segment) {
        if (!culprit->culprit || (culprit->fate != SD_LOST && culprit->fate != SD_TORN))
            continue;
        SD_EACH(event, *segment) {
            if (!event->output && event->kind->role == SD_ROLE_STORE && !event->durable_at &&
                event->offset / SD_LINE == culprit->offset / SD_LINE &&
                sd_is_same_line(&event->source, line))
                return true;
        }
    }
    return false;
}

static bool loses_unflushed_store(const struct sd_finding *part)
{
    const struct sd_clues *clues = &part->clues;
    return clues->cure.is_found && clues->cure.adds_flush && clues->first.fate == SD_LOST;
}

/* A culprit lists no caller if its own function makes the early store too. */
static bool are_made_together(const struct sd_clues *a, const struct sd_clues *b)
{
    if (a->first.count > 1 && b->first.count > 1)
        return sd_is_same_line(&a->first.items[1], &b->first.items[1]);
    return a->first.count == 1 && b->first.count == 1 && a->early.count > 0 && b->early.count > 0 &&
           sd_is_same_store(&a->early, &b->early);
}

/* GROUP14 */
static bool fills_object_with(const struct sd_finding *a, const struct sd_finding *b)
{
    if (!loses_unflushed_store(a) || !loses_unflushed_store(b) ||
        !are_made_together(&a->clues, &b->clues))
        return false;
    SD_EACH(segment, a->segments) {
        if (stores_beside_culprit(segment, b->clues.first.items))
            return true;
    }
    return false;
}

/* GROUP1. A fence that is tested after the store may as well be the last thing that its call does.
 */
static bool have_one_cure(const struct sd_finding *a, const struct sd_finding *b)
{
    return sd_parts_have_one_cure(a, b) ||
           (lacks_last_fence(a) && lacks_last_fence(b) && is_same_call(a, b)) ||
           (a->clues.cure.adds_flush == b->clues.cure.adds_flush && is_one_helper(a, b));
}

static bool is_logic_bug(const struct sd_finding *part)
{
    return part->clues.cure.is_impossible || part->clues.first.fate == SD_PERSISTED;
}

static bool is_cured_unlike(const struct sd_finding *a, const struct sd_finding *b)
{
    return a->clues.cure.is_found && b->clues.cure.is_impossible;
}

static bool begin_at_one_store(const struct sd_finding *a, const struct sd_finding *b)
{
    const struct sd_suspect *first = &a->clues.first;
    const struct sd_suspect *second = &b->clues.first;
    if (first->fate == SD_LOST && second->fate == SD_LOST)
        return sd_is_same_store(first, second) && !is_cured_unlike(a, b) &&
               !is_cured_unlike(b, a); /* GROUP2 */
    if (!is_logic_bug(a) || !is_logic_bug(b))
        return false;
    /* GROUP3 */
    if (is_same_workload(a, b) && faults_at_once(a) == faults_at_once(b))
        return sd_is_same_store(first, second);
    if (first->fate != second->fate || !sd_parts_look_alike(a, b))
        return false;
    if (sd_is_same_store(first, second))
        return true;
    return !is_same_call(a, b) && (sd_is_same_store(&a->clues.place, &b->clues.place) ||
                                   sd_is_same_store(&a->clues.lost, &b->clues.lost));
}

/* A tree that is merely stale says more of the call that should have synced it. */
static bool shows_impossible_tree(const struct sd_finding *part)
{
    return part->kind == SD_TREE || part->kind == SD_REMOUNTED_TREE ||
           (part->kind == SD_ATOMICITY && !loses_stores(part));
}

/* The damage was there before its last call stored anything. Only the tree's verdict depends on
 * which calls have returned. */
static bool is_inherited(const struct sd_finding *part)
{
    return part->clues.cure.is_impossible && part->clues.first.count == 0 &&
           part->kind != SD_ATOMICITY && part->kind != SD_DURABILITY;
}

static bool only_writes_back(enum sd_op op)
{
    return op == SD_BACKGROUND || sd_op_is(op, SD_SYNCS_FILE | SD_SYNCS_ALL);
}

/* A bit for each operation that the shrunk workload needs in order to fail. */
static uint64_t operations_of(const struct sd_finding *part)
{
    static_assert(SD_OP_COUNT <= 64, "an operation lacks a bit");
    const struct sd_calls *calls = &part->workload.calls;
    uint64_t operations = 0;
    for (size_t i = 0; i + is_inherited(part) < calls->count; i++) {
        if (!shows_impossible_tree(part) || !only_writes_back(calls->items[i].op))
            operations |= UINT64_C(1) << calls->items[i].op;
    }
    return operations;
}

static bool loses_nothing_in_crash(const struct sd_finding *part)
{
    return sd_blames_only_commit(part) ||
           (part->settings->profile->has_contract && is_inherited(part));
}

/* GROUP6. A driver's line says nothing of the code that calls it. */
static bool commit_alike(const struct sd_finding *a, const struct sd_finding *b)
{
    if (!loses_nothing_in_crash(a) || !loses_nothing_in_crash(b) || !sd_parts_look_alike(a, b) ||
        a->clues.follows_crash != b->clues.follows_crash)
        return false;
    uint64_t shared = operations_of(a) & operations_of(b);
    if (shared && (shared == operations_of(a) || shared == operations_of(b)))
        return true;
    return sd_have_same_sources(a, b) && !is_same_call(a, b) && !a->settings->terms->has_driver &&
           (shared || sd_is_same_store(&a->clues.place, &b->clues.place));
}

/* GROUP8 */
static bool faults_regardless(const struct sd_finding *blameless, const struct sd_finding *other)
{
    if (blameless->clues.first.count > 0 ||
        (other->clues.first.count > 0 && !is_logic_bug(other)) || blameless->stack.count == 0 ||
        !sd_parts_look_alike(blameless, other) || strcmp(blameless->problem, other->problem) != 0)
        return false;
    /* The line may be that of a helper which reports all faults. */
    return SD_MIN(blameless->stack.count, other->stack.count) < 2 ||
           sd_is_same_line(&blameless->stack.items[1], &other->stack.items[1]);
}

/* GROUP9 */
static bool is_left_out(const struct sd_finding *lost, const struct sd_finding *hasty)
{
    return lost->clues.first.fate == SD_LOST && lost->clues.early.count == 0 &&
           hasty->clues.first.fate == SD_PERSISTED && loses_stores(hasty) &&
           is_same_workload(lost, hasty) &&
           sd_is_same_store(&lost->clues.first, &hasty->clues.first);
}

/* GROUP7 */
static bool fault_in_one_repair(const struct sd_finding *a, const struct sd_finding *b)
{
    return a->clues.repair && a->clues.repair == b->clues.repair && is_logic_bug(a) &&
           is_logic_bug(b) && sd_parts_look_alike(a, b) && !is_same_call(a, b) &&
           a->settings->profile->has_contract;
}

static bool is_same_tree(const struct sd_shown_tree *a, const struct sd_shown_tree *b)
{
    bool same = a->count == b->count && a->count > 0;
    for (size_t i = 0; same && i < a->count; i++)
        same = strcmp(a->items[i].path, b->items[i].path) == 0 &&
               strcmp(a->items[i].detail, b->items[i].detail) == 0;
    return same;
}

/* The trees that are shown lack contents, modes and times, which the flaw may be in. */
static bool leave_one_tree(const struct sd_finding *a, const struct sd_finding *b)
{
    const struct sd_flaw *first = &a->clues.flaw;
    const struct sd_flaw *second = &b->clues.flaw;
    return first->kind && first->kind == second->kind && first->offset == second->offset &&
           first->found == second->found && is_same_tree(&a->recovered, &b->recovered);
}

/* GROUP4 */
static bool lasts_into(const struct sd_finding *earlier, const struct sd_finding *later)
{
    return earlier->kind == SD_ATOMICITY && is_logic_bug(earlier) && later->kind == SD_DURABILITY &&
           !loses_stores(later) && begins_with(later, earlier) && leave_one_tree(earlier, later);
}

/* The index of the first call from `first` on that does more than write back. */
static size_t skip_syncs(const struct sd_calls *calls, size_t first)
{
    while (first < calls->count && only_writes_back(calls->items[first].op))
        first++;
    return first;
}

static bool differ_in_syncs(const struct sd_calls *a, const struct sd_calls *b)
{
    size_t in_a = skip_syncs(a, 0);
    size_t in_b = skip_syncs(b, 0);
    while (in_a < a->count && in_b < b->count && is_same_step(a->items[in_a], &b->items[in_b])) {
        in_a = skip_syncs(a, in_a + 1);
        in_b = skip_syncs(b, in_b + 1);
    }
    return in_a == a->count && in_b == b->count;
}

/* GROUP4 */
static bool go_wrong_alike(const struct sd_finding *a, const struct sd_finding *b)
{
    bool is_wrong = shows_impossible_tree(b) || (b->kind == SD_DURABILITY && !loses_stores(b));
    return shows_impossible_tree(a) && is_wrong && leave_one_tree(a, b) &&
           differ_in_syncs(&a->workload.calls, &b->workload.calls);
}

/* GROUP4 */
static bool strike_one_window(const struct sd_finding *a, const struct sd_finding *b)
{
    return !a->settings->device->cures.fence && is_same_workload(a, b) && leave_one_tree(a, b);
}

/* GROUP5, for a store that needs no loss to do harm until a later one follows it. The call flushes
 * the other's lost store only after it, and so does not take it for its commit point either. */
static bool overtakes(const struct sd_finding *hasty, const struct sd_finding *other)
{
    return hasty->clues.first.fate == SD_PERSISTED && loses_stores(hasty) &&
           !faults_at_once(hasty) && other->clues.is_flushed_late &&
           is_same_workload(hasty, other) &&
           sd_is_same_store(&hasty->clues.early, &other->clues.early);
}

/* GROUP12. The search, too, takes failures with one key for one. */
static bool is_left_by(const struct sd_finding *later, const struct sd_finding *other)
{
    uint64_t key = later->clues.earlier_key;
    return key && (key == other->key || key == other->clues.earlier_key) &&
           later->clues.follows_crash == other->clues.follows_crash;
}

static bool leads_to(const struct sd_finding *a, const struct sd_finding *b)
{
    return lasts_into(a, b) || go_wrong_alike(a, b) || strike_one_window(a, b) || overtakes(a, b) ||
           faults_regardless(a, b) || is_left_out(a, b) || is_left_by(a, b);
}

/* GROUP11 */
static bool exposes_last_block(const struct sd_finding *part)
{
    return !part->clues.cure.is_found && part->signs.count == 1 &&
           strcmp(part->signs.items->name, "stale-byte/last-block") == 0;
}

/* GROUP13 */
static bool differ_in_needs(const struct sd_finding *a, const struct sd_finding *b)
{
    return a->clues.needs.count > 0 && b->clues.needs.count > 0 && sd_share_a_cause(b, a);
}

/* GROUP15. The driver's line and its caller's are the code, whichever call has led there. */
static bool break_one_rule(const struct sd_finding *a, const struct sd_finding *b)
{
    const struct sd_suspect *first = &a->clues.first;
    const struct sd_suspect *second = &b->clues.first;
    return a->kind == SD_DEVICE_MISUSE && a->clues.shape != 0 && sd_parts_look_alike(a, b) &&
           SD_MIN(a->stack.count, b->stack.count) > 1 &&
           sd_is_same_line(&a->stack.items[1], &b->stack.items[1]) && first->fate == SD_LOST &&
           second->fate == SD_LOST && sd_is_same_line(first->items, second->items);
}

/* GROUP16 */
static bool take_one_error(const struct sd_finding *a, const struct sd_finding *b)
{
    const struct sd_clues *first = &a->clues;
    const struct sd_clues *second = &b->clues;
    return (first->error_site != 0 && first->error_site == second->error_site) ||
           (first->error_swallower != 0 && first->error_swallower == second->error_swallower);
}

/* GROUP16 */
static bool fault_after_one_error(const struct sd_finding *a, const struct sd_finding *b)
{
    const struct sd_words *kinds = &a->clues.errors;
    bool same = kinds->count > 0 && kinds->count == b->clues.errors.count;
    for (size_t i = 0; same && i < kinds->count; i++)
        same = strcmp(kinds->items[i], b->clues.errors.items[i]) == 0;
    same = same && !loses_stores(a) && !loses_stores(b) && a->stack.count > 1 && b->stack.count > 1;
    /* The innermost line may be that of a helper which reports all faults. */
    return same && a->kind == b->kind && sd_is_same_line(&a->stack.items[0], &b->stack.items[0]) &&
           sd_is_same_line(&a->stack.items[1], &b->stack.items[1]);
}

/* GROUP10. The probe fails so on a new subject: one call is only the least that can be crashed. */
static bool probe_fails_anyway(const struct sd_finding *a, const struct sd_finding *b)
{
    return a->clues.is_later && b->clues.is_later && !loses_stores(a) && !loses_stores(b) &&
           a->workload.calls.count == 1 && b->workload.calls.count == 1 &&
           (a->stack.count > 0 || strcmp(a->problem, b->problem) == 0) && sd_parts_look_alike(a, b);
}

static bool have_one_cause(const struct sd_finding *a, const struct sd_finding *b)
{
    return begin_at_one_store(a, b) || break_one_rule(a, b) || probe_fails_anyway(a, b) ||
           commit_alike(a, b) || fault_in_one_repair(a, b) || leads_to(a, b) || leads_to(b, a) ||
           (exposes_last_block(a) && exposes_last_block(b)) || differ_in_needs(a, b) ||
           take_one_error(a, b) || fault_after_one_error(a, b);
}

static bool has_cure(const struct sd_report *report, size_t cause)
{
    SD_EACH(part, report->findings) {
        if (part->cause == cause && part->clues.cure.is_found)
            return true;
    }
    return false;
}

/* GROUP1: not even a third part that is like both joins two cures. */
static bool may_join(const struct sd_report *report, size_t one, size_t other)
{
    return one != other && !(has_cure(report, one) && has_cure(report, other));
}

static void join(struct sd_report *report, size_t one, size_t other)
{
    SD_EACH(part, report->findings) {
        if (part->cause == SD_MAX(one, other))
            part->cause = SD_MIN(one, other);
    }
}

/* GROUP5, by trial. */
static bool is_needed_by(const struct sd_subject *subject, const struct sd_finding *hasty,
                         const struct sd_finding *other, struct sd_arena *arena)
{
    /* A fuzzer's parts each have their own settings, which the subject no longer has. */
    if (subject->runner.is_costly || other->settings != subject->settings)
        return false;
    return hasty->clues.early.count > 0 && !faults_at_once(hasty) &&
           other->clues.first.fate == SD_PERSISTED && loses_stores(other) &&
           other->recovered.count > 0 && is_same_workload(hasty, other) &&
           sd_needs_early_store(&subject->runner, other, &hasty->clues.early, arena);
}

static bool is_only_later(const struct sd_report *report, size_t cause)
{
    SD_EACH(part, report->findings) {
        if (part->cause == cause && !part->clues.is_later)
            return false;
    }
    return true;
}

/* Among calls on keys, nearly any workload begins like any other. So the longer one must also have
 * the crash that the probe's failure takes, or else neither may take a loss. */
static bool needs_the_same_crash(const struct sd_finding *probed, const struct sd_finding *longer)
{
    bool is_on_keys = false;
    SD_EACH(call, longer->workload.calls)
        is_on_keys = is_on_keys || sd_op_is(call->op, SD_ON_KEYS);
    if (!is_on_keys || longer->clues.follows_crash)
        return true;
    return probed->clues.first.count == 0 && !loses_stores(longer);
}

/* GROUP10. Two workloads that shrink apart may keep other names and sizes. */
static bool goes_on_like_probe(const struct sd_finding *probed, const struct sd_finding *longer)
{
    const struct sd_calls *calls = &probed->workload.calls;
    bool is_start = !longer->clues.is_later && !probed->clues.cure.is_found &&
                    !longer->clues.cure.is_found && calls->count < longer->workload.calls.count &&
                    needs_the_same_crash(probed, longer);
    for (size_t i = 0; is_start && i < calls->count; i++)
        is_start = calls->items[i].op == longer->workload.calls.items[i].op &&
                   (calls->items[i].op != SD_RUN ||
                    is_same_step(calls->items[i], &longer->workload.calls.items[i]));
    return is_start;
}

void sd_group_parts(const struct sd_subject *subject, struct sd_report *report,
                    struct sd_arena *arena)
{
    for (size_t i = 0; i < report->findings.count; i++)
        report->findings.items[i].cause = i;
    SD_EACH(a, report->findings) {
        for (const struct sd_finding *b = report->findings.items; b < a; b++) {
            if (have_one_cure(a, b) || fills_object_with(a, b) || fills_object_with(b, a))
                join(report, a->cause, b->cause);
        }
    }
    SD_EACH(a, report->findings) {
        for (const struct sd_finding *b = report->findings.items; b < a; b++) {
            if (have_one_cause(a, b) && may_join(report, a->cause, b->cause))
                join(report, a->cause, b->cause);
        }
    }
    SD_EACH(a, report->findings) {
        SD_EACH(b, report->findings) {
            if (may_join(report, a->cause, b->cause) && is_needed_by(subject, a, b, arena))
                join(report, a->cause, b->cause);
        }
    }
    /* The probe's failures join one finding at most, so that they never make one of two. */
    SD_EACH(a, report->findings) {
        SD_EACH(b, report->findings) {
            if (goes_on_like_probe(a, b) && is_only_later(report, a->cause) &&
                may_join(report, a->cause, b->cause))
                join(report, a->cause, b->cause);
        }
    }
}
