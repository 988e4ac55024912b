/* `sundew app` keeps what Linux's ext4 keeps, and loses what that can lose. */
#include "tests/support/program.h"

#define RUN "-- ../syncs "
#define IF(facts) "--budget 8 " AT_DEFAULT_BUDGET(facts)
#define AT_DEFAULT_BUDGET(facts) "--check \"$PWD/syncs if " facts "\" "
#define LOCKED "--option dioread_nolock=off "
#define BOTH_EXIST "cp old first && cp old second"
#define MARKED IF("old:0:n then busy")
#define IN_ORDER IF("second:4096:n then first:0:n")
#define UNTORN AT_DEFAULT_BUDGET("old:0:n old:1024:n old:4095:n then old:512:n")

struct row {
    int exit_code;
    const char *arguments;
    const char *preparation;
};

static const struct row narrow_syncs[] = {
    {1, "--durable " RUN "fdatasync rename", NULL},
    {1, "--durable " RUN "fdatasync link", NULL},
    {1, "--durable " RUN "fdatasync chmod", NULL},
    {0, "--durable " RUN "fsync rename", NULL},
    {0, "--durable --option exact_sync=off " RUN "fdatasync rename", NULL},
    {1, "--durable " RUN "range dsync", NULL},
    {1, "--durable " RUN "range o-sync", NULL},
    {1, "--durable " RUN "range msync", NULL},
    {0, "--durable " RUN "range fdatasync", NULL},
    {0, "--durable " RUN "times o-sync", NULL},
    {0, "--durable " RUN "times sync", NULL},
    {1, "--durable " RUN "times o-dsync", NULL},
    {1, "--durable " RUN "failure", NULL},
    {1, "--durable -- sh -c 'mv s/old s/new; sync .'", "mkdir s && mv old s"},
    {0, "--durable -- sh -c 'mv s/old s/new; sync -d s'", "mkdir s && mv old s"},
    {0, "--durable --option directory_fsync=always -- sh -c 'mv s/old s/new; sync .'",
     "mkdir s && mv old s"},
};

static const struct row other_ways_to_the_disk[] = {
    {0, RUN "copy direct", NULL},
    {0, RUN "copy msync", NULL},
    {1, RUN "copy msync-half", NULL},
    {1, RUN "copy msync-async", NULL},
    {1, RUN "copy msync-reader", NULL},
    {0, RUN "copy aio", NULL},
    {1, RUN "copy aio-late", NULL},
    {0, RUN "copy aio-direct", NULL},
    {0, RUN "copy range", NULL},
    {1, RUN "copy range-half", NULL},
    {1, RUN "copy range-start", NULL},
    {0, RUN "lost-name", NULL},
    {0, IF("old then old") RUN "no-append", NULL},
    {0, "--durable " IF("old then old") RUN "remap punch", NULL},
    {0, "--durable " IF("old then old") RUN "remap zero", NULL},
    {0, "--durable --no-amplify " IF("old:0:n then old:4000:n") RUN "remap collapse", NULL},
};

static const struct row arrivals[] = {
    {1, RUN "nameless", NULL},
    {0, RUN "nameless msync", NULL},
    {1, "-- sh -c 'cat old >t; mv t ../t; mv ../t new; rm old'", NULL},
    {0, "-- sh -c 'cat old >t; sync t; mv t ../t; mv ../t new; rm old'", NULL},
    {1, "-- sh -c 'mkdir d; cat old >d/t; mv d ..; mv ../d e; rm old'", NULL},
    {0, "-- sh -c 'echo >../log; mv ../d e; rm old'", "mkdir ../d && cp old ../d"},
    {0, "-- sh -c 'echo >>../t; mv ../t new; rm old'", "cp old ../t"},
    {1, "-- sh -c 'cat ../t >../same'", "cp old ../t && ln old ../same"},
    /* Moving a file in commits nothing. */
    {1, MARKED "-- sh -c ': >busy; mv ../t t; printf n 1<>old'", "cp old ../t"},
};

static const struct row closes[] = {
    {1, RUN "truncate", NULL},
    {0, LOCKED RUN "truncate", NULL},
    {1, LOCKED RUN "truncate reader", NULL},
    {1, LOCKED RUN "truncate reader-exits", NULL},
    {0, LOCKED RUN "truncate duplicate", NULL},
    {0, LOCKED RUN "truncate by-path", NULL},
};

static const struct row writebacks[] = {
    {1, MARKED RUN "marker", NULL},
    {1, "--no-amplify " MARKED RUN "marker range", NULL},
    {1, "--no-amplify " MARKED RUN "marker direct", NULL},
    {0, MARKED RUN "marker synced", NULL},
    {1, IN_ORDER RUN "two", BOTH_EXIST},
    {0, IN_ORDER RUN "two synced", BOTH_EXIST},
    {1, IN_ORDER RUN "two", NULL},
    {0, IN_ORDER RUN "two synced", NULL},
    {1, IF("first:4096:n then first:0:n") RUN "two pages", NULL},
    {1, IN_ORDER RUN "two mapped", BOTH_EXIST},
    {0, IN_ORDER RUN "two msync", BOTH_EXIST},
    /* A commit falls between the two names. */
    {1, IF("a old:0:n then b") "-- sh -c ': >a; : >b; : >c; printf n 1<>old'", NULL},
    /* Growing a file writes none of its earlier changes. */
    {1, IF("b then a:0:n") "-- sh -c 'printf n 1<>a; echo >>a; sync c; : >b'", "echo o >a && : >c"},
    /* Only the first of three is held back, and then the first of seven. */
    {1, IF("b:0:n c:0:n then a:0:n") "-- sh -c 'for f in a b c; do echo n >$f; done'", NULL},
    {1, IF("g:0:n then a:0:n") "-- sh -c 'for f in a b c d e f g; do echo n >$f; done'", NULL},
};

static const struct row tears[] = {
    {1, UNTORN RUN "page", NULL},
    {0, UNTORN RUN "page replaced", NULL},
    {0, IF("old:0:n then old:511:n") RUN "page sector", NULL},
    {0, "--drop 3 " UNTORN RUN "page", NULL},
};

static void prepare(void)
{
    expect(0, "cc -D_GNU_SOURCE $SOURCE/tests/programs/syncs.c -o syncs");
}

static void try_row(struct row row)
{
    expect(0, "rm -rf D d t same out && mkdir D && cd D && printf %%8192s | tr ' ' o >old && %s",
           row.preparation ? row.preparation : ":");
    expect(row.exit_code, "sundew app --jobs 1 --out out --dir D %s", row.arguments);
}

static const struct {
    const struct row *rows;
    size_t count;
} groups[] = {{narrow_syncs, SD_COUNT(narrow_syncs)},
              {other_ways_to_the_disk, SD_COUNT(other_ways_to_the_disk)},
              {arrivals, SD_COUNT(arrivals)},
              {closes, SD_COUNT(closes)},
              {writebacks, SD_COUNT(writebacks)},
              {tears, SD_COUNT(tears)}};

START_TEST(each_program_gets_the_verdict_of_linux)
{
    prepare();
    for (size_t i = 0; i < groups[_i].count; i++)
        try_row(groups[_i].rows[i]);
}

START_TEST(one_torn_write_among_many_is_found_at_the_default_budget)
{
    prepare();
    try_row((struct row){1, "--no-amplify " RUN "many across", "../syncs many before"});
    try_row((struct row){0, "--no-amplify " RUN "many within", "../syncs many before"});
}

/* It lacks the optional calls for ranges, and gets whole syncs and plain writes instead. */
START_TEST(a_port_without_the_ranged_calls_replays_them)
{
    prepare();
    try_row((struct row){0, "--fs pmfs " RUN "copy direct", NULL});
    try_row((struct row){0, "--fs pmfs " RUN "nameless msync", NULL});
    try_row((struct row){0, "--fs pmfs --durable " IF("old then old") RUN "remap punch", NULL});
}

START_TEST(a_trace_keeps_the_added_writebacks)
{
    prepare();
    try_row((struct row){1, IN_ORDER RUN "two", NULL});
    assert_contains(expect(1, "sundew replay --trust out/app-1.xml").out, "still fails");
}

/* The loss needs the commit of this fsync, which the default does not make. */
START_TEST(a_trace_that_lacks_an_option_replays_under_its_former_value)
{
    try_row((struct row){1,
                         "--no-amplify --option directory_fsync=always "
                         "-- sh -c 'cat old >new; rm old; sync s; sync new'",
                         "mkdir s"});
    expect(0, "sundew replay --trust out/app-1.xml --option directory_fsync=changed");
    expect(
        0,
        "sed '/<option>directory_fsync/d' out/app-1.xml >old.xml && ! cmp out/app-1.xml old.xml");
    assert_contains(expect(1, "sundew replay --trust old.xml").out, "directory_fsync=always");
}

/* Two sectors of one file and one of another, each of which is old or new. */
START_TEST(within_the_budget_every_combination_of_sectors_is_judged)
{
    expect(0, "mkdir D && printf %%1024s | tr ' ' o >D/a && printf o >D/b");
    expect(
        0,
        "sundew app --jobs 1 --dir D --check \"cat a b | cut -c 512,513,1025 >>$PWD/seen\" -- "
        "sh -c 'printf nn | dd of=a bs=2 seek=511 oflag=seek_bytes conv=notrunc; printf n 1<>b'");
    ck_assert_str_eq(expect(0, "sort -u seen | xargs").out, "nnn nno non noo onn ono oon ooo\n");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_trace_that_lacks_an_option_replays_under_its_former_value);
    tcase_add_test(tests, within_the_budget_every_combination_of_sectors_is_judged);
    tcase_add_loop_test(tests, each_program_gets_the_verdict_of_linux, 0, SD_COUNT(groups));
    tcase_add_test(tests, one_torn_write_among_many_is_found_at_the_default_budget);
    tcase_add_test(tests, a_port_without_the_ranged_calls_replays_them);
    tcase_add_test(tests, a_trace_keeps_the_added_writebacks);
}
