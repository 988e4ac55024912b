#include "explore/session/reproduction.h"

#include "explore/session/deadline.h"

#include <string.h>

static void take_cuts(struct sd_reproduction *reproduction, struct sd_crash *crash,
                      const struct sd_cut *last)
{
    size_t mark = sd_space_mark(&crash->space);
    for (struct sd_crash *each = crash; each; each = each->below) {
        sd_space_settle(&each->space, true);
        reproduction->cuts[each->depth] = sd_cut_take(each, &reproduction->arena);
    }
    sd_space_undo(&crash->space, mark);
    if (last)
        memcpy(reproduction->cuts[crash->depth].persisted, last->persisted, last->count);
}

/* At one point, the first class to fail has lost the least. */
static bool supersedes(const struct sd_reproduction *reproduction, const struct sd_crash *crash)
{
    return crash && reproduction->latest && crash->depth + 1 == reproduction->cut_count &&
           reproduction->cuts[crash->depth].point != crash->point;
}

/* A tree that is neither old nor new is named for how it differs from the old one. */
static bool foreshadows(const struct sd_problem *on_return, const struct sd_problem *later)
{
    if (later->kind != SD_ATOMICITY)
        return sd_problems_alike(on_return, later);
    return on_return->kind == SD_DURABILITY && on_return->name && later->name &&
           strcmp(on_return->name, later->name) == 0;
}

static bool is_awaited(const struct sd_reproduction *reproduction, const struct sd_failure *failure,
                       const struct sd_crash *crash)
{
    if (!reproduction->on_return)
        return reproduction->any || failure->key == reproduction->key;
    return crash && crash->at_end && crash->depth == 0 &&
           foreshadows(&failure->problem, reproduction->on_return);
}

void sd_reproduction_offer(struct sd_reproduction *reproduction, struct sd_failure failure,
                           struct sd_crash *crash, const struct sd_cut *cut)
{
    if (!reproduction || !is_awaited(reproduction, &failure, crash))
        return;
    if (reproduction->found && !supersedes(reproduction, crash))
        return;
    sd_arena_release(&reproduction->arena, 0);
    reproduction->cut_count = crash ? crash->depth + 1 : 0;
    if (crash)
        take_cuts(reproduction, crash, cut);
    reproduction->found = true;
    reproduction->failure = failure;
    reproduction->failure.problem.text =
        sd_arena_string(&reproduction->arena, failure.problem.text);
}

bool sd_reproduction_is_done(const struct sd_reproduction *reproduction)
{
    return reproduction && reproduction->found &&
           (!reproduction->latest || sd_deadline_has_passed());
}

void sd_reproduction_free(struct sd_reproduction *reproduction)
{
    sd_arena_free(&reproduction->arena);
}
