/* A libcheck test of the unit in journal.c. JOURNAL_FILE is the path of the compiled unit. */
#include <sundew/check.h>

#include <check.h>

START_TEST(payments_survive_two_crashes)
{
    struct sundew_result result =
        sundew_check_unit(JOURNAL_FILE, "payments", &(struct sundew_settings){.crashes = 2});
    ck_assert_msg(result.verdict == SUNDEW_CLEAN, "%.4000s", result.text);
    sundew_result_free(&result);
}

START_TEST(the_first_fence_is_needed)
{
    const char *const bugs[] = {"skips-fence", NULL};
    struct sundew_result result =
        sundew_check_unit(JOURNAL_FILE, "payments", &(struct sundew_settings){.bugs = bugs});
    ck_assert_msg(result.verdict == SUNDEW_VIOLATED, "%.4000s", result.text);
    sundew_result_free(&result);
}

int main(void)
{
    TCase *tests = tcase_create("crashes");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, payments_survive_two_crashes);
    tcase_add_test(tests, the_first_fence_is_needed);
    Suite *suite = suite_create("journal");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures != 0;
}
