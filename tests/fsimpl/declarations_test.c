/* What a port declares about itself: its API version, its actions' roles, its switches' aliases. */
#include "tests/support/program.h"

/* Builds port.so from the test port with a cache, after this edit of its source. */
static void build_edited(const char *edit)
{
    expect(0, "sed '%s' $SOURCE/tests/ports/cached.c >port.c && sundew cc -w port.c -o port.so",
           edit);
    write_text("w", "creat /a\n");
}

START_TEST(an_earlier_api_version_is_accepted)
{
    build_edited("s/= SUNDEW_API_VERSION/= 1/");
    expect(0, "sundew check ./port.so --workload w --jobs 1");
}

static const char *const refusals[][2] = {
    {"s/= SUNDEW_API_VERSION/& + 1/", "use a newer Sundew"},
    {"s/= SUNDEW_API_VERSION/= 0/", "states no API version"},
    {"s/.background_names/.commit_action = \"tick\", &/", "'tick' is not among"},
};

START_TEST(a_false_declaration_is_refused)
{
    build_edited(refusals[_i][0]);
    assert_contains(expect(2, "sundew check ./port.so --workload w").err, refusals[_i][1]);
}

START_TEST(a_port_names_the_catalogue_of_its_switches)
{
    build_edited("s/.background_names/.bug_catalogue = \"cve\", &/; "
                 "s/&(name), 0/\\&(name), __COUNTER__/");
    assert_contains(expect(0, "sundew list ./port.so").out, "fsync_omits_name (cve-2)");
    json_t *report = expect_json(0, "check ./port.so --workload w --jobs 1 --bug cve-2");
    ck_assert_str_eq(text_of(report, "bugs.0"), "fsync_omits_name");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_earlier_api_version_is_accepted);
    tcase_add_loop_test(tests, a_false_declaration_is_refused, 0, SD_COUNT(refusals));
    tcase_add_test(tests, a_port_names_the_catalogue_of_its_switches);
}
