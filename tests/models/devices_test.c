#include "tests/support/engine.h"
#include "tests/support/program.h"

/* A state that ends in ! follows the operation's return. */
static const struct {
    struct sd_settings settings;
    const char *states;
} programs[] = {
    {{.symbol = "torn", .model = "block"}, "------!\n--aa--!\naa----!\naaaa--!\n"}, /* BLK1 */
    {{.symbol = "rewritten", .model = "block"}, "------!\naa----!\nbb----!\n"},
    {{.symbol = "barrier", .model = "block"}, "------\naa----\naa----!\naabb--!\n"}, /* BLK2 */
    {{.symbol = "forced", .model = "block"},
     "------\n--bb--\n--bb--!\naa----\naabb--\naabb--!\n"}, /* BLK3 */
    {{.symbol = "programmed", .model = "flash", .tear = SD_TEAR_WORD},
     "----\na---\nab--\nabc-\nabc-!\n"}, /* FL1, FL6 */
    {{.symbol = "erased", .model = "flash", .tear = SD_TEAR_WORD},
     "----\n----!\n-b--\na---\nab--\n"},
    {{.symbol = "headless", .model = "flash", .tear = SD_TEAR_WORD},
     "----\n----!\n---b\na---\na--b\n"}, /* FL6 */
    {{.symbol = "programmed", .model = "flash", .tear = SD_TEAR_BYTE},
     "----\n--c-\n-b--\n-bc-\na---\na-c-\nab--\nabc-\nabc-!\n"}, /* FL5 */
};

START_TEST(fixed_programs_leave_the_states_that_the_rules_give)
{
    struct sd_settings settings = programs[_i / 2].settings;
    struct sd_target target;
    settings.target = TEST_PORT("devices");
    settings.strategy = _i % 2 ? SD_BRUTE : SD_LAZY;
    open_target(&target, settings, NULL, NULL);
    ck_assert_str_eq(unit_outcomes(&target, (struct sd_crash_tuning){0}, false, NULL),
                     programs[_i / 2].states);
    sd_target_close(&target);
}

START_TEST(what_the_device_forbids_is_a_finding)
{
    static const char *const misuses[][2] = {
        {"reprogrammed --model flash", "the byte at 0x1, which is not erased"},
        {"misaligned --model flash", "is not aligned to 128"},
        {"programmed --model block", "is not aligned to 128"},
        {"outside --model block", "past the end of the device"}};
    const char *report = expect(1, "sundew check $PORTS/devices.so --unit %s", misuses[_i][0]).out;
    assert_contains(report, "violation[device]");
    assert_contains(report, misuses[_i][1]);
}

START_TEST(a_stray_pointer_is_not_blamed_on_a_device_without_memory)
{
    assert_contains(expect(1, "sundew check $PORTS/devices.so --unit wrapped --model block").out,
                    "a store of 8 bytes through a wild pointer");
}

START_TEST(a_port_runs_only_on_its_own_models)
{
    assert_contains(expect(2, "sundew check nova --model block").err, "does not run on block");
    assert_contains(expect(2, "sundew check $PORTS/cached.so --model x86").err,
                    "does not run on x86");
}

START_TEST(a_setting_that_the_device_lacks_is_refused)
{
    static const char *const refusals[][2] = {
        {"nova --tear bit", "--tear bit does not apply to the model x86"},
        {"nova --model eadr --tear bit", "--tear bit does not apply to the model eadr"},
        {"ext4 --tear bit", "the model block, which tears by sectors"},
        {"ext4 --tear byte", "--tear byte does not apply"},
        {"ext4 --strategy flytrap", "--strategy flytrap does not apply"},
        {"$PORTS/flash_order.so --unit tail --no-atomic-cas16",
         "does not apply to the model flash"}};
    assert_contains(expect(2, "sundew check %s", refusals[_i][0]).err, refusals[_i][1]);
}

static void make_project(const char *model, const char *edit)
{
    expect(
        0,
        "sundew new mine --model %s && sed -i '%s' mine/mine.c && sundew cc -Wall -Wextra -Wconversion -Werror mine/mine.c -o mine.so",
        model, edit);
}

START_TEST(each_scaffold_is_correct)
{
    make_project(_i ? "flash" : "block", "");
    assert_contains(expect(0, "sundew check ./mine.so --bounds wide --crashes 2 --exhaustive").out,
                    _i ? "flash, read/program/erase" : "512-byte sectors");
}

START_TEST(a_missing_barrier_is_drawn_in_a_disks_terms)
{
    make_project("block", "/must be durable before the switch/d");
    json_t *report = expect_json(1, "check ./mine.so --first");
    assert_contains(text_of(report, "findings.0.suggestion"), "add a barrier after mine.c:");
    const char *picture = read_text(text_of(report, "findings.0.picture"));
    assert_contains(picture, ">sector<");
    assert_lacks(picture, "fence");
    expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace"));
    assert_contains(expect(1, "sundew check ./mine.so --drop 1").out, "up to 1 whole write");
}

/* Dropping whole writes cannot tear one. */
START_TEST(dropping_writes_is_a_bound)
{
    make_project(
        "block",
        "s/TABLES + !valid/TABLES + valid/; s/return error . error : switch_to(!valid);/tables[valid] = tables[!valid]; return error ? error : switch_to(valid);/");
    write_text("w", "mkdir /a\n");
    ck_assert_str_eq(text_of(expect_json(0, "check ./mine.so --workload w --drop 4"), "verdict"),
                     "bounded");
    assert_contains(expect(1, "sundew check ./mine.so --workload w").out, "TORN");
}

START_TEST(a_switch_before_its_table_is_drawn_in_flashs_terms)
{
    make_project("flash",
                 "s/is_in_doubt . switch_to(valid) : 0;/switch_to(!valid); valid = !valid;/");
    json_t *report = expect_json(1, "check ./mine.so --first");
    const char *picture = read_text(text_of(report, "findings.0.picture"));
    assert_contains(picture, ">erase block<");
    assert_contains(picture, "during the program at mine.c:");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, fixed_programs_leave_the_states_that_the_rules_give, 0,
                        2 * SD_COUNT(programs));
    tcase_add_loop_test(tests, what_the_device_forbids_is_a_finding, 0, 4);
    tcase_add_test(tests, a_stray_pointer_is_not_blamed_on_a_device_without_memory);
    tcase_add_test(tests, a_port_runs_only_on_its_own_models);
    tcase_add_loop_test(tests, a_setting_that_the_device_lacks_is_refused, 0, 6);
    tcase_add_loop_test(tests, each_scaffold_is_correct, 0, 2);
    tcase_add_test(tests, a_missing_barrier_is_drawn_in_a_disks_terms);
    tcase_add_test(tests, dropping_writes_is_a_bound);
    tcase_add_test(tests, a_switch_before_its_table_is_drawn_in_flashs_terms);
}
