/* A long workload stays within its memory and its time, and what is forgotten changes nothing. */
#include "tests/support/engine.h"
#include "tests/support/program.h"

#include "models/formats/workload.h"

#define CHURN "for i in $(seq %d); do echo creat /f$i; echo unlink /f$i; done"

static struct sd_workload read_workload(const char *path)
{
    struct sd_workload workload = {0};
    assert_ok(sd_workload_read(path, &test_arena, &workload, &test_error));
    return workload;
}

static size_t count_forgotten(const struct sd_session *session)
{
    size_t count = 0;
    SD_EACH(frame, session->stack.frames)
        count += frame->is_forgotten;
    return count;
}

/* The bytes that the session holds after a set-up of this many rounds. */
static size_t measure(const char *port, const char *round, int count)
{
    expect(0, "for i in $(seq %d); do %s; done >w", count, round);
    struct sd_workload workload = read_workload("w");
    workload.setup_count = workload.calls.count;
    struct sd_target target;
    struct sd_session session;
    open_target(&target, (struct sd_settings){.target = port, .memory = 4},
                strcmp(port, "ext4") == 0 ? "megabytes=8" : NULL, NULL);
    sd_session_init(&session, &target);
    sd_session_check(&session, &workload);
    ck_assert_uint_eq(session.result.failures.count, 0);
    size_t size = session.stack.arena.used + sd_memory.saved.count * sizeof(struct sd_saved_line);
    sd_session_free(&session);
    sd_target_close(&target);
    free(workload.calls.items);
    return size;
}

START_TEST(memory_grows_no_faster_than_the_workload)
{
    static const char *const shapes[][2] = {
        {"nova", "echo creat /f$i; echo unlink /f$i"},
        {"ext4", "echo creat /f$i"},
        {"ext4", "echo open f /a creat; echo write f $i 100; echo fsync f; echo close f"}};
    /* Between checkpoints it swings by half. */
    ck_assert_uint_lt(measure(shapes[_i][0], shapes[_i][1], 800),
                      6 * measure(shapes[_i][0], shapes[_i][1], 200));
}

/* Checks workloads that share more and less of a prefix, and sums up all that is found. */
static const char *survey(const char *port, const char *bug, uint64_t memory, size_t *forgotten)
{
    struct sd_target target;
    struct sd_session session;
    struct sd_text text = {0};
    open_target(&target, (struct sd_settings){.target = port, .memory = memory, .budget = 8}, NULL,
                bug);
    sd_session_init(&session, &target);
    static const char *const endings[] = {"", "crash 1\ncreat /z\n",
                                          "unlink /b\ncrash\nmkdir /b\n"};
    for (size_t i = 0; i < SD_COUNT(endings); i++) {
        expect(0, "head -n %zu calls >w && printf '%s' >>w", 24 - 3 * i, endings[i]);
        struct sd_workload workload = read_workload("w");
        sd_session_check(&session, &workload);
        sd_text_add(&text, "%lu points, %lu recoveries, %lx states\n",
                    session.result.totals.counts.points, session.result.totals.counts.recoveries,
                    mpz_get_ui(session.result.totals.states));
        SD_EACH(failure, session.result.failures)
            sd_text_add(&text, "%lx %zu %s\n", failure->key, failure->call_count,
                        failure->problem.text);
        *forgotten += count_forgotten(&session);
        free(workload.calls.items);
    }
    sd_session_free(&session);
    sd_target_close(&target);
    return sd_text_finish(&text, &test_arena);
}

START_TEST(forgetting_changes_no_result)
{
    static const char *const ports[][2] = {{"nova", NULL},
                                           {"nova", "rename-removes-in-place"},
                                           {"ext4", NULL},
                                           {"ext4", "no-barrier-before-commit"}};
    write_text("calls", "mkdir /d\ncreat /d/a\nwrite /d/a 0 5000\nopen f /b creat\nwrite f 0 100\n"
                        "creat /c\nunlink /c\nlink /d/a /l\nsymlink /d/a /s\nwrite f 50 9000\n"
                        "truncate /l 10\nwrite /d/a 4000 200\nfsync f\nrename /d /e\nwrite f 0 9\n"
                        "rename /l /e/m\nfsync /e\nunlink /e/a\nwrite /e/m 0 7000\nsync\n"
                        "creat /g\nrename /g /b\nwrite f 0 1\nfsync /b\n");
    size_t few = 0;
    size_t many = 0;
    const char *plain = survey(ports[_i][0], ports[_i][1], 4000, &few);
    ck_assert_str_eq(survey(ports[_i][0], ports[_i][1], 1, &many), plain);
    ck_assert_uint_eq(few, 0);
    ck_assert_uint_gt(many, 0);
}

START_TEST(a_name_that_went_long_ago_is_still_looked_up)
{
    expect(0, CHURN " >w && sundew check $PORTS/cramped.so --workload w", 200);
    assert_contains(
        expect(1, "sundew check $PORTS/cramped.so --workload w --bug first_name_returns --time 1")
            .out,
        "/f1 is not listed");
}

START_TEST(a_workload_is_left_before_it_takes_too_much_memory)
{
    expect(0, "(echo creat /a; seq -f 'write /a %%.0f 100000' 0 100000 30000000) | tee setup");
    write_text("w", "creat /b\n");
    json_t *report = expect_json(
        3, "check ext4 --option megabytes=64 --setup setup --workload w --memory 30 --jobs 1");
    assert_contains(json_of(report, "notes"), "more than --memory 30");
    ck_assert_uint_lt(strlen(json_of(report, "notes")), 2000);
}

START_TEST(work_that_is_cut_short_is_counted)
{
    expect(0, "seq -f 'creat /f%%g' 8 >w");
    json_t *report = expect_json(3, "check nova-fortis --workload w --crashes 6 --time 1 --jobs 1");
    ck_assert_int_gt(number_of(report, "crash_points"), 0);
    ck_assert_int_eq(number_of(report, "workloads"), 0);
    assert_contains(json_of(report, "notes"), "out of time in call ");
    assert_contains(json_of(report, "notes"), " of 8 (creat /f");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, memory_grows_no_faster_than_the_workload, 0, 3);
    tcase_add_loop_test(tests, forgetting_changes_no_result, 0, 4);
    tcase_add_test(tests, a_name_that_went_long_ago_is_still_looked_up);
    tcase_add_test(tests, a_workload_is_left_before_it_takes_too_much_memory);
    tcase_add_test(tests, work_that_is_cut_short_is_counted);
}
