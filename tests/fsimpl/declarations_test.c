/* What a port declares about itself: its API version, its actions' roles, its switches' aliases. */
#include "tests/support/program.h"

/* Compiles the test port with a cache after this edit of its source, and checks it. */
static struct run check_edited(int exit_code, const char *edit, const char *flags)
{
    write_text("w", "creat /a\n");
    expect(0, "sed '%s' $SOURCE/tests/ports/cached.c >port.c", edit);
    return expect(exit_code,
                  "sundew cc -w port.c -o port.so && sundew check ./port.so --workload w %s",
                  flags);
}

START_TEST(an_earlier_api_version_is_accepted)
{
    check_edited(0, "s/= SUNDEW_API_VERSION/= 1/", "");
}

static const char *const refusals[][2] = {
    {"s/= SUNDEW_API_VERSION/& + 1/", "use a newer Sundew"},
    {"s/= SUNDEW_API_VERSION/= 0/", "states no API version"},
    {"s/.background_names/.commit_action = \"tick\", &/", "'tick' is not among"},
};

START_TEST(a_false_declaration_is_refused)
{
    assert_contains(check_edited(2, refusals[_i][0], "").err, refusals[_i][1]);
}

START_TEST(a_port_names_the_catalogue_of_its_switches)
{
    const char *edit = "s/.background_names/.bug_catalogue = \"cve\", &/; "
                       "s/&(name), 0/\\&(name), __COUNTER__/";
    assert_contains(check_edited(0, edit, "--bug cve-2").out, "fsync_omits_name");
    assert_contains(expect(0, "sundew list ./port.so").out, "fsync_omits_name (cve-2)");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_earlier_api_version_is_accepted);
    tcase_add_loop_test(tests, a_false_declaration_is_refused, 0, SD_COUNT(refusals));
    tcase_add_test(tests, a_port_names_the_catalogue_of_its_switches);
}
