/* Sharing prefixes, dividing work and stopping early change no result. */
#include "oracle/verdict.h"
#include "subjects/simulator/simulator.h"
#include "tests/support/engine.h"
#include "tests/support/program.h"

#include <unistd.h>

static const char *describe(struct sd_session *session)
{
    const struct sd_counts *counts = &session->result.totals.counts;
    struct sd_text text = {0};
    char states[2048];
    gmp_snprintf(states, sizeof states, "%Zx %Zx", session->result.totals.states,
                 session->result.totals.covered);
    sd_text_add(&text, "%s %zu %zu %zu", states, counts->points, counts->bounded_points,
                counts->recoveries);
    SD_EACH(failure, session->result.failures)
        sd_text_add(&text, " %zx %s", failure->key, failure->problem.text);
    return sd_text_finish(&text, &test_arena);
}

static const char *const subjects[][2] = {
    {"nova", NULL}, {"nova", "flytrap-4"}, {"pmfs", "flytrap-17"}, {"winefs", NULL}};

START_TEST(a_shared_prefix_counts_as_a_fresh_run_does)
{
    enum {
        RUNS = 60
    };
    struct sd_target target;
    struct sd_plan plan;
    struct sd_session session;
    struct sd_workload workload = {0};
    const char *shared[RUNS];
    open_target(&target, (struct sd_settings){.target = subjects[_i][0]}, NULL, subjects[_i][1]);
    load_plan(&plan, "wide", 2);
    sd_session_init(&session, &target);
    for (int fresh = 0; fresh < 2; fresh++) {
        uint64_t seed = (uint64_t)_i;
        uint64_t first = 0;
        for (int run = 0; run < RUNS; run++) {
            first = run % 6 ? first : random_below(&seed, (uint32_t)plan.batch_count);
            sd_plan_workload(
                &plan, first * plan.batch_size + random_below(&seed, (uint32_t)plan.batch_size),
                &test_arena, &workload);
            if (run % 10 == 3)
                workload.calls.count = 1;
            if (run % 20 == 3)
                sd_workload_add(&workload, (struct sd_call){.op = SD_CRASH});
            if (fresh)
                sd_session_clear(&session);
            target.settings.without = (unsigned)fresh << SD_RECOVERY_MEMO;
            sd_session_check(&session, &workload);
            if (fresh)
                ck_assert_str_eq(describe(&session), shared[run]);
            shared[run] = describe(&session);
        }
    }
    free(workload.calls.items);
    sd_session_free(&session);
    sd_plan_free(&plan);
    sd_target_close(&target);
}

START_TEST(results_do_not_depend_on_jobs)
{
    const char *command = _i ? "check nova --bug flytrap-6 --seq 2 --first"
                             : "check nova --bug flytrap-4 --bounds wide";
    json_t *one = expect_json(1, "%s --jobs 1", command);
    json_t *many = expect_json(1, "%s --jobs 5", command);
    json_object_del(one, "cpu_seconds");
    json_object_del(one, "worker_kilobytes");
    json_object_del(many, "cpu_seconds");
    json_object_del(many, "worker_kilobytes");
    ck_assert(json_equal(one, many));
    ck_assert(!_i || size_of(one, "findings") == 1);
}

START_TEST(shards_add_up)
{
    json_t *whole = expect_json(0, "check " TINY " --bounds %s --seq 2", tiny_bounds());
    json_int_t workloads = 0;
    json_int_t states = 0;
    for (int shard = 0; shard < 3; shard++) {
        json_t *part =
            expect_json(0, "check " TINY " --bounds tiny.xml --seq 2 --shard %d/3", shard);
        workloads += number_of(part, "workloads");
        states += strtol(text_of(part, "crash_states"), NULL, 10);
    }
    ck_assert_int_eq(workloads, number_of(whole, "workloads"));
    ck_assert_str_eq(formatted("%lld", states), text_of(whole, "crash_states"));
}

START_TEST(time_or_an_interrupt_gives_a_partial_report)
{
    const char *command = _i ? "timeout --preserve-status -s INT 1 sundew check nova --seq 5"
                             : "sundew check nova --seq 5 --time 0.2";
    const char *report = expect(3, "%s", command).out;
    ck_assert(sd_starts_with(report, "incomplete: "));
    assert_contains(report, _i ? "interrupted: " : "out of time: ");
}

/* Kills the worker at its first recovery: every time, or only if the file "died" is absent. */
static bool dies_always;
static enum sd_reaction die(enum sd_reaction (*recover)(void *), void *argument)
{
    if (dies_always || symlink("once", "died") == 0)
        raise(SIGKILL);
    return recover(argument);
}

START_TEST(a_dead_worker_loses_one_batch)
{
    struct sd_target target;
    struct sd_plan plan;
    struct sd_report report;
    dies_always = _i;
    open_target(&target, (struct sd_settings){.target = TEST_PORT("tiny"), .strategy = SD_FLYTRAP},
                NULL, NULL);
    load_plan(&plan, tiny_bounds(), 1);
    struct sd_check check = {.jobs = 2, .tuning.wrap = die};
    assert_ok(sd_check_run(sd_simulator_bind(&target, &plan, &test_arena), &check, &test_arena,
                           &report, &test_error));
    ck_assert_int_eq(sd_decide(&report).verdict == SD_INCOMPLETE, dies_always);
    ck_assert_uint_eq(report.workloads, dies_always ? 0 : plan.size);
    assert_contains(report.gaps.items[0], "a worker died (signal 9");
    sd_report_free(&report);
    sd_plan_free(&plan);
    sd_target_close(&target);
}

START_TEST(workloads_that_need_a_missing_call_are_skipped)
{
    write_text("a", "creat /a\n");
    write_text("b", "creat /a\nmkdir /d\n");
    json_t *report = expect_json(0, "check " TINY " --workload a b");
    ck_assert_int_eq(number_of(report, "workloads"), 1);
    ck_assert_int_eq(number_of(report, "workloads_skipped"), 1);
    assert_contains(expect(2, "sundew check " TINY " --workload b").err, "for lack of: mkdir");
}

START_TEST(setup_calls_run_without_crashes)
{
    write_text("aged", "creat /a\nrename /a /b\n");
    write_text("w", "write /b 0 4\n");
    expect(0, "sundew check " TINY " --bug rename_in_two_steps --setup aged --workload w");
    write_text("w", "rename /b /c\n");
    expect(3, "sundew check " TINY " --bug rename_in_two_steps --workload w");
    json_t *report =
        expect_json(1, "check " TINY " --bug rename_in_two_steps --setup aged --workload w");
    assert_contains(
        text_of(expect_json(1, "replay %s --trust", text_of(report, "findings.0.trace")),
                "findings.0.summary"),
        "neither /b nor /c");
}

/* The unlink finds no file only if the crash has undone the creat. */
START_TEST(a_crash_line_goes_on_from_each_recovery)
{
    write_text("w", "creat /a\ncrash\nunlink /a\n");
    json_t *report = expect_json(1, "check " TINY " --workload w --bug wrong_error");
    ck_assert_str_eq(text_of(report, "findings.0.kind"), "result");
    write_text("w", "creat /a\nunlink /a\n");
    expect(0, "sundew check " TINY " --workload w --bug wrong_error");
    write_text("w", "creat /a\nwrite /a 0 32\ncrash\nwrite /a 4 8\ncrash\nrename /a /b\n");
    report = expect_json(0, "check " TINY " --workload w");
    ck_assert_str_eq(text_of(report, "verdict"), "bounded");
    assert_contains(text_of(report, "limits.0"), "crash line");
}

START_TEST(mutation_tells_needed_from_spare)
{
    json_t *report =
        expect_json(0, "mutate " TINY " --bounds %s --seq 2 --bug wasteful", tiny_bounds());
    struct sd_text statuses = {0};
    for (size_t i = 0; i < size_of(report, "mutants"); i++) {
        json_t *mutant = member(report, formatted("mutants.%zu", i));
        sd_text_add(&statuses, "%s %s: %s\n", text_of(mutant, "dropped"), text_of(mutant, "code"),
                    text_of(mutant, "status"));
        if (strcmp(text_of(mutant, "status"), "needed") == 0)
            expect(1, "sundew replay %s --trust", text_of(mutant, "finding.trace"));
    }
    const char *text = sd_text_finish(&statuses, &test_arena);
    assert_contains(text, "flush sundew_persist(&device->files[file].size, sizeof size);: needed");
    assert_contains(text, "fence sundew_persist(bytes, FILE_SIZE);: needed");
    assert_contains(text, "at clean flush */: not needed");
    assert_contains(text, "at redundant fence */: not needed");
    ck_assert_uint_eq(
        size_of(expect_json(1, "mutate " TINY " --bounds tiny.xml --bug leaks"), "mutants"), 0);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_shared_prefix_counts_as_a_fresh_run_does, 0, SD_COUNT(subjects));
    tcase_add_loop_test(tests, results_do_not_depend_on_jobs, 0, 2);
    tcase_add_test(tests, shards_add_up);
    tcase_add_loop_test(tests, time_or_an_interrupt_gives_a_partial_report, 0, 2);
    tcase_add_loop_test(tests, a_dead_worker_loses_one_batch, 0, 2);
    tcase_add_test(tests, workloads_that_need_a_missing_call_are_skipped);
    tcase_add_test(tests, setup_calls_run_without_crashes);
    tcase_add_test(tests, a_crash_line_goes_on_from_each_recovery);
    tcase_add_test(tests, mutation_tells_needed_from_spare);
}
