#include "explore/crashes/totals.h"

#include "base/alloc.h"

void sd_totals_init(struct sd_totals *totals)
{
    totals->counts = (struct sd_counts){0};
    mpz_inits(totals->states, totals->covered, NULL);
}

void sd_totals_free(struct sd_totals *totals)
{
    mpz_clears(totals->states, totals->covered, NULL);
}

void sd_totals_clear(struct sd_totals *totals)
{
    totals->counts = (struct sd_counts){0};
    mpz_set_ui(totals->states, 0);
    mpz_set_ui(totals->covered, 0);
}

void sd_totals_add(struct sd_totals *totals, const struct sd_totals *more)
{
    totals->counts.points += more->counts.points;
    totals->counts.bounded_points += more->counts.bounded_points;
    totals->counts.unaccounted_points += more->counts.unaccounted_points;
    totals->counts.recoveries += more->counts.recoveries;
    totals->counts.checker_runs += more->counts.checker_runs;
    totals->counts.images = SD_MAX(totals->counts.images, more->counts.images);
    totals->counts.schedules += more->counts.schedules;
    totals->counts.sampled_sections += more->counts.sampled_sections;
    mpz_add(totals->states, totals->states, more->states);
    mpz_add(totals->covered, totals->covered, more->covered);
}
