/* A check command learns what the program had printed; what is ignored; where calls were made; and
 * what a large folder costs. */
#include "tests/support/program.h"

#define APP "sundew app --jobs 1 --budget 8 --dir D "
#define KEPT "--check 'test -s f && { test ! -s $SUNDEW_OUTPUT || ! head -c 4096 f | grep -q y; }' "

static const char *const file_systems[] = {"--fs posix", "--fs ext4 --no-amplify"};

static void prepare(const char *flags)
{
    expect(0,
           "mkdir -p D && yes | head -c 4K >D/f && "
           "cc -D_GNU_SOURCE -pthread %s $SOURCE/tests/programs/acknowledges.c -o p",
           flags);
}

START_TEST(a_promise_counts_from_when_it_is_printed)
{
    static const char *const ways[] = {"write", "mapping", "mprotect", "aio", "direct", "ring"};
    prepare("");
    for (size_t i = 0; i < SD_COUNT(ways); i++) {
        const char *run = formatted(APP "%s " KEPT "-- ../p %s", file_systems[_i], ways[i]);
        assert_contains(expect(0, "yes | head -c 4K >D/f && %s", run).out, "saved\n");
        expect(1, "yes | head -c 4K >D/f && EARLY=1 %s", run);
    }
    expect(1, "rm -r D && sundew replay --trust sundew-out/app-1.xml");
}

START_TEST(only_standard_output_is_a_promise)
{
    prepare("");
    expect(0, APP "--fs posix " KEPT "-- sh -c 'echo x >&2; echo x >/dev/null; ../p write >../log' "
                  ">/dev/null 2>&1");
    expect(1, "yes | head -c 4K >D/f && " APP "--fs posix " KEPT
              "-- sh -c 'echo x >/dev/stdout; ../p write >../log'");
}

static const char *const late_outputs[][2] = {
    {"../p write >&2", "printed nothing"},
    {"x=$(../p write); echo $x", "only after its last change"},
    {"../p write >&2; head -c 4K /dev/zero; echo >g", "a full buffer"},
    {"../p write; echo >g", NULL}};

START_TEST(a_pass_says_if_promises_may_have_been_held_back)
{
    prepare("");
    for (size_t i = 0; i < SD_COUNT(late_outputs); i++) {
        const char *out = expect(0,
                                 "yes | head -c 4K >D/f && " APP "--fs posix " KEPT
                                 "-- sh -c '%s' >out && tr -d '\\0' <out",
                                 late_outputs[i][0])
                              .out;
        if (late_outputs[i][1])
            assert_contains(out, late_outputs[i][1]);
        else
            assert_lacks(out, "note:");
    }
}

START_TEST(a_finding_names_the_line_or_the_function)
{
    const char *run = "EARLY=1 " APP "--fs posix " KEPT "-- ../p write";
    const char *site = formatted("%s in save_by_write, from %s",
                                 line_with("tests/programs/acknowledges.c", "The write."),
                                 line_with("tests/programs/acknowledges.c", "The caller."));
    for (int level = 0; level <= 2; level += 2) {
        prepare(formatted("-g -O%d", level));
        assert_contains(expect(1, "%s", run).out, site);
    }
    assert_contains(expect(1, "sundew replay --trust sundew-out/app-1.xml").out, site);
    prepare("");
    assert_contains(expect(1, "%s", run).out, "in save_by_write, from main");
    prepare("-s");
    assert_lacks(expect(1, "%s", run).out, "in save_by_write");
}

static const struct {
    const char *patterns;
    int exit_code;
} ignorings[] = {{"", 1},
                 {"--ignore '*.log'", 0},
                 {"--ignore ./logs/", 0},
                 {"--ignore x --ignore '/logs/*'", 0},
                 {"--ignore /debug.log", 1},
                 {"--ignore log", 1}};

START_TEST(what_is_ignored_need_not_be_durable)
{
    expect(
        ignorings[_i].exit_code,
        "mkdir -p D/logs && echo old >D/logs/debug.log && " APP "--fs posix --durable %s -- "
        "sh -c 'echo new >data && sync data . && mv logs/debug.log logs/1.log && seq 9 >logs/debug.log'",
        ignorings[_i].patterns);
}

/* One page changes in the middle of each, by a write or by a cut. */
#define LARGE                                                                                      \
    "mkdir D && seq 2000000 >D/f && truncate -s 10G D/sparse && cp D/f D/still && cp D/f old && "
#define PAGE_OF "dd bs=4K skip=1000 count=1 status=none "

START_TEST(a_large_file_is_judged_as_it_was_and_stored_as_far_as_it_is_read)
{
    expect(1,
           LARGE APP "--fs posix --check 'test \"$(" PAGE_OF "<f)\" = \"$(" PAGE_OF "<still)\" || "
                     "! " PAGE_OF "<f | grep -qa 1' -- "
                     "dd if=/dev/zero of=f bs=4K seek=1000 count=1 conv=notrunc status=none");
    expect(0, "test $(wc -c <sundew-out/app-1.xml) -lt 8000000");
    expect(1, "rm -r D && sundew replay --trust sundew-out/app-1.xml");
}

START_TEST(what_a_program_cuts_off_is_saved_first)
{
    static const char *const cuts[] = {"truncate -s 4000000 f", ": >f", "fallocate -p -l 8M f"};
    expect(0,
           LARGE "T=$PWD " APP "--fs posix --check 'test -s $SUNDEW_OUTPUT || cmp f $T/old' -- "
                 "sh -c 'echo begun; %s'",
           cuts[_i]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_promise_counts_from_when_it_is_printed, 0, SD_COUNT(file_systems));
    tcase_add_test(tests, only_standard_output_is_a_promise);
    tcase_add_test(tests, a_pass_says_if_promises_may_have_been_held_back);
    tcase_add_test(tests, a_finding_names_the_line_or_the_function);
    tcase_add_loop_test(tests, what_is_ignored_need_not_be_durable, 0, SD_COUNT(ignorings));
    tcase_add_test(tests, a_large_file_is_judged_as_it_was_and_stored_as_far_as_it_is_read);
    tcase_add_loop_test(tests, what_a_program_cuts_off_is_saved_first, 0, 3);
}
