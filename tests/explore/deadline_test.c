/* Once the time is up, or Ctrl-C has come, a failure is still reported, but is not shrunk. */
#include "explore/run/check.h"
#include "explore/session/deadline.h"
#include "models/formats/workload.h"
#include "subjects/simulator/simulator.h"
#include "tests/support/engine.h"

#include <unistd.h>

static const struct {
    bool is_fuzzing;
    double seconds;
    sig_atomic_t is_interrupted;
    const char *reason;
} cases[] = {
    {false, 0, false, NULL}, {false, 0.001, false, "out of time"}, {true, 0, true, "interrupted"}};

START_TEST(a_late_finding_is_less_shrunk)
{
    struct sd_target target;
    struct sd_session session;
    struct sd_workload workload = {0};
    open_target(&target, (struct sd_settings){.target = "nova"}, NULL, "rename-removes-in-place");
    write_text("calls", "creat /a\ncreat /b\nmkdir /d\nrename /a /c\ncreat /e\n");
    assert_ok(sd_workload_read("calls", &test_arena, &workload, &test_error));
    sd_session_init(&session, &target);
    sd_session_check(&session, &workload);
    ck_assert_uint_gt(session.result.failures.count, 0);
    struct sd_symptom symptom = sd_symptom_of(session.result.failures.items);
    sd_session_free(&session);

    struct sd_report report = {.settings = &target.settings};
    const struct sd_check check = {0};
    const char *reason = cases[_i].reason;
    sd_deadline_start(cases[_i].seconds, &cases[_i].is_interrupted);
    struct sd_gathering gathering = sd_check_gathering(
        sd_simulator_bind(&target, NULL, &test_arena), &check, &test_arena, &report);
    gathering.is_fuzzing = cases[_i].is_fuzzing;
    while (reason && !sd_deadline_is_near())
        usleep(10000);
    ck_assert(sd_findings_admit(&gathering, &symptom));
    sd_findings_add(&gathering, &symptom, &workload, 1);
    sd_findings_end(&gathering);

    ck_assert_uint_eq(report.findings.count, 1);
    const struct sd_finding *finding = report.findings.items;
    ck_assert_int_eq(finding->kind, SD_ATOMICITY);
    ck_assert_uint_eq(finding->workload.calls.count, reason ? 4 : 2);
    ck_assert_int_eq(finding->suggestion == NULL, reason != NULL);
    ck_assert_uint_eq(report.gaps.count, reason != NULL);
    SD_EACH(gap, report.gaps)
        assert_contains(*gap, formatted("%s: findings may be less shrunk", reason));
    sd_report_free(&report);
    free(workload.calls.items);
    sd_target_close(&target);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_late_finding_is_less_shrunk, 0, SD_COUNT(cases));
}
