/* What `sundew cc` makes of its arguments. */
#include "tests/support/program.h"

static void write_sources(void)
{
    write_text("my part.h", "enum { SIZE = 64 };\n");
    write_text("p.c", "#include \"my part.h\"\n"
                      "#ifdef __SUNDEW__\n"
                      "#include <sundew/unit.h>\n"
                      "static void run(void *p, size_t n) { *(char *)p = 1; }\n"
                      "static void recover(void *p, size_t n, size_t a, size_t b) {}\n"
                      "SUNDEW_UNIT(u) = {SUNDEW_API_VERSION, .device_size = SIZE,\n"
                      ".recover = recover, .operations = SUNDEW_OPERATIONS({\"run\", run})};\n"
                      "#else\n"
                      "int main(void) { return 0; }\n"
                      "#endif\n");
}

static const char *const spellings[] = {
    "sundew cc ./p.c -o p.so && sundew check ./p.so", "sundew cc -O2 -c .//p.c",
    "sundew cc --program ./p.c -o p && ./p", "cat p.c | sundew cc -O2 -x c - -o p.so"};

START_TEST(a_source_compiles_however_it_is_spelled)
{
    write_sources();
    expect(0, "%s", spellings[_i]);
}

static const struct {
    const char *arguments;
    const char *input;
} overwrites[] = {
    {"p.c -o p.c", "p.c"},
    {"-c p.c -o link.o", "p.c"},
    {"-S ./p.c -op.c", "p.c"},
    {"-E p.c -o p.c", "p.c"},
    {"--program p.c --output=p.c", "p.c"},
    {"-c -MD -MF p.c p.c", "p.c"},
    {"-c -Wp,-MD,p.c p.c", "p.c"},
    {"p.c -o 'my part.h'", "my part.h"},
    {"p.c libx.a -o libx.a", "libx.a"},
    {"p.c -L. -lx -o libx.a", "libx.a"},
    {"--program p.c -Wl,--version-script=names -o names", "names"},
};

START_TEST(no_output_replaces_an_input)
{
    write_sources();
    write_text("libx.a", "!<arch>\n");
    write_text("names", "{ global: main; };\n");
    const char *before = read_text(overwrites[_i].input);
    assert_contains(expect(2, "ln -s p.c link.o && sundew cc %s", overwrites[_i].arguments).err,
                    "would replace the input");
    ck_assert_str_eq(read_text(overwrites[_i].input), before);
}

START_TEST(an_earlier_output_is_replaced)
{
    write_sources();
    for (int i = 0; i < 2; i++)
        expect(0, "sundew cc -c -MD -MT p.d p.c -o p.o");
    assert_contains(read_text("p.d"), "my\\ part.h");
}

START_TEST(early_hooks_keep_coverage_in_optimised_code)
{
    write_sources();
    assert_lacks(expect(0, "sundew cc -O2 -S p.c -o -").out, "__sd_store1_noabort");
    const char *early = expect(0, "sundew cc -O2 --early-hooks -S p.c -o -").out;
    assert_contains(early, "__sd_ready_to_store");
    assert_contains(early, "movb $1, .Lsd_flags");
}

START_TEST(a_dash_is_standard_output)
{
    write_sources();
    assert_contains(expect(0, "sundew cc -S p.c -o - && ! test -e ./-").out, "recover");
}

START_TEST(a_compiler_that_is_stopped_leaves_no_temporary_file)
{
    write_sources();
    write_text("stop", "#!/bin/sh\nkill -TERM $PPID\n");
    expect(0, "chmod +x stop && mkdir t && ! TMPDIR=t SUNDEW_CLANG=./stop sundew cc p.c -o p.so");
    expect(0, "for i in $(seq 500); do rmdir t && exit; sleep 0.02; done; false");
}

static const struct {
    const char *source;
    const char *flags;
    const char *verdict;
} programs[] = {
    {"p.cpp", "-DSWAPPED", "violated"}, {"p.cc", "", "clean"},
    {"p.i", "-DSWAPPED", "violated"},   {"p.c", "-O2", "violated"},
    {"p.C", "-O2 -DFIXED", "clean"},
};

START_TEST(a_programs_stores_are_seen_in_the_order_shipped)
{
    const char *source = programs[_i].source;
    const char *flags = programs[_i].flags;
    bool is_clean = strcmp(programs[_i].verdict, "clean") == 0;
    if (sd_ends_with(source, ".i"))
        expect(0, "clang -E %s $SOURCE/tests/programs/record.c -o %s", flags, source);
    else
        expect(0, "cp $SOURCE/tests/programs/record.c %s", source);
    expect(0, "sundew cc --program %s %s -lpmem -o p && truncate -s 4096 pool", flags, source);
    struct run run =
        expect(!is_clean, "sundew pmem --jobs 1 --pool pool --check './p {} check' -- ./p pool");
    ck_assert_msg(sd_starts_with(run.out, programs[_i].verdict), "%s", run.out);
}

static const char *const foreign[] = {"--program f.s", "--program f.S", "--program -c f.ll",
                                      "--program -x assembler f", "-x ir f"};

START_TEST(a_source_that_cannot_be_instrumented_is_refused)
{
    const char *source = strrchr(foreign[_i], ' ') + 1;
    write_text(source, "\n");
    assert_contains(expect(2, "sundew cc %s", foreign[_i]).err, formatted("error: %s: ", source));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_source_compiles_however_it_is_spelled, 0, SD_COUNT(spellings));
    tcase_add_loop_test(tests, no_output_replaces_an_input, 0, SD_COUNT(overwrites));
    tcase_add_test(tests, an_earlier_output_is_replaced);
    tcase_add_test(tests, early_hooks_keep_coverage_in_optimised_code);
    tcase_add_test(tests, a_dash_is_standard_output);
    tcase_add_test(tests, a_compiler_that_is_stopped_leaves_no_temporary_file);
    tcase_add_loop_test(tests, a_programs_stores_are_seen_in_the_order_shipped, 0,
                        SD_COUNT(programs));
    tcase_add_loop_test(tests, a_source_that_cannot_be_instrumented_is_refused, 0,
                        SD_COUNT(foreign));
}
