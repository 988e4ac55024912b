/* subjects/kv/probe.c: goes on from what a recovery shows, on the store and on the reference.
 *
 * It runs in *rounds*. Each makes some calls, commits, reopens the store and compares all of it.
 * The next round starts from before that reopening, so all of them meet what recovery has left in
 * memory.
 *
 * PROBE1  The calls depend only on the map that was found, and on the last key of the workload.
 * PROBE2  Any call may be refused for lack of room, and must then change nothing. But a store that
 *         is nearly empty must take a small value, unless it never reclaims. */
#include "subjects/kv/oracle.h"

#include "models/reference/keys.h"
#include "oracle/codes.h"
#include "sim/machine/device.h"
#include "sim/machine/driver.h"
#include "sim/machine/watch.h"

#include <errno.h>
#include <string.h>

enum {
    NEARLY_EMPTY_SHARE = 8, /* Of the device. */
    SMALL_VALUE_SHARE = 32, /* Likewise. */
    RECORD_OVERHEAD = 32,   /* Besides two units of padding. */
    CHURN_SHARE = 3         /* Of a block: the size of the values that fill it. */
};

struct probe {
    const struct sd_port *port;
    const struct sd_key_limits *limits;
    struct sd_key_reference reference;
    const char *own_key; /* One that is absent, if there is any. */
    const char *last_key;
    struct sd_arena *arena;
    uint32_t stamp;
    struct sd_log *log; /* NULL unless a crash may strike the next step. */
    SD_VEC(struct sd_later_step) steps;
    struct sd_problem problem;
};

/* ---- Calls ---- */

static void fail_in_call(struct probe *probe, struct sd_problem problem, const struct sd_call *call)
{
    struct sd_arena *arena = probe->arena;
    if (problem.kind == SD_RESULT) {
        problem = sd_problem(arena, SD_UNUSABLE, "later-call-fails", "%s", problem.text);
        sd_problem_name_call(&problem, call->op);
    }
    problem.text = sd_arena_format(arena, "%s, in the probe's %s", problem.text,
                                   sd_printable(arena, sd_call_string(arena, call)));
    probe->problem = problem;
}

/* Returns the store's result. */
static int64_t make(struct probe *probe, struct sd_call call)
{
    if (probe->problem.kind || !sd_port_supports(probe->port, call.op))
        return 0;
    call.stamp = ++probe->stamp;
    size_t first = probe->log ? probe->log->events.count : 0;
    int64_t result;
    sd_record_start(probe->log);
    struct sd_problem problem =
        sd_kv_step(probe->port, &probe->reference, &call, probe->arena, &result);
    sd_record_stop();
    if (problem.kind)
        fail_in_call(probe, problem, &call);
    if (probe->log) {
        struct sd_key_reference reference = probe->reference;
        reference.last_key = probe->last_key; /* One recovery may serve several of the steps. */
        SD_PUSH(probe->steps,
                (struct sd_later_step){
                    .first = first,
                    .end = probe->log->events.count,
                    .reference = sd_arena_copy(probe->arena, &reference, sizeof reference),
                    .call = call,
                    .is_last_step = true});
    }
    return result;
}

static void commit(struct probe *probe)
{
    if (probe->reference.has_uncommitted)
        make(probe, (struct sd_call){.op = SD_COMMIT});
}

/* As a user would: after a refusal, it tries to make room, and calls again. False if there is
 * none. */
static bool insist(struct probe *probe, struct sd_call call)
{
    int64_t result = make(probe, call);
    if (result == -EEXIST) {
        make(probe, (struct sd_call){.op = SD_DELETE, .target = call.target});
        result = make(probe, call);
    }
    if (result != -ENOSPC)
        return true;
    if (!probe->reference.has_uncommitted && !probe->port->kv->collect)
        return false;
    commit(probe);
    make(probe, (struct sd_call){.op = SD_COLLECT});
    return make(probe, call) != -ENOSPC;
}

static bool put(struct probe *probe, const char *key, uint64_t size)
{
    return insist(probe, (struct sd_call){.op = SD_PUT,
                                          .target = key,
                                          .length = sd_value_size_near(probe->limits, size)});
}

/* ---- Rounds ---- */

static struct sd_problem compare(const struct probe *probe)
{
    const struct sd_key_map *allowed = &probe->reference.live;
    struct sd_key_map found;
    struct sd_problem problem = sd_kv_read(probe->port, allowed, probe->arena, &found);
    const struct sd_key_entry *entry = problem.kind ? NULL : sd_key_map_differs(&found, allowed);
    if (!entry)
        return problem;
    struct sd_kv_difference difference =
        sd_kv_difference(entry, sd_key_map_find(allowed, entry->key), probe->arena);
    problem = sd_problem(probe->arena, SD_UNUSABLE, "later-map-differs", "%s", difference.text);
    problem.detail = difference.name;
    problem.shape += sd_code_of(SD_DIFFERENCE_NAMES, difference.name);
    return problem;
}

static void end_round(struct probe *probe, const char *deeds)
{
    commit(probe);
    if (probe->problem.kind)
        return;
    struct sd_mark mark = sd_memory_mark();
    size_t used = probe->arena->used;
    bool reopens = !probe->reference.has_uncommitted;
    struct sd_problem problem = {0};
    if (reopens)
        problem = sd_kv_close(probe->port, probe->arena);
    if (reopens && !problem.kind)
        problem = sd_kv_open(probe->port, probe->arena);
    if (!problem.kind)
        problem = compare(probe);
    sd_memory_rollback(&mark);
    if (problem.kind)
        problem.text = sd_arena_format(probe->arena, "%s, once the probe has %s%s", problem.text,
                                       deeds, reopens ? " and reopened the store" : "");
    else
        sd_arena_release(probe->arena, used);
    probe->problem = problem;
}

/* What a crash has left in a block that is not in use shows only once the store gets there. */
static void churn(struct probe *probe)
{
    uint64_t size = sd_value_size_near(probe->limits, probe->limits->block / CHURN_SHARE);
    uint64_t count = SD_MIN(sd_memory.device_size / size + 1, (uint64_t)SD_CHURN_LIMIT);
    for (uint64_t i = 0; i < count && !probe->problem.kind; i++) {
        if (!put(probe, probe->own_key, size))
            size /= 2;
        commit(probe);
    }
}

static bool is_nearly_empty(const struct probe *probe)
{
    uint64_t bytes = 0;
    SD_EACH(entry, probe->reference.live) {
        if (!entry->value->is_absent)
            bytes +=
                strlen(entry->key) + entry->value->size + RECORD_OVERHEAD + 2 * probe->limits->unit;
    }
    /* Without deletes, even a few keys may fill the one bucket that the probe's has. */
    return bytes == 0 ||
           (probe->port->kv->remove && bytes <= sd_memory.device_size / NEARLY_EMPTY_SHARE);
}

static void empty(struct probe *probe)
{
    SD_EACH(entry, probe->reference.live) {
        if (!entry->value->is_absent)
            insist(probe, (struct sd_call){.op = SD_DELETE, .target = entry->key});
    }
    uint64_t size = SD_MIN(sd_memory.device_size / SMALL_VALUE_SHARE, probe->limits->block / 2);
    if (put(probe, probe->own_key, size) || probe->port->kv->never_reclaims ||
        probe->problem.kind || !is_nearly_empty(probe)) /* PROBE2 */
        return;
    probe->problem = sd_problem(
        probe->arena, SD_UNUSABLE, "stays-full",
        "put returns ENOSPC even once the probe has deleted all that it can (see never_reclaims in sundew/kv.h)");
}

static void run_rounds(struct probe *probe)
{
    struct sd_key_reference *reference = &probe->reference;
    reference->live.items = SD_KEEP(probe->arena, reference->live);
    reference->is_scratch = true;
    end_round(probe, "put a key");
    if (probe->last_key)
        put(probe, probe->last_key, SD_WORD);
    make(probe, (struct sd_call){.op = SD_COLLECT});
    if (sd_device.model.geometry.is_flash)
        churn(probe);
    if (sd_device.model.geometry.is_flash || probe->port->kv->collect)
        end_round(probe, "replaced values");
    empty(probe);
    end_round(probe, probe->port->kv->remove ? "deleted the keys" : "replaced values");
}

/* ---- The whole ---- */

static const char *choose_own_key(const struct probe *probe)
{
    const struct sd_key_map *found = &probe->reference.live;
    uint64_t count = SD_MIN(sd_key_count(probe->limits), found->count + 2);
    const char *key = NULL;
    for (uint64_t index = count; index-- > 0;) {
        key = sd_key_at(probe->limits, index, probe->arena);
        bool is_last = probe->last_key && strcmp(key, probe->last_key) == 0;
        if (!is_last && sd_key_map_find(found, key)->is_absent)
            break;
    }
    return key;
}

static struct sd_problem check_invariants(const struct sd_port *port, struct sd_arena *arena)
{
    const char *objection = sd_drive_check(port, arena);
    if (!objection && sd_run.fault.kind == SD_NO_FAULT)
        return (struct sd_problem){0};
    return sd_problem(arena, SD_INVARIANT, "check-objects", "the store's check fails: %s",
                      objection ? objection : "");
}

static void go_on(struct probe *probe, enum sd_kv_extent extent, struct sd_kv_outcome *outcome)
{
    struct sd_arena *arena = probe->arena;
    struct sd_later_steps later = {.recovery_end = probe->log ? probe->log->events.count : 0};
    sd_key_reference_adopt(&probe->reference, outcome->found, arena);
    probe->own_key = choose_own_key(probe);
    sd_key_reference_name(&probe->reference, probe->own_key, arena);
    put(probe, probe->own_key, SD_WORD);
    commit(probe);
    later.items = SD_KEEP(arena, probe->steps);
    later.count = probe->steps.count;
    struct sd_later_steps *kept = probe->log ? sd_arena_copy(arena, &later, sizeof later) : NULL;
    probe->log = NULL;
    size_t used = arena->used;
    if (extent == SD_KV_ALL_ROUNDS)
        run_rounds(probe);
    if (!probe->problem.kind)
        sd_arena_release(arena, used);
    else if (kept)
        kept->count = 0; /* A crash in them would only meet that problem again. */
    outcome->later = kept;
    outcome->late = probe->problem;
    outcome->late.is_later = probe->problem.kind != SD_NO_PROBLEM;
}

void sd_kv_probe(const struct sd_port *port, const struct sd_key_reference *reference,
                 enum sd_kv_extent extent, struct sd_log *log, struct sd_arena *arena,
                 struct sd_kv_outcome *outcome)
{
    /* What follows is the checker's doing, not a path that recovery takes. */
    struct sd_watch watch = sd_watch;
    sd_watch.on_device = NULL;
    if (port->kv->check && extent == SD_KV_ALL_ROUNDS) {
        struct sd_mark mark = sd_memory_mark();
        outcome->late = check_invariants(port, arena);
        sd_memory_rollback(&mark);
    }
    struct probe probe = {.port = port,
                          .limits = port->domain.keys,
                          .reference = {.durability = reference->durability},
                          .last_key = reference->last_key,
                          .arena = arena,
                          .stamp = sd_run.stamp,
                          .log = log};
    if (!outcome->late.kind)
        go_on(&probe, extent, outcome);
    free(probe.steps.items);
    sd_watch = watch;
}
