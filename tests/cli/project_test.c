/* A user's own file system: new, cc, check, edit, replay. */
#include "tests/support/program.h"

static void make_project(void)
{
    expect(
        0,
        "sundew new mine && sundew cc -Wall -Wextra -Wconversion -Werror mine/mine.c -o mine.so");
}

START_TEST(the_scaffold_is_correct)
{
    static const char *const flags[] = {"--seq 2", "--bounds wide --seq 2",
                                        "--bounds wide-data --seq 2", "--bounds full-device",
                                        "--tear byte"};
    make_project();
    for (size_t i = 0; i < SD_COUNT(flags); i++) {
        json_t *report = expect_json(0, "check ./mine.so %s", flags[i]);
        ck_assert_str_eq(text_of(report, "verdict"), "clean");
        ck_assert_int_eq(number_of(report, "workloads_skipped"), 0);
    }
    expect(0, "sundew cc -O2 -march=cascadelake -c mine/mine.c");
    assert_contains(expect(2, "sundew new mine").err, "not empty");
}

START_TEST(each_flush_and_fence_of_the_scaffold_is_needed)
{
    make_project();
    char *numbers = formatted(
        "%s", expect(0, "grep -nE '^ *sundew_(flush|fence)' mine/mine.c | cut -d: -f1").out);
    size_t count = 0;
    for (const char *number; (number = sd_next_line(&numbers)); count++) {
        expect(0, "sed %sd mine/mine.c >edited.c && sundew cc edited.c -o mine.so", number);
        json_t *report = expect_json(1, "check ./mine.so --first");
        assert_contains(text_of(report, "findings.0.sources.0"), "edited.c:");
        assert_lacks(text_of(report, "findings.0.suggestion"), "logic bug");
        const char *trace = text_of(report, "findings.0.trace");
        assert_contains(expect(1, "sundew replay %s --trust", trace).out, "The trace still fails.");
        assert_contains(
            expect(1, "touch -d tomorrow edited.c && sundew replay %s --trust", trace).out,
            "newer than the compiled port");
        assert_contains(
            expect(0, "sundew cc mine/mine.c -o mine.so && sundew replay %s --trust", trace).out,
            "The trace no longer fails.");
    }
    ck_assert_uint_eq(count, 5);
}

START_TEST(cc_serves_an_existing_makefile)
{
    skip_unless(_i == 0 || has_program("clang-19"), "clang-19");
    expect(0,
           "sundew new mine && mkdir headers && sed 's/sundew_flush(/FLUSH(/' mine/mine.c >fs.c");
    write_text("headers/flush.h", "void write_back(const void *start, unsigned long size);\n");
    write_text(
        "flush.c",
        "#include <flush.h>\n#include <immintrin.h>\n"
        "void write_back(const void *start, unsigned long size) {\n"
        "for (char *p = (char *)((long)start & -64); p < (char *)start + size; p += 64) _mm_clwb(p);\n}\n");
    write_text("Makefile", "CFLAGS = -O2 -Iheaders -include flush.h -DFLUSH=write_back -MMD\n"
                           "fs.so: fs.o libflush.a\n\t$(CC) -shared -o $@ fs.o -L. -lflush\n"
                           "libflush.a: flush.o\n\t$(AR) rcs $@ $^\n");
    expect(
        0,
        "SUNDEW_CLANG=%s make CC='sundew cc' && grep -q flush.h fs.d && sundew check ./fs.so --exhaustive",
        _i ? "clang-19" : "clang");
    expect(1, "sed -i s/_mm_clwb// flush.c && make CC='sundew cc' && sundew check ./fs.so --first");
}

START_TEST(a_baseline_survives_moved_lines)
{
    const char *check =
        formatted("check ./port.so --bounds %s --seq 2 --bug rename_in_two_steps --baseline b.xml",
                  tiny_bounds());
    expect(
        0,
        "cp $SOURCE/tests/ports/tiny.c port.c && sundew cc port.c -o port.so && sundew %s --update-baseline",
        check);
    expect(
        0,
        "sed -i 's|<summary>|<reason>known</reason>&|' b.xml && sed -i '1i /* A */\\n\\n' port.c && sundew cc port.c -o port.so");
    json_t *report = expect_json(0, "%s --junit j.xml", check);
    ck_assert_str_eq(text_of(report, "verdict"), "violated");
    ck_assert_uint_eq(size_of(report, "stale"), 0);
    assert_contains(read_text("j.xml"), "<skipped");

    /* A new finding fails the run, and so does work that is left undone. */
    expect(1, "sundew %s --bug size_before_data", check);
    expect(3, "sundew %s --first", check);
    expect(
        0,
        "sundew check ./port.so --bounds tiny.xml --seq 2 --bug leaks --baseline leaks.xml --update-baseline");
    expect(
        3,
        "sundew check ./port.so --bounds tiny.xml --seq 2 --bug leaks --baseline leaks.xml --exhaustive");
    expect(0, "sundew %s --bug size_before_data --update-baseline && grep -q '<reason>known' b.xml",
           check);
    assert_contains(text_of(expect_json(0, "%s", check), "stale.0"), "b.xml:");
    expect(0, "sundew %s --update-baseline", check);
    ck_assert_uint_eq(size_of(expect_json(0, "%s", check), "stale"), 0);
}

/* The same line is to blame in both, so they are one finding. */
START_TEST(a_baseline_does_not_cover_further_calls)
{
    const char *check =
        "check " TINY " --bug name_unfenced --setup aged --baseline b.xml --workload one";
    write_text("aged", "creat /a\ntruncate /a 1\n");
    write_text("one", "unlink /a\n");
    write_text("two", "rename /a /b\n");
    expect(0, "sundew %s --update-baseline", check);
    json_t *report = expect_json(1, "%s two", check);
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    ck_assert_uint_eq(size_of(report, "stale"), 0);
    expect(
        0,
        "sundew %s two --update-baseline && grep -q 'calls=.unlink rename' b.xml && sundew %s two",
        check, check);
}

START_TEST(replay_writes_the_crash_image)
{
    write_text("w", "creat /a\nrename /a /b\n");
    expect(1, "sundew check " TINY " --workload w --bug rename_in_two_steps");
    expect(1, "sundew replay sundew-out/rename-1.xml --trust --image crash.img");
    /* Neither name, then the blank bytes of the rest of the line. */
    ck_assert_str_eq(expect(0, "od -An -tx1 -N10 crash.img; stat -c %%s crash.img").out,
                     " 00 00 00 00 00 00 00 00 11 11\n1152\n");
}

START_TEST(gdb_stops_where_the_failure_begins)
{
    static const char *const stops[][3] = {{"--bug rename_in_two_steps", "", "in rename_file"},
                                           {"--bug rename_in_two_steps", "--stop-at recovery",
                                            "#0  mount (memory=0x200020000000, size=1152)"},
                                           {"--bug wrong_error", "", "#0  remove_file"}};
    write_text("w", "creat /a\nrename /a /b\nunlink /a\n");
    const char *trace =
        text_of(expect_json(1, "check " TINY " --workload w %s", stops[_i][0]), "findings.0.trace");
    struct run run = expect(0, "echo bt | sundew replay %s --trust --gdb %s", trace, stops[_i][1]);
    skip_unless(!strstr(run.err, "ptrace: Operation not permitted"), "the right to debug");
    assert_contains(run.out, stops[_i][2]);
    if (_i == 0)
        assert_contains(run.out, line_with("tests/ports/tiny.c", "at publish"));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_scaffold_is_correct);
    tcase_add_test(tests, each_flush_and_fence_of_the_scaffold_is_needed);
    tcase_add_loop_test(tests, cc_serves_an_existing_makefile, 0, 2);
    tcase_add_test(tests, a_baseline_survives_moved_lines);
    tcase_add_test(tests, a_baseline_does_not_cover_further_calls);
    tcase_add_test(tests, replay_writes_the_crash_image);
    tcase_add_loop_test(tests, gdb_stops_where_the_failure_begins, 0, 3);
}
