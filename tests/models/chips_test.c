/* The rules of nor, nor-ecc and nand. */
#include "tests/support/engine.h"
#include "tests/support/program.h"

#define PORT "$PORTS/chips.so"
#define CHECK "sundew check " PORT " --jobs 1 "
#define DEVICE " --option device."

/* ---- Against brute force ---- */

struct chip {
    const char *model;
    const char *options[3];
    enum sd_tear tear;
    uint64_t crashes;
};

static const char *outcomes_of(const char *unit, struct chip chip, enum sd_strategy strategy,
                               int seed, struct sd_counts *counts)
{
    const char *options[1 + SD_COUNT(chip.options)] = {formatted("seed=%d", seed)};
    struct sd_settings settings = {.target = TEST_PORT("chips"),
                                   .symbol = unit,
                                   .model = chip.model,
                                   .options = {.items = options, .count = 1},
                                   .tear = chip.tear,
                                   .strategy = strategy,
                                   .budget = UINT32_MAX,
                                   .crashes = chip.crashes ? chip.crashes : 1};
    for (size_t i = 0; i < SD_COUNT(chip.options) && chip.options[i]; i++)
        options[settings.options.count++] = formatted("device.%s", chip.options[i]);
    struct sd_target target;
    assert_ok(sd_target_open(&target, &settings, NULL, HOME, &test_error));
    const char *outcomes = unit_outcomes(&target, (struct sd_crash_tuning){0}, counts, counts);
    sd_target_close(&target);
    return outcomes;
}

/* Each list is derived from the rules by hand. The first unit is fa, and the second 7f. */
static const struct {
    const char *unit;
    struct chip chip;
    const char *outcomes;
} lists[] = {
    {"programmed", {.model = "nor"}, "fa7f fa7f! faff fbff feff ffff "},             /* CH1, CH2 */
    {"programmed", {.model = "nor", .tear = SD_TEAR_BYTE}, "fa7f fa7f! faff ffff "}, /* CH5 */
    {"programmed",
     {.model = "nor", .options = {"erase_size=2", "page_size=2"}}, /* NOR3 */
     "fa7f fa7f! faff fb7f fbff fe7f feff ff7f ffff "},
    {"programmed",
     {.model = "nor", .options = {"erase_size=2", "page_size=2"}, .tear = SD_TEAR_WORD},
     "fa7f fa7f! ffff "},
    {"programmed", {.model = "nor-ecc"}, "??ff fa7f fa7f! fa?? faff fbff feff ffff "}, /* EC2 */
    {"programmed", {.model = "nand"}, "??ff fa7f fa7f! fa?? faff ffff "},              /* EC4 */
    {"erased", {.model = "nand"}, "7fff ??ff ffff ffff! "},
    {"erased", {.model = "nor", .tear = SD_TEAR_BYTE}, "7fff ffff ffff! "}};

static const char *on_one_line(const char *lines)
{
    char *text = sd_arena_string(&test_arena, lines);
    for (char *end = text; (end = strchr(end, '\n'));)
        *end = ' ';
    return text;
}

START_TEST(a_crash_leaves_just_what_the_rules_say)
{
    for (enum sd_strategy strategy = SD_LAZY; strategy <= SD_BRUTE; strategy++)
        ck_assert_str_eq(
            on_one_line(outcomes_of(lists[_i].unit, lists[_i].chip, strategy, 0, NULL)),
            lists[_i].outcomes);
}

START_TEST(an_erase_leaves_any_value) /* CH3 */
{
    const char *outcomes =
        outcomes_of("erased", (struct chip){.model = _i ? "nor-ecc" : "nor"}, SD_LAZY, 0, NULL);
    for (unsigned value = 0; value <= UINT8_MAX; value++)
        assert_contains(outcomes, formatted("%02xff\n", value));
}

static const struct {
    struct chip chip;
    int seeds;
} variants[] = {
    {{.model = "nor"}, 12},
    {{.model = "nor", .options = {"blind_writes=on"}, .crashes = 2}, 4},
    {{.model = "nor", .options = {"unstable=on"}, .tear = SD_TEAR_BYTE, .crashes = 2}, 20},
    {{.model = "nor-ecc"}, 8},
    {{.model = "nor-ecc", .options = {"half_programmed=off"}, .tear = SD_TEAR_BYTE, .crashes = 2},
     20},
    {{.model = "nor-ecc", .options = {"unstable=on"}, .tear = SD_TEAR_WORD, .crashes = 2}, 10},
    {{.model = "nand"}, 8},
    {{.model = "nand", .options = {"spare_size=1"}, .tear = SD_TEAR_BYTE, .crashes = 2}, 10},
    {{.model = "nand", .options = {"spare_size=1", "ecc=weak"}, .tear = SD_TEAR_BYTE, .crashes = 2},
     10},
    {{.model = "nand",
      .options = {"unstable=on", "half_programmed=off"},
      .tear = SD_TEAR_BYTE,
      .crashes = 2},
     6}};

START_TEST(random_programs_have_the_outcomes_of_brute_force)
{
    uint64_t recoveries[2] = {0};
    for (int seed = 100 * _i; seed < 100 * _i + variants[_i].seeds; seed++) {
        struct sd_counts counts;
        const char *lazy = outcomes_of("random", variants[_i].chip, SD_LAZY, seed, &counts);
        recoveries[0] += counts.recoveries;
        ck_assert_uint_eq(counts.bounded_points + counts.unaccounted_points, 0);
        const char *brute = outcomes_of("random", variants[_i].chip, SD_BRUTE, seed, &counts);
        recoveries[1] += counts.recoveries;
        ck_assert_msg(strcmp(lazy, brute) == 0, "brute force differs on seed %d", seed);
        sd_arena_release(&test_arena, 0);
    }
    ck_assert_uint_lt(recoveries[0], recoveries[1]);
}

/* A unit of 8 bytes has 48 bits to clear, and 4 marks: fresh, half, programmed and uncorrectable.
 */
START_TEST(a_torn_page_is_counted_exactly_and_read_in_three_ways)
{
    json_t *report = expect_json(0, "check " PORT " --unit reader --model nand --exhaustive");
    ck_assert_str_eq(text_of(report, "crash_states"),
                     formatted("%llu", (4ULL << 48) + 1)); /* One more after the call. */
    ck_assert_str_eq(text_of(report, "crash_states"), text_of(report, "crash_states_covered"));
    ck_assert_int_eq(number_of(report, "recoveries"), 3 + 1);
}

/* ---- A store for each rule ---- */

static const struct {
    const char *rule;
    const char *unit;
    const char *with;
    const char *without;
    const char *words;
} rules[] = {
    {"CH1", "atomic_pair", "--tear word" DEVICE "program_size=1",
     "--tear word" DEVICE "program_size=2", ""},
    {"CH2", "whole_byte", "", "--tear byte", "it leaves 0x"},
    {"CH3", "mark_in_block", "", "--tear byte", "only a tear of erase"},
    {"CH4", "steady", DEVICE "unstable=on", "", "it reads differently at every other boot"},
    {"CH5", "atomic_pair", "--tear byte" DEVICE "program_size=2",
     "--tear word" DEVICE "program_size=2", "arrived and byte"},
    {"CH6", "failed_is_undone", "--faults 1 --fail program", "", "fail program 1 "},
    {"EC1", "padding", "--model nor-ecc", "", "programmed already, with 0xff"},
    {"EC2", "readable", "--model nor-ecc", "", "ECC cannot correct what it leaves"},
    {"EC3", "appender", "--model nor-ecc", "--model nor-ecc" DEVICE "half_programmed=off",
     "half programmed"},
    {"EC3", "appender", "--model nand", "--model nand" DEVICE "half_programmed=off",
     "half programmed"},
    {"EC4", "whole_byte", "--model nor-ecc", "--model nor-ecc" DEVICE "ecc=strong", ""},
    {"EC4", "whole_byte", "--model nand" DEVICE "ecc=weak", "--model nand", ""},
    {"NOR1", "flags", "--model flash", "", "which is not erased"},
    {"NOR2", "blind", "", DEVICE "blind_writes=on", "would set a bit"},
    {"NOR3", "ordered_pair", DEVICE "program_size=1" DEVICE "page_size=2", DEVICE "program_size=1",
     ""},
    {"NE1", "reader", "--model nor-ecc" DEVICE "uncorrectable=fault", "--model nor-ecc",
     "raises an ECC fault"},
    {"ND1", "backwards", "--model nand", "--model nor-ecc", "a later page of its block, at 0x10"},
    {"ND2", "tagged", "--model nand" DEVICE "spare_size=1", "--model nand" DEVICE "spare_size=0",
     ""},
    {"ND3", "scanner", "--model nand" DEVICE "bad_blocks=2", "--model nand", ""},
    {"ND4", "formatter", "--model nand", "--model nor-ecc",
     "an erase of block 1, which is marked bad"},
    {"ND5", "retrier", "--model nand --faults 1", "--model nor-ecc --faults 1", "fail erase 1"},
    {"ND6", "retirer", "--model nand", "--model nor-ecc", "during the mark"}};

START_TEST(a_store_is_wrong_only_under_its_rule)
{
    const char *check = formatted(CHECK "--unit %s --first --out out", rules[_i].unit);
    const char *report = expect(1, "%s %s", check, rules[_i].with).out;
    assert_contains(report, rules[_i].words);
    assert_lacks(report, "nondeterminism");
    assert_lacks(report, "flush");
    assert_lacks(report, "hidden");
    const char *picture = expect(0, "cat out/*.svg").out;
    assert_lacks(picture, "flush");
    const char *broken = strstr(report, "breaks rule ");
    if (broken) {
        broken += strlen("breaks rule ");
        int length = (int)strcspn(broken, " ,;\n");
        assert_contains(report, formatted("rule: %.*s: ", length, broken));
        assert_contains(picture, formatted(">%.*s: ", length, broken));
    }
    assert_contains(expect(1, "sundew replay out/*-1.xml --trust").out, rules[_i].words);
    expect(0, "%s --exhaustive %s", check, rules[_i].without);
}

START_TEST(one_tear_in_two_calls_is_one_finding)
{
    json_t *report = expect_json(1, "check " PORT " --model nand --unit two_logs");
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    ck_assert_uint_eq(size_of(report, "findings.0.calls"), 2);
}

START_TEST(a_careful_store_is_clean_under_every_rule)
{
    static const char *const chips[] = {"nor", "nor-ecc", "nand" DEVICE "bad_blocks=0"};
    const char *report =
        expect(0, CHECK "--unit careful --exhaustive --faults 2 --model %s" DEVICE "unstable=on",
               chips[_i])
            .out;
    assert_contains(report, "torn bits read in two ways");
}

START_TEST(threads_take_turns_at_the_device) /* CH1 */
{
    json_t *report =
        expect_json(0, "check $PORTS/chip_threads.so --exhaustive --without schedule-reduction");
    ck_assert_int_gt(number_of(report, "schedules"), 1);
    assert_contains(expect(0, "sundew check $PORTS/chip_threads.so --faults 1").out,
                    "no error was injected");
}

/* ---- Options ---- */

START_TEST(an_option_reads_as_people_type_it)
{
    json_t *report = expect_json(
        0,
        "check " PORT
        " --unit careful --option 'Device.Erase_Size= 32 ' --option device.unstable=off --option device.UNSTABLE=On");
    ck_assert_str_eq(text_of(report, "bounds.options.1"), "device.erase_size=32");
    ck_assert_str_eq(text_of(report, "bounds.options.2"), "device.unstable=on");
}

static const char *const refusals[][2] = {
    {DEVICE "erase_size=60", "erase_size is 60, which is not a multiple of program_size, 8"},
    {DEVICE "read_size=3", "not a multiple of read_size, 3"},
    {DEVICE "erase_size=512", "device_size is not a multiple of the erase block size, 512"},
    {DEVICE "erase_size=8" DEVICE "size=8", "device_size is 8; it must be a multiple of 64"},
    {DEVICE "erase_size=0", "device.erase_size takes a number of bytes from 1"},
    {DEVICE "size=4k", "not '4k'"},
    {DEVICE "page_size=12", "page_size is 12; it must be a multiple of program_size"},
    {DEVICE "unstabel=on", "did you mean"},
    {DEVICE "unstable", "needs a value"},
    {DEVICE "unstable=maybe", "unknown value of device.unstable"},
    {DEVICE "spare_size=1",
     "device.spare_size does not apply to the model nor, which takes size, read_size"},
    {"--model nand" DEVICE "spare_size=9", "more than a page"},
    {"--model nand" DEVICE "bad_blocks=1-4", "bad_blocks lists blocks from 0 to 3"},
    {"--model nand" DEVICE "bad_blocks=x", "not 'x'"},
    {"--model nand" DEVICE "size=68719476736", "over 64 GiB"},
    {"--model block", "does not run on block"}};

START_TEST(an_impossible_device_is_refused)
{
    assert_contains(expect(2, CHECK "--unit careful %s", refusals[_i][0]).err, refusals[_i][1]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_crash_leaves_just_what_the_rules_say, 0, SD_COUNT(lists));
    tcase_add_loop_test(tests, an_erase_leaves_any_value, 0, 2);
    tcase_add_loop_test(tests, random_programs_have_the_outcomes_of_brute_force, 0,
                        SD_COUNT(variants));
    tcase_add_test(tests, a_torn_page_is_counted_exactly_and_read_in_three_ways);
    tcase_add_loop_test(tests, a_store_is_wrong_only_under_its_rule, 0, SD_COUNT(rules));
    tcase_add_test(tests, one_tear_in_two_calls_is_one_finding);
    tcase_add_loop_test(tests, a_careful_store_is_clean_under_every_rule, 0, 3);
    tcase_add_test(tests, threads_take_turns_at_the_device);
    tcase_add_test(tests, an_option_reads_as_people_type_it);
    tcase_add_loop_test(tests, an_impossible_device_is_refused, 0, SD_COUNT(refusals));
}
