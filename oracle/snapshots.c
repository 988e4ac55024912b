#include "oracle/snapshots.h"

struct file {
    bool is_affected; /* Its contents, or its number of names, change at some time. */
    bool is_written;  /* Since it was last closed. */
    uint32_t slot;    /* The last that it was given. */
    uint64_t size;    /* 0 without a name. */
};

struct taker {
    struct sd_snapshots snapshots;
    struct sd_live_tree tree;
    struct file *files; /* By node. */
    uint64_t bytes;
    uint64_t affected_bytes;
    struct sd_words lasting;  /* The paths that hold data both at the start and at the end. */
    struct sd_words suspects; /* Those of them that may hold none now. */
    bool suspects_all;
    bool has_moved_directory;
    struct sd_arena arena;
};

static uint64_t distance_to(const struct sd_snapshot *snapshot, const struct sd_histogram *held)
{
    uint64_t lacking = 0;
    for (size_t value = 0; value < SD_COUNT(held->counts); value++)
        lacking += (uint64_t)SD_MAX(snapshot->bytes.counts[value] - held->counts[value], 0);
    return lacking;
}

static bool holds_data(const struct sd_live_tree *tree, const char *path)
{
    uint32_t node = sd_live_tree_find(tree, path);
    return node != SD_NO_NODE && tree->nodes[node].size > 0;
}

/* A file that never changes cannot vouch for a snapshot. */
static void survey(struct taker *taker, const struct sd_changes *changes)
{
    const struct sd_program *program = changes->program;
    struct sd_live_tree final;
    sd_live_tree_init(&final, changes, false);
    sd_live_tree_seek(&final, program->calls.count);
    const struct sd_view view = sd_live_tree_view(&final, &taker->arena);
    SD_EACH(entry, view) {
        if (entry->attributes.type == SUNDEW_FILE && entry->content.size > 0 &&
            holds_data(&taker->tree, entry->path))
            SD_PUSH(taker->lasting, entry->path);
    }
    sd_words_sort(&taker->lasting);
    sd_live_tree_free(&final);
    for (size_t i = program->setup_count; i < program->calls.count; i++) {
        const struct sd_change *change = &changes->by_call[i];
        enum sd_op op = program->calls.items[i].call.op;
        bool moves = op == SD_RENAME || op == SD_RENAME_EXCHANGE;
        if (sd_changes_data(change) || (change->kind == SD_CHANGES_NAMES && !moves))
            taker->files[change->node].is_affected = true;
        if (change->kind == SD_CHANGES_NAMES && op == SD_RENAME &&
            change->names.items[1].before != SD_NO_NODE)
            taker->files[change->names.items[1].before].is_affected = true;
    }
}

static void measure(struct taker *taker, uint32_t node)
{
    if (node == SD_NO_NODE || taker->tree.nodes[node].attributes.type != SUNDEW_FILE)
        return;
    struct file *file = &taker->files[node];
    uint64_t size = taker->tree.nodes[node].attributes.links > 0 ? taker->tree.nodes[node].size : 0;
    taker->bytes += size - file->size;
    taker->affected_bytes += file->is_affected ? size - file->size : 0;
    file->size = size;
}

static void suspect(struct taker *taker, const char *path)
{
    if (path && sd_words_hold(&taker->lasting, path))
        SD_PUSH(taker->suspects, path);
}

static void follow(struct taker *taker, const struct sd_call *call, const struct sd_change *change)
{
    const struct sd_changes *changes = taker->tree.changes;
    measure(taker, change->node);
    if (change->kind == SD_CHANGES_SIZE && change->size.after == 0) {
        taker->suspects_all |=
            taker->has_moved_directory || changes->nodes.items[change->node].is_linked;
        suspect(taker, sd_changes_path(changes, taker->files[change->node].slot, &taker->arena));
    }
    if (change->kind != SD_CHANGES_NAMES)
        return;
    suspect(taker, call->path);
    suspect(taker, call->new_path);
    SD_EACH(name, change->names) {
        measure(taker, name->before);
        if (name->after != SD_NO_NODE)
            taker->files[name->after].slot = name->slot;
        if (name->before != SD_NO_NODE && call->op != SD_RMDIR &&
            changes->nodes.items[name->before].type == SUNDEW_DIRECTORY)
            taker->suspects_all = taker->has_moved_directory = true;
    }
}

/* A file that holds data before and after the run is not meant to be missing in between. */
static bool is_amid_replacement(struct taker *taker)
{
    struct sd_words *suspects = &taker->suspects;
    if (taker->suspects_all) {
        suspects->count = 0;
        SD_EACH(path, taker->lasting)
            SD_PUSH(*suspects, *path);
        taker->suspects_all = false;
    }
    while (suspects->count > 0 && holds_data(&taker->tree, SD_LAST(*suspects)))
        suspects->count--;
    return suspects->count > 0;
}

static void take(struct taker *taker)
{
    struct sd_snapshots *snapshots = &taker->snapshots;
    const struct sd_histogram *bytes = sd_live_tree_count(&taker->tree);
    snapshots->fewest_bytes = SD_MIN(snapshots->fewest_bytes, taker->bytes);
    snapshots->most_bytes = SD_MAX(snapshots->most_bytes, taker->bytes);
    if (snapshots->count == 0 || distance_to(&SD_LAST(*snapshots), bytes) > 0)
        SD_PUSH(*snapshots, (struct sd_snapshot){*bytes, taker->tree.call_count});
}

static void take_between(struct taker *taker, const struct sd_changes *changes)
{
    static const bool marks[SD_OP_COUNT] = {
        [SD_FSYNC] = true,  [SD_FDATASYNC] = true, [SD_SYNC] = true,
        [SD_MKDIR] = true,  [SD_RMDIR] = true,     [SD_LINK] = true,
        [SD_UNLINK] = true, [SD_RENAME] = true,    [SD_RENAME_EXCHANGE] = true};
    const struct sd_program *program = changes->program;
    bool is_due = false;
    for (size_t i = program->setup_count; i < program->calls.count; i++) {
        const struct sd_call *call = &program->calls.items[i].call;
        const struct sd_change *change = &changes->by_call[i];
        struct file *file =
            call->descriptor && change->node != SD_NO_NODE ? &taker->files[change->node] : NULL;
        sd_live_tree_seek(&taker->tree, i + 1);
        follow(taker, call, change);
        is_due = is_due || marks[call->op] || (file && call->op == SD_CLOSE && file->is_written);
        if (file && (call->op == SD_WRITE || call->op == SD_CLOSE))
            file->is_written = call->op == SD_WRITE;
        if (!is_due || program->calls.items[i].continues || i + 1 == program->calls.count)
            continue;
        if (taker->affected_bytes > 0 && !is_amid_replacement(taker))
            take(taker);
        is_due = false;
    }
}

struct sd_snapshots sd_snapshots_of(const struct sd_changes *changes)
{
    struct taker taker = {.snapshots.fewest_bytes = UINT64_MAX};
    taker.files = SD_NEW(&taker.arena, struct file, changes->nodes.count);
    sd_live_tree_init(&taker.tree, changes, true);
    survey(&taker, changes);
    for (uint32_t node = 0; node < changes->nodes.count; node++) {
        taker.files[node].slot = changes->nodes.items[node].slot;
        measure(&taker, node);
    }
    take(&taker);
    take_between(&taker, changes);
    take(&taker);
    sd_live_tree_free(&taker.tree);
    free(taker.lasting.items);
    free(taker.suspects.items);
    sd_arena_free(&taker.arena);
    return taker.snapshots;
}

static bool is_near(struct sd_snapshots *snapshots, size_t index, const struct sd_histogram *held,
                    uint64_t threshold)
{
    if (index >= snapshots->count || distance_to(&snapshots->items[index], held) >= threshold)
        return false;
    if (index != snapshots->recent[0])
        snapshots->recent[1] = snapshots->recent[0];
    snapshots->recent[0] = index;
    return true;
}

/* A tree is like those just before it, so the search spreads from where theirs ended. */
bool sd_snapshots_are_near(struct sd_snapshots *snapshots, const struct sd_histogram *held,
                           uint64_t threshold)
{
    for (size_t reach = 0; reach < snapshots->count; reach++) {
        for (size_t i = 0; i < SD_COUNT(snapshots->recent); i++) {
            size_t centre = snapshots->recent[i];
            if (is_near(snapshots, centre + reach, held, threshold) ||
                (reach > 0 && reach <= centre &&
                 is_near(snapshots, centre - reach, held, threshold)))
                return true;
        }
    }
    return false;
}

const struct sd_snapshot *sd_snapshots_nearest(const struct sd_snapshots *snapshots,
                                               const struct sd_histogram *held, uint64_t *distance)
{
    const struct sd_snapshot *nearest = snapshots->items;
    *distance = UINT64_MAX;
    SD_EACH(snapshot, *snapshots) {
        uint64_t lacking = distance_to(snapshot, held);
        nearest = lacking < *distance ? snapshot : nearest;
        *distance = SD_MIN(*distance, lacking);
    }
    return nearest;
}
