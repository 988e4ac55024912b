#include "oracle/carried.h"

#include "sim/machine/memory.h"

#include <string.h>

struct blanking {
    struct sd_space *space;
    struct sd_arena *arena;
    bool has_differed; /* One byte is enough, and each further one would narrow the space again. */
};

uint8_t sd_decide_atom(sd_atom atom)
{
    return atom < SD_FIRST_SYMBOL ? (uint8_t)atom
                                  : sd_memory.decider.decide(sd_memory.decider.context, atom);
}

static bool is_undecided(const struct sd_content *content)
{
    for (size_t i = 0; i < sd_page_count(content->size); i++) {
        if (content->pages[i].atoms)
            return true;
    }
    return false;
}

bool sd_view_is_undecided(const struct sd_view *view)
{
    SD_EACH(entry, *view) {
        if (is_undecided(&entry->content))
            return true;
    }
    return false;
}

/* If so, the space is narrowed to such states. A later crash has the higher symbols, which may turn
 * out to be those of an earlier one, so the higher atom is resolved first. */
static bool can_differ(struct sd_space *space, sd_atom a, sd_atom b)
{
    sd_atom higher = SD_MAX(a, b);
    if (a == b || higher < SD_FIRST_SYMBOL)
        return a != b;
    struct sd_atoms alternatives = {0};
    sd_space_alternatives(space, higher, &alternatives);
    size_t mark = sd_space_mark(space);
    bool differs = false;
    for (size_t i = 0; i < alternatives.count && !differs; i++) {
        if (alternatives.items[i] == SD_MIN(a, b))
            continue;
        sd_space_narrow(space, higher, alternatives.items[i]);
        differs = can_differ(space, alternatives.items[i], SD_MIN(a, b));
        if (!differs)
            sd_space_undo(space, mark);
    }
    free(alternatives.items);
    return differs;
}

static bool differ(const struct blanking *blanking, sd_atom found, sd_atom carried)
{
    if (found == carried)
        return false;
    if (blanking->space)
        return can_differ(blanking->space, found, carried);
    uint8_t value = sd_decide_atom(found);
    return value != sd_decide_atom(carried);
}

static sd_atom atom_in(struct sd_page page, size_t index)
{
    if (page.atoms)
        return page.atoms[index];
    return page.bytes ? page.bytes[index] : 0;
}

/* The index of the first of the `count` carried bytes that the page does not hold, or `count`. */
static size_t find_change(struct blanking *blanking, struct sd_page page, const sd_atom *carried,
                          size_t count)
{
    if (count == 0 || blanking->has_differed ||
        (page.atoms && memcmp(page.atoms, carried, count * sizeof *carried) == 0))
        return count;
    size_t index = 0;
    while (index < count && !differ(blanking, atom_in(page, index), carried[index]))
        index++;
    blanking->has_differed = index < count;
    return index;
}

/* Of its `size` bytes, the first `count` are carried. */
static struct sd_page blank_page(struct blanking *blanking, struct sd_page page, size_t size,
                                 const sd_atom *carried, size_t count)
{
    size_t change = find_change(blanking, page, carried, count);
    if (change == size)
        return (struct sd_page){0};
    if (blanking->space && page.atoms) {
        sd_atom *atoms = SD_NEW(blanking->arena, sd_atom, size);
        memcpy(atoms + count, page.atoms + count, (size - count) * sizeof *atoms);
        if (change < count)
            atoms[change] = 1;
        return (struct sd_page){.atoms = atoms};
    }
    uint8_t *bytes = SD_NEW(blanking->arena, uint8_t, size);
    for (size_t i = count; i < size; i++)
        bytes[i] = sd_decide_atom(atom_in(page, i));
    if (change < count)
        bytes[change] = 1;
    return (struct sd_page){.bytes = bytes};
}

static struct sd_content blank_content(struct blanking *blanking, struct sd_content found,
                                       struct sd_content origin)
{
    struct sd_page *pages = SD_NEW(blanking->arena, struct sd_page, sd_page_count(found.size));
    for (uint64_t start = 0; start < found.size; start += SD_PAGE) {
        size_t index = (size_t)(start / SD_PAGE);
        size_t size = (size_t)SD_MIN(found.size - start, (uint64_t)SD_PAGE);
        const sd_atom *carried = start < origin.size ? origin.pages[index].atoms : NULL;
        size_t count = carried ? (size_t)SD_MIN(origin.size - start, (uint64_t)size) : 0;
        pages[index] = found.pages[index];
        if (carried || (pages[index].atoms && !blanking->space))
            pages[index] = blank_page(blanking, pages[index], size, carried, count);
    }
    return (struct sd_content){.size = found.size, .pages = pages};
}

struct sd_view sd_blank_carried(const struct sd_view *found, const struct sd_view *origin,
                                struct sd_space *space, struct sd_arena *arena)
{
    struct blanking blanking = {.space = space, .arena = arena};
    struct sd_view view = {.items = SD_KEEP(arena, *found), .count = found->count};
    SD_EACH(entry, view) {
        const struct sd_entry *old = sd_view_find(origin, entry->path);
        entry->content =
            blank_content(&blanking, entry->content, old ? old->content : (struct sd_content){0});
    }
    return view;
}
