/* `sundew export`. tests/models/tree_test.c compares its programs with the reference. */
#include "tests/support/program.h"

#include "models/formats/export.h"
#include "models/formats/workload.h"

#define COMPILE "cc -std=c11 -Wall -Wextra -Werror w.c -o w && mkdir folder"

static enum sd_status export(const char *calls) {
    struct sd_workload workload = {0}; struct sd_text program = {0};
        const char *about = "*/ \"\\ %s ?\?/";
        assert_ok(sd_workload_parse(calls, "w", 1, &test_arena, &workload, &test_error));
        enum sd_status status = sd_export_workload(
            &workload, &(struct sd_words){.items = &about, .count = 1}, &program, &test_error);
        write_text("w.c", sd_text_string(&program)); free(program.items);
        free(workload.calls.items); return status;
}

START_TEST(a_trace_becomes_a_program)
{
    write_text("calls", "creat /a; write /a 0 9; fsync /a");
    json_t *report =
        expect_json(1, "check $PORTS/cached.so --jobs 1 --workload calls --bug fsync_omits_size");
    const char *trace = text_of(report, "findings.0.trace");
    expect(0, "sundew export %s w.c && sundew export %s w.c && " COMPILE, trace, trace);
    assert_contains(expect(2, "./w").err, text_of(report, "findings.0.summary"));
    expect(0, "./w folder");
    ck_assert_uint_eq(strlen(read_text("folder/a")), 9);
    assert_contains(expect(1, "rm folder/a && mkdir folder/a && ./w folder").err,
                    "creat /a: returns -21, not 0");

    write_text("mine.c", "int x;");
    assert_contains(expect(2, "sundew export %s mine.c", trace).err, "name another file");
    assert_contains(expect(2, "sundew export %s %s", trace, trace).err, "must end in .c");
    assert_contains(expect(2, "sundew export $SOURCE/tests/traces/version-1/app.xml a.c").err,
                    "only that of a port");
}

START_TEST(names_stay_text)
{
    static const char name[] = "\"); exit(3); ?\?) %n $path \\ \n1\377";
    assert_ok(export(formatted("open */ %s creat; symlink %s /s; setxattr */ 'user.\"' 1",
                               sd_quoted(&test_arena, formatted("/%s", name)),
                               sd_quoted(&test_arena, name))));
    expect(0, COMPILE);
    assert_contains(expect(2, "./w").err, "*/ \"\\ %s ?\?/");
    skip_unless(!strstr(shell("./w folder").err, "not supported"), "extended attributes");
    ck_assert_str_eq(read_text(formatted("folder/%s", name)), "");
    ck_assert_str_eq(read_text("folder/s"), "");
}

START_TEST(a_command_does_what_is_no_system_call)
{
    assert_ok(export("open f /a creat sync; background commit; direct-write f 4096 4096; "
                     "writeback f 0 9 start wait; fdatasync f; remount; write f 0 1; "
                     "crash; read /a 4000 5000"));
    write_text("command", "#!/bin/sh\necho \"$@\"\n");
    expect(0, "chmod +x command && " COMPILE);
    struct run run = shell("./w folder command");
    skip_unless(!strstr(run.err, "Invalid argument"), "O_DIRECT");
    ck_assert_str_eq(run.err, "");
    ck_assert_str_eq(run.out, "background commit\nremount\ncrash\nend\n");
}

/* The command looks for mappings of the file in the program, which is its parent. */
START_TEST(a_mapping_lasts_as_long_as_its_descriptor)
{
    assert_ok(export("creat /a; remount; truncate /a 5000; open f /a; mmap-write f 4990 99; "
                     "msync f 4100 9999; mmap-write f 5000 1; background a; close f; background b; "
                     "mmap-write /a 0 3; open g /a; mmap-write g 9 1; remount"));
    write_text("command", "#!/bin/sh\necho $1 $(grep -c folder/a /proc/$PPID/maps)\n");
    expect(0, "chmod +x command && " COMPILE);
    assert_contains(expect(0, "./w folder command").out, "background 1\nbackground 0\nremount 0\n");
    ck_assert_str_eq(expect(0, "wc -c <folder/a; tr -d '\\0' <folder/a | wc -c").out, "5000\n14\n");
}

static const char *const refused[][2] = {
    {"creat /../a", "lead out"},
    {"symlink /d /s; creat /s/a", "lead out"},
    {"symlink /a /s; creat /s", "lead out"},
    {"symlink .. /s; chmod /s 700", "lead out"},
    {"symlink . /s; creat /a; rename /a /s/../a", "lead out"},
    {"symlink /d /s; unlink /s; crash; mkdir /s/a", "lead out"},
    {"thread; creat /a; thread; creat /b", "cannot do what the line `thread` does"},
}; /* refused */

START_TEST(a_program_stays_in_its_folder_and_on_one_thread)
{
    ck_assert_int_eq(export(refused[_i][0]), SD_EINPUT);
    assert_contains(test_error.message, refused[_i][1]);
}

START_TEST(a_symlink_that_is_not_followed_may_point_anywhere)
{
    assert_ok(export("symlink /a /s; rename /s /t; mkdir /d; creat /d/../a; unlink /t; fill /f 0"));
    expect(0, COMPILE);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_trace_becomes_a_program);
    tcase_add_test(tests, names_stay_text);
    tcase_add_test(tests, a_command_does_what_is_no_system_call);
    tcase_add_test(tests, a_mapping_lasts_as_long_as_its_descriptor);
    tcase_add_loop_test(tests, a_program_stays_in_its_folder_and_on_one_thread, 0,
                        SD_COUNT(refused));
    tcase_add_test(tests, a_symlink_that_is_not_followed_may_point_anywhere);
}
