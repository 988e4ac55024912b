/* sim/threads/races.c: finds races, and the steps whose order matters.
 *
 * Two accesses conflict if they overlap, are by different threads, and one writes. They race
 * unless one happens before the other, they hold a lock in common that one holds exclusively, or
 * one is marked. A lock's hand-over counts as happens-before. The explorer also tries the other
 * order, so a race that one order hides is still found, and memory that changes owners is no alarm.
 */
#include "sim/threads/fibers.h"

#include "base/map.h"

#include <string.h>

enum {
    RACE_LIMIT = 16,
    PROCESSOR_RACE_LIMIT = 1024, /* A kernel has many that are meant, and they must hide none. */
    DECLARED_LOCKS = 32,
    NAMED_THREADS = 2,
    RECENT_LINES = 4096,
    RECENT_BITS = 14,
    LONG_CHAIN = 24
};

/* The latest accesses of one kind by one thread to some bytes of a line. */
struct record {
    uint64_t bytes;
    uint32_t next; /* 1 + an index, or 0. */
    uint32_t tick;
    uint32_t site;
    uint32_t point; /* The site at which to preempt its thread, so that it comes later. */
    uint32_t step;
    uint32_t serial; /* Rises with each access of the section. */
    uint32_t thread_event;
    uint32_t line;    /* Its index. */
    uint32_t held[2]; /* Declared locks: in any mode, and exclusively. */
    uint16_t flags;
    uint8_t thread;
};

/* The masks are of the first threads to touch it, and then of all the rest together. */
struct line {
    uint64_t offset;
    uint64_t touched[NAMED_THREADS + 1];
    uint64_t written[NAMED_THREADS + 1];
    uint32_t head; /* 1 + the index of a record, or 0. */
    uint32_t length;
    uint8_t threads[NAMED_THREADS];
    uint8_t thread_count;
    bool is_disputed;    /* Two of its accesses have conflicted without an order. */
    uint32_t last_write; /* Its serial. */
};

struct flip {
    uint64_t word;
    uint64_t bits;
    uint32_t sites[2];
    unsigned thread;
};

static struct {
    SD_VEC(struct record) records;
    SD_VEC(struct line) lines;
    struct sd_map line_index;
    uint32_t recent_lines[RECENT_LINES];
    uint32_t recent[1 << RECENT_BITS]; /* Guesses at the record of an access that is made again. */
    SD_VEC(struct flip) flips;
    const void *locks[DECLARED_LOCKS];
    size_t lock_count;
    uint32_t serial;
    struct {
        uint32_t tick;
        uint32_t serial;
    } followed[SD_THREAD_LIMIT][SD_THREAD_LIMIT]; /* The last store, by waiter and storer. */
} seen;

void sd_races_reset(void)
{
    seen.lines.count = 0;
    if (sd_port_has_processor) /* Or else one schedule would depend on the last. */
        memset(seen.recent, 0, sizeof seen.recent);
    seen.records.count = seen.flips.count = seen.lock_count = seen.serial = 0;
    sd_map_clear(&seen.line_index);
    for (size_t thread = 0; thread < sd_clock_width; thread++)
        memset(seen.followed[thread], 0, sd_clock_width * sizeof **seen.followed);
}

void sd_races_free(void)
{
    free(seen.records.items);
    free(seen.flips.items);
    free(seen.lines.items);
    sd_map_free(&seen.line_index);
    memset(&seen, 0, offsetof(__typeof__(seen), followed)); /* A reset clears the rest. */
}

void sd_races_changed(uint64_t word, uint64_t bits, const uint32_t sites[2])
{
    SD_PUSH(seen.flips, (struct flip){.word = word,
                                      .bits = bits,
                                      .sites = {sites[0], sites[1]},
                                      .thread = sd_fibers.current});
}

/* Real locks need no set: accesses under one are ordered by its hand-over. */
static void note_locks(struct record *record)
{
    for (const struct sd_hold *hold = sd_fibers.holds;
         hold < sd_fibers.holds + sd_fibers.hold_count; hold++) {
        if (hold->is_real || hold->thread != record->thread ||
            (hold->mode == SUNDEW_HOLD_OPTIMISTIC && record->flags & SD_WRITES))
            continue;
        size_t index = 0;
        while (index < seen.lock_count && seen.locks[index] != hold->lock)
            index++;
        if (index == DECLARED_LOCKS)
            index = (uintptr_t)hold->lock / SD_WORD % DECLARED_LOCKS;
        seen.locks[index] = hold->lock;
        seen.lock_count = SD_MAX(seen.lock_count, index + 1);
        record->held[0] |= 1U << index;
        record->held[1] |= (uint32_t)(hold->mode == SUNDEW_HOLD_EXCLUSIVE) << index;
    }
}

static enum sd_point_kind kind_of_point(const struct record *record)
{
    if (sd_has_processor())
        return record->flags & SD_IS_POINT ? SD_AT_ACCESS : SD_AT_SYNC;
    return record->flags & (SD_SYNCS | SD_MARKED) ? SD_AT_SYNC : SD_AT_ACCESS;
}

static void contend(const struct record *older, const struct record *newer)
{
    const struct sd_policy *policy = sd_fibers.policy;
    const struct record *both[] = {older, newer};
    for (size_t i = 0; i < SD_COUNT(both); i++)
        policy->contend(policy->context, both[i]->thread, both[i]->point, kind_of_point(both[i]));
    sd_digest_add(&sd_activity()->trace, SD_DIGEST(older->site, older->step, older->tick,
                                                   older->thread, newer->site, newer->step));
}

static void add_race(const struct record *older, const struct record *newer, uint64_t offset,
                     enum sd_race_kind kind)
{
    struct sd_section_run *section = sd_fibers.section;
    size_t alike = 0;
    SD_EACH(race, section->races) {
        if (race->addresses[0] == older->site && race->addresses[1] == newer->site)
            return;
        alike += race->kind == kind;
    }
    if (alike < (sd_has_processor() ? PROCESSOR_RACE_LIMIT : RACE_LIMIT))
        SD_PUSH(section->races,
                (struct sd_race){.kind = kind,
                                 .addresses = {older->site, newer->site},
                                 .writes = {older->flags & SD_WRITES, newer->flags & SD_WRITES},
                                 .threads = {older->thread, newer->thread},
                                 .thread_events = {older->thread_event, newer->thread_event},
                                 .offset = offset});
}

/* A wait's condition has seen the store, so it comes after whatever preceded that. */
static void follow_store(const struct record *store)
{
    struct sd_clock clock = sd_clocks[store->thread];
    clock.ticks[store->thread] = store->tick;
    sd_clock_join(&sd_clocks[sd_fibers.current], &clock);
    sd_clocks[store->thread].ticks[store->thread]++;
    seen.followed[sd_fibers.current][store->thread].tick = store->tick;
    seen.followed[sd_fibers.current][store->thread].serial = store->serial;
}

static void compare_steps(const struct record *older, const struct record *newer)
{
    unsigned either = older->flags | newer->flags;
    /* A release matters only to somebody who would not wait for it. */
    if (older->flags & newer->flags & SD_SYNCS && older->bytes & newer->bytes &&
        (either & SD_UNLOCKS ? either & SD_TRIES : either & SD_WRITES))
        contend(older, newer);
}

static void compare(const struct record *older, const struct record *newer, uint64_t line)
{
    const struct sd_policy *policy = sd_fibers.policy;
    unsigned either = older->flags | newer->flags;
    uint64_t common = either & SD_FLUSHES ? 0 : older->bytes & newer->bytes;
    bool is_ordered = older->tick <= sd_clocks[newer->thread].ticks[older->thread];
    if (either & SD_SYNCS) {
        compare_steps(older, newer);
        return;
    }
    if (!(either & SD_WRITES))
        return;
    bool is_blurred = older->flags & newer->flags & SD_BLURRED;
    if (is_blurred && !(either & (SD_AWAITS | SD_ACQUIRES)) &&
        !(older->flags & newer->flags & SD_MARKED))
        return;
    seen.lines.items[newer->line].is_disputed |= !is_ordered;
    if (common && policy->alias && !is_blurred && older->flags & SD_WRITES &&
        !(newer->flags & SD_WRITES))
        policy->alias(policy->alias_context, older->site, newer->site);
    /* Stores and flushes of one line persist in order, even if they share no byte. */
    bool shares_line = line >= SD_DEVICE_START && older->flags & (SD_WRITES | SD_FLUSHES) &&
                       newer->flags & (SD_WRITES | SD_FLUSHES);
    /* What comes after a followed store, within its tick, only seems to be ordered. */
    bool is_doubtful = older->tick == seen.followed[newer->thread][older->thread].tick &&
                       older->serial > seen.followed[newer->thread][older->thread].serial;
    if ((common && (older->flags & newer->flags & SD_MARKED || is_doubtful)) ||
        (!is_ordered && (common || shares_line)))
        contend(older, newer);
    if (!common || is_ordered || older->held[0] & newer->held[1] || older->held[1] & newer->held[0])
        return;
    uint64_t offset = line + (uint64_t)__builtin_ctzll(common);
    if (newer->flags & SD_AWAITS || (newer->flags & SD_ACQUIRES && !(older->flags & SD_MARKED)))
        follow_store(older);
    if (is_blurred)
        return;
    if (!(either & SD_MARKED) || either & SD_FREES)
        add_race(older, newer, offset, SD_PLAIN_RACE);
    else if (!(older->flags & newer->flags & SD_MARKED) && !(either & SD_AWAITS))
        add_race(older, newer, offset, SD_HALF_MARKED);
}

static uint32_t add_record(struct line *line, const struct record *record)
{
    SD_PUSH(seen.records, *record);
    SD_LAST(seen.records).next = line->head;
    line->head = (uint32_t)seen.records.count;
    line->length++;
    return line->head - 1;
}

/* Compares it with every record of the line. Returns the index of its own. */
static uint32_t touch_slowly(uint64_t offset, struct record newer)
{
    struct line *line = &seen.lines.items[newer.line];
    uint64_t relevant = offset < SD_DEVICE_START ? newer.bytes : UINT64_MAX;
    struct record *spare = NULL;
    bool is_plain = !(newer.flags & (SD_SYNCS | SD_MARKED));
    for (uint32_t position = line->head; position;
         position = seen.records.items[position - 1].next) {
        struct record *older = &seen.records.items[position - 1];
        if (older->thread != newer.thread) {
            if (older->bytes & relevant)
                compare(older, &newer, offset);
            continue;
        }
        bool is_alike = older->flags == newer.flags && (is_plain || older->site == newer.site);
        if (is_alike && older->site == newer.site && older->tick == newer.tick &&
            older->held[0] == newer.held[0] && !newer.thread_event) {
            newer.bytes |= older->bytes;
            relevant |= older->bytes;
            older->bytes = 0;
        }
        /* Whatever would race with the older access races with this one too. Its site is still
         * needed, to make it a point, unless the thread has synchronised since. */
        if (is_alike && (older->tick != newer.tick || older->site == newer.site))
            older->bytes &= ~newer.bytes;
        spare = older->bytes ? spare : older;
    }
    if (!spare)
        return add_record(line, &newer);
    newer.next = spare->next;
    *spare = newer;
    return (uint32_t)(spare - seen.records.items);
}

/* Adds the access to the line's masks. False if it conflicts with nothing of another thread's. */
static bool may_conflict(struct line *line, const struct record *access)
{
    size_t own = 0;
    while (own < line->thread_count && line->threads[own] != access->thread)
        own++;
    if (own == line->thread_count && own < NAMED_THREADS)
        line->threads[line->thread_count++] = access->thread;
    bool writes = access->flags & (SD_WRITES | SD_SYNCS);
    const uint64_t *masks = writes ? line->touched : line->written;
    uint64_t others = masks[NAMED_THREADS];
    for (size_t i = 0; i < NAMED_THREADS; i++)
        others |= i == own ? 0 : masks[i];
    line->last_write = writes ? access->serial : line->last_write;
    line->touched[own] |= access->bytes;
    line->written[own] |= writes ? access->bytes : 0;
    return others & access->bytes;
}

/* A plain load that follows the same stores as the last, and was ordered after them then. */
static bool learns_nothing(const struct line *line, const struct record *last,
                           const struct record *load)
{
    return !(load->flags & (SD_WRITES | SD_SYNCS | SD_MARKED)) && !line->is_disputed &&
           line->last_write < last->serial &&
           (last->site == load->site || !sd_fibers.policy->alias);
}

/* Most of a kernel's accesses conflict with none, and only replace the record of the last like
 * them. */
static void touch_quickly(uint64_t offset, const struct record *access)
{
    struct line *line = &seen.lines.items[access->line];
    uint32_t site = access->flags & (SD_SYNCS | SD_MARKED) ? access->site : 0;
    uint64_t key = (offset + (uint64_t)__builtin_ctzll(access->bytes)) ^
                   (uint64_t)(site ^ (uint32_t)access->flags << 8 ^ access->thread) << 32;
    uint32_t *recent = &seen.recent[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
    struct record *last = *recent < seen.records.count ? &seen.records.items[*recent] : NULL;
    bool repeats = last && last->line == access->line && last->thread == access->thread &&
                   last->flags == access->flags && last->bytes == access->bytes &&
                   (!site || last->site == site);
    bool conflicts = may_conflict(line, access);
    if (repeats && (!conflicts || learns_nothing(line, last, access))) {
        uint32_t next = last->next;
        *last = *access;
        last->next = next;
    } else if (!conflicts && line->length < LONG_CHAIN) {
        *recent = add_record(line, access);
    } else {
        *recent = touch_slowly(offset, *access);
    }
}

static uint32_t find_line(uint64_t offset)
{
    uint32_t *recent = &seen.recent_lines[offset / SD_LINE % SD_COUNT(seen.recent_lines)];
    if (*recent < seen.lines.count && seen.lines.items[*recent].offset == offset)
        return *recent;
    uint32_t position = sd_map_get(&seen.line_index, offset / SD_LINE);
    if (!position) {
        SD_PUSH(seen.lines, (struct line){.offset = offset});
        position = (uint32_t)seen.lines.count;
        sd_map_put(&seen.line_index, offset / SD_LINE, position);
    }
    return *recent = position - 1;
}

static void touch_line(uint64_t offset, struct record *access)
{
    access->line = find_line(offset);
    if (sd_has_processor() && offset < SD_DEVICE_START && !sd_fibers.has_declared)
        touch_quickly(offset, access);
    else
        touch_slowly(offset, *access);
}

static enum sd_thread_event_kind kind_of_access(unsigned flags)
{
    if (flags & SD_FREES)
        return SD_THREAD_FREE;
    return flags & SD_WRITES ? SD_THREAD_STORE : SD_THREAD_LOAD;
}

void sd_races_touch(uint64_t offset, size_t size, unsigned flags, uint32_t site)
{
    unsigned thread = sd_fibers.current;
    struct record record = {.tick = sd_clocks[thread].ticks[thread],
                            .site = site,
                            .step = sd_activity()->steps,
                            .serial = ++seen.serial,
                            .thread = (uint8_t)thread,
                            .flags = (uint16_t)flags};
    record.point =
        sd_has_processor() && !(flags & SD_IS_POINT) ? sd_activity()->last_point : site; /* PRO2 */
    if (sd_fibers.has_declared)
        note_locks(&record);
    if (sd_fibers.section->is_annotated && !(flags & (SD_SYNCS | SD_FLUSHES))) {
        sd_thread_event_add(kind_of_access(flags))->offset = offset;
        record.thread_event = (uint32_t)sd_fibers.section->thread_events.count;
    }
    for (size_t done = 0, step; done < size; done += step) {
        step = sd_until_boundary(offset + done, size - done, SD_LINE);
        record.bytes = sd_line_mask(offset + done, step);
        touch_line(offset + done - (offset + done) % SD_LINE, &record);
    }
}

void sd_races_forget(uint64_t offset, size_t size)
{
    for (size_t done = 0, step; done < size; done += step) {
        step = sd_until_boundary(offset + done, size - done, SD_LINE);
        uint64_t kept = ~sd_line_mask(offset + done, step);
        uint32_t found = sd_map_get(&seen.line_index, (offset + done) / SD_LINE);
        if (!found)
            continue;
        struct line *line = &seen.lines.items[found - 1];
        for (uint32_t position = line->head; position;
             position = seen.records.items[position - 1].next)
            seen.records.items[position - 1].bytes &= kept;
        for (size_t i = 0; i <= NAMED_THREADS; i++) {
            line->touched[i] &= kept;
            line->written[i] &= kept;
        }
    }
}

void sd_races_classify(void)
{
    SD_EACH(race, sd_fibers.section->races) {
        uint64_t bits[2] = {0};
        SD_EACH(flip, seen.flips) {
            if (flip->word != race->offset - race->offset % SD_WORD)
                continue;
            for (size_t i = 0; i < SD_COUNT(bits); i++) {
                uint32_t site = race->addresses[i];
                if (flip->thread == race->threads[i] &&
                    (flip->sites[0] == site || flip->sites[1] == site))
                    bits[i] |= flip->bits;
            }
        }
        if (race->kind == SD_PLAIN_RACE && bits[0] != bits[1] &&
            __builtin_popcountll(bits[0]) == 1 && __builtin_popcountll(bits[1]) == 1)
            race->kind = SD_DISJOINT_BITS;
    }
}
