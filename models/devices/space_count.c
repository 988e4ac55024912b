/* models/devices/space_count.c: the exact number of live states.
 *
 * A group's state fits an interval of stages, and an interval has one more stage than it has pairs
 * of neighbouring stages. Adding the states that fit each stage and subtracting those that fit
 * each pair therefore counts every state once. */
#include "models/devices/space.h"

#include <assert.h>

/* Multiplies through a machine word, to spare GMP most of the calls. */
struct product {
    mpz_ptr big;
    uint64_t small;
};

static void multiply(struct product *product, uint64_t factor)
{
    uint64_t result;
    if (__builtin_mul_overflow(product->small, factor, &result)) {
        mpz_mul_ui(product->big, product->big, product->small);
        result = factor;
    }
    product->small = result;
}

/* Multiplies `result` by the choices, in the staged cells or the others, that fit the stages. */
static void multiply_fitting(const struct sd_space *space, const struct sd_group *group,
                             bool staged, uint32_t first, uint32_t last, mpz_t result)
{
    struct product product = {.big = result, .small = 1};
    mp_bitcnt_t doublings = 0;
    const struct sd_cell *cells = &space->cells.items[group->first_cell];
    for (const struct sd_cell *cell = cells; cell < cells + group->cell_count && product.small;
         cell++) {
        if (cell->staged != staged)
            continue;
        if (cell->loose) {
            unsigned twos = (unsigned)__builtin_ctz(cell->loose->live_count);
            doublings += twos;
            multiply(&product, cell->loose->live_count >> twos);
            continue;
        }
        uint64_t fitting = 0;
        for (uint32_t i = 0; i < cell->option_count; i++) {
            const struct sd_option *option = &cell->options[i];
            fitting += option->live && option->first_stage <= first && last <= option->last_stage;
        }
        multiply(&product, fitting);
    }
    mpz_mul_ui(result, result, product.small);
    if (doublings > 0)
        mpz_mul_2exp(result, result, doublings);
}

static void count_group(struct sd_space *space, struct sd_group *group)
{
    if (group->is_chain) {
        const struct sd_cell *cells = &space->cells.items[group->first_cell];
        group->count = 1;
        for (uint32_t i = 0; i < group->cell_count; i++)
            group->count += cells[i].options[0].live && cells[i].options[1].live;
        return;
    }
    mpz_set_ui(space->group_states, 0);
    for (uint32_t stage = 1; stage <= group->stage_count; stage++) {
        mpz_set_ui(space->term, 1);
        multiply_fitting(space, group, true, stage, stage, space->term);
        if (mpz_sgn(space->term) == 0)
            continue;
        mpz_add(space->group_states, space->group_states, space->term);
        if (stage == group->stage_count)
            break;
        mpz_set_ui(space->term, 1);
        multiply_fitting(space, group, true, stage, stage + 1, space->term);
        mpz_sub(space->group_states, space->group_states, space->term);
    }
    multiply_fitting(space, group, false, 1, 1, space->group_states);
    assert(mpz_sgn(space->group_states) > 0); /* SP1 */
    group->count = mpz_fits_ulong_p(space->group_states) ? mpz_get_ui(space->group_states) : 0;
}

void sd_space_count(struct sd_space *space, mpz_t count)
{
    mpz_set_ui(count, 1);
    struct product product = {.big = count, .small = 1};
    for (; space; space = space->below) {
        SD_EACH(group, space->groups) {
            if (group->count == 0)
                count_group(space, group);
            if (group->count != 0)
                multiply(&product, group->count);
            else
                mpz_mul(count, count, space->group_states);
        }
    }
    mpz_mul_ui(count, count, product.small);
}
