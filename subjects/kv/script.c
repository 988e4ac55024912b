#include "subjects/kv/script.h"

#include "base/digest.h"
#include "sim/machine/device.h"
#include "subjects/kv/binding.h"

/* A digest of a set, whose members come in any order and any number of times. */
struct set {
    struct sd_map members;
    uint64_t sum;
};

static void add(struct set *set, uint64_t a, uint64_t b)
{
    uint64_t member = SD_DIGEST(a, b).low64;
    if (!sd_map_put(&set->members, member, 1))
        set->sum += member;
}

static uint64_t finish(struct set *set)
{
    sd_map_free(&set->members);
    return set->sum;
}

/* Returns the last step's result. */
static int64_t run(struct sd_script *script, const struct sd_call *call, struct sd_log *log)
{
    struct sd_call steps[SD_STEP_LIMIT];
    size_t count = sd_kv_steps(&script->reference, call, steps);
    int64_t result = 0;
    sd_record_start(log);
    for (size_t i = 0; i < count && !script->is_broken; i++)
        script->is_broken =
            sd_kv_step(script->port, &script->reference, &steps[i], &script->scratch, &result).kind;
    sd_record_stop();
    return result;
}

void sd_script_begin(struct sd_script *script, const struct sd_port *port,
                     const struct sd_calls *setup, struct sd_arena *arena)
{
    *script = (struct sd_script){.port = port,
                                 .limits = port->domain.keys,
                                 .arena = arena,
                                 .first_stamp = (uint32_t)setup->count + 1,
                                 .mark = sd_memory_mark()};
    script->is_broken = sd_kv_start(port, &script->reference, &script->scratch).kind;
    SD_EACH(call, *setup) {
        if (sd_op_is(call->op, SD_ON_KEYS | SD_SYNCS_ALL) && sd_port_supports(port, call->op))
            run(script, call, NULL);
    }
}

void sd_script_end(struct sd_script *script)
{
    sd_memory_rollback(&script->mark);
    free(script->calls.items);
    free(script->steps.items);
    sd_map_free(&script->erased);
    sd_arena_free(&script->scratch);
}

static void note_event(struct sd_script *script, const struct sd_event *event, struct set *path,
                       struct set *place)
{
    uint64_t stack = XXH3_64bits(&event->site, sizeof event->site);
    add(path, stack, sd_event_kind_hash(event->kind));
    if (!sd_is_store(event))
        return;
    const struct sundew_geometry *geometry = &sd_device.model.geometry;
    if (!geometry->is_flash) {
        script->stored_bytes += event->size;
        add(place, stack, event->offset % SD_LINE);
        return;
    }
    uint64_t block = event->offset / geometry->erase_size;
    add(place, block, sd_map_get(&script->erased, block));
    if (event->kind->effect && event->size >= geometry->erase_size) {
        sd_map_put(&script->erased, block, 1);
        script->erased_bytes += event->size;
    } else {
        script->stored_bytes += event->size;
    }
}

bool sd_script_call(struct sd_script *script, struct sd_call call)
{
    if (script->is_broken || !sd_port_supports(script->port, call.op))
        return false;
    call.stamp = script->first_stamp + (uint32_t)script->calls.count;
    struct sd_arena arena = {0};
    struct sd_log log = {.arena = &arena};
    int64_t result = script->result = run(script, &call, &log);
    struct set path = {0};
    struct set place = {0};
    add(&path, sd_op_code(call.op), result >= 0);
    SD_EACH(event, log.events)
        note_event(script, event, &path, &place);
    struct sd_script_step step = {.path = finish(&path)};
    step.place = step.path ^ finish(&place);
    SD_PUSH(script->calls, call);
    SD_PUSH(script->steps, step);
    sd_log_free(&log);
    sd_arena_free(&arena);
    return result >= 0 && !script->is_broken;
}

uint64_t sd_script_footprint(struct sd_script *script, struct sd_call put)
{
    const struct sd_key_reference reference = script->reference;
    size_t used = script->scratch.used;
    struct sd_mark mark = sd_memory_mark();
    struct sd_log log = {.arena = &script->scratch};
    put.stamp = script->first_stamp;
    run(script, &put, &log);
    if (script->reference.has_uncommitted)
        run(script, &(struct sd_call){.op = SD_COMMIT, .stamp = put.stamp + 1}, &log);
    struct set places = {0};
    SD_EACH(event, log.events) {
        if (sd_is_store(event))
            add(&places, event->offset / SD_LINE, 0);
    }
    sd_log_free(&log);
    sd_memory_rollback(&mark);
    sd_arena_release(&script->scratch, used);
    script->reference = reference;
    return finish(&places);
}
