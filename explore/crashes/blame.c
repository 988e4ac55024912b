#include "explore/crashes/blame.h"

#include <string.h>

static const struct sd_note_words of_loss = {"without it", "the failure goes away if it persists"};
static const struct sd_note_words of_tear = {"when it is torn",
                                             "the failure goes away if it is lost whole"};
static const struct sd_note_words of_haste = {"with it",
                                              "the failure goes away if the crash precedes it"};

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
            inquiry->is_cured(inquiry->context, &trial, of_loss, true, &note);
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
    inquiry->is_cured(inquiry->context, earlier, of_tear, false, &culprit->note);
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
        if (!inquiry->is_cured(inquiry->context, &trial, of_haste, false, &note))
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

static void drop_repeated_notes(struct sd_culprits *culprits)
{
    SD_EACH(culprit, *culprits) {
        for (const struct sd_culprit *older = culprits->items; older < culprit && culprit->note;
             older++) {
            if (older->note && strcmp(older->note, culprit->note) == 0)
                culprit->note = NULL;
        }
    }
}

void sd_blame(const struct sd_inquiry *inquiry, const struct sd_cut *cut,
              struct sd_culprits *culprits)
{
    blame_losses(inquiry, *cut, culprits);
    blame_haste(inquiry, cut, culprits);
    drop_repeated_notes(culprits);
}
