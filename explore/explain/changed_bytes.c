#include "explore/explain/changed_bytes.h"

#include "sim/names/fields.h"

#include <inttypes.h>
#include <string.h>

enum {
    CULPRIT_LIMIT = 32,
    OTHER_LIMIT = 6,
    GAP_LIMIT = 7 /* A run passes over so many bytes that stay as they are. */
};

enum byte_mark {
    NAMED = 1,
    LOST = 2
};

struct changes {
    struct sd_shown_change *items;
    size_t count;
    size_t capacity;
};

static void mark(uint8_t *marks, const struct sd_event *store, uint64_t offset, size_t size,
                 enum byte_mark bit)
{
    for (uint64_t at = offset - store->offset; size > 0 && at < store->size; at++, size--)
        marks[at] |= (uint8_t)bit;
}

static bool is_changed(const struct sd_event *store, size_t position)
{
    return store->before[position] != store->after[position];
}

static void add_runs(const struct sd_event *store, const uint8_t *marks, struct changes *changes)
{
    for (size_t first = 0; first < store->size; first++) {
        if (marks[first] & NAMED || !is_changed(store, first))
            continue;
        size_t last = first;
        for (size_t i = first; i < store->size && i <= last + GAP_LIMIT + 1 && !(marks[i] & NAMED);
             i++)
            last = is_changed(store, i) ? i : last;
        SD_PUSH(*changes, (struct sd_shown_change){.offset = store->offset + first,
                                                   .size = last - first + 1});
        first = last;
    }
}

/* Bytes count from the store's first. */
static void word_run(const struct sd_event *store, struct sd_shown_change *run,
                     struct sd_arena *arena)
{
    uint64_t first = run->offset - store->offset;
    run->name = run->size == 1 ? sd_arena_format(arena, "byte %" PRIu64, first)
                               : sd_arena_format(arena, "bytes %" PRIu64 "-%" PRIu64, first,
                                                 first + run->size - 1);
    sd_change_text(NULL, store, first, run->size, arena, &run->before, &run->after);
}

static int compare_offsets(const void *a, const void *b)
{
    const struct sd_shown_change *left = a;
    const struct sd_shown_change *right = b;
    if (left->offset != right->offset || !left->name || !right->name)
        return (left->offset > right->offset) - (left->offset < right->offset);
    return strcmp(left->name, right->name); /* Bit fields share bytes. */
}

/* Times and checksums change with everything else, and so tell least of all the fields. */
static int rank_of(const struct sd_shown_change *change)
{
    if (!change->name)
        return 2;
    return strstr(change->name, "time") || strstr(change->name, "csum") ||
           strstr(change->name, "checksum");
}

/* The lost ones come first, and of those and the rest, the fields. */
static int compare_interest(const void *a, const void *b)
{
    const struct sd_shown_change *left = a;
    const struct sd_shown_change *right = b;
    if (left->is_lost != right->is_lost)
        return right->is_lost - left->is_lost;
    if (rank_of(left) != rank_of(right))
        return rank_of(left) - rank_of(right);
    return compare_offsets(a, b);
}

void sd_complete_changes(const struct sd_event *events, size_t index, const struct sd_cut *cut,
                         struct sd_arena *arena, struct sd_shown_event *shown)
{
    const struct sd_event *store = &events[index];
    struct changes changes = {0};
    uint8_t *marks = sd_alloc(store->size + 1);
    SD_EACH(change, shown->changes) {
        SD_PUSH(changes, *change);
        mark(marks, store, change->offset, change->size, NAMED);
    }
    for (size_t i = 0; cut && shown->fate >= SD_LOST && i < cut->count; i++) {
        if (cut->pieces[i].event == index && !cut->persisted[i])
            mark(marks, store, cut->pieces[i].offset, cut->pieces[i].size, LOST);
    }
    if (store->size > SD_WORD)
        add_runs(store, marks, &changes);
    SD_EACH(change, changes) {
        for (size_t i = change->offset - store->offset, end = i + change->size; i < end; i++)
            change->is_lost = change->is_lost || (marks[i] & LOST && is_changed(store, i));
    }
    size_t kept = SD_MIN(changes.count, (size_t)(shown->culprit ? CULPRIT_LIMIT : OTHER_LIMIT));
    if (changes.count > 0)
        qsort(changes.items, changes.count, sizeof *changes.items, compare_interest);
    shown->changes = (struct sd_shown_changes){.count = kept, .unlisted = changes.count - kept};
    changes.count = kept;
    shown->changes.items = SD_KEEP(arena, changes);
    SD_EACH(change, shown->changes) {
        if (!change->name)
            word_run(store, change, arena);
    }
    /* One run of all its bytes, without their values, says no more than its size. */
    if (kept == 1 && changes.items[0].size == store->size && !*shown->changes.items->after)
        shown->changes.count = 0;
    free(changes.items);
    free(marks);
}
