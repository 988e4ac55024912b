#include "models/posix/names.h"

#include <assert.h>
#include <string.h>

static int compare_numbers(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

static void sort(struct sd_indexes *numbers)
{
    if (numbers->count > 1)
        qsort(numbers->items, numbers->count, sizeof *numbers->items, compare_numbers);
}

static struct sd_indexes needs_of(const struct sd_pending_names *names, uint32_t effect)
{
    const struct sd_name_effect *own = &names->effects.items[effect];
    return (struct sd_indexes){own->need_count ? names->needs.items + own->first_need : NULL,
                               own->need_count, 0};
}

/* ---- Clusters ---- */

static void swap_clusters(struct sd_pending_names *names, size_t a, size_t b)
{
    struct sd_cluster **clusters = names->clusters.items;
    struct sd_cluster *first = clusters[a];
    clusters[a] = clusters[b];
    clusters[b] = first;
    clusters[a]->place = a;
    clusters[b]->place = b;
}

static void uncount(struct sd_pending_names *names, struct sd_cluster *cluster)
{
    if (!cluster->is_counted)
        return;
    mpz_divexact(names->product, names->product, cluster->count);
    names->inexact -= !cluster->is_exact;
    cluster->is_counted = false;
    swap_clusters(names, cluster->place, --names->counted);
}

static void remove_cluster(struct sd_pending_names *names, struct sd_cluster *cluster)
{
    uncount(names, cluster);
    swap_clusters(names, cluster->place, names->clusters.count - 1);
    names->clusters.count--;
    mpz_clear(cluster->count);
    free(cluster->effects.items);
    free(cluster);
}

static struct sd_cluster *new_cluster(struct sd_pending_names *names)
{
    struct sd_cluster *cluster = sd_alloc(sizeof *cluster);
    cluster->place = names->clusters.count;
    cluster->is_chain = true;
    mpz_init(cluster->count);
    SD_PUSH(names->clusters, cluster);
    return cluster;
}

/* Leaves the larger of the two, which it returns. */
static struct sd_cluster *merge(struct sd_pending_names *names, struct sd_cluster *a,
                                struct sd_cluster *b)
{
    struct sd_cluster *large = a->effects.count < b->effects.count ? b : a;
    struct sd_cluster *small = large == a ? b : a;
    size_t own = large->effects.count;
    SD_RESIZE(large->effects, own + small->effects.count);
    uint32_t *items = large->effects.items;
    for (size_t left = small->effects.count; left > 0; left--) { /* NAMES2 */
        uint32_t effect = small->effects.items[left - 1];
        for (; own > 0 && items[own - 1] > effect; own--)
            items[own + left - 1] = items[own - 1];
        items[own + left - 1] = effect;
        names->effects.items[effect].cluster = large;
    }
    large->is_chain = false;
    remove_cluster(names, small);
    return large;
}

/* No later effect is in any cluster that it joins. */
static void join(struct sd_pending_names *names, uint32_t effect)
{
    struct sd_cluster *cluster = NULL;
    uint32_t latest = 0;
    const struct sd_indexes needs = needs_of(names, effect);
    SD_EACH(need, needs) {
        struct sd_cluster *other = names->effects.items[*need].cluster;
        if (!other)
            continue;
        latest = SD_MAX(latest, *need);
        cluster = cluster && other != cluster ? merge(names, cluster, other) : other;
    }
    if (cluster)
        cluster->is_chain = cluster->is_chain && SD_LAST(cluster->effects) == latest;
    else
        cluster = new_cluster(names);
    uncount(names, cluster);
    SD_PUSH(cluster->effects, effect);
    names->effects.items[effect].cluster = cluster;
}

void sd_names_count(struct sd_pending_names *names)
{
    for (; names->counted < names->clusters.count; names->counted++) {
        struct sd_cluster *cluster = names->clusters.items[names->counted];
        sd_cluster_count(names, cluster);
        cluster->is_counted = true;
        names->inexact += !cluster->is_exact;
        mpz_mul(names->product, names->product, cluster->count);
    }
}

/* ---- Effects ---- */

void sd_names_init(struct sd_pending_names *names, const struct sd_changes *changes,
                   bool is_ordered)
{
    *names = (struct sd_pending_names){
        .changes = changes,
        .is_ordered = is_ordered,
        .by_call = sd_alloc((changes->program->calls.count + 1) * sizeof *names->by_call),
        .by_slot = sd_alloc((changes->slots.count + 1) * sizeof *names->by_slot),
        .by_directory = sd_alloc(changes->nodes.count * sizeof *names->by_directory),
        .parents = sd_alloc(changes->nodes.count * sizeof *names->parents)};
    mpz_init_set_ui(names->product, 1);
}

void sd_names_free(struct sd_pending_names *names)
{
    SD_EACH(cluster, names->clusters) {
        mpz_clear((*cluster)->count);
        free((*cluster)->effects.items);
        free(*cluster);
    }
    for (size_t node = 0; node < names->changes->nodes.count; node++)
        free(names->by_directory[node].items);
    mpz_clear(names->product);
    free(names->clusters.items);
    free(names->effects.items);
    free(names->needs.items);
    free(names->by_call);
    free(names->by_slot);
    free(names->by_directory);
    free(names->parents);
}

void sd_names_follow(struct sd_pending_names *names, const struct sd_change *change)
{
    SD_EACH(name, change->names) {
        if (name->after != SD_NO_NODE)
            names->parents[name->after] = names->changes->slots.items[name->slot].directory;
    }
}

/* Takes 1 + an effect, or 0. */
static void need(struct sd_pending_names *names, uint32_t effect)
{
    if (effect && names->effects.items[effect - 1].cluster)
        SD_PUSH(names->needs, effect - 1);
}

static bool is_directory(const struct sd_pending_names *names, uint32_t node)
{
    return node != SD_NO_NODE && names->changes->nodes.items[node].type == SUNDEW_DIRECTORY;
}

static bool is_kept(const struct sd_change *change, uint32_t node)
{
    SD_EACH(name, change->names) {
        if (name->after == node)
            return true;
    }
    return false;
}

/* POSIX7. Returns whether the change moves a directory. */
static bool list_needs(struct sd_pending_names *names, const struct sd_change *change)
{
    const struct sd_changes *changes = names->changes;
    bool is_rename = change->names.count == 2;
    bool moves_directory = false;
    SD_EACH(name, change->names) {
        need(names, names->by_slot[name->slot]);
        if (is_directory(names, name->before) && !is_kept(change, name->before)) {
            SD_EACH(inner, names->by_directory[name->before])
                need(names, *inner + 1);
        }
        if (!is_rename || name->after == SD_NO_NODE)
            continue;
        for (uint32_t above = changes->slots.items[name->slot].directory; above != SD_ROOT_NODE;
             above = names->parents[above])
            need(names, names->by_call[changes->nodes.items[above].call]);
        moves_directory = moves_directory || is_directory(names, name->after);
    }
    if (moves_directory)
        need(names, names->last_move);
    return moves_directory;
}

void sd_names_add(struct sd_pending_names *names, const struct sd_change *change, size_t call)
{
    uint32_t effect = (uint32_t)names->effects.count;
    size_t first_need = names->needs.count;
    if (names->is_ordered)
        need(names, effect);
    else if (list_needs(names, change))
        names->last_move = effect + 1;
    SD_PUSH(names->effects,
            (struct sd_name_effect){.change = *change,
                                    .call = (uint32_t)call,
                                    .first_need = (uint32_t)first_need,
                                    .need_count = (uint32_t)(names->needs.count - first_need)});
    names->by_call[call] = effect + 1;
    SD_EACH(name, change->names) {
        struct sd_indexes *beside =
            &names->by_directory[names->changes->slots.items[name->slot].directory];
        names->by_slot[name->slot] = effect + 1;
        if (beside->count == 0 || SD_LAST(*beside) != effect)
            SD_PUSH(*beside, effect);
    }
    join(names, effect);
}

void sd_names_list(struct sd_pending_names *names, uint32_t directory, struct sd_indexes *effects)
{
    if (directory == SD_NO_NODE) {
        SD_EACH(cluster, names->clusters) {
            SD_EACH(effect, (*cluster)->effects)
                SD_PUSH(*effects, *effect);
        }
        sort(effects);
        return;
    }
    struct sd_indexes *own = &names->by_directory[directory];
    size_t kept = 0;
    SD_EACH(effect, *own) {
        if (!names->effects.items[*effect].cluster)
            continue;
        own->items[kept++] = *effect;
        SD_PUSH(*effects, *effect);
    }
    own->count = kept;
}

/* Marks the listed effects and no others, and drops repeats. */
static void mark_all(struct sd_pending_names *names, struct sd_indexes *effects)
{
    size_t kept = 0;
    names->mark++;
    SD_EACH(effect, *effects) {
        if (names->effects.items[*effect].mark != names->mark)
            effects->items[kept++] = *effect;
        names->effects.items[*effect].mark = names->mark;
    }
    effects->count = kept;
}

void sd_names_add_needs(struct sd_pending_names *names, struct sd_indexes *effects)
{
    mark_all(names, effects);
    for (size_t i = 0; i < effects->count; i++) {
        const struct sd_indexes needs = needs_of(names, effects->items[i]);
        SD_EACH(need, needs) {
            struct sd_name_effect *needed = &names->effects.items[*need];
            if (needed->cluster && needed->mark != names->mark)
                SD_PUSH(*effects, *need);
            needed->mark = names->mark;
        }
    }
    sort(effects);
}

static void add_dependents_of(struct sd_pending_names *names, uint32_t first,
                              struct sd_indexes *effects)
{
    const struct sd_indexes *all = &names->effects.items[first].cluster->effects;
    const uint32_t *own = bsearch(&first, all->items, all->count, sizeof first, compare_numbers);
    for (const uint32_t *later = own + 1; later < all->items + all->count; later++) {
        const struct sd_indexes needs = needs_of(names, *later);
        SD_EACH(need, needs) {
            if (names->effects.items[*need].mark != names->mark ||
                names->effects.items[*later].mark == names->mark)
                continue;
            names->effects.items[*later].mark = names->mark;
            SD_PUSH(*effects, *later);
        }
    }
}

void sd_names_add_dependents(struct sd_pending_names *names, struct sd_indexes *effects)
{
    struct sd_map done = {0};
    mark_all(names, effects);
    sort(effects);
    for (size_t i = 0, count = effects->count; i < count; i++) {
        uint32_t effect = effects->items[i];
        if (!sd_map_put(&done, names->effects.items[effect].cluster->place, 1))
            add_dependents_of(names, effect, effects);
    }
    sd_map_free(&done);
    sort(effects);
}

void sd_names_make_durable(struct sd_pending_names *names, const struct sd_indexes *effects)
{
    struct sd_indexes loose = {0};
    names->mark++;
    SD_EACH(effect, *effects)
        names->effects.items[*effect].mark = names->mark;
    SD_EACH(effect, *effects) {
        struct sd_cluster *cluster = names->effects.items[*effect].cluster;
        if (!cluster)
            continue;
        SD_EACH(member, cluster->effects) {
            names->effects.items[*member].cluster = NULL;
            if (names->effects.items[*member].mark != names->mark)
                SD_PUSH(loose, *member);
        }
        remove_cluster(names, cluster);
    }
    sort(&loose);
    SD_EACH(effect, loose)
        join(names, *effect);
    free(loose.items);
}
