/* models/reference/tree_calls.c: what each call does to the reference tree. */
#include "models/reference/tree.h"

#include <errno.h>
#include <string.h>

/* Returns a negative result to the caller. */
#define PASS(call)                                                                                 \
    do {                                                                                           \
        int failure = (call);                                                                      \
        if (failure < 0)                                                                           \
            return failure;                                                                        \
    } while (0)

struct change {
    struct sd_tree *tree; /* Owns its arrays, each with room for one more item. */
    const struct sd_call *step;
    struct sd_arena *arena;
    uint32_t now;
};

static struct sd_attributes *attributes(const struct change *change, uint32_t node)
{
    return &change->tree->nodes[node].attributes;
}

static bool is_directory(const struct change *change, uint32_t node)
{
    return attributes(change, node)->type == SUNDEW_DIRECTORY;
}

static void modify(const struct change *change, uint32_t node)
{
    attributes(change, node)->mtime = attributes(change, node)->ctime = change->now;
}

static bool is_empty(const struct sd_tree *tree, uint32_t directory)
{
    for (size_t i = 0; i < tree->name_count; i++) {
        if (tree->names[i].directory == directory)
            return false;
    }
    return true;
}

static bool contains(const struct sd_tree *tree, uint32_t ancestor, uint32_t directory)
{
    while (directory != ancestor && directory != SD_ROOT_NODE)
        directory = tree->nodes[directory].parent;
    return directory == ancestor;
}

static size_t nodes_in_use(const struct sd_tree *tree)
{
    size_t count = 0;
    for (uint32_t node = SD_ROOT_NODE + 1; node < tree->node_count; node++) {
        bool used = tree->nodes[node].attributes.links > 0;
        for (size_t i = 0; !used && i < tree->descriptor_count; i++)
            used = tree->descriptors[i].node == node;
        count += used;
    }
    return count;
}

static void add_name(const struct change *change, struct sd_place *place, uint32_t node)
{
    struct sd_tree *tree = change->tree;
    tree->names[tree->name_count++] = (struct sd_name){
        place->directory, node, sd_arena_substring(change->arena, place->name, place->length)};
    tree->nodes[node].parent = place->directory;
    attributes(change, node)->links += is_directory(change, node) ? 2 : 1;
    attributes(change, node)->ctime = change->now;
    attributes(change, place->directory)->links += is_directory(change, node);
    modify(change, place->directory);
    place->node = node;
}

static void remove_name(const struct change *change, struct sd_place *place)
{
    struct sd_tree *tree = change->tree;
    sd_tree_lookup(tree, place);
    struct sd_attributes *removed = attributes(change, place->node);
    tree->names[place->name_index] = tree->names[--tree->name_count];
    removed->links -= is_directory(change, place->node) ? 2 : 1;
    removed->ctime = change->now;
    attributes(change, place->directory)->links -= is_directory(change, place->node);
    modify(change, place->directory);
}

static int create(const struct change *change, struct sd_place *place, enum sundew_type type,
                  uint32_t mode)
{
    struct sd_tree *tree = change->tree;
    if (tree->limits.file_max && nodes_in_use(tree) >= tree->limits.file_max)
        return -ENOSPC;
    tree->nodes[tree->node_count] =
        (struct sd_node){.attributes = {.type = type, .mode = mode, .mtime = change->now}};
    add_name(change, place, (uint32_t)tree->node_count++);
    return 0;
}

static int find_free_name(const struct change *change, const char *path, bool for_directory,
                          struct sd_place *place)
{
    PASS(sd_tree_walk(change->tree, path, place));
    PASS(sd_tree_lookup(change->tree, place));
    if (place->node != SD_NO_NODE)
        return -EEXIST;
    return place->trailing_slash && !for_directory ? -ENOENT : 0;
}

static int find_existing(const struct change *change, struct sd_place *place)
{
    PASS(sd_tree_lookup(change->tree, place));
    return place->node == SD_NO_NODE ? -ENOENT : 0;
}

static int do_mkdir(const struct change *change)
{
    struct sd_place place;
    PASS(find_free_name(change, change->step->path, true, &place));
    return create(change, &place, SUNDEW_DIRECTORY, SD_DIRECTORY_MODE);
}

static int do_symlink(const struct change *change)
{
    const char *target = change->step->target;
    struct sd_place place;
    if (*target == '\0')
        return -ENOENT;
    PASS(find_free_name(change, change->step->path, false, &place));
    PASS(create(change, &place, SUNDEW_SYMLINK, 0777));
    struct sd_node *node = &change->tree->nodes[place.node];
    node->target = sd_arena_string(change->arena, target);
    node->content =
        sd_content_write(change->arena, node->content, 0, (const uint8_t *)target, strlen(target));
    return 0;
}

static int do_link(const struct change *change)
{
    struct sd_place from;
    struct sd_place to;
    PASS(sd_tree_resolve(change->tree, change->step->path, false, &from));
    PASS(find_free_name(change, change->step->new_path, false, &to));
    if (is_directory(change, from.node))
        return -EPERM;
    add_name(change, &to, from.node);
    return 0;
}

static int do_unlink(const struct change *change)
{
    struct sd_place place;
    PASS(sd_tree_walk(change->tree, change->step->path, &place));
    PASS(find_existing(change, &place));
    if (is_directory(change, place.node))
        return -EISDIR;
    if (place.trailing_slash)
        return -ENOTDIR;
    remove_name(change, &place);
    return 0;
}

static int do_rmdir(const struct change *change)
{
    struct sd_place place;
    PASS(sd_tree_walk(change->tree, change->step->path, &place));
    if (place.last != SD_PLAIN_NAME)
        return place.last == SD_DOT ? -EINVAL : place.last == SD_DOT_DOT ? -ENOTEMPTY : -EBUSY;
    PASS(find_existing(change, &place));
    if (!is_directory(change, place.node))
        return -ENOTDIR;
    if (!is_empty(change->tree, place.node))
        return -ENOTEMPTY;
    remove_name(change, &place);
    return 0;
}

static int do_rename(const struct change *change)
{
    const struct sd_tree *tree = change->tree;
    struct sd_place from;
    struct sd_place to;
    PASS(sd_tree_walk(tree, change->step->path, &from));
    PASS(sd_tree_walk(tree, change->step->new_path, &to));
    if (from.last != SD_PLAIN_NAME || to.last != SD_PLAIN_NAME)
        return -EBUSY;
    PASS(find_existing(change, &from));
    PASS(sd_tree_lookup(tree, &to));
    bool directory = is_directory(change, from.node);
    if (!directory && (from.trailing_slash || to.trailing_slash))
        return -ENOTDIR;
    if (contains(tree, from.node, to.directory))
        return -EINVAL;
    if (to.node != SD_NO_NODE) {
        if (contains(tree, to.node, from.directory))
            return -ENOTEMPTY;
        if (to.node == from.node)
            return 0;
        if (directory != is_directory(change, to.node))
            return directory ? -ENOTDIR : -EISDIR;
        if (!is_empty(tree, to.node))
            return -ENOTEMPTY;
        remove_name(change, &to);
        attributes(change, to.node)->ctime = 0;
    }
    remove_name(change, &from);
    add_name(change, &to, from.node);
    attributes(change, from.node)->ctime = 0;
    return 0;
}

/* Returns 1 if it made the file. */
static int find_or_create(const struct change *change, struct sd_place *place)
{
    PASS(sd_tree_walk(change->tree, change->step->path, place));
    for (;;) {
        if (place->last == SD_PLAIN_NAME && place->trailing_slash)
            return -EISDIR;
        PASS(sd_tree_lookup(change->tree, place));
        if (place->node == SD_NO_NODE) {
            PASS(create(change, place, SUNDEW_FILE, SD_FILE_MODE));
            return 1;
        }
        if (change->step->flags & SUNDEW_O_EXCL)
            return -EEXIST;
        if (attributes(change, place->node)->type != SUNDEW_SYMLINK)
            return 0;
        PASS(sd_tree_follow(change->tree, place));
    }
}

static int do_open(const struct change *change)
{
    struct sd_tree *tree = change->tree;
    unsigned flags = change->step->flags;
    struct sd_place place;
    int created = flags & SUNDEW_O_CREAT ? find_or_create(change, &place)
                                         : sd_tree_resolve(tree, change->step->path, true, &place);
    PASS(created);
    if (is_directory(change, place.node) && flags & SUNDEW_O_WRITE)
        return -EISDIR;
    if (!created && flags & SUNDEW_O_TRUNC) {
        tree->nodes[place.node].content = (struct sd_content){0};
        modify(change, place.node);
    }
    tree->descriptors[tree->descriptor_count++] =
        (struct sd_descriptor){.name = sd_arena_string(change->arena, change->step->descriptor),
                               .node = place.node,
                               .flags = flags};
    return 0;
}

static int do_chmod(const struct change *change)
{
    struct sd_place place;
    PASS(sd_tree_resolve(change->tree, change->step->path, true, &place));
    attributes(change, place.node)->mode = (uint32_t)change->step->length;
    attributes(change, place.node)->ctime = change->now;
    return 0;
}

static int64_t do_write(const struct change *change, uint32_t node)
{
    const struct sd_call *step = change->step;
    uint64_t size_max = change->tree->limits.size_max;
    if (step->length == 0)
        return 0;
    if (step->offset >= size_max)
        return -EFBIG;
    size_t size = (size_t)SD_MIN(step->length, size_max - step->offset);
    uint8_t *data = sd_alloc(size);
    sd_call_data(step, step->offset, data, size);
    struct sd_content *content = &change->tree->nodes[node].content;
    *content = sd_content_write(change->arena, *content, step->offset, data, size);
    free(data);
    modify(change, node);
    return (int64_t)size;
}

static int resize(const struct change *change, uint32_t node, uint64_t end, uint64_t size)
{
    if (end > change->tree->limits.size_max)
        return -EFBIG;
    struct sd_content *content = &change->tree->nodes[node].content;
    bool times_open = change->step->op == SD_FALLOCATE || size == content->size;
    *content = sd_content_resize(change->arena, *content, size);
    modify(change, node);
    if (times_open)
        attributes(change, node)->mtime = attributes(change, node)->ctime = 0;
    return 0;
}

static int64_t apply_to_file(const struct change *change, struct sd_descriptor *file)
{
    struct sd_tree *tree = change->tree;
    const struct sd_call *step = change->step;
    bool writable = file->flags & SUNDEW_O_WRITE;
    uint64_t size = tree->nodes[file->node].content.size;
    uint64_t end = step->offset + step->length;
    switch (step->op) {
    case SD_CLOSE:
        tree->descriptor_count--;
        memmove(file, file + 1,
                (size_t)(tree->descriptors + tree->descriptor_count - file) * sizeof *file);
        return 0;
    case SD_READ:
        if (is_directory(change, file->node))
            return -EISDIR;
        return (int64_t)(SD_MIN(end, size) - SD_MIN(step->offset, size));
    case SD_WRITE:
        return writable ? do_write(change, file->node) : -EBADF;
    case SD_TRUNCATE:
        return writable ? resize(change, file->node, end, end) : -EINVAL;
    case SD_FALLOCATE:
        if (step->length == 0 || !writable)
            return step->length == 0 ? -EINVAL : -EBADF;
        return resize(change, file->node, end,
                      step->flags & SD_KEEP_SIZE ? size : SD_MAX(size, end));
    default:
        return 0;
    }
}

struct sd_call sd_tree_complete(const struct sd_tree *tree, const struct sd_call *step)
{
    struct sd_call complete = *step;
    complete.flags &= ~(unsigned)SD_SETTLED;
    if (step->op == SD_OPEN && !(step->flags & SD_SETTLED)) {
        struct sd_place place;
        bool directory = sd_tree_resolve(tree, step->path, true, &place) == 0 &&
                         tree->nodes[place.node].attributes.type == SUNDEW_DIRECTORY;
        if (!directory || step->flags & (SUNDEW_O_CREAT | SUNDEW_O_TRUNC | SUNDEW_O_APPEND))
            complete.flags |= SUNDEW_O_WRITE;
        if (!(step->flags & SUNDEW_O_CREAT))
            complete.flags &= ~(unsigned)SUNDEW_O_EXCL;
    } else if (step->op == SD_WRITE) {
        const struct sd_descriptor *file = sd_tree_descriptor(tree, step->descriptor);
        if (file && file->flags & SUNDEW_O_APPEND)
            complete.offset = tree->nodes[file->node].content.size;
    }
    return complete;
}

static void *copy_with_room(struct sd_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = sd_arena_take(arena, (count + 1) * size);
    return count ? memcpy(copy, items, count * size) : copy;
}

int64_t sd_tree_apply(struct sd_tree *tree, const struct sd_call *step, struct sd_arena *arena)
{
    tree->nodes = copy_with_room(arena, tree->nodes, tree->node_count, sizeof *tree->nodes);
    tree->names = copy_with_room(arena, tree->names, tree->name_count, sizeof *tree->names);
    tree->descriptors =
        copy_with_room(arena, tree->descriptors, tree->descriptor_count, sizeof *tree->descriptors);
    const struct change change = {tree, step, arena, sd_stamp_time(step->stamp)};
    struct sd_descriptor *file =
        step->descriptor ? sd_tree_descriptor(tree, step->descriptor) : NULL;
    switch (step->op) {
    case SD_MKDIR:
        return do_mkdir(&change);
    case SD_RMDIR:
        return do_rmdir(&change);
    case SD_UNLINK:
        return do_unlink(&change);
    case SD_LINK:
        return do_link(&change);
    case SD_RENAME:
        return do_rename(&change);
    case SD_SYMLINK:
        return do_symlink(&change);
    case SD_CHMOD:
        return do_chmod(&change);
    case SD_OPEN:
        if (file)
            file->name = NULL;
        return do_open(&change);
    case SD_REMOUNT:
        tree->descriptor_count = 0;
        return 0;
    case SD_SYNC:
    case SD_BACKGROUND:
        return 0;
    default:
        return file ? apply_to_file(&change, file) : -EBADF;
    }
}
