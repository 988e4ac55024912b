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

static uint64_t below(struct sd_inventor *inventor, uint64_t limit)
{
    return sd_random_below(inventor->random, limit);
}

void sd_inventor_start(struct sd_inventor *inventor)
{
    inventor->workload->calls.count = inventor->workload->setup_count = 0;
    inventor->recent = SD_ROOT_NODE;
    inventor->workload->has_threads = inventor->is_filled = false;
    sd_tree_init(&inventor->tree, &inventor->port->config, inventor->arena);
}

enum sd_op sd_invent_op(struct sd_inventor *inventor)
{
    /* Changes to one file's data go wrong together. */
    static const enum sd_op on_data[] = {SD_WRITE, SD_TRUNCATE, SD_FALLOCATE};
    bool stays = inventor->tree.nodes[inventor->recent].attributes.type == SUNDEW_FILE &&
                 !below(inventor, 4);
    for (;; stays = false) {
        enum sd_op op =
            stays ? SD_PICK(inventor->random, on_data) : (enum sd_op)below(inventor, SD_WRITEBACK);
        if ((stays || below(inventor, weights[SD_WRITE]) < weights[op]) &&
            (op != SD_FILL || !below(inventor, FILL_ODDS)) && sd_port_supports(inventor->port, op))
            return op;
    }
}

static const char *path_of(struct sd_inventor *inventor, const struct sd_name *name)
{
    const struct sd_tree *tree = &inventor->tree;
    const char *directory = "/";
    for (size_t i = 0; i < tree->name_count; i++) {
        if (tree->names[i].node == name->directory)
            directory = path_of(inventor, &tree->names[i]);
    }
    return sd_path_join(inventor->arena, directory, name->text);
}

/* `types` has a bit for each that will do. NULL if there is none. */
static const char *old_path(struct sd_inventor *inventor, unsigned types)
{
    const struct sd_tree *tree = &inventor->tree;
    const struct sd_name *chosen = NULL;
    uint64_t weight = 0;
    for (const struct sd_name *name = tree->names; name < tree->names + tree->name_count; name++) {
        if (!(types >> tree->nodes[name->node].attributes.type & 1) ||
            strcmp(name->text, filler + 1) == 0)
            continue;
        uint64_t own = name->node == inventor->recent ? 2 * tree->name_count : 1;
        weight += own;
        chosen = below(inventor, weight) < own ? name : chosen;
    }
    return chosen ? path_of(inventor, chosen) : NULL;
}

static const char *new_path(struct sd_inventor *inventor)
{
    size_t longest = inventor->tree.limits.name_max;
    const size_t lengths[] = {longest,
                              longest,
                              longest + 1,
                              longest - 1,
                              1 + below(inventor, longest),
                              1 + below(inventor, 40)};
    size_t length = below(inventor, 5) ? 1
                                       : SD_MIN(SD_MAX(SD_PICK(inventor->random, lengths), 1),
                                                (size_t)DEPTH_LIMIT);
    char *name = SD_NEW(inventor->arena, char, length + 1);
    memset(name, 'a' + (int)below(inventor, SD_MIN(6 + 2 * inventor->tree.name_count, 26)), length);
    const char *directory = below(inventor, 2) ? old_path(inventor, 1 << SUNDEW_DIRECTORY) : NULL;
    return sd_path_join(inventor->arena,
                        directory && strlen(directory) < DEPTH_LIMIT ? directory : "/", name);
}

static const char *old_descriptor(struct sd_inventor *inventor)
{
    const struct sd_tree *tree = &inventor->tree;
    return tree->descriptor_count ? tree->descriptors[below(inventor, tree->descriptor_count)].name
                                  : NULL;
}

/* False if the tree has nothing for the call to act on. */
static bool choose_names(struct sd_inventor *inventor, struct sd_call *call)
{
    static const char *const descriptors[] = {"f", "g", "h"};
    const unsigned any = ~0U;
    const unsigned file = 1 << SUNDEW_FILE;
    const char *old = NULL;
    switch (call->op) {
    case SD_SYMLINK:
        old = old_path(inventor, any);
        call->target = old && below(inventor, 2) ? old : new_path(inventor) + 1;
        call->path = new_path(inventor);
        return true;
    case SD_OPEN:
        call->descriptor = SD_PICK(inventor->random, descriptors);
        old = below(inventor, 3) ? old_path(inventor, file) : NULL;
        call->flags |= old ? 0 : SUNDEW_O_CREAT;
        call->path = old ? old : new_path(inventor);
        return true;
    case SD_MKDIR:
    case SD_CREAT:
        call->path = new_path(inventor);
        return true;
    case SD_RENAME:
    case SD_LINK:
        old = call->op == SD_RENAME && below(inventor, 2) ? old_path(inventor, any) : NULL;
        call->path = old_path(inventor, call->op == SD_LINK ? ~(1U << SUNDEW_DIRECTORY) : any);
        call->new_path = old && call->path && (strcmp(old, call->path) != 0 || !below(inventor, 8))
                             ? old
                             : new_path(inventor);
        return call->path;
    case SD_RMDIR:
        return (call->path = old_path(inventor, 1 << SUNDEW_DIRECTORY));
    case SD_UNLINK:
        return (call->path = old_path(inventor, ~(1U << SUNDEW_DIRECTORY)));
    case SD_CHMOD:
        return (call->path = old_path(inventor, any));
    case SD_CLOSE:
        return (call->descriptor = old_descriptor(inventor));
    case SD_WRITE:
    case SD_READ:
    case SD_TRUNCATE:
    case SD_FALLOCATE:
    case SD_FSYNC:
    case SD_FDATASYNC:
        call->descriptor = below(inventor, 3) ? old_descriptor(inventor) : NULL;
        call->path =
            call->descriptor ? NULL : old_path(inventor, call->op == SD_FSYNC ? any : file);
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

static uint64_t choose_offset(struct sd_inventor *inventor, uint64_t size)
{
    static const uint64_t nudges[] = {1, 1, 3, SD_WORD, 10, SD_LINE, 100};
    uint64_t page = SD_PAGE * below(inventor, 4);
    uint64_t nudge = SD_PICK(inventor->random, nudges);
    /* Rare, because from then on every probe reads this far. */
    if (!below(inventor, 400))
        return (SD_PAGE << (2 + below(inventor, 8))) - below(inventor, 2) * nudge;
    const uint64_t offsets[] = {0,
                                0,
                                size,
                                size,
                                size + nudge,
                                size - SD_MIN(size, nudge),
                                below(inventor, size + 1),
                                (size / SD_PAGE + 1) * SD_PAGE,
                                page,
                                page + nudge,
                                page - SD_MIN(page, nudge),
                                nudge,
                                below(inventor, 3 * SD_PAGE)};
    return SD_MIN(SD_PICK(inventor->random, offsets), (uint64_t)SD_FILE_SIZE_LIMIT / 16);
}

static uint64_t choose_length(struct sd_inventor *inventor, uint64_t offset)
{
    if (!below(inventor, 100))
        return below(inventor, 3) ? SD_PAGE * (3 + below(inventor, 14)) : 0;
    const uint64_t lengths[] = {1,
                                SD_WORD,
                                1 + below(inventor, 20),
                                SD_LINE,
                                SD_LINE * (1 + below(inventor, 4)),
                                1 + below(inventor, 300),
                                SD_PAGE,
                                SD_PAGE - 1 + below(inventor, 3),
                                SD_PAGE - offset % SD_PAGE + below(inventor, 2),
                                SD_PAGE * (1 + below(inventor, 2)),
                                1 + below(inventor, 2 * SD_PAGE)};
    return SD_PICK(inventor->random, lengths);
}

/* Each number is chosen anew one time in `odds`. */
static void choose_numbers(struct sd_inventor *inventor, struct sd_call *call, uint64_t odds)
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
    const struct sd_words *actions = &inventor->port->actions;
    uint64_t size = inventor->tree.nodes[node_of(&inventor->tree, call)].content.size;
    if (call->op == SD_WRITE || call->op == SD_READ || call->op == SD_FALLOCATE) {
        call->offset = below(inventor, odds) ? call->offset : choose_offset(inventor, size);
        call->length = below(inventor, odds) ? call->length : choose_length(inventor, call->offset);
    }
    if (call->op == SD_FALLOCATE && !below(inventor, odds))
        call->flags = below(inventor, 2) ? SD_KEEP_SIZE : 0;
    if (call->op == SD_TRUNCATE)
        call->length = choose_offset(inventor, size);
    if (call->op == SD_OPEN)
        call->flags = (call->flags & SUNDEW_O_CREAT) | SD_PICK(inventor->random, open_flags);
    if (call->op == SD_CHMOD)
        call->length = SD_PICK(inventor->random, modes);
    if (call->op == SD_BACKGROUND && actions->count > 0)
        call->target =
            sd_arena_string(inventor->arena, actions->items[below(inventor, actions->count)]);
    if (call->op == SD_FILL)
        *call = (struct sd_call){
            .op = SD_FILL, .path = filler, .length = SD_PAGE * below(inventor, 12)};
    if (call->op == SD_CRASH) {
        uint64_t first = sd_random_scale(inventor->random, 5) - 1;
        uint64_t last = first + sd_random_scale(inventor->random, 7) - 1;
        call->flags = SD_PINNED;
        call->offset =
            below(inventor, odds) ? call->offset : 1 + below(inventor, 16 << below(inventor, 4));
        call->target = below(inventor, 4) ? sd_arena_format(inventor->arena, "%u-%u",
                                                            (unsigned)first, (unsigned)last)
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
static bool try_call(struct sd_inventor *inventor, struct sd_call call, bool may_fail)
{
    struct sd_tree tree = inventor->tree;
    struct sd_error ignored;
    if (inventor->workload->calls.count >= SD_FUZZED_CALL_LIMIT ||
        !sd_port_supports(inventor->port, call.op) || call.op == SD_THREAD ||
        call.op == SD_DELAYS ||
        (call.op == SD_FILL && (inventor->is_filled || tree.name_count > NAME_LIMIT / 2)) ||
        (call.op == SD_CRASH && !(call.flags & SD_PINNED)) ||
        sd_workload_accepts(inventor->workload, &call, &ignored) != SD_OK)
        return true;
    if (call.descriptor && call.op != SD_OPEN && !sd_tree_descriptor(&tree, call.descriptor))
        return false;
    bool succeeds = apply(&tree, call, inventor->arena);
    if ((!succeeds && !may_fail) || tree.name_count > NAME_LIMIT ||
        tree.descriptor_count > DESCRIPTOR_LIMIT)
        return false;
    uint32_t node = node_of(&tree, &call);
    inventor->recent = node == SD_ROOT_NODE ? inventor->recent : node;
    inventor->tree = tree;
    inventor->is_filled = inventor->is_filled || call.op == SD_FILL;
    sd_workload_add(inventor->workload, call);
    return true;
}

void sd_inventor_keep(struct sd_inventor *inventor, struct sd_call call)
{
    try_call(inventor, call, true);
}

void sd_inventor_add(struct sd_inventor *inventor, struct sd_call call)
{
    bool may_fail = !below(inventor, 12) && !inventor->must_succeed;
    for (int attempt = 0; attempt < 4 && !try_call(inventor, call, may_fail); attempt++) {
        if (!choose_names(inventor, &call))
            return;
    }
}

void sd_invent(struct sd_inventor *inventor, enum sd_op op)
{
    struct sd_call call = {.op = op};
    if (!choose_names(inventor, &call)) {
        sd_invent(inventor, op == SD_RMDIR                         ? SD_MKDIR
                            : op == SD_CLOSE || below(inventor, 2) ? SD_OPEN
                                                                   : SD_CREAT);
        if (!choose_names(inventor, &call))
            return;
    }
    choose_numbers(inventor, &call, 1);
    sd_inventor_add(inventor, call);
}

struct sd_call sd_inventor_vary(struct sd_inventor *inventor, struct sd_call call)
{
    struct sd_call renamed = call;
    bool has_numbers = call.offset || call.length || call.flags || call.op == SD_TRUNCATE ||
                       call.op == SD_BACKGROUND;
    if ((!has_numbers || !below(inventor, 4)) && choose_names(inventor, &renamed))
        return renamed;
    choose_numbers(inventor, &call, 2);
    return call;
}
