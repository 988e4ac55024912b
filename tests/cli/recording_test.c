/* A recording ends, ends all that it started, and is judged only if it can stand for the run. */
#include "sim/record/program/tracer.h"
#include "tests/support/program.h"

#include <sys/wait.h>
#include <unistd.h>

#define APP "timeout -s KILL 60 sundew app --jobs 1 --no-amplify --budget 2 --dir D "

static void prepare(const char *preparation)
{
    expect(0, "mkdir D E && seq 500 >D/f && seq 500 >E/f && %s", preparation);
}

static void compile(const char *flags)
{
    expect(0, "cc -D_GNU_SOURCE -pthread %s $SOURCE/tests/programs/processes.c -o processes",
           flags);
}

START_TEST(threads_end_in_any_order)
{
    static const char *const ways[] = {"exit-in-thread", "exec-in-thread", "exit-under-threads",
                                       "first-thread-ends"};
    prepare(":");
    compile("");
    /* The byte count tolerates the overwrite, and any write that is missed would be incomplete. */
    for (size_t i = 0; i < 3 * SD_COUNT(ways); i++)
        expect(0, "seq 500 >D/f && " APP "--threshold 9 -- ../processes %s",
               ways[i % SD_COUNT(ways)]);
}

/* The test above meets this state only by chance. */
START_TEST(a_zombie_is_not_waited_for_alone)
{
    siginfo_t info;
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    ck_assert_int_eq(waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT), 0);
    ck_assert(sd_tracee_waits(child));
    ck_assert(!sd_tracee_waits(getpid()));
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
}

START_TEST(a_stopped_child_stays_stopped)
{
    prepare(":");
    expect(0,
           APP "-- sh -c 'sh -c \"kill -STOP \\$\\$; echo late >>f\" & "
               "until grep -q \"^State:.[tT]\" /proc/$!/status; do sleep .01; done; sleep .3; "
               "! grep -q late f && while kill -CONT $! && ! grep -q late f; do sleep .01; done'");
    expect(0, "grep -q late D/f");
}

START_TEST(a_child_that_nobody_can_continue_is_ended)
{
    prepare(":");
    assert_contains(
        expect(3, APP "-- sh -c 'echo more >>f; setsid sh -c \"kill -STOP \\$\\$\" &'").out,
        "left sh behind");
}

START_TEST(an_idle_daemon_is_ended)
{
    prepare(":");
    struct sd_program program = {0};
    struct sd_doubts doubts = {0};
    const char *const words[] = {"sh", "-c", "setsid sleep 1000 & echo $! >../id", NULL};
    assert_ok(sd_record_program(
        &(struct sd_launch){.folder = "D", .arguments = words, .idle_seconds = .1}, &test_arena,
        &program, &doubts, &test_error));
    ck_assert_ptr_nonnull(doubts.straggler);
    expect(1, "grep -sq sleep /proc/$(cat id)/cmdline || false");
    free(program.calls.items);
    free(doubts.hidden.items);
}

START_TEST(a_sanitized_program_runs)
{
    prepare(":");
    compile("-fsanitize=address");
    expect(0, "ASAN_OPTIONS=detect_leaks=1 " APP "--threshold 9 -- ../processes plain");
}

START_TEST(a_process_that_cannot_be_followed_leaves_the_run_incomplete)
{
    prepare(":");
    compile("");
    assert_contains(expect(3, APP "-- ../processes 32-bit").out, "32-bit system calls");
    /* Root may look into any process. */
    assert_contains(expect(3, "$(test $(id -u) = 0 && echo setpriv --bounding-set -all) " APP
                              "-- ../processes undumpable")
                        .out,
                    "undumpable");
}

static const struct {
    const char *preparation;
    const char *arguments;
    int exit_code;
    const char *words;
} runs[] = {
    /* Nothing in the folder is at stake. */
    {":", "-- gzip $PWD/E/f", 3, "changed nothing in the folder, but it changed"},
    {":", "-- sh -c ': >>f; touch f; sync f'", 3, "changed nothing"},
    {":", "--durable --check 'test -s f' -- cat f", 3, "changed nothing"},
    {":", "-- sh -c 'touch lock; gzip ../E/f; rm lock'", 3, "never hold a byte"},
    {":", "-- sh -c 'gzip ../E/f; echo done >log'", 3, "no data at risk"},
    {":", "--threshold 9999 -- gzip f", 3, "--threshold"},
    {":", "-- sh -c 'seq 9 >../t; cp ../t new; rm ../t'", 0, ""},
    {":", "--durable -- touch new", 1, "once the program has exited"},

    /* A symlink leads out of it. */
    {":", "-- sh -c 'ln -s ../E data; gzip -f data/f'", 3, "the symlink /data leads out"},
    {"ln -s $PWD/E D/data", "-- sh -c 'echo >>f; cd data; gzip f'", 3, "the symlink /data"},
    {"ln -s ../E/f D/g", "-- sh -c 'echo >>f; sort -o $(realpath g) f'", 3, "the symlink /g"},
    {"ln -s ../E/new D/g", "-- sh -c 'echo >>f; echo >g'", 3, "the symlink /g"},
    {"ln -s ../E D/a && mkdir F && ln -s ../F E/b", "-- sh -c 'echo >>f; echo >a/b/c'", 3,
     "the symlink /a"},
    {"ln -s ../E D/data", "-- sh -c 'cat data/f >>f; : >>data/f; mkdir -p data/.'", 0, ""},
    {"ln -s /dev/null D/log", "-- sh -c 'echo >>f; echo >log'", 0, ""},

    /* The recording is wrong, since g is written by a process that the program did not start. */
    {"seq 9 >D/g && mkfifo go done && { timeout 60 sh -c 'cat go; echo >>D/g; : >done' >/dev/null 2>&1 & }",
     "-- sh -c 'gzip f; : >../go; cat ../done'", 3, "misses a change"},
};

START_TEST(only_a_faithful_recording_with_something_at_stake_is_judged)
{
    prepare(runs[_i].preparation);
    const char *report = expect(runs[_i].exit_code, APP "%s", runs[_i].arguments).out;
    assert_contains(report, runs[_i].words);
    if (runs[_i].exit_code == 3)
        assert_lacks(report, "violation");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, threads_end_in_any_order);
    tcase_add_test(tests, a_zombie_is_not_waited_for_alone);
    tcase_add_test(tests, a_stopped_child_stays_stopped);
    tcase_add_test(tests, a_child_that_nobody_can_continue_is_ended);
    tcase_add_test(tests, an_idle_daemon_is_ended);
    tcase_add_test(tests, a_sanitized_program_runs);
    tcase_add_test(tests, a_process_that_cannot_be_followed_leaves_the_run_incomplete);
    tcase_add_loop_test(tests, only_a_faithful_recording_with_something_at_stake_is_judged, 0,
                        SD_COUNT(runs));
}
