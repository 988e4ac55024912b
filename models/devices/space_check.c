/* models/devices/space_check.c: checks the invariants of space.h the slow and plain way. */
#include "models/devices/space.h"

static bool fits_stage(const struct sd_cell *cell, uint32_t stage)
{
    for (uint32_t i = 0; i < cell->option_count; i++) {
        const struct sd_option *option = &cell->options[i];
        if (option->live && option->first_stage <= stage && stage <= option->last_stage)
            return true;
    }
    return false;
}

/* `is_feasible` says, by stage, whether every staged cell of the group has an option for it. */
static bool are_options_sound(const struct sd_cell *cell, const bool *is_feasible)
{
    bool has_live = false;
    for (uint32_t i = 0; i < cell->option_count; i++) {
        const struct sd_option *option = &cell->options[i];
        if (i > 0 && (option->parent >= i || option->depth < option[-1].depth))
            return false; /* SP3 */
        uint32_t stage = option->first_stage;
        while (stage <= option->last_stage && !is_feasible[stage])
            stage++;
        if (option->live && stage > option->last_stage)
            return false; /* SP1 */
        has_live = has_live || option->live;
    }
    return has_live;
}

/* SP5 */
static bool are_values_sound(const struct sd_cell *cell)
{
    const struct sd_loose *loose = cell->loose;
    bool has_new = sd_byte_set_has(&loose->live, loose->new);
    return loose->live_count == sd_byte_set_size(&loose->live) &&
           sd_byte_set_has(&loose->live, loose->extremes[0]) &&
           sd_byte_set_has(&loose->live, loose->extremes[1]) &&
           cell->options[0].live == (loose->live_count > 1 || !has_new) &&
           cell->options[1].live == (loose->live_count > 1 || has_new);
}

/* SP1: a piece can be lost only if the next can be, and persist only if the one before can. */
static bool follows_in_chain(const struct sd_cell *cell)
{
    return cell->option_count == 2 && cell[-1].options[0].live <= cell->options[0].live &&
           cell[-1].options[1].live >= cell->options[1].live;
}

static bool is_group_sound(const struct sd_space *space, const struct sd_group *group)
{
    const struct sd_cell *cells = &space->cells.items[group->first_cell];
    bool *is_feasible = sd_alloc((size_t)group->stage_count + 1);
    for (uint32_t stage = 1; stage <= group->stage_count; stage++) {
        is_feasible[stage] = true;
        for (uint32_t i = 0; i < group->cell_count && is_feasible[stage]; i++)
            is_feasible[stage] = !cells[i].staged || fits_stage(&cells[i], stage);
    }
    bool is_sound = true;
    for (const struct sd_cell *cell = cells; cell < cells + group->cell_count && is_sound; cell++) {
        is_sound = &space->groups.items[cell->group] == group && /* SP4 */
                   are_options_sound(cell, is_feasible) &&
                   (!cell->loose || are_values_sound(cell)) &&
                   (!group->is_chain || cell == cells || follows_in_chain(cell));
    }
    free(is_feasible);
    return is_sound;
}

bool sd_space_is_sound(const struct sd_space *space)
{
    SD_EACH(group, space->groups) {
        if (!is_group_sound(space, group))
            return false;
    }
    return true;
}
