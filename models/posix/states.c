#include "models/posix/states.h"

#include "models/posix/files.h"

#include <assert.h>
#include <string.h>

enum {
    KIND_BITS = 2,
    NODE_BITS = 24
};

bool sd_posix_count(struct sd_posix *posix, mpz_t count)
{
    mpz_t power;
    mpz_init(power);
    sd_names_count(&posix->names);
    mpz_set(count, posix->names.product);
    SD_EACH(factor, posix->factors) {
        mpz_ui_pow_ui(power, factor->options, factor->count);
        mpz_mul(count, count, power);
    }
    mpz_clear(power);
    return posix->names.inexact == 0;
}

/* ---- Showing ---- */

static int compare_subjects(const void *first, const void *second)
{
    const struct sd_posix_choice *a = first;
    const struct sd_posix_choice *b = second;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->node != b->node)
        return a->node < b->node ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static int compare_choices(const void *first, const void *second)
{
    const struct sd_posix_choice *a = first;
    const struct sd_posix_choice *b = second;
    int order = compare_subjects(a, b);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

/* POSIX7 */
static void complete(struct sd_posix *posix, struct sd_posix_state *state)
{
    struct sd_indexes effects = {0};
    SD_EACH(choice, *state) {
        if (choice->kind == SD_POSIX_NAME)
            SD_PUSH(effects, (uint32_t)choice->index);
    }
    if (state->is_from_oldest)
        sd_names_add_needs(&posix->names, &effects);
    else
        sd_names_add_dependents(&posix->names, &effects);
    SD_EACH(effect, effects)
        SD_PUSH(*state, (struct sd_posix_choice){.kind = SD_POSIX_NAME, .index = *effect});
    free(effects.items);
    SD_EACH(choice, *state)
        choice->order = (uint32_t)(choice - state->items);
    if (state->count > 1)
        qsort(state->items, state->count, sizeof *state->items, compare_choices);
    size_t kept = 0;
    SD_EACH(choice, *state) {
        kept -= kept > 0 && compare_subjects(&state->items[kept - 1], choice) == 0;
        state->items[kept++] = *choice;
    }
    state->count = kept;
}

static void show_data(const struct sd_posix *posix, struct sd_live_tree *tree,
                      const struct sd_posix_choice *choice)
{
    if (choice->kind == SD_POSIX_SIZE) {
        sd_live_tree_set_size(tree, choice->node, choice->value);
    } else if (choice->kind == SD_POSIX_MODE) {
        sd_live_tree_set_mode(tree, choice->node, (uint32_t)choice->value);
    } else {
        uint8_t bytes[SD_SECTOR];
        sd_sector_read(posix, choice->node,
                       sd_file_sector(&posix->files[choice->node], choice->index),
                       (uint32_t)choice->value, choice->has_junk, bytes);
        sd_live_tree_put(tree, choice->node, choice->index * SD_SECTOR, bytes, SD_SECTOR, false);
    }
}

/* Effects are made oldest first and undone newest first, so that each finds the names as it did. */
struct sd_live_tree *sd_posix_show(struct sd_posix *posix, struct sd_posix_state *state)
{
    bool is_forward = state->is_from_oldest;
    struct sd_live_tree *tree = is_forward ? &posix->oldest : &posix->newest;
    complete(posix, state);
    sd_live_tree_begin_trial(tree);
    for (size_t i = 0; i < state->count; i++) {
        const struct sd_posix_choice *choice = &state->items[is_forward ? i : state->count - 1 - i];
        if (choice->kind != SD_POSIX_NAME) {
            show_data(posix, tree, choice);
            continue;
        }
        const struct sd_change *change = &posix->names.effects.items[choice->index].change;
        SD_EACH(name, change->names)
            sd_live_tree_bind(tree, name->slot, SD_NO_NODE);
        SD_EACH(name, change->names)
            sd_live_tree_bind(tree, name->slot, is_forward ? name->after : name->before);
    }
    return tree;
}

static bool is_newest(const struct sd_posix *posix, const struct sd_posix_choice *choice)
{
    const struct sd_live_node *node = &posix->newest.nodes[choice->node];
    switch (choice->kind) {
    case SD_POSIX_SIZE:
        return choice->value == node->size;
    case SD_POSIX_MODE:
        return choice->value == node->attributes.mode;
    case SD_POSIX_SECTOR:
        return choice->value == sd_file_sector(&posix->files[choice->node], choice->index)->count;
    default:
        return false;
    }
}

/* Gives a state from the oldest tree the newest as its base. */
static void rebase(struct sd_posix *posix, struct sd_posix_state *state)
{
    struct sd_posix_state losses = {0};
    struct sd_indexes effects = {0};
    sd_names_list(&posix->names, SD_NO_NODE, &effects);
    SD_EACH(effect, effects) {
        const struct sd_posix_choice choice = {.kind = SD_POSIX_NAME, .index = *effect};
        if (state->count == 0 ||
            !bsearch(&choice, state->items, state->count, sizeof choice, compare_subjects))
            SD_PUSH(losses, choice);
    }
    SD_EACH(node, posix->dirty) {
        const struct sd_pending_file *file = &posix->files[*node];
        if (file->sizes.count > 0)
            SD_PUSH(losses, (struct sd_posix_choice){
                                .kind = SD_POSIX_SIZE, .node = *node, .value = *file->sizes.items});
        if (file->modes.count > 0)
            SD_PUSH(losses, (struct sd_posix_choice){
                                .kind = SD_POSIX_MODE, .node = *node, .value = *file->modes.items});
        SD_EACH(sector, file->sectors)
            SD_PUSH(losses, (struct sd_posix_choice){
                                .kind = SD_POSIX_SECTOR, .node = *node, .index = sector->index});
    }
    SD_EACH(choice, *state) {
        if (choice->kind != SD_POSIX_NAME)
            SD_PUSH(losses, *choice);
    }
    free(effects.items);
    free(state->items);
    *state = losses;
    complete(posix, state);
}

void sd_posix_list_losses(struct sd_posix *posix, struct sd_posix_state *state)
{
    complete(posix, state);
    if (state->is_from_oldest)
        rebase(posix, state);
    size_t kept = 0;
    SD_EACH(choice, *state) {
        if (!is_newest(posix, choice))
            state->items[kept++] = *choice;
    }
    state->count = kept;
}

/* ---- By calls ---- */

bool sd_posix_choose_size(const struct sd_posix *posix, uint32_t node, uint64_t size,
                          struct sd_posix_state *state)
{
    if (!sd_map_get(&posix->files[node].known_sizes, size))
        return false;
    SD_PUSH(*state, (struct sd_posix_choice){.kind = SD_POSIX_SIZE, .node = node, .value = size});
    return true;
}

static void flip_sectors(const struct sd_posix *posix, struct sd_posix_part part, uint32_t node,
                         struct sd_posix_state *state)
{
    for (uint64_t index = part.start / SD_SECTOR; index * SD_SECTOR < part.end; index++) {
        const struct sd_pending_sector *sector = sd_file_sector(&posix->files[node], index);
        uint32_t version = sector ? sd_sector_version_before(sector, part.call) : 0;
        if (!sector || version == sector->count || sector->items[version].call != part.call)
            continue;
        if (state->is_from_oldest)
            version++;
        else if (part.has_cut_bytes && version > 0 && sector->items[version - 1].is_cleared)
            version--;
        SD_PUSH(*state, (struct sd_posix_choice){.kind = SD_POSIX_SECTOR,
                                                 .node = node,
                                                 .index = index,
                                                 .value = version,
                                                 .has_junk = part.has_junk &&
                                                             version < sector->junk_count});
    }
}

void sd_posix_flip(const struct sd_posix *posix, struct sd_posix_part part,
                   struct sd_posix_state *state)
{
    const struct sd_call *call = &posix->changes->program->calls.items[part.call].call;
    const struct sd_change *change = &posix->changes->by_call[part.call];
    bool persists = state->is_from_oldest;
    if (!sd_posix_is_pending(posix, part.call))
        return;
    if (posix->names.by_call[part.call]) {
        SD_PUSH(*state, (struct sd_posix_choice){.kind = SD_POSIX_NAME,
                                                 .index = posix->names.by_call[part.call] - 1});
    } else if (change->kind == SD_CHANGES_MODE) {
        SD_PUSH(*state,
                (struct sd_posix_choice){
                    .kind = SD_POSIX_MODE,
                    .node = change->node,
                    .value = persists ? call->length : *posix->files[change->node].modes.items});
    } else if (persists || change->kind == SD_CHANGES_SIZE) {
        sd_posix_choose_size(posix, change->node,
                             persists ? change->size.after : change->size.before, state);
    }
    if (change->kind != SD_CHANGES_BYTES)
        return;
    part.start = SD_MAX(part.start, call->offset);
    part.end = SD_MIN(part.end, call->offset + call->length);
    if (part.start < part.end)
        flip_sectors(posix, part, change->node, state);
}

/* ---- By variables ---- */

uint64_t sd_posix_key(const struct sd_posix_variable *variable)
{
    assert(variable->node >> NODE_BITS == 0 &&
           variable->index >> (64 - NODE_BITS - KIND_BITS) == 0);
    return (variable->index << NODE_BITS | variable->node) << KIND_BITS | variable->kind;
}

void sd_posix_count_options(const struct sd_posix *posix, const struct sd_posix_variable *variable,
                            mpz_t count)
{
    if (variable->kind == SD_POSIX_NAME)
        mpz_set(count, posix->names.clusters.items[variable->index]->count);
    else
        mpz_set_ui(count, variable->options);
}

static void choose_names(const struct sd_posix *posix, size_t cluster, uint64_t option,
                         struct sd_posix_state *state)
{
    struct sd_indexes lost = {0};
    sd_cluster_losses(&posix->names, posix->names.clusters.items[cluster], option, &lost);
    SD_EACH(effect, lost)
        SD_PUSH(*state, (struct sd_posix_choice){.kind = SD_POSIX_NAME, .index = *effect});
    free(lost.items);
}

/* The newest size or mode may lie anywhere in its list. Option 0 takes it, and the option that
 * would have takes the last. */
void sd_posix_choose(const struct sd_posix *posix, const struct sd_posix_variable *variable,
                     uint64_t option, struct sd_posix_state *state)
{
    assert(!state->is_from_oldest && option < variable->options);
    const struct sd_pending_file *file = &posix->files[variable->node];
    struct sd_posix_choice choice = {.kind = variable->kind, .node = variable->node};
    if (option == 0)
        return;
    if (variable->kind == SD_POSIX_NAME) {
        choose_names(posix, variable->index, option, state);
        return;
    }
    if (variable->kind == SD_POSIX_SIZE) {
        choice.value = file->sizes.items[option - 1];
        choice.value = is_newest(posix, &choice) ? SD_LAST(file->sizes) : choice.value;
    } else if (variable->kind == SD_POSIX_MODE) {
        choice.value = file->modes.items[option - 1];
        choice.value = is_newest(posix, &choice) ? SD_LAST(file->modes) : choice.value;
    } else {
        uint32_t versions = sd_file_sector(file, variable->index)->count;
        choice.index = variable->index;
        choice.has_junk = option > versions;
        choice.value = choice.has_junk ? option - versions - 1 : versions - option;
    }
    SD_PUSH(*state, choice);
}

struct reader {
    struct sd_posix *posix;
    const struct sd_live_tree *tree;
    struct sd_posix_variables *variables;
};

static void read_variable(const struct reader *reader, enum sd_posix_kind kind, uint32_t node,
                          uint64_t index, uint64_t options)
{
    if (options > 1)
        SD_PUSH(*reader->variables, (struct sd_posix_variable){kind, node, index, options});
}

static void read_cluster(const struct reader *reader, const struct sd_cluster *cluster)
{
    if (cluster)
        read_variable(reader, SD_POSIX_NAME, 0, cluster->place,
                      mpz_fits_ulong_p(cluster->count) ? mpz_get_ui(cluster->count) : UINT64_MAX);
}

static void read_names(const struct reader *reader, uint32_t directory)
{
    struct sd_pending_names *names = &reader->posix->names;
    struct sd_indexes effects = {0};
    sd_names_list(names, directory, &effects);
    SD_EACH(effect, effects)
        read_cluster(reader, names->effects.items[*effect].cluster);
    free(effects.items);
}

/* The pending effects on one name need one another, so they are in one cluster. */
static uint32_t read_path(const struct reader *reader, const char *path)
{
    const struct sd_pending_names *names = &reader->posix->names;
    uint32_t node = SD_ROOT_NODE;
    for (size_t length; node != SD_NO_NODE && *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        uint32_t slot = sd_changes_slot(names->changes, node, path, length);
        if (slot == SD_NO_SLOT)
            return SD_NO_NODE;
        if (names->by_slot[slot])
            read_cluster(reader, names->effects.items[names->by_slot[slot] - 1].cluster);
        node = reader->tree->slots[slot].node;
    }
    return node;
}

static void read_sectors(const struct reader *reader, uint32_t node, uint64_t start, uint64_t end)
{
    const struct sd_pending_file *file = &reader->posix->files[node];
    if (start >= end)
        return;
    uint64_t first = start / SD_SECTOR;
    uint64_t count = (end - 1) / SD_SECTOR + 1 - first;
    bool is_sparse = count > file->sectors.count;
    for (uint64_t i = 0; i < SD_MIN(count, file->sectors.count); i++) {
        const struct sd_pending_sector *sector =
            is_sparse ? &file->sectors.items[i] : sd_file_sector(file, first + i);
        if (sector && sector->index - first < count)
            read_variable(reader, SD_POSIX_SECTOR, node, sector->index, sd_sector_options(sector));
    }
}

static void read_look(const struct reader *reader, const struct sd_look *look)
{
    uint32_t node = look->kind == SD_LOOKS_AT_OUTPUT ? SD_NO_NODE : read_path(reader, look->path);
    if (node == SD_NO_NODE)
        return;
    const struct sd_pending_file *file = &reader->posix->files[node];
    uint64_t end = look->offset + look->length;
    read_variable(reader, SD_POSIX_MODE, node, 0, file->modes.count);
    if (look->kind == SD_LOOKS_AT_LISTING)
        read_names(reader, node);
    if (look->kind == SD_LOOKS_AT_STATUS && reader->posix->changes->nodes.items[node].is_linked)
        read_names(reader, SD_NO_NODE);
    if (look->kind == SD_LOOKS_AT_STATUS ||
        (look->kind == SD_LOOKS_AT_BYTES && end > file->least_size))
        read_variable(reader, SD_POSIX_SIZE, node, 0, file->sizes.count);
    if (look->kind == SD_LOOKS_AT_BYTES)
        read_sectors(reader, node, look->offset, SD_MIN(end, reader->tree->nodes[node].size));
}

void sd_posix_list_read(struct sd_posix *posix, const struct sd_live_tree *tree,
                        const struct sd_looks *looks, struct sd_posix_variables *variables)
{
    const struct reader reader = {posix, tree, variables};
    if (!looks->is_everything) {
        SD_EACH(look, *looks)
            read_look(&reader, look);
        return;
    }
    SD_EACH(cluster, posix->names.clusters)
        read_cluster(&reader, *cluster);
    SD_EACH(node, posix->dirty) {
        if (tree->nodes[*node].attributes.links == 0)
            continue;
        read_variable(&reader, SD_POSIX_MODE, *node, 0, posix->files[*node].modes.count);
        read_variable(&reader, SD_POSIX_SIZE, *node, 0, posix->files[*node].sizes.count);
        read_sectors(&reader, *node, 0, tree->nodes[*node].size);
    }
}
