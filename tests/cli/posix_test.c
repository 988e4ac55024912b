/* `sundew app --fs posix` and the windows of a port, as a user meets them. */
#include "tests/support/program.h"

#define APP "app --jobs 1 --dir D "
#define POSIX APP "--fs posix "

static void prepare(void)
{
    expect(0, "rm -rf D && mkdir D && seq 300 >D/f && echo old >D/g");
}

static const char *const refusals[][2] = {
    {"--option ordered-name=on", "did you mean 'ordered-names'"},
    {"--option ordered-names", "an option needs a value"},
    {"--option ordered-names=yes", "value of ordered-names"},
    {"--drop 1", "--drop does not apply"},
    {"--crashes 2", "--crashes does not apply"},
    {"--no-amplify", "--no-amplify does not apply"},
};

START_TEST(a_flag_for_ports_is_refused_before_the_program_runs)
{
    prepare();
    assert_contains(expect(2, "sundew " POSIX "%s -- gzip f", refusals[_i][0]).err,
                    refusals[_i][1]);
    expect(0, "test -f D/f");
}

START_TEST(a_trace_replays_and_draws)
{
    prepare();
    expect(1, "sundew " POSIX
              "--check 'grep -q . g' -- sh -c 'echo new >h; sync h .; mv g i; mv h g'");
    expect(0, "sundew draw sundew-out/app-1.xml picture.svg && grep -q rename picture.svg");
    assert_contains(expect(2, "sundew replay sundew-out/app-1.xml").err, "--trust");
    assert_contains(expect(1, "sundew replay sundew-out/app-1.xml --trust").out,
                    "killing the program is enough");
    assert_contains(expect(2, "sundew replay sundew-out/app-1.xml --trust --image i").err,
                    "no image");
}

START_TEST(the_cure_may_be_several_fsyncs_for_every_file)
{
    prepare();
    const char *out = expect(1, "sundew " POSIX "-- sh -c 'gzip f; gzip g'").out;
    assert_contains(out, "fsync the directory /");
    assert_contains(out, "likewise after each such write");
    assert_contains(out, "every state that is tried passes");
    prepare();
    assert_contains(expect(0, "sundew " POSIX "--budget 2000 -- gzip --synchronous g").out,
                    "clean");
}

/* A real file system shows a new block only once all of it is written. */
START_TEST(only_the_model_tears_a_new_block)
{
    prepare();
    const char *out =
        expect(
            1,
            "sundew " POSIX
            "--check 'test ! -s h || test $(tr -d \"\\0\" <h | wc -c) != 3584 -o $(wc -c <h) != 4096' -- sh -c 'yes | head -c 4096 >h'")
            .out;
    assert_contains(out, "ext4, XFS and btrfs cannot");
}

/* Each check objects to one thing that a lost sector of the rewritten file can hold. */
static const char *const leftovers[][2] = {
    {"tr -d \"\\0\" <f | cmp - f", "ext4 and XFS can show it"},
    {"test -z \"$(tr -d \"ab\\n\\0\" <f)\"", "ext4, XFS and btrfs cannot"},
    {"! grep -qa a f || ! grep -qa b f", "P4 "}};

START_TEST(space_that_was_cut_off_is_fresh)
{
    const char *out = expect(1,
                             "mkdir D && yes a | head -c 8K >D/f && sundew " POSIX
                             "--budget 1 --check '%s' -- sh -c 'yes b | head -c 8K >f'",
                             leftovers[_i][0])
                          .out;
    assert_contains(out, leftovers[_i][1]);
}

START_TEST(a_baseline_accepts_one_bug_and_not_another)
{
    prepare();
    expect(0, "sundew " POSIX "--baseline b.xml --update-baseline -- gzip f");
    prepare();
    expect(0, "sundew " POSIX "--baseline b.xml -- gzip f");
    prepare();
    expect(1, "sundew " POSIX "--baseline b.xml -- gzip f g");
}

#define REPLACES "-- sh -c 'for i in $(seq 12); do echo $i >h; sync h; mv h g; echo $i; done'"

START_TEST(workers_cover_what_one_does)
{
    json_t *reports[2];
    for (int i = 0; i < 2; i++) {
        prepare();
        reports[i] = expect_json(
            0, "app --jobs %d --dir D --fs posix --check 'grep -q . g' " REPLACES, 1 + 2 * i);
    }
    ck_assert_int_gt(number_of(reports[0], "workloads"), 1);
    ck_assert_str_eq(text_of(reports[0], "verdict"), "clean");
    static const char *const keys[] = {"crash_points", "crash_states", "recoveries", "verdict"};
    for (size_t i = 0; i < SD_COUNT(keys); i++)
        ck_assert_str_eq(json_of(reports[0], keys[i]), json_of(reports[1], keys[i]));
}

/* What arrives or leaves does so whole, and an exchange never lacks a name. */
START_TEST(a_move_across_the_edge_of_the_folder_is_one_effect)
{
    prepare();
    expect(0, "mkdir -p E/in D/out && echo a >E/in/a && echo b >D/out/b");
    expect(
        0,
        "sundew " POSIX
        "--exhaustive --check '{ test ! -e in || grep -q a in/a; } && { test ! -e out || grep -q b out/b; }' -- sh -c 'mv ../E/in in; mv out ../E/out'");
}

static const char *const programs[] = {
    "echo new >h; mv h g; echo saved",
    "echo new >h; sync h; mv h g; sync .; echo saved",
    "echo new >>g; ln g h; chmod 600 g; sync g; echo saved",
    "mkdir s; mv g s/g; sync s; printf x | dd of=f conv=notrunc status=none; mv s/g g",
};

static const char *const checks[] = {
    "grep -q -e old -e new g",
    "! grep -q saved \"$SUNDEW_OUTPUT\" || grep -q new g",
    "test \"$(ls | wc -l)\" -ge 2",
    "test ! -e h || test \"$(stat -c %h%a h)\" != 2600 || test \"$(wc -c <h)\" = 8",
};

/* Each pair of a program and a check, on the model and on the port in turn. */
START_TEST(a_check_that_is_run_once_for_what_it_reads_finds_the_same)
{
    json_t *reports[2];
    size_t program = (size_t)_i / SD_COUNT(checks);
    for (int i = 0; i < 2; i++) {
        prepare();
        write_text("check",
                   formatted("test -e h; test -e g; %s\n", checks[(size_t)_i % SD_COUNT(checks)]));
        struct run run =
            shell("sundew " APP "--json --fs %s %s --check \"sh $PWD/check\" -- sh -c '%s'",
                  ((size_t)_i + program) % 4 ? "posix" : "ext4", i ? "--without read-pruning" : "",
                  programs[program]);
        ck_assert_msg(run.exit_code <= 1, "%s", run.err);
        reports[i] = json_loads(run.out, 0, NULL);
    }
    ck_assert_str_eq(text_of(reports[0], "verdict"), text_of(reports[1], "verdict"));
    ck_assert_str_eq(text_of(reports[0], "crash_states"), text_of(reports[1], "crash_states"));
    ck_assert_int_le(number_of(reports[0], "checker_runs"), number_of(reports[1], "checker_runs"));
    json_decref(reports[0]);
    json_decref(reports[1]);
}

START_TEST(unsynced_writes_past_the_memory_leave_the_run_incomplete)
{
    prepare();
    const char *out =
        expect(
            3,
            "sundew " POSIX
            "--memory 1 --check 'test -e big || true' -- dd if=/dev/zero of=big bs=1M count=8 status=none")
            .out;
    assert_contains(out, "/big, need more than --memory 1");
}

/* ---- Windows ---- */

/* The copy is unsynced through many windows, and the original goes in the last. */
#define LATE_UNLINK(sync)                                                                          \
    "-- sh -c 'cat f >copy; " sync "for i in $(seq 70); do echo $i >>log; sync log; done; rm f'"

START_TEST(a_write_that_stays_unsynced_is_carried_through_windows)
{
    prepare();
    const char *out = expect(1, "sundew " APP "--no-amplify " LATE_UNLINK("")).out;
    assert_contains(out, "overlapping windows");
    assert_contains(out, "LOST       write /copy");
    assert_contains(out, "help: fsync /copy after call 2");
    assert_contains(expect(1, "sundew replay sundew-out/app-1.xml").out, "still fails.");
    prepare();
    expect(0, "sundew " APP "--no-amplify " LATE_UNLINK("sync copy; "));
}

/* The write to f is neither its file's last, nor that of one of the first or last files. */
static const char *const long_runs[] = {
    "echo new 1<>f; dd if=/dev/zero of=f bs=64K seek=1 count=9 conv=notrunc status=none",
    "echo new 1<>f; dd if=/dev/zero of=f bs=64K seek=1 count=9 conv=notrunc oflag=dsync status=none",
    "for i in $(seq 90); do echo new 1<>$i; [ $i != 9 ] || echo new 1<>f; done"};

START_TEST(a_write_that_no_window_carries_is_lost_in_the_whole_run)
{
    prepare();
    const char *out =
        expect(
            1,
            "sundew " APP
            "--first --no-amplify --check 'test ! -e over || head -c 3 f | grep -q new' -- sh -c '%s; mkdir over'",
            long_runs[_i])
            .out;
    assert_contains(out, "replayed whole");
    assert_contains(expect(1, "sundew replay --trust sundew-out/app-1.xml").out, "still fails.");
}

START_TEST(a_port_names_the_one_commit_that_lacks_its_fsync)
{
    prepare();
    const char *out =
        expect(1, "sundew " APP
                  "--no-amplify --check 'test $(wc -l <g) -gt $(wc -l <$SUNDEW_OUTPUT)' -- "
                  "sh -c 'exec 3>>g; echo a >&3; echo 1; echo b >&3; sync g; echo 2'")
            .out;
    assert_contains(out, "help: fsync /g after call 2");
}

/* The port writes a file back when it is closed after a truncation, however long ago that was. */
START_TEST(a_truncation_is_remembered_through_windows)
{
    prepare();
    expect(
        _i,
        "sundew " APP
        "--no-amplify --option auto_da_alloc=%s --check 'test ! -e over || test $(wc -c <g) = 614400' -- sh -c 'dd if=/dev/zero of=g bs=4K count=150 status=none; mkdir over'",
        _i ? "off" : "on");
}

START_TEST(a_sparse_file_of_gigabytes_costs_only_what_is_written)
{
    expect(0, "mkdir D && truncate -s 3G D/big");
    const char *out =
        expect(
            1,
            "sundew " APP
            "--fs %s --first --check 'test \"$(tail -c 1 big | tr -d \"\\0\")\" = \"$(head -c 1 big | tr -d \"\\0\")\"' -- sh -c 'for at in 0 3221225471; do printf x | dd of=big bs=1 seek=$at conv=notrunc status=none; done'",
            _i ? "posix" : "ext4")
            .out;
    assert_contains(out, "write /big 0 1");
}

START_TEST(what_no_window_can_hold_is_refused_by_name)
{
    prepare();
    expect(0, "head -c 13M /dev/urandom >large");
    const char *err = expect(2, "sundew " APP "-- mv ../large f").err;
    assert_contains(err, "12 MiB");
    assert_contains(err, "chiefly /f");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_flag_for_ports_is_refused_before_the_program_runs, 0,
                        SD_COUNT(refusals));
    tcase_add_test(tests, a_trace_replays_and_draws);
    tcase_add_test(tests, the_cure_may_be_several_fsyncs_for_every_file);
    tcase_add_test(tests, only_the_model_tears_a_new_block);
    tcase_add_loop_test(tests, space_that_was_cut_off_is_fresh, 0, SD_COUNT(leftovers));
    tcase_add_test(tests, a_baseline_accepts_one_bug_and_not_another);
    tcase_add_test(tests, workers_cover_what_one_does);
    tcase_add_test(tests, a_move_across_the_edge_of_the_folder_is_one_effect);
    tcase_add_loop_test(tests, a_check_that_is_run_once_for_what_it_reads_finds_the_same, 0,
                        SD_COUNT(programs) * SD_COUNT(checks));
    tcase_add_test(tests, unsynced_writes_past_the_memory_leave_the_run_incomplete);
    tcase_add_test(tests, a_write_that_stays_unsynced_is_carried_through_windows);
    tcase_add_loop_test(tests, a_write_that_no_window_carries_is_lost_in_the_whole_run, 0,
                        SD_COUNT(long_runs));
    tcase_add_test(tests, a_port_names_the_one_commit_that_lacks_its_fsync);
    tcase_add_loop_test(tests, a_truncation_is_remembered_through_windows, 0, 2);
    tcase_add_loop_test(tests, a_sparse_file_of_gigabytes_costs_only_what_is_written, 0, 2);
    tcase_add_test(tests, what_no_window_can_hold_is_refused_by_name);
}
