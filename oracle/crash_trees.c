#include "oracle/crash_trees.h"

#include "oracle/compare.h"
#include "sim/record/program/checker.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

enum {
    NAMED_FILES = 3
};

static void count_bytes(struct sd_histogram *histogram, const struct sd_content *content)
{
    for (uint64_t start = 0; start < content->size; start += SD_PAGE) {
        const uint8_t *bytes = content->pages[start / SD_PAGE].bytes;
        uint32_t size = (uint32_t)SD_MIN(content->size - start, (uint64_t)SD_PAGE);
        histogram->counts[0] += bytes ? 0 : size;
        for (uint32_t i = 0; bytes && i < size; i++)
            histogram->counts[bytes[i]]++;
    }
}

/* A file whose contents and number of names never change cannot vouch for a snapshot. */
static bool *find_affected(struct sd_crash_trees *crash_trees)
{
    const struct sd_program *program = crash_trees->program;
    const struct sd_tree *initial = &crash_trees->trees[program->setup_count];
    bool *affected =
        SD_NEW(&crash_trees->arena, bool, crash_trees->trees[program->calls.count].node_count);
    for (size_t made = program->setup_count + 1; made <= program->calls.count; made++) {
        const struct sd_tree *tree = &crash_trees->trees[made];
        for (size_t node = 0; node < tree->node_count; node++)
            affected[node] |=
                node >= initial->node_count || node == crash_trees->changed[made - 1] ||
                tree->nodes[node].attributes.links != initial->nodes[node].attributes.links;
    }
    return affected;
}

static bool holds_data(const struct sd_tree *tree, const char *path)
{
    struct sd_place place;
    return sd_tree_resolve(tree, path, false, &place) == 0 &&
           tree->nodes[place.node].content.size > 0;
}

/* A file that holds data before and after the run is not meant to be missing in between. */
static bool is_amid_replacement(const struct sd_crash_trees *crash_trees,
                                const struct sd_tree *tree)
{
    SD_EACH(path, crash_trees->lasting) {
        if (!holds_data(tree, *path))
            return true;
    }
    return false;
}

static void take_snapshot(struct sd_crash_trees *crash_trees, size_t made, const bool *affected,
                          bool even_if_empty)
{
    const struct sd_tree *tree = &crash_trees->trees[made];
    struct sd_snapshot snapshot = {.call_count = made};
    bool is_empty = true;
    for (size_t i = 0; i < tree->node_count; i++) {
        const struct sd_node *node = &tree->nodes[i];
        if (node->attributes.type != SUNDEW_FILE || node->attributes.links == 0)
            continue;
        count_bytes(&snapshot.bytes, &node->content);
        is_empty = is_empty && (!affected[i] || node->content.size == 0);
    }
    if (even_if_empty || (!is_empty && !is_amid_replacement(crash_trees, tree)))
        SD_PUSH(crash_trees->snapshots, snapshot);
}

static void take_snapshots(struct sd_crash_trees *crash_trees)
{
    static const bool marks[SD_OP_COUNT] = {
        [SD_FSYNC] = true, [SD_FDATASYNC] = true, [SD_SYNC] = true,   [SD_MKDIR] = true,
        [SD_RMDIR] = true, [SD_LINK] = true,      [SD_UNLINK] = true, [SD_RENAME] = true};
    const struct sd_program *program = crash_trees->program;
    const bool *affected = find_affected(crash_trees);
    bool *written =
        SD_NEW(&crash_trees->arena, bool, crash_trees->trees[program->calls.count].node_count);
    bool due = false;
    take_snapshot(crash_trees, program->setup_count, affected, true);
    for (size_t i = program->setup_count; i + 1 < program->calls.count; i++) {
        const struct sd_call *call = &program->calls.items[i].call;
        const struct sd_descriptor *file =
            call->descriptor ? sd_tree_descriptor(&crash_trees->trees[i], call->descriptor) : NULL;
        due = due || marks[call->op] || (file && call->op == SD_CLOSE && written[file->node]);
        if (file && (call->op == SD_WRITE || call->op == SD_CLOSE))
            written[file->node] = call->op == SD_WRITE;
        if (due && !program->calls.items[i].continues) {
            take_snapshot(crash_trees, i + 1, affected, false);
            due = false;
        }
    }
    take_snapshot(crash_trees, program->calls.count, affected, true);
}

void sd_crash_trees_init(struct sd_crash_trees *crash_trees, const struct sd_program *program)
{
    size_t count = program->calls.count;
    *crash_trees = (struct sd_crash_trees){.program = program};
    crash_trees->trees = SD_NEW(&crash_trees->arena, struct sd_tree, count + 1);
    crash_trees->changed = SD_NEW(&crash_trees->arena, uint32_t, count);
    sd_tree_init(crash_trees->trees, &(struct sundew_config){0}, &crash_trees->arena);
    for (size_t i = 0; i < count; i++) {
        crash_trees->trees[i + 1] = crash_trees->trees[i];
        crash_trees->changed[i] = sd_program_apply(
            &crash_trees->trees[i + 1], &program->calls.items[i].call, &crash_trees->arena);
    }
    sd_tree_view(&crash_trees->trees[count], &crash_trees->arena, &crash_trees->final);
    SD_EACH(entry, crash_trees->final) {
        if (entry->attributes.type == SUNDEW_FILE && entry->content.size > 0 &&
            holds_data(&crash_trees->trees[program->setup_count], entry->path))
            SD_PUSH(crash_trees->lasting, entry->path);
    }
    take_snapshots(crash_trees);
}

void sd_crash_trees_free(struct sd_crash_trees *crash_trees)
{
    free(crash_trees->snapshots.items);
    free(crash_trees->lasting.items);
    free(crash_trees->objections.items);
    sd_digest_map_free(&crash_trees->checked);
    sd_arena_free(&crash_trees->arena);
}

static bool changes_folder(const struct sd_crash_trees *crash_trees, size_t index)
{
    const struct sd_call *call = &crash_trees->program->calls.items[index].call;
    const struct sd_tree *before = &crash_trees->trees[index];
    const struct sd_tree *after = before + 1;
    if (crash_trees->changed[index] != SD_NO_NODE || call->op == SD_RENAME ||
        before->name_count != after->name_count)
        return true;
    for (size_t node = 0; call->op == SD_CHMOD && node < after->node_count; node++) {
        if (before->nodes[node].attributes.mode != after->nodes[node].attributes.mode)
            return true;
    }
    return false;
}

struct sd_exposure sd_crash_trees_exposure(const struct sd_crash_trees *crash_trees)
{
    struct sd_exposure exposure = {.fewest_bytes = UINT64_MAX};
    for (size_t i = crash_trees->program->setup_count; i < crash_trees->program->calls.count; i++)
        exposure.changes = exposure.changes || changes_folder(crash_trees, i);
    SD_EACH(snapshot, crash_trees->snapshots) {
        uint64_t bytes = 0;
        for (size_t value = 0; value < SD_COUNT(snapshot->bytes.counts); value++)
            bytes += snapshot->bytes.counts[value];
        exposure.fewest_bytes = SD_MIN(exposure.fewest_bytes, bytes);
        exposure.most_bytes = SD_MAX(exposure.most_bytes, bytes);
    }
    return exposure;
}

const struct sd_snapshot *sd_crash_trees_nearest(const struct sd_crash_trees *crash_trees,
                                                 const struct sd_view *crash_tree,
                                                 uint64_t *distance)
{
    struct sd_histogram held = {0};
    for (size_t i = 0; i < crash_tree->count; i++) {
        if (crash_tree->items[i].attributes.type == SUNDEW_FILE &&
            crash_tree->items[i].first_link == i)
            count_bytes(&held, &crash_tree->items[i].content);
    }
    const struct sd_snapshot *nearest = crash_trees->snapshots.items;
    *distance = UINT64_MAX;
    SD_EACH(snapshot, crash_trees->snapshots) {
        uint64_t lacking = 0;
        for (size_t value = 0; value < SD_COUNT(held.counts); value++)
            lacking += snapshot->bytes.counts[value] -
                       SD_MIN(snapshot->bytes.counts[value], held.counts[value]);
        nearest = lacking < *distance ? snapshot : nearest;
        *distance = SD_MIN(*distance, lacking);
    }
    return nearest;
}

static const char *describe_damage(const struct sd_entry *expected, const struct sd_entry *found,
                                   struct sd_arena *arena)
{
    uint64_t size = expected->content.size;
    uint64_t wrong = 0;
    for (uint64_t i = 0; found && i < SD_MIN(size, found->content.size); i++)
        wrong += sd_content_at(&found->content, i) != sd_content_at(&expected->content, i);
    const char *path = sd_quoted(arena, expected->path);
    if (!found)
        return size ? sd_arena_format(arena, "%s is missing", path) : NULL;
    if (found->content.size < size)
        return sd_arena_format(arena, "%s has %" PRIu64 " of its %" PRIu64 " bytes", path,
                               found->content.size, size);
    if (wrong == 0)
        return NULL;
    return sd_arena_format(arena, "%" PRIu64 " byte%s of %s %s wrong", wrong, sd_plural(wrong),
                           path, wrong == 1 ? "is" : "are");
}

static struct sd_problem judge_bytes(const struct sd_crash_trees *crash_trees,
                                     const struct sd_view *crash_tree, struct sd_arena *arena)
{
    uint64_t distance;
    const struct sd_snapshot *nearest = sd_crash_trees_nearest(crash_trees, crash_tree, &distance);
    if (distance < crash_trees->program->threshold)
        return (struct sd_problem){0};
    struct sd_view expected;
    struct sd_text text = {0};
    size_t damaged = 0;
    sd_tree_view(&crash_trees->trees[nearest->call_count], arena, &expected);
    sd_text_add(&text, "%" PRIu64 " byte%s lost", distance, distance == 1 ? " is" : "s are");
    SD_EACH(entry, expected) {
        const char *damage =
            entry->attributes.type == SUNDEW_FILE
                ? describe_damage(entry, sd_view_find(crash_tree, entry->path), arena)
                : NULL;
        if (damage && damaged++ < NAMED_FILES)
            sd_text_add(&text, "%s%s", damaged == 1 ? ": " : "; ", damage);
    }
    if (damaged > NAMED_FILES)
        sd_text_add(&text, "; %zu more files are damaged", damaged - NAMED_FILES);
    return (struct sd_problem){.kind = SD_DATA_LOSS, .text = sd_text_finish(&text, arena)};
}

/* A copy keeps the order of the files' ages. Those from before the run also have a place among the
 * bystanders, which the others all follow. */
static uint64_t age_of(const struct sd_program *program, const struct sd_view *crash_tree,
                       const struct sd_entry *file)
{
    uint32_t start = sd_stamp_time((uint32_t)program->setup_count);
    if (file->attributes.type != SUNDEW_FILE)
        return 0;
    if (file->attributes.mtime <= start)
        return file->attributes.mtime;
    uint64_t age = UINT64_C(1) + start;
    SD_EACH(other, *crash_tree)
        age += other->attributes.type == SUNDEW_FILE && other->attributes.mtime > start &&
               other->attributes.mtime < file->attributes.mtime;
    return age;
}

XXH128_hash_t sd_crash_tree_name(const struct sd_program *program, const struct sd_view *crash_tree)
{
    static const uint8_t hole[SD_PAGE];
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        abort();
    XXH3_128bits_reset(state);
    SD_EACH(entry, *crash_tree) {
        const uint64_t facts[] = {strlen(entry->path),    entry->first_link,
                                  entry->attributes.type, entry->attributes.mode,
                                  entry->content.size,    age_of(program, crash_tree, entry)};
        XXH3_128bits_update(state, facts, sizeof facts);
        XXH3_128bits_update(state, entry->path, facts[0]);
        for (uint64_t start = 0; start < entry->content.size; start += SD_PAGE) {
            const uint8_t *bytes = entry->content.pages[start / SD_PAGE].bytes;
            XXH3_128bits_update(state, bytes ? bytes : hole,
                                SD_MIN(entry->content.size - start, (uint64_t)SD_PAGE));
        }
    }
    XXH128_hash_t name = XXH3_128bits_digest(state);
    XXH3_freeState(state);
    return name;
}

static const char *check(struct sd_crash_trees *crash_trees, const struct sd_view *crash_tree,
                         struct sd_arena *arena)
{
    struct sd_checker *checker = crash_trees->program->checker;
    assert(checker);
    XXH128_hash_t name = sd_crash_tree_name(crash_trees->program, crash_tree);
    uint32_t known = sd_digest_map_get(&crash_trees->checked, name);
    if (known)
        return crash_trees->objections.items[known - 1];
    const char *objection = sd_arena_string(
        &crash_trees->arena, sd_checker_run(checker, crash_tree, name, crash_trees->stop, arena));
    sd_checker_status(checker, &crash_trees->failure);
    SD_PUSH(crash_trees->objections, objection);
    sd_digest_map_put(&crash_trees->checked, name, (uint32_t)crash_trees->objections.count);
    return objection;
}

struct sd_problem sd_crash_trees_judge(struct sd_crash_trees *crash_trees,
                                       const struct sd_view *crash_tree, bool exited,
                                       struct sd_arena *arena)
{
    /* It lies within calls that stand for one atomic system call, so no real crash leaves it. */
    if (sd_view_find(crash_tree, SD_SPARE_NAME))
        return (struct sd_problem){0};
    if (exited && crash_trees->program->durable) {
        struct sd_difference difference =
            sd_compare(crash_tree, &(struct sd_expected){.view = crash_trees->final},
                       &(struct sd_contract){.compare_modes = crash_trees->compares_modes}, NULL);
        if (difference.kind != SD_SAME)
            return (struct sd_problem){.kind = SD_DURABILITY,
                                       .text = sd_difference_text(arena, &difference)};
    }
    if (!crash_trees->program->check)
        return judge_bytes(crash_trees, crash_tree, arena);
    const char *objection = check(crash_trees, crash_tree, arena);
    return (struct sd_problem){.kind = objection ? SD_CHECK_FAILS : SD_NO_PROBLEM,
                               .text = objection};
}
