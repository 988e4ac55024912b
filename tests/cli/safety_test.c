/* No output replaces what a user has, and no stored file runs anything unasked. */
#include "tests/support/program.h"

#define BUG "sundew check nova --bug flytrap-4 --jobs 1 --workload rename.txt"
#define OWN_BUG "sundew check ./port.so --bug leaks --jobs 1 --bounds tiny.xml --seq 2 --first"

static void write_workload(void)
{
    write_text("rename.txt", "creat /a\nrename /a /b\n");
}

static void copy_port(void)
{
    tiny_bounds();
    expect(0, "cp " TINY " port.so");
}

/* Runs the `replay:` line of a report as it is printed. */
static void paste_replay_line(const char *report)
{
    write_text("report", report);
    assert_contains(expect(1, "sed -n 's/^  replay: //p' report | head -1 | sh").out,
                    "The trace still fails");
}

START_TEST(a_check_command_runs_only_with_consent)
{
    struct run run = expect(
        1,
        "mkdir d && seq 500 >d/f && sundew app --jobs 1 --dir d --check \"touch $PWD/marker; test -s f -o -s f.gz\" -- gzip f");
    struct run refused = expect(2, "rm marker && sundew replay sundew-out/app-1.xml");
    assert_contains(refused.err, "marker; test -s f -o -s f.gz");
    assert_contains(refused.err, "--trust");
    expect(2, "sundew replay sundew-out/app-1.xml --target ext4");
    expect(0, "sundew draw sundew-out/app-1.xml picture.svg && test ! -e marker");
    paste_replay_line(run.out);
    expect(0, "test -e marker");
}

START_TEST(a_pm_program_runs_only_with_consent)
{
    struct run run = expect(2, "sundew replay $SOURCE/tests/parsers/trace/pmem");
    assert_contains(run.err, "the trace's program: ");
    assert_contains(run.err, "--trust");
}

START_TEST(a_compiled_port_runs_only_with_consent)
{
    copy_port();
    struct run run = expect(1, OWN_BUG);
    assert_contains(expect(2, "sundew replay sundew-out/*-1.xml").err, "compiled port: ./port.so");
    expect(1, "sundew replay sundew-out/*-1.xml --target ./port.so");
    paste_replay_line(run.out);

    /* The trace's second choice is a path too. */
    expect(0, "sed 's|<target>.*</target>|<target>nova</target>|' sundew-out/*-1.xml >sent.xml");
    assert_contains(expect(2, "sundew replay sent.xml").err, "--trust");
}

START_TEST(a_port_that_came_with_ledgers_runs_only_with_consent)
{
    copy_port();
    expect(
        0,
        "mkdir sent && mv port.so sent && sundew check sent/port.so --bounds tiny.xml --out sent");
    assert_contains(expect(2, "sundew merge sent").err, "--trust");
    expect(0, "sundew merge sent --trust && sundew merge sent --target sent/port.so");

    /* The port is found only from where the shard ran. */
    expect(0, "cd sent && sundew check ./port.so --bounds ../tiny.xml --out .");
    assert_contains(expect(2, "sundew merge sent").err, "--trust");
    assert_contains(expect(2, "sundew merge sent/0-of-1.ledger").err, "--trust");
    expect(0, "sundew merge sent/0-of-1.ledger --trust");
}

/* A file, and a command that would replace it. */
static const char *const clashes[][2] = {
    {"k.xml", BUG " --baseline k.xml --junit k.xml"},
    {"k.xml", BUG " --junit sundew-out/../k.xml"},
    {"rename.txt", BUG " --junit ./rename.txt"},
    {"rename.txt", "ln -s rename.txt link && " BUG " --junit link"},
    {"rename.txt", "sundew check nova --setup rename.txt --junit rename.txt"},
    {"sundew-out/0-of-1.ledger", BUG " --junit sundew-out/0-of-1.ledger"},
    {"t.xml", "sundew replay t.xml --image t.xml"},
    {"t.xml", "sundew replay t.xml --junit t.xml"},
    {"t.svg", "sundew draw t.svg t.svg"},
    {"program", "sundew pmem --pool pool --export program -- ./program pool"},
    {"data", "sundew pmem --pool pool --export data -- ./program --from=data"},
    {"data", "sundew pmem --pool pool --junit data --check 'cmp {} data' -- ./program"},
};

START_TEST(no_output_replaces_an_input)
{
    write_workload();
    expect(
        0, BUG
        " --baseline k.xml --update-baseline && cp sundew-out/rename-1.xml t.xml && cp t.xml t.svg && cp /bin/true program && echo mine >data");
    expect(0, "cp %s kept", clashes[_i][0]);
    assert_contains(expect(2, "%s", clashes[_i][1]).err, "name another file");
    expect(0, "cmp %s kept", clashes[_i][0]);
}

START_TEST(no_output_replaces_a_source_or_another_output)
{
    expect(0, "cp $SOURCE/tests/ports/tiny.c . && sundew cc tiny.c -o port.so");
    expect(2, "sundew check ./port.so --junit tiny.c");
    expect(0, "cmp tiny.c $SOURCE/tests/ports/tiny.c");
    write_workload();
    expect(2, BUG " --baseline new.xml --update-baseline --junit ./new.xml");
    expect(1, BUG " --junit sundew-out/rename-1.xml");
    expect(
        1,
        "cp sundew-out/rename-2.xml kept && sundew replay sundew-out/rename-2.xml --out sundew-out --option cpus=3");
    expect(0, "cmp kept sundew-out/rename-2.xml");
    expect(1, BUG " --junit sundew-out/rename-1.xml");
}

START_TEST(a_baseline_that_cannot_be_written_leaves_the_report)
{
    write_workload();
    struct run run = expect(2, "touch file && " BUG " --baseline file/k.xml --update-baseline");
    assert_contains(run.out, "violated");
    assert_contains(run.err, "file");
    expect(0, "test -s sundew-out/rename-1.xml");
}

#define LONG "check pmfs --seq 2 --bounds wide-data --jobs 1"

/* Takes the last unit back out of a ledger, and marks the rest by its CPU time. */
static void leave_unfinished(void)
{
    expect(0, "sundew " LONG " >/dev/null && python3 -c \"import json\n"
              "ledger = json.load(open('sundew-out/0-of-1.ledger'))\n"
              "ledger.update(finished=False, cpu_seconds=1000, next=ledger['next'] - 1)\n"
              "ledger['tally']['workloads'] -= 16\n"
              "json.dump(ledger, open('sundew-out/0-of-1.ledger', 'w'))\"");
}

static const char *const intruders[] = {
    "sundew check nova",
    "sundew check nova && sundew check pmfs",
    "sundew " LONG " --time 0.000001 || test $? = 3",
};

START_TEST(unfinished_work_outlives_other_runs)
{
    leave_unfinished();
    assert_contains(expect(0, "%s", intruders[_i]).err, "unfinished");
    json_t *report = expect_json(0, LONG " --resume");
    ck_assert_int_eq(number_of(report, "workloads"), 256);
    ck_assert_double_ge(json_number_value(member(report, "cpu_seconds")), 1000);
    ck_assert_str_eq(expect(0, "cd sundew-out && ls *ledger*").out, "0-of-1.ledger\n");
}

START_TEST(a_merge_overlooks_no_ledger)
{
    write_workload();
    expect(0, "for i in 0 1; do sundew check nova --jobs 1 --shard $i/2; done");
    expect(0, "sundew check nova --jobs 1 && sundew merge sundew-out --out merged");
    expect(1, BUG);
    assert_contains(expect(2, "sundew merge sundew-out").err, "sundew-out/0-of-1.ledger");
}

START_TEST(printed_paths_can_be_pasted)
{
    write_workload();
    assert_contains(expect(2, BUG " --out \"$(printf 'caf\\351')\"").err, "caf\\xe9");
    expect(2, BUG " --out \"$(printf 'a\\nb')\"");
    paste_replay_line(expect(1, BUG " --out \"caf\xc3\xa9 it's\"").out);
    paste_replay_line(
        expect(
            1,
            "odd=$(printf 'a\\351\\n%%s.xml') && cp caf*/rename-1.xml \"$odd\" && sundew replay \"$odd\"")
            .out);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_check_command_runs_only_with_consent);
    tcase_add_test(tests, a_pm_program_runs_only_with_consent);
    tcase_add_test(tests, a_compiled_port_runs_only_with_consent);
    tcase_add_test(tests, a_port_that_came_with_ledgers_runs_only_with_consent);
    tcase_add_loop_test(tests, no_output_replaces_an_input, 0, SD_COUNT(clashes));
    tcase_add_test(tests, no_output_replaces_a_source_or_another_output);
    tcase_add_test(tests, a_baseline_that_cannot_be_written_leaves_the_report);
    tcase_add_loop_test(tests, unfinished_work_outlives_other_runs, 0, SD_COUNT(intruders));
    tcase_add_test(tests, a_merge_overlooks_no_ledger);
    tcase_add_test(tests, printed_paths_can_be_pasted);
}
