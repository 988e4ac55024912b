/* subjects/fs/threads.c: makes the steps of several clients on a port, and judges them by the
 * sequential orders that explain their history. */
#include "subjects/fs/binding.h"

#include "base/digest.h"

#include <errno.h>
#include <string.h>

/* ---- Before the runs ---- */

static bool has_opened(const struct sd_thread_history *history, const struct sd_client_step *step,
                       const char *own_name)
{
    for (const struct sd_client_step *known = history->steps.items; known < step; known++) {
        if (known->client == step->client && known->step.op == SD_OPEN &&
            strcmp(known->step.descriptor, own_name) == 0)
            return true;
    }
    return false;
}

/* A descriptor that the client opens gets a name of its own. */
static void complete_step(const struct sd_thread_history *history, struct sd_client_step *owned,
                          struct sd_reference *start, struct sd_arena *arena)
{
    struct sd_call *step = &owned->step;
    const char *own_name =
        step->descriptor ? sd_arena_format(arena, "/%d %s", owned->client, step->descriptor) : NULL;
    if (own_name && (step->op == SD_OPEN || has_opened(history, owned, own_name)))
        step->descriptor = own_name;
    if (step->op == SD_OPEN) {
        *step = sd_tree_complete(&start->tree, step);
        step->flags |= SD_SETTLED;
    }
    /* An append lands wherever the end is by then, so its bytes are fixed now. */
    if (sd_op_is(step->op, SD_WRITES_BYTES)) {
        uint8_t *data = sd_arena_take(arena, step->length);
        sd_call_data(step, step->offset, data, step->length);
        step->data = data;
    }
    if (sd_op_is(step->op, SD_EDITS_DATA))
        start->high_water = SD_MAX(start->high_water, step->offset + step->length);
}

/* Only a name in the root is surely not another spelling of a listed path. */
static void note_path(struct sd_reference *start, const char *path)
{
    if (path && path[1] && path[1] != '.' && !strchr(path + 1, '/') &&
        strlen(path + 1) <= start->tree.limits.name_max)
        start->paths.items[start->paths.count++] = path;
}

static void forget_orders(struct sd_fs *fs)
{
    sd_arena_release(&fs->orders_arena, 0);
    fs->orders.count = 0;
    SD_PUSH(fs->orders, sd_orders_start(&fs->orderer, &fs->oracle, &fs->start, &fs->orders_arena));
}

static void prepare(void *state, void *opaque, struct sd_thread_history *history,
                    struct sd_arena *arena)
{
    struct sd_fs *fs = state;
    struct sd_reference *start = opaque;
    const char **known = start->paths.items;
    start->paths.items = SD_NEW(arena, const char *, start->paths.count + 2 * history->steps.count);
    for (size_t i = 0; i < start->paths.count; i++)
        start->paths.items[i] = known[i];
    SD_EACH(step, history->steps) {
        complete_step(history, step, start, arena);
        if (step->index == 0) {
            note_path(start, step->call.path);
            note_path(start, step->call.new_path);
        }
    }
    start->paths.capacity = start->paths.count;
    fs->start = *start;
    forget_orders(fs);
}

/* ---- A run ---- */

/* Of a handle that is still open, though its name has gone to another. No workload can spell it. */
static const char nameless[] = "/";

static void begin_run(void *state)
{
    struct sd_fs *fs = state;
    const struct sd_tree *tree = &fs->start.tree;
    /* What is forgotten is only worked out again. */
    if (fs->orders_arena.used > fs->cache_size)
        forget_orders(fs);
    fs->handles.count = 0;
    for (size_t i = 0; i < tree->descriptor_count; i++) {
        const struct sd_descriptor *file = &tree->descriptors[i];
        SD_PUSH(fs->handles, (struct sd_open_handle){.name = file->name ? file->name : nameless,
                                                     .handle = file->handle,
                                                     .flags = file->flags});
    }
}

static struct sd_open_handle *find_handle(const struct sd_fs *fs, const char *name)
{
    for (size_t i = fs->handles.count; name && i-- > 0;) {
        if (strcmp(fs->handles.items[i].name, name) == 0)
            return &fs->handles.items[i];
    }
    return NULL;
}

static int64_t drive_step(struct sd_fs *fs, const struct sd_call *step)
{
    struct sd_open_handle *known = find_handle(fs, step->descriptor);
    struct sd_open_handle file = known ? *known : (struct sd_open_handle){.name = step->descriptor};
    if (known && (step->op == SD_OPEN || step->op == SD_CLOSE))
        known->name = step->op == SD_OPEN ? nameless : "";
    if (!known && sd_call_uses_descriptor(step))
        return -EBADF;
    struct sd_call plain = *step;
    plain.flags &= ~(unsigned)SD_SETTLED;
    int64_t result = sd_oracle_drive(&fs->oracle, &plain, file.flags, &file.handle);
    file.flags = plain.flags;
    if (step->op == SD_OPEN && result == 0)
        SD_PUSH(fs->handles, file);
    return result;
}

static void drive(void *state, struct sd_history_entry *returned)
{
    const struct sd_call *step = &returned->step->step;
    returned->result = drive_step(state, step);
    if (!sd_op_is(step->op, SD_READS_BYTES) || returned->result <= 0 || step->length == 0)
        return;
    size_t size = SD_MIN((uint64_t)returned->result, step->length);
    returned->data = XXH3_128bits(sd_drive_bytes(0, size), size);
}

static struct sd_problem judge_results(void *state, const struct sd_thread_history *history,
                                       struct sd_history_span *span, bool *is_out_of_scope,
                                       struct sd_arena *arena)
{
    struct sd_fs *fs = state;
    fs->orders.count = 1;
    SD_EACH(entry, history->entries) {
        SD_PUSH(fs->orders, sd_orders_after(&fs->orderer, SD_LAST(fs->orders), entry));
        *is_out_of_scope |= SD_LAST(fs->orders)->is_out_of_scope;
        if (*is_out_of_scope)
            break;
        if (SD_LAST(fs->orders)->count > 0)
            continue;
        struct sd_problem problem = sd_problem(
            arena, SD_NOT_LINEARIZABLE, "no-order",
            "in no order of the calls does the %s of thread %d return %s%s",
            sd_op_name(entry->step->step.op), entry->step->client + 1,
            sd_result_text(arena, entry->result), entry->data.low64 ? " with these bytes" : "");
        sd_problem_name_call(&problem, entry->step->step.op);
        problem.lacks_space = entry->result == -ENOSPC;
        span->judged_at = fs->orders.count - 1;
        return problem;
    }
    return (struct sd_problem){0};
}

/* The last order that the port's tree shows, or failing that the first. */
static const struct sd_order *find_shown_order(const struct sd_fs *fs, struct sd_arena *scratch)
{
    const struct sd_orders *orders = SD_LAST(fs->orders);
    const struct sd_order *shown = orders->items;
    struct sd_mark mark = sd_memory_mark();
    struct sd_view view;
    if (orders->count > 1 && !sd_oracle_walk(&fs->oracle, &fs->start, scratch, &view).kind) {
        SD_EACH(order, *orders) {
            const struct sd_expected expected = {.view = order->reference.view};
            if (sd_compare(&view, &expected, fs->oracle.contract, NULL).kind == SD_SAME)
                shown = order;
        }
    }
    sd_memory_rollback(&mark);
    return shown;
}

static void conclude(void *state, void *opaque, struct sd_arena *arena, struct sd_arena *scratch)
{
    const struct sd_fs *fs = state;
    struct sd_reference *reference = opaque;
    struct sd_tree *tree = &reference->tree;
    *reference = find_shown_order(fs, scratch)->reference;
    reference->paths = fs->start.paths;
    tree->descriptors =
        sd_arena_copy(arena, tree->descriptors, tree->descriptor_count * sizeof *tree->descriptors);
    size_t kept = 0;
    size_t next = 0; /* All that is left to do with the nameless is to close them. */
    for (size_t i = 0; i < tree->descriptor_count; i++) {
        struct sd_descriptor file = tree->descriptors[i];
        const struct sd_open_handle *open = find_handle(fs, file.name);
        for (; !file.name && !open && next < fs->handles.count; next++)
            open = fs->handles.items[next].name == nameless ? &fs->handles.items[next] : NULL;
        file.handle = open ? open->handle : file.handle;
        if (file.name || open)
            tree->descriptors[kept++] = file;
    }
    tree->descriptor_count = kept;
}

/* ---- Its crashes ---- */

static void stand_at(void *state, void *reference, const struct sd_thread_history *history,
                     struct sd_history_span *span)
{
    (void)state, (void)reference;
    span->follows_return = false;
    for (size_t position = span->earliest; position < span->latest; position++)
        span->follows_return |= history->entries.items[position].is_return;
}

/* What is allowed only grows when a step begins, so it is least just after returns. */
static bool is_strictest(const struct sd_thread_history *history,
                         const struct sd_history_span *span, size_t position)
{
    const struct sd_history_entry *entries = history->entries.items;
    return (position == span->latest || !entries[position].is_return) &&
           (position == span->earliest || entries[position - 1].is_return);
}

static XXH128_hash_t identify(void *state, const struct sd_thread_history *history,
                              const struct sd_history_span *span)
{
    const struct sd_fs *fs = state;
    XXH128_hash_t sum = {0};
    for (size_t position = span->earliest; position <= span->latest; position++) {
        if (is_strictest(history, span, position))
            sd_digest_add(&sum, fs->orders.items[position]->hash);
    }
    return sum;
}

static struct sd_problem judge_crash(void *state, void *opaque,
                                     const struct sd_thread_history *history,
                                     struct sd_history_span *span, const void *outcome,
                                     struct sd_space *space, uint64_t *partial_count,
                                     struct sd_arena *arena)
{
    struct sd_fs *fs = state;
    struct sd_reference *reference = opaque;
    for (size_t position = span->earliest; position <= span->latest; position++) {
        if (!is_strictest(history, span, position))
            continue;
        struct sd_orders *orders = fs->orders.items[position];
        bool is_partial = false;
        struct sd_problem problem =
            sd_orders_judge(&fs->orderer, orders, outcome, space, &is_partial, arena);
        *partial_count += is_partial;
        if (problem.kind) {
            reference->during = reference->after = sd_orders_allowed(&fs->orderer, orders);
            span->judged_at = position;
            return problem;
        }
    }
    return (struct sd_problem){0};
}

const struct sd_thread_harness sd_fs_threads = {.drive = drive,
                                                .stand_at = stand_at,
                                                .identify = identify,
                                                .prepare = prepare,
                                                .begin_run = begin_run,
                                                .judge_results = judge_results,
                                                .conclude = conclude,
                                                .judge_crash = judge_crash};
