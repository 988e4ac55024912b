/* Compiled C leaves the same crash states as the litmus program that it spells. */
#include "tests/support/engine.h"
#include "tests/support/program.h"

#include "explore/crashes/litmus.h"

static const char *const compilers[] = {"sundew cc -O0", "sundew cc -O2 -mcmodel=large",
                                        "SUNDEW_CLANG=clang-19 sundew cc -O0",
                                        "SUNDEW_CLANG=clang-19 sundew cc -O2"};

static const char *litmus_states(const char *program, const struct sd_model *model)
{
    struct sd_litmus litmus;
    struct sd_words states = {0};
    struct sd_text text = {0};
    write_text("form.litmus", formatted("line x w\nthread\n%s", program));
    assert_ok(sd_litmus_read("form.litmus", &test_arena, &litmus, &test_error));
    assert_ok(sd_litmus_states(&litmus, model, SD_LAZY, &test_arena, &states, &test_error));
    SD_EACH(state, states)
        sd_text_add(&text, "%s\n", *state);
    free(states.items);
    sd_litmus_free(&litmus);
    return sd_text_finish(&text, &test_arena);
}

START_TEST(each_form_matches_its_litmus_program)
{
    skip_unless(!strstr(compilers[_i], "clang-19") || has_program("clang-19"), "clang-19");
    expect(0, "%s $SOURCE/tests/sim/forms.c -o forms.so", compilers[_i]);
    json_t *units = member(expect_json(0, "list ./forms.so"), "units");
    ck_assert_uint_gt(json_array_size(units), 40);
    for (size_t i = 0; i < 2 * json_array_size(units); i++) {
        struct sd_settings settings = {.target = "./forms.so",
                                       .symbol = json_string_value(json_array_get(units, i / 2)),
                                       .model = i % 2 ? "eadr" : "x86"};
        struct sd_target target;
        open_target(&target, settings, NULL, NULL);
        const char *found = unit_outcomes(&target, (struct sd_crash_tuning){0}, false, NULL);
        const char *expected = litmus_states(target.port.calls.summary, target.model);
        ck_assert_msg(strcmp(found, expected) == 0, "%s under %s leaves\n%sand not\n%s",
                      settings.symbol, settings.model, found, expected);
        sd_target_close(&target);
    }
}

/* Its only mistake is an unflushed store, so every BUG_ON before that has held. */
START_TEST(kernel_spellings_mean_what_they_do_in_the_kernel)
{
    json_t *report = expect_json(1, "check $PORTS/kernel.so --unit kernel");
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    assert_contains(text_of(report, "findings.0.summary"),
                    "once use has returned, the port reports: WARN_ON(");
}

START_TEST(cmpxchg16b_is_one_store_unless_told_otherwise)
{
    expect(0, "sundew check $PORTS/kernel.so --unit pair");
    assert_contains(expect(1, "sundew check $PORTS/kernel.so --unit pair --no-atomic-cas16").out,
                    "TORN");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, cmpxchg16b_is_one_store_unless_told_otherwise);
    tcase_add_test(tests, kernel_spellings_mean_what_they_do_in_the_kernel);
    tcase_add_loop_test(tests, each_form_matches_its_litmus_program, 0, SD_COUNT(compilers));
}
