/* explore/crashes/totals.h: how much was there to check, and how much was checked. */
#ifndef SD_EXPLORE_CRASHES_TOTALS_H
#define SD_EXPLORE_CRASHES_TOTALS_H

#include <gmp.h>
#include <stdint.h>

struct sd_counts {
    uint64_t points;
    uint64_t bounded_points;     /* Covered only up to a stated limit. */
    uint64_t unaccounted_points; /* Explored to the end, and yet the two sums differ. */
    uint64_t recoveries;         /* One for each class of states, also where it was shared. */
    uint64_t checker_runs;       /* Recoveries that were processes of their own. */
    uint64_t images; /* A lower bound on the distinct images at points that they covered in full. */
    uint64_t schedules;
    uint64_t sampled_sections; /* Times that threads were covered only in part. */
};

struct sd_totals {
    struct sd_counts counts;
    mpz_t states;  /* As the model counts them. */
    mpz_t covered; /* As the recoveries add up. */
};

void sd_totals_init(struct sd_totals *totals);
void sd_totals_free(struct sd_totals *totals);
void sd_totals_clear(struct sd_totals *totals);
void sd_totals_add(struct sd_totals *totals, const struct sd_totals *more);

#endif
