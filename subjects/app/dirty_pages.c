#include "subjects/app/dirty_pages.h"

struct file {
    uint32_t node;
    bool is_dirty;
    uint64_t first_new;
};

/* A dirty file's number is its index. */
struct files {
    struct file *items;
    size_t count;
    size_t capacity;
    uint32_t writes; /* Since none was dirty. */
};

static struct file *find_dirty(const struct files *files, uint32_t node)
{
    SD_EACH(file, *files) {
        if (file->is_dirty && file->node == node)
            return file;
    }
    return NULL;
}

static bool are_clean(const struct files *files, const struct sd_tree *tree)
{
    SD_EACH(file, *files) {
        if (file->is_dirty && tree->nodes[file->node].attributes.links > 0)
            return false;
    }
    return true;
}

/* A file that has lost its last name shows in no later crash tree, and so gives up its number. */
static struct file *take_number(struct files *files, const struct sd_tree *tree)
{
    SD_EACH(file, *files) {
        if (!file->is_dirty || tree->nodes[file->node].attributes.links == 0)
            return file;
    }
    SD_PUSH(*files, (struct file){0});
    return &SD_LAST(*files);
}

static uint32_t node_of(const struct sd_tree *tree, const struct sd_call *call)
{
    struct sd_place place;
    if (call->path)
        return sd_tree_resolve(tree, call->path, true, &place) == 0 ? place.node : SD_NO_NODE;
    const struct sd_descriptor *file =
        call->descriptor ? sd_tree_descriptor(tree, call->descriptor) : NULL;
    return file ? file->node : SD_NO_NODE;
}

/* `tree` is as the call finds it. */
static void note_call(struct sd_dirty_pages *dirty, struct files *files, const struct sd_tree *tree,
                      const struct sd_call *call, struct sd_dirtied *dirtied)
{
    if (call->op == SD_SYNC) {
        SD_EACH(file, *files)
            file->is_dirty = false;
    }
    uint32_t node = node_of(tree, call);
    struct file *file = find_dirty(files, node);
    if (file && sd_op_is(call->op, SD_SYNCS_FILE) && !(call->flags & SD_RANGED))
        file->is_dirty = false;
    if (call->op != SD_WRITE || node == SD_NO_NODE)
        return;
    if (!file && are_clean(files, tree))
        files->writes = 0;
    if (!file) {
        file = take_number(files, tree);
        *file = (struct file){.node = node, .is_dirty = true, .first_new = UINT64_MAX};
    }
    uint64_t end = sd_page_count(call->offset + call->length);
    const struct sd_content *content = &tree->nodes[node].content;
    for (uint64_t page = call->offset / SD_PAGE; page < SD_MIN(end, file->first_new); page++) {
        if (page >= content->size / SD_PAGE || !content->pages[page].bytes)
            file->first_new = page;
    }
    *dirtied = (struct sd_dirtied){.file = (uint32_t)(file - files->items),
                                   .first_new = file->first_new,
                                   .write = files->writes++};
    dirty->write_count = SD_MAX(dirty->write_count, files->writes);
    dirty->new_page_count = SD_MAX(dirty->new_page_count, end - SD_MIN(end, file->first_new));
    dirty->has_overwrite = dirty->has_overwrite || call->offset < content->size;
    dirty->written_pages += end - call->offset / SD_PAGE;
}

struct sd_dirty_pages sd_dirty_pages_of(const struct sd_program *program, struct sd_arena *arena)
{
    struct sd_dirty_pages dirty = {.by_call =
                                       SD_NEW(arena, struct sd_dirtied, program->calls.count)};
    struct sd_arena trees = {0};
    struct files files = {0};
    struct sd_tree tree;
    sd_tree_init(&tree, &(struct sundew_config){0}, &trees);
    for (size_t i = 0; i < program->calls.count; i++) {
        const struct sd_call *call = &program->calls.items[i].call;
        if (i >= program->setup_count)
            note_call(&dirty, &files, &tree, call, &dirty.by_call[i]);
        sd_program_apply(&tree, call, &trees);
    }
    dirty.file_count = (uint32_t)files.count;
    free(files.items);
    sd_arena_free(&trees);
    return dirty;
}
