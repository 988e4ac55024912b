/* What people paste is read as they meant it, or the message names the character. */
#include "models/formats/workload.h"
#include "tests/support/program.h"

#define NBSP "\u00a0"
#define BOM "\ufeff"
#define ZERO_WIDTH "\u200b"

static const char *reread(const char *text)
{
    struct sd_workload workload = {0};
    struct sd_text calls = {0};
    write_text("f", text);
    assert_ok(sd_workload_read("f", &test_arena, &workload, &test_error));
    SD_EACH(call, workload.calls) {
        sd_text_add(&calls, "%s%ld:", calls.count ? "|" : "", call->line);
        sd_call_format(&calls, call);
    }
    free(workload.calls.items);
    return sd_text_finish(&calls, &test_arena);
}

static const char *const readings[][2] = {
    {"creat /a;\nrename /a /b;\n", "1:creat /a|2:rename /a /b"},
    {"creat /a; rename /a /b\n", "1:creat /a|1:rename /a /b"},
    {"creat /a;RENAME /a \"/b\";sync;;# x; sync", "1:creat /a|1:rename /a /b|1:sync"},
    {"creat /a\uff1b sync\u2028sync", "1:creat /a|1:sync|1:sync"},
    {"creat /a;b\ncreat '/a; sync'", "1:creat \"/a;b\"|2:creat \"/a; sync\""},
    {"creat /a" NBSP "\nrename /a /b\n", "1:creat /a|2:rename /a /b"},
    {"\u3000creat" NBSP "/a\u2009\u202f# x", "1:creat /a"},
    {"creat\xa0/caf\xe9s\xa0\n", "1:creat \"/caf\\xe9s\""},
    {"creat /a\n" BOM "rename /a /b\n", "1:creat /a|2:rename /a /b"},
    {"creat " ZERO_WIDTH "/a" ZERO_WIDTH "\u200e; sync\u00ad", "1:creat /a|1:sync"},
    {"creat \u201c/a b\u201d\ncreat \u201e/c\u201c", "1:creat \"/a b\"|2:creat /c"},
    {"creat \u2018/it\u2019s\u2019", "1:creat /it\u2019s"},
    {"creat /\u2764\ufe0f\ncreat /a\u2013b", "1:creat /\u2764\ufe0f|2:creat /a\u2013b"},
    {"creat \"/a" NBSP "\"", "1:creat \"/a\\xc2\\xa0\""},
    {"  workload: creat /a; sync   (nova --bug b, x86)\n", "1:creat /a|1:sync"},
    {"symlink (a) /b", "1:symlink \"(a)\" /b"},
    {"#" NBSP "define" NBSP "\nfoo" NBSP "\n" BOM "# run\nmkdir" NBSP "foo 0777; remove foo",
     "4:mkdir /foo|4:rmdir /foo"},
};

START_TEST(a_workload_reads_as_it_was_meant)
{
    ck_assert_str_eq(reread(readings[_i][0]), readings[_i][1]);
}

START_TEST(any_printed_name_reads_back)
{
    static const char *const parts[] = {"a",        "sync", ";",      "\uff1b", " ",      NBSP,
                                        ZERO_WIDTH, BOM,    "\u200d", "\u2028", "\u201c", "\u2019",
                                        "\"",       "'",    "\\",     "#",      "(",      ",",
                                        ")",        "\xa0", "\xe9",   "\u00e9", "\x1b",   "\n"};
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        const char *name = "";
        for (uint32_t i = random_below(&seed, 5); i-- > 0;)
            name = formatted("%s%s", name, parts[random_below(&seed, SD_COUNT(parts))]);
        const char *call = formatted("symlink %s /b", sd_quoted(&test_arena, name));
        struct sd_workload workload = {0};
        assert_ok(sd_workload_parse(formatted("workload: %s; sync   (nova, x86)", call), "f", 1,
                                    &test_arena, &workload, &test_error));
        assert_ok(sd_workload_add_stored(call, &test_arena, &workload, &test_error));
        ck_assert_uint_eq(workload.calls.count, 3);
        ck_assert_str_eq(workload.calls.items[0].target, name);
        ck_assert_str_eq(workload.calls.items[2].target, name);
        free(workload.calls.items);
    }
}

static const char *const findings[][2] = {
    {"nova --bug flytrap-4", "creat \"/a; b\"\nrename \"/a; b\" \"/c" NBSP "\"\n"},
    {"./mine.so", "mkdir /d; thread; mkdir /a; thread 1; mkdir /d/b"}};

START_TEST(a_reports_workload_can_be_pasted)
{
    if (sd_starts_with(findings[_i][0], "./"))
        expect(0, "sundew new mine && sundew cc mine/mine.c -o mine.so");
    write_text("w", findings[_i][1]);
    const char *command = formatted("sundew check %s --first --jobs 1 --workload", findings[_i][0]);
    expect(0, "%s w | grep -m1 workload: >pasted", command);
    assert_contains(expect(1, "%s pasted", command).out, read_text("pasted"));
}

/* Earlier versions left such a name unquoted. */
START_TEST(a_trace_keeps_a_bare_name)
{
    write_text("w", "creat /aQ\nrename /aQ /b\n");
    json_t *report = expect_json(1, "check nova --bug flytrap-4 --workload w");
    expect(0, "sed 's/aQ/a" NBSP "x;/g' %s >t.xml", text_of(report, "findings.0.trace"));
    assert_contains(expect(1, "sundew replay t.xml").out, "rename \"/a\\xc2\\xa0x;\" /b");
}

#define WORKLOAD "check nova --workload f"
#define CONTRACT "check nova --contract ./f"
#define BOUNDS "check nova --bounds ./f"

static const char *const tidy_files[][2] = {
    {"check nova --setup f --bounds modes", "mkdir /d\nopen f /d/a creat\nclose f\n"},
    {CONTRACT,
     "<contract\tversion='1'\tname='c'>\n <rule\tcalls='write truncate'\tatomic='no'/>\n</contract>\n"},
    {BOUNDS,
     "<bounds\tversion='1'\tname='b'>\n <calls>write /a {0, 1} 1</calls>\n <ace\tcall='creat'\tpaths='/a /b'/>\n</bounds>\n"},
    {"litmus f", "line x y\nthread\nstore x 1\nclwb x\nstore y 2\n"},
};

START_TEST(every_format_takes_any_space)
{
    write_text("f", tidy_files[_i][1]);
    json_t *reports[2] = {expect_json(0, "%s", tidy_files[_i][0])};
    expect(0, "sed -i 's/ /" NBSP "/g; s/^/" BOM "/; s/$/\u2003/' f");
    reports[1] = expect_json(0, "%s", tidy_files[_i][0]);
    for (size_t i = 0; i < SD_COUNT(reports); i++) {
        json_object_del(reports[i], "cpu_seconds");
        json_object_del(reports[i], "worker_kilobytes");
    }
    ck_assert(json_equal(reports[0], reports[1]));
}

static const char *const refusals[][3] = {
    {WORKLOAD, "\ncreat /a" ZERO_WIDTH "b", "f:2: a word holds U+200B ZERO WIDTH SPACE"},
    {WORKLOAD, "creat /a\x1b[0m", "U+001B"},
    {WORKLOAD, "cre\u0430t /a", "U+0430 CYRILLIC SMALL LETTER A"},
    {WORKLOAD, "fallocate /a 0 1 keep\u2011size", "U+2011 NON-BREAKING HYPHEN"},
    {WORKLOAD, "write /a 0 \uff11", "U+FF11 FULLWIDTH DIGIT ONE"},
    {WORKLOAD, "creat \"/a\u201d", "U+201D RIGHT DOUBLE QUOTATION MARK"},
    {WORKLOAD, "creat \x93/a\x94", "the byte 0x93, which is not UTF-8"},
    {WORKLOAD, "workload: (3 earlier calls); sync", "leaves out the earlier calls"},
    {WORKLOAD, "creat /a;snyc", "unknown call 'snyc'; did you mean 'sync'?"},
    {"litmus f", "thread\nstore \u0445 1", "U+0445"},
    {CONTRACT, "<contract version=\u201c1\u201d name='c'/>", "U+201C"},
    {CONTRACT, "<contract version='1' name='c'>\n<rule" NBSP "calls='all'/></contract>",
     "U+00A0 NO-BREAK SPACE"},
    {CONTRACT, "<contract version='1" NBSP "' name='c'/>", "U+00A0"},
    {BOUNDS, "<bounds version='1' name='b'>\n<!\u2013 a comment \u2013></bounds>", "U+2013"},
    {"check nova \u2013seq 2", "", "U+2013 EN DASH"},
    {"check nova --out \u2014json", "", "U+2014 EM DASH"},
    {"check nova --out=\u201co\u201d", "", "U+201C"},
    {"check nova --out o" NBSP "--json", "", "U+00A0"},
    {"check nova --seq" NBSP "2", "", "U+00A0"},
    {"check nova --workload a" ZERO_WIDTH "b", "", "U+200B"},
    {"check nova --bug flytrap\u20114", "", "U+2011"},
    {"app --dir . \u2014 true", "", "U+2014"},
    {"cc \u2013O2 f", "", "U+2013"},
    {"\u2013help", "", "U+2013"},
};

START_TEST(an_odd_character_is_named)
{
    write_text("f", refusals[_i][1]);
    assert_contains(expect(2, "sundew %s", refusals[_i][0]).err, refusals[_i][2]);
}

START_TEST(an_unmarked_encoding_is_named)
{
    expect(0, "echo 'creat /a' | iconv -t UTF-16LE >f");
    assert_contains(expect(2, "sundew " WORKLOAD).err, "UTF-16 without a byte-order mark");
}

START_TEST(a_file_may_have_any_name)
{
    write_text("\u2013w" NBSP, "creat /a\n");
    expect(0, "sundew check nova --workload \u2013w" NBSP);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_workload_reads_as_it_was_meant, 0, SD_COUNT(readings));
    tcase_add_test(tests, any_printed_name_reads_back);
    tcase_add_loop_test(tests, a_reports_workload_can_be_pasted, 0, SD_COUNT(findings));
    tcase_add_test(tests, a_trace_keeps_a_bare_name);
    tcase_add_loop_test(tests, every_format_takes_any_space, 0, SD_COUNT(tidy_files));
    tcase_add_loop_test(tests, an_odd_character_is_named, 0, SD_COUNT(refusals));
    tcase_add_test(tests, an_unmarked_encoding_is_named);
    tcase_add_test(tests, a_file_may_have_any_name);
}
