/* oracle/step.c: keeps the reference in step with the port, and derives what a crash may leave. */
#include "oracle/oracle.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static struct sd_allowed only(struct sd_arena *arena, const struct sd_reference *reference)
{
    struct sd_expected expected = {.view = reference->view, .tree = reference->tree};
    return (struct sd_allowed){sd_arena_copy(arena, &expected, sizeof expected), 1};
}

static void note_paths(struct sd_reference *reference, const struct sd_view *old,
                       struct sd_arena *arena)
{
    struct sd_words *paths = &reference->paths;
    SD_EACH(entry, reference->view) {
        if (sd_view_find(old, entry->path))
            continue;
        size_t known = 0;
        while (known < paths->count && strcmp(paths->items[known], entry->path) != 0)
            known++;
        if (known < paths->count)
            continue;
        /* Appending in place is safe: older references hold a smaller count. */
        if (paths->count == paths->capacity) {
            paths->capacity = 2 * paths->count + 16;
            const char **larger = SD_NEW(arena, const char *, paths->capacity);
            paths->items =
                paths->count ? memcpy(larger, paths->items, paths->count * sizeof *larger) : larger;
        }
        paths->items[paths->count++] = entry->path;
    }
}

static void restart(struct sd_reference *reference, struct sd_arena *arena)
{
    struct sd_view old = reference->view;
    sd_tree_view(&reference->tree, arena, &reference->view);
    note_paths(reference, &old, arena);
    reference->during = reference->after = only(arena, reference);
    reference->changed = true;
}

void sd_reference_adopt(struct sd_reference *reference, const struct sd_view *view,
                        struct sd_arena *arena)
{
    sd_tree_from_view(&reference->tree, view, arena);
    restart(reference, arena);
}

static struct sd_problem check_success(struct sd_arena *arena, const char *call, int64_t result)
{
    if (result == 0)
        return (struct sd_problem){0};
    return sd_problem(arena, SD_UNMOUNTABLE, "%s fails with %s", call,
                      sd_result_text(arena, result));
}

struct sd_problem sd_oracle_start(struct sd_oracle *oracle, struct sd_reference *reference,
                                  struct sd_arena *arena)
{
    *reference = (struct sd_reference){0};
    sd_tree_init(&reference->tree, &oracle->port->config, arena);
    restart(reference, arena);
    sd_run.stamp = 0;
    if (oracle->port->unit)
        return check_success(arena, "set-up", sd_drive_unit_setup(oracle->port));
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
    for (enum sundew_type type = SUNDEW_FILE; type <= SUNDEW_SYMLINK && !oracle->port->unit;
         type++) {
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

struct sd_problem sd_oracle_unmount(const struct sd_oracle *oracle, const struct sd_tree *tree,
                                    struct sd_arena *arena)
{
    for (size_t i = 0; i < tree->descriptor_count; i++) {
        sundew_handle file = tree->descriptors[i].handle;
        int64_t result = sd_drive_step(oracle->port, &(struct sd_call){.op = SD_CLOSE}, &file);
        if (result != 0)
            return sd_problem(arena, SD_RESULT, "close fails with %s",
                              sd_result_text(arena, result));
    }
    return check_success(arena, "unmount", sd_drive_unmount(oracle->port));
}

static bool nodes_equal(const struct sd_node *a, const struct sd_node *b)
{
    return memcmp(&a->attributes, &b->attributes, sizeof a->attributes) == 0 &&
           a->content.size == b->content.size && a->content.pages == b->content.pages;
}

static bool trees_equal(const struct sd_tree *a, const struct sd_tree *b)
{
    bool equal =
        a->node_count == b->node_count && a->name_count == b->name_count &&
        (a->name_count == 0 || memcmp(a->names, b->names, a->name_count * sizeof *a->names) == 0);
    for (size_t i = 0; equal && i < a->node_count; i++)
        equal = nodes_equal(&a->nodes[i], &b->nodes[i]);
    return equal;
}

/* How many of the trees allowed during the step its return rules out. Calls persist in order, so
 * whatever makes one tree durable rules out all before it. */
static size_t count_superseded(const struct sd_oracle *oracle, const struct sd_reference *reference,
                               const struct sd_call *step, const struct sd_descriptor *file)
{
    size_t last = reference->during.count - 1;
    bool synchronous = step->op == SD_WRITE && file && file->flags & SUNDEW_O_SYNC;
    if (step->op == SD_SYNC || step->op == SD_REMOUNT ||
        (reference->changed && (synchronous || !oracle->contract->deferred[step->op])))
        return last;
    if (!file || (step->op != SD_FSYNC && step->op != SD_FDATASYNC))
        return 0;
    for (; last > 0; last--) {
        const struct sd_tree *older = &reference->during.items[last - 1].tree;
        if (file->node >= older->node_count ||
            !nodes_equal(&older->nodes[file->node], &reference->tree.nodes[file->node]))
            break;
    }
    return last;
}

static void advance(const struct sd_oracle *oracle, struct sd_reference *reference,
                    const struct sd_tree *tree, const struct sd_call *step, struct sd_arena *arena)
{
    struct sd_reference old = *reference;
    reference->tree = *tree;
    reference->changed = !trees_equal(&old.tree, tree);
    reference->during = old.after;
    if (reference->changed) {
        sd_tree_view(tree, arena, &reference->view);
        note_paths(reference, &old.view, arena);
        struct sd_expected *items = SD_NEW(arena, struct sd_expected, old.after.count + 1);
        memcpy(items, old.after.items, old.after.count * sizeof *items);
        items[old.after.count] = (struct sd_expected){.view = reference->view, .tree = *tree};
        if (oracle->contract->tears[step->op])
            items[old.after.count].torn_from = old.view;
        reference->during = (struct sd_allowed){items, old.after.count + 1};
    }
    const struct sd_descriptor *file =
        step->descriptor ? sd_tree_descriptor(&old.tree, step->descriptor) : NULL;
    size_t superseded = count_superseded(oracle, reference, step, file);
    size_t count = reference->during.count - superseded;
    struct sd_expected *kept =
        sd_arena_copy(arena, reference->during.items + superseded, count * sizeof *kept);
    kept[0].torn_from = (struct sd_view){0};
    reference->after = (struct sd_allowed){kept, count};
    reference->changed = reference->changed || superseded > 0;
}

static struct sd_problem check_read(const struct sd_content *content, uint64_t offset, size_t size,
                                    struct sd_arena *arena)
{
    const uint8_t *bytes = sd_drive_bytes(0, size);
    for (size_t i = 0; bytes && i < size; i++) {
        if (bytes[i] != sd_content_at(content, offset + i))
            return sd_problem(arena, SD_RESULT,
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

struct sd_problem sd_oracle_step(const struct sd_oracle *oracle, struct sd_reference *reference,
                                 const struct sd_call *step, struct sd_arena *arena,
                                 int64_t *result)
{
    if (step->op == SD_RUN) {
        sd_run.stamp = step->stamp;
        reference->operations++;
        *result = sd_drive_unit_operation(oracle->port, step->target);
        return check_success(arena, step->target, *result);
    }
    struct sd_call call = sd_tree_complete(&reference->tree, step);
    bool on_file = call.descriptor && call.op != SD_OPEN;
    const struct sd_descriptor *file =
        on_file ? sd_tree_descriptor(&reference->tree, call.descriptor) : NULL;
    sundew_handle handle = file ? file->handle : 0;
    struct sd_tree tree = reference->tree;
    int64_t expected = *result = sd_tree_apply(&tree, &call, arena);
    struct sd_problem problem = {0};
    sd_run.stamp = call.stamp;
    if (call.op == SD_REMOUNT)
        problem = remount(oracle, &reference->tree, arena);
    else if (file || !on_file)
        *result = sd_drive_step(oracle->port, &call, &handle);

    bool is_short = call.op == SD_WRITE && *result > 0 && *result < expected;
    bool too_big = call.op == SD_WRITE && *result == -EFBIG && expected < (int64_t)call.length;
    if (reference->nearly_full && is_short) {
        tree = reference->tree;
        call.length = (uint64_t)*result;
        sd_tree_apply(&tree, &call, arena);
    } else if ((reference->nearly_full && *result == -ENOSPC) || (too_big && expected > 0)) {
        tree = reference->tree;
    } else if (*result != expected) {
        problem = sd_problem(arena, SD_RESULT, "%s returns %s, not %s", sd_op_name(call.op),
                             sd_result_text(arena, *result), sd_result_text(arena, expected));
    } else if (call.op == SD_OPEN && expected == 0) {
        tree.descriptors[tree.descriptor_count - 1].handle = handle;
    } else if (call.op == SD_READ && file && expected > 0) {
        problem = check_read(&tree.nodes[file->node].content, call.offset, (size_t)expected, arena);
    }
    if (call.op == SD_WRITE || call.op == SD_TRUNCATE || call.op == SD_FALLOCATE)
        reference->high_water =
            SD_MAX(reference->high_water, expected < 0 ? 0 : call.offset + call.length);
    advance(oracle, reference, &tree, &call, arena);
    return problem;
}
