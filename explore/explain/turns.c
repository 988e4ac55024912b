#include "explore/explain/turns.h"

#include <string.h>

enum {
    TRACED_LIMIT = 1 << 20,
    PARTING_LIMIT = 1000,
    NEAR = 6, /* Steps from a load to a branch that it is taken to feed. */
    GENERIC_STACKS = 4,
    BRANCH_LIMIT = 3,
    LOAD_LIMIT = 5,
    STORE_LIMIT = 2, /* For each of: recovery, the probe, the other recovery. */
    UNREAD_LIMIT = 2
};

static int compare_offsets(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first;
    uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static bool is_shown_store(const struct sd_event *event)
{
    return sd_is_store(event) && !sd_is_hidden_store(event);
}

void sd_trace_stores(const struct sd_event *events, size_t first, size_t end,
                     struct sd_traced_bytes *traced)
{
    for (size_t i = end; i-- > first;) {
        const struct sd_event *store = &events[i];
        for (size_t j = 0; is_shown_store(store) && j < store->size && traced->count < TRACED_LIMIT;
             j++)
            SD_PUSH(*traced, store->offset + j);
    }
    if (traced->count == 0)
        return;
    qsort(traced->items, traced->count, sizeof *traced->items, compare_offsets);
    size_t kept = 1;
    for (size_t i = 1; i < traced->count; i++) {
        if (traced->items[i] != traced->items[kept - 1])
            traced->items[kept++] = traced->items[i];
    }
    traced->count = kept;
}

struct picker {
    const struct sd_comparison *in;
    struct sd_turns *turns;
    struct sd_partings partings;
    size_t end; /* The position from which nothing bears on the failure. */
    size_t load_count;
    size_t chain; /* The first partings, if each follows hard on the last, as when an error is
                     passed up. */
};

static size_t find_end(const struct sd_trail *trail, bool has_probe)
{
    SD_EACH(entry, trail->entries) {
        /* A boot may run constructors before anything is logged. */
        if (!has_probe && entry->is_probe && entry > trail->entries.items && !entry[-1].is_probe)
            return entry->position;
    }
    return trail->steps.count + 1;
}

/* ---- Loads ---- */

bool sd_load_differs(const struct sd_comparison *comparison, const struct sd_trail_load *load)
{
    return comparison->other && memcmp(comparison->own->values + load->first,
                                       comparison->other->values + load->first, load->size) != 0;
}

static bool overlaps(uint64_t offset, size_t size, uint64_t other, size_t other_size)
{
    return offset < other + other_size && other < offset + size;
}

static bool changes(const struct sd_event *store, uint64_t offset, size_t size)
{
    uint64_t end = SD_MIN(offset + size, store->offset + store->size);
    for (uint64_t byte = SD_MAX(offset, store->offset); byte < end; byte++) {
        if (store->before[byte - store->offset] != store->after[byte - store->offset])
            return true;
    }
    return false;
}

static enum sd_fate fate_within(const struct sd_cut *cut, const struct sd_event *events,
                                size_t event, uint64_t offset, size_t size)
{
    bool has_old = false;
    bool has_new = false;
    for (size_t i = 0; i < cut->count; i++) {
        const struct sd_piece *piece = &cut->pieces[i];
        if (piece->event != event || !overlaps(piece->offset, piece->size, offset, size))
            continue;
        uint64_t start = SD_MAX(offset, piece->offset);
        if (!piece->is_torn && !changes(&events[event], start,
                                        SD_MIN(offset + size, piece->offset + piece->size) - start))
            continue;
        has_old = has_old || !cut->persisted[i];
        has_new = has_new || cut->persisted[i] || piece->is_torn;
    }
    if (!has_old)
        return SD_PERSISTED;
    return has_new ? SD_TORN : SD_LOST;
}

/* The newest store that changes the bytes, unless an older one is a culprit. */
static struct sd_writer writer_of(const struct sd_comparison *in, const struct sd_trail_load *load)
{
    uint64_t offset = in->own->traced->items[load->first];
    struct sd_writer writer = {0};
    for (size_t i = in->cut->point; i-- > 0;) {
        if (!is_shown_store(&in->events[i]) || !changes(&in->events[i], offset, load->size))
            continue;
        bool is_culprit = sd_culprit_within(in->culprits, i, i + 1);
        if (!writer.fate || is_culprit)
            writer = (struct sd_writer){i, fate_within(in->cut, in->events, i, offset, load->size)};
        if (is_culprit || (writer.fate == SD_PERSISTED && load->size <= SD_WORD))
            break;
    }
    return writer;
}

/* One row stands for all the loads of one instruction from one store. */
static bool add_load(struct picker *picker, const struct sd_trail_load *load)
{
    const struct sd_call_site *sites = picker->in->own->sites.items;
    struct sd_writer writer = writer_of(picker->in, load);
    SD_EACH(turn, *picker->turns) {
        if (turn->load && sites[turn->load->site].frames[0] == sites[load->site].frames[0] &&
            turn->writer.event == writer.event)
            return false;
    }
    picker->load_count++;
    SD_PUSH(*picker->turns,
            (struct sd_turn){
                .kind = SD_LOAD_TURN, .position = load->position, .load = load, .writer = writer});
    return true;
}

/* How many of the trail's loads are at this position or before. */
static size_t count_loads(const struct sd_trail *trail, size_t position)
{
    size_t low = 0;
    for (size_t high = trail->loads.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (trail->loads.items[middle].position <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last load of differing bytes, at most `reach` steps before the position. Or NULL. */
static const struct sd_trail_load *load_before(const struct sd_comparison *in,
                                               const struct sd_trail *trail, size_t position,
                                               size_t reach)
{
    for (size_t i = count_loads(trail, position); i-- > 0;) {
        const struct sd_trail_load *load = &trail->loads.items[i];
        if (position - load->position > reach)
            break;
        if (sd_load_differs(in, load))
            return load;
    }
    return NULL;
}

static bool reads_store(const struct picker *picker, const struct sd_trail_load *load, size_t event)
{
    return changes(&picker->in->events[event], picker->in->own->traced->items[load->first],
                   load->size);
}

/* A single value says more than a checksum's run of bytes. */
static void add_load_of_culprit(struct picker *picker, size_t event)
{
    const struct sd_trail_load *found = NULL;
    SD_EACH(turn, *picker->turns) {
        if (turn->load && turn->writer.fate && turn->writer.event == event)
            return;
    }
    SD_EACH(load, picker->in->own->loads) {
        if (load->position >= picker->end || (found && found->size <= SD_WORD))
            break;
        if (reads_store(picker, load, event) && (!found || load->size <= SD_WORD))
            found = load;
    }
    if (found)
        add_load(picker, found);
}

/* A helper that loads for many callers, such as a search in a tree, says little of any one. */
static bool is_generic(const struct sd_trail *trail, uint32_t address)
{
    size_t stacks = 0;
    SD_EACH(site, trail->sites)
        stacks += site->frames[0] == address;
    return stacks > GENERIC_STACKS;
}

static void add_further_loads(struct picker *picker)
{
    const struct sd_comparison *in = picker->in;
    const struct sd_trail_load *last = load_before(in, in->own, picker->end - 1, SIZE_MAX);
    if (last && !(in->is_whole && is_generic(in->own, in->own->sites.items[last->site].frames[0])))
        add_load(picker, last);
    for (size_t i = in->culprits->count; i-- > 0 && picker->load_count < LOAD_LIMIT;)
        add_load_of_culprit(picker, in->culprits->items[i].event);
    struct sd_map tried = {0};
    /* The last are nearest to the outcome. */
    for (size_t i = count_loads(in->own, picker->end - 1);
         i-- > 0 && picker->load_count + 1 < LOAD_LIMIT;) {
        const struct sd_trail_load *load = &in->own->loads.items[i];
        uint32_t address = in->own->sites.items[load->site].frames[0];
        if (load->size <= SD_WORD && sd_load_differs(in, load) && !sd_map_put(&tried, address, 1) &&
            !is_generic(in->own, address))
            add_load(picker, load);
    }
    sd_map_free(&tried);
}

/* ---- Branches ---- */

static bool is_within_function(const struct sd_trail *trail, size_t step)
{
    return step < trail->steps.count && trail->steps.items[step].level != SD_ENTRY_LEVEL &&
           !sd_trail_begins_function(trail->steps.items[step].address);
}

/* SIZE_MAX if the checker or a library has taken the two different ways. */
static size_t find_branch(const struct sd_comparison *in, const struct sd_parting *parting)
{
    if (!is_within_function(in->own, parting->own.first) ||
        !is_within_function(in->other, parting->other.first) ||
        in->own->steps.items[parting->own.first].level !=
            in->other->steps.items[parting->other.first].level)
        return SIZE_MAX;
    return sd_step_before(&in->own->steps, parting->own.first, false);
}

/* Both have just loaded the same bytes, which also shows that the runs are in step. */
static const struct sd_trail_load *find_feeder(const struct sd_comparison *in,
                                               const struct sd_parting *parting)
{
    const struct sd_trail_load *own = load_before(in, in->own, parting->own.first, NEAR);
    const struct sd_trail_load *other = load_before(in, in->other, parting->other.first, NEAR);
    return own && other && overlaps(own->first, own->size, other->first, other->size) ? own : NULL;
}

static bool has_branch(const struct picker *picker, size_t branch)
{
    const struct sd_trail_step *steps = picker->in->own->steps.items;
    SD_EACH(turn, *picker->turns) {
        if (turn->kind == SD_BRANCH_TURN && steps[turn->branch].address == steps[branch].address)
            return true;
    }
    return false;
}

/* 0 if it is not worth a row. The first comes first, then the one from which the failing recovery
 * never comes back, and then those that a load feeds, by the length of their detours. */
static size_t weigh(const struct picker *picker, const struct sd_parting *parting)
{
    const struct sd_comparison *in = picker->in;
    bool is_fed = find_feeder(in, parting) || parting < picker->partings.items + picker->chain;
    bool is_final = parting->own.end == in->own->steps.count && !in->own->is_cut_short;
    bool is_first = parting == picker->partings.items;
    if (parting->own.first >= picker->end || !(is_fed || is_final || is_first))
        return 0;
    size_t branch = find_branch(in, parting);
    if (branch == SIZE_MAX || has_branch(picker, branch))
        return 0;
    if (is_first || is_final)
        return SIZE_MAX - is_final;
    return parting->own.end - parting->own.first + parting->other.end - parting->other.first;
}

static size_t count_chain(const struct sd_partings *partings)
{
    size_t count = SD_MIN(partings->count, (size_t)1);
    while (count < partings->count &&
           partings->items[count].own.first - partings->items[count - 1].own.end <= NEAR)
        count++;
    return count;
}

static bool add_next_branch(struct picker *picker)
{
    const struct sd_comparison *in = picker->in;
    const struct sd_parting *best = NULL;
    size_t most = 0;
    SD_EACH(parting, picker->partings) {
        size_t weight = weigh(picker, parting);
        best = weight > most ? parting : best;
        most = SD_MAX(most, weight);
    }
    if (!best)
        return false;
    bool is_first = best == picker->partings.items;
    const struct sd_trail_load *feeder =
        is_first ? load_before(in, in->own, best->own.first, SIZE_MAX) : find_feeder(in, best);
    if (feeder)
        add_load(picker, feeder);
    SD_PUSH(*picker->turns, (struct sd_turn){.kind = SD_BRANCH_TURN,
                                             .position = best->own.first,
                                             .parting = *best,
                                             .branch = find_branch(in, best),
                                             .is_first = is_first});
    return true;
}

/* ---- Stores ---- */

static uint64_t key_of_store(const struct sd_event *store)
{
    return XXH3_64bits_withSeed(
        &store->site, sizeof store->site,
        XXH3_64bits_withSeed(store->dirtier, sizeof store->dirtier, store->offset));
}

static bool share_a_stack(const struct sd_event *a, const struct sd_event *b)
{
    return memcmp(&a->site, &b->site, sizeof a->site) == 0 &&
           memcmp(a->dirtier, b->dirtier, sizeof a->dirtier) == 0;
}

/* Where the own run is while the other is at this position. */
static size_t own_position(const struct picker *picker, size_t position)
{
    size_t own = position;
    SD_EACH(parting, picker->partings) {
        if (position <= parting->other.first)
            break;
        own = position <= parting->other.end ? parting->own.first
                                             : parting->own.end + position - parting->other.end;
    }
    return own;
}

/* Of the stores between the positions, those that `rival` does not make. Stores with one stack
 * share a turn. The last stacks are kept, since they are nearest to the outcome. */
static void add_stores(struct picker *picker, const struct sd_trail *trail,
                       const struct sd_trail *rival, struct sd_detour range)
{
    struct sd_map theirs = {0};
    for (size_t i = 0; rival && i < rival->log.events.count; i++)
        sd_map_put(&theirs, key_of_store(&rival->log.events.items[i]), 1);
    bool is_own = trail == picker->in->own;
    const struct sd_event *events = trail->log.events.items;
    size_t first = picker->turns->count;
    for (size_t i = trail->log.events.count; i-- > 0;) {
        size_t position = trail->positions.items[i];
        if (!is_shown_store(&events[i]) || position <= range.first || position > range.end ||
            sd_map_get(&theirs, key_of_store(&events[i])) ||
            !changes(&events[i], events[i].offset, events[i].size))
            continue;
        size_t known = first;
        while (known < picker->turns->count &&
               !share_a_stack(&events[picker->turns->items[known].event], &events[i]))
            known++;
        if (known == first + STORE_LIMIT)
            continue;
        if (known == picker->turns->count)
            SD_PUSH(*picker->turns,
                    (struct sd_turn){.kind = is_own ? SD_STORE_TURN : SD_UNMADE_STORE_TURN});
        struct sd_turn *turn = &picker->turns->items[known];
        turn->position = is_own ? position : own_position(picker, position);
        turn->event = i;
        turn->count++;
    }
    sd_map_free(&theirs);
}

/* The first store by which recovery puts something else where the step's store has persisted. */
static void add_overwrite(struct picker *picker, size_t end)
{
    const struct sd_comparison *in = picker->in;
    const struct sd_events *events = &in->own->log.events;
    for (size_t i = 0; i < events->count && in->own->positions.items[i] <= end; i++) {
        const struct sd_event *store = &events->items[i];
        if (!is_shown_store(store) || !changes(store, store->offset, store->size))
            continue;
        for (size_t j = in->cut->point; j-- > in->first;) {
            const struct sd_event *older = &in->events[j];
            if (!is_shown_store(older) || !changes(older, store->offset, store->size) ||
                !changes(store, older->offset, older->size))
                continue;
            SD_PUSH(*picker->turns, (struct sd_turn){.kind = SD_STORE_TURN,
                                                     .position = in->own->positions.items[i],
                                                     .writer = {j, SD_PERSISTED},
                                                     .event = i,
                                                     .count = 1});
            return;
        }
    }
}

/* Those on the other's detour from the first branch that has any. */
static void add_unmade_stores(struct picker *picker)
{
    size_t count = picker->turns->count;
    size_t end = find_end(picker->in->other, false);
    for (size_t i = 0; i < count && picker->turns->count == count; i++) {
        struct sd_detour detour = picker->turns->items[i].parting.other;
        detour.end = SD_MIN(detour.end, end);
        if (picker->turns->items[i].kind == SD_BRANCH_TURN)
            add_stores(picker, picker->in->other, picker->in->own, detour);
    }
}

/* Whether it has changed some byte that is still there, and neither this recovery nor one that runs
 * to its end uses any. */
static bool is_unread(const struct sd_comparison *in, size_t event, const struct sd_trail *whole)
{
    const struct sd_event *store = &in->events[event];
    const struct sd_traced_bytes *traced = in->own->traced;
    const uint64_t *found =
        bsearch(&store->offset, traced->items, traced->count, sizeof *found, compare_offsets);
    size_t first = found ? (size_t)(found - traced->items) : 0;
    if (!found || first + store->size > traced->count ||
        traced->items[first + store->size - 1] != store->offset + store->size - 1)
        return false;
    bool has_left = false;
    for (size_t i = 0; i < store->size; i++) {
        if (in->own->is_used[first + i] || whole->is_used[first + i])
            return false;
        has_left = has_left || (store->before[i] != store->after[i] &&
                                in->own->values[first + i] == store->after[i]);
    }
    return has_left;
}

/* An entry of an undo or a redo log stores the address or the offset of the bytes that it covers.
 * This is how far before a persisted culprit's bytes the store points, or SD_LINE if it does not.
 * A lost culprit leaves nothing to undo, and an update that is to be redone begins to fail with a
 * store that has persisted. */
static uint64_t distance_to_culprit(const struct sd_comparison *in, const struct sd_event *store)
{
    uint64_t distance = SD_LINE;
    for (size_t start = 0; start + SD_WORD <= store->size; start += SD_WORD) {
        uint64_t word = 0;
        for (size_t i = 0; i < SD_WORD; i++)
            word |= (uint64_t)(uint8_t)store->after[start + i] << 8 * i;
        if (word >= SD_MEMORY_BASE + SD_DEVICE_START)
            word -= SD_MEMORY_BASE + SD_DEVICE_START;
        SD_EACH(culprit, *in->culprits) {
            const struct sd_event *target = &in->events[culprit->event];
            bool has_arrived = fate_within(in->cut, in->events, culprit->event, target->offset,
                                           target->size) != SD_LOST;
            if (word >= SD_LINE && target > store && word <= target->offset && has_arrived)
                distance = SD_MIN(distance, target->offset - word);
        }
    }
    return distance;
}

/* Of the stores that point to a culprit, only the nearest can be its entry. */
static uint64_t least_distance(const struct sd_comparison *in)
{
    uint64_t least = SD_LINE - 1;
    for (size_t i = in->first; i < in->cut->point; i++) {
        if (is_shown_store(&in->events[i]))
            least = SD_MIN(least, distance_to_culprit(in, &in->events[i]));
    }
    return least;
}

/* All writes to a disk leave through one driver. */
static uint64_t origin_of(const struct sd_event *store)
{
    return XXH3_64bits_withSeed(store->dirtier, sizeof store->dirtier, store->site.frames[0]);
}

/* Most stores that recovery has no use for are harmless. So these are only the ones that point to
 * a culprit, or any if an update is lacking. Stores of one line share a turn. */
static void add_unread(struct picker *picker, const struct sd_trail *whole)
{
    const struct sd_comparison *in = picker->in;
    struct sd_turns unread = {0};
    struct sd_map read = {0};
    uint64_t least = in->lacks_update ? 0 : least_distance(in);
    for (size_t i = in->first; i < in->cut->point && in->own->traced->count > 0; i++) {
        const struct sd_event *store = &in->events[i];
        if (!is_shown_store(store) || !changes(store, store->offset, store->size) ||
            fate_within(in->cut, in->events, i, store->offset, store->size) != SD_PERSISTED)
            continue;
        if (!in->lacks_update && distance_to_culprit(in, store) != least)
            continue;
        if (!is_unread(in, i, whole)) {
            sd_map_put(&read, origin_of(store), 1);
            continue;
        }
        size_t known = 0;
        while (known < unread.count &&
               origin_of(&in->events[unread.items[known].writer.event]) != origin_of(store))
            known++;
        if (known == unread.count)
            SD_PUSH(unread, (struct sd_turn){.kind = SD_UNREAD_TURN,
                                             .position = SIZE_MAX,
                                             .writer = {i, SD_PERSISTED}});
        unread.items[known].count++;
    }
    size_t room = in->lacks_update ? UNREAD_LIMIT : 1;
    for (size_t n = 0; n < unread.count && room > 0; n++) {
        size_t i =
            in->lacks_update ? n : unread.count - 1 - n; /* The data, or the nearest entry. */
        if (sd_map_get(&read, origin_of(&in->events[unread.items[i].writer.event])))
            continue;
        SD_PUSH(*picker->turns, unread.items[i]);
        room--;
    }
    free(unread.items);
    sd_map_free(&read);
}

static int compare_turns(const void *first, const void *second)
{
    static const int ranks[] = {[SD_LOAD_TURN] = 0,
                                [SD_STORE_TURN] = 1,
                                [SD_BRANCH_TURN] = 2,
                                [SD_UNMADE_STORE_TURN] = 3,
                                [SD_UNREAD_TURN] = 4};
    const struct sd_turn *a = first;
    const struct sd_turn *b = second;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    if (a->kind != b->kind)
        return ranks[a->kind] - ranks[b->kind];
    if (a->load != b->load)
        return a->load < b->load ? -1 : 1;
    size_t left = a->event + a->writer.event;
    size_t right = b->event + b->writer.event;
    return (left > right) - (left < right);
}

void sd_pick_turns(const struct sd_comparison *comparison, struct sd_turns *turns)
{
    const struct sd_trail *own = comparison->own;
    const struct sd_trail *other = comparison->other;
    struct picker picker = {
        .in = comparison, .turns = turns, .end = find_end(own, comparison->has_probe)};
    if (other)
        sd_find_partings(&own->steps, &other->steps, PARTING_LIMIT, &picker.partings);
    picker.chain = count_chain(&picker.partings);
    for (size_t i = 0; i < BRANCH_LIMIT && add_next_branch(&picker); i++)
        continue;
    add_further_loads(&picker);
    size_t probe = find_end(own, false);
    if (comparison->lacks_update)
        add_overwrite(&picker, probe);
    add_stores(&picker, own, other, (struct sd_detour){0, probe});
    add_stores(&picker, own, other, (struct sd_detour){probe, picker.end});
    /* A recovery that a fault cuts short might yet have made those stores, or read these. */
    bool is_whole = probe <= own->steps.count || comparison->is_whole;
    if (is_whole && other)
        add_unmade_stores(&picker);
    if (is_whole && !comparison->is_earlier)
        add_unread(&picker, own);
    else if (other && comparison->culprits->count > 0)
        add_unread(&picker, other);
    if (turns->count > 0)
        qsort(turns->items, turns->count, sizeof *turns->items, compare_turns);
    free(picker.partings.items);
}
