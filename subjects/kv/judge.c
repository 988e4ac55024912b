/* subjects/kv/judge.c: a map is allowed if the reference says so (KV1-KV3). */
#include "subjects/kv/binding.h"

#include "oracle/codes.h"
#include "oracle/shown_bytes.h"

#include <assert.h>
#include <string.h>
#include <xxhash.h>

enum {
    MAP_LIMIT = 3 /* Of those that a finding shows as allowed. */
};

/* Without a crash, the result points to `live`. */
static const struct sd_key_maps *allowed_at(const struct sd_position *position,
                                            const struct sd_kv_outcome *outcome,
                                            struct sd_key_maps *live)
{
    const struct sd_key_reference *reference = position->reference;
    if (position->occasion == SD_CRASH_WITHIN_STEP)
        return reference->during;
    if (position->occasion == SD_CRASH_AFTER_STEP || outcome->lacks_commit)
        return reference->after;
    *live = (struct sd_key_maps){.map = reference->live};
    return live;
}

static struct sd_kv_difference difference_from(const struct sd_key_entry *entry,
                                               const struct sd_key_map *map, struct sd_arena *arena)
{
    return sd_kv_difference(entry, sd_key_map_find(map, entry->key), arena);
}

/* The first entry that every map rules out, or NULL. */
static const struct sd_key_entry *find_impossible(const struct sd_key_map *found,
                                                  const struct sd_key_maps *allowed)
{
    SD_EACH(entry, *found) {
        const struct sd_key_maps *maps = allowed;
        while (maps &&
               !sd_key_value_is_among(entry->value, sd_key_map_find(&maps->map, entry->key)))
            maps = maps->older;
        if (!maps)
            return entry;
    }
    return NULL;
}

static struct sd_problem object(enum sd_kind kind, const struct sd_position *position,
                                const struct sd_key_map *found, const struct sd_key_maps *allowed,
                                struct sd_arena *arena)
{
    assert(allowed);
    const struct sd_key_entry *entry = find_impossible(found, allowed);
    if (!entry)
        return sd_problem(
            arena, kind, "mixed-keys", "some uncommitted calls have taken effect, but %s",
            difference_from(sd_key_map_differs(found, &allowed->map), &allowed->map, arena).text);
    /* A value that is not the new one is best described by the one that it nearly is. */
    const struct sd_key_maps *nearest = allowed;
    while (sd_key_map_find(&nearest->map, entry->key)->is_absent && nearest->older)
        nearest = nearest->older;
    struct sd_kv_difference difference = difference_from(entry, &nearest->map, arena);
    const struct sd_call *call = position->call;
    bool is_own = sd_op_is(call->op, SD_NAMES_KEY) && strcmp(call->target, entry->key) == 0;
    struct sd_problem problem =
        sd_problem(arena, kind, is_own ? "own-key" : "other-key", "%s", difference.text);
    problem.detail = difference.name;
    problem.shape += sd_code_of(SD_DIFFERENCE_NAMES, difference.name);
    return problem;
}

static struct sd_problem judge(void *state, const struct sd_position *position, const void *opaque,
                               struct sd_space *space, struct sd_arena *arena)
{
    static const enum sd_kind kinds[] = {[SD_WHILE_RUNNING] = SD_TREE,
                                         [SD_AFTER_RESTART] = SD_REMOUNTED_TREE,
                                         [SD_CRASH_WITHIN_STEP] = SD_ATOMICITY,
                                         [SD_CRASH_AFTER_STEP] = SD_DURABILITY};
    (void)state, (void)space; /* Reading has decided every byte. */
    const struct sd_kv_outcome *outcome = opaque;
    if (outcome->early.kind)
        return outcome->early;
    struct sd_key_maps live;
    const struct sd_key_maps *allowed = allowed_at(position, outcome, &live);
    for (const struct sd_key_maps *maps = allowed; maps; maps = maps->older) {
        if (!sd_key_map_differs(&outcome->found, &maps->map))
            return outcome->late;
    }
    return object(kinds[position->occasion], position, &outcome->found, allowed, arena);
}

static bool promises(void *state, const void *reference, const struct sd_call *step)
{
    (void)state, (void)step;
    return ((const struct sd_key_reference *)reference)->obliges;
}

static const char *contrast(void *state, const void *outcome, const void *other,
                            struct sd_arena *arena)
{
    (void)state;
    const struct sd_kv_outcome *found = outcome;
    const struct sd_kv_outcome *wanted = other;
    if (found->early.kind || wanted->early.kind)
        return NULL;
    SD_EACH(entry, found->found) {
        if (!sd_key_value_is_among(entry->value, sd_key_map_find(&wanted->found, entry->key)))
            return sd_printable(arena, difference_from(entry, &wanted->found, arena).text);
    }
    return NULL;
}

/* ---- Showing maps, each as a tree of one level ---- */

static const char *describe_values(const struct sd_key_value *value, struct sd_arena *arena)
{
    const char *first = sd_kv_value_text(value, arena);
    if (!value->other)
        return first;
    return sd_arena_format(arena, "%s or %s%s", first, sd_kv_value_text(value->other, arena),
                           value->other->other ? " or older" : "");
}

static struct sd_shown_tree show_map(const char *title, const struct sd_key_map *map,
                                     struct sd_arena *arena)
{
    struct sd_shown_tree tree = {.title = title,
                                 .difference = "",
                                 .items = SD_NEW(arena, struct sd_shown_entry, map->count + 1)};
    tree.items[tree.count++] = (struct sd_shown_entry){.path = "keys", .detail = ""};
    SD_EACH(entry, *map) {
        if (!entry->value->is_absent || entry->value->other)
            tree.items[tree.count++] =
                (struct sd_shown_entry){.path = sd_printable(arena, entry->key),
                                        .detail = describe_values(entry->value, arena)};
    }
    return tree;
}

static void mark(struct sd_shown_tree *tree, const char *shown_key)
{
    for (size_t i = 1; i < tree->count; i++)
        tree->items[i].differs |= strcmp(tree->items[i].path, shown_key) == 0;
}

static void show_value(struct sd_shown_tree *tree, const struct sd_key_entry *found,
                       const struct sd_key_value *allowed, struct sd_arena *arena)
{
    if (found->value->is_absent || allowed->is_absent)
        return;
    const struct sd_content wanted = sd_content_of(arena, allowed->bytes, allowed->size);
    const struct sd_content own = sd_content_of(arena, found->value->bytes, found->value->size);
    sd_show_bytes(tree, found->key, &wanted, &own, 0, arena);
}

/* `age` counts the allowed maps that are newer. */
static const char *title_of(const struct sd_position *position, size_t age, const char *call,
                            struct sd_arena *arena)
{
    const struct sd_key_reference *reference = position->reference;
    bool is_committed = reference->durability == SUNDEW_DURABLE_TOGETHER &&
                        reference->has_uncommitted && sd_is_crash(position->occasion);
    if (is_committed)
        return "at the last commit";
    if (age > 1)
        return "earlier";
    return sd_arena_format(arena, "%s %s", age ? "before" : "after", call);
}

static void show(void *state, const struct sd_position *position, const void *opaque,
                 struct sd_finding *finding, struct sd_arena *arena)
{
    (void)state;
    const struct sd_kv_outcome *outcome = opaque;
    const struct sd_key_map *found = outcome->early.kind ? NULL : &outcome->found;
    bool has_crashed = sd_is_crash(position->occasion);
    if (!found && !has_crashed)
        return;
    if (found)
        finding->recovered = show_map(has_crashed ? "recovered" : "found", found, arena);
    struct sd_key_maps live;
    const struct sd_key_maps *shown[MAP_LIMIT];
    size_t count = 0;
    for (const struct sd_key_maps *maps = allowed_at(position, outcome, &live);
         maps && count < MAP_LIMIT; maps = maps->older)
        shown[count++] = maps;
    finding->allowed.items = SD_NEW(arena, struct sd_shown_tree, count);
    const char *call = position->is_later_step ? sd_op_name(position->call->op) : finding->call;
    for (size_t age = count; age-- > 0;) {
        const struct sd_key_map *map = &shown[age]->map;
        struct sd_shown_tree *tree = &finding->allowed.items[finding->allowed.count++];
        *tree = show_map(title_of(position, age, call, arena), map, arena);
        const struct sd_key_entry *entry = found ? sd_key_map_differs(found, map) : NULL;
        if (!entry)
            continue;
        tree->difference = sd_printable(arena, difference_from(entry, map, arena).text);
        /* Its key and its kind, which the maps as they are shown may not tell apart. */
        const char *name = difference_from(entry, map, arena).name;
        finding->clues.flaw =
            (struct sd_flaw){.kind = 1,
                             .offset = XXH3_64bits(entry->key, strlen(entry->key)),
                             .found = sd_code_of(SD_DIFFERENCE_NAMES, name)};
        mark(tree, sd_printable(arena, entry->key));
        mark(&finding->recovered, sd_printable(arena, entry->key));
        show_value(tree, entry, sd_key_map_find(map, entry->key), arena);
    }
}

const struct sd_judge sd_kv_judge = {.judge = judge,
                                     .promises = promises,
                                     .grouping = SD_BY_CAUSE,
                                     .contrast = contrast,
                                     .show = show};
