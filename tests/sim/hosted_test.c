/* What a port needs that brings an operating system along, tried on tests/ports/hosted.c. */
#include "tests/support/program.h"

#define TOOLS "export PATH=$SOURCE/tests/programs/hosted:$PATH XDG_CACHE_HOME=$PWD/cache; "
#define CHECK TOOLS "sundew check $PORTS/hosted.so --jobs 1 --workload calls.txt "

#define REPLAY TOOLS "sundew replay sundew-out/*-1.xml "
#define OWN_PORT "--target $PORTS/hosted.so "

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
    {"task-recurses", 3, "512 KiB of stack"},
};

START_TEST(mistakes_are_named)
{
    write_calls();
    struct run run =
        expect(mistakes[_i].exit_code, CHECK "--option mistake=%s 2>&1", mistakes[_i].mistake);
    assert_contains(run.out, mistakes[_i].message);
}

/* Such code has no call to show where it accessed memory. */
START_TEST(ready_lines_change_no_report)
{
    const char *check = TOOLS "sundew check ./early.so --jobs 1 --workload calls.txt";
    write_calls();
    expect(0, "sundew cc --early-hooks $SOURCE/tests/ports/hosted.c -o early.so");
    expect(0, "%s --crashes 2", check);
    struct run run = expect(1, "%s --option mistake=uses-freed", check);
    assert_contains(run.out, "a load of 1 byte in memory that was freed");
    assert_contains(run.out, line_with("tests/ports/hosted.c", "mistake == USES_FREED"));
}

START_TEST(text_options_reach_the_port_and_its_traces)
{
    write_calls();
    expect(1, CHECK "--option 'mount= rw, quiet ' --option mistake=lacks-barrier");
    assert_contains(expect(0, "cat sundew-out/*.xml").out, "mount=rw, quiet");
    expect(1, REPLAY "--trust");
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
    const char *file = "tests/ports/hosted.c";
    assert_contains(run.out, formatted("LOST       %s  mark_dirty(&buffers[COPY]);  (in set_name)",
                                       line_with(file, "mark_dirty(&buffers[COPY]);")));
    assert_contains(run.out, formatted("dirtied there, and written at %s (commit)",
                                       line_with(file, "submit_buffer(&buffers[NAMES]);")));
    assert_contains(run.out, "printed    hosted: the copy is -1 ahead");
    expect(0, "sundew draw sundew-out/*-1.xml drawn.svg");
    assert_contains(read_text("drawn.svg"), "in set_name");
    assert_lacks(run.out, line_with("tests/ports/hosted.c", "submit_request(buffer);"));
    assert_lacks(run.out, line_with("tests/ports/hosted.c", "sundew_write("));
}

START_TEST(blame_names_the_caller_that_tells_two_writes_apart)
{
    const char *body = line_with("tests/ports/layers.c", "block_put(body);");
    const char *seal = line_with("tests/ports/layers.c", "block_put(SEAL);");
    struct run run = expect(1, "sundew check $PORTS/layers.so");
    assert_contains(run.out, formatted("LOST       %s  block_put(body);  (in commit)", body));
    assert_contains(run.out, formatted("PERSISTED  %s  block_put(SEAL);  (in commit)", seal));
    assert_contains(run.out,
                    formatted("add a barrier after %s; with that, this workload passes", body));
    json_t *report = expect_json(1, "check $PORTS/layers.so");
    ck_assert_str_eq(text_of(report, "findings.0.blamed.1.source"), seal);
    ck_assert_str_eq(text_of(report, "findings.0.blamed.1.function"), "commit");
}

/* The probe deletes the file, and no log records the probe. */
START_TEST(what_is_printed_before_a_fault_is_shown)
{
    write_text("calls.txt", "creat /a\n");
    assert_contains(expect(1, CHECK "--option mistake=uses-freed").out,
                    "printed    hosted: removing /a");
}

START_TEST(threads_are_refused)
{
    assert_contains(expect(2, TOOLS "sundew fuzz $PORTS/hosted.so --threads 2").err,
                    "hosted runs on one thread");
}

/* Each run of mkfs writes another image. */
START_TEST(a_trace_carries_its_image)
{
    write_calls();
    expect(1, CHECK "--option 'mkfs=-n xy' --option mistake=lacks-barrier");
    expect(0, "rm -r cache");
    ck_assert_str_eq(expect(1, REPLAY OWN_PORT "--image crashed").err, "");
    expect(0, "cmp -n 512 crashed sundew-out/start-*.img && rm sundew-out/start-*.img");
    assert_contains(expect(2, REPLAY OWN_PORT).err,
                    "`LABEL=toy mkfs.hosted -n xy IMAGE` with your");
    ck_assert_uint_eq(count_lines("mkfs.log"), 1);
    assert_contains(expect(1, REPLAY "--trust").err, "mkfs has made anew");
}

START_TEST(a_copy_does_not_stand_in_for_another_command)
{
    write_calls();
    expect(1, CHECK "--option mistake=lacks-barrier");
    expect(1, REPLAY "--trust --option 'mkfs=-n q'");
    assert_contains(read_text("mkfs.log"), "[-n][q]");
}

START_TEST(a_ledger_carries_its_image)
{
    write_calls();
    expect(1, CHECK "--option 'mkfs=-n xy' --option mistake=lacks-barrier");
    expect(0, "rm -r cache");
    expect(1, TOOLS "sundew merge sundew-out --out merged");
    ck_assert_uint_eq(count_lines("mkfs.log"), 1);
    expect(1, CHECK "--option 'mkfs=-n xy' --option mistake=lacks-barrier --resume");
    ck_assert_str_eq(expect(0, "ls sundew-out/*.img | wc -l").out, "1\n");
    expect(0, "cmp sundew-out/*.img merged/*.img && rm sundew-out/*.img");
    assert_contains(expect(2, TOOLS "sundew merge sundew-out --out merged").err, "add --trust");
}

static void make_image(const char *names)
{
    expect(0, TOOLS "truncate -s 8192 aged && LABEL= mkfs.hosted -n %s aged && rm mkfs.log", names);
}

START_TEST(a_run_starts_from_an_image)
{
    make_image("xy");
    write_text("calls.txt", "unlink /x\n");
    expect(0, "cp aged before && " CHECK "--start aged && cmp aged before && test ! -e mkfs.log");
    expect(1, CHECK "--start aged --option mistake=lacks-barrier");
    make_image("yz");
    assert_contains(expect(2, CHECK "--start aged --option mistake=lacks-barrier --resume").err,
                    "a different run");
    expect(1, REPLAY OWN_PORT);
    expect(0, "rm sundew-out/start-*.img");
    assert_contains(expect(2, REPLAY OWN_PORT).err, "aged has changed");
    expect(1, REPLAY OWN_PORT "--start before");
}

/* Or else a clean verdict would name features that the image may lack. */
START_TEST(an_image_takes_no_option_of_mkfs)
{
    make_image("xy");
    write_calls();
    assert_contains(expect(0, CHECK "--start aged --option mkfs='-n q'").out,
                    "--start replaces mkfs, so the image owes nothing to");
    ck_assert(!strstr(expect(0, CHECK "--start aged --option mount=rw").out, "replaces mkfs"));
    write_text("s.xml", "<bounds version='1' name='s'><each name='v' of='variants'>"
                        "<part name='$(v)' variant='$(v)'><search><stage><calls>creat /a</calls>"
                        "</stage></search></part></each></bounds>");
    const char *suite = TOOLS "sundew check $PORTS/hosted.so --jobs 1 --bounds s.xml";
    const char *out = expect(0, "%s --start aged", suite).out;
    assert_contains(out, "the variant stocked (it needs mkfs, which --start replaces)");
    ck_assert(!strstr(out, "the variant quiet"));
    ck_assert(!strstr(expect(0, "%s", suite).out, "the variant stocked"));
}

START_TEST(the_checker_explains_an_image_that_does_not_mount)
{
    make_image("xy");
    write_calls();
    assert_contains(expect(2, CHECK "--start aged --option mount=fast").err,
                    "\n  fsck.hosted finds no damage");
    expect(0, "printf 9 | dd of=aged bs=1 seek=512 conv=notrunc");
    assert_contains(
        expect(2, CHECK "--start aged").err,
        "\n  `fsck.hosted -n IMAGE` exits with 4\n  fsck.hosted 1.0\n  IMAGE: the copy");
}

START_TEST(a_baselines_entry_may_count_only_under_an_option)
{
    const char *check = CHECK "--baseline known.xml --option mistake=lacks-barrier";
    write_calls();
    expect(0, "%s --update-baseline", check);
    expect(0, "sed -i 's/<accept/& options=\"mkfs=-x mount=quiet\"/' known.xml");
    expect(1, "%s", check);
    expect(0, "%s --option mount='rw, quiet'", check);
    expect(0, "sed -i s/mount=quiet/mount=qui/ known.xml");
    expect(1, "%s --option mount='rw, quiet'", check);
}

START_TEST(the_verdict_states_what_the_port_assumes)
{
    write_calls();
    assert_contains(expect(0, CHECK).out, "; one disk task; no clock; ");
}

static const struct {
    const char *damage;
    const char *message;
} damages[] = {
    {"rm aged", "cannot read aged"},
    {"rm aged; mkdir aged", "aged: an image must be a regular file"},
    {"truncate -s 1000 aged", "aged: it has 1000 bytes"},
    {"printf X | dd of=aged conv=notrunc", "start image with these options: EINVAL\n  hosted: bad"},
    {"printf x | dd of=aged bs=1 seek=514 conv=notrunc", "tree of the start image cannot be read"},
    {"printf 5 | dd of=aged bs=1 seek=514 conv=notrunc", "misreads it: /5 has link count 5, not 1"},
    {"printf z | dd of=aged bs=1 seek=1026 conv=notrunc",
     "damaged: `fsck.hosted -n IMAGE` exits with 4\n  fsck.hosted 1.0\n  IMAGE: the copy differs"},
};

START_TEST(a_damaged_image_is_bad_input)
{
    make_image("xy");
    write_calls();
    expect(0, "%s", damages[_i].damage);
    assert_contains(expect(2, CHECK "--start aged --fsck").err, damages[_i].message);
}

START_TEST(fsck_sees_each_image_once)
{
    write_calls();
    assert_contains(expect(0, CHECK "--fsck").out, "fsck.hosted sees");
    /* The start's, before the search and within it, and one for each of the three calls. */
    ck_assert_uint_eq(count_lines("fsck.log"), 5);
    assert_contains(expect(2, "sundew check " TINY " --fsck").err, "names no checker");
}

START_TEST(fsck_finds_what_the_port_overlooks)
{
    static const char *const overlooked[] = {"keeps-stale-copy", "ignores-copy"};
    write_calls();
    expect(0, CHECK "--option mistake=%s", overlooked[_i]);
    struct run run = expect(1, "export HOSTED_IS_VERBOSE=1; " CHECK "--option mistake=%s --fsck",
                            overlooked[_i]);
    assert_contains(run.out, "fsck.hosted exits with 4: IMAGE: the copy differs from the names");
    assert_contains(run.out, "$ fsck.hosted -n IMAGE");
    expect(1, REPLAY OWN_PORT);
}

START_TEST(a_contract_may_have_fsck_repair_first)
{
    write_text("calls.txt", "creat /a\ncreat /b\nsync\nunlink /a\n");
    expect(1, CHECK "--option mistake=trusts-copy --contract fsync");
    expect(0, "test ! -e fsck.log");
    assert_contains(expect(0, CHECK "--option mistake=trusts-copy --contract fsck --crashes 2").out,
                    "fsck.hosted repairs after a crash");
    assert_contains(
        expect(1, "export HOSTED_GIVES_UP=1; " CHECK "--option mistake=trusts-copy --contract fsck")
            .out,
        "fsck.hosted exits with 4");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, boot_and_contexts_roll_back);
    tcase_add_loop_test(tests, mistakes_are_named, 0, SD_COUNT(mistakes));
    tcase_add_test(tests, ready_lines_change_no_report);
    tcase_add_test(tests, text_options_reach_the_port_and_its_traces);
    tcase_add_test(tests, a_first_mount_that_fails_is_bad_input);
    tcase_add_test(tests, mkfs_runs_once_and_without_a_shell);
    tcase_add_test(tests, what_mkfs_leaves_is_the_first_tree);
    tcase_add_test(tests, a_missing_program_names_its_package);
    tcase_add_test(tests, a_trace_carries_its_image);
    tcase_add_test(tests, a_copy_does_not_stand_in_for_another_command);
    tcase_add_test(tests, a_ledger_carries_its_image);
    tcase_add_test(tests, a_run_starts_from_an_image);
    tcase_add_test(tests, an_image_takes_no_option_of_mkfs);
    tcase_add_test(tests, the_checker_explains_an_image_that_does_not_mount);
    tcase_add_test(tests, a_baselines_entry_may_count_only_under_an_option);
    tcase_add_test(tests, the_verdict_states_what_the_port_assumes);
    tcase_add_loop_test(tests, a_damaged_image_is_bad_input, 0, SD_COUNT(damages));
    tcase_add_test(tests, fsck_sees_each_image_once);
    tcase_add_loop_test(tests, fsck_finds_what_the_port_overlooks, 0, 2);
    tcase_add_test(tests, a_contract_may_have_fsck_repair_first);
    tcase_add_test(tests, blame_names_the_caller_that_tells_two_writes_apart);
    tcase_add_test(tests, what_is_printed_before_a_fault_is_shown);
    tcase_add_test(tests, threads_are_refused);
    tcase_add_test(tests, blame_passes_over_the_named_functions);
}
