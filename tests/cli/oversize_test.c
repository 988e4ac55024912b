/* Input past a limit is refused, by that limit's name, before it costs much. */
#include "tests/support/program.h"

#define LITMUS "litmus f"
#define WORKLOAD "check nova --workload f"
#define BOUNDS "check nova --bounds ./f"
#define ROOT "printf '<bounds version=\"1\" name=\"b\"'; "
#define END "; echo '</bounds>'"

/* A command, a script that prints its file, and part of the message. */
static const char *const inputs[][3] = {
    {LITMUS, "echo thread; seq -f 'store v%g 1' 21", "the limit is 1048576"},
    {LITMUS, "echo thread; seq -f 'store v%g 1' 13; seq -f 'store v%g 2' 13",
     "the limit is 1048576"},
    {LITMUS, "echo thread; seq -f 'store v%g 1' 200000", "at most 10000 instructions"},
    {LITMUS " --model eadr",
     "for t in $(seq 16); do echo thread; for i in $(seq 8); do echo \"store x$t 1; load r x$((t%16+1))\"; done; done",
     "within the limit of"},
    {BOUNDS,
     "for n in 1 2 3 4 5 6 7; do { " ROOT
     "echo '>'; yes \"<include bounds='./$((n+1))'/>\" | head -30" END "; } >$n; done; { " ROOT
     "echo '/>'; } >8; cat 1",
     "limited to 1000 includes"},
    {BOUNDS, ROOT "seq -f ' a%g=\"1\"' 300000; echo '/>'", "limited to 100 attributes"},
    {BOUNDS, ROOT "echo '>'; seq -f '<a xmlns:n%g=\"urn:a\">' 200", "100 namespace declarations"},
    {BOUNDS, ROOT "printf '><calls>creat /'; yes '{a}' | head -100000; echo '</calls>'" END,
     "limited to 16 MiB"},
    {BOUNDS,
     ROOT "a=$(yes /a | head -100000); echo \"><ace call='link' paths='$a' with='$a'/>\"" END,
     "limited to 16 MiB"},
    {WORKLOAD, "echo 'open f /a creat'; yes 'write f 0 1' | head -100000",
     "f:100001: a workload is limited to 100000 calls"},
    {WORKLOAD, "printf '# define\\na\\n# run\\n'; yes 'remove a' | head -100001",
     "limited to 100000 calls"},
    {WORKLOAD, "echo '# define'; seq 2000; echo '# run'", "limited to 1000 paths"},
};

START_TEST(the_limit_is_named)
{
    expect(0, "{ %s; } >f", inputs[_i][1]);
    assert_contains(expect(2, "sundew %s", inputs[_i][0]).err, inputs[_i][2]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_limit_is_named, 0, SD_COUNT(inputs));
}
