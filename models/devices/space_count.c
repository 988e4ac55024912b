/* models/devices/space_count.c: the exact number of live states.
 *
 * A unit's state fits an interval of stages, and an interval has one more stage than it has pairs
 * of neighbouring stages. Adding the states that fit each stage and subtracting those that fit
 * each pair therefore counts every state once. */
#include "models/devices/space.h"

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
static void multiply_fitting(const struct sd_space *space, const struct sd_unit *unit, bool staged,
                             uint32_t first, uint32_t last, mpz_t result)
{
    struct product product = {result, 1};
    const struct sd_cell *cells = &space->cells.items[unit->first_cell];
    for (const struct sd_cell *cell = cells; cell < cells + unit->cell_count && product.small;
         cell++) {
        if (cell->staged != staged)
            continue;
        uint64_t fitting = 0;
        for (uint32_t i = 0; i < cell->option_count; i++) {
            const struct sd_option *option = &cell->options[i];
            fitting += option->live && option->first_stage <= first && last <= option->last_stage;
        }
        multiply(&product, fitting);
    }
    mpz_mul_ui(result, result, product.small);
}

static void count_unit(struct sd_space *space, struct sd_unit *unit)
{
    if (unit->is_chain) {
        const struct sd_cell *cells = &space->cells.items[unit->first_cell];
        unit->count = 1;
        for (uint32_t i = 0; i < unit->cell_count; i++)
            unit->count += cells[i].options[0].live && cells[i].options[1].live;
        return;
    }
    mpz_set_ui(space->unit_states, 0);
    for (uint32_t stage = 1; stage <= unit->stage_count; stage++) {
        mpz_set_ui(space->term, 1);
        multiply_fitting(space, unit, true, stage, stage, space->term);
        if (mpz_sgn(space->term) == 0)
            continue;
        mpz_add(space->unit_states, space->unit_states, space->term);
        if (stage == unit->stage_count)
            break;
        mpz_set_ui(space->term, 1);
        multiply_fitting(space, unit, true, stage, stage + 1, space->term);
        mpz_sub(space->unit_states, space->unit_states, space->term);
    }
    multiply_fitting(space, unit, false, 1, 1, space->unit_states);
    unit->count = mpz_fits_ulong_p(space->unit_states) ? mpz_get_ui(space->unit_states) : 0;
}

void sd_space_count(struct sd_space *space, mpz_t count)
{
    mpz_set_ui(count, 1);
    struct product product = {count, 1};
    for (; space; space = space->below) {
        SD_EACH(unit, space->units) {
            if (unit->count == 0)
                count_unit(space, unit);
            if (unit->count != 0)
                multiply(&product, unit->count);
            else
                mpz_mul(count, count, space->unit_states);
        }
    }
    mpz_mul_ui(count, count, product.small);
}
