#include "models/reference/changes.h"

#include <string.h>

struct node {
    uint64_t size;
    uint32_t parent;  /* Of a directory. */
    uint32_t entries; /* Likewise. */
};

struct resolver {
    struct sd_changes *changes;
    SD_VEC(struct node) nodes;
    SD_VEC(uint32_t) held;            /* By slot. */
    struct sd_digest_map descriptors; /* 2 + the node, or 1 once it is closed. */
    uint32_t index;                   /* Of the call. */
};

static const struct sd_change nothing = {.node = SD_NO_NODE};

static XXH128_hash_t slot_key(uint32_t directory, const char *name, size_t length)
{
    XXH128_hash_t text = XXH3_128bits(name, length);
    return SD_DIGEST(directory, SD_DIGEST_WORDS(text));
}

uint32_t sd_changes_slot(const struct sd_changes *changes, uint32_t directory, const char *name,
                         size_t length)
{
    uint32_t known = sd_digest_map_get(&changes->slot_index, slot_key(directory, name, length));
    return known ? known - 1 : SD_NO_SLOT;
}

static bool has_type(const struct resolver *resolver, uint32_t node, enum sundew_type type)
{
    return node != SD_NO_NODE && resolver->changes->nodes.items[node].type == type;
}

static uint32_t take_slot(struct resolver *resolver, uint32_t directory, const char *name,
                          size_t length)
{
    struct sd_changes *changes = resolver->changes;
    uint32_t slot = sd_changes_slot(changes, directory, name, length);
    if (slot != SD_NO_SLOT)
        return slot;
    SD_PUSH(changes->slots,
            (struct sd_slot){directory, sd_arena_substring(&changes->arena, name, length)});
    SD_PUSH(resolver->held, SD_NO_NODE);
    sd_digest_map_put(&changes->slot_index, slot_key(directory, name, length),
                      (uint32_t)changes->slots.count);
    return (uint32_t)changes->slots.count - 1;
}

/* SD_NO_SLOT for the root, and for a path that leads nowhere. */
static uint32_t slot_of(struct resolver *resolver, const char *path)
{
    uint32_t slot = SD_NO_SLOT;
    uint32_t node = SD_ROOT_NODE;
    for (size_t length; path && *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        bool is_dots = length <= 2 && strspn(path, ".") == length;
        if (is_dots || !has_type(resolver, node, SUNDEW_DIRECTORY))
            return SD_NO_SLOT;
        slot = take_slot(resolver, node, path, length);
        node = resolver->held.items[slot];
    }
    return slot;
}

static uint32_t held_by(const struct resolver *resolver, uint32_t slot)
{
    return slot == SD_NO_SLOT ? SD_NO_NODE : resolver->held.items[slot];
}

static uint32_t node_of(struct resolver *resolver, const struct sd_call *call)
{
    if (call->path && strcmp(call->path, "/") == 0)
        return SD_ROOT_NODE;
    if (call->path)
        return held_by(resolver, slot_of(resolver, call->path));
    uint32_t known = call->descriptor ? sd_digest_map_get(&resolver->descriptors,
                                                          sd_digest_string(call->descriptor))
                                      : 0;
    return known >= 2 ? known - 2 : SD_NO_NODE;
}

static void rebind(struct resolver *resolver, struct sd_change *change, uint32_t slot,
                   uint32_t node)
{
    uint32_t directory = resolver->changes->slots.items[slot].directory;
    uint32_t before = resolver->held.items[slot];
    change->kind = SD_CHANGES_NAMES;
    change->names.items[change->names.count++] = (struct sd_rebinding){slot, before, node};
    resolver->held.items[slot] = node;
    resolver->nodes.items[directory].entries += node != SD_NO_NODE;
    resolver->nodes.items[directory].entries -= before != SD_NO_NODE;
    if (node != SD_NO_NODE)
        resolver->nodes.items[node].parent = directory;
}

static struct sd_change make(struct resolver *resolver, const struct sd_call *call,
                             enum sundew_type type)
{
    struct sd_changes *changes = resolver->changes;
    uint32_t slot = slot_of(resolver, call->path);
    if (slot == SD_NO_SLOT || held_by(resolver, slot) != SD_NO_NODE)
        return nothing;
    struct sd_change change = {.node = (uint32_t)changes->nodes.count};
    SD_PUSH(changes->nodes,
            (struct sd_node_origin){
                .type = type, .call = resolver->index, .slot = slot, .target = call->target});
    SD_PUSH(resolver->nodes, (struct node){0});
    rebind(resolver, &change, slot, change.node);
    return change;
}

static struct sd_change resize(struct resolver *resolver, uint32_t node, enum sd_change_kind kind,
                               uint64_t size)
{
    struct sd_change change = {
        .kind = kind, .node = node, .size = {resolver->nodes.items[node].size, size}};
    resolver->nodes.items[node].size = size;
    return change;
}

static struct sd_change open_file(struct resolver *resolver, const struct sd_call *call)
{
    unsigned flags = call->op == SD_CREAT ? SUNDEW_O_CREAT | SUNDEW_O_TRUNC : call->flags;
    struct sd_change change = {.node = node_of(resolver, call)};
    if (change.node == SD_NO_NODE && flags & SUNDEW_O_CREAT)
        change = make(resolver, call, SUNDEW_FILE);
    else if (has_type(resolver, change.node, SUNDEW_FILE) && flags & SUNDEW_O_TRUNC)
        change = resize(resolver, change.node, SD_CHANGES_SIZE, 0);
    if (call->descriptor && change.node != SD_NO_NODE)
        sd_digest_map_put(&resolver->descriptors, sd_digest_string(call->descriptor),
                          change.node + 2);
    return change;
}

static struct sd_change edit_data(struct resolver *resolver, const struct sd_call *call)
{
    uint32_t node = node_of(resolver, call);
    if (!has_type(resolver, node, SUNDEW_FILE))
        return nothing;
    uint64_t size = resolver->nodes.items[node].size;
    uint64_t end = SD_MAX(size, call->offset + call->length);
    if (call->op == SD_TRUNCATE)
        return resize(resolver, node, SD_CHANGES_SIZE, call->length);
    if (call->op == SD_FALLOCATE)
        return resize(resolver, node, SD_CHANGES_SIZE, call->flags & SD_KEEP_SIZE ? size : end);
    return call->length > 0 && call->data ? resize(resolver, node, SD_CHANGES_BYTES, end) : nothing;
}

static bool can_go(const struct resolver *resolver, uint32_t node, bool as_directory)
{
    return node != SD_NO_NODE && has_type(resolver, node, SUNDEW_DIRECTORY) == as_directory &&
           resolver->nodes.items[node].entries == 0;
}

static struct sd_change remove_name(struct resolver *resolver, const struct sd_call *call)
{
    uint32_t slot = slot_of(resolver, call->path);
    struct sd_change change = {.node = held_by(resolver, slot)};
    if (!can_go(resolver, change.node, call->op == SD_RMDIR))
        return nothing;
    rebind(resolver, &change, slot, SD_NO_NODE);
    return change;
}

static bool lies_in(const struct resolver *resolver, uint32_t slot, uint32_t node)
{
    uint32_t above = resolver->changes->slots.items[slot].directory;
    while (above != node && above != SD_ROOT_NODE)
        above = resolver->nodes.items[above].parent;
    return above == node;
}

/* A link, a rename or an exchange. */
static struct sd_change give_name(struct resolver *resolver, const struct sd_call *call)
{
    uint32_t from = slot_of(resolver, call->path);
    uint32_t to = slot_of(resolver, call->new_path);
    struct sd_change change = {.node = held_by(resolver, from)};
    uint32_t old = held_by(resolver, to);
    bool is_directory = has_type(resolver, change.node, SUNDEW_DIRECTORY);
    if (change.node == SD_NO_NODE || to == SD_NO_SLOT || old == change.node ||
        lies_in(resolver, to, change.node))
        return nothing;
    if (call->op == SD_LINK) {
        if (is_directory || old != SD_NO_NODE)
            return nothing;
        resolver->changes->nodes.items[change.node].is_linked = true;
    } else if (call->op == SD_RENAME_EXCHANGE) {
        if (old == SD_NO_NODE || lies_in(resolver, from, old))
            return nothing;
        rebind(resolver, &change, from, old);
    } else {
        if (old != SD_NO_NODE && !can_go(resolver, old, is_directory))
            return nothing;
        rebind(resolver, &change, from, SD_NO_NODE);
    }
    rebind(resolver, &change, to, change.node);
    return change;
}

static struct sd_change resolve(struct resolver *resolver, const struct sd_call *call)
{
    switch (call->op) {
    case SD_MKDIR:
        return make(resolver, call, SUNDEW_DIRECTORY);
    case SD_SYMLINK:
        return make(resolver, call, SUNDEW_SYMLINK);
    case SD_OPEN:
    case SD_CREAT:
        return open_file(resolver, call);
    case SD_WRITE:
    case SD_TRUNCATE:
    case SD_FALLOCATE:
        return edit_data(resolver, call);
    case SD_UNLINK:
    case SD_RMDIR:
        return remove_name(resolver, call);
    case SD_LINK:
    case SD_RENAME:
    case SD_RENAME_EXCHANGE:
        return give_name(resolver, call);
    default:
        break;
    }
    struct sd_change change = {.node = node_of(resolver, call)};
    if (call->op == SD_CHMOD && change.node != SD_NO_NODE)
        change.kind = SD_CHANGES_MODE;
    if (call->op == SD_CLOSE && call->descriptor)
        sd_digest_map_put(&resolver->descriptors, sd_digest_string(call->descriptor), 1);
    return change;
}

void sd_changes_init(struct sd_changes *changes, const struct sd_program *program)
{
    *changes = (struct sd_changes){.program = program};
    changes->by_call = SD_NEW(&changes->arena, struct sd_change, program->calls.count);
    struct resolver resolver = {.changes = changes};
    SD_PUSH(changes->nodes, (struct sd_node_origin){.type = SUNDEW_DIRECTORY, .slot = SD_NO_SLOT});
    SD_PUSH(resolver.nodes, (struct node){0});
    for (; resolver.index < program->calls.count; resolver.index++)
        changes->by_call[resolver.index] =
            resolve(&resolver, &program->calls.items[resolver.index].call);
    free(resolver.nodes.items);
    free(resolver.held.items);
    sd_digest_map_free(&resolver.descriptors);
}

void sd_changes_free(struct sd_changes *changes)
{
    free(changes->nodes.items);
    free(changes->slots.items);
    sd_digest_map_free(&changes->slot_index);
    sd_arena_free(&changes->arena);
}

const char *sd_changes_path(const struct sd_changes *changes, uint32_t slot, struct sd_arena *arena)
{
    const char *path = "";
    while (slot != SD_NO_SLOT) {
        const struct sd_slot *place = &changes->slots.items[slot];
        path = sd_arena_format(arena, "/%s%s", place->name, path);
        slot = changes->nodes.items[place->directory].slot;
    }
    return *path ? path : "/";
}
