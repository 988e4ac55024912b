#include "explore/fuzz/mutate_calls.h"

#include "models/formats/workload.h"

#include <string.h>

enum {
    NAME_LIMIT = 28, /* Each recovery walks the whole tree. */
    DESCRIPTOR_LIMIT = 6,
    FILL_ODDS = 8,     /* A filled device costs as much as a hundred other runs. */
    DEPTH_LIMIT = 1500 /* In bytes of a path. */
};

/* No other call names it, so the probe can always free space by deleting it. */
static const char filler[] = "/filler";

static const unsigned weights[SD_OP_COUNT] = {
    [SD_MKDIR] = 8,      [SD_RMDIR] = 4,   [SD_CREAT] = 10,    [SD_UNLINK] = 8,
    [SD_LINK] = 7,       [SD_RENAME] = 12, [SD_SYMLINK] = 3,   [SD_OPEN] = 7,
    [SD_CLOSE] = 3,      [SD_WRITE] = 24,  [SD_READ] = 1,      [SD_TRUNCATE] = 12,
    [SD_FALLOCATE] = 9,  [SD_FSYNC] = 2,   [SD_FDATASYNC] = 1, [SD_SYNC] = 1,
    [SD_CHMOD] = 2,      [SD_REMOUNT] = 3, [SD_CRASH] = 2,     [SD_FILL] = 1,
    [SD_BACKGROUND] = 14};

static uint64_t below(struct sd_call_mutator *mutator, uint64_t limit)
{
    return sd_random_below(mutator->random, limit);
}

void sd_call_mutator_start(struct sd_call_mutator *mutator)
{
    mutator->workload->calls.count = mutator->workload->setup_count = 0;
    mutator->recent = SD_ROOT_NODE;
    mutator->workload->has_threads = mutator->is_filled = false;
    sd_tree_init(&mutator->tree, &mutator->port->config, mutator->arena);
}

enum sd_op sd_add_random_call_of(struct sd_call_mutator *mutator)
{
    /* Changes to one file's data go wrong together. */
    static const enum sd_op on_data[] = {SD_WRITE, SD_TRUNCATE, SD_FALLOCATE};
    bool stays =
        mutator->tree.nodes[mutator->recent].attributes.type == SUNDEW_FILE && !below(mutator, 4);
    for (;; stays = false) {
        enum sd_op op =
            stays ? SD_PICK(mutator->random, on_data) : (enum sd_op)below(mutator, SD_WRITEBACK);
        if ((stays || below(mutator, weights[SD_WRITE]) < weights[op]) &&
            (op != SD_FILL || !below(mutator, FILL_ODDS)) && sd_port_supports(mutator->port, op))
            return op;
    }
}

static const char *path_of(struct sd_call_mutator *mutator, const struct sd_name *name)
{
    const struct sd_tree *tree = &mutator->tree;
    const char *directory = "/";
    for (size_t i = 0; i < tree->name_count; i++) {
        if (tree->names[i].node == name->directory)
            directory = path_of(mutator, &tree->names[i]);
    }
    return sd_path_join(mutator->arena, directory, name->text);
}

/* `types` has a bit for each that will do. NULL if there is none. */
static const char *old_path(struct sd_call_mutator *mutator, unsigned types)
{
    const struct sd_tree *tree = &mutator->tree;
    const struct sd_name *chosen = NULL;
    uint64_t weight = 0;
    for (const struct sd_name *name = tree->names; name < tree->names + tree->name_count; name++) {
        if (!(types >> tree->nodes[name->node].attributes.type & 1) ||
            strcmp(name->text, filler + 1) == 0)
            continue;
        uint64_t own = name->node == mutator->recent ? 2 * tree->name_count : 1;
        weight += own;
        chosen = below(mutator, weight) < own ? name : chosen;
    }
    return chosen ? path_of(mutator, chosen) : NULL;
}

static const char *new_path(struct sd_call_mutator *mutator)
{
    size_t longest = mutator->tree.limits.name_max;
    const size_t lengths[] = {longest,
                              longest,
                              longest + 1,
                              longest - 1,
                              1 + below(mutator, longest),
                              1 + below(mutator, 40)};
    size_t length = below(mutator, 5)
                        ? 1
                        : SD_MIN(SD_MAX(SD_PICK(mutator->random, lengths), 1), (size_t)DEPTH_LIMIT);
    char *name = SD_NEW(mutator->arena, char, length + 1);
    memset(name, 'a' + (int)below(mutator, SD_MIN(6 + 2 * mutator->tree.name_count, 26)), length);
    const char *directory = below(mutator, 2) ? old_path(mutator, 1 << SUNDEW_DIRECTORY) : NULL;
    return sd_path_join(mutator->arena,
                        directory && strlen(directory) < DEPTH_LIMIT ? directory : "/", name);
}

static const char *old_descriptor(struct sd_call_mutator *mutator)
{
    const struct sd_tree *tree = &mutator->tree;
    return tree->descriptor_count ? tree->descriptors[below(mutator, tree->descriptor_count)].name
                                  : NULL;
}

/* False if the tree has nothing for the call to act on. */
static bool choose_names(struct sd_call_mutator *mutator, struct sd_call *call)
{
    static const char *const descriptors[] = {"f", "g", "h"};
    const unsigned any = ~0U;
    const unsigned file = 1 << SUNDEW_FILE;
    const char *old = NULL;
    switch (call->op) {
    case SD_SYMLINK:
        old = old_path(mutator, any);
        call->target = old && below(mutator, 2) ? old : new_path(mutator) + 1;
        call->path = new_path(mutator);
        return true;
    case SD_OPEN:
        call->descriptor = SD_PICK(mutator->random, descriptors);
        old = below(mutator, 3) ? old_path(mutator, file) : NULL;
        call->flags |= old ? 0 : SUNDEW_O_CREAT;
        call->path = old ? old : new_path(mutator);
        return true;
    case SD_MKDIR:
    case SD_CREAT:
        call->path = new_path(mutator);
        return true;
    case SD_RENAME:
    case SD_LINK:
        old = call->op == SD_RENAME && below(mutator, 2) ? old_path(mutator, any) : NULL;
        call->path = old_path(mutator, call->op == SD_LINK ? ~(1U << SUNDEW_DIRECTORY) : any);
        call->new_path = old && call->path && (strcmp(old, call->path) != 0 || !below(mutator, 8))
                             ? old
                             : new_path(mutator);
        return call->path;
    case SD_RMDIR:
        return (call->path = old_path(mutator, 1 << SUNDEW_DIRECTORY));
    case SD_UNLINK:
        return (call->path = old_path(mutator, ~(1U << SUNDEW_DIRECTORY)));
    case SD_CHMOD:
        return (call->path = old_path(mutator, any));
    case SD_CLOSE:
        return (call->descriptor = old_descriptor(mutator));
    case SD_WRITE:
    case SD_READ:
    case SD_TRUNCATE:
    case SD_FALLOCATE:
    case SD_FSYNC:
    case SD_FDATASYNC:
        call->descriptor = below(mutator, 3) ? old_descriptor(mutator) : NULL;
        call->path = call->descriptor ? NULL : old_path(mutator, call->op == SD_FSYNC ? any : file);
        return call->descriptor || call->path;
    default:
        return true;
    }
}

static uint32_t node_of(const struct sd_tree *tree, const struct sd_call *call)
{
    struct sd_place place;
    const char *path = call->new_path ? call->new_path : call->path;
    if (path)
        return sd_tree_resolve(tree, path, false, &place) == 0 ? place.node : SD_ROOT_NODE;
    const struct sd_descriptor *file =
        call->descriptor ? sd_tree_descriptor(tree, call->descriptor) : NULL;
    return file ? file->node : SD_ROOT_NODE;
}

static uint64_t choose_offset(struct sd_call_mutator *mutator, uint64_t size)
{
    static const uint64_t nudges[] = {1, 1, 3, SD_WORD, 10, SD_LINE, 100};
    uint64_t page = SD_PAGE * below(mutator, 4);
    uint64_t nudge = SD_PICK(mutator->random, nudges);
    /* Rare, because from then on every probe reads this far. */
    if (!below(mutator, 400))
        return (SD_PAGE << (2 + below(mutator, 8))) - below(mutator, 2) * nudge;
    const uint64_t offsets[] = {0,
                                0,
                                size,
                                size,
                                size + nudge,
                                size - SD_MIN(size, nudge),
                                below(mutator, size + 1),
                                (size / SD_PAGE + 1) * SD_PAGE,
                                page,
                                page + nudge,
                                page - SD_MIN(page, nudge),
                                nudge,
                                below(mutator, 3 * SD_PAGE)};
    return SD_MIN(SD_PICK(mutator->random, offsets), (uint64_t)SD_FILE_SIZE_LIMIT / 16);
}

static uint64_t choose_length(struct sd_call_mutator *mutator, uint64_t offset)
{
    if (!below(mutator, 100))
        return below(mutator, 3) ? SD_PAGE * (3 + below(mutator, 14)) : 0;
    const uint64_t lengths[] = {1,
                                SD_WORD,
                                1 + below(mutator, 20),
                                SD_LINE,
                                SD_LINE * (1 + below(mutator, 4)),
                                1 + below(mutator, 300),
                                SD_PAGE,
                                SD_PAGE - 1 + below(mutator, 3),
                                SD_PAGE - offset % SD_PAGE + below(mutator, 2),
                                SD_PAGE * (1 + below(mutator, 2)),
                                1 + below(mutator, 2 * SD_PAGE)};
    return SD_PICK(mutator->random, lengths);
}

/* Each number is chosen anew one time in `odds`. */
static void choose_numbers(struct sd_call_mutator *mutator, struct sd_call *call, uint64_t odds)
{
    static const unsigned open_flags[] = {0,
                                          0,
                                          0,
                                          SUNDEW_O_TRUNC,
                                          SUNDEW_O_APPEND,
                                          SUNDEW_O_SYNC,
                                          SUNDEW_O_CREAT,
                                          SUNDEW_O_CREAT | SUNDEW_O_EXCL};
    static const uint64_t modes[] = {0600, 0644, 0755};
    const struct sd_words *actions = &mutator->port->actions;
    uint64_t size = mutator->tree.nodes[node_of(&mutator->tree, call)].content.size;
    if (call->op == SD_WRITE || call->op == SD_READ || call->op == SD_FALLOCATE) {
        call->offset = below(mutator, odds) ? call->offset : choose_offset(mutator, size);
        call->length = below(mutator, odds) ? call->length : choose_length(mutator, call->offset);
    }
    if (call->op == SD_FALLOCATE && !below(mutator, odds))
        call->flags = below(mutator, 2) ? SD_KEEP_SIZE : 0;
    if (call->op == SD_TRUNCATE)
        call->length = choose_offset(mutator, size);
    if (call->op == SD_OPEN)
        call->flags = (call->flags & SUNDEW_O_CREAT) | SD_PICK(mutator->random, open_flags);
    if (call->op == SD_CHMOD)
        call->length = SD_PICK(mutator->random, modes);
    if (call->op == SD_BACKGROUND && actions->count > 0)
        call->target =
            sd_arena_string(mutator->arena, actions->items[below(mutator, actions->count)]);
    if (call->op == SD_FILL)
        *call =
            (struct sd_call){.op = SD_FILL, .path = filler, .length = SD_PAGE * below(mutator, 12)};
    if (call->op == SD_CRASH) {
        uint64_t first = sd_random_scale(mutator->random, 5) - 1;
        uint64_t last = first + sd_random_scale(mutator->random, 7) - 1;
        call->flags = SD_PINNED;
        call->offset =
            below(mutator, odds) ? call->offset : 1 + below(mutator, 16 << below(mutator, 4));
        call->target = below(mutator, 4) ? sd_arena_format(mutator->arena, "%u-%u", (unsigned)first,
                                                           (unsigned)last)
                                         : NULL;
    }
}

/* False if the call fails. What a crash undoes is not known here, so it counts as a remount. */
static bool apply(struct sd_tree *tree, struct sd_call call, struct sd_arena *arena)
{
    struct sd_call steps[SD_STEP_LIMIT];
    if (call.op == SD_READ || call.op == SD_WRITE)
        call =
            (struct sd_call){.op = call.op == SD_READ || call.length == 0 ? SD_FSYNC : SD_FALLOCATE,
                             .path = call.path,
                             .descriptor = call.descriptor,
                             .offset = call.offset,
                             .length = call.length};
    call.op = call.op == SD_CRASH ? SD_REMOUNT : call.op == SD_FILL ? SD_CREAT : call.op;
    bool succeeds = true;
    for (size_t i = 0, count = sd_call_steps(&call, steps); i < count; i++) {
        struct sd_call step = sd_tree_complete(tree, &steps[i]);
        succeeds = sd_tree_apply(tree, &step, arena) >= 0 && succeeds;
    }
    return succeeds;
}

/* A call that fails is appended only if `may_fail`. */
static bool try_call(struct sd_call_mutator *mutator, struct sd_call call, bool may_fail)
{
    struct sd_tree tree = mutator->tree;
    struct sd_error ignored;
    if (mutator->workload->calls.count >= SD_FUZZED_CALL_LIMIT ||
        !sd_port_supports(mutator->port, call.op) || call.op == SD_THREAD || call.op == SD_DELAYS ||
        (call.op == SD_FILL && (mutator->is_filled || tree.name_count > NAME_LIMIT / 2)) ||
        (call.op == SD_CRASH && !(call.flags & SD_PINNED)) ||
        sd_workload_accepts(mutator->workload, &call, &ignored) != SD_OK)
        return true;
    if (call.descriptor && call.op != SD_OPEN && !sd_tree_descriptor(&tree, call.descriptor))
        return false;
    bool succeeds = apply(&tree, call, mutator->arena);
    if ((!succeeds && !may_fail) || tree.name_count > NAME_LIMIT ||
        tree.descriptor_count > DESCRIPTOR_LIMIT)
        return false;
    uint32_t node = node_of(&tree, &call);
    mutator->recent = node == SD_ROOT_NODE ? mutator->recent : node;
    mutator->tree = tree;
    mutator->is_filled = mutator->is_filled || call.op == SD_FILL;
    sd_workload_add(mutator->workload, call);
    return true;
}

void sd_call_mutator_keep(struct sd_call_mutator *mutator, struct sd_call call)
{
    try_call(mutator, call, true);
}

void sd_call_mutator_add(struct sd_call_mutator *mutator, struct sd_call call)
{
    bool may_fail = !below(mutator, 12) && !mutator->must_succeed;
    for (int attempt = 0; attempt < 4 && !try_call(mutator, call, may_fail); attempt++) {
        if (!choose_names(mutator, &call))
            return;
    }
}

void sd_add_random_call(struct sd_call_mutator *mutator, enum sd_op op)
{
    struct sd_call call = {.op = op};
    if (!choose_names(mutator, &call)) {
        sd_add_random_call(mutator, op == SD_RMDIR                        ? SD_MKDIR
                                    : op == SD_CLOSE || below(mutator, 2) ? SD_OPEN
                                                                          : SD_CREAT);
        if (!choose_names(mutator, &call))
            return;
    }
    choose_numbers(mutator, &call, 1);
    sd_call_mutator_add(mutator, call);
}

struct sd_call sd_call_mutator_vary(struct sd_call_mutator *mutator, struct sd_call call)
{
    struct sd_call renamed = call;
    bool has_numbers = call.offset || call.length || call.flags || call.op == SD_TRUNCATE ||
                       call.op == SD_BACKGROUND;
    if ((!has_numbers || !below(mutator, 4)) && choose_names(mutator, &renamed))
        return renamed;
    choose_numbers(mutator, &call, 2);
    return call;
}
