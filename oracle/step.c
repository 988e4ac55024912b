/* oracle/step.c: keeps the reference in step with the port. */
#include "oracle/oracle.h"

#include "models/reference/uncommitted.h"
#include "oracle/exposed.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

void sd_reference_adopt(struct sd_reference *reference, const struct sd_view *view,
                        struct sd_arena *arena)
{
    reference->rival = NULL;
    reference->is_degraded = false;
    sd_tree_from_view(&reference->tree, view, arena);
    sd_reference_restart(reference, arena);
}

static struct sd_problem check_success(struct sd_arena *arena, const char *call, int64_t result)
{
    if (result == 0)
        return (struct sd_problem){0};
    return sd_problem(arena, SD_UNMOUNTABLE, "life-cycle-fails", "%s fails with %s", call,
                      sd_result_text(arena, result));
}

struct sd_problem sd_oracle_start(struct sd_oracle *oracle, struct sd_reference *reference,
                                  struct sd_arena *arena)
{
    *reference = (struct sd_reference){0};
    sd_tree_init(&reference->tree, &oracle->port->config, arena);
    sd_reference_restart(reference, arena);
    sd_run.stamp = 0;
    struct sd_problem problem = check_success(arena, "mkfs", sd_drive_mkfs(oracle->port));
    if (!problem.kind)
        problem = check_success(arena, "mount", sd_drive_mount(oracle->port));
    struct sundew_space space = {0};
    if (!problem.kind && oracle->port->calls.space)
        problem = check_success(arena, "space", sd_drive_space(oracle->port, &space));
    oracle->capacity = space.free + space.retained;
    return problem;
}

void sd_oracle_learn(struct sd_oracle *oracle)
{
    const struct sd_call makers[] = {
        [SUNDEW_FILE] = {.op = SD_OPEN, .path = "/~", .flags = SUNDEW_O_CREAT | SUNDEW_O_WRITE},
        [SUNDEW_DIRECTORY] = {.path = "/"},
        [SUNDEW_SYMLINK] = {.op = SD_SYMLINK, .path = "/~", .target = "~"}};
    struct sd_mark mark = sd_memory_mark();
    for (enum sundew_type type = SUNDEW_FILE; type <= SUNDEW_SYMLINK; type++) {
        struct sundew_stat stat;
        sundew_handle file;
        if (type != SUNDEW_DIRECTORY && sd_port_supports(oracle->port, makers[type].op))
            sd_drive_step(oracle->port, &makers[type], &file);
        oracle->counts_links[type] =
            sd_drive_stat(oracle->port, makers[type].path, &stat) == 0 && stat.links > 0;
        /* Whatever went wrong here will go wrong again in a workload. */
        sd_run.fault.kind = SD_NO_FAULT;
        sd_memory_rollback(&mark);
    }
}

struct sd_problem sd_oracle_close_all(const struct sd_oracle *oracle, const struct sd_tree *tree,
                                      struct sd_arena *arena)
{
    for (size_t i = 0; i < tree->descriptor_count; i++) {
        sundew_handle file = tree->descriptors[i].handle;
        int64_t result = sd_drive_step(oracle->port, &(struct sd_call){.op = SD_CLOSE}, &file);
        if (result != 0)
            return sd_problem(arena, SD_RESULT, "close-fails", "close fails with %s",
                              sd_result_text(arena, result));
    }
    return (struct sd_problem){0};
}

struct sd_problem sd_oracle_unmount(const struct sd_oracle *oracle, const struct sd_tree *tree,
                                    struct sd_arena *arena)
{
    struct sd_problem problem = sd_oracle_close_all(oracle, tree, arena);
    return problem.kind ? problem : check_success(arena, "unmount", sd_drive_unmount(oracle->port));
}

static struct sd_problem check_read(const struct sd_content *content, uint64_t offset, size_t size,
                                    struct sd_arena *arena)
{
    const uint8_t *bytes = sd_drive_bytes(0, size);
    for (size_t i = 0; bytes && i < size; i++) {
        if (bytes[i] != sd_content_at(content, offset + i))
            return sd_problem(arena, SD_RESULT, "wrong-read",
                              "read returns 0x%02x for byte %" PRIu64 ", not 0x%02x", bytes[i],
                              offset + i, sd_content_at(content, offset + i));
    }
    return (struct sd_problem){0};
}

static struct sd_problem remount(const struct sd_oracle *oracle, const struct sd_tree *tree,
                                 struct sd_arena *arena)
{
    struct sd_problem problem = sd_oracle_unmount(oracle, tree, arena);
    return problem.kind ? problem : check_success(arena, "mount", sd_drive_mount(oracle->port));
}

int64_t sd_oracle_predict(const struct sd_oracle *oracle, struct sd_tree *tree,
                          struct sd_call *step, struct sd_arena *arena)
{
    if (oracle->contract->commits_on_close)
        return sd_uncommitted_apply(tree, step, arena);
    *step = sd_tree_complete(tree, step);
    return sd_tree_apply(tree, step, arena);
}

int64_t sd_oracle_drive(const struct sd_oracle *oracle, const struct sd_call *step,
                        unsigned file_flags, sundew_handle *handle)
{
    int64_t result = sd_drive_step(oracle->port, step, handle);
    /* As in Linux, a synchronous write is a write and then an fsync of its range. */
    const struct sd_contract *contract = oracle->contract;
    bool defers =
        contract->is_unordered || contract->commits_on_close || contract->deferred[step->op];
    if (!sd_op_is(step->op, SD_WRITES_BYTES) || result <= 0 || !(file_flags & SUNDEW_O_SYNC) ||
        !defers || !oracle->port->calls.fsync)
        return result;
    /* Among threads, only the port knows where an append has gone. */
    bool is_ranged = contract->is_unordered && !(file_flags & SUNDEW_O_APPEND);
    struct sd_call sync = {.op = SD_FSYNC,
                           .flags = is_ranged ? SD_RANGED : 0,
                           .offset = step->offset,
                           .length = (uint64_t)result};
    int64_t synced = sd_drive_step(oracle->port, &sync, handle);
    return synced != 0 ? synced : result;
}

bool sd_oracle_admits(const struct sd_oracle *oracle, const struct sd_reference *reference,
                      const struct sd_call *step)
{
    if (sd_contract_is_weak(oracle->contract))
        return sd_exposure_admits(&reference->tree, step);
    return !oracle->contract->commits_on_close || sd_uncommitted_admit(&reference->tree, step);
}

/* Completes the step in place, and sets *next to the tree that it makes. */
static struct sd_problem make_step(const struct sd_oracle *oracle, struct sd_reference *reference,
                                   struct sd_call *step, struct sd_tree *next,
                                   struct sd_arena *arena, int64_t *result)
{
    struct sd_call call = *step;
    bool on_file = sd_call_uses_descriptor(&call);
    const struct sd_descriptor *file =
        on_file ? sd_tree_descriptor(&reference->tree, call.descriptor) : NULL;
    sundew_handle handle = file ? file->handle : 0;
    struct sd_tree tree = reference->tree;
    int64_t expected = *result = sd_oracle_predict(oracle, &tree, &call, arena);
    struct sd_problem problem = {0};
    sd_run.stamp = call.stamp;
    if (call.op == SD_REMOUNT)
        problem = remount(oracle, &reference->tree, arena);
    else if (file || !on_file)
        *result = sd_oracle_drive(oracle, &call, file ? file->flags : 0, &handle);

    bool writes = sd_op_is(call.op, SD_WRITES_BYTES);
    bool is_short = writes && *result > 0 && *result < expected;
    bool too_big = writes && *result == -EFBIG && expected < (int64_t)call.length;
    if (reference->nearly_full && is_short) {
        tree = reference->tree;
        call.length = (uint64_t)*result;
        sd_oracle_predict(oracle, &tree, &call, arena);
    } else if ((reference->nearly_full && *result == -ENOSPC) || (too_big && expected > 0)) {
        tree = reference->tree;
    } else if (*result != expected) {
        problem = sd_problem(arena, SD_RESULT, "wrong-result", "%s returns %s, not %s",
                             sd_op_name(call.op), sd_result_text(arena, *result),
                             sd_result_text(arena, expected));
        problem.lacks_space = (*result == -ENOSPC && expected >= 0) || is_short;
        /* No descriptor came of it, so there is none to close. */
        if (call.op == SD_OPEN && problem.lacks_space)
            tree.descriptor_count--;
    } else if (call.op == SD_OPEN && expected == 0) {
        tree.descriptors[tree.descriptor_count - 1].handle = handle;
    } else if (sd_op_is(call.op, SD_READS_BYTES) && file && expected > 0) {
        problem = check_read(sd_uncommitted_content(&reference->tree, file), call.offset,
                             (size_t)expected, arena);
    }
    if (sd_op_is(call.op, SD_EDITS_DATA) && expected >= 0)
        reference->high_water = SD_MAX(reference->high_water, call.offset + call.length);
    *step = call;
    *next = tree;
    return problem;
}

struct sd_problem sd_oracle_step(const struct sd_oracle *oracle, struct sd_reference *reference,
                                 const struct sd_call *step, struct sd_arena *arena,
                                 int64_t *result)
{
    struct sd_call call = *step;
    struct sd_tree tree;
    reference->origin = step->origin ? step->origin : reference->origin;
    reference->has_rebooted = reference->has_rebooted || step->op == SD_REMOUNT;
    struct sd_problem problem = make_step(oracle, reference, &call, &tree, arena, result);
    sd_reference_advance(reference, oracle->contract, &tree, &call,
                         sd_step_succeeded(&call, *result), arena);
    return problem;
}

struct sd_problem sd_oracle_step_on_tree(const struct sd_oracle *oracle,
                                         struct sd_reference *reference, const struct sd_call *step,
                                         struct sd_arena *arena, int64_t *result)
{
    struct sd_call call = *step;
    return make_step(oracle, reference, &call, &reference->tree, arena, result);
}
