/* A finding stays within a screen, and a run within a few, whatever their size. */
#include "tests/support/findings.h"

#include "traces/finding_text.h"
#include "traces/screen.h"
#include "traces/terminal.h"

static const char *report_text(const struct sd_report *report, bool colour)
{
    struct sd_text text = {0};
    sd_report_text(&text, report, colour);
    return sd_text_finish(&text, &test_arena);
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

START_TEST(height_counts_columns)
{
    ck_assert_uint_eq(sd_screen_height("a\n\nb\n"), 3);
    ck_assert_uint_eq(sd_screen_height(formatted("\033[1;31m%119s\033[0mé", "")), 1);
    ck_assert_uint_eq(sd_screen_height(formatted("%119s語", "")), 2);
}

START_TEST(a_screen_keeps_its_most_telling_lines)
{
    uint64_t seed = (uint64_t)_i;
    struct sd_screen screen = {0};
    for (uint32_t count = random_below(&seed, 200); count > 0; count--)
        SD_PUSH(screen,
                (struct sd_screen_line){.text = formatted("%*s", (int)random_below(&seed, 300), ""),
                                        .rank = random_below(&seed, SD_VITAL_LINE),
                                        .distance = random_below(&seed, 3),
                                        .is_aside = random_below(&seed, 3) == 0});
    size_t dropped = sd_screen_fit(&screen, SD_SCREEN_ROWS);
    struct sd_text text = {0};
    sd_screen_write(&screen, &text);
    size_t height = sd_screen_height(sd_text_finish(&text, &test_arena));
    ck_assert_uint_le(height, SD_SCREEN_ROWS);
    ck_assert(dropped == 0 || height + 4 >= SD_SCREEN_ROWS); /* A line takes 3 rows at most. */
    enum sd_rank highest_dropped = SD_SPARE_LINE;
    enum sd_rank lowest_kept = SD_VITAL_LINE;
    SD_EACH(line, screen) {
        if (line->is_dropped)
            highest_dropped = SD_MAX(highest_dropped, line->rank);
        else
            lowest_kept = SD_MIN(lowest_kept, line->rank);
    }
    ck_assert_int_le(highest_dropped, lowest_kept);
    free(screen.items);
}

START_TEST(a_huge_finding_fits_a_screen)
{
    struct sd_finding finding = made_up_finding(4000, 4);
    finding.trace = "t.xml";
    finding.note = finding.suggestion = formatted("%5000s", "long");
    finding.stack.items = SD_NEW(&test_arena, struct sd_location, 64);
    for (; finding.stack.count < 64; finding.stack.count++)
        finding.stack.items[finding.stack.count] = finding.sources.items[0];
    struct sd_text text = {0};
    sd_finding_screen(&text, &finding, finding.settings, false);
    const char *shown = sd_text_finish(&text, &test_arena);
    ck_assert_uint_le(sd_screen_height(shown), SD_SCREEN_ROWS);
    static const char *const parts[] = {"3997  LOST",
                                        "CRASH",
                                        "THEY PART",
                                        "recovered:",
                                        "⋮",
                                        "  at <img",
                                        "cause: an order",
                                        "replay: sundew replay t.xml",
                                        "lines left out"};
    for (size_t i = 0; i < SD_COUNT(parts); i++)
        assert_contains(shown, parts[i]);

    sd_finding_text(&text, &finding, false);
    const char *whole = sd_text_finish(&text, &test_arena);
    assert_lacks(whole, "⋮");
    ck_assert_uint_eq(occurrences(whole, "  from <img"), 63);
}

START_TEST(a_run_fits_three_screens_and_counts_the_rest)
{
    static const size_t counts[] = {1, 3, 12, 30, 500};
    struct sd_report report = made_up_report(counts[_i], 400, 4);
    report.page = "index.html";
    SD_EACH(finding, report.findings)
        finding->trace = "t.xml";
    const char *text = report_text(&report, false);
    ck_assert_uint_le(sd_screen_height(text), 3 * (size_t)SD_SCREEN_ROWS);
    ck_assert_uint_eq(sd_screen_height(report_text(&report, true)), sd_screen_height(text));
    size_t shown = occurrences(text, "  replay: ");
    ck_assert_uint_ge(shown, SD_MIN(counts[_i], (size_t)12));
    if (shown < counts[_i])
        assert_contains(text, formatted("\n%zu more findings are in --json and on the page: ",
                                        counts[_i] - shown));
    assert_contains(text, "CRASH");
    assert_contains(text, "  assumed:");
    sd_report_free(&report);
}

START_TEST(one_more_is_singular)
{
    struct sd_report report = made_up_report(1, 8, 4);
    for (int i = 0; i < 6; i++)
        SD_PUSH(report.warnings, (struct sd_warning){.summary = "idle", .source = {.name = ""}});
    for (int i = 0; i < 12; i++)
        SD_PUSH(report.stale, "an entry");
    const char *text = report_text(&report, false);
    assert_contains(text, "warning:  1 more is in --json\n");
    assert_contains(text, "stale:    2 more are in --json\n");
    assert_lacks(text, "left out");
    sd_report_free(&report);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, height_counts_columns);
    tcase_add_loop_test(tests, a_screen_keeps_its_most_telling_lines, 0, 20);
    tcase_add_test(tests, a_huge_finding_fits_a_screen);
    tcase_add_loop_test(tests, a_run_fits_three_screens_and_counts_the_rest, 0, 5);
    tcase_add_test(tests, one_more_is_singular);
}
