#include "explore/workloads/generate.h"

#include "models/formats/workload.h"
#include "models/reference/calls/row.h"

#include <sundew/port.h>

#include <string.h>

struct name {
    const char *path;
    const char *descriptor;
    bool exists;
    bool is_directory;
    bool open;
    bool written;
    bool has_xattr;
    uint64_t length;
    unsigned since; /* When it came to exist. */
};

struct generator {
    struct sd_arena *arena;
    struct sd_workload *workload;
    SD_VEC(struct name *) names;
    unsigned clock;
    size_t core;
    bool is_concurrent;
    SD_VEC(struct name) before_core; /* Of a concurrent operation. */
};

static struct name *find(struct generator *generator, const char *path)
{
    SD_EACH(name, generator->names) {
        if (strcmp((*name)->path, path) == 0)
            return *name;
    }
    struct name *name = SD_NEW(generator->arena, struct name, 1);
    name->path = path;
    name->descriptor = path[1] ? sd_ace_name(generator->arena, path) : "root";
    SD_PUSH(generator->names, name);
    return name;
}

static void add(struct generator *generator, struct sd_call call)
{
    sd_workload_add(generator->workload, call);
}

static void mark_core(struct generator *generator)
{
    generator->core = generator->workload->calls.count;
    generator->before_core.count = 0;
    for (size_t i = 0; generator->is_concurrent && i < generator->names.count; i++)
        SD_PUSH(generator->before_core, *generator->names.items[i]);
}

static void now_exists(struct generator *generator, struct name *name, bool is_directory)
{
    if (!name->exists)
        name->since = ++generator->clock;
    name->exists = true;
    name->is_directory = is_directory;
}

static void make_directory(struct generator *generator, struct name *name)
{
    add(generator, (struct sd_call){.op = SD_MKDIR, .path = name->path});
    now_exists(generator, name, true);
}

static void make_parents(struct generator *generator, const char *path)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        struct name *parent =
            find(generator, sd_arena_substring(generator->arena, path, (size_t)(slash - path)));
        if (!parent->exists)
            make_directory(generator, parent);
    }
}

static void open_name(struct generator *generator, struct name *name, bool is_directory)
{
    if (name->open)
        return;
    add(generator, (struct sd_call){.op = SD_OPEN,
                                    .flags = is_directory ? 0 : SUNDEW_O_CREAT,
                                    .path = name->path,
                                    .descriptor = name->descriptor});
    now_exists(generator, name, is_directory);
    name->open = true;
}

static void close_name(struct generator *generator, struct name *name)
{
    if (name->open)
        add(generator, (struct sd_call){.op = SD_CLOSE, .descriptor = name->descriptor});
    name->open = false;
}

static void remove_name(struct generator *generator, struct name *name, enum sd_op op)
{
    add(generator, (struct sd_call){.op = op, .path = name->path});
    name->exists = name->open = name->has_xattr = false;
}

/* Of the names that exist, the first that came after `since`. */
static struct name *next_known(const struct generator *generator, unsigned since)
{
    struct name *next = NULL;
    SD_EACH(name, generator->names) {
        if ((*name)->exists && (*name)->since > since && (!next || (*name)->since < next->since))
            next = *name;
    }
    return next;
}

static bool is_child(const struct name *name, const struct name *directory)
{
    size_t length = strlen(directory->path);
    return strncmp(name->path, directory->path, length) == 0 &&
           strrchr(name->path, '/') == name->path + length;
}

static void remove_tree(struct generator *generator, struct name *directory)
{
    for (int directories = 0; directories < 2; directories++) {
        for (struct name *name = next_known(generator, 0); name;
             name = next_known(generator, name->since)) {
            if (!is_child(name, directory) || name->is_directory != directories)
                continue;
            close_name(generator, name);
            if (name->is_directory)
                remove_tree(generator, name);
            else
                remove_name(generator, name, SD_UNLINK);
        }
    }
    remove_name(generator, directory, SD_RMDIR);
}

static void place_range(struct name *name, const struct sd_operation *operation,
                        enum sd_ace_range range, struct sd_call *call)
{
    const struct sd_ace_sizes *sizes = &operation->sizes;
    call->descriptor = name->descriptor;
    call->offset = 0;
    call->length = operation->kind == SD_ACE_DWRITE ? sizes->direct : sizes->overwrite;
    if (range == SD_ACE_APPEND) {
        call->offset = name->length;
        call->length = sizes->append;
        name->length += sizes->append;
    } else if (range == SD_ACE_EXTEND) {
        call->offset = name->length - SD_MIN(name->length, sizes->overlap);
        call->length = sizes->extend;
        name->length += sizes->extend - sizes->overlap;
    }
}

static void add_data_operation(struct generator *generator, const struct sd_operation *operation,
                               struct name *name)
{
    struct sd_call call = {.op = SD_WRITE};
    open_name(generator, name, false);
    bool writes = sd_op_is(operation->op, SD_WRITES_BYTES);
    if (!name->written && (!writes || operation->range != SD_ACE_APPEND)) {
        place_range(name, operation, SD_ACE_APPEND, &call);
        add(generator, call);
    }
    name->written = true;
    mark_core(generator);
    if (operation->kind == SD_ACE_TRUNCATE) {
        add(generator,
            (struct sd_call){.op = operation->op, .path = name->path, .length = operation->size});
        name->length = operation->size ? name->length : 0;
        return;
    }
    place_range(name, operation, operation->range, &call);
    if (operation->kind == SD_ACE_DWRITE) {
        sd_ace_direct_write(generator->workload, call, name->path);
        name->open = false;
        return;
    }
    call.op = operation->op;
    call.flags = operation->flags;
    sd_call_align(&call);
    add(generator, call);
}

/* With CrashMonkey's name, and the size of its value. */
static void add_xattr_operation(struct generator *generator, enum sd_op op, struct name *name)
{
    const struct sd_call set = {
        .op = SD_SETXATTR, .descriptor = name->descriptor, .target = "user.xattr1", .length = 4};
    open_name(generator, name, false);
    if (op == SD_REMOVEXATTR && !name->has_xattr)
        add(generator, set);
    mark_core(generator);
    name->has_xattr = op == SD_SETXATTR;
    if (op == SD_SETXATTR)
        add(generator, set);
    else
        add(generator,
            (struct sd_call){.op = op, .descriptor = set.descriptor, .target = set.target});
}

static void add_link_or_rename(struct generator *generator, const struct sd_operation *operation,
                               struct name *source)
{
    bool is_directory = operation->kind == SD_ACE_RENAME_DIRECTORY;
    bool is_link = operation->kind == SD_ACE_LINK;
    make_parents(generator, operation->new_path);
    struct name *destination = find(generator, operation->new_path);
    if (is_directory && !source->exists)
        make_directory(generator, source);
    open_name(generator, source, is_directory);
    if (!is_link)
        close_name(generator, source);
    close_name(generator, destination);
    if (is_link && destination->exists)
        remove_name(generator, destination, SD_UNLINK);
    mark_core(generator);
    add(generator,
        (struct sd_call){.op = operation->op, .path = source->path, .new_path = destination->path});
    source->exists = is_link;
    destination->has_xattr = source->has_xattr;
    source->has_xattr = source->has_xattr && is_link;
    now_exists(generator, destination, is_directory);
}

static void add_operation(struct generator *generator, const struct sd_operation *operation)
{
    struct name *name = find(generator, operation->path);
    make_parents(generator, operation->path);
    switch (operation->kind) {
    case SD_ACE_CREAT:
        if (name->exists)
            remove_name(generator, name, SD_UNLINK);
        mark_core(generator);
        open_name(generator, name, false);
        break;
    case SD_ACE_MKDIR:
        if (name->exists)
            remove_tree(generator, name);
        mark_core(generator);
        make_directory(generator, name);
        break;
    case SD_ACE_RMDIR:
        if (!name->exists)
            make_directory(generator, name);
        mark_core(generator);
        add(generator, (struct sd_call){.op = SD_RMDIR, .path = name->path});
        break;
    case SD_ACE_UNLINK:
    case SD_ACE_REMOVE:
        open_name(generator, name, false);
        close_name(generator, name);
        mark_core(generator);
        remove_name(generator, name, SD_UNLINK);
        break;
    case SD_ACE_LINK:
    case SD_ACE_RENAME:
    case SD_ACE_RENAME_DIRECTORY:
        add_link_or_rename(generator, operation, name);
        break;
    case SD_ACE_SETXATTR:
    case SD_ACE_REMOVEXATTR:
        add_xattr_operation(generator, operation->op, name);
        break;
    default:
        add_data_operation(generator, operation, name);
    }
}

static void add_persistence_point(struct generator *generator, const struct sd_operation *operation)
{
    if (!operation->synced) {
        add(generator, (struct sd_call){.op = SD_SYNC});
        return;
    }
    struct name *name = find(generator, operation->synced);
    open_name(generator, name, operation->synced_is_directory);
    add(generator, (struct sd_call){.op = SD_FSYNC, .descriptor = name->descriptor});
}

static void add_whole(struct generator *generator, const struct sd_operation *operation)
{
    mark_core(generator);
    for (size_t i = 0; i < operation->call_count; i++)
        add(generator, operation->calls[i]);
    if (operation->kind != SD_LITERAL_CALLS)
        add_operation(generator, operation);
    if (operation->syncs)
        add_persistence_point(generator, operation);
}

size_t sd_generate(const struct sd_operation *const *operations, size_t count,
                   struct sd_arena *arena, struct sd_workload *workload)
{
    struct generator generator = {.arena = arena, .workload = workload};
    for (size_t i = 0; i < count; i++)
        add_whole(&generator, operations[i]);
    for (struct name *name = next_known(&generator, 0); name;
         name = next_known(&generator, name->since))
        close_name(&generator, name);
    free(generator.names.items);
    return generator.core;
}

/* The operation proper moves to a thread, so the next one's dependencies must not count on it. */
static void add_concurrent(struct generator *generator, const struct sd_operation *operation,
                           struct sd_calls *threads)
{
    struct sd_calls *calls = &generator->workload->calls;
    add_whole(generator, operation);
    for (size_t i = generator->core; i < calls->count; i++)
        SD_PUSH(*threads, calls->items[i]);
    calls->count = generator->core;
    generator->names.count = generator->before_core.count;
    for (size_t i = 0; i < generator->names.count; i++)
        *generator->names.items[i] = generator->before_core.items[i];
}

void sd_generate_threads(const struct sd_operation *const *operations, size_t count,
                         size_t thread_count, struct sd_arena *arena, struct sd_workload *workload)
{
    struct generator generator = {.arena = arena, .workload = workload};
    struct sd_calls threads = {0};
    size_t first = count - thread_count;
    for (size_t i = 0; i < first; i++)
        add_whole(&generator, operations[i]);
    generator.is_concurrent = true;
    for (size_t i = first; i < count; i++) {
        bool shares_cpu = i > first && operations[i] < operations[i - 1];
        SD_PUSH(threads, (struct sd_call){.op = SD_THREAD, .offset = shares_cpu});
        add_concurrent(&generator, operations[i], &threads);
    }
    /* Descriptors of the set-up are shared, and so stay open. */
    struct sd_words own = {0};
    SD_EACH(call, threads) {
        bool is_own = call->op != SD_CLOSE;
        SD_EACH(name, own)
            is_own = is_own || strcmp(*name, call->descriptor) == 0;
        own.count = call->op == SD_THREAD ? 0 : own.count;
        if (call->op == SD_OPEN)
            SD_PUSH(own, call->descriptor);
        if (sd_op_is(call->op, SD_RUNS_ALONE))
            workload->unsupported =
                sd_arena_format(arena, "a way to run %s in a thread", sd_op_name(call->op));
        if (is_own)
            add(&generator, *call);
    }
    SD_EACH(call, workload->calls) {
        if (call->op == SD_FILL || call->op == SD_CRASH)
            workload->unsupported =
                sd_arena_format(arena, "a way to run %s with threads", sd_op_name(call->op));
    }
    free(own.items);
    free(threads.items);
    free(generator.names.items);
    free(generator.before_core.items);
}
