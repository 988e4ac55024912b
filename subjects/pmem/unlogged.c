/* subjects/pmem/unlogged.c: which stores outside their transaction's log a failure is due to.
 *
 * A transaction neither flushes such a store nor undoes it. So it matters if it is a culprit, or
 * else if undoing it cures the failure. */
#include "subjects/pmem/runner.h"

/* Whether the failure goes if these stores are taken back, but for those of the spared frame. */
static bool is_cured_by_undoing(struct sd_pmem_runner *runner, uint32_t spared)
{
    struct sd_pmem_run *run = runner->run;
    const struct sd_cut *cut = runner->evidence->cut;
    SD_VEC(struct sd_piece) pieces = {0};
    sd_pmem_show_state(run, &runner->witness.state);
    SD_EACH(index, runner->unlogged) {
        const struct sd_event *event = &runner->evidence->events[*index];
        for (size_t i = 0; i < event->size && event->site.frames[0] != spared; i++) {
            /* The image goes on using what it has lost, until it shows the next state. */
            sd_atom shown = run->recorded.image.bytes[event->offset + i];
            SD_PUSH(pieces,
                    (struct sd_piece){.offset = event->offset + i,
                                      .before = event->before + i,
                                      .after = sd_arena_copy(&runner->arena, &shown, sizeof shown),
                                      .size = 1});
        }
    }
    /* They pass for the oldest losses, so that they are undone last. */
    struct sd_cut trial = *cut;
    trial.persisted = SD_NEW(&runner->arena, bool, pieces.count + cut->count);
    for (size_t i = 0; i < cut->count; i++) {
        trial.persisted[pieces.count] = cut->persisted[i];
        SD_PUSH(pieces, cut->pieces[i]);
    }
    trial.pieces = pieces.items;
    trial.count = pieces.count;
    struct sd_pmem_state state = sd_pmem_with_last(&runner->witness.state, &trial);
    bool is_cured = !sd_pmem_try(run, &state, &runner->arena).kind;
    free(pieces.items);
    return is_cured;
}

static void drop_bystanders(struct sd_pmem_runner *runner)
{
    const struct sd_event *events = runner->evidence->events;
    struct sd_map tried = {0};
    for (size_t i = 0; i < runner->unlogged.count;) {
        uint32_t frame = events[runner->unlogged.items[i]].site.frames[0];
        if (sd_map_put(&tried, frame, 1) || !is_cured_by_undoing(runner, frame)) {
            i++;
            continue;
        }
        size_t kept = 0;
        SD_EACH(index, runner->unlogged) {
            if (events[*index].site.frames[0] != frame)
                runner->unlogged.items[kept++] = *index;
        }
        runner->unlogged.count = kept;
    }
    sd_map_free(&tried);
}

void sd_pmem_find_unlogged(struct sd_pmem_runner *runner)
{
    unsigned depth = runner->witness.state.depth;
    const struct sd_recording *recording = sd_pmem_recording(runner, depth);
    SD_EACH(culprit, runner->evidence->culprits) {
        if (recording->marks.items[culprit->event] & SD_UNLOGGED)
            SD_PUSH(runner->unlogged, culprit->event);
    }
    if (runner->unlogged.count > 0)
        return;
    size_t first = depth ? 0 : recording->steps.items[runner->run->step].first;
    for (size_t i = first; i < runner->evidence->cut->point; i++) {
        if (recording->marks.items[i] & SD_UNLOGGED)
            SD_PUSH(runner->unlogged, i);
    }
    if (runner->unlogged.count > 0 && is_cured_by_undoing(runner, UINT32_MAX))
        drop_bystanders(runner);
    else
        runner->unlogged.count = 0;
}
