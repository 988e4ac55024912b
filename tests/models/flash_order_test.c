/* Flash keeps no order within an operation, unless --tear word asks for one. */
#include "tests/support/program.h"

#define PORT "$PORTS/flash_order.so"

START_TEST(relying_on_an_order_is_a_finding)
{
    const char *command = formatted("check " PORT " --unit %s", _i ? "tail" : "record");
    expect(1, "sundew %s", command);
    ck_assert_str_eq(text_of(expect_json(0, "%s --tear word", command), "verdict"), "clean");
    ck_assert_str_eq(text_of(expect_json(0, "%s --option fixed=on", command), "verdict"), "clean");
}

START_TEST(a_trace_keeps_its_tearing)
{
    const char *trace = text_of(expect_json(1, "check " PORT " --unit record"), "findings.0.trace");
    expect(1, "sundew replay %s --target " PORT, trace);
    expect(0, "sed 's/tear=\"bit\"/tear=\"word\"/' %s >word.xml", trace);
    assert_contains(expect(0, "sundew replay word.xml --target " PORT).out, "no longer fails");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, relying_on_an_order_is_a_finding, 0, 2);
    tcase_add_test(tests, a_trace_keeps_its_tearing);
}
