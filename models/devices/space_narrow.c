/* models/devices/space_narrow.c: asking what a symbol can be, and ruling states out.
 * Invariant: every live option is part of some live state. */
#include "models/devices/space.h"

#include <assert.h>
#include <string.h>

void sd_space_alternatives(struct sd_space *space, sd_atom symbol, struct sd_atoms *atoms)
{
    space = sd_space_owner(space, symbol);
    const struct sd_cell *cell = sd_space_cell(space, symbol);
    if (!cell) {
        SD_PUSH(*atoms, space->visible.items[symbol - space->first_symbol]);
        return;
    }
    size_t first = atoms->count;
    for (uint32_t i = 0; i < cell->option_count; i++) {
        if (!cell->options[i].live)
            continue;
        sd_atom atom = sd_option_byte(cell, &cell->options[i], symbol);
        size_t known = first;
        while (known < atoms->count && atoms->items[known] != atom)
            known++;
        if (known == atoms->count)
            SD_PUSH(*atoms, atom);
    }
}

bool sd_space_among(struct sd_space *space, sd_atom atom, const struct sd_byte_set *values)
{
    if (atom < SD_FIRST_SYMBOL)
        return sd_byte_set_has(values, atom);
    space = sd_space_owner(space, atom);
    const struct sd_cell *cell = sd_space_cell(space, atom);
    if (!cell)
        return sd_space_among(space, space->visible.items[atom - space->first_symbol], values);
    for (uint32_t i = 0; i < cell->option_count; i++) {
        sd_atom byte = sd_option_byte(cell, &cell->options[i], atom);
        if (cell->options[i].live &&
            !(byte < SD_FIRST_SYMBOL ? sd_byte_set_has(values, byte)
                                     : sd_space_among(space, byte, values)))
            return false;
    }
    return true;
}

static void kill(struct sd_space *space, struct sd_group *group, struct sd_option *option)
{
    option->live = false;
    group->count = 0;
    SD_PUSH(space->bottom->trail, (struct sd_kill){option, group});
}

/* A piece that persisted settles all before it, and one that is lost all after it. */
static void propagate_along_chain(struct sd_space *space, struct sd_group *group,
                                  const struct sd_cell *narrowed)
{
    const struct sd_cell *first = &space->cells.items[group->first_cell];
    bool is_lost = narrowed->options[0].live;
    for (const struct sd_cell *cell = narrowed;
         cell != (is_lost ? first + group->cell_count - 1 : first);) {
        cell += is_lost ? 1 : -1;
        if (!cell->options[is_lost].live)
            return;
        kill(space, group, &cell->options[is_lost]);
    }
}

/* Restores the invariant after options of `narrowed` died. Every stage that it still covers was
 * feasible before or is covered by no live option of some other cell; so another cell's option
 * survives if it meets a stage that all cells cover. */
static void propagate(struct sd_space *space, const struct sd_cell *narrowed)
{
    struct sd_group *group = &space->groups.items[narrowed->group];
    if (group->is_chain)
        propagate_along_chain(space, group, narrowed);
    if (!narrowed->staged || group->stage_count == 1)
        return;
    struct sd_cell *cells = &space->cells.items[group->first_cell];

    /* covering[g] counts the cells so far that cover stage g, as long as all of them do. */
    SD_RESIZE(space->coverage, (size_t)group->stage_count + 1);
    int32_t *covering = space->coverage.items;
    memset(covering, 0, space->coverage.count * sizeof *covering);
    int32_t staged = 0;
    for (struct sd_cell *cell = cells; cell < cells + group->cell_count; cell++) {
        for (uint32_t i = 0; cell->staged && i < cell->option_count; i++) {
            const struct sd_option *option = &cell->options[i];
            for (uint32_t g = option->first_stage; option->live && g <= option->last_stage; g++)
                covering[g] += covering[g] == staged;
        }
        staged += cell->staged;
    }
    /* Now covering[g] becomes the number of feasible stages up to g. */
    for (uint32_t g = 1; g <= group->stage_count; g++)
        covering[g] = covering[g - 1] + (covering[g] == staged);
    for (struct sd_cell *cell = cells; cell < cells + group->cell_count; cell++) {
        for (uint32_t i = 0; cell->staged && i < cell->option_count; i++) {
            struct sd_option *option = &cell->options[i];
            if (option->live && covering[option->last_stage] == covering[option->first_stage - 1])
                kill(space, group, option);
        }
    }
}

void sd_space_narrow(struct sd_space *space, sd_atom symbol, sd_atom atom)
{
    space = sd_space_owner(space, symbol);
    struct sd_cell *cell = sd_space_cell(space, symbol);
    size_t mark = sd_space_mark(space);
    for (uint32_t i = 0; cell && i < cell->option_count; i++) {
        struct sd_option *option = &cell->options[i];
        if (option->live && sd_option_byte(cell, option, symbol) != atom)
            kill(space, &space->groups.items[cell->group], option);
    }
    if (cell && sd_space_mark(space) != mark)
        propagate(space, cell);
}

void sd_space_pick(struct sd_space *space, struct sd_cell *cell, const struct sd_option *option)
{
    assert(option->live);
    size_t mark = sd_space_mark(space);
    for (struct sd_option *other = cell->options; other < cell->options + cell->option_count;
         other++) {
        if (other->live && other != option)
            kill(space, &space->groups.items[cell->group], other);
    }
    if (sd_space_mark(space) != mark)
        propagate(space, cell);
}

const struct sd_option *sd_cell_extreme(const struct sd_cell *cell, bool newest)
{
    /* Options are listed breadth first, so by increasing depth. */
    const struct sd_option *option = &cell->options[newest ? cell->option_count - 1 : 0];
    while (!option->live)
        option += newest ? -1 : 1;
    return option;
}

void sd_space_settle(struct sd_space *space, bool newest)
{
    SD_EACH(cell, space->cells)
        sd_space_pick(space, cell, sd_cell_extreme(cell, newest));
}

void sd_space_select(struct sd_space *space, const bool *persisted)
{
    SD_EACH(cell, space->cells) {
        /* The last option made of persisted pieces alone is the deepest, so it has them all. */
        uint32_t chosen = cell->option_count;
        for (uint32_t link = 1; link != 0;) {
            link = --chosen;
            while (link != 0 && persisted[cell->options[link].piece])
                link = cell->options[link].parent;
        }
        sd_space_pick(space, cell, &cell->options[chosen]);
    }
}

void sd_space_persisted(const struct sd_space *space, bool *persisted)
{
    SD_EACH(cell, space->cells) {
        const struct sd_option *option = sd_cell_extreme(cell, false);
        for (; option != cell->options; option = &cell->options[option->parent])
            persisted[option->piece] = true;
    }
}

sd_atom sd_space_value(struct sd_space *space, sd_atom symbol)
{
    space = sd_space_owner(space, symbol);
    const struct sd_cell *cell = sd_space_cell(space, symbol);
    if (!cell)
        return space->visible.items[symbol - space->first_symbol];
    return sd_option_byte(cell, sd_cell_extreme(cell, false), symbol);
}

size_t sd_space_mark(const struct sd_space *space)
{
    return space->bottom->trail.count;
}

void sd_space_undo(struct sd_space *space, size_t mark)
{
    struct sd_space *bottom = space->bottom;
    while (bottom->trail.count > mark) {
        struct sd_kill undone = bottom->trail.items[--bottom->trail.count];
        undone.option->live = true;
        undone.group->count = 0;
    }
}
