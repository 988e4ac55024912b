/* Tracees are ended wherever their tracer has left them. */
#include "sim/record/program/tracees.h"
#include "tests/support/test.h"

static int select_nothing(scmp_filter_ctx filter, const void *context)
{
    (void)filter, (void)context;
    return 0;
}

static void prepare_nothing(const void *context)
{
    (void)context;
}

START_TEST(one_that_is_left_in_its_last_stop_is_reaped)
{
    static struct sd_filter_code code;
    const struct sd_tracee_plan plan = {.arguments =
                                            (const char *const[]){"/bin/sh", "-c", "exit 7", NULL},
                                        .folder = "/",
                                        .purpose = "the test",
                                        .select = select_nothing,
                                        .code = &code,
                                        .prepare = prepare_nothing};
    struct sd_tracees tracees;
    assert_ok(sd_tracees_start(&tracees, &plan, &test_error));
    for (struct sd_tracee_event event;
         (event = sd_tracees_next(&tracees, 0)).kind != SD_TRACEE_EXITS;) {
        ck_assert(event.kind != SD_TRACEES_GONE && event.kind != SD_TRACEE_DIED);
        if (event.kind != SD_TRACEES_QUIET)
            sd_tracees_resume(&tracees, &event, false);
    }
    assert_ok(sd_tracees_end(&tracees, &plan, &test_error));
    ck_assert(tracees.has_first_died);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, one_that_is_left_in_its_last_stop_is_reaped);
}
