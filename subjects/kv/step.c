/* subjects/kv/step.c: keeps the reference in step with the store. */
#include "subjects/kv/oracle.h"

#include "sim/machine/driver.h"
#include "sim/machine/injection.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static struct sd_problem check_success(const char *call, int64_t result, struct sd_arena *arena)
{
    if (result == 0)
        return (struct sd_problem){0};
    struct sd_problem problem = sd_problem(arena, SD_UNMOUNTABLE, "life-cycle-fails",
                                           "%s fails with %s", call, sd_result_text(arena, result));
    sd_problem_place(&problem, sd_arena_format(arena, "in %s", call), arena);
    return problem;
}

struct sd_problem sd_kv_open(const struct sd_port *port, struct sd_arena *arena)
{
    return check_success("open", sd_drive_mount(port), arena);
}

struct sd_problem sd_kv_close(const struct sd_port *port, struct sd_arena *arena)
{
    return check_success("close", sd_drive_unmount(port), arena);
}

struct sd_problem sd_kv_start(const struct sd_port *port, struct sd_key_reference *reference,
                              struct sd_arena *arena)
{
    *reference = (struct sd_key_reference){.durability = port->kv->durability};
    sd_key_reference_adopt(reference, (struct sd_key_map){0}, arena);
    sd_run.stamp = 0;
    struct sd_problem problem = check_success("format", sd_drive_mkfs(port), arena);
    return problem.kind ? problem : sd_kv_open(port, arena);
}

static struct sd_problem reopen(const struct sd_port *port, struct sd_key_reference *reference,
                                struct sd_arena *arena)
{
    if (reference->has_uncommitted) /* The commit was refused. */
        sd_key_reference_doubt(reference, arena);
    struct sd_problem problem = sd_kv_close(port, arena);
    return problem.kind ? problem : sd_kv_open(port, arena);
}

/* KV3. Later calls may go on failing, until the store is opened again. */
static bool may_fail(const struct sd_key_reference *reference, int64_t result)
{
    if (result >= 0 || result == SD_FAULTED)
        return false;
    return sd_injector.has_struck ||
           (reference->is_degraded && (result == -EIO || result == -EROFS));
}

static struct sd_problem get(const struct sd_port *port, const struct sd_key_reference *reference,
                             const char *key, struct sd_arena *arena, int64_t *result)
{
    struct sd_key_entry found = {.key = key};
    struct sd_problem problem = sd_kv_get(port, key, arena, &found.value);
    if (problem.kind == SD_UNREADABLE && strcmp(problem.name, "get-fails") == 0 &&
        may_fail(reference, -EIO)) {
        *result = -EIO;
        return (struct sd_problem){0};
    }
    if (problem.kind)
        return problem;
    *result = found.value->is_absent ? -ENOENT : (int64_t)found.value->size;
    const struct sd_key_value *allowed = sd_key_map_find(&reference->live, key);
    if (sd_key_value_is_among(found.value, allowed))
        return problem;
    return sd_problem(arena, SD_RESULT, "wrong-read", "get finds that %s",
                      sd_kv_difference(&found, allowed, arena).text);
}

/* Whether the store's declared capacity rules out that it refuses this put. */
static bool owes_room(const struct sundew_kv *kv, const struct sd_key_reference *reference,
                      const char *key)
{
    if (reference->has_uncommitted || reference->is_degraded ||
        (kv->collect && !reference->is_collected))
        return false;
    size_t count = sd_key_map_find(&reference->live, key)->is_absent;
    SD_EACH(entry, reference->live)
        count += !entry->value->is_absent || entry->value->other;
    return count <= kv->capacity;
}

/* Whether the error says no more than whether the key exists, and is right about that. */
static bool is_about_presence(const struct sd_key_reference *reference, const struct sd_call *step,
                              int64_t result)
{
    if (result != (step->op == SD_PUT ? -EEXIST : -ENOENT) || !sd_op_is(step->op, SD_NAMES_KEY))
        return false;
    const struct sd_key_value *value = sd_key_map_find(&reference->live, step->target);
    while (value && value->is_absent == (step->op == SD_PUT))
        value = value->other;
    return value != NULL;
}

static struct sd_problem change(const struct sd_port *port, struct sd_key_reference *reference,
                                const struct sd_call *step, struct sd_arena *arena, int64_t *result)
{
    *result = sd_drive_kv_step(port, step);
    struct sd_problem problem = {0};
    if (may_fail(reference, *result)) {
        sd_key_reference_advance(reference, step, SD_KEY_FAILED, arena);
        return problem;
    }
    if (*result == -ENOSPC && step->op == SD_PUT && owes_room(port->kv, reference, step->target))
        problem = sd_problem(arena, SD_RESULT, "lacks-capacity",
                             "put returns ENOSPC, though the store declares a capacity of %" PRIu32
                             " key%s",
                             port->kv->capacity, sd_plural(port->kv->capacity));
    else if (*result != 0 && *result != -ENOSPC && !is_about_presence(reference, step, *result))
        problem = sd_problem(arena, SD_RESULT, "wrong-result", "%s returns %s, not 0",
                             sd_op_name(step->op), sd_result_text(arena, *result));
    sd_key_reference_advance(reference, step, *result == 0 ? SD_KEY_DONE : SD_KEY_REFUSED, arena);
    return problem;
}

struct sd_problem sd_kv_step(const struct sd_port *port, struct sd_key_reference *reference,
                             const struct sd_call *step, struct sd_arena *arena, int64_t *result)
{
    sd_run.stamp = step->stamp;
    *result = 0;
    if (step->op != SD_GET && step->op != SD_REMOUNT && step->op != SD_FIRST_OPEN)
        return change(port, reference, step, arena, result);
    sd_key_reference_advance(reference, step, SD_KEY_DONE, arena);
    if (step->op == SD_GET)
        return get(port, reference, step->target, arena, result);
    if (step->op == SD_REMOUNT)
        return reopen(port, reference, arena);
    sd_memory_blank_device();
    return sd_kv_open(port, arena);
}
