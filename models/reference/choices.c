#include "models/reference/choices.h"

#include <string.h>

enum {
    DEPTH_LIMIT = 1500 /* In bytes of a path. */
};

static const char *path_of(struct sd_choices *choices, const struct sd_name *name)
{
    const struct sd_tree *tree = choices->tree;
    const char *directory = "/";
    for (size_t i = 0; i < tree->name_count; i++) {
        if (tree->names[i].node == name->directory)
            directory = path_of(choices, &tree->names[i]);
    }
    return sd_path_join(choices->arena, directory, name->text);
}

const char *sd_choose_old_path(struct sd_choices *choices, unsigned types)
{
    const struct sd_tree *tree = choices->tree;
    const struct sd_name *chosen = NULL;
    uint64_t weight = 0;
    for (const struct sd_name *name = tree->names; name < tree->names + tree->name_count; name++) {
        if (!(types >> tree->nodes[name->node].attributes.type & 1) ||
            strcmp(name->text, &SD_FILLER_PATH[1]) == 0)
            continue;
        uint64_t own = name->node == choices->recent ? 2 * tree->name_count : 1;
        weight += own;
        chosen = sd_choose_below(choices, weight) < own ? name : chosen;
    }
    return chosen ? path_of(choices, chosen) : NULL;
}

const char *sd_choose_new_path(struct sd_choices *choices)
{
    size_t longest = choices->tree->limits.name_max;
    const size_t lengths[] = {longest,
                              longest,
                              longest + 1,
                              longest - 1,
                              1 + sd_choose_below(choices, longest),
                              1 + sd_choose_below(choices, 40)};
    size_t length = sd_choose_below(choices, 5)
                        ? 1
                        : SD_MIN(SD_MAX(SD_PICK(choices->random, lengths), 1), (size_t)DEPTH_LIMIT);
    char *name = SD_NEW(choices->arena, char, length + 1);
    memset(name, 'a' + (int)sd_choose_below(choices, SD_MIN(6 + 2 * choices->tree->name_count, 26)),
           length);
    const char *directory =
        sd_choose_below(choices, 2) ? sd_choose_old_path(choices, SD_DIRECTORIES) : NULL;
    return sd_path_join(choices->arena,
                        directory && strlen(directory) < DEPTH_LIMIT ? directory : "/", name);
}

const char *sd_choose_old_descriptor(struct sd_choices *choices)
{
    const struct sd_tree *tree = choices->tree;
    return tree->descriptor_count
               ? tree->descriptors[sd_choose_below(choices, tree->descriptor_count)].name
               : NULL;
}

uint32_t sd_node_of_call(const struct sd_tree *tree, const struct sd_call *call)
{
    struct sd_place place;
    const char *path = call->new_path ? call->new_path : call->path;
    if (path)
        return sd_tree_resolve(tree, path, false, &place) == 0 ? place.node : SD_ROOT_NODE;
    const struct sd_descriptor *file =
        call->descriptor ? sd_tree_descriptor(tree, call->descriptor) : NULL;
    return file ? file->node : SD_ROOT_NODE;
}

uint64_t sd_choose_offset(struct sd_choices *choices, const struct sd_call *call)
{
    static const uint64_t nudges[] = {1, 1, 3, SD_WORD, 10, SD_LINE, 100};
    uint64_t size = choices->tree->nodes[sd_node_of_call(choices->tree, call)].content.size;
    uint64_t page = SD_PAGE * sd_choose_below(choices, 4);
    uint64_t nudge = SD_PICK(choices->random, nudges);
    /* Rare, because from then on every probe reads this far. */
    if (!sd_choose_below(choices, 400))
        return (SD_PAGE << (2 + sd_choose_below(choices, 8))) - sd_choose_below(choices, 2) * nudge;
    const uint64_t offsets[] = {0,
                                0,
                                size,
                                size,
                                size + nudge,
                                size - SD_MIN(size, nudge),
                                sd_choose_below(choices, size + 1),
                                (size / SD_PAGE + 1) * SD_PAGE,
                                page,
                                page + nudge,
                                page - SD_MIN(page, nudge),
                                nudge,
                                sd_choose_below(choices, 3 * SD_PAGE)};
    return SD_MIN(SD_PICK(choices->random, offsets), (uint64_t)SD_FILE_SIZE_LIMIT / 16);
}

static uint64_t choose_length(struct sd_choices *choices, uint64_t offset)
{
    if (!sd_choose_below(choices, 100))
        return sd_choose_below(choices, 3) ? SD_PAGE * (3 + sd_choose_below(choices, 14)) : 0;
    const uint64_t lengths[] = {1,
                                SD_WORD,
                                1 + sd_choose_below(choices, 20),
                                SD_LINE,
                                SD_LINE * (1 + sd_choose_below(choices, 4)),
                                1 + sd_choose_below(choices, 300),
                                SD_PAGE,
                                SD_PAGE - 1 + sd_choose_below(choices, 3),
                                SD_PAGE - offset % SD_PAGE + sd_choose_below(choices, 2),
                                SD_PAGE * (1 + sd_choose_below(choices, 2)),
                                1 + sd_choose_below(choices, 2 * SD_PAGE)};
    return SD_PICK(choices->random, lengths);
}

bool sd_choose_file_among(struct sd_choices *choices, struct sd_call *call, unsigned types)
{
    call->descriptor = sd_choose_below(choices, 3) ? sd_choose_old_descriptor(choices) : NULL;
    call->path = call->descriptor ? NULL : sd_choose_old_path(choices, types);
    return call->descriptor || call->path;
}

bool sd_choose_new_name(struct sd_choices *choices, struct sd_call *call)
{
    call->path = sd_choose_new_path(choices);
    return true;
}

bool sd_choose_regular_file(struct sd_choices *choices, struct sd_call *call)
{
    return sd_choose_file_among(choices, call, SD_FILES);
}

void sd_choose_range(struct sd_choices *choices, struct sd_call *call)
{
    if (sd_chooses_anew(choices))
        call->offset = sd_choose_offset(choices, call);
    if (sd_chooses_anew(choices))
        call->length = choose_length(choices, call->offset);
}

void sd_choose_range_and_keep_size(struct sd_choices *choices, struct sd_call *call)
{
    sd_choose_range(choices, call);
    if (sd_chooses_anew(choices))
        call->flags = sd_choose_below(choices, 2) ? SD_KEEP_SIZE : 0;
}
