/* The page, as a user drives it in Chromium. Starting that is costly, so a test has many steps. */
#include "tests/support/browser.h"
#include "tests/support/findings.h"

#include "traces/page.h"

#define SELECTED ".row[aria-selected=true]"
#define assert_shows(selector, part) assert_contains(shown_text(selector), (part))

static void write_page(const char *path, struct sd_report report)
{
    struct sd_text text = {0};
    sd_page_write(&text, &report);
    write_text(path, sd_text_finish(&text, &test_arena));
    sd_report_free(&report);
}

static void assert_at_event(const char *number, const char *line)
{
    ck_assert_str_eq(shown_text(SELECTED " .number"), number);
    ck_assert_str_eq(shown_text(".source h3 code"), formatted(MADE_UP_FILE ":%s", line));
    assert_shows(".line.here", formatted("cells[%s] = 1; /* " MARKUP " */", line));
}

/* 40 events, of which 1 and 21 are culprits. */
static void step_by_keyboard(void)
{
    assert_at_event("1", "2");
    assert_shows(".cell.touched", "○");
    press("ArrowDown");
    assert_shows(SELECTED, "folded");
    press("ArrowRight ArrowDown j");
    assert_at_event("3", "4");
    assert_shows(".legend", "3 pending");
    press("ArrowDown");
    assert_shows(SELECTED, "1 is now durable");
    assert_shows(".legend", "3 durable");
    assert_lacks(shown_text(".legend"), "pending");
    press("k ArrowLeft");
    ck_assert_str_eq(shown_text(SELECTED " .number"), "2–3");
    ck_assert_int_eq(count_of(".row.inner"), 0);
    press("n");
    assert_at_event("21", "22");
    assert_shows(".cell.touched", "○");
    press("c");
    assert_shows(SELECTED, "CRASH");
    assert_shows(".cell.lost", "✕");
    press("n");
    assert_shows(".about", "the two recoveries part here");
    press("ArrowUp");
    assert_shows(".line.here", "cells[50]");
    assert_shows(".about", "reads 0 " MARKUP);
    press("Enter");
    assert_at_event("21", "22");
    press("?");
    assert_shows("dialog[open]", "Unfold");
    press("Escape");
    ck_assert_int_eq(count_of("dialog[open]"), 0);
}

static void step_by_mouse(void)
{
    click(".row[aria-expanded=false]");
    click(".row.inner");
    assert_at_event("2", "3");
    click(".about .link-button");
    assert_at_event("4", "5");
    click(".crash-row");
    click(".cell.lost");
    assert_at_event("21", "22");
    click(".toolbar :last-child");
    ck_assert_int_eq(count_of(".row[aria-expanded=false]"), 0);
    press("ArrowDown"); /* The keys still reach the timeline. */
    assert_shows(SELECTED, "unfolded");
    click(".tabs a:last-child");
    assert_shows("body", "What was checked");
    click(".tabs a");
    assert_lacks(shown_text("body"), "What was checked");
}

static void read_the_outcome(void)
{
    assert_shows(".summary", MARKUP);
    assert_shows(".diagnosis", "An order that is not enforced: " MARKUP);
    assert_shows(".entry.missing", "/gone" MARKUP);
    assert_shows(".entry.extra", "/new");
    assert_shows(".entry.differs", "/kept");
    ck_assert_str_eq(
        evaluate("[...document.querySelectorAll('.hex mark')].map(byte => byte.innerText)"),
        "62,00");
    ck_assert_int_eq(count_of("img"), 0);
}

static const char *paper(void)
{
    return evaluate("getComputedStyle(document.body).backgroundColor");
}

static void change_the_window(void)
{
    const char *light = paper();
    tell_browser("Emulation.setEmulatedMedia",
                 "{\"features\": [{\"name\": \"prefers-color-scheme\", \"value\": \"dark\"}]}");
    ck_assert_str_ne(paper(), light);
    press("t");
    ck_assert_str_eq(paper(), light);
    ck_assert_str_eq(evaluate("(([all, own]) => all.offsetHeight - own.offsetHeight < 50)"
                              "(document.querySelectorAll('.explorer, .timeline'))"),
                     "true");
    resize_window(360, 700);
    click(".toolbar [title^=\"Next crash\"]");
    assert_shows(SELECTED, "CRASH");
    ck_assert_str_eq(evaluate("document.documentElement.scrollWidth <= innerWidth"), "true");
    resize_window(1400, 900);
}

/* The file has its size, but its last byte has stayed in the cache. */
static void read_the_bytes_of_a_file(void)
{
    write_text("w", "creat /foo\nwrite /foo 1 64\n");
    json_t *report = expect_json(1, "check pmfs --jobs 1 --bug flytrap-17 --workload w --first");
    assert_contains(text_of(report, "findings.0.summary"), "byte 64 of /foo is 0x00, not 0x6f");
    open_page("sundew-out/index.html");
    assert_shows(".entry.differs", "/foo");
    assert_shows(".hex h4", "1 byte differs");
    ck_assert_str_eq(
        evaluate("[...document.querySelectorAll('.hex mark')].map(byte => byte.innerText)"),
        "6f,00");
    ck_assert_str_eq(shown_text(".hex tr:has(mark) td"), "64");
}

static void compare_with_the_terminal(void)
{
    write_text("w", "creat /foo\n");
    const char *text =
        expect(1, "sundew check winefs --jobs 1 --bug flytrap-19 --workload w --first").out;
    open_page("sundew-out/index.html");
    press("c");
    assert_contains(text, "pending but arrived");
    assert_shows(".legend", "pending but arrived");
    press("n");
    assert_contains(text, "THEY PART");
    assert_shows(SELECTED, "THEY PART");
    assert_contains(text, "the passing one goes to line");
    assert_shows(".about", "the passing one goes to line");
}

/* Both are moved, to show that they need no other file. */
static void open_real_pages(void)
{
    write_text("w", "creat \"/<b>&lt;\"\nrename \"/<b>&lt;\" /c\n");
    expect(1, "sundew check nova --jobs 1 --bug flytrap-4 --workload w");
    expect(0, "mv sundew-out/index.html . && rm -r sundew-out && "
              "sundew draw $SOURCE/tests/traces/version-1/threads.xml old.html");
    open_page("index.html");
    assert_shows("h1", "violated");
    assert_shows(".entry.missing", "/<b>&lt;");
    assert_shows(SELECTED, "PERSISTED");
    assert_shows(".lines", "journal->head = journal->tail;");
    ck_assert_int_gt(count_of(".lines .line"), 20);
    click(".about dd:last-child .link-button"); /* Its first caller. */
    assert_shows(".source h3", "entry.c:");
    click(".fold-row"); /* Even a call that holds no culprit unfolds. */
    assert_shows(SELECTED, "1–");
    ck_assert_int_gt(count_of(".row.inner"), 10);
    click(".picture summary");
    ck_assert_str_eq(
        evaluate("document.images[0].decode().then(() => document.images[0].naturalWidth > 0)"),
        "true");
    click(".tabs a:last-child");
    assert_shows("#run", "Line coverage");

    open_page("old.html");
    assert_shows(SELECTED, "thread 1");
    press("n");
    assert_shows(".about", "writeback.c:46");
}

START_TEST(a_finding_is_explored_and_its_words_stay_text)
{
    write_page("made-up.html", made_up_report(2, 40, 20));
    start_browser();
    open_page("made-up.html");
    step_by_keyboard();
    step_by_mouse();
    read_the_outcome();
    change_the_window();
    open_real_pages();
    read_the_bytes_of_a_file();
    compare_with_the_terminal();
    tell_browser("Emulation.setScriptExecutionDisabled", "{\"value\": true}");
    open_page("made-up.html");
    assert_shows("body", "failure 2. " MARKUP);
    assert_shows("body", "What was checked");
    stop_browser();
}

static void filter_many_findings(void)
{
    open_page("many.html#finding-7");
    assert_shows(".summary", "failure 7.");
    press("] ]");
    assert_shows(".summary", "failure 9.");
    press("] ["); /* Accepted ones come last. */
    assert_shows(".summary", "failure 9.");
    press("/ 4 9 9 .");
    ck_assert_str_eq(shown_text(".count"), "1 of 500 findings");
    press("Enter");
    assert_shows(".summary", "failure 499.");
    press("n");
    assert_at_event("21", "22");

    open_page("many.html");
    click(".chip:nth-child(2)");
    ck_assert_str_eq(shown_text(".count"), "250 of 500 findings");
    click(".chip:nth-child(3)");
    ck_assert_int_eq(count_of(".item:not([hidden])"), 50);
    click(".item:not([hidden])");
    assert_shows(".eyebrow", "accepted leak");
    assert_shows(".summary", "failure 10.");
    ck_assert_int_eq(count_of(".timeline"), 1);
}

/* What keeps it quick is that the document stays small. */
static void walk_a_long_trace(void)
{
    open_page("long.html");
    press("u c ArrowUp");
    assert_at_event("100000", "1");
    assert_shows(".legend", "74,999 durable");
    press("Home");
    turn_wheel(".timeline", 28 * 60000);
    assert_shows(".timeline", "60000");
    ck_assert_int_lt(count_of("*"), 2000);
}

START_TEST(a_large_page_stays_small_in_the_browser)
{
    write_page("many.html", made_up_report(500, 40, 20));
    write_page("long.html", made_up_report(1, 100000, 50000));
    start_browser();
    filter_many_findings();
    walk_a_long_trace();
    stop_browser();
}

/* A trace may come from anyone, and a source may have changed. */
START_TEST(a_page_quotes_only_source_that_still_matches)
{
    struct sd_finding finding = made_up_finding(4, 4);
    write_text("key", "BEGIN\nsecret\n");
    write_text("changed.c", "other\nsecret\n");
    write_text("same.c", "BEGIN\nneighbour\n");
    static const char *const paths[] = {"key", "changed.c", "same.c"};
    for (size_t i = 0; i < SD_COUNT(paths); i++)
        finding.segments.items[0].items[i].source =
            (struct sd_location){.name = paths[i], .path = paths[i], .line = 1, .code = "BEGIN"};
    struct sd_text text = {0};
    sd_page_write_trace(&text, &finding, NULL);
    const char *page = sd_text_finish(&text, &test_arena);
    assert_contains(page, "neighbour");
    assert_lacks(page, "secret");
}

START_TEST(a_trace_keeps_the_bytes_that_differ)
{
    const char *app = "sundew app --jobs 1 --fs posix --dir D --check 'test -s f' -- sh -c";
    expect(1, "mkdir D && echo old >D/f && %s 'echo new >g; mv g f'", app);
    assert_contains(read_text("sundew-out/app-1.xml"), "differing=\"4\" allowed=\"6e65770a\"");
    expect(0, "sundew draw sundew-out/app-1.xml p.html && grep -q 6e65770a p.html");

    /* Not those of a file that it withholds. */
    expect(
        1,
        "echo secret >D/k && sundew app --jobs 1 --fs posix --dir D --check 'test ! -e k || ! grep -q done $SUNDEW_OUTPUT' -- sh -c 'mv k f; echo done'");
    assert_contains(read_text("sundew-out/app-1.xml"), "differs=");
    assert_lacks(read_text("sundew-out/app-1.xml"), "736563726574");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_finding_is_explored_and_its_words_stay_text);
    tcase_add_test(tests, a_large_page_stays_small_in_the_browser);
    tcase_add_test(tests, a_page_quotes_only_source_that_still_matches);
    tcase_add_test(tests, a_trace_keeps_the_bytes_that_differ);
}
