/* The search of the weak model finds a loss exactly if judging every state after every call does.
 */
#include "subjects/app/posix/reduce.h"
#include "tests/support/recordings.h"

enum {
    STATE_LIMIT = 400
};

enum answer {
    PASSES,
    FAILS,
    TOO_MANY
};

/* The states in which the variables from `first` on are free. */
static bool any_fails(struct sd_posix_search *search, const struct sd_posix_variables *variables,
                      const uint64_t *options, size_t first)
{
    uint64_t own[64];
    ck_assert_uint_le(variables->count, SD_COUNT(own));
    memcpy(own, options, first * sizeof *own);
    if (first < variables->count) {
        for (own[first] = 0; own[first] < variables->items[first].options; own[first]++) {
            if (any_fails(search, variables, own, first + 1))
                return true;
        }
        return false;
    }
    struct sd_posix_state state = {0};
    for (size_t i = 0; i < variables->count; i++)
        sd_posix_choose(&search->posix, &variables->items[i], own[i], &state);
    bool fails = sd_posix_judge_state(search, &state, NULL).kind != SD_NO_PROBLEM;
    free(state.items);
    return fails;
}

static enum answer judge_everything(struct sd_posix_search search)
{
    enum answer answer = PASSES;
    mpz_t count;
    mpz_init(count);
    sd_posix_search_init(&search);
    while (answer == PASSES &&
           sd_posix_made(&search.posix) < search.crash_trees->program->calls.count) {
        sd_posix_advance(&search.posix);
        sd_posix_count(&search.posix, count);
        struct sd_posix_variables variables = list_all_variables(&search.posix);
        if (mpz_cmp_ui(count, STATE_LIMIT) > 0)
            answer = TOO_MANY;
        else if (any_fails(&search, &variables, &(uint64_t){0}, 0))
            answer = FAILS;
        free(variables.items);
    }
    sd_posix_search_free(&search);
    mpz_clear(count);
    return answer;
}

static enum answer compare(const struct sd_program *program, bool orders_names)
{
    const struct sd_settings settings = {.budget = STATE_LIMIT};
    struct sd_crash_trees crash_trees;
    struct sd_totals totals;
    struct sd_posix_search search = {
        .crash_trees = &crash_trees, .settings = &settings, .orders_names = orders_names};
    sd_crash_trees_init(&crash_trees, program);
    sd_totals_init(&totals);
    enum answer answer = judge_everything(search);
    search.totals = &totals;
    sd_posix_search_init(&search);
    sd_posix_search_run(&search, program->setup_count, program->calls.count);
    ck_assert_uint_eq(totals.counts.unaccounted_points, 0);
    if (answer != TOO_MANY)
        ck_assert_msg((search.failures.count > 0) == (answer == FAILS), "%s",
                      recording_text(program));
    if (answer == PASSES)
        ck_assert(totals.counts.bounded_points == 0 && mpz_cmp(totals.states, totals.covered) == 0);
    SD_EACH(failure, search.failures) {
        sd_posix_reduce(&search, failure);
        ck_assert_int_eq(sd_posix_judge_state(&search, &failure->state, NULL).kind, SD_DATA_LOSS);
    }
    sd_posix_search_free(&search);
    sd_totals_free(&totals);
    sd_crash_trees_free(&crash_trees);
    return answer;
}

START_TEST(the_search_agrees_with_brute_force)
{
    uint64_t seed = 1 + (uint64_t)_i;
    size_t answers[TOO_MANY + 1] = {0};
    for (size_t i = 0; i < 120; i++) {
        const struct sd_program program = random_recording(&seed, 7, (enum call_mix)(i % 3));
        answers[compare(&program, _i)]++;
    }
    ck_assert_uint_ge(answers[PASSES], 10);
    ck_assert_uint_ge(answers[FAILS], 10);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_search_agrees_with_brute_force, 0, 2);
}
