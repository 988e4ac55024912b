#include "explore/explain/partings.h"

static bool share_a_stack(uint32_t a, uint32_t b)
{
    if (a >= SD_MAIN_STACK_START || b >= SD_MAIN_STACK_START)
        return a >= SD_MAIN_STACK_START && b >= SD_MAIN_STACK_START;
    return a / SD_THREAD_STACK == b / SD_THREAD_STACK;
}

/* Whether the step is in the frame at `level`, or in a caller's. */
static bool is_at_or_above(const struct sd_trail_step *step, uint32_t level)
{
    return step->level == SD_ENTRY_LEVEL ||
           (step->level >= level && share_a_stack(step->level, level));
}

size_t sd_step_before(const struct sd_trail_steps *steps, size_t index, bool is_outer)
{
    uint32_t level = steps->items[index].level;
    if (level == SD_ENTRY_LEVEL)
        return SIZE_MAX;
    while (index-- > 0 && steps->items[index].level != SD_ENTRY_LEVEL) {
        if (is_at_or_above(&steps->items[index], level + is_outer))
            return index;
    }
    return SIZE_MAX;
}

static uint64_t key_of(const struct sd_trail_step *step)
{
    return (uint64_t)step->level << 32 | step->address;
}

/* Goes through the steps at which one run could meet the other. */
struct walker {
    const struct sd_trail_steps *steps;
    size_t next;
    struct sd_map seen; /* By key: 1 + the first such step. */
};

/* True if the other has been at this step, and then both `next` are where they meet. */
static bool advance(struct walker *walker, struct walker *other)
{
    const struct sd_trail_steps *steps = walker->steps;
    if (walker->next == steps->count)
        return false;
    const struct sd_trail_step *step = &steps->items[walker->next];
    uint32_t theirs = sd_map_get(&other->seen, key_of(step));
    if (theirs) {
        other->next = theirs - 1;
        return true;
    }
    if (!sd_map_get(&walker->seen, key_of(step)))
        sd_map_put(&walker->seen, key_of(step), (uint32_t)walker->next + 1);
    do
        walker->next++;
    while (walker->next < steps->count &&
           !is_at_or_above(&steps->items[walker->next], step->level));
    return false;
}

static bool has_ended(const struct walker *walker)
{
    return walker->next == walker->steps->count;
}

void sd_find_partings(const struct sd_trail_steps *own, const struct sd_trail_steps *other,
                      size_t limit, struct sd_partings *partings)
{
    struct walker a = {.steps = own};
    struct walker b = {.steps = other};
    while (partings->count < limit && !(has_ended(&a) && has_ended(&b))) {
        if (!has_ended(&a) && !has_ended(&b) &&
            key_of(&own->items[a.next]) == key_of(&other->items[b.next])) {
            a.next++;
            b.next++;
            continue;
        }
        struct sd_parting parting = {.own.first = a.next, .other.first = b.next};
        sd_map_clear(&a.seen);
        sd_map_clear(&b.seen);
        bool meet = false;
        while (!meet && !(has_ended(&a) && has_ended(&b)))
            meet = advance(&a, &b) || advance(&b, &a);
        parting.own.end = a.next;
        parting.other.end = b.next;
        SD_PUSH(*partings, parting);
    }
    sd_map_free(&a.seen);
    sd_map_free(&b.seen);
}
