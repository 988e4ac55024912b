#include "oracle/follow_up.h"

#include "oracle/carried.h"
#include "oracle/codes.h"
#include "sim/machine/behaviour.h"
#include "sim/machine/watch.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <string.h>

enum {
    QUOTED_CALL_LIMIT = 3
};

/* ---- Problems ---- */

static bool is_about(const struct sd_call *call, const char *path)
{
    return (call->path && strcmp(call->path, path) == 0) ||
           (call->new_path && strcmp(call->new_path, path) == 0);
}

/* The round's calls that name the path, or if there are none its first calls. */
static const char *quote_calls(const struct sd_follow_up *follow_up, const char *path)
{
    const struct sd_call *first = follow_up->calls.items + follow_up->round_start;
    const struct sd_call *end = follow_up->calls.items + follow_up->calls.count;
    bool is_named = false;
    for (const struct sd_call *call = first; path && call < end; call++)
        is_named = is_named || is_about(call, path);
    struct sd_text text = {0};
    size_t count = 0;
    if (follow_up->has_emptied)
        sd_text_add(&text, "deleting everything");
    for (const struct sd_call *call = first; call < end; call++) {
        if ((!is_named || is_about(call, path)) && count++ < QUOTED_CALL_LIMIT) {
            sd_text_add(&text, "%s", text.count ? "; " : "");
            sd_call_format(&text, call);
        }
    }
    if (count > QUOTED_CALL_LIMIT)
        sd_text_add(&text, "; …");
    return sd_text_finish(&text, follow_up->arena);
}

/* Of what the round's remount has shown. `path` may be NULL. */
static bool fail_after_remount(struct sd_follow_up *follow_up, struct sd_problem problem,
                               const char *path)
{
    struct sd_arena *arena = follow_up->arena;
    bool has_calls = follow_up->has_emptied || follow_up->calls.count > follow_up->round_start;
    const char *calls =
        has_calls ? sd_arena_format(arena, "calls (%s) and ", quote_calls(follow_up, path)) : "";
    problem.text = sd_printable(
        arena, sd_arena_format(arena, "%s, after the probe's %sremount", problem.text, calls));
    follow_up->problem = problem;
    follow_up->is_over = true;
    return false;
}

static void fail_in_call(struct sd_follow_up *follow_up, struct sd_problem problem,
                         const struct sd_call *call, enum sd_op step)
{
    struct sd_arena *arena = follow_up->arena;
    const char *place = sd_printable(arena, sd_call_string(arena, call));
    if (problem.kind == SD_RESULT) {
        problem = sd_problem(arena, SD_UNUSABLE, "later-call-fails", "%s", problem.text);
        sd_problem_name_call(&problem, step);
    }
    problem.text = sd_arena_format(arena, "%s, in the probe's %s", problem.text, place);
    follow_up->problem = problem;
    follow_up->is_over = true;
}

/* ---- Calls ---- */

/* A step that stores nothing and promises nothing has the crash states of the one before. */
static struct sd_problem make_logged_step(struct sd_follow_up *follow_up,
                                          const struct sd_call *step, bool is_last, int64_t *result)
{
    struct sd_reference *reference = &follow_up->reference;
    struct sd_later_step later = {.first = follow_up->log->events.count,
                                  .call = SD_LAST(follow_up->calls),
                                  .is_last_step = is_last};
    sd_record_start(follow_up->log);
    struct sd_problem problem =
        sd_oracle_step(follow_up->oracle, reference, step, follow_up->arena, result);
    sd_record_stop();
    later.end = follow_up->log->events.count;
    if (later.end > later.first || reference->obliges) {
        later.reference = sd_arena_copy(follow_up->arena, reference, sizeof *reference);
        SD_PUSH(follow_up->steps, later);
    }
    return problem;
}

static int64_t make_step(struct sd_follow_up *follow_up, const struct sd_call *step, bool is_last)
{
    int64_t result = 0;
    size_t step_count = follow_up->steps.count;
    struct sd_problem problem =
        follow_up->log ? make_logged_step(follow_up, step, is_last, &result)
                       : sd_oracle_step_on_tree(follow_up->oracle, &follow_up->reference, step,
                                                follow_up->arena, &result);
    if (problem.kind)
        fail_in_call(follow_up, problem, &SD_LAST(follow_up->calls), step->op);
    /* Nothing says what is left of data that could not be written back. */
    if (result == -ENOSPC &&
        (step->op == SD_CLOSE || sd_op_is(step->op, SD_SYNCS_FILE | SD_SYNCS_ALL))) {
        follow_up->steps.count = step_count;
        follow_up->is_over = true;
    }
    return result;
}

bool sd_follow_up_call(struct sd_follow_up *follow_up, struct sd_call call)
{
    if (follow_up->is_over || !sd_port_supports(follow_up->oracle->port, call.op))
        return false;
    call.stamp = follow_up->first_stamp + (uint32_t)follow_up->calls.count;
    SD_PUSH(follow_up->calls, call);
    struct sd_call steps[SD_STEP_LIMIT];
    size_t count = sd_call_steps(&call, steps);
    bool has_succeeded = true;
    for (size_t i = 0; i < count && !follow_up->is_over; i++) {
        has_succeeded &= make_step(follow_up, &steps[i], i + 1 == count) >= 0;
        if (i == 0 && !has_succeeded)
            break;
    }
    return has_succeeded && !follow_up->is_over;
}

/* ---- After a remount ---- */

/* The last path that can do without its last character. Some formats ignore a final dot or space.
 */
static struct sd_words shorten_a_path(const struct sd_view *view, struct sd_arena *arena)
{
    for (size_t i = view->count; i-- > 1;) {
        const char *path = view->items[i].path;
        size_t length = strlen(path) - 1;
        if (!isalnum((unsigned char)path[length - 1]))
            continue;
        const char *shorter = sd_arena_substring(arena, path, length);
        return (struct sd_words){.items = sd_arena_copy(arena, &shorter, sizeof shorter),
                                 .count = 1};
    }
    return (struct sd_words){0};
}

/* To decide the bytes of a file that is wrong anyway would split its class for nothing. */
static struct sd_difference compare_found(const struct sd_follow_up *follow_up,
                                          struct sd_view found, const struct sd_expected *expected)
{
    const struct sd_contract *contract = follow_up->oracle->contract;
    if (sd_view_is_undecided(&found) || sd_view_is_undecided(follow_up->origin)) {
        struct sd_difference difference = sd_compare_structure(&found, expected, contract);
        if (difference.kind != SD_SAME)
            return difference;
        found = sd_blank_carried(&found, follow_up->origin, NULL, follow_up->arena);
    }
    return sd_compare(&found, expected, contract, NULL);
}

static bool compare_tree(struct sd_follow_up *follow_up)
{
    struct sd_arena *arena = follow_up->arena;
    struct sd_oracle oracle = *follow_up->oracle;
    struct sd_expected expected = {.view = follow_up->view};
    struct sd_reference hints = {.during = {.items = &expected, .count = 1}};
    /* The walk after recovery has looked up the names that are gone. This one tries a near miss,
     * and odd reads; once is enough. */
    if (!follow_up->has_emptied) {
        oracle.reads_oddly = true;
        hints.paths = shorten_a_path(&follow_up->view, arena);
    }
    struct sd_view found;
    struct sd_problem problem = sd_oracle_walk(&oracle, &hints, arena, &found);
    if (problem.kind)
        return fail_after_remount(follow_up, problem, NULL);
    struct sd_difference difference = compare_found(follow_up, found, &expected);
    if (difference.kind == SD_SAME)
        return true;
    problem = sd_problem(arena, SD_UNUSABLE, "later-tree-differs", "%s",
                         sd_difference_text(arena, &difference));
    /* Where no store is to blame, only this tells two bugs apart. */
    problem.detail = sd_difference_name(difference.kind);
    problem.shape += sd_code_of(SD_DIFFERENCE_NAMES, problem.detail);
    return fail_after_remount(follow_up, problem, difference.path);
}

/* Of unmount or mount. */
static bool succeeds(struct sd_follow_up *follow_up, const char *call, int64_t result)
{
    return result == 0 ||
           fail_after_remount(follow_up,
                              sd_problem(follow_up->arena, SD_UNMOUNTABLE, "later-mount-fails",
                                         "%s fails with %s", call,
                                         sd_result_text(follow_up->arena, result)),
                              NULL);
}

/* False if the follow-up is over. */
static bool unmount(struct sd_follow_up *follow_up)
{
    if (follow_up->is_over)
        return false;
    assert(follow_up->reference.tree.descriptor_count == 0);
    sd_tree_view(&follow_up->reference.tree, follow_up->arena, &follow_up->view);
    int64_t result = sd_drive_unmount(follow_up->oracle->port);
    follow_up->is_over = result == -ENOSPC; /* FU2 */
    return !follow_up->is_over && succeeds(follow_up, "unmount", result);
}

static bool mount_and_compare(struct sd_follow_up *follow_up)
{
    return succeeds(follow_up, "mount", sd_drive_mount(follow_up->oracle->port)) &&
           compare_tree(follow_up);
}

static void end_round(struct sd_follow_up *follow_up)
{
    if (unmount(follow_up))
        mount_and_compare(follow_up);
    follow_up->round_start = follow_up->calls.count;
}

/* What the rounds have freed must have returned on the device too. */
static void empty_again(struct sd_follow_up *follow_up)
{
    struct sd_problem problem =
        sd_oracle_empty(follow_up->oracle, &follow_up->view, follow_up->arena);
    follow_up->round_start = 0;
    if (problem.kind && !problem.lacks_space)
        fail_after_remount(follow_up, problem, NULL);
}

static void boot_last(struct sd_follow_up *follow_up, bool empties)
{
    if (mount_and_compare(follow_up) && empties)
        empty_again(follow_up);
}

/* A fuzzer and `mutate` watch what the port does, which must not depend on what ran before. */
static bool may_remember(const struct sd_follow_up *follow_up)
{
    return follow_up->oracle->boot_memo && !sd_watch.is_wanted && !sd_behaviour.is_noted &&
           !sd_view_is_undecided(follow_up->origin);
}

/* Afterwards the port is fit only to be rolled back. */
static void end_last_round(struct sd_follow_up *follow_up, bool empties)
{
    if (!unmount(follow_up))
        return;
    if (!may_remember(follow_up)) {
        boot_last(follow_up, empties);
        return;
    }
    struct sd_boot_memo *memo = follow_up->oracle->boot_memo;
    XXH128_hash_t view = sd_view_digest(&follow_up->view);
    XXH128_hash_t question =
        SD_DIGEST(SD_DIGEST_WORDS(view), sd_run.stamp, empties, follow_up->has_emptied);
    if (sd_boot_memo_knows(memo, question))
        return;
    struct sd_mark unmounted = sd_memory_mark();
    struct sd_footprint footprint = {0};
    sd_footprint_follow(&footprint);
    boot_last(follow_up, empties);
    sd_footprint_follow(NULL);
    sd_memory_rollback(&unmounted);
    if (follow_up->problem.kind)
        free(footprint.items);
    else
        sd_boot_memo_add(memo, question, footprint);
}

/* ---- The whole ---- */

/* No contract allows such a tree, and the reference cannot hold it. */
static bool shares_inodes_wrongly(const struct sd_view *view)
{
    SD_EACH(entry, *view) {
        const struct sd_entry *first = &view->items[entry->first_link];
        if (first != entry && (first->attributes.type != entry->attributes.type ||
                               first->attributes.type == SUNDEW_DIRECTORY))
            return true;
    }
    return false;
}

static struct sd_follow_up begin(const struct sd_oracle *oracle, const struct sd_reference *crashed,
                                 const struct sd_view *origin, struct sd_log *log,
                                 struct sd_arena *arena)
{
    struct sd_follow_up follow_up = {.oracle = oracle,
                                     .reference = *crashed,
                                     .origin = origin,
                                     .view = *origin,
                                     .arena = arena,
                                     .first_stamp = sd_run.stamp + 1,
                                     .log = log};
    struct sd_reference *reference = &follow_up.reference;
    reference->paths.capacity = reference->paths.count; /* Others own the room behind them. */
    reference->nearly_full = true;                      /* FU2 */
    reference->carried = NULL;
    if (log)
        sd_reference_adopt(reference, origin, arena);
    else
        sd_tree_from_view(&reference->tree, origin, arena);
    if (log && sd_view_is_undecided(origin))
        reference->carried = sd_arena_copy(arena, origin, sizeof *origin);
    return follow_up;
}

/* Unless a problem lies there, the arena goes back to `used`. */
static struct sd_problem finish(struct sd_follow_up *follow_up, size_t used)
{
    if (!follow_up->problem.kind)
        sd_arena_release(follow_up->arena, used);
    follow_up->problem.is_later = follow_up->problem.kind != SD_NO_PROBLEM;
    free(follow_up->calls.items);
    free(follow_up->steps.items);
    return follow_up->problem;
}

/* Recovery is the same whichever step a crash has struck, so that one run can serve several. */
static struct sd_later_steps *keep_steps(struct sd_follow_up *follow_up,
                                         const struct sd_reference *crashed, size_t recovery_end)
{
    struct sd_later_steps *later = SD_NEW(follow_up->arena, struct sd_later_steps, 1);
    *later = (struct sd_later_steps){.recovery_end = recovery_end,
                                     .items = SD_KEEP(follow_up->arena, follow_up->steps),
                                     .count = follow_up->steps.count};
    SD_EACH(step, *later) {
        struct sd_reference reference = *(const struct sd_reference *)step->reference;
        reference.paths = follow_up->reference.paths;
        reference.changes = follow_up->reference.changes;
        reference.high_water = follow_up->reference.high_water;
        reference.nearly_full = crashed->nearly_full;
        step->reference = sd_arena_copy(follow_up->arena, &reference, sizeof reference);
    }
    return later;
}

void sd_oracle_follow_up(const struct sd_oracle *oracle, const struct sd_reference *reference,
                         enum sd_extent extent, struct sd_log *log, struct sd_arena *arena,
                         struct sd_outcome *outcome)
{
    if (shares_inodes_wrongly(&outcome->view))
        return;
    size_t used = arena->used;
    size_t recovery_end = log ? log->events.count : 0;
    struct sd_follow_up follow_up = begin(oracle, reference, &outcome->view, log, arena);
    sd_first_round(&follow_up);
    struct sd_later_steps *later = NULL;
    if (log) {
        outcome->later = later = keep_steps(&follow_up, reference, recovery_end);
        used = arena->used;
    }
    follow_up.log = NULL;
    for (sd_round *const *round = sd_further_rounds; extent == SD_ALL_ROUNDS && *round; round++) {
        assert(!sd_view_is_undecided(&outcome->view)); /* FU3 */
        end_round(&follow_up);
        (*round)(&follow_up);
    }
    if (extent != SD_FIRST_CALLS)
        end_last_round(&follow_up, extent == SD_ALL_ROUNDS);
    outcome->late = finish(&follow_up, used);
    if (log && outcome->late.kind)
        later->count = 0; /* A crash in them would only meet that problem again. */
}

struct sd_problem sd_oracle_refill(const struct sd_oracle *oracle,
                                   const struct sd_reference *reference,
                                   const struct sd_view *deleted, struct sd_arena *arena)
{
    size_t used = arena->used;
    struct sd_entry root = deleted->items[0];
    root.attributes.mtime = root.attributes.ctime = 0; /* The deletions have changed them. */
    const struct sd_view empty = {.items = &root, .count = 1};
    struct sd_follow_up follow_up = begin(oracle, reference, &empty, NULL, arena);
    follow_up.has_emptied = true;
    sd_refill_round(&follow_up, deleted);
    end_last_round(&follow_up, true);
    return finish(&follow_up, used);
}
