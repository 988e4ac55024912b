/* subjects/pmem/witness.c: a worker's note of a failing state, which saves the parent a search.
 *
 * It reads "STEP SHAPE FURTHER", and then ";POINT AT_END LOST" for each crash. */
#include "subjects/pmem/run.h"

#include <inttypes.h>
#include <string.h>

const char *sd_pmem_witness_write(const struct sd_pmem_witness *witness, struct sd_arena *arena)
{
    struct sd_text text = {0};
    sd_text_add(&text, "%zu %" PRIu32 " %d", witness->step, witness->shape, witness->is_further);
    for (unsigned depth = 0; depth <= witness->state.depth; depth++) {
        const struct sd_cut *cut = &witness->state.cuts[depth];
        const char *lost = sd_cut_losses(cut, arena);
        sd_text_add(&text, ";%zu %d %s", cut->point, cut->at_end, lost ? lost : "");
    }
    return sd_text_finish(&text, arena);
}

/* False if the events end before the crash. */
static bool read_cut(char *text, const struct sd_events *events, const struct sd_model *model,
                     struct sd_arena *arena, struct sd_cut *cut)
{
    size_t point = strtoull(text, &text, 10);
    bool at_end = strtoul(text, &text, 10);
    if (point + !at_end > events->count)
        return false;
    struct sd_pending pending = {.model = model};
    sd_crash_nowhere(
        (struct sd_stretch){.events = events->items, .end = point, .pending = &pending});
    *cut = sd_cut_pin(&pending, text[1] ? text + 1 : NULL, point, at_end, arena);
    sd_pending_free(&pending);
    return true;
}

bool sd_pmem_witness_read(struct sd_pmem_run *run, const char *text, struct sd_arena *arena,
                          struct sd_recorded_run *recoveries, struct sd_pmem_witness *witness)
{
    struct sd_pmem_state *state = &witness->state;
    char *rest = sd_arena_string(arena, text);
    char *field = strsep(&rest, ";");
    *witness = (struct sd_pmem_witness){.step = strtoull(field, &field, 10)};
    witness->shape = (uint32_t)strtoul(field, &field, 10);
    witness->is_further = strtoul(field, &field, 10);
    if (!sd_pmem_select(run, witness->step))
        return false;
    for (const struct sd_recorded_run *recorded = &run->recorded;; recorded = recoveries++) {
        state->events[state->depth] = recorded->recording.events.items;
        if (!read_cut(strsep(&rest, ";"), &recorded->recording.events, run->pending.model, arena,
                      &state->cuts[state->depth]))
            return false;
        if (!rest)
            return true;
        sd_pmem_show_state(run, state);
        if (sd_pmem_record_recovery(run, recoveries) != SD_OK)
            return false;
        state->depth++;
    }
}
