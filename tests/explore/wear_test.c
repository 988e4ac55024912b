/* `repeat`, the bounds for flash, and the fuzzer within bounds. */
#include "tests/support/program.h"

#include "models/formats/workload.h"

#define WORN "$PORTS/worn.so --jobs 1 --tear word --budget 4"

/* The calls, or else the error. */
static const char *written_out(const char *text)
{
    struct sd_workload workload = {0};
    struct sd_text calls = {0};
    enum sd_status status = sd_workload_parse(text, "w", 1, &test_arena, &workload, &test_error);
    SD_EACH(call, workload.calls) {
        sd_text_add(&calls, "%s", calls.count ? "; " : "");
        sd_call_format(&calls, call);
    }
    free(workload.calls.items);
    const char *result = sd_text_finish(&calls, &test_arena);
    return status == SD_OK ? result : test_error.message;
}

static const char *const repeats[][2] = {
    {"repeat 2; creat /a$i; end; sync", "creat /a1; creat /a2; sync"},
    {"REPEAT 2\r\n\r\n  creat /a # a note\r\nEnd\r\n", "creat /a; creat /a"},
    {"repeat 2 j;repeat 2;creat /$j$i;end;truncate /a $j0;end",
     "creat /11; creat /12; truncate /a 10; creat /21; creat /22; truncate /a 20"},
    {"repeat 2; repeat $i; sync; end; end",
     "w:1: usage: repeat COUNT [LETTER], then calls, then end"},
    {"repeat 0; creat /a; end; sync", "sync"},
    {"sync\nrepeat 2\nsync", "w:2: this repeat has no end"},
    {"sync\nend", "w:2: end follows no repeat"},
    {"repeat 2; end", "w:1: the repeat holds no call"},
};

START_TEST(a_repeat_is_written_out)
{
    ck_assert_str_eq(written_out(repeats[_i][0]), repeats[_i][1]);
}

START_TEST(a_repeat_keeps_to_the_limits)
{
    assert_contains(written_out("repeat 99999999999999999999; sync; end"), "a workload is limited");
    assert_contains(written_out("repeat 99999999; repeat 99999999; repeat 0; sync; end; end; end"),
                    "rounds in all");
    assert_contains(written_out("repeat 2\nsync\nclose f\nend"), "line 3, in round 1");
}

START_TEST(the_default_on_flash_fills_a_block)
{
    write_text("b.xml",
               "<bounds version='1' name='b'><calls>{creat /a,unlink /a}</calls></bounds>");
    expect(0, "sundew check " WORN " --bug erases_full_block --bounds ./b.xml --seq 3");
    json_t *report = expect_json(1, "check " WORN " --bug erases_full_block --first");
    assert_contains(json_of(report, "bounds"), "flash-short");
    expect(0, "sundew check " WORN);
}

START_TEST(thorough_has_the_parts_for_flash_only_there)
{
    write_text("b.xml", "<bounds version='1' name='b'>"
                        "<include bounds='thorough' only='flash-pairs'/></bounds>");
    assert_contains(
        expect(1, "sundew check " WORN " --bounds ./b.xml --bug loses_renamed --first").out,
        "flash-pairs");
    assert_contains(expect(2, "sundew check " TINY " --bounds ./b.xml").err, "flash-pairs");
}

START_TEST(the_fuzzer_keeps_to_its_bounds_and_its_setup)
{
    write_text("b.xml", "<bounds version='1' name='b'><calls>write /x 1 {2,3}</calls></bounds>");
    write_text("setup", "creat /x; write /x 0 5");
    expect(0, "sundew fuzz " WORN " --bounds ./b.xml --setup setup --runs 60 --corpus c");
    ck_assert_str_eq(expect(0, "cat c/*.seed | grep -v '^#\\|^crash' | sort -u").out,
                     "creat /x\nwrite /x 0 5\nwrite /x 1 2\nwrite /x 1 3\n");
    ck_assert_str_eq(expect(0, "for f in c/*.seed; do sed -n 2p $f; done | sort -u").out,
                     "creat /x\n");
    expect(1, "sundew fuzz " WORN " --bounds flash --bug erases_full_block --runs 500 --first");
    assert_contains(expect(2, "sundew fuzz " WORN " --bounds ./b.xml --threads 2").err, "--bounds");
}

START_TEST(the_fuzzer_does_not_crash_its_setup)
{
    write_text("b.xml", "<bounds version='1' name='b'><calls>creat /x</calls></bounds>");
    write_text("setup", "creat /a; rename /a /b");
    expect(0, "sundew fuzz " WORN " --bug loses_renamed --bounds ./b.xml --setup setup --runs 30");
    expect(0, "sundew fuzz " TINY " --jobs 1 --setup setup --runs 30");
}

/* The suite's walks hold such lines, with numbers that know nothing of the device. */
START_TEST(a_crash_line_leaves_a_state_that_the_chip_allows)
{
    write_text("p.c",
               "#include <sundew/sundew.h>\n"
               "static void use(void *device, size_t size, const long *arguments) {\n"
               "    unsigned char page[64];\n"
               "    if (sundew_read(0, page, 64) == 0 && page[0] == 0xff)\n"
               "        sundew_write(0, (char[64]){0}, 64);\n"
               "}\n"
               "static void recover(void *d, size_t n, size_t a, size_t b) { use(d, n, 0); }\n"
               "static size_t resume(void *d, size_t n, size_t a, size_t b) { return a; }\n"
               "SUNDEW_UNIT(u) = {SUNDEW_API_VERSION, .device_size = 256, .models = \"nand\",\n"
               ".program_size = 64, .erase_size = 256, .recover = recover, .resume = resume,\n"
               ".device_options = \"half_programmed=off\",\n"
               ".choices = SUNDEW_CHOICES({\"use\", use})};\n");
    expect(
        0,
        "sundew cc p.c -o p.so && for n in 1 2 3 4 5 6; do echo \"run use; crash $n\" >w$n; done");
    expect(0, "sundew check ./p.so --jobs 1 --workload w?");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_repeat_is_written_out, 0, SD_COUNT(repeats));
    tcase_add_test(tests, a_repeat_keeps_to_the_limits);
    tcase_add_test(tests, the_default_on_flash_fills_a_block);
    tcase_add_test(tests, thorough_has_the_parts_for_flash_only_there);
    tcase_add_test(tests, a_crash_line_leaves_a_state_that_the_chip_allows);
    tcase_add_test(tests, the_fuzzer_keeps_to_its_bounds_and_its_setup);
    tcase_add_test(tests, the_fuzzer_does_not_crash_its_setup);
}
