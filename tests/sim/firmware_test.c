/* What firmware asks of its compiler and its libraries. */
#include "tests/support/program.h"

static const char *const levels[] = {"-O0", "-O2"};

START_TEST(the_librarys_state_rolls_back)
{
    static const char *const units[] = {"generators", "clocks", "mathematics", "jumps",
                                        "thread_locals"};
    expect(0, "sundew cc %s $SOURCE/tests/ports/compiled/firmware.c -lm -o p.so", levels[_i]);
    for (size_t i = 0; i < SD_COUNT(units); i++)
        assert_contains(expect(0, "sundew check ./p.so --jobs 1 --unit %s", units[i]).out, "clean");
    assert_contains(expect(1, "sundew check ./p.so --jobs 1 --unit stale_jump").out,
                    "longjmp to a function that is not running");
}

START_TEST(a_unit_in_cxx_is_checked)
{
    expect(0, "cp $SOURCE/tests/ports/compiled/classes.* $SOURCE/tests/ports/compiled/writer.cc .");
    expect(0, "sundew cc -std=c++17 %s -c classes.cpp", levels[_i]);
    expect(0, "sundew cc %s classes.o writer.cc -o p.so", levels[_i]);
    const char *report = expect(1, "sundew check ./p.so --jobs 1").out;
    assert_contains(report, "cells[0].value == 42");
    assert_contains(report, "classes.h:11");
    expect(0, "sundew cc %s -DFIXED classes.o writer.cc -lstdc++ -o p.so", levels[_i]);
    assert_contains(expect(0, "sundew check ./p.so --jobs 1").out, "clean");
}

START_TEST(each_new_that_cannot_throw_may_fail)
{
    write_text("p.cpp", "#include <cassert>\n#include <new>\n#include <sundew/sundew.h>\n"
                        "struct alignas(ALIGNMENT) Cell { char byte; } *volatile cell;\n"
                        "static void run(void *device, size_t) {\n"
                        "  *(char *)device = 1; assert(cell = new (std::nothrow) Cell); }\n"
                        "SUNDEW_UNIT(u) = {.api_version = SUNDEW_API_VERSION, .device_size = 64,\n"
                        "  .operations = SUNDEW_OPERATIONS({\"run\", run}),\n"
                        "  .recover = [](void *, size_t, size_t, size_t) {}};\n");
    expect(0, "sundew cc -std=c++17 -w -DALIGNMENT=%d p.cpp -o p.so", _i ? 64 : 1);
    expect(0, "sundew check ./p.so --jobs 1");
    assert_contains(expect(1, "sundew check ./p.so --jobs 1 --faults 1").out, "fail allocation 1");
}

START_TEST(all_that_is_refused_is_listed_at_once)
{
    write_text("a.c", "void a(void) { __asm__(\"syscall\"); }\n"
                      "void b(void) { __asm__(\"rdrand %rax\"); }\n");
    write_text("b.c", "#include <stdio.h>\n"
                      "void c(void) { __asm__(\"wbinvd\"); }\n"
                      "void d(void) { fclose(fopen(\"f\", \"r\")); }\n");
    const char *message = expect(2, "sundew cc a.c b.c -o p.so").err;
    static const char *const expected[] = {
        "a.c:1: Sundew cannot simulate `syscall", "a.c:2: Sundew cannot simulate `rdrand",
        "b.c:2: Sundew cannot simulate `wbinvd", "fopen", "fclose"};
    for (size_t i = 0; i < SD_COUNT(expected); i++)
        assert_contains(message, expected[i]);
    assert_contains(expect(2, "sundew cc -c a.c b.c").err, "wbinvd");
    expect(1, "test -e p.so || test -e a.o || test -e b.o");
}

START_TEST(an_exception_is_refused_with_its_place)
{
    write_text("p.cpp", "void f() {\nthrow 1; }\n");
    assert_contains(expect(2, "sundew cc -c p.cpp").err, "p.cpp:2");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_librarys_state_rolls_back, 0, SD_COUNT(levels));
    tcase_add_loop_test(tests, a_unit_in_cxx_is_checked, 0, SD_COUNT(levels));
    tcase_add_loop_test(tests, each_new_that_cannot_throw_may_fail, 0, 2);
    tcase_add_test(tests, all_that_is_refused_is_listed_at_once);
    tcase_add_test(tests, an_exception_is_refused_with_its_place);
}
