#include "explore/crashes/blame.h"

#include <inttypes.h>
#include <string.h>

enum {
    NUMBER_LIMIT = 4
};

const struct sd_culprit *sd_culprit_within(const struct sd_culprits *culprits, size_t first,
                                           size_t end)
{
    SD_EACH(culprit, *culprits) {
        if (culprit->event >= first && culprit->event < end)
            return culprit;
    }
    return NULL;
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

/* Unless it is to be `legal`, the state may become impossible, but it shows which losses matter. */
static void lose_less(const struct sd_inquiry *inquiry, struct sd_cut *cut, bool legal)
{
    struct sd_cut trial = *cut;
    trial.persisted = SD_NEW(inquiry->arena, bool, cut->count);
    sd_pending_restore(inquiry->pending, cut->pieces, cut->count);
    size_t trials = 0;
    for (size_t first = 0; first < cut->count && trials < inquiry->trial_limit;) {
        bool changed;
        memcpy(trial.persisted, cut->persisted, cut->count);
        first = persist_store(&trial, first, &changed);
        if (changed && legal)
            sd_pending_close(inquiry->pending, trial.persisted);
        trials += changed;
        if (changed && inquiry->fails_alike(inquiry->context, &trial))
            memcpy(cut->persisted, trial.persisted, cut->count);
    }
}

void sd_lose_less(const struct sd_inquiry *inquiry, struct sd_cut *cut)
{
    lose_less(inquiry, cut, true);
}

static void blame_losses(const struct sd_inquiry *inquiry, struct sd_cut needed,
                         struct sd_culprits *culprits)
{
    needed.persisted = sd_arena_copy(inquiry->arena, needed.persisted, needed.count);
    lose_less(inquiry, &needed, false);
    struct sd_cut trial = needed;
    trial.persisted = SD_NEW(inquiry->arena, bool, needed.count);
    for (size_t first = 0, end; first < needed.count; first = end) {
        bool changed;
        const char *note = NULL;
        memcpy(trial.persisted, needed.persisted, needed.count);
        end = persist_store(&trial, first, &changed);
        if (!changed)
            continue;
        if (culprits->count < inquiry->trial_limit)
            inquiry->is_cured(inquiry->context, &trial, "without it", true, &note);
        SD_PUSH(*culprits, (struct sd_culprit){
                               .event = needed.pieces[first].event, .lost = true, .note = note});
    }
}

/* The failure is gone in `earlier`, just before the culprit. Where operations take effect one at a
 * time, that is the state in which it is lost whole. */
static void blame_tear(const struct sd_inquiry *inquiry, const struct sd_cut *earlier,
                       const struct sd_cut *cut, struct sd_culprit *culprit)
{
    size_t end;
    if (!inquiry->pending->model->terms->operation || cut->count == 0 ||
        sd_cut_fate(cut, 0, &end) != SD_TORN)
        return;
    culprit->only_torn = true;
    inquiry->is_cured(inquiry->context, earlier, "when it is torn", false, &culprit->note);
}

/* Moves the crash earlier, with the same losses, until the failure goes away. The store that this
 * undoes last came too soon. */
static void blame_haste(const struct sd_inquiry *inquiry, const struct sd_cut *cut,
                        struct sd_culprits *culprits)
{
    struct sd_cut trial = *cut;
    for (size_t trials = 0; trial.point > inquiry->first && trials < inquiry->trial_limit;) {
        const char *note = NULL;
        trial.point--;
        while (trial.count > 0 && trial.pieces[trial.count - 1].event >= trial.point)
            trial.count--;
        if (!sd_is_store(&inquiry->events[trial.point]) ||
            sd_is_hidden_store(&inquiry->events[trial.point]))
            continue;
        trials++;
        if (!inquiry->is_cured(inquiry->context, &trial, "with it", false, &note))
            continue;
        size_t position = 0;
        while (position < culprits->count && culprits->items[position].event < trial.point)
            position++;
        if (position < culprits->count && culprits->items[position].event == trial.point) {
            blame_tear(inquiry, &trial, cut, &culprits->items[position]);
            return;
        }
        SD_RESIZE(*culprits, culprits->count + 1);
        struct sd_culprit *slot = &culprits->items[position];
        memmove(slot + 1, slot, (culprits->count - 1 - position) * sizeof *slot);
        *slot = (struct sd_culprit){.event = trial.point, .note = note};
        return;
    }
}

void sd_blame(const struct sd_inquiry *inquiry, const struct sd_cut *cut,
              struct sd_culprits *culprits)
{
    blame_losses(inquiry, *cut, culprits);
    blame_haste(inquiry, cut, culprits);
}

/* What precedes item `position`, from 1, in a list of `count`. */
static const char *separator(size_t position, size_t count)
{
    if (position == 1)
        return "";
    return position == count ? " and " : ", ";
}

/* Such as "4" or "4, 7 and 9". */
static const char *number_losses(const struct sd_culprits *culprits, size_t count,
                                 uint64_t first_number, struct sd_arena *arena)
{
    struct sd_text text = {0};
    size_t named = 0;
    SD_EACH(culprit, *culprits) {
        if (culprit->lost && named++ < NUMBER_LIMIT)
            sd_text_add(&text, "%s%" PRIu64, separator(named, count),
                        first_number + culprit->event);
    }
    if (count > NUMBER_LIMIT)
        sd_text_add(&text, " and %zu more", count - NUMBER_LIMIT);
    return sd_text_finish(&text, arena);
}

const char *sd_conclude(const struct sd_culprits *culprits, const struct sd_settings *settings,
                        const struct sd_event *events, uint64_t first_number, const char *returned,
                        struct sd_arena *arena)
{
    const struct sd_culprit *early = NULL;
    const char *term = "";
    size_t lost = 0;
    SD_EACH(culprit, *culprits) {
        early = culprit->lost ? early : culprit;
        if (culprit->lost && lost++ == 0)
            term = sd_store_noun(settings, events[culprit->event].kind);
    }
    const char *hasty = early ? sd_arena_format(arena, "%s %" PRIu64,
                                                sd_store_noun(settings, events[early->event].kind),
                                                first_number + early->event)
                              : "";
    if (lost == 0)
        return early ? sd_arena_format(arena, "nothing is lost: the failure begins with %s", hasty)
                     : NULL;
    const char *losses = sd_arena_format(arena, "%s%s %s", term, sd_plural(lost),
                                         number_losses(culprits, lost, first_number, arena));
    if (culprits->count == 1 && culprits->items->only_torn)
        return sd_arena_format(
            arena, "only a tear of %s fails so: not its loss, nor its completion", losses);
    if (early && early == &SD_LAST(*culprits))
        return sd_arena_format(arena, "%s must be durable before %s is made", losses, hasty);
    if (early)
        return sd_arena_format(arena, "%s must not take effect without %s", hasty, losses);
    if (returned)
        return sd_arena_format(arena, "%s must be durable before %s returns", losses, returned);
    return sd_arena_format(arena, "the failure takes the loss of %s, in whole or in part", losses);
}
