#include "models/posix/posix.h"

#include "models/posix/files.h"

#include <string.h>

/* ---- Names ---- */

static void count_bindings(struct sd_posix *posix, const struct sd_change *change)
{
    SD_EACH(name, change->names) {
        if (name->after != SD_NO_NODE)
            posix->files[name->after].bindings++;
    }
}

/* A file that no crash can leave a name has no states worth counting. */
static void bind_durably(struct sd_posix *posix, const struct sd_change *change)
{
    SD_EACH(name, change->names) {
        sd_live_tree_bind(&posix->oldest, name->slot, name->after);
        if (name->before == SD_NO_NODE || --posix->files[name->before].bindings > 0)
            continue;
        posix->files[name->before].is_dead = true;
        sd_files_drop(posix, name->before);
    }
}

static void sync_names(struct sd_posix *posix, uint32_t directory)
{
    struct sd_indexes effects = {0};
    sd_names_list(&posix->names, directory, &effects);
    sd_names_add_needs(&posix->names, &effects);
    SD_EACH(effect, effects)
        bind_durably(posix, &posix->names.effects.items[*effect].change);
    sd_names_make_durable(&posix->names, &effects);
    free(effects.items);
}

static void end_effect(struct sd_posix *posix, size_t call)
{
    if (posix->gathered.names.count > 0) {
        count_bindings(posix, &posix->gathered);
        sd_names_add(&posix->names, &posix->gathered, call);
    }
    posix->gathered.names.count = 0;
}

static bool is_spare(const struct sd_posix *posix, uint32_t slot)
{
    const struct sd_slot *place = &posix->changes->slots.items[slot];
    return place->directory == SD_ROOT_NODE && strcmp(place->name, &SD_SPARE_NAME[1]) == 0;
}

/* POSIX6: an exchange, an arrival or a departure is one effect, however it was recorded. */
static void gather(struct sd_posix *posix, const struct sd_change *change, size_t call)
{
    struct sd_change *gathered = &posix->gathered;
    SD_EACH(name, change->names) {
        size_t known = 0;
        if (is_spare(posix, name->slot)) {
            posix->uses_spare = true;
            continue;
        }
        while (known < gathered->names.count && gathered->names.items[known].slot != name->slot)
            known++;
        if (known == SD_COUNT(gathered->names.items)) {
            end_effect(posix, call);
            known = 0;
        }
        if (known == gathered->names.count)
            gathered->names.items[gathered->names.count++] = *name;
        gathered->names.items[known].after = name->after;
    }
    gathered->kind = SD_CHANGES_NAMES;
    gathered->node = change->node;
}

/* What a directory holds arrives with it, and leaves with it. */
static void change_names(struct sd_posix *posix, const struct sd_call *call,
                         const struct sd_change *change)
{
    size_t index = sd_posix_made(posix);
    bool is_within_spare = sd_starts_with(call->path, SD_SPARE_NAME "/");
    sd_names_follow(&posix->names, change);
    if (is_within_spare && change->names.items->after == SD_NO_NODE) {
        posix->newest.call_count++;
        return;
    }
    sd_live_tree_seek(&posix->newest, index + 1);
    if (is_within_spare) {
        count_bindings(posix, change);
        bind_durably(posix, change);
        return;
    }
    gather(posix, change, index);
    if (!posix->uses_spare)
        end_effect(posix, index);
}

/* ---- Syncs ---- */

struct sd_sync sd_sync_of(const struct sd_changes *changes, size_t call)
{
    const struct sd_call *own = &changes->program->calls.items[call].call;
    struct sd_sync sync = {.node = changes->by_call[call].node,
                           .has_mode = own->op == SD_FSYNC,
                           .start = own->offset,
                           .end = own->offset + own->length};
    /* That writeback says what was on the disk of a file that came from outside. */
    bool has_arrived = own->op == SD_WRITEBACK && own->flags & SD_OR_FSYNC;
    if (own->op == SD_SYNC)
        sync.reach = SD_SYNC_OF_ALL;
    else if (sync.node == SD_NO_NODE || !(sd_op_is(own->op, SD_SYNCS_FILE) || has_arrived))
        sync.reach = SD_NO_SYNC; /* POSIX16 */
    else
        sync.reach = own->flags & SD_RANGED || has_arrived ? SD_SYNC_OF_RANGE : SD_SYNC_OF_NODE;
    return sync;
}

bool sd_posix_would_force(struct sd_posix *posix, const struct sd_sync *sync)
{
    if (sync->reach == SD_NO_SYNC)
        return false;
    if (sync->reach == SD_SYNC_OF_ALL)
        return posix->factors.count > 0 || posix->names.clusters.count > 0;
    const struct sd_pending_file *file = &posix->files[sync->node];
    if (file->sectors.count > 0 || file->sizes.count > 0 || (sync->has_mode && file->modes.count))
        return true;
    struct sd_indexes effects = {0};
    sd_names_list(&posix->names, sync->node, &effects);
    free(effects.items);
    return effects.count > 0;
}

void sd_posix_sync(struct sd_posix *posix, const struct sd_sync *sync)
{
    if (sync->reach == SD_SYNC_OF_ALL) { /* POSIX14 */
        SD_EACH(node, posix->dirty) {
            sd_files_sync(posix, &(struct sd_sync){
                                     .reach = SD_SYNC_OF_NODE, .node = *node, .has_mode = true});
            posix->files[*node].is_listed = false;
        }
        posix->dirty.count = 0;
        sync_names(posix, SD_NO_NODE);
    } else if (sync->reach != SD_NO_SYNC) {
        sd_files_sync(posix, sync);
        sync_names(posix, sync->node); /* POSIX11 */
    }
}

/* ---- Calls ---- */

void sd_posix_advance(struct sd_posix *posix)
{
    size_t index = sd_posix_made(posix);
    const struct sd_recorded *recorded = &posix->changes->program->calls.items[index];
    const struct sd_change *change = &posix->changes->by_call[index];
    if (change->kind == SD_CHANGES_NAMES) {
        change_names(posix, &recorded->call, change);
    } else if (sd_changes_data(change)) {
        sd_files_change_data(posix);
    } else if (change->kind == SD_CHANGES_MODE) {
        sd_files_change_mode(posix);
    } else {
        const struct sd_sync sync = sd_sync_of(posix->changes, index);
        sd_posix_sync(posix, &sync);
        sd_live_tree_seek(&posix->newest, index + 1);
    }
    if (recorded->continues && index + 1 < posix->changes->program->calls.count)
        return;
    end_effect(posix, index);
    posix->uses_spare = false;
    posix->system_call = index + 1;
}

bool sd_posix_can_crash(const struct sd_posix *posix)
{
    size_t made = sd_posix_made(posix);
    return made == posix->system_call ||
           (!posix->uses_spare && posix->changes->by_call[made].kind != SD_CHANGES_MODE);
}

bool sd_posix_is_pending(const struct sd_posix *posix, size_t call)
{
    uint32_t effect = posix->names.by_call[call];
    return effect ? posix->names.effects.items[effect - 1].cluster != NULL
                  : posix->is_pending[call];
}

/* POSIX1 */
void sd_posix_init(struct sd_posix *posix, const struct sd_changes *changes, bool orders_names,
                   bool counts_bytes)
{
    const struct sd_program *program = changes->program;
    *posix = (struct sd_posix){.changes = changes,
                               .files = sd_alloc(changes->nodes.count * sizeof *posix->files),
                               .is_pending = sd_alloc(program->calls.count + 1),
                               .system_call = program->setup_count};
    sd_live_tree_init(&posix->newest, changes, counts_bytes);
    sd_live_tree_init(&posix->oldest, changes, counts_bytes);
    sd_names_init(&posix->names, changes, orders_names);
    for (size_t i = 0; i < program->setup_count; i++) {
        const struct sd_call *call = &program->calls.items[i].call;
        const struct sd_change *change = &changes->by_call[i];
        if (change->kind == SD_CHANGES_BYTES)
            sd_files_allocate(&posix->files[change->node], call->offset,
                              call->offset + call->length);
        if (change->kind == SD_CHANGES_NAMES)
            sd_names_follow(&posix->names, change);
    }
    for (size_t node = 0; node < changes->nodes.count; node++) {
        posix->files[node].durable_size = posix->oldest.nodes[node].size;
        posix->files[node].bindings = posix->oldest.nodes[node].attributes.links;
    }
}

void sd_posix_free(struct sd_posix *posix)
{
    for (uint32_t node = 0; node < posix->changes->nodes.count; node++) {
        sd_files_drop(posix, node);
        free(posix->files[node].modes.items);
        free(posix->files[node].allocated.items);
    }
    sd_live_tree_free(&posix->newest);
    sd_live_tree_free(&posix->oldest);
    sd_names_free(&posix->names);
    sd_map_free(&posix->factor_index);
    free(posix->factors.items);
    free(posix->dirty.items);
    free(posix->is_pending);
    free(posix->files);
}
