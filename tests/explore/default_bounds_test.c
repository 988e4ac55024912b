/* With no flag, the workloads exercise what the contract promises. */
#include "explore/workloads/default_bounds.h"
#include "tests/support/engine.h"
#include "tests/support/program.h"

#define CACHED "check $PORTS/cached.so --jobs 1"

static const struct {
    const char *flags;
    const char *bugs[6];
} contracts[] = {{"",
                  {"directory_fsync_does_nothing", "fsync_does_nothing", "fdatasync_does_nothing",
                   "sync_does_nothing", "sync_write_does_nothing"}},
                 {"--option in-order=on --contract ./own",
                  {"directory_fsync_does_nothing", "fsync_does_nothing", "fdatasync_does_nothing",
                   "sync_does_nothing", "sync_write_does_nothing"}},
                 {"--option commit=close",
                  {"fsync_does_nothing", "fdatasync_does_nothing", "sync_write_does_nothing",
                   "close_does_not_save"}}};

START_TEST(each_broken_sync_is_found)
{
    write_text("own",
               "<contract version='1' name='c'><rule calls='all' durable='sync'/></contract>");
    const char *flags = contracts[_i].flags;
    ck_assert_str_eq(text_of(expect_json(0, CACHED " %s", flags), "verdict"), "clean");
    for (const char *const *bug = contracts[_i].bugs; *bug; bug++) {
        json_t *report = expect_json(1, CACHED " %s --first --bug %s", flags, *bug);
        ck_assert_str_eq(text_of(report, "findings.0.kind"), "durability");
    }
}

START_TEST(a_longer_sequence_finds_no_less)
{
    expect(0, "sundew " CACHED " --seq 2");
    expect(1, "sundew " CACHED " --seq 2 --first --bug directory_fsync_does_nothing");
}

START_TEST(mutate_has_the_same_default)
{
    assert_contains(expect(0, "sundew mutate $PORTS/cached.so --jobs 1").out, "and seq-1 of syncs");
}

static void plan_for(struct sd_plan *plan, struct sd_target *target, const char *bounds)
{
    assert_ok(sd_plan_choose_bounds(plan, bounds, &target->port, &target->settings.contract,
                                    HOME "/bounds", &test_arena, &test_error));
    assert_ok(sd_plan_finish(plan, &test_error));
}

static const struct {
    const char *port;
    const char *contract;
    const char *bounds;
    const char *description;
} choices[] = {{"nova", "torn-data", NULL, "seq-1 of ace"},
               {"nova", "torn-data-attributes", NULL, "seq-1 of ace, and seq-1 of modes"},
               {"nova", "fsync", NULL, "seq-1 of ace, and seq-1 of syncs"},
               {"ext4", "fsync", "ace", "seq-1 of ace"},
               {TEST_PORT("tiny"), "torn-data-attributes", NULL, "seq-1 of ace"}};

START_TEST(the_contract_and_the_port_choose_the_bounds)
{
    struct sd_target target;
    struct sd_plan plan = {.seq = 1};
    struct sd_settings settings = {.target = choices[_i].port};
    assert_ok(sd_contract_load(choices[_i].contract, HOME "/contracts", &test_arena,
                               &settings.contract, &test_error));
    open_target(&target, settings, NULL, NULL);
    plan_for(&plan, &target, choices[_i].bounds);
    ck_assert_str_eq(sd_plan_describe(&plan, &test_arena), choices[_i].description);
    sd_plan_free(&plan);
    sd_target_close(&target);
}

/* By itself, ace checks nothing here: its names are too long for the port. */
START_TEST(no_more_is_skipped_than_of_ace)
{
    ck_assert_int_eq(number_of(expect_json(0, CACHED), "workloads_skipped"),
                     number_of(expect_json(3, CACHED " --bounds ace"), "workloads_skipped"));
}

START_TEST(the_shards_hold_each_workload_once)
{
    enum {
        SHARDS = 5,
        AFFORDABLE = 56 * 56 * 3 / 2
    };
    struct sd_target target;
    unsigned times[AFFORDABLE] = {0};
    uint64_t size = 0;
    open_target(&target, (struct sd_settings){.target = "ext4"}, NULL, NULL);
    for (uint64_t shard = 0; shard < SHARDS; shard++) {
        struct sd_plan plan = {.seq = 2, .shard = shard, .shard_count = SHARDS};
        plan_for(&plan, &target, NULL);
        size = plan.size;
        ck_assert_uint_le(size, AFFORDABLE);
        uint64_t count = 0;
        for (uint64_t unit = 0; unit < plan.batch_count; unit++) {
            for (uint64_t i = 0; i < sd_plan_batch_size(&plan, unit); i++, count++)
                times[sd_plan_batch_start(&plan, unit) + i]++;
        }
        ck_assert_uint_eq(count, plan.shard_size);
        sd_plan_free(&plan);
    }
    for (uint64_t i = 0; i < AFFORDABLE; i++)
        ck_assert_uint_eq(times[i], i < size);
    sd_target_close(&target);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_broken_sync_is_found, 0, SD_COUNT(contracts));
    tcase_add_test(tests, a_longer_sequence_finds_no_less);
    tcase_add_test(tests, mutate_has_the_same_default);
    tcase_add_loop_test(tests, the_contract_and_the_port_choose_the_bounds, 0, SD_COUNT(choices));
    tcase_add_test(tests, no_more_is_skipped_than_of_ace);
    tcase_add_test(tests, the_shards_hold_each_workload_once);
}
