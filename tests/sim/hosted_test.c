/* What a port needs that brings an operating system along, tried on tests/ports/hosted.c. */
#include "tests/support/program.h"

#define TOOLS "export PATH=$SOURCE/tests/programs/hosted:$PATH XDG_CACHE_HOME=$PWD/cache; "
#define CHECK TOOLS "sundew check $PORTS/hosted.so --jobs 1 --workload calls.txt "

static void write_calls(void)
{
    write_text("calls.txt", "creat /a\ncreat /b\nremount\nunlink /a\n");
}

static size_t count_lines(const char *path)
{
    size_t count = 0;
    for (const char *text = read_text(path); (text = strchr(text, '\n')); text++)
        count++;
    return count;
}

/* The port itself objects if a mount does not start from boot's state, or a stack is stale. */
START_TEST(boot_and_contexts_roll_back)
{
    write_calls();
    assert_contains(expect(0, CHECK "--crashes 2").out, "clean");
    assert_contains(expect(0, CHECK "--strategy brute").out, "clean");
}

static const struct {
    const char *mistake;
    int exit_code;
    const char *message;
} mistakes[] = {
    {"boot-fails", 2, "boot failed: ENOMEM\n  booting with 4096 bytes"},
    {"boot-reads", 2, "boot may not touch the device"},
    {"forks-forever", 2, "at most 256 contexts"},
    {"uses-freed", 1, "a load of 1 byte in memory that was freed"},
    {"switches-to-freed", 1, "it switches to a context that does not exist"},
    {"task-returns", 1, "the function of a context returns"},
    {"task-recurses", 3, "1 MiB of stack"},
};

START_TEST(mistakes_are_named)
{
    write_calls();
    struct run run =
        expect(mistakes[_i].exit_code, CHECK "--option mistake=%s 2>&1", mistakes[_i].mistake);
    assert_contains(run.out, mistakes[_i].message);
}

START_TEST(text_options_reach_the_port_and_its_traces)
{
    write_calls();
    expect(1, CHECK "--option 'mount= rw, quiet ' --option mistake=lacks-barrier");
    assert_contains(expect(0, "cat sundew-out/*.xml").out, "mount=rw, quiet");
    expect(1, TOOLS "sundew replay --trust sundew-out/*-1.xml");
    assert_contains(expect(2, CHECK "--option mount=0123456789abcdef").err, "at most 15 bytes");
    assert_contains(expect(2, CHECK "--option mount=$(printf 'a\\033')").err, "control character");
    assert_contains(expect(0, "sundew list $PORTS/hosted.so").out, "mount=TEXT (default 'rw')");
}

START_TEST(a_first_mount_that_fails_is_bad_input)
{
    write_calls();
    struct run run = expect(2, CHECK "--option mount=fast");
    assert_contains(run.err, "EINVAL\n  hosted: unknown option \"fast\"");
}

START_TEST(mkfs_runs_once_and_without_a_shell)
{
    write_calls();
    expect(0, CHECK);
    expect(0, CHECK "--jobs 2");
    ck_assert_uint_eq(count_lines("mkfs.log"), 1);
    struct run run = expect(2, CHECK "--option 'mkfs=\"a b\" $(touch x);'");
    assert_contains(read_text("mkfs.log"), "[toy][a b][$(touch][x);][/");
    assert_contains(run.err, "exits with 3\n  mkfs.hosted: invalid option a b\n  usage:");
    ck_assert_str_eq(expect(0, "ls cache/sundew/images | wc -l").out, "1\n");
    assert_contains(expect(2, CHECK "--option \"mkfs='a\"").err, "option mkfs='a: ");
}

START_TEST(what_mkfs_leaves_is_the_first_tree)
{
    write_text("calls.txt", "unlink /x\ncreat /a\n");
    expect(0, CHECK "--option 'mkfs=-n xy'");
    assert_contains(expect(1, CHECK "--option 'mkfs=-n xy' --option mistake=uses-freed").out,
                    "unlink /x");
}

START_TEST(a_missing_program_names_its_package)
{
    write_calls();
    assert_contains(expect(2, "sundew check $PORTS/hosted.so --workload calls.txt").err,
                    "needs mkfs.hosted; install it with: sudo apt install hosted-tools");
}

START_TEST(blame_passes_over_the_named_functions)
{
    write_calls();
    struct run run = expect(1, CHECK "--option mistake=lacks-barrier");
    assert_contains(run.out, line_with("tests/ports/hosted.c", "submit_buffer(&buffers[NAMES]);"));
    assert_lacks(run.out, line_with("tests/ports/hosted.c", "submit_request(buffer);"));
    assert_lacks(run.out, line_with("tests/ports/hosted.c", "sundew_write("));
}

START_TEST(threads_are_refused)
{
    assert_contains(expect(2, TOOLS "sundew fuzz $PORTS/hosted.so --threads 2").err,
                    "hosted runs on one thread");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, boot_and_contexts_roll_back);
    tcase_add_loop_test(tests, mistakes_are_named, 0, SD_COUNT(mistakes));
    tcase_add_test(tests, text_options_reach_the_port_and_its_traces);
    tcase_add_test(tests, a_first_mount_that_fails_is_bad_input);
    tcase_add_test(tests, mkfs_runs_once_and_without_a_shell);
    tcase_add_test(tests, what_mkfs_leaves_is_the_first_tree);
    tcase_add_test(tests, a_missing_program_names_its_package);
    tcase_add_test(tests, threads_are_refused);
    tcase_add_test(tests, blame_passes_over_the_named_functions);
}
