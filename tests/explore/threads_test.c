#include "tests/support/engine.h"
#include "tests/support/program.h"

#define PRIMITIVES "$PORTS/primitives.so --unit "

static const char *const primitives[] = {
    "spinlock",     "mutex",      "rwsem",          "seqlock",         "publish",   "rcu",
    "rcu_callback", "completion", "wait_queue",     "work_queue",      "timer",     "kthread",
    "atomic",       "per_cpu",    "home_made_lock", "home_made_order", "statistic", "marked"};

START_TEST(a_primitive_is_clean_when_used_well_and_races_otherwise)
{
    json_t *report = expect_json(0, "check " PRIMITIVES "%s", primitives[_i]);
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
    report = expect_json(1, "check " PRIMITIVES "%s --bug racy", primitives[_i]);
    ck_assert_str_eq(text_of(report, "findings.0.kind"), "race");
}

static const char *const subtleties[][2] = {{"neighbouring_flags", "race"},
                                            {"store_before_the_flag", NULL},
                                            {"store_after_the_flag", "race"},
                                            {"store_before_the_barrier", NULL},
                                            {"store_after_the_barrier", "race"},
                                            {"unjoined_sleeper", "race"},
                                            {"two_timers", "race"},
                                            {"two_callbacks", "race"},
                                            {"beside_a_statistic", "race"},
                                            {"reader_that_stores", "race"},
                                            {"nested_down_read", "deadlock"},
                                            {"nested_rdlock", NULL},
                                            {"signal_for_two", "deadlock"},
                                            {"broadcast_for_two", NULL},
                                            {"own_errno", NULL},
                                            {"late_join", NULL},
                                            {"refusals", NULL}};

START_TEST(a_subtle_pair_gets_its_verdict)
{
    const char *kind = subtleties[_i][1];
    json_t *report =
        expect_json(kind != NULL, "check $PORTS/subtleties.so --unit %s", subtleties[_i][0]);
    ck_assert_str_eq(text_of(report, kind ? "findings.0.kind" : "verdict"), kind ? kind : "clean");
}

static const char *const crowds[][2] = {
    {"racy", "race"}, {"locked", NULL}, {"own_fence", NULL}, {"other_fence", "fault"}};

START_TEST(two_hundred_and_fifty_threads_stay_apart)
{
    const char *kind = crowds[_i][1];
    json_t *report =
        expect_json(kind != NULL, "check $PORTS/crowd.so --unit %s --preemptions 1", crowds[_i][0]);
    ck_assert_str_eq(text_of(report, kind ? "findings.0.kind" : "verdict"), kind ? kind : "clean");
}

START_TEST(a_limit_of_sundews_is_no_finding)
{
    json_t *report =
        expect_json(3, "check $PORTS/subtleties.so --unit too_many_%s", _i ? "locks" : "threads");
    ck_assert_uint_eq(size_of(report, "findings"), 0);
    assert_contains(json_of(report, "notes"), _i ? "256 held locks" : "255 threads");
}

START_TEST(a_race_shows_both_stacks_and_their_locks)
{
    const char *text = expect(1, "sundew check " PRIMITIVES "mutex --bug racy").out;
    const char *lock = line_with("tests/ports/primitives.c", "mutex_lock(lock);");
    assert_contains(text, line_with("tests/ports/primitives.c", "count_under(&mutex);"));
    assert_contains(text, line_with("tests/ports/primitives.c", "count_under(racy"));
    assert_contains(text, formatted("holds: %s", lock));
    const char *picture = expect(0, "cat sundew-out/*.svg").out;
    assert_contains(picture, ">other<");
    assert_contains(picture, "stroke-dasharray");
    assert_contains(picture, formatted("holds: %s", lock));
}

START_TEST(disjoint_bits_are_a_warning)
{
    assert_contains(text_of(expect_json(0, "check " PRIMITIVES "bits"), "warnings.0.summary"),
                    "bit");
}

START_TEST(locks_in_two_orders_deadlock)
{
    expect(0, "sundew check " PRIMITIVES "lock_order");
    expect(0, "sundew check " PRIMITIVES "lock_order --bug racy --preemptions 0");
    json_t *report = expect_json(1, "check " PRIMITIVES "lock_order --bug racy");
    ck_assert_str_eq(text_of(report, "findings.0.kind"), "deadlock");
    expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace"));
}

static const struct {
    const char *model;
    uint64_t preemptions;
    int seeds;
} searches[] = {{"x86", 1, 60}, {"x86", 2, 30}, {"x86", 3, 4}, {"eadr", 2, 30}};

START_TEST(reduced_and_unreduced_search_agree)
{
    uint64_t schedules[2] = {0};
    for (int seed = 1000 * _i; seed < 1000 * _i + searches[_i].seeds; seed++) {
        const char *outcomes[2];
        for (unsigned way = 0; way < 2; way++) {
            struct sd_target target;
            struct sd_counts counts;
            open_target(&target,
                        (struct sd_settings){.target = TEST_PORT("schedules"),
                                             .model = searches[_i].model,
                                             .preemptions = searches[_i].preemptions,
                                             .budget = UINT32_MAX,
                                             .without = way << SD_SCHEDULE_REDUCTION},
                        formatted("seed=%d", seed), NULL);
            outcomes[way] = unit_outcomes(&target, (struct sd_crash_tuning){0}, false, &counts);
            schedules[way] += counts.schedules;
            sd_target_close(&target);
        }
        if (strcmp(outcomes[0], outcomes[1]) != 0) {
            write_text("reduced", outcomes[0]);
            write_text("unreduced", outcomes[1]);
            ck_abort_msg("seed %d:\n%.600s", seed, shell("diff reduced unreduced").out);
        }
        sd_arena_release(&test_arena, 0);
    }
    ck_assert_uint_lt(schedules[0], schedules[1]);
}

/* The last racy case differs: in the one schedule that ThreadSanitizer sees, a mutex that happens
 * to pass from one thread to the other orders the accesses. Sundew also tries the other order. */
START_TEST(verdicts_agree_with_thread_sanitizer)
{
    enum {
        CHOICES = 18,
        REPORTED = 66
    };
    expect(0, "gcc -g -fsanitize=thread -pthread $SOURCE/tests/ports/pthreads.c -o native");
    /* It needs a fixed address space on some kernels, and some containers forbid that. */
    const char *launcher = shell("setarch -R true").exit_code ? "" : "setarch -R";
    for (int choice = 0; choice < CHOICES; choice++) {
        expect(choice % 2 && choice < CHOICES - 1 ? REPORTED : 0, "%s ./native %d", launcher,
               choice);
        json_t *report =
            expect_json(choice % 2, "check $PORTS/pthreads.so --option choice=%d", choice);
        ck_assert_str_eq(text_of(report, choice % 2 ? "findings.0.kind" : "verdict"),
                         choice % 2 ? "race" : "clean");
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_primitive_is_clean_when_used_well_and_races_otherwise, 0,
                        SD_COUNT(primitives));
    tcase_add_loop_test(tests, a_subtle_pair_gets_its_verdict, 0, SD_COUNT(subtleties));
    tcase_add_loop_test(tests, two_hundred_and_fifty_threads_stay_apart, 0, SD_COUNT(crowds));
    tcase_add_loop_test(tests, a_limit_of_sundews_is_no_finding, 0, 2);
    tcase_add_test(tests, a_race_shows_both_stacks_and_their_locks);
    tcase_add_test(tests, disjoint_bits_are_a_warning);
    tcase_add_test(tests, locks_in_two_orders_deadlock);
    tcase_add_loop_test(tests, reduced_and_unreduced_search_agree, 0, SD_COUNT(searches));
    tcase_add_test(tests, verdicts_agree_with_thread_sanitizer);
}
