/* Whatever a port does, the run survives and names the cause. */
#include "tests/support/program.h"

static const struct {
    const char *fault;
    const char *kind;
    const char *words;
    bool has_line;
} faults[] = {
    {"segfault", "fault", "holds no code", true},
    {"loop", "hang", "endless loop", false},
    {"busy-loop", "hang", "endless loop", false},
    {"recurse", "memory", "stack overflowed", false},
    {"overrun", "memory", "outside any heap block", true},
    {"use-after-free", "memory", "was freed", true},
    {"double-free", "memory", "free", true},
    {"exhaust", "memory", "heap is exhausted", true},
    {"exit", "fault", "exit", true},
    {"abort", "fault", "fault != ABORT", true},
    {"divide", "fault", "division by zero", true},
    {"past-device", "memory", "past the end of the device", true},
    {"report", "port-error", "bad <block> 7", true},
};

START_TEST(a_fault_is_a_finding)
{
    size_t index = (size_t)_i / 2;
    write_text("w", "creat /b\ncreat /a\nunlink /a\ncreat /c\n");
    json_t *report =
        expect_json(1, "check " TINY " --workload w --option fault=%s --option when=%s",
                    faults[index].fault, _i % 2 ? "recovery" : "unlink");
    ck_assert_str_eq(text_of(report, "findings.0.kind"), faults[index].kind);
    assert_contains(text_of(report, "findings.0.summary"), faults[index].words);
    const char *sources = json_dumps(member(report, "findings.0.sources"), 0);
    assert_contains(
        sources, faults[index].has_line
                     ? line_with("tests/ports/tiny.c", formatted("at %s */", faults[index].fault))
                     : "tiny.c:");
    free((void *)sources);
    if (strcmp(faults[index].fault, "overrun") == 0 ||
        strcmp(faults[index].fault, "use-after-free") == 0)
        assert_contains(text_of(report, "findings.0.note"),
                        "of a block of 8 bytes, allocated at tiny.c:");
    if (strcmp(faults[index].kind, "hang") != 0 || _i % 2 == 0)
        ck_assert_uint_le(size_of(report, "findings.0.workload"), _i % 2 ? 2 : 1);
}

START_TEST(a_port_that_varies_is_a_finding)
{
    write_text("w", "creat /a\nunlink /a\n");
    json_t *report = expect_json(1, "check " TINY " --workload w --option fault=vary");
    ck_assert_str_eq(text_of(report, "findings.0.kind"), "nondeterminism");
    expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace"));
}

START_TEST(a_malformed_port_is_refused)
{
    static const char *const edits[][2] = {
        {"s/ .readdir = list,//", "lacks the required function readdir"},
        {"s/ .read = read_file,//", "read, which write needs"},
        {"s/= SUNDEW_API_VERSION/= 99/", "API version 99"},
        {"s/sundew_port sundew_port/sundew_port other/", "sundew_port"}};
    expect(0, "sed '%s' $SOURCE/tests/ports/tiny.c >port.c", edits[_i][0]);
    assert_contains(expect(2, "sundew cc -w port.c -o port.so && sundew check ./port.so").err,
                    edits[_i][1]);
}

START_TEST(a_file_that_is_no_port_is_refused)
{
    assert_contains(expect(2, "echo text >a.so && sundew check a.so").err, "a.so");
    assert_contains(expect(2, "head -c 3000 " TINY " >b.so && sundew check b.so").err, "b.so");
    assert_contains(expect(2, "sundew check ./absent.so").err, "No such file");
    assert_contains(expect(2, "sundew check port.c").err, "sundew cc");
}

START_TEST(what_a_port_prints_goes_into_the_trace)
{
    write_text("w", "creat /a\n");
    assert_lacks(expect(0, "sundew check " TINY " --workload w --bug chatty").out, "made");
    json_t *report = expect_json(1, "check " TINY " --workload w --bug chatty --bug name_unfenced");
    assert_contains(read_text(text_of(report, "findings.0.trace")),
                    "<output>made &lt;a&gt;</output>");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_fault_is_a_finding, 0, 2 * SD_COUNT(faults));
    tcase_add_test(tests, a_port_that_varies_is_a_finding);
    tcase_add_loop_test(tests, a_malformed_port_is_refused, 0, 4);
    tcase_add_test(tests, a_file_that_is_no_port_is_refused);
    tcase_add_test(tests, what_a_port_prints_goes_into_the_trace);
}
