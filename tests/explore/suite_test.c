/* A suite is written out for its port, and its parts share the time in one fixed order. */
#include "explore/workloads/default_bounds.h"
#include "tests/support/engine.h"
#include "tests/support/program.h"

#define PART(searches) "<part name='p'>" searches "</part>"
#define STAGE(calls) PART("<search><stage>" calls "</stage></search>")
#define CHECK_TINY "check " TINY " --jobs 1 --bounds ./suite.xml"

static void write_suite(const char *body)
{
    write_text("suite.xml", formatted("<bounds version='1' name='mine'>\n%s</bounds>\n", body));
}

/* ---- Expressions ---- */

static enum sd_status substitute(const char *text, const char **result)
{
    struct sd_suite_variable known[] = {{.name = "block", .number = 1},
                                        {.name = "block", .number = 512},
                                        {.name = "call", .word = "creat"}};
    const struct sd_suite_variables variables = {.items = known, .count = SD_COUNT(known)};
    struct sd_text written = {0};
    enum sd_status status = sd_substitute(text, &variables, &written, &test_error);
    *result = sd_text_finish(&written, &test_arena);
    return status;
}

static const char *const values[][2] = {{"$(2 + 3 * block) $((2 + 3) * 4)", "1538 20"},
                                        {"$(7 / 2) $(7 % 4) $(9 - 2 - 3)", "3 3 4"},
                                        {"$(1 - block + 5)", "5"},
                                        {"$(min(block, 9, 70)) $(max(1, block))", "9 512"},
                                        {"$(2 < 2)$(2 <= 2)$(3 > 2)$(2 >= 3)$(2 = 2)", "01101"},
                                        {"$(1 and 2 > 1)$(1 and 0)", "10"},
                                        {"$(call) /$(7:3)$('ab':5)", "creat /007ababa"}};

START_TEST(an_expression_has_its_value)
{
    const char *result;
    assert_ok(substitute(values[_i][0], &result));
    ck_assert_str_eq(result, values[_i][1]);
}

static const char *const bad_expressions[][2] = {{"$(blokc)", "did you mean 'block'?"},
                                                 {"$(1 / (block - 600))", "divides by zero"},
                                                 {"$(4294967296 * 4294967296)", "too large"},
                                                 {"$(call + 1)", "a word stands for a number"},
                                                 {"$(1 +)", "a number or a variable is missing"},
                                                 {"$(block", "a ) is missing"},
                                                 {"$('ab')", "as in $('ab':10)"},
                                                 {"$(1:5000)", "limited to 4095"}};

START_TEST(a_bad_expression_is_refused)
{
    const char *result;
    ck_assert_int_eq(substitute(bad_expressions[_i][0], &result), SD_EINPUT);
    assert_contains(test_error.message, bad_expressions[_i][1]);
}

/* ---- Workloads ---- */

static void plan_for(struct sd_plan *plan, struct sd_target *target, const char *bounds)
{
    assert_ok(sd_plan_choose_bounds(plan, bounds, &target->port, &target->settings.contract,
                                    HOME "/bounds", &test_arena, &test_error));
    assert_ok(sd_plan_finish(plan, &test_error));
}

/* One a line. A set-up call ends in a comma, and any other in a semicolon. */
static const char *list_workloads(const char *port, const char *body)
{
    struct sd_target target;
    struct sd_plan plan = {.seq = 1};
    struct sd_workload workload = {0};
    struct sd_text text = {0};
    write_suite(body);
    open_target(&target, (struct sd_settings){.target = port}, NULL, NULL);
    plan_for(&plan, &target, "./suite.xml");
    for (uint64_t number = 0; number < plan.size; number++) {
        sd_plan_workload(&plan, number, &test_arena, &workload);
        for (size_t i = 0; i < workload.calls.count; i++) {
            sd_call_format(&text, &workload.calls.items[i]);
            sd_text_add(&text, i < workload.setup_count ? "," : ";");
        }
        sd_text_add(&text, "\n");
    }
    free(workload.calls.items);
    sd_plan_free(&plan);
    sd_target_close(&target);
    return sd_text_finish(&text, &test_arena);
}

static const struct {
    const char *port;
    const char *body;
    const char *workloads;
} suites[] = {
    {"nova",
     PART("<search><setup optional='yes'><calls>creat /a</calls></setup>"
          "<stage><calls>{unlink,mkdir} /a</calls></stage></search>"),
     "unlink /a;\nmkdir /a;\ncreat /a,unlink /a;\ncreat /a,mkdir /a;\n"},
    {"nova", PART("<search><stage seq='2'><calls>creat /{a,b}</calls></stage></search>"),
     "creat /a;creat /a;\ncreat /a;creat /b;\ncreat /b;creat /a;\ncreat /b;creat /b;\n"},
    {"nova",
     "<let name='n' value='2'/><define name='d'><each name='i' of='1..n'>creat /$(i)</each>"
     "</define>" STAGE("<calls><use name='d'/> sync</calls>"
                       "<calls><let name='n' value='1'/><use name='d'/></calls>"),
     "creat /1;creat /2;sync;\ncreat /1;\n"},
    {"nova", STAGE("<calls>truncate /a {$(block),4096,$(name_max)}</calls>"),
     "truncate /a 4096;\ntruncate /a 255;\n"},
    {"nova", STAGE("<calls if='defers'>sync</calls><calls>remount</calls>"), "remount;\n"},
    {"ext4", STAGE("<calls if='defers'>sync</calls><calls>remount</calls>"), "sync;\nremount;\n"},
    {"ext4", STAGE("<each name='a' of='actions'><calls>background $(a)</calls></each>"),
     "background commit;\nbackground writeback;\nbackground flush;\n"},
    {TEST_PORT("tiny"),
     PART(
         "<search><setup><calls>mkdir /d; creat /a</calls></setup><stage>"
         "<calls>link /a /b</calls><calls>{creat,rename /a} /d/a</calls><calls>unlink /a; sync</calls>"
         "</stage></search>"),
     "creat /a,unlink /a;\n"}};

START_TEST(a_suite_has_these_workloads)
{
    ck_assert_str_eq(list_workloads(suites[_i].port, suites[_i].body), suites[_i].workloads);
}

START_TEST(a_sample_is_the_same_each_time_and_favours_no_element)
{
    static const char body[] = PART("<search><stage sample='400'><calls>sync</calls>"
                                    "<calls>creat /{a,b,c,d,e,f,g,h,i}</calls></stage></search>");
    const char *workloads = list_workloads("nova", body);
    ck_assert_str_eq(workloads, list_workloads("nova", body));
    unsigned syncs = 0;
    for (const char *rest = workloads; (rest = strstr(rest, "sync")); rest++)
        syncs++;
    ck_assert(syncs > 150 && syncs < 250);
    assert_contains(workloads, "creat /i;");
}

START_TEST(an_include_chooses_parts)
{
    write_text("abc.xml",
               "<bounds version='1' name='abc'>"
               "<part name='a'><search><stage><calls>creat /a</calls></stage></search></part>"
               "<part name='b'><search><stage><calls>creat /b</calls></stage></search></part>"
               "<part name='c'><search><stage><calls>creat /c</calls></stage></search></part>"
               "</bounds>");
    ck_assert_str_eq(list_workloads("nova", "<include bounds='./abc.xml' only='c A'/>"),
                     "creat /a;\ncreat /c;\n");
    ck_assert_str_eq(
        list_workloads("nova",
                       STAGE("<calls>sync</calls>") "<include bounds='./abc.xml' except='a'/>"),
        "sync;\ncreat /b;\ncreat /c;\n");
}

static const char *const bad_suites[][2] = {
    {STAGE("<calls>craet /a</calls>"), "did you mean 'creat'?"},
    {STAGE("<calls if='blokc'>sync</calls>"), "did you mean 'block'?"},
    {STAGE("<use name='none'/>"), "no <define> of the name 'none'"},
    {"<define name='d'><use name='d'/></define>" STAGE("<use name='d'/>"), "in a circle"},
    {STAGE("<each name='i'><calls>sync</calls></each>"), "either 'of' or 'words'"},
    {STAGE("<each name='i' of='1'>sync</each>"), "must stand in <calls>"},
    {STAGE("<each name='i' of='1..99999'><calls>sync</calls></each>"), "limited to 10000"},
    {STAGE("<calls>sync</calls>") STAGE("<calls>sync</calls>"), "two parts are named p"},
    {STAGE("<calls>thread; sync</calls>"), "one thread"},
    {STAGE("<include bounds='ace' only='a'/>"), "a stage has none"},
    {PART("<search/>"), "has no <stage>"},
    {PART("<search><stage><calls>sync</calls></stage><setup><calls>sync</calls></setup></search>"),
     "must come before"},
    {PART("<search><setup><calls>creat /a; crash</calls></setup></search>"), "name one state"},
    {"<calls>sync</calls>" STAGE("<calls>sync</calls>"), "stand in a <stage> of a <part>"},
    {"<let name='n' value='1'/><calls>sync</calls>", "need a suite"},
    {"<include bounds='thorough'/><calls>sync</calls>", "only by another"},
    {"<include bounds='thorough' only='lgos'/>", "did you mean 'logs'?"},
    {"<include bounds='thorough' only='logs' except='logs'/>", "either 'only' or 'except'"},
    {"<include bounds='thorough' only=''/>", "leaves no part"}};

START_TEST(a_bad_suite_is_refused_at_its_line)
{
    write_suite(bad_suites[_i][0]);
    const char *message = expect(2, "sundew " CHECK_TINY).err;
    assert_contains(message, "suite.xml:2:");
    assert_contains(message, bad_suites[_i][1]);
}

START_TEST(what_does_not_apply_is_refused)
{
    assert_contains(expect(2, "sundew check nova --bounds thorough --seq 2").err,
                    "--seq does not apply");
    assert_contains(expect(2, "sundew check nova --bounds thorough --threads 2").err,
                    "--threads does not apply");
    assert_contains(
        expect(2, "sundew check $PORTS/flash_order.so --unit record --bounds thorough").err,
        "give --crashes 2");
    write_suite(PART("<search><stage seq='40'><calls>creat /{a,b}</calls></stage></search>"));
    assert_contains(expect(2, "sundew " CHECK_TINY).err, "give a stage a 'sample'");
}

/* ---- Their order ---- */

START_TEST(the_shards_hold_each_workload_once)
{
    enum {
        SHARDS = 3
    };
    struct sd_target target;
    unsigned *times = NULL;
    uint64_t size = 0;
    open_target(&target, (struct sd_settings){.target = "pmfs"}, NULL, NULL);
    for (uint64_t shard = 0; shard < SHARDS; shard++) {
        struct sd_plan plan = {.seq = 1, .shard = shard, .shard_count = SHARDS};
        plan_for(&plan, &target, "thorough");
        size = plan.size;
        times = times ? times : SD_NEW(&test_arena, unsigned, size);
        for (uint64_t batch = 0; batch < plan.batch_count; batch++) {
            for (uint64_t i = 0; i < sd_plan_batch_size(&plan, batch); i++)
                times[sd_plan_batch_start(&plan, batch) + i]++;
        }
        sd_plan_free(&plan);
    }
    uint64_t once = 0;
    for (uint64_t i = 0; i < size; i++)
        once += times[i] == 1;
    ck_assert_uint_gt(size, 0);
    ck_assert_uint_eq(once, size);
    sd_target_close(&target);
}

#define MANY "<search><stage seq='6'><calls>{creat,unlink} /{a,b}</calls></stage></search>"

START_TEST(parts_advance_at_the_rates_of_their_shares) /* ORD2 */
{
    struct sd_target target;
    struct sd_plan plan = {.seq = 1};
    uint64_t costs[2] = {0};
    write_suite("<part name='slow'>" MANY "</part><part name='fast' share='3'>" MANY "</part>");
    open_target(&target, (struct sd_settings){.target = "nova"}, NULL, NULL);
    plan_for(&plan, &target, "./suite.xml");
    for (size_t i = 0; i < plan.order.batches.count / 2; i++)
        costs[plan.order.batches.items[i].part] += plan.order.batches.items[i].cost;
    ck_assert_double_eq_tol((double)costs[1] / (double)costs[0], 3, 0.2);
    sd_plan_free(&plan);
    sd_target_close(&target);
}

/* ---- Runs ---- */

#define TWO_PARTS                                                                                  \
    "<part name='names'><search><stage seq='4'><calls>{creat,unlink} /{a,b}</calls>"               \
    "<calls>link /a /b</calls></stage></search></part>"                                            \
    "<part name='twice' crashes='2'><search><setup><calls>creat /a; creat /b</calls></setup>"      \
    "<stage><calls>unlink /a</calls></stage></search></part>"

START_TEST(the_report_says_what_each_part_covered)
{
    write_suite(TWO_PARTS);
    json_t *report = expect_json(0, CHECK_TINY);
    ck_assert_int_eq(number_of(report, "parts.0.workloads"), 256);
    ck_assert_str_eq(text_of(report, "parts.0.lacks.0"), "link");
    ck_assert_int_eq(number_of(report, "parts.0.crash_points") +
                         number_of(report, "parts.1.crash_points"),
                     number_of(report, "crash_points"));
    json_t *mutated = expect_json(0, "mutate " TINY " --logic --runs 1 --bounds ./suite.xml");
    ck_assert_int_eq(number_of(mutated, "parts.0.workloads"), 256);
    const char *text = expect(0, "sundew " CHECK_TINY).out;
    assert_contains(text, "names: 256 workloads");
    assert_contains(text, "2 crashes in a row");
    assert_contains(text, "left out: whatever needs link\n");
}

START_TEST(a_finding_keeps_the_settings_of_its_part)
{
    write_suite(TWO_PARTS);
    json_t *report = expect_json(1, CHECK_TINY " --bug recovery_is_unsafe");
    ck_assert_int_eq(number_of(report, "parts.0.workloads_failing"), 0);
    ck_assert_int_eq(number_of(report, "parts.1.workloads_failing"), 1);
    assert_contains(expect(1, "sundew replay sundew-out/unlink-1.xml --trust").out,
                    "and another in recovery");
}

START_TEST(a_used_up_budget_is_that_of_the_part)
{
    write_suite("<part name='p' budget='5'><search><stage><calls>creat /a; write /a 0 32</calls>"
                "</stage></search></part>");
    const char *text = expect(0, "sundew " CHECK_TINY " --bug checksums").out;
    assert_contains(text, "with a budget of 5)");
    assert_contains(text, "used up their part's budget");
    assert_lacks(expect(0, "sundew " CHECK_TINY " --bug checksums --budget 500").out, "bounded");
}

START_TEST(a_suite_that_crashes_nothing_does_not_pass)
{
    write_suite(PART("<search><setup><calls>creat /a</calls></setup></search>"));
    assert_contains(expect(3, "sundew " CHECK_TINY).out, "no call of this suite is crashed");
}

static void assert_same_parts(json_t *report, json_t *whole)
{
    static const char *const keys[] = {"workloads", "workloads_planned", "crash_points"};
    ck_assert_uint_eq(size_of(report, "parts"), size_of(whole, "parts"));
    for (size_t i = 0; i < size_of(whole, "parts") * SD_COUNT(keys); i++) {
        const char *key = formatted("parts.%zu.%s", i / SD_COUNT(keys), keys[i % SD_COUNT(keys)]);
        ck_assert_int_eq(number_of(report, key), number_of(whole, key));
    }
}

START_TEST(merged_shards_and_a_resumed_run_equal_the_whole)
{
    write_suite(TWO_PARTS "<part name='many'>" MANY "</part>");
    json_t *whole = expect_json(0, CHECK_TINY);
    for (int shard = 0; shard < 2; shard++)
        expect(0, "sundew " CHECK_TINY " --shard %d/2 --out shards", shard);
    assert_same_parts(expect_json(0, "merge shards"), whole);

    json_t *begun = expect_json(3, CHECK_TINY " --time 0.02 --out resumed");
    ck_assert_int_lt(number_of(begun, "parts.2.workloads"),
                     number_of(begun, "parts.2.workloads_planned"));
    assert_same_parts(expect_json(0, CHECK_TINY " --resume --out resumed"), whole);
}

/* Ports with few calls, names of one letter, and room for a few bytes. */
static const char *const small_ports[] = {TINY, "$PORTS/cached.so"};

START_TEST(thorough_suits_a_small_port)
{
    /* Only the part on paths asks for the errors of odd paths, which these ports do not have. */
    write_suite("<include bounds='thorough' except='paths'/>");
    json_t *report =
        expect_json(0, "check %s --jobs 1 --bounds ./suite.xml --shard 0/4", small_ports[_i]);
    ck_assert_int_gt(number_of(report, "workloads"), 500);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_expression_has_its_value, 0, SD_COUNT(values));
    tcase_add_loop_test(tests, a_bad_expression_is_refused, 0, SD_COUNT(bad_expressions));
    tcase_add_loop_test(tests, a_suite_has_these_workloads, 0, SD_COUNT(suites));
    tcase_add_test(tests, a_sample_is_the_same_each_time_and_favours_no_element);
    tcase_add_test(tests, an_include_chooses_parts);
    tcase_add_loop_test(tests, a_bad_suite_is_refused_at_its_line, 0, SD_COUNT(bad_suites));
    tcase_add_test(tests, what_does_not_apply_is_refused);
    tcase_add_test(tests, the_shards_hold_each_workload_once);
    tcase_add_test(tests, parts_advance_at_the_rates_of_their_shares);
    tcase_add_test(tests, the_report_says_what_each_part_covered);
    tcase_add_test(tests, a_finding_keeps_the_settings_of_its_part);
    tcase_add_test(tests, a_used_up_budget_is_that_of_the_part);
    tcase_add_test(tests, a_suite_that_crashes_nothing_does_not_pass);
    tcase_add_test(tests, merged_shards_and_a_resumed_run_equal_the_whole);
    tcase_add_loop_test(tests, thorough_suits_a_small_port, 0, SD_COUNT(small_ports));
}
