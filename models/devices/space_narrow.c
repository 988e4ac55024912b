/* models/devices/space_narrow.c: asking what a symbol can be, and ruling states out. */
#include "models/devices/space.h"

#include <assert.h>
#include <string.h>

static void list_values(const struct sd_loose *loose, struct sd_atoms *atoms)
{
    SD_PUSH(*atoms, loose->extremes[0]);
    for (sd_atom value = 0; value <= SD_UNREADABLE_BYTE; value++) {
        if (value != loose->extremes[0] && sd_byte_set_has(&loose->live, value))
            SD_PUSH(*atoms, value);
    }
}

void sd_space_alternatives(struct sd_space *space, sd_atom symbol, struct sd_atoms *atoms)
{
    space = sd_space_owner(space, symbol);
    const struct sd_cell *cell = sd_space_cell(space, symbol);
    if (!cell) {
        SD_PUSH(*atoms, space->visible.items[symbol - space->first_symbol]);
        return;
    }
    if (cell->loose) {
        list_values(cell->loose, atoms);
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
    if (cell->loose)
        return sd_byte_set_within(&cell->loose->live, values);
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
    SD_PUSH(space->bottom->trail, (struct sd_kill){.option = option, .group = group});
}

void sd_cell_set_values(struct sd_cell *cell, const struct sd_byte_set *values)
{
    struct sd_loose *loose = cell->loose;
    bool has_old = sd_byte_set_has(values, loose->old);
    bool has_new = sd_byte_set_has(values, loose->new);
    loose->live = *values;
    loose->live_count = sd_byte_set_size(values);
    assert(loose->live_count > 0); /* SP1 */
    sd_atom newest = has_new ? loose->new : loose->old;
    if (!has_new && !has_old)
        newest = sd_byte_set_at(values, 0);
    loose->extremes[0] = has_old ? loose->old : newest;
    loose->extremes[1] = newest;
    cell->options[0].live = loose->live_count > 1 || !has_new; /* SP5 */
    cell->options[1].live = loose->live_count > 1 || has_new;
}

void sd_space_keep(struct sd_space *space, struct sd_cell *cell, const struct sd_byte_set *values)
{
    struct sd_group *group = &space->groups.items[cell->group];
    assert(sd_byte_set_within(values, &cell->loose->live)); /* SP2 */
    if (sd_byte_set_within(&cell->loose->live, values))
        return;
    SD_PUSH(space->bottom->trail, (struct sd_kill){.group = group});
    SD_PUSH(space->bottom->value_trail,
            (struct sd_lost_values){.cell = cell, .before = cell->loose->live});
    group->count = 0;
    sd_cell_set_values(cell, values);
}

void sd_space_keep_one(struct sd_space *space, struct sd_cell *cell, sd_atom value)
{
    struct sd_byte_set only = {0};
    sd_byte_set_add(&only, value);
    sd_space_keep(space, cell, &only);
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

/* Restores SP1 after options of `narrowed` died. Every stage that it still covers was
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
    if (!cell)
        return;
    if (cell->loose) {
        sd_space_keep_one(space, cell, atom);
        return;
    }
    size_t mark = sd_space_mark(space);
    bool has_survivor = false;
    for (struct sd_option *option = cell->options; option < cell->options + cell->option_count;
         option++) {
        if (option->live && sd_option_byte(cell, option, symbol) != atom)
            kill(space, &space->groups.items[cell->group], option);
        has_survivor = has_survivor || option->live;
    }
    assert(has_survivor); /* SP1 */
    if (sd_space_mark(space) != mark)
        propagate(space, cell);
}

void sd_space_pick(struct sd_space *space, struct sd_cell *cell, const struct sd_option *option)
{
    assert(option->live); /* SP1 */
    if (cell->loose) {
        sd_space_keep_one(space, cell, *option->bytes);
        return;
    }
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
    /* SP1, SP3 */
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

bool sd_space_is_settled(const struct sd_space *space)
{
    SD_EACH(cell, space->cells) {
        if (sd_cell_extreme(cell, false) != sd_cell_extreme(cell, true))
            return false;
    }
    return true;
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
        assert(option == sd_cell_extreme(cell, true));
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
    assert(mark <= bottom->trail.count); /* SP2 */
    while (bottom->trail.count > mark) {
        struct sd_kill undone = bottom->trail.items[--bottom->trail.count];
        undone.group->count = 0;
        if (undone.option) {
            undone.option->live = true;
        } else {
            const struct sd_lost_values *lost =
                &bottom->value_trail.items[--bottom->value_trail.count];
            sd_cell_set_values(lost->cell, &lost->before);
        }
    }
}
