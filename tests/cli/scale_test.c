/* Shards, merging, resuming and reductions change the cost of a run, and never its result. */
#include "tests/support/program.h"

#define BUGGY "check nova --seq 2 --bounds wide-data --bug flytrap-2 --bug flytrap-8"
#define LONGER "check nova --seq 2 --bug flytrap-6 --jobs 1"

static void assert_same_findings(json_t *a, json_t *b)
{
    static const char *const keys[] = {"kind", "summary", "count", "workload", "sources"};
    ck_assert_str_eq(text_of(a, "verdict"), text_of(b, "verdict"));
    ck_assert_int_eq(number_of(a, "workloads"), number_of(b, "workloads"));
    ck_assert_uint_eq(size_of(a, "findings"), size_of(b, "findings"));
    for (size_t i = 0; i < size_of(a, "findings") * SD_COUNT(keys); i++) {
        const char *path =
            formatted("findings.%zu.%s", i / SD_COUNT(keys), keys[i % SD_COUNT(keys)]);
        ck_assert_str_eq(json_of(a, path), json_of(b, path));
    }
}

static void assert_same_result(json_t *a, json_t *b)
{
    static const char *const keys[] = {"crash_points", "crash_states", "crash_states_covered",
                                       "recoveries",   "limits",       "warnings"};
    assert_same_findings(a, b);
    for (size_t i = 0; i < SD_COUNT(keys); i++)
        ck_assert_str_eq(json_of(a, keys[i]), json_of(b, keys[i]));
}

static const struct {
    const char *command;
    int exit_code;
} sharded[] = {{BUGGY, 1}, {"check pmfs", 0}, {"check nova --bug flytrap-4 --bug flytrap-3", 1}};

START_TEST(four_shards_merge_into_the_whole)
{
    int exit_code = sharded[_i].exit_code;
    for (int shard = 0; shard < 4; shard++)
        ck_assert_int_le(
            shell("sundew %s --shard %d/4 --out part%d", sharded[_i].command, shard, shard)
                .exit_code,
            1);
    assert_same_result(expect_json(exit_code, "merge part3 part1 part0 part2"),
                       expect_json(exit_code, "%s --out whole", sharded[_i].command));
}

START_TEST(a_merge_notices_missing_and_foreign_shards)
{
    expect(0, "sundew check nova --shard 0/3 --out a && sundew check nova --shard 2/3 --out c");
    assert_contains(expect(3, "sundew merge a c").out, "shard 1/3 is missing");
    expect(0, "sundew check nova --shard 1/3 --option cpus=1 --out b");
    assert_contains(expect(2, "sundew merge a b c").err, "different runs");
    expect(0, "sundew check nova --shard 1/4 --out d && cp -r a again");
    assert_contains(expect(2, "sundew merge a d").err, "different runs");
    assert_contains(expect(2, "sundew merge a again").err, "both shard 0");
    expect(0, "truncate -s 100 c/*.ledger");
    assert_contains(expect(2, "sundew merge a c").err, "c/2-of-3.ledger");
}

START_TEST(a_spare_shard_is_no_failure)
{
    ck_assert_int_eq(number_of(expect_json(0, "check nova --shard 60/100"), "workloads"), 0);
    expect(3, "sundew merge sundew-out --out merged");
}

START_TEST(a_ledger_is_of_one_bound)
{
    const char *command = "sundew check pmfs --seq 2 --bounds ./b.xml --resume";
    write_text("b.xml", "<bounds version='1' name='b'><calls>mkdir /A</calls></bounds>");
    expect(0, "%s", command);
    write_text("b.xml", "<bounds version='1' name='b'><ace call='mkdir' paths='/A'/></bounds>");
    assert_contains(expect(2, "%s", command).err, "different run");
    expect(2, "sundew merge sundew-out");
}

START_TEST(a_shard_leaves_the_baseline_to_the_merge)
{
    const char *command = "check nova --bug flytrap-4 --baseline known.xml";
    expect(0, "sundew %s --update-baseline", command);
    assert_contains(expect(2, "sundew %s --update-baseline --shard 0/56", command).err, "merge");
    ck_assert_uint_eq(size_of(expect_json(0, "%s --shard 0/56", command), "stale"), 0);
}

START_TEST(a_shard_may_skip_all_of_its_workloads)
{
    write_text("a", "creat /a\n");
    write_text("b", "mkdir /d\n");
    for (int shard = 0; shard < 2; shard++)
        expect(0, "sundew check " TINY " --workload a b --shard %d/2", shard);
    ck_assert_int_eq(number_of(expect_json(0, "merge sundew-out/*.ledger"), "workloads_skipped"),
                     1);
}

START_TEST(a_shard_resumes_wherever_its_pictures_went)
{
    expect(0, "mkdir out && flock out sundew check nova --shard 1/2 --out out");
    assert_lacks(expect(0, "sundew check nova --shard 1/2 --out out --resume").err, "beginning");
    expect(0, "PMI_RANK=0 PMI_SIZE=2 sundew check nova --shard auto --out out && sundew merge out");
    expect(
        2,
        "SLURM_ARRAY_TASK_ID=2 SLURM_ARRAY_TASK_MIN=2 SLURM_ARRAY_TASK_COUNT=1 sundew check nova --shard auto");
}

/* It has eighteen million placements of two background actions. */
START_TEST(a_long_workload_keeps_to_its_time_and_memory)
{
    expect(0, "yes 'mkdir /A' | head -n 3000 >long");
    json_t *report = expect_json(3, "check ext4 --workload long --background 2 --time 0.5");
    ck_assert_int_lt(number_of(report, "worker_kilobytes"), 500000);
}

static const char *const launches[][2] = {
    {"OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=4", "1-of-4"},
    {"PMI_RANK=2 PMI_SIZE=3", "2-of-3"},
    {"SLURM_PROCID=3 SLURM_NTASKS=8", "3-of-8"},
    {"SLURM_ARRAY_TASK_ID=3 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=5 SLURM_ARRAY_TASK_COUNT=5 "
     "SLURM_PROCID=0 SLURM_NTASKS=1",
     "2-of-5"}};

START_TEST(a_shard_is_read_from_the_launcher)
{
    expect(0, "%s sundew check nova --shard auto && test -s sundew-out/%s.ledger", launches[_i][0],
           launches[_i][1]);
}

/* The checker is stopped once it has something to lose, however slow the machine is. */
#define STOP_MIDWAY                                                                                \
    "sundew " LONGER " >stopped.txt & run=$!\n"                                                    \
    "until grep -qs '\"next\": *[1-9]' sundew-out/*.ledger; do sleep 0.02; done\n"

START_TEST(a_stopped_run_resumes_to_the_same_result)
{
    json_t *whole = expect_json(1, LONGER " --out whole");
    shell("sundew " LONGER " --time 0.3");
    assert_same_result(expect_json(1, LONGER " --resume"), whole);
    shell("rm -r sundew-out\n" STOP_MIDWAY "kill -KILL $run; wait");
    assert_same_result(expect_json(1, LONGER " --resume"), whole);
    assert_contains(expect(2, "sundew " LONGER " --resume --crashes 2").err, "different run");
}

static const char *const economies[] = {"--without recovery-memo", "--without prefix-sharing",
                                        "--without idle-skipping", "--memory 16"};

START_TEST(a_reduction_changes_no_finding)
{
    static const char *const commands[] = {
        BUGGY, "check pmfs --bug flytrap-13 --bug flytrap-14",
        "check ext4 --bounds crashmonkey --bug commit-without-fua"};
    json_t *whole = expect_json(1, "%s", commands[_i]);
    for (size_t i = 0; i < SD_COUNT(economies); i++)
        assert_same_findings(expect_json(1, "%s %s", commands[_i], economies[i]), whole);
}

START_TEST(fuzzing_shards_share_their_seeds)
{
    json_t *first = expect_json(0, "fuzz nova --shard 0/2 --corpus seeds --runs 200 --jobs 1");
    json_t *second = expect_json(0, "fuzz nova --shard 1/2 --corpus seeds --runs 200 --jobs 1");
    ck_assert_int_gt(number_of(second, "fuzzing.seeds"), number_of(first, "fuzzing.seeds"));
    assert_contains(expect(2, "sundew fuzz nova --shard 0/2").err, "--corpus");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, four_shards_merge_into_the_whole, 0, SD_COUNT(sharded));
    tcase_add_test(tests, a_merge_notices_missing_and_foreign_shards);
    tcase_add_test(tests, a_ledger_is_of_one_bound);
    tcase_add_test(tests, a_shard_leaves_the_baseline_to_the_merge);
    tcase_add_test(tests, a_shard_may_skip_all_of_its_workloads);
    tcase_add_test(tests, a_shard_resumes_wherever_its_pictures_went);
    tcase_add_test(tests, a_long_workload_keeps_to_its_time_and_memory);
    tcase_add_test(tests, a_spare_shard_is_no_failure);
    tcase_add_loop_test(tests, a_shard_is_read_from_the_launcher, 0, SD_COUNT(launches));
    tcase_add_test(tests, a_stopped_run_resumes_to_the_same_result);
    tcase_add_loop_test(tests, a_reduction_changes_no_finding, 0, 3);
    tcase_add_test(tests, fuzzing_shards_share_their_seeds);
}
