/* The lazy strategy, with and without its memo, reaches exactly what brute force does. */
#include "oracle/verdict.h"
#include "subjects/simulator/simulator.h"
#include "tests/support/engine.h"
#include "tests/support/program.h"

#include <xxhash.h>

static const struct {
    struct sd_settings settings;
    int seeds;
} variants[] = {{{.model = "x86"}, 400},
                {{.model = "eadr"}, 150},
                {{.symbol = "random", .model = "block"}, 200},
                {{.symbol = "random", .model = "block", .crashes = 2}, 60},
                {{.symbol = "random", .model = "flash", .tear = SD_TEAR_WORD}, 200},
                {{.symbol = "random", .model = "flash", .crashes = 2, .tear = SD_TEAR_WORD}, 60},
                {{.symbol = "random", .model = "flash", .tear = SD_TEAR_BYTE}, 60},
                {{.model = "x86", .crashes = 2}, 150},
                {{.model = "eadr", .crashes = 3}, 50},
                {{.model = "x86", .split_cas16 = true}, 50}};

START_TEST(random_programs_have_the_same_outcomes)
{
    uint64_t recoveries[3] = {0};
    for (int seed = 1; seed <= variants[_i].seeds; seed++) {
        const char *outcomes[3];
        for (int way = 0; way < 3; way++) {
            struct sd_settings settings = variants[_i].settings;
            struct sd_target target;
            struct sd_counts counts;
            settings.target = settings.symbol ? TEST_PORT("devices") : TEST_PORT("random");
            settings.strategy = way == 0 ? SD_BRUTE : SD_LAZY;
            settings.budget = UINT32_MAX;
            settings.without = (unsigned)(way == 2) << SD_RECOVERY_MEMO;
            open_target(&target, settings, formatted("seed=%d", 1000 * _i + seed), NULL);
            outcomes[way] = unit_outcomes(&target, (struct sd_crash_tuning){0}, true, &counts);
            recoveries[way] += counts.recoveries;
            sd_target_close(&target);
            ck_assert_msg(strcmp(outcomes[0], outcomes[way]) == 0, "seed %d differs in way %d",
                          1000 * _i + seed, way);
        }
        sd_arena_release(&test_arena, 0);
    }
    ck_assert_uint_lt(recoveries[1], recoveries[0]);
    ck_assert_uint_eq(recoveries[1], recoveries[2]);
}

/* A sum over every crash state, of a hash of its point, its recovered tree and the verdict on it.
 */
static uint64_t digest;
static uint64_t failing_states;

static sd_atom resolve(struct sd_space *space, sd_atom atom)
{
    while (atom >= SD_FIRST_SYMBOL)
        atom = sd_space_value(space, atom);
    return atom;
}

static void digest_state(struct sd_explorer *explorer, const struct sd_outcome *outcome,
                         struct sd_crash *crash)
{
    struct sd_problem problem =
        sd_explorer_judge(explorer, outcome, crash->at_end, &crash->space, &explorer->scratch);
    uint64_t hash =
        XXH3_64bits((uint64_t[]){crash->point, crash->at_end, problem.kind}, 3 * sizeof hash);
    for (size_t i = 0; !outcome->early.kind && i < outcome->view.count; i++) {
        const struct sd_entry *entry = &outcome->view.items[i];
        hash = XXH3_64bits_withSeed(entry->path, strlen(entry->path), hash);
        for (uint64_t offset = 0; offset < entry->content.size; offset++)
            hash = hash * 257 + 1 + resolve(&crash->space, sd_content_at(&entry->content, offset));
    }
    digest += XXH3_64bits(&hash, sizeof hash);
    failing_states += problem.kind != SD_NO_PROBLEM;
}

static void digest_class(struct sd_explorer *explorer, const struct sd_outcome *outcome,
                         struct sd_crash *crash, size_t first_cell)
{
    if (first_cell == crash->space.cells.count) {
        digest_state(explorer, outcome, crash);
        return;
    }
    struct sd_cell *cell = &crash->space.cells.items[first_cell];
    for (uint32_t i = 0; i < cell->option_count; i++) {
        size_t mark = sd_space_mark(&crash->space);
        if (!cell->options[i].live)
            continue;
        sd_space_pick(&crash->space, cell, &cell->options[i]);
        digest_class(explorer, outcome, crash, first_cell + 1);
        sd_space_undo(&crash->space, mark);
    }
}

/* Also checks that judging a whole class at once objects exactly if one of its states fails. */
static enum sd_reaction digest_outcome(void *context, const void *outcome, struct sd_crash *crash)
{
    struct sd_explorer *explorer = context;
    uint64_t known = failing_states;
    sd_arena_release(&explorer->scratch, 0);
    digest_class(explorer, outcome, crash, 0);
    struct sd_problem problem =
        sd_explorer_judge(explorer, outcome, crash->at_end, &crash->space, &explorer->scratch);
    if ((problem.kind != SD_NO_PROBLEM) != (failing_states > known))
        ck_abort_msg("a class and its states are judged differently");
    return SD_PASSED;
}

static const struct {
    const char *bug;
    const char *contract;
    bool fails;
} ports[] = {{NULL, "torn-data", false},
             {NULL, "atomic-data", true},
             {"name_unfenced", "torn-data", true},
             {"name_stored_early", "torn-data", true},
             {"size_before_data", "torn-data", true},
             {"rename_in_two_steps", "torn-data", true},
             {"writes_elsewhere", "torn-data", true},
             {"checksums", "torn-data", false}};

START_TEST(a_small_port_has_the_same_outcomes)
{
    uint64_t digests[2];
    struct sd_plan plan;
    struct sd_workload workload = {0};
    struct sd_recovery recovery = sd_port_recovery;
    recovery.judge = digest_outcome;
    load_plan(&plan, tiny_bounds(), 2);
    for (enum sd_strategy strategy = SD_LAZY; strategy <= SD_BRUTE; strategy++) {
        struct sd_settings settings = {.target = TEST_PORT("tiny"), .strategy = strategy};
        struct sd_target target;
        struct sd_session session;
        assert_ok(sd_contract_load(ports[_i].contract, HOME "/contracts", &test_arena,
                                   &settings.contract, &test_error));
        open_target(&target, settings, NULL, ports[_i].bug);
        sd_session_init(&session, &target);
        session.explorer.crasher.recovery = &recovery;
        digest = failing_states = 0;
        for (uint64_t number = 0; number < plan.size; number++) {
            sd_plan_workload(&plan, number, &test_arena, &workload);
            sd_session_check(&session, &workload);
            ck_assert(mpz_cmp(session.result.totals.states, session.result.totals.covered) == 0);
        }
        digests[strategy] = digest;
        ck_assert_int_eq(failing_states > 0, ports[_i].fails);
        sd_session_free(&session);
        sd_target_close(&target);
    }
    ck_assert_uint_eq(digests[SD_LAZY], digests[SD_BRUTE]);
    free(workload.calls.items);
    sd_plan_free(&plan);
}

START_TEST(only_lazy_finds_a_store_evicted_before_its_flush)
{
    const char *command =
        formatted("check " TINY " --bounds %s --bug name_stored_early", tiny_bounds());
    json_t *report = expect_json(1, "%s", command);
    assert_contains(text_of(report, "findings.0.sources.0"),
                    line_with("tests/ports/tiny.c", "at early name"));
    ck_assert_str_eq(text_of(expect_json(0, "%s --strategy flytrap", command), "verdict"),
                     "bounded");
    expect(1, "sundew check " TINY
              " --bounds tiny.xml --bug rename_in_two_steps --seq 2 --strategy flytrap --cap 1");
}

START_TEST(a_dropped_branch_makes_the_run_incomplete)
{
    struct sd_target target;
    struct sd_plan plan;
    struct sd_report report;
    open_target(&target, (struct sd_settings){.target = "nova"}, NULL, NULL);
    load_plan(&plan, "ace", 1);
    struct sd_check check = {.jobs = 1, .tuning.drop_class = (uint64_t)_i};
    assert_ok(sd_check_run(sd_simulator_bind(&target, &plan, &test_arena), &check, &test_arena,
                           &report, &test_error));
    ck_assert_int_eq(sd_decide(&report).verdict, _i ? SD_INCOMPLETE : SD_CLEAN);
    ck_assert_int_eq(strcmp(report.crash_states, report.crash_states_covered) == 0, _i == 0);
    sd_report_free(&report);
    sd_plan_free(&plan);
    sd_target_close(&target);
}

START_TEST(a_checksum_of_torn_data_is_bounded_and_located)
{
    write_text("w", "creat /a\nwrite /a 0 32\n");
    const char *command = "check " TINY " --workload w --bug checksums --tear byte";
    json_t *report = expect_json(0, "%s", command);
    ck_assert_str_eq(text_of(report, "verdict"), "bounded");
    ck_assert_int_eq(number_of(report, "bounded_points"), 1);
    assert_contains(text_of(report, "limits.0"), line_with("tests/ports/tiny.c", "at checksum"));
    expect(3, "sundew %s --exhaustive", command);
    ck_assert_str_eq(text_of(expect_json(0, "check " TINY " --workload w --tear byte"), "verdict"),
                     "clean");
}

/* 256 classes exceed the first depth-first walk, so guided runs meet classes that it meets again.
 */
START_TEST(guided_runs_count_each_class_once)
{
    write_text("w", "creat /a\nwrite /a 0 8\n");
    json_t *report =
        expect_json(0, "check " TINY " --workload w --bug checksums --tear byte --budget 256");
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
    ck_assert_str_eq(text_of(report, "crash_states"), text_of(report, "crash_states_covered"));
    ck_assert_str_eq(
        text_of(
            expect_json(0, "check " TINY " --workload w --bug checksums --tear byte --budget 255"),
            "verdict"),
        "bounded");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, random_programs_have_the_same_outcomes, 0, SD_COUNT(variants));
    tcase_add_loop_test(tests, a_small_port_has_the_same_outcomes, 0, SD_COUNT(ports));
    tcase_add_test(tests, only_lazy_finds_a_store_evicted_before_its_flush);
    tcase_add_loop_test(tests, a_dropped_branch_makes_the_run_incomplete, 0, 3);
    tcase_add_test(tests, a_checksum_of_torn_data_is_bounded_and_located);
    tcase_add_test(tests, guided_runs_count_each_class_once);
}
