/* subjects/simulator/sources.c: the lines of the compiled code that a failure points to. */
#include "subjects/simulator/parts.h"

#include "explore/explain/suspects.h"
#include "subjects/simulator/lanes.h"

enum {
    INLINED = 1 << 30 /* Added to the number of an inlined call, it is the address of no code. */
};

/* The stack as it would be if no call had been inlined, so that a helper's callers tell its stores
 * apart at any level of optimisation. */
static struct sd_call_site with_inlined_calls(struct sd_target *target,
                                              const struct sd_call_site *site)
{
    const struct sd_inlined *inlined = sd_port_inlined(&target->port);
    struct sd_call_site whole = {0};
    size_t count = 0;
    for (size_t frame = 0; count < SD_STACK_DEPTH && site->frames[frame]; frame++) {
        uint32_t address = site->frames[frame];
        whole.frames[count++] = address;
        for (size_t i = inlined->count; i-- > 0 && count < SD_STACK_DEPTH;) {
            const struct sd_inlined_range *range = &inlined->items[i];
            if (range->start <= address && address < range->end)
                whole.frames[count++] = INLINED + range->call;
        }
    }
    return whole;
}

struct sd_location sd_simulator_locate(void *context, uint32_t frame, struct sd_arena *arena)
{
    struct sd_target *target = ((struct sd_simulator *)context)->target;
    if (frame >= INLINED && frame - INLINED < sd_port_inlined(&target->port)->count)
        return sd_location_of(sd_port_inlined(&target->port)->items[frame - INLINED].source, arena);
    return sd_target_locate(target, frame, arena);
}

struct sd_call_site sd_simulator_own_frames(void *context, const struct sd_call_site *site,
                                            const struct sd_call_site *other)
{
    struct sd_target *target = ((struct sd_simulator *)context)->target;
    struct sd_call_site own = with_inlined_calls(target, site);
    struct sd_call_site theirs =
        other ? with_inlined_calls(target, other) : (struct sd_call_site){0};
    for (size_t i = sd_count_own_frames(&own, &theirs); i < SD_STACK_DEPTH; i++)
        own.frames[i] = 0;
    return own;
}

void sd_simulator_blame(void *context, struct sd_evidence *evidence, struct sd_arena *arena,
                        struct sd_finding *finding)
{
    struct sd_simulator *simulator = context;
    struct sd_target *target = simulator->target;
    const struct sd_witness *witness = &simulator->witness;
    uint32_t faulting = sd_target_own_frame(target, &evidence->problem.site);
    sd_add_source(finding, sd_target_locate(target, faulting, arena), arena);

    /* With nobody to blame, the step's last store is the best place to start reading. */
    const struct sd_events *events = &sd_witness_log(witness, 0)->events;
    for (size_t i = events->count;
         i-- > witness->reproduction.step_start && finding->sources.count == 0;) {
        if (sd_is_store(&events->items[i]))
            sd_add_source(finding, sd_target_locate(target, events->items[i].site.frames[0], arena),
                          arena);
    }
    if (sd_has_threads(witness))
        sd_lanes_build(witness, arena, finding);
}
