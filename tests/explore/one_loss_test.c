/* Every state that loses a single word, sector or flash byte is tried, however large the point. */
#include "subjects/unit/subject.h"
#include "tests/support/engine.h"
#include "tests/support/program.h"

enum {
    PIECES = 1104 /* As in the port. */
};

static bool was_lost_alone[PIECES];

static enum sd_reaction note_loss(void *context, const void *recovered, struct sd_crash *crash)
{
    const char *text = sd_explorer_judge(context, recovered, crash->at_end, NULL, NULL).text;
    uint64_t piece;
    if (sd_parse_number(strrchr(text, ' ') + 1, &piece))
        was_lost_alone[piece] = true;
    return SD_PASSED;
}

/* Returns how many pieces were lost alone. */
static size_t explore(struct sd_settings settings, struct sd_counts *counts)
{
    struct sd_target target;
    struct sd_plan plan = {0};
    struct sd_session session;
    struct sd_recovery recovery = sd_port_recovery;
    recovery.judge = note_loss;
    settings.target = TEST_PORT("one_loss");
    open_target(&target, settings, NULL, NULL);
    sd_plan_unit(&plan, target.port.unit, false);
    sd_session_init(&session, &target);
    session.explorer.crasher.recovery = &recovery;
    sd_session_check(&session, plan.files.items);
    *counts = session.result.totals.counts;
    sd_session_free(&session);
    sd_plan_free(&plan);
    sd_target_close(&target);
    size_t count = 0;
    for (size_t i = 0; i < PIECES; i++)
        count += was_lost_alone[i];
    return count;
}

static const struct sd_settings variants_settings[] = {{.symbol = "words"},
                                                       {.symbol = "rewritten"},
                                                       {.symbol = "pieces", .model = "block"},
                                                       {.symbol = "pieces", .model = "flash"}};

START_TEST(each_piece_is_lost_alone)
{
    struct sd_counts counts;
    ck_assert_uint_eq(explore(variants_settings[_i], &counts), PIECES);
    ck_assert_uint_gt(counts.bounded_points, 0);
}

START_TEST(a_lowered_budget_holds)
{
    struct sd_counts counts;
    explore((struct sd_settings){.symbol = "words", .budget = 200}, &counts);
    ck_assert_uint_le(counts.recoveries, 200 * counts.points);
}

START_TEST(a_word_that_the_checksum_omits_is_found)
{
    const char *command = "check $PORTS/one_loss.so --unit record";
    json_t *report = expect_json(1, "%s", command);
    assert_contains(json_of(report, "findings.0.sources"),
                    line_with("tests/ports/one_loss.c", "record->owner = 42"));
    ck_assert_str_eq(text_of(expect_json(0, "%s --option fixed=on", command), "verdict"),
                     "bounded");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_piece_is_lost_alone, 0, SD_COUNT(variants_settings));
    tcase_add_test(tests, a_lowered_budget_holds);
    tcase_add_test(tests, a_word_that_the_checksum_omits_is_found);
}
