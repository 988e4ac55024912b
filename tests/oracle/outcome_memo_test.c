/* Remembering whole recoveries changes no result. The built-in ext4 passes for a port that boots.
 */
#include "subjects/fs/binding.h"
#include "tests/support/engine.h"
#include "tests/support/program.h"

enum {
    RUNS = 24,
    SEEDS = 60
};

static const struct {
    const char *option;
    const char *bug;
} variants[] = {{NULL, NULL},
                {"data=journal", NULL},
                {NULL, "no-barrier-before-commit"},
                {NULL, "commit-without-fua"}};

static int never_called(size_t size)
{
    ck_abort_msg("it boots with %zu bytes", size);
}

static const char *describe(const struct sd_session *session)
{
    const struct sd_totals *totals = &session->result.totals;
    char text[2048];
    gmp_snprintf(text, sizeof text, "%Zx %Zx %zu %zu %zu", totals->states, totals->covered,
                 totals->counts.points, totals->counts.unaccounted_points,
                 totals->counts.recoveries);
    const char *all = formatted("%s", text);
    SD_EACH(failure, session->result.failures)
        all = formatted("%s, %zx %s", all, failure->key, failure->problem.text);
    return all;
}

/* Returns how many runs the memo has at the end. */
static size_t check_some(struct sd_target *target, uint64_t seed, const char *results[RUNS],
                         size_t *failures)
{
    struct sd_plan plan;
    struct sd_session session;
    struct sd_workload workload = {0};
    load_plan(&plan, "crashmonkey", 1);
    sd_session_init(&session, target);
    uint64_t number = 0;
    for (size_t run = 0; run < RUNS; run++) {
        /* Every other workload is a neighbour, which shares most of its recoveries. */
        number = run % 2 ? number + 1
                         : random_below(&seed,
                                        (uint32_t)plan.batch_count * (uint32_t)plan.batch_size - 1);
        sd_plan_workload(&plan, number, &test_arena, &workload);
        sd_workload_add(&workload, (struct sd_call){.op = SD_SYNC});
        results[run] = "";
        if (sd_session_lacks(&session, &workload))
            continue;
        sd_session_clear(&session);
        sd_session_check(&session, &workload);
        results[run] = describe(&session);
        *failures += session.result.failures.count;
    }
    size_t runs = ((const struct sd_fs *)session.code.state)->outcome_memo.runs.count;
    free(workload.calls.items);
    sd_session_free(&session);
    sd_plan_free(&plan);
    return runs;
}

START_TEST(the_memo_changes_no_count_and_no_failure)
{
    struct sd_target target;
    const char *plain[RUNS];
    const char *remembered[RUNS];
    size_t failures = 0;
    open_target(&target, (struct sd_settings){.target = "ext4"}, variants[_i].option,
                variants[_i].bug);
    ck_assert_uint_eq(check_some(&target, (uint64_t)_i, plain, &failures), 0);
    target.port.calls.boot = never_called;
    ck_assert_uint_gt(check_some(&target, (uint64_t)_i, remembered, &failures), 0);
    for (size_t run = 0; run < RUNS; run++)
        ck_assert_str_eq(remembered[run], plain[run]);
    ck_assert_int_eq(failures > 0, variants[_i].bug != NULL);
    sd_target_close(&target);
}

struct tally {
    size_t failures;
    size_t recoveries;
    size_t misses;
};

/* Each workload makes three of four names, and removes the second. */
static const char *check_names(unsigned seed, unsigned without, struct tally *tally)
{
    static const char *const paths[] = {"/a", "/b", "/c", "/d"};
    struct sd_target target;
    struct sd_session session;
    const char *results = "";
    open_target(&target, (struct sd_settings){.target = "./port.so", .without = without},
                formatted("seed=%u", seed), NULL);
    sd_session_init(&session, &target);
    for (size_t first = 0; first < SD_COUNT(paths); first++) {
        struct sd_workload workload = {0};
        for (size_t i = 0; i < 4; i++)
            sd_workload_add(&workload,
                            (struct sd_call){.op = i < 3 ? SD_CREAT : SD_UNLINK,
                                             .path = paths[(first + (i < 3 ? i : 1)) % 4]});
        sd_session_clear(&session);
        sd_session_check(&session, &workload);
        results = formatted("%s\n%s", results, describe(&session));
        tally->failures += session.result.failures.count;
        tally->recoveries += session.result.totals.counts.recoveries;
        free(workload.calls.items);
    }
    tally->misses += ((const struct sd_fs *)session.code.state)->outcome_memo.miss_count;
    sd_session_free(&session);
    sd_target_close(&target);
    return results;
}

START_TEST(only_what_is_looked_at_is_an_input)
{
    struct tally plain = {0};
    struct tally remembered = {0};
    expect(0, "sundew cc %s $SOURCE/tests/ports/read_ahead.c -o port.so",
           _i ? "-O2 --early-hooks" : "-O2");
    for (unsigned seed = 0; seed < SEEDS; seed++)
        ck_assert_str_eq(check_names(seed, 0, &remembered),
                         check_names(seed, 1U << SD_RECOVERY_MEMO, &plain));
    ck_assert_uint_gt(plain.failures, 0);
    ck_assert_uint_eq(plain.misses, 0);
    ck_assert_uint_lt(remembered.misses, remembered.recoveries);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_memo_changes_no_count_and_no_failure, 0, SD_COUNT(variants));
    tcase_add_loop_test(tests, only_what_is_looked_at_is_an_input, 0, 2);
}
