/* models/posix/cluster.c: counts and numbers the options of a cluster of effects.
 *
 * The options of a set of undecided effects are the product of those of its connected parts. Within
 * one part, a *pivot* is kept with all that it needs, or else lost with all that needs it. */
#include "models/posix/names.h"

#include <assert.h>

enum {
    EFFORT_LIMIT = 1 << 20, /* In effects visited, for one count. */
    SIZE_LIMIT = 1024       /* Of a cluster that is no chain. */
};

struct counter {
    const struct sd_pending_names *names;
    size_t effort;
    struct sd_map places; /* Of the effects of the latest set: 1 + the index there. */
    struct sd_arena arena;
};

/* Sorted effects, and for each the indexes of those of them that it needs. */
struct set {
    const uint32_t *effects;
    size_t count;
    struct sd_indexes *needs;
};

static struct set make_set(struct counter *counter, const uint32_t *effects, size_t count)
{
    struct set set = {effects, count, SD_NEW(&counter->arena, struct sd_indexes, count)};
    sd_map_clear(&counter->places);
    for (size_t i = 0; i < count; i++) {
        const struct sd_name_effect *effect = &counter->names->effects.items[effects[i]];
        struct sd_indexes *needs = &set.needs[i];
        needs->items = SD_NEW(&counter->arena, uint32_t, effect->need_count);
        for (size_t j = 0; j < effect->need_count; j++) {
            uint32_t place =
                sd_map_get(&counter->places, counter->names->needs.items[effect->first_need + j]);
            if (place)
                needs->items[needs->count++] = place - 1;
        }
        sd_map_put(&counter->places, effects[i], (uint32_t)i + 1);
        counter->effort += 1 + effect->need_count;
    }
    return set;
}

static uint32_t root_of(uint32_t *parents, uint32_t index)
{
    while (parents[index] != index)
        index = parents[index] = parents[parents[index]];
    return index;
}

/* Returns a list for each effect, which is empty unless it stands for a connected part. */
static struct sd_indexes *split(struct counter *counter, const struct set *set)
{
    uint32_t *parents = SD_NEW(&counter->arena, uint32_t, set->count);
    struct sd_indexes *parts = SD_NEW(&counter->arena, struct sd_indexes, set->count);
    for (uint32_t i = 0; i < set->count; i++) {
        parents[i] = i;
        SD_EACH(need, set->needs[i])
            parents[root_of(parents, *need)] = i;
    }
    for (uint32_t i = 0; i < set->count; i++)
        parts[root_of(parents, i)].capacity++;
    for (uint32_t i = 0; i < set->count; i++) {
        struct sd_indexes *part = &parts[root_of(parents, i)];
        if (!part->items)
            part->items = SD_NEW(&counter->arena, uint32_t, part->capacity);
        part->items[part->count++] = set->effects[i];
    }
    return parts;
}

static size_t distance(size_t a, size_t b)
{
    return a < b ? b - a : a - b;
}

/* The effect with the most neighbours, and of those the one in the middle. */
static size_t choose_pivot(struct counter *counter, const struct set *set)
{
    size_t *degrees = SD_NEW(&counter->arena, size_t, set->count);
    for (size_t i = 0; i < set->count; i++) {
        degrees[i] += set->needs[i].count;
        SD_EACH(need, set->needs[i])
            degrees[*need]++;
    }
    size_t pivot = 0;
    for (size_t i = 1; i < set->count; i++) {
        if (degrees[i] > degrees[pivot] ||
            (degrees[i] == degrees[pivot] &&
             distance(i, set->count / 2) < distance(pivot, set->count / 2)))
            pivot = i;
    }
    return pivot;
}

/* Returns the effects that stay undecided. `decided`, unless NULL, receives the others. */
static struct sd_indexes decide(struct counter *counter, const struct set *set, size_t pivot,
                                bool is_kept, struct sd_indexes *decided)
{
    bool *follows = SD_NEW(&counter->arena, bool, set->count);
    struct sd_indexes rest = {.items = SD_NEW(&counter->arena, uint32_t, set->count)};
    follows[pivot] = true;
    for (size_t i = pivot + 1; is_kept && i-- > 0;) {
        SD_EACH(need, set->needs[i])
            follows[*need] |= follows[i];
    }
    for (size_t i = pivot + 1; !is_kept && i < set->count; i++) {
        SD_EACH(need, set->needs[i])
            follows[i] |= follows[*need];
    }
    for (size_t i = 0; i < set->count; i++) {
        if (!follows[i])
            rest.items[rest.count++] = set->effects[i];
        else if (decided)
            SD_PUSH(*decided, set->effects[i]);
    }
    return rest;
}

static void count_any(struct counter *counter, struct sd_indexes effects, mpz_t count);

static void count_connected(struct counter *counter, struct sd_indexes effects, mpz_t count)
{
    if (effects.count <= 2) {
        mpz_set_ui(count, effects.count + 1);
        return;
    }
    const struct set set = make_set(counter, effects.items, effects.count);
    size_t pivot = choose_pivot(counter, &set);
    mpz_t without;
    mpz_init(without);
    count_any(counter, decide(counter, &set, pivot, true, NULL), count);
    count_any(counter, decide(counter, &set, pivot, false, NULL), without);
    mpz_add(count, count, without);
    mpz_clear(without);
}

static void count_any(struct counter *counter, struct sd_indexes effects, mpz_t count)
{
    mpz_set_ui(count, 1);
    if (counter->effort > EFFORT_LIMIT)
        return;
    size_t used = counter->arena.used;
    const struct set set = make_set(counter, effects.items, effects.count);
    const struct sd_indexes *parts = split(counter, &set);
    mpz_t factor;
    mpz_init(factor);
    for (size_t i = 0; i < set.count; i++) {
        count_connected(counter, parts[i], factor);
        mpz_mul(count, count, factor);
    }
    mpz_clear(factor);
    sd_arena_release(&counter->arena, used);
}

static void free_counter(struct counter *counter)
{
    sd_map_free(&counter->places);
    sd_arena_free(&counter->arena);
}

/* Whatever the needs are, each prefix of the effects is an option. */
void sd_cluster_count(const struct sd_pending_names *names, struct sd_cluster *cluster)
{
    cluster->is_exact = cluster->is_chain;
    if (!cluster->is_chain && cluster->effects.count <= SIZE_LIMIT) {
        struct counter counter = {.names = names};
        count_connected(&counter, cluster->effects, cluster->count);
        cluster->is_exact = counter.effort <= EFFORT_LIMIT;
        free_counter(&counter);
    }
    if (cluster->is_chain || !cluster->is_exact)
        mpz_set_ui(cluster->count, cluster->effects.count + 1);
}

/* UINT64_MAX for as many or more. */
static uint64_t count_options(struct counter *counter, struct sd_indexes effects)
{
    mpz_t count;
    mpz_init(count);
    counter->effort = 0;
    count_any(counter, effects, count);
    uint64_t options = mpz_fits_ulong_p(count) ? mpz_get_ui(count) : UINT64_MAX;
    mpz_clear(count);
    return options;
}

/* Within a part, the options that keep the pivot come first. */
static void list_losses(struct counter *counter, struct sd_indexes effects, uint64_t option,
                        struct sd_indexes *lost)
{
    const struct set whole = make_set(counter, effects.items, effects.count);
    const struct sd_indexes *parts = split(counter, &whole);
    for (size_t i = 0; i < whole.count && option > 0; i++) {
        uint64_t options = count_options(counter, parts[i]);
        uint64_t own = option % options;
        option /= options;
        if (own == 0)
            continue;
        const struct set set = make_set(counter, parts[i].items, parts[i].count);
        size_t pivot = choose_pivot(counter, &set);
        struct sd_indexes rest = decide(counter, &set, pivot, true, NULL);
        uint64_t keeping = count_options(counter, rest);
        if (own >= keeping) {
            own -= keeping;
            rest = decide(counter, &set, pivot, false, lost);
        }
        list_losses(counter, rest, own, lost);
    }
}

void sd_cluster_losses(const struct sd_pending_names *names, const struct sd_cluster *cluster,
                       uint64_t option, struct sd_indexes *lost)
{
    assert(cluster->is_counted && mpz_cmp_ui(cluster->count, option) > 0);
    if (cluster->is_chain || !cluster->is_exact) {
        for (size_t i = cluster->effects.count - option; i < cluster->effects.count; i++)
            SD_PUSH(*lost, cluster->effects.items[i]);
        return;
    }
    struct counter counter = {.names = names};
    list_losses(&counter, cluster->effects, option, lost);
    free_counter(&counter);
}
