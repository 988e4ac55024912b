/* subjects/simulator/sources.c: the lines of the compiled code that a failure points to. */
#include "subjects/simulator/parts.h"

#include "explore/explain/suspects.h"
#include "explore/schedules/races.h"
#include "subjects/simulator/lanes.h"

#include <string.h>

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

/* NULL unless the frame is an inlined call. */
static const struct sd_inlined_range *inlined_call(struct sd_target *target, uint32_t frame)
{
    if (frame < INLINED || frame - INLINED >= sd_port_inlined(&target->port)->count)
        return NULL;
    return &sd_port_inlined(&target->port)->items[frame - INLINED];
}

uint32_t sd_racing_frame(struct sd_target *target, uint32_t address)
{
    const struct sd_inlined_range *call = address ? sd_racing_call(target, address) : NULL;
    return call ? INLINED + call->call : address;
}

struct sd_source_line sd_frame_line(struct sd_target *target, uint32_t frame)
{
    const struct sd_inlined_range *call = inlined_call(target, frame);
    if (call)
        return call->source;
    return frame ? sd_port_source(&target->port, frame) : (struct sd_source_line){0};
}

bool sd_is_own_frame(struct sd_target *target, uint32_t frame)
{
    const struct sd_inlined_range *call = inlined_call(target, frame);
    const struct sd_code_block *block =
        sd_image_block(&target->port.image, call ? call->start : frame);
    return block && block->flag;
}

/* The one whose source holds the frame's line. */
const char *sd_frame_function(struct sd_target *target, uint32_t frame)
{
    const struct sd_inlined *inlined = sd_port_inlined(&target->port);
    const struct sd_inlined_range *call = inlined_call(target, frame);
    uint32_t address = call ? call->start : frame;
    for (size_t i = call ? call->call : inlined->count; i-- > 0;) {
        if (inlined->items[i].start <= address && address < inlined->items[i].end)
            return inlined->items[i].function;
    }
    return sd_image_function(&target->port.image, address);
}

static struct sd_location locate(struct sd_target *target, uint32_t frame, struct sd_arena *arena)
{
    struct sd_location location = sd_location_of(sd_frame_line(target, frame), arena);
    const char *function = location.line ? sd_frame_function(target, frame) : NULL;
    location.function = function ? sd_printable(arena, function) : NULL;
    return location;
}

struct sd_location sd_simulator_locate(void *context, uint32_t frame, struct sd_arena *arena)
{
    struct sd_simulator *simulator = context;
    uint32_t position = sd_map_get(&simulator->located.by_frame, frame);
    if (!position) {
        SD_PUSH(simulator->located.lines,
                locate(simulator->target, frame, &simulator->located.arena));
        position = (uint32_t)simulator->located.lines.count;
        sd_map_put(&simulator->located.by_frame, frame, position);
    }
    const struct sd_location *known = &simulator->located.lines.items[position - 1];
    return (struct sd_location){.name = sd_arena_string(arena, known->name),
                                .path = sd_arena_string(arena, known->path),
                                .line = known->line,
                                .code = sd_arena_string(arena, known->code),
                                .function = sd_arena_string(arena, known->function)};
}

void sd_simulator_forget_lines(struct sd_simulator *simulator)
{
    sd_map_free(&simulator->located.by_frame);
    free(simulator->located.lines.items);
    sd_arena_free(&simulator->located.arena);
    memset(&simulator->located, 0, sizeof simulator->located);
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

/* The most outer frames that one of the stores shares with `site`. */
static size_t count_outer_frames(const struct sd_events *events, const struct sd_call_site *site)
{
    size_t depth = sd_count_frames(site);
    size_t most = 0;
    SD_EACH(event, *events) {
        size_t theirs = sd_is_store(event) ? sd_count_frames(&event->site) : 0;
        size_t shared = 0;
        while (shared < SD_MIN(depth, theirs) &&
               site->frames[depth - 1 - shared] == event->site.frames[theirs - 1 - shared])
            shared++;
        most = SD_MAX(most, shared);
    }
    return most;
}

/* The outermost frame of the fault under which recovery has stored, and nothing before the crash
 * has. Or 0. */
static uint32_t find_repair(const struct sd_witness *witness, const struct sd_call_site *fault)
{
    size_t crashes = witness->reproduction.cut_count;
    if (crashes == 0 || !fault->frames[0])
        return 0;
    size_t usual = count_outer_frames(&sd_witness_log(witness, 0)->events, fault);
    if (count_outer_frames(&sd_witness_log(witness, crashes)->events, fault) <= usual)
        return 0;
    return fault->frames[sd_count_frames(fault) - 1 - usual];
}

/* Its place is its line and its caller's. */
static void blame_last_store(void *context, const struct sd_call_site *site, struct sd_arena *arena,
                             struct sd_finding *finding)
{
    struct sd_call_site frames = sd_simulator_own_frames(context, site, NULL);
    frames.frames[2] = 0;
    finding->clues.place = sd_suspect_of(
        &(struct sd_runner){.context = context, .locate = sd_simulator_locate}, &frames, arena);
    sd_add_source(finding, sd_simulator_locate(context, site->frames[0], arena), arena);
}

void sd_simulator_blame(void *context, struct sd_evidence *evidence, struct sd_arena *arena,
                        struct sd_finding *finding)
{
    struct sd_simulator *simulator = context;
    struct sd_target *target = simulator->target;
    const struct sd_witness *witness = &simulator->witness;
    uint32_t faulting = sd_target_own_frame(target, &evidence->problem.site);
    sd_add_source(finding, sd_target_locate(target, faulting, arena), arena);

    finding->clues.repair = find_repair(witness, &evidence->problem.site);

    /* With nobody to blame, the step's last store is the best place to start reading. */
    const struct sd_events *events = &sd_witness_log(witness, 0)->events;
    for (size_t i = events->count;
         i-- > witness->reproduction.step_start && finding->sources.count == 0;) {
        if (sd_is_store(&events->items[i]))
            blame_last_store(context, &events->items[i].site, arena, finding);
    }
    if (sd_has_threads(witness))
        sd_lanes_build(witness, arena, finding);
}
