#include "models/reference/tree.h"

#include <errno.h>
#include <string.h>

enum {
    SYMLINK_LIMIT = 40,
    DEFAULT_NAME_MAX = 255
};

void sd_tree_init(struct sd_tree *tree, const struct sundew_config *limits, struct sd_arena *arena)
{
    *tree = (struct sd_tree){.limits = *limits, .node_count = 1};
    if (tree->limits.name_max == 0)
        tree->limits.name_max = DEFAULT_NAME_MAX;
    if (tree->limits.size_max == 0)
        tree->limits.size_max = UINT64_MAX;
    tree->nodes = SD_NEW(arena, struct sd_node, 1);
    tree->nodes[SD_ROOT_NODE].attributes =
        (struct sd_attributes){.type = SUNDEW_DIRECTORY, .links = 2, .mode = SD_DIRECTORY_MODE};
}

static struct sd_content copy_content(struct sd_arena *arena, const struct sd_content *content)
{
    struct sd_page *pages = SD_NEW(arena, struct sd_page, sd_page_count(content->size));
    for (uint64_t start = 0; start < content->size; start += SD_PAGE) {
        const uint8_t *bytes = content->pages[start / SD_PAGE].bytes;
        if (bytes)
            pages[start / SD_PAGE].bytes =
                sd_arena_copy(arena, bytes, SD_MIN((uint64_t)SD_PAGE, content->size - start));
    }
    return (struct sd_content){content->size, pages};
}

void sd_tree_from_view(struct sd_tree *tree, const struct sd_view *view, struct sd_arena *arena)
{
    /* Node i belongs to entry i. Those of further hard links stay without links, so unused. */
    *tree = (struct sd_tree){.limits = tree->limits, .node_count = view->count};
    tree->nodes = SD_NEW(arena, struct sd_node, view->count);
    tree->names = SD_NEW(arena, struct sd_name, view->count);
    for (size_t i = 0; i < view->count; i++) {
        const struct sd_entry *entry = &view->items[i];
        struct sd_node *node = &tree->nodes[entry->first_link];
        bool directory = entry->attributes.type == SUNDEW_DIRECTORY;
        if (entry->first_link == i) {
            node->attributes = entry->attributes;
            node->attributes.links = directory;
            node->content = copy_content(arena, &entry->content);
            node->xattrs = sd_xattrs_copy(entry->xattrs, arena);
            if (entry->attributes.type == SUNDEW_SYMLINK)
                node->target = sd_content_string(arena, &entry->content);
        }
        node->attributes.links++;
        if (i == 0)
            continue;
        const char *name = strrchr(entry->path, '/');
        const char *parent_path =
            sd_arena_substring(arena, entry->path, SD_MAX((size_t)(name - entry->path), 1));
        node->parent = (uint32_t)(sd_view_find(view, parent_path) - view->items);
        tree->nodes[node->parent].attributes.links += directory;
        tree->names[tree->name_count++] = (struct sd_name){
            node->parent, (uint32_t)entry->first_link, sd_arena_string(arena, name + 1)};
    }
}

static struct sd_entry entry_of(const struct sd_tree *tree, const char *path, uint32_t node)
{
    return (struct sd_entry){.path = path,
                             .inode = (uint64_t)node + 1,
                             .attributes = tree->nodes[node].attributes,
                             .content = tree->nodes[node].content,
                             .xattrs = tree->nodes[node].xattrs};
}

void sd_tree_view(const struct sd_tree *tree, struct sd_arena *arena, struct sd_view *view)
{
    view->items = SD_NEW(arena, struct sd_entry, tree->name_count + 1);
    view->items[0] = entry_of(tree, "/", SD_ROOT_NODE);
    view->count = 1;
    /* Each directory's names form a list, of indexes from 1. */
    size_t *heads = sd_alloc((tree->node_count + tree->name_count) * sizeof *heads);
    size_t *links = heads + tree->node_count;
    for (size_t i = 0; i < tree->name_count; i++) {
        links[i] = heads[tree->names[i].directory];
        heads[tree->names[i].directory] = i + 1;
    }
    for (size_t next = 0; next < view->count; next++) {
        const struct sd_entry *parent = &view->items[next];
        for (size_t i = heads[parent->inode - 1]; i > 0; i = links[i - 1]) {
            const struct sd_name *name = &tree->names[i - 1];
            view->items[view->count++] =
                entry_of(tree, sd_path_join(arena, parent->path, name->text), name->node);
        }
    }
    free(heads);
    sd_view_finish(view);
}

struct sd_descriptor *sd_tree_descriptor(const struct sd_tree *tree, const char *name)
{
    for (size_t i = 0; i < tree->descriptor_count; i++) {
        if (tree->descriptors[i].name && strcmp(tree->descriptors[i].name, name) == 0)
            return &tree->descriptors[i];
    }
    return NULL;
}

int sd_tree_lookup(const struct sd_tree *tree, struct sd_place *place)
{
    if (place->last != SD_PLAIN_NAME) {
        bool up = place->last == SD_DOT_DOT;
        place->node = up ? tree->nodes[place->directory].parent : place->directory;
        return 0;
    }
    if (place->length > tree->limits.name_max)
        return -ENAMETOOLONG;
    place->node = SD_NO_NODE;
    for (size_t i = 0; i < tree->name_count; i++) {
        const struct sd_name *name = &tree->names[i];
        if (name->directory == place->directory &&
            strncmp(name->text, place->name, place->length) == 0 && !name->text[place->length]) {
            place->node = name->node;
            place->name_index = i;
        }
    }
    return 0;
}

/* Looks up the last component, which must exist. */
static int finish(const struct sd_tree *tree, bool follow, struct sd_place *place)
{
    for (;;) {
        int error = sd_tree_lookup(tree, place);
        if (error || place->node == SD_NO_NODE)
            return error ? error : -ENOENT;
        enum sundew_type type = tree->nodes[place->node].attributes.type;
        if (type != SUNDEW_SYMLINK || !(follow || place->trailing_slash))
            return place->trailing_slash && type != SUNDEW_DIRECTORY ? -ENOTDIR : 0;
        error = sd_tree_follow(tree, place);
        if (error)
            return error;
    }
}

static enum sd_component kind_of_component(const char *name, size_t length)
{
    if (length == 0)
        return SD_ONLY_SLASHES;
    if (length > 2 || memcmp(name, "..", length) != 0)
        return SD_PLAIN_NAME;
    return length == 1 ? SD_DOT : SD_DOT_DOT;
}

static int walk_from(const struct sd_tree *tree, const char *path, struct sd_place *place)
{
    if (*path == '/')
        place->directory = SD_ROOT_NODE;
    path += strspn(path, "/");
    for (;;) {
        size_t length = strcspn(path, "/");
        place->name = path;
        place->length = length;
        place->last = kind_of_component(path, length);
        place->trailing_slash = path[length] == '/';
        path += length + strspn(path + length, "/");
        if (*path == '\0')
            return 0;
        int error = finish(tree, true, place);
        if (error)
            return error;
        place->directory = place->node;
    }
}

int sd_tree_follow(const struct sd_tree *tree, struct sd_place *place)
{
    if (++place->links_followed > SYMLINK_LIMIT)
        return -ELOOP;
    bool trailing_slash = place->trailing_slash;
    int error = walk_from(tree, tree->nodes[place->node].target, place);
    place->trailing_slash = place->trailing_slash || trailing_slash;
    return error;
}

int sd_tree_walk(const struct sd_tree *tree, const char *path, struct sd_place *place)
{
    *place = (struct sd_place){0};
    return walk_from(tree, path, place);
}

int sd_tree_resolve(const struct sd_tree *tree, const char *path, bool follow,
                    struct sd_place *place)
{
    int error = sd_tree_walk(tree, path, place);
    return error ? error : finish(tree, follow, place);
}
