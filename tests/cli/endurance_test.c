/* Hostile surroundings and oversized input get a clear message, and cost no finding. */
#include "tests/support/program.h"

#define BUGGY "check nova --bug flytrap-4 --jobs 1"

static void assert_finding_is_told(struct run run, const char *cause)
{
    assert_contains(run.out, "violation[");
    assert_contains(run.err, cause);
}

/* A limit on file size stands for the disk. The report goes through a pipe, which has none. */
START_TEST(a_full_disk_loses_no_finding)
{
    assert_finding_is_told(
        expect(2, "bash -o pipefail -c '(ulimit -f 1; exec sundew " BUGGY ") | cat'"),
        "File too large");
    expect(0, "test -z \"$(find sundew-out -name '*.xml*' -size -2)\"");
}

START_TEST(a_full_standard_output_is_an_error)
{
    assert_contains(expect(2, "sundew " BUGGY " >/dev/full").err, "No space left");
    expect(1, "sundew replay sundew-out/*-1.xml");
}

/* Root ignores a folder's mode, unless it gives up that capability. */
START_TEST(a_read_only_folder_is_refused_before_the_work)
{
    struct run run = expect(
        2, "mkdir -m 555 out && $(test $(id -u) != 0 || echo setpriv --bounding-set -dac_override) "
           "sundew " BUGGY " --seq 9 --out out");
    assert_contains(run.err, "out");
    assert_contains(run.err, "Permission denied");
}

START_TEST(a_closed_pipe_loses_no_trace)
{
    shell("{ until test -e closed; do sleep 0.01; done; sundew " BUGGY "; echo $? >status; } | "
          "{ exec <&-; touch closed; }");
    ck_assert_str_eq(read_text("status"), "2\n");
    expect(1, "sundew replay sundew-out/*-1.xml");
}

#define LONG_RUN                                                                                   \
    "sundew check nova --seq 5 --jobs 2 >long.txt & run=$!\n"                                      \
    "until test $(pgrep -cP $run) = 2; do sleep 0.02; done\n"

START_TEST(two_runs_in_one_folder_keep_apart)
{
    struct run run = expect(1, LONG_RUN "sundew " BUGGY "; code=$?; kill $run; wait; exit $code");
    assert_finding_is_told(run, "sundew-out/run");
    expect(1, "sundew replay sundew-out/run*/*-1.xml");
}

START_TEST(workers_die_with_their_run)
{
    expect(0, LONG_RUN "workers=$(pgrep -P $run); kill -KILL $run\n"
                       "for worker in $workers; do\n"
                       "  while grep -qs '^State:.[^Z]' /proc/$worker/status; do sleep 0.02; done\n"
                       "done");
}

static const struct {
    const char *making; /* Writes the file `big`. */
    const char *command;
    const char *message;
} excesses[] = {
    {"truncate -s 100G big", "check nova --workload big", "big"},
    {"truncate -s 100G big", "check nova --bounds ./big", "big"},
    {"truncate -s 100G big", "replay big", "big"},
    {"truncate -s 100G big", "litmus big", "big"},
    {"truncate -s 100G big", "check ./big", "big"},
    {"true", "check nova --workload /dev/zero", "/dev/zero"},
    {"yes sync | head -n 200000 >big", "check nova --workload big", "big:100001"},
    {"printf 'creat /%05000d\\n' 0 >big", "check nova --workload big", "big:1"},
    {"printf 'creat /a\\nwrite /a 99999999999999999999 1\\n' >big", "check nova --workload big",
     "big:2"},
    {"printf 'creat /a\\ntruncate /a 99999999999\\n' >big", "check nova --workload big", "big:2"},
    {"for i in $(seq 40); do echo thread; echo sync; done >big", "check nova --workload big",
     "thread"},
    {"yes '<a>' | head -n 100000 >big", "check nova --bounds ./big", "big"},
    {"true", "check ext4 --option megabytes=99999999", "megabytes"},
    {"true", "check nova --seq 13", "--seq"}};

START_TEST(an_excess_is_refused_under_a_memory_cap)
{
#ifdef __SANITIZE_ADDRESS__
    const char *cap = "true"; /* The sanitizer reserves terabytes. */
#else
    const char *cap = "ulimit -v 4500000";
#endif
    expect(0, "%s", excesses[_i].making);
    assert_contains(expect(2, "%s; sundew %s", cap, excesses[_i].command).err,
                    excesses[_i].message);
}

/* A rerun replaces every file, and each must be whole after a power cut. */
START_TEST(sundews_own_output_survives_a_crash)
{
    const char *rerun = "sundew check " TINY " --bug name_unfenced --jobs 1 --out . "
                        "--baseline accepted.xml --update-baseline";
    expect(0, "mkdir out && cd out && %s --bounds ../%s", rerun, tiny_bounds());
    expect(
        0,
        "ASAN_OPTIONS=detect_leaks=0 sundew app --dir out --budget 8 --check 'xmllint --noout *.xml *.svg && "
        "python3 -m json.tool *.ledger' -- %s --bounds $PWD/%s",
        rerun, tiny_bounds());
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_full_disk_loses_no_finding);
    tcase_add_test(tests, a_full_standard_output_is_an_error);
    tcase_add_test(tests, a_read_only_folder_is_refused_before_the_work);
    tcase_add_test(tests, a_closed_pipe_loses_no_trace);
    tcase_add_test(tests, two_runs_in_one_folder_keep_apart);
    tcase_add_test(tests, workers_die_with_their_run);
    tcase_add_loop_test(tests, an_excess_is_refused_under_a_memory_cap, 0, SD_COUNT(excesses));
    tcase_add_test(tests, sundews_own_output_survives_a_crash);
}
