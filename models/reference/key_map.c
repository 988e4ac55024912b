#include "models/reference/key_map.h"

#include "base/map.h"
#include "models/reference/keys.h"

#include <assert.h>
#include <string.h>

const struct sd_key_value sd_no_value = {.is_absent = true};

/* ---- Maps ---- */

static int compare_keys(const char *a, const char *b)
{
    if (a == b)
        return 0;
    size_t a_size = strlen(a);
    size_t b_size = strlen(b);
    if (a_size != b_size)
        return a_size < b_size ? -1 : 1;
    return strcmp(a, b);
}

/* Of the first entry that is not below the key. */
static size_t index_of(const struct sd_key_map *map, const char *key)
{
    size_t low = 0;
    for (size_t high = map->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(map->items[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool lists_at(const struct sd_key_map *map, size_t index, const char *key)
{
    return index < map->count && compare_keys(map->items[index].key, key) == 0;
}

const struct sd_key_value *sd_key_map_find(const struct sd_key_map *map, const char *key)
{
    size_t index = index_of(map, key);
    return lists_at(map, index, key) ? map->items[index].value : &sd_no_value;
}

static struct sd_key_map with_entry(struct sd_key_map map, struct sd_key_entry entry,
                                    struct sd_arena *arena)
{
    size_t index = index_of(&map, entry.key);
    size_t replaced = lists_at(&map, index, entry.key);
    struct sd_key_map result = {.count = map.count + 1 - replaced};
    result.items = sd_arena_take(arena, result.count * sizeof entry);
    for (size_t i = 0; i < index; i++)
        result.items[i] = map.items[i];
    result.items[index] = entry;
    for (size_t i = index + 1; i < result.count; i++)
        result.items[i] = map.items[i - 1 + replaced];
    return result;
}

bool sd_key_value_is_among(const struct sd_key_value *value, const struct sd_key_value *allowed)
{
    for (; allowed; allowed = allowed->other) {
        if (value->is_absent == allowed->is_absent && value->size == allowed->size &&
            (value->size == 0 || value->bytes == allowed->bytes ||
             memcmp(value->bytes, allowed->bytes, value->size) == 0))
            return true;
    }
    return false;
}

const struct sd_key_entry *sd_key_map_differs(const struct sd_key_map *found,
                                              const struct sd_key_map *allowed)
{
    size_t next = 0;
    SD_EACH(entry, *found) {
        const struct sd_key_value *values = &sd_no_value;
        if (lists_at(allowed, next, entry->key))
            values = allowed->items[next++].value;
        if (!sd_key_value_is_among(entry->value, values))
            return entry;
    }
    assert(next == allowed->count);
    return NULL;
}

/* The values of both lists. The first of `first` stays first. */
static const struct sd_key_value *either(const struct sd_key_value *first,
                                         const struct sd_key_value *second, struct sd_arena *arena)
{
    if (!first || first == second)
        return second;
    const struct sd_key_value *rest = either(first->other, second, arena);
    struct sd_key_value *head = sd_arena_copy(arena, first, sizeof *first);
    head->other = rest;
    return head;
}

/* ---- The reference ---- */

static const struct sd_key_maps *list_of(struct sd_key_map map, const struct sd_key_maps *older,
                                         struct sd_arena *arena)
{
    const struct sd_key_maps maps = {.map = map, .older = older};
    return sd_arena_copy(arena, &maps, sizeof maps);
}

void sd_key_reference_adopt(struct sd_key_reference *reference, struct sd_key_map map,
                            struct sd_arena *arena)
{
    reference->live = map;
    reference->during = reference->after = list_of(map, NULL, arena);
    reference->obliges = reference->has_uncommitted = reference->is_collected = false;
    reference->is_degraded = false;
}

void sd_key_reference_name(struct sd_key_reference *reference, const char *key,
                           struct sd_arena *arena)
{
    if (lists_at(&reference->live, index_of(&reference->live, key), key))
        return;
    assert(!reference->is_scratch);
    const struct sd_key_entry entry = {.key = sd_arena_string(arena, key), .value = &sd_no_value};
    reference->live = with_entry(reference->live, entry, arena);
}

void sd_key_reference_doubt(struct sd_key_reference *reference, struct sd_arena *arena)
{
    struct sd_key_map live = {.items = SD_KEEP(arena, reference->live),
                              .count = reference->live.count};
    for (const struct sd_key_maps *maps = reference->during; maps; maps = maps->older) {
        SD_EACH(entry, live) {
            const struct sd_key_value *value = sd_key_map_find(&maps->map, entry->key);
            for (; value; value = value->other) {
                struct sd_key_value one = *value;
                one.other = NULL;
                if (!sd_key_value_is_among(&one, entry->value))
                    entry->value =
                        either(entry->value, sd_arena_copy(arena, &one, sizeof one), arena);
            }
        }
    }
    reference->live = live;
}

static const struct sd_key_value *value_of(const struct sd_call *step, struct sd_arena *arena)
{
    if (step->op == SD_DELETE)
        return &sd_no_value;
    uint8_t *bytes = sd_arena_take(arena, step->length);
    sd_put_value(step, bytes);
    const struct sd_key_value value = {.bytes = bytes, .size = step->length};
    return sd_arena_copy(arena, &value, sizeof value);
}

/* KV2: what a crash may leave once `live` has this entry, which no commit has followed. */
static const struct sd_key_maps *add_change(const struct sd_key_reference *reference,
                                            struct sd_key_entry entry, struct sd_arena *arena)
{
    const struct sd_key_maps *before = reference->after;
    if (reference->durability == SUNDEW_DURABLE_TOGETHER)
        return before;
    if (reference->durability != SUNDEW_DURABLE_AT_COMMIT)
        return list_of(reference->live, before, arena);
    entry.value = either(entry.value, sd_key_map_find(&before->map, entry.key), arena);
    return list_of(with_entry(before->map, entry, arena), before->older, arena);
}

static void change(struct sd_key_reference *reference, const struct sd_call *step,
                   struct sd_arena *arena)
{
    struct sd_key_map *live = &reference->live;
    size_t index = index_of(live, step->target);
    if (!lists_at(live, index, step->target))
        return; /* A delete of a key that was never put. */
    const struct sd_key_entry entry = {.key = live->items[index].key,
                                       .value = value_of(step, arena)};
    reference->last_key = entry.key;
    reference->is_collected = false;
    reference->has_uncommitted = reference->durability != SUNDEW_DURABLE_ON_RETURN;
    if (reference->is_scratch) {
        live->items[index] = entry;
        return;
    }
    *live = with_entry(*live, entry, arena);
    reference->during = reference->after = add_change(reference, entry, arena);
}

static void make_durable(struct sd_key_reference *reference, struct sd_arena *arena)
{
    reference->has_uncommitted = false;
    if (reference->is_scratch)
        return;
    reference->after = list_of(reference->live, NULL, arena);
    reference->obliges = true;
}

void sd_key_reference_advance(struct sd_key_reference *reference, const struct sd_call *step,
                              enum sd_key_result result, struct sd_arena *arena)
{
    bool edits = step->op == SD_PUT || step->op == SD_DELETE;
    bool is_immediate = reference->durability == SUNDEW_DURABLE_ON_RETURN;
    bool commits = is_immediate ? edits : step->op == SD_COMMIT && reference->has_uncommitted;
    reference->during = reference->after;
    reference->obliges = false;
    reference->is_collected |= step->op == SD_COLLECT;
    if (step->op == SD_PUT)
        sd_key_reference_name(reference, step->target, arena);
    if (result == SD_KEY_REFUSED) /* KV1 */
        return;
    if (edits)
        change(reference, step, arena);
    if (commits && reference->durability == SUNDEW_DURABLE_TOGETHER && !reference->is_scratch)
        reference->during = reference->after = list_of(reference->live, reference->after, arena);
    if (result == SD_KEY_FAILED) /* KV3 */
        sd_key_reference_doubt(reference, arena);
    if (commits && (result == SD_KEY_DONE || is_immediate))
        make_durable(reference, arena);
}

/* ---- Moving ---- */

/* Maps share their keys and values, and go on doing so. */
struct mover {
    struct sd_arena *arena;
    struct sd_map known; /* An old address to 1 + the index of its copy. */
    SD_VEC(void *) copies;
};

static void *moved(struct mover *mover, const void *old, size_t size, bool *is_new)
{
    uint32_t known = sd_map_get(&mover->known, (uintptr_t)old);
    assert(known <= mover->copies.count);
    *is_new = known == 0;
    if (known)
        return mover->copies.items[known - 1];
    SD_PUSH(mover->copies, sd_arena_copy(mover->arena, old, size));
    sd_map_put(&mover->known, (uintptr_t)old, (uint32_t)mover->copies.count);
    return SD_LAST(mover->copies);
}

static const char *move_key(struct mover *mover, const char *key)
{
    return key ? moved(mover, key, strlen(key) + 1, &(bool){false}) : NULL;
}

static const struct sd_key_value *move_values(struct mover *mover, const struct sd_key_value *first)
{
    bool is_new = true;
    for (const struct sd_key_value **link = &first; *link && is_new;) {
        struct sd_key_value *value = moved(mover, *link, sizeof *value, &is_new);
        if (is_new && value->size > 0)
            value->bytes = moved(mover, value->bytes, value->size, &(bool){false});
        *link = value;
        link = &value->other;
    }
    return first;
}

static struct sd_key_map move_map(struct mover *mover, struct sd_key_map map)
{
    map.items = SD_KEEP(mover->arena, map);
    SD_EACH(entry, map)
        *entry = (struct sd_key_entry){.key = move_key(mover, entry->key),
                                       .value = move_values(mover, entry->value)};
    return map;
}

void sd_key_reference_move(struct sd_key_reference *reference, struct sd_arena *arena)
{
    struct mover mover = {.arena = arena};
    reference->live = move_map(&mover, reference->live);
    reference->last_key = move_key(&mover, reference->last_key);
    for (const struct sd_key_maps **link = &reference->after; *link;) {
        struct sd_key_maps *maps = sd_arena_copy(arena, *link, sizeof *maps);
        maps->map = move_map(&mover, maps->map);
        *link = maps;
        link = &maps->older;
    }
    reference->during = reference->after;
    sd_map_free(&mover.known);
    free(mover.copies.items);
}
