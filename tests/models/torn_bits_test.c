/* Flash tears by bits (FL3, FL4), and a device may leave a byte unreadable. */
#include "models/devices/losses.h"
#include "tests/support/engine.h"
#include "tests/support/program.h"

#define PORT "$PORTS/torn_bits.so"

/* ---- Flash with one-byte erase blocks, so that brute force can list every state ---- */

static const struct sd_model *flash;

static enum sd_status shape_tiny(struct sd_model *model, const struct sundew_config *config,
                                 struct sd_arena *arena, struct sd_error *err)
{
    (void)config, (void)arena, (void)err;
    model->geometry = (struct sundew_geometry){
        .is_flash = true, .read_size = 1, .write_size = 1, .erase_size = 1};
    return SD_OK;
}

static void split_with_ecc(struct sd_pending *pending, const struct sd_event *store,
                           uint32_t number)
{
    flash->split(pending, store, number);
    SD_EACH(piece, pending->pieces)
        piece->may_be_unreadable = true;
}

static void check_ecc(const struct sd_request *request)
{
    size_t readable = request->bus->readable(request->offset, request->size);
    if (readable < request->size)
        request->bus->refuse("byte %zu is unreadable", (size_t)request->offset + readable);
}

static void register_tiny_devices(void)
{
    static struct sd_model tiny;
    static struct sd_model ecc;
    assert_ok(sd_model_find("flash", &flash, &test_error));
    tiny = *flash;
    tiny.name = "tiny-flash";
    tiny.shape = shape_tiny;
    ecc = tiny;
    ecc.name = "tiny-ecc";
    ecc.split = split_with_ecc;
    ecc.calls.before_read = check_ecc;
    sd_model_register(&tiny);
    sd_model_register(&ecc);
}

static const char *outcomes_of(struct sd_settings settings, int seed, bool by_point,
                               struct sd_counts *counts)
{
    struct sd_target target;
    register_tiny_devices();
    settings.target = TEST_PORT("torn_bits");
    settings.budget = UINT32_MAX;
    open_target(&target, settings, formatted("seed=%d", seed), NULL);
    const char *outcomes = unit_outcomes(&target, (struct sd_crash_tuning){0}, by_point, counts);
    sd_target_close(&target);
    return outcomes;
}

static enum sd_strategy strategy_of(int round)
{
    return round ? SD_BRUTE : SD_LAZY;
}

START_TEST(a_program_leaves_any_subset_of_its_bits)
{
    struct sd_settings settings = {.symbol = "programmed", .strategy = strategy_of(_i)};
    ck_assert_str_eq(outcomes_of(settings, 0, false, NULL),
                     "fa7f\nfa7f!\nfaff\nfb7f\nfbff\nfe7f\nfeff\nff7f\nffff\n");
}

START_TEST(an_erase_leaves_anything_even_in_an_erased_block)
{
    struct sd_text expected = {0};
    for (unsigned value = 0; value <= UINT8_MAX; value++)
        sd_text_add(&expected, "%02xff\n", value);
    sd_text_add(&expected, "ffff!\n");
    struct sd_settings settings = {.symbol = "erased", .strategy = strategy_of(_i)};
    ck_assert_str_eq(outcomes_of(settings, 0, false, NULL), sd_text_finish(&expected, &test_arena));
}

static const struct {
    struct sd_settings settings;
    int seeds;
} variants[] = {{{.symbol = "random"}, 20},
                {{.symbol = "random", .model = "tiny-ecc"}, 10},
                {{.symbol = "random", .crashes = 2}, 8},
                {{.symbol = "random", .model = "tiny-ecc", .crashes = 2}, 4}};

START_TEST(random_programs_have_the_outcomes_of_brute_force)
{
    uint64_t recoveries[2] = {0};
    for (int seed = 100 * _i; seed < 100 * _i + variants[_i].seeds; seed++) {
        struct sd_settings settings = variants[_i].settings;
        struct sd_counts counts;
        const char *lazy = outcomes_of(settings, seed, true, &counts);
        recoveries[0] += counts.recoveries;
        ck_assert_uint_eq(counts.bounded_points + counts.unaccounted_points, 0);
        settings.without = 1U << SD_RECOVERY_MEMO;
        ck_assert_msg(strcmp(lazy, outcomes_of(settings, seed, true, NULL)) == 0,
                      "the memo changes seed %d", seed);
        settings.strategy = SD_BRUTE;
        ck_assert_msg(strcmp(lazy, outcomes_of(settings, seed, true, &counts)) == 0,
                      "brute force differs on seed %d", seed);
        recoveries[1] += counts.recoveries;
        sd_arena_release(&test_arena, 0);
    }
    ck_assert_uint_lt(recoveries[0], recoveries[1]);
}

START_TEST(an_unreadable_byte_is_one_more_option)
{
    struct sd_settings settings = {
        .symbol = "programmed", .model = "tiny-ecc", .strategy = strategy_of(_i)};
    const char *outcomes = outcomes_of(settings, 0, false, NULL);
    assert_contains(outcomes, "byte 0 is unreadable");
    assert_contains(outcomes, "byte 1 is unreadable");
    assert_contains(outcomes, "fa7f\nfa7f!\nfaff\nfb7f\nfbff\nfe7f\nfeff\nff7f\nffff\n");
}

/* ---- Flash itself ---- */

START_TEST(an_erased_block_is_counted_exactly_and_compared_cheaply)
{
    json_t *report = expect_json(0, "check " PORT " --unit compared --exhaustive");
    mpz_t states;
    mpz_init_set_str(states, text_of(report, "crash_states"), 10);
    mpz_sub_ui(states, states, 1); /* The state after the call. */
    ck_assert_uint_eq(mpz_popcount(states), 1);
    ck_assert_uint_eq(mpz_scan1(states, 0), 8 * 4096);
    mpz_clear(states);
    ck_assert_str_eq(text_of(report, "crash_states"), text_of(report, "crash_states_covered"));
    /* Each of five bytes is lower or higher, or all are equal. */
    ck_assert_int_eq(number_of(report, "recoveries"), 2 * 5 + 1 + 1);
}

START_TEST(what_only_torn_bits_break_is_found_and_replayed)
{
    static const char *const units[] = {"mark", "length", "again --crashes 2", "twice --crashes 2"};
    const char *command = formatted("check " PORT " --unit %s", units[_i]);
    json_t *report = expect_json(1, "%s", command);
    const char *trace = text_of(report, "findings.0.trace");
    assert_contains(read_text(trace), "tear=\"bit\"");
    assert_contains(read_text(text_of(report, "findings.0.picture")), "TORN");
    assert_contains(expect(1, "sundew replay %s --target " PORT, trace).out, "TORN");
    expect(0, "sundew %s --tear byte --exhaustive", command);
    expect(0, "sundew %s --option fixed=on --exhaustive", command);
}

START_TEST(a_second_crash_in_an_erase_of_undecided_bytes_recurs)
{
    const char *report =
        expect(1, "sundew check " PORT " --unit unseen --crashes 2 --tear %s", _i ? "bit" : "byte")
            .out;
    assert_contains(report, "violation[fault]");
    assert_lacks(report, "nondeterminism");
}

START_TEST(threads_take_turns_at_the_device) /* FL1 */
{
    json_t *report =
        expect_json(0, "check " PORT " --unit pair --exhaustive --without schedule-reduction");
    ck_assert_int_gt(number_of(report, "schedules"), 1);
    expect(1, "sundew check " PORT " --unit pair --option seed=1");
    expect(1, "sundew check " PORT " --unit pair --option seed=2");
}

START_TEST(an_image_holds_the_torn_bytes)
{
    const char *trace =
        text_of(expect_json(1, "check " PORT " --unit twice --crashes 2"), "findings.0.trace");
    expect(1, "sundew replay %s --target " PORT " --image torn.img", trace);
    ck_assert_str_eq(expect(0, "od -An -tx1 -N2 torn.img").out, " 5a ff\n");
}

START_TEST(a_finding_says_what_a_torn_store_leaves)
{
    assert_contains(expect(1, "sundew check " PORT " --unit mark").out,
                    "it leaves 0x00 0x00 at offset 0x0; ");
    assert_lacks(expect(1, "sundew check " PORT " --unit unseen --crashes 2 --tear byte").out,
                 "it leaves");
}

START_TEST(telling_states_come_first)
{
    expect(1, "sundew check " PORT " --unit telling --option seed=%d --budget 4", _i);
}

/* The scaffold's mkdir ends by erasing its switch. This mount objects to one value of it, which the
 * budget does not reach. */
START_TEST(a_crash_line_pins_a_torn_value)
{
    expect(
        0,
        "sundew new mine --model flash && sed -i 's/valid = memcmp/if (byte == 0x5a) return -EIO; &/' mine/mine.c && sundew cc mine/mine.c -o mine.so");
    write_text("w", "mkdir /a\ncrash 5 0=0x5b\n");
    expect(0, "sundew check ./mine.so --budget 4 --workload w");
    write_text("w", "mkdir /a\ncrash 5 0=0x5a\n");
    json_t *report = expect_json(1, "check ./mine.so --budget 4 --workload w");
    const char *trace = text_of(report, "findings.0.trace");
    assert_contains(read_text(trace), "crash 5 0=0x5a");
    assert_contains(expect(1, "sundew replay %s --trust", trace).out, " torn ");
}

START_TEST(a_list_of_losses_keeps_torn_values)
{
    static const char list[] = "0-1,2-3=0x00,4=0x5a,6=unreadable,7";
    static const char *const malformed[] = {"1=",   "1=5",       "1=0x", "1=0x100",
                                            "=0x1", "1=0x1=0x1", "2-1",  "1,"};
    struct sd_loss losses[8] = {0};
    ck_assert(sd_losses_read(list, losses, SD_COUNT(losses)));
    ck_assert_str_eq(sd_losses_write(losses, SD_COUNT(losses), &test_arena), list);
    for (size_t i = 0; i < SD_COUNT(malformed); i++)
        ck_assert_msg(!sd_losses_read(malformed[i], NULL, 0), "%s is accepted", malformed[i]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_program_leaves_any_subset_of_its_bits, 0, 2);
    tcase_add_loop_test(tests, an_erase_leaves_anything_even_in_an_erased_block, 0, 2);
    tcase_add_loop_test(tests, random_programs_have_the_outcomes_of_brute_force, 0,
                        SD_COUNT(variants));
    tcase_add_loop_test(tests, an_unreadable_byte_is_one_more_option, 0, 2);
    tcase_add_test(tests, an_erased_block_is_counted_exactly_and_compared_cheaply);
    tcase_add_loop_test(tests, what_only_torn_bits_break_is_found_and_replayed, 0, 4);
    tcase_add_loop_test(tests, a_second_crash_in_an_erase_of_undecided_bytes_recurs, 0, 2);
    tcase_add_test(tests, threads_take_turns_at_the_device);
    tcase_add_test(tests, an_image_holds_the_torn_bytes);
    tcase_add_test(tests, a_finding_says_what_a_torn_store_leaves);
    tcase_add_loop_test(tests, telling_states_come_first, 0, 3);
    tcase_add_test(tests, a_crash_line_pins_a_torn_value);
    tcase_add_test(tests, a_list_of_losses_keeps_torn_values);
}
