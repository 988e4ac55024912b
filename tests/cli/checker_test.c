/* A check command stays in its copy, ends with Sundew, and decides which files a trace holds. */
#include "oracle/check_memo.h"
#include "sim/record/program/copy.h"
#include "tests/support/program.h"

#define APP "sundew app --jobs 1 --no-amplify --budget 4 --dir D "
#define SURVIVES "test -s f -o -s f.gz"
#define SECRET_BASE64 "S0VZPWh1bnRlcjIK"

static void prepare(const char *preparation)
{
    expect(0, "umask 022 && mkdir D E tmp && seq 500 >D/f && echo old >E/g && %s", preparation);
}

#define REACHES "reaches the real folder"
#define NEVER_LOOKS "never looks at a file that the program changed"
#define LEADS_OUT "leads out of the copy"

/* $T is the test's folder. */
static const char *const trespasses[][3] = {
    {":", "test -s $T/D/f -o -s $T/D/f.gz", REACHES},
    {":", "ls; rm ../../../../D/f.gz", REACHES},
    {":", "cd $T; ls D", REACHES},
    {"printf 'ls; echo >>$T/D/new' >script", "sh $T/script", REACHES},
    {"ln -s D alias", "ls; cd $T/alias && rm f.gz", REACHES},
    {"ln -s D/new dangling", "ls; echo >$T/dangling", REACHES},
    {":", "ls; mv /proc/self/root/$T/D $T/moved", REACHES},
    {"echo old >D/h && ln D/h same", "ls; echo >>$T/same", REACHES},
    {":", "ls; (setsid rm $T/D/f.gz &); sleep 30", REACHES},
    {":", "test -s f.gz || cp -r $T/D/. .", REACHES}, /* Only after a crash. */
    {"ln -s $T/E D/out", "ls; echo >>out/g", LEADS_OUT},
    {"ln -s ../E D/out", "ls; cd out; rm g", LEADS_OUT},
    {"ln -s ../E/g D/out", "ls; echo >$(readlink out)", LEADS_OUT},
    {":", "true", NEVER_LOOKS},
    {":", "test -s $T/E/g", NEVER_LOOKS},
    {"echo : >D/script", "sh script", NEVER_LOOKS},
    {":", "test ! -e typo", NEVER_LOOKS},
};

START_TEST(a_check_that_strays_is_refused_before_it_does_harm)
{
    prepare(formatted("T=$PWD && %s", trespasses[_i][0]));
    assert_contains(
        expect(2, "T=$PWD TMPDIR=$PWD/tmp " APP "--check '%s' -- gzip f", trespasses[_i][1]).err,
        trespasses[_i][2]);
    expect(0, "test -s D/f.gz && test ! -e D/new && test $(cat E/g) = old && rmdir tmp && "
              "(test ! -e D/h || test $(wc -l <D/h) = 1)");
}

static const char *const links_into_the_folder[] = {"$PWD/D/v1", "../D/v1", "$PWD/alias/v1",
                                                    "$PWD/D/../D/v1"};

START_TEST(a_link_into_the_folder_leads_into_the_copy)
{
    prepare(formatted("mkdir D/v1 && mv D/f D/v1 && ln -s D alias && ln -s %s D/now",
                      links_into_the_folder[_i]));
    expect(1, APP "--check 'echo x >>now/log; cd now && " SURVIVES "' -- gzip now/f");
    expect(1, "sundew replay --trust sundew-out/app-1.xml");
    ck_assert_str_eq(expect(0, "ls D/v1").out, "f.gz\n");
}

START_TEST(a_check_may_use_what_lies_outside)
{
    prepare("ln -s ../E D/out && ln -s /dev/null D/null && echo old >D/h && ln D/h same && "
            "mkdir D/bin && echo '" SURVIVES "' >D/bin/judge && chmod +x D/bin/judge");
    expect(0, "T=$PWD PATH=$PWD/D/bin:$PATH TMPDIR=$PWD/tmp " APP
              "--check 'ls -l $T >null && cmp out/g $T/same && mktemp >>$T/log && judge' "
              "-- gzip --synchronous f && rmdir tmp");
}

START_TEST(the_program_does_not_run_without_a_place_for_the_copies)
{
    prepare(":");
    assert_contains(expect(2, "TMPDIR=absent " APP "--check ls -- gzip f").err, "absent");
    expect(0, "test -s D/f");
}

START_TEST(a_view_cannot_write_outside_its_copy)
{
    prepare("mkdir -m 755 E/b");
    const char *outside = formatted("%s/E", strtok((char *)expect(0, "pwd").out, "\n"));
    const struct sd_content link =
        sd_content_of(&test_arena, (const uint8_t *)outside, strlen(outside));
    struct sd_entry entries[] = {
        {.path = "/", .attributes.type = SUNDEW_DIRECTORY},
        {.path = "/a", .attributes.type = SUNDEW_SYMLINK, .content = link},
        {.path = "/a/b", .attributes = {.type = SUNDEW_DIRECTORY, .mode = 0777}},
        {.path = "/a/b/file", .attributes.type = SUNDEW_FILE},
        {.path = "/a/b/link", .attributes.type = SUNDEW_SYMLINK, .content = link},
        {.path = "/a/g", .inode = 1, .attributes.type = SUNDEW_SYMLINK, .content = link},
        {.path = "/z", .inode = 1, .attributes.type = SUNDEW_SYMLINK, .content = link},
        {.path = "/..", .attributes = {.type = SUNDEW_DIRECTORY, .mode = 0777}},
        {.path = "/../escaped", .attributes.type = SUNDEW_FILE}};
    struct sd_view view = {entries, SD_COUNT(entries)};
    struct sd_copied copied[SD_COUNT(entries)] = {0};
    sd_view_finish(&view);
    assert_ok(sd_copy_write(
        &(struct sd_copy){.view = &view, .folder = "tmp/copy", .entries = copied}, &test_error));
    ck_assert_str_eq(expect(0, "find E tmp | sort | xargs; stat -c %%a E/b; stat -c %%h E/g").out,
                     "E E/b E/g tmp tmp/copy tmp/copy/a tmp/copy/z\n755\n1\n");
}

static const struct {
    const char *flags;
    const char *check; /* Runs first, and must succeed in the replay too. */
    bool holds_name;
    bool holds_secret;
} needs[] = {
    {"", "true", false, false},
    {"", "test -s s/.env", true, false},
    {"", "test $(find s -size +0 -type f | wc -l) = 1", true, false},
    {"", "! rmdir s", true, false},
    {"", "rm s/.env && echo new >s/t && cat s/t", true, false},
    {"", "grep -q KEY s/.env", true, true},
    {"", "mv s t && grep -q KEY t/.env", true, true},
    {"", "grep -q KEY link", true, true},
    {"--whole-folder", "true", true, true},
};

START_TEST(a_trace_holds_what_the_check_needs)
{
    prepare("mkdir D/s && echo KEY=hunter2 >D/s/.env && chmod 600 D/s/.env && ln -s s/.env D/link");
    const char *report =
        expect(1, "umask 022; " APP "%s --check '%s || exit 9; " SURVIVES "' -- gzip f",
               needs[_i].flags, needs[_i].check)
            .out;
    const char *trace = read_text("sundew-out/app-1.xml");
    ck_assert_int_eq(strstr(trace, "path=\"/s/.env\"") != NULL, needs[_i].holds_name);
    ck_assert_int_eq(strstr(trace, SECRET_BASE64) != NULL, needs[_i].holds_secret);
    assert_contains(report, "the trace holds: ");
    ck_assert_int_eq(strstr(report, "for the check, /s/.env") != NULL, needs[_i].holds_secret);
    ck_assert_str_eq(expect(0, "stat -c %%a sundew-out/* | uniq").out,
                     needs[_i].holds_secret ? "600\n" : "644\n");
    assert_contains(expect(1, "rm -r D && sundew replay --trust sundew-out/app-1.xml").out,
                    "the check exits 1");
}

START_TEST(a_replay_does_not_judge_with_withheld_contents)
{
    prepare("echo data >D/other");
    const char *check = "test -s other; test -z \"$MORE\" || grep data other && " SURVIVES;
    expect(1, APP "--check '%s' -- gzip f", check);
    assert_contains(expect(2, "MORE=1 sundew replay --trust sundew-out/app-1.xml").err,
                    "--whole-folder");
}

static const char *const closings[] = {"chmod 600 D/f", "chmod 700 D"};

START_TEST(what_is_made_from_private_data_is_private)
{
    prepare(closings[_i]);
    assert_contains(expect(1, "umask 022; " APP "--junit j.xml -- gzip f").out, "private");
    expect(0, "umask 022; sundew draw sundew-out/app-1.xml p.svg");
    expect(1, "umask 022; sundew replay sundew-out/app-1.xml --out again --image image");
    ck_assert_str_eq(expect(0, "stat -c %%a sundew-out/* again/* j.xml p.svg image | uniq").out,
                     "600\n");
}

START_TEST(a_large_trace_keeps_its_data_beside_it)
{
    prepare("chmod 600 D/f && cp D/f f && truncate -s 33M D/large && echo end >>D/large");
    expect(1,
           "umask 022; sundew app --jobs 1 --fs posix --first --dir D --whole-folder --check "
           "'tail -c 4 large | grep -q end && (cmp f '$PWD/f' || zcmp f.gz '$PWD/f')' -- gzip f");
    expect(0, "mv D gone && test $(stat -c %%s sundew-out/app-1.xml) -lt 100000");
    const char *first = expect(1, "sundew replay --trust sundew-out/app-1.xml --out again").out;
    assert_contains(first, "still fails.");
    assert_contains(first, "LOST");
    ck_assert_str_eq(expect(0, "stat -c %%a */app-1.xml.data").out, "600\n600\n");
    expect(0, "cmp */app-1.xml.data && printf x 1<>again/app-1.xml.data");
    assert_contains(expect(2, "sundew replay --trust again/app-1.xml").err, "is damaged");
    assert_contains(expect(2, "rm again/*.data; sundew replay --trust again/app-1.xml").err,
                    "must lie beside it, in again/app-1.xml.data");
}

START_TEST(sites_that_a_check_can_tell_apart_have_different_names)
{
    const struct sd_program program = {.setup_count = 2};
    const uint8_t zeros[8] = {0};
    struct sd_entry entries[] = {
        {.path = "/a", .attributes = {.type = SUNDEW_FILE, .mtime = sd_stamp_time(4)}},
        {.path = "/b", .attributes = {.type = SUNDEW_FILE, .mtime = sd_stamp_time(5)}}};
    struct sd_view crash_tree = {entries, SD_COUNT(entries)};
    sd_view_finish(&crash_tree);
    entries[0].content = sd_content_of(&test_arena, zeros, sizeof zeros);
    XXH128_hash_t first = sd_crash_tree_name(&program, &crash_tree);
    entries[1].attributes.mtime = sd_stamp_time(6);
    entries[0].content = sd_content_resize(&test_arena, (struct sd_content){0}, sizeof zeros);
    ck_assert(XXH128_isEqual(first, sd_crash_tree_name(&program, &crash_tree)));
    entries[1].attributes.mtime = sd_stamp_time(3); /* make would now rebuild b. */
    ck_assert(!XXH128_isEqual(first, sd_crash_tree_name(&program, &crash_tree)));
}

/* It leaves a grandchild in a session of its own, which ignores SIGTERM. Both hold the witness. */
#define LINGER "(trap \"\" TERM; setsid sleep 1000 &); echo >&9; exec sleep 1000"

static const char *const lingerers[] = {
    "-- sh -c '" LINGER "'",
    "--check 'ls; " LINGER "' -- gzip f",
    "--check 'test -s f.gz -o -s f && exit; " LINGER "' -- gzip f",
};

static const struct {
    const char *flags;
    const char *action;
    int exit_code;
} endings[] = {{"", "kill -TERM $!", 3}, {"", "kill -KILL $!", 137}, {"--time 1", ":", 3}};

START_TEST(nothing_outlasts_sundew)
{
    size_t ending = (size_t)_i % SD_COUNT(endings);
    prepare("mkfifo witness");
    /* The reader of the witness sees its end once no process holds it. */
    expect(endings[ending].exit_code,
           "TMPDIR=$PWD/tmp " APP "%s %s >report 9>witness & "
           "{ read line; %s; timeout 20 cat; } <witness && wait $!",
           endings[ending].flags, lingerers[(size_t)_i / SD_COUNT(endings)],
           endings[ending].action);
    expect(0, "timeout 20 sh -c 'until rmdir tmp; do sleep .02; done'");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_check_that_strays_is_refused_before_it_does_harm, 0,
                        SD_COUNT(trespasses));
    tcase_add_loop_test(tests, a_link_into_the_folder_leads_into_the_copy, 0,
                        SD_COUNT(links_into_the_folder));
    tcase_add_test(tests, a_check_may_use_what_lies_outside);
    tcase_add_test(tests, the_program_does_not_run_without_a_place_for_the_copies);
    tcase_add_test(tests, a_view_cannot_write_outside_its_copy);
    tcase_add_loop_test(tests, a_trace_holds_what_the_check_needs, 0, SD_COUNT(needs));
    tcase_add_test(tests, a_replay_does_not_judge_with_withheld_contents);
    tcase_add_loop_test(tests, what_is_made_from_private_data_is_private, 0, SD_COUNT(closings));
    tcase_add_test(tests, a_large_trace_keeps_its_data_beside_it);
    tcase_add_test(tests, sites_that_a_check_can_tell_apart_have_different_names);
    tcase_add_loop_test(tests, nothing_outlasts_sundew, 0, SD_COUNT(lingerers) * SD_COUNT(endings));
}
