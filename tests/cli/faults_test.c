/* Each small program of tests/programs/faults gets its right verdict, on ext4 and on posix. Each
 * takes `setup`, `run` or `check`, and with FIXED set is its correct twin. */
#include "tests/support/program.h"

enum {
    PASSES = 0,
    FAILS = 1
};

static void install(const char *name)
{
    expect(0, "%s \"$SOURCE\"/tests/programs/faults/%s %s",
           strchr(name, '.')[1] == 'c' ? "cc -g -D_GNU_SOURCE" : "install", name,
           strchr(name, '.')[1] == 'c' ? "-o p" : "p");
}

static struct run try(int exit_code, const char *variables, const char *flags)
{
    return expect(
        exit_code,
        "rm -rf D && mkdir D && (cd D && ../p setup) && %s sundew app --dir D --jobs 1 --check \"$PWD/p check\" %s -- ../p run",
        variables, flags);
}

static const struct {
    const char *name;
    int on_port;
    const char *rule;    /* Among those that the finding on posix rests on. */
    const char *systems; /* That can show it. */
    const char *help;
} broken[] = {
    {"01-saved-too-soon.sh", FAILS, "P17 (", "ext4, XFS and btrfs can show it",
     "fsync the directory / after call"},
    {"02-writeback-order.c", FAILS, "P2 (", "ext4, XFS and btrfs can show it",
     "fsync /table after call 3 (tiny.h:"},
    {"03-log-rollover.sh", FAILS, "P4 (", "ext4, XFS and btrfs can show it", "fsync /log.1 after"},
    {"04-torn-page.c", FAILS, "P2 (", "ext4 and XFS can show it, and btrfs cannot",
     "and did not cure it there"},
    {"05-mapped-tally.c", FAILS, "P3 (", "ext4, XFS and btrfs can show it", "fsync /heap after"},
    {"06-rename-then-unlink.sh", PASSES, "P7 (", "ext4, XFS and btrfs cannot",
     "fsync the directory / after call 10"},
    {"07-rescued-by-ext4.sh", FAILS, "P8 (", "XFS and btrfs can show it", "fsync /draft after"},
    {"15-first-header.sh", FAILS, "P5 (", "ext4 and XFS can show it", "and did not cure it there"},
};

START_TEST(a_broken_program_fails_on_posix_at_any_budget)
{
    install(broken[_i].name);
    const char *out = try(FAILS, "", "--fs posix --budget 1").out;
    assert_contains(out, broken[_i].rule);
    assert_contains(out, broken[_i].systems);
    assert_contains(out, broken[_i].help);
    assert_contains(expect(FAILS, "sundew replay sundew-out/app-1.xml --trust").out,
                    "still fails.");
    try(PASSES, "FIXED=1", "--fs posix");
}

START_TEST(a_broken_program_fails_on_the_port_if_that_can_show_it)
{
    install(broken[_i].name);
    try(broken[_i].on_port, "", "--first --budget 1");
    try(PASSES, "FIXED=1", "");
}

START_TEST(an_early_commit_is_cured_at_its_line_and_its_lock_file_is_not_blamed)
{
    install("17-early-commit.c");
    const char *out = try(FAILS, "", "--first").out;
    assert_contains(out, "fsync /store before call 5 (17-early-commit.c:");
    assert_contains(out, "likewise");
    assert_contains(out, "lost       write /lock");
    try(PASSES, "FIXED=1", "");
}

static const struct {
    const char *name;
    const char *variables;
    const char *flags;
    int on_port;
    int on_posix;
} others[] = {
    {"06-rename-then-unlink.sh", "", "--option ordered-names=on", -1, PASSES},
    {"07-rescued-by-ext4.sh", "", "--option dioread_nolock=off", PASSES, -1},
    {"08-mapped-false-alarm.c", "", "", PASSES, PASSES},
    {"09-one-flush-for-many.c", "", "", PASSES, FAILS},
    {"10-mapped-lock.c", "", "", PASSES, PASSES},
    {"10-mapped-lock.c", "", "--ignore lock", PASSES, PASSES},
    {"11-chatty-log.sh", "", "--durable --ignore '*.log'", PASSES, PASSES},
    {"11-chatty-log.sh", "", "--durable", FAILS, FAILS},
    {"12-reserved-log.sh", "", "", PASSES, PASSES},
    {"13-small-change.sh", "", "", PASSES, PASSES},
    {"14-many-calls.sh", "", "", PASSES, PASSES},
    {"16-many-commits.c", "COMMITS=45", "", PASSES, PASSES},
};

START_TEST(another_program_has_its_verdict)
{
    install(others[_i].name);
    if (others[_i].on_port >= 0)
        try(others[_i].on_port, others[_i].variables, others[_i].flags);
    if (others[_i].on_posix >= 0)
        try(others[_i].on_posix, others[_i].variables,
            formatted("--fs posix %s", others[_i].flags));
}

/* The run is interrupted by its own check command, once that has passed a few trees. */
START_TEST(a_run_that_is_cut_short_counts_what_it_has_covered)
{
    install("16-many-commits.c");
    write_text("check",
               "cat log >/dev/null; echo >>\"$1\"/runs\n"
               "[ \"$(wc -l <\"$1\"/runs)\" != 100 ] || kill -INT \"$(cat \"$1\"/pid)\"\n");
    json_t *report = json_loads(
        expect(
            3,
            "mkdir D && (cd D && ../p setup) && COMMITS=200 sh -c 'echo $$ >pid; exec sundew app --dir D --jobs 1 --json --fs %s --check \"sh $PWD/check $PWD\" -- ../p run'",
            _i ? "posix" : "ext4")
            .out,
        0, NULL);
    ck_assert_str_eq(text_of(report, "verdict"), "incomplete");
    ck_assert_int_gt(number_of(report, "crash_points"), 0);
    json_decref(report);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_broken_program_fails_on_posix_at_any_budget, 0, SD_COUNT(broken));
    tcase_add_loop_test(tests, a_broken_program_fails_on_the_port_if_that_can_show_it, 0,
                        SD_COUNT(broken));
    tcase_add_test(tests, an_early_commit_is_cured_at_its_line_and_its_lock_file_is_not_blamed);
    tcase_add_loop_test(tests, another_program_has_its_verdict, 0, SD_COUNT(others));
    tcase_add_loop_test(tests, a_run_that_is_cut_short_counts_what_it_has_covered, 0, 2);
}
